"""Logistic regression and a linear SVM under a fairness constraint."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
from scipy.special import expit
from sklearn.utils.validation import check_is_fitted

from evenhand.core import Bools, Floats, InputError, argument, argument_name, check_number, check_whole, joined, warn
from evenhand.models.base import DenseEncoder, People, TrainingData, is_collapsed, one_blas_thread, outcomes_compared
from evenhand.models.fitting import LimitedClassifier, NarrowingClassifier, fit_platt
from evenhand.models.inprocessing.constrained.objective import PenalizedLoss, RowLoss, logistic, squared_hinge
from evenhand.models.inprocessing.constrained.proxies import CovarianceProxy, margin, shortfall, soft_decision
from evenhand.models.inprocessing.constrained.search import loosest_bound, tightest_bound
from evenhand.models.inprocessing.constrained.solver import Solution, Solver
from evenhand.models.learners import as_people

# The blurs of the decision to try, as shares of the typical margin. A sharper one is truer, and harder to optimise.
# A tolerance of a few people is hit partly by luck, so the last two are further tries.
_BLURS = (0.1, 0.03, 0.01, 0.02, 0.005)


@dataclass(eq=False, repr=False, kw_only=True)
class ConstrainedLinearModel(LimitedClassifier, NarrowingClassifier):
    """A subclass names the loss. `ConstrainedLogisticRegression` describes the settings."""

    bound: float | None = None
    gamma: float | None = None
    C: float = 1.0
    max_iter: int = 200

    encoder_: DenseEncoder = field(init=False)
    coef_: Floats = field(init=False)
    intercept_: float = field(init=False)
    slope_: float = field(init=False)
    bound_: float = field(init=False)
    proxy_: Literal["margin", "shortfall", "decision"] = field(init=False)
    gap_: float | None = field(init=False)
    meets_tolerance_: bool | None = field(init=False)
    converged_: bool = field(init=False)
    n_iter_: int = field(init=False)

    _row_loss: ClassVar[RowLoss]

    def decision_function(self, X: Any) -> Floats:
        """Each row's margin: above 0 where the decision is ``classes_[1]``.

        Parameters
        ----------
        X : frame or array of shape (n_rows, n_columns)
            The rows, as for ``predict``.

        Returns
        -------
        ndarray of shape (n_rows,)
            The margins.
        """
        margins = self._margins(self._people(X))
        return margins if self._positive_is_last else -margins

    def coefficients(self) -> dict[str, float]:
        """The push towards the positive label of one standard deviation, or of a category against the commonest.

        Returns
        -------
        dict of str to float
            The coefficient of each encoded column, by name.
        """
        check_is_fitted(self)
        return dict(zip(self.encoder_.names, self.coef_.tolist(), strict=True))

    def _check_settings(self) -> None:
        super()._check_settings()
        given = [name for name in ("tolerance", "bound", "gamma") if getattr(self, name) is not None]
        if len(given) > 1:
            raise InputError(f"{joined(map(argument_name, given[:2]))} both say how tight the constraint is. Give one.")
        for name in given:
            check_number(name, getattr(self, name), 0)
        check_number("C", self.C, 0, strict=True)
        check_whole("max_iter", self.max_iter, 1)

    @property
    def _own_gap(self) -> str | None:
        """A tolerance is met, or has a warning of its own."""
        limit = self._problem().limit
        name = "demographic_parity" if limit.gap.is_floor else limit.constraint
        return name if self.meets_tolerance_ is None else None

    def _fit(self, data: TrainingData) -> None:
        # The search magnifies the last digit of any sum, so the rows are first put in an order of their own.
        with one_blas_thread():
            self._fit_distinct(data.distinct())

    def _fit_distinct(self, data: TrainingData) -> None:
        self.encoder_ = DenseEncoder.learn(data.features, data.weights, baseline=True)
        solver = Solver(self._objective(data), self.max_iter)
        among = outcomes_compared(self._problem().limit.constraint)
        proxy = CovarianceProxy(shortfall if among else margin, solver.objective.inputs, data, among)
        self.proxy_, self.meets_tolerance_ = "shortfall" if among else "margin", None
        if self.bound is not None:
            solution = solver.solve(proxy, float(self.bound), solver.free)
            if not solution.is_feasible:
                raise InputError(
                    f"The solver failed to meet {argument('bound', self.bound)} ({solution.failure}). "
                    f"Raise {argument_name('max_iter')} or the bound."
                )
        elif self.gamma is not None:
            solution = tightest_bound(solver, proxy, (1 + self.gamma) * solver.free.loss)
        else:
            solution = self._within_tolerance(solver, proxy, data)

        self.coef_, self.intercept_ = solution.coefficients[:-1], float(solution.coefficients[-1])
        self.slope_ = self._slope(solution.margins, data.outcome, solver.objective.shares * data.weights.sum())
        self.bound_, self.n_iter_, self.converged_ = solution.bound, solver.n_iter, not solution.failure
        self.gap_ = None if np.isnan(gap := self._real_gap(solution, data)) else gap
        if solution.failure:
            warn(
                f"The solver stopped before it converged ({solution.failure}), so a more accurate model may meet the "
                f"same constraint. Raise {argument_name('max_iter')}."
            )

    def _objective(self, data: TrainingData) -> PenalizedLoss:
        shares = data.weights / data.weights.sum()
        if self.objective == "balanced_accuracy":
            shares = shares / (2 * np.where(data.outcome, data.base_rate, 1 - data.base_rate))
        penalty = np.append(
            np.full(len(self.encoder_.names), 1 / (self.C * as_people(data.weights, len(data)).sum())), 0.0
        )
        signs = np.where(data.outcome, 1.0, -1.0)
        return PenalizedLoss(self.encoder_.sparse(data.features), signs, shares, penalty, type(self)._row_loss)

    def _real_gap(self, solution: Solution, data: TrainingData) -> float:
        return float(self._problem().limit.gap.value(data.counts(solution.margins > 0), bool(self.adverse)))

    def _within_tolerance(self, solver: Solver, proxy: CovarianceProxy, data: TrainingData) -> Solution:
        limit = self._problem().limit
        among = outcomes_compared(limit.constraint)

        def collapsed(solution: Solution) -> bool:
            return bool(is_collapsed(float(np.average(solution.margins > 0, weights=data.weights)), data.base_rate))

        may_collapse = collapsed(solver.free)

        def excess(solution: Solution) -> float:
            # Giving everyone one decision meets any limit, and is no answer.
            is_useless = solver.has_strayed(solution) or (collapsed(solution) and not may_collapse)
            return np.inf if is_useless else limit.excess(self._real_gap(solution, data))

        if excess(solver.free) <= 0:
            self.meets_tolerance_ = True
            return solver.free
        best = loosest_bound(solver, proxy, excess)
        # Equal means need not give equal rates, so even a bound of 0 can leave a gap.
        typical = float(np.average(np.abs(solver.free.margins), weights=data.weights))
        for blur in _BLURS:
            if excess(best) <= 0 or not typical:
                break
            closer = CovarianceProxy(soft_decision(blur * typical), solver.objective.inputs, data, among)
            if excess(found := loosest_bound(solver, closer, excess)) < excess(best):
                best, self.proxy_ = found, "decision"
        self.meets_tolerance_ = excess(best) <= 0
        if not self.meets_tolerance_:
            value = self._real_gap(best, data)
            warn(
                f"No bound gives {limit.constraint} within {argument('tolerance', limit.tolerance)} without giving "
                "nearly everyone the same decision. The model has the nearest found, "
                f"{'undefined' if np.isnan(value) else f'{value:.4g}'}. Loosen the tolerance, merge small groups, or "
                "use ThresholdClassifier."
            )
        return best

    def _slope(self, margins: Floats, outcome: Bools, weights: Floats) -> float:
        """The log odds of a positive outcome for each unit of margin."""
        return 1.0

    def _margins(self, people: People) -> Floats:
        return self.encoder_.sparse(people.features) @ np.append(self.coef_, self.intercept_)

    def _probability(self, people: People) -> Floats:
        return expit(self.slope_ * self._margins(people))


class ConstrainedLogisticRegression(ConstrainedLinearModel):
    """Logistic regression with a bound on how its margins vary with the group. It needs no attribute to predict.

    For demographic parity and the impact ratio, the bound is on the covariance of each group with the margin. For
    equal opportunity and equalized odds, it is on the covariance with how far errors fall on the wrong side. Give one
    of ``tolerance``, ``bound`` and ``gamma``. After fitting, ``gap_`` is the real gap on the training rows.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The column of X that holds the groups, by name or position. Several mean their intersection.
    use_sensitive : bool, default=False
        Whether those columns are features too. If so, the model needs them to predict.
    positive : label, default=None
        The positive label. By default, the greater of the two. Where the choice changes the model, text labels other
        than yes and no give a warning without it.
    codebook : Codebook, default=None
        The missing values, merges, bins and decimal mark by which X is read, in training and ever after.
    constraint : str, default="demographic_parity"
        The gap to limit, as an audit names it: ``"demographic_parity"``, ``"impact_ratio"``, ``"equal_opportunity"``,
        ``"equalized_odds"``, ``"equalized_odds_sum"`` or ``"false_positive_rate_parity"``.
    tolerance : float, default=None
        The limit on the real gap: by default 0.01, or a floor of 0.8 for the impact ratio. The loosest bound that meets
        it on the training rows becomes ``bound_``. If none does, the covariance with a smoothed decision is bounded
        instead (``proxy_``). If that fails too, there is a warning and ``meets_tolerance_`` is False.
    objective : {"accuracy", "balanced_accuracy"}, default="accuracy"
        ``"balanced_accuracy"`` gives each outcome half of the weight in the loss.
    adverse : bool, default=False
        Whether a positive decision harms. The impact ratio then compares the rates of being spared.
    bound : float, default=None
        The papers' c: the limit on each covariance.
    gamma : float, default=None
        The papers' γ: take the tightest bound whose loss is at most ``1 + gamma`` times the least.
    C : float, default=1.0
        The inverse strength of the ridge penalty, as in scikit-learn. Numbers are standardised first.
    max_iter : int, default=200
        The most iterations of each solve. One that stops early gives a warning and ``converged_`` False.

    Attributes
    ----------
    gap_ : float or None
        The real gap on the training rows.
    meets_tolerance_ : bool or None
        Whether that is inside ``tolerance``. None with ``bound`` or ``gamma``.
    bound_ : float
        The bound on the covariances that was used.
    converged_ : bool
        Whether the solver converged.

    References
    ----------
    M. B. Zafar, I. Valera, M. Gomez Rodriguez and K. P. Gummadi, "Fairness constraints: mechanisms for fair
    classification", AISTATS 2017, and "Fairness beyond disparate treatment and disparate impact", WWW 2017.

    Examples
    --------
    >>> import evenhand as eh
    >>> adult = eh.datasets.load_adult().drop("fnlwgt", "split").head(4000)
    >>> X, y = adult.drop("income"), adult["income"]
    >>> model = eh.ConstrainedLogisticRegression("sex", positive=">50K", tolerance=0.05)
    >>> model = model.fit(X, y)
    >>> model.meets_tolerance_
    True
    """

    _row_loss = logistic


class ConstrainedLinearSVC(ConstrainedLinearModel):
    """A linear SVM with the constraints and settings of `ConstrainedLogisticRegression`.

    The loss is the squared hinge, as in scikit-learn's ``LinearSVC``. Probabilities come from Platt's scaling.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The column of X that holds the groups, by name or position. Several mean their intersection.
    use_sensitive : bool, default=False
        Whether those columns are features too. If so, the model needs them to predict.
    positive : label, default=None
        The positive label. By default, the greater of the two. Where the choice changes the model, text labels other
        than yes and no give a warning without it.
    codebook : Codebook, default=None
        The missing values, merges, bins and decimal mark by which X is read, in training and ever after.
    constraint : str, default="demographic_parity"
        The gap to limit, as an audit names it: ``"demographic_parity"``, ``"impact_ratio"``, ``"equal_opportunity"``,
        ``"equalized_odds"``, ``"equalized_odds_sum"`` or ``"false_positive_rate_parity"``.
    tolerance : float, default=None
        The limit on the real gap: by default 0.01, or a floor of 0.8 for the impact ratio. The loosest bound that meets
        it on the training rows becomes ``bound_``. If none does, the covariance with a smoothed decision is bounded
        instead (``proxy_``). If that fails too, there is a warning and ``meets_tolerance_`` is False.
    objective : {"accuracy", "balanced_accuracy"}, default="accuracy"
        ``"balanced_accuracy"`` gives each outcome half of the weight in the loss.
    adverse : bool, default=False
        Whether a positive decision harms. The impact ratio then compares the rates of being spared.
    bound : float, default=None
        The papers' c: the limit on each covariance.
    gamma : float, default=None
        The papers' γ: take the tightest bound whose loss is at most ``1 + gamma`` times the least.
    C : float, default=1.0
        The inverse strength of the ridge penalty, as in scikit-learn. Numbers are standardised first.
    max_iter : int, default=200
        The most iterations of each solve. One that stops early gives a warning and ``converged_`` False.

    Attributes
    ----------
    gap_ : float or None
        The real gap on the training rows.
    meets_tolerance_ : bool or None
        Whether that is inside ``tolerance``. None with ``bound`` or ``gamma``.
    bound_ : float
        The bound on the covariances that was used.
    converged_ : bool
        Whether the solver converged.

    Examples
    --------
    >>> import evenhand as eh
    >>> adult = eh.datasets.load_adult().drop("fnlwgt", "split").head(4000)
    >>> X, y = adult.drop("income"), adult["income"]
    >>> model = eh.ConstrainedLinearSVC("sex", positive=">50K", tolerance=0.05)
    >>> model = model.fit(X, y)
    >>> model.meets_tolerance_
    True
    """

    _row_loss = squared_hinge

    def _slope(self, margins: Floats, outcome: Bools, weights: Floats) -> float:
        # No intercept, so that the probability is above a half exactly where the decision is positive.
        return fit_platt(margins, outcome, weights, intercept=False)[0]
