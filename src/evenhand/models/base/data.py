"""The records that a model's private methods receive, already checked and decoded."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from evenhand.core import Bools, Floats, Ints
from evenhand.data import DataTable, Hashes, Sampling, Sums, combined, merged, number_bits
from evenhand.metrics import RATES, DesignRates, confusion_counts, confusion_sums
from evenhand.models.base.features import Features, feature_hashes


@dataclass(frozen=True)
class People:
    """The rows to decide on. ``groups`` is None unless the model uses the attribute, so no other model can peek."""

    features: Features
    groups: Ints | None
    #: Columns that are neither features nor groups, such as a row ID: see `BaseClassifier._carried_columns`.
    carried: DataTable

    def __len__(self) -> int:
        return len(self.features)


@dataclass(frozen=True)
class TrainingData(People):
    """The rows to learn from. Each has a positive weight, and a group ``group_names[groups[i]]``.

    A model that needs no groups finds everyone in one.
    """

    groups: Ints
    outcome: Bools
    weights: Floats
    group_names: tuple[str, ...]
    #: How the rows were drawn. It is stated only for a model that `_splits_rows`.
    sampling: Sampling = field(default_factory=Sampling)

    @property
    def n_groups(self) -> int:
        return len(self.group_names)

    @property
    def base_rate(self) -> float:
        """The share of people with a positive outcome."""
        return float((self.weights * self.outcome).sum() / self.weights.sum())

    @property
    def is_weighted(self) -> bool:
        return bool((self.weights != 1).any())

    @property
    def has_whole_weights(self) -> bool:
        """Whether the weights can be counts of people."""
        return bool((self.weights % 1 == 0).all())

    @property
    def cells(self) -> Ints:
        """Each row's group and outcome as one code: its place in a flattened ``(n_groups, 2)`` array."""
        return 2 * self.groups + self.outcome

    @property
    def details(self) -> NDArray[Any]:
        """Integers that are equal for rows with the same group and outcome."""
        return self.cells

    def cell_sizes(self) -> Floats:
        """The weight of each group's negatives and positives, in shape ``(n_groups, 2)``."""
        # bincount would write equal weights out in full, at what is already a fit's peak of memory.
        weights = self.weights if self.is_weighted else None
        return np.bincount(self.cells, weights, 2 * self.n_groups).reshape(-1, 2).astype(np.float64)

    def counts(self, decision: Bools | Floats) -> Floats:
        """Each group's confusion counts, for `RATES` and `GAPS`."""
        return confusion_counts(self.outcome, decision, self.groups, self.n_groups, self.weights)

    def sums(self, decision: Bools) -> Sums:
        """The same counts with their design, for intervals that allow for clusters and weights."""
        return confusion_sums(self.outcome, decision, self.groups, self.n_groups, self.weights, self.sampling)

    def hashes(self, seed: int = 0) -> Hashes:
        """Equal for rows with the same features, group and outcome. Sorting by them shuffles the rows."""
        return combined([feature_hashes(self.features), self.details], len(self), seed)

    def distinct(self) -> Self:
        """The same people with equal rows merged, in an order of their own. Split them first. See `merged`."""
        rows, weights = merged(self.hashes(), self.weights)
        return replace(self.take(rows), weights=weights)

    def sample(self, most: int) -> Self:
        """Up to so many of the rows, in a random order that is the same in every run."""
        return self.take(np.random.default_rng(0).choice(len(self), min(len(self), most), replace=False))

    def take(self, rows: Ints) -> Self:
        """These rows, by position. They may repeat."""
        return replace(
            self,
            features=self.features.take(rows),
            groups=self.groups[rows],
            carried=self.carried.take(rows),
            outcome=self.outcome[rows],
            weights=self.weights[rows],
            sampling=self.sampling.take(rows),
        )


@dataclass(frozen=True, kw_only=True)
class AmountData(TrainingData):
    """Rows whose outcomes are ``amounts``. ``outcome`` is false throughout, so a split is stratified by group alone."""

    amounts: Floats

    @property
    def details(self) -> NDArray[Any]:
        return combined([self.groups, number_bits(self.amounts)], len(self))

    def take(self, rows: Ints) -> Self:
        return replace(super().take(rows), amounts=self.amounts[rows])


def design_effects(sums: Sums) -> Floats:
    """For each group, in a column: the weight that tells as much of its selection rate as one independent person.

    Confusion counts divided by this are effective counts. They are for planning, and leave out the covariance.
    """
    rates = RATES["selection_rate"].sample(sums)
    size = rates.effective_size.round() if isinstance(rates, DesignRates) else rates.size
    return (np.maximum(sums["people"], 1e-300) / np.fmax(size, 1))[:, None]
