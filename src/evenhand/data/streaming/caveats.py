"""Notes on input that can be counted, but may not mean what the user thinks."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from evenhand.core import Floats, InputError, Ints, Note, counted, joined, listing, quoted, spelling_key
from evenhand.data.codebook import Codebook
from evenhand.data.doubts import may_be_non_answer
from evenhand.data.groups import UNKNOWN, Grouping
from evenhand.data.labels import MISSING


def about_groups(column: str, grouping: Grouping, rows: Floats, used: Floats) -> list[Note]:
    """Groups that look like non-answers or stray spellings, and groups that the exclusions hit hardest."""
    notes = []
    names = grouping.names
    known = grouping.codes != UNKNOWN
    before, after = (np.bincount(grouping.codes[known], size[known], len(names)) for size in (rows, used))
    present = {spelling_key(name): name for name, size in zip(names, after, strict=True) if size}

    if odd := [name for key, name in present.items() if key == "total" or may_be_non_answer(key)]:
        text = f"In {quoted(column)}, {listing(odd)} counted as a group. If that is no answer, mark it with --missing."
        notes.append(Note("placeholder_group", text))
    if len(present) <= 50:
        twins = [
            f"{quoted(short)} and {quoted(long)}"
            for a, short in present.items()
            for b, long in present.items()
            if _look_alike(a, b)
        ]
        if twins:
            text = (
                f"In {quoted(column)}, these are separate groups: {'; '.join(twins[:5])}. "
                "If they are one, join them with --merge VALUE=GROUP."
            )
            notes.append(Note("similar_groups", text))

    lost = before - after
    overall = lost.sum() / max(before.sum(), 1)
    uneven = [
        f"{counted(gone, 'row')} of {total:,.0f} in {quoted(name)}"
        for name, gone, total in zip(names, lost, before, strict=True)
        if gone and (gone == total or (gone >= 5 and gone / total > overall + 0.05))
    ]
    if uneven:
        text = f"The rows left out fall unevenly on {quoted(column)}: {joined(uneven)}. That can bias the comparison."
        notes.append(Note("uneven_exclusions", text))
    return notes


def refuse_merged_cells(column: str, grouping: Grouping, rows: Floats) -> None:
    """A merged cell, or a label that a pivot table gives only once, leaves the rows under it blank."""
    known = grouping.codes != UNKNOWN
    sizes = np.bincount(grouping.codes[known], rows[known])
    if len(sizes) > 1 and (sizes == 1).all() and rows[~known].sum() >= len(sizes):
        raise InputError(
            f"{quoted(column)} names each group once and is otherwise blank, as merged cells and pivot tables are. "
            "Write the group in every row."
        )


def _look_alike(short: str, long: str) -> bool:
    """An initial and its word ("F", "Female"), or the same letters with other punctuation."""
    if len(short) == 1 and short.isalpha():
        return len(long) > 2 and long.startswith(short)
    letters = [re.sub(r"[\s_/-]", "", key) for key in (short, long)]
    return short < long and letters[0] == letters[1] and letters[0].isalpha()


def about_labels(codebook: Codebook, decision: Ints, outcome: Ints, rows: Floats) -> list[Note]:
    """Patterns of missing decisions and outcomes that would make the rates misleading."""
    notes = []
    if codebook.decision is not None and (decision == MISSING).any() and not (decision == 0).any():
        text = (
            f"Every decision in {quoted(codebook.decision)} is positive or missing, and the missing ones were left "
            "out. If a blank or a dash means no, use --blank-is-negative."
        )
        notes.append(Note("only_positive_decisions", text))
    sides = [(rows[(decision == side) & (outcome == MISSING)].sum(), rows[decision == side].sum()) for side in (1, 0)]
    if all(total for _, total in sides):
        positive, negative = (gone / total for gone, total in sides)
        if abs(positive - negative) > 0.1 and max(gone for gone, _ in sides) >= 5:
            text = (
                f"The outcome is missing for {positive:.0%} of positive decisions and {negative:.0%} of negative "
                "ones. Leaving those rows out distorts every rate that is measured without them."
            )
            notes.append(Note("selective_outcomes", text))
    return notes


def about_missing(codebook: Codebook, values: Sequence[Sequence[Any]]) -> list[Note]:
    """What --missing marked, and what it failed to."""
    marked = [value for values in codebook.missing.values() for value in values]
    if not marked:
        return []
    notes = [Note("marked_missing", f"Counted {listing(marked)} as unknown.")]
    others = list(codebook.roles.values())
    if codes := [v for v in codebook.missing.get(None, ()) if any(v not in codebook.missing_in(c) for c in others)]:
        text = (
            f"{listing(codes)} was marked as unknown for the groups only, and is a real value in {listing(others)}. "
            f"To mark it there, write --missing {quoted(f'{others[0]}={codes[0]}')}."
        )
        notes.append(Note("missing_in_groups_only", text))
    # The engine drops the markers of numeric columns, so their absence from the counts proves nothing.
    if codebook.score is None and codebook.weight is None and not codebook.bins:
        found = {spelling_key(value) for column in values for value in column}
        if unused := [value for value in marked if spelling_key(value) not in found]:
            notes.append(Note("unmatched_missing", f"{listing(unused)} was marked as unknown but never occurs."))
    return notes


def about_marked_labels(codebook: Codebook, column: str, values: Sequence[Any], rows: Floats) -> list[Note]:
    """How many rows each marked decision or outcome took away, such as those of people who withdrew."""
    keys = np.array([spelling_key(value) for value in values])
    sizes = {quoted(marker): rows[keys == spelling_key(marker)].sum() for marker in codebook.missing_in(column)}
    parts = [f"{counted(size, 'row')} of {marker}" for marker, size in sizes.items() if size]
    return [Note("marked_labels", f"For their {quoted(column)}, left out {joined(parts)}.")] if parts else []


def about_small_weights(codebook: Codebook, most: float, fractional: bool) -> list[Note]:
    """Weights that may be probabilities of groups, unless an option says what they are."""
    if not fractional or most > 1 or codebook.weight_kind or codebook.is_survey:
        return []
    text = (
        f"Every weight in {quoted(codebook.weight)} is between 0 and 1. If they are probabilities of groups, using "
        "them as weights blurs the groups and shrinks every gap. Audit with --probabilities instead."
    )
    return [Note("probabilities_as_weights", text)]
