"""Features as a matrix of finite numbers, for learners that take nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from evenhand.core import Floats, Ints
from evenhand.data import MISSING, Codes, Numbers
from evenhand.models.base.features import Features
from evenhand.models.base.schema import MISSING_CODE, Feature

# Rarer categories get no column, so that a column of postcodes cannot exhaust the memory.
_MOST_CATEGORIES = 100


def commonest_codes(codes: Codes, weights: Floats | None, most: int) -> Ints:
    """Up to ``most`` of the codes that occur, in order, with `MISSING_CODE` among them if it does."""
    sizes = np.bincount(codes.astype(np.intp) - MISSING_CODE, weights)
    ranked = np.argsort(-sizes, kind="stable")[:most]
    return np.sort(ranked[sizes[ranked] > 0]) + MISSING_CODE


@dataclass(frozen=True)
class NumberEncoding:
    """``(value - center) / scale``, with ``fill`` for a missing value and, if ``flagged``, a column that marks it."""

    fill: float
    center: float
    scale: float
    flagged: bool

    @classmethod
    def learn(cls, values: Numbers, weights: Floats, standardize: bool) -> "NumberEncoding":
        values = values.astype(np.float64)
        known = ~np.isnan(values)
        if not known.any():
            return cls(0.0, 0.0, 1.0, flagged=False)
        values, weights = values[known], weights[known]
        mean = float(np.average(values, weights=weights))
        # Rounding leaves a constant column with a tiny spread, which must not be scaled up.
        spread = float(np.sqrt(np.average((values - mean) ** 2, weights=weights))) if np.ptp(values) else 0.0
        center, scale = (mean, spread or 1.0) if standardize else (0.0, 1.0)
        return cls(mean, center, scale, flagged=not known.all())

    def names(self, feature: Feature) -> list[str]:
        return [feature.name, f"{feature.name} is missing"] if self.flagged else [feature.name]

    def write(self, values: Numbers, out: Floats) -> None:
        values = values.astype(np.float64)
        missing = np.isnan(values)
        out[:, 0] = (np.where(missing, self.fill, values) - self.center) / self.scale
        if self.flagged:
            out[:, 1] = missing

    def entries(self, values: Numbers) -> Iterator[tuple[Ints, Floats]]:
        """For each column, the rows that may not be 0 and their values."""
        block = np.empty((len(values), 2 if self.flagged else 1), order="F")
        self.write(values, block)
        for column in block.T:
            rows = np.flatnonzero(column)
            yield rows, column[rows]


@dataclass(frozen=True)
class CategoryEncoding:
    """A 0/1 column for each of these category codes. Any other category is 0 in all of them.

    ``commonest`` is the code that training held most often. Files before format 3 do not have it.
    """

    codes: tuple[int, ...]
    commonest: int | None = None

    @classmethod
    def learn(cls, values: Codes, weights: Floats, baseline: bool) -> "CategoryEncoding":
        codes, commonest = (commonest_codes(values, weights, most) for most in (_MOST_CATEGORIES, 1))
        kept = np.setdiff1d(codes, commonest) if baseline else codes
        return cls(tuple(kept.tolist()), next(iter(commonest.tolist()), None))

    def names(self, feature: Feature) -> list[str]:
        return [f"{feature.name} is {'missing' if code == MISSING else feature.levels[code]}" for code in self.codes]

    def write(self, values: Numbers, out: Floats) -> None:
        out[:] = values[:, None] == np.array(self.codes)

    def entries(self, values: Numbers) -> Iterator[tuple[Ints, Floats]]:
        for code in self.codes:
            rows = np.flatnonzero(values == code)
            yield rows, np.ones(len(rows))


@dataclass(frozen=True)
class DenseEncoder:
    """One-hot categories and mean-filled numbers. Column j, called ``names[j]``, encodes feature ``origins[j]``."""

    parts: tuple[NumberEncoding | CategoryEncoding, ...]
    names: tuple[str, ...]
    origins: Ints

    @classmethod
    def learn(
        cls, features: Features, weights: Floats, standardize: bool = True, baseline: bool = False
    ) -> "DenseEncoder":
        """With ``standardize``, numbers get mean 0 and variance 1.

        With ``baseline``, each feature's commonest category gets no column, so the others are measured against it.
        """
        described = features.schema.features
        parts = [
            NumberEncoding.learn(values, weights, standardize)
            if feature.kind == "number"
            else CategoryEncoding.learn(values, weights, baseline)
            for feature, values in zip(described, features.columns, strict=True)
        ]
        names = [part.names(feature) for part, feature in zip(parts, described, strict=True)]
        origins = np.repeat(np.arange(len(parts)), [len(some) for some in names])
        return cls(tuple(parts), tuple(name for some in names for name in some), origins)

    def spans(self) -> list[tuple[int, int]]:
        """Where each feature's columns start and stop."""
        return list(pairwise(np.searchsorted(self.origins, np.arange(len(self.parts) + 1)).tolist()))

    def transform(self, features: Features) -> Floats:
        matrix = np.zeros((len(features), len(self.names)))
        for part, values, (start, stop) in zip(self.parts, features.columns, self.spans(), strict=True):
            part.write(values, matrix[:, start:stop])
        return matrix

    def inverse_transform(self, matrix: Floats) -> list[Numbers]:
        """Each feature's numbers in their own units, or the code of its strongest category."""
        return [
            matrix[:, start] * part.scale + part.center
            if isinstance(part, NumberEncoding)
            else np.array(part.codes)[matrix[:, start:stop].argmax(axis=1)]
            for part, (start, stop) in zip(self.parts, self.spans(), strict=True)
        ]

    def sparse(self, features: Features, intercept: bool = True) -> csr_array:
        """The same matrix without its zeros. With ``intercept``, a column of ones follows."""
        n_rows = len(features)
        columns = [
            entry for part, values in zip(self.parts, features.columns, strict=True) for entry in part.entries(values)
        ]
        rows, values = zip(*columns, (np.arange(n_rows), np.ones(n_rows)), strict=True)
        starts = np.cumsum([0, *map(len, rows)])
        index: Any = np.int32 if starts[-1] < 2**31 else np.int64
        parts: Any = np.concatenate(values), np.concatenate(rows, dtype=index), starts.astype(index)
        matrix = csc_array(parts, shape=(n_rows, len(rows)))
        return (matrix if intercept else matrix[:, :-1]).tocsr()
