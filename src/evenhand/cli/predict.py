"""``evenhand predict``."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from evenhand.cli.console import note, say
from evenhand.cli.options import Config, Files, ReadingOptions, Trust
from evenhand.core import InputError, check_destinations, counted, listing, progress_display, quoted


@Parameter(name="*", group=Group("Reasons", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class ReasonOptions:
    reasons: int | None = None
    """Add up to this many columns that most lowered each person's score, with their values and contributions."""
    background: list[Path] = field(default_factory=list)
    """A table of people to compare with, such as the training rows. Boosters and linear models can do without."""
    adverse: Annotated[bool | None, Parameter(negative="--no-adverse")] = None
    """The positive label, or a higher amount, harms, so the reasons are what raised it. By default, as in the model."""
    n_draws: Annotated[int, Parameter(name="--draws")] = 200
    """For a model whose reasons are sampled, the orders of the columns."""


def predict(
    model: Path,
    files: Files,
    /,
    *,
    out: Path,
    explaining: ReasonOptions = ReasonOptions(),
    trust: Trust = None,
    reading: ReadingOptions = ReadingOptions(),
    config: Config = None,
) -> None:
    """Write a table's rows again with a model's `decision` and `score`, its `prediction`, or its repair.

    Parameters
    ----------
    model
        A file from `evenhand fit`, `evenhand prepare` or `evenhand.save`.
    out
        The file to write: .csv, .tsv (plain or .gz), .xlsx, .jsonl or .parquet.
    """
    from evenhand.analysis import score_file
    from evenhand.models import BaseClassifier, BaseRepair, load
    from evenhand.report import Number

    if explaining.reasons is None and explaining != ReasonOptions():
        raise InputError("--background, --adverse and --draws are for reasons. Ask for those, as in --reasons 4.")
    check_destinations([out], [model])
    loaded = load(model, trusted=trust or ())
    with progress_display("Scoring") as advance:
        scored = score_file(
            loaded,
            files,
            out,
            codebook=reading.codebook(),
            options=reading.options,
            progress=advance,
            **vars(explaining),
        )
    for each in scored.notes:
        note(each.text)
    if isinstance(loaded, BaseClassifier):
        undecided = (scored.rows - scored.decided) / scored.rows
        rest = "" if scored.coverage is None else f" and {undecided:.1%} left undecided"
        result = f"{scored.positive / scored.rows:.1%} of them decided {quoted(loaded.positive_)}{rest}"
    elif isinstance(loaded, BaseRepair):
        result = f"with {listing(loaded.repaired_columns_)} repaired"
    else:
        result = (
            f"whose mean prediction is {Number(scored.total / scored.decided if scored.decided else None, 'money')}"
        )
    say(f"Wrote {out}: {counted(scored.rows, 'row')}, {result}.")
