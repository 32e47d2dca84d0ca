"""A regressor whose predictions differ between groups by no more than a limit.

A model that memorises gives its training rows other predictions than it gives new people, so the correction is set on
rows that the model did not learn from:

- A mean is linear. The folds' models therefore have, as their average, the gap that they have out of fold. Every row
  serves, and that average is the model.
- A distribution is not: an average of models is narrower than each. So there is one model, and rows are held out.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast

import numpy as np

from evenhand.core import (
    Floats,
    InputError,
    Ints,
    argument,
    check_choice,
    check_number,
    check_whole,
    joined,
    listing,
    sums_by,
    warn,
)
from evenhand.data import Codebook, WeightKind, advice_on_counts, group_label
from evenhand.metrics import Estimate
from evenhand.models.amounts.barycenter import QuantileMap
from evenhand.models.amounts.caveats import warn_about_accuracy, warn_about_gap
from evenhand.models.amounts.distances import AMOUNT_GAPS, GroupedAmounts
from evenhand.models.amounts.membership import Membership
from evenhand.models.amounts.regressions import AnyRegression, prepare_regression
from evenhand.models.amounts.shift import MeanShift
from evenhand.models.base import AmountData, AttributeUse, BaseRegressor, Columns, People, Seed, drawn_seed
from evenhand.models.fitting import broken_monotony, take_rows
from evenhand.models.fitting.folds import split_people
from evenhand.models.learners import is_monotone


@dataclass(kw_only=True, eq=False, repr=False)
class FairRegressor(BaseRegressor):
    """Predicts an amount, with the groups' means or whole distributions within a limit of one another.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The columns of X that hold the groups. Several mean their intersection.
    estimator : regressor or {"lightgbm", "linear"}, default=None
        A scikit-learn regressor, or the name of a built-in one. By default, LightGBM.
    constraint : {"mean_gap", "distribution"}, default="mean_gap"
        What is limited: the widest gap between two groups' mean predictions, or the widest Wasserstein distance
        between their distributions. The second needs ``use_sensitive=True``.
    tolerance : float, default=0
        The limit, in the outcome's units.
    use_sensitive : bool, default=False
        Whether the model reads the group to predict. Otherwise it infers the group from the other columns.
    group_estimator : classifier or {"lightgbm", "logistic", "naive_bayes"}, default=None
        What infers the group, without ``use_sensitive``. By default, LightGBM.
    n_splits : int, default=5
        For the mean gap, the number of folds. The prediction is the mean of their models.
    validation_fraction : float, default=0.4
        For distributions, the share of the rows that set the correction. The estimator learns from the others.
    cluster : str, default=None
        A column of X whose rows are not independent where they share a value. It is no feature.
    weight_kind : {"count", "survey"}, default=None
        Whether a weight is how many people a row is, or how many it represents, as by default.
    random_state : int, RandomState or None, default=0
        Seeds the split and the estimators.
    codebook : Codebook, default=None
        The missing values, merges, bins and decimal mark by which X is read, in `fit` and ever after.

    Attributes
    ----------
    gaps_ : dict
        ``{attribute: {constraint: Estimate}}``: the gap on rows that the estimator did not see, with a 95% interval
        for new people. ``gap_`` is its value alone.
    uncorrected_gap_ : float
        The same gap before the correction.
    rmse_, uncorrected_rmse_ : float
        The root mean squared error on those rows, after the correction and before.
    attribute_use_ : {"uses", "infers", "ignores"}
        How it treats the group at prediction. It ignores it where it may not read it and needs no correction.

    Examples
    --------
    >>> import evenhand as eh
    >>> X = {"sex": ["F"] * 50 + ["M"] * 50, "years": [*range(50), *range(10, 60)]}
    >>> pay = [100 * years for years in X["years"]]
    >>> model = eh.FairRegressor("sex", estimator="linear", tolerance=200, use_sensitive=True).fit(X, pay)
    >>> round(model.uncorrected_gap_), round(model.gap_)
    (1000, 200)
    >>> model.predict({"sex": ["F", "M"], "years": [20, 30]}).round().tolist()
    [2400.0, 2600.0]
    """

    sensitive: Columns = field(default=None, kw_only=False)
    estimator: Any = None
    constraint: Literal["mean_gap", "distribution"] = "mean_gap"
    tolerance: float = 0
    use_sensitive: bool = False
    group_estimator: Any = None
    n_splits: int = 5
    validation_fraction: float = 0.4
    cluster: str | None = None
    weight_kind: WeightKind | None = None
    random_state: Seed = 0
    codebook: Codebook | None = None

    regressions_: tuple[AnyRegression, ...] = field(init=False)
    membership_: Membership | None = field(init=False)
    correction_: MeanShift | QuantileMap = field(init=False)
    gaps_: dict[str, dict[str, Estimate]] = field(init=False)
    uncorrected_gap_: float = field(init=False)
    rmse_: float = field(init=False)
    uncorrected_rmse_: float = field(init=False)

    @property
    def gap_(self) -> float:
        """The value of the one gap in ``gaps_``."""
        (gap,) = (gap for gaps in self.gaps_.values() for gap in gaps.values())
        return gap.value or 0.0

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("constraint", self.constraint, AMOUNT_GAPS)
        check_number("tolerance", self.tolerance, 0)
        check_whole("n_splits", self.n_splits, 2)
        check_number("validation_fraction", self.validation_fraction, 0, 1, strict=True)
        if self.constraint == "distribution" and not self.use_sensitive:
            raise InputError(
                "To give groups one distribution, each person is moved by their rank within their own group, so the "
                f"model must read the group to predict. Allow that with {argument('use_sensitive', True)}, or use "
                f"{argument('constraint', 'mean_gap')}, which can do without it."
            )

    def _attribute_use(self) -> AttributeUse:
        return "uses" if self.use_sensitive else "infers"

    @property
    def _splits_rows(self) -> bool:
        return True

    def _fit(self, data: AmountData) -> None:
        seed = drawn_seed(self.random_state)
        unseen, fold, predictions = self._fit_regressions(data, seed)
        before = GroupedAmounts(predictions, unseen.groups, unseen.weights, unseen.sampling)
        after = replace(before, values=self._fit_correction(before, unseen, fold, seed))

        gap = after.estimate(self.constraint)
        self.gaps_ = {group_label(self.sensitive_columns_): {self.constraint: gap}}
        self.uncorrected_gap_ = before.gap(self.constraint)
        constant = np.average(unseen.amounts, weights=unseen.weights)
        self.rmse_, self.uncorrected_rmse_, spread = (
            float(np.sqrt(np.average((values - unseen.amounts) ** 2, weights=unseen.weights)))
            for values in (after.values, before.values, constant)
        )
        warn_about_gap(after, data.group_names, self.constraint, self.tolerance, gap)
        errors = self.rmse_, self.uncorrected_rmse_
        warn_about_accuracy(*(1 - (error / spread) ** 2 if np.ptp(unseen.amounts) else 0.0 for error in errors))

    def _check_fit(self, data: AmountData) -> None:
        """Its accuracy has been judged already, on unseen rows."""
        is_at_risk = not self.use_sensitive and is_monotone(self.estimator)
        if is_at_risk and (broken := broken_monotony(data, self._uncorrected, self._amount)):
            warn(
                "The estimator has monotone constraints, but the correction is not bound by them. Some predictions go "
                f"against its own along {joined(broken)}. With {argument('use_sensitive', True)} the correction keeps "
                "each group's order."
            )

    def _fit_regressions(self, data: AmountData, seed: int) -> tuple[AmountData, Ints, Floats]:
        """The rows that some model did not see, with the fold and that model's prediction of each."""
        is_crossed, share = self.constraint == "mean_gap", self.validation_fraction
        folds = split_people(data, [1] * self.n_splits if is_crossed else [1 - share, share], seed)
        data, fold = cast(AmountData, folds.data), folds.fold
        _require_two_parts(data, fold)
        regression = prepare_regression(self.estimator, data.features, data.weights)
        inputs, predictions, fitted = regression.inputs(data.features), np.full(len(data), np.nan), []
        for part in np.unique(fold) if is_crossed else [1]:
            train, held = np.flatnonzero(fold != part), np.flatnonzero(fold == part)
            fitted.append(regression.fit(take_rows(inputs, train), data.amounts[train], data.weights[train], seed))
            predictions[held] = fitted[-1].predict(take_rows(inputs, held))
        self.regressions_ = tuple(fitted)
        unseen = np.flatnonzero(~np.isnan(predictions))
        return data.take(unseen), fold[unseen], predictions[unseen]

    def _fit_correction(self, sample: GroupedAmounts, data: AmountData, fold: Ints, seed: int) -> Floats:
        """The sample's predictions once they are corrected."""
        self.membership_, scores = None, None
        if self.constraint == "distribution":
            self.correction_ = QuantileMap.within(sample, self.tolerance)
        elif self.use_sensitive:
            self.correction_ = MeanShift.of_known_groups(sample, self.tolerance)
        else:
            membership, scores = Membership.fit(self.group_estimator, data, fold, seed)
            self.correction_ = MeanShift.of_estimated_groups(sample, scores, self.tolerance)
            if self.correction_.coefficients.any():
                self.membership_ = membership
            else:
                self.attribute_use_ = "ignores"
        return self._corrected(sample.values, data.groups if self.use_sensitive else None, scores)

    def _uncorrected(self, people: People) -> Floats:
        inputs = self.regressions_[0].inputs(people.features)
        return cast(Floats, sum(each.predict(inputs) for each in self.regressions_) / len(self.regressions_))

    def _amount(self, people: People) -> Floats:
        scores = None if self.membership_ is None else self.membership_.scores(people.features)
        return self._corrected(self._uncorrected(people), people.groups if self.use_sensitive else None, scores)

    def _corrected(self, predictions: Floats, groups: Ints | None, scores: Floats | None) -> Floats:
        correction = self.correction_
        if isinstance(correction, QuantileMap):
            return correction.apply(predictions, cast(Ints, groups))
        if groups is not None:
            return predictions + correction.coefficients[groups]
        return correction.apply(predictions, np.zeros((len(predictions), 1)) if scores is None else scores)

    def _check_state(self) -> None:
        super()._check_state()
        correction = self.correction_
        n_groups = len(correction.knots if isinstance(correction, QuantileMap) else correction.coefficients)
        if self.attribute_use_ == "uses" and n_groups != len(self.groups_.keys):
            raise ValueError("its correction does not match its groups")


def _require_two_parts(data: AmountData, fold: Ints) -> None:
    """A group that lies in one part is either never learnt from or never checked."""
    parts = sum((sums_by(data.groups, data.weights * (fold == k), data.n_groups) > 0) for k in np.unique(fold))
    if len(short := np.array(data.group_names)[np.less(parts, 2)]):
        raise InputError(
            f"There are too few {'rows' if data.sampling.clusters is None else 'clusters'} of {listing(short)} to hold "
            f"some out. Add rows, or merge small groups.{advice_on_counts(data.sampling.is_survey)}"
        )
