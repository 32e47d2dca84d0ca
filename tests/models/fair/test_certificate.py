"""The guarantee. benchmarks/bench_fair_guarantee.py runs it over many more fits and cases."""

import warnings

import numpy as np
import pytest

import evenhand as eh
from evenhand.models.fitting import HeldOutTest, Limit, certify
from evenhand.models.fitting.certificate import _passes
from tests.models.fair.designs import DESIGNS, TOLERANCE, trial, worst_error
from tests.models.fair.population import Population


def certified_model(population, n_rows, seed=0, **settings):
    model = eh.FairClassifier("group", estimator="logistic", confidence=0.95, **{"tolerance": 0.05} | settings)
    return model.fit(*population.sample(n_rows, seed))


@pytest.mark.parametrize(
    ("constraint", "tolerance", "rates"),
    [
        ("demographic_parity", 0.1, [0.3, 0.401]),
        ("demographic_parity", 0.1, [0.3, 0.35, 0.35, 0.401]),
        ("impact_ratio", 0.8, [0.1595, 0.2]),
        ("equalized_odds", 0.1, [0.5, 0.601]),
        ("equalized_odds_sum", 0.2, [0.5, 0.601]),
    ],
)
@pytest.mark.parametrize("people", [150, 3000])
@pytest.mark.long
def test_a_rule_just_outside_the_limit_rarely_passes(constraint, tolerance, rates, people):
    accepted = np.random.default_rng(0).binomial(people, np.array(rates)[:, None], (1500, len(rates), 2))
    draws = np.concatenate([accepted, people - accepted], axis=2).astype(float)
    passes = np.mean([_passes(Limit(constraint, tolerance), counts, 0.05) for counts in draws])
    # 5%, and two standard errors of the simulation.
    assert passes <= 0.05 + 0.011


def test_testing_stops_at_the_first_failure():
    fair, unfair = np.full((2, 4), 5000.0), np.array([[9000.0, 0, 0, 1000], [1000, 0, 0, 9000]])
    counts = np.array([fair, unfair, fair])
    n_passed, certificate = certify(Limit("demographic_parity", 0.05), 0.95, HeldOutTest(counts), [0, 1, 2], fair)
    assert (n_passed, certificate.certified) == (1, True)


@pytest.mark.long
def test_enough_rows_are_usually_certified_and_rightly():
    population = Population((0.7, 0.3))
    with warnings.catch_warnings(action="ignore"):
        models = [certified_model(population, 20_000, seed) for seed in range(20)]
    assert sum(model.certified_ for model in models) >= 17
    assert sum(model.certified_ and population.gap(model) > 0.05 for model in models) <= 1


def test_too_few_rows_are_refused_with_a_number_that_suffices():
    with pytest.warns(eh.EvenhandWarning, match=r"not certified.*rows in all would settle it"):
        model = certified_model(Population(), 600)
    assert not model.certified_
    assert 0.2 < np.mean(model.predict(Population().sample(1000, 9)[0])) < 0.6
    assert 5_000 < model.certificate_.rows_needed < 30_000
    assert certified_model(Population(), model.certificate_.rows_needed).certified_
    assert model.with_tolerance(0.4).certified_


def test_a_trivial_model_is_never_certified():
    X, y = Population().sample(8000, 0)
    with pytest.warns(eh.EvenhandWarning) as caught:
        model = eh.FairClassifier("group", tolerance=0.05, confidence=0.95).fit(X.select("group", same=1), y)
    assert not model.certified_
    assert "nearly everyone" in str(caught[0].message)


def test_nothing_is_certified_unasked():
    X, y = Population().sample(2000, 0)
    assert not eh.FairClassifier("group", estimator="logistic", tolerance=0.5).fit(X, y).certified_


@pytest.mark.parametrize("sizes", [(30, 100), (10, 500), (50, 50), (100, 2000), (200, 200)])
@pytest.mark.parametrize(("constraint", "tolerance"), [("demographic_parity", 0.2), ("impact_ratio", 0.5)])
def test_by_enumeration_a_rule_on_the_limit_passes_at_most_one_time_in_twenty(sizes, constraint, tolerance):
    assert 0.005 < worst_error(sizes, constraint, tolerance) <= 0.05


def test_a_weighted_row_is_one_draw_unless_it_is_a_count():
    X, y = Population().sample(600, 0)
    model = eh.FairClassifier("group", estimator="logistic", tolerance=0.05, confidence=0.95)
    for weight in (0.5, 1500):
        with pytest.warns(eh.EvenhandWarning, match="On the 300 rows set aside, each counted as one draw"):
            assert not model.fit(X, y, np.full(600, weight)).certified_
    assert model.set_params(weight_kind="count").fit(X, y, np.full(600, 1500)).certified_
    with pytest.raises(eh.InputError, match="hold fractions"):
        model.fit(X, y, np.full(600, 0.5))


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.long
def test_no_design_earns_a_certificate_that_its_draws_do_not_support(design):
    few, many = ([trial(design, size, "logistic", seed) for seed in range(5)] for size in (400, 12_000))
    assert not any(each.certified for each in few)
    assert sum(each.certified and each.gap <= TOLERANCE and each.accuracy > 0.65 for each in many) >= 3


def test_a_certificate_for_clusters_is_saved_and_keeps_its_level(tmp_path):
    X, y, _, _ = DESIGNS["clustered"].sample(3000, 0)
    model = eh.FairClassifier("group", estimator="logistic", tolerance=0.2, confidence=0.95, cluster="id").fit(X, y)
    eh.save(model, tmp_path / "model")
    loaded = eh.load(tmp_path / "model")
    assert "clusters set aside" in loaded.certificate_.reason
    assert loaded.with_tolerance(0.3).certificate_ == model.with_tolerance(0.3).certificate_
    with pytest.raises(eh.InputError, match="Fit again"):
        loaded.set_params(confidence=0.99).with_tolerance(0.3)
