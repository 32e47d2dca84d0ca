"""The workers as the rounds of boosting see them. Each tree is grown by all of them together."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

from evenhand.core import Floats
from evenhand.models.fair.boosting.cluster.shard import Shard, extremes
from evenhand.models.fair.boosting.cluster.workers import Workers
from evenhand.models.fair.boosting.inputs import BoosterInputs
from evenhand.models.fair.boosting.machines import Machines
from evenhand.models.fair.boosting.share import Share
from evenhand.models.fitting import AttributeLimit, LimitTally, nearest_threshold

_T = TypeVar("_T")
# About so many rows reach the client, to set the bins of the columns.
_ROWS_FOR_BINS = 50_000
_SCORE_BINS = 2**15


class ManyMachines(Machines):
    """``n_rows`` are each worker's that are not set aside. One that has none takes part only in the test."""

    def __init__(self, workers: Workers, n_rows: list[int]) -> None:
        self._all, self._learners = workers, workers.some(np.flatnonzero(n_rows).tolist())
        self._n_rows = sum(n_rows)

    def each(self, work: Callable[..., _T], *arguments: Any) -> list[_T]:
        return self._learners.each(_on_share, work, *arguments)

    def tally(self, work: Callable[[Share, AttributeLimit], LimitTally], limit: AttributeLimit) -> LimitTally:
        return LimitTally.pooled(self._learners.each(_tally, work, limit))

    def tally_tested(self, work: Callable[[Share, AttributeLimit], LimitTally], limit: AttributeLimit) -> LimitTally:
        return LimitTally.pooled(self._all.each(_tally, work, limit))

    def load(self, inputs: BoosterInputs, settings: Mapping[str, Any], earlier: Any) -> Floats:
        """All take their bins from one sample. LightGBM would take each column's from the rows of one worker."""
        workers, sample = self._learners, self._sample(inputs, settings["seed"])
        totals = np.sum(workers.each(_load, inputs, settings, earlier, sample), axis=0)
        if len(workers.seats) > 1:
            workers.each(_join, workers.each(_reserve))
        return totals

    def begin(self, settings: Mapping[str, Any], offset: float) -> Floats:
        return np.sum(self._learners.each(_begin, settings, offset), axis=0)

    def threshold(self, volume: float) -> float:
        """From a histogram of the scores."""
        ends = np.concatenate(self.each(_score_ends))
        lowest, width = ends.min(), np.ptp(ends) / _SCORE_BINS or 1.0
        weights = self.total(_score_histogram, lowest, width)
        filled = np.flatnonzero(weights)

        def expected(threshold: float) -> float:
            return float(self.total(Share.counts, threshold)[:, :2].sum() / weights.sum())

        return nearest_threshold(lowest + width * filled, weights[filled] / weights.sum(), volume, expected)

    def kept_trees(self) -> str:
        return self._learners.some([0]).each(_on_share, Share.kept_trees)[0]

    def take_test(self, booster: Any) -> None:
        self._all.each(_on_share, Share.take_test, booster)

    def _sample(self, inputs: BoosterInputs, seed: int) -> Floats:
        """With rows added for what a sample could miss: each category, each column's ends, and a missing value."""
        share = _ROWS_FOR_BINS / self._n_rows
        drawn, ends = (
            np.concatenate(each) for each in zip(*self._learners.each(Shard.sample, share, seed), strict=True)
        )
        # With the rows in an order of their own, the added ones do not depend on the workers.
        drawn = drawn[np.lexsort(drawn.T)]
        n_levels = {j: len(inputs.categories[inputs.columns[j]]) for j in inputs.categorical}
        added = drawn[np.linspace(0, len(drawn) - 1, max(n_levels.values(), default=0)).astype(np.intp)]
        for j, n in n_levels.items():
            added[:n, j] = np.arange(n)
        return np.concatenate([drawn, added, extremes(ends)])


def _on_share(shard: Shard, work: Callable[..., _T], *arguments: Any) -> _T:
    return work(shard.share, *arguments)


def _tally(shard: Shard, work: Callable[[Share, AttributeLimit], LimitTally], limit: AttributeLimit) -> LimitTally:
    return work(shard.share, limit).compact()


def _load(shard: Shard, inputs: BoosterInputs, settings: Mapping[str, Any], earlier: Any, sample: Floats) -> Floats:
    settings = shard.link.settings(settings)
    shard.bins = inputs.table(sample, np.zeros(len(sample)), settings).construct()
    return shard.share.load(inputs, settings, earlier, shard.bins)


def _reserve(shard: Shard) -> tuple[str, int]:
    return shard.link.reserve()


def _join(shard: Shard, machines: list[tuple[str, int]]) -> None:
    shard.link.join(machines, shard.bins)


def _begin(shard: Shard, settings: Mapping[str, Any], offset: float) -> Floats:
    return shard.share.begin(shard.link.settings(settings), offset)


def _score_ends(share: Share) -> Floats:
    scores = share.scores()[0]
    return np.array([scores.min(), scores.max()]) if len(scores) else scores


def _score_histogram(share: Share, lowest: float, width: float) -> Floats:
    places = np.rint((share.scores()[0] - lowest) / width).astype(np.intp)
    return np.bincount(places, share.validation.people.weights, _SCORE_BINS + 1).astype(np.float64)
