"""Adaptive sensitive reweighting: search for the way of weighting a learner's errors that leaves it fairest."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import Bounds, direct, minimize

from evenhand.core import Bools, Floats, InputError, check_choice, check_whole
from evenhand.metrics import GAPS, RATES, balanced_accuracy
from evenhand.models.base import (
    OBJECTIVES,
    ColumnSettings,
    Objective,
    People,
    Seed,
    TrainingData,
    checked_constraint,
    drawn_seed,
    is_collapsed,
    one_blas_thread,
    outcomes_compared,
)
from evenhand.models.fitting import Constraint, NarrowingClassifier, is_symmetric
from evenhand.models.inprocessing.constrained.objective import PenalizedLoss, logistic
from evenhand.models.learners import AnyLearner, LogisticLearner, prepare_learner

# For each constraint, the gap that the paper's search trades against accuracy.
_GAP_OF = {
    "equalized_odds": "equalized_odds_sum",
    "equalized_odds_sum": "equalized_odds_sum",
    "equal_opportunity": "equal_opportunity",
    "demographic_parity": "impact_ratio",
    "impact_ratio": "impact_ratio",
}
# The ranges of q for the groups with the higher and the lower base rate, then those of β.
_BOUNDS = Bounds([0.0, 0.0, 0.0, 0.0], [1.0, 1.0, 3.0, 3.0])
# Weights that move by less than this, as a root mean square, are not worth another fit.
_SETTLED = 1e-3


class _Fitted(NamedTuple):
    """A learner, with its probabilities and decisions for the training rows."""

    learner: AnyLearner
    probability: Floats
    decision: Bools


@dataclass(eq=False, repr=False, kw_only=True)
class AdaptiveReweightingClassifier(ColumnSettings, NarrowingClassifier):
    """A learner refitted with weights that follow its errors, differently by group. It guarantees no limit.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The column of X that holds the groups, by name or position. Several mean their intersection. Groups whose base
        rate is above the overall one share one weighting, and the rest share the other.
    use_sensitive : bool, default=False
        Whether those columns are features too. If so, the model needs them to predict.
    positive : label, default=None
        The positive label. By default, the greater of the two. Where the choice changes the model, text labels other
        than yes and no give a warning without it.
    codebook : Codebook, default=None
        The missing values, merges, bins and decimal mark by which X is read, in training and ever after.
    constraint : str, default="equalized_odds"
        With ``"equal_opportunity"``, ``"equalized_odds"`` or ``"equalized_odds_sum"``, the search maximises twice the
        objective less the gap (for equalized odds, the sum). With ``"demographic_parity"`` or ``"impact_ratio"``, the
        objective plus the impact ratio.
    objective : {"accuracy", "balanced_accuracy"}, default="accuracy"
        The paper's is ``"accuracy"``.
    estimator : classifier or {"lightgbm", "logistic", "naive_bayes"}, default=None
        It must take weights. By default ``"logistic"``, as in the paper. Any other is fitted from scratch up to a
        thousand times.
    max_evaluations : int, default=320
        About how many weightings to try.
    max_iter : int, default=4
        The most fits for each, counting the first, unweighted one.
    random_state : int, RandomState or None, default=0
        Seeds ``estimator``. Nothing else is random.

    Attributes
    ----------
    q_ : ndarray of shape (2,)
        The q chosen, for the groups with the higher base rate and then for the rest. A row with residual r weighs ``q
        exp(βr) + (1 − q) exp(−βr)`` in the first, and the same with −r in the second.
    beta_ : ndarray of shape (2,)
        The β chosen, in the same order.
    learner_ : object
        The learner that decides.
    n_iter_ : int
        The fits that led to it.

    References
    ----------
    E. Krasanakis, E. Spyromitros-Xioufis, S. Papadopoulos and Y. Kompatsiaris, "Adaptive Sensitive Reweighting to
    Mitigate Bias in Fairness-aware Classification", WWW 2018.

    Examples
    --------
    >>> import evenhand as eh
    >>> adult = eh.datasets.load_adult().drop("fnlwgt", "split").head(4000)
    >>> X, y = adult.drop("income"), adult["income"]
    >>> model = eh.AdaptiveReweightingClassifier("sex", positive=">50K", max_evaluations=20)
    >>> model = model.fit(X, y)
    >>> decisions = model.predict(X.drop("sex"))
    """

    constraint: Constraint = "equalized_odds"
    objective: Objective = "accuracy"
    estimator: Any = None
    max_evaluations: int = 320
    max_iter: int = 4
    random_state: Seed = 0

    q_: Floats = field(init=False)
    beta_: Floats = field(init=False)
    n_iter_: int = field(init=False)
    learner_: AnyLearner = field(init=False)

    supported_constraints = tuple(_GAP_OF)

    @property
    def _depends_on_positive(self) -> bool:
        return not is_symmetric(self._gap)

    @property
    def _gap(self) -> str:
        return _GAP_OF[checked_constraint(self.constraint, _GAP_OF)]

    def _check_settings(self) -> None:
        super()._check_settings()
        checked_constraint(self.constraint, _GAP_OF)
        check_choice("objective", self.objective, OBJECTIVES)
        check_whole("max_evaluations", self.max_evaluations, 1)
        check_whole("max_iter", self.max_iter, 2)

    def _needed_outcomes(self) -> tuple[bool, ...]:
        return outcomes_compared(self._gap)

    @property
    def _own_gap(self) -> str | None:
        return checked_constraint(self.constraint, self.supported_constraints)

    def _fit(self, data: TrainingData) -> None:
        seed = drawn_seed(self.random_state)
        template = prepare_learner(
            "logistic" if self.estimator is None else self.estimator, data.features, data.weights
        )
        if isinstance(template, LogisticLearner):
            data = data.distinct()
            with one_blas_thread():
                self._search(_logistic_refits(template, data), data)
            return
        inputs: Any = template.inputs(data.features)

        def fit(weights: Floats) -> _Fitted:
            learner = template.fit(inputs, data.outcome, weights, seed)
            probability = learner.chance(inputs)
            if not np.isfinite(probability).all():
                raise InputError("The estimator gives probabilities that are not numbers. Is a feature constant?")
            return _Fitted(learner, probability, learner.decide(inputs))

        self._search(fit, data)

    def _search(self, fit: Callable[[Floats], _Fitted], data: TrainingData) -> None:
        sizes = data.cell_sizes()
        is_higher = (sizes[:, 1] * sizes.sum() >= sizes[:, 1].sum() * sizes.sum(axis=1))[data.groups]
        plain = fit(data.weights)
        # The plain learner is the weighting with β = 0, on an edge that DIRECT never visits.
        best = (self._merit(plain.decision, data), plain.learner, np.array([0.5, 0.5, 0.0, 0.0]), 1)

        def loss(point: Floats) -> float:
            nonlocal best
            q, beta = np.where(is_higher, point[0], 1 - point[1]), np.where(is_higher, point[2], point[3])
            fitted, factors, n_fits = plain, np.ones(len(data)), 1
            while n_fits < self.max_iter:
                raised = np.exp(beta * (fitted.probability - data.outcome))
                previous, factors = factors, q * raised + (1 - q) / raised
                factors /= np.average(factors, weights=data.weights)
                if np.average((factors - previous) ** 2, weights=data.weights) < _SETTLED**2:
                    break
                fitted, n_fits = fit(data.weights * factors), n_fits + 1
            merit = self._merit(fitted.decision, data)
            if merit > best[0]:
                best = (merit, fitted.learner, point.copy(), n_fits)
            return -merit

        direct(loss, _BOUNDS, maxfun=self.max_evaluations, locally_biased=False)
        _, self.learner_, point, self.n_iter_ = best
        self.q_, self.beta_ = point[:2], point[2:]

    def _merit(self, decision: Bools, data: TrainingData) -> float:
        counts = data.counts(decision)
        overall = counts.sum(axis=0)
        score = (
            balanced_accuracy(overall) if self.objective == "balanced_accuracy" else RATES["accuracy"].value(overall)
        )
        gap = float(np.nan_to_num(GAPS[self._gap].value(counts)))
        merit = score + gap if self._gap == "impact_ratio" else 2 * score - gap
        # Giving everyone one decision has no gap, so it would often win. This puts it below every other model.
        if is_collapsed(RATES["selection_rate"].value(overall), data.base_rate):
            merit = merit - 4
        return round(float(merit), 12)

    def _probability(self, people: People) -> Floats:
        return self.learner_.chance(self.learner_.inputs(people.features))

    def _decide(self, people: People) -> Bools:
        return self.learner_.decide(self.learner_.inputs(people.features))


def _logistic_refits(template: LogisticLearner, data: TrainingData) -> Callable[[Floats], _Fitted]:
    """The built-in logistic regression, made quick to refit a thousand times with other weights.

    Each fit starts from the unweighted solution, in coordinates where the Hessian there is the identity. L-BFGS then
    needs about ten steps, each far cheaper than one of Newton's.
    """
    inputs, total = template.inputs(data.features), data.weights.sum()
    start = template.fit(inputs, data.outcome, data.weights).coefficients
    penalty = np.append(np.ones(len(start) - 1), 0.0) / total
    unweighted = PenalizedLoss(inputs, np.where(data.outcome, 1.0, -1.0), data.weights / total, penalty, logistic)
    basis = unweighted.basis(start)
    options: Any = {"gtol": 1e-4, "ftol": 0.0}

    def fit(weights: Floats) -> _Fitted:
        loss = replace(unweighted, shares=weights / total)
        move = minimize(loss.moved, np.zeros(len(start)), (start, basis), "L-BFGS-B", jac=True, options=options).x
        learner = replace(template, coefficients=start + basis @ move)
        probability = learner.chance(inputs)
        return _Fitted(learner, probability, probability > 0.5)

    return fit
