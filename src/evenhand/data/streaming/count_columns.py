"""Noticing that a table's rows are counts of people, when no column was named as their number."""

import math
import re

import narwhals.stable.v2 as nw
import polars as pl

from evenhand.core import Choice, Question, as_text, column_key, counted, quoted, spelling_key
from evenhand.data.codebook import Codebook
from evenhand.data.streaming.keys import collected
from evenhand.data.streaming.sources import Source

_FIRST_ROWS, _MOST_ROWS = 200, 50_000
_COUNT_HEADING = re.compile(
    r"(count|sum|number) of .+|(.+ |head)?counts?|n|freq(uency)?|number|total|weight"
    r"|people|persons|applicants|applications|candidates|employees|cases"
)


def ask_about_counts(source: Source, codebook: Codebook, n_rows: int) -> None:
    """Ask where an unused column is headed as a count, and the other columns are laid out as a cross-table."""
    if codebook.weight or codebook.person or codebook.keep_rows or n_rows > _MOST_ROWS:
        return
    used = set(map(column_key, codebook.columns))
    headed, _ = source.first_rows(lambda name: _is_count_heading(name) and column_key(name) not in used, 0)
    names, frame = source.first_rows(lambda name: bool(headed), _MOST_ROWS)
    if frame is None:
        return
    rows = collected(frame).drop_nulls()
    first = _as_texts(rows.head(_FIRST_ROWS))
    for name in headed:
        # The first rows of most tables of people already have too many values, and the rest need no reading.
        if _combinations(first.drop(first.columns[names.index(name)])) >= 2 * len(rows):
            continue
        cells = _as_texts(rows)
        own = cells.to_series(names.index(name))
        are_counts = own.str.contains(r"^[0-9][0-9,. ]*$").all() and (own != "1").any()
        if are_counts and _is_cross_table(cells.drop(own.name)):
            raise Question(
                "count_column",
                f"The {counted(cells.height, 'row')} look like a table of counts: each is another combination of "
                f"values, with a number in {quoted(name)}.",
                [
                    Choice(f"{quoted(name)} is how many people each row is", {"weight": name}),
                    Choice("each row is one person", {"keep_rows": True}),
                ],
            )


def _is_count_heading(name: str) -> bool:
    return bool(_COUNT_HEADING.fullmatch(spelling_key(name.replace("_", " "))))


def _as_texts(frame: nw.DataFrame[pl.DataFrame]) -> pl.DataFrame:
    """The rows with no blank."""
    columns = (pl.Series(own.name, list(map(as_text, own.to_list())), pl.String) for own in frame.iter_columns())
    return pl.DataFrame(columns).drop_nulls()


def _is_cross_table(cells: pl.DataFrame) -> bool:
    """No two rows are alike, and they hold over half of all the combinations of their values.

    People cannot reach that if a column identifies them, or if the other columns settle their decision.
    """
    return cells.n_unique() == cells.height and 2 * cells.height > _combinations(cells)


def _combinations(cells: pl.DataFrame) -> int:
    return math.prod(column.n_unique() for column in cells)
