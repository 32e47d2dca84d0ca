"""What the very model that is shipped will do to new people.

Another model's out-of-fold decisions do not say: where a group sits in a few tied cells, each model cuts them
differently. Its own decisions on its training rows do not either, since it remembers those rows. So, with many rows,
a quarter is never learnt from. With fewer, the model learns from all, and its decisions d₀ are corrected by the
optimism of K models that each leave one fold out (Burman, 1989). For a row in fold k, the *expected decision* is

    d = d₀ + d_k − mean of d_j over j ≠ k

Each fold's model adds its decisions on unseen rows and takes away those on seen ones, so its ties cancel.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from evenhand.core import Bools, Floats, Ints, divide, sums_by
from evenhand.data import UNKNOWN, Sums
from evenhand.metrics import DesignRates, Estimate, Proportions
from evenhand.models.base import TrainingData
from evenhand.models.fitting.attributes import AttributeLimit
from evenhand.models.fitting.folds import Folds, split_people

#: From this many people, a quarter of them is enough to judge by, and the rest to learn from.
MANY_PEOPLE = 100_000
_QUARTER_HELD = [3, 1]
_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Validation:
    """Model m learns from the rows ``learns[m]`` of ``data``, and the first is shipped.

    All are judged on the rows ``judged``, where model m's decisions count by ``factors[m]``.
    """

    data: TrainingData
    learns: list[Bools]
    judged: Ints
    factors: Floats

    @classmethod
    def of(cls, data: TrainingData, n_folds: int, seed: int) -> Self:
        shares = cls.shares(data.weights.sum(), n_folds)
        folds = split_people(data, shares, seed)
        return cls.of_folds(folds, shares, np.unique(folds.fold))

    @staticmethod
    def shares(people: float, n_folds: int) -> list[int]:
        """The parts into which so many people are split."""
        return _QUARTER_HELD if people >= MANY_PEOPLE else [1] * n_folds

    @classmethod
    def of_folds(cls, folds: Folds, shares: list[int], used: Ints) -> Self:
        """From a split in those `shares`, or one machine's rows of it. The ``used`` folds hold someone, somewhere."""
        if shares == _QUARTER_HELD:
            held = np.flatnonzero(folds.fold == 1)
            return cls(folds.data, [folds.fold == 0], held, np.ones((1, len(held))))
        everyone, unseen = np.ones(len(folds.fold), dtype=bool), folds.fold == used[:, None]
        factors = np.vstack([everyone, np.where(unseen, 1, -1 / (len(unseen) - 1))])
        return cls(folds.data, [everyone, *~unseen], np.flatnonzero(everyone), factors)

    @cached_property
    def people(self) -> TrainingData:
        """Those who are judged."""
        return self.data if len(self.judged) == len(self.data) else self.data.take(self.judged)

    @cached_property
    def sizes(self) -> Floats:
        """Their `TrainingData.cell_sizes`."""
        return self.people.cell_sizes()

    @cached_property
    def _cells(self) -> Ints:
        return self.people.cells.astype(np.intp)

    def expected(self, decisions: Iterable[Bools]) -> Floats:
        """d, from each model's decisions on the judged."""
        return np.sum([factor * own for factor, own in zip(self.factors, decisions, strict=True)], axis=0)

    def counts(self, expected: Floats) -> Floats:
        """The confusion counts of the intersections, from d."""
        accepted = sums_by(self._cells, self.people.weights * expected, self.sizes.size).reshape(-1, 2)
        return np.hstack([accepted[:, ::-1], (self.sizes - accepted)[:, ::-1]])

    def unseen(self, values: Sequence[Floats]) -> Floats:
        """Of each model's values for the judged, those of the model that did not learn from the row."""
        return np.select([~learns[self.judged] for learns in self.learns], values)

    def moments(self, limit: AttributeLimit, decisions: Sequence[Bools]) -> Floats:
        """For each rate and group: Σw, Σw d₀, Σw d and Σw d², in shape ``(rates, 4, groups)``."""
        expected, moments = self.expected(decisions), []
        for slots in limit.slots():
            rows = np.flatnonzero(slots[self._cells] != UNKNOWN)
            group, weights, d = slots[self._cells[rows]], self.people.weights[rows], expected[rows]
            moments.append([sums_by(group, weights * x, len(limit.groups)) for x in (1, decisions[0][rows], d, d**2)])
        return np.array(moments)

    def effective_sizes(self, limit: AttributeLimit, decisions: Sequence[Bools]) -> Floats:
        sums = limit.sums(self.people, decisions[0])
        return effective_sizes(limit, sums, self.moments(limit, decisions), len(self.learns))


def effective_sizes(limit: AttributeLimit, shipped: Sums, moments: Floats, n_models: int) -> Floats:
    """For each rate and group, the number of independent, unseen people that would give as precise a rate.

    That is its size under the design, made smaller for two things. The correction adds noise, by the factor
    var(d) / r(1 − r). And the folds' optimism may differ from the shipped model's by about 1 / K of itself, since
    they learn from fewer people. Two groups' biases add up, and (a + b)² ≤ 2a² + 2b², so twice the square is
    added to the variance.
    """
    sizes = []
    for sample, (people, *totals) in zip(limit.gap.samples(shipped), moments, strict=True):
        seen, rate, square = (np.nan_to_num(divide(total, people)) for total in totals)
        size = np.nan_to_num(sample.size_at(1 - _CONFIDENCE) if isinstance(sample, DesignRates) else sample.size)
        # One person's worth of spread keeps the ratio finite where all were decided alike.
        one = 1 / np.maximum(sample.size, 1)
        spread = np.maximum(rate * (1 - rate), 0) + one
        bias = (rate - seen) / max(n_models - 1, 1)
        sizes.append(size * spread / (np.maximum(square - rate**2 + one, spread) + 2 * size * bias**2))
    return np.array(sizes)


def expected_gap(limit: AttributeLimit, counts: Floats, sizes: Floats) -> Estimate:
    """The gap among new people, with a 95% interval that allows for the fit having been tuned to these counts.

    Tuning pins the estimate to the limit, so any pair of groups may be the one that is truly furthest apart. Both ends
    therefore hold for all pairs at once, by Bonferroni's inequality.
    """
    rates, gap = np.clip(limit.rates(counts), 0, 1), limit.gap
    samples = [Proportions(rate * size, size) for rate, size in zip(rates, sizes, strict=True)]
    error, n_pairs = 1 - _CONFIDENCE, sizes.size * (sizes.shape[1] - 1) / 2
    proven, possible = gap.proven(samples, error), gap.possible(samples, error / n_pairs)
    return Estimate.of(float(limit.value(counts)), *((possible, proven) if gap.is_floor else (proven, possible)))
