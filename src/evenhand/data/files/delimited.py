"""Text with a separator between its cells."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from evenhand.core import InputError, Note, quoted
from evenhand.data.files.guards import file_label
from evenhand.data.files.header import HEADER_SEARCH_ROWS, Header, best_header, check_header
from evenhand.data.files.options import ReadOptions
from evenhand.data.files.sheets import RowBlock, Sheet, rows_above_header
from evenhand.data.files.text import MAX_ROW_CHARACTERS, text_blocks

_QUOTE_HINT = 'A cell that holds a quotation mark must be in quotes, with the mark doubled: "5\'10""".'
_QUOTED = rb'"[^"]*"'


def read_delimited(path: Path, named: Sequence[str], options: ReadOptions) -> Sheet:
    """The separator is the one that reveals the named columns. Spaces serve only where nothing else does."""
    first, _ = next(text_blocks(path, options.encoding, MAX_ROW_CHARACTERS), (b"", 1))
    lines = [line.decode() + "\n" for line in first.split(b"\n", 4 * HEADER_SEARCH_ROWS)[:-1]]
    found = {mark: _header_under(mark, lines, named, options.column_names) for mark in ",;\t| "}
    separator = max(",;\t|", key=lambda mark: found[mark][0].rank)
    if found[" "][0].found > found[separator][0].found == 0:
        separator = " "
    header, start, end = found[separator]
    check_header(header, path, named)
    if options.column_names and not header.found:
        raise InputError(f"No row of {file_label(path)} has {len(header.cells)} cells, one for each name given.")
    is_spaced = separator == " " or f"{separator} " in "".join(lines[start : max(end, 1)])
    notes = rows_above_header(start, path)

    def blocks() -> Iterator[RowBlock]:
        for text, share in _whole_rows(text_blocks(path, options.encoding, skip_lines=end), path):
            tight = _tightened(text, separator.encode()) if is_spaced else text
            yield RowBlock(_cells(tight, separator, len(header.cells), path, notes), share)

    return Sheet(header.cells, blocks, notes, semicolons=separator == ";")


def _header_under(
    separator: str, lines: Sequence[str], named: Sequence[str], given: Sequence[str] | None
) -> tuple[Header, int, int]:
    """The likeliest header with this separator, and the lines that it spans."""
    reader = csv.reader((line.strip(" \n") + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, ends = [], [0]
    try:
        for row in itertools.islice(reader, HEADER_SEARCH_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        pass  # A cell past the module's size limit is no header; the rows above it still may be.
    header = best_header(rows, named, given)
    return header, ends[max(header.body - 1, 0)], ends[header.body]


def _whole_rows(blocks: Iterator[tuple[bytes, float]], path: Path) -> Iterator[tuple[bytes, float]]:
    """The blocks re-cut so that none ends inside a quoted cell."""
    carried = b""
    for block, share in blocks:
        text = carried + block
        cut = len(text)
        unbalanced = b'"' in text and text.count(b'"') % 2
        while unbalanced and len(text) - cut <= MAX_ROW_CHARACTERS:
            previous = text.rfind(b"\n", 0, cut - 1) + 1
            unbalanced ^= text.count(b'"', previous, cut) % 2
            cut = previous
        carried = text[cut:]
        if unbalanced:
            break
        if cut:
            yield text[:cut], share
    if carried:
        raise InputError(f"{file_label(path)} has a quotation mark that is never closed. {_QUOTE_HINT}")


def _tightened(text: bytes, separator: bytes) -> bytes:
    """polars takes a quote as opening a cell only straight after the separator, and each space as a separator."""
    if separator == b" ":
        return re.sub(rb"(?m)(%s)|^ +| +$| +(?= )" % _QUOTED, rb"\1", text)
    return re.sub(re.escape(separator) + b' +"', separator + b'"', text)


def _cells(text: bytes, separator: str, width: int, path: Path, notes: list[Note]) -> pl.LazyFrame:
    """The rows, refusing any with more cells than the header. What may be wrong with them goes into ``notes``."""
    mark, names = separator.encode(), list(map(str, range(width)))
    # Without its values, a regular table is the same line again and again. It can be parsed later, and in part.
    outline = text.translate(None, bytes(set(range(256)) - {*mark, *b'\n"'})).replace(b'""', b"")
    line = mark * (width - 1) + b"\n"
    if width > 1 and outline == line * (len(outline) // width):
        return pl.scan_csv(text, separator=separator, has_header=False, schema=dict.fromkeys(names, pl.String))

    widths = {len(marks) + 1 for marks in re.sub(_QUOTED, b"", outline).split(b"\n")[:-1]}
    # Where some rows are too long, those past the header's end are searched for any cell at all.
    beyond = rb"(?m)^(?:(?:%s|[^\n\"%s])*+%s){%d}(?P<extra>.*)" % (_QUOTED, re.escape(mark), re.escape(mark), width)
    advice = f"Put quotes around any cell that holds {quoted(separator)}."
    doubts = {}
    for row in re.finditer(beyond + b'|(?:%s|[^\n"])*+\n' % _QUOTED, text) if max(widths) > width else ():
        if (row["extra"] or b"").strip(mark + b' \t"'):
            raise InputError(
                f"A row of {file_label(path)} has more cells than the header's {width}: {quoted(row[0].decode())}. "
                + advice
            )
        # Some programs end every row with a separator. A separator inside a cell pushes a blank last cell out.
        if row["extra"] is not None and width in widths and not row[0].endswith(mark + mark + row["extra"]):
            doubts["shifted_rows"] = (
                "some rows have more cells than the rest, so their values may be in the wrong columns: "
                f"{quoted(row[0].decode())}. {advice}"
            )
    # Two stray quotation marks in one column, such as ditto marks, enclose a whole number of rows.
    spans = (span for span in re.findall(_QUOTED, text) if b"\n" in span) if width > 1 else ()
    if span := next((span for span in spans if span.count(mark) == span.count(b"\n") * (width - 1)), None):
        doubts["rows_in_one_cell"] = (
            f"what look like several rows were read as one cell: {quoted(span[1:-1].decode())}. If they are people, "
            "they were not counted. Remove the quotation marks around them."
        )
    said = {note.code for note in notes}
    notes += [Note(code, f"In {quoted(path.name)}, {doubt}") for code, doubt in doubts.items() if code not in said]
    try:
        headed = separator.join(names).encode() + b"\n" + text
        return pl.read_csv(headed, separator=separator, infer_schema=False, truncate_ragged_lines=True).lazy()
    except pl.exceptions.ComputeError:
        raise InputError(f"{file_label(path)} has a stray quotation mark. {_QUOTE_HINT}") from None
