"""One model's scores, cut at a different place for each group."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from evenhand.core import Floats, InputError, argument, argument_name, check_choice, check_flag, quoted, warn
from evenhand.data import DataTable
from evenhand.models.base import People, TrainingData
from evenhand.models.fitting import stratified_folds
from evenhand.models.learners import (
    RESPONSES,
    AnyLearner,
    PrefitModel,
    check_score_column,
    column_scores,
    is_fitted_model,
    prepare_learner,
)
from evenhand.models.postprocessing.base import GroupRuleClassifier, fit_and_score


@dataclass(eq=False, repr=False, kw_only=True)
class ThresholdClassifier(GroupRuleClassifier):
    """The cheapest rule on a score and the group that meets a limit. It uses the attribute, which some laws bar.

    The limit is met on the fitting rows, in expectation if the rule is randomised. ``print(model.rule_)`` gives the
    rule in words, and `plot` draws it. `predict_proba` is the probability of acceptance, not of the outcome.

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The column of X that holds the groups, by name or position. Several mean their intersection.
    use_sensitive : bool, default=False
        Whether the estimator sees those columns too. The rule uses them either way.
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
    estimator : classifier or {"lightgbm", "logistic", "naive_bayes"}, default=None
        The source of the scores; by default, LightGBM. It is fitted to all rows, and the rule to its out-of-fold
        scores.
    random_state : int, RandomState or None, default=0
        Seeds the folds, the estimator and any random decisions.
    randomize : bool or "auto", default="auto"
        False gives one plain threshold for each group. True gives the optimum, which may decide some people at random.
        ``"auto"`` is plain unless the optimum is measurably better.
    row_id : str, int or list of them, default=None
        A column of unique IDs, from which each person's random draw is made. Without one, equal rows share a draw.
    n_splits : int, default=5
        The folds for the out-of-fold scores.
    prefit : bool, default=False
        Whether ``estimator`` is fitted already, on other rows than these. A frozen model or a bare booster is.
    response : {"auto", "predict_proba", "decision_function", "predict"}, default="auto"
        The method of a fitted estimator that gives the score. ``"auto"`` is the first of these that it has.
    score_column : str or int, default=None
        A column of X that holds scores or yes/no decisions, to use in place of an estimator. A higher score speaks for
        the positive label.

    Attributes
    ----------
    rule_ : Rule
        Each group's thresholds, and the expected ``gap`` on the fitting rows. It prints in words.

    References
    ----------
    M. Hardt, E. Price and N. Srebro, "Equality of opportunity in supervised learning", NeurIPS 2016.

    Examples
    --------
    >>> import evenhand as eh
    >>> adult = eh.datasets.load_adult().drop("fnlwgt", "split").head(4000)
    >>> X, y = adult.drop("income"), adult["income"]
    >>> model = eh.ThresholdClassifier("sex", positive=">50K", tolerance=0.05, randomize=False)
    >>> model = model.fit(X, y)
    >>> list(model.rule_.thresholds)
    ['Female', 'Male']
    """

    prefit: bool = False
    response: Literal["auto", "predict_proba", "decision_function", "predict"] = "auto"
    score_column: str | int | None = None

    scorer_: AnyLearner | PrefitModel | None = field(init=False)
    score_columns_: list[str] = field(init=False)

    @property
    def _depends_on_positive(self) -> bool:
        # A higher score is taken to speak for the positive label.
        return self.score_column is not None or super()._depends_on_positive

    def _check_settings(self) -> None:
        super()._check_settings()
        check_flag("prefit", self.prefit)
        check_choice("response", self.response, ("auto", *RESPONSES))
        check_score_column(self.score_column, self.estimator)
        if self.response != "auto" and not (self._is_prefit and self.score_column is None):
            raise InputError(
                f"{argument_name('response')} chooses a method of a fitted estimator, so it needs "
                f"{argument('prefit', True)}."
            )

    @property
    def _is_prefit(self) -> bool:
        return self.prefit or is_fitted_model(self.estimator)

    @property
    def _splits_rows(self) -> bool:
        return not self._is_prefit and self.score_column is None

    def _note_columns(self, table: DataTable) -> None:
        self.score_columns_ = table.find(self.score_column)
        if set(self.score_columns_) & {*table.find(self.sensitive), *table.find(self.row_id)}:
            raise InputError(
                f"{argument_name('score_column')} names the column of groups or IDs. A column plays only one part."
            )
        super()._note_columns(table)

    def _split(self, table: DataTable) -> tuple[DataTable, DataTable]:
        features, sensitive = super()._split(table)
        return features.select(self.score_columns_ or features.names), sensitive

    def _labels_taught(self) -> list[Any]:
        return [] if self._is_prefit else super()._labels_taught()

    def _fit_scores(self, data: TrainingData, seed: int) -> tuple[TrainingData, Floats]:
        if self.score_columns_:
            self.scorer_ = None
        elif self._is_prefit:
            self.scorer_ = PrefitModel.of(self.estimator, self.response, data.features, self._outcome_labels)
        else:
            folds = stratified_folds(data, self.n_splits, seed)
            learner = prepare_learner(self.estimator, data.features, data.weights)
            self.scorer_, scores = fit_and_score(learner, folds, seed, "the data")
            return folds.data, scores
        scores = self._scores(data)
        self._warn_if_backwards(scores, data)
        return data, scores

    def _warn_if_backwards(self, scores: Floats, data: TrainingData) -> None:
        low, high = np.bincount(data.outcome, data.weights * scores) / np.bincount(data.outcome, data.weights)
        if high < low:
            warn(
                f"People with the outcome {quoted(self.positive_)} score lower on average, but a higher score is taken "
                f"to speak for it. Negate the score, or name the other label with {argument('positive')}."
            )

    def _scores(self, people: People) -> Floats:
        if self.scorer_ is None:
            return column_scores(people.features, self._outcome_labels)
        if isinstance(self.scorer_, PrefitModel):
            return self.scorer_.scores(people.features)
        return self.scorer_.chance(self.scorer_.inputs(people.features))
