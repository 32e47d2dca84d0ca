"""Selective labels: what can be said of the rates when some outcomes were never seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from evenhand.analysis.diagnostics.cases import Cases, Check, Status
from evenhand.analysis.diagnostics.contraction import Contraction
from evenhand.core import Bools
from evenhand.data import tidy_count
from evenhand.metrics import GAPS, RATES, Estimate, Sample, finite
from evenhand.report import percent

_WITH_DECISIONS = ("true_positive_rate", "false_positive_rate", "positive_predictive_value", "accuracy")
# Shares of missing outcomes that surely differ by more than this are not missing by accident.
_UNEVEN = 0.02
# To be clear, they must surely differ by less than this.
_VERY_UNEVEN = 0.1
_SPREAD = GAPS["demographic_parity"]


@dataclass(frozen=True)
class Range:
    """The rate lies from ``least`` to ``most``, whatever the missing outcomes. ``low`` and ``high`` add sampling error.

    ``observed`` is the rate among the known outcomes alone.
    """

    observed: float | None
    least: float | None
    most: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class GroupRanges:
    group: str
    n: float
    missing: Estimate
    rates: dict[str, Range]


@dataclass(frozen=True)
class SelectiveCheck(Check):
    groups: list[GroupRanges]
    contraction: Contraction | None


def check_selective(cases: Cases, contraction: Contraction | None) -> SelectiveCheck:
    if cases.known.all():
        if why := _why_unseen(cases):
            return SelectiveCheck("not_tested", why, [], contraction)
        finding = "Every row has an outcome, after either decision. People with no row cannot be seen."
        return SelectiveCheck("clear", finding, [], contraction)
    sizes = cases.count()
    everyone = np.ones(len(cases.known), dtype=bool)
    ranges = _ranges(cases, ["base_rate"], everyone, ~everyone)
    if cases.decisions is not None:
        ranges |= _ranges(cases, _WITH_DECISIONS, cases.decisions == 1, cases.decisions == 0)
    by_group = cases.rates(~cases.known)
    shares = by_group.interval(cases.tail()).estimates()
    groups = [
        GroupRanges(name, tidy_count(sizes[g]), shares[g], {rate: found[g] for rate, found in ranges.items()})
        for g, name in enumerate(cases.names)
    ]

    return SelectiveCheck(*_verdict(cases, by_group), groups, contraction)


def _verdict(cases: Cases, by_group: Sample) -> tuple[Status, str]:
    """Whether the share of missing outcomes follows the decision, the group, or the two together."""
    unknown, n_groups = ~cases.known, cases.data.n_groups
    missing = (
        f"The outcome is missing for {percent(float(cases.count(unknown).sum() / cases.count().sum()))} of the rows"
    )
    advice = "Rates among the known outcomes can mislead, so go by the bounds."
    uneven = f"{missing}, and more often in some groups. {advice}"
    if cases.decisions is None:
        if _is_uneven(cases, by_group):
            return "found", uneven
        return "not_tested", f"{missing}. To test whether that follows the decisions, give --decision."
    sides, decided = (cases.decisions == 0).astype(np.intp), ~np.isnan(cases.decisions)
    by_decision = cases.draws.rates(unknown, sides, 2, among=decided)
    if _is_uneven(cases, by_decision):
        positive, negative = (percent(float(share)) for share in by_decision.value)
        finding = f"The outcome is missing for {positive} of positive decisions and {negative} of negative ones."
        return "found", f"{finding} {advice}"
    if _is_uneven(cases, by_group):
        return "found", uneven
    if _is_uneven(cases, cases.draws.rates(unknown, sides * n_groups + cases.data.groups, 2 * n_groups, among=decided)):
        return "found", f"{missing}, and more often after one decision in some groups. {advice}"
    if why := _why_unseen(cases):
        return "not_tested", f"{missing}. {why}"
    difference = f"a difference of {100 * _VERY_UNEVEN:g} points in that between decisions or between groups"
    if all(_SPREAD.possible([each], 1 - cases.confidence) < _VERY_UNEVEN for each in (by_decision, by_group)):
        return "clear", f"{missing}. The data rule out {difference}."
    return "not_tested", f"{missing}. The data are too few to rule out {difference}."


def _why_unseen(cases: Cases) -> str | None:
    """Exports often leave out the people whose outcome was never seen, or write "no" for it."""
    if cases.decisions is None:
        return (
            "Every row has an outcome, as it also would if the people who were turned down had been left out. To test "
            "that, keep them in the file and give --decision."
        )
    for side, name in enumerate(("negative", "positive")):
        outcomes = np.unique(cases.data.outcome[cases.known & (cases.decisions == side)])
        if not len(outcomes):
            return f"No row with a {name} decision has an outcome. If such people were left out, put them back."
        if len(outcomes) == 1:
            return (
                f"Of the outcomes given, everyone with a {name} decision has the same one. If those outcomes were "
                "never seen, make them blank: the checks below take them as true."
            )
    return None


def _is_uneven(cases: Cases, missing: Sample) -> bool:
    return _SPREAD.proven([missing], cases.alarm_tail()) > _UNEVEN


def _ranges(cases: Cases, names: Sequence[str], accepted: Bools, rejected: Bools) -> dict[str, list[Range]]:
    """A ratio of linear forms is at its extremes where each side's missing outcomes all fall one way."""
    outcome, known, decided = cases.data.outcome, cases.known, accepted | rejected
    seen = cases.sums(outcome, accepted, decided & known)
    fillings = (np.where(accepted, *ways) for ways in product((True, False), repeat=2))
    corners = [cases.sums(np.where(known, outcome, filled), accepted, decided) for filled in fillings]
    ranges = {}
    for name in names:
        found = [RATES[name].sample(corner).bounds(cases.tail()) for corner in corners]
        values, lows, highs = zip(*((each.value, each.low, each.high) for each in found), strict=True)
        least, most = np.fmin.reduce(values), np.fmax.reduce(values)
        low, high = (np.where(np.isnan(least), np.nan, end) for end in (np.fmin.reduce(lows), np.fmax.reduce(highs)))
        ends = zip(RATES[name].value(seen), least, most, low, high, strict=True)
        ranges[name] = [Range(*map(finite, each)) for each in ends]
    return ranges
