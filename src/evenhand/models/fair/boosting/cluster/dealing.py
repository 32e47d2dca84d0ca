"""The rows dealt out to the workers, and split as one machine splits them.

The client draws how many of each bucket and stratum go to each part, with `split_rows`, and the workers draw which.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

import numpy as np

from evenhand.core import Floats, InputError, Ints, counted, warn
from evenhand.data import Codebook, DataTable, about_ids_in_splits, ask_if_counts, combined, merged_copies, split_rows
from evenhand.models.base import Features, Schema, TrainingData
from evenhand.models.fair.boosting.cluster.partitions import Partitions
from evenhand.models.fair.boosting.cluster.shard import N_BUCKETS, CodedRows, Shard, buckets_of, table_of_arrays
from evenhand.models.fair.boosting.cluster.workers import Workers
from evenhand.models.fair.task import Aim
from evenhand.models.fitting import LimitTally, Validation, keeps_every_cell, share_to_test

# About so many rows reach the client, to tell whether rows are copies, and whether a column is an ID that repeats.
_ROWS_FOR_COPIES, _ROWS_FOR_IDS = 50_000, 5_000
# A cell of more rows than this is not small, so `outline` need not show them all.
_ROWS_OUTLINED = 20
# numpy's hypergeometric sampler takes fewer people than this.
_MOST_IN_A_SLOT = 10**9


class Dealt:
    """The ``workers`` hold a `Shard` each. A cell has so many ``rows``, of the weight in ``sizes``."""

    def __init__(self, workers: Workers, columns: tuple[str, ...], groups: tuple[str, ...], codebook: Codebook) -> None:
        self.workers, self._columns, self._groups, self._codebook = workers, columns, groups, codebook
        self._count()

    def warn_of_ids(self, explained: Sequence[str]) -> None:
        """As `BaseModel._usable_rows` does."""
        share = _ROWS_FOR_IDS / self.rows.sum()
        for place, name in enumerate(self._columns):
            if self._codebook.cluster is None and name not in explained:
                values = np.concatenate(self.workers.each(Shard.values, place, share, _ROWS_FOR_IDS))
                for note in about_ids_in_splits(table_of_arrays([name], [values]).columns):
                    warn(note.text if share >= 1 else f"In a sample, {note.text}")

    def as_drawn(self) -> TrainingData:
        """As `BaseModel._as_drawn`. Gives a few rows with no features, whose cells have the weight of everyone's."""
        are_counts = self._codebook.weight_kind == "count"
        if not are_counts and self._codebook.cluster is None:
            self._merge_copies()
        self._is_survey = not are_counts and self._is_weighted
        shown = np.minimum(self.rows, _ROWS_OUTLINED)
        cells, nothing = np.arange(len(shown)).repeat(shown), DataTable((), int(shown.sum()), "numpy")
        weights = self.sizes[cells] / shown[cells] / self._mean_weight
        features = Features(Schema((), "numpy"), nothing)
        return TrainingData(features, cells // 2, nothing, cells % 2 == 1, weights, self._groups)

    def split(self, aim: Aim, confidence: float | None, n_folds: int, sign: int) -> list[int]:
        """As `SeveralLimitsClassifier._task`. Gives each worker's rows that are not set aside."""
        self.workers.each(Shard.settle, self._mean_weight, self._is_survey, sign < 0)
        self._count()
        if confidence is not None:
            outcomes = [LimitTally.pooled(self.workers.each(Shard.outcomes, limit)) for limit in aim.limits]
            share = share_to_test(aim.limits, outcomes, confidence)
            rest, _ = self._draw(np.zeros(len(self.rows), dtype=np.intp), [1 - share, share], aim.seed, stage=0)
            self.workers.each(Shard.set_aside, keeps_every_cell(aim.limits, self.sizes.reshape(-1, 2), rest))
            self._count()
        shares = Validation.shares(round(self.sizes.sum()), n_folds)
        rarest_first = (self.rows if self._is_survey else self.sizes).argsort(kind="stable").argsort()
        used = np.flatnonzero(self._draw(rarest_first, shares, aim.seed, stage=1).any(axis=(1, 2)))
        return self.workers.each(Shard.validate, shares, used, sign)

    @property
    def _mean_weight(self) -> float:
        """What the weights are divided by, where each row is one draw."""
        return float(self.sizes.sum() / self.rows.sum()) if self._is_survey else 1.0

    def _count(self) -> None:
        rows, self.sizes, weighted = np.sum(self.workers.each(Shard.census), axis=0)
        self.rows: Ints = rows.astype(np.intp)
        self._is_weighted = bool(weighted.any())

    def _merge_copies(self) -> None:
        """Whether equal rows are copies is judged on all the rows of a sample of the distinct features."""
        sample = CodedRows.joined(
            self.workers.each(Shard.profiles, _ROWS_FOR_COPIES / self.rows.sum(), _ROWS_FOR_COPIES)
        )
        if not len(sample.cells):
            return
        if not self._codebook.is_survey:
            ask_if_counts(sample.keys, sample.cells, sample.weights)
        features = table_of_arrays(["fraction"], sample.matrix.T)
        if (copies := merged_copies(features, sample.keys, sample.cells, sample.weights)) is None:
            return
        # Either one row was kept of each kind, or every row had been repeated alike.
        kept = sample.take(copies.rows)
        kinds = np.rec.fromarrays([kept.keys, kept.cells, sample.weights[copies.rows]])
        is_each_kept_once = len(np.unique(kinds)) == len(kinds)
        factor = None if is_each_kept_once else int(np.gcd.reduce(self.workers.each(Shard.common_factor)))
        self.workers.each(Shard.merge_copies, factor)
        self._count()

    def _draw(self, strata: Ints, shares: Sequence[float], seed: int, stage: int) -> Floats:
        """Split the rows, where cell i is in the stratum ``strata[i]``. Gives the cell sizes of each part."""
        held = self.workers.each(Shard.slots, strata)
        slots, units = (np.concatenate(each) for each in zip(*held, strict=True))
        if self._codebook.cluster is not None and units.sum() < len(shares):
            raise InputError(
                f"The rows must be split {len(shares)} ways, and have only {counted(units.sum(), 'cluster')}."
            )
        if units.max() >= _MOST_IN_A_SLOT:
            raise InputError("The weights count too many billions of people to split on a cluster. Scale them down.")
        hashes = combined([slots], len(slots))
        drawn = split_rows(slots % len(strata), hashes, units, shares, seed, are_counts=True)
        quotas = np.zeros((len(slots), len(shares)), dtype=np.intp)
        quotas[drawn.rows, drawn.part] = drawn.weights
        each = np.split(quotas, np.cumsum([len(own) for own, _ in held])[:-1])
        return np.sum(self.workers.apart(Shard.draw, [(own, (seed, stage), self._mean_weight) for own in each]), axis=0)


@contextmanager
def dealt(rows: Partitions, columns: tuple[str, ...], groups: tuple[str, ...], codebook: Codebook) -> Iterator[Dealt]:
    """From the `CodedRows` of each partition, which are let go. A worker that is dealt no rows takes no part."""
    try:
        sizes, addresses = rows.map(_bucket_sizes).reduce(_added), sorted(rows.client.nthreads())
        owners = _owners(sizes, len(addresses))
        hands = {addresses[n]: rows.map(partial(_hand, owners == n)).futures for n in np.unique(owners)}
        make = partial(Shard, columns=columns, groups=groups, clustered=codebook.cluster is not None)
        workers = Workers.seated(rows.client, make, hands)
    finally:
        rows.release()
    del hands
    with closing(workers):
        yield Dealt(workers, columns, groups, codebook)


def _owners(sizes: Ints, n_workers: int) -> Ints:
    """Each bucket, from the largest, goes to the worker with the fewest rows so far."""
    owners, loads = np.zeros(len(sizes), dtype=np.intp), np.zeros(n_workers)
    for bucket in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]:
        owners[bucket] = loads.argmin()
        loads[owners[bucket]] += sizes[bucket]
    return owners


def _bucket_sizes(rows: CodedRows) -> Ints:
    return np.bincount(buckets_of(rows.keys), minlength=N_BUCKETS)


def _added(parts: list[Ints]) -> Ints:
    return np.sum(parts, axis=0)


def _hand(is_owned: Ints, rows: CodedRows) -> CodedRows:
    return rows.take(np.flatnonzero(is_owned[buckets_of(rows.keys)]))
