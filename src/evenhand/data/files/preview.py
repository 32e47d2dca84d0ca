"""A look at a file before any column is named: its first rows, and what each column holds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from evenhand.core import NO_VALUE, InputError, InputFile, Note, Progress, as_list, as_text, quoted
from evenhand.data.answers import group_answers
from evenhand.data.codebook import Codebook
from evenhand.data.files.file_table import reading
from evenhand.data.files.formats import open_file
from evenhand.data.files.header import distinct_names
from evenhand.data.files.options import ReadOptions
from evenhand.data.files.sheets import ReadRequest, Sheet
from evenhand.data.groups import UNKNOWN
from evenhand.data.labels import MISSING

#: The most distinct values that are counted in one column.
MAX_VALUES = 2_000
_FIRST_ROWS, _BATCH_ROWS = 6, 250_000
# Digits, with any marks of decimals, thousands, sign and currency. The audit reads them, and this only sorts columns.
_LIKE_A_NUMBER = r"^[\s(+−$€£¥-]*[.,]?[0-9][0-9\s.,']*([eE][-+]?[0-9]+)?[\s)$€£¥-]*$"


@dataclass(frozen=True)
class ColumnValues:
    """The rows that hold each value, commonest first. The spellings of a value count as one, as in an audit.

    If ``has_more``, the column has over `MAX_VALUES` values, and ``counts`` has only its few numbers or its few words.
    """

    name: str
    counts: dict[str, int]
    blanks: int
    has_more: bool
    holds_numbers: bool

    def groups(self, codebook: Codebook) -> dict[str, str | None]:
        """The group of each value in an audit, or None where it is unknown."""
        grouping_of = Codebook.groups if codebook.keep_spellings else group_answers
        grouping = grouping_of(codebook, self.name, list(self.counts), list(self.counts.values()))
        names = (None if code == UNKNOWN else grouping.names[code] for code in grouping.codes)
        return dict(zip(self.counts, names, strict=True))

    def decisions(self, codebook: Codebook) -> dict[str, bool | None]:
        """Whether each value is positive in an audit, or None where it is unknown."""
        codes = codebook.labels({self.name: list(self.counts)})[0][self.name].codes
        return {value: None if code == MISSING else bool(code) for value, code in zip(self.counts, codes, strict=True)}


@dataclass(frozen=True)
class Preview:
    """``n_rows`` counts the rows that are not empty. Which of them are people is for an audit to find."""

    columns: list[ColumnValues]
    first_rows: list[list[str]]
    n_rows: int
    all_sheets: Sequence[str]
    notes: Sequence[Note]


def preview(path: Path, options: ReadOptions, heading: str | None, keep_spellings: bool, progress: Progress) -> Preview:
    """One pass over the file. The header is the row that holds ``heading`` or, without one, the first below titles."""
    codebook, named = Codebook(keep_spellings=keep_spellings), as_list(heading)
    what = quoted(path.name) if options.sheet is None else f"The sheet {quoted(options.sheet)}"
    with reading([InputFile.at(path)]):
        opened = open_file(path, ReadRequest(named, options, codebook, "read", named))
        header = opened.header if isinstance(opened, Sheet) else opened.collect_schema().names()
        if not any(header):
            raise InputError(f"{what} is empty.")
        counters = [_ValueCounter(name) for name in distinct_names(header)]
        first_rows: list[list[str]] = []
        n_rows = 0
        for cells, share in _sheet_parts(opened) if isinstance(opened, Sheet) else _typed_parts(opened):
            for counter, column in zip(counters, cells, strict=True):
                counter.add(column)
            first_rows += [[as_text(cell) or "" for cell in row] for row in cells.head(_FIRST_ROWS).rows()]
            n_rows += cells.height
            progress(round(1000 * share), 1000)
    if not n_rows:
        raise InputError(f"{what} has no rows below its first, so it holds no table of people.")
    columns = [counter.values(codebook) for counter in counters]
    sheets, notes = (opened.all_sheets, opened.notes) if isinstance(opened, Sheet) else ((), ())
    return Preview(columns, first_rows[:_FIRST_ROWS], n_rows, sheets, notes)


def _sheet_parts(sheet: Sheet) -> Iterator[tuple[pl.DataFrame, float]]:
    is_header = pl.all_horizontal(pl.nth(at).fill_null("") == name for at, name in enumerate(sheet.header))
    is_empty = pl.all_horizontal(pl.all().fill_null("").str.strip_chars() == "")
    for block in sheet.blocks():
        yield block.cells.filter(~is_empty & ~is_header).collect(), block.progress


def _typed_parts(frame: pl.LazyFrame) -> Iterator[tuple[pl.DataFrame, float]]:
    n_rows = frame.select(pl.len()).collect().item()
    for start in range(0, n_rows, _BATCH_ROWS):
        yield frame.slice(start, _BATCH_ROWS).collect(), min((start + _BATCH_ROWS) / n_rows, 1)


class _ValueCounter:
    """Past `MAX_VALUES` it stops counting numbers, and then everything. Whatever count it keeps is exact."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._numbers: Counter[object] | None = Counter()
        self._words: Counter[object] | None = Counter()
        self._blanks = self._n_numbers = self._n_words = 0

    def add(self, column: pl.Series) -> None:
        self._blanks += column.null_count()
        if column.dtype.is_nested():
            self._words = None
            return
        cells, is_text = column.drop_nulls().alias("value"), column.dtype == pl.String
        if is_text:
            is_number = cells.str.contains(_LIKE_A_NUMBER)
            numbers, words = cells.filter(is_number), cells.filter(~is_number)
        else:
            numbers, words = (cells, cells.clear()) if column.dtype.is_numeric() else (cells.clear(), cells)
        self._n_numbers += len(numbers)
        self._n_words += int((~words.str.to_lowercase().is_in(list(NO_VALUE))).sum()) if is_text else len(words)
        self._numbers, self._words = _with_counts(self._numbers, numbers), _with_counts(self._words, words)

    def values(self, codebook: Codebook) -> ColumnValues:
        seen = (self._numbers or Counter()) + (self._words or Counter())
        grouping = codebook.groups(self._name, list(seen), list(seen.values()))
        rows = Counter[int]()
        for code, count in zip(grouping.codes.tolist(), seen.values(), strict=True):
            rows[code] += count
        blanks = self._blanks + rows.pop(UNKNOWN, 0)
        counts = {grouping.names[code]: rows[code] for code in sorted(rows, key=lambda code: (-rows[code], code))}
        has_more = self._numbers is None or self._words is None
        return ColumnValues(self._name, counts, blanks, has_more, self._n_numbers > 4 * self._n_words)


def _with_counts(counts: Counter[object] | None, cells: pl.Series) -> Counter[object] | None:
    if counts is None or (found := cells.value_counts()).height > MAX_VALUES:
        return None
    counts.update(dict(found.rows()))
    return counts if len(counts) <= MAX_VALUES else None
