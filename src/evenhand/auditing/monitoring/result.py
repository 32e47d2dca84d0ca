"""What `monitor` returns. Field names are the keys of the JSON."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from evenhand.auditing.decisions.views.errors import spans
from evenhand.core import counted, joined
from evenhand.data import Rows, group_label
from evenhand.metrics import GAPS, Contrast, Estimate, favorable_rate
from evenhand.report import Block, Cell, Document, Interval, Line, LinePanel, Number, RecordResult, Table, tidy_frame

_SUMMARY_PERIODS = 24
_CHART_GROUPS = 6


@dataclass(frozen=True)
class PeriodGap(Estimate):
    """The period's own gap, and who sets it. ``window`` is how many periods, ending here, an alarm rests on."""

    alarm: bool = False
    window: int | None = None
    between: list[Contrast] = field(default_factory=list)


@dataclass(frozen=True)
class Period:
    """``n`` and ``favorable_rate`` have an entry for each of the attribute's groups."""

    period: str
    n: list[float]
    favorable_rate: list[Estimate]
    gaps: dict[str, PeriodGap]


@dataclass(frozen=True)
class Track:
    """One attribute over time."""

    columns: tuple[str, ...]
    unknown: float
    groups: list[tuple[str, ...]]
    periods: list[Period]

    @property
    def label(self) -> str:
        return group_label(self.columns)

    def alarms(self, gap: str) -> list[str]:
        """The periods in which the gap raised an alarm."""
        return [period.period for period in self.periods if period.gaps[gap].alarm]


@dataclass(frozen=True, repr=False, kw_only=True)
class MonitorResult(RecordResult):
    """The gaps in each period, and their alarms, as attributes that mirror the JSON.

    Attributes
    ----------
    alarm : bool
        Whether any period raised an alarm.
    first_alarm : str or None
        The earliest period with an alarm.
    stale : bool
        Whether the last period before ``until`` has no usable row, as when the log has stopped.
    period : str
        The length of a period, such as ``"month"``.
    attributes : list of Track
        One for each attribute, with its ``groups`` and its ``periods``.
    limits : dict of str to float
        The limit on each gap.
    confidence : float
        The level of the intervals.
    adverse : bool
        Whether the positive label is the one that people do not want.
    rows : Rows
        How many rows were ``read`` and ``used``, and how many were ``excluded`` for each reason.
    notes : list of Note
        The clean-ups and caveats, each with a ``code`` and a ``text``.
    provenance : Provenance
        The inputs' checksums, the settings and the version.
    """

    period: str
    adverse: bool
    limits: dict[str, float]
    rows: Rows
    attributes: list[Track]
    stale: bool = False

    @property
    def alarm(self) -> bool:
        """Whether any period raised an alarm."""
        return self.first_alarm is not None

    @property
    def first_alarm(self) -> str | None:
        """The earliest period with an alarm."""
        return min((at for track in self.attributes for gap in self.limits for at in track.alarms(gap)), default=None)

    def to_frame(self) -> pl.DataFrame:
        """The gaps over time.

        Returns
        -------
        polars.DataFrame
            A row for each ``attribute``, ``period`` and ``gap``: the period's ``n`` people, the gap's ``value`` from
            ``low`` to ``high``, its ``limit``, whether it raised an ``alarm``, and on what ``window`` of periods.
        """
        records = (
            {**vars(gap), "attribute": track.label, "period": period.period, "n": sum(period.n)}
            | {"gap": name, "value": gap, "limit": self.limits[name]}
            for track in self.attributes
            for period in track.periods
            for name, gap in period.gaps.items()
        )
        figures: dict[str, type] = {"n": float, "value": Estimate, "limit": float, "alarm": bool, "window": int}
        return tidy_frame(records, attribute=str, period=str, gap=str, **figures)

    def _brief(self) -> str:
        status = f"alarm, first in {self.first_alarm}" if self.alarm else "stale" if self.stale else "quiet"
        return (
            f"{status}, {counted(self.rows.used, 'row')} over {counted(len(self.attributes[0].periods), self.period)}"
        )

    def _data(self) -> dict[str, Any]:
        return {"alarm": self.alarm, "first_alarm": self.first_alarm, **super()._data()}

    def summary(self) -> Document:
        return self._by_track(lambda track: self._gaps(track, track.periods[-_SUMMARY_PERIODS:]))

    def _in_full(self) -> Document:
        return self._by_track(lambda track: [*self._gaps(track, track.periods), self._rates(track)])

    def _assumptions(self) -> list[str]:
        return [
            f"An alarm means that the gap is outside its limit on evidence that allows for a look at every "
            f"{self.period}, attribute and gap. If no gap is truly outside, the chance of any alarm in a year is at "
            f"most {100 * (1 - self.confidence):.3g}%.",
            "Evidence may come from one period, or add up over a window of the latest ones, weighted alike for every "
            "group. It starts afresh after an alarm.",
            f"The bands and the small print are each period's own {100 * self.confidence:g}% interval, with no "
            "allowance for repeated looks, so one can lie outside the limit without an alarm. A cross marks an alarm, "
            "and the dashed line is the limit.",
            "No alarm does not show that the gaps are inside their limits. An audit with the same limits can.",
        ]

    def _by_track(self, exhibits: Callable[[Track], list[Block]]) -> Document:
        periods = [period.period for period in self.attributes[0].periods]
        subtitle = (
            f"{counted(self.rows.used, 'row')} of {self.provenance.origin}, over {counted(len(periods), self.period)} "
            f"from {periods[0]} to {periods[-1]}."
        )
        findings = [
            f"{GAPS[gap].title} by {track.label}, against a limit of {limit:g}: {_alarms_in_words(track, gap)}"
            for track in self.attributes
            for gap, limit in self.limits.items()
        ]
        sections = {f"By {track.label}": exhibits(track) for track in self.attributes}
        document = self._document("Fairness monitor", subtitle, findings, sections)
        if self.stale and not self.alarm:
            headline = f"No alarm, but the last finished {self.period} has no usable row. The latest is {periods[-1]}."
            return replace(document, status="inconclusive", headline=headline)
        if not self.alarm:
            return replace(document, status="quiet", headline="No gap was shown to be outside its limit.")
        return replace(document, status="alarm", headline=f"A gap was outside its limit, first in {self.first_alarm}.")

    def _gaps(self, track: Track, periods: list[Period]) -> list[Block]:
        labels, exhibits = [period.period for period in periods], list[Block]()
        footnote = f"The latest {len(periods)} periods." if len(periods) < len(track.periods) else ""
        for gap, limit in self.limits.items():
            points = [period.gaps[gap] for period in periods]
            columns: dict[str, Sequence[Cell]] = {
                self.period.capitalize(): labels,
                "People": [Number(sum(period.n), "count") for period in periods],
                GAPS[gap].title: [Interval(point, mark=limit) for point in points],
                "Alarm": [f"alarm, on {counted(p.window, self.period)}" if p.window else "" for p in points],
            }
            table = Table.of(f"{GAPS[gap].title} by {track.label}", columns, footnote)
            line = Line.of(gap, range(len(points)), points, [n for n, point in enumerate(points) if point.alarm])
            exhibits.append(table.with_lines([LinePanel("", "", [line], y_rule=limit, ticks=labels)]))
        return exhibits

    def _rates(self, track: Track) -> Block:
        sizes = [sum(period.n[group] for period in track.periods) for group in range(len(track.groups))]
        shown = sorted(sorted(range(len(sizes)), key=lambda group: -sizes[group])[:_CHART_GROUPS])
        names = [group_label(track.groups[group]) for group in shown]
        rows: list[list[Cell]] = [
            [period.period, *(Interval(period.favorable_rate[group], "percent") for group in shown)]
            for period in track.periods
        ]
        title = f"{favorable_rate(self.adverse).title.capitalize()} by {track.label}"
        footnote = "Only the largest groups are shown; the JSON output has them all." if len(shown) < len(sizes) else ""
        lines = [
            Line.of(name, range(len(rows)), [period.favorable_rate[group] for period in track.periods])
            for name, group in zip(names, shown, strict=True)
        ]
        panel = LinePanel("", "", lines, percent=True, ticks=[period.period for period in track.periods])
        return Table(title, [self.period.capitalize(), *names], rows, footnote).with_lines([panel])


def _alarms_in_words(track: Track, gap: str) -> str:
    if not (alarms := track.alarms(gap)):
        return "no alarm."
    between = next(period for period in track.periods if period.period == alarms[-1]).gaps[gap].between
    return f"alarm in {joined(alarms, 12)}." + (f" In {alarms[-1]}, {spans(between)}." if between else "")
