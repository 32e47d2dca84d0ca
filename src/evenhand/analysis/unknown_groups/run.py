"""`estimate_groups`, and the same from file to file, a part at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
import polars as pl

from evenhand.analysis.unknown_groups.bisg import GROUPS, Bisg
from evenhand.analysis.unknown_groups.result import TITLES, GroupEstimates, Matches
from evenhand.core import (
    Floats,
    InputError,
    Note,
    PathLike,
    Progress,
    argument,
    check_destinations,
    column_key,
    counted,
    find_column,
    listing,
    quoted,
)
from evenhand.data import (
    Codebook,
    Column,
    FileTable,
    Filter,
    ReadOptions,
    Rows,
    batches,
    read_whole,
    write_table,
)
from evenhand.report import Provenance, records_settings

_METHODS = {(False, False): "surname", (True, False): "BISG", (False, True): "BIFS", (True, True): "BIFSG"}


@records_settings()
def estimate_groups(
    data: Any,
    surname: str,
    zip_code: str | None = None,
    first_name: str | None = None,
    *,
    prefix: str = "p_",
    missing: Any = None,
    where: Filter | None = None,
    exclude: Filter | None = None,
    keep_rows: bool = False,
    keep_spellings: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    column_names: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> GroupEstimates:
    """Estimate the probability of each race and ethnicity, for people in the US, from their names and ZIP codes.

    This is BISG, or BIFSG with first names, from tables that ship with the package. The estimates are for measuring
    groups, through the ``probabilities`` of `audit`. Never use them to decide about a person.

    Parameters
    ----------
    data : path, list of paths or frame
        A file, a folder or a list of them; or a pandas, polars or pyarrow frame.
    surname : str
        The column of surnames.
    zip_code : str, default=None
        The column of ZIP or ZIP+4 codes, as text or numbers. Without it, Black and White people are hard to tell apart.
    first_name : str, default=None
        The column of first names.
    prefix : str, default="p_"
        The start of the new columns' names, as in ``p_white``.
    missing : object, list or dict, default=None
        Values that mean unknown, such as "Withheld": a value, a list, or ``{column: values}``.
    where : dict, default=None
        Keep only the rows with these values, such as ``{"state": ["NC", "SC"]}``.
    exclude : dict, default=None
        Leave out the rows with any of these values, such as ``{"applicant": "Company"}``.
    keep_rows : bool, default=False
        Whether every row is a person, even one that looks like a total.
    keep_spellings : bool, default=False
        Whether ``missing``, ``where`` and ``exclude`` match only values that are spelt alike.
    sheet : str, default=None
        The sheet of a workbook.
    encoding : str, default=None
        The encoding of a text file, if it is not UTF-8.
    column_names : list of str, default=None
        A name for each column of a file that has no header.
    progress : callable, default=None
        Called with the bytes read and the bytes in all, while files are read.

    Returns
    -------
    GroupEstimates
        The table with a column for each group, and how many names and ZIP codes were found.

    Examples
    --------
    >>> import evenhand as eh
    >>> import polars as pl
    >>> people = pl.DataFrame({"name": ["García", "O'Brien Jr."], "zip": ["78501-1234", "2134"]})
    >>> estimates = eh.estimate_groups(people, surname="name", zip_code="zip")
    >>> estimates.to_frame()["p_hispanic"].round(2).to_list()
    [1.0, 0.02]
    >>> estimates.matches["zip_code"].unmatched
    0
    """
    codebook = Codebook(
        missing=missing, where=where, exclude=exclude, keep_rows=keep_rows, keep_spellings=keep_spellings
    )
    bisg, codebook = _prepared({"surname": surname, "zip_code": zip_code, "first_name": first_name}, codebook)
    whole = read_whole(data, codebook, ReadOptions(sheet, encoding, column_names), progress=progress)
    table = whole.table
    cells = {role: table[find_column(column, table.names)] for role, column in bisg.columns.items()}
    probabilities = bisg.probabilities(cells, np.ones(table.n_rows, bool))
    frame = _with_probabilities(pl.DataFrame([c.to_polars() for c in table.columns]), probabilities, prefix)
    return _result(bisg, prefix, whole.left_out, whole.notes, Provenance(whole.paths), frame)


@records_settings("files", "out", "codebook", "options")
def estimate_file(
    files: Sequence[PathLike],
    out: PathLike,
    columns: Mapping[str, str | None],
    prefix: str,
    codebook: Codebook,
    options: ReadOptions,
    progress: Progress | None = None,
) -> GroupEstimates:
    """Write each row again with its probabilities. The result's frame is empty, since the rows are in ``out``."""
    bisg, codebook = _prepared(columns, codebook)
    table = FileTable(files, codebook, options, "rewrite", progress=progress)
    check_destinations([out], table.paths)

    def frames() -> Iterator[pl.DataFrame]:
        for chunk, part in batches(table):
            cells = {role: Column(name, part[chunk.names[name]]) for role, name in bisg.columns.items()}
            is_person = np.ones(part.height, bool) if chunk.is_person is None else chunk.is_person.to_numpy()
            as_read = part if chunk.original is None else chunk.original
            yield _with_probabilities(as_read, bisg.probabilities(cells, is_person), prefix)
        _check_found(bisg)

    write_table(frames(), out)
    notes = [Note(each.code, each.text.replace("Gave no decision", "Gave no estimate")) for each in table.notes]
    return _result(bisg, prefix, dict(table.left_out), notes, Provenance(table.paths), pl.DataFrame())


def _prepared(columns: Mapping[str, str | None], codebook: Codebook) -> tuple[Bisg, Codebook]:
    named = {role: column for role, column in columns.items() if column is not None or role == "surname"}
    # As a codebook's groups, the columns are checked, and take its markers for unknown values.
    codebook = replace(codebook, sensitive=cast(tuple[str, ...], tuple(named.values()))).resolved()
    return Bisg(dict(zip(named, codebook.sensitive, strict=True)), codebook), codebook


def _with_probabilities(frame: pl.DataFrame, probabilities: Floats, prefix: str) -> pl.DataFrame:
    names = [f"{prefix}{name}" for name in GROUPS.values()]
    if taken := [name for name in frame.columns if column_key(name) in map(column_key, names)]:
        raise InputError(
            f"The data already has {listing(taken)}. Name the new columns otherwise, as with "
            f"{argument('prefix', f'new_{prefix}')}."
        )
    return frame.hstack(pl.DataFrame(probabilities, names, orient="row").fill_nan(None))


def _matches(bisg: Bisg) -> dict[str, Matches]:
    return {role: Matches(column, *bisg.finds[role].tolist()) for role, column in bisg.columns.items()}


def _check_found(bisg: Bisg) -> None:
    """Refuse a column that is something else. One rare name alone is no sign of that."""
    if not bisg.finds["surname"].any():
        raise InputError("The data has no rows.")
    for role, found in _matches(bisg).items():
        is_useless = found.unmatched >= 20 or (role == "surname" and not found.unmatched)
        if is_useless and not found.matched + found.matched_in_part + found.conflicting:
            raise InputError(f"{quoted(found.column)} holds no {TITLES[role]} that the US tables have.")
    # Few compound surnames begin with a first name, as Cruz Rivera does.
    if bisg.full_names >= max(bisg.finds["surname"].sum() / 4, 5):
        raise InputError(
            f"{quoted(bisg.columns['surname'])} seems to hold full names: in {counted(bisg.full_names, 'row')}, a "
            "first name would be looked up as the surname. Put the surname in a column of its own."
        )


def _result(
    bisg: Bisg, prefix: str, left_out: dict[str, int], notes: list[Note], provenance: Provenance, frame: pl.DataFrame
) -> GroupEstimates:
    _check_found(bisg)
    matches = _matches(bisg)
    rows = Rows.after(left_out, int(bisg.finds["surname"].sum())).without(matches["surname"].blank, "missing_surname")
    return GroupEstimates(
        method=_METHODS["zip_code" in matches, "first_name" in matches],
        probabilities={group: f"{prefix}{name}" for group, name in GROUPS.items()},
        shares=dict(zip(GROUPS, (bisg.totals / rows.used).tolist(), strict=True)),
        matches=matches,
        rows=rows,
        notes=[*notes, *bisg.codebook.about_filters(), *_caveats(bisg, matches)],
        provenance=provenance,
        _frame=frame,
    )


def _caveats(bisg: Bisg, matches: dict[str, Matches]) -> Iterator[Note]:
    for role, found in matches.items():
        # The surname table covers nine in ten people, and the others more.
        if found.matched < (missed := found.matched_in_part + found.unmatched) and missed >= 5:
            text = f"Most of {quoted(found.column)} is not in the table. Check that it holds a {TITLES[role]} alone."
            yield Note("few_matches", text)
    if bisg.padded_zip_codes:
        text = f"Looked up the ZIP code of {counted(bisg.padded_zip_codes, 'row')} with its leading zeros put back."
        yield Note("padded_zip_codes", text)
    if doubtful := bisg.doubtful_names:
        text = (
            f"Read {listing(sorted(doubtful))} as a name, in {counted(doubtful.total(), 'row')}. If that means no "
            "name, mark it with --missing."
        )
        yield Note("placeholder_name", text)
