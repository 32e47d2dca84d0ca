"""The decoded rows that every check reads, and what the checks share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evenhand.analysis.draws import Draws
from evenhand.core import Bools, Floats, Ints, listing, sums_by
from evenhand.data import Sums
from evenhand.metrics import Bounds, DesignRates, Estimate, Proportions, auc, confusion_sums, critical_value, design_auc
from evenhand.models import TrainingData

Status = Literal["found", "clear", "not_tested"]
MOST_GROUPS = 30
_N_CHECKS = 6


@dataclass(frozen=True)
class Check:
    """``finding`` says what was found, what was ruled out, or why neither could be.

    A check is ``clear`` only if its intervals rule out a large fault in every group. One that lacks its input, or the
    power to do that, is ``not_tested``.
    """

    status: Status
    finding: str


@dataclass(frozen=True)
class Cases:
    """``data.outcome`` is False where it is not ``known``. Decisions are 1, 0 or NaN."""

    data: TrainingData
    draws: Draws
    known: Bools
    decisions: Floats | None
    adverse: bool
    confidence: float
    seed: int

    @property
    def names(self) -> tuple[str, ...]:
        return self.data.group_names

    def tail(self, n_tests: int = 1) -> float:
        """The one-sided error of each of this many intervals that must hold together."""
        return (1 - self.confidence) / 2 / max(n_tests, 1)

    def alarm_tail(self, n_tests: int = 1) -> float:
        """The same for tests that raise an alarm. The checks share the error, so that a clean table stays quiet."""
        return self.tail(n_tests) / _N_CHECKS

    def count(self, chosen: Bools | Floats | bool = True) -> Floats:
        """The weight of the chosen rows in each group."""
        return sums_by(self.data.groups, self.data.weights * chosen, self.data.n_groups)

    def seen(self, chosen: Bools | bool = True) -> Floats:
        """How many people were seen in the chosen rows of each group."""
        return sums_by(self.data.groups, self.draws.people * chosen, self.data.n_groups)

    def rates(self, y: Bools) -> Proportions | DesignRates:
        return self.draws.rates(y, self.data.groups, self.data.n_groups)

    def shares(self, n_groups: int, tail: float, among: Bools | bool = True, guarded: bool = False) -> Bounds:
        """Each group's share of some rows."""
        samples = (self.draws.rates(self.data.groups == code, among=among) for code in range(n_groups))
        return end_to_end([each.bounds(tail) if guarded else each.interval(tail) for each in samples])

    def sums(self, outcome: Bools, decisions: Bools, among: Bools) -> Sums:
        """Each group's confusion counts, with their design."""
        data = self.data
        return confusion_sums(outcome, decisions, data.groups, data.n_groups, data.weights * among, self.draws.sampling)

    def take(self, rows: Ints, draws: Draws | None = None) -> "Cases":
        """Some rows, with their own ``draws`` or with new ones."""
        draws = draws or self.draws.take(rows)
        data, decisions = self.data.take(rows), None if self.decisions is None else self.decisions[rows]
        data = replace(data, weights=draws.weights)
        return replace(self, data=data, draws=draws, known=self.known[rows], decisions=decisions)

    def shuffled(self) -> "Cases":
        return self.take(*self.draws.shuffled(self.data.hashes(), self.seed)) if len(self.data) else self

    def divided(self) -> tuple["Cases", "Cases"]:
        """`shuffled` people to learn from, and a third to test on, whatever the order of the rows.

        One test set gives honest intervals, where the folds of a cross-validation are not independent.
        """
        rows, part, draws = self.draws.split(self.data.cells, self.data.hashes(), [1, 1, 1], self.seed)
        train, test = (self.take(rows[own], draws.take(own)) for own in map(np.flatnonzero, (part > 0, part == 0)))
        return train.shuffled(), test


def too_few(names: Sequence[str], is_settled: Iterable[bool], fault: str) -> str:
    """A sentence that names the groups in which this fault is neither shown nor ruled out. It is empty without any."""
    unsettled = [name for name, settled in zip(names, is_settled, strict=True) if not settled]
    return f"For {listing(unsettled)}, the data are too few to rule out {fault}." if unsettled else ""


def verdict(faults: Sequence[str], doubt: str, all_clear: str) -> tuple[Status, str]:
    """The status and the finding, given a sentence for each fault and one for what is `too_few`."""
    if faults or doubt:
        return "found" if faults else "not_tested", " ".join([*faults, doubt]).strip()
    return "clear", all_clear


def end_to_end(parts: list[Bounds]) -> Bounds:
    return Bounds(*(np.concatenate([getattr(part, end) for part in parts]) for end in ("value", "low", "high")))


def area_under(scores: Floats, is_member: Bools, draws: Draws, tail: float, among: Bools | bool = True) -> Estimate:
    """The chance that a member outranks someone else."""
    values, ranks = np.unique(scores, return_inverse=True)
    slots = 2 * ranks + ~is_member
    if draws.sampling.is_simple:
        members, others = sums_by(slots, draws.weights * among, 2 * len(values)).reshape(-1, 2).T
        return auc(members, others, tail)
    return design_auc(draws.design.by(np.where(among, slots, -1), 2 * len(values)), tail)


def mean_margin(influence: Floats, draws: Draws, tail: float, among: Bools) -> float:
    """z √(Σwu²) / Σw, over the root of the design's worth, for a statistic with the rows' ``influence`` u."""
    weights = draws.weights * among
    variance = weights @ influence**2 / weights.sum() ** 2 / draws.worth(influence, tail, among)
    return critical_value(tail) * float(np.sqrt(variance))


def paired_difference(first: Floats, second: Floats, size: Floats, tail: float) -> Bounds:
    """The share with only the first property less the share with only the second (Bonett and Price 2012)."""
    one, other = (first + 1) / (size + 2), (second + 1) / (size + 2)
    margin = critical_value(tail) * np.sqrt((one + other - (one - other) ** 2) / (size + 2))
    value = (first - second) / np.where(size > 0, size, np.nan)
    return Bounds(value, np.maximum(one - other - margin, -1), np.minimum(one - other + margin, 1))
