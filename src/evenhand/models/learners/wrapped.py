"""Using someone else's scikit-learn classifier inside one of ours."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.utils import get_tags

from evenhand.core import Bools, Floats, InputError
from evenhand.models.base import DenseEncoder, Features
from evenhand.models.learners.feeding import feeding
from evenhand.models.learners.own_columns import OwnColumns
from evenhand.models.learners.parts import last_step
from evenhand.models.learners.training import asked, fitted_copy, refuse_fitted


@dataclass(frozen=True)
class Learner:
    """A classifier of 0 and 1, with the encoding that it reads. In files before format 3, None is the raw frame.

    Encoding is a step of its own, so that a method which fits many times pays for it once::

        learner = Learner.prepare(estimator, data.features, data.weights)
        inputs = learner.inputs(data.features)
        chance = learner.fit(inputs, data.outcome, weights).chance(inputs)
    """

    estimator: Any
    encoder: DenseEncoder | OwnColumns | None

    @classmethod
    def prepare(cls, estimator: Any, features: Features, weights: Floats) -> "Learner":
        """Choose and learn the encoding. The estimator is not fitted yet."""
        refuse_fitted(estimator)
        is_tagged = not isinstance(estimator, type) and hasattr(estimator, "__sklearn_tags__")
        kind = get_tags(estimator).estimator_type if is_tagged else None
        # A stack of classifiers has no ``predict`` until it is fitted.
        needed = () if kind == "classifier" else ("fit", "predict", "get_params")
        if isinstance(estimator, type) or not all(hasattr(estimator, name) for name in needed):
            raise InputError(
                f"estimator must be a scikit-learn classifier such as LogisticRegression(); got {estimator!r}."
            )
        if kind == "regressor":
            raise InputError(
                f"estimator must be a classifier, and {type(last_step(estimator)).__name__} is a regressor."
            )
        return cls.reading(estimator, features, weights)

    @classmethod
    def reading(cls, estimator: Any, features: Features, weights: Floats) -> "Learner":
        """The encoding alone, which suits a regressor too."""
        return cls(*feeding(estimator, features, weights))

    def inputs(self, features: Features) -> Any:
        """The features in the form that the estimator reads."""
        return features.frame() if self.encoder is None else self.encoder.transform(features)

    def fit(self, inputs: Any, outcome: Bools, weights: Floats | None = None, seed: int | None = None) -> "Learner":
        return replace(self, estimator=fitted_copy(self.estimator, inputs, outcome.astype(np.intp), weights, seed))

    def decide(self, inputs: Any) -> Bools:
        if not len(inputs):
            return np.zeros(0, dtype=bool)
        return asked(self.estimator, "predict", inputs).reshape(len(inputs), -1)[:, -1] == 1

    def chance(self, inputs: Any) -> Floats:
        """The probability of a positive outcome. Without ``predict_proba``, a score from 0 to 1 that ranks people."""
        if not len(inputs):
            return np.zeros(0)
        if hasattr(self.estimator, "predict_proba"):
            # The sum is 0 for an estimator that saw negatives only.
            is_positive = np.asarray(self.estimator.classes_) == 1
            return asked(self.estimator, "predict_proba", inputs).astype(np.float64)[:, is_positive].sum(axis=1)
        if hasattr(self.estimator, "decision_function"):
            return expit(asked(self.estimator, "decision_function", inputs).astype(np.float64).reshape(len(inputs)))
        return self.decide(inputs).astype(np.float64)
