"""The default learner: LightGBM, sized to the data."""

import sys
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np

from evenhand.core import Bools, Floats, MissingExtraError
from evenhand.data import combined, merged, number_bits
from evenhand.models.base import MISSING_CODE, UNSEEN_CODE, Features, check_stop
from evenhand.models.learners.weights import as_people

# Below this many cells, starting and joining threads costs more than they save.
_CELLS_FOR_THREADS = 2_000_000
# Ctrl-C waits for one call to LightGBM, and this many rows take about a second.
_ROWS_AT_ONCE = 100_000
_OPENMP_REMEDIES = {
    "darwin": "run brew install libomp",
    "linux": "run apt-get install libgomp1, or dnf install libgomp",
    "win32": "install the Microsoft Visual C++ Redistributable",
}


@dataclass(frozen=True)
class TreeLearner:
    """Gradient-boosted trees that read categories and missing values as they are.

    The model is the same for any number of threads and any order of the rows, and a weight of 2 is exactly two rows.
    ``categorical`` holds the positions of the categorical inputs.
    """

    categorical: tuple[int, ...]
    booster: Any = None

    @classmethod
    def prepare(cls, features: Features, weights: Floats) -> "TreeLearner":
        return cls(tuple(j for j, feature in enumerate(features.schema.features) if feature.kind == "category"))

    def inputs(self, features: Features) -> Any:
        matrix = np.empty((len(features), len(features.columns)), order="F")
        for j, values in enumerate(features.columns):
            matrix[:, j] = values
            if j in self.categorical:
                # Missing is a category like any other, and NaN is LightGBM's "none of those I know".
                matrix[:, j] -= MISSING_CODE
                matrix[values == UNSEEN_CODE, j] = np.nan
        return matrix

    def fit(
        self, inputs: Floats, outcome: Bools, weights: Floats | None = None, seed: int | None = None
    ) -> "TreeLearner":
        """A fitted copy. Nothing is random, so ``seed`` has no effect."""
        lightgbm = import_lightgbm()
        # LightGBM bins by rows and not by weight. With equal rows merged, the two are never told apart.
        hashes = combined([outcome], len(outcome)) ^ combined(map(number_bits, inputs.T), len(outcome))
        rows, sizes = merged(hashes, as_people(weights, len(outcome)))
        settings = tree_settings(len(rows), float(sizes.sum()), inputs.shape[1])
        table = lightgbm.Dataset(inputs[rows], outcome[rows], weight=sizes, categorical_feature=list(self.categorical))
        return replace(self, booster=lightgbm.train(settings, table, callbacks=[check_stop]))

    def chance(self, inputs: Floats) -> Floats:
        return tree_probability(self.booster, inputs)

    def decide(self, inputs: Floats) -> Bools:
        return self.chance(inputs) > 0.5


def tree_probability(booster: Any, inputs: Floats) -> Floats:
    probabilities = np.empty(len(inputs))
    for start in range(0, len(inputs), _ROWS_AT_ONCE):
        check_stop()
        rows = slice(start, start + _ROWS_AT_ONCE)
        probabilities[rows] = booster.predict(inputs[rows], num_threads=_threads(inputs.size))
    return probabilities


def import_lightgbm() -> Any:
    """LightGBM, whose wheels load the system's OpenMP library and do not bring their own."""
    try:
        return import_module("lightgbm")
    except OSError as error:
        remedy = _OPENMP_REMEDIES.get(sys.platform, _OPENMP_REMEDIES["linux"])
        raise MissingExtraError(
            f"LightGBM could not be loaded. It needs the OpenMP library: {remedy}. The system said: {error}"
        ) from error


def _threads(n_cells: int) -> int:
    """0 is OpenMP's default, which ``OMP_NUM_THREADS`` and joblib's workers limit."""
    return 0 if n_cells >= _CELLS_FOR_THREADS else 1


def growth_with(people: int) -> float:
    """From 0 at a thousand people to 1 at a hundred thousand."""
    return float(np.clip(np.log10(people / 1_000) / 2, 0, 1))


def tree_settings(n_rows: int, weight: float, n_columns: int) -> dict[str, Any]:
    """Capacity grows with the people, since a fixed size would memorise a hundred and waste a million."""
    # Rounding keeps the last digit of a sum from choosing between two models.
    people = round(weight)
    growth = growth_with(people)
    # LightGBM's limits on categories count rows, of which each holds this many people.
    people_per_row = people / n_rows
    return {
        "objective": "binary",
        "num_iterations": round(100 + 50 * growth),
        "learning_rate": 0.06 + 0.06 * growth,
        "num_leaves": int(np.clip(np.sqrt(people) / 10, 4, 63)),
        "lambda_l2": min(5.0, people / 100),
        "min_sum_hessian_in_leaf": min(2.0, people / 100),
        "min_data_in_leaf": 0,
        "min_data_in_bin": 1,
        "min_data_per_group": max(1, round(min(50, people / 20) / people_per_row)),
        "cat_smooth": min(10, people / 50) / people_per_row,
        "cat_l2": 10,
        "feature_pre_filter": False,
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": _threads(n_rows * n_columns),
        "verbosity": -1,
    }
