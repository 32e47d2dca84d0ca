"""Made-up rows on which an export is most likely to go wrong."""

from typing import Any

import numpy as np
import polars as pl

from evenhand.core import as_text
from evenhand.data import DataTable, table_of
from evenhand.models.additive import BEYOND, AdditiveModel, group_number
from evenhand.models.base import BaseModel
from evenhand.models.exporting.columns import ServedColumn
from evenhand.models.exporting.lightgbm_file import UNSEEN

_N_ROWS = 5_000
# LightGBM reads anything nearer to 0 than about this as 0.
_ZERO = 1e-30


def trial_rows(model: BaseModel, terms: AdditiveModel, columns: list[ServedColumn]) -> DataTable:
    """Every category, every split point and the number just above it, missing values, markers and an unseen category.

    A model that uses the attribute decides only on groups that it knows, so those columns hold nothing else.
    """
    random = np.random.default_rng(0)
    values: dict[str, list[Any]] = {name: [None] for name in model.required_columns_}
    for j, (column, forks) in enumerate(zip(columns, terms.forks(), strict=True)):
        if column.feature.kind == "category":
            values[column.feature.name] = [*map(as_text, column.feature.spellings), None, UNSEEN]
            continue
        cuts = np.unique([fork.threshold for fork in forks if abs(fork.threshold) < BEYOND])
        numbers = [0.0, 1.0, np.nan, *column.markers, *cuts, *np.nextafter(cuts, np.inf)]
        for term in (term for term in terms.slopes if term.column == j):
            numbers += [*term.center + random.normal(size=20) / max(abs(term.slope), 1e-6)]
        values[column.feature.name] = np.where(np.abs(numbers) < _ZERO, 0.0, numbers).tolist()
    n_rows = max(_N_ROWS, *map(len, values.values()))
    made = {name: [own[k % len(own)] for k in random.permutation(n_rows).tolist()] for name, own in values.items()}
    if model.attribute_use_ == "uses":
        keys = [model.groups_.keys[group] for group in random.integers(len(model.groups_.keys), size=n_rows)]
        served = {column.feature.name: column for column in columns}
        for name, groups in zip(model.sensitive_columns_, zip(*keys, strict=True), strict=True):
            made[name] = _members(served.get(name), groups, random)
    return table_of({name: pl.Series(own) for name, own in made.items()})


def _members(column: ServedColumn | None, groups: tuple[str, ...], random: np.random.Generator) -> list[Any]:
    """A value in each of these groups. In a band, it is at either end."""
    if column is not None and column.feature.kind == "number":
        kind = bool if column.feature.storage == "boolean" else float
        return [kind(group_number(group)) for group in groups]
    if column is None:
        return list(groups)
    codes = list(map(column.feature.code, groups))
    if not column.edges:
        return [as_text(column.feature.spellings[code]) for code in codes]
    edges = np.array([column.edges[0] - 1, *column.edges, column.edges[-1] + 1])
    bands = np.array([column.bands.index(code) for code in codes])
    return np.where(random.random(len(bands)) < 0.5, edges[bands], np.nextafter(edges[bands + 1], -np.inf)).tolist()
