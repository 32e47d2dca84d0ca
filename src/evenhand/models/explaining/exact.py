"""Exact Shapley values of a sum of trees and slopes.

Against a background person z, a column's value is its mean effect as z's columns become x's, over all orders. A slope's
is its term at x less its term at z. A mixture reaches a leaf only if it takes from x the a columns in which z strays
from the leaf's path, and from z the b in which x does. Of the leaf's value, each of the a then gains the share
(a − 1)! b! / (a + b)!, and each of the b loses a! (b − 1)! / (a + b)!.

Rows that stray in the same columns are alike to a leaf, so the whole background is a few patterns.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import beta

from evenhand.core import Bools, Floats, Ints, argument, warn
from evenhand.data import DataTable, combined
from evenhand.models.additive import BEYOND, AdditiveModel, Coding, Fork, Leaf, all_codes, booster_text
from evenhand.models.base import MISSING_CODE, UNSEEN_CODE, BaseModel
from evenhand.models.learners import import_lightgbm

_ROWS_AT_ONCE = 20_000
_MADE_UP_ROWS = 2_000


@dataclass(frozen=True)
class BackgroundShapley:
    """``patterns`` has the background's for each leaf, with the share of its rows that have each."""

    terms: AdditiveModel
    slope_means: list[float]
    patterns: list[tuple[Bools, Floats]]

    @classmethod
    def of(cls, terms: AdditiveModel, background: Floats) -> Self:
        found = (_patterns(strays) for _, _, strays in _leaves(terms, background))
        patterns = [(distinct, np.bincount(places) / len(places)) for distinct, places in found]
        # In order, the sum is the same for any order of the rows.
        return cls(terms, [float(np.sort(term.values(background)).mean()) for term in terms.slopes], patterns)

    def values(self, matrix: Floats) -> Floats:
        values = np.zeros(matrix.shape, order="F")
        for term, mean in zip(self.terms.slopes, self.slope_means, strict=True):
            values[:, term.column] += term.values(matrix) - mean
        for (value, columns, strays), (theirs, shares) in zip(_leaves(self.terms, matrix), self.patterns, strict=True):
            own, places = _patterns(strays)
            for column, share in zip(columns, _leaf_shares(own, theirs, shares).T, strict=True):
                values[:, column] += (value * share)[places]
        return values


@dataclass(frozen=True)
class PathShapley:
    """LightGBM's own TreeSHAP, in which the sizes of the leaves stand for the background."""

    booster: Any
    is_category: Bools

    @classmethod
    def of(cls, terms: AdditiveModel) -> Self:
        codings = [Coding(all_codes(f), MISSING_CODE) if f.kind == "category" else None for f in terms.features]
        booster = import_lightgbm().Booster(model_str=booster_text(terms, codings, "regression"))
        return cls(booster, np.array([coding is not None for coding in codings]))

    def values(self, matrix: Floats) -> Floats:
        return self.booster.predict(matrix - UNSEEN_CODE * self.is_category, pred_contrib=True)[:, :-1]


@dataclass(frozen=True)
class ExactValues:
    """The contributions of a model that is a sum of ``terms``."""

    model: BaseModel
    terms: AdditiveModel
    method: BackgroundShapley | PathShapley

    @classmethod
    def of(cls, model: BaseModel, terms: AdditiveModel, background: DataTable | None) -> Self:
        if background is not None:
            return cls(model, terms, BackgroundShapley.of(terms, terms.matrix(model._people(background).features)))
        if terms.population == "sizes":
            return cls(model, terms, PathShapley.of(terms))
        if terms.population == "typical":
            return cls(model, terms, BackgroundShapley.of(terms, np.array([terms.typical], dtype=np.float64)))
        warn(
            "This model keeps no count of its training rows, so each person is compared with an even spread of the "
            f"values that it tells apart. For a notice, compare with real applicants: give {argument('background')}."
        )
        return cls(model, terms, BackgroundShapley.of(terms, _even_spread(terms)))

    @property
    def columns(self) -> list[list[str]]:
        return [[name] for name in self.terms.names]

    def contributions(self, rows: DataTable) -> tuple[Floats, Floats]:
        """For each row and column, with standard errors of 0."""
        matrix = self.terms.matrix(self.model._people(rows).features)
        starts = range(0, len(matrix), _ROWS_AT_ONCE)
        values = np.concatenate([self.method.values(matrix[start : start + _ROWS_AT_ONCE]) for start in starts])
        return values, np.zeros(values.shape)


def _leaves(terms: AdditiveModel, matrix: Floats) -> Iterator[tuple[float, list[int], Bools]]:
    """Each leaf's value, the columns on its path, and for each of those whether each row strays from the path."""

    def below(node: Fork | Leaf, strays: dict[int, Bools]) -> Iterator[tuple[float, list[int], Bools]]:
        if isinstance(node, Leaf):
            yield node.value, list(strays), np.array(list(strays.values()))
            return
        goes_left, before = node.goes_left(matrix[:, node.column]), strays.get(node.column, False)
        yield from below(node.left, strays | {node.column: before | ~goes_left})
        yield from below(node.right, strays | {node.column: before | goes_left})

    for tree in terms.trees:
        yield from below(tree, {})


def _patterns(strays: Bools) -> tuple[Bools, Ints]:
    """The distinct patterns, one in each row, and each person's place among them."""
    keys = combined(np.packbits(strays, axis=0), strays.shape[1])
    distinct, places = np.unique(keys, return_inverse=True)
    example = np.empty(len(distinct), dtype=np.intp)
    example[places] = np.arange(len(places))
    return strays[:, example].T, places


def _leaf_shares(own: Bools, theirs: Bools, shares: Floats) -> Floats:
    """For each of the people's patterns and each column, the share of a leaf's value."""
    b, a = np.arange(own.shape[1] + 1)[:, None], theirs.sum(axis=1)
    n_own, reachable = own.sum(axis=1), own.astype(np.float32) @ theirs.T.astype(np.float32) == 0
    gains = reachable * (shares * beta(np.maximum(a, 1), b + 1))[n_own]
    losses = reachable * (shares * beta(a + 1, np.maximum(b, 1)))[n_own]
    # A matrix product could round a person's figure differently in another batch.
    gained = np.column_stack([(gains * column).sum(axis=1) for column in theirs.T])
    return gained - own * losses.sum(axis=1, keepdims=True)


def _even_spread(terms: AdditiveModel) -> Floats:
    """Independent columns, each with its categories, or the ranges between its thresholds, equally often."""
    random, columns = np.random.default_rng(0), []
    for feature, forks in zip(terms.features, terms.forks(), strict=True):
        if feature.kind == "category":
            values = np.arange(-feature.has_missing, len(feature.levels), dtype=np.float64)
        else:
            values = np.unique([*(fork.threshold for fork in forks if fork.threshold > -BEYOND), BEYOND])
        columns.append(random.permutation(np.resize(values, _MADE_UP_ROWS)))
    return np.array(columns).T
