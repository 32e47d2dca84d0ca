"""What the methods share that change the training rows, and then fit an ordinary learner to them."""

from abc import abstractmethod
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.core import Bools, Floats, Ints, check_choice
from evenhand.data import as_table, has_group, read_weights
from evenhand.models.base import (
    OBJECTIVES,
    BaseClassifier,
    ClassifierSettings,
    Objective,
    People,
    TrainingData,
    drawn_seed,
)
from evenhand.models.fitting import NarrowingClassifier, take_rows
from evenhand.models.learners import AnyLearner, Learner, PrefitModel, objective_shares, prepare_learner


class Revision(NamedTuple):
    """The rows to learn from, by position, with their outcomes and weights. A row may repeat."""

    rows: Ints
    outcome: Bools
    weights: Floats

    @classmethod
    def counting(cls, data: TrainingData, rows: Ints, outcome: Bools, people: Floats) -> "Revision":
        """So many people of each row. Data without weights stays so, since not every learner takes them."""
        times = (people > 0).astype(np.intp) if data.is_weighted else people.round().astype(np.intp)
        weights = people.repeat(times) if data.is_weighted else np.ones(times.sum())
        return cls(rows.repeat(times), outcome.repeat(times), weights)


@dataclass(frozen=True)
class Prepared:
    """A training table as a method leaves it: row i is row ``rows[i]`` of X, with that label and weight."""

    rows: Ints
    labels: NDArray[Any]
    weights: Floats
    positive: Any


@dataclass(kw_only=True, eq=False, repr=False)
class LearnerClassifier(ClassifierSettings, BaseClassifier):
    """A model that decides by one ordinary learner. The methods differ in the rows that it learns from."""

    estimator: Any = None
    objective: Objective = "accuracy"

    learner_: AnyLearner | PrefitModel = field(init=False)

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("objective", self.objective, OBJECTIVES)

    def _probability(self, people: People) -> Floats:
        return self.learner_.chance(self.learner_.inputs(people.features))

    def _decide(self, people: People) -> Bools:
        return self.learner_.decide(self.learner_.inputs(people.features))

    def _predict_with_probabilities(self, X: Any) -> tuple[NDArray[Any], Floats]:
        inputs = self.learner_.inputs(self._people(X).features)
        probabilities = self.learner_.chance(inputs)
        # A user's own estimator may have a threshold of its own.
        is_own = isinstance(self.learner_, Learner | PrefitModel)
        decisions = self.learner_.decide(inputs) if is_own else probabilities > 0.5
        return self._labels(decisions), probabilities


class RevisingClassifier(LearnerClassifier, NarrowingClassifier):
    """A subclass writes `_revise`, and adds any settings of its own."""

    @property
    def _own_gap(self) -> str | None:
        return "demographic_parity" if self._needs_groups else None

    @abstractmethod
    def _revise(self, data: TrainingData, seed: int) -> Revision:
        """The rows that the learner is to see."""

    def prepare(self, X: Any, y: Any, sample_weight: Any = None) -> Prepared:
        """The rows, labels and weights that `fit` would train on, for handing on. This model is left as it is.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The features and the sensitive columns.
        y : array-like of shape (n_rows,)
            The outcomes: any two labels.
        sample_weight : array-like of shape (n_rows,), default=None
            How many people each row stands for. A weight of 2 counts a row twice.

        Returns
        -------
        Prepared
            The positions in X of the ``rows``, with their ``labels`` and ``weights``, and the ``positive`` label.
        """
        scratch = copy(self)
        scratch._check_settings()
        data = scratch._training_data(X, y, sample_weight)
        rows, outcome, weights = scratch._revise(data, drawn_seed(self.random_state))
        groups = scratch._group_columns(scratch._decode(as_table(X)))
        used = np.flatnonzero((read_weights(X, groups.n_rows, sample_weight) > 0) & has_group(groups))
        return Prepared(used[rows], scratch._labels(outcome), np.array(weights), scratch.positive_)

    def _fit(self, data: TrainingData) -> None:
        seed = drawn_seed(self.random_state)
        rows, outcome, weights = self._revise(data, seed)
        weights = weights * objective_shares(self.objective, outcome, weights)
        learner = prepare_learner(self.estimator, data.features, data.weights)
        self.learner_ = learner.fit(take_rows(learner.inputs(data.features), rows), outcome, weights, seed)
