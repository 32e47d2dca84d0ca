"""The groups of options that several commands share."""

import ast
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter, validators

from evenhand.cli.console import emit, note, say, show
from evenhand.core import InputError, Progress, check_destinations, progress_display, quoted

if TYPE_CHECKING:
    from evenhand.data import Codebook, OutcomeKind, ReadOptions, TrainingSet
    from evenhand.report import Reportable

#: Values from the data, which may begin with a hyphen.
Values = Annotated[list[str], Parameter(allow_leading_hyphen=True, show_default=False)]
Switch = Annotated[bool, Parameter(show_default=False)]
Seed = Annotated[int, Parameter(name="--seed", validator=validators.Number(gte=0, lt=2**31))]
Names = Annotated[list[str], Parameter(show_default=False)]
Trust = Annotated[
    list[str] | None, Parameter(help="A type in the model's wrapped estimator to load, though it could run code.")
]
Controls = Annotated[list[str], Parameter(name=["--controls", "--control"], show_default=False)]
Files = Annotated[list[Path], Parameter(help="CSV, TSV, Excel, JSON Lines or Parquet files, or folders of them.")]

_TITLES = ("Columns", "Counts, funnels and shortlists", "How the rows were drawn", "Judging", "Reading files", "Output")
COLUMNS, FORMS, DRAWING, JUDGING, READING, OUTPUT = (Group(name, sort_key=n) for n, name in enumerate(_TITLES))
#: Read by `evenhand.cli.config` before the command runs.
Config = Annotated[Path | None, Parameter(group=READING, help="A TOML file of options. The command line wins over it.")]


@Parameter(name="*", group=READING)
@dataclass(frozen=True, kw_only=True)
class ReadingOptions:
    missing: Values = field(default_factory=list)
    """A value that means unknown, such as "Decline to state", or COLUMN=VALUE. Repeat for more."""
    merge: Values = field(default_factory=list)
    """Count a value as another group, as in F=Female, or COLUMN=VALUE=GROUP. Repeat for more."""
    bins: Names = field(default_factory=list)
    """Cut a numeric column into groups, as in age=40 or age=25,40."""
    where: Values = field(default_factory=list)
    """Keep only the rows with COLUMN=VALUE. Repeat it for more values of one column, or for more columns."""
    exclude: Values = field(default_factory=list)
    """Leave out the rows with COLUMN=VALUE. Repeat for more."""
    keep_rows: Switch = False
    """Every row is a person and every value a group, even one that looks like a total or a blank."""
    keep_spellings: Switch = False
    """Values that differ only in case or typography stay apart."""
    column_names: Names = field(default_factory=list)
    """For a file with no header, a name for each column in order, as in sex,age,hired."""
    sheet: str | None = None
    """The sheet of a workbook."""
    encoding: str | None = None
    """The encoding of text files, if not UTF-8."""
    decimal: str | None = None
    """The decimal mark, "." or ",", where the numbers could be read both ways."""

    @property
    def options(self) -> "ReadOptions":
        from evenhand.data import ReadOptions

        return ReadOptions(self.sheet, self.encoding, self.arguments()["column_names"])

    @property
    def cuts(self) -> dict[str, list[float]]:
        cuts: dict[str, list[float]] = {}
        for text in self.bins:
            column, edges = split_pair(text, "--bins", "age=40 or age=25,40")
            if re.search(r"\d,0\d\d(?!\d)", edges):
                raise InputError(f"In --bins {quoted(text)}, a comma separates edges. Write thousands without one.")
            cuts.setdefault(column, []).extend(_number(edge, "--bins") for edge in edges.split(","))
        return cuts

    @property
    def merges(self) -> dict[str, str]:
        pairs = {split_pair(text, "--merge", "F=Female") for text in self.merge}
        if len(merges := dict(sorted(pairs))) < len(pairs):
            raise InputError("--merge gives one value two groups. Give each value its final group.")
        return merges

    def codebook(self, **roles: Any) -> "Codebook":
        from evenhand.data import Codebook

        of_files = ("sheet", "encoding", "column_names")
        return Codebook(**roles, **{name: value for name, value in self.arguments().items() if name not in of_files})

    def arguments(self) -> dict[str, Any]:
        parsed = {
            "merge": self.merges,
            "bins": self.cuts,
            "where": _values_by_column(self.where, "--where"),
            "exclude": _values_by_column(self.exclude, "--exclude"),
            "column_names": in_order(self.column_names),
        }
        return arguments_of(self) | {name: value or None for name, value in parsed.items()}


@Parameter(name="*", group=DRAWING)
@dataclass(frozen=True, kw_only=True)
class SamplingOptions:
    cluster: str | None = None
    """A column whose rows are not independent where they share a value, such as a job advert or a customer."""
    weight_kind: Literal["count", "survey"] | None = None
    """Whether a weight is how many people a row is, or how many it represents."""
    survey_strata: str | None = None
    """The column of a survey's strata, within which clusters are numbered."""


@Parameter(name="*", group=DRAWING)
@dataclass(frozen=True, kw_only=True)
class SplitOptions(SamplingOptions):
    time: str | None = None
    """A column of dates, or of numbers such as years. The latest rows are then the ones tested on."""
    date_format: str | None = None
    """The pattern of those dates, such as %d/%m/%Y, where it is not plain."""


@Parameter(name="*", group=COLUMNS)
@dataclass(frozen=True, kw_only=True)
class DecisionOptions:
    sensitive: Names
    """A column of groups, such as sex. Repeat for more: each is judged alone, then their intersection."""
    decision: Names = field(default_factory=list)
    """The column of decisions. Give this, or --score. In an audit, repeat it for the steps of a funnel."""
    score: str | None = None
    """A column of scores. A decision is positive where the score is at least --threshold."""
    threshold: float | None = None
    """The lowest score that is a positive decision."""
    outcome: str | None = None
    """The column of true outcomes, for error rates."""
    positive: Values = field(default_factory=list)
    """A value that counts as positive, in either column. Not needed for 0/1, true/false or yes/no."""
    adverse: Switch = False
    """A positive decision harms the person, as a risk flag does."""
    weight: str | None = None
    """A column that says how many people each row stands for."""
    person: Annotated[str | None, Parameter(group=DRAWING)] = None
    """A column of IDs. Each person counts once, with a positive decision if any of their rows has one."""
    blank_is_negative: Switch = False
    """Count a blank decision as negative, instead of leaving its row out."""
    two_or_more: Annotated[Switch, Parameter(group=READING)] = False
    """Count answers with several values, such as "Asian; White", as one group."""
    intersections: Annotated[bool, Parameter(negative="--no-intersections")] = True
    """Also judge the intersection of the sensitive columns."""

    def arguments(self) -> dict[str, Any]:
        return arguments_of(self) | {"decision": self.decision[0] if len(self.decision) == 1 else self.decision or None}


@Parameter(name="*", group=COLUMNS)
@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    outcome: str
    """The column to predict. It has two values, unless the method is for amounts."""
    sensitive: Names
    """The column of groups. Repeat it for several."""
    positive: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """The positive outcome. By default 1, true or yes, and otherwise the value that sorts last."""
    drop: Names = field(default_factory=list)
    """A column not to learn from. Repeat for more."""
    categorical: Names = field(default_factory=list)
    """A column whose numbers are codes and not amounts. Repeat for more."""
    learn_from: Names = field(default_factory=list)
    """A column that is a feature, although it looks like an ID, a name or a date. Repeat for more."""
    weight: str | None = None
    """A column that says how many people each row stands for."""

    def read(
        self,
        files: Sequence[Path],
        reading: ReadingOptions,
        carry: Sequence[str] = (),
        split: SplitOptions | None = None,
        outcome_kind: "OutcomeKind" = "labels",
        keep_unknown_groups: bool = False,
    ) -> "TrainingSet":
        """The table, with each clean-up said aloud. ``split`` is for a command that holds rows out."""
        from evenhand.data import read_training_set

        drawing = {} if split is None else arguments_of(split)
        timing = {name: drawing.pop(name, None) for name in ("time", "date_format")}
        codebook = reading.codebook(
            **drawing,
            sensitive=self.sensitive,
            outcome=self.outcome,
            positive=self.positive,
            weight=self.weight,
            categorical=self.categorical,
        )
        with progress_display("Reading") as advance:
            table = read_training_set(
                files,
                codebook,
                reading.options,
                outcome_kind=outcome_kind,
                drop=self.drop,
                learn_from=self.learn_from,
                carry=carry,
                keep_unknown_groups=keep_unknown_groups,
                to_split=split is not None,
                **timing,
                progress=advance,
            )
        for each in table.notes:
            note(each.text)
        return table


@Parameter(name="*", group=JUDGING)
@dataclass(frozen=True, kw_only=True)
class JudgingOptions:
    limit: Names = field(default_factory=list)
    """A limit on a gap, such as impact_ratio=0.8 or equalized_odds=0.05. Repeat for more."""
    confidence: float = 0.95
    """The level of the intervals and tests."""

    def arguments(self) -> dict[str, Any]:
        return {"limits": numbers_by_name(self.limit, "--limit", "impact_ratio=0.8"), "confidence": self.confidence}


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    report: Annotated[list[Path], Parameter(show_default=False)] = field(default_factory=list)
    """Write a report: .html, .md, .xlsx, or .json with the input's checksum. Repeat for more."""
    json: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    """Write the figures as JSON to this file. With -, print them alone."""
    details: Switch = False
    """Print the full report, and not only its summary."""

    @property
    def destinations(self) -> list[Path | str]:
        """The files that `deliver` writes."""
        return [*self.report, *([] if self.json in (None, "-") else [str(self.json)])]

    def check(self, inputs: Sequence[Path], others: Sequence[Path] = ()) -> None:
        """Refuse, before any work, what could not be written. ``others`` are the command's other outputs."""
        from evenhand.data import locate
        from evenhand.report import check_report_format

        if self.json is not None and self.json.startswith("--"):
            raise InputError(f"--json needs a file name, or - for the screen; got {quoted(self.json)}.")
        for path in self.report:
            check_report_format(path)
        check_destinations([*self.destinations, *others], locate(inputs)[0] if inputs else ())

    def progress(self, doing: str) -> AbstractContextManager[Progress]:
        return progress_display(doing)

    def deliver(self, result: "Reportable") -> None:
        """Write the files, then print."""
        for path in self.report:
            result.write(path)
        if self.json not in (None, "-"):
            result.to_json(self.json)
        summary = result.summary()
        if self.json == "-":
            emit(result.to_json())
            for text in summary.notes:
                note(text)
        else:
            show(result.document() if self.details else summary)
        for written in self.destinations:
            say(f"Wrote {written}")


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class WordingOptions:
    called: str | None = None
    """Your words for a positive decision, to follow "were", such as hired or "laid off"."""
    about: Names = field(default_factory=list)
    """NAME=TEXT for the report: title, organization, tool, period, author, legend, date, distribution_date, data
    (its source and nature) or justification (for leaving out small groups). Repeat for more."""

    def arguments(self) -> dict[str, Any]:
        return {"called": self.called, "about": texts_by_name(self.about, "--about", 'title="Hiring in 2025"')}


def arguments_of(*groups: Any) -> dict[str, Any]:
    """Groups of options whose fields are named as the arguments in Python. A repeated flag that is absent is None."""
    return {name: None if value == [] else value for group in groups for name, value in vars(group).items()}


def in_order(texts: Sequence[str]) -> list[str]:
    """The values of a flag that is repeated, or given once with commas."""
    return [text.strip() for text in (texts[0].split(",") if len(texts) == 1 else texts)]


def model_settings(texts: Sequence[str]) -> dict[str, Any]:
    """The ``name=value`` pairs of --set."""
    pairs = (split_pair(text, "--set", "n_estimators=100") for text in texts)
    settings = {name.replace("-", "_"): _literal(value) for name, value in pairs}
    # The table is read and the model is audited by the flags, which a setting would contradict.
    if flags := [name for name in ("sensitive", "positive", "adverse", "cluster", "weight_kind") if name in settings]:
        raise InputError(f"{flags[0]} cannot be given with --set. Use --{flags[0].replace('_', '-')}.")
    return settings


def split_pair(text: str, flag: str, example: str) -> tuple[str, str]:
    """``name=value``, where only the name may hold an equals sign."""
    name, _, value = (part.strip() for part in text.rpartition("="))
    if not name or not value:
        raise InputError(f"{flag} takes NAME=VALUE, such as {example}; got {quoted(text)}.")
    return name, value


def texts_by_name(texts: Sequence[str], flag: str, example: str) -> dict[str, str] | None:
    """The ``name=text`` pairs of a repeated flag, where the text may hold an equals sign."""
    pairs = [text.partition("=") for text in texts]
    if lone := [name for name, equals, _ in pairs if not equals]:
        raise InputError(f"{flag} takes NAME=TEXT, such as {example}; got {quoted(lone[0])}.")
    if len(named := {name.strip(): text for name, _, text in pairs}) < len(pairs):
        raise InputError(f"{flag} gives one name twice. Give one text for each.")
    return named or None


def numbers_by_name(texts: Sequence[str], flag: str, example: str) -> dict[str, float] | None:
    """The ``name=number`` pairs of a repeated flag, or None if there are none."""
    numbers = {name: _number(value, flag) for name, value in (split_pair(text, flag, example) for text in texts)}
    if len(numbers) < len(texts):
        raise InputError(f"{flag} gives one name twice. Give one number for each.")
    return numbers or None


def limits_by_column(texts: Sequence[str]) -> dict[str, Any] | None:
    """``gap=number`` for every attribute, or ``column:gap=number`` for one, as a model's ``limits``."""
    found: dict[str, dict[str, float]] = {}
    for text in texts:
        name, number = split_pair(text, "--limit", "demographic_parity=0.05 or sex:demographic_parity=0.05")
        column, gap = column_and_gap(name)
        if gap in found.setdefault(column, {}):
            raise InputError("--limit gives one name twice. Give one number for each.")
        found[column][gap] = _number(number, "--limit")
    if "" in found and len(found) > 1:
        raise InputError(
            "Name a column in every --limit, as in sex:demographic_parity=0.05, or in none. For a limit on several "
            "columns, repeat it for each."
        )
    return found.get("", found) or None


def column_and_gap(name: str) -> tuple[str, str]:
    """The column is blank if none is named. A table of tables in an options file comes with an equals sign."""
    cut = max(name.rfind(":"), name.rfind("="))
    return name[: max(cut, 0)].strip(), name[cut + 1 :].strip()


def _values_by_column(texts: Sequence[str], flag: str) -> dict[str, list[str]]:
    """``column=value``, where the value may hold an equals sign, as in income=>=50K, or be blank."""
    values: dict[str, list[str]] = {}
    for text in texts:
        column, equals, value = text.partition("=")
        if not (equals and column.strip()):
            raise InputError(f"{flag} takes COLUMN=VALUE, such as site=Leeds; got {quoted(text)}.")
        values.setdefault(column.strip(), []).append(value)
    return values


def _number(text: str, flag: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{flag} needs a plain number such as 0.8 or 40; got {quoted(text)}.") from None


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval({"true": "True", "false": "False", "none": "None"}.get(text.lower(), text))
    except (ValueError, SyntaxError):
        return text
