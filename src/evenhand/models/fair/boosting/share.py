"""The rows that one machine holds, and the boosters that grow on them. Only sums leave it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.core import Bools, Floats
from evenhand.models.base import Features, TrainingData
from evenhand.models.fair.boosting.inputs import BoosterInputs
from evenhand.models.fitting import AttributeLimit, LimitTally, Validation
from evenhand.models.learners import import_lightgbm, tree_probability

Singles = NDArray[np.float32]


class Share:
    """``tested`` are the people set aside for a certificate, and ``matrix`` gives features as the booster takes them.

    ``sign`` is −1 where the outcomes are reversed. The trees always speak for the user's positive label.
    """

    def __init__(
        self, validation: Validation, tested: TrainingData | None, matrix: Callable[[Features], Floats], sign: int
    ) -> None:
        self.validation, self._tested, self._matrix, self._sign = validation, tested, matrix, sign
        self._cells = validation.data.cells.astype(np.intp)
        self._start: Floats | None = None
        self._models: list[_Model] = []
        self._decisions: list[Bools] = []

    def n_rows(self) -> int:
        return len(self.validation.data)

    def cell_sizes(self) -> Floats:
        return self.validation.data.cell_sizes()

    def load(self, inputs: BoosterInputs, settings: Mapping[str, Any], earlier: Any, binned_as: Any = None) -> Floats:
        """Hand the rows to LightGBM. Gives Σws for each outcome, where s are the ``earlier`` booster's log odds."""
        data, matrix = self.validation.data, self._matrix(self.validation.data.features)
        self._table = inputs.table(matrix, data.outcome, settings, binned_as)
        if earlier is None:
            return np.zeros(2)
        self._start = earlier.predict(matrix[:, : earlier.num_feature()], raw_score=True)
        return np.bincount(data.outcome, data.weights * self._start, 2).astype(np.float64)

    def begin(self, settings: Mapping[str, Any], offset: float) -> Floats:
        """Start each model of the validation afresh. Gives the people that each learns from."""
        data, self._models = self.validation.data, []
        start = np.full(len(data), self._sign * offset) if self._start is None else self._start
        self._models = [_Model(settings, self._table, start, data.weights * own) for own in self.validation.learns]
        return np.array([model.people for model in self._models])

    def grow(self, reject: Singles, accept: Singles, steps: Sequence[float]) -> Floats:
        """Add a tree to each model, at these costs for each cell. Gives the `counts` at a threshold of 0."""
        lean, total = ((accept - reject) * self._sign).take(self._cells), (reject + accept).take(self._cells)
        for model, step in zip(self._models, steps, strict=True):
            model.grow(lean, total, step)
        return self.counts(0.0)

    def scores(self) -> list[Floats]:
        """Each model's log odds for those who are judged, who come last."""
        judged = slice(self.n_rows() - len(self.validation.judged), None)
        return [self._sign * model.log_odds[judged] for model in self._models]

    def counts(self, threshold: float) -> Floats:
        """Decide by this threshold, and give the confusion counts to expect."""
        self._decisions = [own > threshold for own in self.scores()]
        return self.validation.counts(self.validation.expected(self._decisions))

    def keep(self) -> None:
        """Remember this round as the one to ship."""
        self._kept, self._n_kept = self._decisions, self._models[0].booster.current_iteration()

    def kept_trees(self) -> str:
        return self._models[0].booster.model_to_string(num_iteration=self._n_kept)

    def kept_tally(self, limit: AttributeLimit) -> LimitTally:
        return LimitTally.of(limit, self.validation.people, self._kept[0])

    def kept_moments(self, limit: AttributeLimit) -> Floats:
        return self.validation.moments(limit, self._kept)

    def outcomes_judged(self, limit: AttributeLimit) -> LimitTally:
        return LimitTally.of(limit, self.validation.people, self.validation.people.outcome)

    def outcomes_tested(self, limit: AttributeLimit) -> LimitTally:
        assert self._tested is not None
        return LimitTally.of(limit, self._tested, self._tested.outcome)

    def take_test(self, booster: Any) -> None:
        """Let the shipped model decide on the people set aside."""
        assert self._tested is not None
        self._answers = (tree_probability(booster, self._matrix(self._tested.features)) > 0.5) == (self._sign > 0)

    def decisions_tested(self, limit: AttributeLimit) -> LimitTally:
        assert self._tested is not None
        return LimitTally.of(limit, self._tested, self._answers)


class _Model:
    """``log_odds`` are every row's so far, those not learnt from included."""

    def __init__(self, settings: Mapping[str, Any], table: Any, start: Floats, weights: Floats) -> None:
        self.booster, self.people = import_lightgbm().Booster(dict(settings), table), float(weights.sum())
        self._start, self.log_odds = start, start.copy()
        self._halves = (weights / 2).astype(np.float32)

    def grow(self, lean: Singles, total: Singles, step: float) -> None:
        """Add one tree. ``lean`` is c₁ − c₀, and ``total`` is c₁ + c₀.

        With t = 2p − 1, the gradient is (total t + lean) / 2, and its slope is total (1 − t²) / 4. They are worked out
        in place, since LightGBM's threads burn processor time while they wait.
        """
        t = np.multiply(self.log_odds, 0.5, dtype=np.float32)
        np.tanh(t, out=t)
        gradient = total * t
        gradient += lean
        gradient *= self._halves
        gradient *= step
        # A slope of exactly 0 would leave a leaf of sure rows with no limit on its step.
        slope = np.subtract(1 + 1e-6, np.square(t, out=t), out=t)
        slope *= total
        slope *= self._halves
        slope *= 0.5
        self.booster.update(fobj=lambda *_: (gradient, slope))
        # A metric is LightGBM's public way to hand over its running sums.
        self.booster.eval_train(self._keep)

    def _keep(self, sums: Floats, _: Any) -> list[Any]:
        np.add(self._start, sums, out=self.log_odds)
        return []
