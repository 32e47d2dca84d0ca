"""People as mixtures of a few prototypes that all groups use alike."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from evenhand.core import Floats, InputError, argument_name, check_number, check_whole, warn
from evenhand.models.base import (
    BaseRepresentation,
    DenseEncoder,
    People,
    TrainingData,
    checked_constraint,
    drawn_seed,
    made_up,
    one_blas_thread,
)
from evenhand.models.fitting import NarrowingClassifier
from evenhand.models.preprocessing.representation.loss import Loss, Losses, memberships
from evenhand.models.preprocessing.representation.search import best_prototypes

# A representation has collapsed when its predictions remove under this share of a constant's log loss.
_LEAST_SKILL = 0.01


@dataclass(kw_only=True, eq=False, repr=False)
class LearnedFairRepresentation(BaseRepresentation, NarrowingClassifier):
    """A transformer and a classifier: each person becomes a mixture of prototypes, whose means match across groups.

    Equal mean mixtures give equal mean scores. They guarantee no limit on the gap in decisions, and do not stop
    another model from recovering the group from the mixtures.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The columns of X that hold the groups, by name or position. Several mean their intersection.
    use_sensitive : bool, default=False
        Whether the sensitive columns are features too.
    positive : label, default=None
        The positive label. By default, the one that means yes, and otherwise the one that sorts last.
    constraint : {"demographic_parity", "equal_opportunity", "equalized_odds"}, default="demographic_parity"
        Whose mixtures are to match: everyone's, the positives', or the positives' and the negatives'.
    n_prototypes : int, default=10
        The number of prototypes, which is the number of columns that `transform` gives.
    parity_weight : float, default=50.0
        The weight of the difference between the groups' mean mixtures.
    reconstruction_weight : float, default=0.01
        The weight of the mean squared error of the features, as rebuilt from the mixtures.
    prediction_weight : float, default=1.0
        The weight of the mean log loss of the outcome.
    n_init : int, default=3
        The number of random starts.
    max_iter : int, default=200
        The L-BFGS iterations that the best start gets. The loss is not convex, and falls slowly beyond the default.
    random_state : int, RandomState or None, default=0
        Seeds the starts.
    codebook : Codebook, default=None
        The missing values, merges, bins and decimal mark by which X is read, in `fit` and ever after.

    Attributes
    ----------
    losses_ : dict
        The three losses, unweighted, at the end of the fit.

    References
    ----------
    R. Zemel, Y. Wu, K. Swersky, T. Pitassi and C. Dwork, "Learning fair representations", ICML 2013.

    Examples
    --------
    >>> import evenhand as eh
    >>> X = {"sex": ["F", "M"] * 20, "years": list(range(40))}
    >>> y = ["no"] * 20 + ["yes"] * 20
    >>> model = eh.LearnedFairRepresentation("sex", n_prototypes=3, parity_weight=1).fit(X, y)
    >>> model.transform(X).shape
    (40, 3)
    """

    n_prototypes: int = 10
    parity_weight: float = 50.0
    reconstruction_weight: float = 0.01
    prediction_weight: float = 1.0
    n_init: int = 3
    max_iter: int = 200

    positions_: Floats = field(init=False)
    chances_: Floats = field(init=False)
    centers_: Floats = field(init=False)
    shares_: Floats = field(init=False)
    losses_: dict[str, float] = field(init=False)
    n_iter_: int = field(init=False)

    def transform(self, X: Any) -> Floats:
        """Each row's share in each prototype. The shares of a row add up to 1.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The rows, with the columns in ``required_columns_``. A dict of single values is one row.

        Returns
        -------
        ndarray of shape (n_rows, n_prototypes)
            The shares.
        """
        return self._memberships(self._people(X)).T

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """The names of the columns that `transform` gives.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Not used. It is there for scikit-learn's Pipelines.

        Returns
        -------
        ndarray of str
            The names.
        """
        check_is_fitted(self)
        return np.array([f"prototype_{k}" for k in range(len(self.chances_))], dtype=object)

    def prototypes(self) -> pl.DataFrame:
        """One row for each prototype, describing its average member in the original columns.

        Returns
        -------
        polars.DataFrame
            ``(share)`` is the share of people that a prototype holds, and ``(chance)`` the probability of the positive
            label that it gives. A category is the commonest among the members.
        """
        check_is_fitted(self)
        members = made_up(self.schema_, self.encoder_.inverse_transform(self.centers_)).source.native()
        summary = {"(prototype)": self.get_feature_names_out().tolist(), "(share)": self.shares_}
        return pl.DataFrame(summary | {"(chance)": self.chances_}).hstack(members)

    def _check_settings(self) -> None:
        super()._check_settings()
        check_whole("n_prototypes", self.n_prototypes, 2, 1000)
        check_whole("n_init", self.n_init, 1)
        check_whole("max_iter", self.max_iter, 1)
        for name in Losses._fields:
            check_number(f"{name}_weight", getattr(self, f"{name}_weight"), 0)
        if not self.prediction_weight:
            raise InputError(f"{argument_name('prediction_weight')} must be above 0, or the outcome is not learnt.")

    @property
    def _own_gap(self) -> str | None:
        return checked_constraint(self.constraint, self.supported_constraints)

    def _fit(self, data: TrainingData) -> None:
        # The search magnifies the last digit of any sum, so the rows are first put in an order of their own.
        data, seed = data.distinct(), drawn_seed(self.random_state)
        self.encoder_ = DenseEncoder.learn(data.features, data.weights)
        weights = Losses(self.parity_weight, self.reconstruction_weight, self.prediction_weight)
        loss = Loss(self.encoder_.sparse(data.features, intercept=False), data, self._outcomes_compared(), weights)
        with one_blas_thread():
            parameters, self.n_iter_ = best_prototypes(loss, data, self.n_prototypes, self.n_init, self.max_iter, seed)
            self.losses_ = loss.terms(parameters)[0]._asdict()
        self.chances_, self.positions_ = loss.unpack(parameters)
        people = memberships(loss.inputs, self.positions_) * data.weights
        self.shares_ = people.sum(axis=1) / people.sum()
        self.centers_ = people @ loss.inputs / np.maximum(people.sum(axis=1, keepdims=True), np.finfo(float).tiny)
        self._warn_if_uninformative(data.base_rate)

    def _warn_if_uninformative(self, base_rate: float) -> None:
        constant_loss = -base_rate * np.log(base_rate) - (1 - base_rate) * np.log1p(-base_rate)
        if self.losses_["prediction"] > (1 - _LEAST_SKILL) * constant_loss:
            warn(
                "The representation has collapsed: it predicts the outcome no better than a constant, so its parity "
                f"means nothing. Lower {argument_name('parity_weight')}, or add features that bear on the outcome."
            )

    def _memberships(self, people: People) -> Floats:
        return memberships(self.encoder_.sparse(people.features, intercept=False), self.positions_)

    def _probability(self, people: People) -> Floats:
        return self.chances_ @ self._memberships(people)
