"""Each person's reasons as columns beside their decision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from evenhand.analysis.training.reading import read_people
from evenhand.core import InputError, Note, PathLike, argument_name, check_whole, quoted
from evenhand.data import Codebook, DataTable, ReadOptions
from evenhand.models import BaseClassifier, Reasoner


def read_background(
    model: Any, files: Sequence[PathLike], given: Codebook, options: ReadOptions | None, out: PathLike
) -> tuple[DataTable | None, list[Note]]:
    """The filters choose whom to decide on, and not whom to compare them with."""
    if not files:
        return None, []
    try:
        people, notes = read_people(model, files, replace(given, where={}, exclude={}), options, outputs=[out])
    except InputError as error:
        raise InputError(f"Cannot use {argument_name('background')}. {error}") from None
    return people, [replace(note, text=f"In the background: {note.text}") for note in notes]


@dataclass(frozen=True)
class ReasonColumns:
    """Up to ``n`` reasons for each person."""

    reasoner: Reasoner
    n: int

    def __post_init__(self) -> None:
        check_whole("reasons", self.n, 1)

    @property
    def note(self) -> Note:
        model, effect = self.reasoner.shapley.model, "raised" if self.reasoner.adverse else "lowered"
        score = f"score for {quoted(model.positive_)}" if isinstance(model, BaseClassifier) else "prediction"
        return Note("reasons", f"The reasons are the columns that most {effect} each person's {score}.")

    def beside(self, decided: pl.DataFrame, people: DataTable, typed: DataTable) -> pl.DataFrame:
        """The decisions with the reasons. Someone who got no decision gets no reason."""
        found = self.reasoner.strongest(people, typed, self.n).with_columns(rank=pl.int_range(pl.len()).over("row"))
        answered = decided.select(row=pl.when(pl.first().is_not_null()).then(pl.int_range(pl.len())))
        for rank in range(min(self.n, len(self.reasoner.shapley.columns))):
            own, name = found.filter(pl.col("rank") == rank), f"reason_{rank + 1}"
            names = {"column": name, "value": f"{name}_value", "contribution": f"{name}_contribution"}
            placed = answered.join(own, on="row", how="left", maintain_order="left")
            decided = decided.hstack(placed.select(list(names)).rename(names))
        return decided
