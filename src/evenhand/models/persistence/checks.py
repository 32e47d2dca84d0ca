"""Making sure that what was loaded hangs together, before it decides about anyone."""

import warnings
from collections.abc import Mapping
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import polars as pl

from evenhand.core import EvenhandWarning, InputError, listing
from evenhand.models.base import BaseModel, fitted_attributes

_annotations = cache(get_type_hints)


def check_annotations(cls: type, values: Mapping[str, Any]) -> None:
    """Require each value to be of the type that the class declares for it."""
    hints = _annotations(cls)
    if wrong := [name for name, value in values.items() if not _conforms(value, hints.get(name, Any))]:
        raise ValueError(f"{listing(wrong)} of {cls.__name__} is of the wrong type")


def check_model(model: BaseModel) -> None:
    """Require a complete model that passes its own checks and can score a made-up row."""
    cls: type = type(model)
    fitted = fitted_attributes(model)
    if absent := [name for name in _annotations(cls) if name.endswith("_") and name not in fitted]:
        raise ValueError(f"it lacks {listing(absent)}")
    check_annotations(cls, fitted)
    try:
        model._check_settings()
        model._check_state()
        _score_one_row(model)
    except InputError as error:
        raise ValueError(str(error).removesuffix(".")) from error


def _score_one_row(model: BaseModel) -> None:
    """Parts of mismatched sizes fail here, which spares each class a check of its own for them."""
    # What a user's Pipeline makes of dates or free text cannot be guessed.
    if any(feature.kind == "unusable" for feature in model.schema_.features):
        return
    row: dict[str, Any] = dict.fromkeys(model.required_columns_, 1)
    row |= {feature.name: feature.spellings[0] for feature in model.schema_.features if feature.spellings}
    if model.attribute_use_ == "uses":
        # Some combination of the sensitive columns' first values might be no group.
        row |= dict(zip(model.sensitive_columns_, model.groups_.keys[0], strict=True))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", EvenhandWarning)
        model._try_on(pl.DataFrame([row]))


def _conforms(value: object, hint: Any) -> bool:
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        return any(_conforms(value, option) for option in arguments)
    if origin is Literal:
        return isinstance(value, str | int) and value in arguments
    if origin is Any or not isinstance(origin, type):
        return True
    if isinstance(value, list | tuple) and isinstance(value, origin) and arguments[1:] in ((), (...,)):
        return not arguments or all(_conforms(item, arguments[0]) for item in value)
    return isinstance(value, int | float if origin is float else origin)
