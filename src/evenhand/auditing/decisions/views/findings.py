"""All of an audit's findings, the most serious first, and the verdict that they support."""

from collections.abc import Iterator, Sequence

from evenhand.auditing.decisions.estimated.views import estimated_findings, proviso
from evenhand.auditing.decisions.records import Attribute, Audit, Subgroup
from evenhand.auditing.decisions.views import pieces
from evenhand.auditing.decisions.views.errors import error_findings
from evenhand.auditing.decisions.views.selection import SELECTION_GAPS, selection_findings
from evenhand.auditing.decisions.views.topics import TOPICS
from evenhand.auditing.decisions.views.words import capital, name_of, words
from evenhand.auditing.findings import Finding, Seriousness, cautions, clauses, from_notes
from evenhand.core import counted, flag, joined, listing, quoted
from evenhand.metrics import AUDIT_GAPS
from evenhand.report import Number, percent


def findings(audit: Audit) -> list[Finding]:
    """Among equally serious findings, the leading topics come first, then the widest proven gap, and intersections."""
    found = [finding for topic in TOPICS if topic.leads for finding in topic.findings(audit)]
    for attribute in sorted(
        audit.attributes, key=lambda each: (len(each.columns), each.gaps["impact_ratio"].high or 1)
    ):
        found += [*selection_findings(audit, attribute), *error_findings(audit, attribute)]
        found += _within_strata(audit, attribute)
    found += [finding for topic in TOPICS if not topic.leads for finding in topic.findings(audit)]
    found += [*_exclusions(audit), *_subgroups(audit), *estimated_findings(audit)]
    found += from_notes(audit.notes)
    return sorted(dict.fromkeys(found), key=lambda finding: finding.seriousness)


def headline(audit: Audit, found: Sequence[Finding]) -> str:
    """What the verdict rests on, and what qualifies it."""
    sure, but = f"{100 * audit.settings.confidence:g}% confidence", cautions(found)
    if audit.verdict is None:
        kinds = (
            [each for each in found if each.seriousness == kind] for kind in (Seriousness.DIFFERENCE, Seriousness.DOUBT)
        )
        first = "".join(f" {capital(clause)}." for own in kinds for clause in cautions(own)[:1])
        return f"No limit was set, so there is no pass or fail.{first}"
    if audit.verdict == "pass":
        text = f"Inside every limit, with {sure}." + (f" But {clauses(but)}." if but else "")
    elif audit.verdict == "fail":
        text = _failures(audit, found, sure)
    elif names := _judged(audit):
        text = f"The data cannot show, with {sure}, which side of the limit this is on: {names}."
        text += "".join(f" {capital(clause)}." for clause in cautions([each for each in found if each.required])[:1])
    elif audit.all_decisions and audit.all_decisions.verdict == "inconclusive":
        text = f"The data cannot show, with {sure}, that every limit is met among everyone with a decision."
    elif any(note.code == "one_sided_decisions" for note in audit.notes):
        text = "Everyone who could be compared got the same decision, and others were left out, so nothing is shown."
    else:
        text = f"The data cannot show, with {sure}, that every limit is met." + (f" {capital(but[0])}." if but else "")
    return text + proviso(audit)


def _judged(audit: Audit) -> str:
    """The gaps whose verdict is the audit's."""
    by_gap = {
        name: [f"by {each.label}" for each in audit.attributes if each.gaps[name].verdict == audit.verdict]
        for name in audit.settings.limits
    }
    return "; ".join(f"{AUDIT_GAPS[name].title.lower()} {joined(by, 4)}" for name, by in by_gap.items() if by)


def _failures(audit: Audit, found: Sequence[Finding], sure: str) -> str:
    others = list(dict.fromkeys(each.brief for each in found if each.brief and each.seriousness == Seriousness.FAILURE))
    sentences = [f"Outside the limit, with {sure}: {names}."] if (names := _judged(audit)) else []
    if others:
        sentences.append(f"{'Also,' if names else f'With {sure},'} {clauses(others)}.")
    if _fails_by_pooling(audit):
        sentences.append(
            "That is over all strata together: within them, some of these gaps do not show or are reversed."
        )
    return " ".join(sentences)


def _fails_by_pooling(audit: Audit) -> bool:
    return any(
        group.pooling in ("creates", "reverses")
        for attribute in audit.attributes
        if attribute.stratified
        and any(gap.verdict == "fail" for name, gap in attribute.gaps.items() if name in SELECTION_GAPS)
        for group in attribute.stratified.groups
    )


def _within_strata(audit: Audit, attribute: Attribute) -> Iterator[Finding]:
    stratified = attribute.stratified
    if stratified is None or stratified.p_value is None:
        return
    if stratified.failing:
        worst, names = stratified.failing[0], listing((each.key for each in stratified.failing), 3)
        clause = pieces.failure(worst.gap, worst.figures, f"were {words(audit).positive}", audit.settings.adverse)
        text = (
            f"Taken alone, the {stratified.column} {names} would fail by {attribute.label}. In {quoted(worst.key)}, "
            f"{clause}. To have each one judged, use {flag('by', stratified.column)}."
        )
        yield Finding(text, Seriousness.DIFFERENCE, f"{names} would fail alone", required=len(attribute.columns) == 1)
    differs = audit.settings.is_significant(stratified.p_value)
    p_value = f"= {Number(stratified.p_value, 'p')}".replace("= <", "< ")
    text = (
        f"Comparing only people with the same {quoted(stratified.column)}, the share who were {words(audit).positive} "
        f"differs by {attribute.label} {'more' if differs else 'no more'} than chance would explain (p {p_value})."
    )
    brief = f"a gap by {attribute.label} remains among people with the same {quoted(stratified.column)}"
    yield Finding(text, Seriousness.DIFFERENCE, brief) if differs else Finding(text, Seriousness.CAUTION)


def _exclusions(audit: Audit) -> Iterator[Finding]:
    """Local Law 144 allows them only where the summary gives the auditor's justification: 6 RCNY 5-301(d)."""
    left = [(attribute, group) for attribute in audit.attributes for group in attribute.groups if group.excluded]
    if not left:
        return
    said, reason = words(audit).positive, audit.about.justification
    named = [
        f"{name_of(group.key)} ({counted(group.n, 'person', 'people')}, "
        f"{percent(group.rates['selection_rate'].value)} {said})"
        for _, group in left[:2]
    ]
    more = [f"{len(left) - 2} more in the tables"] if len(left) > 2 else []
    were = "was" if len(left) == 1 else "were"
    lead = f"{counted(len(left), 'group')} under {100 * audit.settings.min_share:g}% of the people {were} left out"
    text = f"{lead} of the ratios: {joined([*named, *more])}."
    if reason and len(reason) > 400:
        text += f' The auditor\'s justification is given in full under "{scope_title(audit)}".'
    elif reason:
        text += f" The auditor's justification: {reason}"
    elif audit.preset:
        text += " The rule requires the auditor's justification for this, and none was given."
    yield Finding(text, Seriousness.CAUTION, lead, required=True)


def scope_title(audit: Audit) -> str:
    """The section that holds the user's longer accounts."""
    return "New York City Local Law 144" if audit.preset else "The data"


def subgroup_label(conditions: dict[str, str]) -> str:
    return " and ".join(f"{column} is {quoted(value)}" for column, value in conditions.items())


def _subgroups(audit: Audit) -> Iterator[Finding]:
    search = audit.subgroups
    if search is None:
        return
    if not search.confirmed:
        text = f"A search over {listing(search.columns)} confirmed no subgroup that fares worse than the rest."
        yield Finding(text, Seriousness.CONTEXT)

    def proof(subgroup: Subgroup) -> str:
        if audit.settings.has_design:
            return "That is more than chance would explain, even in so wide a search."
        return f"This was confirmed on {counted(subgroup.n, 'person', 'people')} who played no part in finding it."

    first = {subgroup.target: subgroup for subgroup in reversed(search.confirmed)}
    for target, subgroup in reversed(first.items()):
        text = (
            f"Where {subgroup_label(subgroup.conditions)}, {percent(subgroup.rate.value)} of the decisions are "
            f"{'wrong' if target == 'error_rate' else 'unfavourable'}, against {percent(subgroup.others_rate.value)} "
            f"elsewhere. {proof(subgroup)}"
        )
        yield Finding(text, Seriousness.DIFFERENCE, "a search found a subgroup that fares worse")
