"""Whether the mechanisms fit: a node's residuals should be alike whatever its parents and the group."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from evenhand.core import Floats, Ints, joined, listing, quoted, sums_by
from evenhand.metrics import Estimate, critical_value, holm
from evenhand.models.causal.mechanisms import OWN_ESTIMATOR, Mechanism, can_hold_out, held_out
from evenhand.models.causal.numbers import mid_ranks
from evenhand.models.causal.samples import NodeSample, SeededRows, Variable, quantiles

#: The most that the chance of any false alarm may be.
ALPHA = 0.05
#: With enough rows every model fails a test, so a gap of under one point passes.
LEAST_GAP = 0.01
#: The shares at which a number is cut into bands: alone, and where it is crossed with another variable.
_ALONE, _CROSSED = np.array([0.05, 0.2, 0.4, 0.6, 0.8, 0.95]), np.array([0.15, 0.5, 0.85])


@dataclass(frozen=True)
class CellGap:
    """How far the mean residual of some people is from everyone's."""

    name: str
    gap: Estimate


@dataclass(frozen=True)
class ResidualCheck:
    """One node's residuals, compared among the ``cells`` that the variables in ``against`` make.

    ``aspect`` is that in which they differ most surely: a number's level, spread, skew or tails, or a category's share.
    ``gap`` is that of the cell ``where`` it is clearest, in ranks from 0 to 1 or as a share. ``p_value`` has Holm's
    adjustment, over all the aspects of all the checks. With nothing ``against``, held-out rows face the fitted ones.
    """

    node: str
    against: tuple[str, ...]
    aspect: str
    where: str
    gap: float
    p_value: float
    fails: bool
    cells: tuple[CellGap, ...] = ()


class _Split(NamedTuple):
    against: tuple[str, ...]
    codes: Ints
    names: list[str]


def check_residuals(
    fits: Iterable[tuple[NodeSample, Mechanism, Variable | None]], tail: float = 0.025
) -> list[ResidualCheck]:
    """The checks of each node's sample, mechanism and group, those that fail first. ``tail`` is for the cells."""
    tests = []
    for sample, mechanism, group in fits:
        residuals, name = mechanism.residuals(sample), sample.node.name
        for split in _distinct(_splits(sample, group)):
            tests += [_test(name, split, aspect, *own, sample.draws, tail) for aspect, own in residuals.items()]
        if mechanism.form == OWN_ESTIMATOR and can_hold_out(sample):
            tests.append(_test_of_overfitting(sample, mechanism, tail))
    tests.sort(key=lambda test: (test.p_value, -abs(test.gap)))
    adjusted = [
        replace(test, p_value=p, fails=p < ALPHA and abs(test.gap) > LEAST_GAP)
        for test, p in zip(tests, holm([test.p_value for test in tests]).tolist(), strict=True)
    ]
    worst: dict[tuple[str, ...], ResidualCheck] = {}
    for test in sorted(adjusted, key=lambda test: not test.fails):
        worst.setdefault((test.node, *test.against), test)
    return list(worst.values())


def misfit(checks: Sequence[ResidualCheck]) -> str:
    """Where the checks fail, as a clause, or else nothing."""
    worst: dict[str, ResidualCheck] = {}
    for check in checks:
        if check.fails:
            worst.setdefault(check.node, check)
    clauses = [
        f"the residuals of {quoted(node)} still depend on {listing(check.against)}"
        if check.against
        else f"your estimator fits {quoted(node)} better than it predicts it"
        for node, check in worst.items()
    ]
    return "; ".join(clauses[:3]) + (f"; and {joined(map(quoted, list(worst)[3:]))} fail too" if clauses[3:] else "")


def _splits(sample: NodeSample, group: Variable | None) -> Iterator[_Split]:
    """By each parent and by the group, and by each pair of those."""
    variables, weights = list(sample.parents), sample.draws.weights
    if group is not None:
        variables.append(group)
    yield from (_bands(variable, weights, _ALONE) for variable in variables)
    for one, other in combinations([_bands(variable, weights, _CROSSED) for variable in variables], 2):
        names = [f"{first}, {second}" for first, second in product(one.names, other.names)]
        yield _Split(one.against + other.against, one.codes * len(other.names) + other.codes, names)


def _distinct(splits: Iterable[_Split]) -> Iterator[_Split]:
    """The group is often a parent, or a pair of them, and the same cells are tested once."""
    seen = set()
    for split in splits:
        firsts = np.full(len(split.names), len(split.codes))
        np.minimum.at(firsts, split.codes, np.arange(len(split.codes)))
        if (key := sha256(firsts[split.codes].tobytes()).digest()) not in seen and len(set(split.against)) == len(
            split.against
        ):
            seen.add(key)
            yield split


def _bands(variable: Variable, weights: Floats, shares: Floats) -> _Split:
    values, is_known = variable.values, ~np.isnan(variable.values)
    if variable.levels or not is_known.any():
        codes, names = values, list(variable.levels)
    else:
        cuts = np.unique(quantiles(values[is_known], weights[is_known], shares))
        marks = [f"{cut:,.0f}" if abs(cut) >= 1000 else f"{cut:.3g}" for cut in cuts]
        codes = np.searchsorted(cuts, values).astype(np.float64)
        names = [f"up to {marks[0]}", *(f"{low} to {high}" for low, high in pairwise(marks)), f"over {marks[-1]}"]
    return _Split((variable.name,), np.where(is_known, codes, len(names)).astype(np.intp), [*names, "missing"])


def _test(
    node: str, split: _Split, aspect: str, scores: Floats, variances: Floats, draws: SeededRows, tail: float
) -> ResidualCheck:
    """Cochran's Q, of whether the cells' mean scores differ. Having been fitted to these rows, they differ less.

    A mean's variance is the model's, or the one that its draws show if that is greater.
    """
    codes, weights = split.codes, draws.weights
    scores, sizes = scores - np.average(scores, weights=weights), sums_by(codes, weights)
    used = np.flatnonzero(sizes)
    means = sums_by(codes, weights * scores)[used] / sizes[used]
    totals = np.maximum(sums_by(codes, weights**2 * variances), draws.variance(scores, codes))
    errors = np.maximum(np.sqrt(totals[used]) / sizes[used], 1e-9)
    q = (((means - np.average(means, weights=errors**-2)) / errors) ** 2).sum()
    p_value, margins = float(chdtrc(len(used) - 1, q)) if len(used) > 1 else 1.0, critical_value(tail) * errors
    cells = tuple(
        CellGap(split.names[code], Estimate.of(mean, mean - margin, mean + margin))
        for code, mean, margin in zip(used, means, margins, strict=True)
    )
    clearest = int(np.argmax(np.abs(means) - 2 * errors))
    where, gap = cells[clearest].name, float(means[clearest])
    return ResidualCheck(node, split.against, aspect, where, gap, p_value, False, cells)


def _test_of_overfitting(sample: NodeSample, mechanism: Mechanism, tail: float) -> ResidualCheck:
    """An estimator that has learnt the noise leaves residuals that pass every other check."""
    unseen = held_out(mechanism, sample, lambda fitted, rows: fitted.errors(rows))
    errors, rows = np.append(mechanism.errors(sample), unseen), np.arange(len(sample))
    draws = sample.draws.take(np.tile(rows, 2))
    split = _Split((), np.repeat([0, 1], len(rows)), ["fitted rows", "held-out rows"])
    # Errors that differ only by rounding are ties.
    ranks = mid_ranks(np.round(errors / np.ptp(sample.node.values), 6), draws.weights)
    return _test(sample.node.name, split, "size of error", ranks, np.full(len(ranks), 1 / 12), draws, tail)
