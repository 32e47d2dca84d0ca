"""The in-memory data set: files or a frame, read by a codebook, with every row accounted for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from evenhand.core import (
    NO_VALUE,
    Bools,
    Floats,
    InputError,
    InputFile,
    Ints,
    Note,
    Progress,
    argument,
    as_list,
    quoted,
    spelling_key,
)
from evenhand.data.codebook import Codebook
from evenhand.data.column import Column
from evenhand.data.decoding import as_categories, as_groups, as_numbers, blanked
from evenhand.data.design import Sampling
from evenhand.data.doubts import doubtful_groups, group_question
from evenhand.data.files import ReadOptions, paths_in, read_whole
from evenhand.data.groups import UNKNOWN
from evenhand.data.id_values import id_codes
from evenhand.data.intersections import Groups, has_group
from evenhand.data.labels import MISSING
from evenhand.data.numbers import may_group_by_points, shown_mark, with_inferred_type
from evenhand.data.rows import Rows, about_weights, check_usable, check_weights
from evenhand.data.table import DataTable


@dataclass(frozen=True)
class Dataset:
    """The people of a table. The ``codebook`` names its columns as the table does."""

    codebook: Codebook
    #: The cells as they are held: text, in a file that has no types.
    source: DataTable
    #: The same as a model reads them: markers are blank, and a file's text is numbers where that is all it holds.
    table: DataTable
    #: Each row's value in each column of groups, merged and cut.
    grouped: DataTable
    weights: Floats
    #: Each row's place among all the people that were read.
    positions: Ints
    rows: Rows
    notes: list[Note]
    paths: list[InputFile]
    #: What is wrong with each column that holds faulty numbers. It matters only if that column is used.
    faults: dict[str, InputError]

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, rows: Ints) -> Self:
        """These rows, by position. They may repeat."""
        by_row = {name: part for name, part in vars(self).items() if isinstance(part, DataTable | Column | np.ndarray)}
        taken: dict[str, Any] = {name: part.take(rows) for name, part in by_row.items()}
        return replace(self, **taken)

    def without(self, is_gone: Bools, reason: str) -> Self:
        """The other rows. These are then counted as left out, for that reason."""
        if not is_gone.any():
            return self
        return replace(self.take(np.flatnonzero(~is_gone)), rows=self.rows.without(int(is_gone.sum()), reason))

    def with_people(self) -> Self:
        """The rows that have some weight."""
        return self if self.weights.all() else self.take(np.flatnonzero(self.weights))

    def readable(self, drop: Collection[str] = ()) -> DataTable:
        """The ``table`` but for its weights and for some columns, refusing faulty numbers in the rest."""
        table = self.table.without([*drop, *as_list(self.codebook.weight)])
        for name in table.names:
            if name in self.faults:
                raise InputError(f"{self.faults[name]} To do without {quoted(name)}, use {argument('drop')}.")
        return table

    @cached_property
    def sampling(self) -> Sampling:
        """How these rows were drawn."""
        return read_sampling(self.codebook, self.source)

    def groups(self) -> tuple[Groups, Ints]:
        """The intersection of the sensitive columns, and each row's code, which is `UNKNOWN` if it has no group."""
        sensitive, codes = self.grouped.select(self.codebook.sensitive), np.full(len(self), UNKNOWN)
        known = np.flatnonzero(has_group(sensitive))
        if not len(known):
            return Groups(()), codes
        groups, codes[known] = Groups.learn(
            sensitive.take(known), np.maximum(self.weights[known], 1), self.codebook.key
        )
        return groups, codes

    def labels(self) -> tuple[dict[str, Floats], list[Note]]:
        """The ``decision`` and the ``outcome``, where there is one, as 1, 0 or NaN."""
        named = {role: name for role, name in self.codebook.roles.items() if role in ("decision", "outcome")}
        labels, notes = self.codebook.labels({name: self.source[name].distinct.present() for name in named.values()})
        codes = {role: labels[name].codes[self.source[name].distinct.codes] for role, name in named.items()}
        return {role: np.where(each == MISSING, np.nan, each) for role, each in codes.items()}, notes

    def scores(self) -> Floats:
        """The ``score``, with NaN where there is none."""
        scores = self.table[self.codebook.roles["score"]].numbers().astype(np.float64)
        if np.isinf(scores).any():
            raise InputError(f"The score {quoted(self.codebook.score)} must hold finite numbers, with blanks for none.")
        return scores


def read_sampling(codebook: Codebook, table: DataTable) -> Sampling:
    """How a table's rows were drawn. The ``codebook`` names its columns as the table does."""
    named = {role: id_codes(codebook, table[name]) for role, name in codebook.drawn_by.items()}
    clusters, strata = named.get("cluster"), named.get("survey_strata")
    if clusters is not None and strata is not None:
        clusters = np.unique(strata * (clusters.max(initial=0) + 1) + clusters, return_inverse=True)[1]
    return Sampling(clusters, strata, codebook.is_survey)


def read_dataset(
    data: Any,
    codebook: Codebook,
    options: ReadOptions | None = None,
    *,
    complete: Collection[Literal["outcome", "amount", "group"]] = (),
    named: Sequence[str] = (),
    progress: Progress | None = None,
) -> Dataset:
    """From files, a frame or an array. A frame stays in its own library and types.

    A row is left out if it lacks its weight, or what must be ``complete``. A file's header is the row that holds the
    codebook's columns, and any others that are ``named``.
    """
    if paths_in(data) and not (codebook.columns or named):
        raise InputError(
            f"A file's header is found by the columns that you name. Name one with {argument('sensitive')}."
        )
    whole = read_whole(data, codebook, options, named, progress)
    source = whole.table
    codebook = _in_table(codebook, source)
    table = source.with_columns(
        blanked(column, codebook.missing_in(column.name), codebook.key) for column in source.columns
    )
    numeric = [*as_list(codebook.score), *as_list(codebook.weight)]
    table = table.with_columns(
        as_numbers(table[name], codebook.decimal_in(name), whole.doubt_point or _may_group(table[name]))
        for name in numeric
    )
    table = table.with_columns(as_categories(table[name]) for name in codebook.categorical)
    grouped = table.select(list(dict.fromkeys([*codebook.sensitive, *codebook.others])))
    notes = [*whole.notes, *codebook.about_filters()]
    notes += codebook.about_merges({column.name: column.distinct.present() for column in grouped.columns})
    for column in grouped.columns:
        groups, group_notes = as_groups(column, codebook, whole.doubt_point)
        grouped, notes = grouped.with_columns([groups]), notes + group_notes
    weights = np.ones(source.n_rows) if codebook.weight is None else table[codebook.weight].numbers().astype(np.float64)
    rows = Rows.after(whole.left_out, source.n_rows)
    positions = np.arange(source.n_rows) if whole.positions is None else whole.positions
    dataset = Dataset(codebook, source, table, grouped, weights, positions, rows, notes, whole.paths, {})

    if "outcome" in complete:
        dataset = dataset.without(outcome_column(dataset).is_blank(), "missing_outcome")
    if "amount" in complete:
        dataset = dataset.without(table[codebook.roles["score"]].is_blank(), "missing_outcome")
    dataset = dataset.without(np.isnan(dataset.weights), "missing_weight")
    if "group" in complete:
        dataset = dataset.without(~has_group(dataset.grouped.select(codebook.sensitive)), "unknown_group")
    found = {name: dataset.grouped[name].distinct for name in codebook.sensitive}
    doubts = {name: doubtful_groups(codebook, each.values, each.sizes()[:-1].tolist()) for name, each in found.items()}
    if any(doubts.values()):
        raise group_question({name: groups for name, groups in doubts.items() if groups})
    check_weights(dataset.weights, codebook.weight)
    check_usable(dataset.rows, dataset.weights)
    notes += about_weights(codebook, len(dataset), dataset.weights.sum(), bool((dataset.weights % 1).any()))
    untyped = set(source.names if whole.is_text else whole.partitions)
    return replace(_typed(dataset, untyped, whole.doubt_point) if untyped else dataset, notes=notes)


def outcome_column(dataset: Dataset) -> Column:
    """The outcome's cells, blank for a marker of no value unless that was named as positive."""
    name, positive = dataset.codebook.roles["outcome"], map(spelling_key, dataset.codebook.positive)
    return blanked(dataset.source[name], {*NO_VALUE.difference(positive), *dataset.codebook.missing_in(name)})


def _in_table(codebook: Codebook, table: DataTable) -> Codebook:
    """The codebook with each column under the table's own name for it."""
    found: dict[str, Any] = {
        role: table.find(name, "the data")[0] for role, name in (codebook.roles | codebook.drawn_by).items()
    }
    found |= {role: table.find(getattr(codebook, role), "the data") for role in ("sensitive", "others", "categorical")}
    return replace(codebook, **found).resolved(table.names)


def _may_group(column: Column) -> bool:
    return column.storage == "text" and may_group_by_points([column.to_polars().cast(pl.String)])


def _typed(dataset: Dataset, untyped: Collection[str], doubt_point: bool) -> Dataset:
    """Each column of a file's text in the type that its values show."""
    columns, faults, marks = [], {}, {}
    for column in dataset.table.columns:
        if column.name in untyped and (text := column.to_polars()).dtype == pl.String:
            text = typed = text.set(text.str.strip_chars() == "", None)
            try:
                decimal = dataset.codebook.decimal_in(column.name)
                typed = with_inferred_type(text, decimal, doubt_point or may_group_by_points([text]))
            except InputError as error:
                faults[column.name] = error
            columns.append(Column(column.name, typed))
            # A model remembers the mark wherever plain reading would not have given it.
            mark = shown_mark(text) if typed.dtype.is_numeric() else None
            if mark and (mark == "," or doubt_point or text.str.contains(",").any()):
                marks[column.name] = mark
    faults = {name: error for name, error in faults.items() if name not in dataset.codebook.columns}
    codebook = dataset.codebook if dataset.codebook.decimal else replace(dataset.codebook, decimal=marks)
    return replace(dataset, codebook=codebook, table=dataset.table.with_columns(columns), faults=faults)
