"""Proxy labels: how much error in one group's outcomes would erase or reverse a gap."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from evenhand.analysis.diagnostics.cases import Cases, Check
from evenhand.core import Floats, quoted
from evenhand.data import CELLS
from evenhand.metrics import RATES, Estimate, Rate
from evenhand.report import Number, percent, with_interval

#: For each kind of error, the recorded cells that it leaves too small, and those that it swells.
ERRORS = {"positives_recorded_negative": ([0, 2], [1, 3]), "negatives_recorded_positive": ([1, 3], [0, 2])}
_DRAWS = 4000
# The step of a numerical derivative, as a share of the people.
_NUDGE = 1e-7


@dataclass(frozen=True)
class Scenario:
    """The share of the group's true outcomes that this error must strike, to erase the gap or to mirror it.

    An estimate is undefined where no share would do.
    """

    group: str
    error: str
    to_erase: Estimate
    to_reverse: Estimate


@dataclass(frozen=True)
class Sensitivity:
    """A gap that the data show, and the ``scenarios`` that would erase it, the likeliest first."""

    rate: str
    highest: str
    lowest: str
    gap: Estimate
    scenarios: list[Scenario]


@dataclass(frozen=True)
class LabelCheck(Check):
    """It is ``found`` if a gap is fragile, and never ``clear``: no data can show that their own labels are right."""

    label_error: float
    gaps: list[Sensitivity]


def check_labels(cases: Cases, label_error: float) -> LabelCheck:
    """Error rates are judged only where the decisions have not hidden the outcomes: ``cases`` has none otherwise."""
    names = ["base_rate"] + ([] if cases.decisions is None else ["true_positive_rate", "false_positive_rate"])
    gaps = [found for name in names if (found := _sensitivity(cases, name, len(names)))]
    erasable = sorted((gap for gap in gaps if gap.scenarios), key=lambda gap: gap.scenarios[0].to_erase.value or 0)
    fragile = [gap for gap in erasable if (gap.scenarios[0].to_erase.low or 0) <= label_error]
    base = next((gap for gap in gaps if gap.rate == "base_rate"), None)
    sentences = [_about_base_rates(cases, base), "Labels cannot be checked from these data:"]
    if base is None:
        sentences.append("wrong ones could make a gap, or hide one.")
    else:
        sentences.append("the gap may be real, or come from wrong labels.")
    # The gap in the labels themselves is always told, since it grows less fragile as their bias grows.
    for gap in erasable:
        if gap is base or gap in fragile[:1]:
            sentences.append(_about_fragility(cases, gap, gap in fragile, label_error))
    return LabelCheck("found" if fragile else "not_tested", " ".join(sentences), label_error, gaps)


def _about_base_rates(cases: Cases, shown: Sensitivity | None) -> str:
    """The gap that is shown, or else the widest."""
    sample = cases.draws.rates(cases.data.outcome, cases.data.groups, cases.data.n_groups, among=cases.known)
    ranked = [int(code) for code in np.argsort(sample.value, kind="stable") if sample.size[code] > 0]
    if len(ranked) < 2:
        return "Outcomes are known for one group only."
    high, low = map(cases.names.index, (shown.highest, shown.lowest)) if shown else (ranked[-1], ranked[0])
    tail = cases.tail(len(cases.names) * (len(cases.names) - 1) // 2)
    gap = shown.gap if shown else sample.pairs("difference", tail)[[high], [low]].estimates()[0]
    first, second = (f"{percent(float(sample.value[code]))} of {quoted(cases.names[code])}" for code in (high, low))
    return f"The label is positive for {first} and {second}, a gap of {with_interval(gap, cases.confidence)}."


def _about_fragility(cases: Cases, gap: Sensitivity, is_fragile: bool, label_error: float) -> str:
    first = gap.scenarios[0]
    truth, _, recorded = first.error.split("_")
    return (
        f"The gap of {Number(gap.gap.value)} in {RATES[gap.rate].title} would vanish if "
        f"{with_interval(first.to_erase, cases.confidence, 'percent')} of the true {truth} of {quoted(first.group)} "
        f"were recorded as {recorded}. That {'may be within' if is_fragile else 'is beyond'} the "
        f"{percent(label_error)} taken as plausible{'' if is_fragile else ', but a smaller error would explain part'}."
    )


def _sensitivity(cases: Cases, name: str, n_rates: int) -> Sensitivity | None:
    """For the pair of groups that most surely differ, if any does."""
    rate, data = RATES[name], cases.data
    decisions = np.ones(len(data)) if cases.decisions is None or name == "base_rate" else cases.decisions
    rows = cases.known & ~np.isnan(decisions)
    sums, n_pairs = cases.sums(data.outcome, decisions == 1, rows), data.n_groups * (data.n_groups - 1) // 2
    tail, sample = cases.tail(n_pairs), rate.sample(sums)
    proven = np.nan_to_num(sample.pairs("difference", cases.alarm_tail(n_pairs * n_rates)).low, nan=-1)
    if proven.max() <= 0:
        return None
    high, low = np.unravel_index(proven.argmax(), proven.shape)
    pair, is_possible = sums.stack(CELLS)[[high, low]], sums.stack(CELLS).sum(axis=0) > 0
    cells = len(CELLS) * (data.groups == low) + 2 * (decisions != 1) + ~data.outcome

    def estimate(side: int, error: str, times: int) -> Estimate:
        """The error that moves one group's rate by so many times the gap."""

        def needed(pairs: Floats) -> Floats:
            rates = rate.value(pairs)
            target = times * rates[:, 1 - side] - (times - 1) * rates[:, side]
            # In a draw where the gap is already the other way, no error is needed.
            return np.where(rates[:, 0] > rates[:, 1], _error_needed(rate, pairs[:, side], target, error), 0)

        if not np.isfinite(value := needed(pair[None])[0]):
            return Estimate()
        nudged = needed(pair + _NUDGE * pair.sum() * np.eye(pair.size).reshape(-1, *pair.shape))
        influence = np.nan_to_num((nudged - value) / _NUDGE, posinf=0)
        worth = cases.draws.worth(influence[cells], tail, among=rows & np.isin(data.groups, (high, low)))
        # Jeffreys' posterior for the two groups' cells.
        drawn = np.random.default_rng(cases.seed).gamma(pair * worth + 0.5 * is_possible, size=(_DRAWS, *pair.shape))
        return Estimate.of(value, *np.quantile(needed(drawn), [tail, 1 - tail], method="nearest"))

    scenarios = [
        Scenario(cases.names[(high, low)[side]], error, to_erase, estimate(side, error, 2))
        for side, error in product(range(2), ERRORS)
        if (to_erase := estimate(side, error, 1)).value is not None
    ]
    gap = sample.pairs("difference", tail)[[high], [low]].estimates()[0]
    return Sensitivity(
        name, cases.names[high], cases.names[low], gap, sorted(scenarios, key=lambda s: s.to_erase.value or 0)
    )


def _error_needed(rate: Rate, counts: Floats, target: Floats, error: str) -> Floats:
    """The chance of the error at which the corrected rate is the target, or infinity.

    Undoing an error of chance e moves e / (1 − e) times each shrunken cell back into it, so the rate is a ratio of
    two linear forms in those odds.
    """
    shrunken, swollen = ERRORS[error]
    step = np.zeros_like(counts)
    step[:, shrunken], step[:, swollen] = counts[:, shrunken], -counts[:, shrunken]
    (top, bottom), (top_step, bottom_step) = rate.counts(counts), rate.counts(step)
    with np.errstate(divide="ignore", invalid="ignore"):
        odds = (target * bottom - top) / (top_step - target * bottom_step)
        corrected = counts + odds[:, None] * step
        is_possible = (odds >= 0) & (corrected >= -1e-9).all(axis=1) & (rate.counts(corrected)[1] > 1e-6)
        return np.where(is_possible, odds / (1 + odds), np.inf)
