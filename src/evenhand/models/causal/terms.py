"""The terms of a regression on a node's parents. A form names those that it adds to the linear ones.

"By group" means by each parent that is a category.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import combinations, product

import numpy as np
from scipy.interpolate import CubicSpline

from evenhand.core import Floats, Ints
from evenhand.models.causal.samples import NodeSample, quantiles

MEAN_STEPS = ("slopes by group", "products", "products by group", "curves", "curves by group", "fine curves")
_KNOTS = {
    False: np.array([0.02, 0.2, 0.5, 0.8, 0.98]),
    True: np.array([0.005, 0.03, *np.arange(1, 10) / 10, 0.97, 0.995]),
}


@dataclass(frozen=True)
class Terms:
    """Each term is the product of some of these: a 1, the parents' columns, and the splines of the ``curved`` columns.

    The first ``n_linear`` terms are the intercept and the linear ones.
    """

    curved: tuple[int, ...]
    knots: tuple[Floats, ...]
    factors: Ints
    n_linear: int

    @classmethod
    def of_mean(cls, sample: NodeSample, form: Collection[str]) -> "Terms":
        indicators, numbers = _kinds(sample)
        knots = {}
        if {"curves", "curves by group", "fine curves"} & set(form):
            for j in numbers:
                own = np.unique(quantiles(sample.matrix[:, j - 1], sample.draws.weights, _KNOTS["fine curves" in form]))
                if len(own) > 2:
                    knots[j - 1] = own
        n_linear, origins = 1 + len(sample.origins), sample.origins
        splines = range(n_linear, n_linear + sum(map(len, knots.values())))
        pairs = [(0, j) for j in (*range(n_linear), *splines)]
        if {"slopes by group", "products by group", "curves by group"} & set(form):
            pairs += [(i, j) for i, j in combinations(indicators, 2) if origins[i - 1] != origins[j - 1]]
            pairs += product(indicators, numbers)
        if "curves by group" in form:
            pairs += product(indicators, splines)
        if {"products", "products by group"} & set(form):
            pairs += combinations(numbers, 2)
        factors = [(0, *pair) for pair in pairs]
        if "products by group" in form:
            factors += [(i, *pair) for i, pair in product(indicators, combinations(numbers, 2))]
        return cls(tuple(knots), tuple(knots.values()), np.array(factors), n_linear)

    @classmethod
    def of_spread(cls, sample: NodeSample, form: Collection[str]) -> "Terms":
        indicators, numbers = _kinds(sample)
        pairs = [(0, 0)]
        if {"spread by group", "spread by parents", "shape by group"} & set(form):
            pairs += product([0], indicators)
        if "spread by parents" in form:
            pairs += product([0, *indicators], numbers)
        return cls((), (), np.array(pairs), 1)

    def __len__(self) -> int:
        return len(self.factors)

    def design(self, matrix: Floats) -> Floats:
        splines = (_splines(matrix[:, j], knots) for j, knots in zip(self.curved, self.knots, strict=True))
        rows = np.vstack([np.ones(len(matrix)), matrix.T, *splines])
        return reduce(np.multiply, (rows[places] for places in self.factors.T)).T

    def times(self, matrix: Floats, coefficients: Floats) -> Floats:
        """The terms are added one by one, so that a row's sum is the same in any batch."""
        terms = zip(self.design(matrix).T, coefficients, strict=True)
        return sum((term * coefficient for term, coefficient in terms), np.zeros(len(matrix)))


def _kinds(sample: NodeSample) -> tuple[list[int], list[int]]:
    """The places of the 0/1 columns and of the numbers, counted from 1."""
    kinds = list(enumerate(sample.is_indicator(), 1))
    return [j for j, is_indicator in kinds if is_indicator], [j for j, is_indicator in kinds if not is_indicator]


@lru_cache(maxsize=64)
def _cardinal(knots: tuple[float, ...]) -> CubicSpline:
    return CubicSpline(knots, np.eye(len(knots)), bc_type="natural")


def _splines(values: Floats, knots: Floats) -> Floats:
    """For each knot, the natural cubic spline that is 1 there and 0 at the others. Past the ends it is straight."""
    spline, inside = _cardinal(tuple(knots)), np.clip(values, knots[0], knots[-1])
    slopes = spline(knots[[0, -1]], 1)[(values > inside).astype(np.intp)]
    return (spline(inside) + slopes * (values - inside)[:, None]).T
