"""The joint probability of a person's group A and outcome Y, given their features x.

    P(A = a, Y = y | x) = P(Y = y | x) P(A = a | Y = y, x)

A pair (a, y) is a *cell*, and has column ``2 * a + y``. Where the gap does not condition on the outcome, P(A | x)
stands in for the second factor, since a rule then needs only the two marginals.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from evenhand.core import Floats, Ints
from evenhand.data import Column, combined, merged, number_bits
from evenhand.models.base import Features, People
from evenhand.models.fair.given import GivenOutcome
from evenhand.models.fitting import BinaryModel, Validation, fit_each, fit_platt
from evenhand.models.learners import AnyLearner, Learner, prepare_learner, without_outcome_settings


@dataclass(frozen=True)
class GroupModel:
    """P(A | x) by nested dichotomies (Fox, 1997), so that any binary learner serves. See `_dichotomies`."""

    dichotomies: tuple[BinaryModel, ...]

    def probabilities(self, inputs: Any) -> Floats:
        return _multiplied_out([model.probability(inputs) for model in self.dichotomies])


def _dichotomies(low: int, high: int) -> list[tuple[int, int, int]]:
    """The groups, halved again and again. Each triple stands for P(A ≥ middle | low ≤ A < high, x)."""
    middle = (low + high) // 2
    return [(low, middle, high), *_dichotomies(low, middle), *_dichotomies(middle, high)] if high - low > 1 else []


def _multiplied_out(conditionals: Sequence[Floats]) -> Floats:
    """Each group's probability: the product of the conditional probabilities on the way to it."""
    n_groups = len(conditionals) + 1
    probabilities = np.ones((len(conditionals[0]), n_groups))
    for (low, middle, high), upper in zip(_dichotomies(0, n_groups), conditionals, strict=True):
        probabilities[:, low:middle] *= 1 - upper[:, None]
        probabilities[:, middle:high] *= upper[:, None]
    return probabilities


@dataclass(frozen=True)
class FactorModels:
    """The two factors. ``groups`` has an entry for each outcome conditioned on, with models to take the mean of."""

    outcome: BinaryModel | GivenOutcome
    groups: tuple[tuple[GroupModel, ...], ...]


@dataclass(frozen=True)
class CalibratedFactors:
    """The factors, with the learner that encodes their inputs, and Platt's slope and intercept for the outcome.

    A user's estimator is tuned for the outcome, and would memorise small groups. So the groups have the built-in trees
    as their ``group_learner``. Where some feature is one that only the user's Pipeline can read, they have a copy of
    that, without its settings for the outcome.
    """

    learner: AnyLearner
    models: FactorModels
    calibration: tuple[float, float]
    group_learner: AnyLearner | None = None

    @classmethod
    def fit(
        cls,
        source: object,
        features: Features,
        validation: Validation,
        given: Sequence[bool | None],
        seed: int,
    ) -> tuple[Self, list[list[Floats]]]:
        """The model, and the `factors` of those who are judged, under each model of the validation.

        ``source`` is an estimator or a `GivenOutcome`. ``given`` lists the outcomes to condition on, or None.
        """
        data, people, n_models = validation.data, validation.people, len(validation.learns)
        learner = prepare_learner(None if isinstance(source, GivenOutcome) else source, features, data.weights)
        targets = [] if isinstance(source, GivenOutcome) else [(data.outcome, np.ones(len(data), dtype=bool))]
        for value in given:
            has_value = True if value is None else data.outcome == value
            for low, middle, high in _dichotomies(0, data.n_groups):
                targets.append((data.groups >= middle, has_value & (low <= data.groups) & (data.groups < high)))
        jobs = [(labels, among & learns) for labels, among in targets for learns in validation.learns]
        helper = _group_learner(learner, features, data.weights)
        parts = [(learner, jobs)] if helper is None else [(learner, jobs[:n_models]), (helper, jobs[n_models:])]
        fits = [
            fit
            for own, some in parts
            for fit in fit_each(own, own.inputs(features), data.weights, some, validation.judged, seed)
        ]
        shipped = [model for model, _ in fits[::n_models]]
        scores = [[own for _, own in fits[start : start + n_models]] for start in range(0, len(fits), n_models)]
        outcome: BinaryModel | GivenOutcome
        if isinstance(source, GivenOutcome):
            outcome, log_odds = source, [source.log_odds(features)[validation.judged]] * n_models
        else:
            outcome, log_odds = shipped.pop(0), list(map(_log_odds, scores.pop(0)))

        # Equal rows are merged, so that neither the order of the rows nor their weights can move the last digit.
        unseen = validation.unseen(log_odds)
        rows, weights = merged(combined([number_bits(unseen), people.outcome], len(people)), people.weights)
        slope, intercept = calibration = fit_platt(unseen[rows], people.outcome[rows], weights)
        sets = [slice(start, start + data.n_groups - 1) for start in range(0, len(shipped), data.n_groups - 1)]
        model = cls(
            learner, FactorModels(outcome, tuple((GroupModel(tuple(shipped[s])),) for s in sets)), calibration, helper
        )
        return model, [
            [expit(slope * log_odds[m] + intercept), *(_multiplied_out([own[m] for own in scores[s]]) for s in sets)]
            for m in range(n_models)
        ]

    def factors(self, features: Features) -> list[Floats]:
        """P(Y = 1 | x), and then P(A | y, x) for each outcome conditioned on."""
        inputs = (self.group_learner or self.learner).inputs(features)
        groups: list[Any] = [
            sum(m.probabilities(inputs) for m in models) / len(models) for models in self.models.groups
        ]
        return [self.outcome(features, None if self.group_learner else inputs), *groups]

    def outcome(self, features: Features, inputs: Any = None) -> Floats:
        """P(Y = 1 | x). ``inputs`` are the learner's, if they are at hand."""
        model, (slope, intercept) = self.models.outcome, self.calibration
        if isinstance(model, GivenOutcome):
            return expit(slope * model.log_odds(features) + intercept)
        inputs = self.learner.inputs(features) if inputs is None else inputs
        return expit(slope * _log_odds(model.probability(inputs)) + intercept)


@dataclass(frozen=True)
class JointModel:
    """``blind`` never sees the ``hidden`` features. ``aware`` exists only where the attribute may be used."""

    n_groups: int
    hidden: tuple[str, ...]
    blind: CalibratedFactors
    aware: CalibratedFactors | None

    @classmethod
    def fit(
        cls, source: object, validation: Validation, given: Sequence[bool | None], sensitive: Collection[str], seed: int
    ) -> tuple[Self, list[Floats]]:
        """The model, and the `probabilities` of those who are judged, under each model of the validation."""
        features, people = validation.data.features, validation.people
        hidden = tuple(name for name in features.schema.names if name in sensitive)
        blind, blind_factors = CalibratedFactors.fit(source, _without(features, hidden), validation, given, seed)
        aware, aware_factors = None, list[list[Floats]]([[]] * len(blind_factors))
        if hidden:
            aware, aware_factors = CalibratedFactors.fit(source, features, validation, [], seed)
        model = cls(people.n_groups, hidden, blind, aware)
        return model, [model._joined(*both, people.groups) for both in zip(blind_factors, aware_factors, strict=True)]

    def probabilities(self, people: People) -> Floats:
        """A block of columns for P(a, y | x) and, where the attribute may be used, another for P(a, y | x, A)."""
        aware = [] if self.aware is None else self.aware.factors(people.features)
        return self._joined(self.blind.factors(_without(people.features, self.hidden)), aware, people.groups)

    def outcome(self, people: People) -> Floats:
        """P(Y = 1 | x), by the model that is best informed."""
        return (self.aware or self.blind).outcome(people.features)

    def _joined(self, blind: list[Floats], aware: list[Floats], groups: Ints | None) -> Floats:
        joint = _product(blind[0], blind[1], blind[-1])
        if not aware or groups is None:
            return joint
        known = (groups[:, None] == np.arange(self.n_groups)).astype(np.float64)
        return np.hstack([joint, _product(aware[0], known, known)])


def _group_learner(learner: AnyLearner, features: Features, weights: Floats) -> AnyLearner | None:
    if not isinstance(learner, Learner):
        return None
    if all(feature.kind != "unusable" for feature in features.schema.features):
        return prepare_learner(None, features, weights)
    return replace(learner, estimator=without_outcome_settings(learner.estimator))


def _product(positive: Floats, groups_if_negative: Floats, groups_if_positive: Floats) -> Floats:
    by_outcome = [(1 - positive)[:, None] * groups_if_negative, positive[:, None] * groups_if_positive]
    return np.stack(by_outcome, axis=2).reshape(len(positive), 2 * groups_if_positive.shape[1])


def _log_odds(probability: Floats) -> Floats:
    return logit(np.clip(probability, 1e-6, 1 - 1e-6))


def _without(features: Features, hidden: Collection[str]) -> Features:
    """The hidden features as constants. Dropping them would break a Pipeline that picks its columns by name."""
    if not hidden:
        return features
    columns = [
        Column(feature.name, np.full(len(features), feature.spellings[0] if feature.spellings else 0.0))
        if feature.name in hidden
        else column
        for feature, column in zip(features.schema.features, features.source.columns, strict=True)
    ]
    return Features(features.schema, replace(features.source, columns=tuple(columns)))
