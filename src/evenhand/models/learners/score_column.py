"""Scores that no fit of ours made, in a column of X."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand.core import Floats, InputError, argument_name, counted, listing, quoted, spelling_key
from evenhand.data import truth_of
from evenhand.models.base import Features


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
    return checked_scores(scores, quoted(feature.name))


def checked_scores(scores: Floats, source: str) -> Floats:
    if n_bad := int(np.count_nonzero(~np.isfinite(scores))):
        raise InputError(
            f"{source} is missing or infinite in {counted(n_bad, 'row')}, and a threshold cannot decide without a "
            "score. Drop those rows, or fill them in."
        )
    return scores
