"""The four jobs: the fields of each, and which one some options are for."""

from collections.abc import Callable, Mapping, Sequence

from evenhand.app.commands import Flag, Option
from evenhand.app.form import PageForm, is_plain_number, name_in
from evenhand.app.values import decision_table, group_table, value_table
from evenhand.core import counted, quoted
from evenhand.data import FEW_VALUES, ColumnValues, band_names, truth_of

JOBS = {"selection": "Who was selected", "funnel": "A hiring funnel", "ll144": "Local Law 144", "pay": "Pay"}
#: What a new draft starts with.
DEFAULTS = (("limit", "impact_ratio=0.8"),)

_PURPOSES = {
    "selection": "Were some groups hired, promoted or approved less often than others?",
    "funnel": "At which step of hiring does a gap between groups open?",
    "ll144": "The summary of a bias audit that New York City requires for an automated hiring tool.",
    "pay": "How does pay differ between groups, before and after allowing for grade or experience?",
}
_SOURCES = {
    "decision": "A column says who was selected",
    "score": "A score, with a pass mark",
    "counts": "Each row counts people: so many out of so many",
    "shortlist": "The best so many, by score or rank",
}
_FUNNELS = {"stages": "One column holds the last stage reached", "columns": "Each step has a yes-or-no column"}
_ENCODINGS = {"": "UTF-8", "cp1252": "Western European (Windows)", "utf-16": "UTF-16 (Excel's Unicode text)"}
_ENCODINGS |= {"cp1250": "Central European (Windows)", "cp1251": "Cyrillic (Windows)", "mac-roman": "Western (Mac)"}
_ENCODINGS |= {"cp932": "Japanese (Windows)", "gb18030": "Chinese (GB 18030)"}
_LL144 = ("preset", "nyc-ll144")


def lay_out(form: PageForm, flags: Mapping[str, Mapping[str, Flag]]) -> PageForm:
    """Until the file has been read, there are only the fields that say how to read it."""
    _reading(form)
    if form.preview:
        job = form.radio("_job", JOBS)
        form.settings.children[0].hint = _PURPOSES[job]
        form.command = "audit-amounts" if job == "pay" else "audit"
        _LAYOUTS[job](form)
        form.keep_the_rest(flags[form.command])
    return form


def implied_by(command: str, options: Sequence[Option]) -> list[Option]:
    """The page's own choices under which these options have fields."""
    names = [name for name, _ in options]
    is_funnel = "stages" in names or names.count("decision") > 1
    job = "pay" if command != "audit" else "funnel" if is_funnel else "ll144" if _LL144 in options else "selection"
    signs = {"selected": "counts", "top": "shortlist", "score": "score"}
    source = next((source for name, source in signs.items() if name in names), "decision")
    return [("_job", job), ("_source", source), ("_funnel", "columns" if names.count("decision") > 1 else "stages")]


def _selection(form: PageForm) -> None:
    _groups(form, "Sex, race or age, for example. Each is judged alone, and then in combination.")
    with form.group("section", "Decision"):
        source = _decision(form, "A score of this or more counts as selected.", needs_threshold=True)
        form.switch("adverse")
    _verdict(form)
    _rows(form, has_weights=source != "counts")
    with form.group("fold", "Like with like"):
        form.pick_columns("strata", hint="A job or department, where groups apply to different ones.")
        if source != "shortlist":
            _controls(form, "Experience or a test score, for the gap that remains among people alike in it.")
        form.pick_columns("between", hint="A column with two values, such as two years.")
    _wording(form)
    with form.group("fold", "Further settings"):
        if source in ("decision", "score"):
            for column in form.pick_columns("outcome", hint="What really happened, for each group's error rates."):
                decision_table(form, column, "positive")
        _further(form)


def _funnel(form: PageForm) -> None:
    _groups(form, "Sex, race or age, for example. Each is judged alone, and then in combination.")
    with form.group("section", "Stages"):
        if form.radio("_funnel", _FUNNELS) == "stages":
            for column in form.pick_columns("decision", "Column of the last stage", least=1):
                stages = {value: f"{value}  ·  {counted(rows, 'row')}" for value, rows in column.counts.items()}
                lack = f"Nobody's {quoted(column.name)} is"
                order = form.pick("stages", {"": "Choose a stage", **stages}, kind="order", least=2, lack=lack)
                if order.lacking:
                    # A stage at which nobody stopped is still a stage.
                    order.mistake, order.caution = "", order.mistake.removesuffix(" Choose another, or none.")
                with form.group("card", column.name, "Tick any value that is no stage. Its rows are left out."):
                    value_table(form, column, ["missing"], {"missing": "No stage"})
        else:
            for column in form.pick_columns("decision", "Steps, from first to last", kind="order", least=2):
                hint = f"{_about_ticks(column)}People who reached this step and are marked as unknown are left out."
                with form.group("card", column.name, hint, key="decision"):
                    decision_table(form, column, "passed", unknown="a blank")
        form.switch("blank-is-negative", label="A blank means that they went no further")
    _verdict(form)
    _rows(form)
    _wording(form)
    with form.group("fold", "Further settings"):
        _further(form)


def _ll144(form: PageForm) -> None:
    form.use(_LL144)
    _groups(form, "The rule asks for two columns: sex, and race or ethnicity.", has_reference=False)
    with form.group("section", "Decision"):
        source = _decision(form, "Leave it blank for the rule's scoring rate: above the median.", needs_threshold=False)
    with form.group("section", "For the published summary", "The rule asks for these. You can add them later."):
        _about(form, "date", "Date of the audit")
        _about(form, "distribution_date", "Date when the tool came into use")
        _about(form, "data", "Source and explanation of the data")
        _about(form, "justification", "Why categories under 2% are left out")
    _rows(form, has_weights=source != "counts")
    with form.group("fold", "Words on the report"):
        for name in ("title", "organization", "tool", "period", "author", "legend"):
            _about(form, name, "Auditor" if name == "author" else "")
    with form.group("fold", "Further settings"):
        form.number("min-share", "Leave out categories under this share", "0.02 by default. 0 keeps them all.")
        form.pick_columns("by", hint="Each job category, for example.", kind="list")
        _further(form)


def _pay(form: PageForm) -> None:
    _groups(form, "Sex or race, for example.")
    with form.group("section", "Pay"):
        _numbers(form, "amount", hint="All pay, or else basic pay, with the variable part below.")
        form.switch("adverse", label="A higher amount is a harm, such as a price or an interest rate")
        _controls(form, "Grade or years of service, for the gap that remains among people alike in them.")
        if form.texts("controls"):
            form.switch("log", hint="This is usual for pay.")
        _numbers(form, "hours", hint="To compare pay by the hour.", least=0)
        if _numbers(form, "variable-pay", least=0):
            form.switch("amount-is-basic", hint="Otherwise it is taken to be in that column already.")
        form.switch("preset", "eu-pay", hint="It compares by sex alone. Name the categories of workers below.")
        form.pick_columns("by", hint="Each category of workers, job or site.", kind="list")
    with form.group("section", "Verdict", "Each limit is a share, so 0.05 is 5%. With none, there is no verdict."):
        gaps = {"mean_gap": "in mean pay", "median_gap": "in median pay", "adjusted_gap": "that remains"}
        for name, words in gaps.items():
            form.number(f"limit={name}", f"Largest acceptable gap {words}")
    _rows(form, has_people=False)
    with form.group("fold", "Words on the report"):
        for name in ("title", "organization", "period", "author", "date", "legend", "data"):
            _about(form, name)
    with form.group("fold", "Further settings"):
        form.number("hide-under", hint="A number of people. 5 in the EU's report.")
        _further(form)


_LAYOUTS: dict[str, Callable[[PageForm], None]] = {
    "selection": _selection,
    "funnel": _funnel,
    "ll144": _ll144,
    "pay": _pay,
}


def _reading(form: PageForm) -> None:
    with form.inside(form.reading):
        sheets = form.preview.all_sheets if form.preview else ()
        if len(sheets) > 1 or form.texts("sheet"):
            choices = {"": "Choose from the sheets", **{name: name for name in sheets}}
            sheet = form.pick("sheet", choices, lack="This file has no sheet" if form.preview else "")
            sheet.mentions += map(quoted, sheet.chosen)
        with form.group("fold", "If the file was not read as it should be"):
            form.text("_heading", hint="Type one column's heading. The row that holds it is taken as the headings.")
            names = form.text("column-names", hint="For a file with no headings: one for each, with commas between.")
            for text in form.texts("column-names")[1:]:
                names.chosen[0] += f", {text}"
                form.use(("column-names", text))
            form.pick("encoding", _ENCODINGS)
            form.switch("keep-spellings")


def _groups(form: PageForm, hint: str, has_reference: bool = True) -> None:
    with form.group("section", "Groups"):
        for column in form.pick_columns("sensitive", hint=hint, kind="list", least=1):
            with form.group("card", column.name, key="groups") as card:
                groups = _bands(form, column) if column.holds_numbers else None
                if groups is not None:
                    _unknown_numbers(form, "sensitive", column)
                else:
                    groups = group_table(form, column)
                    if form.is_like_ids(column):
                        card.caution = "This looks like a column of IDs or names. Groups need values that people share."
                        groups = []
                if has_reference and groups:
                    choices = {"": "The best-treated group", **{group: group for group in groups}}
                    form.pick(name_in("reference", column), choices, lack="There is no group")


def _bands(form: PageForm, column: ColumnValues) -> list[str] | None:
    """The names of the bands, or None if each number is a group."""
    field = form.text(name_in("bins", column), hint="40 gives under 40, and 40 and over. For more, write 25, 40, 55.")
    edges = field.chosen[0].split(",") if field.chosen else []
    if not all(map(is_plain_number, edges)):
        field.mistake = "Write plain numbers, with commas between them, as in 25, 40, 55."
    elif edges:
        return band_names(sorted(set(map(float, edges))))
    elif column.has_more or len(column.counts) > FEW_VALUES:
        field.caution = "This column holds many numbers. Without bands, each would be a group of its own."
    else:
        return None
    return []


def _decision(form: PageForm, about_threshold: str, needs_threshold: bool) -> str:
    source = form.radio("_source", _SOURCES)
    if source == "decision":
        for column in form.pick_columns("decision", least=1):
            hint = f"{_about_ticks(column)}Rows marked as unknown are left out."
            is_no = ("blank-is-negative", "true") in form.values
            with form.group("card", column.name, hint, key="decision"):
                decision_table(form, column, "selected", decision=column.name, blank_is_negative=is_no)
            form.switch("blank-is-negative", hint="So does a dash. Otherwise, a row with no decision is left out.")
    elif source == "score":
        _numbers(form, "score")
        form.number("threshold", hint=about_threshold, is_needed=needs_threshold)
    elif source == "counts":
        _numbers(form, "selected")
        _numbers(form, "out-of", hint="The selected included.")
        form.switch("blank-is-negative", label="A blank count means that nobody was selected")
        meanings = {"true": "Every group, in a table of its own", "false": "People of unknown group"}
        form.pick("separate-tables", {"": "Whichever the counts show", **meanings})
    else:
        if not all(map(str.isdecimal, (top := form.number("top", is_needed=True)).chosen)):
            top.mistake = "Type a whole number."
        _numbers(form, "score", hint="The highest is best. Choose this, or a column of ranks.", least=0)
        _numbers(form, "rank", least=0)
        form.pick_columns("within", hint="If there are several, such as one for each vacancy.", kind="list")
    return source


def _about_ticks(column: ColumnValues) -> str:
    is_plain = not column.has_more and all(truth_of(value) is not None for value in column.counts)
    return "Yes, true and 1 need no tick. " if is_plain else ""


def _numbers(form: PageForm, name: str, hint: str = "", least: int = 1) -> bool:
    for column in form.pick_columns(name, hint=hint, least=least):
        _unknown_numbers(form, name, column)
        return True
    return False


def _unknown_numbers(form: PageForm, name: str, column: ColumnValues) -> None:
    with form.group("fold", f"Values of {column.name} that mean unknown", key=name):
        value_table(form, column, ["missing"])


def _controls(form: PageForm, hint: str) -> None:
    controls = form.pick_columns("controls", hint=hint, kind="list")
    if numbers := {column.name: column.name for column in controls if column.holds_numbers}:
        for column in numbers:
            _unknown_numbers(form, "controls", form.columns[column])
        about = "Such as a job code, where 4 is not twice 2."
        form.pick("categorical", {"": "None", **numbers}, hint=about, kind="list", lack="No such control is called")


def _verdict(form: PageForm) -> None:
    with form.group("section", "Verdict"):
        hint = "0.8 is the four-fifths rule. Leave it blank for no verdict."
        form.number("limit=impact_ratio", "Lowest acceptable impact ratio", hint)
        form.pick_columns("by", hint="Each job, site or requisition. If one fails, the audit fails.", kind="list")


def _rows(form: PageForm, has_weights: bool = True, has_people: bool = True) -> None:
    if has_weights:
        with form.group("section", "Rows"):
            if _numbers(form, "weight", "Such as a pivot table's count. With none, each row is one person.", least=0):
                kinds = {"": "Not stated", "count": "Counts of people", "survey": "A survey's weights"}
                form.pick("weight-kind", kinds)
    with form.group("fold", "Which rows count"):
        for column in form.pick_columns("_filter", hint="To keep or leave out some of the rows.", kind="list"):
            with form.group("card", column.name, key="filter"):
                value_table(form, column, ["where", "exclude"])
        if has_people and has_weights:
            form.pick_columns("person", hint="If someone may have several rows.")
        form.pick_columns("cluster", hint="Such as a vacancy or a manager, whose decisions are not independent.")
        form.switch("keep-rows")


def _wording(form: PageForm) -> None:
    with form.group("fold", "Words on the report"):
        form.text("called", hint='To follow "were", as in hired or laid off.')
        for name in ("title", "organization", "tool", "period", "author", "date", "legend", "data"):
            _about(form, name)


def _about(form: PageForm, name: str, label: str = "") -> None:
    usual = {"organization": "Organisation", "legend": "Legend on every page", "data": "Source of the data"}
    label = label or usual.get(name, name.capitalize())
    field = form.text(f"about={name}", label, kind="long" if name in ("data", "justification") else "text")
    field.mentions = [f"The {name} in --about"]


def _further(form: PageForm) -> None:
    form.number("confidence", hint="0.95 by default.")
    form.number("min-group-size", hint="A number of people. 30 by default.")
    form.pick("decimal", {"": "Whichever the numbers show", ".": "A point: 1,234.5", ",": "A comma: 1.234,5"})
    if form.command == "audit":
        form.switch("two-or-more")
    form.switch("intersections", "false")
