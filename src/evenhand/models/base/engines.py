"""Predictions for Dask and Spark frames. They are made lazily, by the engine's workers, a batch at a time."""

import sys
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from evenhand.core import InputError, column_key, listing
from evenhand.data import Column, DataTable, as_table
from evenhand.models.base.model import BaseModel

Engine = Literal["Dask", "Spark"]
_FRAMES: list[tuple[Engine, str, str]] = [
    ("Dask", "dask.dataframe", "DataFrame"),
    ("Dask", "dask.dataframe", "Series"),
    ("Spark", "pyspark.sql", "DataFrame"),
]
_TO_MEMORY = {"Dask": "X.compute()", "Spark": "X.toPandas()"}


def engine_of(data: object) -> Engine | None:
    """The engine whose workers hold these rows. Neither is imported to find out."""
    loaded = ((engine, getattr(sys.modules.get(module), name, ())) for engine, module, name in _FRAMES)
    return next((engine for engine, kind in loaded if isinstance(data, kind)), None)


def refuse_to_fit(model: BaseModel, X: object) -> None:
    """For a model that learns in memory, if X is on a cluster."""
    if engine := engine_of(X):
        raise InputError(
            f"{type(model).__name__} cannot learn from a {engine} frame. Bring the rows, or a sample of them, into "
            f"memory with {_TO_MEMORY[engine]}; the fitted model then takes the whole frame in predict. To learn from "
            "all the rows on a cluster, give FairBoostingClassifier a Dask frame."
        )


def require_memory(method: str, X: object) -> None:
    if engine := engine_of(X):
        raise InputError(
            f"{method} takes rows in memory, such as {_TO_MEMORY[engine]}. To judge a {engine} frame where it is, "
            "put the result of predict beside its rows, and give that to an audit."
        )


@dataclass(frozen=True)
class _Batches:
    """``method`` of a model, whose answer has a column for each of ``names``, with values like those of ``example``."""

    model: BaseModel
    method: str
    names: list[str]
    example: NDArray[Any]
    #: Whether an answer may be None.
    has_gaps: bool
    token: str = field(default_factory=lambda: uuid4().hex)

    def __dask_tokenize__(self) -> str:
        """Dask would hash the model's pickle, which need not be the same twice."""
        return self.token

    def _columns(self, rows: Any, n_rows: int) -> dict[str, NDArray[Any]]:
        """The ``rows`` hold the model's ``required_columns_``, in order and under any names."""
        table = as_table(rows).renamed(self.model.required_columns_)
        answers = getattr(self.model, self.method)(table) if n_rows else self.example[:0]
        return dict(zip(self.names, answers.reshape(n_rows, len(self.names)).T, strict=True))

    def __call__(self, rows: Any) -> Any:
        """For a partition of a Dask frame."""
        pandas = import_module("pandas")
        dtype = (pandas.array if self.has_gaps else pandas.Series)(self.example).dtype
        frame = pandas.DataFrame(self._columns(rows, len(rows)), index=rows.index, dtype=dtype)
        return frame if len(self.names) > 1 else frame[self.names[0]]

    def from_arrow(self, needed: list[str], batches: Iterator[Any]) -> Iterator[Any]:
        arrow = import_module("pyarrow")
        kind = arrow.array(self.example.tolist()).type
        for batch in batches:
            answers = self._columns(arrow.Table.from_batches([batch]).select(needed), batch.num_rows)
            added = [arrow.array(values.tolist(), kind) for values in answers.values()]
            yield arrow.RecordBatch.from_arrays([*batch.columns, *added], [*batch.schema.names, *self.names])


def in_workers(
    model: BaseModel, method: str, X: Any, names: list[str], example: NDArray[Any], has_gaps: bool = False
) -> Any:
    """For Dask, a series or a frame with the index of X. For Spark, which has no index, X with the columns added."""
    if engine_of(X) == "Dask" and X.ndim == 1:
        raise InputError("X must be a data frame, and this is a Dask series.")
    needed = _needed(model, [str(name) for name in X.columns])
    # A later fit of the model must not change answers that are still to be computed.
    batches = _Batches(copy(model), method, names, example, has_gaps)
    if engine_of(X) == "Dask":
        label = {str(name): name for name in X.columns}
        rows = X[[label[name] for name in needed]]
        return rows.map_partitions(batches, meta=batches(rows._meta), token=method)
    if taken := [name for name in X.columns if column_key(name) in map(column_key, names)]:
        raise InputError(f"X already has {listing(taken)}, which {method} adds. Rename it, or drop it.")
    types = import_module("pyspark.sql.types")
    kinds = {bool: types.BooleanType, int: types.LongType, float: types.DoubleType, str: types.StringType}
    added = [types.StructField(name, kinds[type(example.tolist()[0])]()) for name in names]
    return X.mapInArrow(lambda own: batches.from_arrow(needed, own), types.StructType([*X.schema.fields, *added]))


def _needed(model: BaseModel, names: list[str]) -> list[str]:
    """Those of the columns that the model reads. It refuses here what it would refuse in every batch."""
    if len(set(names)) < len(names):
        raise InputError("X has two columns with the same name. Rename one of them.")
    places = DataTable(tuple(Column(name, np.array([place])) for place, name in enumerate(names)), 1, "numpy")
    found = places.aligned(model.input_columns_, model.required_columns_, type(model).__name__)
    return [names[int(column.numbers()[0])] for column in found.columns]
