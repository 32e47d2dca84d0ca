"""Which model to recommend, and why."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evenhand.analysis.comparison.judging import Judge
from evenhand.analysis.comparison.records import Entry
from evenhand.core import quoted
from evenhand.metrics import Estimate

_AMONG = {
    (False, False): " that ignore the attribute",
    (False, True): " that need no attribute at prediction",
    (True, False): " that do not infer the attribute",
    (True, True): "",
}


@dataclass(frozen=True)
class Chooser:
    """``lead`` gives the first entry's lead in merit over the second, on the same people."""

    judge: Judge
    lead: Callable[[Entry, Entry], Estimate]
    use_sensitive: bool = False
    infer_sensitive: bool = True

    def choose(self, entries: Sequence[Entry], baseline: Entry) -> tuple[Entry | None, str]:
        """The model to recommend, and why. If none is inside the limits, the nearest that does no harm."""
        judge, among = self.judge, _AMONG[bool(self.use_sensitive), bool(self.infer_sensitive)]
        is_allowed = {"uses": self.use_sensitive, "infers": self.infer_sensitive, "ignores": True}
        if not (allowed := [entry for entry in entries if is_allowed[entry.attribute_use]]):
            return None, f"There are no figures for any of the models{among}."
        if not (useful := [entry for entry in allowed if not entry.trivial]):
            return None, f"All the models{among} are trivial."
        if inside := [entry for entry in useful if entry.inside]:
            return self._best_inside(inside, among)
        if not (measured := [entry for entry in useful if math.isfinite(judge.excess(entry))]):
            return None, f"All the models{among} are trivial, or have a gap that is undefined for a small group."
        reason = f"None of the models{among} was inside {judge.the_limits}"
        if not (harmless := [entry for entry in measured if not judge.worsened(entry, baseline)]):
            return None, f"{reason}, and each that is not trivial missed a limit by more than the baseline."
        nearest = min(harmless, key=judge.excess)
        near = [entry for entry in harmless if judge.excess(entry) <= judge.excess(nearest) + judge.gap_error(nearest)]
        chosen = max(near, key=judge.merit)
        reason += ". Of those that missed no limit by more than the baseline, and came about as near as any, "
        if plain := self._plain_rival(chosen, near, lambda rivals: max(rivals, key=judge.merit)):
            return plain[0], f"{reason}{quoted(chosen.name)} had the highest {self._merit}. {plain[1]}"
        return chosen, f"{reason}it had the highest {self._merit}."

    @property
    def _merit(self) -> str:
        return self.judge.problem.objective.replace("_", " ")

    def _best_inside(self, inside: Sequence[Entry], among: str) -> tuple[Entry, str]:
        leader, safest = max(inside, key=self.judge.merit), self._safest_near_best(inside)
        best = f"had the highest {self._merit} inside {self.judge.the_limits}"
        chosen, about_use = self._plain_rival(safest, inside, self._safest_near_best) or (safest, "")
        reason = f"Of the models{among}, {'it' if chosen is leader else quoted(leader.name)} {best}"
        if safest is not leader:
            reason += (
                f", but may be inside by luck. {quoted(safest.name)} is further "
                "inside, and behind by no more than chance would explain"
            )
        return chosen, f"{reason}. {about_use}".strip()

    def _safest_near_best(self, inside: Sequence[Entry]) -> Entry:
        """The best of many is often inside by luck, so up to a standard error of merit is paid for a margin."""
        judge = self.judge
        leader = max(inside, key=judge.merit)
        least = judge.merit(leader) - judge.error(getattr(leader, judge.problem.objective))
        near = [entry for entry in inside if judge.merit(entry) >= least]
        safe = [entry for entry in near if judge.excess(entry) + judge.gap_error(entry) <= 0]
        return max(safe, key=judge.merit) if safe else min(near, key=judge.excess)

    def _plain_rival(
        self, chosen: Entry, entries: Sequence[Entry], best_of: Callable[[Sequence[Entry]], Entry]
    ) -> tuple[Entry, str] | None:
        """The best model that ignores the attribute, and why, if the ``chosen`` one is not shown to be better."""
        if chosen.attribute_use == "ignores":
            return None
        leads = {entry.name: self.lead(chosen, entry) for entry in entries if entry.attribute_use == "ignores"}
        if not (level := [entry for entry in entries if entry.name in leads and (leads[entry.name].low or 0) <= 0]):
            return None
        lead = leads[(plain := best_of(level)).name]
        value, low, high = (100 * (part or 0) for part in (lead.value, lead.low, lead.high))
        return plain, (
            f"{quoted(plain.name)} is preferred because it ignores the attribute, which {quoted(chosen.name)} "
            f"{chosen.attribute_use}, and is not behind by more than chance would explain: on the same people, that "
            f"model's lead in {self._merit} is {value:.1f} points ({100 * self.judge.confidence:g}% interval "
            f"{low:.1f} to {high:.1f})."
        )
