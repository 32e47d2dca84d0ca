"""What a user must be told of a fitted rule: limits that conflict or are missed, a large cost, a volume not met."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linprog

from evenhand.core import Floats, joined, quoted
from evenhand.metrics import balanced_accuracy
from evenhand.models.base import ROUNDING, accuracies
from evenhand.models.fair.curve import Curve
from evenhand.models.fitting import AttributeLimit, Problem, outcome_sizes

# A loss is large from five points, or from two if that is half of the plain model's lead over deciding all alike.
_LARGE, _NOTICEABLE = 0.05, 0.02
# With 10,000 rows, sampling error takes nearly all of the point that a volume may be off by.
_VOLUME_MISS = 0.003
# Few outcomes of people can be foretold with this balanced accuracy.
_REMEMBERED = 0.95


def about_misses(curve: Curve, rule: int, in_conflict: bool) -> list[str]:
    """For each limit that the rule is expected to break."""
    texts = []
    for limit, effects in zip(curve.limits, curve.design_effects, strict=True):
        gap, counts = limit.gap, limit.by_group(curve.counts[rule])
        if not gap.breaks(value := float(gap.value(counts)), limit.tolerance):
            continue
        others = [str(other) for other in curve.limits if other is not limit]
        if in_conflict:
            cause = "The limits conflict, so more rows would not help."
        elif not gap.breaks(gap.proven(gap.samples(counts / effects), 0.05), limit.tolerance):
            cause = "That much could be sampling noise, and is too costly to remove. More rows would narrow it."
        else:
            beside = f" together with {joined(others)}" if others else ""
            cause = f"No model that still tells people apart did better{beside}. Add features, or widen the limit."
        digits = next((n for n in range(3, 9) if round(value, n) != limit.tolerance), 9)
        texts.append(
            f"By {quoted(limit.attribute)}, the model's expected {limit.title} is {value:.{digits}f}, outside the "
            f"limit of {limit.tolerance:g}. {cause}"
        )
    return texts


def about_memory(plain: Floats, premise: str | None) -> str | None:
    """If a model that was fitted elsewhere, whose counts are ``plain``, seems to remember its rows."""
    if premise is None or not (right := float(balanced_accuracy(plain.sum(axis=0)))) > _REMEMBERED:
        return None
    return f"Before any correction, the model has a balanced accuracy of {right:.1%} on these rows. {premise}"


def about_accuracy(curve: Curve, rule: int, plain: Floats, problem: Problem, is_reversed: bool) -> str | None:
    """If the rule does far worse than the model with the counts ``plain``."""
    counts = np.array([plain.sum(axis=0), curve.counts[rule].sum(axis=0)])[:, :: -1 if is_reversed else 1]
    costs = np.array([problem.false_positive_cost, problem.false_negative_cost])
    measure, (was, now), alike = accuracies(counts, problem.objective, costs)
    is_worse = now < alike - ROUNDING and curve.volume is None
    is_costly = was - now >= min(_LARGE, max(_NOTICEABLE, (was - alike) / 2))
    if not (is_worse or is_costly):
        return None
    if not is_costly:
        return (
            f"The model does worse than deciding everyone alike: expect {measure} of {now:.1%}, against {alike:.1%}. "
            "Deciding alike has no gap either, so do not call the model fair."
        )
    broken = [limit for limit in curve.limits if limit.excess(float(limit.value(plain))) > 0] or curve.limits
    return (
        f"Aiming at {joined(map(str, broken))} costs about {100 * (was - now):.0f} points of {measure}: {now:.1%}, "
        f"against {was:.1%} with no limit and {alike:.1%} for deciding everyone alike."
    ) + (" The model does worse than that, so do not call it fair." if is_worse else "")


def about_volume(curve: Curve, rule: int, is_reversed: bool) -> str | None:
    if curve.volume is None:
        return None
    if abs(curve.accepted[rule] - curve.volume) <= max(_VOLUME_MISS, 3 / curve.counts[rule].sum()):
        return None
    got, wanted = (1 - share if is_reversed else share for share in (curve.accepted[rule], curve.volume))
    return (
        f"The model gives a positive decision to {got:.1%} of people, not {wanted:.1%}. Ties prevent it: many people "
        "have the same score, and they all get the same decision. "
        "It takes another feature, or more trees, to tell them apart."
    )


def about_conflict(curve: Curve, plain: Floats) -> str | None:
    """If the limits leave even a model that knew every outcome under half of the plain model's lead over a coin.

    Limits are dropped for as long as that stays so, which leaves a set in which each plays a part.
    """
    sizes, skill = outcome_sizes(plain), float(balanced_accuracy(plain.sum(axis=0)))
    limits = list(curve.limits)

    def conflict(some: Sequence[AttributeLimit]) -> bool:
        return best_possible(some, sizes, curve.volume) - 0.5 < (skill - 0.5) / 2

    if len(limits) < 2 or not conflict(limits):
        return None
    for limit in curve.limits:
        if conflict(others := [other for other in limits if other is not limit]):
            limits = others
    most = best_possible(limits, sizes, curve.volume)
    return (
        f"These limits cannot hold together in a useful model: {joined(map(str, limits))}. The groups' base rates "
        f"differ, so under them no model can pass a balanced accuracy of {most:.1%}, against {skill:.1%} without. "
        "Drop or widen one."
    )


def best_possible(limits: Sequence[AttributeLimit], sizes: Floats, volume: float | None) -> float:
    """The highest balanced accuracy inside the limits, by a linear program, for these `TrainingData.cell_sizes`.

    Its variables are the share accepted of each cell, then the lowest and the highest value of each limited rate.
    """
    n_cells, n_rates = sizes.size, sum(len(limit.gap.rates()) for limit in limits)
    ends = iter(np.eye(2 * n_rates, n_cells + 2 * n_rates, n_cells))
    rows, bounds = [np.zeros(n_cells + 2 * n_rates)], [0.0]
    for limit in limits:
        ranges = []
        for slots in limit.slots():
            lowest, highest = next(ends), next(ends)
            members = (slots == np.arange(len(limit.groups))[:, None]) * sizes.ravel()
            members = members[members.any(axis=1)]
            rates = np.pad(members / members.sum(axis=1, keepdims=True), [(0, 0), (0, 2 * n_rates)])
            rows += [*(lowest - rates), *(rates - highest)]
            bounds += [0.0] * (2 * len(rates))
            ranges.append(highest * (limit.tolerance if limit.gap.is_floor else 1) - lowest)
        ranges = [np.sum(ranges, axis=0)] if limit.gap.kind == "sum" else ranges
        rows += ranges
        bounds += [0.0 if limit.gap.is_floor else limit.tolerance] * len(ranges)
    if volume is not None:
        accepted = np.pad(sizes.ravel() / sizes.sum(), (0, 2 * n_rates))
        rows += [accepted, -accepted]
        bounds += [volume, -volume]
    lead = np.pad((sizes / np.maximum(sizes.sum(axis=0), 1e-300) * [-1, 1]).ravel(), (0, 2 * n_rates))
    return 0.5 - float(linprog(-lead, np.array(rows), bounds, bounds=(0, 1)).fun or 0) / 2
