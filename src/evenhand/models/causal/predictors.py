"""Counterfactually fair predictors (Kusner, Loftus, Russell and Silva, "Counterfactual fairness", 2017)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from sklearn.base import is_regressor
from sklearn.linear_model import LinearRegression

from evenhand.core import Floats, InputError, argument, argument_name, check_whole
from evenhand.data import Codebook, Sampling, merged_copies
from evenhand.models.base import (
    AmountData,
    AttributeUse,
    BaseClassifier,
    BaseModel,
    BaseRegressor,
    ClassifierSettings,
    Columns,
    DenseEncoder,
    Features,
    People,
    Schema,
    TrainingData,
    check_regressor,
    drawn_seed,
    feature_hashes,
)
from evenhand.models.causal.graph import Edges
from evenhand.models.causal.inputs import CausalSample, FairInputs, learn_inputs
from evenhand.models.causal.samples import SeededRows
from evenhand.models.learners import AnyLearner, fitted_copy, prepare_learner


@dataclass(kw_only=True, eq=False, repr=False)
class _OnFairInputs(BaseModel):
    """The inputs that the classifier and the regressor both learn from."""

    sensitive: Columns = field(default=None, kw_only=False)
    graph: Edges | None = None
    level: Literal[1, 2, 3] = 3
    outcome: str | None = None
    counts: str | Sequence[str] | None = None
    regressor: Any = None
    estimator: Any = None
    codebook: Codebook | None = None

    inputs_: FairInputs = field(init=False)
    input_schema_: Schema = field(init=False)

    def _check_settings(self) -> None:
        super()._check_settings()
        check_whole("level", self.level, 1, 3)
        if self.counts is not None and self.level != 2:
            raise InputError(f"{argument_name('counts')} applies to {argument('level', 2)} only.")
        if self.regressor is not None:
            if self.level != 3:
                raise InputError(f"{argument_name('regressor')} applies to {argument('level', 3)} only.")
            if (
                isinstance(self.regressor, type)
                or not hasattr(self.regressor, "get_params")
                or not is_regressor(self.regressor)
            ):
                raise InputError(f"regressor must be a scikit-learn regressor such as Ridge(); got {self.regressor!r}.")

    def _attribute_use(self) -> AttributeUse:
        return "uses" if self.level > 1 or self.use_sensitive else "ignores"

    def _learn_inputs(self, data: TrainingData) -> None:
        data = self._as_draws(data) if self.level == 3 else data.distinct()
        target = data.amounts if isinstance(data, AmountData) else data.outcome.astype(np.float64)
        people = (data.features, self.sensitive_columns_, self.groups_, data.groups)
        sample = CausalSample(*people, target, not isinstance(data, AmountData), data.weights, data.sampling)
        self.inputs_ = learn_inputs(sample, self.graph, self.outcome, self.level, self.counts, self.regressor)
        inputs = self.inputs_.table(data.features, data.groups)
        self.input_schema_ = Schema.learn(inputs, data.weights, self._resolved_codebook().keep_spellings)

    def _as_draws(self, data: TrainingData) -> TrainingData:
        """A whole weight counts people, unless the table shows them to be copies. Otherwise a row is one draw."""
        if not (data.sampling.is_simple and data.has_whole_weights):
            is_survey = data.sampling.is_survey or not data.has_whole_weights
            return replace(data, sampling=replace(data.sampling, is_survey=is_survey))
        data = data.distinct()
        if self.codebook is not None and self.codebook.weight_kind == "count":
            return data
        rows, draws = SeededRows.written_out([], data.weights, data.sampling)
        features = data.features.select([name for name in self.schema_.names if name not in self.sensitive_columns_])
        copies = merged_copies(features.source, feature_hashes(features)[rows], data.details[rows], np.ones(len(rows)))
        if copies is None:
            return data
        weights = copies.weights * draws.weights[copies.rows]
        return replace(data.take(rows[copies.rows]), weights=weights, sampling=Sampling(is_survey=True))

    def _inputs(self, people: People) -> Features:
        return Features(self.input_schema_, self.inputs_.table(people.features, people.groups))


@dataclass(kw_only=True, eq=False, repr=False)
class CounterfactualClassifier(ClassifierSettings, _OnFairInputs, BaseClassifier):
    """Learns only from what the attribute does not cause, by the user's causal graph (Kusner et al. 2017).

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The columns of X that hold the groups. Levels 2 and 3 need them to predict.
    graph : list of pairs or str, default=None
        Edges that name every column of X. By default, the group causes each column and nothing else does.
    level : {1, 2, 3}, default=3
        1 learns from the columns that the attribute does not cause. 2 adds a latent variable behind those that it does
        cause. 3 adds instead each such number's residual on its parents. ``inputs_.unused`` lists what is left out.
    outcome : str, default=None
        The name of y, if the graph has it.
    counts : str or list of str, default=None
        At level 2, the columns that are Poisson counts. Other numbers are normal.
    regressor : scikit-learn regressor, default=None
        At level 3, fits each number's mean to its parents. By default, the form is chosen by held-out fit. Either way,
        `fit` warns if the residuals fail their tests, which are in ``inputs_.checks``.
    use_sensitive : bool, default=False
        The attribute is never an input itself, so this changes no decision.
    positive : label, default=None
        The positive label. By default, the one that means yes, and otherwise the one that sorts last.
    estimator : classifier or {"lightgbm", "logistic", "naive_bayes"}, default=None
        A scikit-learn classifier, or the name of a built-in learner. By default, logistic regression.
    random_state : int, RandomState or None, default=0
        Seeds ``estimator``.
    codebook : Codebook, default=None
        The missing values, merges, bins and decimal mark by which X is read, in `fit` and ever after.

    Examples
    --------
    >>> import evenhand as eh
    >>> X = {"sex": ["F", "M"] * 20, "years": list(range(40))}
    >>> y = ["no"] * 20 + ["yes"] * 20
    >>> model = eh.CounterfactualClassifier("sex", graph=["sex -> years"]).fit(X, y)
    >>> model.predict({"sex": "F", "years": 35}).tolist()
    ['yes']
    """

    learner_: AnyLearner = field(init=False)

    def _needed_outcomes(self) -> tuple[bool, ...]:
        return ()

    def _fit(self, data: TrainingData) -> None:
        self._learn_inputs(data)
        features = self._inputs(data)
        learner = prepare_learner("logistic" if self.estimator is None else self.estimator, features, data.weights)
        self.learner_ = learner.fit(learner.inputs(features), data.outcome, data.weights, drawn_seed(self.random_state))

    def _probability(self, people: People) -> Floats:
        return self.learner_.chance(self.learner_.inputs(self._inputs(people)))


@dataclass(kw_only=True, eq=False, repr=False)
class CounterfactualRegressor(_OnFairInputs, BaseRegressor):
    """Predicts a number from only what the attribute does not cause, by the user's causal graph (Kusner et al. 2017).

    Parameters
    ----------
    sensitive : str, int or list of them, default=None
        The columns of X that hold the groups. Levels 2 and 3 need them to predict.
    graph : list of pairs or str, default=None
        Edges that name every column of X. By default, the group causes each column and nothing else does.
    level : {1, 2, 3}, default=3
        1 learns from the columns that the attribute does not cause. 2 adds a latent variable behind those that it does
        cause. 3 adds instead each such number's residual on its parents. ``inputs_.unused`` lists what is left out.
    outcome : str, default=None
        The name of y, if the graph has it.
    counts : str or list of str, default=None
        At level 2, the columns that are Poisson counts. Other numbers are normal.
    regressor : scikit-learn regressor, default=None
        At level 3, fits each number's mean to its parents. By default, the form is chosen by held-out fit. Either way,
        `fit` warns if the residuals fail their tests, which are in ``inputs_.checks``.
    estimator : scikit-learn regressor, default=None
        By default, least squares.
    codebook : Codebook, default=None
        The missing values, merges, bins and decimal mark by which X is read, in `fit` and ever after.

    Examples
    --------
    >>> import evenhand as eh
    >>> X = {"sex": ["F"] * 11 + ["M"] * 11, "test": [*range(11), *range(4, 15)]}
    >>> model = eh.CounterfactualRegressor("sex", graph=["sex -> test"]).fit(X, X["test"])
    >>> model.predict({"sex": ["F", "M"], "test": [5, 9]}).round(1).tolist()  # each group's average
    [7.0, 7.0]
    """

    use_sensitive = False

    encoder_: DenseEncoder = field(init=False)
    #: The user's fitted estimator, or else the intercept and the coefficients, which save as a plain array.
    regression_: Any = field(init=False)

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.estimator is not None:
            check_regressor(self.estimator)

    def _fit(self, data: AmountData) -> None:
        self._learn_inputs(data)
        features = self._inputs(data)
        self.encoder_ = DenseEncoder.learn(features, data.weights, baseline=True)
        estimator = LinearRegression() if self.estimator is None else self.estimator
        fitted = fitted_copy(estimator, self.encoder_.transform(features), data.amounts, data.weights)
        self.regression_ = np.append(fitted.intercept_, fitted.coef_) if self.estimator is None else fitted

    def _amount(self, people: People) -> Floats:
        inputs, regression = self.encoder_.transform(self._inputs(people)), self.regression_
        if isinstance(regression, np.ndarray):
            return regression[0] + (inputs * regression[1:]).sum(axis=1)
        return regression.predict(inputs)
