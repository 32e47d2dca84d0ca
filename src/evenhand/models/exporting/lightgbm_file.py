"""A model as LightGBM's text, for a pandas frame with the user's own categories."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.core import Bools, Floats, listing
from evenhand.data import DataTable
from evenhand.models.additive import AdditiveModel, Coding, booster_text
from evenhand.models.base import MISSING_CODE, UNSEEN_CODE, BaseClassifier, BaseModel
from evenhand.models.exporting.columns import ServedColumn, cells
from evenhand.models.learners import import_lightgbm

#: The category that stands for any that training never saw, where the model tells those from a missing value.
UNSEEN = "(unseen)"


@dataclass(frozen=True)
class LightGBMFile:
    model: BaseModel
    terms: AdditiveModel
    columns: list[ServedColumn]

    def content(self) -> bytes:
        """LightGBM passes over the line "about", which gives the names that it cannot hold, and the labels."""
        is_classifier, unseen = isinstance(self.model, BaseClassifier), self._tell_unseen()
        known = [
            column.codes | ({UNSEEN: UNSEEN_CODE} if column.feature.name in unseen else {}) for column in self.columns
        ]
        codings = [
            Coding(np.array([*codes.values()], dtype=np.intp), MISSING_CODE) if feature.kind == "category" else None
            for feature, codes in zip(self.terms.features, known, strict=True)
        ]
        types = ["category" if coding else "float64" for coding in codings]
        about: dict[str, Any] = {"columns": dict(zip(self.terms.names, types, strict=True))}
        if isinstance(self.model, BaseClassifier):
            about["labels"] = self.model._outcome_labels
        categories = [list(codes) for codes, coding in zip(known, codings, strict=True) if coding]
        text = booster_text(self.terms, codings, "binary sigmoid:1" if is_classifier else "regression")
        return f"{text}\nabout:{json.dumps(about)}\n\npandas_categorical:{json.dumps(categories)}\n".encode()

    def caveats(self) -> list[str]:
        """What the format has no room for."""
        marked = [column.feature.name for column in self.columns if column.markers and not column.edges]
        texts = [
            f"LightGBM cannot cut {listing([column.feature.name])} into bands. Give it {listing(column.codes)}."
            for column in self.columns
            if column.edges
        ]
        if marked:
            texts.append(f"LightGBM knows no missing-value markers. In {listing(marked)}, replace them with NaN.")
        if unseen := self._tell_unseen():
            texts.append(
                f"LightGBM reads a category that it does not know as missing, and this model tells the two apart in "
                f'{listing(unseen)}. There, replace any new category with "{UNSEEN}".'
            )
        if self.terms.offset:
            texts.append(
                "LightGBM's predict gives this model's decisions and ranks people as it does, but is not its "
                "predict_proba, whose calibration is no sum of trees."
            )
        return [f"{text} An .onnx file has no such limit." for text in texts]

    def run(self, content: bytes, rows: DataTable) -> tuple[Bools, Floats]:
        """The decisions and the scores. A category is found by its exact value, as LightGBM finds it in a frame."""
        booster = import_lightgbm().Booster(model_str=content.decode())
        prepared, categories = self.model._decode(rows), iter(booster.pandas_categorical)
        matrix = np.empty((rows.n_rows, len(self.columns)))
        for j, column in enumerate(self.columns):
            source = (prepared if column.takes_numbers else rows)[column.feature.name]
            if column.feature.kind == "number":
                matrix[:, j] = column.feature.numbers(source)
            else:
                places = {category: place for place, category in enumerate(next(categories))}
                matrix[:, j] = [places.get(value, np.nan) for value in cells(source)]
        scores = booster.predict(matrix)
        return scores > 0.5, scores

    def _tell_unseen(self) -> list[str]:
        """The columns in which an unseen category and a missing one can part ways."""
        return [
            name
            for name, forks in zip(self.terms.names, self.terms.forks(), strict=True)
            if any(fork.codes and (UNSEEN_CODE in fork.codes) != (MISSING_CODE in fork.codes) for fork in forks)
        ]
