"""The settings that models share, and their checks. scikit-learn has those run in ``fit``, never in ``__init__``."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_random_state

from evenhand.core import InputError, argument, check_whole, joined, listing, quoted
from evenhand.data import Codebook
from evenhand.metrics import gap_name
from evenhand.models.base.model import Columns

Seed = int | np.random.RandomState | None
Objective = Literal["accuracy", "balanced_accuracy"]
OBJECTIVES = get_args(Objective)
MONOTONE = ("monotone_constraints", "monotone_constraint", "monotonic_cst", "mc")
# The settings of scikit-learn, LightGBM, XGBoost and CatBoost that speak of the labels. Some name them.
_BY_LABEL, _PRIORS = ("class_weight", "class_weights"), ("priors", "class_prior")
_CLASS_WEIGHTS = (*_BY_LABEL, "scale_pos_weight", "auto_class_weights", "is_unbalance")
# These follow the sorted labels.
_BY_ORDER = (*MONOTONE, *_PRIORS, "scale_pos_weight", "class_weights")
#: All that would be wrong for an estimator that learns something other than the outcome.
OF_THE_OUTCOME = (*MONOTONE, *_PRIORS, *_CLASS_WEIGHTS, "base_score")


@dataclass(kw_only=True, eq=False, repr=False)
class ColumnSettings:
    """What the columns and the labels mean. A subclass that is a dataclass too adds its own as fields.

    The generated ``__init__`` stores each setting unchanged, which is all that scikit-learn allows it to do.
    Comparison and ``repr`` are left to scikit-learn.
    """

    sensitive: Columns = field(default=None, kw_only=False)
    use_sensitive: bool = False
    positive: object = None
    codebook: Codebook | None = None


@dataclass(kw_only=True, eq=False, repr=False)
class ClassifierSettings(ColumnSettings):
    """The settings of every seeded classifier."""

    random_state: Seed = 0


def checked_constraint(constraint: str, supported: Collection[str]) -> str:
    """The proper name of the gap, if the model supports it."""
    name = gap_name(constraint)
    if name not in supported:
        raise InputError(f"This model cannot constrain {quoted(name)}. It supports {joined(supported)}.")
    return name


def check_model_seed(random_state: Seed) -> None:
    if not (random_state is None or isinstance(random_state, np.random.RandomState)):
        check_whole("random_state", random_state, 0, 2**32 - 1)


def drawn_seed(random_state: Seed) -> int:
    """One whole number to seed all of a fit."""
    check_model_seed(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def weighs_classes(name: str, value: Any) -> bool:
    """Whether this setting, ours or a wrapped estimator's, makes one outcome count for more than the other."""
    is_neutral = value is None or (np.isscalar(value) and value == (1 if name == "scale_pos_weight" else False))
    return name in _CLASS_WEIGHTS and not is_neutral


def grid_entries(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """If this setting is a search's grid: each setting that it tries, by its last name, with each of its values."""
    if name.endswith(("param_grid", "param_distributions")):
        for grid in [value] if isinstance(value, Mapping) else value or []:
            for path, values in grid.items():
                listed = values if isinstance(values, Sequence | np.ndarray) else [values]
                yield from ((path.rpartition("__")[2], each) for each in listed)


def check_label_settings(settings: Mapping[str, Any], labels: Sequence[Any]) -> None:
    """A wrapped estimator learns 0 and 1 in place of these ``labels``, which can reverse a setting."""
    tried = ((f"{path}__{name}", each) for path, grid in settings.items() for name, each in grid_entries(path, grid))
    for path, value in [*settings.items(), *tried]:
        owner, _, name = path.rpartition("__")
        if not owner or value is None:
            continue
        if isinstance(value, FrozenEstimator) and hasattr(value, "classes_"):
            _check_frozen_part(value, labels)
        if name in _BY_LABEL and isinstance(value, Mapping):
            is_reversed = any(key in labels and key != labels.index(key) for key in value)
        elif name == "pos_label":
            is_reversed = list(labels) != [0, 1]
        else:
            is_neutral = name == "scale_pos_weight" and np.array_equal(value, 1)
            is_reversed = name in _BY_ORDER and not is_neutral and labels[0] > labels[1]
        if is_reversed:
            raise InputError(
                f"The wrapped estimator learns 1 for {quoted(labels[1])} and 0 for {quoted(labels[0])}, so its {name} "
                f"would not mean what it does on y. Recode y that way, and write {name} and "
                f"{argument('positive')} to match."
            )


def _check_frozen_part(part: Any, labels: Sequence[Any]) -> None:
    if not part.classes_.tolist() == list(labels) == [0, 1]:
        raise InputError(
            f"The estimator holds a frozen classifier of {listing(part.classes_)}, but learns 1 for "
            f"{quoted(labels[1])} and 0 for {quoted(labels[0])}. Fit the whole estimator first, and give it frozen."
        )
