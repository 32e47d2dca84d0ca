"""`monitor`: the sums of a decision log, then each period's gaps and alarms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np

from evenhand.auditing.decisions.forms import two_or_more_together
from evenhand.auditing.monitoring.alarms import find_alarms
from evenhand.auditing.monitoring.periods import PeriodName, Span, find_calendar, period_dimension
from evenhand.auditing.monitoring.result import MonitorResult, Period, PeriodGap, Track
from evenhand.auditing.roles import decision_codebook
from evenhand.core import InputError, Ints, Note, Progress, check_flag, counted, joined, quoted
from evenhand.data import (
    UNKNOWN,
    Bins,
    Cells,
    Codebook,
    DecimalMark,
    Filter,
    ReadOptions,
    Sums,
    WeightKind,
    aggregate,
    attribute_dimension,
    attribute_groups,
    open_source,
    tidy_count,
)
from evenhand.metrics import GAPS, Estimate, Gap, Limits, checked_confidence, checked_limits, favorable_rate
from evenhand.report import Provenance, records_settings


@records_settings()
def monitor(
    data: Any,
    sensitive: str | Sequence[str],
    decision: str | None = None,
    *,
    time: str,
    period: PeriodName = "month",
    score: str | None = None,
    threshold: float | None = None,
    outcome: str | None = None,
    positive: Any = None,
    adverse: bool = False,
    weight: str | None = None,
    weight_kind: WeightKind | None = None,
    cluster: str | None = None,
    survey_strata: str | None = None,
    person: str | None = None,
    confidence: float = 0.95,
    limits: Limits | None = None,
    since: date | str | None = None,
    until: date | str | None = None,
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
    date_format: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    column_names: Sequence[str] | None = None,
    decimal: DecimalMark | None = None,
    progress: Progress | None = None,
) -> MonitorResult:
    """Follow the gaps in a decision log by period, and raise an alarm only on evidence that allows for repeated looks.

    There is no state to keep: each run reads the log, and a period's alarm depends only on that period and the ones
    before it.

    Parameters
    ----------
    data : path, list of paths or frame
        A file, a folder or a list of them; or a pandas, polars, pyarrow, DuckDB, Dask or Spark frame.
    sensitive : str or list of str
        The column or columns of groups. Each is audited alone, then their intersection.
    decision : str, default=None
        The column of decisions. Give this, or ``score``.
    time : str
        The column of dates or timestamps.
    period : {"day", "week", "month", "quarter", "year"}, default="month"
        The length of a period.
    score : str, default=None
        A column of numbers, in place of ``decision``.
    threshold : float, default=None
        A decision is positive where ``score >= threshold``.
    outcome : str, default=None
        The column of true outcomes, for error rates. A row without one still counts in the gaps that need none.
    positive : object or list, default=None
        The value or values that count as positive. Not needed for 0/1, true/false or yes/no.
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
        A column of IDs. Each person counts once in each period, with a positive decision if any of their rows has one.
    confidence : float, default=0.95
        If no gap is truly outside its limit, a year passes without any alarm with at least this probability.
    limits : dict of str to float, default=None
        The gaps to follow, and how large each may be. By default, any proven gap in demographic parity raises an alarm
        and, with ``outcome``, any in equalized odds.
    since : date or str, default=None
        Ignore the periods before the one that holds this date, such as those whose alarms were dealt with.
    until : date or str, default=None
        Ignore the period that holds this date, and later ones. With today's date, only finished periods are judged.
    missing : object, list or dict, default=None
        Values that mean unknown, such as "Decline to state": a value, a list, or ``{column: values}``.
    merge : dict, default=None
        Values to count as another group, such as ``{"F": "Female"}`` or ``{"race": {"Alaskan": "Other"}}``.
    two_or_more : bool, default=False
        Whether answers with several values, such as "Asian; White", are all one group.
    bins : dict, default=None
        Where to cut numeric columns into groups, such as ``{"age": 40}`` or ``{"age": [25, 40]}``.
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
    date_format : str, default=None
        A ``strptime`` pattern, for dates in text that could be read in two ways, or ``"%s"`` for Unix times.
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
    MonitorResult
        The gaps in each period, and their alarms.

    Examples
    --------
    >>> import evenhand as eh
    >>> import polars as pl
    >>> log = pl.DataFrame({"day": ["2025-01-15"] * 4 + ["2025-02-15"] * 4, "sex": list("FFMM") * 2})
    >>> log = log.with_columns(hired=pl.Series([1, 0] * 4), people=pl.Series([50, 50, 50, 50, 20, 80, 60, 40]))
    >>> eh.monitor(log, "sex", "hired", time="day", weight="people").first_alarm
    '2025-02'
    """
    check_flag("adverse", adverse)
    check_flag("intersections", intersections)
    check_flag("two_or_more", two_or_more)
    calendar, level = find_calendar(period), checked_confidence(confidence)
    any_gap = dict.fromkeys(
        ["demographic_parity"] if outcome is None else ["demographic_parity", "equalized_odds"], 0.0
    )
    followed = checked_limits(limits or any_gap, outcome is not None)
    span = Span.of(calendar, since, until)
    codebook = decision_codebook(
        Codebook(
            sensitive,
            decision=decision,
            score=score,
            threshold=threshold,
            outcome=outcome,
            positive=positive,
            weight=weight,
            weight_kind=weight_kind,
            cluster=cluster,
            survey_strata=survey_strata,
            person=person,
            others=[time],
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
    )
    source = open_source(data, codebook, ReadOptions(sheet, encoding, column_names), progress)
    codebook = two_or_more_together(source, codebook, None) if two_or_more else codebook
    dimensions = [attribute_dimension(codebook, column) for column in codebook.sensitive]
    dimensions.append(period_dimension(codebook, time, calendar, date_format))
    everyone = with_outcome = span.keep(aggregate(source, codebook.in_parts(), dimensions))
    # Outcomes come late, or only for those accepted. A gap in the decisions alone must not wait for them.
    if "missing_outcome" in with_outcome.rows.excluded and not all(GAPS[name].needs_outcome for name in followed):
        everyone = span.keep(aggregate(source, codebook.in_parts().without_outcome(with_outcome.labels), dimensions))
    if not len(everyone.sums):
        raise InputError(f"No usable row has a date in {quoted(time)}{span}.")
    labels = [key[0] for key in everyone.by([len(dimensions) - 1]).keys]
    found = attribute_groups(everyone, codebook.sensitive, together=intersections)
    error = (1 - level) / (len(found) * len(followed))

    def follow(name: str, cells: Cells) -> Iterator[tuple[Sums, list[int]]]:
        """For each attribute, the sums by period and group, and one gap's alarms."""
        for columns, groups in found:
            sums = _by_period(cells, labels, columns, groups.keys)
            yield sums, find_alarms(GAPS[name], followed[name], sums, calendar, error, adverse)

    def alarmed(name: str, cells: Cells) -> set[Any]:
        return {(a, int(n)) for a, (_, windows) in enumerate(follow(name, cells)) for n in np.flatnonzero(windows)}

    by_gap = {}
    for name in followed:
        cells = with_outcome if GAPS[name].needs_outcome else everyone
        cells.ask_if(partial(alarmed, name))
        by_gap[name] = list(follow(name, cells))
    expected = span.periods(everyone.names[-1])
    tracks, notes = [], [*with_outcome.notes, *_about_empty(sorted(set(expected) - set(labels)), period)]
    if n_waiting := everyone.rows.used - with_outcome.rows.used:
        text = f"With no outcome, {counted(n_waiting, 'row')} took part only in the gaps that need none."
        notes.append(Note("without_outcome", text))
    for a, (columns, groups) in enumerate(found):
        sums, gaps = _by_period(everyone, labels, columns, groups.keys), {name: by_gap[name][a] for name in followed}
        history = _history(labels, groups.keys, sums, gaps, level, adverse)
        tracks.append(Track(columns, tidy_count(groups.unknown), groups.keys, history))
        notes += [*groups.unknown_note(columns), *_about_undefined(tracks[-1], period)]
    return MonitorResult(
        period=period,
        adverse=bool(adverse),
        limits=followed,
        attributes=tracks,
        confidence=level,
        stale=span.stop is not None and labels[-1] != expected[-1],
        rows=everyone.rows,
        notes=notes + everyone.rows.notes,
        provenance=Provenance(source.paths, {"limits": followed}, source.origin),
    )


def _by_period(cells: Cells, labels: Sequence[str], columns: Sequence[str], keys: Sequence[tuple[str, ...]]) -> Sums:
    """Sums of shape ``(labels, keys)``, with zeros where the cells hold nobody."""
    periods, groups = cells.by([len(cells.columns) - 1]), cells.by([cells.columns.index(name) for name in columns])

    def places(own: Sequence[tuple[str, ...]], among: Sequence[tuple[str, ...]]) -> Ints:
        """The last is for `UNKNOWN`."""
        place = {key: n for n, key in enumerate(among)}
        return np.array([*(place.get(key, UNKNOWN) for key in own), UNKNOWN], np.intp)

    period = places(periods.keys, [(label,) for label in labels])[periods.index]
    return cells.cross(
        period, len(labels), replace(groups, keys=list(keys), index=places(groups.keys, keys)[groups.index])
    )


def _history(
    labels: Sequence[str],
    keys: Sequence[tuple[str, ...]],
    everyone: Sums,
    by_gap: Mapping[str, tuple[Sums, list[int]]],
    confidence: float,
    adverse: bool,
) -> list[Period]:
    """Each gap has its own sums and alarms. In a period, it is over the groups that occur there."""

    def gap_in(gap: Gap, sums: Sums, window: int) -> PeriodGap:
        present = sums.take(sums["people"] > 0)
        estimate = gap.estimate(present, confidence, adverse) if len(present) > 1 else Estimate()
        between = gap.contrasts(keys, sums, adverse)
        return PeriodGap(**vars(estimate), alarm=window > 0, window=window or None, between=between)

    history = []
    for n, label in enumerate(labels):
        rates = favorable_rate(adverse).sample(everyone.take(n)).interval((1 - confidence) / 2)
        gaps = {name: gap_in(GAPS[name], sums.take(n), windows[n]) for name, (sums, windows) in by_gap.items()}
        history.append(Period(label, list(map(tidy_count, everyone["people"][n])), rates.estimates(), gaps))
    return history


def _about_undefined(track: Track, period: str) -> list[Note]:
    if not (blind := [p.period for p in track.periods if any(gap.value is None for gap in p.gaps.values())]):
        return []
    text = (
        f"By {track.label}, a gap is undefined in {counted(len(blind), period)}, the latest being {blind[-1]}. "
        "Groups that do have the rate can still raise an alarm."
    )
    return [Note("undefined_gap", text)]


def _about_empty(labels: Sequence[str], period: str) -> list[Note]:
    text = f"There is no usable row in {counted(len(labels), period)}, the latest first: {joined(labels[::-1], 6)}."
    return [Note("empty_periods", text)] if labels else []
