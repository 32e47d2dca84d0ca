"""The parts of the form, as plain data for the templates, and the page's words for the flags."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

#: A name that begins with "_" is the page's own, and is no flag.
LABELS = {
    "_filter": "Choose rows by",
    "_funnel": "How the file records the stages",
    "_heading": "A heading to look for",
    "_job": "What do you want to audit?",
    "_source": "How the file records the decision",
    "adverse": "Being selected is a harm, such as a layoff or a risk flag",
    "amount": "Column of pay",
    "amount-is-basic": "The column of pay is basic pay, so add the variable pay to it",
    "bins": "Cut into bands at",
    "between": "Compare two periods in",
    "blank-is-negative": "A blank means no",
    "by": "Also audit each",
    "called": "Your word for selected",
    "categorical": "Controls whose numbers are codes",
    "cluster": "Column of rows that belong together",
    "column-names": "Names for the columns",
    "confidence": "Confidence level",
    "controls": "Allow for",
    "decimal": "Decimal mark",
    "decision": "Column of decisions",
    "encoding": "Text encoding",
    "exclude": "Leave out",
    "hide-under": "Hide the figures of groups under",
    "hours": "Column of paid hours",
    "intersections": "Leave out the combined groups, such as sex by race",
    "keep-rows": "Every row is a person, even one that looks like a total",
    "keep-spellings": "Keep values apart that differ only in capitals",
    "log": "Treat the controls' effects as percentages of pay",
    "merge": "One group",
    "min-group-size": "Mark a group as small under",
    "missing": "Unknown",
    "out-of": "Column of how many were considered",
    "outcome": "Column of true outcomes",
    "person": "Column of IDs, to count each person once",
    "positive": "Means selected",
    "preset": "Add the EU's pay report (Directive 2023/970)",
    "rank": "Column of ranks, where 1 is best",
    "reference": "Compare the others with",
    "score": "Column of scores",
    "selected": "Column of how many were selected",
    "sensitive": "Compare people by",
    "separate-tables": 'A blank or "All" as a group means',
    "sheet": "Sheet",
    "stages": "Stages, from first to last",
    "strata": "Compare like with like within",
    "threshold": "Selected from a score of",
    "top": "Places on the shortlist",
    "two-or-more": 'Count answers such as "Asian; White" as "Two or more"',
    "variable-pay": "Column of bonuses and other variable pay",
    "weight": "Column of how many people each row is",
    "weight-kind": "Those numbers are",
    "where": "Keep only",
    "within": "Column that names each list",
}
#: Before the name of a loaded option that has no field. That name may be any text, and an input's may not.
KEPT = "_kept:"

Kind = Literal["section", "fold", "card", "radio", "pick", "list", "order", "text", "long", "switch", "values", "kept"]


@dataclass(frozen=True)
class Tick:
    """A box that stands for one option."""

    name: str
    text: str
    label: str
    is_ticked: bool


@dataclass
class ValueRow:
    """``rows`` is None where the column has too many values to count. There is a tick, or None, for each heading."""

    value: str
    rows: int | None
    ticks: list[Tick | None]
    aside: str = ""


@dataclass
class Field:
    """An input, or a group of them. The name ``flag=subject`` gives the option ``--flag subject=TEXT``."""

    kind: Kind
    name: str
    label: str
    hint: str = ""
    chosen: list[str] = field(default_factory=list)
    #: The label of each value that can be chosen.
    choices: dict[str, str] = field(default_factory=dict)
    headings: list[str] = field(default_factory=list)
    rows: list[ValueRow] = field(default_factory=list)
    #: About the values that are ticked as one group, until they are merged.
    joining: str = ""
    children: list["Field"] = field(default_factory=list)
    #: Options that were loaded, and have no other place on the form.
    kept: list[Tick] = field(default_factory=list)
    #: Those of the chosen that the file does not hold.
    lacking: list[str] = field(default_factory=list)
    #: The words by which an error message would refer to it.
    mentions: list[str] = field(default_factory=list)
    #: A mistake stops the audit, and a caution does not.
    mistake: str = ""
    caution: str = ""
    is_open: bool = False

    @property
    def id(self) -> str:
        return element_id(self.kind, self.name)

    def walk(self) -> Iterator["Field"]:
        yield self
        for child in self.children:
            yield from child.walk()


def element_id(*parts: str) -> str:
    """The same at each rendering, and free of users' text."""
    return "f" + hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def in_page_words(message: str) -> str:
    """With each flag named as the page names it. What stands in quotes is the user's."""

    def label(found: re.Match[str]) -> str:
        return f"“{LABELS[found[1]]}”" if found[1] in LABELS else found[0]

    return re.sub(r'"[^"]*"|--([a-z][a-z-]*)', label, message)
