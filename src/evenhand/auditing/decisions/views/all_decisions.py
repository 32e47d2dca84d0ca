"""The decisions of everyone, beside those of the people who have an outcome."""

from collections.abc import Iterator
from dataclasses import replace

from evenhand.auditing.decisions.records import AllDecisions, Attribute, Audit
from evenhand.auditing.decisions.views import groups, pieces
from evenhand.auditing.decisions.views.selection import SELECTION_GAPS
from evenhand.auditing.decisions.views.words import capital, name_of, words
from evenhand.auditing.findings import Finding, Seriousness
from evenhand.core import counted, joined
from evenhand.report import Number, Section

_AMONG = "among everyone with a decision"


def findings(audit: Audit) -> list[Finding]:
    everyone = audit.all_decisions
    return [] if everyone is None else [_both_ratios(audit, everyone), *_verdicts(audit, everyone)]


def _both_ratios(audit: Audit, everyone: AllDecisions) -> Finding:
    whole = pieces.lowest_ratio(everyone.attributes)
    ratio, own = whole.gaps["impact_ratio"], audit.attribute(*whole.columns).gaps["impact_ratio"]
    mark = ratio.limit or 0.8
    text = (
        f"The main figures cover the {counted(audit.rows.used, 'row')} with an outcome, where the impact ratio "
        f"by {whole.label} is {Number(own.value, mark=mark)}. Over all {everyone.rows.used:,} with a decision, it is "
        f"{Number(ratio.value, mark=mark)}."
    )
    if not differing(audit):
        return Finding(text, Seriousness.CONTEXT)
    return Finding(text, Seriousness.DOUBT, "the people with an outcome give another result than everyone does")


def differing(audit: Audit) -> list[Attribute]:
    """Everyone's figures by each attribute on which those with an outcome give another result."""
    attributes = audit.all_decisions.attributes if audit.all_decisions else []
    return [each for each in attributes if _standing(each) != _standing(audit.attribute(*each.columns))]


def _standing(attribute: Attribute) -> list[object]:
    """What a reader takes away: the verdicts on selection, and the plain four-fifths rule."""
    gaps = (attribute.gaps.get(name) for name in SELECTION_GAPS)
    return [*(gap and gap.verdict for gap in gaps), any(group.below_four_fifths for group in attribute.groups)]


def _verdicts(audit: Audit, everyone: AllDecisions) -> Iterator[Finding]:
    """Those that the people with an outcome do not show."""
    for attribute in everyone.attributes:
        name, own = pieces.failed_gap(attribute), audit.attribute(*attribute.columns)
        if name and own.gaps[name].verdict != "fail":
            clause = pieces.failure(name, attribute.gaps[name], f"were {words(audit).positive}", audit.settings.adverse)
            brief = f"the {pieces.gap_title(name)} by {attribute.label} is outside its limit {_AMONG}"
            yield Finding(f"By {attribute.label}, {_AMONG}, {clause}.", Seriousness.FAILURE, brief)
    if everyone.by and (failing := [name_of(part.key) for part in everyone.by.parts if part.verdict == "fail"]):
        brief = f"a limit is broken in the {everyone.by.label} {joined(failing, 3)} {_AMONG}"
        yield Finding(f"{capital(brief)}.", Seriousness.FAILURE, brief)


def sections(audit: Audit) -> list[Section]:
    if (everyone := audit.all_decisions) is None:
        return []
    settings = replace(audit.settings, has_outcome=False)
    whole = replace(audit, attributes=everyone.attributes, settings=settings)
    blocks = [
        block for each in everyone.attributes for block in (groups.selection(whole, each), groups.gaps(each, settings))
    ]
    return [Section("Everyone with a decision", blocks)]


def method(audit: Audit) -> list[str]:
    text = (
        "Rows with no outcome are in no figure but those for everyone with a decision. A limit that needs no outcome "
        "is judged on both, and the worse verdict counts."
    )
    return [text] if audit.all_decisions else []
