"""People with their controls, in memory, for a regression."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from evenhand.core import Bools, Floats, InputError, Ints, argument, argument_name, column_key, quoted
from evenhand.data.codebook import Codebook
from evenhand.data.dataset import Dataset, read_dataset
from evenhand.data.decoding import as_groups, as_numbers
from evenhand.data.design import Sampling
from evenhand.data.files import ReadOptions
from evenhand.data.groups import FEW_VALUES, UNKNOWN
from evenhand.data.numbers import NotNumbersError
from evenhand.data.streaming.dimensions import attribute_dimension
from evenhand.data.streaming.sources import FrameSource, Source

#: The most rows, and the most numbers among the controls, that a regression holds in memory.
MAX_ROWS, MAX_NUMBERS = 10_000_000, 200_000_000


@dataclass(frozen=True)
class Control:
    """``values`` are numbers with NaN for none, or codes with `UNKNOWN`."""

    name: str
    kind: Literal["number", "bands", "categories"]
    values: Any

    @property
    def is_missing(self) -> Bools:
        return np.isnan(self.values) if self.kind == "number" else self.values == UNKNOWN

    def take(self, rows: Ints) -> Self:
        """Codes are numbered again from 0, so these rows must all have one."""
        values = self.values[rows]
        if self.kind != "number":
            values = (np.cumsum(np.bincount(values) > 0) - 1)[values]
        return replace(self, values=values)


@dataclass(frozen=True)
class ControlledRows:
    """The rows that an audit used. Each sensitive column, and each that makes parts, has names and codes."""

    y: Floats
    weights: Floats
    sampling: Sampling
    controls: list[Control]
    groups: dict[str, tuple[list[str], Ints]]
    #: Where ``y`` is pay for each hour, the hours.
    hours: Floats | None = None

    def take(self, rows: Ints) -> Self:
        controls = [replace(each, values=each.values[rows]) for each in self.controls]
        groups = {column: (names, codes[rows]) for column, (names, codes) in self.groups.items()}
        hours = None if self.hours is None else self.hours[rows]
        return type(self)(self.y[rows], self.weights[rows], self.sampling.take(rows), controls, groups, hours)

    def codes_of(self, columns: Sequence[str], keys: Sequence[Sequence[str]]) -> Ints:
        """Each row's place among the keys, or `UNKNOWN`."""
        combined, wanted = np.zeros(len(self.y), np.int64), np.zeros(len(keys), np.int64)
        for n, column in enumerate(columns):
            names, codes = self.groups[column]
            code_of = {name: code for code, name in enumerate(names)}
            combined = combined * (len(names) + 1) + codes + 1
            wanted = wanted * (len(names) + 1) + np.array([code_of[key[n]] + 1 for key in keys], np.int64)
        order = np.argsort(wanted)
        found = order[np.minimum(np.searchsorted(wanted[order], combined), len(keys) - 1)]
        return np.where(wanted[found] == combined, found, UNKNOWN)


class ControlReader:
    """The columns of a source in memory. The ``codebook`` has the controls among its ``others``."""

    def __init__(
        self, data: Any, source: Source, codebook: Codebook, options: ReadOptions, controls: Sequence[str], n_rows: int
    ) -> None:
        if n_rows > MAX_ROWS or n_rows * len(controls) > MAX_NUMBERS:
            raise InputError(
                f"{argument_name('controls')} hold the rows in memory, and take at most {MAX_ROWS:,} rows or "
                f"{MAX_NUMBERS:,} values. Audit a part with {argument('where')}, or a random sample."
            )
        cut = [column for column in codebook.others if column in codebook.bins or codebook.merges_in(column)]
        # A bare code such as 9, given as missing, is for groups. Among numbers it is a number.
        own = replace(codebook, others=tuple(cut), selected=None)
        # A score with no threshold is an amount, which `numbers` reads.
        own = replace(own, score=None) if own.threshold is None else own
        if isinstance(source, FrameSource):
            data, own = source.in_memory(), replace(own, where={}, exclude={})
        self.dataset: Dataset = read_dataset(data, own, options, named=codebook.columns)
        self._codebook, self._controls = codebook, controls

    def numbers(self, column: str) -> Floats:
        own = self.dataset.table[self._name(column)]
        if (fault := self.dataset.faults.get(own.name)) and not isinstance(fault, NotNumbersError):
            raise fault
        return as_numbers(own, self._codebook.decimal_in(column), percent=True).numbers().astype(np.float64)

    def counts(self, column: str) -> Floats:
        """Numbers of people, where a blank is 0 if the codebook says so."""
        if not self._codebook.blank_is_negative:
            return self.numbers(column)
        distinct = self.dataset.source[self._name(column)].distinct
        is_blank = self._codebook.blanks(column, distinct.present())[distinct.codes] == 1
        return np.where(is_blank, 0, self.numbers(column))

    def rows(self, y: Floats, groups: Mapping[str, Sequence[str]], hours: Floats | None = None) -> ControlledRows:
        """Those with a ``y`` and some weight. ``groups`` are each column's, as the audit named them."""
        dataset = self.dataset
        named = {column: self._groups(column, names) for column, names in groups.items()}
        used = np.flatnonzero(~np.isnan(y) & (dataset.weights > 0))
        controls = list(map(self._control, self._controls))
        everyone = ControlledRows(y, dataset.weights, Sampling(), controls, named, hours)
        return replace(everyone.take(used), sampling=dataset.take(used).sampling)

    def _name(self, column: str) -> str:
        return self.dataset.table.find(column, "the data")[0]

    def _groups(self, column: str, names: Sequence[str]) -> tuple[list[str], Ints]:
        codebook, name = self._codebook, self._name(column)
        if column in codebook.bins:
            distinct = self.dataset.grouped[name].distinct
            return list(names), np.array([*map(list(names).index, distinct.values), UNKNOWN])[distinct.codes]
        distinct = self.dataset.source[name].distinct
        values = [*distinct.present(), *names]
        # The audit's names outweigh every other spelling.
        sizes = [0.0] * (len(values) - len(names)) + [1.0] * len(names)
        is_sensitive = column in codebook.sensitive
        own = attribute_dimension(codebook, column).decode(values, sizes) if is_sensitive else None
        grouping = own or codebook.groups(column, values, sizes)
        return grouping.names, grouping.codes[: len(values) - len(names)][distinct.codes]

    def _control(self, column: str) -> Control:
        dataset, name = self.dataset, self._name(column)
        own = dataset.grouped[name] if name in dataset.grouped.names else dataset.table[name]
        is_code = column_key(column) in map(column_key, self._codebook.categorical)
        if own.storage == "number" or (name in dataset.faults and not is_code):
            numbers = self.numbers(column)
            if np.isinf(numbers).any():
                raise InputError(f"The control {quoted(column)} must hold finite numbers, with blanks for none.")
            return Control(column, "number", numbers)
        if own.storage == "other":
            raise InputError(f"The control {quoted(column)} holds dates or lists. Give numbers, such as years served.")
        if name not in dataset.grouped.names:
            own = as_groups(own.renamed(column), self._codebook)[0]
        distinct = own.distinct
        if len(distinct.values) > max(FEW_VALUES, len(own) / 2):
            raise InputError(
                f"The control {quoted(column)} has {len(distinct.values):,} values in {len(own):,} rows, so most "
                "people have nobody to be compared with. It may be an ID, a date, or numbers held as text."
            )
        # Numbered in order of their names, so that the last digits of a fit are the same each time.
        codes = np.append(np.argsort(np.argsort(distinct.values)), UNKNOWN)[distinct.codes]
        return Control(column, "bands" if column in self._codebook.bins else "categories", codes)
