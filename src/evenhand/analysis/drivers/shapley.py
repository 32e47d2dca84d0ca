"""Each group's mean Shapley values of a model's decisions, by sampling orders of the columns (Begley et al., 2020).

Draws come in pairs, of one person in two independent settings. Every group gets the same background people and orders,
so the groups' differences in mean credits add up to their difference in decisions.
"""

import numpy as np

from evenhand.core import Floats


def contrast(own: Floats, theirs: Floats, sizes: tuple[float, float], total: float) -> tuple[Floats, Floats]:
    """Each column's part of the ``total`` difference between two groups, and its standard error.

    The error has the noise of the draws, and the sampling of each group's people, of whom there are ``sizes``. The
    variance between people is the covariance of a person's two draws.
    """
    by_pair = (own - theirs).reshape(-1, 2, own.shape[1]).mean(axis=1)
    variance = by_pair.var(axis=0, ddof=1) / len(by_pair)
    for each, size in zip((own, theirs), sizes, strict=True):
        centered = each - each.mean(axis=0)
        variance += np.maximum((centered[::2] * centered[1::2]).mean(axis=0), 0) / max(size - 1, 1e-9)
    parts = by_pair.mean(axis=0)
    # The samples' rates miss the groups' by under one person. That is shared by size, so an unused column stays at 0.
    weight = np.abs(own).mean(axis=0) + np.abs(theirs).mean(axis=0)
    return parts + (total - parts.sum()) * weight / (weight.sum() or 1), np.sqrt(variance)
