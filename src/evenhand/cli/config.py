"""Options from a TOML file.

Keys are the names of the flags. Those at the top apply to whichever command is run, and a table named after a
command adds to them. In ``pyproject.toml`` they all stand under ``[tool.evenhand]``.
"""

import tomllib
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cyclopts import App, ArgumentCollection, Token

from evenhand.cli.options import column_and_gap
from evenhand.core import FLAGS, InputError, column_key, quoted, suggestion

_PYTHON_NAMES = {"file": "files", "data": "files"} | {name.replace("_", "-"): flag for name, flag in FLAGS.items()}
#: The options that name files.
PATHS = ("files", "json", "report", "model", "out")


def config_source(tokens: Sequence[str], commands: Collection[str]) -> Any:
    """What cyclopts calls to fill in the options that the command line left out, if it names a file."""
    for flag, following in zip(tokens, [*tokens[1:], ""], strict=False):
        name, equals, value = flag.partition("=")
        if name == "--config" and (path := value if equals else following):
            return partial(_fill, Path(path), commands)
    return None


def _fill(path: Path, commands: Collection[str], app: App, chain: Sequence[str], arguments: ArgumentCollection) -> None:
    by_name = {name.removeprefix("--").lower(): argument for argument in arguments for name in argument.names}
    by_name.pop("config", None)
    for key, value in options_for(chain[0], read_table(path), commands, path).items():
        if key not in by_name:
            raise InputError(
                f"{quoted(path)} sets {quoted(key)}, which is no option of `evenhand {chain[0]}`."
                f"{suggestion(key, by_name)} Options of one command go under its name, as in [monitor]."
            )
        argument, texts = by_name[key], list(as_typed(value))
        if key in ("limit", "about"):
            # One limit on the command line must not switch the file's other limits off.
            given = {_subject(key, token.value) for token in argument.tokens}
            texts = [text for text in texts if _subject(key, text) not in given]
        elif argument.tokens:
            continue
        for text in texts:
            placed = str(path.parent / Path(text).expanduser()) if key in PATHS and text != "-" else text
            flipped = {"true": "false", "false": "true"}.get(placed, placed) if key.startswith("no-") else placed
            argument.append(Token(keyword=key, value=flipped, source=str(path)))
    named = (Path(token.value) for key in ("json", "report") if key in by_name for token in by_name[key].tokens)
    if any(output.exists() and output.samefile(path) for output in named):
        raise InputError(f"{quoted(path)} is an input and would be overwritten. Choose another name.")


def read_table(path: Path) -> Any:
    """All that the file holds for Evenhand."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {quoted(path)}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{quoted(path)} is not valid TOML in UTF-8: {error}.") from None
    return table["tool"].get("evenhand", {}) if isinstance(table.get("tool"), dict) else table


def options_for(command: str, table: Any, commands: Collection[str], path: Path) -> dict[str, Any]:
    """The options in the table from ``path`` that apply to one command, by their flags."""
    if not isinstance(table, dict) or not isinstance(own := table.get(command, {}), dict):
        raise InputError(f"In {quoted(path)}, the options must be a table, such as [{command}].")
    options: dict[str, Any] = {}
    for key, value in [*((k, v) for k, v in table.items() if k not in commands), *own.items()]:
        name = key.lower().replace("_", "-")
        name = _PYTHON_NAMES.get(name, name)
        is_both = name in ("limit", "about") and isinstance(value, dict) and isinstance(options.get(name), dict)
        options[name] = options[name] | value if is_both else value
    if not options:
        raise InputError(f"{quoted(path)} holds no options for `evenhand {command}`.")
    return options


def as_typed(value: Any) -> Iterator[str]:
    """A value as it would be typed after its flag, once for each time that the flag would be repeated."""
    if isinstance(value, dict):
        yield from (f"{key}={text}" for key, item in value.items() for text in as_typed(item))
    elif isinstance(value, list):
        yield from (text for item in value for text in as_typed(item))
    else:
        yield str(value).lower() if isinstance(value, bool) else str(value)


def _subject(key: str, text: str) -> tuple[str, ...]:
    """What a ``limit`` or an ``about`` gives a value to."""
    parts = column_and_gap(text.rpartition("=")[0]) if key == "limit" else text.split("=")[:1]
    return tuple(column_key(part.replace("-", "_")) for part in parts)
