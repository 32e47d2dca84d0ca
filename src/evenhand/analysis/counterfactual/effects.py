"""What interventions do to each person, and the means of that with their intervals."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from evenhand.analysis.asking import Answers
from evenhand.core import Floats, InputError, Ints, divide, sums_by
from evenhand.data import Hashes, Sampling
from evenhand.metrics import Estimate, critical_value, guarded_wilson
from evenhand.models import Mechanisms, Structure, World

#: The parts of an effect, along its last axis. ``size`` is the change in score without its sign.
PARTS = ("gained", "lost", "change", "size")
_ASKED_AGAIN = 2000
# Single precision, summed in another order.
_ROUNDING = 1e-4


@dataclass(frozen=True)
class Interventions:
    """``observe(rows, changed)`` says how those rows fare once the ``changed`` nodes are written into them."""

    structure: Structure
    world: World
    settings: Sequence[Mapping[str, float]]
    observe: Callable[[Ints, World], Answers]
    actual: Answers

    @property
    def following(self) -> list[str]:
        """The nodes that are recomputed."""
        return self.structure.graph.descendants(self.settings[0])

    def effects(self, mechanisms: Mechanisms, seeds: Hashes) -> Floats:
        """In shape (interventions, people, `PARTS`). Every intervention meets the same noise."""
        effects = np.zeros((len(self.settings), len(seeds), len(PARTS)))
        for effect, settings in zip(effects, self.settings, strict=True):
            rows = self.moved(settings)
            if not len(rows):
                continue
            world = {name: values[rows] for name, values in self.world.items()}
            after = self.observe(rows, self.structure.intervene(world, settings, mechanisms, seeds[rows]))
            change = after.scores - self.actual.scores[rows]
            effect[rows, 2], effect[rows, 3] = change, np.abs(change)
            if after.decisions is not None and self.actual.decisions is not None:
                was = self.actual.decisions[rows]
                effect[rows, 0], effect[rows, 1] = after.decisions & ~was, was & ~after.decisions
        return effects

    def check_steady(self) -> None:
        """People are asked about in batches, so luck or a quota in the model would pass for an effect."""
        ranked, actual = np.argsort(self.actual.scores, kind="stable"), self.actual
        for rows in (ranked[:: 1 + len(ranked) // _ASKED_AGAIN], ranked[-min(len(ranked) // 2, _ASKED_AGAIN) :]):
            again = self.observe(rows, {})
            is_same = np.abs(again.scores - actual.scores[rows]) <= _ROUNDING * np.abs(actual.scores).max()
            if again.decisions is not None and actual.decisions is not None:
                is_same &= again.decisions == actual.decisions[rows]
            if not is_same.all():
                raise InputError(
                    "The model answers differently when it is asked about the same people again, so a change could "
                    "not be told from luck. Make each answer depend on its own row alone: fix any cut-off beforehand, "
                    "and give probabilities in place of random decisions."
                )

    def moved(self, settings: Mapping[str, float]) -> Ints:
        """The people for whom the intervention is not already so."""
        return np.flatnonzero(np.any([self.world[name] != value for name, value in settings.items()], axis=0))


class Size(NamedTuple):
    """Kish's number, (Σw)² / Σw², of the ``people`` and of the ``clusters``. Without clusters, those are infinite."""

    people: float
    clusters: float
    is_simple: bool

    @classmethod
    def of(cls, weights: Floats, sampling: Sampling) -> "Size":
        total, totals = weights.sum(), None if sampling.clusters is None else sums_by(sampling.clusters, weights)
        people = total**2 / (weights @ weights) if sampling.is_survey else total
        return cls(people, np.inf if totals is None else total**2 / (totals @ totals), sampling.is_simple)

    @property
    def draws(self) -> float:
        return min(self.people, self.clusters)


def group_means(effects: Floats, groups: Ints, n_groups: int, weights: Floats) -> Floats:
    """In shape (interventions, groups, `PARTS`)."""
    sums = [[sums_by(groups, weights * part, n_groups) for part in effect.T] for effect in effects]
    return divide(np.array(sums), sums_by(groups, weights, n_groups)).transpose(0, 2, 1)


def any_change(effects: Floats) -> Floats:
    """For each person, 1 if some intervention changes their decision."""
    return effects[..., :2].max(axis=(0, 2))


def effect_estimates(
    means: Floats, resampled: Floats, size: Size, typical: float, decides: bool, tail: float
) -> list[Estimate]:
    """One group's `PARTS` under one intervention, given their means and each one's resamples."""
    shares = [share_estimate(means[k], resampled[k], size, tail) if decides else Estimate() for k in (0, 1)]
    # What one more cluster or respondent with a change would add to the mean.
    step = 0 if size.is_simple or not means[3] else max(typical / size.people, resampled[3].var() / means[3])
    return [
        *shares,
        _mean_estimate(means[2], resampled[2], size, step, means[2] / (means[3] or 1), tail),
        _mean_estimate(means[3], resampled[3], size, step, 1, tail, 0),
    ]


def typical_change(effects: Floats) -> float:
    """The size of a change in score where there is one: Σd² / Σ|d|."""
    sizes = effects[..., 3]
    return float((sizes**2).sum() / sizes.sum()) if sizes.any() else 0.0


def _mean_estimate(
    value: float, resampled: Floats, size: Size, step: float, sign: float, tail: float, floor: float = -np.inf
) -> Estimate:
    """A t interval from the spread of the resamples, which for a small group understate it by n / (n + 1).

    A rare change may have missed the heavy rows or clusters. So on the side of the changes' mean ``sign``, the interval
    reaches as far as the score interval of a Poisson count of such ``step``s.
    """
    if (n := size.draws) < 2:
        return Estimate(float(value))
    t = -stdtrit(min(len(resampled), n) - 1, tail)
    margin = t * np.sqrt(resampled.var(ddof=1) * (n + 1) / (n - 1) + (t * step / 2) ** 2)
    lean = sign * t**2 * step / 2
    return Estimate.of(value, max(value - margin + min(lean, 0), floor), value + margin + max(lean, 0))


def share_estimate(value: float, resampled: Floats, seen: Size, tail: float) -> Estimate:
    """Wilson's interval, at the sample size that has the resamples' variance if that is the smaller.

    Where the resamples do not vary, each cluster is worth one person.
    """
    if seen.clusters < 2:
        return Estimate(float(value), 0.0, 1.0)
    widening = stdtrit(min(len(resampled), seen.clusters) - 1, tail) / critical_value(tail)
    variance = resampled.var(ddof=1) * widening**2 * (1 + 2 / (seen.clusters - 1))
    # Refits can change decisions where the first fit changed none, so the rate is the less extreme of the two.
    spread = max(rate * (1 - rate) for rate in (value, float(resampled.mean())))
    if not seen.is_simple and spread > 0:
        # As for a mean: one more heavy row or cluster, which a rare change may have missed.
        variance += (resampled.var() / spread) ** 2
    size = np.array(
        [min(seen.people, spread / variance) if variance > 1e-20 and spread > 0 else seen.draws], dtype=np.float64
    )
    return guarded_wilson(size * value, size, tail).estimates()[0]
