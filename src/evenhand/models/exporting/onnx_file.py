"""A model as an ONNX graph from the user's own columns to their own labels, in double precision throughout."""

import json
import os
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.core import Bools, Floats, InputError, free_name, import_extra
from evenhand.data import DataTable, decoded
from evenhand.models.additive import AdditiveModel, Fork, Leaf, Slope
from evenhand.models.base import MISSING_CODE, UNSEEN_CODE, BaseClassifier, BaseModel
from evenhand.models.exporting.columns import ServedColumn, cells
from evenhand.models.exporting.onnx_graph import OnnxGraph
from evenhand.models.inprocessing.boosting.calibration import _NEARLY_FLAT


@dataclass(frozen=True)
class OnnxFile:
    model: BaseModel
    terms: AdditiveModel
    columns: list[ServedColumn]

    def content(self) -> bytes:
        names, model = self.terms.names, self.model
        if "" in names:
            raise InputError("An ONNX input needs a name, and one of the model's columns has none. Name it, and refit.")
        graph = OnnxGraph(names)
        total = _total(graph, self.terms, [_read(graph, column) for column in self.columns])
        if not isinstance(model, BaseClassifier):
            graph.output(free_name("prediction", names, "model"), total, np.dtype(np.float64))
            return graph.serialized(type(model).__name__, {})

        is_positive, labels = graph.node("Greater", total, 0), _tensor(model._outcome_labels)
        decisions = graph.node("Gather", labels, graph.cast(is_positive, np.int64))
        graph.output(free_name("decision", names, "model"), decisions, labels.dtype)
        odds = total if self.terms.offset is None else _calibrated(graph, total, is_positive, self.terms.offset)
        positive = graph.node("Div", 1, graph.node("Add", 1, graph.node("Exp", graph.node("Neg", odds))))
        pair = [graph.node("Sub", 1, positive), positive][:: 1 if model._positive_is_last else -1]
        both = graph.node("Concat", *pair, axis=1)
        graph.output(free_name("probabilities", names, "model"), both, np.dtype(np.float64), [2])
        metadata = {"classes": json.dumps(model.classes_.tolist()), "positive": json.dumps(model._outcome_labels[1])}
        return graph.serialized(type(model).__name__, metadata)

    def caveats(self) -> list[str]:
        return []

    def run(self, content: bytes, rows: DataTable) -> tuple[Bools, Floats]:
        """The decisions and the scores, from onnxruntime."""
        # Its builds report on their use over the network unless this is set before they load.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        runtime = import_extra("onnxruntime", "onnx", "Checking an export to ONNX")
        session = runtime.InferenceSession(content, providers=["CPUExecutionProvider"])
        outputs = session.run(None, {each.feature.name: self._fed(each, rows)[:, None] for each in self.columns})
        if not isinstance(self.model, BaseClassifier):
            return outputs[0] > 0, outputs[0]
        return outputs[0] == self.model.positive_, outputs[1][:, int(self.model._positive_is_last)]

    def _fed(self, column: ServedColumn, rows: DataTable) -> NDArray[Any]:
        """The column as a user would give it. Numbers that are held as text are read first."""
        source = rows[column.feature.name]
        if not column.takes_numbers:
            return np.array(["" if value is None else str(value) for value in cells(source)], dtype=object)
        if source.storage not in ("number", "boolean"):
            codebook = replace(self.model._resolved_codebook(), bins={}, merge={})
            source = decoded(rows.select([source.name]), codebook, [source.name])[source.name]
        return source.numbers().astype(np.float64)


def _read(graph: OnnxGraph, column: ServedColumn) -> str:
    """Numbers with NaN for missing, or category codes counted from 0."""
    name = column.feature.name
    if not column.takes_numbers:
        texts = column.texts()
        codes = [code - UNSEEN_CODE for code in texts.values()]
        text = graph.input(name, object)
        coded = graph.node("LabelEncoder", text, keys_strings=list(texts), values_int64s=codes, default_int64=0)
        return graph.cast(coded, np.float64)
    x = graph.input(name, np.float64)
    for marker in column.markers:
        x = graph.node("Where", graph.node("Equal", x, marker), np.nan, x)
    if not column.edges:
        return x
    band: str | float = MISSING_CODE - UNSEEN_CODE
    for edge, code in zip([-np.inf, *column.edges], column.bands, strict=True):
        band = graph.node("Where", graph.node("GreaterOrEqual", x, edge), code - UNSEEN_CODE, band)
    return str(band)


def _total(graph: OnnxGraph, terms: AdditiveModel, columns: list[str]) -> str:
    def line(term: Slope) -> str:
        x = columns[term.column]
        known = graph.node("Mul", graph.node("Sub", x, term.center), term.slope)
        return graph.node("Where", graph.node("IsNaN", x), term.missing, known)

    # A tree of zeros gives a model that reads nothing one answer for each row.
    trees = graph.trees(graph.node("Concat", *columns, axis=1), terms.trees or [Fork(0, Leaf(0.0), Leaf(0.0))])
    return graph.node("Add", reduce(partial(graph.node, "Add"), map(line, terms.slopes), trees), terms.constant)


def _calibrated(graph: OnnxGraph, total: str, is_positive: str, offset: float) -> str:
    """The ``log_odds`` of AdaBoost's family, which are held on the decision's side of 0."""
    side = graph.node("Where", is_positive, 1, -1)
    least = graph.node("Add", graph.node("Mul", graph.node("Abs", total), _NEARLY_FLAT), 1e-12)
    return graph.node("Mul", side, graph.node("Max", graph.node("Mul", side, graph.node("Add", total, offset)), least))


def _tensor(labels: list[Any]) -> NDArray[Any]:
    """Text, 64-bit whole numbers, doubles or truth values."""
    return np.array(labels, dtype=object if isinstance(labels[0], str) else None)
