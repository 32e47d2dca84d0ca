"""FairBoostingClassifier: near the best rule there is, and an ordinary LightGBM model."""

import warnings

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss

import evenhand as eh
from evenhand.metrics import GAPS
from tests.models.catalog import applicants
from tests.models.fair.population import Population
from tests.models.fair.test_fair import accuracy, best_accuracy

pytestmark = pytest.mark.filterwarnings(
    "error::evenhand.EvenhandWarning", "ignore:Aiming at .* costs about [56] points"
)

TWO = Population()
X, y = TWO.sample(8000, 0)
QUICK = {"n_estimators": 80, "learning_rate": 0.15}


def as_categories(frame):
    return frame.drop(columns="sex").astype({"degree": "category"})


def users_booster(n_rows=3000, **settings):
    rows, labels = applicants(n_rows, 7)
    model = lightgbm.LGBMClassifier(n_estimators=20, num_leaves=6, verbose=-1, n_jobs=1, **settings)
    return model.fit(as_categories(rows)[["office", "test", "degree", "years"]], labels == "yes").booster_


@pytest.mark.parametrize(
    ("constraint", "tolerance"), [("demographic_parity", 0.05), ("impact_ratio", 0.85), ("equalized_odds", 0.04)]
)
def test_it_is_near_the_best_rule_inside_the_limit(constraint, tolerance):
    model = eh.FairBoostingClassifier("group", constraint=constraint, tolerance=tolerance).fit(*TWO.sample(15_000, 0))
    gap, counts = GAPS[constraint], TWO.counts(model, 30_000)
    assert not gap.breaks(gap.value(counts), tolerance + 0.02 * (-1) ** gap.is_floor)
    assert accuracy(counts) > best_accuracy(TWO, constraint, tolerance) - 0.02


@pytest.mark.parametrize("settings", [{}, {"selection_rate": 0.2}, {"adverse": True, "constraint": "impact_ratio"}])
def test_lightgbm_alone_gives_the_same_scores_from_a_frame(settings, tmp_path):
    rows, labels = applicants(2000)
    rows = rows.rename(columns={"years": 'years, "all"'})
    model = eh.FairBoostingClassifier("sex", tolerance=0.5, **QUICK, **settings).fit(rows, labels)
    model.booster_.save_model(tmp_path / "model.txt")
    alone = lightgbm.Booster(model_file=tmp_path / "model.txt")
    frame = as_categories(rows)[model.booster_columns_]
    assert model.attribute_use_ == "ignores"
    assert alone.predict(frame) == pytest.approx(model.predict_proba(rows)[:, 1], abs=1e-12)
    assert ((alone.predict(frame) > 0.5) == (model.predict(rows) == "yes")).all()
    assert alone.predict(frame, pred_contrib=True).sum(axis=1) == pytest.approx(alone.predict(frame, raw_score=True))
    assert model.score(rows, labels) > 0.65


@pytest.mark.parametrize("settings", [{"tolerance": 0.05}, {"adverse": True, "constraint": "impact_ratio"}])
def test_monotone_columns_hold_exactly_even_against_the_pushes(settings):
    model = eh.FairBoostingClassifier("group", monotone={"skill": 1, "East": 1}, **QUICK, **settings)
    free = clone(model).set_params(monotone=None)
    with warnings.catch_warnings(action="ignore"):
        model.fit(X, y)

    def least_step(fitted, column):
        grid = pl.concat([X[:50].with_columns(pl.lit(value).alias(column)) for value in np.linspace(-4, 4, 60)])
        return np.diff(fitted.predict_proba(grid)[:, 1].reshape(60, 50), axis=0).min()

    assert min(least_step(model, "skill"), least_step(model, "east")) >= 0 > least_step(free.fit(X, y), "east")


def test_costs_put_the_threshold_where_bayes_does():
    model = eh.FairBoostingClassifier("group", tolerance=1, false_negative_cost=3, **QUICK).fit(X, y)
    assert np.mean(model.predict(X) == (TWO.cells(X)[:, :, 1].sum(axis=1) > 0.25)) > 0.94


@pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
def test_rows_of_unknown_group_teach_the_outcome_and_count_in_no_rate():
    # Only people of unknown group show what the second office means.
    far = np.arange(len(X)) >= 4000
    rows = X.with_columns(far=far, group=pl.when(pl.Series(~far)).then(pl.col("group")))
    model = eh.FairBoostingClassifier("group", tolerance=0.1, **QUICK).fit(rows, y ^ far)
    new, truth = TWO.sample(40_000, 1)
    assert model.n_unknown_group_ == 4000
    assert model.score(new.with_columns(far=True), ~truth) > 0.72
    decisions = new.with_columns(decision=model.predict(new.with_columns(far=False)))
    real, expected = np.ptp(decisions.group_by("group").mean()["decision"].to_numpy()), model.gaps_["group"]
    assert expected["demographic_parity"].low < real < expected["demographic_parity"].high < 0.15


def test_it_continues_from_the_users_booster_with_that_boosters_codes(tmp_path):
    theirs, (rows, labels) = users_booster(), applicants(4000)
    with pytest.warns(eh.EvenhandWarning, match="costs about"):
        model = eh.FairBoostingClassifier("sex", tolerance=0.1, init_model=theirs, **QUICK).fit(rows, labels)
    frame = as_categories(rows)[model.booster_columns_]
    assert model.booster_columns_ == ["office", "test", "degree", "years", "referred"]
    assert model.booster_.predict(frame, num_iteration=20) == pytest.approx(theirs.predict(frame.iloc[:, :4]))
    assert model.booster_.predict(frame) == pytest.approx(model.predict_proba(rows)[:, 1])

    new, _ = applicants(40_000, 1)
    before, after = theirs.predict(as_categories(new)[frame.columns[:4]]) > 0.5, model.predict(new) == "yes"
    gaps = [np.ptp(pd.Series(each).groupby(new["sex"]).mean()) for each in (before, after)]
    assert gaps[1] < model.gaps_["sex"]["demographic_parity"].high < gaps[0]
    eh.save(model, tmp_path / "model")
    assert (eh.load(tmp_path / "model").predict(new) == model.predict(new)).all()


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({"monotone": {"degree": 1}}, None, "holds categories"),
        ({"monotone": {"sex": 1}}, None, 'no column "sex" in the features'),
        ({"monotone": [1, 0]}, None, "Map each monotone column"),
        ({"init_model": "model.txt"}, None, "must be a LightGBM Booster"),
        ({"init_model": users_booster(), "monotone": {"years": 1}}, None, "not fitted to be monotone"),
        ({"init_model": users_booster(), "positive": "no"}, None, "score lower"),
        ({"init_model": users_booster(objective="cross_entropy")}, None, "binary objective"),
        ({"init_model": users_booster()}, lambda rows: rows.drop(columns="test"), 'reads "test"'),
        ({"init_model": users_booster()}, lambda rows: rows.assign(degree=1.0), "knows the categories of 2"),
        ({"init_model": users_booster()}, lambda rows: rows.assign(degree=rows["office"]), "Give the categories"),
    ],
)
def test_what_cannot_work_is_refused_with_the_cause(settings, change, message):
    rows, labels = applicants()
    with pytest.raises(eh.InputError, match=message):
        eh.FairBoostingClassifier("sex", **settings).fit(change(rows) if change else rows, labels)


@pytest.mark.parametrize("bagging", [{}, {"subsample": 0.8, "subsample_freq": 1}])
def test_a_booster_that_may_have_learnt_from_the_same_rows_is_doubted_aloud(bagging):
    model = eh.FairBoostingClassifier("sex", tolerance=0.5, init_model=users_booster(2000, **bagging), n_estimators=5)
    with pytest.warns(eh.EvenhandWarning, match="learnt from about 2,000 rows, as many as X has"):
        model.fit(*applicants(2000, 7))


def test_categories_that_the_users_booster_never_saw_are_named_and_learnt():
    rows, labels = applicants(2000)
    is_new = rows.index % 4 == 0
    rows["degree"], labels = rows["degree"].mask(is_new, "PhD"), np.where(is_new, "yes", labels)
    with pytest.warns(eh.EvenhandWarning, match='never saw "PhD" in "degree"'):
        model = eh.FairBoostingClassifier("sex", tolerance=0.5, init_model=users_booster(), **QUICK).fit(rows, labels)
    assert (model.predict(rows[is_new]) == "yes").mean() > 0.98
    assert model.booster_.predict(model.booster_input(rows)) == pytest.approx(model.predict_proba(rows)[:, 1])


def test_fewer_rounds_take_larger_steps():
    rows, labels = TWO.sample(3000, 0)
    new, truth = TWO.sample(5000, 1)
    losses = [
        log_loss(truth, eh.FairBoostingClassifier("group", tolerance=0.5, **own).fit(rows, labels).predict_proba(new))
        for own in ({}, {"n_estimators": 50}, {"n_estimators": 50, "learning_rate": 0.05})
    ]
    assert losses[1] == pytest.approx(losses[0], abs=0.01)
    assert losses[1] < losses[2] - 0.005
