"""A codebook applied to columns in memory, alike for an audit, for training and for every later row."""

from collections.abc import Callable, Collection

import numpy as np
import polars as pl

from evenhand.core import InputError, Note, as_text, quoted, spelling_key
from evenhand.data.codebook import Codebook, band_names
from evenhand.data.column import Column, text_column
from evenhand.data.groups import UNKNOWN
from evenhand.data.numbers import as_stored, plain_number, read_numbers
from evenhand.data.table import DataTable


def blanked(column: Column, markers: Collection[object], key: Callable[[object], str] = spelling_key) -> Column:
    """The column with no value in place of these markers."""
    if not markers or column.storage == "other":
        return column
    if column.storage == "number":
        numbers = column.numbers()
        return column.with_blanks(np.isin(numbers, marked_numbers(markers, numbers.dtype)))
    keys = set(map(key, markers))
    is_marked = np.array([*(key(value) in keys for value in column.distinct.values), False])
    return column.with_blanks(is_marked[column.distinct.codes])


def marked_numbers(markers: Collection[object], dtype: object) -> list[float]:
    """Those of the markers that are numbers, as a column of that type holds them."""
    return [as_stored(number, dtype) for marker in markers if (number := plain_number(marker)) is not None]


def as_numbers(column: Column, decimal: str | None = None, doubt_point: bool = False, percent: bool = False) -> Column:
    """A column that must hold numbers, read from text if that is what it holds."""
    if column.storage in ("number", "boolean"):
        return column
    if column.storage == "other":
        raise InputError(f"{quoted(column.name)} must hold numbers, but holds dates, lists or other objects.")
    text = column.to_polars().cast(pl.String)
    return Column(column.name, read_numbers(text, column.name, decimal, doubt_point=doubt_point, percent=percent))


def as_categories(column: Column) -> Column:
    """A column of codes, even if they are numbers."""
    if column.storage == "category":
        return column
    texts = text_column(column.name, list(map(as_text, column.distinct.values)), column.distinct.codes)
    return Column(column.name, texts.native().cast(pl.Categorical))


def as_groups(column: Column, codebook: Codebook, doubt_point: bool = False) -> tuple[Column, list[Note]]:
    """Each row's group, by name. Doing this twice changes nothing, since a band's name stands for that band."""
    name = column.name
    if name not in codebook.bins:
        distinct = column.distinct
        grouping = codebook.groups(name, distinct.present(), distinct.sizes().tolist())
        return text_column(name, grouping.names, grouping.codes[distinct.codes]), grouping.notes
    named = np.full(len(column), UNKNOWN)
    if column.storage in ("text", "category"):
        band_of = {spelling_key(band): code for code, band in enumerate(band_names(codebook.bins[name]))}
        bands = [band_of.get(spelling_key(value), UNKNOWN) for value in column.distinct.values]
        named = np.array([*bands, UNKNOWN])[column.distinct.codes]
    numbers = as_numbers(column.with_blanks(named != UNKNOWN), codebook.decimal_in(name), doubt_point).numbers()
    reached = np.searchsorted([as_stored(edge, numbers.dtype) for edge in codebook.bins[name]], numbers, side="right")
    grouping = codebook.bands(name, np.where(np.isnan(numbers), named, reached))
    return text_column(name, grouping.names, grouping.codes), grouping.notes


def decoded(
    table: DataTable, codebook: Codebook, numeric: Collection[str] = (), doubt_point: bool = False
) -> DataTable:
    """The table with its markers blank, its merges and cuts made, and its ``numeric`` columns as numbers."""

    def decode(column: Column) -> Column:
        column = blanked(column, codebook.missing_in(column.name), codebook.key)
        if column.name in codebook.bins or codebook.merges_in(column.name):
            return as_groups(column, codebook, doubt_point)[0]
        if column.name in codebook.categorical:
            return as_categories(column)
        return as_numbers(column, codebook.decimal_in(column.name), doubt_point) if column.name in numeric else column

    return table.with_columns(map(decode, table.columns))
