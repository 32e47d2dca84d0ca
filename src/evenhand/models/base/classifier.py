"""The base of every Evenhand classifier: public methods check and decode, private ones do the work."""

from abc import abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from evenhand.core import Bools, Floats, InputError, as_text, divide, joined, listing, warn
from evenhand.data import (
    Column,
    column_beside,
    group_label,
    label_positions,
    read_target,
    read_weights,
    warn_of_assumed_positive,
)
from evenhand.metrics import RATES
from evenhand.models.base.data import People, TrainingData
from evenhand.models.base.engines import engine_of, in_workers, refuse_to_fit, require_memory
from evenhand.models.base.model import BaseModel
from evenhand.models.base.safeguards import about_doing_worse, check_groups, is_collapsed, warn_if_collapsed
from evenhand.models.base.settings import check_label_settings, weighs_classes


class BaseClassifier(ClassifierMixin, BaseModel):
    """A binary classifier of people in groups. ``docs/models.md`` gives the contract.

    A subclass takes its settings from `ClassifierSettings` or stores them itself, writes `_fit` and `_probability`, and
    overrides the other hooks as needed. It annotates what it learns, as below, under names that end in an underscore:
    those are what `evenhand.save` writes.
    """

    positive: object

    classes_: NDArray[Any]
    positive_: Any

    #: The values that the setting ``constraint`` takes. Empty for a model without it.
    supported_constraints: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def _fit(self, data: TrainingData) -> None:
        """Learn from the data."""

    @abstractmethod
    def _probability(self, people: People) -> Floats:
        """Each person's probability of the positive label."""

    def _decide(self, people: People) -> Bools:
        """Whether each person gets the positive label."""
        return self._decide_by(people, self._probability(people))

    def _decide_by(self, people: People, probabilities: Floats) -> Bools:
        """The same from their `_probability`. A model whose decisions do not follow from that overrides `_decide`."""
        return probabilities > 0.5

    def _needed_outcomes(self) -> tuple[bool, ...]:
        """The outcomes that every group must have in training. For a constraint, see `outcomes_compared`."""
        return (False, True)

    def _labels_taught(self) -> list[Any]:
        """The labels that a wrapped estimator learns as 0 and as 1. Empty if it is not fitted here."""
        return self._outcome_labels

    def _training_counts(self, data: TrainingData) -> Floats:
        """Each group's confusion counts under the fitted model. Override it if those are already known."""
        return data.counts(self._decide(data))

    def _check_fit(self, data: TrainingData) -> None:
        """Warn if the fitted model is of no use. One that measures itself as it fits may override this."""
        self._review(data, self._training_counts(data))

    def _review(self, data: TrainingData, counts: Floats) -> None:
        overall = counts.sum(axis=0)
        rate = float(RATES["selection_rate"].value(overall))
        warn_if_collapsed(rate, data, False, getattr(self, "adverse", None))
        if not is_collapsed(rate, data.base_rate) and (text := self._about_doing_worse(overall, "training rows")):
            warn(text)

    def _about_doing_worse(self, counts: Floats, rows: str) -> str | None:
        if getattr(self, "selection_rate", None) is not None:
            return None
        costs = [getattr(self, name, 1.0) for name in ("false_positive_cost", "false_negative_cost")]
        return about_doing_worse(counts, self._judged_by, np.array(costs), rows)

    @property
    def _judged_by(self) -> str:
        """What the model's accuracy is judged by. One that weighs its classes has given up plain accuracy."""
        is_weighted = any(weighs_classes(path.rpartition("__")[2], value) for path, value in self.get_params().items())
        return "balanced_accuracy" if is_weighted else getattr(self, "objective", "accuracy")

    def _check_state(self) -> None:
        super()._check_state()
        labels = self.classes_.tolist()
        if self.classes_.shape != (2,) or not labels[0] < labels[1] or self.positive_ not in labels:
            raise ValueError("its labels do not match its positive label")

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **others: Any) -> Self:
        """Learn from X and the labels y.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The features and the sensitive columns. `FairBoostingClassifier` also takes a Dask frame, with Dask series
            for y and the weights, and then learns on the cluster.
        y : array-like of shape (n_rows,)
            The outcomes: any two labels.
        sample_weight : array-like of shape (n_rows,), default=None
            How many people each row stands for. A weight of 2 counts a row twice. A split keeps the row whole, and
            a certificate counts it as one draw, unless ``weight_kind`` is ``"count"``.
        **others : dict
            Refused, with the reason: a wrapped estimator's own arguments, such as ``eval_set``, are not handed on.

        Returns
        -------
        self
            The fitted model.
        """
        if others:
            raise InputError(
                f"fit() takes no {joined(others)}, and hands nothing on to a wrapped estimator: a method fits several, "
                "to labels and weights of its own. Put such settings on the estimator. A booster that is set to stop "
                "early watches a tenth of its rows, so put your validation rows in X."
            )
        with self._fitting():
            self._check_fit(self._learn(X, y, sample_weight))
        return self

    def _learn(self, X: Any, y: Any, sample_weight: Any) -> TrainingData:
        """Read the rows and fit to them. A model that can learn on a cluster overrides this."""
        refuse_to_fit(self, X)
        data = self._training_data(X, y, sample_weight)
        self._fit(data)
        return data

    def predict(self, X: Any) -> Any:
        """Each row's decision, in the labels of y.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The rows, with the columns in ``required_columns_``. A dict of single values is one row.

        Returns
        -------
        ndarray of shape (n_rows,)
            The decisions. A Dask frame gives a lazy series with its index, and a Spark frame gives itself with the
            column ``decision`` added.
        """
        if engine_of(X):
            check_is_fitted(self)
            return in_workers(self, "predict", X, ["decision"], self.classes_)
        return self._labels(self._decide(self._people(X)))

    def predict_proba(self, X: Any) -> Any:
        """Each row's probability of each label, in the order of ``classes_``.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The rows, with the columns in ``required_columns_``. A dict of single values is one row.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The probabilities. Each row adds up to 1. A Dask frame gives a lazy frame with its index, and a Spark frame
            gives itself with columns added. Either way they are named ``probability_`` and the label.
        """
        if engine_of(X):
            check_is_fitted(self)
            names = [f"probability_{label}" for label in self.classes_.tolist()]
            return in_workers(self, "predict_proba", X, names, np.zeros(1))
        return self._probabilities(self._probability(self._people(X)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. y is matched to the training labels in any spelling, and other values are refused.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The rows, with the columns in ``required_columns_``. A dict of single values is one row.
        y : array-like of shape (n_rows,)
            The true outcomes.
        sample_weight : array-like of shape (n_rows,), default=None
            How many people each row stands for. A weight of 2 counts a row twice.

        Returns
        -------
        float
            The share of people whose decision is their outcome.
        """
        require_memory("score", X)
        return self._accuracy(X, y, self.predict(X), sample_weight)

    def _accuracy(
        self, X: Any, y: Any, labels: NDArray[Any], sample_weight: Any, answered: Bools | None = None
    ) -> float:
        column = column_beside(X, len(labels), y, "y")
        places = label_positions(column, self.classes_.tolist())
        if len(strange := np.flatnonzero(places < 0)):
            values = dict.fromkeys(as_text(value) or "(missing)" for value in column.native(strange[:1000]))
            raise InputError(
                f"y holds {listing(values, 5)}, but the model's labels are {listing(self.classes_)}. Code y as in "
                "training, and drop the rows that have none."
            )
        truth = self.classes_[places]
        weights = read_weights(X, len(labels), sample_weight)
        if answered is not None:
            weights = np.where(answered, weights, 0.0)
        return float(divide(weights @ (labels == truth), weights.sum()))

    def _predict_with_probabilities(self, X: Any) -> tuple[NDArray[Any], Floats]:
        """`predict`, and the probability of the positive label, in one pass where one follows from the other."""
        people = self._people(X)
        probabilities = self._probability(people)
        has_own_rule = type(self)._decide is not BaseClassifier._decide
        decisions = self._decide(people) if has_own_rule else self._decide_by(people, probabilities)
        return self._labels(decisions), probabilities

    @property
    def _depends_on_positive(self) -> bool:
        """Whether the decisions would differ, were the other label the positive one."""
        return False

    @property
    def _declared_positive(self) -> object:
        declared = () if self.codebook is None or self.positive is not None else self.codebook.positive
        if len(declared) > 1:
            raise InputError("A model has one positive label. Recode the outcome to two values.")
        return declared[0] if declared else self.positive

    @property
    def _positive_is_last(self) -> bool:
        return bool(self.classes_[1] == self.positive_)

    @property
    def _outcome_labels(self) -> list[Any]:
        """The negative label and then the positive one."""
        return self._labels(np.array([False, True])).tolist()

    def _labels(self, decisions: Bools) -> NDArray[Any]:
        return self.classes_[(decisions == self._positive_is_last).astype(np.intp)]

    def _probabilities(self, positive: Floats) -> Floats:
        return np.column_stack([1 - positive, positive] if self._positive_is_last else [positive, 1 - positive])

    def _try_on(self, row: Any) -> None:
        probabilities = self.predict_proba(row)
        if not ((probabilities >= 0) & (probabilities <= 1)).all():
            raise ValueError("it gives probabilities that are not from 0 to 1")

    def _training_data(self, X: Any, y: Any, sample_weight: Any) -> TrainingData:
        table, labels, weights = self._usable_rows(X, y, sample_weight)
        outcome = self._learn_labels(labels, weights)
        if taught := self._labels_taught():
            check_label_settings(self.get_params(), taught)
        data = self._training_rows(table, outcome, weights)
        if self._needs_groups:
            self._check_groups(data)
        return data

    def _learn_labels(self, labels: Column, weights: Floats) -> Bools:
        """Note the two labels, and give whether each row has the positive one."""
        target = read_target(labels, weights, self._declared_positive, self._resolved_codebook().key)
        self.classes_, self.positive_ = target.classes, target.positive
        if self._declared_positive is None and self._depends_on_positive:
            warn_of_assumed_positive(target.classes.tolist())
        return target.outcome

    def _check_groups(self, data: TrainingData) -> None:
        needed = {outcome: self._outcome_labels[outcome] for outcome in self._needed_outcomes()}
        check_groups(data, group_label(self.sensitive_columns_), needed)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
