"""Rates with their intervals and tests, for clusters and surveys.

A rate p = Σwy / Σw varies as the total of w(y − p) / Σw does, and the `Design` gives the covariance of such totals.
Its variance v becomes an effective number of people, p(1 − p) / v, for Wilson's interval (Korn and Graubard, 1998).
A pair of groups gets the interval for independent groups, with its margins scaled to allow for their covariance.

With h a cluster's share of a group's weight, two corrections allow for few or unequal clusters: v is divided by
1 − Σh², and the normal quantile gives way to Student's, with 1 / Σh² − 1 degrees of freedom.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

from evenhand.core import Bools, Floats, Ints, divide, sums_by
from evenhand.data import Design, Sparse, sparse
from evenhand.metrics.intervals import PAIRINGS, Bounds, Pairing, critical_value, guarded_wilson, wilson
from evenhand.metrics.significance import pooled_z

# A group in a single cluster has no degrees of freedom. With so few, its interval runs from 0 to 1.
_LEAST_FREEDOM = 0.1


@dataclass(frozen=True)
class DesignRates:
    """A rate in each group. ``size`` is Kish's number of people, (Σw)² / Σw²."""

    value: Floats
    size: Floats
    design: Design
    #: For each of the design's totals and each group, the derivative of the rate, and 1 / Σw.
    influence: Sparse
    shares: Sparse

    @classmethod
    def of(cls, design: Design, group: Ints, n_groups: int, y: Floats, counted: Floats) -> Self:
        """Each group's mean of y, from 0 to 1. Each total has a ``group``, a y, and a factor by which it is counted."""
        people = design.totals * counted
        size = sums_by(group, people, n_groups)
        value = np.clip(divide(sums_by(group, people * y, n_groups), size), 0, 1)
        share, rows = np.nan_to_num(divide(counted, size[group])), np.arange(len(group))
        kish = np.nan_to_num(divide(size**2, sums_by(group, design.squares * counted**2, n_groups)))
        influence = share * (y - np.nan_to_num(value)[group])
        return cls(value, kish, design, *(sparse(x, rows, group, (len(rows), n_groups)) for x in (influence, share)))

    def take(self, groups: Bools) -> Self:
        if groups.all():
            # What has been worked out stays.
            return self
        kept = np.flatnonzero(groups)
        columns = {"influence": self.influence[:, kept], "shares": self.shares[:, kept]}
        return replace(self, value=self.value[kept], size=self.size[kept], **columns)

    @cached_property
    def covariance(self) -> Floats:
        """The linearised covariance of the rates, with no correction for few clusters."""
        return self.design.covariance(self.influence, self.influence)

    @cached_property
    def effective_size(self) -> Floats:
        """The number of independent people that would give as precise a rate."""
        squares, kept = (np.diag(each) for each in self._leverage)
        variance, spread = divide(np.diag(self.covariance), kept), self.value * (1 - self.value)
        # A rare event may have missed the heavy rows by chance. Half an event of Kish's weight makes up for that.
        with_half = divide(spread * self.size**2 + self.size / 2, variance * self.size**2 + 1 / 2)
        # Where the clusters do not differ at all, as with no events, each is worth one person.
        is_known = variance > 1e-10 * squares * np.maximum(spread, 1e-6)
        return np.where(is_known, np.fmin(divide(spread, variance), with_half), divide(np.ones_like(spread), squares))

    @cached_property
    def freedom(self) -> Floats:
        """For each pair: Welch's degrees of freedom, but no more than the clusters that they share allow."""
        squares, kept = self._leverage
        own = np.diag(squares)
        parts = divide(own**3, np.diag(kept))
        welch = divide(np.add.outer(own, own) ** 2, np.add.outer(parts, parts))
        together = divide(np.add.outer(np.diag(kept), np.diag(kept)) + 2 * kept, np.add.outer(own, own) + 2 * squares)
        return np.maximum(np.nan_to_num(np.minimum(welch, together)), _LEAST_FREEDOM)

    def size_at(self, error: float) -> Floats:
        """The `effective_size`, less what few clusters take from a two-sided interval that errs so often."""
        return self.effective_size * (critical_value(error / 2) / stdtrit(np.diag(self.freedom), error / 2)) ** 2

    def interval(self, tail: float) -> Bounds:
        """The interval to show beside each rate."""
        return self._bounds(wilson, tail, np.diag(self.freedom)[:, None])[:, 0]

    def bounds(self, tail: float) -> Bounds:
        return self._bounds(guarded_wilson, tail, np.diag(self.freedom)[:, None])[:, 0]

    def pairs(self, pairing: Pairing, tail: float) -> Bounds:
        own = self._bounds(guarded_wilson, tail, self.freedom)
        independent, factor = PAIRINGS[pairing](own, own.transposed()), self._margin_factor(pairing)
        if pairing == "difference":
            found = independent.stretched(factor)
            return Bounds(found.value, np.maximum(found.low, -1), np.minimum(found.high, 1))
        # A ratio's margins are scaled as logarithms.
        value = np.where(independent.value > 0, independent.value, 1)
        with np.errstate(over="ignore"):
            return Bounds(
                independent.value, *(value * (end / value) ** factor for end in (independent.low, independent.high))
            )

    def test(self, first: int, second: int) -> tuple[float, float]:
        """Whether two groups differ: the pooled z at their effective sizes (Rao and Scott), against Student's t."""
        (p, q), (m, n) = self.value[[first, second]], self.effective_size[[first, second]]
        z = float(pooled_z(p * m, m, q * n, n) / self._margin_factor("difference")[first, second])
        return z, float(2 * stdtr(self.freedom[first, second], -abs(z)))

    def correlation(self, own: Floats, other: "DesignRates", theirs: Floats) -> Floats:
        """Between combinations of these rates and of another rate's, column by column. 0 where either is constant."""
        between = self.design.covariance(self.influence, other.influence)
        forms = ((own, between, theirs), (own, self.covariance, own), (theirs, other.covariance, theirs))
        covariance, first, second = (np.einsum("ik,ij,jk->k", *form) for form in forms)
        return np.clip(np.nan_to_num(divide(covariance, np.sqrt(np.maximum(first * second, 0)))), -1, 1)

    @cached_property
    def _leverage(self) -> tuple[Floats, Floats]:
        """Σh² and 1 − Σh² for each pair of groups, both times n / (n − 1), in the form that holds within strata."""
        kept = 1 - self.design.covariance(self.shares, self.shares)
        return self.design.cross_products(self.shares, self.shares), np.where(np.abs(kept) < 1e-9, 0, kept)

    def _bounds(self, interval: Callable[[Floats, Floats, float], Bounds], tail: float, freedom: Floats) -> Bounds:
        """Student's t in place of z is the same as fewer people, by the factor (z / t)²."""
        size = np.maximum(self.effective_size[:, None] * (critical_value(tail) / stdtrit(freedom, tail)) ** 2, 1e-9)
        value = np.broadcast_to(self.value[:, None], size.shape)
        return replace(interval(value * size, size, tail), value=value)

    def _margin_factor(self, pairing: Pairing) -> Floats:
        """The standard error of each difference or log ratio, over what it would be for independent groups."""
        scale = divide(np.ones_like(self.value), self.value if pairing == "ratio" else np.ones_like(self.value))
        covariance = self.covariance * np.outer(scale, scale)
        independent = np.add.outer(np.diag(covariance), np.diag(covariance))
        # Groups that agree in every cluster so far could still differ, by about four people in all.
        least = (2 * divide(scale, self.size)) ** 2
        variance = np.maximum(independent - 2 * covariance, np.minimum(np.maximum.outer(least, least), independent))
        return np.sqrt(np.where(independent > 1e-24, divide(variance, independent), 1))
