"""Tyranny of the majority: each group's error as the data grow, and with a model of its own."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from evenhand.analysis.diagnostics.cases import Cases, Check, mean_margin, paired_difference, too_few, verdict
from evenhand.core import Bools, Floats, Ints, divide, quoted, sums_by
from evenhand.data import tidy_count
from evenhand.metrics import Bounds, Estimate, critical_value, finite
from evenhand.models import prepare_learner, take_rows
from evenhand.report import Number, percent

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
_QUARTER = _SHARES.index(1 / 4)
_FEWEST_ROWS, _FEWEST_OWN = 200, 20
# An AUC is compared where this many people with each outcome are tested.
_FEWEST_RANKED = 10
#: A smaller drop in the error rate, or rise in the AUC, is not worth reporting.
WORTHWHILE, WORTHWHILE_AUC = 0.01, 0.02
#: To be clear, a gain of this size in either must be ruled out.
LARGE = 0.05


@dataclass(frozen=True)
class GroupCurve:
    """Held-out ``errors`` at each training size, and how far the error falls with all rows and with its own model.

    ``more_data_gain`` compares all the rows with a quarter of them. ``own_model_auc_gain`` is the rise from the shared
    model's ``auc`` within the group. It shows what errors cannot where an outcome is rare, and few are decided for it.
    """

    group: str
    n: float
    errors: list[Estimate]
    more_data_gain: Estimate
    own_model_gain: Estimate
    more_data_helps: bool
    own_model_helps: bool
    auc: float | None
    own_model_auc_gain: Estimate


@dataclass(frozen=True)
class MajorityCheck(Check):
    training_rows: list[int]
    groups: list[GroupCurve]


def check_majority(cases: Cases, estimator: Any) -> tuple[MajorityCheck, tuple[Cases, Bools] | None]:
    """Also gives the held-out rows with the pooled model's decisions."""
    learning, held = cases.take(np.flatnonzero(cases.known)).divided()
    train, test = learning.data, held.data
    if (
        not train.features.columns
        or not len(train)
        or not len(test)
        or len(train) + held.seen().sum() < _FEWEST_ROWS - 1e-6
    ):
        why = f"Learning curves need other columns, and {_FEWEST_ROWS} rows with an outcome."
        return MajorityCheck("not_tested", why, [], []), None
    learner = prepare_learner(estimator, train.features, train.weights)
    seen, new = learner.inputs(train.features), learner.inputs(test.features)

    def answer(rows: Ints, inputs: Any) -> tuple[Bools, Floats]:
        """The decisions and the scores of a model that learns from these rows."""
        outcome = train.outcome[rows]
        if outcome.all() or not outcome.any():
            return np.full(inputs.shape[0], outcome.any()), np.zeros(inputs.shape[0])
        model = learner.fit(take_rows(seen, rows), outcome, train.weights[rows], cases.seed)
        return model.decide(inputs), model.chance(inputs)

    steps = [round(share * len(train)) for share in _SHARES]
    answers = [answer(np.arange(step), new) for step in steps]
    decisions, scores = answers[-1]
    has_own = (np.bincount(train.groups, minlength=train.n_groups) >= _FEWEST_OWN) & (held.count() > 0)
    own_decisions, own_scores = decisions.copy(), scores.copy()
    for code in np.flatnonzero(has_own):
        mine = np.flatnonzero(test.groups == code)
        own_decisions[mine], own_scores[mine] = answer(np.flatnonzero(train.groups == code), take_rows(new, mine))

    wrong = [each != test.outcome for each, _ in answers]
    # Each group has three one-sided tests, where `alarm_tail` allows for two.
    tails = cases.tail(), cases.alarm_tail(test.n_groups) * 2 / 3
    more, sure_more = (_error_saved(held, wrong[_QUARTER], wrong[-1], held.count() > 0, tail) for tail in tails)
    own, sure_own = (_error_saved(held, wrong[-1], own_decisions != test.outcome, has_own, tail) for tail in tails)
    areas, (rise, sure_rise) = _auc_gained(held, scores, own_scores, has_own, tails)
    more_helps, cuts_error = ((each.low > 0) & (each.value >= WORTHWHILE) for each in (sure_more, sure_own))
    ranks_better = (sure_rise.low > 0) & (rise.value >= WORTHWHILE_AUC)
    errors = [held.rates(each).interval(cases.tail()).estimates() for each in wrong]
    groups = list(
        map(
            GroupCurve,
            cases.names,
            map(tidy_count, cases.count(cases.known)),
            map(list, zip(*errors, strict=True)),
            more.estimates(),
            own.estimates(),
            more_helps.tolist(),
            (cuts_error | ranks_better).tolist(),
            map(finite, areas),
            rise.estimates(),
        )
    )

    # Each group's error less each other's.
    gaps = np.nan_to_num(held.rates(wrong[-1]).pairs("difference", cases.alarm_tail(test.n_groups - 1)).low, nan=-1)
    lags = more_helps & (gaps.max(axis=1) > 0)
    faults = [_about_own_model(groups[code], cuts_error[code]) for code in np.flatnonzero(cuts_error | ranks_better)]
    faults += [
        f"{quoted(cases.names[code])} has more errors than {quoted(cases.names[gaps[code].argmax()])}, and more data "
        "is still reducing them."
        for code in np.flatnonzero(lags)
    ]
    fault = f"a gain of {100 * LARGE:g} points, in error or in AUC, from a model of the group's own"
    is_settled = cuts_error | ranks_better | lags | ((own.high < LARGE) & (rise.high < LARGE))
    all_clear = f"For every group, the data rule out {fault}. None is shown to lag for want of data."
    status, finding = verdict(faults, too_few(cases.names, is_settled, fault), all_clear)
    return MajorityCheck(status, finding, steps, groups), (held, decisions)


def _error_saved(held: Cases, before: Bools, after: Bools, is_tested: Bools, tail: float) -> Bounds:
    """The fall in each group's error, given the rows that two models get wrong."""
    better, worse, tested = held.count(before & ~after), held.count(after & ~before), held.count()
    groups = held.data.groups
    influence = 1.0 * before - after - divide(better - worse, tested)[groups]
    worth = [held.draws.worth(influence, tail, among=groups == code) for code in range(len(tested))]
    return paired_difference(better * worth, worse * worth, tested * is_tested * worth, tail)


def _auc_gained(
    held: Cases, before: Floats, after: Floats, is_tested: Bools, tails: tuple[float, float]
) -> tuple[Floats, list[Bounds]]:
    """Each group's AUC by the first scores, and its rise by the second at each tail (DeLong et al. 1988)."""
    data = held.data
    fewest = np.minimum(held.seen(data.outcome), held.seen(~data.outcome)).round(6)
    areas, rises = np.full((2, data.n_groups), np.nan)
    margins = np.full((len(tails), data.n_groups), np.nan)
    for code in np.flatnonzero(is_tested & (fewest >= _FEWEST_RANKED)):
        mine = data.groups == code
        outcome, weights = data.outcome[mine], data.weights[mine]
        first, second = (_placements(scores[mine], outcome, weights) for scores in (before, after))
        areas[code], rises[code] = (np.average(each, weights=weights * outcome) for each in (first, second - first))
        rate, influence = np.average(outcome, weights=weights), np.zeros(len(data))
        influence[mine] = (second - first - rises[code]) / np.where(outcome, rate, 1 - rate)
        # The variance rests on the people with the rarer outcome, so Student's t replaces z.
        margins[:, code] = [
            mean_margin(influence, held.draws, tail, mine) * -stdtrit(fewest[code] - 1, tail) / critical_value(tail)
            for tail in tails
        ]
    # Rounding keeps the order of the sums from showing.
    areas, rises, margins = (each.round(10) for each in (areas, rises, margins))
    return areas, [Bounds(rises, np.maximum(rises - each, -1), np.minimum(rises + each, 1)) for each in margins]


def _placements(scores: Floats, outcome: Bools, weights: Floats) -> Floats:
    """The share of those with the other outcome against whom each row is rightly ranked. A tie counts half."""
    ranks = np.unique(scores, return_inverse=True)[1]
    positives, negatives = (sums_by(ranks, weights * each) / (weights @ each) for each in (outcome, ~outcome))
    return np.where(
        outcome, (negatives.cumsum() - negatives / 2)[ranks], 1 - (positives.cumsum() - positives / 2)[ranks]
    )


def _about_own_model(group: GroupCurve, cuts_error: bool) -> str:
    if cuts_error:
        error, saved = group.errors[-1].value or 0, group.own_model_gain.value or 0
        change = f"cut the error of {quoted(group.group)} from {percent(error)} to {percent(error - saved)}"
    else:
        area, rise = group.auc or 0, group.own_model_auc_gain.value or 0
        change = f"raise the AUC of {quoted(group.group)} from {Number(area)} to {Number(area + rise)}"
    return f"A model of its own would {change}."
