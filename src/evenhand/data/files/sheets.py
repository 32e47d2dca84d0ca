"""What each format's reader is asked for, and what those of formats without types hand on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import polars as pl

from evenhand.core import Note, as_list, counted, quoted
from evenhand.data.codebook import Codebook
from evenhand.data.files.chunks import Purpose
from evenhand.data.files.options import ReadOptions

_DTYPES: dict[type, Any] = {
    **{str: pl.String, bool: pl.Boolean, int: pl.Int64, float: pl.Float64},
    **{date: pl.Date, datetime: pl.Datetime, time: pl.Time, timedelta: pl.Duration},
}


@dataclass(frozen=True)
class ReadRequest:
    """The columns that the file must hold, and what it is read for."""

    named: Sequence[str]
    options: ReadOptions
    codebook: Codebook
    purpose: Purpose
    #: Those, and the ones that a folder supplies if the file does not.
    wanted: Sequence[str]

    @property
    def counts(self) -> list[str]:
        """The columns that say how many people a row is."""
        return [*as_list(self.codebook.weight), *as_list(self.codebook.selected)]


@dataclass(frozen=True)
class RowBlock:
    """Some rows as text, in columns named by position: "0", "1" and so on. Only those asked for are parsed."""

    cells: pl.LazyFrame
    #: How much of the file has been read with this block, from 0 to 1.
    progress: float = 1.0
    #: Only to ``rewrite``: gives the rows at these positions with their own types.
    original: Callable[[Sequence[int]], pl.DataFrame] | None = None
    #: The rows that the format itself shows to be no people, each with its reason.
    reasons: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Sheet:
    """The header of one file, and the rows below it. Each call of ``blocks`` starts again from the top."""

    header: list[str]
    blocks: Callable[[], Iterable[RowBlock]]
    #: Complete once the blocks have been read.
    notes: list[Note] = field(default_factory=list)
    #: Semicolons separate fields where the comma is the decimal mark, so "1.234" may well be thousands.
    semicolons: bool = False
    #: The names of a workbook's sheets.
    all_sheets: Sequence[str] = ()


def by_position(cells: pl.DataFrame) -> pl.LazyFrame:
    return cells.rename({name: str(position) for position, name in enumerate(cells.columns)}).lazy()


def with_own_types(columns: Iterable[list[Any]], kinds: Iterable[set[type]] = ()) -> pl.DataFrame:
    """Python values, unchanged, in columns named by position. ``kinds`` are each column's types in the whole file."""
    found, kinds = {}, iter(kinds)
    for position, values in enumerate(columns):
        kind, *others = (next(kinds, None) or set(map(type, values))) - {type(None)} or {str}
        dtype = pl.Object if others else _DTYPES.get(kind, pl.Object)
        found[str(position)] = pl.Series(values, dtype=dtype)
    return pl.DataFrame(found)


def rows_above_header(count: int, path: Path) -> list[Note]:
    """The note for a title, or anything else, above the header."""
    text = f"Skipped {counted(count, 'row')} above the header of {quoted(path.name)}."
    return [Note("rows_above_header", text)] if count else []
