"""Merges, cuts and filters as users give them, checked and put in the one form that a codebook holds."""

from collections.abc import Mapping
from typing import Any

from evenhand.core import InputError, argument, argument_name, as_list, as_text, is_number, quoted, spelling_key


def checked_merges(given: Any) -> dict[str | None, dict[str, str]]:
    if not isinstance(given, Mapping):
        raise InputError('merge maps a value to its group, such as {"F": "Female"} or {"sex": {"F": "Female"}}.')
    merges: dict[str | None, dict[str, str]] = {}
    for name, target in given.items():
        column, groups = (name, target) if isinstance(target, Mapping) else (None, {name: target})
        for value, group in groups.items():
            value_text, group_text = as_text(value), as_text(group)
            if value_text is None or group_text is None or isinstance(group, list | tuple | set):
                raise InputError(
                    f"A merge needs one value and one group, as in {argument('merge', {'F': 'Female'})}; "
                    f"got {value!r} and {group!r}."
                )
            check_one_group(value_text, group_text, merges.setdefault(column, {}).setdefault(value_text, group_text))
    return merges


def check_one_group(value: str, group: str, other: str) -> None:
    if spelling_key(other) != spelling_key(group):
        raise InputError(
            f"{argument_name('merge')} leads {quoted(value)} to both {quoted(group)} and {quoted(other)}. "
            "Give each value its final group."
        )


def checked_bins(given: Any) -> dict[str, tuple[float, ...]]:
    if not isinstance(given, Mapping):
        raise InputError('bins maps a column to its cut points, such as {"age": [25, 40]}.')
    for column, edges in given.items():
        if not all(map(is_number, as_list(edges))):
            raise InputError(
                f"To cut {quoted(column)}, give numbers, as in {argument('bins', {'age': 40})}; got {edges!r}."
            )
    cuts = {column: tuple(sorted(set(map(float, as_list(edges))))) for column, edges in given.items()}
    return {column: edges for column, edges in cuts.items() if edges}


def checked_filter(name: str, given: Any) -> dict[str, tuple[Any, ...]]:
    if not isinstance(given, Mapping | None) or not all(as_list(values) for values in (given or {}).values()):
        raise InputError(f"{name} maps a column to its values, as in {argument(name, {'site': ['Leeds']})}.")
    return {column: tuple(as_list(values)) for column, values in (given or {}).items()}
