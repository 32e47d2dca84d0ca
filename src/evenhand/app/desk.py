"""All that one server holds: the drafts, their files in the private folder, and the work that they start."""

import re
import secrets
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from evenhand.app import jobs
from evenhand.app.commands import CommandLine, Invocation, Option
from evenhand.app.drafts import Attempt, Draft, with_groups_made, with_options
from evenhand.app.examples import Example
from evenhand.app.form import PageForm
from evenhand.app.tasks import OPTIONS_FILE, READING, look_at, run_audit
from evenhand.app.workers import Children, Work
from evenhand.core import InputError, Question, listing, quoted
from evenhand.data import Preview


class Desk:
    def __init__(self, commands: CommandLine, workers: Children, folder: Path) -> None:
        self._commands, self._workers, self._folder = commands, workers, folder
        self._flags = {command: commands.flags(command) for command in ("audit", "audit-amounts")}
        self.drafts: dict[str, Draft] = {}

    def keep(self, draft: Draft) -> str:
        key = secrets.token_hex(8)
        self.drafts[key] = draft
        return key

    def form(self, draft: Draft, is_read: bool = True) -> PageForm:
        preview = draft.reading.value if is_read else None
        return jobs.lay_out(PageForm(draft.values, draft.pinned, preview, draft.is_checked), self._flags)

    def invocation(self, draft: Draft, form: PageForm) -> Invocation:
        return Invocation(form.command, draft.path.name, form.options, self._flags[form.command])

    def is_current(self, draft: Draft) -> bool:
        """Whether running the audit now would repeat the draft's last attempt."""
        ready = with_groups_made(draft)
        return draft.attempt is not None and draft.attempt.invocation == self.invocation(ready, self.form(ready))

    def store(self, name: str, content: BinaryIO) -> Path:
        """A file keeps its name, which says its format and stands in the report, but no folder that came with it."""
        own = re.sub(r"[\x00-\x1f\x7f:]", "_", PureWindowsPath(name).name)
        path = self._new_folder() / (own if own.strip(". ") else "upload")
        try:
            with path.open("xb") as stored:
                shutil.copyfileobj(content, stored)
        except OSError as error:
            shutil.rmtree(path.parent)
            raise InputError(f"Cannot keep a copy of {quoted(own)}: {error.strerror}.") from None
        return path

    def opened(self, path: Path, before: Draft | None = None) -> Draft:
        """A draft for a new file, with the choices made for the one ``before``, but for how to read that one."""
        if before is None or before.is_example or "sensitive" not in dict(before.values):
            return Draft(path, jobs.DEFAULTS, frozenset(), self._read(path, ()))
        notice = f"Your choices for {quoted(before.path.name)} were kept."
        values = tuple(option for option in before.values if option[0] not in READING or option[0] == "keep-spellings")
        return Draft(path, values, self._pinned(before), self._read(path, values), notice=notice)

    def example(self, example: Example) -> Draft:
        example.table().write_csv(path := self._new_folder() / example.file_name)
        return self._set_to(replace(self.opened(path), is_example=True), example.command, example.options)

    def loaded(self, draft: Draft, path: Path) -> Draft:
        """The draft with an options file's choices in place of its own. No path in that file is followed."""
        try:
            command, options, unused = self._commands.read(path, self.form(draft).command)
        except InputError as error:
            raise InputError(str(error).replace(quoted(path), quoted(path.name))) from None
        notice = f"Loaded {quoted(path.name)}."
        if unused:
            notice += f" The page audits the file that you chose here, and has no use for {listing(unused)}."
        # A sheet says which data, as a path does. Last year's must not take the place of the one that was chosen.
        chosen, named = dict(draft.values).get("sheet"), dict(options).get("sheet")
        if chosen and named and chosen != named:
            options.remove(("sheet", named))
            notice += f" The sheet is still {quoted(chosen)}, though the options name {quoted(named)}."
        # Unless the options say otherwise, the file is still read in the way that was chosen for it.
        reading = [option for option in draft.values if option[0] in READING and option[0] not in dict(options)]
        return replace(self.reread(draft, self._set_to(draft, command, [*options, *reading])), notice=notice)

    def reread(self, before: Draft, draft: Draft, insist: bool = False) -> Draft:
        """The draft with its file read again, if the way to read it has changed since ``before``."""
        if not insist and _reading(before.values) == _reading(draft.values):
            return draft
        pinned = (self._pinned(before) | draft.pinned) & set(draft.values)
        return replace(draft, pinned=pinned, reading=self._read(draft.path, draft.values), attempt=None)

    def answered(self, draft: Draft, question: Question, choice: int) -> Draft:
        command = self.form(draft).command
        options = self._commands.typed(command, question.choices[choice].arguments)
        return with_options(draft, options, self._flags[command])

    def started(self, draft: Draft) -> Draft:
        """The draft with its audit under way, unless its form has a mistake."""
        if draft.attempt and draft.attempt.work.is_busy:
            return draft
        draft = replace(with_groups_made(draft), is_checked=True, notice="")
        form = self.form(draft)
        if form.preview is None or form.mistakes:
            return draft
        invocation, folder = self.invocation(draft, form), self._new_folder()
        (folder / OPTIONS_FILE).write_text(invocation.options_file(), encoding="utf-8")
        work = self._workers.start(run_audit, self._commands, form.command, draft.path, folder)
        return replace(draft, attempt=Attempt(invocation, folder, work))

    def _set_to(self, draft: Draft, command: str, options: Sequence[Option]) -> Draft:
        empty = replace(draft, values=tuple(jobs.implied_by(command, options)), pinned=frozenset(), is_checked=False)
        return with_options(empty, options, self._flags[command])

    def _pinned(self, draft: Draft) -> frozenset[Option]:
        """Every choice that is in use, so that none is lost unseen if other columns or values turn up."""
        return draft.pinned | self.form(draft).settled

    def _read(self, path: Path, values: Sequence[Option]) -> Work[Preview]:
        return self._workers.start(look_at, path, _reading(values))

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder))


def _reading(values: Sequence[Option]) -> list[Option]:
    return sorted((option for option in values if option[0] in READING), key=lambda option: option[0])
