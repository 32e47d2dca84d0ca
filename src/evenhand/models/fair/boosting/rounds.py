"""Gradient boosting of the constrained rule itself.

Let a and b be the costs of wrongly rejecting and wrongly accepting, and u a row's push. Rejecting the row costs
c₀ = a y + max(−u, 0), and accepting it c₁ = b (1 − y) + max(u, 0). The loss −c₀ log p − c₁ log(1 − p) is convex, and
its minimiser passes ½ exactly where the Lagrangian says to accept. In the log odds, its gradient is (c₀ + c₁) p − c₀.

Every model of the `Validation` takes each round under the same pushes, so the rates that steer them are those to
expect of the shipped one. A model gives no weight to rows that it must not learn from, and LightGBM scores them anyway.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from evenhand.core import Floats
from evenhand.models.fair.boosting.machines import Machines
from evenhand.models.fair.boosting.share import Share
from evenhand.models.fair.curve import Curve
from evenhand.models.fair.penalty import GapPenalty
from evenhand.models.fair.steering import Steering, step_sizes
from evenhand.models.fair.task import Aim
from evenhand.models.fitting import effective_sizes

# The model without limits only gives the rates to start from and an accuracy to compare with, so it is a quick one.
_PLAIN_ROUNDS, _PLAIN_RATE = 25, 3


class Round(NamedTuple):
    """The trees so far accept where their sum and ``offset`` pass 0. The validation has ``n_models``."""

    offset: float
    counts: Floats
    n_models: int


@dataclass(frozen=True)
class Boosting:
    """The ``machines`` have loaded their rows. With ``goes_on``, those have an earlier model's log odds to start from.

    ``sign`` is −1 where the outcomes are reversed. The trees always speak for the user's positive label.
    """

    aim: Aim
    machines: Machines
    sign: int
    goes_on: bool

    def best_round(self, settings: Mapping[str, Any], n_rounds: int) -> tuple[Curve, Round, Floats]:
        """A curve of the round that `Curve.best` would choose, that round, and the counts of a model without limits.

        The machines keep that round's trees.
        """
        aim, machines, n_quick = self.aim, self.machines, min(_PLAIN_ROUNDS, n_rounds)
        rate = min(settings["learning_rate"] * min(_PLAIN_RATE, n_rounds / n_quick), 1)
        (plain,) = deque(self._rounds({**settings, "learning_rate": rate}, n_quick, None), maxlen=1)
        judged = [machines.tally(Share.outcomes_judged, limit) for limit in aim.limits]
        effects = tuple(tally.design_effects for tally in judged)
        penalties = tuple(GapPenalty.of(one, plain.counts, own) for one, own in zip(aim.limits, effects, strict=True))

        def curve_of(*rounds: Round) -> Curve:
            counts = np.array([each.counts for each in rounds])
            gains = counts.sum(axis=1)[:, 1::-1] @ aim.utilities / judged[0].sizes.sum()
            return Curve(np.empty((len(rounds), 0)), counts, gains, aim.limits, penalties, effects, volume=aim.volume)

        kept, best = plain, -np.inf
        for each in self._rounds(settings, n_rounds, Steering(aim.limits, penalties, plain.counts)):
            curve = curve_of(each, plain)
            if (merit := curve.net_gains([0])[0] if curve.is_useful[0] else -np.inf) >= best:
                kept, best = each, merit
                machines.each(Share.keep)
        return replace(curve_of(kept), sizes=tuple(self._sizes(kept))), kept, plain.counts

    def _rounds(self, settings: Mapping[str, Any], n_rounds: int, steering: Steering | None) -> Iterator[Round]:
        aim, machines, sizes = self.aim, self.machines, self.machines.total(Share.cell_sizes)
        # By cell: the costs of rejecting and of accepting, before any push.
        costs = np.tile(np.abs(aim.utilities) * [[0, 1], [1, 0]], len(sizes))
        totals, pushes = costs @ sizes.ravel(), np.zeros(sizes.size)
        offset = 0.0 if self.goes_on else float(logit(np.clip(totals[0] / totals.sum(), 1e-6, 1 - 1e-6)))
        people = machines.begin(settings, offset)
        for n_done, step in enumerate(step_sizes(n_rounds).tolist(), 1):
            reject, accept = (costs + np.maximum([-pushes, pushes], 0)).astype(np.float32)
            # A row sways a model by 1 / n. With shorter steps, a fold's model remembers as much as the first.
            steps = (step * people / people[0]).tolist()
            counts, threshold = machines.total(Share.grow, reject, accept, steps), 0.0
            # Without steering, only the last round is looked at.
            if aim.volume is not None and (steering is not None or n_done == n_rounds):
                threshold = machines.threshold(aim.volume)
                counts = machines.total(Share.counts, threshold)
            yield Round(self.sign * (offset - threshold), counts, len(people))
            if steering is not None:
                pushes = steering.pushes(counts, [limit.tolerance for limit in aim.limits])

    def _sizes(self, kept: Round) -> Iterator[Floats]:
        for limit in self.aim.limits:
            shipped, moments = (
                self.machines.tally(Share.kept_tally, limit),
                self.machines.total(Share.kept_moments, limit),
            )
            yield effective_sizes(limit, shipped.sums, moments, kept.n_models)
