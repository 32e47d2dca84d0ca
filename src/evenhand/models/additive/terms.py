"""The terms of a score: constant + Σ trees + Σ slopes.

Each term reads the user's own columns, as `Features.columns` has them: numbers with NaN for missing, or category codes
with `MISSING_CODE` and `UNSEEN_CODE`. One-hot columns and missing-value flags are thus gone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from evenhand.core import Bools, Floats, Ints
from evenhand.models.base import UNSEEN_CODE, Feature, Features

#: As a threshold, this is above every number. It is LightGBM's stand-in for infinity.
BEYOND = 1e300
#: Leaves count rows in whole numbers, so shares are written as so many in a million.
MILLION = 1_000_000


@dataclass(frozen=True)
class Leaf:
    """``size`` counts the training rows that end here, where that is known."""

    value: float
    size: int = 1


@dataclass(frozen=True)
class Fork:
    """A category goes left if it is among the ``codes``, and a number if it is at most the ``threshold``."""

    column: int
    left: "Fork | Leaf"
    right: "Fork | Leaf"
    codes: tuple[int, ...] | None = None
    threshold: float = 0.0
    missing_left: bool = False

    def goes_left(self, values: Floats) -> Bools:
        if self.codes is not None:
            return np.isin(values.astype(np.intp), self.codes)
        return ~(values > self.threshold) if self.missing_left else values <= self.threshold


@dataclass(frozen=True)
class Slope:
    """``slope · (x − center)``, or ``missing`` where there is no x."""

    column: int
    slope: float
    center: float
    missing: float

    def values(self, matrix: Floats) -> Floats:
        x = matrix[:, self.column]
        return np.where(np.isnan(x), self.missing, self.slope * (x - self.center))


@dataclass(frozen=True)
class AdditiveModel:
    """The sum is a regressor's prediction, or a classifier's log odds of the positive label, which it gives above 0.

    AdaBoost's family has an ``offset``, which moves its probabilities and never a decision: see its ``log_odds``.
    ``population`` says what the model knows of its training rows: the ``sizes`` of its leaves, one ``typical`` row, or
    ``nothing`` but the values that it tells apart.
    """

    features: tuple[Feature, ...]
    trees: tuple[Fork, ...]
    slopes: tuple[Slope, ...] = ()
    constant: float = 0.0
    offset: float | None = None
    population: Literal["sizes", "typical", "nothing"] = "sizes"
    typical: tuple[float, ...] = ()

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def matrix(self, features: Features) -> Floats:
        """The columns that the terms read."""
        return np.array(features.select(self.names).columns, dtype=np.float64).T

    def times(self, factor: float, plus: float = 0.0) -> Self:
        """``factor · sum + plus``."""

        def scaled(node: Any) -> Any:
            if isinstance(node, Leaf):
                return replace(node, value=factor * node.value)
            return replace(node, left=scaled(node.left), right=scaled(node.right))

        slopes = tuple(replace(each, slope=factor * each.slope, missing=factor * each.missing) for each in self.slopes)
        trees = tuple(map(scaled, self.trees))
        return replace(self, trees=trees, slopes=slopes, constant=factor * self.constant + plus)

    def forks(self) -> list[list[Fork]]:
        """Those on each column."""
        found: list[list[Fork]] = [[] for _ in self.features]
        for fork in (fork for tree in self.trees for fork in flattened(tree)[0]):
            found[fork.column].append(fork)
        return found


def all_codes(feature: Feature) -> Ints:
    """Unseen, missing, and then each category."""
    return np.arange(UNSEEN_CODE, len(feature.levels))


def lookup(column: int, feature: Feature, keys: Sequence[float], ends: Sequence[Fork | Leaf]) -> Fork | Leaf:
    """A balanced tree that leads each key to its end. The keys are category codes, or rising numbers."""
    if len(keys) == 1:
        return ends[0]
    half = len(keys) // 2
    left, right = lookup(column, feature, keys[:half], ends[:half]), lookup(column, feature, keys[half:], ends[half:])
    if feature.kind == "category":
        return Fork(column, left, right, codes=tuple(map(int, keys[:half])))
    return Fork(column, left, right, threshold=(keys[half - 1] + keys[half]) / 2)


def flattened(tree: Fork) -> tuple[list[Fork], list[Leaf], list[tuple[int, int]]]:
    """The forks with the root first, the leaves, and each fork's children: fork i as i, and leaf i as −1 − i."""
    forks, leaves, children = [tree], [], []
    for fork in forks:
        places = []
        for child in (fork.left, fork.right):
            if isinstance(child, Fork):
                forks.append(child)
                places.append(len(forks) - 1)
            else:
                leaves.append(child)
                places.append(-len(leaves))
        children.append((places[0], places[1]))
    return forks, leaves, children
