"""The features of some people: as typed arrays for our own models, or as a frame for a user's Pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evenhand.core import Floats, InputError, Ints
from evenhand.data import Column, DataTable, Hashes, Library, Numbers, combined, number_bits, text_bits
from evenhand.models.base.schema import MISSING_CODE, UNSEEN_CODE, Feature, learn_feature


@dataclass(frozen=True)
class Schema:
    """The features that a model was fitted on, the library that held them, and the ``others`` of X's columns."""

    features: tuple[Feature, ...]
    library: Library
    others: tuple[str, ...] = ()

    @classmethod
    def learn(cls, table: DataTable, weights: Floats, keep_spellings: bool = False) -> "Schema":
        return cls(tuple(learn_feature(column, weights, keep_spellings) for column in table.columns), table.library)

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]


class Features:
    """``source`` holds one column for each feature of the schema, in the same order."""

    def __init__(self, schema: Schema, source: DataTable) -> None:
        self.schema, self.source = schema, source
        # Not a cached_property, whose frame would stand between a warning and the user's line.
        self._columns: list[Numbers] | None = None

    def __len__(self) -> int:
        return self.source.n_rows

    def take(self, rows: Ints) -> "Features":
        """These rows, by position. They may repeat."""
        return Features(self.schema, self.source.take(rows))

    def select(self, names: Sequence[str]) -> "Features":
        """These features, by name. The others are not read, and none is read again."""
        place = {name: j for j, name in enumerate(self.schema.names)}
        schema = Schema(tuple(self.schema.features[place[name]] for name in names), self.schema.library)
        some = Features(schema, self.source.select(names))
        some._columns = None if self._columns is None else [self._columns[place[name]] for name in names]
        return some

    @property
    def columns(self) -> list[Numbers]:
        """One array for each feature, as `Feature.read` gives it. These may be the user's own: never write to them."""
        if self._columns is None:
            self._columns = [feature.read(column) for feature, column in self._pairs()]
        return self._columns

    def frame(self) -> Any:
        """The features unencoded, in the library, types and spellings that they had in training."""
        library = self.schema.library
        columns = {feature.name: as_in_training(feature, column, library) for feature, column in self._pairs()}
        return frame_of(columns, self.schema.features, library)

    def _pairs(self) -> list[tuple[Feature, Column]]:
        return list(zip(self.schema.features, self.source.columns, strict=True))


def frame_of(columns: dict[str, Any], described: Sequence[Feature], library: Library) -> Any:
    if library == "polars":
        return pl.DataFrame(columns)
    if library == "numpy":
        is_numeric = all(feature.kind == "number" for feature in described)
        return np.array(list(columns.values()), dtype=np.float64 if is_numeric else object).T
    return import_module("pandas").DataFrame(columns)


def as_in_training(feature: Feature, column: Column, library: Library) -> Any:
    is_alike = column.library == library and column.storage == feature.storage
    if feature.kind == "number":
        numbers = feature.numbers(column)
        if feature.storage == "boolean" and np.isin(numbers, (0, 1)).all():
            numbers = numbers.astype(bool)
        return column.native() if is_alike and library != "numpy" else numbers
    if feature.kind == "unusable" and is_alike:
        return column.native()

    distinct = column.distinct
    values = [_respelt(feature, value) for value in distinct.values]
    if is_alike and values == distinct.values:
        # To an encoder, None and NaN are two categories, and a person's decision must not hang on which was used.
        native = column.native()
        return native.where(distinct.codes >= 0) if library == "pandas" and native.dtype == object else native
    blank = None if library == "polars" else np.nan
    cells = np.array([blank if value is None else value for value in [*values, None]], dtype=object)[distinct.codes]
    if library == "numpy":
        return cells
    if library == "polars":
        return pl.Series(cells.tolist(), dtype=pl.Categorical if feature.storage == "category" else None, strict=False)
    return import_module("pandas").Series(cells.tolist(), dtype="category" if feature.storage == "category" else None)


def _respelt(feature: Feature, value: object) -> object:
    code = feature.code(value)
    return value if code == UNSEEN_CODE else None if code == MISSING_CODE else feature.spellings[code]


def feature_hashes(features: Features, rows: Ints | slice = slice(None), rounded: bool = False) -> Hashes:
    """Equal for rows that a model cannot tell apart."""
    described, source = features.schema.features, features.source.columns
    n_rows = len(features) if isinstance(rows, slice) else len(rows)
    if all(feature.kind != "unusable" for feature in described):
        return combined((number_bits(values[rows], rounded) for values in features.columns), n_rows)
    parts = (
        text_bits(column, rows) if feature.kind == "unusable" else number_bits(feature.read(column)[rows], rounded)
        for feature, column in zip(described, source, strict=True)
    )
    return combined(parts, n_rows)


def pixel_rows(features: Features) -> NDArray[Any]:
    """A row of pixels for each image, in the type that they came in."""
    pixels = np.array(features.columns).T
    if any(feature.kind != "number" for feature in features.schema.features) or np.isnan(pixels).any():
        raise InputError("Every pixel must be a number, and none may be missing.")
    return np.ascontiguousarray(pixels)
