"""What the page needs of the command line, and the page's choices written as an options file and as a command."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from evenhand.core import Progress, in_a_shell, scoped_values
from evenhand.report import Reportable

#: A flag without its hyphens, and what is typed after it. A switch has "true" or "false".
Option = tuple[str, str]
FILTERS = ("where", "exclude")

# A number that is spelt the same once it has been read.
_BARE_NUMBER = re.compile(r"(0|[1-9][0-9]{0,8})(\.[0-9]{0,3}[1-9])?")


@dataclass(frozen=True)
class Flag:
    name: str
    is_switch: bool
    repeats: bool


class CommandLine(Protocol):
    """The command line stands above this package, so it hands itself in."""

    def flags(self, command: str) -> Mapping[str, Flag]:
        """The command's flags by each of their names, but for those that name a path."""

    def read(self, path: Path, preferred: str) -> tuple[str, list[Option], list[str]]:
        """The audit that an options file is for, its options, and its keys that are for paths or other commands."""

    def typed(self, command: str, arguments: Mapping[str, Any]) -> list[Option]:
        """Arguments in Python, as they would be typed."""

    def run(self, tokens: Sequence[str], deliver: Callable[[Reportable], None], progress: Progress) -> None:
        """Run a command, which then writes and prints nothing itself."""


@dataclass(frozen=True)
class Invocation:
    """One audit of one file, which is named without its folder."""

    command: str
    file_name: str
    options: Sequence[Option]
    flags: Mapping[str, Flag]

    def options_file(self) -> str:
        texts = defaultdict(list)
        for name, text in self.options:
            texts[name].append(text)
        lines = [
            "# Options for Evenhand. Load them on the page of `evenhand app`, or put this file beside the data and run",
            f"#     evenhand {self.command} --config THIS_FILE --report report.html",
            "",
            f"[{self.command}]",
            f"files = [{_string(self._path)}]",
            *(f"{name} = {_value(self.flags[name], own)}" for name, own in texts.items()),
        ]
        return "\n".join(lines) + "\n"

    def command_line(self) -> str:
        words = ["evenhand", self.command, in_a_shell(self._path)]
        for name, text in self.options:
            if not self.flags[name].is_switch:
                # After a space, a value that begins with a hyphen would be read as a flag.
                words.append(f"--{name}{'=' if text.startswith('-') else ' '}{in_a_shell(text)}")
            else:
                words.append(f"--{name}" if text == "true" else f"--{name}={in_a_shell(text)}")
        return " ".join([*words, "--report report.html"])

    @property
    def _path(self) -> str:
        return f"./{self.file_name}" if self.file_name.startswith(("-", "~")) else self.file_name


def in_column(flag: str, column: str, text: str) -> str:
    """``COLUMN=TEXT``. A filter ends the column's name at the first "=", but finds it by its wide form too."""
    name = column.replace("=", "\N{FULLWIDTH EQUALS SIGN}") if flag in FILTERS else column
    return f"{name}={text}"


def after_name(name: str, text: str) -> str | None:
    """The rest of ``NAME=TEXT``, or None if the text is about something else."""
    [(scope, rest)] = scoped_values(text, [name], "")
    return None if scope is None else str(rest)


def _value(flag: Flag, texts: Sequence[str]) -> str:
    if flag.repeats or len(texts) > 1:
        return f"[{', '.join(map(_string, texts))}]"
    is_bare = texts[0] in ("true", "false") if flag.is_switch else _BARE_NUMBER.fullmatch(texts[0])
    return texts[0] if is_bare else _string(texts[0])


def _string(text: str) -> str:
    """TOML's strings are JSON's, except that DEL must be escaped."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
