import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.decomposition import FactorAnalysis
from sklearn.model_selection import cross_val_score

import evenhand as eh
from evenhand.models.causal import latent
from tests.models.catalog import applicants
from tests.models.causal.worlds import world

GRAPH = ["group -> a", "group -> b", "group -> c", "age"]


def students(n_rows, group=None):
    """A hidden ability behind three marks, each of which the group shifts."""
    random = np.random.default_rng(0)
    ability, age, *noise = random.normal(size=(6, n_rows))
    group = random.integers(0, 2, n_rows) if group is None else np.full(n_rows, group)
    marks = {name: ability + 2 * group + size * u for name, size, u in zip("abc", (0.5, 1, 2), noise, strict=False)}
    return pd.DataFrame({"group": group, "age": age, **marks}), ability + age + group + noise[3] / 2, ability


@pytest.mark.parametrize("level", [1, 2, 3])
def test_predictions_stay_the_same_in_the_true_counterfactual_world(level, tmp_path):
    (X, y, _), (zeros, _, _), (ones, _, _) = students(3000), students(3000, 0), students(3000, 1)
    regressor = eh.CounterfactualRegressor("group", graph=GRAPH, level=level).fit(X, y)
    assert abs(regressor.predict(zeros) - regressor.predict(ones)).max() < 0.1
    assert regressor.score(X, y) > (0.35 if level == 1 else 0.68)
    classifier = eh.CounterfactualClassifier("group", graph=GRAPH, level=level).fit(X, y > 0.5)
    assert np.mean(classifier.predict(zeros) != classifier.predict(ones)) < 0.02
    assert classifier.score(X, y > 0.5) > (0.68 if level == 1 else 0.8)
    assert classifier.attribute_use_ == regressor.attribute_use_ == ("ignores" if level == 1 else "uses")
    eh.save(classifier, tmp_path / "model.evenhand")
    assert_allclose(eh.load(tmp_path / "model.evenhand").predict_proba(X), classifier.predict_proba(X))


def test_the_audit_of_level_3_is_called_circular_and_categories_are_left_out():
    data, graph = world(800), ["sex -> test -> pay", "sex -> job -> pay", "age -> test"]
    X = data.drop(columns="field")
    model = eh.CounterfactualClassifier("sex", graph=graph).fit(X, data["field"] == "maths")
    result = eh.audit_counterfactual(X, model, graph=graph, sensitive="sex", n_draws=2, n_resamples=10)
    assert model.inputs_.unused == ("job",)
    # The model and the audit draw their own folds, so their forms can differ a little.
    assert result.changed.value < 0.02
    assert result.notes[0].code == "circular"
    assert result.summary().sections[0].blocks[0].items[0].startswith("This audit is circular")
    assert "interval" not in str(result)


def test_the_hidden_trait_equals_factor_analysis():
    X, _, _ = students(2000, 0)
    marks = ((X - X.mean()) / X.std())[["a", "b", "c"]].to_numpy()
    measures = [latent.Measure("normal", 1, np.ones((len(X), 1)), column) for column in marks.T]
    found = latent.posterior_mean(measures, latent.fit_latent(measures, np.ones(len(X))))
    peer = FactorAnalysis(1, tol=1e-8, max_iter=5000, svd_method="lapack").fit_transform(marks)[:, 0]
    assert_allclose(found, peer * np.sign(peer @ found), atol=0.02)


def test_a_likelihood_stays_exact_at_extreme_odds():
    """If it could pass 1, the fit would run off to it whenever the columns nearly settle the outcome."""
    measure = latent.Measure("category", 1, np.ones((2, 1)), np.array([1.0, 0.0]))
    fit, _ = measure.terms(np.array([800.0, 0, 0]), slice(None))
    assert_allclose(fit[:, 0], [0, -800], atol=1e-9)


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_level_2_learns_an_outcome_that_the_columns_nearly_settle(seed):
    X, y = applicants(seed=seed)
    assert eh.CounterfactualClassifier("sex", level=2).fit(X, y).score(X, y) > 0.8


def test_counts_and_categories_recover_their_loadings():
    random = np.random.default_rng(0)
    k, ones = random.normal(size=20_000), np.ones((20_000, 1))
    level = (np.outer(k, [0, 1, -1]) + random.gumbel(size=(20_000, 3))).argmax(axis=1)
    measures = [
        latent.Measure("poisson", 1, ones, 1.0 * random.poisson(np.exp(1 + 0.5 * k))),
        latent.Measure("category", 2, ones, np.where(random.random(20_000) < 0.1, np.nan, level)),
        latent.Measure("normal", 1, ones, 0.8 * k + 0.6 * random.normal(size=20_000)),
    ]
    count, category, normal = latent.fit_latent(measures, ones[:, 0])
    assert_allclose(
        [*count[:2], *category[:4], normal[1], np.exp(normal[2])], [1, 0.5, 0, 1, 0, -1, 0.8, 0.6], atol=0.08
    )


@pytest.mark.parametrize("level", [2, 3])
def test_the_regressor_takes_weights_and_cross_validation(level):
    X, y, _ = students(300)
    weights = np.random.default_rng(0).integers(0, 3, len(y))
    rows, model = np.repeat(np.arange(len(y)), weights), eh.CounterfactualRegressor("group", graph=GRAPH, level=level)
    assert_allclose(clone(model).fit(X, y, weights).predict(X), model.fit(X.iloc[rows], y[rows]).predict(X), atol=1e-3)
    assert cross_val_score(model, X, y, cv=2).min() > 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 1}, "all the columns descend"),
        ({"level": 4}, "from 1 to 3"),
        ({"graph": GRAPH[:3]}, 'does not name "age"'),
        ({"graph": [*GRAPH, "y -> a"], "outcome": "y"}, 'outcome causes "a"'),
        ({"level": 2, "counts": "a"}, "negative numbers"),
        ({"counts": "a"}, "level=2 only"),
        ({"level": 2, "regressor": FactorAnalysis()}, "level=3 only"),
        ({"regressor": FactorAnalysis()}, "must be a scikit-learn regressor"),
    ],
)
def test_bad_input_is_a_clear_error(options, message):
    X, y, _ = students(100)
    with pytest.raises(eh.InputError, match=message):
        eh.CounterfactualRegressor("group", **options).fit(X, y)
