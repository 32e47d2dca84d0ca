"""Laying a draft's choices out as fields. Only a choice that some field shows becomes an option of the audit."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from evenhand.app.commands import Flag, Option, after_name
from evenhand.app.fields import KEPT, LABELS, Field, Kind, Tick, in_page_words
from evenhand.core import column_key, counted, listing, quoted, suggestion
from evenhand.data import FEW_VALUES, ColumnValues, Preview

# How the answer to a question stands in for a column that only the user can name.
_SOME_COLUMN = "COLUMN"


class PageForm:
    """``values`` may hold choices for fields that are out of sight, such as another job's. Those wait unused.

    The ``pinned`` among them came from an options file or an answer. They are used, and shown, with a field or without.
    """

    def __init__(
        self, values: Sequence[Option], pinned: Collection[Option], preview: Preview | None, is_checked: bool
    ) -> None:
        self.values, self.pinned, self.preview, self.is_checked = values, pinned, preview, is_checked
        self.columns = {column.name: column for column in (preview.columns if preview else ())}
        self.reading, self.settings = Field("section", "reading", ""), Field("section", "settings", "")
        self.command = "audit"
        #: How many inputs stand for each of the values.
        self.shown = Counter[Option]()
        #: The values that have a field, and fit the file.
        self.settled: set[Option] = set()
        self._used: list[Option] = []
        self.parent = self.settings

    @property
    def fields(self) -> list[Field]:
        return [*self.reading.walk(), *self.settings.walk()]

    @property
    def options(self) -> list[Option]:
        return [option for option in dict.fromkeys(self._used) if not option[0].startswith("_")]

    @property
    def mistakes(self) -> list[Field]:
        return [field for field in self.fields if field.mistake]

    def texts(self, name: str) -> list[str]:
        return [text for own, text in self.values if own == name]

    def use(self, option: Option, fits: bool = True, spelt: str | None = None) -> None:
        self.shown[option] += 1
        self._used.append((option[0], spelt or option[1]))
        self.settled |= {option} if fits else set()

    def add(self, kind: Kind, name: str, label: str = "", hint: str = "") -> Field:
        flag = name.partition("=")[0]
        field = Field(kind, name, label or LABELS[flag], hint, mentions=[f"--{flag}"] * (flag in LABELS))
        self.parent.children.append(field)
        return field

    @contextmanager
    def inside(self, field: Field) -> Iterator[Field]:
        before, self.parent = self.parent, field
        yield field
        self.parent = before
        # A fold with a choice in it starts open, so that nothing bears on the audit unseen.
        field.is_open |= any(each.chosen or each.is_open for each in field.walk())

    @contextmanager
    def group(self, kind: Kind, label: str, hint: str = "", key: str = "") -> Iterator[Field]:
        with self.inside(self.add(kind, f"_{key}:{label}", label, hint)) as field:
            yield field

    def radio(self, name: str, choices: Mapping[str, str]) -> str:
        field = self.add("radio", name)
        field.choices = dict(choices)
        field.chosen = [next((text for text in self.texts(name) if text in choices), next(iter(choices)))]
        self.shown.update((name, text) for text in self.texts(name))
        return field.chosen[0]

    def switch(self, name: str, text: str = "true", label: str = "", hint: str = "") -> bool:
        field = self.add("switch", name, label, hint)
        field.choices = {text: ""}
        if (name, text) in self.values:
            field.chosen = [text]
            self.use((name, text))
        # A loaded "adverse = false" says no more than the empty box does.
        self.shown.update((name, other) for other in self.texts(name) if {other, text} == {"true", "false"})
        return bool(field.chosen)

    def text(self, name: str, label: str = "", hint: str = "", kind: Kind = "text") -> Field:
        field = self.add(kind, name, label, hint)
        for option, text in self._given(name)[:1]:
            field.chosen = [text]
            self.use(option)
        return field

    def number(self, name: str, label: str = "", hint: str = "", is_needed: bool = False) -> Field:
        field = self.text(name, label, hint)
        field.mentions += name.split("=")[1:]
        if field.chosen and not is_plain_number(field.chosen[0]):
            field.mistake = f"{quoted(field.chosen[0])} is not a plain number. Write it as in 0.8 or 40."
        elif is_needed and self.is_checked and not field.chosen:
            field.mistake = "Type a number."
        return field

    def pick(
        self,
        name: str,
        choices: Mapping[str, str],
        label: str = "",
        hint: str = "",
        kind: Kind = "pick",
        least: int = 0,
        lack: str = "",
    ) -> Field:
        """One of the choices or, as a ``list`` or an ``order``, several. "" labels the choice of none.

        ``lack`` opens the mistake about a loaded value that is no choice. Without it, such a value is let through.
        """
        field = self.add(kind, name, label, hint)
        field.choices = dict(choices)
        for option, text in self._given(name, choices):
            found = text if text in choices else next((c for c in choices if column_key(c) == column_key(text)), None)
            has_room = kind != "pick" or not field.chosen
            if has_room and (found or option in self.pinned or not lack) and (found or text) not in field.chosen:
                field.chosen.append(found or text)
                field.lacking += [] if found else [text]
                field.choices.setdefault(found or text, f"{text} (not in this file)" if lack else text)
                self.use(option, bool(found) or not lack, None if "=" in name else found)
            elif option not in self.pinned:
                self.shown[option] += 1
        if field.lacking and lack:
            near = suggestion(field.lacking[0], [choice for choice in choices if choice not in field.chosen])
            field.mistake = f"{lack} {listing(field.lacking)}.{near} Choose another, or none."
        elif self.is_checked and len(field.chosen) < least:
            field.mistake = "Choose one from the list." if least == 1 else f"Choose at least {least}, in order."
        return field

    def pick_columns(
        self, name: str, label: str = "", hint: str = "", kind: Kind = "pick", least: int = 0
    ) -> list[ColumnValues]:
        choices = {name: f"{name}  ·  {self._about(column)}" for name, column in self.columns.items()}
        blank = "Choose a column" if least else "None"
        field = self.pick(name, {"": blank, **choices}, label, hint, kind, least, "This file has no column")
        field.mentions += map(quoted, field.chosen)
        if field.lacking == [_SOME_COLUMN]:
            field.choices[_SOME_COLUMN], field.mistake = "Choose a column", "Your answer needs a column. Choose it."
        return [self.columns[chosen] for chosen in field.chosen if chosen in self.columns]

    def is_like_ids(self, column: ColumnValues) -> bool:
        n_rows = self.preview.n_rows if self.preview else 0
        return not column.holds_numbers and (column.has_more or len(column.counts) > max(FEW_VALUES, n_rows / 2))

    def keep_the_rest(self, flags: Mapping[str, Flag]) -> None:
        """Show each pinned option that no field has taken: near its kin, or else in a section of its own."""
        others = Field("kept", "_kept", "Also in your options", "These have no field here. Each applies while ticked.")
        by_name = {field.name: field for field in self.fields}
        homes = {"positive": "decision", "where": "_filter", "exclude": "_filter"}
        homes |= dict.fromkeys(["missing", "merge", "bins", "reference"], "sensitive")
        for name, text in sorted(self.values, key=lambda option: option[0]):
            if (name, text) not in self.pinned or (name, text) in self.shown or name.startswith("_"):
                continue
            self.use((name, text), fits=False)
            home = by_name.get(homes.get(name, ""), others)
            label = f"{name} = {text}" if home is others else f"{LABELS[name]}: {text}"
            home.kept.append(Tick(KEPT + name, text, label, True))
            if home is not others:
                home.caution = "Your options also have these, which match nothing above. Each applies while ticked."
            else:
                home.mentions += [f"--{name}", quoted(text)]
            if name not in flags:
                home.mistake = f"{quoted(name)} is no setting of this audit.{suggestion(name, flags)} Untick it."
        if others.kept:
            with self.group("section", "Other settings") as section:
                section.children.append(others)

    def explain(self, message: str) -> Field | None:
        """Put an error beside the field that it mentions first, if it mentions any."""
        fields = self.fields
        found = [
            (match.start(), order)
            for order, field in enumerate(fields)
            for words in field.mentions
            if (match := re.search(rf"(?<![\w-]){re.escape(words)}(?![\w-])", message))
        ]
        if not found:
            return None
        field = fields[min(found)[1]]
        field.mistake = in_page_words(message)
        return field

    def _given(self, name: str, choices: Collection[str] = ()) -> list[tuple[Option, str]]:
        """The values under a field's name, each with the text that the field shows. A choice needs no subject."""
        flag, equals, subject = name.partition("=")
        if not equals:
            return [((flag, text), text) for text in self.texts(flag)]
        # A limit's or a text's name may be typed with hyphens.
        names = dict.fromkeys([subject, subject.replace("_", "-")])
        tied = [((flag, text), rest) for text in self.texts(flag) for own in names if (rest := after_name(own, text))]
        bare = [text for text in self.texts(flag) if column_key(text) in map(column_key, choices)]
        return tied + [((flag, text), text) for text in bare]

    def _about(self, column: ColumnValues) -> str:
        if self.is_like_ids(column):
            return "many different values"
        if column.holds_numbers and (column.has_more or len(column.counts) > 2):
            return "numbers"
        return counted(len(column.counts), "value")


def name_in(flag: str, column: ColumnValues) -> str:
    """The name of a field that gives ``--flag COLUMN=TEXT``."""
    return f"{flag}={column.name}"


def is_plain_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", text.strip()))
