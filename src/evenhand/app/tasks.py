"""The work that is done in a child process."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from evenhand.app.commands import CommandLine, Option
from evenhand.core import EvenhandWarning, InputError, Progress, command_line, quoted
from evenhand.data import Preview, ReadOptions, preview
from evenhand.report import Reportable

#: The ending of each report, with its name on the page.
FORMATS = {"html": "Web page", "xlsx": "Excel", "md": "Markdown", "json": "JSON"}
OPTIONS_FILE = "options.toml"
#: The choices that change what a file is seen to hold.
READING = ("sheet", "encoding", "column-names", "keep-spellings", "_heading")


def look_at(path: Path, options: Sequence[Option], progress: Progress) -> Preview:
    given = dict(options)
    names = [part.strip() for name, text in options if name == "column-names" for part in text.split(",")]
    with command_line([f"--{name}" for name in READING]):
        reading = ReadOptions(given.get("sheet"), given.get("encoding"), names or None)
        found = preview(path, reading, given.get("_heading"), given.get("keep-spellings") == "true", progress)
    if len(found.columns) < 2:
        raise InputError(
            f"{quoted(given.get('sheet', path.name))} does not look like a table: it has one column, which begins with "
            f"{quoted(found.columns[0].name)}. An audit needs a column of groups, and one of decisions or pay."
        )
    return found


def run_audit(commands: CommandLine, command: str, path: Path, folder: Path, progress: Progress) -> list[str]:
    """Run the options file in the folder on the upload, put each report beside it, and give any warnings."""

    def deliver(result: Reportable) -> None:
        for ending in FORMATS:
            result.write(folder / f"report.{ending}")

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", EvenhandWarning)
        commands.run([command, str(path), "--config", str(folder / OPTIONS_FILE)], deliver, progress)
    return list(dict.fromkeys(str(each.message) for each in caught if issubclass(each.category, EvenhandWarning)))
