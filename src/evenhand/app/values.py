"""A column's values with their counts, and a box for each thing that a value can mean."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from evenhand.app.commands import FILTERS, Option, in_column
from evenhand.app.fields import LABELS, Field, Tick, ValueRow
from evenhand.app.form import PageForm, name_in
from evenhand.core import InputError, counted, listing, quoted, scoped_values, spelling_key
from evenhand.data import Codebook, ColumnValues, plain_number

# Up to the first number, every value is listed. Past it, the second number are, and a search finds the others.
_ALL_SHOWN, _SOME_SHOWN = 25, 8
#: The option that says so, for each flag and value that is ticked.
Ticked = dict[tuple[str, str], Option]


def group_table(form: PageForm, column: ColumnValues) -> list[str]:
    """The column's groups. A value that the audit will put in another group than its own says so."""
    field, ticked = value_table(form, column, ["missing", "merge"])
    merges = {value: text.rpartition("=")[2] for (flag, value), (_, text) in ticked.items() if flag == "merge"}
    merges = {value: group for value, group in merges.items() if group.strip()}
    groups = column.groups(_codebook(form, column, ticked, merge={column.name: merges}))
    for row in field.rows:
        said = None if ("missing", row.value) in ticked else row.value
        if (group := groups.get(row.value, merges.get(row.value, said))) != said:
            row.aside = f"counts as {group or 'unknown'}"
    return list(dict.fromkeys(filter(None, groups.values())))


def decision_table(form: PageForm, column: ColumnValues, word: str, unknown: str = "unknown", **roles: Any) -> None:
    """A value that the audit will read otherwise than its boxes say, as it does "N/A", says so."""
    field, ticked = value_table(form, column, ["positive", "missing"], LABELS | {"positive": f"Means {word}"})
    positive = [value for flag, value in ticked if flag == "positive"]
    try:
        decisions = column.decisions(_codebook(form, column, ticked, positive=positive, **roles))
    except InputError:
        # Too little is ticked so far. The audit will say what is lacking.
        return
    for row in field.rows:
        said = None if ("missing", row.value) in ticked else row.value in positive
        # With no tick, which of yes and no is positive may follow from another column.
        if (read := decisions.get(row.value, said)) != said and (positive or not read):
            row.aside = "counts as " + {True: word, False: f"not {word}", None: unknown}[read]


def value_table(
    form: PageForm, column: ColumnValues, flags: Sequence[str], labels: Mapping[str, str] = LABELS
) -> tuple[Field, Ticked]:
    """With a box under each flag: ``positive``, ``missing``, ``merge``, ``where`` or ``exclude``."""
    field = form.add("values", f"_values:{form.parent.id}:{column.name}", f"Values of {column.name}")
    field.headings, field.mentions = [labels[flag] for flag in flags], [f"--{flag}" for flag in flags]
    key = _codebook(form, column, {}).key
    counts: dict[str, int | None] = {**column.counts, **({"": column.blanks} if column.blanks else {})}
    value_of = {key(value): value for value in counts}
    ticked: Ticked = {}
    for flag in [*flags, *["_join"] * ("merge" in flags)]:
        for text in form.texts(flag):
            value, is_tied = _value_in(column, flag, text, is_group="merge" in flags)
            if value is None or not (is_tied or key(value) in value_of):
                continue
            if key(value) not in value_of:
                value_of[key(value)], counts[value] = value, None if column.has_more else 0
            ticked.setdefault((flag, value_of[key(value)]), (flag, text))
    # In the file's order, so that the same ticks always give the same options.
    for flag, value in product([*flags, "_join"], counts):
        if (flag, value) in ticked:
            form.use(ticked[flag, value], fits=counts[value] != 0)
    field.is_open = bool(ticked)
    if lacking := [value for value, rows in counts.items() if rows == 0]:
        field.caution = f"Your options name {listing(lacking)}, which this column does not hold."

    with form.inside(field):
        listed = _listed(form, field, column, counts, {value for _, value in ticked})
        for value in listed:
            row = [_tick(column, flag, labels[flag], value, ticked) for flag in flags]
            field.rows.append(ValueRow(value, counts.get(value), row))
        if joining := [value for flag, value in ticked if flag == "_join"]:
            name = form.text(name_in("_group", column), "Name of the group", f"By default, {quoted(joining[0])}.")
            field.joining = f"{listing(joining, 5)} will count as one group. Finish this one before you tick the next."
            if len(joining) == 1:
                field.joining = f"Tick the values that go with {quoted(joining[0])}, or give it a new name."
                name.mistake = "Finish this group, or untick its value." * (form.is_checked and not name.chosen)
    return field, ticked


def _codebook(form: PageForm, column: ColumnValues, ticked: Ticked, **more: Any) -> Codebook:
    missing = {column.name: [value for flag, value in ticked if flag == "missing"]}
    return Codebook(missing=missing, keep_spellings=("keep-spellings", "true") in form.values, **more)


def _value_in(column: ColumnValues, flag: str, text: str, is_group: bool) -> tuple[str | None, bool]:
    """The value that an option names in this column, if any, and whether the option is for this column alone."""
    if flag == "positive":
        return text, False
    [(scope, value)] = scoped_values(text.rpartition("=")[0] if flag == "merge" else text, [column.name], flag)
    if scope is not None:
        return value, True
    if flag == "missing":
        applies = Codebook(column.name if is_group else None, missing=value).missing_in(column.name)
        return (value if applies else None), False
    return (value if flag == "merge" else None), False


def _listed(
    form: PageForm, field: Field, column: ColumnValues, counts: Mapping[str, int | None], ticked: set[str]
) -> list[str]:
    values = list(counts)
    if column.holds_numbers:
        values.sort(key=lambda value: plain_number(value) is not None)
        field.is_open |= any(value and not any(map(str.isdigit, value)) for value in values)
    if len(values) <= _ALL_SHOWN and not column.has_more:
        return values
    sought = "".join(form.text(f"_find={field.id}", "Find a value").chosen)
    found = [value for value in values if spelling_key(sought) in spelling_key(value)]
    listed = {*found[: _ALL_SHOWN if sought else _SOME_SHOWN], *ticked}
    if column.has_more:
        field.hint = "This column has too many values to count them all. Type one in full to tick it."
    else:
        matching = f"Found {len(found):,}" if sought else f"The commonest {_SOME_SHOWN}"
        field.hint = f"{matching} of {counted(len(values), 'value')}."
    typed = [sought] if column.has_more and sought and spelling_key(sought) not in map(spelling_key, values) else []
    return [value for value in values if value in listed] + typed


def _tick(column: ColumnValues, flag: str, label: str, value: str, ticked: Ticked) -> Tick | None:
    label = f"{label}: {value or 'blank'}"
    if option := ticked.get((flag, value)):
        return Tick(*option, label, True)
    if not value and flag not in FILTERS:
        return None
    if flag == "merge":
        # The values that are to be one group are ticked first, and merged once they have a name.
        return Tick("_join", in_column(flag, column.name, value), label, ("_join", value) in ticked)
    return Tick(flag, value if flag == "positive" else in_column(flag, column.name, value), label, False)
