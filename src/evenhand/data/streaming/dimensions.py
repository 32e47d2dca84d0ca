"""The ways in which a column splits people: by its values, or by cut points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dtypes import DType

from evenhand.core import Floats, Ints, argument
from evenhand.data.answers import group_answers
from evenhand.data.codebook import Codebook
from evenhand.data.groups import UNKNOWN, Grouping
from evenhand.data.numbers import as_stored
from evenhand.data.streaming.keys import Key
from evenhand.data.streaming.sources import Input, numbers_of

#: The most groups that an attribute, or an intersection of attributes, may have.
MAX_GROUPS = 1_000


@dataclass(frozen=True)
class Dimension:
    """A key for the engine, and how to turn its raw values and their row counts into named groups."""

    key: Key
    decode: Callable[[Sequence[Any], Sequence[float]], Grouping]
    #: For bands, the cut points as they are written in the names.
    edges: Sequence[str] = ()
    #: Whether a person counts once in each of its groups, as in periods, and not in one alone.
    has_parts: bool = False

    @property
    def column(self) -> str:
        return self.key.source.column


@dataclass(frozen=True)
class Level:
    """A column from which decisions are worked out, such as a stage or a rank. A row without one is left out.

    A person with several rows takes their highest, or their lowest. ``decode`` gives a code for each distinct value
    of a column that holds no numbers, with `UNKNOWN` for none. ``blank`` is the number that stands for a missing one.
    """

    key: Key
    decode: Callable[[Sequence[Any]], Ints] | None = None
    rule: Literal["highest", "lowest"] = "highest"
    blank: float = np.nan

    def numbers(self, values: Sequence[Any]) -> Floats:
        """NaN where there is none."""
        if self.decode is None:
            numbers = np.array(values, np.float64)
            return np.where(np.isnan(numbers), self.blank, numbers)
        codes = self.decode(values)
        return np.where(codes == UNKNOWN, np.nan, codes)


def id_advice() -> str:
    return f"That looks like an ID or a measurement. Name a column of groups, or cut a number with {argument('bins')}."


def attribute_dimension(codebook: Codebook, column: str) -> Dimension:
    """A sensitive column."""
    dimension = category_dimension(codebook, column, MAX_GROUPS, id_advice())
    if column in codebook.bins or codebook.keep_spellings:
        return dimension
    return replace(dimension, decode=partial(group_answers, codebook, column))


def part_dimension(codebook: Codebook, column: str, most: int, what: str) -> Dimension:
    """A column of strata, jobs, periods or lists, in each of which a person counts once."""
    advice = f"{what} are things that many people share, such as a job. Cut a numeric column with {argument('bins')}."
    return replace(category_dimension(codebook, column, most, advice), has_parts=True)


def category_dimension(codebook: Codebook, column: str, most: int, advice: str) -> Dimension:
    """A column split by its values or, if it has bins, by those."""
    if column not in codebook.bins:
        return Dimension(Key(Input(column), most=most, advice=advice), partial(codebook.groups, column))

    def decode(values: Sequence[Any], sizes: Sequence[float]) -> Grouping:
        return codebook.bands(column, np.array([UNKNOWN if value is None else value for value in values], np.intp))

    edges = codebook.bins[column]
    return Dimension(cut_key(codebook, column, edges), decode, [f"{edge:.15g}" for edge in edges])


def cut_key(codebook: Codebook, column: str, edges: Sequence[float]) -> Key:
    """How many of the edges a number reaches. With one edge, that is the decision at a threshold."""

    def reached(value: nw.Expr, dtype: DType) -> nw.Expr:
        first, *rest = ((value >= as_stored(edge, dtype)).fill_null(False).cast(nw.Int16) for edge in edges)
        return sum(rest, first)

    return Key(numbers_of(codebook, column), reached)
