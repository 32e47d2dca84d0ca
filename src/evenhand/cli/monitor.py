"""``evenhand monitor``."""

from dataclasses import dataclass

from cyclopts import Parameter

from evenhand.cli.options import (
    COLUMNS,
    Config,
    DecisionOptions,
    Files,
    JudgingOptions,
    OutputOptions,
    ReadingOptions,
    SamplingOptions,
    arguments_of,
)
from evenhand.core import InputError, progress_display


@Parameter(name="*", group=COLUMNS)
@dataclass(frozen=True, kw_only=True)
class Timing:
    time: str
    """The column of dates or timestamps."""
    period: str = "month"
    """day, week, month, quarter or year."""
    since: str | None = None
    """Ignore the periods before the one that holds this date, such as 2026-04-01."""
    until: str | None = None
    """Ignore the period that holds this date, and later ones. Give today's date to judge finished periods only."""
    date_format: str | None = None
    """The pattern of dates that could be read in two ways, such as %d/%m/%Y, or %s for Unix times."""


def monitor(
    files: Files,
    /,
    *,
    decisions: DecisionOptions,
    timing: Timing,
    sampling: SamplingOptions = SamplingOptions(),
    judging: JudgingOptions = JudgingOptions(),
    reading: ReadingOptions = ReadingOptions(),
    output: OutputOptions = OutputOptions(),
    config: Config = None,
) -> int:
    """Follow the gaps in a decision log by period, and exit with 1 on an alarm.

    Alarms allow for repeated looks. Without --limit, any proven gap raises one. With no alarm, it exits with 3
    if the last period before --until has no rows.
    """
    from evenhand import auditing

    output.check(files)
    if len(decisions.decision) > 1:
        raise InputError("The monitor takes one --decision.")
    options = decisions.arguments() | arguments_of(sampling, timing) | judging.arguments() | reading.arguments()
    with progress_display("Reading") as advance:
        result = auditing.monitor(files, **options, progress=advance)
    output.deliver(result)
    return 1 if result.alarm else 3 if result.stale else 0
