"""A user's model that was fitted beforehand: a scikit-learn classifier, a bare booster or a statsmodels result."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from json import JSONDecodeError
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from evenhand.core import Bools, Floats, InputError, argument, listing, quoted
from evenhand.data import find_value, truth_of
from evenhand.models.base import Features, Schema
from evenhand.models.learners.fitted_columns import fitted_columns
from evenhand.models.learners.own_columns import OwnColumns
from evenhand.models.learners.parts import has_frozen_part, library_of
from evenhand.models.learners.score_column import checked_scores
from evenhand.models.learners.training import asked, is_fitted_model

RESPONSES = ("predict_proba", "decision_function", "predict")


@dataclass(frozen=True)
class PrefitModel:
    """The ``columns`` that it reads, the method that gives its score, and where the positive label is in its classes.

    A model without classes scores the 1 of a 0/1 outcome. Files before format 3 have no ``encoder``.
    """

    estimator: Any
    columns: tuple[str, ...]
    response: str
    positive: int
    encoder: OwnColumns | None = None

    @classmethod
    def of(cls, estimator: Any, response: str, features: Features, labels: Sequence[object]) -> "PrefitModel":
        """``labels`` are y's negative and positive ones."""
        estimator = estimator.estimator if isinstance(estimator, FrozenEstimator) else estimator
        _check_fitted(estimator)
        methods = [name for name in RESPONSES if response in ("auto", name) and hasattr(estimator, name)]
        if not methods or (hasattr(estimator, "__sklearn_tags__") and is_regressor(estimator)):
            wanted = "" if response == "auto" else f" with {response}"
            raise InputError(f"estimator must be a classifier{wanted}, and {type(estimator).__name__} is not.")
        encoder = fitted_columns(estimator, features, estimator)
        # A copy, so that refitting the original cannot move the scores from under the thresholds.
        return cls(_copied(estimator), encoder.names, methods[0], _positive_position(estimator, labels), encoder)

    def scores(self, features: Features) -> Floats:
        """Higher for the positive label, on the model's own scale."""
        return self._scores(self.inputs(features))

    def inputs(self, features: Features) -> Any:
        if self.encoder is not None:
            return self.encoder.transform(features)
        some = features.select(self.columns)
        library = features.schema.library if hasattr(self.estimator, "feature_names_in_") else "numpy"
        return Features(Schema(some.schema.features, library), some.source).frame()

    def chance(self, inputs: Any) -> Floats:
        scores = self._scores(inputs)
        if self.response == "decision_function":
            return expit(scores)
        if ((scores < 0) | (scores > 1)).any():
            raise InputError(
                f"This {type(self.estimator).__name__} gives scores outside 0 to 1, so it has no decisions of its own. "
                "FairClassifier and ThresholdClassifier can set a threshold on them."
            )
        return scores

    def decide(self, inputs: Any) -> Bools:
        if not (len(inputs) and _gives_labels(self.estimator)):
            return self.chance(inputs) > 0.5
        said = self._answer("predict", inputs)
        # With a multiclass objective, XGBoost marks the label in a row of two.
        return said[:, self.positive] == 1 if said.ndim == 2 else said == self.estimator.classes_[self.positive]

    def _scores(self, inputs: Any) -> Floats:
        if not len(inputs):
            return np.zeros(0)
        if self.response == "predict" and _gives_labels(self.estimator):
            return self.decide(inputs).astype(np.float64)
        answer = self._answer(self.response, inputs)
        if answer.dtype.kind not in "biuf" or answer.shape[1:] not in ((), (2,)):
            raise InputError(f"This {type(self.estimator).__name__} must give one number a row, or one for each label.")
        answer = answer.astype(np.float64)
        if answer.ndim == 2:
            answer = answer[:, self.positive]
        elif not self.positive:
            answer = -answer if self.response == "decision_function" else 1 - answer
        return checked_scores(answer, "The estimator's score")

    def _answer(self, method: str, inputs: Any) -> NDArray[Any]:
        model = self.estimator
        if hasattr(model, "inplace_predict"):
            # XGBoost's bare booster takes a frame only here.
            method = "inplace_predict"
        elif library_of(model) == "statsmodels" and "const" in model.model.exog_names and "const" not in self.columns:
            inputs = np.insert(np.asarray(inputs, dtype=np.float64), model.model.exog_names.index("const"), 1, axis=1)
        answer = asked(model, method, inputs)
        if answer.shape[:1] != (len(inputs),):
            raise InputError(
                f"This {type(model).__name__} gave an answer of shape {answer.shape} for {len(inputs)} rows."
            )
        return answer[:, 0] if answer.shape[1:] == (1,) else answer


def fitted_elsewhere(model: Any) -> str | None:
    """In words, the part of one of Evenhand's models that it did not fit. No fold can hide a row from that part."""
    settings = model.get_params(deep=False)
    if settings.get("score_column") is not None:
        return f"the model behind the scores in column {quoted(settings['score_column'])}"
    if settings.get("init_model") is not None:
        return "the booster that it adds trees to"
    if (estimator := settings.get("estimator")) is None:
        return None
    is_fitted = settings.get("prefit") or is_fitted_model(estimator) or has_frozen_part(estimator)
    return "the estimator that was fitted beforehand" if is_fitted else None


def about_seen_rows(model: Any) -> str | None:
    """The premise of every figure for new people, where part of the model was `fitted_elsewhere`."""
    if (part := fitted_elsewhere(model)) is None:
        return None
    return (
        f"The figures for new people hold only if {part} never learnt from these rows, which Evenhand cannot tell. "
        "If it did, the gaps and the accuracy can be far too hopeful, and any certificate or pass is void: use rows "
        "that it has not seen, or let Evenhand fit the estimator."
    )


def _check_fitted(estimator: Any) -> None:
    """Only scikit-learn has a convention for that. Any other model is simply asked."""
    try:
        if estimator is None or isinstance(estimator, str | type) or hasattr(estimator, "__sklearn_tags__"):
            check_is_fitted(estimator)
    except (NotFittedError, TypeError) as error:
        raise InputError(
            f"{argument('prefit', True)} needs a fitted classifier as estimator. clone() and GridSearchCV undo its "
            "fit unless it is wrapped in sklearn.frozen.FrozenEstimator."
        ) from error


def _copied(estimator: Any) -> Any:
    try:
        return deepcopy(estimator)
    except JSONDecodeError as error:
        raise InputError(
            "LightGBM cannot read this model back, which happens when a setting such as categorical_feature names "
            "columns. Give them by position and fit it again, or give the estimator unfitted."
        ) from error


def _gives_labels(estimator: Any) -> bool:
    """CatBoost's bare model knows its classes, but predicts a raw score."""
    return hasattr(estimator, "classes_") and type(estimator).__name__ != "CatBoost"


def _positive_position(estimator: Any, labels: Sequence[object]) -> int:
    if not hasattr(estimator, "classes_"):
        return int(truth_of(labels[1]) is not False)
    negative, positive = (find_value(label, estimator.classes_) for label in labels)
    if len(estimator.classes_) != 2 or positive is None or negative != 1 - positive:
        raise InputError(
            f"The fitted estimator knows the labels {listing(estimator.classes_)}, but y holds {listing(labels)}. "
            "Code y as it was coded for the estimator."
        )
    return positive
