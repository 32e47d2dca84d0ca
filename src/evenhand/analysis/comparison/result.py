"""What `compare` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from evenhand.analysis.comparison import views, words
from evenhand.analysis.comparison.judging import Judge
from evenhand.analysis.comparison.records import Absence, Entry, Recommendation
from evenhand.core import Note, counted, listing, quoted
from evenhand.data import Rows, TrainingSet
from evenhand.metrics import GAPS, Estimate, Verdict
from evenhand.models import Objective, Problem
from evenhand.report import Bullets, Document, Provenance, Reportable, Section, left_out, shown_fields, tidy_frame

_MODEL_COLUMNS: dict[str, type] = (
    {"name": str, "method": str, "attribute_use": str, "recommended": bool, "n": float}
    | dict.fromkeys(("accuracy", "balanced_accuracy", "selection_rate", *GAPS), Estimate)
    | {"verdict": str, "inside": bool, "on_frontier": bool, "trivial": str, "n_splits": int, "fit_seconds": float}
)


@dataclass(frozen=True, repr=False, kw_only=True)
class ComparisonResult(Reportable):
    """The models that `compare` tried, and its choice.

    Attributes
    ----------
    verdict : {"pass", "fail", "inconclusive"} or None
        The recommended model's, on the rows that played no part in choosing it.
    recommended : Recommendation or None
        The choice, with its ``figures`` and the ``baseline``'s on those rows.
    model : estimator or None
        The fitted model that ``recommended`` describes.
    models : list of Entry
        Every model's cross-validated figures.
    absent : list of Absence
        The models without figures, each with its ``status`` and ``reason``.
    objective : str
        The measure by which the models were ranked.
    n_splits : int
        The number of splits in the cross-validation.
    columns : list of str
        The sensitive columns.
    limits : dict of str to float
        The limit on each gap.
    confidence : float
        The level of the intervals.
    adverse : bool
        Whether the positive label is the one that people do not want.
    rows : Rows
        How many rows were ``read`` and ``used``, and how many were ``excluded`` for each reason.
    notes : list of Note
        The clean-ups and caveats, each with a ``code`` and a ``text``.
    provenance : Provenance
        The inputs' checksums, the settings and the version.
    """

    limits: dict[str, float]
    objective: Objective
    confidence: float
    adverse: bool
    columns: list[str]
    n_splits: int
    rows: Rows
    recommended: Recommendation | None
    models: list[Entry]
    absent: list[Absence]
    notes: list[Note]
    model: Any = field(repr=False)
    provenance: Provenance = field(repr=False)
    _table: TrainingSet = field(repr=False)
    _reason: str = field(repr=False)

    @property
    def verdict(self) -> Verdict | None:
        """The recommended model's, on the rows that played no part in choosing it."""
        return self.recommended.figures.verdict if self.recommended else None

    @property
    def _judge(self) -> Judge:
        return Judge(Problem.of(self.limits, self.objective, self.adverse), self.confidence)

    def to_frame(self) -> pl.DataFrame:
        """Every model's cross-validated figures.

        Returns
        -------
        polars.DataFrame
            A row for each of ``models``, with its accuracy and every gap. An estimate ``x`` has its interval in
            ``x_low`` and ``x_high``. These figures made the choice: those of the rows set aside are in the result's
            ``recommended``.
        """
        chosen = self.recommended.name if self.recommended else None
        records = ({**vars(entry), **entry.gaps, "recommended": entry.name == chosen} for entry in self.models)
        return tidy_frame(records, **_MODEL_COLUMNS)

    def _brief(self) -> str:
        choice = (
            f"{self.verdict}, recommends {quoted(self.recommended.name)}" if self.recommended else "none recommended"
        )
        return f"{choice}, {counted(len(self.models), 'model')} on {counted(self.rows.used, 'row')}"

    def _data(self) -> dict[str, Any]:
        return {"verdict": self.verdict, **shown_fields(self)}

    def summary(self) -> Document:
        table, judge, chosen = self._table, self._judge, self.recommended
        settings = self.provenance.settings
        barred = {"uses": not settings["use_sensitive"], "infers": not settings["infer_sensitive"]}
        findings = words.findings(chosen, self.models, self.columns, judge) if chosen else [self._reason]
        findings += words.ruled_out(chosen, self.models, judge, [use for use in barred if barred[use]])
        findings += [note.text for note in self.notes if note.code == "small_groups"]
        findings[:0] = premises = [note.text for note in self.notes if note.code == "fitted_elsewhere"]
        sections = [Section("Findings", [Bullets(findings)])]
        if chosen:
            blocks = [
                views.final_figures(chosen, judge),
                views.changes(chosen, judge, words.standing(chosen, self.models)),
            ]
            sections.append(Section(f"The {words.standing(chosen, self.models)} model, on rows set aside", blocks))
        sections.append(Section("Every model, cross-validated", views.field(self.models, chosen, self.n_splits, judge)))
        subtitle = (
            f"{counted(self.rows.used, 'row')} of {self.provenance.origin}, to predict {quoted(table.positive)} in "
            f"{quoted(table.y.name)}, with groups by {listing(self.columns)}."
        )
        notes = [note.text for note in self.notes if note.code not in ("small_groups", "fitted_elsewhere")]
        for reason in dict.fromkeys(absence.reason for absence in self.absent):
            notes.append(f"No figures for {listing((a.name for a in self.absent if a.reason == reason), 30)}. {reason}")
        headline = words.headline(chosen, self.models, judge)
        if premises:
            headline += " This holds only if no model that was fitted beforehand has learnt from these rows."
        return Document("Search for a fairer model", subtitle, sections, self.verdict or "fail", headline, notes)

    def _report(self) -> Document:
        summary = self.summary()
        features = [name for name in self._table.X.names if name not in self.columns]
        closing = [
            views.method(features, "baseline" in self.provenance.settings, self.n_splits, self._judge, self._table),
            *_warnings(self.models),
        ]
        return replace(summary, sections=[*summary.sections, *closing, left_out(self.rows, summary.notes)], notes=())


def _warnings(models: Sequence[Entry]) -> list[Section]:
    texts = [f"{entry.name}: {text}" for entry in models for text in entry.warnings]
    return [Section("What the methods warned of", [Bullets(texts)])] if texts else []
