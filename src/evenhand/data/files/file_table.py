"""One or more files, read as one table."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path

import polars as pl
from narwhals.exceptions import ComputeError

from evenhand.core import (
    InputError,
    InputFile,
    Note,
    PathLike,
    Progress,
    argument_name,
    column_key,
    joined,
    visible,
)
from evenhand.data.codebook import Codebook
from evenhand.data.files.chunks import Chunk, Purpose
from evenhand.data.files.formats import file_format, open_file
from evenhand.data.files.guards import file_label
from evenhand.data.files.header import find_copies
from evenhand.data.files.locating import Located, about_copies, find_tables
from evenhand.data.files.options import ReadOptions
from evenhand.data.files.sheet_rows import SheetRows
from evenhand.data.files.sheets import ReadRequest, Sheet
from evenhand.data.filters import RowFilter
from evenhand.data.numbers import DecimalMark, NumberStyle


class FileTable:
    """Files that hold the codebook's columns and any others that are ``named``, read afresh on each pass.

    After a whole pass, ``notes`` lists the clean-ups and ``left_out`` counts the rows that were set aside.
    ``progress`` counts bytes.
    """

    def __init__(
        self,
        sources: Sequence[PathLike],
        codebook: Codebook,
        options: ReadOptions | None = None,
        purpose: Purpose = "count",
        named: Sequence[str] = (),
        progress: Progress | None = None,
    ) -> None:
        tables, self._folder_notes = find_tables(sources)
        self._tables = [(table, list(map(InputFile.at, table.files))) for table in tables]
        self.paths = [file for _, files in self._tables for file in files]
        with reading(self.paths):
            self._folder_notes += about_copies(tables)
        #: After a pass, the columns that folders supplied. They are text, whatever the format.
        self.partitions: set[str] = set()
        self.notes: list[Note] = []
        self.left_out: Counter[str] = Counter()
        self._codebook, self._options, self._purpose = codebook, options or ReadOptions(), purpose
        self._used = list(dict.fromkeys([*codebook.columns, *named]))
        self._progress = progress or (lambda done, total: None)
        self._first: tuple[list[str], Chunk] | None = None
        self._styles: dict[str, NumberStyle] = {}
        if self._options.sheet is not None and "workbook" not in (file_format(file.path) for file in self.paths):
            raise InputError(f"{argument_name('sheet')} is for Excel workbooks, and none was given.")

    def chunks(self) -> Iterator[Chunk]:
        """The people in every file, in order."""
        self.notes, self.left_out = list(self._folder_notes), Counter()
        row_filter = RowFilter(self._codebook)
        total, done = sum(file.size for file in self.paths), 0
        for table, files in self._tables:
            size = sum(file.size for file in files)
            with reading(files):
                for chunk, share in self._file_chunks(table, files[0].path, row_filter):
                    yield chunk
                    self._progress(done + int(share * size), total)
            done += size
        row_filter.check()

    def decimal_mark(self, name: str, text: pl.Series, remembered: DecimalMark | None = None) -> DecimalMark | None:
        """The mark for this part of a named column. It is decided once, for all the files."""

        def all_parts() -> Iterator[pl.Series]:
            again = copy(self)
            again._progress = lambda done, total: None
            return (part for chunk in again.chunks() if (part := chunk.text(name)) is not None)

        style = self._styles.setdefault(name, NumberStyle(name, self._codebook.decimal_in(name), remembered))
        return style.settle(text, all_parts)

    def doubts_point(self, name: str) -> bool:
        """After `decimal_mark`, whether the column's points may divide thousands."""
        return self._styles[name].doubt_point

    def first_rows(self, is_wanted: Callable[[str], bool], n_rows: int) -> tuple[list[str], pl.DataFrame | None]:
        """Once a pass has begun, a look at the first file: the names of the columns that are wanted, and their rows."""
        header, chunk = self._first or ([], None)
        if chunk is None or not (wanted := [at for at, name in enumerate(header) if is_wanted(name)]):
            return [], None
        with reading(self.paths[:1]):
            rows = chunk.frame.head(n_rows)
            if self._codebook.filtered:
                rows = rows.filter(RowFilter(self._codebook).reasons(rows, chunk.column).is_null())
            return [header[at] for at in wanted], rows.select(pl.nth(at).alias(f"p{at}") for at in wanted).collect()

    def _file_chunks(self, table: Located, path: Path, row_filter: RowFilter) -> Iterator[tuple[Chunk, float]]:
        named = list(dict.fromkeys([*self._used, *self._codebook.filtered]))
        partitions = table.partitions(named)
        own = [name for name in named if column_key(name) not in map(column_key, partitions)]
        if table.delta is None:
            opened = open_file(path, ReadRequest(own, self._options, self._codebook, self._purpose, named))
        else:
            opened, path = table.delta, table.path.absolute()
        header = opened.header if isinstance(opened, Sheet) else opened.collect_schema().names()
        # A folder never overrides a column, and gives none to a file that is empty.
        keys = set(map(column_key, header))
        partitions = {name: value for name, value in partitions.items() if keys and column_key(name) not in keys}
        if self._codebook.may_have_margins and len(self._tables) > 1:
            # Each file may be the table of some of the columns of groups.
            absent = [name for name in own if name in self._codebook.sensitive and column_key(name) not in keys]
            partitions |= dict.fromkeys(absent if len(absent) < len(self._codebook.sensitive) else ())
        self.partitions.update(partitions)
        header = [*header, *partitions]
        if self._purpose == "count":
            self._codebook.check_markers(header)
        if isinstance(opened, Sheet):
            rows = SheetRows(opened, path, self._used, self._codebook, self._purpose, partitions)
            for part in rows.chunks(row_filter):
                self._first = self._first or (None if rows.first is None else (header, rows.first))
                yield part
            self.notes += rows.notes
            self.left_out += rows.left_out
            return
        opened = opened.with_columns(pl.lit(value, pl.String).alias(name) for name, value in partitions.items())
        chunk = Chunk(opened, {name: header[int(find_copies(name, header, path)[0])] for name in named})
        self._first = self._first or (header, chunk)
        if self._codebook.filtered:
            reason = row_filter.reasons(opened, chunk.column)
            self.left_out += Counter(dict(opened.group_by(reason).len().drop_nulls().collect().rows()))
            chunk = replace(chunk, frame=opened.filter(reason.is_null()))
        yield chunk, 1


@contextmanager
def reading(files: Sequence[InputFile]) -> Iterator[None]:
    """Report files that cannot be read, or that change meanwhile, as bad input."""
    what = joined((file_label(file.path) for file in files), 3)
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {what}: {error.strerror or visible(str(error))}.") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ComputeError) as error:
        raise InputError(f"Cannot read {what}: {visible(str(error).splitlines()[0][:200])}") from None
    except InputError:
        _check_unchanged(files)
        raise
    _check_unchanged(files)


def _check_unchanged(files: Sequence[InputFile]) -> None:
    if changed := [file_label(file.path) for file in files if not file.is_unchanged()]:
        raise InputError(f"{joined(changed, 3)} changed while it was being read. Run again on a finished copy.")
