"""Rounds of boosting with any scikit-learn classifier that takes weights."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.core import Bools, Floats
from evenhand.models.base import DenseEncoder, Features, TrainingData
from evenhand.models.inprocessing.boosting.calibration import Margins
from evenhand.models.learners import Learner


@dataclass(frozen=True)
class LearnerEnsemble:
    """Learners that share one encoding, each voting for or against with its alpha."""

    learners: tuple[Learner, ...]
    alphas: Floats

    def __post_init__(self) -> None:
        if not self.learners or self.alphas.shape != (len(self.learners),) or not np.isfinite(self.alphas).all():
            raise ValueError("the learners do not match their votes")

    def __len__(self) -> int:
        return len(self.learners)

    def margins(self, features: Features, n_jobs: int | None = None) -> Floats:
        """The sum of the votes. Any threads are the learners' own."""
        return deque(self.staged_margins(features), maxlen=1).pop()

    def staged_margins(self, features: Features) -> Iterator[Floats]:
        inputs, margins = self.learners[0].inputs(features), np.zeros(len(features))
        for learner, alpha in zip(self.learners, self.alphas, strict=True):
            margins = margins + np.where(learner.decide(inputs), alpha, -alpha)
            yield margins.copy()

    @property
    def importances(self) -> Floats:
        """Raises AttributeError, as scikit-learn expects, if the learners have none."""
        encoder = self.learners[0].encoder
        by_feature = self.alphas @ np.array([learner.estimator.feature_importances_ for learner in self.learners])
        if isinstance(encoder, DenseEncoder):
            by_feature = np.bincount(encoder.origins, by_feature, len(encoder.parts)).astype(np.float64)
        return by_feature / (by_feature.sum() or 1.0)


class LearnerRounds:
    """`Rounds` on copies of one estimator. A subclass may add rows after those of ``data``, which count as nobody."""

    def __init__(
        self, data: TrainingData, class_weights: Floats, estimator: Any, random: np.random.RandomState
    ) -> None:
        self.data, self.random, self.sizes = data, random, data.cell_sizes()
        self.template = Learner.prepare(estimator, data.features, data.weights)
        self.inputs, self.outcome = self.template.inputs(data.features), data.outcome
        self.weights = data.weights * class_weights[data.outcome.astype(np.intp)]
        self.weights /= self.weights.sum()
        self._cells = data.cells
        self._learners: list[Learner] = []
        self._margins = np.zeros(len(data))
        self._accepted: Bools = np.zeros(len(data), dtype=bool)

    def cell_weights(self) -> Floats:
        weights = self._by_cell(self.weights[: len(self.data)])
        return weights / weights.sum()

    def fit_learner(self) -> float:
        # Weights that sum to 1 would leave a regularised learner with nothing but its penalty.
        weights = self.weights * max(self.data.weights.sum(), len(self.data))
        learner = self.template.fit(self.inputs, self.outcome, weights, int(self.random.randint(2**31 - 1)))
        self._learners.append(learner)
        self._accepted = learner.decide(self.inputs)
        return self._error_of_last_learner()

    def add_learner(self, alpha: float) -> Floats:
        self._margins += np.where(self._accepted[: len(self.data)], alpha, -alpha)
        return self._by_cell(self.data.weights * (self._margins > 0))

    def accepted_by_learner(self) -> Floats:
        return self._by_cell(self.data.weights * self._accepted)

    def reweigh(self, alpha: float, bonus: Floats | None) -> None:
        if bonus is None:
            raised = np.exp(alpha)
        else:
            chance = self._learners[-1].chance(self.inputs)
            raised = np.exp(alpha * np.maximum(chance, 1 - chance)) * (1 + bonus.ravel()[self._cells])
        self.weights = self.weights * np.where(self._accepted != self.outcome, raised, 1.0)
        self.weights /= self.weights.sum()

    def ensemble(self, alphas: Floats) -> LearnerEnsemble:
        return LearnerEnsemble(tuple(self._learners[: len(alphas)]), alphas)

    def scored(self, alphas: Floats) -> list[Margins]:
        return [Margins(self.ensemble(alphas).margins(self.data.features), self.data.outcome, self.data.weights)]

    def _error_of_last_learner(self) -> float:
        return float(self.weights[self._accepted != self.outcome].sum())

    def _by_cell(self, values: Floats) -> Floats:
        return np.bincount(self._cells, values, 2 * self.data.n_groups).astype(np.float64).reshape(-1, 2)
