"""``evenhand audit-amounts``."""

from dataclasses import dataclass, field
from typing import Annotated

from cyclopts import Group, Parameter

from evenhand.cli.audit import EXIT_CODES
from evenhand.cli.options import (
    COLUMNS,
    JUDGING,
    OUTPUT,
    Config,
    Controls,
    Files,
    Names,
    OutputOptions,
    ReadingOptions,
    SamplingOptions,
    Switch,
    Values,
    arguments_of,
    numbers_by_name,
    texts_by_name,
)


@Parameter(name="*", group=COLUMNS)
@dataclass(frozen=True, kw_only=True)
class AmountOptions:
    sensitive: Names
    """A column of groups, such as sex. Repeat for more: each is judged alone, then their intersection."""
    amount: str
    """The column of pay, prices or ratings."""
    adverse: Switch = False
    """A higher amount harms the person, as a price does."""
    outcome: str | None = None
    """The column of true values, if the amount is a prediction."""
    controls: Controls = field(default_factory=list)
    """A column of numbers or categories, for the gap that remains among people alike in it. Repeat for more."""
    categorical: Names = field(default_factory=list)
    """A control whose numbers are codes and not amounts. Repeat for more."""
    log: Switch = False
    """Regress the amount's logarithm on the controls, so that their effects are shares."""
    by: Names = field(default_factory=list)
    """Audit each category, job or site too. Repeat for more columns."""
    weight: str | None = None
    """A column that says how many people each row stands for."""
    intersections: Annotated[bool, Parameter(negative="--no-intersections")] = True
    """Also judge the intersection of the sensitive columns."""


@Parameter(name="*", group=Group("Pay", sort_key=1))
@dataclass(frozen=True, kw_only=True)
class PayOptions:
    preset: str | None = None
    """eu-pay, for the pay report of Directive (EU) 2023/970, with --by as the categories of workers."""
    variable_pay: str | None = None
    """The column of bonuses and other variable pay, which is a part of --amount."""
    amount_is_basic: Switch = False
    """--amount is basic pay alone, so add --variable-pay to it."""
    hours: str | None = None
    """The column of hours for which the amount was paid. Every amount is then taken per hour."""
    hide_under: float | None = None
    """Show no figures for a group of fewer people. 5 under the preset."""


@Parameter(name="*", group=JUDGING)
@dataclass(frozen=True, kw_only=True)
class AmountJudging:
    reference: Values = field(default_factory=list)
    """The group to compare the others with, or COLUMN=GROUP. By default, the best-treated."""
    limit: Names = field(default_factory=list)
    """A limit such as mean_gap=0.05, or on median_gap, standardized_difference or adjusted_gap. Repeat for more."""
    confidence: float = 0.95
    """The level of the intervals and tests."""
    min_group_size: float = 30
    """A group of fewer people is marked as small."""
    distributions: Annotated[bool | None, Parameter(negative="--no-distributions")] = None
    """Medians and percentiles. By default, up to ten million rows."""
    about: Annotated[Names, Parameter(group=OUTPUT)] = field(default_factory=list)
    """NAME=TEXT for the report: title, organization, tool, period, author, legend, date or data. Repeat for more."""


def audit_amounts(
    files: Files,
    /,
    *,
    amounts: AmountOptions,
    pay: PayOptions = PayOptions(),
    sampling: SamplingOptions = SamplingOptions(),
    judging: AmountJudging = AmountJudging(),
    reading: ReadingOptions = ReadingOptions(),
    output: OutputOptions = OutputOptions(),
    config: Config = None,
) -> int:
    """Measure how pay, a price or a rating differs between groups, with and without controls."""
    from evenhand import auditing

    output.check(files)
    options = arguments_of(amounts, pay, sampling, judging) | reading.arguments()
    options["limits"] = numbers_by_name(options.pop("limit") or (), "--limit", "mean_gap=0.05")
    options["about"] = texts_by_name(judging.about, "--about", 'title="Pay in 2025"')
    with output.progress("Reading") as advance:
        result = auditing.audit_amounts(files, **options, progress=advance)
    output.deliver(result)
    return EXIT_CODES[result.verdict]
