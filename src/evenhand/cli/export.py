"""``evenhand export``."""

from pathlib import Path

from evenhand.cli.console import note, say
from evenhand.cli.options import Config, ReadingOptions
from evenhand.core import InputError, check_destinations, counted

DIFFERS = 1


def export(
    model: Path,
    /,
    *,
    out: Path,
    rows: list[Path] | None = None,
    reading: ReadingOptions = ReadingOptions(),
    config: Config = None,
) -> int:
    """Write a booster or a linear model in a form that runs without Evenhand. Exit 1 if it decides any row otherwise.

    Parameters
    ----------
    model
        A file from `evenhand fit` or `evenhand.save`.
    out
        The file to write: .onnx, or .txt for LightGBM.
    rows
        A table to check the file on. Repeat for more. By default, made-up rows with values at each split point.
    """
    from evenhand import models
    from evenhand.analysis import read_people

    if reading.missing or reading.merge or reading.bins:
        raise InputError(
            "An export holds the model's own missing values, merges and bins. Give those to `evenhand fit`."
        )
    check_destinations([out], [model])
    loaded, table = models.load(model), None
    if rows:
        table, notes = read_people(loaded, rows, reading.codebook(), reading.options, as_typed=True, outputs=[out])
        for each in notes:
            note(each.text)
    check = models.export(loaded, out, table)
    what = "decision" if isinstance(loaded, models.BaseClassifier) else "prediction"
    found = f"{counted(check.n_differing, f'{what} differs', f'{what}s differ')} from" if check.differing else ""
    checked = counted(check.n_rows, "row" if rows else "made-up row")
    say(f"Wrote {out}. On {checked}, {found or f'every {what} is'} the model's.")
    return DIFFERS if check.differing else 0
