"""Finding the column that a user named."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from evenhand.core.arguments import argument_name
from evenhand.core.checks import as_list
from evenhand.core.errors import InputError
from evenhand.core.text import listing, quoted, spelling_key, suggestion

Name = TypeVar("Name")


def column_key(name: object) -> str:
    """Equal for names that differ only in case, spacing or underscores."""
    return spelling_key(name).replace("_", "").replace(" ", "")


def find_column(name: object, columns: Sequence[Name], where: str = "the data") -> Name:
    """The one column that the name refers to. An exact match wins over another spelling."""
    matches = [column for column in columns if column == name] or [
        column for column in columns if column_key(column) == column_key(name)
    ]
    if not matches:
        raise InputError(
            f"There is no column {quoted(name)} in {where}.{suggestion(name, columns)} "
            f"The columns are {listing(columns, 30)}."
        )
    if len(matches) > 1:
        raise InputError(
            f"{quoted(name)} names {len(matches)} columns in {where}: {listing(matches)}. Rename all but one."
        )
    return matches[0]


def free_name(name: str, taken: Sequence[str], prefix: str) -> str:
    """The name, prefixed as often as it takes to differ from all those taken."""
    return free_name(f"{prefix}_{name}", taken, prefix) if column_key(name) in map(column_key, taken) else name


def scoped_values(given: Any, columns: Sequence[str], name: str) -> list[tuple[str | None, Any]]:
    """The values of an argument that may each be tied to a column, by a mapping or as ``"column=value"``.

    None stands for no column.
    """
    by_key = {column_key(column): column for column in columns}
    scoped: list[tuple[str | None, Any]] = []
    for scope, values in given.items() if isinstance(given, Mapping) else [(None, given)]:
        if scope is not None and column_key(scope) not in by_key:
            raise InputError(f"{argument_name(name)} names {quoted(scope)}, but applies only to {listing(columns)}.")
        for value in as_list(values):
            # A column's own name may hold an equals sign, as "Sex (1=M)" does.
            cuts = [place for place, sign in enumerate(value) if sign == "="] if isinstance(value, str) else []
            cut = next((place for place in cuts if column_key(value[:place]) in by_key), None)
            if scope is not None:
                scoped.append((scope if scope in columns else by_key[column_key(scope)], value))
            elif cut is not None:
                scoped.append((by_key[column_key(value[:cut])], value[cut + 1 :]))
            else:
                scoped.append((None, value))
    return scoped
