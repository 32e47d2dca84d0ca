"""Models that may give a row no decision. That is never a rejection, and it never goes unreported."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from evenhand.core import Bools, Floats, InputError, counted, divide, joined, listing, quoted, sums_by, warn
from evenhand.data import read_weights, tidy_count
from evenhand.metrics import Estimate, checked_confidence, wilson
from evenhand.models.base.classifier import BaseClassifier
from evenhand.models.base.data import People
from evenhand.models.base.engines import engine_of, in_workers, require_memory
from evenhand.report import Number


@dataclass(frozen=True, eq=False)
class Coverage:
    """The people of each group, and those among them who got a decision. Batches add up."""

    groups: tuple[str, ...]
    people: Floats
    answered: Floats

    @property
    def overall(self) -> float | None:
        return float(self.answered.sum() / self.people.sum()) if self.people.any() else None

    def by_group(self, confidence: float = 0.95) -> dict[str, Estimate]:
        """Each group's share with a decision."""
        tail = (1 - checked_confidence(confidence)) / 2
        return dict(zip(self.groups, wilson(self.answered, self.people, tail).estimates(), strict=True))

    def __add__(self, other: "Coverage") -> "Coverage":
        if self.groups != other.groups:
            raise InputError(f"Coverage of {listing(self.groups)} cannot be added to that of {listing(other.groups)}.")
        return Coverage(self.groups, self.people + other.people, self.answered + other.answered)

    def __repr__(self) -> str:
        shares = zip(self.groups, divide(self.answered, self.people), self.people, strict=True)
        parts = [f"{Number(float(share), 'percent')} for {quoted(name)}" for name, share, n in shares if n]
        return (
            f"The model abstained on {tidy_count((self.people - self.answered).sum()):,} of "
            f"{counted(float(self.people.sum()), 'person', 'people')}."
            + (f" Coverage is {joined(parts, len(parts))}." if parts else "")
        )


@dataclass(frozen=True)
class Decisions:
    """``labels`` holds None where a row is not ``answered``."""

    labels: NDArray[Any]
    answered: Bools
    coverage: Coverage


class AbstainingClassifier(BaseClassifier):
    """While it `abstains`, a model ``uses`` the attribute, so that coverage by group is always known."""

    @property
    @abstractmethod
    def abstains(self) -> bool:
        """Whether these settings let the model give no decision."""

    @abstractmethod
    def _answers(self, people: People, own: Bools) -> Bools:
        """Whether each person gets a decision. ``own`` is what `_decide` gives them."""

    def decide(self, X: Any, sample_weight: Any = None) -> Decisions:
        """Each row's decision or None, with the coverage of each group.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The rows, with the features and the sensitive columns. A dict of single values is one row.
        sample_weight : array-like of shape (n_rows,), default=None
            How many people each row stands for in the coverage.

        Returns
        -------
        Decisions
            The ``labels``, whether each row is ``answered``, and the ``coverage``.
        """
        require_memory("decide", X)
        people = self._people(X, with_groups=True)
        assert people.groups is not None
        own = self._decide(people)
        answered = self._answers(people, own) if self.abstains else np.ones(len(people), dtype=bool)
        labels = self._labels(own).astype(object)
        labels[~answered] = None
        weights, names = read_weights(X, len(people), sample_weight), tuple(self.groups_.names)
        n_people = sums_by(people.groups, weights, len(names))
        n_answered = sums_by(people.groups, np.where(answered, weights, 0.0), len(names))
        return Decisions(labels, answered, Coverage(names, n_people, n_answered))

    def predict(self, X: Any) -> Any:
        """Each row's decision, in the labels of y. An abstention is None, and a warning then gives the coverage.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The rows, with the columns in ``required_columns_``. A dict of single values is one row.

        Returns
        -------
        ndarray of shape (n_rows,)
            The decisions. A Dask frame gives a lazy series with its index, and a Spark frame gives itself with the
            column ``decision`` added. An abstention is then a missing value.
        """
        if self.abstains and engine_of(X):
            check_is_fitted(self)
            decisions = in_workers(self, "predict", X, ["decision"], self.classes_, has_gaps=True)
            warn("This model may abstain. A missing decision must not be read as a rejection: count them by group.")
            return decisions
        return self._decide_and_warn(X, None).labels if self.abstains else super().predict(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows that get a decision, or NaN if none does.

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
            Among the people who get a decision, the share whose decision is their outcome.
        """
        require_memory("score", X)
        if not self.abstains:
            return super().score(X, y, sample_weight)
        decisions = self._decide_and_warn(X, sample_weight)
        return self._accuracy(X, y, decisions.labels, sample_weight, decisions.answered)

    def _decide_and_warn(self, X: Any, sample_weight: Any) -> Decisions:
        decisions = self.decide(X, sample_weight)
        if not decisions.answered.all():
            warn(f"{decisions.coverage} Those without a decision get None, which must not be read as a rejection.")
        return decisions


def can_abstain(model: object) -> bool:
    return isinstance(model, AbstainingClassifier) and model.abstains
