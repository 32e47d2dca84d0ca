"""What a result was computed from, so that someone else can check it."""

import hashlib
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from evenhand.core import InputFile, __version__
from evenhand.data import Rows
from evenhand.report.document import Bullets, Section, Table
from evenhand.report.numbers import Number

# Larger inputs are hashed only when a report asks, since that would slow an audit that needs no report.
_HASH_AT_ONCE_BYTES = 16_000_000

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def records_settings(*inputs: str) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Make a public function's result list the arguments of the call, but for its data, callbacks and ``inputs``.

    A setting that the function puts in the provenance itself, such as a default that it worked out, stands.
    """

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @wraps(function)
        def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            result: Any = function(*args, **kwargs)
            given = inspect.signature(function).bind(*args, **kwargs)
            given.apply_defaults()
            hidden = ("data", "progress", "announce", *inputs)
            settings = {name: _as_json(value) for name, value in given.arguments.items() if name not in hidden}
            result.provenance._settings = settings | result.provenance._settings
            return result

        return call

    return decorate


class Provenance:
    """The input files, the settings that were given, and the version. ``origin`` names the input in words."""

    def __init__(
        self, inputs: Sequence[InputFile], settings: Mapping[str, Any] | None = None, origin: str = ""
    ) -> None:
        self._inputs = list(inputs)
        self.paths = paths = [file.path.resolve() for file in inputs]
        self.origin = origin or (f"{len(paths):,} files" if len(paths) > 1 else paths[0].name if paths else "a frame")
        self._settings = _as_json(settings or {})
        self.created = datetime.now(UTC).isoformat(timespec="seconds")
        if sum(file.size for file in inputs) <= _HASH_AT_ONCE_BYTES:
            self.files  # noqa: B018

    @property
    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in self._settings.items() if value is not None}

    @cached_property
    def files(self) -> list[dict[str, Any]]:
        """Each file's name, size and SHA-256. The checksum is None if the file has changed since it was read."""
        files = []
        root = Path(os.path.commonpath([path.parent for path in self.paths])) if self.paths else Path()
        for path, file in zip(self.paths, self._inputs, strict=True):
            checksum = None
            if file.is_unchanged():
                with path.open("rb") as stream:
                    checksum = hashlib.file_digest(stream, "sha256").hexdigest()
            checksum = checksum if file.is_unchanged() else None
            files.append({"name": path.relative_to(root).as_posix(), "bytes": file.size, "sha256": checksum})
        return files

    def to_dict(self) -> dict[str, Any]:
        return {"version": __version__, "created": self.created, "files": self.files, "settings": self.settings}

    def section(self) -> Section:
        """The record that closes a report."""
        rows = [["Software", f"Evenhand {__version__}"], ["Run at", self.created]]
        for file in self.files:
            checksum = file["sha256"] or "not known, since the file changed after it was read"
            rows.append(["Input", f"{file['name']}, {file['bytes']:,} bytes, SHA-256 {checksum}"])
        if not self.files:
            rows.append(["Input", f"{self.origin}; no file, so no checksum"])
        settings = [settings_table(self.settings)] if self.settings else []
        return Section("Record", [Table("Source", ["Item", "Value"], rows), *settings], appendix=True)


def settings_table(settings: Mapping[str, Any]) -> Table:
    return Table("Settings", ["Setting", "Value"], [[name, _as_words(value)] for name, value in settings.items()])


def left_out(rows: Rows, notes: Sequence[str]) -> Section:
    """The account of every row, and of every clean-up."""
    counts = {"Read": rows.read, "Used": rows.used}
    counts |= {f"Left out: {reason.replace('_', ' ')}": count for reason, count in rows.excluded.items()}
    table = Table("Rows", ["Rows", "Count"], [[name, Number(count, "count")] for name, count in counts.items()])
    cleaned = Bullets(notes or ["Nothing needed cleaning up."])
    return Section("What was left out or cleaned up", [table, cleaned], appendix=True)


def _as_json(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, Mapping):
        return {str(key): _as_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    return value if isinstance(value, str | int | float | None) and value == value else str(value)


def _as_words(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key} = {_as_words(item)}" for key, item in value.items())
    if isinstance(value, list):
        return ", ".join(map(_as_words, value))
    return f"{value:.15g}" if isinstance(value, float) else str(value)
