"""Shapley values by sampling orders of the columns.

A draw takes a person x, a background person z, and an order. Starting from z, it gives the columns x's values one by
one, and credits each with the change in the model's answer f. The credits add up to f(x) − f(z).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.core import Floats, Ints
from evenhand.data import DataTable

#: The model is asked about one row of so many cells for each column and draw.
MAX_SHAPLEY_COLUMNS = 300
# The cells that one call of the model is given.
_BATCH_CELLS = 4_000_000


@dataclass(frozen=True)
class Paths:
    """Each draw's background person and order."""

    background: Ints
    #: For each draw and column, the step at which the column takes the person's value.
    turns: Ints

    @classmethod
    def from_people(cls, background: Ints, n_columns: int, random: np.random.Generator) -> "Paths":
        return cls(background, random.permuted(np.tile(np.arange(n_columns), (len(background), 1)), axis=1))


def systematic_sample(members: Ints, weights: Floats, answers: Floats, size: int, random: np.random.Generator) -> Ints:
    """A sample taken in order of the answers, so that its mean answer is the members' to within one person."""
    members = random.permutation(members)
    members = members[np.argsort(answers[members], kind="stable")]
    running = np.cumsum(weights[members])
    places = np.searchsorted(running, (np.arange(size) + 0.5) / size * running[-1])
    return random.permutation(members[places])


def shapley_credits(
    ask: Callable[[DataTable], Floats],
    table: DataTable,
    columns: Sequence[Sequence[str]],
    answers: Floats,
    people: Ints,
    paths: Paths,
) -> Floats:
    """For each draw and entry of ``columns``, whose names move together. ``answers`` are on the table as it is."""
    n_columns = len(columns)
    values = np.empty((len(people), n_columns + 1))
    values[:, 0], values[:, -1] = answers[paths.background], answers[people]
    steps = np.arange(1, n_columns)
    batch = max(_BATCH_CELLS // (len(table.columns) * n_columns), 1)
    for start in range(0, len(people) if len(steps) else 0, batch):
        own = slice(start, start + batch)
        x, z = people[own, None], paths.background[own, None]
        mixed = {
            name: np.where(paths.turns[own, [n]] < steps, x, z).ravel()
            for n, names in enumerate(columns)
            for name in names
        }
        plain = x.repeat(len(steps))
        rows = replace(table, columns=tuple(c.take(mixed.get(c.name, plain)) for c in table.columns), n_rows=len(plain))
        values[own, 1:-1] = ask(rows).reshape(-1, len(steps))
    return np.take_along_axis(np.diff(values, axis=1), paths.turns, axis=1)
