"""Each class of a decision against the rest."""

from evenhand.auditing.decisions.records import Audit
from evenhand.auditing.decisions.views import pieces
from evenhand.auditing.findings import Finding, Seriousness
from evenhand.core import counted, quoted
from evenhand.report import Cell, Interval, Section, Table


def findings(audit: Audit) -> list[Finding]:
    if audit.classes is None:
        return []
    found, lead = [], audit.spec.positive[0]
    for own in (each for each in audit.classes if each.name != lead):
        said, name = f"got {quoted(own.name)}", quoted(own.name)
        for attribute in own.attributes:
            if gap := pieces.failed_gap(attribute):
                clause = pieces.failure(gap, attribute.gaps[gap], said, audit.settings.adverse)
                text = f"By {attribute.label}, the class {name} fails: {clause}."
                found.append(Finding(text, Seriousness.FAILURE, f"the class {name} is outside a limit"))
            elif pieces.differs(attribute, audit.settings) and len(attribute.columns) == 1:
                text = f"By {attribute.label}, {pieces.difference(attribute, said)}, more than chance would explain."
                found.append(Finding(text, Seriousness.DIFFERENCE, f"the groups differ in the class {name}"))
        if own.verdict == "fail" and not any(map(pieces.failed_gap, own.attributes)):
            text = f"The class {name} fails in a part, or among everyone with a decision. Lead with it to see where."
            found.append(Finding(text, Seriousness.FAILURE, f"the class {name} is outside a limit"))
        if own.verdict == "inconclusive":
            text = f"The data cannot show on which side of a limit the class {name} is."
            found.append(Finding(text, Seriousness.CAUTION, f"the class {name} is unsettled"))
    text = (
        f"Each of {counted(len(audit.classes), 'class', 'classes')} was audited against the rest, and the verdict is "
        f"over them all. The table and the chart on the first page are for {quoted(lead)}."
    )
    return [*found, Finding(text, Seriousness.CONTEXT, required=True)]


def sections(audit: Audit) -> list[Section]:
    if (classes := audit.classes) is None:
        return []
    tables = []
    for n, whole in enumerate(audit.attributes):
        attributes = [each.attributes[n] for each in classes]
        names: dict[str, list[Cell]] = {"Class": [each.name for each in classes]}
        tables.append(
            Table.of(
                f"By {whole.label} in each class", names | pieces.columns_of(audit, attributes, "In it"), pieces.KEY
            )
        )
        rows: list[list[Cell]] = [
            [group.label, *(Interval(each.group(*group.key).rates["selection_rate"], "percent") for each in attributes)]
            for group in whole.groups
        ]
        tables.append(
            Table(f"Share in each class, by {whole.label}", ["Group", *(each.name for each in classes)], rows)
        )
    return [Section("Each class", tables)]


def method(audit: Audit) -> list[str]:
    text = "The error that an interval or a test may make is divided by the number of classes, so they hold together."
    return [text] if audit.classes else []
