"""Scores that no fit of ours made: a column of X, or a model that was fitted beforehand."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from evenhand.core import Floats, InputError, argument, argument_name, counted, listing, quoted, spelling_key
from evenhand.data import find_value, truth_of
from evenhand.models.base import Features, Schema
from evenhand.models.learners.own_columns import OwnColumns
from evenhand.models.learners.wrapped import answered

RESPONSES = ("predict_proba", "decision_function", "predict")


def check_score_column(score_column: Any, estimator: Any) -> None:
    if score_column is not None and (estimator is not None or np.ndim(score_column)):
        raise InputError(
            f"{argument_name('score_column')} names one column, and takes the place of "
            f"{argument_name('estimator')}. Give one or the other."
        )


def column_scores(features: Features, labels: Sequence[object]) -> Floats:
    """The only feature, as scores. Text must be the negative and positive ``labels``, or yes and no."""
    (feature,), (column,) = features.schema.features, features.source.columns
    if feature.kind == "number":
        scores = feature.numbers(column).astype(np.float64, copy=False)
    else:
        distinct = column.distinct
        keys = [spelling_key(value) for value in distinct.values]
        meaning = {key: float(truth) for key in keys if (truth := truth_of(key)) is not None}
        meaning |= {"": np.nan} | {spelling_key(label): float(i) for i, label in enumerate(labels)}
        found = zip(distinct.values, keys, distinct.sizes(), strict=False)
        if others := [value for value, key, size in found if size and key not in meaning]:
            raise InputError(
                f"{quoted(feature.name)} must hold numbers, or the decisions {listing(labels)}; it holds "
                f"{listing(others, 5)}. Convert it to numbers, higher for {quoted(labels[1])}."
            )
        scores = np.array([*(meaning.get(key, np.nan) for key in keys), np.nan])[distinct.codes]
    return _checked(scores, quoted(feature.name))


@dataclass(frozen=True)
class PrefitModel:
    """A user's fitted classifier, the ``columns`` that it reads, and where the positive label is in its classes."""

    estimator: Any
    columns: tuple[str, ...]
    response: str
    positive: int
    encoder: OwnColumns | None = None

    @classmethod
    def of(cls, estimator: Any, response: str, features: Features, labels: Sequence[object]) -> "PrefitModel":
        """``labels`` are y's negative and positive ones."""
        estimator = estimator.estimator if isinstance(estimator, FrozenEstimator) else estimator
        try:
            check_is_fitted(estimator)
        except (NotFittedError, TypeError) as error:
            raise InputError(
                f"{argument('prefit', True)} needs a fitted classifier as estimator. clone() and GridSearchCV undo its "
                "fit unless it is wrapped in sklearn.frozen.FrozenEstimator."
            ) from error
        methods = [name for name in RESPONSES if response in ("auto", name) and hasattr(estimator, name)]
        if not methods or not hasattr(estimator, "classes_"):
            wanted = "" if response == "auto" else f" with {response}"
            raise InputError(f"estimator must be a classifier{wanted}, and {type(estimator).__name__} is not.")
        wanted_columns = _columns_read(estimator) or features.schema.names
        if absent := [name for name in wanted_columns if name not in features.schema.names]:
            raise InputError(
                f"The fitted estimator reads {listing(absent)}, which is not among the features. Add it to X, or if "
                f"it is a sensitive column, set {argument('use_sensitive', True)}."
            )
        # A copy, so that refitting the original cannot move the scores from under the thresholds.
        return cls(deepcopy(estimator), tuple(wanted_columns), methods[0], _positive_position(estimator, labels))

    def scores(self, features: Features) -> Floats:
        if not len(features):
            return np.zeros(0)
        described = dict(zip(features.schema.names, features.schema.features, strict=True))
        library = features.schema.library if hasattr(self.estimator, "feature_names_in_") else "numpy"
        schema = Schema(tuple(described[name] for name in self.columns), library)
        frame = Features(schema, features.source.select(self.columns)).frame()
        answer = answered(getattr(self.estimator, self.response)(frame))
        if self.response == "predict":
            scores = answer == self.estimator.classes_[self.positive]
        else:
            scores = answer[:, self.positive] if answer.ndim == 2 else answer if self.positive else -answer
        return _checked(scores.astype(np.float64), "The estimator's score")


def _columns_read(estimator: Any) -> list[str]:
    if not hasattr(estimator, "feature_names_in_"):
        return []
    # Evenhand's own models need only some of the columns that they were fitted on.
    return [str(name) for name in getattr(estimator, "required_columns_", estimator.feature_names_in_)]


def _positive_position(estimator: Any, labels: Sequence[object]) -> int:
    negative, positive = (find_value(label, estimator.classes_) for label in labels)
    if len(estimator.classes_) != 2 or positive is None or negative != 1 - positive:
        raise InputError(
            f"The fitted estimator knows the labels {listing(estimator.classes_)}, but y holds {listing(labels)}. "
            "Code y as it was coded for the estimator."
        )
    return positive


def _checked(scores: Floats, source: str) -> Floats:
    if n_bad := int(np.count_nonzero(~np.isfinite(scores))):
        raise InputError(
            f"{source} is missing or infinite in {counted(n_bad, 'row')}, and a threshold cannot decide without a "
            "score. Drop those rows, or fill them in."
        )
    return scores
