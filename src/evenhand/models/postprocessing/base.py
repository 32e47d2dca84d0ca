"""What the models share that score people, and then decide by a rule for each group."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from sklearn.utils.validation import check_is_fitted

from evenhand.core import Bools, Floats, InputError, argument_name, check_whole
from evenhand.data import advice_on_counts
from evenhand.models.base import (
    AttributeUse,
    Columns,
    People,
    TrainingData,
    check_row_ids,
    drawn_seed,
    randomized_decisions,
)
from evenhand.models.fitting import CostSensitiveClassifier, Folds, Target, cross_fit
from evenhand.models.learners import AnyLearner
from evenhand.models.postprocessing.charts import hull_chart
from evenhand.models.postprocessing.choosing import choose_rules
from evenhand.models.postprocessing.rule import Rule
from evenhand.report import to_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# With this many people tied on one score, no one's own outcome has much bearing on it.
_LARGE_TIE = 30


@dataclass(eq=False, repr=False, kw_only=True)
class GroupRuleClassifier(CostSensitiveClassifier):
    """A subclass says where scores come from. `ThresholdClassifier` describes the settings."""

    estimator: Any = None
    randomize: bool | Literal["auto"] = "auto"
    row_id: Columns = None
    n_splits: int = 5

    rule_: Rule = field(init=False)
    coin_seed_: int = field(init=False)

    @abstractmethod
    def _fit_scores(self, data: TrainingData, seed: int) -> tuple[TrainingData, Floats]:
        """Learn to score people. Return the people to set the rule on, with their scores."""

    @abstractmethod
    def _scores(self, people: People) -> Floats:
        """Each person's score. A higher one speaks for the positive label."""

    def scores(self, X: Any) -> Floats:
        """Each row's score, which ``rule_`` turns into a probability of acceptance.

        Parameters
        ----------
        X : frame or array of shape (n_rows, n_columns)
            The rows, as for ``predict``.

        Returns
        -------
        ndarray of shape (n_rows,)
            A higher score speaks for the positive label.
        """
        return self._scores(self._people(X))

    def plot(self) -> "Figure":
        """Each group's ROC hull on the fitting rows, with the chosen point.

        Returns
        -------
        matplotlib.figure.Figure
            One panel, with a hull for each group.
        """
        check_is_fitted(self)
        return to_figure([hull_chart(self.rule_)])

    def _check_settings(self) -> None:
        super()._check_settings()
        check_whole("n_splits", self.n_splits, 2)
        if not isinstance(self.randomize, bool | np.bool_) and self.randomize != "auto":
            raise InputError(f'{argument_name("randomize")} must be "auto", True or False; got {self.randomize!r}.')

    def _check_state(self) -> None:
        super()._check_state()
        if list(self.rule_.names) != self.groups_.names or self.attribute_use_ != "uses":
            raise ValueError("its rules do not match its groups")

    def _attribute_use(self) -> AttributeUse:
        return "uses"

    def _carried_columns(self) -> Columns:
        return self.row_id

    def _fit(self, data: TrainingData) -> None:
        if set(self.carried_columns_) & set(self.sensitive_columns_):
            raise InputError(
                f"{argument_name('row_id')} names a sensitive column. It must name a column of unique IDs."
            )
        self.coin_seed_ = drawn_seed(self.random_state)
        data, scores = self._fit_scores(data, self.coin_seed_)
        problem = self._problem()
        rules, counts = choose_rules(scores, data, problem, self.randomize)
        limit = problem.limit
        self.rule_ = Rule(data.group_names, rules, counts, limit.constraint, limit.tolerance, bool(problem.adverse))
        if self.rule_.is_randomized and not data.carried.columns:
            # Equal rows here foretell equal rows later, when people may come one at a time and none would show.
            cells = data.cells if limit.gap.needs_outcome else data.groups
            randomized_decisions(data, self.rule_.chance(scores, data.groups), self.coin_seed_, cells, data.weights)

    def _training_counts(self, data: TrainingData) -> Floats:
        return self.rule_.counts

    def _probability(self, people: People) -> Floats:
        assert people.groups is not None
        return self.rule_.chance(self._scores(people), people.groups)

    def _decide_by(self, people: People, chances: Floats) -> Bools:
        if self.rule_.is_randomized:
            check_row_ids(people)
        return randomized_decisions(people, chances, self.coin_seed_)


def fit_and_score(learner: AnyLearner, folds: Folds, seed: int, whose: str) -> tuple[AnyLearner, Floats]:
    """The learner fitted to all of ``folds.data``, and out-of-fold scores that are like those it gives new people.

    Where it gives many people one score, they keep that score. The folds' models break such a tie, and a threshold
    among their scores would seem to divide people whom, in use, it accepts or rejects together. Scores that the final
    model could give itself are left alone: a full tree's 0 and 1 are tied too, but only because it has seen the rows.
    """
    data = folds.data
    if any(len(np.unique(folds.fold[data.outcome == value])) < 2 for value in (False, True)):
        raise InputError(
            f"There are too few rows with each outcome in {whose} to score each row with a model that did not see "
            f"it. Add rows, or merge small groups.{advice_on_counts(data.sampling.is_survey)}"
        )
    inputs, target = learner.inputs(data.features), Target(data.outcome, folds.fold, refit=True, min_class_size=0)
    (fit,) = cross_fit(learner, inputs, data.weights, [target], seed)
    fitted = fit.models[0].learner
    assert fitted is not None
    final = fitted.chance(inputs)
    values, places = np.unique(final, return_inverse=True)
    is_tied = (np.bincount(places, data.weights) >= _LARGE_TIE)[places]
    return fitted, np.where(is_tied & ~np.isin(fit.out_of_fold, values), final, fit.out_of_fold)
