"""The optional parts of an audit, as the report sees them. To add one, write its module and list it here."""

from collections.abc import Callable
from dataclasses import dataclass

from evenhand.auditing.decisions.records import Audit
from evenhand.auditing.decisions.views import all_decisions, change, classes, controls, funnel, parts, shortlist
from evenhand.auditing.findings import Finding
from evenhand.report import Exhibit, Section


@dataclass(frozen=True)
class Topic:
    """Each function gives nothing for an audit without the topic.

    The first page takes the first ``chart`` that is offered, so it should be about 7 inches wide and under 2.5 high.
    """

    findings: Callable[[Audit], list[Finding]]
    sections: Callable[[Audit], list[Section]]
    method: Callable[[Audit], list[str]]
    chart: Callable[[Audit], Exhibit | None] = lambda audit: None
    #: Whether its findings come before equally serious ones about everyone together.
    leads: bool = True


TOPICS = [
    Topic(all_decisions.findings, all_decisions.sections, all_decisions.method),
    Topic(parts.findings, parts.sections, parts.method, parts.chart),
    Topic(funnel.findings, funnel.sections, funnel.method, funnel.chart),
    Topic(change.findings, change.sections, change.method, change.chart),
    Topic(shortlist.findings, shortlist.sections, shortlist.method, leads=False),
    Topic(controls.findings, controls.sections, controls.method, leads=False),
    Topic(classes.findings, classes.sections, classes.method, leads=False),
]
