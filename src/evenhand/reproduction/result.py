"""What `reproduce` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import polars as pl

from evenhand.core import counted, joined
from evenhand.metrics import Verdict
from evenhand.report import Cell, Document, Number, Provenance, Reportable, Section, Table, tidy_frame
from evenhand.reproduction.findings import Figure, Findings


@dataclass(frozen=True)
class Skipped:
    """A study's data set that could not be loaded, and why."""

    study: str
    data: str
    reason: str

    @property
    def label(self) -> str:
        return self.study if self.study == self.data else f"{self.study} on {self.data}"


class ReproductionResult(Reportable):
    """Published figures beside ours.

    Attributes
    ----------
    figures : list of Figure
        Each with its ``study``, ``name``, ``published``, ``ours``, ``tolerance``, ``better`` and ``met``; the ``low``
        and ``high`` of its random splits; and the value, ``trivial``, that its ``trivial_model`` gives.
    skipped : list of Skipped
        The ``study``, ``data`` and ``reason`` of whatever could not be run.
    verdict : {"pass", "fail", "inconclusive"}
        ``"fail"`` if a target is missed, else ``"inconclusive"`` if something was skipped or there is no target,
        else ``"pass"``.
    provenance : Provenance
        The inputs' checksums, the settings and the version.
    """

    def __init__(self, findings: Mapping[str, Findings], skipped: Sequence[Skipped], provenance: Provenance) -> None:
        self._findings, self.skipped, self.provenance = dict(findings), list(skipped), provenance
        self.figures = [figure for each in findings.values() for figure in each.figures]
        is_open = bool(skipped) or len(_untargeted(self.figures)) == len(self.figures)
        self.verdict: Verdict = "fail" if _missed(self.figures) else "inconclusive" if is_open else "pass"

    def summary(self) -> Document:
        return self._judged({study: each.summary for study, each in self._findings.items()})

    def to_frame(self) -> pl.DataFrame:
        """The published figures beside ours.

        Returns
        -------
        polars.DataFrame
            A row for each of ``figures``: its ``study``, ``name``, ``published``, ``ours``, ``tolerance``, ``better``,
            ``met`` (null for a figure that is no target), ``low``, ``high``, ``trivial`` and ``trivial_model``.
        """
        columns = {"study": str, "name": str} | dict.fromkeys(("published", "ours", "tolerance"), float)
        beside = dict.fromkeys(("low", "high", "trivial"), float)
        return tidy_frame(self._data()["figures"], **columns, better=str, met=bool, **beside, trivial_model=str)

    def _brief(self) -> str:
        skipped = f", {len(self.skipped)} skipped for want of data" if self.skipped else ""
        return (
            f"{self.verdict}, {_tally(self.figures)} targets met, {len(_untargeted(self.figures))} with none{skipped}"
        )

    def _data(self) -> dict[str, Any]:
        figures = [asdict(figure) | {"met": figure.met} for figure in self.figures]
        return {"verdict": self.verdict, "figures": figures, "skipped": self.skipped}

    def _report(self) -> Document:
        return self._judged({study: each.report for study, each in self._findings.items()}).with_notes()

    def _judged(self, documents: Mapping[str, Document]) -> Document:
        is_one = len(documents) == 1 and not self.skipped
        document = next(iter(documents.values())) if is_one else self._joined(documents)
        others = _untargeted(self.figures)
        has_targets = len(others) < len(self.figures)
        headline = f"{_tally(self.figures)} published targets are met." if has_targets else "There is no target."
        if missed := [each.name if is_one else f"{each.study}: {each.name}" for each in _missed(self.figures)]:
            headline += f" Missed: {'; '.join(missed)}."
        if others:
            headline += (
                f" Of {counted(len(others), 'published figure')} with no target, ours is over 10% off for "
                f"{sum(each.is_far for each in others) or 'none'}."
            )
        headline += "".join(f" {text}" for each in self._findings.values() for text in each.caveats)
        if self.skipped:
            headline += f" Not run, for want of data: {joined(each.label for each in self.skipped)}."
        return replace(document, status=self.verdict, headline=headline)

    def _joined(self, documents: Mapping[str, Document]) -> Document:
        rows: list[list[Cell]] = []
        for study in dict.fromkeys([*documents, *(each.study for each in self.skipped)]):
            figures = [figure for figure in self.figures if figure.study == study]
            met, others = _tally(figures) if figures else "not run", _untargeted(figures)
            sizes = (len(_missed(figures)), len(others), sum(each.is_far for each in others))
            absent = joined(each.data for each in self.skipped if each.study == study)
            source = documents[study].subtitle if study in documents else ""
            rows.append([study, met, *(Number(size, "count") for size in sizes), absent or "none", source])
        header = ["Study", "Targets met", "Missed", "No target", "Of those, over 10% off", "Data missing", "Source"]
        sections = [Section("Overview", [Table("The studies", header, rows)])]
        notes = list(dict.fromkeys(each.reason for each in self.skipped))
        for study, document in documents.items():
            sections += [replace(section, title=f"{study}: {section.title}") for section in document.sections]
            notes += [f"{study}: {note}" for note in document.notes]
        return Document("Published results, reproduced", "Each study's figures beside ours", sections, notes=notes)


def _missed(figures: Sequence[Figure]) -> list[Figure]:
    return [figure for figure in figures if figure.met is False]


def _untargeted(figures: Sequence[Figure]) -> list[Figure]:
    return [figure for figure in figures if figure.met is None]


def _tally(figures: Sequence[Figure]) -> str:
    return f"{sum(figure.met is True for figure in figures)} of {sum(figure.met is not None for figure in figures)}"
