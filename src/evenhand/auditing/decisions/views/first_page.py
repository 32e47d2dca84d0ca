"""What a reader with two minutes sees: what was audited, each attribute against each limit, and one chart."""

from evenhand.auditing.about import who_was_left_out
from evenhand.auditing.decisions.estimated.records import EstimatedGroup
from evenhand.auditing.decisions.records import Attribute, Audit, GapResult, Group
from evenhand.auditing.decisions.views import all_decisions
from evenhand.auditing.decisions.views.groups import marked_label, marks
from evenhand.auditing.decisions.views.method import meaning
from evenhand.auditing.decisions.views.words import capital, name_of, words
from evenhand.core import counted, joined
from evenhand.metrics import AUDIT_GAPS, RATES
from evenhand.report import Bar, Cell, Exhibit, Interval, Number, Table, bar_chart, percent

# The bars that leave room for the rest of the page.
_MOST_BARS = 11


def what_was_audited(audit: Audit, origin: str) -> str:
    size = round(max(_compared(each) + each.unknown - each.undecided for each in audit.attributes))
    if audit.settings.is_survey:
        whom = f"a survey in {origin}, whose {counted(audit.rows.used, 'response')} represent"
        whom += f" {counted(size, 'person', 'people')}"
    elif _counts_decisions(audit):
        whom = f"{counted(size, 'decision')} in {origin}"
    else:
        whom = f"decisions about {counted(size, 'person', 'people')} in {origin}"
    by = joined(attribute.label for attribute in audit.attributes if len(attribute.columns) == 1)
    text = f"This audit covers {whom}, compared by {by}. {meaning(audit)}"
    return text + who_was_left_out(audit.rows, audit.spec)


def _counts_decisions(audit: Audit) -> bool:
    """Whether one person may be behind several rows."""
    repeats = any(note.code == "repeated_ids" for note in audit.notes)
    return audit.spec.person is None and not audit.settings.is_survey and (repeats or audit.spec.cluster is not None)


def _compared(attribute: Attribute) -> float:
    return sum(group.n for group in attribute.groups)


def against_limits(audit: Audit) -> Table:
    """A row for each attribute and a column for each limit. With no limit, the gaps that the findings speak of."""
    settings, attributes = audit.settings, audit.attributes
    usual = {"impact_ratio": True, "reference_ratio": any(each.reference_chosen for each in attributes)}
    usual["equalized_odds"] = settings.has_outcome
    names = list(settings.limits) or [name for name, is_shown in usual.items() if is_shown]
    everyone = all_decisions.differing(audit)
    labels = [*(each.label for each in attributes), *(f"{each.label}, with an outcome or not" for each in everyone)]
    attributes = [*attributes, *everyone]
    columns: dict[str, list[Cell]] = {
        "Compared by": list(labels),
        "Decisions" if _counts_decisions(audit) else "People": [
            Number(round(_compared(each)), "count") for each in attributes
        ],
    }
    if any(each.unknown for each in attributes):
        columns["Group unknown"] = [Number(round(each.unknown), "count") for each in attributes]
    for name in names:
        measured = audit.attributes if AUDIT_GAPS[name].needs_outcome else attributes
        gaps = [each.gaps.get(name, GapResult()) for each in measured]
        limit = settings.limits.get(name)
        side = "" if limit is None else f", at {'least' if AUDIT_GAPS[name].is_floor else 'most'} {limit:g}"
        cells = [Interval(gap, mark=limit or 0.8, verdict=gap.verdict) for gap in gaps]
        columns[AUDIT_GAPS[name].title + side] = [*cells, *[""] * (len(attributes) - len(cells))]

    keys = [_meaning_of(audit, name) for name in names[:3]]
    keys.append(f"With each figure is its {100 * settings.confidence:g}% interval, the range that chance leaves open.")
    small = [
        label
        for label, each in zip(labels, attributes, strict=True)
        if any(each.gaps[name].set_by_small_group for name in each.gaps.keys() & names)
    ]
    if small:
        keys.append(f"A small group sets a figure by {joined(small)}.")
    title = "Each comparison against the limits" if settings.limits else "The gap in each comparison"
    title += f", over every {audit.by.label} together" if audit.by else ""
    return Table.of(title, columns, " ".join(keys))


def _meaning_of(audit: Audit, name: str) -> str:
    said, title = words(audit), AUDIT_GAPS[name].title
    if AUDIT_GAPS[name].is_floor:
        named = (
            name_of(each.reference) for each in audit.attributes if each.reference_chosen and len(each.columns) == 1
        )
        top = "the highest" if name == "impact_ratio" else f"that of {' or '.join(named)}"
        return f"{title}: the lowest group's share {said.favorable}, divided by {top}; 1 is equal."
    plain = {"demographic_parity": f"the share {said.positive}", "equalized_odds": "either kind of error"}
    what = f"the widest difference in {plain[name]}" if name in plain else AUDIT_GAPS[name].meaning
    return f"{title}: {what}; 0 is equal."


def rates_by_group(audit: Audit) -> Exhibit:
    """The rate of the decision itself, worst first, in the groups of each column."""
    settings, said = audit.settings, words(audit).positive
    singles = [attribute for attribute in audit.attributes if len(attribute.columns) == 1]
    shown = {attribute.label: _at_both_ends(attribute, most) for attribute, most in _room(singles)}
    groups = [group for own in shown.values() for group in own]
    columns: dict[str, list[Cell]] = {
        "Group": [marked_label(group) for group in groups],
        "Of": [label for label, own in shown.items() for _ in own],
        "People": [Number(round(group.n), "count") for group in groups],
        capital(said): [Interval(group.rates["selection_rate"], "percent") for group in groups],
    }
    if any(isinstance(group, EstimatedGroup) for group in groups):
        columns["Weighted estimate"] = [
            Interval(group.weighted_rates["selection_rate"], "percent") if isinstance(group, EstimatedGroup) else ""
            for group in groups
        ]
    if len(shown) == 1:
        del columns["Of"]
    for name in ("true_positive_rate", "false_positive_rate", "accuracy") if settings.has_outcome else ():
        columns[capital(RATES[name].title)] = [percent(group.rates[name].value) for group in groups]
    hidden = sum(len(attribute.groups) for attribute in singles) - len(groups)
    rest = f" The full report has the other {counted(hidden, 'group')}." if hidden else ""
    title = f"Share of each group who were {said}, by {joined(shown)}"
    bars = {
        label: [Bar(marked_label(group), group.rates["selection_rate"], group.small or group.excluded) for group in own]
        for label, own in shown.items()
    }
    return Exhibit(bar_chart(title, bars), Table.of(title, columns, (marks(groups, settings) + rest).strip()))


def _room(attributes: list[Attribute]) -> list[tuple[Attribute, int]]:
    """How many bars each attribute gets. Those with few groups leave their room to the others."""
    attributes = sorted(attributes, key=lambda each: each.gaps["impact_ratio"].high or 1)[:3]
    room, left = {}, _MOST_BARS
    for n, attribute in enumerate(sorted(attributes, key=lambda each: len(each.groups))):
        room[attribute.label] = min(len(attribute.groups), left // (len(attributes) - n))
        left -= room[attribute.label]
    return [(attribute, room[attribute.label]) for attribute in attributes]


def _at_both_ends(attribute: Attribute, most: int) -> list[Group]:
    """The worst-treated groups and the best-treated, small ones only where there is room."""
    ranked = sorted(attribute.groups, key=lambda group: (group.favorable_rate.value, -group.n))
    firm = [group for group in ranked if not (group.small or group.excluded)]
    by_claim = [*firm[-1:], *firm, *ranked[-1:], *ranked]
    keys = list(dict.fromkeys(group.key for group in by_claim))[:most]
    return [group for group in ranked if group.key in keys]
