"""A funnel: the last stage that each person reached, from one column of stages or from a yes or no for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from evenhand.core import (
    NO_VALUE,
    Choice,
    Floats,
    InputError,
    Ints,
    Note,
    Question,
    argument,
    argument_name,
    as_text,
    counted,
    listing,
    quoted,
    suggestion,
)
from evenhand.data.codebook import Codebook
from evenhand.data.groups import UNKNOWN
from evenhand.data.labels import MISSING, decode_labels
from evenhand.data.rows import check_usable
from evenhand.data.streaming.cells import Cells, aggregate
from evenhand.data.streaming.dimensions import Dimension, Level
from evenhand.data.streaming.keys import Key
from evenhand.data.streaming.sources import Input, Source

MAX_STAGES = 30
_BLANK, _MARKED, _NO, _YES = range(4)


@dataclass(frozen=True)
class Funnel:
    """``stages`` are the values of the codebook's decision or, if they ``are_columns``, end with that column."""

    stages: tuple[str, ...]
    are_columns: bool = False

    @property
    def steps(self) -> tuple[str, ...]:
        """The stage that each step leads to. Level s has passed s steps."""
        return self.stages if self.are_columns else self.stages[1:]

    def aggregate(self, source: Source, codebook: Codebook, dimensions: Sequence[Dimension]) -> Cells:
        """The one level is the number of steps passed. A decision is positive for those who passed them all."""
        if self.are_columns:
            cells = self._from_columns(source, codebook, dimensions)
        else:
            key = Key(Input(str(codebook.decision)), most=200, advice="It must hold the last stage that each reached.")
            cells = aggregate(source, codebook, dimensions, levels=[Level(key, partial(self._places, codebook))])
            if unused := [stage for n, stage in enumerate(self.stages) if n not in cells.levels[0]]:
                text = f"Nobody's last stage is {listing(unused)}."
                cells = replace(cells, notes=[*cells.notes, Note("unmatched_stage", text)])
        return cells.decided(cells.levels[0] == len(self.steps))

    def _places(self, codebook: Codebook, values: Sequence[Any]) -> Ints:
        column, key = str(codebook.decision), codebook.key
        places = dict.fromkeys([*NO_VALUE, *map(key, codebook.missing_in(column))], UNKNOWN)
        places |= {"": 0} if codebook.blank_is_negative else {}
        places |= {key(stage): n for n, stage in enumerate(self.stages)}
        if others := sorted({as_text(value) or "" for value in values if key(value) not in places}):
            raise InputError(
                f"{quoted(column)} holds {listing(others)}, which {argument_name('stages')} lacks."
                f"{suggestion(others[0], self.stages)} List every stage in order, or leave those rows out with "
                f"{argument('exclude', {column: others[:1]})}."
            )
        return np.array([places[key(value)] for value in values], np.intp)

    def _from_columns(self, source: Source, codebook: Codebook, dimensions: Sequence[Dimension]) -> Cells:
        advice = "Each column of a funnel holds yes or no."
        levels = [
            Level(Key(Input(column), most=200, advice=advice), partial(self._answers, codebook, column))
            for column in self.stages
        ]
        cells = aggregate(source, codebook, dimensions, levels=levels)
        cells = _without_unknown_ends(cells)
        answers, people = np.column_stack(cells.levels), cells.sums["people"]
        passed = _steps_passed(answers)
        for step, column in enumerate(self.stages):
            if waiting := people[(passed == step) & (answers[:, step] == _BLANK)].sum():
                raise Question(
                    "blank_stage",
                    f"{quoted(column)} is blank for {counted(waiting, 'person', 'people')} who passed the stage "
                    "before it.",
                    [Choice("they went no further", {"blank_is_negative": True})],
                )
        notes = []
        if skipped := people[(answers == _YES).sum(axis=1) < passed].sum():
            text = f"{counted(skipped, 'person', 'people')} skipped a stage, and counted as having passed it."
            notes.append(Note("skipped_stage", text))
        return replace(cells, levels=[passed.astype(np.float64)], notes=[*cells.notes, *notes])

    def _answers(self, codebook: Codebook, column: str, values: Sequence[Any]) -> Ints:
        """A blank is no decision in the first column. In a later one, it is usual for those who stopped before."""
        missing = replace(codebook, others=()).missing_in(column)
        found = set(map(codebook.key, values))
        positive = [value for value in codebook.positive if codebook.key(value) in found]
        labels, _ = decode_labels({column: values}, positive, {column: missing}, codebook.keep_spellings)
        codes = labels[column].codes
        blank = _NO if codebook.blank_is_negative else UNKNOWN if column == self.stages[0] else _BLANK
        markers = set(map(codebook.key, missing)).difference(NO_VALUE if codebook.blank_is_negative else ())
        is_marked = np.array([codebook.key(value) in markers for value in values], bool)
        marked = UNKNOWN if column == self.stages[0] else _MARKED
        return np.select([is_marked, codes == MISSING, codes == 1], [marked, blank, _YES], _NO)


def _steps_passed(answers: Floats) -> Ints:
    """The place of each row's last yes."""
    passed: Ints = ((answers == _YES) * np.arange(1, answers.shape[1] + 1)).max(axis=1)
    return passed


def _without_unknown_ends(cells: Cells) -> Cells:
    """A value marked as missing straight after the last yes leaves the last stage unknown. After a no, it is known."""
    answers = np.column_stack(cells.levels)
    is_next = np.arange(answers.shape[1]) == _steps_passed(answers)[:, None]
    is_unknown = ((answers == _MARKED) & is_next).any(axis=1)
    rows = cells.rows.without(int(cells.sums["rows"][is_unknown].sum()), "missing_decision")
    check_usable(rows, cells.sums["people"][~is_unknown])
    people = cells.sums["people"][is_unknown].sum()
    text = f"Left {counted(people, 'person', 'people')} out of every step, since their last stage is marked as unknown."
    notes = [Note("unknown_stage", text)] if people else []
    return replace(cells.take(~is_unknown), rows=rows, notes=[*cells.notes, *notes])
