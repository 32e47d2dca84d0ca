"""What all boosted classifiers share: their weak learners, their predictions and their probabilities."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from evenhand.core import (
    Bools,
    Floats,
    InputError,
    argument_name,
    check_choice,
    check_number,
    check_whole,
    listing,
    warn,
)
from evenhand.models.base import BaseClassifier, ColumnSettings, People, Seed, Threads, TrainingData, check_model_seed
from evenhand.models.inprocessing.boosting.calibration import fit_scaling, log_odds
from evenhand.models.inprocessing.boosting.history import History
from evenhand.models.inprocessing.boosting.learner_rounds import LearnerRounds
from evenhand.models.inprocessing.boosting.loop import Ensemble, Rounds, boost
from evenhand.models.inprocessing.boosting.tree_rounds import TreeRounds
from evenhand.models.inprocessing.boosting.trees import MAX_DEPTH, TreeEnsemble

# The rows by which each leaf's share is measured, for reasons.
_ROWS_COUNTED = 4000


@dataclass(eq=False, repr=False, kw_only=True)
class BoostingClassifier(ColumnSettings, BaseClassifier):
    """A subclass gives the learners in `_rounds`, and may override `_boost` to change the loop.

    ``slope_`` and ``offset_`` turn the sum of the votes into log-odds: see `calibration`.
    """

    n_estimators: int = 200
    max_depth: int = 1
    estimator: Any = None
    n_jobs: int | None = None
    random_state: Seed = 0

    ensemble_: Ensemble = field(init=False)
    history_: History = field(init=False)
    slope_: float = field(init=False)
    offset_: float = field(init=False)

    def _check_settings(self) -> None:
        super()._check_settings()
        check_whole("n_estimators", self.n_estimators, 1)
        check_whole("max_depth", self.max_depth, 1, MAX_DEPTH)
        if self.estimator is not None and self.max_depth != 1:
            raise InputError(
                f"{argument_name('max_depth')} applies to the built-in trees only. With {argument_name('estimator')}, "
                "set the depth there."
            )
        if self.n_jobs not in (None, -1):
            check_whole("n_jobs", self.n_jobs, 1)
        check_model_seed(self.random_state)

    def _fit(self, data: TrainingData) -> None:
        with Threads(self.n_jobs, len(data) * len(data.features.schema.features)) as threads:
            self._boost(data, threads)
        if isinstance(self.ensemble_, TreeEnsemble):
            some = data.sample(_ROWS_COUNTED)
            self.ensemble_ = self.ensemble_.with_shares(some.features, some.weights)
        if not self.history_.alpha.any():
            warn("The first learner did no better than chance, so the model has learnt nothing.")

    def _boost(self, data: TrainingData, threads: Threads) -> None:
        rounds = self._rounds(data, threads)
        history = boost(rounds, data.group_names, self.n_estimators)
        self.history_ = replace(history, n_kept=len(history))
        self.ensemble_ = rounds.ensemble(history.alpha)
        self.slope_, self.offset_ = fit_scaling(rounds.scored(history.alpha))

    @abstractmethod
    def _rounds(self, data: TrainingData, threads: Threads) -> Rounds:
        """The rows with their starting weights, and no learner yet."""

    def _training_counts(self, data: TrainingData) -> Floats:
        return self.history_.counts[self.n_estimators_ - 1]

    def _log_odds(self, people: People) -> Floats:
        return log_odds(self.ensemble_.margins(people.features, self.n_jobs), self.slope_, self.offset_)

    def _probability(self, people: People) -> Floats:
        return expit(self._log_odds(people))

    def _decide(self, people: People) -> Bools:
        return self.ensemble_.margins(people.features, self.n_jobs) > 0

    def _check_state(self) -> None:
        super()._check_state()
        is_calibrated = 0 < self.slope_ < np.inf and np.isfinite(self.offset_)
        if not is_calibrated or self.history_.n_kept != len(self.ensemble_):
            raise ValueError("its learners do not match its history and calibration")

    @property
    def n_estimators_(self) -> int:
        """How many learners the model keeps."""
        check_is_fitted(self)
        return len(self.ensemble_)

    @property
    def feature_importances_(self) -> Floats:
        """Each input column's share of the votes, by fall in impurity. It is 0 for a column that is no feature."""
        check_is_fitted(self)
        share_of = dict(zip(self.schema_.names, self.ensemble_.importances, strict=True))
        return np.array([share_of.get(name, 0.0) for name in self.input_columns_])

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of ``classes_[1]``, as scikit-learn has it, whichever label is the positive one.

        Parameters
        ----------
        X : frame or array of shape (n_rows, n_columns)
            The rows, as for ``predict``.

        Returns
        -------
        ndarray of shape (n_rows,)
            Above 0 where the decision is ``classes_[1]``.
        """
        return self._toward_last_class(self._log_odds(self._people(X)))

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        """`predict` after each learner that the model keeps.

        Parameters
        ----------
        X : frame or array of shape (n_rows, n_columns)
            The rows, as for ``predict``.

        Returns
        -------
        iterator of ndarray of shape (n_rows,)
            Decisions, one array for each learner.
        """
        return (self._labels(odds > 0) for odds in self._staged_log_odds(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        """`predict_proba` after each learner, on the scale of the final model.

        Parameters
        ----------
        X : frame or array of shape (n_rows, n_columns)
            The rows, as for ``predict``.

        Returns
        -------
        iterator of ndarray of shape (n_rows, 2)
            Probabilities, one array for each learner.
        """
        return (self._probabilities(expit(odds)) for odds in self._staged_log_odds(X))

    def staged_decision_function(self, X: Any) -> Iterator[Floats]:
        """`decision_function` after each learner, on the scale of the final model.

        Parameters
        ----------
        X : frame or array of shape (n_rows, n_columns)
            The rows, as for ``predict``.

        Returns
        -------
        iterator of ndarray of shape (n_rows,)
            Log-odds, one array for each learner.
        """
        return map(self._toward_last_class, self._staged_log_odds(X))

    def _staged_log_odds(self, X: Any) -> Iterator[Floats]:
        features = self._people(X).features
        return (log_odds(margins, self.slope_, self.offset_) for margins in self.ensemble_.staged_margins(features))

    def _toward_last_class(self, odds: Floats) -> Floats:
        return odds if self._positive_is_last else -odds


@dataclass(eq=False, repr=False, kw_only=True)
class ClassWeightedBoosting(BoostingClassifier):
    """Boosting on the real rows alone, each starting with the weight of its class."""

    class_weight: Literal["balanced"] | Mapping[Any, float] | None = None

    def _check_settings(self) -> None:
        super()._check_settings()
        if not isinstance(self.class_weight, Mapping):
            check_choice("class_weight", self.class_weight, (None, "balanced"))

    def _rounds(self, data: TrainingData, threads: Threads) -> Rounds:
        if self.estimator is None:
            return TreeRounds(data, self._class_weights(data), self.max_depth, threads)
        return LearnerRounds(data, self._class_weights(data), self.estimator, check_random_state(self.random_state))

    def _class_weights(self, data: TrainingData) -> Floats:
        """The starting weight of a negative and of a positive row."""
        if not isinstance(self.class_weight, Mapping):
            return 1 / data.cell_sizes().sum(axis=0) if self.class_weight == "balanced" else np.ones(2)
        labels = self._outcome_labels
        if unknown := [label for label in self.class_weight if label not in labels]:
            raise InputError(
                f"{argument_name('class_weight')} names {listing(unknown)}, but y holds {listing(labels)}."
            )
        for weight in self.class_weight.values():
            check_number("Each class_weight", weight, 0, strict=True)
        return np.array([self.class_weight.get(label, 1.0) for label in labels], dtype=np.float64)
