"""The ways in which Evenhand speaks up: an error, a warning, or a note on a result."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from evenhand.core.text import counted


class InputError(ValueError):
    """The data or the arguments cannot give a trustworthy result. The message names the cause and the fix."""


class EvenhandWarning(UserWarning):
    """A result was produced, with a caveat."""


class RowsWarning(EvenhandWarning):
    """A caveat about some rows. It carries their number, so that the warnings of several batches can be added up."""

    def __init__(self, before: str, n_rows: int, after: str) -> None:
        super().__init__(before, n_rows, after)
        self.before, self.n_rows, self.after = before, n_rows, after

    def __str__(self) -> str:
        return f"{self.before} {counted(self.n_rows, 'row')}{self.after}"


@dataclass(frozen=True)
class Note:
    """A clean-up, exclusion or caveat that travels with a result. ``code`` is stable; ``text`` is not."""

    code: str
    text: str


_RECORD: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


@contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """The text of each `warn` in the block, once, whatever the filters. Those of an inner record are not repeated."""
    texts: list[str] = []
    token = _RECORD.set(texts)
    try:
        yield texts
    finally:
        _RECORD.reset(token)


def warn(text: str | EvenhandWarning) -> None:
    """Issue an `EvenhandWarning` that points at the caller's own code."""
    if (texts := _RECORD.get()) is not None and str(text) not in texts:
        texts.append(str(text))
    package = str(Path(__file__).parents[1])
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, EvenhandWarning, stacklevel=level)
