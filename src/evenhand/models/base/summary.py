"""What a model remembers of its training rows, for its card. It tells nothing of any one person."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from evenhand.core import Floats
from evenhand.models.base.data import TrainingData

# The outcomes of a smaller group come close to being those of its members.
_FEWEST_ROWS = 10


@dataclass(frozen=True)
class TrainingSummary:
    """``sizes`` is each group's weight, and ``positive_rates`` its share with a positive outcome, or NaN.

    The groups are those of ``groups_``. A model that was fitted to files has their names and checksums as ``files``,
    the name of its ``outcome``, whether that was said to be ``adverse``, and the ``notes`` from reading them.
    """

    rows: int
    sizes: Floats
    positive_rates: Floats
    files: list[dict[str, Any]] = field(default_factory=list)
    outcome: str | None = None
    adverse: bool = False
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, data: TrainingData) -> Self:
        return cls.from_sums(np.bincount(data.groups, minlength=data.n_groups), data.cell_sizes())

    @classmethod
    def from_sums(cls, rows: Any, cell_sizes: Floats) -> Self:
        """From each group's number of rows, and the weight of its negatives and positives."""
        sizes = cell_sizes.sum(axis=1)
        is_shown = (rows >= _FEWEST_ROWS) & cell_sizes[:, 1].any()
        rates = np.divide(cell_sizes[:, 1], sizes, out=np.full(len(sizes), np.nan), where=is_shown)
        return cls(int(rows.sum()), sizes, rates)
