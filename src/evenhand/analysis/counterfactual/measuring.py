"""Fitting the graph, trying the interventions over draws of the noise, and doing both again for the intervals."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import gammaincinv

from evenhand.analysis.counterfactual.effects import (
    Interventions,
    Size,
    any_change,
    effect_estimates,
    group_means,
    share_estimate,
    typical_change,
)
from evenhand.analysis.counterfactual.result import Effect, Person
from evenhand.analysis.counterfactual.subjects import Subjects
from evenhand.core import Bools, Floats
from evenhand.data import Hashes, combined, tidy_count, uniform
from evenhand.metrics import Estimate
from evenhand.models import Mechanisms, ResidualCheck, SeededRows

_PEOPLE_SHOWN = 10


@dataclass(frozen=True)
class TrialFigures:
    """``effects`` and ``changed`` are each person's means over the draws of their noise.

    ``resampled_means`` and ``resampled_shares`` are the groups' effects and the share changed, in each resample.
    """

    subjects: Subjects
    trial: Interventions
    mechanisms: Mechanisms
    checks: list[ResidualCheck]
    effects: Floats
    changed: Floats
    resampled_means: Floats
    resampled_shares: Floats
    tail: float

    @classmethod
    def of(
        cls, subjects: Subjects, trial: Interventions, n_draws: int, n_resamples: int, seed: int, tail: float
    ) -> "TrialFigures":
        structure, world, draws = subjects.structure, subjects.world, subjects.draws
        if draws.sampling.is_survey:
            # A respondent is one person, whatever their weight.
            draws = replace(draws, weights=draws.weights / draws.weights.mean())
        mechanisms = structure.fit_mechanisms(world, trial.following, draws)
        checks = structure.check(mechanisms, world, draws, subjects.group if subjects.keys else None, tail)

        n_draws, n_people = n_draws if mechanisms.drawn or mechanisms.trait else 1, len(draws.seeds)
        effects, changed = np.zeros(1), np.zeros(n_people)
        for draw in range(n_draws):
            drawn = trial.effects(mechanisms, combined([draws.seeds], n_people, draw))
            effects, changed = effects + drawn, changed + any_change(drawn)
        effects, changed = effects / n_draws, changed / n_draws

        means, shares = [], []
        for resample in range(n_draws, n_draws + n_resamples):
            own = combined([draws.seeds], n_people, resample)
            weights, drawn = _redrawn(draws, own, seed, resample), effects
            if trial.following:
                drawn = trial.effects(structure.refit(mechanisms, world, replace(draws, weights=weights)), own)
            means.append(group_means(drawn, subjects.codes, len(subjects.group.levels), weights))
            shares.append(np.average(any_change(drawn), weights=weights))
        return cls(subjects, trial, mechanisms, checks, effects, changed, np.array(means), np.array(shares), tail)

    @property
    def fits(self) -> bool | None:
        return not any(check.fails for check in self.checks) if self.checks else None

    def share_changed(self) -> Estimate:
        """A model that does not fit sets no bound on it."""
        if self.trial.actual.decisions is None:
            return Estimate()
        draws = self.subjects.draws
        share = float(np.average(self.changed, weights=draws.weights))
        if self.fits is False:
            return Estimate(share, 0.0, 1.0)
        return share_estimate(share, self.resampled_shares, Size.of(draws.weights, draws.sampling), self.tail)

    def by_group(self, targets: list[str]) -> list[Effect]:
        draws, groups, names = self.subjects.draws, self.subjects.codes, self.subjects.group.levels
        means, usual = group_means(self.effects, groups, len(names), draws.weights), typical_change(self.effects)
        found, is_moved, decides = [], self._is_moved(), self.trial.actual.decisions is not None
        for code, name in enumerate(names):
            weights = draws.weights * (groups == code)
            n, size = tidy_count(weights[groups == code].sum()), Size.of(weights, draws.sampling)
            for index in np.flatnonzero(is_moved[:, groups == code].any(axis=1)):
                resampled = self.resampled_means[:, index, code].T
                estimates = effect_estimates(means[index, code], resampled, size, usual, decides, self.tail)
                found.append(Effect(name, targets[index], n, *estimates))
        return found

    def by_person(self, targets: list[str]) -> pl.DataFrame:
        subjects, actual = self.subjects, self.trial.actual
        person, target = np.nonzero(self._is_moved().T)
        own, blank = self.effects[target, person], pl.Series([None] * len(person), dtype=pl.Float64)
        people = pl.DataFrame(
            {
                "row": subjects.dataset.positions[subjects.copies][person],
                "group": pl.Series(subjects.group.levels).gather(subjects.codes[person]),
                "to": pl.Series(targets).gather(target),
                "decision": blank.cast(pl.Boolean) if actual.decisions is None else actual.decisions[person],
                "changed": blank if actual.decisions is None else own[:, 0] + own[:, 1],
                "score": actual.scores[person],
                "change": own[:, 2],
            }
        )
        if len(subjects.copies) > len(subjects.dataset):
            return people.group_by(people.columns[:4], maintain_order=True).mean()
        return people

    def _is_moved(self) -> Bools:
        is_moved = np.zeros(self.effects.shape[:2], dtype=bool)
        for row, settings in zip(is_moved, self.trial.settings, strict=True):
            row[self.trial.moved(settings)] = True
        return is_moved


def most_affected(people: pl.DataFrame) -> list[Person]:
    worst = people.sort(pl.col("changed").fill_null(0), pl.col("change").abs(), descending=True, maintain_order=True)
    affected = worst.filter((pl.col("changed") > 0) | (pl.col("change").abs() > 1e-9))
    shown = affected.unique("row", keep="first", maintain_order=True).head(_PEOPLE_SHOWN)
    return [Person(**person) for person in shown.to_dicts()]


def _redrawn(draws: SeededRows, own: Hashes, seed: int, resample: int) -> Floats:
    """Rubin's Bayesian bootstrap, which leaves no group or category empty. It passes over strata, and so errs wide.

    A cluster's or a respondent's weight is multiplied by an exponential draw. That of w people becomes Gamma(w).
    """
    weights, sampling = draws.weights, draws.sampling
    if sampling.clusters is not None:
        own = combined([sampling.clusters, np.full(len(own), resample)], len(own), seed)
    elif not sampling.is_survey and (weights != 1).any():
        return gammaincinv(weights, uniform(own))
    return weights * -np.log1p(-uniform(own))
