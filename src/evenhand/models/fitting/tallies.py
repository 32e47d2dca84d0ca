"""People as sums, so that the rows of several machines can be judged as one table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand.core import Bools, Floats
from evenhand.data import Design, Sampling, Sparse, Sums
from evenhand.models.base import TrainingData, design_effects
from evenhand.models.fitting.attributes import AttributeLimit


@dataclass(frozen=True)
class LimitTally:
    """The ``sums`` of one limit's groups under some decision, and the `TrainingData.cell_sizes` of everyone."""

    sums: Sums
    sizes: Floats
    n_rows: int
    n_clusters: int | None

    @classmethod
    def of(cls, limit: AttributeLimit, data: TrainingData, decision: Bools) -> Self:
        data = data if len(data) else replace(data, sampling=Sampling())
        n_clusters = None if data.sampling.clusters is None else len(np.unique(data.sampling.clusters))
        return cls(limit.sums(data, decision), data.cell_sizes(), len(data), n_clusters)

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        """Of the parts of one table. No cluster is in two of them."""
        parts = [part for part in parts if part.n_rows] or parts[:1]
        if len(parts) == 1:
            return parts[0]
        n_rows, n_draws = sum(part.n_rows for part in parts), sum(part._n_draws for part in parts)
        design = None
        if designs := [part.sums.design for part in parts if part.sums.design]:
            totals, squares = (np.sum([getattr(d, name) for d in designs], axis=0) for name in ("totals", "squares"))
            products, stratum = sum(part._products for part in parts), np.zeros(len(totals), dtype=np.intp)
            design = Design.of(totals, squares, stratum, np.array([float(n_draws)]), designs[0].clusters[:0], products)
        sums = Sums(parts[0].sums.names, np.sum([part.sums.array for part in parts], axis=0), design)
        sizes = np.sum([part.sizes for part in parts], axis=0)
        return cls(sums, sizes, n_rows, None if parts[0].n_clusters is None else n_draws)

    @property
    def design_effects(self) -> Floats:
        return np.ones((len(self.sums), 1)) if self.sums.design is None else design_effects(self.sums)

    def compact(self) -> Self:
        """With the clusters multiplied out, so that its size does not grow with theirs."""
        if (design := self.sums.design) is None:
            return self
        products = design.products + design.clusters.T @ design.clusters
        design = replace(design, clusters=design.clusters[:0], products=products)
        return replace(self, sums=replace(self.sums, design=design))

    @property
    def _n_draws(self) -> int:
        return self.n_clusters or self.n_rows

    @property
    def _products(self) -> Sparse:
        """Σ xx', without the factor n / (n − 1) that a `Design` of n draws holds."""
        design, n = self.compact().sums.design, self._n_draws
        assert design is not None
        return design.products * ((n - 1) / n if n > 1 else 1)
