"""What an audit of amounts found, the most serious first, and the verdict that it supports."""

from collections import Counter
from collections.abc import Iterator, Sequence

from evenhand.auditing.amounts.records import GAP_TITLES, AmountAttribute, AmountAudit, AmountGroup, AmountPart
from evenhand.auditing.controls.views import control_findings
from evenhand.auditing.findings import Finding, Seriousness, cautions, clauses, from_notes
from evenhand.core import counted, joined, listing, quoted
from evenhand.data import group_label
from evenhand.metrics import Estimate
from evenhand.report import Number, Style, percent

_BEYOND = {True: "That is more than chance would explain", False: "Chance could explain that"}


def money(value: float | None) -> Number:
    return Number(value, "money")


def style_of(gap: str) -> Style:
    return "decimal" if gap == "standardized_difference" else "percent"


def findings(audit: AmountAudit) -> list[Finding]:
    found = list(_parts(audit))
    for attribute in audit.attributes:
        found += [*_raw(audit, attribute), *_limits(attribute)]
        if len(attribute.columns) == 1:
            found += [*_adjusted(audit, attribute), *_errors(attribute), *_hidden(audit, attribute)]
    found += control_findings(audit.controls, audit.notes) if audit.controls else []
    found += [Finding(note.text, Seriousness.DOUBT) for note in audit.notes if note.code == "variable_exceeds_pay"]
    found += [
        Finding(note.text, Seriousness.CONTEXT, required=True) for note in audit.notes if note.code == "variable_pay"
    ]
    return sorted(dict.fromkeys([*found, *from_notes(audit.notes)]), key=lambda finding: finding.seriousness)


def surest(attribute: AmountAttribute) -> AmountGroup | None:
    """The group whose difference from the reference is least likely to be chance."""
    known = [
        group for group in attribute.others if group.mean_gap.value is not None or group.difference.value is not None
    ]
    return min(known, key=lambda group: (group.p_value is None, group.p_value, -group.n), default=None)


def _less(gap: Estimate) -> str:
    value = gap.value or 0
    return f"{percent(abs(value))} {'more' if value < 0 else 'less'}"


def _means(audit: AmountAudit, attribute: AmountAttribute, group: AmountGroup) -> str:
    """A clause."""
    reference = attribute.group(*attribute.reference)
    lead = f"the mean {audit.subject} of the group {quoted(group.label)} is"
    if group.mean.value is None:
        return f"{lead} {_less(group.mean_gap)} than that of {quoted(reference.label)}"
    share = "" if group.mean_gap.value is None or audit.settings.scale else f", which is {_less(group.mean_gap)}"
    return (
        f"{lead} {money(group.mean.value)}, against {money(reference.mean.value)} for {quoted(reference.label)}{share}"
    )


def _raw(audit: AmountAudit, attribute: AmountAttribute) -> Iterator[Finding]:
    if (group := surest(attribute)) is None:
        return
    is_real = audit.settings.is_significant(group.p_value_adjusted)
    text = f"By {attribute.label}{', on few people' if group.small else ''}, {_means(audit, attribute, group)}."
    if group.outranks:
        text += (
            f" Of one person from each, the first is rated higher {percent(group.outranks.value)} of the time, a "
            "tie counting half."
        )
    rest = [g.label for g in attribute.others if g is not group and audit.settings.is_significant(g.p_value_adjusted)]
    text += f" {_BEYOND[is_real]}" + (f", as is the gap for {listing(rest, 3)}." if rest else ".")
    if group.median_gap.value is not None and not audit.settings.scale:
        text += f" The median is {_less(group.median_gap)}."
    brief = f"{audit.subject} differs by {attribute.label} by more than chance would explain"
    is_single = len(attribute.columns) == 1
    yield (
        Finding(text, Seriousness.DIFFERENCE, brief)
        if is_real
        else Finding(text, Seriousness.CONTEXT, required=is_single and len(audit.attributes) == 1)
    )


def _standing(attribute: AmountAttribute, name: str) -> str:
    gap, style = attribute.gaps[name], style_of(name)
    subject, limit = f"the {GAP_TITLES[name].lower()} by {attribute.label}", Number(gap.limit, style)
    if gap.group is None:
        return f"{subject} is undefined, so its limit of {limit} cannot be judged"
    between = f"between {quoted(group_label(gap.group))} and {quoted(group_label(attribute.reference))}"
    outcome = "which fails" if gap.verdict == "fail" else "and chance could put it on either side of"
    return f"{subject} is {Number(gap.value, style)}, {between}, {outcome} the limit of {limit}"


def _limits(attribute: AmountAttribute) -> Iterator[Finding]:
    for name, gap in attribute.gaps.items():
        if gap.verdict in ("fail", "inconclusive"):
            seriousness = Seriousness.FAILURE if gap.verdict == "fail" else Seriousness.CAUTION
            yield Finding(f"T{_standing(attribute, name)[1:]}.", seriousness)


def _adjusted(audit: AmountAudit, attribute: AmountAttribute) -> Iterator[Finding]:
    known = [(g, g.adjusted) for g in attribute.others if g.adjusted and g.adjusted.difference.value is not None]
    if not known:
        return
    group, own = min(known, key=lambda pair: (pair[1].p_value is None, pair[1].p_value))
    is_real, difference = audit.settings.is_significant(own.p_value_adjusted), own.difference.value or 0
    in_units = own.gap.value is None or audit.settings.scale
    size = f"{money(abs(difference))} {'less' if difference < 0 else 'more'}" if in_units else _less(own.gap)
    text = (
        f"Among people alike in the controls, the {audit.subject} of {quoted(group.label)} is {size} than that of "
        f"{quoted(group_label(attribute.reference))}. {_BEYOND[is_real]}."
    )
    name, part = max(own.explained.items(), key=lambda item: item[1] * own.raw_difference)
    if (
        audit.settings.is_significant(group.p_value_adjusted)
        and part * own.raw_difference > 0.1 * own.raw_difference**2
    ):
        share = part / own.raw_difference
        text += f" Of the raw gap, {quoted(name)} explains the most: {'all of it' if share >= 1 else f'{share:.0%}'}."
    if own.cost_to_close.value:
        text += f" Closing the adjusted gap would cost about {money(float(f'{own.cost_to_close.value:.2g}'))}."
    brief = f"a gap by {attribute.label} remains after the controls" if is_real else ""
    yield Finding(text, Seriousness.DIFFERENCE if is_real else Seriousness.CAUTION, brief, required=True)


def _errors(attribute: AmountAttribute) -> Iterator[Finding]:
    if (theirs := attribute.group(*attribute.reference).errors) is None:
        return
    for name, title in (("bias", "prediction minus the outcome"), ("absolute_error", "size of the error")):
        figures = [(group, getattr(group.errors, name)) for group in attribute.others]
        known = [(group, own) for group, own in figures if None not in (own.difference.low, own.difference.high)]
        if known:
            group, own = max(known, key=lambda pair: max(pair[1].difference.low, -pair[1].difference.high))
            is_real = own.difference.low > 0 or own.difference.high < 0
            text = (
                f"The mean {title} is {money(own.mean.value)} for {quoted(group.label)}, against "
                f"{money(getattr(theirs, name).mean.value)} for {quoted(group_label(attribute.reference))}. "
                f"{_BEYOND[is_real]}."
            )
            brief = f"errors differ by {attribute.label}" if is_real else ""
            yield Finding(text, Seriousness.DIFFERENCE if is_real else Seriousness.CONTEXT, brief)


def _hidden(audit: AmountAudit, attribute: AmountAttribute) -> Iterator[Finding]:
    if hidden := [group.label for group in attribute.groups if group.hidden]:
        text = (
            f"With under {audit.settings.hide_under:g} people, {listing(hidden, 4)} has no figures, and is in no gap."
        )
        yield Finding(text, Seriousness.CAUTION, "a group is too small to show")


def _names(parts: Sequence[AmountPart]) -> str:
    return listing((part.label for part in parts), 5)


def _parts(audit: AmountAudit) -> Iterator[Finding]:
    if (by := audit.by) is None:
        return
    failing = [part for part in by.parts if part.verdict == "fail"]
    for part in failing[:2]:
        each, name = next((a, name) for a in part.attributes for name, gap in a.gaps.items() if gap.verdict == "fail")
        text = f"In the {by.label} {quoted(part.label)}, {_standing(each, name)}."
        yield Finding(text, Seriousness.FAILURE, f"a limit is broken in {_names(failing)}")
    if audit.preset:
        marked = [part for part in by.parts if part.marked]
        count = (
            f"{len(marked) or 'none'} of the "
            f"{counted(sum(p.marked is not None for p in by.parts), 'category', 'categories')}"
        )
        text = f"The mean gap between women and men is 5% or more in {count} that have both"
        rule = (
            "Article 10 asks for a joint pay assessment unless such a gap is justified, or remedied within six months."
        )
        if marked:
            yield Finding(
                f"{text}: {_names(marked)}. {rule}",
                Seriousness.DIFFERENCE,
                f"the mean gap is 5% or more in {count}",
                True,
            )
        else:
            yield Finding(f"{text}.", Seriousness.CONTEXT, required=True)
    real = [
        (part, each, group)
        for part in by.parts
        for each in part.attributes
        if (group := surest(each)) and audit.settings.is_significant(group.p_value_adjusted)
    ]
    if real:
        (part, each, group), parts = real[0], list({part.key: part for part, *_ in real}.values())
        also = f", as is a gap in {_names(parts[1:])}" if parts[1:] else ""
        text = f"In the {by.label} {quoted(part.label)}, {_means(audit, each, group)}. {_BEYOND[True]}{also}."
        yield Finding(text, Seriousness.DIFFERENCE, f"the gap in {_names(parts)} is more than chance would explain")
    if unsettled := Counter(part.verdict for part in by.parts)["inconclusive"]:
        brief = f"the data cannot settle {unsettled:,} of the {counted(by.compared, 'part')} by {by.label}"
        yield Finding(f"T{brief[1:]}.", Seriousness.CAUTION, brief)
    if by.unknown:
        text = f"{counted(by.unknown, 'person', 'people')} had no {by.label}, and counted in the whole only."
        yield Finding(text, Seriousness.CAUTION)


def headline(audit: AmountAudit, found: Sequence[Finding]) -> str:
    sure, but = f"{100 * audit.settings.confidence:g}% confidence", cautions(found)
    if audit.verdict is None:
        first = "".join(
            f" {each[0].upper()}{each[1:]}."
            for each in cautions([f for f in found if f.seriousness <= Seriousness.DIFFERENCE])[:1]
        )
        return f"No limit was set, so there is no pass or fail.{first}"
    if audit.verdict == "pass":
        return f"Inside every limit, with {sure}." + (f" But {clauses(but)}." if but else "")
    names = [
        f"the {GAP_TITLES[name].lower()} by {each.label}"
        for each in audit.attributes
        for name, gap in each.gaps.items()
        if gap.verdict == audit.verdict
    ]
    if audit.verdict == "inconclusive":
        return f"The data cannot show, with {sure}, which side of the limit this is on: {joined(names, 4)}."
    parts = next((each.brief for each in found if each.brief and each.seriousness == Seriousness.FAILURE), "")
    if not names:
        return f"With {sure}, {parts}."
    return f"Outside the limit, with {sure}: {joined(names, 4)}." + (f" Also, {parts}." if parts else "")
