"""The values that a number can take."""

from dataclasses import dataclass

import numpy as np

from evenhand.core import Bools, Floats, Ints, sums_by
from evenhand.data import Hashes, combined, uniform

_MOST_VALUES, _ROWS_A_VALUE = 300, 5
#: A value is common if this share of the people have it. The rest are strays if the common ones cover this many.
_COMMON, _COVERED = 0.005, 0.8


@dataclass(frozen=True)
class Support:
    """No value is below ``floor``. A number with few values, such as a count or a rating, also has ``steps``.

    It is taken to be a continuous one that was rounded to the nearest step. A stray between the steps, such as the mean
    of two marks, is taken as exact.
    """

    floor: float
    steps: Floats

    @classmethod
    def learn(cls, values: Floats, weights: Floats) -> "Support":
        steps, codes = np.unique(values, return_inverse=True)
        floor = float(steps[0] / 2) if steps[0] >= 0 else -np.inf
        if not 1 < len(steps) <= min(_MOST_VALUES, len(values) / _ROWS_A_VALUE):
            return cls(floor, np.zeros(0))
        shares = sums_by(codes, weights) / weights.sum()
        if shares[is_common := shares >= _COMMON].sum() > _COVERED:
            steps = steps[is_common | (steps < steps[is_common][0]) | (steps > steps[is_common][-1])]
        return cls(floor, steps)

    @property
    def is_positive(self) -> bool:
        """Whether every value has a log, even before it was rounded."""
        return bool(self.floor > 0 and (not len(self.steps) or self._edges()[0] > 0))

    def unrounded(self, values: Floats, seeds: Hashes) -> Floats:
        """Drawn evenly from what rounds to each value."""
        if not len(self.steps):
            return values
        edges, place = self._edges(), self._nearest(values)
        drawn = edges[place] + uniform(combined([seeds], len(seeds))) * np.diff(edges)[place]
        return np.where(self._is_step(values), drawn, values)

    def rounded(self, values: Floats, actual: Floats) -> Floats:
        """What can be seen of these values, for people whose own are ``actual``."""
        floored = np.maximum(values, self.floor)
        if not len(self.steps):
            return floored
        return np.where(self._is_step(actual), self.steps[self._nearest(values)], floored)

    def _is_step(self, values: Floats) -> Bools:
        return values == self.steps[self._nearest(values)]

    def _edges(self) -> Floats:
        steps = np.pad(self.steps, 1, "reflect", reflect_type="odd")
        return (steps[1:] + steps[:-1]) / 2

    def _nearest(self, values: Floats) -> Ints:
        return np.searchsorted(self._edges()[1:-1], values)
