"""One worker's rows, from their arrival until they are split into parts.

A row's *key* is a hash of its cluster, or else of its features, and puts it in one of `N_BUCKETS` buckets. A worker
holds whole buckets, so it sees all of a cluster and all the copies of a row. Every draw is made within a bucket, whose
rows are in an order of their own, so no draw depends on the partitions or on the number of workers.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evenhand.core import Floats, Ints
from evenhand.data import Column, DataTable, Hashes, Sampling, combined, members_of, number_bits, uniform
from evenhand.models.base import Feature, Features, Schema, TrainingData
from evenhand.models.fair.boosting.cluster.network import Link
from evenhand.models.fair.boosting.inputs import BoosterInputs
from evenhand.models.fair.boosting.share import Share
from evenhand.models.fitting import AttributeLimit, Folds, LimitTally, Validation

N_BUCKETS = 128


@dataclass(frozen=True)
class CodedRows:
    """The booster's ``matrix``, with each row's `TrainingData.cells`, weight and key."""

    matrix: Floats
    cells: Ints
    weights: Floats
    keys: Hashes

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])))

    def take(self, rows: Ints) -> Self:
        return type(self)(*(values[rows] for values in vars(self).values()))

    def __sizeof__(self) -> int:
        """For Dask's scheduler."""
        return sum(values.nbytes for values in vars(self).values())


def buckets_of(keys: Hashes) -> Ints:
    return (keys % np.uint64(N_BUCKETS)).astype(np.intp)


class Shard:
    """``data`` holds the booster's columns as plain numbers, and carries the keys."""

    link: Link
    share: Share
    #: The Dataset from which every worker takes its bins.
    bins: Any

    def __init__(
        self, parts: Sequence[CodedRows], columns: tuple[str, ...], groups: tuple[str, ...], clustered: bool
    ) -> None:
        rows, self._inputs = CodedRows.joined(parts), BoosterInputs(columns, {})
        contents = combined([*map(number_bits, rows.matrix.T), rows.cells], len(rows.cells))
        rows = rows.take(np.lexsort((rows.weights, contents, rows.keys)))
        schema = Schema(tuple(Feature(name, "number", "number", has_missing=True) for name in columns), "numpy")
        self.data = TrainingData(
            features=Features(schema, table_of_arrays(columns, rows.matrix.T)),
            groups=rows.cells // 2,
            carried=table_of_arrays(["key"], [rows.keys]),
            outcome=rows.cells % 2 == 1,
            weights=rows.weights,
            group_names=groups,
            sampling=Sampling(np.unique(rows.keys, return_inverse=True)[1] if clustered else None),
        )
        self.tested: TrainingData | None = None

    @property
    def _keys(self) -> Hashes:
        return self.data.carried["key"].numbers()

    def census(self) -> Floats:
        """The rows, the weight, and the rows whose weight is not 1, of each cell."""
        data = self.data
        return np.array(
            [np.bincount(data.cells, x, 2 * data.n_groups) for x in (None, data.weights, data.weights != 1)]
        )

    def profiles(self, share: float, most: int) -> CodedRows:
        """All the rows of a share of the keys, with one feature: ½ if the row has any fraction, or else 0."""
        rows = _whole_values(self._keys, share, most)
        remainders = np.nan_to_num(self._inputs.matrix(self.data.take(rows).features) % 1)
        fractions = np.sign(remainders.max(axis=1, keepdims=True)) / 2
        return CodedRows(fractions, self.data.cells[rows], self.data.weights[rows], self._keys[rows])

    def values(self, place: int, share: float, most: int) -> Floats:
        """Of one column: a share of its distinct values, each as often as it occurs."""
        values = self.data.features.columns[place]
        return values[_whole_values(combined([number_bits(values)], len(values)), share, most)]

    def common_factor(self) -> int:
        """Of the numbers of equal rows."""
        return int(np.gcd.reduce(self._runs()[1]))

    def merge_copies(self, factor: int | None) -> None:
        """Keep one of every so many equal rows, or else of them all, with their weight."""
        rows, sizes = self._runs() if factor is None else (np.arange(0, len(self.data), factor), factor)
        self.data = replace(self.data.take(rows), weights=self.data.weights[rows] * sizes)

    def _runs(self) -> tuple[Ints, Ints]:
        """Equal rows are neighbours. Gives the first of each run, and its length."""
        hashes = combined([self._keys, self.data.cells, number_bits(self.data.weights)], len(self.data))
        starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
        return starts, np.diff(starts, append=len(hashes))

    def settle(self, mean_weight: float, is_survey: bool, is_reversed: bool) -> None:
        data, sampling = self.data, replace(self.data.sampling, is_survey=is_survey)
        outcome = data.outcome != is_reversed
        self.data = replace(data, weights=data.weights / mean_weight, sampling=sampling, outcome=outcome)

    def outcomes(self, limit: AttributeLimit) -> LimitTally:
        return LimitTally.of(limit, self.data, self.data.outcome).compact()

    def slots(self, ranks: Ints) -> tuple[Ints, Floats]:
        """A *slot* is a bucket and a stratum. Gives those that are here, and the units to draw in each.

        ``ranks`` gives each cell's stratum, and a cluster is in the lowest that it touches.
        """
        data, clusters = self.data, self.data.sampling.clusters
        unit = np.arange(len(data)) if clusters is None else np.unique(clusters, return_inverse=True)[1]
        slot = np.full(unit.max(initial=-1) + 1, np.iinfo(np.intp).max)
        np.minimum.at(slot, unit, buckets_of(self._keys) * len(ranks) + ranks[data.cells])
        people = data.weights if data.sampling.is_simple else np.ones(len(slot))
        slots, place = np.unique(slot, return_inverse=True)
        self._units = unit, people.astype(np.intp), slots, place
        return slots, np.bincount(place, people).astype(np.float64)

    def draw(self, quotas: Ints, seed: Sequence[int], mean_weight: float) -> Floats:
        """Give each part its quota of each of the `slots`, at random. Gives the cell sizes of each part."""
        unit, people, slots, place = self._units
        drawn = np.zeros((quotas.shape[1], len(people)), dtype=np.intp)
        for slot, members, own in zip(slots.tolist(), members_of(place, len(slots)), quotas, strict=False):
            random, left = np.random.default_rng([*seed, slot]), people[members]
            for part, quota in enumerate(own):
                drawn[part, members] = taken = random.multivariate_hypergeometric(left, quota)
                left = left - taken
        fold, rows = np.nonzero(drawn[:, unit])
        data = self.data.take(rows)
        weights = drawn[fold, rows].astype(np.float64) if data.sampling.is_simple else data.weights / mean_weight
        self._folds = Folds(replace(data, weights=weights), fold)
        del self._units
        return np.array([self._folds.part(part).cell_sizes() for part in range(len(drawn))])

    def set_aside(self, is_whole: bool) -> None:
        """As `set_aside` does, after a `draw`."""
        rest, tested = self._folds.part(0), self._folds.part(1)
        self.data, self.tested = (rest, tested) if is_whole else (self.data, tested.take(np.arange(0)))

    def validate(self, shares: list[int], used: Ints, sign: int) -> int:
        """Make the `Share`, after a `draw`. Gives the rows that are not set aside."""
        self.share = Share(Validation.of_folds(self._folds, shares, used), self.tested, self._inputs.matrix, sign)
        return len(self.data)

    def sample(self, share: float, seed: int) -> tuple[Floats, Floats]:
        """A share of the rows that are not set aside, and rows of each column's least, greatest and any NaN."""
        matrix, buckets = self._inputs.matrix(self.data.features), buckets_of(self._keys)
        draws = np.empty(len(buckets))
        for bucket, members in enumerate(members_of(buckets, N_BUCKETS)):
            draws[members] = uniform(combined([np.arange(len(members))], len(members), seed * N_BUCKETS + bucket))
        return matrix[draws < share], extremes(matrix)


def extremes(matrix: Floats) -> Floats:
    return np.array([reduce(matrix, axis=0) for reduce in (np.fmin.reduce, np.fmax.reduce, np.maximum.reduce)])


def table_of_arrays(names: Sequence[str], arrays: Any) -> DataTable:
    return DataTable(tuple(map(Column, names, arrays)), len(arrays[0]), "numpy")


def _whole_values(hashes: Hashes, share: float, most: int) -> Ints:
    """The rows of a share of the distinct hashes, but for any that has more than ``most`` rows."""
    rows = np.flatnonzero(uniform(hashes) < share)
    _, place, sizes = np.unique(hashes[rows], return_inverse=True, return_counts=True)
    return rows[sizes[place] <= most]
