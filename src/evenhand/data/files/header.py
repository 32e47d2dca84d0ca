"""Finding the header: the row that holds the columns that the user named."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evenhand.core import Choice, InputError, Question, as_text, column_key, find_column, listing
from evenhand.data.files.guards import file_label

#: How far down a file the header may be.
HEADER_SEARCH_ROWS = 100

Row = Sequence[str | None]


@dataclass(frozen=True)
class Header:
    """The likeliest header of some rows, above the row ``body``. It holds ``found`` of the named columns."""

    body: int
    cells: list[str]
    found: int
    #: Whether it lacks named columns, and most of its cells recur below it, as a person's would.
    is_person: bool = False

    @property
    def rank(self) -> tuple[int, int]:
        """Higher for a likelier header: more named columns, then more cells that begin like a name."""
        return self.found, sum(cell[:1].isalpha() for cell in self.cells)


def best_header(rows: Sequence[Row], named: Sequence[str], given: Sequence[str] | None = None) -> Header:
    """The first row with all the named columns or, failing that, the nearest thing, to explain the miss.

    Names that are ``given`` stand above the first row, and are found as often as a row has that many cells.
    """
    if given:
        return Header(0, list(given), sum(len(row) == len(given) for row in rows))
    if not named:
        return _below_titles([[as_text(cell) or "" for cell in row] for row in rows])
    wanted = [column_key(name) for name in named]
    headers = []
    for index, row in enumerate(rows):
        cells = [as_text(cell) or "" for cell in row]
        keys = set(map(column_key, distinct_names(cells)))
        header = Header(index + 1, cells, sum(key in keys for key in wanted))
        if header.found == len(wanted) and any(cells):
            return header
        headers.append(header)
    best = max(headers, key=lambda header: header.rank, default=Header(0, [], 0))
    below = [header.cells for header in headers[best.body :]]
    return Header(best.body, best.cells, best.found, not best.found and _recurs(best.cells, below))


def _below_titles(rows: Sequence[list[str]]) -> Header:
    """With no column named, the first row that fills over half the table's width."""
    filled = [sum(map(bool, row)) for row in rows]
    for body, (cells, count) in enumerate(zip(rows, filled, strict=True), 1):
        if 2 * count > max(filled):
            return Header(body, cells, 0, count > 1 and _recurs(cells, [row for row in rows[body:] if row != cells]))
    return Header(0, [], 0)


def _recurs(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    seen = {pair for row in below for pair in enumerate(row)}
    return 2 * sum(pair in seen for pair in enumerate(cells) if pair[1]) >= max(len(cells), 1)


def check_header(header: Header, path: Path, named: Sequence[str]) -> None:
    """Ask for the names of the columns, if the file has none."""
    if header.is_person:
        names = [f"name{position}" for position in range(1, len(header.cells) + 1)]
        lack = "none of its rows holds the columns that you named, and " if named else ""
        raise Question(
            "no_header",
            f"{file_label(path)} seems to have no header: {lack}it starts with {listing(header.cells)}.",
            [Choice("so, name each column in order", {"column_names": names})],
        )


def distinct_names(cells: Sequence[str]) -> list[str]:
    """A name for every column, the blank and the repeated ones included."""
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = cell or f"(column {position})"
        while name in names:
            name = f"{name} (column {position})"
        names[name] = None
    return list(names)


def find_copies(name: str, header: Sequence[str], path: Path) -> list[str]:
    """The position of a named column, and those of any later ones with the same heading."""
    if not any(header):
        raise InputError(f"{file_label(path)} is empty.")
    names = distinct_names(header)
    first = names.index(find_column(name, names, file_label(path)))
    return [str(position) for position, cell in enumerate(header) if cell == names[first]] or [str(first)]
