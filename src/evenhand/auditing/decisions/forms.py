"""The forms that decisions come in, and the arguments that go with each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from evenhand.auditing.roles import decision_codebook
from evenhand.core import (
    InputError,
    argument,
    argument_name,
    as_list,
    as_text,
    check_flag,
    check_whole,
    joined,
    quoted,
)
from evenhand.data import (
    MAX_STAGES,
    Cells,
    Codebook,
    CountTable,
    Dimension,
    Funnel,
    Shortlist,
    Source,
    aggregate,
    attribute_dimension,
    require_sensitive,
    with_two_or_more,
)

#: A plain column of decisions, or a score with a threshold, has none.
Form = CountTable | Funnel | Shortlist


def with_form(
    codebook: Codebook,
    *,
    decision: str | Sequence[str] | None,
    stages: Sequence[Any] | None,
    selected: str | None,
    out_of: str | None,
    separate_tables: bool | None,
    top: int | None,
    rank: str | None,
    within: str | Sequence[str] | None,
) -> tuple[Codebook, Form | None]:
    """The codebook with the columns that the decisions come from."""
    is_listed = isinstance(decision, list | tuple) and all(isinstance(column, str) for column in decision)
    columns: list[Any] = as_list(decision) if is_listed or decision is None else [decision]
    scored = {"score": codebook.score, "threshold": codebook.threshold}
    ranked = {"top": top, "rank": rank, "within": within}
    if selected is not None or out_of is not None or separate_tables is not None:
        drawn = {"weight": codebook.weight, "person": codebook.person, "survey_strata": codebook.survey_strata}
        drawn["weight_kind"] = "survey" if codebook.is_survey else None
        _refuse("A table of counts", {"decision": decision, "stages": stages, **scored, **ranked, **drawn})
        if selected is None or out_of is None:
            raise InputError(f"A table of counts needs two columns: {argument('selected')} and {argument('out_of')}.")
        check_flag("separate_tables", separate_tables or False)
        return replace(codebook, selected=selected, weight=out_of), CountTable(separate_tables)
    if any(value is not None for value in ranked.values()):
        _refuse("A shortlist", {"decision": decision, "stages": stages, "threshold": codebook.threshold})
        return _shortlist(codebook, top, rank, tuple(dict.fromkeys(as_list(within))))
    if stages is not None or len(columns) > 1:
        _refuse("A funnel", scored)
        return _funnel(codebook, columns, stages)
    return replace(codebook, decision=columns[0] if columns else None), None


def checked_codebook(codebook: Codebook, form: Form | None, needs_groups: bool) -> Codebook:
    """The codebook resolved, if it has all that its form needs."""
    if form is None:
        return decision_codebook(codebook, needs_groups)
    require_sensitive(codebook)
    if codebook.positive and codebook.outcome is None and not (isinstance(form, Funnel) and form.are_columns):
        raise InputError(f"{argument_name('positive')} has no column to apply to here. Leave it out.")
    return codebook.resolved()


def check_analyses(codebook: Codebook, form: Form | None, *, search: bool, controls: bool, each_class: bool) -> None:
    """Refuse an analysis that this form of decisions cannot have."""
    check_flag("each_class", each_class)
    if (search and form) or (controls and isinstance(form, Funnel | Shortlist)):
        name = argument_name("search" if search else "controls")
        raise InputError(f"{name} needs one column of decisions, or a score with a threshold.")
    if each_class and (form or codebook.decision is None):
        raise InputError(f"{argument_name('each_class')} needs one column of decisions.")
    if controls and codebook.person:
        raise InputError(
            "A person's rows may differ in their controls. Count each row, with "
            f"{argument('cluster', codebook.person)}."
        )


def count(source: Source, codebook: Codebook, form: Form | None, dimensions: Sequence[Dimension]) -> Cells:
    if form is None:
        return aggregate(source, codebook, dimensions)
    cells = form.aggregate(source, codebook, dimensions)
    if n_rows := cells.rows.excluded.get("missing_outcome"):
        raise InputError(
            f"{quoted(codebook.outcome)} is missing in {n_rows:,} of the rows, and leaving those out would change the "
            f"rates of selection. Audit without {argument_name('outcome')}."
        )
    return cells


def count_everyone(source: Source, codebook: Codebook, form: Form | None) -> Cells:
    """The groups of all the people, with a decision or without."""
    groups = replace(codebook, decision=None, score=None, threshold=None, selected=None, outcome=None, cluster=None)
    dimensions = [attribute_dimension(groups, column) for column in groups.sensitive]
    return count(source, groups, form if isinstance(form, CountTable) else None, dimensions)


def two_or_more_together(source: Source, codebook: Codebook, form: Form | None) -> Codebook:
    """The codebook that merges each column's answers with several values."""
    for column, names in zip(codebook.sensitive, count_everyone(source, codebook, form).names, strict=True):
        codebook = with_two_or_more(codebook, column, names)
    return codebook


def _refuse(subject: str, arguments: Mapping[str, Any]) -> None:
    if given := [argument_name(name) for name, value in arguments.items() if value is not None]:
        raise InputError(f"{subject} does not go with {joined(given)}.")


def _shortlist(codebook: Codebook, top: int | None, rank: str | None, within: tuple[str, ...]) -> tuple[Codebook, Form]:
    if top is None or (rank is None) == (codebook.score is None):
        raise InputError(
            f"A shortlist needs its length, as in {argument('top', 10)}, and either {argument('rank')}, where 1 is "
            f"best, or {argument('score')}, where the highest is."
        )
    check_whole("top", top, 1)
    if codebook.is_survey:
        raise InputError("A survey does not hold everyone who competed for a shortlist, so their places are unknown.")
    score = codebook.score if rank is None else rank
    return replace(codebook, score=score, others=(*codebook.others, *within)), Shortlist(top, rank is not None, within)


def _funnel(codebook: Codebook, columns: list[Any], stages: Sequence[Any] | None) -> tuple[Codebook, Form]:
    if not columns or (stages is not None and len(columns) > 1):
        raise InputError(
            f"{argument_name('stages')} are the values of one {argument_name('decision')}, which holds the last stage "
            "that each person reached. For a yes-or-no column for each stage, name those in order, and no stages."
        )
    names = columns if stages is None else [as_text(stage) or "" for stage in as_list(stages)]
    if not 2 <= len(names) <= MAX_STAGES or len(set(map(codebook.key, names)) - {""}) < len(names):
        example = argument("stages", ["Applied", "Screened", "Hired"])
        raise InputError(f"A funnel has from 2 to {MAX_STAGES} different stages, in order, as in {example}.")
    codebook = replace(codebook, decision=columns[-1], others=(*codebook.others, *columns[:-1]))
    return codebook, Funnel(tuple(names), are_columns=stages is None)
