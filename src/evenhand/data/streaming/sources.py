"""Files and frames of any engine, behind one interface."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import narwhals.stable.v2 as nw
import polars as pl

from evenhand.core import InputError, InputFile, Note, Progress, as_text, find_column, quoted
from evenhand.data.arrays import as_table
from evenhand.data.codebook import Codebook
from evenhand.data.files import REPEATS, Chunk, FileTable, ReadOptions, paths_in
from evenhand.data.filters import filtered_frame
from evenhand.data.numbers import may_group_by_points, read_numbers
from evenhand.data.table import DataTable

Frame = nw.DataFrame[Any] | nw.LazyFrame[Any]

# Files whose text takes less memory than this are read once, however many passes are made.
_CACHE_BYTES = 150_000_000


@dataclass(frozen=True)
class Input:
    """A column to read: as it is or, if ``numeric``, as numbers with the values in ``missing`` left out."""

    column: str
    numeric: bool = False
    missing: tuple[object, ...] = ()
    #: See `read_numbers`.
    percent: bool = False


class Rowset(Protocol):
    """Rows to count, a part at a time."""

    @property
    def paths(self) -> list[InputFile]: ...

    @property
    def left_out(self) -> dict[str, int]: ...

    def frames(self, inputs: Sequence[Input]) -> Iterator[Frame]: ...


class FileSource:
    """Users' files, through the one reader."""

    def __init__(self, table: FileTable) -> None:
        self._table = table
        self.paths = table.paths
        self.origin = ""
        self._cache: list[Chunk] | None = None

    @property
    def left_out(self) -> dict[str, int]:
        """After a pass, the rows that did not reach it."""
        return dict(self._table.left_out)

    @property
    def notes(self) -> list[Note]:
        return self._table.notes

    def frames(self, inputs: Sequence[Input]) -> Iterator[Frame]:
        """The inputs as columns ``c0``, ``c1``, ..., a part of the rows at a time, and maybe their `REPEATS`."""
        for chunk in self._cache or self._read():
            columns = [self._column(chunk, wanted).alias(f"c{n}") for n, wanted in enumerate(inputs)]
            selected = chunk.frame.select(*columns, *([REPEATS] if chunk.is_counted else []))
            yield nw.from_native(selected)

    def first_rows(self, is_wanted: Callable[[str], bool], n_rows: int) -> tuple[list[str], Frame | None]:
        """Those of the table's columns that are wanted, with their names."""
        names, rows = self._table.first_rows(is_wanted, n_rows)
        return names, None if rows is None else nw.from_native(rows)

    def _column(self, chunk: Chunk, wanted: Input) -> pl.Expr:
        if not wanted.numeric or (text := chunk.text(wanted.column)) is None:
            return chunk.column(wanted.column)
        mark = self._table.decimal_mark(wanted.column, text)
        doubt_point = chunk.doubt_point or self._table.doubts_point(wanted.column)
        return pl.lit(read_numbers(text, wanted.column, mark, wanted.missing, doubt_point, wanted.percent))

    def _read(self) -> Iterator[Chunk]:
        kept: list[Chunk] = []
        size = 0.0
        for chunk in self._table.chunks():
            if not chunk.typed:
                cells = chunk.frame.collect()
                # polars' estimate leaves out the 16 bytes that it holds for each cell of text.
                size += cells.estimated_size() + 16 * cells.height * cells.width
            kept = [*kept, chunk] if size < _CACHE_BYTES else []
            yield chunk
        self._cache = kept


class FrameSource:
    """A frame of any engine that narwhals knows. The rows stay where they are."""

    def __init__(self, data: Any, codebook: Codebook) -> None:
        self._codebook = codebook
        try:
            self._frame: Frame = nw.from_native(data)
        except TypeError:
            raise InputError(
                "The data must be a path, or a pandas, polars, pyarrow, DuckDB, Dask or Spark frame; "
                f"got a {type(data).__name__}."
            ) from None
        except nw.exceptions.DuplicateError:
            raise InputError("The data has two columns with the same name. Rename one of them.") from None
        names = list(self._frame.columns)
        codebook.check_markers(names)
        found = {column: find_column(column, names) for column in (*codebook.columns, *codebook.filtered)}
        self._names = {column: f"p{n}" for n, column in enumerate(found)}
        self.paths: list[InputFile] = []
        self.notes: list[Note] = []
        self.origin = f"a {self._frame.implementation} frame"
        self._whole, self._found = self._frame, found
        self._frame, self.left_out = filtered_frame(self._select(list(found.values())), self._names, codebook)

    def frames(self, inputs: Sequence[Input]) -> Iterator[Frame]:
        """The inputs as columns ``c0``, ``c1``, ..."""
        frame = self._frame.select(nw.col(self._names[i.column]).alias(f"c{n}") for n, i in enumerate(inputs))
        schema = frame.collect_schema()
        for n, wanted in enumerate(inputs):
            dtype = schema[f"c{n}"]
            if wanted.numeric and not (dtype.is_numeric() or dtype == nw.Boolean):
                frame = _with_numbers(frame, f"c{n}", wanted, self._codebook.decimal_in(wanted.column))
        yield frame

    def first_rows(self, is_wanted: Callable[[str], bool], n_rows: int) -> tuple[list[str], Frame | None]:
        """Those of the table's columns that are wanted, with their names."""
        if not (names := [name for name in self._whole.columns if isinstance(name, str) and is_wanted(name)]):
            return [], None
        filtered = {name: f"p{n}" for n, name in enumerate(self._codebook.filtered, len(names))}
        frame = self._select([*names, *(self._found[name] for name in filtered)])
        return names, filtered_frame(frame, filtered, self._codebook)[0].select(frame.columns[: len(names)]).head(
            n_rows
        )

    def in_memory(self) -> DataTable:
        """The codebook's columns, for the rows that pass its filters."""
        frame = self._frame.collect() if isinstance(self._frame, nw.LazyFrame) else self._frame
        return as_table(frame.select(list(self._names.values())).to_native()).renamed(list(self._names))

    def _select(self, columns: Sequence[str]) -> Frame:
        """As ``p0``, ``p1``, ... Engines read some names as patterns, paths or SQL, so each has its own way."""
        frame, engine = self._whole, self._whole.implementation
        native, positions = frame.to_native(), [list(frame.columns).index(column) for column in columns]
        if engine.is_polars():
            return nw.from_native(native.select(pl.nth(at).alias(f"p{n}") for n, at in enumerate(positions)))
        if engine.is_spark_like():
            frame = nw.from_native(native.toDF(*(f"q{n}" for n in range(len(native.columns)))))
            columns = [f"q{at}" for at in positions]
        return frame.select(nw.col([column]).alias(f"p{n}") for n, column in enumerate(columns))


def _with_numbers(frame: Frame, name: str, wanted: Input, decimal: str | None) -> Frame:
    """Text in a frame in memory is read as a file's would be. Lazy engines each cast text their own way."""
    if isinstance(frame, nw.LazyFrame):
        raise InputError(
            f"{quoted(wanted.column)} must hold numbers, but is {frame.collect_schema()[name]}. Cast it first."
        )
    text = pl.Series([as_text(value) for value in frame[name].to_list()], dtype=pl.String)
    numbers = read_numbers(text, wanted.column, decimal, wanted.missing, may_group_by_points([text]), wanted.percent)
    return frame.with_columns(nw.new_series(name, numbers.to_numpy(), backend=frame.implementation))


Source = FileSource | FrameSource


def open_source(
    data: Any, codebook: Codebook, options: ReadOptions | None = None, progress: Progress | None = None
) -> Source:
    """A path, a list of paths, or a frame."""
    if paths := paths_in(data):
        return FileSource(FileTable(paths, codebook, options, progress=progress))
    return FrameSource(data, codebook)


def numbers_of(codebook: Codebook, column: str) -> Input:
    return Input(column, True, codebook.missing_in(column))
