"""What a model remembers of each feature, so that it reads the feature the same way from any source."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from evenhand.core import (
    NO_VALUE,
    Floats,
    InputError,
    RowsWarning,
    argument,
    as_text,
    counted,
    exact_key,
    listing,
    quoted,
    spelling_key,
    warn,
)
from evenhand.data import (
    FEW_VALUES,
    Codes,
    Column,
    NotNumbersError,
    Numbers,
    Storage,
    code_type,
    group_values,
    looks_like_identifier,
    plain_number,
    read_numbers,
)

#: Category codes. Being negative, they index the last two entries of a look-up table.
MISSING_CODE, UNSEEN_CODE = -1, -2


@dataclass(frozen=True)
class Feature:
    """One input column. ``levels`` name its categories, and ``spellings`` are those as the user wrote them.

    Only a user's own Pipeline can make use of an ``unusable`` one: dates, identifiers or free text.
    """

    name: str
    kind: Literal["number", "category", "unusable"]
    storage: Storage
    has_missing: bool = False
    levels: tuple[str, ...] = ()
    spellings: tuple[Any, ...] = ()
    keep_spellings: bool = False

    def __post_init__(self) -> None:
        if len(self.code_of) != len(self.levels) or len(self.spellings) != len(self.levels):
            raise ValueError(f"the categories of {quoted(self.name)} do not match their spellings")

    @cached_property
    def code_of(self) -> dict[str, int]:
        """Each category's code, by its key."""
        return {self._key(level): code for code, level in enumerate(self.levels)}

    def _key(self, value: object) -> str:
        return exact_key(value) if self.keep_spellings else spelling_key(value)

    def read(self, column: Column) -> Numbers:
        """Numbers with NaN for missing, or category codes with `MISSING_CODE` and `UNSEEN_CODE`."""
        if self.kind == "unusable" and self.storage == "text":
            raise InputError(
                f"Most rows of {quoted(self.name)} hold text that no other row has, like an ID, a name or a date, so "
                "a model can learn nothing from it. Drop the column, or convert it to numbers."
            )
        if self.kind == "unusable" or column.storage == "other":
            raise InputError(
                f"{quoted(self.name)} holds dates, times or other values that are neither numbers nor text. Drop "
                "the column, or convert it to a number, such as the days before the decision."
            )
        values = self.numbers(column) if self.kind == "number" else self._codes(column)
        if not self.has_missing and (n_missing := _count_missing(values, self.kind)):
            rest = " but never was in training, so those decisions rest on a default."
            warn(RowsWarning(f"{quoted(self.name)} is missing in", n_missing, rest))
        return values

    def numbers(self, column: Column) -> Numbers:
        """The column as finite numbers or NaN, even if it arrives as text."""
        values = column.numbers() if column.storage in ("number", "boolean") else self._parsed(column)
        if values.dtype.kind == "f" and (n_infinite := int(np.count_nonzero(np.isinf(values)))):
            raise InputError(
                f"{quoted(self.name)} is infinite in {counted(n_infinite, 'row')}. Replace infinity with a "
                "missing value or a finite number."
            )
        return values

    def _parsed(self, column: Column) -> Floats:
        text = column.to_polars().cast(pl.String)
        # A comma could be read one way in this batch and another way in the next.
        odd = text.filter(text.str.contains(",", literal=True)).unique(maintain_order=True).to_list()
        try:
            if not odd:
                return read_numbers(text, self.name, ".").to_numpy()
        except NotNumbersError as error:
            odd = error.values
        raise InputError(
            f"{quoted(self.name)} held numbers in training, but now holds {listing(odd, 5)}. Write plain numbers such "
            "as 1234.5, and leave missing values empty."
        )

    def code(self, value: object) -> int:
        """The category code of one raw value."""
        key = spelling_key(value)
        is_missing = not key or (self.has_missing and key in NO_VALUE)
        return self.code_of.get(self._key(value), MISSING_CODE if is_missing else UNSEEN_CODE)

    def _codes(self, column: Column) -> Codes:
        distinct = column.distinct
        recode = np.array([*map(self.code, distinct.values), MISSING_CODE], dtype=code_type(len(self.levels) + 1))
        if UNSEEN_CODE in recode:
            sizes = np.where(recode == UNSEEN_CODE, distinct.sizes(), 0)
            unseen = sorted((distinct.values[i] for i in np.flatnonzero(sizes)), key=str)
            self._report_unseen(unseen, sizes.sum(), column.storage)
        is_unchanged = recode.dtype == distinct.codes.dtype and (recode[:-1] == np.arange(len(recode) - 1)).all()
        return distinct.codes if is_unchanged else recode.take(distinct.codes)

    def _report_unseen(self, values: list[Any], n_rows: float, storage: Storage) -> None:
        if not values:
            return
        # 7 is no new category beside "007", nor is 1 beside "yes": the column was read or coded differently.
        if storage in ("number", "boolean") and any(as_text(plain_number(level)) != level for level in self.levels):
            raise InputError(
                f"{quoted(self.name)} held text in training ({listing(self.levels, 5)}), but now holds "
                f"{listing(values, 5)}. Read the column as text, coded as it was in training."
            )
        rest = ", unseen in training. The model treats that as none of the categories it knows."
        warn(RowsWarning(f"{quoted(self.name)} holds {listing(values, 5)} in", int(n_rows), rest))


def learn_feature(column: Column, weights: Floats, keep_spellings: bool = False) -> Feature:
    """Describe a column of training data."""
    name, storage = column.name, column.storage
    if storage == "other":
        return Feature(name, "unusable", storage)
    if storage in ("number", "boolean"):
        return Feature(name, "number", storage, _count_missing(column.numbers(), "number") > 0)

    sizes = column.distinct.sizes(weights)
    used = np.flatnonzero(sizes[:-1])
    if storage == "text" and looks_like_identifier(len(used), weights):
        return Feature(name, "unusable", storage)
    values = [column.distinct.values[i] for i in used]
    grouping = group_values(name, values, sizes[used].tolist(), key_of=exact_key if keep_spellings else spelling_key)
    if storage == "text":
        _warn_if_numbers(name, grouping.names)
    # Two spellings are nearly always one category, but "a" and "A" can be two codes.
    for note in grouping.notes:
        option = argument("keep_spellings", True)
        warn(f"{note.text} If those are different codes, use {option}{'' if option[0] == '-' else ' in a codebook'}.")
    # Rarer spellings come first, so the commonest of each category is the one that stays.
    ranked = sorted(range(len(values)), key=lambda i: (sizes[used[i]], str(values[i])))
    spelling_of = {grouping.codes[i]: plain_value(values[i]) for i in ranked}
    spellings = tuple(spelling_of[code] for code in range(len(grouping.names)))
    has_missing = bool(sizes[-1] or (grouping.codes < 0).any())
    return Feature(name, "category", storage, has_missing, tuple(grouping.names), spellings, keep_spellings)


def plain_value(value: object) -> object:
    """A value that a saved model can hold."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | int | float) else as_text(value)


def _warn_if_numbers(name: str, levels: list[str]) -> None:
    if len(levels) > FEW_VALUES and np.mean([plain_number(level) is not None for level in levels]) > 0.8:
        warn(
            f"{quoted(name)} holds numbers as text ({listing(levels, 3)}), so they count as unordered categories. "
            "Convert the column to numbers if they are amounts, or to a categorical type if they are codes."
        )


def _count_missing(values: Numbers, kind: str) -> int:
    if kind == "category":
        return int(np.count_nonzero(values == MISSING_CODE))
    return int(np.count_nonzero(np.isnan(values))) if values.dtype.kind == "f" else 0
