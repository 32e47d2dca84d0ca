"""What keeps a small or damaged file from ending in anything but a clear refusal."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from polars.exceptions import PanicException

from evenhand.core import InputError, quoted, visible

#: For a table that is held with all its blanks: the most cells, and the most if under a tenth of them hold a value.
MAX_CELLS, MAX_SPARSE_CELLS = 100_000_000, 5_000_000


def check_extent(what: str, rows: int, columns: int, values: int, advice: str) -> None:
    """Refuse a table whose blanks would take far more memory than its values."""
    if rows * columns > min(max(10 * values, MAX_SPARSE_CELLS), MAX_CELLS):
        raise InputError(
            f"{what} spans {rows:,} rows and {columns:,} columns, and holds {values:,} values. The limit is "
            f"{MAX_CELLS:,} cells, or {MAX_SPARSE_CELLS:,} if under a tenth of them are filled. {advice}"
        )


def file_label(path: Path) -> str:
    """A file's name for an error, with the folders of its partition, since each of those may hold a "0.parquet"."""
    folders = list(takewhile(lambda folder: "=" in folder, reversed(path.parent.parts)))
    return quoted("/".join([*folders[::-1], path.name]))


@contextmanager
def readable_as(kind: str, path: Path, advice: str = "") -> Iterator[None]:
    """A library's parser can fail in any way on damaged bytes. In Rust it can panic, which is no `Exception`."""
    try:
        yield
    except InputError:
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != PanicException.__name__:
            raise
        cause = visible(str(error).partition("\n")[0][:200].rstrip(".")) or type(error).__name__
        raise InputError(f"{file_label(path)} cannot be read as {kind} ({cause}). {advice}".rstrip()) from None
