"""``evenhand reproduce``."""

from dataclasses import replace
from pathlib import Path

from evenhand.cli.audit import EXIT_CODES
from evenhand.cli.console import say
from evenhand.cli.options import Names, OutputOptions, Seed, Switch


def reproduce(
    study: str,
    /,
    *,
    full: Switch = False,
    data: Names | None = None,
    random_state: Seed = 0,
    output: OutputOptions = OutputOptions(),
) -> int:
    """Run a published study again, and set its figures beside ours.

    With neither --report nor --json, the report is written to reproduce-STUDY.html. The exit code is 1 if a
    published target is missed, and otherwise 3 if `all` had to leave something out for want of data, or if the
    study has no target.

    Parameters
    ----------
    study
        lectures, compas, fico, covariance, law-school, adafair, or all of those; or faces.
    full
        For adafair, run every baseline on every split. For faces, run every split and the generator.
    data
        One of the study's data sets, such as adult. Repeat for more. By default, all.
    random_state
        Seeds the random splits and the made-up data.
    """
    from evenhand import reproduction

    name = reproduction.study_name(study)
    if not output.report and output.json is None:
        output = replace(output, report=[Path(f"reproduce-{name}.html")])
    output.check([])
    result = reproduction.reproduce(name, full=full, data=data, announce=say, random_state=random_state)
    output.deliver(result)
    return EXIT_CODES[result.verdict]
