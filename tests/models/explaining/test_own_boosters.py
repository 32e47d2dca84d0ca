"""Reasons without a background, for models that keep their own account of the training rows."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

import evenhand as eh
from evenhand.data import as_table
from evenhand.models import Reasoner
from tests.models.learners.loans import loans
from tests.models.learners.test_own_columns import STOPPING, cat, lgbm, xgb

X, y = loans()
TEXT = X.astype({"region": "str"})


def contributions(model, rows, background=None):
    return Reasoner.of(model, background, False, 200).shapley.contributions(as_table(rows))[0]


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize(
    "estimator",
    [xgb(), lgbm(), cat(cat_features=["region"]), STOPPING["xgboost"][0], FrozenEstimator(lgbm().fit(X[["debt"]], y))],
)
def test_a_users_booster_gives_values_that_add_up_to_its_log_odds(estimator, positive):
    model = eh.UnawareClassifier("sex", estimator=estimator, positive=positive).fit(TEXT, y)
    rest = logit(model.predict_proba(TEXT[:50])[:, positive]) - contributions(model, TEXT[:50]).sum(axis=1)
    assert_allclose(rest, rest[0], atol=1e-4)
    worst = TEXT["debt"].idxmax() if positive else TEXT["debt"].idxmin()
    assert "debt" in eh.reasons(model, TEXT.loc[[worst]])["column"]


def test_a_users_line_is_measured_from_the_typical_person_and_is_exported(tmp_path):
    model = eh.ReweighingClassifier("sex", estimator=LogisticRegression()).fit(TEXT, y)
    typical = {"region": TEXT["region"].mode()[0]} | TEXT[["annual income", "debt"]].mean().to_dict()
    expected = logit(model.predict_proba(TEXT[:50])[:, 1]) - logit(model.predict_proba(typical)[0, 1])
    assert_allclose(contributions(model, TEXT[:50]).sum(axis=1), expected, atol=1e-9)
    assert eh.export(model, tmp_path / "line.txt", TEXT).largest_difference < 1e-9


@pytest.mark.filterwarnings("error")
def test_boosted_stumps_are_measured_from_their_training_rows():
    rows = TEXT.assign(debt=TEXT["debt"].mask(np.arange(len(X)) % 7 == 0))
    model = eh.AdaBoostClassifier("sex", n_estimators=40).fit(rows, y)
    assert_allclose(contributions(model, rows[:50]), contributions(model, rows[:50], rows), atol=1e-4)


def test_a_model_remembers_that_its_outcome_is_adverse(run):
    TEXT.assign(default=1 - y).to_csv("past.csv", index=False)
    TEXT.loc[[TEXT["debt"].idxmax()]].to_csv("new.csv", index=False)
    run("fit past.csv --outcome default --sensitive sex --adverse --method reweighing --hold-out 0 --model m.evenhand")
    assert run("predict m.evenhand new.csv --reasons 1 --out out.csv").code == 0
    assert pl.read_csv("out.csv")["reason_1"].to_list() == ["debt"]


@pytest.mark.parametrize(
    "estimator",
    [xgb(booster="gblinear", max_depth=None), xgb(objective="multi:softprob", num_class=2), lgbm(linear_tree=True)],
)
def test_a_booster_without_exact_values_asks_for_a_background(estimator):
    model = eh.UnawareClassifier("sex", estimator=FrozenEstimator(estimator.fit(X[["debt"]], y))).fit(X, y)
    with pytest.raises(eh.InputError, match="without background"):
        eh.reasons(model, X[:2])
    assert eh.reasons(model, X.loc[[X["debt"].idxmax()]], background=X)["column"].to_list() == ["debt"]
