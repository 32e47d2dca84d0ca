"""The regressors inside a model: two built-in ones, which save without a pickle, and a user's own."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.linear_model import LinearRegression

from evenhand.core import Floats, InputError, argument_name, joined, suggestion
from evenhand.data import combined, merged, number_bits
from evenhand.models.base import DenseEncoder, Features, check_regressor, check_stop, one_blas_thread
from evenhand.models.learners import Learner, as_people, asked, fitted_copy, import_lightgbm, is_fitted_model
from evenhand.models.learners.trees import TreeLearner, growth_with, tree_settings


@dataclass(frozen=True)
class TreeRegression:
    """``center + scale · trees``: boosted trees on the standardised amount, which LightGBM holds in single precision.

    The model is the same for any order of the rows, and a weight of 2 is exactly two rows.
    """

    trees: TreeLearner
    center: float = 0.0
    scale: float = 1.0

    @classmethod
    def prepare(cls, features: Features, weights: Floats) -> Self:
        return cls(TreeLearner.prepare(features, weights))

    def inputs(self, features: Features) -> Any:
        return self.trees.inputs(features)

    def fit(self, inputs: Floats, amounts: Floats, weights: Floats, seed: int) -> Self:
        lightgbm = import_lightgbm()
        hashes = combined(map(number_bits, [amounts, *inputs.T]), len(amounts))
        rows, sizes = merged(hashes, as_people(weights, len(amounts)))
        center, scale = float(np.median(amounts[rows])), float(amounts[rows].std()) or 1.0
        table = lightgbm.Dataset(
            inputs[rows], (amounts[rows] - center) / scale, weight=sizes, categorical_feature=[*self.trees.categorical]
        )
        booster = lightgbm.train(_tree_settings(len(rows), round(sizes.sum())), table, callbacks=[check_stop])
        return replace(self, trees=replace(self.trees, booster=booster), center=center, scale=scale)

    def predict(self, inputs: Floats) -> Floats:
        return self.center + self.scale * self.trees.chance(inputs)


def _tree_settings(n_rows: int, people: int) -> dict[str, Any]:
    """Where they differ from a classifier's. Under squared error, a leaf's Hessian is the number of people in it."""
    growth, least = growth_with(people), min(20, people / 20)
    return tree_settings(n_rows, people, 1) | {
        "objective": "regression",
        "num_iterations": round(100 + 100 * growth),
        "learning_rate": 0.05 + 0.03 * growth,
        "lambda_l2": least,
        "min_sum_hessian_in_leaf": least,
        "min_data_per_group": max(1, round(least * n_rows / people)),
        "num_threads": 0,
    }


@dataclass(frozen=True)
class LeastSquaresRegression:
    """Least squares. ``coefficients`` follow ``encoder.names``, and end with the intercept."""

    encoder: DenseEncoder
    coefficients: Floats

    @classmethod
    def prepare(cls, features: Features, weights: Floats) -> Self:
        encoder = DenseEncoder.learn(features, weights, baseline=True)
        return cls(encoder, np.zeros(len(encoder.names) + 1))

    def inputs(self, features: Features) -> Any:
        return self.encoder.transform(features)

    def fit(self, inputs: Floats, amounts: Floats, weights: Floats, seed: int) -> Self:
        if not self.encoder.names:
            return replace(self, coefficients=np.array([np.average(amounts, weights=weights)]))
        with one_blas_thread():
            line = LinearRegression().fit(inputs, amounts, weights)
        return replace(self, coefficients=np.append(line.coef_, line.intercept_))

    def predict(self, inputs: Floats) -> Floats:
        return (inputs * self.coefficients[:-1]).sum(axis=1) + self.coefficients[-1]


@dataclass(frozen=True)
class WrappedRegression:
    """A scikit-learn regressor, which is given its features as a wrapped classifier is."""

    learner: Learner

    def inputs(self, features: Features) -> Any:
        return self.learner.inputs(features)

    def fit(self, inputs: Any, amounts: Floats, weights: Floats, seed: int) -> Self:
        if is_fitted_model(self.learner.estimator):
            return self
        fitted = fitted_copy(self.learner.estimator, inputs, amounts, weights, seed)
        return replace(self, learner=replace(self.learner, estimator=fitted))

    def predict(self, inputs: Any) -> Floats:
        amounts = asked(self.learner.estimator, "predict", inputs).astype(np.float64).reshape(len(inputs))
        if not np.isfinite(amounts).all():
            raise InputError("The wrapped estimator predicts NaN or infinity for some rows.")
        return amounts


AnyRegression = TreeRegression | LeastSquaresRegression | WrappedRegression
_BUILT_IN: dict[str, type[TreeRegression | LeastSquaresRegression]] = {
    "lightgbm": TreeRegression,
    "linear": LeastSquaresRegression,
}


def prepare_regression(estimator: Any, features: Features, weights: Floats) -> AnyRegression:
    """The unfitted regression for an ``estimator=`` setting: a regressor, a built-in's name, or None for LightGBM."""
    if estimator is not None and not isinstance(estimator, str):
        check_regressor(estimator)
        return WrappedRegression(Learner.reading(estimator, features, weights))
    name = "lightgbm" if estimator is None else estimator
    if name not in _BUILT_IN:
        raise InputError(
            f"{name!r} is not a built-in regressor.{suggestion(name, _BUILT_IN)} {argument_name('estimator')} takes "
            f"{joined(map(repr, _BUILT_IN))}, and any scikit-learn regressor serves too."
        )
    return _BUILT_IN[name].prepare(features, weights)
