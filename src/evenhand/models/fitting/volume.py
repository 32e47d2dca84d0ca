"""The threshold that accepts a fixed share of people."""

from collections.abc import Callable, Sequence

import numpy as np

from evenhand.core import Floats
from evenhand.models.fitting.optimism import Validation

# Scores this close differ only by rounding, and no threshold can be relied on to part them.
_TIED = 1e-9


def threshold_for(validation: Validation, scores: Sequence[Floats], share: float) -> float:
    """The threshold above which the first model is expected to put this share, or as near to it as ties allow.

    ``scores`` are each model's, for the people who are judged.
    """
    weights = validation.people.weights / validation.people.weights.sum()

    def expected(threshold: float) -> float:
        return float(weights @ validation.expected(own > threshold for own in scores))

    return nearest_threshold(scores[0], weights, share, expected)


def nearest_threshold(scores: Floats, weights: Floats, share: float, expected: Callable[[float], float]) -> float:
    """The ``weights`` of the scores add up to 1. ``expected`` gives the share of new people above a threshold."""
    order = np.argsort(scores)
    ordered = np.concatenate([[scores.min() - 1], scores[order], [scores.max() + 1]])
    cuts = np.flatnonzero(np.diff(ordered) > _TIED)
    thresholds, above = (ordered[cuts] + ordered[cuts + 1]) / 2, 1 - np.append(0, weights[order].cumsum())[cuts]
    first = np.abs(above - share).argmin()
    optimism = expected(thresholds[first]) - above[first]
    return float(thresholds[np.abs(above + optimism - share).argmin()])
