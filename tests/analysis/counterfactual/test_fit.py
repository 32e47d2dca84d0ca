"""The audit is right, or says that its model does not fit. benchmarks/bench_counterfactual.py runs the whole family."""

import json

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

import evenhand as eh
from benchmarks.bench_counterfactual import LINEAR, Simulation, audited, measured

GRAPH = ["a -> m", "c -> m"]
QUICK = {"sensitive": "a", "n_draws": 3, "n_resamples": 10}


def people(mediator, n_rows=20_000, flipped=False):
    random = np.random.default_rng(0)
    a, (c, u) = random.integers(0, 2, n_rows) ^ flipped, random.normal(size=(2, n_rows))
    return pl.DataFrame({"a": a, "c": c, "m": mediator(a, c, u)})


def slopes(a, c, u):
    return (1 + 1.5 * a) * c + 0.5 * u


def log_normal(a, c, u):
    return np.exp(1.2 * a + 0.5 * c + 0.8 * u)


def accept(rows):
    return rows["m"] > 1.5


def truly_changed(decide, mediator, n_rows=20_000):
    return np.mean(np.asarray(decide(people(mediator, n_rows)) != decide(people(mediator, n_rows, flipped=True))))


@pytest.mark.parametrize(
    ("mediator", "about", "form"), [(slopes, 0.19, "slopes by group"), (log_normal, 0.47, "log scale")]
)
def test_the_true_share_is_found_where_a_linear_fit_misses_it(mediator, about, form):
    result = eh.audit_counterfactual(people(mediator), accept, graph=GRAPH, **QUICK)
    truth = truly_changed(accept, mediator)
    assert truth == pytest.approx(about, abs=0.01)
    assert result.changed.value == pytest.approx(truth, abs=0.015)
    assert (result.fits, form in result.forms["m"]) == (True, True)


@pytest.mark.parametrize("regressor", [None, LinearRegression()])
@pytest.mark.filterwarnings("ignore:The causal model does not fit")
def test_positive_values_stay_positive(regressor):
    data = people(log_normal, 2000)
    assert eh.CausalModel(GRAPH, regressor=regressor).fit(data).counterfactual(data, {"a": 0})["m"].min() > 0


def test_counts_stay_counts():
    made = Simulation("counts", 2000, 0)
    found = eh.CausalModel(made.graph).fit(made.data).counterfactual(made.data, {"a": 0})["m"]
    assert set(found) <= set(made.data["m"])
    assert found.mean() == pytest.approx(made.worlds[0]["m"].mean(), rel=0.05)


@pytest.mark.parametrize(
    "form", ["spreads", "curves", "skew", "all at once", "yes/no, slopes", "three categories", "chain"]
)
@pytest.mark.long
def test_a_slice_of_the_family_is_right_without_a_warning(form):
    found = audited(form, 4000, 0)
    assert (found["error"] < 0.03, found["warned"]) == (True, False)


@pytest.mark.filterwarnings("ignore:The causal model does not fit")
@pytest.mark.long
def test_linear_models_seldom_fail_the_checks():
    made = [Simulation(form, 400, seed) for form in LINEAR for seed in range(4)]
    assert np.mean([eh.CausalModel(each.graph).fit(each.data).checks_[0].fails for each in made]) <= 0.1


def test_a_misfit_leads_the_findings_and_nothing_reassures():
    linear = eh.CausalModel(GRAPH, regressor=LinearRegression())
    result = eh.audit_counterfactual(people(slopes, 3000), accept, graph=linear, **QUICK)
    assert (result.fits, result.notes[0].code) == (False, "model_does_not_fit")
    assert result.changed.value < 0.03
    assert (result.changed.low, result.changed.high) == (0, 1)
    first, *others = result.summary().sections[0].blocks[0].items
    assert first.startswith('The causal model does not fit: the residuals of "m" still depend on "a" and "c"')
    assert [text.startswith("If the causal model were right") for text in others] == [True, True]
    assert "interval" not in str(result)
    assert "% to " not in str(result)
    assert "does not fit" in repr(result)
    worst = json.loads(result.to_json())["checks"][0]
    assert (worst["against"], worst["aspect"], worst["fails"], len(worst["cells"])) == (["a", "c"], "level", True, 8)
    assert "Residuals of m, by a and c" in result.to_html()


def test_an_edge_that_is_missing_from_the_group_fails_the_checks():
    data = people(slopes, 1500).with_columns(pay=pl.col("m") + pl.col("a") + np.random.default_rng(1).normal(size=1500))
    result = eh.audit_counterfactual(data, graph=[*GRAPH, "m -> pay"], outcome="pay", **QUICK)
    assert {check.node for check in result.checks if check.fails} == {"pay"}
    assert "a" in result.checks[0].against


def test_a_regressor_that_learns_the_noise_fails_the_checks():
    with pytest.warns(eh.EvenhandWarning, match='fits "m" better than it predicts it'):
        eh.CausalModel(GRAPH, regressor=DecisionTreeRegressor()).fit(people(slopes, 500))


def test_the_checks_follow_the_weights_and_the_clusters():
    """A few rows break the linear model, and matter only if they weigh as much as the rest."""
    straight, bent = people(lambda a, c, u: c + 0.5 * u, 1000), people(slopes, 600)
    options = {"model": accept, "graph": eh.CausalModel(GRAPH, regressor=LinearRegression()), **QUICK}
    for weight, fits in ((0.001, True), (1.0, False)):
        data = pl.concat([straight.with_columns(w=1.0), bent.with_columns(w=weight)])
        assert eh.audit_counterfactual(data, weight="w", weight_kind="survey", **options).fits is fits
    copies = pl.concat([straight[:300].with_row_index("person")] * 20)
    assert eh.audit_counterfactual(copies, cluster="person", **options).fits
    assert not eh.audit_counterfactual(copies.drop("person"), **options).fits


@pytest.mark.parametrize("kind", [eh.CounterfactualClassifier, eh.CounterfactualRegressor])
def test_level_3_is_fair_where_slopes_differ_or_else_warns(kind, recwarn, tmp_path):
    X = people(slopes, 5000)
    y = accept(X).cast(float).to_numpy()
    model = kind("a", graph=GRAPH).fit(X, y)
    assert not recwarn
    assert truly_changed(lambda rows: model.predict(rows) > 0.5, slopes, 5000) < 0.01

    with pytest.warns(eh.EvenhandWarning, match="The causal model does not fit.*level 3 may be far from"):
        linear = kind("a", graph=GRAPH, regressor=LinearRegression()).fit(X, y)
    eh.save(linear, tmp_path / "model.evenhand")
    loaded = eh.load(tmp_path / "model.evenhand")
    assert (loaded.predict(X) == linear.predict(X)).all()
    assert loaded.inputs_.checks == linear.inputs_.checks


@pytest.mark.parametrize("form", ["all at once", "log-normal", "counts"])
@pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
def test_level_3_scores_a_person_alike_in_any_batch_and_once_saved(form, tmp_path):
    X = Simulation(form, 2500, 0).data
    model = eh.CounterfactualRegressor("a", graph=GRAPH).fit(X, X["m"])
    assert model.inputs_.descendants[0].mechanism.form
    eh.save(model, tmp_path / "model.evenhand")
    loaded, rows = eh.load(tmp_path / "model.evenhand"), X[:12].with_columns(m=pl.col("m") - np.arange(12) % 3)
    assert [loaded.predict(rows[k : k + 1])[0] for k in range(12)] == model.predict(pl.concat([rows, X]))[:12].tolist()


@pytest.mark.parametrize("weight", [0.001, 2, 1500])
def test_level_3_takes_no_weighted_row_for_many_people(weight, recwarn):
    X = people(lambda a, c, u: a + c + u, 400)
    plain, weighted = (
        eh.CounterfactualRegressor("a", graph=GRAPH).fit(X, X["m"], np.full(400, w)) for w in (1, weight)
    )
    assert not recwarn
    assert weighted.inputs_.checks[0].gap == pytest.approx(plain.inputs_.checks[0].gap, abs=0.002)


def test_level_3_warns_of_a_number_with_few_values():
    X = Simulation("ratings", 500, 0).data
    with pytest.warns(eh.EvenhandWarning, match='Many people share a value of "m"'):
        eh.CounterfactualRegressor("a", graph=GRAPH).fit(X, X["m"])


@pytest.mark.long
def test_level_2_warns_of_categories_and_an_audit_with_the_trait_shows_why():
    (X, y), graph = measured(5000, 0), ["a -> m0", "a -> m1", "a -> m2"]
    with pytest.warns(eh.EvenhandWarning, match="Level 2 is not counterfactually fair with categories"):
        model = eh.CounterfactualClassifier("a", graph=graph, level=2).fit(X, y)
    zero, one = (model.predict(measured(5000, 0, group=a)[0]) for a in (0, 1))
    with_trait = [*graph, "trait -> m0", "trait -> m1", "trait -> m2"]
    result = eh.audit_counterfactual(X, model, graph=with_trait, hidden="trait", **QUICK)
    assert np.mean(zero != one) > 0.2
    assert result.changed.value == pytest.approx(np.mean(zero != one), abs=0.03)
    assert (result.hidden, result.fits) == ("trait", True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"graph": GRAPH, "hidden": "c"}, "is a column, so it is not hidden"),
        ({"graph": GRAPH, "hidden": "k"}, "must cause two columns"),
        ({"graph": [*GRAPH, "a -> k -> m", "k -> c"], "hidden": "k"}, "nothing may cause it"),
        ({"graph": GRAPH, "hidden": ["k"]}, "name of one trait"),
        ({"graph": eh.CausalModel(GRAPH), "hidden": "k"}, "is a CausalModel"),
    ],
)
def test_a_bad_hidden_trait_is_a_clear_error(options, message):
    with pytest.raises(eh.InputError, match=message):
        eh.audit_counterfactual(people(slopes, 50), accept, **options, **QUICK)
