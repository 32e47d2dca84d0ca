"""One fit's problem, as both solvers receive it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from evenhand.core import Bools, Floats
from evenhand.models.base import TrainingData
from evenhand.models.fair.curve import Curve
from evenhand.models.fair.penalty import GapPenalty
from evenhand.models.fitting import AttributeLimit, Validation


@dataclass(frozen=True)
class Aim:
    """Maximise the utility inside the ``limits``, accepting the share ``volume`` if there is one.

    ``utilities`` are those of accepting a negative and a positive, scaled so that getting everyone wrong costs 1.
    """

    limits: tuple[AttributeLimit, ...]
    volume: float | None
    utilities: Floats
    seed: int


@dataclass(frozen=True)
class FitTask(Aim):
    """An aim with its people. ``tested`` holds those set aside for a certificate."""

    validation: Validation
    tested: TrainingData | None

    @cached_property
    def design_effects(self) -> tuple[Floats, ...]:
        """Those of each limit's groups."""
        people = self.validation.people
        return tuple(limit.design_effects(people, people.outcome) for limit in self.limits)

    def counts(self, decisions: Sequence[Bools]) -> Floats:
        """The confusion counts to expect, from each model's decisions on those who are judged."""
        return self.validation.counts(self.validation.expected(decisions))

    def penalties(self, decisions: Sequence[Bools]) -> tuple[GapPenalty, ...]:
        """From the decisions of a model without limits."""
        counts = self.counts(decisions)
        return tuple(
            GapPenalty.of(limit, counts, effects)
            for limit, effects in zip(self.limits, self.design_effects, strict=True)
        )

    def curve(self, rules: Floats, counts: Floats, gains: Floats, penalties: tuple[GapPenalty, ...]) -> Curve:
        return Curve(rules, counts, gains, self.limits, penalties, self.design_effects, volume=self.volume)

    def sizes(self, decisions: Sequence[Bools]) -> tuple[Floats, ...]:
        return tuple(self.validation.effective_sizes(limit, decisions) for limit in self.limits)
