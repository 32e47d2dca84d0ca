"""The most accurate model inside limits that hold on new people."""

import warnings
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from evenhand.core import (
    Bools,
    Floats,
    InputError,
    argument,
    argument_name,
    check_flag,
    joined,
    recorded_warnings,
    warn,
)
from evenhand.data import DataTable
from evenhand.models.base import AttributeUse, People, TrainingData, one_blas_thread, outcomes_compared
from evenhand.models.fair.base import MAX_GROUPS, SeveralLimitsClassifier
from evenhand.models.fair.curve import Curve
from evenhand.models.fair.given import GivenOutcome
from evenhand.models.fair.joint import JointModel
from evenhand.models.fair.search import MultiplierSearch, scores
from evenhand.models.fair.single import imitations
from evenhand.models.fair.task import FitTask
from evenhand.models.fitting import BinaryModel, HeldOutTest, broken_monotony
from evenhand.models.learners import AnyLearner, PrefitModel, check_score_column, is_fitted_model, is_monotone

# Candidates between exact parity and the limit: for the test, and for single models, which each cost fits.
_TESTED, _DISTILLED = 8, 3
# With more people than this, three folds lose little against five.
_MANY = 10_000


@dataclass(eq=False, repr=False, kw_only=True)
class FairClassifier(SeveralLimitsClassifier):
    """The most accurate deterministic rule inside limits on gaps. It needs no attribute at prediction.

    It estimates P(group, outcome | x), and accepts a person where the expected utility outweighs what that is
    expected to add to the gaps. The trade-off is set against the true groups, on the rates to expect of new people.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The column of X that holds the groups, by name or position. For several, see ``intersections``.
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
        The limit on that gap: by default 0.01, or a floor of 0.8 for the impact ratio. 0, or a ratio of 1, is exact
        parity.
    objective : {"accuracy", "balanced_accuracy"}, default="accuracy"
        ``"balanced_accuracy"`` divides the cost of each error by the number who could suffer it.
    adverse : bool, default=False
        Whether a positive decision harms. The impact ratio then compares the rates of being spared.
    false_positive_cost : float, default=1.0
        The cost of accepting someone whose outcome is negative.
    false_negative_cost : float, default=1.0
        The cost of rejecting someone whose outcome is positive.
    random_state : int, RandomState or None, default=0
        Seeds the folds, the rows set aside, and ``estimator``.
    limits : dict, default=None
        Several limits, in place of ``constraint`` and ``tolerance``: ``{"demographic_parity": 0.05, ...}`` for every
        attribute, or ``{"sex": {...}, "race": {...}}`` for each on its own.
    intersections : bool, default=None
        Whether limits hold on the intersection of several sensitive columns, or on each column on its own. By default
        the intersection, unless ``limits`` names the columns.
    selection_rate : float, default=None
        Give this share of people the positive decision, by a threshold that the fit fixes.
    confidence : float, default=None
        Set rows aside, and certify at this level that every limit holds for new rows from the same population.
    cluster : str or int, default=None
        A column of X whose rows are not independent where they share a value, such as a customer's ID. The folds and
        the certificate keep each cluster whole. It is no feature, and is not needed to predict.
    weight_kind : {"count", "survey"}, default=None
        With ``"count"``, a weight is so many independent people, and equal rows are different people. Otherwise a
        weighted row is one draw, and so is a row with its copies.
    estimator : classifier or {"lightgbm", "logistic", "naive_bayes"}, default=None
        Any classifier or Pipeline that gives probabilities. By default, LightGBM.
    single_model : bool, default=False
        Fit one ordinary model to imitate the rule, so that no estimate of anyone's group is made at prediction.
    prefit : bool, default=False
        Whether ``estimator`` is fitted already, on other rows than these. A frozen model or a bare booster is.
    score_column : str or int, default=None
        A column of X that holds the scores to correct, in place of an estimator. A higher score speaks for the positive
        label. LightGBM estimates the groups from all the features.

    Attributes
    ----------
    gaps_ : dict
        ``{attribute: {gap: Estimate}}``: each limited gap as this model is expected to have it among new people, with a
        95% interval that allows for the tuning.
    gap_ : float
        The value of the first of those.
    certified_ : bool
        Whether the limits are guaranteed.
    certificate_ : Certificate
        The ``reason`` for that, and the ``rows_needed``.
    curve_ : Curve
        Every trade-off that the fit found: see its ``to_frame()`` and ``plot()``, and `with_tolerance`.

    Examples
    --------
    >>> import evenhand as eh
    >>> adult = eh.datasets.load_adult().drop("fnlwgt", "split").head(4000)
    >>> X, y = adult.drop("income"), adult["income"]
    >>> model = eh.FairClassifier("sex", positive=">50K", tolerance=0.05)
    >>> model = model.fit(X, y)
    >>> model.gap_ <= 0.05
    True
    >>> decisions = model.predict(X.drop("sex"))
    """

    estimator: Any = None
    single_model: bool = False
    prefit: bool = False
    score_column: str | int | None = None

    evidence_: JointModel | None = field(init=False)
    single_: tuple[AnyLearner, BinaryModel] | None = field(init=False)
    curve_: Curve = field(init=False)
    tests_: tuple[HeldOutTest, ...] = field(init=False)
    score_columns_: list[str] = field(init=False)
    rule_: int = field(init=False)
    gap_: float = field(init=False)

    _intersects = True

    def outcome_proba(self, X: Any) -> Floats:
        """Each row's calibrated probability of each outcome, without the correction for the limits.

        Parameters
        ----------
        X : DataFrame, array, dict or list of dicts
            The rows, with the columns in ``required_columns_``. A dict of single values is one row.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The probabilities, in the order of ``classes_``.
        """
        people = self._people(X)
        if self.evidence_ is None:
            raise InputError(f"With {argument('single_model', True)}, no model of the outcome is kept.")
        probability = self.evidence_.outcome(people)
        return self._probabilities(1 - probability if self.spares_ else probability)

    def with_tolerance(self, tolerance: float) -> Self:
        """A fitted copy at another point of the curve, with no refit.

        A certificate holds for a limit that was chosen without looking at other limits' certificates.

        Parameters
        ----------
        tolerance : float
            The new limit on the same gap.

        Returns
        -------
        FairClassifier
            The copy, with its own ``gaps_`` and ``certificate_``.
        """
        check_is_fitted(self)
        if self.single_ is not None:
            raise InputError(
                f"With {argument('single_model', True)}, a model imitates one point of the curve. Fit it again with "
                "the new tolerance."
            )
        if len(self.curve_.limits) > 1:
            raise InputError("This model has several limits. Fit it again with the new ones.")
        other = copy(self).set_params(limits=None, constraint=self.curve_.limits[0].name, tolerance=tolerance)
        if (column := self._stated()[0][0]) is not None:
            other.set_params(limits={column: {other.constraint: tolerance}}, constraint=self.constraint, tolerance=None)
        vars(other).pop("held_out_", None)
        other.curve_ = self.curve_.with_tolerance(other._limits()[0].tolerance)
        plain = self.curve_.counts[np.argmax(self.curve_.gains)]
        with recorded_warnings() as outdated, warnings.catch_warnings(action="ignore"):
            copy(self)._choose(plain)
        with recorded_warnings() as caveats:
            other._choose(plain)
        if self.caveats_ is not None:
            other.caveats_ = [text for text in self.caveats_ if text not in outdated] + caveats
        return other

    @property
    def tested_counts_(self) -> Floats | None:
        """Each rule's confusion counts on the rows set aside, if any were, in the groups of the first limit."""
        return self.tests_[0].counts if self.tests_ else None

    @property
    def _depends_on_positive(self) -> bool:
        return self.score_column is not None or super()._depends_on_positive

    def _check_settings(self) -> None:
        super()._check_settings()
        check_flag("single_model", self.single_model)
        check_flag("prefit", self.prefit)
        check_score_column(self.score_column, self.estimator)
        if self.single_model and self.selection_rate is not None:
            raise InputError(
                f"With {argument('single_model', True)} there is no threshold to fix a volume by. Use "
                "FairBoostingClassifier, which is one model too."
            )

    def _note_columns(self, table: DataTable) -> None:
        super()._note_columns(table)
        self.score_columns_ = table.find(self.score_column)
        if any(name in self.sensitive_columns_ or name not in self.required_columns_ for name in self.score_columns_):
            raise InputError(
                f"{argument_name('score_column')} names the column of groups or clusters. A column plays only one part."
            )

    @property
    def _is_prefit(self) -> bool:
        return self.prefit or is_fitted_model(self.estimator)

    def _attribute_use(self) -> AttributeUse:
        return "uses" if self.use_sensitive else "ignores" if self.single_model else "infers"

    def _labels_taught(self) -> list[Any]:
        labels = [] if self._is_prefit else super()._labels_taught()
        return labels[::-1] if self._spares else labels

    def _fit(self, data: TrainingData) -> None:
        if data.n_groups > MAX_GROUPS:
            raise InputError(
                f"The sensitive columns have {data.n_groups:,} intersections, and the limit is {MAX_GROUPS}. "
                "Merge small groups, or use FairBoostingClassifier."
            )
        task = self._task(data, 3 if max(len(data), data.weights.sum()) > _MANY else 5)
        outcomes = {outcome for limit in task.limits for outcome in outcomes_compared(limit.constraint)}
        # A selection rate counts both outcomes, so beside a rate that counts one, both must be conditioned on.
        if outcomes and not all(limit.gap.needs_outcome for limit in task.limits):
            outcomes = {False, True}
        given: list[bool | None] = [*sorted(outcomes)] or [None]
        source = self._outcome_source(task)
        joint, probabilities = JointModel.fit(source, task.validation, given, self.sensitive_columns_, task.seed)
        with one_blas_thread():
            search = MultiplierSearch(task, probabilities)
            curve = replace(search.curve(), adverse=bool(self.adverse) and not self.spares_)
        plain = curve.counts[np.argmax(curve.gains)]
        self.evidence_, self.single_, self.tests_ = joint, None, ()
        if self.single_model:
            self._distill(task, curve, search, plain)
            return
        self.curve_ = replace(curve, sizes=task.sizes(search.decisions(curve.rules[curve.best()])))
        if task.tested is not None:
            unseen = joint.probabilities(task.tested)
            self.tests_ = self._tests(task, [scores(unseen, rule) > 0 for rule in curve.rules])
        self._choose(plain)
        if is_monotone(self.estimator):
            self._check_monotony(data, joint)

    def _check_monotony(self, data: TrainingData, joint: JointModel) -> None:
        def accepts(people: People) -> Floats:
            return 1.0 * (self._decide(people) != self.spares_)

        if broken := broken_monotony(data, joint.outcome, accepts):
            warn(
                "The estimator has monotone constraints, but the correction is not bound by them. Some decisions go "
                f"against its score along {joined(broken)}. FairBoostingClassifier keeps such constraints exactly: "
                f"give them as {argument_name('monotone')}."
            )

    def _outcome_source(self, task: FitTask) -> Any:
        """The estimator to fit, or the user's own scores."""
        data, labels = task.validation.data, self._outcome_labels
        if self.score_columns_:
            return GivenOutcome.of(self.score_columns_[0], labels, data, self.spares_)
        if self._is_prefit:
            model = PrefitModel.of(self.estimator, "auto", data.features, labels)
            return GivenOutcome.of(model, labels, data, self.spares_)
        return self.estimator

    def _distill(self, task: FitTask, curve: Curve, search: MultiplierSearch, plain: Floats) -> None:
        """Fit the learner to the decisions of a few rules near the limit, and keep the fit that does best."""
        assert self.evidence_ is not None
        learner, rules = (
            (self.evidence_.aware or self.evidence_.blind).learner,
            curve.rules[curve.from_fairest(_DISTILLED)],
        )
        models, decisions = imitations(task, learner, self.evidence_, search, rules)
        counts, gains = np.array(list(map(task.counts, decisions))), np.array([search.gain(d[0]) for d in decisions])
        curve = replace(curve, rules=rules, counts=counts, gains=gains)
        self.curve_ = replace(curve, sizes=task.sizes(decisions[curve.best()]))
        if task.tested is not None:
            unseen = learner.inputs(task.tested.features)
            self.tests_ = self._tests(task, [model.probability(unseen) > 0.5 for model in models])
        self._choose(plain)
        self.evidence_, self.single_ = None, (learner, models[self.rule_])

    def _choose(self, plain: Floats) -> None:
        curve = self.curve_
        self.rule_ = self._settle(
            curve, self.tests_, curve.from_fairest(_TESTED) if self.tests_ else [curve.best()], plain
        )
        self.gap_ = float(curve.limits[0].value(curve.counts[self.rule_]))

    def _acceptance_rate(self, data: TrainingData) -> float:
        rate = float(self.curve_.accepted[self.rule_])
        return 1 - rate if self.spares_ else rate

    def _decide_by(self, people: People, probabilities: Floats) -> Bools:
        # On a tie the solver does not accept, which where it spares is a positive decision.
        return probabilities >= 0.5 if self.spares_ else probabilities > 0.5

    def _probability(self, people: People) -> Floats:
        if self.single_ is not None:
            learner, model = self.single_
            score = model.probability(learner.inputs(people.features))
        else:
            assert self.evidence_ is not None
            score = (1 + scores(self.evidence_.probabilities(people), self.curve_.rules[self.rule_])) / 2
        return 1 - score if self.spares_ else score

    def _check_state(self) -> None:
        super()._check_state()
        if (self.evidence_ is None) == (self.single_ is None) or not 0 <= self.rule_ < len(self.curve_.rules):
            raise ValueError("its rule does not match its curve")
