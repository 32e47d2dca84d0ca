"""The choices made so far, and each way in which they change.

A draft never changes. Each step makes a new one with an address of its own, so tabs cannot mix.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from evenhand.app.commands import FILTERS, Flag, Invocation, Option, after_name, in_column
from evenhand.app.fields import KEPT
from evenhand.app.form import PageForm
from evenhand.app.workers import Work
from evenhand.data import Codebook, Preview

# The flags whose text may begin with a column's name.
_TIED = ("missing", "merge", "bins", "reference", "where", "exclude")


@dataclass(frozen=True)
class Attempt:
    """An audit that was started. Its options file and its reports are in ``folder``, and its value is its warnings."""

    invocation: Invocation
    folder: Path
    work: Work[list[str]]


@dataclass(frozen=True)
class Draft:
    path: Path
    #: See `PageForm`.
    values: tuple[Option, ...]
    pinned: frozenset[Option]
    reading: Work[Preview]
    attempt: Attempt | None = None
    is_example: bool = False
    #: Whether an audit has been asked for, after which a field that it needs may not be empty.
    is_checked: bool = False
    #: What became of a file that was just given.
    notice: str = ""
    refusal: str = ""


def as_posted(draft: Draft, form: PageForm, posted: Sequence[tuple[str, str]]) -> Draft:
    """The draft after its form came back. Choices that the form did not show stay as they were."""
    given = Counter(_option(name, text) for name, text in posted if text.strip())
    # One option may have a box in two tables, and unticking either ends it.
    values = [option for option, times in given.items() if times >= form.shown[option]]
    values += [option for option in draft.values if option not in form.shown and option not in given]
    draft = replace(draft, values=tuple(values), pinned=(draft.pinned - form.settled) & set(values))
    in_use = {text for _, text in posted}
    for field in form.fields:
        for old, new in zip(field.chosen, (text for name, text in posted if name == field.name), strict=False):
            if old not in in_use and new in form.columns:
                draft = _with_column_renamed(draft, old, new)
    return draft


def with_options(draft: Draft, options: Sequence[Option], flags: Mapping[str, Flag]) -> Draft:
    """The draft with these options pinned. Each replaces the old value of a flag that has only one."""
    replaced = {name for name, _ in options if name == "column-names" or not (name in flags and flags[name].repeats)}
    filters = [("_filter", text.partition("=")[0].strip()) for name, text in options if name in FILTERS]
    values = [*(option for option in draft.values if option[0] not in replaced), *options, *filters]
    return replace(draft, values=tuple(dict.fromkeys(values)), pinned=draft.pinned | {*options, *filters})


def with_groups_made(draft: Draft) -> Draft:
    """The values that are ticked as one group, merged under the name that was typed, or the commonest one's."""
    values, key = list(draft.values), Codebook(keep_spellings=("keep-spellings", "true") in draft.values).key
    for column in dict.fromkeys(text for name, text in values if name == "sensitive"):
        members, typed = (_tied_to(column, flag, values) for flag in ("_join", "_group"))
        if len(members) > 1 or (members and typed):
            group = next(iter((typed or members).values())).replace("=", "\N{FULLWIDTH EQUALS SIGN}")
            keys = set(map(key, members.values()))
            sources = [value for value in members.values() if value != group]
            # What was merged into one of these values goes with it.
            earlier = {
                option: text.rpartition("=")[0]
                for option, text in _tied_to(column, "merge", values).items()
                if key(text.rpartition("=")[2]) in keys
            }
            values = [option for option in values if option not in members | typed | earlier]
            values += [("merge", f"{column}={value}={group}") for value in [*earlier.values(), *sources]]
    return replace(draft, values=tuple(values))


def with_moved(draft: Draft, name: str, text: str, step: int) -> Draft:
    """The draft with one value of an ordered flag moved up or down."""
    values = list(draft.values)
    places = [at for at, option in enumerate(values) if option[0] == name]
    for here, there in pairwise(places[::step]):
        if values[here] == (name, text):
            values[here], values[there] = values[there], values[here]
            break
    return replace(draft, values=tuple(values))


def _option(name: str, text: str) -> Option:
    if name.startswith(KEPT):
        return name.removeprefix(KEPT), text
    flag, equals, subject = name.partition("=")
    # A report shows a line break as a space, and a command cannot hold one.
    return flag, f"{subject}={' '.join(text.split())}" if equals else text


def _tied_to(column: str, flag: str, values: Iterable[Option]) -> dict[Option, str]:
    """The flag's options that begin with the column's name, each with the rest of its text."""
    rests = {(flag, text): after_name(column, text) for name, text in values if name == flag}
    return {option: rest for option, rest in rests.items() if rest is not None}


def _with_column_renamed(draft: Draft, old: str, new: str) -> Draft:
    """What last year's options say about a column goes with it to this year's name."""
    renamed = {
        option: (flag, in_column(flag, new, rest))
        for flag in _TIED
        for option, rest in _tied_to(old, flag, draft.pinned).items()
    }
    values, pinned = ([renamed.get(option, option) for option in each] for each in (draft.values, draft.pinned))
    return replace(draft, values=tuple(values), pinned=frozenset(pinned))
