"""What a mechanism is fitted to: one node, its parents, and the people whose values those are."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand.core import Floats, Ints, sums_by
from evenhand.data import Hashes, Sampling, combined, number_bits

N_FOLDS = 4
# A table of counts gains at most this many rows when it is written out.
_WRITTEN_OUT = 20_000


@dataclass(frozen=True)
class SeededRows:
    """Rows that each have noise of their own, from their seed. Each is one draw, unless they come in clusters."""

    weights: Floats
    seeds: Hashes
    sampling: Sampling

    @classmethod
    def written_out(
        cls, columns: Iterable[Floats], weights: Floats, sampling: Sampling, seed: int = 0
    ) -> tuple[Ints, Self]:
        """A row for each person whom a weight counts, and the row that it copies. A respondent is one person."""
        people = np.ones(len(weights)) if sampling.is_survey else weights / max(1, weights.sum() / _WRITTEN_OUT)
        parts = np.ceil(people).astype(np.intp)
        copies = np.repeat(np.arange(len(parts)), parts)
        seeds = combined(map(number_bits, columns), len(parts), seed)[copies]
        return copies, cls((weights / parts)[copies], _numbered(seeds, seed), sampling.take(copies))

    def take(self, rows: Ints) -> Self:
        return replace(self, weights=self.weights[rows], seeds=self.seeds[rows], sampling=self.sampling.take(rows))

    def folds(self) -> Ints:
        """A cluster stays whole, where there are enough of them."""
        clusters = self.sampling.clusters
        if clusters is not None and len(np.unique(clusters)) >= 2 * N_FOLDS:
            return np.unique(clusters, return_inverse=True)[1] % N_FOLDS
        return (self.seeds % N_FOLDS).astype(np.intp)

    def variance(self, scores: Floats, cells: Ints) -> Floats:
        """Of each cell's weighted total of scores whose mean is 0: the sum over the draws of their totals squared."""
        if self.sampling.clusters is None:
            return sums_by(cells, (self.weights * scores) ** 2)
        n_cells = cells.max() + 1
        pairs, pair = np.unique(self.sampling.clusters.astype(np.int64) * n_cells + cells, return_inverse=True)
        return sums_by(pairs % n_cells, sums_by(pair, self.weights * scores) ** 2)


@dataclass(frozen=True)
class Variable:
    """Numbers, or the codes of ``levels``. NaN is missing."""

    name: str
    values: Floats
    levels: tuple[str, ...] = ()

    def take(self, rows: Ints) -> Self:
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class NodeSample:
    """``matrix`` has the parents as standardized numbers and 0/1 columns. Column j encodes parent ``origins[j]``."""

    node: Variable
    parents: tuple[Variable, ...]
    matrix: Floats
    origins: Ints
    draws: SeededRows

    def __len__(self) -> int:
        return len(self.matrix)

    def take(self, rows: Ints) -> "NodeSample":
        parents = tuple(parent.take(rows) for parent in self.parents)
        return NodeSample(self.node.take(rows), parents, self.matrix[rows], self.origins, self.draws.take(rows))

    def is_indicator(self) -> list[bool]:
        """For each column of the matrix, whether it has two values at most."""
        return [bool(((column == column.min()) | (column == column.max())).all()) for column in self.matrix.T]


def quantiles(values: Floats, weights: Floats, shares: Floats) -> Floats:
    """The least value with each share of the weight at or below it."""
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    return values[order[np.minimum(np.searchsorted(below, shares * below[-1]), len(order) - 1)]]


def _numbered(seeds: Hashes, seed: int) -> Hashes:
    """Equal rows are different people with noise of their own."""
    order = np.argsort(seeds, kind="stable")
    ranks = np.empty(len(seeds), dtype=np.intp)
    ranks[order] = np.arange(len(seeds)) - np.searchsorted(seeds[order], seeds[order])
    return combined([seeds, ranks], len(seeds), seed)
