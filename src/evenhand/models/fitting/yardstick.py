"""Whether a method leaves the gap that it aims at clearly wider than a plain model would."""

from abc import abstractmethod
from contextlib import suppress
from typing import Any

import numpy as np

from evenhand.core import Floats, InputError, warn
from evenhand.metrics import GAPS, RATES, Estimate, Gap
from evenhand.models.base import BaseClassifier, TrainingData
from evenhand.models.learners import TreeLearner, import_lightgbm, objective_shares, tree_probability, tree_settings

# The plain model is the built-in one. It learns from each half of a sample, and decides the other.
_SAMPLE = 40_000
# A quick one comes first, of a few trees on fewer rows. A gap under this share of that one's needs no closer look.
_QUICK_SAMPLE, _WELL_UNDER = 6000, 0.75
_QUICK = {"num_iterations": 12, "learning_rate": 0.45, "max_bin": 31, "num_threads": 1}
# A gap is clearly wider if it is so by this much, even at the near end of its interval.
_MARGIN = 0.02
# At this accuracy on its training rows a model recites their labels, whose gap is not its own.
_RECITES = 0.97


class NarrowingClassifier(BaseClassifier):
    """A method that aims at a gap, but holds it to no limit. It warns if it has done the reverse."""

    @property
    @abstractmethod
    def _own_gap(self) -> str | None:
        """The name of that gap, a difference. None if this fit has no need of the check."""

    def _review(self, data: TrainingData, counts: Floats) -> None:
        super()._review(data, counts)
        if self._own_gap is None or data.n_groups < 2 or RATES["accuracy"].value(counts.sum(axis=0)) > _RECITES:
            return
        gap = GAPS[self._own_gap]
        own = gap.estimate(counts * _rows_per_person(data), 0.95)
        if own.value is None or own.low is None or own.low <= _MARGIN:
            return
        # A fit does not fail for want of its yardstick, which needs LightGBM and can read no free text.
        with suppress(InputError):
            if own.value < _WELL_UNDER * (_plain_gap(gap, data, self._judged_by, _QUICK_SAMPLE, _QUICK).value or 0):
                return
            plain = _plain_gap(gap, data, self._judged_by, _SAMPLE, {})
            if plain.value is None or plain.high is None:
                return
            if own.low > plain.value + _MARGIN and own.value > plain.high:
                warn(
                    f"The model leaves its own gap wider than a plain model would: {gap.title.lower()} is "
                    f"{own.value:.3f} on the training rows, where boosted trees with no correction have "
                    f"{plain.value:.3f}. Do not call it fairer. FairClassifier holds a gap to a limit."
                )


def _rows_per_person(data: TrainingData) -> float:
    """What turns weights into Kish's effective number of rows, Σw / Σw²."""
    return float(data.weights.sum() / np.square(data.weights).sum()) if data.is_weighted else 1.0


def _plain_gap(gap: Gap, data: TrainingData, objective: str, n_rows: int, settings: dict[str, Any]) -> Estimate:
    """Out of fold, on a sample."""
    data = data.sample(n_rows)
    lightgbm, learner = import_lightgbm(), TreeLearner.prepare(data.features, data.weights)
    inputs, is_odd = learner.inputs(data.features), np.arange(len(data)) % 2 == 1
    weights = data.weights * objective_shares(objective, data.outcome, data.weights) / data.weights.mean()
    settings = tree_settings(len(data) // 2, len(data) // 2, inputs.shape[1]) | settings
    decisions = np.zeros(len(data), dtype=bool)
    for seen in (is_odd, ~is_odd):
        table = lightgbm.Dataset(
            inputs[seen], data.outcome[seen], weight=weights[seen], categorical_feature=list(learner.categorical)
        )
        decisions[~seen] = tree_probability(lightgbm.train(settings, table), inputs[~seen]) > 0.5
    return gap.estimate(data.counts(decisions) * _rows_per_person(data), 0.95)
