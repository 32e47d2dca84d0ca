"""Stage 4: fitted trees, and their votes on binned rows.

A tree is a list of splits ``(leaf, feature, low, high)``. Every row starts in leaf 0, and split k moves to leaf
k + 1 those rows of its leaf whose bin is from low to high. Each split is thus one sweep along a column, which the
processor does many rows at a time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from evenhand.core import Floats, Ints
from evenhand.models.base import Features, Threads, kernel
from evenhand.models.inprocessing.boosting.binning import N_BINS, Bins, Bytes

#: A leaf's number must fit in a byte.
MAX_DEPTH = 8
# Rows scored together, few enough to stay in the cache while every tree votes.
_CHUNK = 4096


@dataclass(frozen=True)
class TreeEnsemble:
    """Tree t has the splits from ``starts[t]`` up to ``starts[t + 1]``, and one leaf more than it has splits.

    ``votes`` holds what each leaf adds to the margin, tree after tree, and ``shares`` its part of the training rows.
    Files before format 3 do not have those.
    """

    bins: tuple[Bins, ...]
    splits: Ints
    starts: Ints
    votes: Floats
    importances: Floats
    shares: Floats | None = None

    def __post_init__(self) -> None:
        """Check all that the kernels take on trust, since these arrays may come from a damaged file."""
        if self.splits.dtype != np.intp or self.starts.dtype != np.intp or self.votes.dtype != np.float64:
            raise ValueError("the trees are stored in the wrong type")
        if self.splits.shape[1:] != (4,) or self.starts.ndim != 1 or len(self.starts) < 2:
            raise ValueError("the trees have the wrong shape")
        sizes = np.diff(self.starts)
        is_in_range = ((self.starts >= 0) & (self.starts <= len(self.splits))).all()
        if not is_in_range or sizes.sum() != len(self.splits) or sizes.min() < 0 or sizes.max() >= 2**MAX_DEPTH:
            raise ValueError("the trees' sizes do not match their splits")
        if self.votes.shape != (len(self.splits) + len(sizes),) or not np.isfinite(self.votes).all():
            raise ValueError("the trees' votes do not match their leaves")
        if self.shares is not None and self.shares.shape != self.votes.shape:
            raise ValueError("the trees' shares do not match their leaves")
        if self.importances.shape != (len(self.bins),):
            raise ValueError("the trees' importances do not match their features")
        leaf, feature, low, high = self.splits.T
        position = np.arange(len(leaf)) - np.repeat(self.starts[:-1], sizes)
        is_beyond = (leaf > position) | (feature >= len(self.bins)) | (low > high) | (high >= N_BINS)
        if (self.splits < 0).any() or is_beyond.any():
            raise ValueError("a split refers to a leaf, feature or bin that does not exist")

    def __len__(self) -> int:
        return len(self.starts) - 1

    def margins(self, features: Features, n_jobs: int | None = None) -> Floats:
        """The sum of the trees' votes: above 0 for a positive decision."""
        with Threads(n_jobs, len(features) * len(self.bins)) as threads:
            bins = self._binned(features, threads)
            chunks = [bins[:, start : start + _CHUNK] for start in range(0, max(1, len(features)), _CHUNK)]
            return np.concatenate(threads.map(self.margins_of_bins, chunks))

    def margins_of_bins(self, bins: Bytes) -> Floats:
        margins = np.zeros(bins.shape[1])
        _add_trees(np.ascontiguousarray(bins), self.splits, self.starts, self.votes, 0, len(self), margins)
        return margins

    def with_shares(self, features: Features, weights: Floats) -> "TreeEnsemble":
        """The ensemble, knowing how these rows fall among its leaves."""
        with Threads(1, 0) as threads:
            bins = self._binned(features, threads)
        leaves, shares = np.empty(len(features), dtype=np.uint8), []
        for start, stop in pairwise(self.starts):
            route(bins, self.splits[start:stop], 0, leaves)
            shares.append(np.bincount(leaves, weights, stop - start + 1) / weights.sum())
        return replace(self, shares=np.concatenate(shares))

    def staged_margins(self, features: Features) -> Iterator[Floats]:
        """The margins after each tree."""
        with Threads(1, 0) as threads:
            bins = self._binned(features, threads)
        margins = np.zeros(len(features))
        for tree in range(len(self)):
            _add_trees(bins, self.splits, self.starts, self.votes, tree, tree + 1, margins)
            yield margins.copy()

    def _binned(self, features: Features, threads: Threads) -> Bytes:
        columns = features.columns
        described = features.schema.features
        if len(described) != len(self.bins) or not all(b.suits(f) for b, f in zip(self.bins, described, strict=True)):
            raise ValueError("the trees were grown on other features")
        bins = np.zeros((len(columns), len(features)), dtype=np.uint8)

        def assign(feature: int) -> None:
            bins[feature] = self.bins[feature].assign(columns[feature])

        threads.map(assign, np.unique(self.splits[:, 1]).tolist())
        return bins


@dataclass(frozen=True)
class Tree:
    """One tree as it comes from the grower. ``leaf_weights`` has the negative and positive weight of each leaf."""

    splits: Ints
    gains: list[float]
    leaf_weights: Floats
    signs: Floats


def join_trees(bins: Sequence[Bins], trees: Sequence[Tree], alphas: Floats) -> TreeEnsemble:
    """The ensemble in which each tree votes with its alpha."""
    splits = np.concatenate([tree.splits for tree in trees])
    votes = np.concatenate([alpha * tree.signs for alpha, tree in zip(alphas, trees, strict=True)])
    # As in scikit-learn: each tree shares its alpha among its splits, by their fall in impurity.
    credits = [
        alpha * gain / (sum(tree.gains) or 1.0)
        for alpha, tree in zip(alphas, trees, strict=True)
        for gain in tree.gains
    ]
    importances = np.bincount(splits[:, 1], credits, len(bins)).astype(np.float64)
    starts = np.cumsum([0, *(len(tree.splits) for tree in trees)])
    return TreeEnsemble(tuple(bins), splits, starts, votes, importances / (importances.sum() or 1.0))


@kernel
def route(bins: Bytes, splits: Ints, first: int, leaves: Bytes) -> None:
    """Bring each row's leaf up to date, given that the splits before ``first`` have been applied."""
    if first == 0:
        for i in range(len(leaves)):
            leaves[i] = 0
    for k in range(first, len(splits)):
        column, new = bins[splits[k, 1]], np.uint8(k + 1)
        leaf, low, high = np.uint8(splits[k, 0]), np.uint8(splits[k, 2]), np.uint8(splits[k, 3])
        for i in range(len(leaves)):
            leaves[i] = new if (leaves[i] == leaf) & (column[i] >= low) & (column[i] <= high) else leaves[i]


@kernel
def add_votes(leaves: Bytes, votes: Floats, margins: Floats) -> int:
    """Add each row's vote to its margin, and count the margins above 0."""
    n_accepted = 0
    if len(votes) == 2:
        # Unlike a look-up, a choice between two values is done many rows at a time.
        outside, inside = votes[0], votes[1]
        for i in range(len(leaves)):
            margins[i] += inside if leaves[i] else outside
            n_accepted += margins[i] > 0
    else:
        for i in range(len(leaves)):
            margins[i] += votes[leaves[i]]
            n_accepted += margins[i] > 0
    return n_accepted


@kernel
def _add_trees(bins: Bytes, splits: Ints, starts: Ints, votes: Floats, first: int, stop: int, margins: Floats) -> None:
    leaves = np.empty(len(margins), dtype=np.uint8)
    for tree in range(first, stop):
        # A plain 0 is a type of its own to numba, for which it would compile `route` again.
        route(bins, splits[starts[tree] : starts[tree + 1]], np.intp(0), leaves)  # type: ignore[arg-type]
        add_votes(leaves, votes[starts[tree] + tree : starts[tree + 1] + tree + 1], margins)
