"""Each job, site or requisition, the worst first."""

from collections import Counter
from collections.abc import Iterator

from evenhand.auditing.decisions.records import Attribute, Audit, PartAudit, Parts
from evenhand.auditing.decisions.views import change, funnel, pieces
from evenhand.auditing.decisions.views.words import capital, name_of, words
from evenhand.auditing.findings import Finding, Seriousness
from evenhand.core import counted, joined
from evenhand.report import CHART_WIDTH, Block, Cell, Exhibit, Interval, Number, Paragraph, Section, Table

_MOST_ROWS = 40
# So many parts get a finding each. The rest are named together.
_TOLD = 2


def findings(audit: Audit) -> list[Finding]:
    if audit.by is None:
        return []
    by, failing = audit.by, [part for part in audit.by.parts if part.verdict == "fail"]
    found = list(_failures(audit, by, failing))
    differing = [(part, gaps[0]) for part in by.parts if part.verdict != "fail" and (gaps := _differences(audit, part))]
    for part, (attribute, said) in differing[:_TOLD]:
        text = f"In the {by.label} {name_of(part.key)}, {pieces.difference(attribute, said)}."
        chance = f"That is more than chance would explain, even among {counted(by.compared, 'part')}."
        brief = f"the gap in {_names([part for part, _ in differing])} is more than chance would explain"
        found.append(Finding(f"{text} {chance}", Seriousness.DIFFERENCE, brief))
    if rest := [part for part, _ in differing[_TOLD:]]:
        found.append(Finding(f"The groups differ by more than chance in {_names(rest)} too.", Seriousness.DIFFERENCE))
    return [*found, _tally(audit, by)]


def _names(parts: list[PartAudit]) -> str:
    return joined((name_of(part.key) for part in parts), 3)


def _comparisons(audit: Audit, part: PartAudit) -> Iterator[tuple[Attribute, str]]:
    """Each attribute overall and at each step, with the words for what happened to people."""
    yield from ((attribute, f"were {words(audit).positive}") for attribute in part.attributes)
    yield from ((each, funnel.reached(stage)) for stage in part.stages or () for each in stage.attributes)


def _differences(audit: Audit, part: PartAudit) -> list[tuple[Attribute, str]]:
    found = [pair for pair in _comparisons(audit, part) if pieces.differs(pair[0], audit.settings)]
    return sorted(found, key=lambda pair: (len(pair[0].columns), pieces.surest(pair[0]).p_value))


def _failures(audit: Audit, by: Parts, failing: list[PartAudit]) -> Iterator[Finding]:
    brief = f"{counted(len(failing), 'part')} by {by.label} {'is' if len(failing) == 1 else 'are'} outside a limit"
    for part in failing[:_TOLD]:
        attribute, said = next(pair for pair in _comparisons(audit, part) if pair[0].verdict == "fail")
        name = pieces.failed_gap(attribute) or ""
        clause = pieces.failure(name, attribute.gaps[name], said, audit.settings.adverse)
        text = f"The {by.label} {name_of(part.key)} fails by {attribute.label}: {clause}."
        steps = [(each, said) for each, said in _differences(audit, part) if each not in part.attributes]
        if attribute in part.attributes and (own := [pair for pair in steps if pair[0].columns == attribute.columns]):
            text += f" The gap arises where {pieces.difference(*own[0])}."
        yield Finding(text, Seriousness.FAILURE, f"{brief}: {_names(failing)}")
    if rest := failing[_TOLD:]:
        yield Finding(f"A limit is also shown to be broken in {_names(rest)}.", Seriousness.FAILURE)


def _tally(audit: Audit, by: Parts) -> Finding:
    counts = Counter(part.verdict for part in by.parts if part.attributes)
    text = f"{counted(by.compared, 'part')} by {by.label} {'was' if by.compared == 1 else 'were'} audited one by one"
    if verdicts := [f"{counts[name]:,} {name}" for name in ("fail", "inconclusive", "pass") if counts[name]]:
        text += f", with these verdicts: {joined(verdicts)}"
    ratios = ([each.gaps["impact_ratio"].value for each in part.attributes] for part in by.parts)
    below = sum(any(ratio is not None and ratio < 0.8 - 1e-12 for ratio in own) for own in ratios)
    real = sum(bool(_differences(audit, part)) for part in by.parts)
    text += (
        f". An impact ratio is below four fifths in {below or 'none'} of them, and a gap is more than chance would "
        f"explain in {real or 'none'}."
    )
    if alone := len(by.parts) - by.compared:
        text += f" {counted(alone, 'other')} had one group only."
    if by.unknown:
        text += f" {counted(by.unknown, 'person', 'people')} had no {by.label}, and counted in the whole only."
    if unsettled := counts["inconclusive"]:
        brief = f"the data cannot settle {unsettled:,} of the {counted(by.compared, 'part')} by {by.label}"
        return Finding(text, Seriousness.CAUTION, brief)
    return Finding(text, Seriousness.CONTEXT)


def chart(audit: Audit) -> Exhibit | None:
    """The parts lead the first page, unless there is a funnel and none of them fails."""
    if audit.by is None or (audit.stages and audit.by.parts[0].verdict != "fail"):
        return None
    shown = [part for part in audit.by.parts if part.attributes][: pieces.CHART_ROWS]
    worst = [pieces.lowest_ratio(part.attributes) for part in shown]
    ratios = [each.gaps["impact_ratio"] for each in worst]
    columns: dict[str, list[Cell]] = {
        capital(audit.by.label): [part.label for part in shown],
        "Compared by": [each.label for each in worst],
        "People": [Number(round(part.n), "count") for part in shown],
        "Impact ratio": [Interval(gap, mark=gap.limit or 0.8, verdict=gap.verdict) for gap in ratios],
    }
    which = "each" if len(shown) == audit.by.compared else f"the worst {len(shown)} of {audit.by.compared:,} parts by"
    footnote = "The intervals allow for the number of parts."
    table = Table.of(f"Impact ratio in {which} {audit.by.label}", columns, footnote)
    is_mixed = len(audit.attributes) > 1
    rows = [
        f"{part.label}, by {each.label}" if is_mixed else part.label for part, each in zip(shown, worst, strict=True)
    ]
    return table.with_dots([pieces.ratio_panel(audit, ratios)], CHART_WIDTH, rows)


def sections(audit: Audit) -> list[Section]:
    if (by := audit.by) is None:
        return []
    lead = f"Each {by.label} is audited alone. Intervals and p-values allow for {counted(by.compared, 'part')}."
    blocks: list[Block] = [Paragraph(f"{lead} The worst come first. {pieces.KEY}")]
    for whole in audit.attributes:
        own = [(part, each) for part in by.parts for each in part.attributes if each.columns == whole.columns]
        own.sort(key=lambda pair: pair[1].verdict != "fail")
        columns = pieces.columns_of(audit, [each for _, each in own], capital(words(audit).positive))
        names: dict[str, list[Cell]] = {"Part": [part.label for part, _ in own]}
        blocks += [Table.of(f"By {whole.label} in each {by.label}", names | columns, "", _MOST_ROWS)] if own else []
    details = [*_steps(audit, by), *_changes(audit, by)]
    appendix = [Section(f"Each {by.label} in detail", details, appendix=True)] if details else []
    return [Section(f"Each {by.label}", blocks), *appendix]


def _steps(audit: Audit, by: Parts) -> Iterator[Block]:
    for whole in audit.attributes if audit.stages else ():
        steps = [(part, stage) for part in by.parts for stage in part.stages or ()]
        own = [(p, s, each) for p, s in steps for each in s.attributes if each.columns == whole.columns]
        own.sort(key=lambda row: (row[2].verdict != "fail", pieces.surest(row[2]).p_value))
        names: dict[str, list[Cell]] = {
            "Part": [part.label for part, _, _ in own],
            "Step to": [stage.name for _, stage, _ in own],
        }
        columns = names | pieces.columns_of(audit, [each for *_, each in own], "Went on")
        yield Table.of(f"By {whole.label} at each step in each {by.label}", columns, "The surest first.", _MOST_ROWS)


def _changes(audit: Audit, by: Parts) -> Iterator[Block]:
    if audit.change:
        rows = [(f"{p.label}, by {each.label}", each) for p in by.parts if p.change for each in p.change.attributes]
        yield change.ratio_table(f"Change in the impact ratio in each {by.label}", audit.change, rows, _MOST_ROWS)


def method(audit: Audit) -> list[str]:
    text = (
        "In each part, the error that an interval or a test may make is divided by the number of parts (Bonferroni). "
        "A part that fails, fails the audit. A part that is inconclusive leaves the audit's verdict as it is."
    )
    return [text] if audit.by else []
