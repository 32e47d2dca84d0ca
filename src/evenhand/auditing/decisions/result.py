"""What `audit` returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from evenhand.auditing.decisions.records import Attribute, Audit
from evenhand.auditing.decisions.views.documents import for_review, full_report, summary
from evenhand.core import counted, listing, quoted
from evenhand.data import Shortlist, group_label
from evenhand.metrics import RATES, Estimate
from evenhand.report import Document, Interval, Provenance, Reportable, tidy_frame

_GROUP_COLUMNS: dict[str, type] = (
    {"attribute": str, "group": str, "n": float, "selected": float, "small": bool, "excluded": bool}
    | {"favorable_rate": Estimate, "reference": str, "impact_ratio": Estimate, "below_four_fifths": bool}
    | dict.fromkeys(("z", "p_value", "p_value_adjusted", "shortfall"), float)
    | dict.fromkeys((*RATES, "balanced_accuracy"), Estimate)
)


@dataclass(frozen=True, repr=False)
class AuditResult(Audit, Reportable):
    """An audit's figures, as attributes that mirror its JSON, and its reports.

    Attributes
    ----------
    verdict : {"pass", "fail", "inconclusive"} or None
        The verdict over all limits, or None where no limit was given.
    attributes : list of Attribute
        One for each sensitive column, and for their intersection, with its ``groups`` and ``gaps``.
    by : Parts or None
        The audit of each of the ``parts``, the worst first.
    stages : list of Stage or None
        The audit of each step of a funnel, with its ``shares`` of the overall gaps.
    change : PeriodChange or None
        The change in each rate and gap between two periods.
    controls : list of ControlUse or None
        How each control was read. Each group but the reference then has ``adjusted``.
    classes : list of ClassAudit or None
        The audit of each class against the rest.
    all_decisions : AllDecisions or None
        Where some rows lack an outcome, the audit of everyone's decisions. Its ``verdict`` counts in the overall one.
    subgroups : SubgroupSearch or None
        The subgroups that a search confirmed, if one was asked for.
    preset : Preset or None
        The rule whose tables were asked for.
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

    provenance: Provenance

    @property
    def limits(self) -> dict[str, float]:
        return self.settings.limits

    @property
    def confidence(self) -> float:
        return self.settings.confidence

    @property
    def adverse(self) -> bool:
        return self.settings.adverse

    def to_frame(self, breakdown: bool = False) -> pl.DataFrame:
        """The groups' counts, rates, impact ratios and tests.

        Parameters
        ----------
        breakdown : bool, default=False
            Whether to add the rows of every part and step. The columns ``part``, ``stage`` and ``verdict`` then come
            first. A null part or stage means all together.

        Returns
        -------
        polars.DataFrame
            A row for each ``attribute`` and ``group``. Ratios and tests are against the ``reference`` group. An
            estimate ``x`` has its interval in ``x_low`` and ``x_high``. Rates that need an outcome are null without
            one. A shortlist adds ``exposure``.
        """
        records = (
            {**vars(g), **g.rates, "attribute": each.label, "group": g.label, "reference": group_label(each.reference)}
            | {"part": part, "stage": stage, "verdict": each.verdict}
            for part, stage, each in self._every_attribute()
            if breakdown or (part is None and stage is None)
            for g in each.groups
        )
        leading: dict[str, type] = dict.fromkeys(("part", "stage", "verdict") if breakdown else (), str)
        ranked = {"exposure": Estimate} if isinstance(self.form, Shortlist) else {}
        return tidy_frame(records, **leading, **_GROUP_COLUMNS, **ranked)

    def _every_attribute(self) -> Iterator[tuple[str | None, str | None, Attribute]]:
        parts = [(part.label, part.attributes, part.stages) for part in (self.by.parts if self.by else ())]
        for name, attributes, stages in [(None, self.attributes, self.stages), *parts]:
            yield from ((name, None, each) for each in attributes)
            yield from ((name, stage.name, each) for stage in stages or () for each in stage.attributes)

    def _brief(self) -> str:
        size = counted(self.rows.used, "row")
        ratios = {each.label: each.gaps["impact_ratio"] for each in self.attributes}
        defined = {label: ratio.value for label, ratio in ratios.items() if ratio.value is not None}
        if self.verdict or not defined:
            return f"{self.verdict or 'impact ratio undefined'}, {size} by {listing(ratios, 2)}"
        lowest = min(defined, key=lambda label: defined[label])
        return f"impact ratio {Interval(ratios[lowest], mark=0.8)} by {quoted(lowest)}, {size}"

    def _data(self) -> dict[str, Any]:
        keys = ("verdict", "limits", "confidence", "adverse", "rows", "attributes", "subgroups", "preset", "notes")
        topics = ("by", "stages", "change", "controls", "classes", "all_decisions")
        return {key: getattr(self, key) for key in (*keys, *topics)}

    def _report(self) -> Document:
        return full_report(self, self.provenance.origin)

    def _for_review(self) -> Document:
        return for_review(self, self.provenance.origin)

    def summary(self) -> Document:
        return summary(self, self.provenance.origin)
