"""How a category follows from its parents, and what it would have been with other parents."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from evenhand.core import Floats, Ints, quoted
from evenhand.data import Hashes, combined, uniform
from evenhand.models.causal.samples import NodeSample
from evenhand.models.causal.terms import Terms
from evenhand.models.learners import fitted_copy

_TINY = 1e-300


@dataclass(frozen=True)
class GumbelMax:
    """The category with the highest ``log P(category | parents) + Gumbel noise`` (Oberst and Sontag 2019).

    The observed category only narrows the noise down, so it is drawn. With two categories, this is a threshold on
    logistic noise. The user's own classifier has no ``terms``, and gets the parents as they are.
    """

    form: tuple[str, ...]
    terms: Terms | None
    estimator: Any
    n_levels: int

    is_drawn = True

    @classmethod
    def unfitted(cls, sample: NodeSample, form: tuple[str, ...], estimator: Any = None) -> Self:
        if estimator is not None:
            return cls(form, None, estimator, len(sample.node.levels))
        logistic = LogisticRegression(solver="newton-cholesky")
        return cls(form, Terms.of_mean(sample, form), logistic, len(sample.node.levels))

    @property
    def size(self) -> int:
        """How many parameters it has."""
        return 0 if self.terms is None else len(self.terms) * (self.n_levels - 1)

    def fitted(self, sample: NodeSample) -> Self:
        # The penalty is only to keep the coefficients finite where a parent settles the category. Heavier rows weaken
        # it in every scikit-learn, whereas its own setting is C in 1.9 and alpha in 1.10.
        weights = sample.draws.weights * (1 if self.terms is None else 100)
        codes = sample.node.values.astype(np.intp)
        return replace(self, estimator=fitted_copy(self.estimator, self._inputs(sample.matrix), codes, weights))

    def counterfactual(self, values: Floats, before: Floats, after: Floats, seeds: Hashes) -> Floats:
        observed: Ints = values.astype(np.intp)
        rows = np.arange(len(observed))
        draws = [uniform(combined([seeds], len(seeds), level)) for level in range(self.n_levels)]
        waits = -np.log(np.maximum(np.column_stack(draws), _TINY))
        # The mechanism is a race of exponential clocks. The winner's time is a standard exponential, and each loser
        # has its whole wait still ahead.
        first = waits[rows, observed]
        waits[rows, observed] = 0
        noise = waits + first[:, None] * self._probabilities(before)
        return np.argmin(np.log(np.maximum(noise, _TINY)) - np.log(self._probabilities(after)), axis=1).astype(
            np.float64
        )

    def losses(self, sample: NodeSample) -> Floats:
        """The log loss, in which no one surprise counts for more than a chance of one in 10,000."""
        return -np.log(1 - self.errors(sample) + 1e-4)

    def errors(self, sample: NodeSample) -> Floats:
        return 1 - self._probabilities(sample.matrix)[np.arange(len(sample)), sample.node.values.astype(np.intp)]

    def residuals(self, sample: NodeSample) -> dict[str, tuple[Floats, Floats]]:
        """For each category, whether a person is in it less their chance of that, and the variance of this."""
        chances, codes = self._probabilities(sample.matrix).T, range(self.n_levels == 2, self.n_levels)
        return {
            f"share of {quoted(sample.node.levels[k])}": (
                (sample.node.values == k) - chances[k],
                chances[k] * (1 - chances[k]),
            )
            for k in codes
        }

    def _inputs(self, matrix: Floats) -> Floats:
        """Terms beyond the linear ones are made smaller, and so bear more of the penalty."""
        if self.terms is None:
            return matrix
        return (self.terms.design(matrix) * np.where(np.arange(len(self.terms)) < self.terms.n_linear, 1, 0.2))[:, 1:]

    def _probabilities(self, matrix: Floats) -> Floats:
        probabilities = np.zeros((len(matrix), self.n_levels))
        probabilities[:, self.estimator.classes_] = self.estimator.predict_proba(self._inputs(matrix))
        return np.maximum(probabilities, 1e-12)
