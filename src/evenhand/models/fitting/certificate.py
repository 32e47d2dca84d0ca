"""A guarantee that the limit holds for new people from the same population.

This is fixed-sequence testing, as in Learn then Test (Angelopoulos et al., 2021).
The order of the candidates is fixed on the training rows. They are then tested in that order on rows used for
nothing else, stopping at the first failure. To certify wrongly, the first candidate that is truly outside the limit
must pass its one test, so the overall error is that of one test.

For independent people, that test combines Clopper and Pearson's exact bounds on the rates, as Newcombe's interval
combines Wilson's. For clusters and weights it uses the linearised variance.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Self

import numpy as np
from scipy.special import betaincinv, ndtr

from evenhand.core import Bools, Floats, InputError, argument, counted, joined
from evenhand.data import CELLS, Sums
from evenhand.metrics import Bounds, Gap, Proportions, critical_value
from evenhand.models.base import TrainingData
from evenhand.models.fitting.attributes import AttributeLimit
from evenhand.models.fitting.folds import split_people
from evenhand.models.fitting.problem import Limit
from evenhand.models.fitting.tallies import LimitTally

_LEAST_SHARE, _MOST_SHARE = 0.25, 0.5
# For power: the standard errors to allow for sampling error in the fit and the test, beyond the bound's own.
_POWER_MARGIN = 2.8
# Exact bounds are no longer exact once combined: by enumeration, a 5% test can err 5.5% of the time.
_SHARE_OF_ALPHA = 0.8
# The bound's own margin, and nearly as much again for the sampling error of the fit and of the test.
_MARGINS_INSIDE = 1.85


@dataclass(frozen=True)
class Certificate:
    """``rows_needed`` is about how many rows in all would certify the limit, where more rows are what it takes."""

    certified: bool
    reason: str
    rows_needed: int | None = None


@dataclass(frozen=True)
class HeldOutTest:
    """Each candidate's confusion ``counts`` on the rows set aside.

    For clusters and weights the counts do not give the precision. Each candidate's bound at the level ``confidence``
    is then kept in ``bounds``, and ``rows`` says in words what was tested on.
    """

    counts: Floats
    bounds: Floats | None = None
    confidence: float | None = None
    rows: str | None = None

    @classmethod
    def of(cls, data: TrainingData, decisions: Iterable[Bools], limit: AttributeLimit, confidence: float) -> Self:
        return cls.of_tallies((LimitTally.of(limit, data, decision) for decision in decisions), limit, confidence)

    @classmethod
    def of_tallies(cls, tallies: Iterable[LimitTally], limit: Limit, confidence: float) -> Self:
        """From the people set aside, under each candidate's decisions in turn."""
        counts, bounds = [], []
        for tally in tallies:
            counts.append(tally.sums.stack(CELLS))
            if tally.sums.design is not None:
                bounds.append(_bound(limit.gap, tally.sums, 1 - confidence))
        if not bounds:
            return cls(np.array(counts))
        units = counted(tally.n_rows, "row") if tally.n_clusters is None else counted(tally.n_clusters, "cluster")
        return cls(np.array(counts), np.array(bounds), confidence, f"{units} set aside, each counted as one draw")

    def bound(self, candidate: int, gap: Gap, confidence: float) -> float:
        if self.bounds is None:
            return _bound(gap, self.counts[candidate], 1 - confidence)
        if confidence != self.confidence:
            raise InputError(f"The rows were tested with {argument('confidence', self.confidence)}. Fit again.")
        return float(self.bounds[candidate])

    def __str__(self) -> str:
        return self.rows or f"{self.counts[0].sum():,.0f} rows set aside"


def set_aside(
    data: TrainingData, limits: Sequence[AttributeLimit], confidence: float, seed: int
) -> tuple[TrainingData, TrainingData]:
    """The people to fit on and those to test on, drawn independently."""
    share = share_to_test(limits, [LimitTally.of(limit, data, data.outcome) for limit in limits], confidence)
    # Strata would tie the test rows' outcomes and groups to those of the training rows.
    folds = split_people(data, [1 - share, share], seed, stratified=False)
    rest, tested = folds.part(0), folds.part(1)
    is_whole = keeps_every_cell(limits, data.cell_sizes(), rest.cell_sizes())
    return (rest, tested) if is_whole else (data, tested.take(np.arange(0)))


def share_to_test(limits: Sequence[AttributeLimit], outcomes: Sequence[LimitTally], confidence: float) -> float:
    """The smaller the groups, the more are tested. ``outcomes`` tally everyone, with the outcome for a decision."""
    plans = [(limit, *_planned(tally, limit)) for limit, tally in zip(limits, outcomes, strict=True)]
    needed = max((_sample_size(*plan, confidence) or math.inf) / plan[1].sum() for plan in plans)
    return float(np.clip(needed, _LEAST_SHARE, _MOST_SHARE))


def keeps_every_cell(limits: Sequence[AttributeLimit], before: Floats, after: Floats) -> bool:
    """With a cell so small that the fit loses it, no test could pass, so the rows are better spent on the fit."""
    return all(((limit.by_group(after) > 0) == (limit.by_group(before) > 0)).all() for limit in limits)


def tightened(limit: AttributeLimit, tested: LimitTally, confidence: float) -> AttributeLimit:
    """The limit at which a single candidate must aim, to pass the test on those people about nine times in ten."""
    if not tested.n_rows:
        return limit
    counts, effects = _planned(tested, limit)
    margin = np.nan_to_num(_bound(limit.gap, counts / effects, 1 - confidence), nan=limit.parity) - limit.parity
    aim = limit.tolerance - _MARGINS_INSIDE * float(margin)
    return replace(limit, tolerance=min(aim, 1.0) if limit.gap.is_floor else max(aim, 0.0))


def _planned(outcomes: LimitTally, limit: AttributeLimit) -> tuple[Floats, Floats]:
    """The groups' confusion counts under a typical rule that treats them alike, and their design effects."""
    sizes = outcomes.sizes[:, ::-1]
    rate = 0.3 if limit.gap.needs_outcome else sizes[:, 0].sum() / sizes.sum()
    return limit.by_group(np.hstack([sizes * rate, sizes * (1 - rate)])), outcomes.design_effects


def certify_all(
    limits: Sequence[AttributeLimit],
    confidence: float,
    tests: Sequence[HeldOutTest],
    order: list[int],
    fitted: Floats,
    effects: Sequence[Floats],
) -> tuple[int, Certificate]:
    """`certify` for several limits. A candidate must pass every test, so no level needs a correction (Berger, 1982)."""
    found = [
        certify(limit, confidence, test, order, limit.by_group(fitted), effect)
        for limit, test, effect in zip(limits, tests, effects, strict=True)
    ]
    if len(found) == 1:
        return found[0]
    n_passed = min(n for n, _ in found)
    if n_passed:
        claims = joined(map(str, limits), len(limits))
        level = f"With {100 * confidence:g}% confidence, these all hold for new rows from the same population"
        return n_passed, Certificate(True, f"{level}: {claims}.")
    refusals = [(limit, own) for limit, (_, own) in zip(limits, found, strict=True) if not own.certified]
    needs = [own.rows_needed or 0 for _, own in refusals]
    reason = " ".join(f"For {limit}: {own.reason}" for limit, own in refusals)
    return 0, Certificate(False, reason, max(needs) if all(needs) else None)


def certify(
    limit: Limit, confidence: float, test: HeldOutTest, order: list[int], fitted: Floats, effects: Floats | float = 1.0
) -> tuple[int, Certificate]:
    """How many of the candidates pass before one fails, and the certificate that holds for each of those.

    The candidates come in ``order``, fairest first. ``fitted`` are the first one's confusion counts out of fold, and
    ``effects`` the groups' `design_effects`. Those two serve only to explain a refusal.
    """
    bounds = [test.bound(candidate, limit.gap, confidence) for candidate in order]
    n_passed = len(list(takewhile(lambda bound: limit.excess(bound) <= 0, bounds)))
    if not n_passed:
        return 0, _refusal(limit, fitted + test.counts[order[0]], effects, confidence, bounds[0], str(test))
    side = "at least" if limit.gap.is_floor else "at most"
    return n_passed, Certificate(
        True,
        f"With {100 * confidence:g}% confidence, {limit.title} is {side} {limit.tolerance:g} for new rows "
        f"from the same population, by a test on {test}.",
    )


class ExactProportions(Proportions):
    """Proportions with Clopper and Pearson's bounds."""

    def bounds(self, tail: float) -> Bounds:
        others = np.maximum(self.size - self.events, 0)
        # The quantile is NaN with no events (or no others), where the bound is 0 (or 1).
        low, rest = np.nan_to_num(betaincinv([self.events, others], [others + 1, self.events + 1], tail)).astype(float)
        return Bounds(self.value, low, 1 - rest)


def _bound(gap: Gap, sums: Sums | Floats, alpha: float) -> float:
    """The gap's one-sided confidence bound at level 1 − alpha, on the unfair side. NaN where a rate is undefined."""
    if not np.isfinite(gap.value(sums)):
        return math.nan
    samples = [ExactProportions(*each) if isinstance(each, Proportions) else each for each in gap.samples(sums)]
    return gap.possible(samples, 2 * _SHARE_OF_ALPHA * alpha)


def _passes(limit: Limit, counts: Floats, alpha: float) -> bool:
    return limit.excess(_bound(limit.gap, counts, alpha)) <= 0


def _sample_size(limit: Limit, counts: Floats, effects: Floats | float, confidence: float) -> float | None:
    """How many people make a pass likely, for a rule with these rates. None if no number would."""
    alpha = float(ndtr(-critical_value(1 - confidence) - _POWER_MARGIN))
    sizes, each = np.geomspace(100, 1e10, 200).tolist(), counts / effects / counts.sum()
    first = bisect_left(sizes, True, key=lambda size: _passes(limit, each * size, alpha))
    return sizes[first] if first < len(sizes) else None


def _refusal(
    limit: Limit, both: Floats, effects: Floats | float, confidence: float, bound: float, tested: str
) -> Certificate:
    """Why the fairest useful rule failed, from its counts on all the rows and its bound on those set aside."""
    gap, name = limit.gap, limit.title
    if gap.breaks(gap.proven(gap.samples(both / effects), 1 - confidence), limit.tolerance):
        return Certificate(
            False,
            f"The fairest useful model that was found has {name} {gap.value(both):.3f}, outside the limit by more "
            "than chance would explain. More rows alone are unlikely to help: add features, or widen the limit.",
        )
    # With more rows the fit would bring the rates together, so the pooled rates are the ones to plan with.
    by_outcome = both[:, :2] + both[:, 2:]
    accepted = both[:, :2].sum(axis=0) / by_outcome.sum(axis=0)
    rates = accepted if gap.needs_outcome else np.full(2, both[:, :2].sum() / both.sum())
    needed = _sample_size(limit, np.hstack([by_outcome * rates, by_outcome * (1 - rates)]), effects, confidence)
    found = "cannot be measured in every group" if math.isnan(bound) else f"could be as bad as {bound:.3f}"
    reason = f"On the {tested}, the fairest model's {name} {found}."
    if needed is None:
        return Certificate(False, f"{reason} No number of rows can prove exact parity: widen the limit.")
    rows = max(needed / _MOST_SHARE, 1.5 * both.sum())
    step = 10 ** (math.floor(math.log10(rows)) - 1)
    rounded = math.ceil(rows / step) * step
    return Certificate(False, f"{reason} About {rounded:,} rows in all would settle it.", rounded)
