"""The features as a user's estimator would have got them without Evenhand: names, order, categories and scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl

from evenhand.core import InputError, as_text
from evenhand.data import Column, Library, plain_number
from evenhand.models.base.features import Features, Schema, as_in_training, frame_of
from evenhand.models.base.schema import MISSING_CODE, UNSEEN_CODE, Feature, plain_value
from evenhand.models.learners.parts import BOOSTERS


class Reading(NamedTuple):
    """How an estimator reads categories. With ``verbatim``, spellings that Evenhand would merge or blank stay as they
    are. ``is_coded`` asks for a categorical type even for text. ``learnt`` are the categories that a
    fitted one knows. `OwnCategories` describes the others."""

    verbatim: bool = False
    is_coded: bool = False
    is_closed: bool = False
    blank: str | None = None
    learnt: frozenset[Any] = frozenset()


@dataclass(frozen=True)
class OwnCategories:
    """One column of categories. Whatever the batch, a value has the spelling and the code that it had in training.

    ``values`` are passed on as they are. With ``is_coded`` they are the categories of a categorical type, in order, and
    with ``is_closed`` any other value is missing. ``blank`` stands for a missing value, if that needs one. Codes
    that a codebook has made text ``are_numbers`` again for a model that learnt them so.
    """

    values: tuple[Any, ...]
    is_coded: bool
    is_ordered: bool = False
    is_closed: bool = False
    blank: str | None = None
    are_numbers: bool = False

    @classmethod
    def learn(cls, feature: Feature, column: Column, library: Library, reading: Reading) -> Self:
        is_declared = column.storage == "category"
        # A categorical type declares its categories, be they in any row or not.
        found = column.distinct.values if is_declared else sorted(column.distinct.present(), key=str)
        values = [plain_value(value) for value in found if value is not None]
        if not reading.verbatim:
            known = set(feature.spellings)
            values = [value for value in values if value in known or feature.code(value) == UNSEEN_CODE]
        dtype = column.native(np.arange(0)).dtype if column.library == library else None
        is_ordered = isinstance(dtype, pl.Enum) or bool(getattr(dtype, "ordered", False))
        is_coded = reading.is_coded or feature.storage == "category"
        are_numbers = reading.learnt.isdisjoint(values) and not reading.learnt.isdisjoint(map(_number, values))
        return cls(tuple(values), is_coded, is_ordered, reading.is_closed, reading.blank, are_numbers)

    def series(self, feature: Feature, column: Column, library: Library) -> Any:
        if self.is_closed:
            # This warns of the values that training did not hold.
            feature.read(column)
        known = set(self.values)
        values = [self._respelled(feature, plain_value(value), known) for value in column.distinct.values]
        values, codes = [self.blank if value is None else value for value in [*values, None]], column.distinct.codes
        if self.are_numbers:
            numbers = np.array([np.nan if (number := _number(value)) is None else number for value in values])[codes]
            if library != "pandas":
                return numbers if library == "numpy" else pl.Series(numbers, nan_to_null=True)
            return import_module("pandas").Series(numbers, dtype="category" if self.is_coded else None)
        if not self.is_coded or library == "numpy":
            cells = np.array([np.nan if v is None and library != "polars" else v for v in values], dtype=object)[codes]
            if library == "polars":
                return pl.Series(cells.tolist(), dtype=pl.String, strict=False)
            return cells if library == "numpy" else import_module("pandas").Series(cells.tolist())
        categories = list(dict.fromkeys([*self.values, *(value for value in values if value is not None)]))
        place = {value: i for i, value in enumerate(categories)}
        codes = np.array([place.get(value, MISSING_CODE) for value in values])[codes]
        if library == "polars":
            texts = [value if isinstance(value, str) else as_text(value) for value in categories]
            dtype = pl.Enum(pl.Series(texts, dtype=pl.String)) if self.is_ordered else pl.Categorical()
            return pl.Series([*texts, None], dtype=dtype).gather(codes)
        pandas = import_module("pandas")
        return pandas.Series(pandas.Categorical.from_codes(codes, categories, self.is_ordered))

    def _respelled(self, feature: Feature, value: object, known: set[Any]) -> object:
        if value in known:
            return value
        code = feature.code(value)
        if code == UNSEEN_CODE:
            return None if self.is_closed else value
        return None if code == MISSING_CODE else feature.spellings[code]


@dataclass(frozen=True)
class OwnColumns:
    """The columns ``names``, in a frame of this ``library``. Numbers are as they came."""

    names: tuple[str, ...]
    library: Library
    categories: dict[str, OwnCategories]

    @classmethod
    def learn(cls, features: Features, names: Sequence[str], library: Library, reading: Reading) -> Self:
        some = features.select(names)
        categories = {
            feature.name: OwnCategories.learn(feature, column, library, reading)
            for feature, column in zip(some.schema.features, some.source.columns, strict=True)
            if feature.kind == "category"
        }
        return cls(tuple(names), library, categories)

    def transform(self, features: Features) -> Any:
        some = features.select(self.names)
        columns = {
            feature.name: self.categories[feature.name].series(feature, column, self.library)
            if feature.name in self.categories
            else as_in_training(feature, column, self.library)
            for feature, column in zip(some.schema.features, some.source.columns, strict=True)
        }
        return frame_of(columns, some.schema.features, self.library)


def library_for(libraries: set[str], schema: Schema) -> Library:
    """The boosters take categories from pandas only. Given those of polars, LightGBM and CatBoost end the process."""
    is_numeric = all(feature.kind == "number" for feature in schema.features)
    if "statsmodels" not in libraries and (is_numeric or libraries.isdisjoint(BOOSTERS)):
        return schema.library
    if not find_spec("pandas"):
        raise InputError("This estimator takes these columns only in a pandas frame. Run: pip install pandas")
    return "pandas"


def _number(value: object) -> float | None:
    return plain_number(value) if isinstance(value, str) else None
