"""Reasons are Shapley values, in the direction that a notice of refusal needs."""

import warnings
from copy import copy
from dataclasses import replace
from functools import cache
from itertools import product
from math import comb

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import logit
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evenhand as eh
from tests.models.catalog import applicants, earners

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")

QUICK = {"tolerance": 0.3, "n_estimators": 25, "learning_rate": 0.3}
EXACT = {
    "booster": lambda: eh.FairBoostingClassifier("sex", num_leaves=12, **QUICK),
    "booster-first-label": lambda: eh.FairBoostingClassifier("sex", positive="no", **QUICK),
    "trees": lambda: eh.UnawareClassifier("sex"),
    "logistic": lambda: eh.ReweighingClassifier("sex", estimator="logistic", positive="no"),
    "naive-bayes": lambda: eh.ResamplingClassifier("sex", estimator="naive_bayes"),
    "svc": lambda: eh.ConstrainedLinearSVC("sex", gamma=0.1),
    "adafair": lambda: eh.AdaFairClassifier("sex", n_estimators=10, max_depth=4),
    "spares": lambda: eh.FairClassifier(
        "sex", constraint="impact_ratio", adverse=True, single_model=True, estimator="logistic"
    ),
    "regressor": lambda: eh.FairRegressor("sex", use_sensitive=True, n_splits=2),
}
SAMPLED = {
    "fair": lambda: eh.FairClassifier("sex", estimator="logistic", tolerance=0.3),
    "wrapping": lambda: eh.UnawareClassifier("sex", estimator=make_pipeline(StandardScaler(), LogisticRegression())),
}


@cache
def fitted(name):
    X, y = earners() if name == "regressor" else applicants()
    return (EXACT | SAMPLED)[name]().fit(X, y), X


def score(name, model, rows):
    if name == "regressor":
        return model.predict(rows)
    if name == "adafair":
        return model.slope_ * model.ensemble_.margins(model._people(rows).features)
    probability = model.predict_proba(rows)[:, model.classes_.tolist().index(model.positive_)]
    return probability if name in SAMPLED else logit(probability)


def brute_force(name, model, person, background):
    """From the definition: the mean score of every coalition."""
    columns = model.required_columns_
    coalitions = list(product([False, True], repeat=len(columns)))
    own = pd.concat([person] * len(background), ignore_index=True)
    mixed = [background.assign(**{c: own[c] for c, taken in zip(columns, s, strict=True) if taken}) for s in coalitions]
    means = score(name, model, pd.concat(mixed, ignore_index=True)).reshape(len(coalitions), -1).mean(axis=1)
    worth, n = dict(zip(coalitions, means, strict=True)), len(columns)
    return {
        column: sum(
            (worth[(*s[:j], True, *s[j + 1 :])] - worth[s]) / (n * comb(n - 1, sum(s))) for s in worth if not s[j]
        )
        for j, column in enumerate(columns)
    }


def both_ways(model, rows, **options):
    """Each row's signed contributions, from the reasons against it and those for it."""
    found = [dict.fromkeys(model.required_columns_, 0.0) for _ in range(len(rows))]
    for adverse, sign in ((False, 1), (True, -1)):
        for row, column, _, contribution in eh.reasons(model, rows, 99, adverse=adverse, **options).rows():
            assert contribution < 0
            found[row][column] += sign * contribution
    return found


def awkward(X):
    """Someone ordinary, someone with gaps, and someone with a category that training never saw."""
    rows = X.head(3).copy()
    rows.loc[1, ["test", "degree"]], rows.loc[2, "degree"] = None, "PhD"
    return rows


@pytest.mark.parametrize("name", EXACT)
def test_exact_values_are_those_of_the_definition(name):
    model, X = fitted(name)
    rows, background = awkward(X), X.tail(40).reset_index(drop=True)
    for k, found in enumerate(both_ways(model, rows, background=background)):
        assert found == pytest.approx(brute_force(name, model, rows.iloc[[k]], background), abs=1e-8)


@pytest.mark.parametrize("name", SAMPLED)
def test_sampled_values_are_near_them(name):
    model, X = fitted(name)
    rows, background = awkward(X), X.tail(40).reset_index(drop=True)
    for k, found in enumerate(both_ways(model, rows, background=background, n_draws=5000)):
        truth = brute_force(name, model, rows.iloc[[k]], background)
        assert max(map(abs, truth.values())) > 0.05
        assert found == pytest.approx(truth, abs=0.012)


@pytest.mark.parametrize("name", ["booster", "booster-first-label"])
def test_shap_takes_the_booster_and_agrees(name):
    shap = pytest.importorskip("shap")
    model, X = fitted(name)
    rows = pd.concat([awkward(X), X.tail(30)], ignore_index=True)
    explainer = shap.TreeExplainer(model.booster_)
    theirs = explainer.shap_values(model.booster_input(rows))
    assert theirs.sum(axis=1) + explainer.expected_value == pytest.approx(score(name, model, rows))
    assert pd.DataFrame(both_ways(model, rows))[model.booster_columns_].to_numpy() == pytest.approx(theirs, abs=1e-9)


def test_without_a_background_a_line_compares_with_the_typical_person():
    model, X = fitted("svc")
    typical = {
        name: [X[name].mode()[0] if name in ("degree", "office") else X[name].mean()] for name in X.drop(columns="sex")
    }
    rows = awkward(X).astype({"referred": float})
    for k, found in enumerate(both_ways(model, rows)):
        assert found == pytest.approx(brute_force("svc", model, rows.iloc[[k]], pd.DataFrame(typical)), abs=1e-8)


def test_without_a_background_a_regressors_values_add_up_to_the_distance_from_its_mean():
    model, X = fitted("regressor")
    totals = np.array([sum(each.values()) for each in both_ways(model, X)])
    assert model.predict(X) - totals == pytest.approx(model.predict(X).mean(), abs=0.05)


def test_a_model_that_keeps_no_counts_says_so():
    model, X = fitted("adafair")
    # As a file of format 1 or 2 has it.
    model = copy(model)
    model.ensemble_ = replace(model.ensemble_, shares=None)
    with pytest.warns(eh.EvenhandWarning, match="keeps no count.*background="):
        found = both_ways(model, X)
    assert np.ptp(score("adafair", model, X) - [sum(each.values()) for each in found]) < 1e-8


@pytest.mark.parametrize(
    ("labels", "settings", "given"),
    [
        (("refused", "won"), {"positive": "won"}, {}),
        (("denied", "approved"), {"positive": "approved"}, {}),
        (("default", "repaid"), {"positive": "default", "adverse": True}, {}),
        ((1, 0), {"adverse": True, "constraint": "impact_ratio", "tolerance": 0.5}, {}),
        ((1, 0), {}, {"adverse": True}),
    ],
)
@pytest.mark.parametrize("kind", ["booster", "sampled"])
def test_the_reason_is_what_hurts_whichever_way_the_labels_run(kind, labels, settings, given):
    random = np.random.default_rng(0)
    X = pl.DataFrame(
        {"sex": random.choice(["F", "M"], 400), "income": random.normal(size=400), "debt": random.normal(size=400)}
    )
    y = np.array(labels)[(X["income"] - X["debt"] + random.normal(size=400) > 0).to_numpy().astype(int)]
    model = (EXACT["booster"] if kind == "booster" else SAMPLED["fair"])().set_params(**settings).fit(X, y)
    rows = {"income": [-2.0, 2.0, 2.0], "debt": [-1.0, 2.5, -2.0]}
    found = eh.reasons(model, rows, background=X, **given)
    assert found.select("row", "column", "value").rows() == [(0, "income", "-2"), (1, "debt", "2.5")]


def test_a_positive_label_that_was_only_assumed_is_warned_of():
    X, y = applicants()
    model = eh.UnawareClassifier("sex", estimator="logistic").fit(X, np.where(y == "yes", "approved", "denied"))
    with pytest.warns(eh.EvenhandWarning, match='Took "denied"'):
        eh.reasons(model, X.head(1))


@pytest.mark.parametrize("name", ["booster", "logistic", "fair"])
def test_a_persons_reasons_do_not_depend_on_the_batch_the_order_or_the_library(name):
    model, X = fitted(name)
    together = eh.reasons(model, X.head(120), 2, X)
    assert together.schema == {"row": pl.Int64, "column": pl.String, "value": pl.String, "contribution": pl.Float64}
    assert together.group_by("row").len()["len"].max() == 2
    assert together.equals(together.sort("row", "contribution"))
    for row in (0, 119):
        alone = eh.reasons(model, pl.from_pandas(X.iloc[[row]]), 2, X[::-1]).drop("row")
        expected = together.filter(row=row).drop("row")
        assert alone.drop("contribution").equals(expected.drop("contribution"))
        assert alone["contribution"].to_numpy() == pytest.approx(expected["contribution"].to_numpy(), abs=1e-12)


@pytest.mark.parametrize("estimator", ["logistic", LogisticRegression()])
def test_the_value_is_the_users_own(estimator):
    X, y = applicants()
    X["age"], X["test"] = (
        25 + 30 * (y == "yes") * (X.index % 3 > 0),
        X["test"].where((y == "yes") | (X.index % 2 > 0), 999),
    )
    codebook = eh.Codebook(bins={"age": 40}, missing={"test": 999})
    model = eh.UnawareClassifier("age", use_sensitive=True, estimator=estimator, codebook=codebook).fit(X, y)
    person = {"years": np.float32([0.1]), "sex": ["Male"], "test": [999], "degree": [" bsc"], "office": ["York"]}
    found = eh.reasons(model, person | {"referred": [False], "age": [23]}, 9, X, n_draws=1000)
    expected = {"years": "0.1", "test": "999", "degree": " bsc", "referred": "False", "age": "23"}
    assert expected.items() <= dict(found.select("column", "value").rows()).items()


def test_sensitive_columns_move_together_so_that_no_unseen_intersection_arises():
    X, y = applicants()
    X["site"] = np.where(X["sex"] == "Male", "North", "South")
    model = eh.ThresholdClassifier(["sex", "site"], estimator="logistic", tolerance=0, n_splits=2).fit(X, y)
    found = eh.reasons(model, X.head(40), 9, X).filter(column="sex / site")
    assert set(found["value"]) == {"Male / North"}


def test_warnings_count_the_users_rows_and_no_others():
    model, X = fitted("fair")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        eh.reasons(model, awkward(X), background=X.assign(degree="BA"))
    assert [str(each.message)[:31] for each in caught] == ['"degree" holds "PhD" in 1 row, ']


def test_no_rows_have_no_reasons():
    model, X = fitted("booster")
    assert eh.reasons(model, X.head(0)).shape == (0, 4)


def test_bad_input_is_refused():
    model, X = fitted("fair")
    for options, message in [
        ({}, "sampled.*background="),
        ({"background": X.drop(columns="years")}, 'Cannot use background.*"years"'),
        ({"background": X.head(0)}, "no rows"),
        ({"background": X, "n": 0}, "n must"),
        ({"background": X, "adverse": "no"}, "adverse"),
    ]:
        with pytest.raises(eh.InputError, match=message):
            eh.reasons(model, X.head(1), **options)
    with pytest.raises(eh.InputError, match="got a LogisticRegression"):
        eh.reasons(LogisticRegression(), X)
    with pytest.raises(NotFittedError):
        eh.reasons(eh.FairClassifier(), X)
