"""``evenhand audit``."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

from cyclopts import Parameter

from evenhand.cli.options import (
    COLUMNS,
    FORMS,
    JUDGING,
    Config,
    Controls,
    DecisionOptions,
    Files,
    JudgingOptions,
    Names,
    OutputOptions,
    ReadingOptions,
    SamplingOptions,
    Seed,
    Switch,
    Values,
    WordingOptions,
    arguments_of,
    in_order,
    split_pair,
)
from evenhand.core import InputError

EXIT_CODES = {None: 0, "pass": 0, "fail": 1, "inconclusive": 3}


@Parameter(name="*", group=FORMS)
@dataclass(frozen=True, kw_only=True)
class FormOptions:
    selected: str | None = None
    """In a table of counts, the column of how many were selected."""
    out_of: str | None = None
    """Its column of how many were considered, the selected included."""
    separate_tables: Annotated[bool | None, Parameter(negative="--no-separate-tables")] = None
    """A blank or "All" in a table of counts means every group. By default the counts must show it."""
    stages: Values = field(default_factory=list)
    """The values of --decision in order, where it holds the last stage reached, as in Applied,Screened,Hired."""
    top: int | None = None
    """The best so many, by --score or --rank, are selected. Ties share the places."""
    rank: str | None = None
    """A column of ranks, where 1 is best."""
    each_class: Switch = False
    """For a decision with more than two classes, audit each against the rest."""
    within: Names = field(default_factory=list)
    """The column that names each list, if there are several. Repeat for more."""


@Parameter(name="*", group=JUDGING)
@dataclass(frozen=True, kw_only=True)
class Analyses:
    strata: str | None = None
    """A column to control for, such as job or department."""
    by: Names = field(default_factory=list)
    """Audit each job, site or requisition too. A part that fails, fails the audit. Repeat for more columns."""
    between: Names = field(default_factory=list)
    """A column of two periods, for the change between them; or year=2024,2025 to say which, in order."""
    controls: Controls = field(default_factory=list)
    """A column of numbers or categories, for the gap that remains among people alike in it. Repeat for more."""
    categorical: Names = field(default_factory=list)
    """A control whose numbers are codes and not amounts. Repeat for more."""
    probabilities: Annotated[Values, Parameter(group=COLUMNS)] = field(default_factory=list)
    """Where groups are not known, GROUP=COLUMN of probabilities, or GROUP=rest. --sensitive names the attribute."""
    reference: Values = field(default_factory=list)
    """The group to compare the others with, or COLUMN=GROUP. By default, the highest."""
    preset: str | None = None
    """nyc-ll144, for the tables of New York City's Local Law 144."""
    search: Names = field(default_factory=list)
    """A column in which to look for the worst-off subgroups. Repeat for more."""
    random_state: Seed = 0
    """Seeds the halves of the search."""
    min_group_size: float = 30
    """A rate over fewer people is marked as small."""
    min_share: float | None = None
    """Leave groups under this share of the people out of the gaps."""
    score_details: Annotated[bool | None, Parameter(negative="--no-score-details")] = None
    """AUC, calibration and gaps by threshold. By default, up to ten million rows."""


def audit(
    files: Files,
    /,
    *,
    decisions: DecisionOptions,
    forms: FormOptions = FormOptions(),
    sampling: SamplingOptions = SamplingOptions(),
    judging: JudgingOptions = JudgingOptions(),
    analyses: Analyses = Analyses(),
    reading: ReadingOptions = ReadingOptions(),
    output: OutputOptions = OutputOptions(),
    wording: WordingOptions = WordingOptions(),
    config: Config = None,
) -> int:
    """Measure how decisions differ between groups, with an interval on every figure."""
    from evenhand import auditing

    output.check(files)
    options = (
        decisions.arguments() | arguments_of(forms, sampling, analyses) | judging.arguments() | reading.arguments()
    )
    options |= {"stages": in_order(forms.stages) or None, "between": _periods(analyses.between)}
    if analyses.probabilities:
        pairs = [split_pair(text, "--probabilities", "Black=p_black") for text in analyses.probabilities]
        options["probabilities"] = {group: [column for own, column in pairs if own == group] for group, _ in pairs}
    with output.progress("Reading") as advance:
        result = auditing.audit(files, **options, **wording.arguments(), progress=advance)
    output.deliver(result)
    return EXIT_CODES[result.verdict]


def _periods(texts: Sequence[str]) -> str | dict[str, list[str]] | None:
    """``year``, or ``year=2024,2025``, or that flag once for each value."""
    # A lone text lists no two values, so it is a column's name, whatever signs it holds.
    if len(texts) < 2 and not any("=" in text and "," in text.rpartition("=")[2] for text in texts):
        return texts[0] if texts else None
    columns, values = zip(*(split_pair(text, "--between", "year=2024,2025") for text in texts), strict=True)
    if len(set(columns)) > 1:
        raise InputError("--between takes one column.")
    return {columns[0]: in_order(values)}
