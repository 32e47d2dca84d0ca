"""Excel and OpenDocument workbooks."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import polars as pl
from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum

from evenhand.core import Choice, InputError, Note, Question, column_key, listing, quoted, spelling_key, suggestion
from evenhand.data.files.guards import readable_as
from evenhand.data.files.header import HEADER_SEARCH_ROWS, Header, best_header, check_header, distinct_names
from evenhand.data.files.merged_cells import fill_merged
from evenhand.data.files.sheets import ReadRequest, RowBlock, Sheet, rows_above_header, with_own_types
from evenhand.data.files.totals import TOTAL, is_label
from evenhand.data.files.workbook_survey import Survey, address, check_archive, survey, survey_open_document

_ADVICE = "If it has a password or is really text, save a plain copy as .xlsx or .csv."
# Beyond this, a float no longer holds every whole number.
_EXACT = 2**53


@dataclass(frozen=True)
class _Candidate:
    """A sheet whose first column with anything in it is ``left``."""

    cells: CalamineSheet
    survey: Survey
    header: Header
    left: int


def read_workbook(path: Path, request: ReadRequest) -> Sheet:
    """The named sheet or, without a name, the one sheet that holds the named columns."""
    given = request.options.column_names
    with readable_as("a workbook", path, _ADVICE):
        headers, sheet, all_sheets = _load(path, request)
        wanted = 1 if given else len(request.named)
        if len(matching := [name for name, each in headers.items() if each.cells and each.found >= wanted]) > 1:
            held = "all hold these columns" if request.named else "may each be the one to read"
            raise Question(
                "sheet",
                f"The sheets {listing(matching)} of {quoted(path.name)} {held}.",
                [Choice(f"you mean {quoted(name)}", {"sheet": name}) for name in matching],
            )
        # Rows and columns are counted from A1 until the end. A blank is "".
        grid: list[list[Any]] = sheet.cells.to_python(skip_empty_area=False)
    check_header(header := sheet.header, path, request.named)
    if given and not header.found:
        raise InputError(f"{quoted(path.name)} does not have {len(given)} columns, one for each name given.")
    notes = rows_above_header(max(header.body - 1, 0), path)
    if len(headers) > 1:
        notes.append(Note("sheet_chosen", f"Read only the sheet {quoted(sheet.cells.name)} of {quoted(path.name)}."))

    keys = set(map(column_key, request.wanted))
    names = dict(enumerate(distinct_names(header.cells), sheet.left))
    used = {column: name for column, name in names.items() if column_key(name) in keys}
    headed = [column for column, cell in enumerate(header.cells, sheet.left) if cell or column in used]
    # calamine reads an error such as #N/A as a blank, which must not pass for a no.
    for (row, column), error in sheet.survey.errors.items() if request.codebook.blank_is_negative else ():
        if column in used and column_key(used[column]) == column_key(request.codebook.decision):
            grid[row][column] = error
    no_people = _uncalculated_totals(grid, sheet, names, used, path, notes)
    no_people |= fill_merged(grid, sheet.survey.merged, header.body, headed, used, request, path, notes)

    columns = [[row[column] for row in grid[header.body :]] for column in names]
    marks = map(request.codebook.decimal_in, names.values())
    cells = pl.DataFrame(
        {str(at): _texts(values, mark) for at, (values, mark) in enumerate(zip(columns, marks, strict=True))}
    )
    original = partial(_original, columns) if request.purpose == "rewrite" else None
    reasons = {row - header.body: reason for row, reason in no_people.items() if not request.codebook.keep_rows}
    return Sheet(header.cells, lambda: [RowBlock(cells.lazy(), 1, original, reasons)], notes, all_sheets=all_sheets)


def _load(path: Path, request: ReadRequest) -> tuple[dict[str, Header], _Candidate, list[str]]:
    """The header of each sheet that may be meant, the likeliest sheet, and the names of all the sheets.

    An .xls is no zip file, and its format bounds its extent.
    """
    headers, best = {}, None
    with ExitStack() as stack:
        archive = stack.enter_context(ZipFile(path)) if is_zipfile(path) else None
        surveys = {}
        if archive:
            check_archive(archive, path)
            # calamine loads every sheet of an .ods file as it opens it.
            surveys = survey_open_document(archive, path) if "content.xml" in archive.namelist() else {}
        book = CalamineWorkbook.from_filelike(stack.enter_context(path.open("rb")))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        for name in names if request.options.sheet is None else [_find_sheet(request.options.sheet, names, path)]:
            seen = surveys.get(name) or (survey(archive, name, path) if archive else Survey())
            # calamine cannot read the merged cells of an .ods file, and the survey has found them.
            cells = book.get_sheet_by_name(name, load_merged_cells=not surveys)
            seen.merged += [] if surveys else cells.merged_cell_ranges or []
            left = cells.start[1] if cells.start else 0
            top = cells.to_python(skip_empty_area=False, nrows=HEADER_SEARCH_ROWS)
            # In a header of several rows, a heading that is merged downwards stands in each.
            for (first, column), (last, _) in seen.merged:
                for row in top[first + 1 : last + 1]:
                    row[column : column + 1] = top[first][column : column + 1]
            header = best_header(
                [list(map(_text, row[left:])) for row in top], request.named, request.options.column_names
            )
            headers[name] = header
            if best is None or header.rank > best.header.rank:
                best = _Candidate(cells, seen, header, left)
    if best is None:
        raise InputError(f"{quoted(path.name)} is empty.")
    return headers, best, names


def _find_sheet(sheet: str, names: Sequence[str], path: Path) -> str:
    for name in names:
        if spelling_key(name) == spelling_key(sheet):
            return name
    raise InputError(
        f"There is no sheet {quoted(sheet)} in {quoted(path.name)}.{suggestion(sheet, names)} "
        f"The sheets are {listing(names)}."
    )


def _uncalculated_totals(
    grid: list[list[Any]], sheet: _Candidate, names: dict[int, str], used: dict[int, str], path: Path, notes: list[Note]
) -> dict[int, str]:
    """A formula with no result is refused in a column in use, unless it sums that column in a row labelled a total."""
    totals = {}
    blanked: dict[str, None] = {}
    advice = "Open the workbook in Excel or LibreOffice, let it calculate, and save it."
    for (row, column), formula in sheet.survey.uncalculated.items():
        if row < sheet.header.body or column not in names:
            continue
        if cells := grid[row] if row < len(grid) else []:
            cells[column] = ""
        letters = address((row, column)).rstrip("0123456789")
        is_sum = re.match(rf"(?i)(SUM|SUBTOTAL|AVERAGE|COUNT)\w*\((\d+,)?\$?{letters}\$?\d+:\$?{letters}\$?\d", formula)
        if is_sum and pl.select(is_label(pl.lit(_texts(cells))).any()).item():
            totals[row] = TOTAL
        elif is_sum and not any(cell != "" for cell in cells):
            continue
        elif column in used:
            raise InputError(
                f"In {quoted(path.name)}, {quoted(used[column])} has formulas with no stored value, or only the 0 that "
                f"some programs store in place of one, as in {address((row, column))}. {advice}"
            )
        else:
            blanked[names[column]] = None
    if blanked:
        text = f"In {quoted(path.name)}, formulas in {listing(blanked)} have no stored value, and were read as blank."
        notes.append(Note("uncalculated_formulas", f"{text} {advice}"))
    return totals


def _texts(values: Sequence[Any], mark: str | None = None) -> pl.Series:
    """Stored numbers are written with the declared decimal mark. Text alone, or whole numbers, need no look at each."""
    kinds = set(map(type, values))
    if kinds == {str}:
        return pl.Series(values).replace("", None)
    if (
        kinds == {float}
        and ((whole := pl.Series(values).cast(pl.Int64, strict=False)).eq_missing(pl.Series(values))).all()
    ):
        return whole.cast(pl.String)
    texts = pl.Series(list(map(_text, values)), dtype=pl.String)
    if mark != ",":
        return texts
    return texts.zip_with(
        pl.Series([type(value) is not float for value in values], dtype=pl.Boolean), texts.str.replace(r"\.", ",")
    )


def _text(value: Any) -> str | None:
    """A fraction has the fifteen digits that Excel shows and compares."""
    if type(value) is str:
        return value or None
    if type(value) is float:
        return f"{value:.0f}" if value.is_integer() else f"{value:.15g}"
    if type(value) is date:
        return f"{value} 00:00:00"
    return str(value).lower()


def _original(columns: Sequence[list[Any]], kept: Sequence[int]) -> pl.DataFrame:
    return with_own_types(_values([values[row] for row in kept]) for values in columns)


def _values(values: Sequence[Any]) -> list[Any]:
    """A workbook does not tell whole numbers from fractions, or days from midnights. The rest of the column does."""
    kinds = set(map(type, values))
    are_whole = all(value.is_integer() and abs(value) <= _EXACT for value in values if type(value) is float)
    changes: dict[type, Any] = {str: lambda text: text or None}
    changes |= {float: int} if are_whole else {int: float}
    changes |= {date: lambda day: datetime(day.year, day.month, day.day)} if datetime in kinds else {}
    return [changes[type(value)](value) if type(value) in changes else value for value in values]
