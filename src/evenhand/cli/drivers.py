"""``evenhand drivers``."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from evenhand.cli.options import (
    COLUMNS,
    Config,
    Files,
    Names,
    OutputOptions,
    ReadingOptions,
    SamplingOptions,
    Seed,
    Trust,
    Values,
    arguments_of,
)


@Parameter(name="*", group=COLUMNS)
@dataclass(frozen=True, kw_only=True)
class DriverOptions:
    sensitive: Names
    """A column of groups, such as sex. Repeat for more."""
    reference: Values = field(default_factory=list)
    """The group to compare the others with, or COLUMN=GROUP. By default, the highest."""
    weight: str | None = None
    """A column that says how many people each row stands for."""
    n_draws: Annotated[int | None, Parameter(name="--draws")] = None
    """The sampled orders of the columns, for each group. More give narrower intervals."""
    confidence: float = 0.95
    """The level of the intervals."""
    random_state: Seed = 0
    """Seeds the draws."""


def drivers(
    model: Path,
    files: Files,
    /,
    *,
    options: DriverOptions,
    sampling: SamplingOptions = SamplingOptions(),
    trust: Trust = None,
    reading: ReadingOptions = ReadingOptions(),
    output: OutputOptions = OutputOptions(),
    config: Config = None,
) -> None:
    """Find which columns produce a model's gap in selection rates.

    Parameters
    ----------
    model
        A file from `evenhand fit` or `evenhand.save`.
    """
    from evenhand.analysis import gap_drivers
    from evenhand.core import check_destinations
    from evenhand.models import load

    output.check(files)
    check_destinations(output.destinations, [model])
    output.deliver(
        gap_drivers(load(model, trusted=trust or ()), files, **arguments_of(options, sampling), **reading.arguments())
    )
