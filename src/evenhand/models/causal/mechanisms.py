"""Choosing the form of a node's mechanism, by how well it fits people whom it was not fitted to."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evenhand.core import Floats
from evenhand.models.base import one_blas_thread
from evenhand.models.causal.categories import GumbelMax
from evenhand.models.causal.numbers import STEPS, LocationScale
from evenhand.models.causal.samples import NodeSample
from evenhand.models.causal.support import Support
from evenhand.models.causal.terms import MEAN_STEPS

Mechanism = LocationScale | GumbelMax

#: The form of a mechanism whose mean, or whose chances, the user's estimator gives.
OWN_ESTIMATOR = ("your estimator",)
# A form must lower the held-out loss by this many standard errors, to be taken for a simpler one.
_MARGIN = 1.0
_FEWEST_ROWS, _MOST_ROWS = 100, 30_000
_ROWS_A_PARAMETER, _MOST_PARAMETERS = 10, 200


class _TriedForm(NamedTuple):
    mechanism: Mechanism
    losses: Floats


def fit_mechanism(sample: NodeSample, regressor: Any = None, classifier: Any = None) -> Mechanism:
    """The user's estimator is taken as it is. With too few rows to choose, the form is linear."""
    build: Callable[..., Mechanism]
    starts: list[tuple[str, ...]] = [()]
    steps: Sequence[str]
    if sample.node.levels:
        build, steps, own = GumbelMax.unfitted, MEAN_STEPS, classifier
    else:
        support = Support.learn(sample.node.values, sample.draws.weights)
        build, steps, own = partial(LocationScale.unfitted, support=support), STEPS, regressor
        starts += [("log scale",)] * support.is_positive
    if own is not None:
        return build(sample, form=OWN_ESTIMATOR, estimator=own).fitted(sample)
    part = sample.take(np.argsort(sample.draws.seeds)[:_MOST_ROWS])
    with one_blas_thread():
        if not can_hold_out(part):
            return build(sample, form=()).fitted(sample)
        found = [_stepwise(part, partial(build, part), start, steps) for start in starts]
        simpler, *others = sorted(found, key=lambda each: each.mechanism.size)
        best = next((other for other in others if _is_better(other, simpler, part)), simpler)
        return build(sample, form=best.mechanism.form).fitted(sample)


def can_hold_out(sample: NodeSample) -> bool:
    """Whether there are enough rows, and the node varies outside each fold."""
    folds = sample.draws.folds()
    rests = (sample.node.values[folds != fold] for fold in np.unique(folds))
    return len(sample) >= _FEWEST_ROWS and all(len(rest) and np.ptp(rest) for rest in rests)


def held_out(mechanism: Mechanism, sample: NodeSample, score: Callable[[Mechanism, NodeSample], Floats]) -> Floats:
    """Each row's score under the mechanism as it is fitted to the other folds."""
    scores, folds = np.zeros(len(sample)), sample.draws.folds()
    for fold in np.unique(folds):
        inside, outside = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        scores[inside] = score(mechanism.fitted(sample.take(outside)), sample.take(inside))
    return scores


def _stepwise(
    sample: NodeSample, build: Callable[..., Mechanism], start: tuple[str, ...], steps: Sequence[str]
) -> _TriedForm:
    """Try each step in turn, and keep those that help."""

    def tried(mechanism: Mechanism) -> _TriedForm:
        return _TriedForm(mechanism, held_out(mechanism, sample, lambda fitted, rows: fitted.losses(rows)))

    best, most = tried(build(form=start)), min(_MOST_PARAMETERS, len(sample) / _ROWS_A_PARAMETER)
    for step in steps:
        richer = build(form=(*best.mechanism.form, step))
        if best.mechanism.size < richer.size <= most and _is_better(candidate := tried(richer), best, sample):
            best = candidate
    return best


def _is_better(new: _TriedForm, old: _TriedForm, sample: NodeSample) -> bool:
    gains, weights = old.losses - new.losses, sample.draws.weights
    mean = np.average(gains, weights=weights)
    error = np.sqrt(sample.draws.variance(gains - mean, np.zeros(len(gains), np.intp))[0]) / weights.sum()
    return bool(mean > _MARGIN * error + 1e-9)
