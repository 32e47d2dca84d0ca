"""The two screens: choosing a file, and auditing it. Users' text is escaped here, by the templates."""

import re
from typing import Any

from markupsafe import Markup

from evenhand.app.desk import Desk
from evenhand.app.drafts import Draft
from evenhand.app.examples import EXAMPLES
from evenhand.app.fields import element_id, in_page_words
from evenhand.app.form import PageForm
from evenhand.app.guard import MAX_FORM_BYTES, size_in_words, too_large
from evenhand.app.tasks import FORMATS
from evenhand.app.workers import Work
from evenhand.core import Choice, InputError, Question, __version__, counted, in_a_shell
from evenhand.report import escaping_environment


def busy_work(draft: Draft) -> Work[Any] | None:
    return next((work for work in _works(draft) if work.is_busy), None)


def open_question(draft: Draft) -> Question | None:
    return next((work.error for work in _works(draft) if isinstance(work.error, Question)), None)


def _works(draft: Draft) -> list[Work[Any]]:
    return [draft.reading, *([draft.attempt.work] if draft.attempt else [])]


class Screens:
    def __init__(self, root: str, max_upload: int) -> None:
        self._templates = escaping_environment("evenhand.app")
        # An input's value must come back as it went, so its control characters are not spelt out.
        self._templates.filters |= {"exact": Markup.escape, "answer": _as_answer, "in_a_shell": in_a_shell}
        self._templates.globals |= {"root": root, "version": __version__, "counted": counted, "element_id": element_id}
        self._templates.globals |= {"max_upload": max_upload, "max_options": MAX_FORM_BYTES - 1_000}
        self._templates.globals |= {"upload_limit": size_in_words(max_upload), "too_large": too_large(max_upload)}

    def start(self, refusal: str = "") -> str:
        return self._templates.get_template("start.html").render(examples=EXAMPLES, refusal=refusal)

    def audit(self, desk: Desk, key: str, draft: Draft) -> str:
        # Work may end at any moment. Its state is taken first, so that no part of the screen is behind the others.
        reading, auditing = _state(draft.reading), _state(draft.attempt.work) if draft.attempt else "none"
        form = desk.form(draft, reading == "done")
        is_current = desk.is_current(draft)
        error = draft.reading.error if reading == "failed" else None
        if auditing == "failed" and draft.attempt:
            error, auditing = (draft.attempt.work.error, auditing) if is_current else (None, "none")
        return self._templates.get_template("audit.html").render(
            key=key,
            draft=draft,
            form=form,
            reading=reading,
            auditing=auditing,
            is_current=is_current,
            question=error if isinstance(error, Question) else None,
            error=_unplaced(form, error),
            formats=FORMATS,
            options_name=self.options_name(draft),
        )

    def options_name(self, draft: Draft) -> str:
        return re.sub(r"[^\w.-]+", "-", draft.path.stem).strip("-.") + "-options.toml"


def _state(work: Work[Any]) -> str:
    return "busy" if work.is_busy else "cancelled" if work.is_cancelled else "failed" if work.error else "done"


def _unplaced(form: PageForm, error: InputError | None) -> str:
    """The error's text, unless a field shows it or it is a question."""
    if error is None or isinstance(error, Question) or form.explain(str(error)):
        return ""
    return in_page_words(str(error))


def _as_answer(choice: Choice) -> str:
    """A meaning is worded to follow "If"."""
    words = re.sub(r"^you mean |^so\b", lambda found: "yes" if found[0] == "so" else "use ", choice.meaning)
    return words[0].upper() + words[1:].replace("COLUMN", "a column")
