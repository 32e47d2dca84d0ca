"""What any study takes and gives."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import polars as pl

from evenhand import datasets
from evenhand.core import Announce
from evenhand.report import Bullets, Document, Section

#: The tolerance of a figure that only floating point may move.
EXACT = 1e-9
LOADERS = {
    "adult": datasets.load_adult,
    "bank": datasets.load_bank,
    "compas": datasets.load_compas,
    "fico": datasets.load_fico,
    "kdd": datasets.load_kdd_census,
    "law-school": datasets.load_law_school,
    "london-faces": datasets.load_london_faces,
}


@dataclass(frozen=True)
class Request:
    """``data`` names the data sets to run on, and ``tables`` holds each that is not made up."""

    full: bool
    data: Sequence[str]
    tables: Mapping[str, pl.DataFrame]
    announce: Announce
    random_state: int = 0


@dataclass(frozen=True)
class Figure:
    """A published number beside ours. It is a target only if it has a ``tolerance``.

    If one direction is ``better``, ours may be any amount better, and up to the tolerance worse. Where splits are
    random, ours is their mean, and they run from ``low`` to ``high``. ``trivial`` is the same figure for the
    ``trivial_model``, which a target must rule out.
    """

    study: str
    name: str
    published: float
    ours: float
    tolerance: float | None = None
    better: Literal["higher", "lower"] | None = None
    low: float | None = None
    high: float | None = None
    trivial: float | None = None
    trivial_model: Literal["constant", "uncorrected"] | None = None

    @classmethod
    def over_splits(cls, study: str, name: str, published: float, values: Iterable[float], *target: Any) -> Self:
        """The mean and the range of ``values``. ``target`` is the tolerance, and then the better direction."""
        found = np.array(list(values))
        figure = cls(study, name, published, float(found.mean()), *target)
        return replace(figure, low=float(found.min()), high=float(found.max()))

    def against(self, model: Literal["constant", "uncorrected"], value: float) -> Self:
        """With the value that a trivial model gives."""
        return replace(self, trivial=float(value), trivial_model=model)

    @property
    def met(self) -> bool | None:
        """Whether ours is within the tolerance, or None if this is no target."""
        if self.tolerance is None:
            return None
        excess = self.ours - self.published
        return bool({"higher": -excess, "lower": excess, None: abs(excess)}[self.better] <= self.tolerance)

    @property
    def is_far(self) -> bool:
        """Whether ours differs from the published figure by more than a tenth of it."""
        return abs(self.ours - self.published) > abs(self.published) / 10


@dataclass(frozen=True)
class Part:
    """One experiment of a study: its figures, and the section that shows them."""

    figures: Sequence[Figure]
    section: Section


@dataclass(frozen=True)
class Findings:
    """A study's figures, its report, and the short form of that. The headline repeats each of the ``caveats``."""

    figures: Sequence[Figure]
    report: Document
    summary: Document
    caveats: Sequence[str] = ()

    @classmethod
    def of(cls, title: str, source: str, parts: Sequence[Part], method: Sequence[str]) -> Self:
        """The findings of a study whose short form leaves out only its ``method``."""
        summary = Document(title, source, [part.section for part in parts])
        report = replace(summary, sections=[*summary.sections, Section("Method", [Bullets(method)])])
        return cls([figure for part in parts for figure in part.figures], report, summary)
