"""How a number follows from its parents: ``value = mean(parents) + spread(parents) · noise``, or so for its log.

A person keeps their rank among those with the same parents. With that assumption, the noise is known from the value.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtr

from evenhand.core import Floats, Ints, sums_by
from evenhand.data import Hashes, combined, number_bits
from evenhand.models.causal.samples import NodeSample, quantiles
from evenhand.models.causal.support import Support
from evenhand.models.causal.terms import MEAN_STEPS, Terms
from evenhand.models.learners import fitted_copy

STEPS = (*MEAN_STEPS, "spread by group", "spread by parents", "shape by group")
_ASPECTS = ("level", "spread", "skew", "tails")
#: The shares at which the noise's quantiles are kept, and those at which a fit is scored.
_SHARES, _SCORED = ndtr(np.linspace(-2.5, 2.5, 21)), np.linspace(0.05, 0.95, 10)
# A group's shape is drawn towards everyone's, which counts for this many people.
_PRIOR_PEOPLE = 30
_MOST_SHAPES = 40
_RIDGE = 0.1


@dataclass(frozen=True)
class Shapes:
    """The noise's quantiles: everyone's, and those of each of the ``cells`` that some 0/1 ``columns`` make."""

    columns: Ints
    cells: Hashes
    pooled: Floats
    by_cell: Floats

    @classmethod
    def learn(cls, matrix: Floats, columns: Ints, noise: Floats, weights: Floats) -> "Shapes":
        pooled = quantiles(noise, weights, _SHARES)
        if not len(columns):
            return cls(columns, np.zeros(0, np.uint64), pooled, np.zeros((0, len(pooled))))
        cells, codes, sizes = np.unique(_cells(matrix, columns), return_inverse=True, return_counts=True)
        kept = np.argsort(-sizes, kind="stable")[:_MOST_SHAPES]
        own = np.array([quantiles(noise[codes == code], weights[codes == code], _SHARES) for code in kept])
        trust = (sizes / (sizes + _PRIOR_PEOPLE))[kept, None]
        # Tied quantiles are set apart, so that each map has an inverse.
        apart = 1e-9 * np.ptp(noise) * _SHARES
        return cls(columns, cells[kept], pooled + apart, trust * own + (1 - trust) * pooled + apart)

    def mapped(self, matrix: Floats, noise: Floats, to_pooled: bool) -> Floats:
        """From each cell's own quantiles to everyone's, or back. Past the ends, the map is a shift."""
        noise, cells = noise.copy(), _cells(matrix, self.columns)
        for cell, own in zip(self.cells, self.by_cell, strict=True):
            source, target = (own, self.pooled) if to_pooled else (self.pooled, own)
            rows = cells == cell
            noise[..., rows] += np.interp(noise[..., rows], source, target - source)
        return noise


@dataclass(frozen=True)
class LocationScale:
    """A number's mechanism. ``mean`` holds the coefficients of ``mean_terms``, or is the user's regressor.

    The log of the spread is linear in ``spread_terms``, and stays within the ``reach`` that it had in the fit.
    """

    form: tuple[str, ...]
    support: Support
    mean_terms: Terms
    mean: Any
    spread_terms: Terms
    spread: Floats
    reach: Floats
    shapes: Shapes

    @classmethod
    def unfitted(cls, sample: NodeSample, support: Support, form: tuple[str, ...], estimator: Any = None) -> Self:
        mean, spread, blank = Terms.of_mean(sample, form), Terms.of_spread(sample, form), np.zeros(0)
        columns = np.flatnonzero(sample.is_indicator() if "shape by group" in form else [])
        shapes = Shapes(columns, np.zeros(0, np.uint64), blank, blank)
        return cls(form, support, mean, blank if estimator is None else estimator, spread, blank, blank, shapes)

    @property
    def size(self) -> int:
        """About how many parameters it has."""
        return len(self.mean_terms) + len(self.spread_terms) + len(self.shapes.columns)

    @property
    def is_drawn(self) -> bool:
        return bool(len(self.support.steps))

    def fitted(self, sample: NodeSample) -> Self:
        """Least squares, and again with weights of 1 / spread² where the spread varies."""
        matrix, values, weights = sample.matrix, self._scaled(self._unrounded(sample)), sample.draws.weights
        if isinstance(self.mean, np.ndarray):
            design = self.mean_terms.design(matrix)
            mean = _solver(design, weights, self.mean_terms.n_linear) @ values
            residuals = values - design @ mean
        else:
            mean = fitted_copy(self.mean, matrix, values, weights)
            residuals = values - np.ravel(mean.predict(matrix))
        spread, logs = np.zeros(len(self.spread_terms)), np.zeros(len(values))
        if len(spread) > 1 and not _is_exact(residuals, values):
            spread, logs = _fit_spread(self.spread_terms.design(matrix), np.abs(residuals), weights)
            mean = _solver(design, weights * np.exp(-2 * logs), self.mean_terms.n_linear) @ values
            residuals = values - design @ mean
        shapes = Shapes.learn(matrix, self.shapes.columns, residuals * np.exp(-logs), weights)
        return replace(self, mean=mean, spread=spread, reach=np.array([logs.min(), logs.max()]), shapes=shapes)

    def noise(self, matrix: Floats, values: Floats) -> Floats:
        """What is a person's own in their value. In a linear form, this is the residual."""
        center, spread = self._moments(matrix)
        return self.shapes.mapped(matrix, (self._scaled(values) - center) / spread, to_pooled=True)

    def counterfactual(self, values: Floats, before: Floats, after: Floats, seeds: Hashes) -> Floats:
        found = self._values(after, self.noise(before, self.support.unrounded(values, seeds)))
        return np.where((before == after).all(axis=1), values, self.support.rounded(found, values))

    def losses(self, sample: NodeSample) -> Floats:
        """The mean pinball loss of the fitted quantiles, in ranks among the sample.

        That is a proper score, which is the same on any scale and which no outlier can sway.
        """
        values, shares = self._unrounded(sample), np.linspace(0, 1, 21)
        marks = quantiles(values, sample.draws.weights, shares)
        noises = np.interp(_SCORED, _SHARES, self.shapes.pooled)[:, None].repeat(len(values), axis=1)
        found = np.maximum(self._values(sample.matrix, noises), marks[0])
        misses = np.interp(values, marks, shares) - np.interp(found, marks, shares)
        return (misses * (_SCORED[:, None] - (misses < 0))).mean(axis=0)

    def errors(self, sample: NodeSample) -> Floats:
        return np.abs(self.noise(sample.matrix, self._unrounded(sample)))

    def residuals(self, sample: NodeSample) -> dict[str, tuple[Floats, Floats]]:
        """Scores whose mean is 0 for any parents if the form is right, each with its variance (Neyman's smooth test).

        They are the Legendre polynomials of the noise's rank, scaled as the first is: the rank, less a half.
        """
        values = self._unrounded(sample)
        noise = self.noise(sample.matrix, values)
        ranks = mid_ranks(0 * noise if _is_exact(noise, self._scaled(values)) else noise, sample.draws.weights)
        scores = legvander(2 * ranks - 1, 4).T[1:] * np.sqrt(np.array([[3], [5], [7], [9]]) / 12)
        return {aspect: (score, np.full(len(ranks), 1 / 12)) for aspect, score in zip(_ASPECTS, scores, strict=True)}

    def _unrounded(self, sample: NodeSample) -> Floats:
        return self.support.unrounded(sample.node.values, sample.draws.seeds)

    def _scaled(self, values: Floats) -> Floats:
        return np.log(np.maximum(values, self.support.floor)) if "log scale" in self.form else values

    def _moments(self, matrix: Floats) -> tuple[Floats, Floats]:
        is_own = isinstance(self.mean, np.ndarray)
        center = self.mean_terms.times(matrix, self.mean) if is_own else np.ravel(self.mean.predict(matrix))
        return center, np.exp(np.clip(self.spread_terms.times(matrix, self.spread), *self.reach))

    def _values(self, matrix: Floats, noise: Floats) -> Floats:
        center, spread = self._moments(matrix)
        scaled = center + spread * self.shapes.mapped(matrix, noise, to_pooled=False)
        return np.exp(np.minimum(scaled, 700)) if "log scale" in self.form else scaled


def mid_ranks(values: Floats, weights: Floats) -> Floats:
    """The share of the weight below each value, with half of that at it."""
    codes = np.unique(values, return_inverse=True)[1]
    shares = sums_by(codes, weights) / weights.sum()
    return (np.cumsum(shares) - shares / 2)[codes]


def _cells(matrix: Floats, columns: Ints) -> Hashes:
    return combined((number_bits(matrix[:, j]) for j in columns), len(matrix))


def _is_exact(residuals: Floats, values: Floats) -> bool:
    """Whether the parents settle the value, but for rounding."""
    return bool(np.abs(residuals).max() <= 1e-6 * np.ptp(values))


def _solver(design: Floats, weights: Floats, n_free: int) -> Floats:
    """``(X'WX + λ)⁻¹ X'W``. A slight ridge, on all but the first terms, settles those that few people have."""
    weighted = design.T * weights
    ridge = np.diag(_RIDGE * weights.mean() * (np.arange(design.shape[1]) >= n_free))
    return np.linalg.pinv(weighted @ design + ridge, hermitian=True) @ weighted


def _fit_spread(design: Floats, sizes: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The coefficients of log spread, and its values: a gamma regression of the residuals' sizes, by Fisher scoring.

    A size counts for 4 spreads at most, so that an outlier does little.
    """
    sizes, solver = sizes / np.average(sizes, weights=weights), _solver(design, weights, 1)
    coefficients = np.zeros(design.shape[1])
    for _ in range(8):
        coefficients += solver @ (np.minimum(sizes * np.exp(-np.clip(design @ coefficients, -9, 9)), 4) - 1)
    return coefficients, np.clip(design @ coefficients, -9, 9)
