"""`audit`: the arguments, their checks, and the order of the passes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from evenhand.auditing.about import checked_about
from evenhand.auditing.controls.comparing import check_controls
from evenhand.auditing.decisions import ll144
from evenhand.auditing.decisions.adjusted import with_controls
from evenhand.auditing.decisions.all_decisions import with_all_decisions
from evenhand.auditing.decisions.change import Periods
from evenhand.auditing.decisions.classes import audit_classes
from evenhand.auditing.decisions.counting import Breakdown, audit_counts
from evenhand.auditing.decisions.estimated.arguments import ask_about_weights, with_probabilities
from evenhand.auditing.decisions.forms import check_analyses, checked_codebook, two_or_more_together, with_form
from evenhand.auditing.decisions.records import Audit, Preset, Settings
from evenhand.auditing.decisions.result import AuditResult
from evenhand.auditing.decisions.scores import with_scores
from evenhand.auditing.decisions.subgroups import MAX_COLUMNS, search_subgroups
from evenhand.core import (
    InputError,
    Progress,
    argument,
    argument_name,
    as_list,
    check_flag,
    check_number,
    check_seed,
    quoted,
)
from evenhand.data import (
    Bins,
    Codebook,
    ControlReader,
    DecimalMark,
    Filter,
    Funnel,
    ReadOptions,
    WeightKind,
    about_repeated_ids,
    ask_about_counts,
    median,
    open_source,
)
from evenhand.metrics import AUDIT_GAPS, AuditLimits, checked_confidence, checked_limits
from evenhand.report import Provenance, records_settings


@records_settings()
def audit(
    data: Any,
    sensitive: str | Sequence[str],
    decision: str | Sequence[str] | None = None,
    *,
    score: str | None = None,
    threshold: float | None = None,
    selected: str | None = None,
    out_of: str | None = None,
    separate_tables: bool | None = None,
    stages: Sequence[Any] | None = None,
    top: int | None = None,
    rank: str | None = None,
    within: str | Sequence[str] | None = None,
    each_class: bool = False,
    outcome: str | None = None,
    positive: Any = None,
    adverse: bool = False,
    weight: str | None = None,
    weight_kind: WeightKind | None = None,
    cluster: str | None = None,
    survey_strata: str | None = None,
    person: str | None = None,
    probabilities: Mapping[str, str | Sequence[str]] | None = None,
    strata: str | None = None,
    by: str | Sequence[str] | None = None,
    between: str | Mapping[str, Sequence[Any]] | None = None,
    controls: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    confidence: float = 0.95,
    limits: AuditLimits | None = None,
    reference: Any = None,
    missing: Any = None,
    merge: Mapping[Any, Any] | None = None,
    two_or_more: bool = False,
    bins: Bins | None = None,
    where: Filter | None = None,
    exclude: Filter | None = None,
    keep_rows: bool = False,
    keep_spellings: bool = False,
    blank_is_negative: bool = False,
    intersections: bool = True,
    min_group_size: float = 30,
    min_share: float | None = None,
    preset: Literal["nyc-ll144"] | None = None,
    score_details: bool | None = None,
    search: str | Sequence[str] | None = None,
    random_state: int = 0,
    called: str | None = None,
    about: Mapping[str, Any] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    column_names: Sequence[str] | None = None,
    decimal: DecimalMark | None = None,
    progress: Progress | None = None,
) -> AuditResult:
    """Measure how decisions differ between groups, with an interval on every figure.

    Parameters
    ----------
    data : path, list of paths or frame
        A file, a folder or a list of them; or a pandas, polars, pyarrow, DuckDB, Dask or Spark frame.
    sensitive : str or list of str
        The column or columns of groups. Each is audited alone, then their intersection.
    decision : str or list of str, default=None
        The column of decisions. Give this, ``score``, ``rank`` or ``selected``. Several are the steps of a funnel.
    score : str, default=None
        A column of numbers, in place of ``decision``.
    threshold : float, default=None
        A decision is positive where ``score >= threshold``.
    selected : str, default=None
        In a table of counts, the column of how many were selected.
    out_of : str, default=None
        Its column of how many were considered, the selected included.
    separate_tables : bool, default=None
        Whether a blank or "All" in a table of counts means every group, as where sex, race and their intersection
        each have a table. By default the counts must show it.
    stages : list, default=None
        The values of ``decision`` in order, where it holds the last stage reached. Each step is audited too.
    top : int, default=None
        The length of a shortlist: the best so many, by ``score`` or ``rank``, are selected. Ties share the places.
    rank : str, default=None
        A column of ranks, where 1 is best.
    within : str or list of str, default=None
        The columns that name each list, if there are several. Groups are then tested within lists.
    each_class : bool, default=False
        For a decision with more than two classes, whether to audit each against the rest, with simultaneous intervals.
    outcome : str, default=None
        The column of true outcomes. Without it, the audit has selection rates and impact ratios only. Rows that lack
        one count only in ``all_decisions``, where the limits that need no outcome must hold too.
    positive : object or list, default=None
        The value or values that count as positive, in either column. Not needed for 0/1, true/false or yes/no.
    adverse : bool, default=False
        Whether a positive decision harms. Impact ratios then use the rate of being spared.
    weight : str, default=None
        A column of weights.
    weight_kind : {"count", "survey"}, default=None
        Whether a weight is how many people a row is, as by default, or how many it represents.
    cluster : str, default=None
        A column whose rows are not independent where they share a value, such as a job advert or a customer.
    survey_strata : str, default=None
        The column of a survey's strata, within which clusters are numbered. It makes the weights survey weights.
    person : str, default=None
        A column of IDs. Each person counts once, with a positive decision if any of their rows has one.
    probabilities : dict, default=None
        Where groups are not known, the column of each one's probability, such as ``{"Black": "p_black", "Other":
        "rest"}``. ``"rest"`` is what the others leave of 1, and a list of columns is added up. ``sensitive``
        is then the attribute's name, beside any columns of known groups.
    strata : str, default=None
        A column to control for, such as job or department.
    by : str or list of str, default=None
        Columns whose parts are each audited too, corrected for their number. A part that fails, fails the audit.
    between : str or dict, default=None
        A column of two periods, for the change between them; or ``{"year": [2024, 2025]}`` to say which, in order.
    controls : str or list of str, default=None
        Columns of numbers or categories. Each group then gets the gap that remains among people alike in them.
    categorical : str or list of str, default=None
        The controls whose numbers are codes and not amounts.
    confidence : float, default=0.95
        The level of every interval and test.
    limits : dict of str to float, default=None
        A limit for each gap to judge, such as ``{"impact_ratio": 0.8, "equalized_odds": 0.05}``.
    reference : object, list or dict, default=None
        The group to compare the others with, in place of the highest: a value, a list, or ``{column: value}``.
    missing : object, list or dict, default=None
        Values that mean unknown, such as "Decline to state": a value, a list, or ``{column: values}``.
    merge : dict, default=None
        Values to count as another group, such as ``{"F": "Female"}`` or ``{"race": {"Alaskan": "Other"}}``.
    two_or_more : bool, default=False
        Whether answers with several values, such as "Asian; White", are all one group.
    bins : dict, default=None
        Where to cut numeric columns, such as ``{"age": 40}`` or ``{"age": [25, 40]}``.
    where : dict, default=None
        Keep only the rows with these values, such as ``{"site": ["Leeds", "York"]}``.
    exclude : dict, default=None
        Leave out the rows with any of these values, such as ``{"status": "Withdrew"}``.
    keep_rows : bool, default=False
        Whether every row is a person and every value a group, even one that looks like a total or a blank.
    keep_spellings : bool, default=False
        Whether values that differ only in case or typography stay apart.
    blank_is_negative : bool, default=False
        Whether a blank decision is negative. By default its row is left out.
    intersections : bool, default=True
        Whether to audit the intersection of several sensitive columns.
    min_group_size : float, default=30
        A rate over fewer people is marked as small.
    min_share : float, default=None
        Groups under this share of the people are listed, but take no part in gaps. 0 unless a preset sets it.
    preset : {"nyc-ll144"}, default=None
        For the tables of New York City's Local Law 144.
    score_details : bool, default=None
        Whether to add AUC, calibration and gaps by threshold. By default, up to ten million rows, or one million
        in clusters.
    search : str or list of str, default=None
        Columns in which to search for the worst-off subgroups.
    random_state : int, default=0
        The seed by which a search splits the people in half.
    called : str, default=None
        The report's words for a positive decision, to follow "were", such as "hired" or "laid off".
    about : dict, default=None
        Text for the report, under any of ``title``, ``organization``, ``tool``, ``period``, ``author``, ``legend``,
        ``date``, ``distribution_date``, ``data`` (its source and nature) and ``justification`` (of ``min_share``).
    sheet : str, default=None
        The sheet of a workbook.
    encoding : str, default=None
        The encoding of a text file, if it is not UTF-8.
    column_names : list of str, default=None
        A name for each column of a file that has no header.
    decimal : {".", ","}, default=None
        The decimal mark of numbers that are held as text.
    progress : callable, default=None
        Called with the bytes read and the bytes in all, while files are read.

    Returns
    -------
    AuditResult
        Each group's rates, the gaps and their verdicts, and the reports.

    Raises
    ------
    InputError
        If the data or the arguments cannot give a trustworthy result.

    Examples
    --------
    >>> import evenhand as eh
    >>> adult = eh.datasets.load_adult()
    >>> result = eh.audit(adult, "sex", "income", positive=">50K", limits={"impact_ratio": 0.8})
    >>> result.verdict
    'fail'
    >>> round(result.attribute("sex").gaps["impact_ratio"].value, 2)
    0.36
    """
    rule, texts = ll144.checked_preset(preset), checked_about(about, called)
    share = (ll144.MIN_SHARE if rule else 0) if min_share is None else min_share
    check_flag("adverse", adverse)
    check_flag("intersections", intersections)
    check_flag("two_or_more", two_or_more)
    check_seed(random_state)
    check_number("min_group_size", min_group_size, 0)
    check_number("min_share", share, 0, 0.5)
    settings = Settings(
        confidence=checked_confidence(confidence),
        adverse=bool(adverse),
        has_outcome=outcome is not None,
        limits=checked_limits(limits or {}, outcome is not None, AUDIT_GAPS),
        min_group_size=float(min_group_size),
        min_share=float(share),
    )
    searched, controlled = (list(dict.fromkeys(as_list(each))) for each in (search, controls))
    if len(searched) > MAX_COLUMNS:
        raise InputError(f"{argument_name('search')} takes at most {MAX_COLUMNS} columns.")
    breakdown = Breakdown(
        strata, tuple(dict.fromkeys(as_list(by))), None if between is None else Periods.checked(between)
    )
    at_median = rule is not None and score is not None and threshold is None and top is None
    codebook = Codebook(
        sensitive,
        score=score,
        threshold=0 if at_median else threshold,
        outcome=outcome,
        positive=positive,
        weight=weight,
        weight_kind=weight_kind,
        cluster=cluster,
        survey_strata=survey_strata,
        person=person,
        others=list(dict.fromkeys([*breakdown.columns, *searched, *controlled])),
        categorical=categorical,
        blank_is_negative=blank_is_negative,
        missing=missing,
        merge=merge,
        bins=bins,
        decimal=decimal,
        where=where,
        exclude=exclude,
        keep_rows=keep_rows,
        keep_spellings=keep_spellings,
    )
    codebook, form = with_form(
        codebook,
        decision=decision,
        stages=stages,
        selected=selected,
        out_of=out_of,
        separate_tables=separate_tables,
        top=top,
        rank=rank,
        within=within,
    )
    check_analyses(codebook, form, search=bool(searched), controls=bool(controlled), each_class=each_class)
    estimated, options = None, ReadOptions(sheet, encoding, column_names)
    if probabilities is not None:
        refused = {"strata": strata, "by": by, "between": between, "search": search, "preset": preset, "top": top}
        refused |= {"controls": controls, "each_class": each_class or None}
        refused |= {"selected": selected, "stages": form.stages if isinstance(form, Funnel) else None}
        codebook, estimated = with_probabilities(data, options, codebook, probabilities, refused)
    codebook = checked_codebook(codebook, form, needs_groups=estimated is None)
    breakdown.check(codebook, form)
    check_controls(controlled, codebook)
    settings = replace(settings, has_design=codebook.has_design, is_survey=codebook.is_survey)
    source = open_source(data, codebook, options, progress)

    middle = everyone = None
    codebook = two_or_more_together(source, codebook, form) if two_or_more else codebook
    if rule:
        codebook, everyone = ll144.count_unknowns(source, codebook, form)
    if at_median and score is not None:
        middle, first_above = median(source, codebook, score)
        if math.isinf(first_above):
            raise InputError(f"No {quoted(score)} is above the median of {middle:g}. Give {argument('threshold')}.")
        codebook = replace(codebook, threshold=first_above)

    def counted(codebook: Codebook, settings: Settings) -> Audit:
        found = audit_counts(source, codebook, form, breakdown, settings, reference, intersections, estimated)
        return with_all_decisions(found, counted)

    found = audit_classes(source, codebook, settings, counted) if each_class else counted(codebook, settings)
    codebook = found.spec
    ask_about_counts(source, codebook, found.rows.used)
    ask_about_weights(found)
    if controlled:
        found = with_controls(found, ControlReader(data, source, codebook, options, controlled, found.rows.used))
    found = replace(found, about=texts)
    found = ll144.completed(found, everyone) if everyone else found
    notes = found.notes + about_repeated_ids(source, codebook, found.rows.used)
    if codebook.threshold is not None and score_details is not False and codebook.sensitive:
        scored, score_notes = with_scores(found, source, codebook, insist=bool(score_details))
        found, notes = replace(found, attributes=scored), notes + score_notes
    if searched:
        subgroups, search_notes = search_subgroups(source, codebook, searched, settings, random_state)
        found, notes = replace(found, subgroups=subgroups), notes + search_notes
    found = replace(found, preset=Preset(rule, middle) if rule else None, notes=list(dict.fromkeys(notes)))

    used = {"limits": settings.limits or None, "min_share": settings.min_share or None}
    unused = {} if searched else {"random_state": None}
    return AuditResult(**vars(found), provenance=Provenance(source.paths, used | unused, source.origin))
