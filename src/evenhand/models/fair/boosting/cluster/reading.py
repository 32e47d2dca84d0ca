"""What a model remembers of its columns, groups and labels, learnt from every partition.

The workers count each distinct value. The client then reads those values, weighted by their counts, with the code
that reads rows in memory, and so learns what one machine would.
"""

from collections import Counter, defaultdict
from copy import copy
from functools import partial
from hashlib import blake2b
from typing import Any

import numpy as np

from evenhand.core import Floats, InputError, Ints, argument, as_text, counted, quoted, sums_by, warn
from evenhand.data import (
    Codebook,
    Column,
    DataTable,
    Groups,
    Hashes,
    Storage,
    as_column,
    as_table,
    combined,
    group_label,
    has_group,
    number_bits,
    read_sampling,
    read_target,
    read_weights,
    require_counts,
)
from evenhand.models.base import Feature, Features, Schema, TrainingSummary
from evenhand.models.fair.base import SeveralLimitsClassifier
from evenhand.models.fair.boosting.cluster.partitions import Partition, Partitions
from evenhand.models.fair.boosting.cluster.shard import CodedRows
from evenhand.models.fair.boosting.inputs import BoosterInputs

#: The most categories of a column, and the most combinations of groups and labels, that are sent to the client.
MAX_VALUES = 100_000
#: For each topic and column, how much there is of each value. None stands for a missing one.
Counts = dict[tuple[str, str], Counter[Any]]
_ROWS, _PEOPLE, _TOTALS = ("rows", ""), ("people", ""), ("totals", "")


class PartitionReader:
    """`learn` gives the ``model`` what `BaseModel._read_rows` would, and `encode` then reads the rows as it does."""

    def __init__(self, model: SeveralLimitsClassifier, X: Any, partitions: Partitions) -> None:
        self._model, self._partitions = model, partitions
        # The columns of no rows, which are all that `_note_columns` reads.
        self._header = DataTable(as_table(X._meta).columns, 1, "pandas")

    def learn(self) -> int:
        """Gives the number of rows to learn from."""
        model = self._model
        model._note_columns(self._header)
        self.codebook, names = model._drawing(self._header), model._split(model._without_design(self._header))[0].names
        found = self._count(_storages)
        storages = {name: _storage(found["filled", name] or found["blank", name]) for name in names}
        model.numeric_columns_ = [name for name in names if storages[name] == "number"]
        counts = self._count(partial(_values, storages))
        totals = counts[_TOTALS]
        self._check_rows(counts)
        # A column is taken for an ID by the number of its rows or of its people, whichever is greater.
        scale = max(1, totals["used"] / counts[_PEOPLE].total())
        features = tuple(self._feature(name, storages[name], counts["values", name], scale) for name in names)
        model.schema_ = Schema(features, "pandas", tuple(self._header.without(names).names))
        self._learn_cells(counts[_ROWS], counts[_PEOPLE], scale)
        return totals["used"]

    def encode(self, inputs: BoosterInputs) -> Partitions:
        """The `CodedRows` of each partition."""
        return self._partitions.map(partial(_encoded, copy(self._model), inputs, self._cell_of))

    def _count(self, work: Any) -> Counts:
        return defaultdict(Counter, self._partitions.map(partial(work, copy(self._model))).reduce(_merged))

    def _check_rows(self, counts: Counts) -> None:
        model, totals = self._model, counts[_TOTALS]
        attribute, model.n_unknown_group_ = quoted(group_label(model.sensitive_columns_)), totals["unknown"]
        if not totals["rows"]:
            raise InputError("X has no rows to learn from.")
        if not totals["weighted"]:
            raise InputError("Every sample_weight is zero, so there is nothing to learn from.")
        if not totals["used"]:
            raise InputError(f"{attribute} is missing in every row, so there are no groups to compare.")
        merged = {name: list(counts["merged", name]) for name in model.sensitive_columns_}
        for note in model._resolved_codebook().about_merges(merged):
            warn(note.text)
        if totals["used"] < totals["weighted"]:
            warn(
                f"Left out {counted(totals['unknown'], 'row')} where {attribute} is missing. To learn from them too, "
                'fill in a value such as "Unknown", which makes them a group.'
            )

    def _feature(self, name: str, storage: Storage, sizes: Counter[Any], scale: float) -> Feature:
        if storage in ("text", "category"):
            column = Column(name, np.fromiter(sizes, object, len(sizes)))
            column.storage = storage
            table, weights = DataTable((column,), len(sizes), "numpy"), scale * np.fromiter(sizes.values(), float)
            (feature,) = Schema.learn(table, weights, self.codebook.keep_spellings).features
        else:
            feature = Feature(name, "unusable" if storage == "other" else "number", storage, None in sizes)
        if feature.kind == "unusable":
            feature.read(self._header[name])
        return feature

    def _learn_cells(self, rows: Counter[Any], people: Counter[Any], scale: float) -> None:
        """A combination holds a value of each sensitive column, and then a label."""
        model, combinations = self._model, sorted(rows, key=repr)
        n_rows, weights = (np.array([each[key] for key in combinations], dtype=np.float64) for each in (rows, people))
        *sensitive, labels = (
            Column(name, np.fromiter((key[j] for key in combinations), object, len(combinations)))
            for j, name in enumerate([*model.sensitive_columns_, "y"])
        )
        outcome = model._learn_labels(labels, weights)
        table = DataTable(tuple(sensitive), len(combinations), "numpy")
        model.groups_, groups = Groups.learn(table, scale * weights, self.codebook.key)
        cells = 2 * groups + outcome
        self._cell_of = dict(zip(combinations, cells.tolist(), strict=True))
        sizes = sums_by(cells, weights, 2 * len(model.groups_.keys)).reshape(-1, 2)
        model.training_ = TrainingSummary.from_sums(sums_by(groups, n_rows), sizes)


def _storage(found: Counter[Storage]) -> Storage:
    """Only its values tell what a column of objects holds, so its partitions can differ."""
    widest_first: tuple[Storage, ...] = ("other", "text", "category", "number", "boolean")
    return next(storage for storage in widest_first if storage in found)


def _merged(parts: list[Counts]) -> Counts:
    merged: Counts = defaultdict(Counter)
    for part in parts:
        for key, counts in part.items():
            merged[key].update(counts)
            _check_size(key[1], len(merged[key]))
    return dict(merged)


def _check_size(name: str, n_values: int) -> None:
    if n_values > MAX_VALUES and name:
        raise InputError(
            f"{quoted(name)} has over {MAX_VALUES:,} values, which is the limit on a cluster. Drop it if it is an ID, "
            "convert it to numbers, or merge its rare categories."
        )
    if n_values > MAX_VALUES:
        raise InputError(
            f"The sensitive columns and y have over {MAX_VALUES:,} combinations. y must hold two labels, and a "
            f"quantity such as age must be divided into bands, with {argument('bins')} in a codebook."
        )


def _storages(model: SeveralLimitsClassifier, partition: Partition) -> Counts:
    def topic(column: Column) -> str:
        return "filled" if len(column) and (column.storage == "other" or not column.is_blank().all()) else "blank"

    return {(topic(column), column.name): Counter([column.storage]) for column in _table(model, partition).columns}


def _values(storages: dict[str, Storage], model: SeveralLimitsClassifier, partition: Partition) -> Counts:
    table, labels, weights, totals = _usable(model, partition)
    counts: Counts = {_TOTALS: totals}
    for name, storage in storages.items():
        column = table[name]
        if storage in ("text", "category"):
            _check_size(name, len(np.flatnonzero(sizes := column.distinct.sizes(weights))))
            counts["values", name] = _added(_plain_values(column), sizes)
        elif storage != "other" and column.is_blank().any():
            counts["values", name] = Counter([None])
    if model.codebook is not None and model.codebook.merge:
        key, raw = model.codebook.key, as_table(partition.X)
        named = {key(value) for merges in model.codebook.merge.values() for value in merges}
        for name in model.sensitive_columns_:
            counts["merged", name] = Counter(value for value in raw[name].distinct.present() if key(value) in named)
    combinations, codes = _combinations([*table.select(model.sensitive_columns_).columns, labels])
    counts[_ROWS], counts[_PEOPLE] = (_added(combinations, np.bincount(codes, each)) for each in (None, weights))
    return counts


def _encoded(
    model: SeveralLimitsClassifier, inputs: BoosterInputs, cell_of: dict[Any, int], part: Partition
) -> CodedRows:
    table, labels, weights, _ = _usable(model, part)
    combinations, codes = _combinations([*table.select(model.sensitive_columns_).columns, labels])
    cells = np.array([cell_of[key] for key in combinations], dtype=np.intp)[codes]
    features = Features(model.schema_, table.select(model.schema_.names))
    matrix = inputs.matrix(features) if table.n_rows else np.empty((0, len(inputs.columns)))
    codebook = model._drawing(table)
    if codebook.cluster is not None:
        return CodedRows(matrix, cells, weights, _cluster_hashes(codebook, table))
    profile = (matrix[:, j] for j, name in enumerate(inputs.columns) if name not in model.sensitive_columns_)
    return CodedRows(matrix, cells, weights, combined(map(number_bits, profile), len(cells)))


def _table(model: SeveralLimitsClassifier, partition: Partition) -> DataTable:
    table = as_table(partition.X)
    if table.names != model.input_columns_:
        raise InputError("Its columns are not those that the Dask frame declares. Correct the frame's meta.")
    return model._decode(table)


def _usable(model: SeveralLimitsClassifier, partition: Partition) -> tuple[DataTable, Column, Floats, Counter[str]]:
    """As `BaseModel._usable_rows`, except that there may be none."""
    table, given = _table(model, partition), partition.weights
    is_idle = given is not None and bool(given.eq(0).fillna(False).all())
    weights = np.zeros(table.n_rows) if is_idle else read_weights(partition.X, table.n_rows, given)
    if model._drawing(table).weight_kind == "count":
        require_counts(weights)
    is_weighted, is_known = weights > 0, has_group(table.select(model.sensitive_columns_))
    rows = np.flatnonzero(is_weighted & (is_known | model._keeps_unknown))
    labels = as_column(partition.y, "y").take(rows)
    if labels.is_blank().any():
        # It refuses them, in the usual words.
        read_target(labels, weights[rows])
    totals = {"rows": table.n_rows, "weighted": is_weighted.sum(), "unknown": (is_weighted & ~is_known).sum()}
    return (
        table.take(rows),
        labels,
        weights[rows],
        Counter({k: int(n) for k, n in totals.items()} | {"used": len(rows)}),
    )


def _plain_values(column: Column) -> list[Any]:
    """The distinct values and a last None. NaN, which is not equal to itself, is None too."""
    return [*(None if as_text(value) is None else value for value in column.distinct.values), None]


def _added(values: list[Any], sizes: Any) -> Counter[Any]:
    added: Counter[Any] = Counter()
    for place in np.flatnonzero(sizes):
        added[values[place]] += sizes[place].item()
    return added


def _combinations(columns: list[Column]) -> tuple[list[tuple[Any, ...]], Ints]:
    """The combinations of values that occur, and each row's place among them."""
    codes = np.zeros(len(columns[0]), dtype=np.intp)
    for column in columns:
        pairs = codes * (len(column.distinct.values) + 1) + column.distinct.codes + 1
        _, first, codes = np.unique(pairs, return_index=True, return_inverse=True)
    _check_size("", len(first))
    each = (map(_plain_values(column).__getitem__, column.distinct.codes[first].tolist()) for column in columns)
    return list(zip(*each, strict=True)), codes


def _cluster_hashes(codebook: Codebook, table: DataTable) -> Hashes:
    """Equal in every partition for the rows of one cluster."""
    clusters = read_sampling(codebook, table).clusters
    assert clusters is not None
    _, first, places = np.unique(clusters, return_index=True, return_inverse=True)
    parts = []
    for column in table.select(list(codebook.drawn_by.values())).columns:
        texts = (str(as_text(column.distinct.values[code])) for code in column.distinct.codes[first].tolist())
        ids = (text.encode(errors="replace") for text in (texts if codebook.keep_spellings else map(str.lower, texts)))
        parts.append(np.frombuffer(b"".join(blake2b(each, digest_size=8).digest() for each in ids), dtype="<u8"))
    return combined(parts, len(first))[places]
