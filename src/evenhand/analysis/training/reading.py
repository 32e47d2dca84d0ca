"""A file's rows as a fitted model reads them, a part at a time."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from evenhand.core import Bools, InputError, Ints, Note, PathLike, Progress, check_destinations
from evenhand.data import (
    Codebook,
    DataTable,
    DecimalMark,
    FileTable,
    ReadOptions,
    as_table,
    batches,
    check_same_images,
    decoded,
    table_of,
)
from evenhand.models import BaseClassifier, BaseRegressor, BaseRepair

Scorer = BaseClassifier | BaseRegressor | BaseRepair


@dataclass(frozen=True)
class FilePart:
    """Some rows of a file. ``people`` are the places of those that are no total or the like.

    ``cells`` has the model's columns for those people as they were typed, and ``X`` as the ``codebook`` reads them.
    """

    frame: pl.DataFrame
    #: The frame's name for each of the model's columns.
    names: Mapping[str, str]
    #: The rows to write again, if they are not the frame's.
    original: pl.DataFrame | None
    has_types: bool
    doubt_point: bool
    people: Ints
    cells: DataTable
    X: DataTable
    codebook: Codebook
    is_filled: Bools

    def filled(self, table: DataTable) -> DataTable:
        """Without the people who have nothing in any column that the model reads."""
        return table if self.is_filled.all() else table.take(np.flatnonzero(self.is_filled))


class ModelReader:
    """The ``codebook`` adds to the model's own, whose decimal marks serve where the files do not show theirs."""

    def __init__(
        self,
        model: Scorer,
        files: Sequence[PathLike],
        codebook: Codebook,
        options: ReadOptions | None,
        progress: Progress | None = None,
    ) -> None:
        if not isinstance(model, Scorer):
            raise InputError(f"A {type(model).__name__} makes no decisions. Use it in Python, with evenhand.load.")
        self._own = model.codebook or Codebook()
        #: The file's text is decoded here, so this copy of the model need not do it again.
        self.model = copy(model)
        self.model.codebook = replace(self._own.extended(codebook), categorical=self._own.categorical)
        self._resolved, self.model.codebook = self.model._resolved_codebook(), None
        self.table = FileTable(files, codebook, options, "rewrite", model.required_columns_, progress)
        self.numeric = [n for n in model.required_columns_ if n in (*model.numeric_columns_, *self._resolved.bins)]

    def parts(self) -> Iterator[FilePart]:
        model = self.model
        for chunk, part in batches(self.table):
            check_same_images(part.columns, model.input_columns_)
            people = np.arange(part.height) if chunk.is_person is None else np.flatnonzero(chunk.is_person)
            columns = {name: part[chunk.names[name]].gather(people) for name in model.required_columns_}
            marks: dict[str, DecimalMark] = {}
            for name in self.numeric:
                text, own = chunk.text(name), self._own.decimal_in(name)
                if text is not None and text.count() and (mark := self.table.decimal_mark(name, text, own)):
                    # A number that a workbook or JSON stores as one comes with a point, whatever the text's mark.
                    marks[name], stored = mark, columns[name].cast(pl.String).str.replace(".", mark, literal=True)
                    columns[name] = text.fill_null(stored)
            cells, codebook = table_of(columns), replace(self._resolved, decimal=marks)
            X = decoded(cells, codebook, model.numeric_columns_, chunk.doubt_point)
            is_filled = ~np.logical_and.reduce([column.is_blank() for column in X.columns])
            yield FilePart(
                part, chunk.names, chunk.original, chunk.typed, chunk.doubt_point, people, cells, X, codebook, is_filled
            )


def read_people(
    model: Any,
    files: Sequence[PathLike],
    codebook: Codebook,
    options: ReadOptions | None,
    *,
    as_typed: bool = False,
    outputs: Sequence[PathLike] = (),
) -> tuple[DataTable, list[Note]]:
    """The model's columns for everyone in the files, which none of the ``outputs`` may replace.

    With ``as_typed``, numbers are read and nothing else is: no category is tidied or merged, and no band is cut.
    """
    reader, frames = ModelReader(model, files, codebook, options), []
    check_destinations(outputs, reader.table.paths)
    for part in reader.parts():
        table = part.X
        if as_typed:
            plain = replace(part.codebook, merge={}, bins={})
            numbers = decoded(part.cells.select(reader.numeric), plain, reader.numeric, part.doubt_point)
            table = part.cells.with_columns(numbers.columns)
        frames.append(pl.DataFrame([column.to_polars() for column in part.filled(table).columns]))
    if not frames:
        raise InputError("The data has no rows.")
    return as_table(pl.concat(frames, how="vertical_relaxed")), list(reader.table.notes)
