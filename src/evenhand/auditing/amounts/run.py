"""`audit_amounts`: the arguments, their checks, and the order of the passes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from evenhand.auditing.about import checked_about
from evenhand.auditing.amounts import eu_pay
from evenhand.auditing.amounts.assembling import Assembler, Measured, about_amounts, short_scale
from evenhand.auditing.amounts.components import AmountColumns, count_components
from evenhand.auditing.amounts.counting import Distribution, count_amounts
from evenhand.auditing.amounts.hiding import hide_attribute, hide_parts
from evenhand.auditing.amounts.records import GAP_TITLES, AmountAudit, AmountGapName, AmountSettings, PayPreset
from evenhand.auditing.amounts.result import AmountResult
from evenhand.auditing.controls.comparing import check_controls, describe_controls
from evenhand.auditing.references import find_references, require_reference
from evenhand.core import (
    InputError,
    Note,
    Progress,
    argument,
    argument_name,
    as_list,
    check_flag,
    check_number,
    column_key,
    counted,
    is_number,
    joined,
    quoted,
    suggestion,
)
from evenhand.data import (
    MAX_PARTS,
    Bins,
    Codebook,
    ControlledRows,
    ControlReader,
    DecimalMark,
    Filter,
    ReadOptions,
    WeightKind,
    about_repeated_ids,
    attribute_dimension,
    attribute_groups,
    group_question,
    open_source,
    part_dimension,
    require_sensitive,
)
from evenhand.metrics import checked_confidence, worst_verdict
from evenhand.report import Provenance, records_settings


@records_settings()
def audit_amounts(
    data: Any,
    sensitive: str | Sequence[str],
    amount: str,
    *,
    reference: Any = None,
    controls: str | Sequence[str] | None = None,
    categorical: str | Sequence[str] | None = None,
    log: bool = False,
    by: str | Sequence[str] | None = None,
    adverse: bool = False,
    outcome: str | None = None,
    limits: Mapping[AmountGapName, float] | None = None,
    confidence: float = 0.95,
    preset: Literal["eu-pay"] | None = None,
    variable_pay: str | None = None,
    amount_is_basic: bool = False,
    hours: str | None = None,
    hide_under: float | None = None,
    distributions: bool | None = None,
    weight: str | None = None,
    weight_kind: WeightKind | None = None,
    cluster: str | None = None,
    survey_strata: str | None = None,
    missing: Any = None,
    merge: Mapping[Any, Any] | None = None,
    bins: Bins | None = None,
    where: Filter | None = None,
    exclude: Filter | None = None,
    keep_rows: bool = False,
    keep_spellings: bool = False,
    intersections: bool = True,
    min_group_size: float = 30,
    about: Mapping[str, Any] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    column_names: Sequence[str] | None = None,
    decimal: DecimalMark | None = None,
    progress: Progress | None = None,
) -> AmountResult:
    """Measure how pay, a price or a rating differs between groups, with and without controls.

    Parameters
    ----------
    data : path, list of paths or frame
        A file, a folder or a list of them; or a pandas, polars, pyarrow, DuckDB, Dask or Spark frame.
    sensitive : str or list of str
        The column or columns of groups. Each is audited alone, then their intersection.
    amount : str
        The column of numbers. They may be skewed, zero or negative.
    reference : object, list or dict, default=None
        The group to compare the others with. By default, the best-treated one that is not small.
    controls : str or list of str, default=None
        Columns of numbers or categories. Each group then gets the gap that remains among people alike in them.
    categorical : str or list of str, default=None
        The controls whose numbers are codes and not amounts.
    log : bool, default=False
        Whether the regression on the controls takes the amount's logarithm, so that their effects are shares.
    by : str or list of str, default=None
        Columns whose parts are each audited too, corrected for their number. A part that fails, fails the audit.
    adverse : bool, default=False
        Whether a higher amount harms, as a price does.
    outcome : str, default=None
        The column of true values, if the amount is a prediction. Each group then gets its bias and error.
    limits : dict of str to float, default=None
        The most that any group may differ from the reference, either way, such as ``{"mean_gap": 0.05}``. The others
        are ``median_gap``, ``standardized_difference`` and ``adjusted_gap``.
    confidence : float, default=0.95
        The level of every interval and test.
    preset : {"eu-pay"}, default=None
        For the pay report of Directive (EU) 2023/970, with ``by`` as the categories of workers.
    variable_pay : str, default=None
        The column of bonuses and other variable pay, which is a part of ``amount``. A blank is none.
    amount_is_basic : bool, default=False
        Whether ``amount`` is basic pay alone, to which ``variable_pay`` must be added.
    hours : str, default=None
        The column of hours for which the amount was paid. Every amount is then taken per hour.
    hide_under : float, default=None
        A group of fewer people has no figures, since they could reveal one person's. 0, or 5 under the preset.
    distributions : bool, default=None
        Whether to add medians and percentiles. By default, up to ten million rows.
    weight : str, default=None
        A column of weights.
    weight_kind : {"count", "survey"}, default=None
        Whether a weight is how many people a row is, as by default, or how many it represents.
    cluster : str, default=None
        A column whose rows are not independent where they share a value, such as a job advert or a customer.
    survey_strata : str, default=None
        The column of a survey's strata, within which clusters are numbered. It makes the weights survey weights.
    missing : object, list or dict, default=None
        Values that mean unknown, such as "Decline to state": a value, a list, or ``{column: values}``.
    merge : dict, default=None
        Values to count as another group, such as ``{"F": "Female"}`` or ``{"race": {"Alaskan": "Other"}}``.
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
    intersections : bool, default=True
        Whether to audit the intersection of several sensitive columns.
    min_group_size : float, default=30
        A group of fewer people is marked as small.
    about : dict, default=None
        Text for the report, under any of ``title``, ``organization``, ``tool``, ``period``, ``author``, ``legend``,
        ``date`` and ``data`` (its source and nature).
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
    AmountResult
        Each group's mean and median, the gaps and their verdicts, and the reports.

    Examples
    --------
    >>> import evenhand as eh
    >>> adult = eh.datasets.load_adult()
    >>> result = eh.audit_amounts(adult, "sex", "hours-per-week", controls=["age", "occupation"])
    >>> women = result.attribute("sex").group("Female")
    >>> round(women.difference.value, 1), round(women.adjusted.difference.value, 1)
    (-6.0, -4.6)
    """
    for name, value in {"log": log, "adverse": adverse, "intersections": intersections}.items():
        check_flag(name, value)
    check_flag("distributions", distributions or False)
    check_number("min_group_size", min_group_size, 0)
    rule = eu_pay.checked_preset(preset, len(as_list(sensitive)), adverse)
    least = (eu_pay.HIDE_UNDER if rule else 0) if hide_under is None else hide_under
    check_number("hide_under", least, 0)
    controlled, parted = (list(dict.fromkeys(as_list(each))) for each in (controls, by))
    checked = _checked_limits(limits or {}, bool(controlled))
    settings = AmountSettings(
        checked_confidence(confidence), adverse, log, checked, float(min_group_size), float(least)
    )
    columns, texts = AmountColumns(amount, outcome, variable_pay, hours, amount_is_basic), checked_about(about, None)
    codebook = Codebook(
        sensitive,
        score=amount,
        weight=weight,
        weight_kind=weight_kind,
        cluster=cluster,
        survey_strata=survey_strata,
        others=list(dict.fromkeys([*parted, *controlled, *columns.further])),
        categorical=categorical,
        missing=missing,
        merge=merge,
        bins=bins,
        decimal=decimal,
        where=where,
        exclude=exclude,
        keep_rows=keep_rows,
        keep_spellings=keep_spellings,
    )
    require_sensitive(codebook)
    check_controls([*controlled, *parted, *columns.further], codebook)
    if outcome is not None and (rule or hours or variable_pay or least):
        raise InputError(f"{argument_name('outcome')} is for predictions, and does not go with the options for pay.")
    codebook, options = codebook.resolved(), ReadOptions(sheet, encoding, column_names)
    source = open_source(data, codebook, options, progress)
    dimensions = [attribute_dimension(codebook, column) for column in codebook.sensitive]
    dimensions += [part_dimension(codebook, column, MAX_PARTS, "Parts") for column in parted]
    count = partial(count_amounts, source, codebook, dimensions)

    main = count(columns.formula(), True if rule or "median_gap" in checked else distributions)
    cells = main.drawn
    if cells.doubts:
        raise group_question(cells.doubts)
    names = dict(zip(cells.columns, cells.names, strict=True))
    groups = {column: names[column] for column in codebook.sensitive}
    references = find_references(eu_pay.men_among(cells.names[0]) if rule and reference is None else reference, groups)
    notes = list(cells.notes)
    for own, found in attribute_groups(main.fine, codebook.sensitive, together=intersections):
        require_reference(own, found.keys, references)
        notes += found.unknown_note(own)
    if hours is not None and "missing_amount" in cells.rows.excluded:
        notes.append(Note("no_hours", f"A row has no amount per hour if its {quoted(hours)} is blank, 0 or less."))
    components, component_notes = count_components(columns, count)
    rows = None
    if controlled:
        reader = ControlReader(data, source, codebook, options, controlled, cells.rows.used)
        rows = _controlled_rows(reader, columns, names, log)
    elif log:
        notes.append(Note("idle_log", "--log applies to the regression on controls, and there are none."))

    settings = replace(settings, scale=() if hours or outcome or amount_is_basic else short_scale(main))
    assembler, people = (
        Assembler(codebook.sensitive, intersections, references, settings),
        Measured(main, components, rows),
    )
    attributes, adjusted_notes = assembler.attributes(people)
    parts, part_notes = assembler.parts(people, parted) if parted else (None, [])
    notes += [*component_notes, *about_amounts(attributes, main, settings), *adjusted_notes, *part_notes]
    notes += about_repeated_ids(source, codebook, cells.rows.used, takes_person=False)
    has_failed = parts is not None and parts.parts[0].verdict == "fail"
    verdict = "fail" if has_failed else worst_verdict(attribute.verdict for attribute in attributes)
    audit = AmountAudit(
        verdict,
        cells.rows,
        attributes,
        parts,
        describe_controls(rows) if rows else None,
        None,
        list(dict.fromkeys(notes)),
        settings,
        codebook,
        columns.subject,
        about=texts,
    )
    audit = _hidden(_with_preset(audit, main) if rule else audit)
    return AmountResult(**vars(audit), provenance=Provenance(source.paths, {"limits": checked or None}, source.origin))


def _checked_limits(limits: Mapping[Any, float], has_controls: bool) -> dict[str, float]:
    if not isinstance(limits, Mapping):
        raise InputError(f"Map the name of each gap to its limit, as in {argument('limits', {'mean_gap': 0.05})}.")
    names, checked = {column_key(name): name for name in GAP_TITLES}, {}
    for typed, limit in limits.items():
        if (name := names.get(column_key(str(typed).replace("-", "_").lower().replace("ised", "ized")))) is None:
            raise InputError(
                f"{quoted(typed)} is not a gap in amounts.{suggestion(typed, GAP_TITLES)} They are "
                f"{joined(GAP_TITLES)}."
            )
        if not is_number(limit) or not 0 <= limit < (np.inf if name == "standardized_difference" else 1):
            raise InputError(f"The limit on {name} must be a number such as 0.05, which is 5%; got {limit!r}.")
        if name in checked:
            raise InputError(f"There are two limits on {name}. Give one.")
        checked[name] = float(limit)
    if "adjusted_gap" in checked and not has_controls:
        raise InputError(f"A limit on adjusted_gap needs {argument('controls')}.")
    return checked


def _controlled_rows(
    reader: ControlReader, columns: AmountColumns, names: dict[str, list[str]], log: bool
) -> ControlledRows:
    formula = columns.formula()
    numbers = {column: reader.numbers(column) for column in (formula.columns if formula else [columns.amount])}
    y = formula.value([numbers[column] for column in formula.columns]) if formula else numbers[columns.amount]
    rows = reader.rows(y, names, None if columns.hours is None else numbers[columns.hours])
    if log and (n_rows := int((rows.y <= 0).sum())):
        raise InputError(
            f"{quoted(columns.amount)} is 0 or less in {counted(n_rows, 'row')}, which has no logarithm. Do without "
            f"{argument_name('log')}, or leave those rows out, as with {argument('exclude', {columns.amount: 0})}."
        )
    return rows


def _with_preset(audit: AmountAudit, main: Distribution) -> AmountAudit:
    (whole,), by, notes = audit.attributes, audit.by, list(audit.notes)
    women = eu_pay.women_in(whole)
    if by:
        parts = [replace(each, marked=eu_pay.is_marked(each.attributes, whole.reference, women)) for each in by.parts]
        by = replace(by, parts=sorted(parts, key=lambda part: (part.verdict != "fail", not part.marked)))
    lacking = {
        "the categories of workers, with --by": by,
        "variable pay, with --variable-pay": whole.groups[0].variable_pay,
    }
    if needed := [what for what, given in lacking.items() if not given]:
        notes.append(Note("preset_incomplete", f"The Directive's report also needs {joined(needed)}."))
    preset = PayPreset(eu_pay.NAME, women, eu_pay.quartile_bands(main, whole))
    return replace(audit, by=by, preset=preset, notes=notes)


def _hidden(audit: AmountAudit) -> AmountAudit:
    if not (least := audit.settings.hide_under):
        return audit
    by = audit.by
    if by:
        sizes = {group.label: group.n for each in audit.attributes for group in each.groups if not group.hidden}
        by = replace(by, parts=hide_parts(by.parts, sizes, least))
    return replace(audit, attributes=[hide_attribute(each, least) for each in audit.attributes], by=by)
