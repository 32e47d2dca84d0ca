"""JSON Lines, and JSON arrays of objects. Only an object's own keys are columns: what is nested is one value."""

import io
import itertools
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from evenhand.core import InputError, Ints, column_key
from evenhand.data.files.guards import check_extent, file_label
from evenhand.data.files.sheets import ReadRequest, RowBlock, Sheet, by_position, with_own_types
from evenhand.data.files.text import MAX_ROW_CHARACTERS, text_blocks

#: The most arrays and objects inside one another, counting the row itself.
MAX_DEPTH = 100
# An audit reads its own keys, and so many others from the first rows, by which to tell totals and empty rows.
_OTHER_KEYS, _FIRST_ROWS = 100, 1_000

_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1
_NOT_OUTLINE = bytes(set(range(256)) - set(b'"[]{}\n'))


def read_json(path: Path, request: ReadRequest) -> Sheet:
    """The cells as text and, to rewrite them, as they are too."""
    with _objects(path):
        kinds = _keys(path, request)
    with_comma = [key for key, own in kinds.items() if str not in own and request.codebook.decimal_in(key) == ","]

    def original(text: bytes, kept: Sequence[int]) -> pl.DataFrame:
        rows = list(_rows(text))
        return with_own_types(([rows[row].get(key) for row in kept] for key in kinds), kinds.values())

    def blocks() -> Iterator[RowBlock]:
        for text, progress in _lines(path, request.options.encoding):
            with _objects(path):
                cells = pl.read_ndjson(text, schema=dict.fromkeys(kinds, pl.String))
            # Stored numbers are written with the declared decimal mark.
            cells = cells.with_columns(cells[key].str.replace(r"\.", ",") for key in with_comma)
            yield RowBlock(
                by_position(cells), progress, partial(original, text) if request.purpose == "rewrite" else None
            )

    return Sheet(list(kinds), blocks)


def _keys(path: Path, request: ReadRequest) -> dict[str, set[type]]:
    """The keys in order, each with the types of its values. An audit looks only until it has seen its own."""
    kinds: defaultdict[str, set[type]] = defaultdict(set)
    wanted, is_audit = set(map(column_key, request.wanted)), request.purpose == "count"
    unseen, n_rows, n_values = set(map(column_key, request.named)), 0, 0
    for row in itertools.chain.from_iterable(_rows(text) for text, _ in _lines(path, request.options.encoding)):
        n_rows, n_values = n_rows + 1, n_values + len(row)
        for key, value in row.items():
            if key not in kinds:
                unseen.discard(column_key(key))
                if is_audit and len(kinds) >= _OTHER_KEYS and column_key(key) not in wanted:
                    continue
            kinds[key].add(object if type(value) is int and value.bit_length() > 63 else type(value))
        if is_audit and not unseen and n_rows >= _FIRST_ROWS:
            break
    if not is_audit:
        check_extent(file_label(path), n_rows, len(kinds), n_values, "Nest the keys that few rows have under one key.")
    return kinds


class _LongNumber(float):
    """A number that a float would round. As text, and so in JSON, it has all its digits again."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


def _fraction(text: str) -> float:
    number = float(text)
    return number if repr(number) == text or Decimal(repr(number)) == Decimal(text) else _LongNumber(text)


_DECODER = json.JSONDecoder(parse_float=_fraction)


def _rows(text: bytes) -> Iterator[dict[str, Any]]:
    for row in map(_DECODER.decode, map(bytes.decode, filter(bytes.strip, io.BytesIO(text)))):
        if not isinstance(row, dict):
            raise ValueError
        yield row


def _lines(path: Path, encoding: str | None) -> Iterator[tuple[bytes, float]]:
    """Blocks with one row on each line. Their depth is checked here, since both parsers recurse."""
    start, _ = next(text_blocks(path, encoding, 4096, whole_lines=False), (b"", 1))
    is_array = start.lstrip().startswith(b"[")
    blocks = text_blocks(path, encoding, whole_lines=not is_array)
    for text, progress in _array_as_lines(blocks, path) if is_array else blocks:
        outline = _without_escapes(text).translate(None, _NOT_OUTLINE).replace(b'""', b"")
        codes, depths = _depths(outline)
        if depths.max() > MAX_DEPTH:
            raise InputError(f"{file_label(path)} nests values more than {MAX_DEPTH} deep, which is the limit.")
        ends = codes == ord("\n")
        if depths[ends].any() or ends.sum() < outline.count(b"\n"):
            raise _not_objects(path)
        if not text.isspace():
            yield text, progress


def _array_as_lines(blocks: Iterator[tuple[bytes, float]], path: Path) -> Iterator[tuple[bytes, float]]:
    """The array's own commas and its closing bracket become the line ends."""
    carried, is_closed = b"", False
    for block, progress in blocks:
        text = (carried + block).lstrip().replace(b"\n", b" ")
        if is_closed and text:
            raise _not_objects(path)
        codes, depths = _depths(_without_escapes(text))
        ends = np.flatnonzero(((codes == ord(",")) & (depths == 1)) | ((codes == ord("]")) & (depths == 0)))
        cut = ends[-1] + 1 if len(ends) else 1
        if len(text) - cut > MAX_ROW_CHARACTERS:
            raise InputError(f"{file_label(path)} has a row of over {MAX_ROW_CHARACTERS:,} characters.")
        is_closed = is_closed or (len(ends) > 0 and depths[ends[-1]] == 0)
        if is_closed and (text[cut:].strip() or not depths[: cut - 1].all()):
            raise _not_objects(path)
        carried = b"" if is_closed else b"[" + text[cut:]
        if len(ends):
            lines = np.frombuffer(text, np.uint8).copy()
            lines[ends] = ord("\n")
            yield lines[1:cut].tobytes(), progress
    if not is_closed:
        raise _not_objects(path)


def _without_escapes(text: bytes) -> bytes:
    """Of the same length, with no quotation mark but those around strings."""
    return text.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in text else text


def _depths(text: bytes) -> tuple[Ints, Ints]:
    """The bytes, with 0 for those in a string, and how many brackets are open after each."""
    codes: Any = np.frombuffer(text, np.uint8)
    codes = codes * ~np.logical_xor.accumulate(codes == ord('"'))
    return codes, _STEPS[codes].cumsum(dtype=np.int32)


@contextmanager
def _objects(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (pl.exceptions.ComputeError, ValueError, ArithmeticError):
        raise _not_objects(path) from None


def _not_objects(path: Path) -> InputError:
    return InputError(
        f"{file_label(path)} has a row that is not one whole {{...}} object of valid JSON. It may be cut short, or "
        "hold NaN in place of null. Give one object on each line, or one [...] array of objects."
    )
