"""Sampled Shapley values of any model's score. Everyone gets the same draws, so no one's depend on their batch."""

import warnings
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from evenhand.core import Floats, InputError, RowsWarning
from evenhand.data import Column, DataTable, row_hashes
from evenhand.models.base import BaseClassifier, BaseRegressor
from evenhand.models.explaining.orders import MAX_SHAPLEY_COLUMNS, Paths, shapley_credits, systematic_sample

# The draws that are held at once, of all people together.
_DRAWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class SampledValues:
    """``background`` has one row for each draw, and ``scores`` the model's on those."""

    model: BaseClassifier | BaseRegressor
    columns: list[list[str]]
    background: DataTable
    scores: Floats
    paths: Paths

    @classmethod
    def of(cls, model: BaseClassifier | BaseRegressor, background: DataTable, n_draws: int) -> Self:
        # A mixture of two people's groups could be an intersection that the model refuses.
        groups = model.sensitive_columns_ if model.attribute_use_ == "uses" else []
        columns = [[name] for name in model.schema_.names if name not in groups] + ([groups] if groups else [])
        if len(columns) > MAX_SHAPLEY_COLUMNS:
            raise InputError(
                f"Sampled reasons take up to {MAX_SHAPLEY_COLUMNS} columns, and there are {len(columns):,}."
            )
        background = model._decode(background)
        scores, random = _scores(model, background), np.random.default_rng(0)
        # In order of their hashes, the rows give the same sample however they were listed.
        members = np.argsort(row_hashes(background.without(model.carried_columns_)))
        drawn = systematic_sample(members, np.ones(len(members)), scores, n_draws, random)
        paths = Paths.from_people(np.arange(n_draws), len(columns), random)
        return cls(model, columns, background.take(drawn), scores[drawn], paths)

    def contributions(self, rows: DataTable) -> tuple[Floats, Floats]:
        """For each row and entry of ``columns``, with the standard errors of the sampling."""
        rows, n_draws = self.model._decode(rows), len(self.scores)
        scores, parts = _scores(self.model, rows), []
        for people in np.array_split(
            np.arange(rows.n_rows), min(rows.n_rows * n_draws // _DRAWS_AT_ONCE + 1, rows.n_rows)
        ):
            credits = self._credits(rows.take(people), scores[people]).reshape(len(people), n_draws, -1)
            parts.append((credits.mean(axis=1), credits.std(axis=1, ddof=1) / np.sqrt(n_draws)))
        means, errors = zip(*parts, strict=True)
        return np.concatenate(means), np.concatenate(errors)

    def _credits(self, rows: DataTable, scores: Floats) -> Floats:
        n_draws, n_people = len(self.scores), rows.n_rows
        table = DataTable(tuple(map(_stacked, self.background.columns, rows.columns)), n_draws + n_people, "numpy")
        paths = Paths(np.tile(self.paths.background, n_people), np.tile(self.paths.turns, (n_people, 1)))
        people, answers = n_draws + np.arange(n_people).repeat(n_draws), np.append(self.scores, scores)
        with warnings.catch_warnings():
            # These rows are mixtures. The user's own were counted when they were scored.
            warnings.simplefilter("ignore", RowsWarning)
            return shapley_credits(
                lambda mixed: _scores(self.model, mixed), table, self.columns, answers, people, paths
            )


def _scores(model: BaseClassifier | BaseRegressor, decoded: DataTable) -> Floats:
    """Of rows to which the codebook has been applied."""
    model = copy(model)
    model.codebook = None
    people = model._people(decoded)
    return model._probability(people) if isinstance(model, BaseClassifier) else model._amount(people)


def _stacked(above: Column, below: Column) -> Column:
    """One column from two, which may differ in their library and type."""
    if above.storage == below.storage == "number":
        return Column(above.name, np.concatenate([above.numbers(), below.numbers()]))
    cells = [np.array([*each.distinct.values, None], dtype=object)[each.distinct.codes] for each in (above, below)]
    return Column(above.name, np.concatenate(cells))
