"""Writing a file's rows again with a model's decisions, predictions or repairs, a part at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evenhand.analysis.training.reading import ModelReader, Scorer
from evenhand.analysis.training.reason_columns import ReasonColumns, read_background
from evenhand.analysis.training.repairing import repaired_columns
from evenhand.analysis.training.rewriting import numbers_or_text
from evenhand.analysis.training.summed_warnings import SummedWarnings
from evenhand.core import (
    Floats,
    InputError,
    Ints,
    Note,
    PathLike,
    Progress,
    check_destinations,
    counted,
    free_name,
    quoted,
)
from evenhand.data import Codebook, DataTable, ReadOptions, Rows, holds_types, write_table
from evenhand.models import BaseClassifier, BaseRegressor, BaseRepair, Coverage, Reasoner, can_abstain, harms


@dataclass
class Scored:
    """How many rows were written, decided, given the positive label and blank; and what was cleaned up.

    A row with a predicted amount is decided too, and ``total`` is the sum of those amounts.
    """

    rows: int = 0
    decided: int = 0
    positive: int = 0
    blank: int = 0
    total: float = 0.0
    coverage: Coverage | None = None
    notes: list[Note] = field(default_factory=list)

    def add(self, rows: int, blank: int, model: Scorer, said: pl.DataFrame, coverage: Coverage | None) -> None:
        """Count one part of the file, of whose people the model ``said`` this."""
        self.rows += rows
        self.blank += blank
        if isinstance(model, BaseClassifier):
            self.decided += said["decision"].count()
            self.positive += int((said["decision"] == model.positive_).sum())
        elif isinstance(model, BaseRegressor):
            self.decided += said.height
            self.total += float(said["prediction"].sum())
        if coverage is not None:
            self.coverage = coverage if self.coverage is None else self.coverage + coverage


def score_file(
    model: Scorer,
    files: Sequence[PathLike],
    out: PathLike,
    *,
    codebook: Codebook | None = None,
    options: ReadOptions | None = None,
    progress: Progress | None = None,
    reasons: int | None = None,
    background: Sequence[PathLike] = (),
    adverse: bool | None = None,
    n_draws: int = 200,
) -> Scored:
    """Add ``decision``, in the model's labels, and ``score``, its probability of the positive one.

    A regressor adds ``prediction`` instead, and a repair replaces the values of its columns. With ``reasons``, each
    person's follow, as ``reason_1``, ``reason_1_value``, ``reason_1_contribution`` and so on. The ``background``
    is files here, and `evenhand.reasons` describes the rest.

    Every row that is read is written, in order. One that is no person, such as a total, gets no decision. The
    ``codebook`` adds to the model's own, whose decimal marks serve where the files do not show theirs.
    """
    given = codebook or Codebook()
    reader = ModelReader(model, files, given, options, progress)
    table, has_types = reader.table, holds_types(out)
    check_destinations([out], table.paths)
    scored, summed = Scored(), SummedWarnings()
    explained = None
    if reasons is not None:
        others, scored.notes = read_background(model, background, given, options, out)
        explained = ReasonColumns(Reasoner.of(reader.model, others, harms(model, adverse), n_draws), reasons)
    model = reader.model
    renamed: dict[str, str] = {}

    def frames() -> Iterator[pl.DataFrame]:
        for part in reader.parts():
            frame, people, X = part.frame, part.people, part.filled(part.X)
            with summed.part():
                decided, coverage = _said(model, X)
                if explained is not None:
                    decided = explained.beside(decided, X, part.filled(part.cells))
            scored.add(frame.height, int((~part.is_filled).sum()), model, decided, coverage)

            if part.original is not None:
                frame = part.original
            elif has_types and not part.has_types:
                frame = frame.with_columns(
                    numbers_or_text(frame[part.names[name]], _in_rows(part.X[name].to_polars(), people, frame.height))
                    for name in model.numeric_columns_
                )
            written = [_in_rows(column, people[part.is_filled], frame.height) for column in decided]
            if isinstance(model, BaseRepair):
                yield frame.with_columns(column.alias(part.names[column.name]) for column in written)
                continue
            taken = frame.columns
            renamed.update({name: free_name(name, taken, "input") for name in decided.columns if name in taken})
            yield frame.rename(renamed).hstack(written)
        if not scored.rows:
            raise InputError("No row is left." if table.left_out else "The data has no rows.")

    write_table(frames(), out)
    summed.issue()
    filtered = {reason: n_rows for reason, n_rows in table.left_out.items() if reason.endswith("_filter") and n_rows}
    scored.notes += [*table.notes, *given.about_filters(), *Rows.after(filtered, scored.rows).notes]
    if explained is not None:
        scored.notes.append(explained.note)
    if scored.blank:
        what = "decision" if isinstance(model, BaseClassifier) else "value"
        text = f"Gave no {what} to {counted(scored.blank, 'row')} with nothing in any column that the model reads."
        scored.notes.append(Note("blank_rows", text))
    if scored.coverage is not None:
        text = f"{scored.coverage} An abstention has an empty decision and score, and is not a rejection."
        scored.notes.append(Note("abstentions", text))
    for old, new in renamed.items():
        scored.notes.append(Note("column_renamed", f"The input's own {quoted(old)} is written as {quoted(new)}."))
    return scored


def decisions_of(model: Any, X: DataTable, weights: Floats | None = None) -> tuple[pl.Series, Coverage | None]:
    """The labels, with null for an abstention; and the coverage, if the model is one that abstains."""
    if not can_abstain(model):
        return _as_series(model.predict(X), model), None
    decided = model.decide(X, weights)
    return _as_series(decided.labels, model), decided.coverage


def _as_series(labels: NDArray[Any], model: Any) -> pl.Series:
    return pl.Series(labels.tolist(), dtype=pl.Series(model.classes_.tolist()).dtype)


def _said(model: Scorer, people: DataTable) -> tuple[pl.DataFrame, Coverage | None]:
    """The columns that a model writes, and the coverage of one that abstains."""
    if isinstance(model, BaseRegressor):
        return pl.DataFrame({"prediction": model.predict(people).astype(np.float64)}), None
    return (repaired_columns(model, people), None) if isinstance(model, BaseRepair) else _decided(model, people)


def _decided(model: BaseClassifier, people: DataTable) -> tuple[pl.DataFrame, Coverage | None]:
    """Each person's ``decision`` and ``score``, which are null for an abstention."""
    coverage = None
    if not people.n_rows:
        labels, scores = _as_series(np.empty(0), model), np.empty(0)
    elif can_abstain(model):
        labels, coverage = decisions_of(model, people)
        scores = model._probability(model._people(people))
    else:
        decisions, scores = model._predict_with_probabilities(people)
        labels = _as_series(decisions, model)
    # A score beside an abstention would become a decision again at the first threshold.
    return pl.DataFrame({"decision": labels, "score": pl.Series(scores).set(labels.is_null(), None)}), coverage


def _in_rows(values: pl.Series, rows: Ints, n_rows: int) -> pl.Series:
    """The values in these of so many rows, with null in the others."""
    if len(rows) == n_rows:
        return values
    return values.gather(pl.repeat(None, n_rows, dtype=pl.Int64, eager=True).scatter(rows, np.arange(len(rows))))
