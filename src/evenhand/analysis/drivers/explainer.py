"""From a model's answers about everyone, and about mixtures of people, to each group's drivers."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.analysis.asking import Respondent
from evenhand.analysis.drivers.result import AttributeDrivers, Driver, GroupDrivers
from evenhand.analysis.drivers.shapley import contrast
from evenhand.core import (
    Floats,
    InputError,
    Ints,
    RowsWarning,
    argument,
    quoted,
    sums_by,
)
from evenhand.data import (
    UNKNOWN,
    DataTable,
    GroupKey,
    Sampling,
    tidy_count,
)
from evenhand.metrics import RATES, Bounds, DesignRates, confusion_sums, critical_value
from evenhand.models import MAX_SHAPLEY_COLUMNS, Paths, shapley_credits, systematic_sample

MAX_GROUPS = 30
# By default the model is asked about this many rows in all, as far as these numbers of draws allow.
_ROWS_ASKED, _LEAST_DRAWS, _MOST_DRAWS = 2_000_000, 1000, 100_000


@dataclass(frozen=True)
class Explainer:
    """A model's answers on some people, and the draws that all their groups share."""

    respondent: Respondent
    table: DataTable
    weights: Floats
    sampling: Sampling
    answers: Floats
    is_decision: bool
    paths: Paths
    seed: int

    @classmethod
    def of(
        cls,
        respondent: Respondent,
        table: DataTable,
        weights: Floats,
        sampling: Sampling,
        n_draws: int | None,
        n_groups: int,
        seed: int,
    ) -> "Explainer":
        n_columns, random = len(table.columns), np.random.default_rng(seed)
        if not 0 < n_columns <= MAX_SHAPLEY_COLUMNS:
            raise InputError(
                f"The model must read from 1 to {MAX_SHAPLEY_COLUMNS} columns of the data, and reads {n_columns:,}."
            )
        n_draws = n_draws or int(np.clip(_ROWS_ASKED / (n_columns * n_groups), _LEAST_DRAWS, _MOST_DRAWS))
        first = respondent.ask(table)
        answers = first.scores if first.decisions is None else first.decisions.astype(np.float64)
        background = random.choice(len(weights), n_draws // 2 * 2, p=weights / weights.sum())
        paths = Paths.from_people(background, n_columns, random)
        return cls(respondent, table, weights, sampling, answers, first.decisions is not None, paths, seed)

    @property
    def _features(self) -> list[str]:
        """Sorted, so that their order in the table does not change the draws."""
        return sorted(self.table.names)

    def attribute(
        self, columns: tuple[str, ...], keys: Sequence[GroupKey], codes: Ints, named: str | None, confidence: float
    ) -> AttributeDrivers:
        sizes = sums_by(codes + 1, self.weights, len(keys) + 1)
        present = np.flatnonzero(sizes[1:])
        if not 2 <= len(present) <= MAX_GROUPS:
            raise InputError(
                f"Drivers take from 2 to {MAX_GROUPS} groups, and {quoted(columns[0])} has {len(present):,}. To make "
                f"fewer, use {argument('bins')} or {argument('merge')}."
            )
        codes = np.where(codes == UNKNOWN, UNKNOWN, np.searchsorted(present, codes))
        keys, unknown, sizes, tail = (
            [keys[n] for n in present.tolist()],
            sizes[0],
            sizes[1:][present],
            (1 - confidence) / 2,
        )
        means = sums_by(codes + 1, self.weights * self.answers)[1:] / sizes
        reference = keys.index((named,)) if named and (named,) in keys else int(np.lexsort((means, sizes >= 30))[-1])
        differences, worth = self._differences(codes, means, reference, tail)
        own = [self._credits(np.flatnonzero(codes == n)) for n in range(len(keys))]
        groups = []
        for n in (n for n in range(len(keys)) if n != reference):
            parts, errors = contrast(own[n], own[reference], (worth[n], worth[reference]), means[n] - means[reference])
            margins = critical_value(tail) * errors
            drivers = map(Driver, self._features, Bounds(parts, parts - margins, parts + margins).estimates())
            ranked = sorted(drivers, key=lambda driver: -abs(driver.contribution.value or 0))
            groups.append(GroupDrivers(keys[n], tidy_count(sizes[n]), differences.estimates()[n], ranked))
        return AttributeDrivers(columns, keys[reference], tidy_count(unknown), groups)

    def _decide(self, rows: DataTable) -> Floats:
        with warnings.catch_warnings():
            # These rows are mixtures. The user's own rows were counted when the model was first asked.
            warnings.simplefilter("ignore", RowsWarning)
            answers = self.respondent.ask(rows, with_scores=False)
        return answers.scores if answers.decisions is None else answers.decisions.astype(np.float64)

    def _credits(self, members: Ints) -> Floats:
        # Each group has its own stream, whatever the order of the groups.
        random = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(int(members[0]),)))
        people = systematic_sample(members, self.weights, self.answers, len(self.paths.background) // 2, random)
        columns = [[name] for name in self._features]
        return shapley_credits(self._decide, self.table, columns, self.answers, people.repeat(2), self.paths)

    def _differences(self, codes: Ints, means: Floats, reference: int, tail: float) -> tuple[Bounds, Floats]:
        """Each group's from the reference, and the independent people that each group is worth."""
        known = np.flatnonzero(codes != UNKNOWN)
        answers, group, weights = self.answers[known], codes[known], self.weights[known]
        is_high = answers > (0.5 if self.is_decision else means[group])
        sums = confusion_sums(is_high, is_high, group, len(means), weights, self.sampling.take(known))
        rates = RATES["selection_rate"].sample(sums)
        worth = rates.effective_size if isinstance(rates, DesignRates) else rates.size
        if self.is_decision:
            return rates.pairs("difference", tail)[:, reference], worth
        variances = (
            sums_by(group, weights * (answers - means[group]) ** 2) / sums["people"] / np.maximum(worth - 1, 1e-9)
        )
        value, margin = means - means[reference], critical_value(tail) * np.sqrt(variances + variances[reference])
        return Bounds(value, value - margin, value + margin), worth
