"""The contract in docs/models.md, checked on every model in the catalog."""

import io
import pickle
import warnings
from zipfile import ZipFile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from fairlearn.metrics import equalized_odds_difference
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import evenhand as eh
from evenhand.models.base.classifier import BaseClassifier
from tests.models.catalog import MODELS, applicants

pytestmark = pytest.mark.filterwarnings(
    "error::evenhand.EvenhandWarning",
    "ignore:The saved model holds the training",
    "ignore:Level 2 is not counterfactually fair",
)

X, y = applicants()
NEW, _ = applicants(150, seed=1)


def each(condition=lambda model: True):
    return pytest.mark.parametrize("model", [name for name in MODELS if condition(MODELS[name])], indirect=True)


every_model = each()
every_fair_model = each(lambda model: model._needs_groups)
every_wrapper = each(lambda model: model.get_params().get("estimator") is not None)


@pytest.fixture
def model(request):
    return clone(MODELS[request.param]).set_params(sensitive="sex")


def assert_alike(one, other, rows=NEW, other_rows=None):
    other_rows = rows if other_rows is None else other_rows
    assert_array_equal(one.predict(rows), other.predict(other_rows))
    assert_allclose(one.predict_proba(rows), other.predict_proba(other_rows), atol=1e-7)


def test_every_exported_model_is_in_the_catalog():
    exported = [getattr(eh, name) for name in eh.__all__ if name[0].isupper()]
    models = {cls for cls in exported if isinstance(cls, type) and issubclass(cls, BaseClassifier)}
    assert models == {type(model) for model in MODELS.values()}


@every_model
def test_it_learns(model):
    rows, truth = applicants(1000, seed=2)
    decisions = model.fit(X, y).predict(rows)
    assert np.mean([np.mean(decisions[truth == label] == label) for label in ("no", "yes")]) > 0.65


@every_model
def test_a_person_gets_the_same_decision_in_any_batch(model):
    decisions, chances = model.fit(X, y).predict(NEW), model.predict_proba(NEW)
    order = np.random.default_rng(0).permutation(len(NEW))
    assert_array_equal(model.predict(NEW), decisions)
    assert_array_equal(model.predict(NEW.iloc[order]), decisions[order])
    assert_allclose(model.predict_proba(NEW.iloc[order]), chances[order])
    assert [model.predict(NEW.iloc[[row]])[0] for row in range(15)] == decisions[:15].tolist()
    assert model.predict(NEW[:0]).shape == (0,)
    together = model._predict_with_probabilities(NEW)
    assert_array_equal(together[0], decisions)
    assert_array_equal(together[1], chances[:, 1])


@every_model
def test_refitting_cloning_pickling_and_saving_change_nothing(model, tmp_path):
    model.fit(X, y)
    eh.save(model, tmp_path / "model.evenhand")
    assert_alike(model, eh.load(tmp_path / "model.evenhand"))
    assert_alike(model, pickle.loads(pickle.dumps(model)))
    assert_alike(model, clone(model).fit(*applicants(seed=3)).fit(X, y))


@every_model
@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas, pd.DataFrame.convert_dtypes])
def test_every_kind_of_frame_gives_the_same_model(model, convert):
    other = clone(model).fit(convert(X), pl.Series(y))
    assert_alike(model.fit(X, y), other, NEW, convert(NEW))
    assert_alike(model, other, convert(NEW), NEW)


@every_model
@pytest.mark.parametrize("convert", [lambda frame: frame.to_numpy(), lambda frame: frame.to_numpy().tolist()])
def test_arrays_and_lists_give_the_same_model(model, convert):
    other = clone(model).set_params(sensitive=1).fit(convert(X), y.tolist())
    assert_alike(model.fit(X, y), other, NEW, convert(NEW))
    if other.attribute_use_ != "uses":
        assert_alike(model, other, NEW, convert(NEW.drop(columns="sex")))


@every_model
@pytest.mark.parametrize("use_sensitive", [False, True])
def test_a_csv_read_as_text_is_scored_like_the_frame(model, use_sensitive):
    untidy = NEW.assign(sex=NEW["sex"].str.lower() + " ", degree=NEW["degree"].str.upper(), extra=1)
    text = pl.read_csv(io.StringIO(untidy[untidy.columns[::-1]].to_csv(index=False)), infer_schema=False)
    assert_alike(model.set_params(use_sensitive=use_sensitive).fit(X, y), model, NEW, text)


@every_model
def test_a_missing_column_is_named(model):
    with pytest.raises(eh.InputError, match='needs the column "years"'):
        model.fit(X, y).predict(NEW.drop(columns="years"))


@every_model
@pytest.mark.parametrize("use_sensitive", [False, True])
def test_it_needs_the_attribute_only_if_it_says_so(model, use_sensitive):
    model.set_params(use_sensitive=use_sensitive).fit(X, y)
    assert ("sex" in model.required_columns_) == (model.attribute_use_ == "uses")
    if model.attribute_use_ == "uses":
        with pytest.raises(eh.InputError, match=r'"Other", which this model never saw'):
            model.predict(NEW.assign(sex="Other"))
        with pytest.raises(eh.InputError, match='"sex" is missing in 150 rows'):
            model.predict(NEW.assign(sex=None))
    else:
        assert not use_sensitive
        assert_alike(model, model, NEW, NEW.drop(columns="sex"))
        assert_alike(model, model, NEW, NEW.assign(sex="Other"))


@every_model
def test_an_unseen_category_is_scored_with_a_warning(model):
    model.fit(X, y)
    with pytest.warns(eh.EvenhandWarning, match='"degree" holds "PhD" in 150 rows'):
        assert np.isfinite(model.predict_proba(NEW.assign(degree="PhD"))).all()


@every_model
def test_the_positive_label_may_be_the_lesser(model):
    other = clone(model).set_params(positive="hired").fit(X, np.where(y == "yes", "hired", "rejected"))
    assert (model.fit(X, y).positive_, other.positive_) == ("yes", "hired")
    assert_array_equal(model.predict(NEW) == "yes", other.predict(NEW) == "hired")
    assert_allclose(model.predict_proba(NEW)[:, 1], other.predict_proba(NEW)[:, 0])


@every_model
def test_a_weight_counts_a_row_that_many_times(model):
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    rows = np.repeat(np.arange(len(X)), weights)
    assert_alike(clone(model).fit(X, y, sample_weight=weights), model.fit(X.iloc[rows], y[rows]))


@every_fair_model
def test_several_sensitive_columns_mean_their_intersection(model):
    if isinstance(model, eh.FairBoostingClassifier):
        model.set_params(intersections=True)
    joined = X.assign(sex=X["sex"] + " / " + X["office"].astype(str)).drop(columns="office")
    other = clone(model).fit(joined, y)
    model.set_params(sensitive=["sex", "office"]).fit(X, y)
    assert model.groups_.names == ["Female / Leeds", "Female / York", "Male / Leeds", "Male / York"]
    assert_alike(model, other, X, joined)


# The booster learns from those rows: see fair/test_boosting.py.
@each(lambda model: model._needs_groups and not isinstance(model, eh.FairBoostingClassifier))
def test_rows_without_a_group_are_counted_aloud(model):
    blanked = X.assign(sex=X["sex"].mask(X.index < 7).mask(X.index == 7, " "))
    with pytest.warns(eh.EvenhandWarning, match='Left out 8 rows where "sex" is missing'):
        model.fit(blanked, y)
    assert model.n_unknown_group_ == 8
    assert_alike(model, clone(model).fit(X[8:], y[8:]))


@every_fair_model
def test_one_group_or_none_is_an_error(model):
    with pytest.raises(eh.InputError, match='one group only, "Male"'):
        model.fit(X, y, sample_weight=X["sex"] == "Male")
    with pytest.raises(eh.InputError, match="Name the column of X that holds the groups"):
        model.set_params(sensitive=None).fit(X, y)


@each(lambda model: model._needs_groups and True in model._needed_outcomes())
def test_a_group_with_no_positives_is_an_error(model):
    with pytest.raises(eh.InputError, match='no row of "Female" has the outcome "yes"'):
        model.fit(X, np.where(X["sex"] == "Female", "no", y))


@each(lambda model: model._needs_groups and False in model._needed_outcomes())
def test_a_group_with_no_negatives_is_an_error(model):
    with pytest.raises(eh.InputError, match='no row of "Male" has the outcome "no"'):
        model.fit(X, np.where(X["sex"] == "Male", "yes", y))


@every_fair_model
def test_a_group_of_one_row_is_never_quietly_accepted(model):
    # Warnings are errors in this file.
    with pytest.raises((eh.InputError, eh.EvenhandWarning), match='"Other"'):
        model.fit(X.assign(sex=X["sex"].mask(X.index == np.argmax(y == "yes"), "Other")), y)


@every_model
def test_features_that_say_nothing_are_never_quietly_accepted(model):
    with pytest.raises((eh.InputError, eh.EvenhandWarning), match=r"nearly everyone|learnt nothing|constant"):
        model.fit(X[["sex"]].assign(test=1.0), y)


@every_model
@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.full(len(y), "yes"), "one class only"),
        (np.where(X.index < 3, None, y), "missing .* in 3 rows"),
        (np.where(X.index < 3, "maybe", y), "Only binary classification"),
        (y[1:], "400 rows but y has 399"),
        (pd.Series(y)[::-1], "same index in a different order"),
    ],
)
def test_bad_labels_are_an_error_and_leave_no_model(model, labels, message):
    model.fit(X, y)
    with pytest.raises(eh.InputError, match=message):
        model.fit(X, labels)
    with pytest.raises(NotFittedError):
        model.predict(NEW)


@every_model
def test_the_users_data_is_left_as_it_was(model):
    frame, weights = X.copy(), np.full(len(X), 2.0)
    model.fit(frame, y, sample_weight=weights).predict(frame)
    pd.testing.assert_frame_equal(frame, X)
    assert (weights == 2).all()


@every_model
@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pl.from_pandas])
def test_grid_search_needs_no_configuration(model, convert):
    search = GridSearchCV(model, {"use_sensitive": [False, True]}, scoring="roc_auc", cv=2, error_score="raise")
    assert (search.fit(convert(X), y).cv_results_["mean_test_score"] > 0.6).all()


@every_model
@pytest.mark.parametrize("convert", [pd.DataFrame.copy, pl.from_pandas])
def test_grid_search_takes_a_fairness_scorer(model, convert):
    scoring = {"accuracy": "accuracy", "gap": eh.metrics.fairness_scorer("equalized_odds")}
    halves = np.arange(200), np.arange(200, 400)
    search = GridSearchCV(model, {}, scoring=scoring, refit=False, cv=[halves], error_score="raise")
    decisions = model.fit(X[:200], y[:200]).predict(X[200:])
    gap = equalized_odds_difference(y[200:] == "yes", decisions == "yes", sensitive_features=X["sex"][200:])
    assert search.fit(convert(X), y).cv_results_["mean_test_gap"] == pytest.approx([-gap])


@each(lambda model: "estimator" in model.get_params() and not hasattr(model.estimator, "fit"))
def test_a_default_learner_saves_without_skops(model, tmp_path):
    eh.save(model.set_params(estimator=None).fit(X, y), tmp_path / "model.evenhand")
    with ZipFile(tmp_path / "model.evenhand") as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} <= {
            "json",
            "npy",
            "safetensors",
            "txt",
            "SHA256SUMS",
        }
    assert_alike(model, eh.load(tmp_path / "model.evenhand"))


@every_fair_model
def test_three_groups_work(model):
    three = X.assign(sex=X["sex"].mask(X.index % 3 == 0, "Other"))
    assert np.mean(model.fit(three, y).predict(three) == y) > 0.65
    assert model.groups_.names == ["Female", "Male", "Other"]


@every_wrapper
@pytest.mark.parametrize(
    "first_step",
    [StandardScaler(), make_column_transformer((OneHotEncoder(), ["degree"]), (StandardScaler(), ["years"]))],
)
def test_a_pipeline_can_be_wrapped_weights_included(model, first_step, tmp_path):
    # A Pipeline that reads two columns can leave a wider gap than a plain model of them all.
    warnings.filterwarnings("ignore", "The model leaves its own gap wider")
    model.set_params(estimator=make_pipeline(first_step, LogisticRegression(tol=1e-10)))
    # Among copies, two people who are equal by chance would pass for one.
    weights = np.where(X["years"] > 20, 3, 1) * ~X.duplicated().to_numpy()
    rows = np.repeat(np.arange(len(X)), weights)
    weighted = clone(model).fit(X, y, sample_weight=weights)
    # The scaler sees no weights, so the penalty differs a little.
    assert_allclose(
        weighted.predict_proba(NEW).mean(0), model.fit(X.iloc[rows], y[rows]).predict_proba(NEW).mean(0), 0.02
    )
    eh.save(weighted, tmp_path / "model.evenhand")
    assert_alike(weighted, eh.load(tmp_path / "model.evenhand"), NEW, pl.from_pandas(NEW))


@each(lambda model: isinstance(model, eh.UnawareClassifier | eh.AdaFairClassifier))
def test_a_score_matches_labels_in_any_spelling_and_refuses_others(model):
    words, weights = np.where(np.asarray(y) == np.asarray(y)[0], "Hired", "Not hired"), np.arange(len(y)) % 3
    right = model.set_params(positive="Hired").fit(X, words).predict(X) == words
    assert model.score(X, np.char.upper(words), weights) == pytest.approx(np.average(right, weights=weights))
    with pytest.raises(eh.InputError, match="the model's labels are"):
        model.score(X, (words == "Hired").astype(int))
