"""Amplification (Zhao, Wang, Yatskar, Ordonez and Chang 2017): the skew of decisions against the skew of labels."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evenhand.analysis.diagnostics.cases import Cases, Check, mean_margin, too_few, verdict
from evenhand.core import Bools, Floats, divide, listing, quoted
from evenhand.data import CELLS, Sums
from evenhand.metrics import GAPS, RATES, Bounds, Estimate, critical_value
from evenhand.report import percent

#: A shift in a group's share is worth reporting from a point, or for a small share from a twentieth of it.
WORTHWHILE, _WORTHWHILE_PART = 0.01, 0.05
#: To be clear, a shift of this part of the share must be ruled out.
LARGE_PART = 0.1
_CHOSEN, _POSITIVE, _EVERYONE = np.array([[1.0, 1, 0, 0], [1, 0, 1, 0], [1, 1, 1, 1]])


@dataclass(frozen=True)
class GroupSkew:
    """The group's share of the positive labels and of the positive decisions, and the second less the first."""

    group: str
    label_share: Estimate
    decision_share: Estimate
    amplification: Estimate


@dataclass(frozen=True)
class AmplificationCheck(Check):
    """A skew is the highest group's rate over the lowest's. ``source`` says whose decisions these are.

    ``reversed`` names the groups that the labels favour and the decisions disfavour, or the other way round.
    """

    source: str | None
    label_skew: Estimate
    decision_skew: Estimate
    groups: list[GroupSkew]
    reversed: list[str]


def untested(why: str) -> AmplificationCheck:
    return AmplificationCheck("not_tested", why, None, Estimate(), Estimate(), [], [])


def check_amplification(cases: Cases, rows: Bools, decisions: Bools, source: str) -> AmplificationCheck:
    outcome = cases.data.outcome
    counts = cases.sums(outcome, decisions, rows)
    labels, sizes = RATES["base_rate"].counts(counts)
    chosen = RATES["selection_rate"].counts(counts)[0]
    if not labels.any() or not chosen.any():
        return untested(f"There are no positive labels, or no positive decisions from {source}.")
    if _faces_away(cases, rows, decisions):
        return untested(
            f"The positive decisions of {source} go with the negative outcome, as approval does with default, so their "
            "skews cannot be compared. Make both face one way, with --positive or by recoding one."
        )
    shares = [cases.shares(len(sizes), cases.tail(), among=rows & each) for each in (outcome, decisions)]
    cells = len(CELLS) * cases.data.groups.astype(np.intp) + 2 * ~decisions + ~outcome

    def worth(pulls: Floats, tail: float) -> float:
        return cases.draws.worth(pulls.ravel()[cells], tail, among=rows)

    def against(first: Floats, second: Floats, tail: float) -> Bounds:
        return _shift(counts.stack(CELLS), tail, worth, (first, second))

    tails = cases.tail(), cases.alarm_tail(len(sizes) if len(sizes) > 2 else 1)
    shift, strict_shift = (against(_CHOSEN, _POSITIVE, tail) for tail in tails)
    tilt, strict_tilt = (against(_CHOSEN, _EVERYONE, tail) for tail in tails)
    found = list(map(GroupSkew, cases.names, shares[0].estimates(), shares[1].estimates(), shift.estimates()))
    # Swapping decisions and labels in the counts turns selection rates into base rates.
    skews = [_skew(each.take(sizes > 0), cases.confidence) for each in (cases.sums(decisions, outcome, rows), counts)]

    # Decisions that keep or narrow a skew give a group a share between its shares of the labels and of the people.
    # Beyond the first they amplify the skew, and beyond the second they reverse it.
    excess, people = _beyond_both(shift, tilt), sizes / sizes.sum()
    scale = np.minimum(shares[0].value, people)
    is_worthwhile = excess.value >= np.minimum(WORTHWHILE, _WORTHWHILE_PART * scale)
    is_found = (_beyond_both(strict_shift, strict_tilt).low > 0) & is_worthwhile
    lean = against(_POSITIVE, _EVERYONE, cases.tail())
    is_reversed = is_found & np.where(tilt.value > 0, lean.high < 0, lean.low > 0)

    faults = []
    for verb, chosen in (("reverse the skew of", is_reversed), ("are more skewed than", is_found & ~is_reversed)):
        if chosen.any():
            worst, *others = sorted(
                np.flatnonzero(chosen), key=lambda g: (-abs(shift.value[g]).round(9), shift.value[g])
            )
            of_people, of_labels, of_decisions = (
                percent(float(s[worst])) for s in (people, *(s.value for s in shares))
            )
            faults.append(
                f"The decisions of {source} {verb} the labels: {quoted(cases.names[worst])} is {of_people} of the "
                f"people, and has {of_labels} of the positive labels and {of_decisions} of the positive decisions."
            )
            if others and len(sizes) > 2:
                faults.append(f"The same is shown for {listing(cases.names[code] for code in others)}.")
    fault = f"that the decisions of {source} amplify or reverse a skew by a tenth of a group's share"
    doubt = too_few(cases.names, is_found | (excess.high < LARGE_PART * scale), fault)
    all_clear = f"The data rule out {fault}."
    turned = [cases.names[code] for code in np.flatnonzero(is_reversed)]
    return AmplificationCheck(*verdict(faults, doubt, all_clear), source, skews[0], skews[1], found, turned)


def _faces_away(cases: Cases, rows: Bools, decisions: Bools) -> bool:
    """Whether decision and outcome surely covary negatively within groups. Across them, a reversal does so too."""
    decided, outcome = (
        each - np.nan_to_num(divide(cases.count(each & rows), cases.count(rows)))[cases.data.groups]
        for each in (decisions, cases.data.outcome)
    )
    covariance = float(np.average(decided * outcome, weights=cases.data.weights * rows))
    return covariance + mean_margin(decided * outcome - covariance, cases.draws, cases.alarm_tail(), rows) < 0


def _beyond_both(first: Bounds, second: Bounds) -> Bounds:
    """How far a share lies outside the span of two others, given its difference from each. Inside, it is negative."""

    def outside(above: str, below: str) -> Floats:
        over = np.minimum(getattr(first, above), getattr(second, above))
        return np.maximum(over, -np.maximum(getattr(first, below), getattr(second, below)))

    return Bounds(outside("value", "value"), outside("low", "high"), outside("high", "low"))


def _shift(
    counts: Floats,
    tail: float,
    worth: Callable[[Floats, float], float] = lambda pulls, tail: 1,
    between: tuple[Floats, Floats] = (_CHOSEN, _POSITIVE),
) -> Bounds:
    """Each group's share of the first cells less its share of the second.

    The delta method, since both shares are of the same people. Half a person in each cell keeps it wide at 0.
    ``worth`` is `Draws.worth`, given the influence of each cell.
    """
    margins = []
    for code, pulls in enumerate(_pulls(counts, between)):
        padded = counts * worth(pulls * counts.sum(), tail) + 0.5
        margins.append(critical_value(tail) * np.sqrt((padded * _pulls(padded, between)[code] ** 2).sum()))
    first, second = (counts @ cells / (counts @ cells).sum() for cells in between)
    value = first - second
    return Bounds(value, np.maximum(value - margins, -1), np.minimum(value + margins, 1))


def _pulls(counts: Floats, between: tuple[Floats, Floats]) -> Floats:
    """The derivative of each group's shift by each of the counts."""
    is_own = np.eye(len(counts))[:, :, None]
    first, second = (
        cells * (is_own - (counts @ cells / (counts @ cells).sum())[:, None, None]) / (counts @ cells).sum()
        for cells in between
    )
    return first - second


def _skew(counts: Sums, confidence: float) -> Estimate:
    ratio = GAPS["impact_ratio"].estimate(counts, confidence) if len(counts) > 1 else Estimate()
    if not ratio.value:
        return Estimate()
    return Estimate(*(1 / end if end else None for end in (ratio.value, ratio.high, ratio.low)))
