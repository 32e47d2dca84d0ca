"""Tables of counts, as audits publish them: so many selected out of so many, maybe in separate tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from evenhand.core import (
    Choice,
    Floats,
    InputError,
    Ints,
    Note,
    Question,
    argument,
    as_text,
    counted,
    joined,
    listing,
    quoted,
    sums_by,
)
from evenhand.data.codebook import Codebook
from evenhand.data.files.totals import is_label
from evenhand.data.groups import UNKNOWN, Grouping, group_label
from evenhand.data.rows import check_usable
from evenhand.data.streaming.cells import Cells, aggregate
from evenhand.data.streaming.dimensions import Dimension, Level
from evenhand.data.streaming.keys import Key
from evenhand.data.streaming.sources import Input, Source, numbers_of

# Two further groups, which follow a column's own while the rows are sorted into tables.
_LEFT_BLANK, _LABELLED = "[every group]", "[a total]"
# Rows that name too few groups are people of unknown group, unasked, while they hold under this share of the rest.
_FEW = 0.5


@dataclass(frozen=True)
class CountTable:
    """The codebook's ``selected`` are out of its ``weight``.

    The rows are ``separate`` tables if a blank, or a label such as "All", stands for every group of its column.
    """

    separate: bool | None = None

    def aggregate(self, source: Source, codebook: Codebook, dimensions: Sequence[Dimension]) -> Cells:
        n_columns = len(codebook.sensitive)
        if self.separate or (self.separate is None and not codebook.keep_rows):
            marked = [*map(_with_margins, dimensions[:n_columns]), *dimensions[n_columns:]]
            cells = _counted(source, codebook, marked)
            own = zip(cells.codes[:n_columns], cells.names, strict=False)
            tables = np.sum([(codes < len(names) - 2) * 2**d for d, (codes, names) in enumerate(own)], axis=0)
            if self.separate or _are_separate(cells, tables, n_columns):
                return _as_tables(cells, tables, n_columns)
        return _counted(source, codebook, dimensions)


def _counted(source: Source, codebook: Codebook, dimensions: Sequence[Dimension]) -> Cells:
    """With no ``selected`` in the codebook, nobody is."""
    columns = [column for column in (codebook.weight, codebook.selected) if column is not None]
    levels = [Level(Key(numbers_of(codebook, column))) for column in columns]
    tally = partial(aggregate, source, replace(codebook, weight=None), dimensions)
    cells = tally(levels=levels)
    if codebook.selected is not None and "missing_decision" in cells.rows.excluded:
        blanks = Level(Key(Input(codebook.selected)), partial(codebook.blanks, codebook.selected))
        with_zeros = tally(levels=[levels[0], replace(levels[1], blank=0), blanks])
        if codebook.blank_is_negative:
            cells = with_zeros
        else:
            _ask_about_blanks(with_zeros, codebook)
    for column, numbers in zip(columns, cells.levels[:2], strict=True):
        if len(odd := numbers[~np.isfinite(numbers) | (numbers < 0) | (numbers != np.round(numbers))]):
            raise InputError(f"{quoted(column)} must hold numbers of people, not rates, and it holds {odd[0]:g}.")
    out_of, selected, *_ = *cells.levels, np.zeros(len(cells.low))
    if len(over := np.flatnonzero(selected > out_of)):
        raise InputError(
            f"A row has {selected[over[0]]:,.0f} in {quoted(codebook.selected)} out of {out_of[over[0]]:,.0f} in "
            f"{quoted(codebook.weight)}. {argument('out_of')} is everyone, the selected included."
        )
    check_usable(cells.rows, out_of)
    return replace(cells, sums=cells.sums.decided(selected, out_of - selected)).take(out_of > 0)


def _ask_about_blanks(cells: Cells, codebook: Codebook) -> None:
    """A pivot table leaves a count of 0 blank, and a published table one that it withholds."""
    out_of, _, is_blank = cells.levels
    is_known = np.all([codes != UNKNOWN for codes in cells.codes[: len(codebook.sensitive)]], axis=0)
    if people := (out_of * is_blank * cells.sums["rows"])[is_known].sum():
        raise Question(
            "blank_count",
            f"{quoted(codebook.selected)} is blank or a dash in rows that count {counted(people, 'person', 'people')}.",
            [
                Choice("none of them was selected", {"blank_is_negative": True}),
                Choice("the number is unknown", {"missing": {codebook.selected: ["", "-"]}}),
            ],
        )


def _with_margins(dimension: Dimension) -> Dimension:
    def decode(values: Sequence[Any], sizes: Sequence[float]) -> Grouping:
        texts = pl.DataFrame({"text": [as_text(value) for value in values]}, {"text": pl.String})
        is_blank = texts["text"].is_in(["-", "–", "—"]).fill_null(True).to_numpy()
        is_total = texts.select(is_label(pl.col("text"))).to_series().to_numpy()
        groups = [None if is_margin else value for value, is_margin in zip(values, is_blank | is_total, strict=True)]
        own = dimension.decode(groups, sizes)
        codes = np.select([is_blank, is_total], [len(own.names), len(own.names) + 1], own.codes)
        return Grouping([*own.names, _LEFT_BLANK, _LABELLED], codes, own.notes)

    return replace(dimension, decode=decode)


def _are_separate(cells: Cells, tables: Ints, n_columns: int) -> bool:
    """A table by one column has at least the people of the table by all, in every group."""
    people, full = cells.sums["people"], 2**n_columns - 1
    joint, margins = people[tables == full].sum(), people[tables != full].sum()
    if margins < _FEW * joint:
        return False
    alone = [d for d in range(n_columns) if n_columns > 1 and (tables == 2**d).any()]
    is_labelled = any((cells.codes[d] == len(cells.names[d]) - 1).any() for d in range(n_columns))

    def in_groups(d: int, table: int) -> Floats:
        own = (tables == table) & (cells.codes[d] != UNKNOWN)
        return sums_by(cells.codes[d][own], people[own], len(cells.names[d]))

    holds_all = all((in_groups(d, 2**d) >= in_groups(d, full)).all() for d in alone)
    if alone and holds_all and (len(alone) == n_columns or is_labelled):
        return True
    columns = cells.columns[:n_columns]
    advice = (
        f"If they are tables by other columns, name those too with {argument('sensitive')}. " if n_columns == 1 else ""
    )
    raise Question(
        "separate_tables",
        f"Rows with a blank or a total's label in {joined(map(quoted, columns)).replace(' and ', ' or ')} hold "
        f"{counted(margins, 'person', 'people')}, and the other rows hold {joint:,.0f}. The numbers do not show "
        f"whether those are the same people. {advice}If a blank repeats the label above it, write that in every row.",
        [
            Choice("they are separate tables of the same people", {"separate_tables": True}),
            Choice("each row counts other people, and a blank is an unknown group", {"separate_tables": False}),
        ],
    )


def _as_tables(cells: Cells, tables: Ints, n_columns: int) -> Cells:
    """A row with no group at all is in no table."""
    names = [own[:-2] if d < n_columns else own for d, own in enumerate(cells.names)]
    codes = [np.where(own < len(groups), own, UNKNOWN) for own, groups in zip(cells.codes, names, strict=True)]
    rows = cells.rows.without(int(cells.sums["rows"][tables == 0].sum()), "in_no_table")
    check_usable(rows, cells.sums["people"][tables > 0])
    cells = replace(cells, names=names, codes=codes, rows=rows, tables=tables).take(tables > 0)
    text = f"The rows are separate tables, and each comparison uses its own: {joined(_sizes(cells, n_columns))}."
    return replace(cells, notes=[*cells.notes, Note("separate_tables", text)])


def _sizes(cells: Cells, n_columns: int) -> Iterator[str]:
    assert cells.tables is not None
    for table in np.unique(cells.tables):
        columns = [cells.columns[d] for d in range(n_columns) if table >> d & 1]
        size = counted(cells.sums["people"][cells.tables == table].sum(), "person", "people")
        yield f"{size} by {listing([group_label(columns)])}"
