"""AdaFair: boosting that also raises the weight of the groups that the ensemble serves worse."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evenhand.core import InputError, argument, check_choice, check_flag, check_number, listing
from evenhand.metrics import GAPS, RATES
from evenhand.models.base import Threads, TrainingData, checked_constraint, drawn_seed, is_collapsed, outcomes_compared
from evenhand.models.fitting import NarrowingClassifier, hold_out
from evenhand.models.inprocessing.boosting.base import ClassWeightedBoosting
from evenhand.models.inprocessing.boosting.bonus import FairnessBonus
from evenhand.models.inprocessing.boosting.calibration import Margins, fit_scaling
from evenhand.models.inprocessing.boosting.history import History
from evenhand.models.inprocessing.boosting.loop import Ensemble, boost

# For each constraint, the gap that counts when choosing how many learners to keep. The paper's is the sum.
_GAP_OF = {
    "equalized_odds": "equalized_odds_sum",
    "equalized_odds_sum": "equalized_odds_sum",
    "equal_opportunity": "equal_opportunity",
    "demographic_parity": "demographic_parity",
}


@dataclass(eq=False, repr=False, kw_only=True)
class AdaFairClassifier(ClassWeightedBoosting, NarrowingClassifier):
    """Boosting that narrows a gap between groups while keeping the balanced error low. It guarantees no limit.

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
    n_estimators : int, default=200
        The rounds to run. The model keeps the first ``n_estimators_`` learners (the paper's θ): the number that
        minimises ``c * balanced error + (1 - c) * error + gap``.
    max_depth : int, default=1
        The depth of the built-in trees, from 1 to 8.
    estimator : classifier, default=None
        A scikit-learn classifier or Pipeline that takes weights, to boost instead of the built-in trees.
    n_jobs : int, default=None
        The most threads to use; by default, all cores. The result is the same for any number.
    random_state : int, RandomState or None, default=0
        Seeds the held-out rows and ``estimator``. Nothing else is random.
    class_weight : "balanced" or dict, default=None
        ``"balanced"`` starts each class with half of the weight. A dict gives each label's starting weight.
    constraint : str, default="equalized_odds"
        The gap to narrow: ``"equalized_odds"`` or ``"equalized_odds_sum"``, which are alike here,
        ``"equal_opportunity"`` or ``"demographic_parity"``.
    c : float, default=1.0
        From 0 to 1: the weight of the balanced error in choosing θ.
    epsilon : float, default=0.0
        A group gets no bonus while it is at most this far behind the best.
    cumulative : bool, default=True
        Whether the gap is that of the ensemble so far. If not, the bonus and θ follow the gap of the last learner
        alone: the paper's NoCumul, which is there for comparison and is much less fair.
    validation_fraction : float, default=None
        The share of the rows to hold out for choosing θ. By default it is chosen on the training rows.
    rule : {"symmetric", "published"}, default="symmetric"
        ``"symmetric"`` treats all groups alike. ``"published"`` follows the authors' code, which favours one group of
        two, and reproduces their figures.
    protected : value of the sensitive column, default=None
        The group that the published rule favours.

    Attributes
    ----------
    n_estimators_ : int
        How many learners the model keeps.
    history_ : History
        The errors, gaps and weights of every round: see its ``to_frame()`` and ``plot()``.

    References
    ----------
    V. Iosifidis and E. Ntoutsi, "AdaFair: Cumulative Fairness Adaptive Boosting", CIKM 2019.

    Examples
    --------
    >>> import evenhand as eh
    >>> adult = eh.datasets.load_adult().drop("fnlwgt", "split").head(4000)
    >>> X, y = adult.drop("income"), adult["income"]
    >>> model = eh.AdaFairClassifier("sex", positive=">50K", n_estimators=50)
    >>> model = model.fit(X, y)
    >>> model.history_.to_frame().height
    50
    """

    constraint: Literal["equalized_odds", "equalized_odds_sum", "equal_opportunity", "demographic_parity"] = (
        "equalized_odds"
    )
    c: float = 1.0
    epsilon: float = 0.0
    cumulative: bool = True
    validation_fraction: float | None = None
    rule: Literal["symmetric", "published"] = "symmetric"
    protected: object = None

    supported_constraints = tuple(_GAP_OF)

    @property
    def _depends_on_positive(self) -> bool:
        # The bonus for demographic parity goes to positives only, and the published rule looks at them first.
        return self._gap != "equalized_odds_sum" or self.rule == "published"

    @property
    def _gap(self) -> str:
        return _GAP_OF[checked_constraint(self.constraint, _GAP_OF)]

    @property
    def _own_gap(self) -> str | None:
        return self._gap

    @property
    def _judged_by(self) -> str:
        return "balanced_accuracy" if self.c > 0 else super()._judged_by

    def _check_settings(self) -> None:
        super()._check_settings()
        checked_constraint(self.constraint, _GAP_OF)
        check_number("c", self.c, 0, 1)
        check_number("epsilon", self.epsilon, 0, 1)
        check_flag("cumulative", self.cumulative)
        if self.validation_fraction is not None:
            check_number("validation_fraction", self.validation_fraction, 0, 1, strict=True)
        check_choice("rule", self.rule, ("symmetric", "published"))
        published = argument("rule", "published")
        if (self.rule == "published") != (self.protected is not None):
            raise InputError(
                f"{published} and {argument('protected')} go together. The default rule treats all groups alike."
            )
        if self.rule == "published" and self._gap != "equalized_odds_sum":
            raise InputError(f"{published} is defined for {argument('constraint', 'equalized_odds')} only.")

    @property
    def _splits_rows(self) -> bool:
        return self.validation_fraction is not None

    def _needed_outcomes(self) -> tuple[bool, ...]:
        # Demographic parity compares no outcome, but its bonus can lift a group only through its positives.
        return outcomes_compared(self._gap) or (True,)

    def _boost(self, data: TrainingData, threads: Threads) -> None:
        held_out = None
        if self.validation_fraction is not None:
            data, held_out = hold_out(
                data, self.validation_fraction, self._needed_outcomes(), drawn_seed(self.random_state)
            )
        protected = self._protected_code()
        rounds = self._rounds(data, threads)
        bonus = FairnessBonus(self._gap, self.epsilon, rounds.sizes, protected)
        history = boost(rounds, data.group_names, self.n_estimators, bonus, self.cumulative)
        if held_out is not None:
            history = _with_held_out(history, rounds.ensemble(history.alpha), held_out)

        self.history_ = replace(history, n_kept=self._best_length(history))
        alphas = history.alpha[: self.history_.n_kept]
        self.ensemble_ = rounds.ensemble(alphas)
        if held_out is None:
            self.slope_, self.offset_ = fit_scaling(rounds.scored(alphas))
        else:
            margins = self.ensemble_.margins(held_out.features, self.n_jobs)
            self.slope_, self.offset_ = fit_scaling([Margins(margins, held_out.outcome, held_out.weights)])

    def _protected_code(self) -> int | None:
        if self.protected is None:
            return None
        if len(names := self.groups_.names) != 2:
            raise InputError(f"The published rule is defined for two groups, not {listing(names)}. Use the default.")
        return self.groups_.find(self.protected, "protected")

    def _best_length(self, history: History) -> int:
        held_out = history.held_out_counts is not None
        errors = self.c * history.balanced_error(held_out) + (1 - self.c) * history.error(held_out)
        alone = history.learner_counts
        objective = errors + (history.gap(self._gap, held_out) if alone is None else GAPS[self._gap].value(alone))
        # Rejecting everyone has no gap, and with rare positives little error, so it would often win.
        base_rate = float(RATES["base_rate"].value(history.counts[0].sum(axis=0)))
        collapsed = is_collapsed(history.acceptance_rate(), base_rate)
        if not collapsed.all():
            objective[collapsed] = np.inf
        # Of lengths that tie but for rounding, take the shortest.
        return 1 + int(np.argmax(objective <= objective.min() + 1e-12))


def _with_held_out(history: History, ensemble: Ensemble, held_out: TrainingData) -> History:
    together, alone, before = [], [], np.zeros(len(held_out))
    for margins in ensemble.staged_margins(held_out.features):
        together.append(held_out.counts(margins > 0))
        if history.learner_counts is not None:
            alone.append(held_out.counts(margins > before))
        before = margins
    return replace(history, held_out_counts=np.array(together), learner_counts=np.array(alone) if alone else None)
