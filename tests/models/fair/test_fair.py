"""FairClassifier against the best rule there is, which a linear program finds from the population's true chances."""

import warnings

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.neighbors import KNeighborsClassifier

import evenhand as eh
from evenhand.metrics.gaps import GAPS
from evenhand.metrics.rates import RATES
from tests.models.fair.population import Population

# Parity costs this population about five points, which is where a fit begins to say so.
pytestmark = pytest.mark.filterwarnings(
    "error::evenhand.EvenhandWarning", "ignore:Aiming at .* costs about [56] points"
)

TWO, FOUR = Population(), Population((0.4, 0.3, 0.2, 0.1))
X, y = TWO.sample(12_000, 0)


def accuracy(counts):
    return RATES["accuracy"].value(counts.sum(axis=0))


def best_accuracy(population, constraint, tolerance):
    """Of any rule, random ones included, that does not read the group."""
    cells = population.cells(population.sample(3000, 1)[0])
    gap, rows, limits = GAPS[constraint], [], []
    for rate in gap.rates():
        among = cells @ np.array(rate.denominator[1::-1])
        shares = (among / among.sum(axis=0)).T
        for first, second in np.ndindex(len(shares), len(shares)):
            rows.append(shares[first] * (tolerance if gap.is_floor else 1) - shares[second])
            limits.append(0 if gap.is_floor else tolerance)
    gains = cells.sum(axis=1) @ [-1, 1]
    return (cells[:, :, 0].sum() - linprog(-gains, rows, limits, bounds=(0, 1)).fun) / len(cells)


@pytest.mark.parametrize(
    ("population", "constraint", "tolerance"),
    [
        (TWO, "demographic_parity", 0.05),
        (TWO, "impact_ratio", 0.85),
        (TWO, "equal_opportunity", 0.04),
        (TWO, "equalized_odds", 0.04),
        (FOUR, "demographic_parity", 0.08),
        (FOUR, "equalized_odds", 0.08),
    ],
)
@pytest.mark.long
def test_it_is_near_the_best_rule_inside_the_limit(population, constraint, tolerance):
    model = eh.FairClassifier("group", constraint=constraint, tolerance=tolerance).fit(*population.sample(15_000, 0))
    gap, counts = GAPS[constraint], population.counts(model)
    assert gap.breaks(gap.value(model.curve_.counts[0]), tolerance)
    assert not gap.breaks(gap.value(counts), tolerance + 0.02 * (-1) ** gap.is_floor)
    assert accuracy(counts) > best_accuracy(population, constraint, tolerance) - 0.02


def test_another_tolerance_needs_no_refit_and_matches_one():
    model = eh.FairClassifier("group", estimator="logistic", tolerance=0.02).fit(X, y)
    looser = model.with_tolerance(0.15)
    refitted = eh.FairClassifier("group", estimator="logistic", tolerance=0.15).fit(X, y)
    assert looser.evidence_ is model.evidence_
    assert (model.tolerance, looser.tolerance) == (0.02, 0.15)
    assert model.gap_ <= 0.02 < 0.1 < looser.gap_ <= 0.15
    assert np.mean(looser.predict(X) == refitted.predict(X)) > 0.985

    curve = model.curve_.to_frame()
    assert curve["gap"][0] < 0.01 < 0.25 < curve["gap"][-1]
    assert np.corrcoef(curve["gap"], curve["accuracy"])[0, 1] > 0.8
    assert len(model.curve_.plot(0.02).axes) == 2


@pytest.mark.parametrize("constraint", ["demographic_parity", "equalized_odds"])
@pytest.mark.long
def test_reading_the_attribute_is_no_worse(constraint):
    new, truth = TWO.sample(60_000, 5)
    figures = []
    for use_sensitive in (False, True):
        model = eh.FairClassifier("group", use_sensitive=use_sensitive, constraint=constraint, tolerance=0.03).fit(X, y)
        decisions = model.predict(new)
        gap = eh.metrics.gap_estimate(constraint, truth, decisions, sensitive_features=new["group"]).value
        figures.append((np.mean(decisions == truth), gap))
    assert figures[1][0] > figures[0][0] - 0.003
    assert figures[1][1] < 0.05


def test_a_single_model_holds_no_estimate_of_the_group_and_costs_little():
    full = eh.FairClassifier("group", tolerance=0.05).fit(X, y)
    single = eh.FairClassifier("group", tolerance=0.05, single_model=True).fit(X, y)
    assert (full.attribute_use_, single.attribute_use_, single.evidence_) == ("infers", "ignores", None)
    assert TWO.gap(single) < 0.06
    assert accuracy(TWO.counts(single)) > accuracy(TWO.counts(full)) - 0.005
    with pytest.raises(eh.InputError, match="Fit it again"):
        single.with_tolerance(0.1)


def test_costs_put_the_threshold_where_bayes_does():
    model = eh.FairClassifier("group", estimator="logistic", tolerance=1, false_negative_cost=3).fit(X, y)
    assert np.mean(model.predict(X) == (TWO.cells(X)[:, :, 1].sum(axis=1) > 0.25)) > 0.98


def test_an_adverse_ratio_compares_those_spared():
    settings = {"estimator": "logistic", "constraint": "impact_ratio", "tolerance": 0.9}
    flagging = eh.FairClassifier("group", adverse=True, false_positive_cost=2, **settings).fit(X, y)
    sparing = eh.FairClassifier("group", false_negative_cost=2, **settings).fit(X, ~y)
    assert (flagging.predict(X) != sparing.predict(X)).all()
    assert ((flagging.predict_proba(X)[:, 1] > 0.5) == flagging.predict(X)).all()
    assert GAPS["impact_ratio"].value(TWO.counts(flagging), adverse=True) > 0.89


@pytest.mark.parametrize(("constraint", "tolerance"), [("demographic_parity", 0.1), ("impact_ratio", 0.8)])
def test_the_curve_of_an_adverse_decision_gives_the_rate_of_being_spared(constraint, tolerance):
    rare = np.asarray(y) & (np.arange(len(y)) % 4 > 0)
    model = eh.FairClassifier("group", estimator="logistic", adverse=True, constraint=constraint, tolerance=tolerance)
    spared = 1 - model.fit(X, rare).predict(X).mean()
    assert spared > 0.65
    assert model.curve_.to_frame()["favorable_rate"].mean() == pytest.approx(spared, abs=0.1)


@pytest.mark.long
def test_it_does_not_pay_dearly_for_noise():
    # The groups are alike, and the features say nothing of them, so every gap here is chance.
    losses = []
    for seed in range(8):
        rows, labels = TWO.sample(600, seed)
        rows = rows.with_columns(group=np.random.default_rng(seed).random(600) < 0.2)
        model = eh.FairClassifier("group", estimator="logistic", constraint="equalized_odds", tolerance=1).fit(
            rows, labels
        )
        with warnings.catch_warnings(action="ignore"):
            losses.append(accuracy(TWO.counts(model)) - accuracy(TWO.counts(model.with_tolerance(0.01))))
    assert np.mean(losses) < 0.02


def test_a_limit_that_only_a_trivial_model_could_meet_is_missed_aloud():
    rows = X.select("group", clue=X["group"])
    with pytest.warns(eh.EvenhandWarning, match="No model that still tells people apart"):
        model = eh.FairClassifier("group", tolerance=0.05).fit(rows, (X["group"] == 1) ^ (X["north"] > 1.3))
    assert 0.2 < np.mean(model.predict(rows)) < 0.8


def test_an_estimator_that_takes_no_weights_serves():
    model = eh.FairClassifier("group", estimator=KNeighborsClassifier(60), tolerance=0.12, confidence=0.9)
    assert model.fit(X[:4000], y[:4000]).certified_
