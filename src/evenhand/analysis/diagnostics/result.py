"""What `diagnose` returns."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from evenhand.analysis.diagnostics import views
from evenhand.analysis.diagnostics.amplification import AmplificationCheck
from evenhand.analysis.diagnostics.cases import Check
from evenhand.analysis.diagnostics.label_error import LabelCheck
from evenhand.analysis.diagnostics.majority import MajorityCheck
from evenhand.analysis.diagnostics.proxies import Proxy, ProxyCheck
from evenhand.analysis.diagnostics.sampling import SamplingCheck
from evenhand.analysis.diagnostics.selective import SelectiveCheck
from evenhand.core import counted, joined, listing, quoted
from evenhand.data import Rows
from evenhand.report import Block, Document, Paragraph, RecordResult, tidy_frame

_TITLES = {
    "proxies": "Proxies",
    "sampling_bias": "Sampling bias",
    "selective_labels": "Selective labels",
    "proxy_labels": "Proxy labels",
    "majority": "Tyranny of the majority",
    "amplification": "Amplification",
}
_WORDS = {"found": "found", "clear": "nothing found", "not_tested": "cannot tell"}
_COUNTED = {"found": "found", "clear": "clear", "not_tested": "unsettled"}


@dataclass(frozen=True, repr=False, kw_only=True)
class DiagnosisResult(RecordResult):
    """The sources of unfairness that `diagnose` looked for. Each check has a ``status`` and a ``finding``.

    A status is ``"found"``; ``"clear"``, if a large fault is ruled out in every group; or else ``"not_tested"``.

    Attributes
    ----------
    found : list of str
        The sources that the data show signs of.
    checks : dict of str to Check
        The six checks, by name.
    proxies : list of Proxy
        How well each column reveals the group, strongest first.
    proxy_check : ProxyCheck
        How well all the columns together reveal it.
    sampling_bias : SamplingCheck
        Each group's share of the rows, against its share of the population.
    selective_labels : SelectiveCheck
        What the missing outcomes could hide.
    proxy_labels : LabelCheck
        How wrong the labels would have to be to explain each gap. It is never clear: labels cannot be checked.
    majority : MajorityCheck
        Whether a group would gain from more data, or from a model of its own.
    amplification : AmplificationCheck
        Whether the decisions are more skewed than the labels, or skewed the other way.
    outcome : str
        The column of outcomes.
    columns : list of str
        The sensitive columns.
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

    columns: list[str]
    rows: Rows
    outcome: str
    adverse: bool
    proxies: list[Proxy]
    proxy_check: ProxyCheck
    sampling_bias: SamplingCheck
    selective_labels: SelectiveCheck
    proxy_labels: LabelCheck
    majority: MajorityCheck
    amplification: AmplificationCheck

    @property
    def checks(self) -> dict[str, Check]:
        return {name: getattr(self, "proxy_check" if name == "proxies" else name) for name in _TITLES}

    @property
    def found(self) -> list[str]:
        """The sources that the data show signs of."""
        return [name for name, check in self.checks.items() if check.status == "found"]

    def to_frame(self) -> pl.DataFrame:
        """What each check found.

        Returns
        -------
        polars.DataFrame
            A row for each ``check``, with its ``status`` and its ``finding``.
        """
        records = ({**vars(check), "check": name} for name, check in self.checks.items())
        return tidy_frame(records, check=str, status=str, finding=str)

    def _brief(self) -> str:
        counts = (f"{len(self._titled(status))} {word}" for status, word in _COUNTED.items())
        return f"{', '.join(counts)}, {counted(self.rows.used, 'row')}"

    def _data(self) -> dict[str, Any]:
        return {"found": self.found, **super()._data()}

    def summary(self) -> Document:
        figures: list[list[Block]] = [
            views.proxies(self.proxy_check, self.proxies),
            views.sampling(self.sampling_bias),
            views.selective(self.selective_labels),
            views.labels(self.proxy_labels),
            views.majority(self.majority),
            views.amplification(self.amplification),
        ]
        sections: dict[str, list[Block]] = {
            f"{self._title(name)}: {_WORDS[check.status]}": [Paragraph(check.finding), *blocks]
            for (name, check), blocks in zip(self.checks.items(), figures, strict=True)
        }
        subtitle = (
            f"{counted(self.rows.used, 'row')} of {self.provenance.origin}, with the outcome {quoted(self.outcome)} "
            f"and groups by {listing(self.columns)}. Intervals are at {100 * self.confidence:g}%."
        )
        return self._document("Sources of unfairness", subtitle, self._findings(), sections)

    def _title(self, name: str) -> str:
        """What was found is named for what it is."""
        if name == "amplification" and self.amplification.reversed:
            return "Reversal of the labels' skew"
        return "Fragility to label error" if name == "proxy_labels" and name in self.found else _TITLES[name]

    def _titled(self, status: str) -> list[str]:
        return [self._title(name).lower() for name, check in self.checks.items() if check.status == status]

    def _findings(self) -> list[str]:
        """The labels are never cleared, so what can be said of them is always said."""
        found, clear, unsettled = (joined(self._titled(status)) for status in _WORDS)
        findings = [
            found and f"Look into {found}.",
            self.proxy_labels.finding,
            unsettled and f"Neither found nor ruled out: {unsettled}.",
            clear and f"Looked for, and no large fault is there: {clear}.",
        ]
        return list(filter(None, findings))

    def _assumptions(self) -> list[str]:
        return [
            "A check finds nothing only if its intervals rule out a large fault in every group, of the size "
            "that it states. A smaller one may be there. Without the input or the rows for that, it cannot tell.",
            "Proxies: a third of the rows tests models that guess the group. A stronger model might reveal more. A "
            "proxy can be a legitimate reason for a decision, and a model need not use it.",
            "Sampling bias: weights correct the groups' shares, and nothing about who was sampled within a group.",
            "Selective labels: the bounds assume nothing of the missing outcomes. Contraction assumes that cases reach "
            "decision-makers at random, and says nothing of rates above the most lenient one's.",
            "Proxy labels: no data can show that their own labels are wrong. The figures say how wrong they would have "
            "to be, if errors strike one group only and do not depend on the decision.",
            "Tyranny of the majority: one model, blind to the attribute, is tested on a third of the rows. Intervals "
            "are for the models as fitted, and a curve that is still falling need not go on falling.",
            "Amplification: any accurate yes-or-no rule tends to amplify, since it rounds chances up or down. The "
            "labels are the yardstick, and may be skewed unfairly themselves, so a reversal may be a remedy.",
        ]
