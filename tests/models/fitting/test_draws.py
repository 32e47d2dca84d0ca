"""No cluster, respondent or copy is on both sides of a split, in any model that splits its rows."""

from typing import ClassVar

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import evenhand as eh
from evenhand.metrics import GAPS, confusion_counts
from evenhand.models.fitting import AttributeLimit, HeldOutTest, Limit
from tests.models.catalog import MODELS, applicants
from tests.models.fair.designs import DESIGNS, people
from tests.models.training import training_data

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")


class Spy(ClassifierMixin, BaseEstimator):
    """Reads a tag from the first column, and logs the tags that it learnt from with those that it is asked about."""

    log: ClassVar = []

    def fit(self, X, y, sample_weight=None):
        self.seen_, self.classes_ = set(X[:, 0]), np.unique(y)
        self.model_ = LogisticRegression().fit(X[:, 1:], y, sample_weight)
        return self

    def predict_proba(self, X):
        self.log.append((self.seen_, set(X[:, 0])))
        return self.model_.predict_proba(X[:, 1:])

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def spy():
    Spy.log.clear()
    return make_pipeline(make_column_transformer(("passthrough", ["tag", "skill", "east"])), Spy())


def tagged(design, n_draws=600):
    """Each draw has a tag of its own, which is a feature."""
    random = np.random.default_rng(0)
    draw = np.arange(n_draws).repeat(1 if design == "weighted" else random.integers(1, 8, n_draws))
    X, y = people(random, draw if design == "clustered" else np.arange(n_draws))
    X, y = (X[draw], y[draw]) if design == "copied" else (X, y)
    X, weights = X.with_columns(tag=pl.col("id") + 0.5), random.integers(1, 9, len(y))
    return X if design == "clustered" else X.drop("id"), y, weights if design == "weighted" else None


SPLITTERS = {
    "certified": eh.FairClassifier("group", tolerance=0.2, confidence=0.95),
    "threshold": eh.ThresholdClassifier("group", tolerance=0.2),
    "decoupled": eh.DecoupledClassifier("group", tolerance=0.2),
    "adafair": eh.AdaFairClassifier("group", n_estimators=2, validation_fraction=0.3),
}


def n_clean_tests(model, X, y, weights):
    """How often the estimator was asked about none but draws that it had not seen."""
    clone(model).set_params(estimator=spy()).fit(X, y, weights)
    return sum(not seen & asked for seen, asked in Spy.log)


@pytest.mark.parametrize("design", ["clustered", "weighted", "copied"])
@pytest.mark.parametrize("name", SPLITTERS)
def test_a_draw_is_on_one_side_of_every_split(name, design):
    X, y, weights = tagged(design)
    model = clone(SPLITTERS[name]).set_params(codebook=eh.Codebook(cluster="id" if design == "clustered" else None))
    one_row_each = X.unique("tag", maintain_order=True), y[X["tag"].is_first_distinct().to_numpy()], None
    assert n_clean_tests(model, X, y, weights) == n_clean_tests(model, *one_row_each) > 0
    divided = model.set_params(codebook=eh.Codebook(weight_kind="count"))
    assert n_clean_tests(divided, X.drop("id", strict=False), y, weights) == 0


@pytest.mark.parametrize("design", ["clustered", "weighted", "copied"])
def test_each_draw_is_unseen_by_exactly_one_fold_of_a_fair_model(design):
    def times_unseen(X, y, weights, **settings):
        eh.FairClassifier("group", tolerance=0.2, estimator=spy(), **settings).fit(X, y, weights)
        return {sum(tag not in seen for seen, _ in Spy.log) for tag in X["tag"]}

    X, y, weights = tagged(design)
    assert times_unseen(X, y, weights, cluster="id" if design == "clustered" else None) == {1}
    assert 0 in times_unseen(X.drop("id", strict=False), y, weights, weight_kind="count")


def test_clusters_are_numbered_within_strata():
    X, y, _ = tagged("clustered")
    X = X.with_columns(stratum=pl.col("id") // 2, id=pl.col("id") % 2)
    data = training_data(X, y, sensitive="group", splits=True, cluster="id", survey_strata="stratum")

    assert len(set(zip(data.sampling.clusters, X["tag"], strict=True))) == len(set(data.sampling.clusters)) == 600
    assert data.features.schema.names == ["skill", "east", "north", "tag"]


@pytest.mark.parametrize("name", MODELS)
def test_the_cluster_is_no_feature_and_is_not_needed_to_predict(name, tmp_path):
    X, y = applicants(200)
    model = clone(MODELS[name]).set_params(sensitive="sex", codebook=eh.Codebook(cluster="family"))
    model.fit(X.assign(family=[f"F{i // 2}" for i in range(len(X))]), y)
    assert "family" not in [*model.schema_.names, *model.required_columns_]
    eh.save(model, tmp_path / "model")
    assert_array_equal(eh.load(tmp_path / "model").predict(X), model.predict(X))


def test_the_settings_survive_clone_and_save_and_no_order_of_the_rows_matters(tmp_path):
    X, y, _ = tagged("clustered")
    model = clone(eh.FairClassifier("group", estimator="logistic", cluster="id", weight_kind="survey")).fit(X, y)
    eh.save(model, tmp_path / "model")
    loaded, order = eh.load(tmp_path / "model"), np.random.default_rng(0).permutation(len(y))
    assert (loaded.cluster, loaded.weight_kind) == ("id", "survey")
    assert_array_equal(clone(loaded).fit(X[order], y[order]).predict(X.drop("id")), model.predict(X))


def test_a_cluster_can_be_a_position():
    X, y, _ = tagged("clustered")
    by_name = eh.FairClassifier("group", estimator="logistic", cluster="id").fit(X, y)
    by_position = eh.FairClassifier(3, estimator="logistic", cluster=4).fit(X.to_numpy(), y)
    assert_array_equal(by_position.predict(X.to_numpy()), by_name.predict(X))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cluster": "nothing"}, "nothing"),
        ({"cluster": "few"}, "split 5 ways, and have only 3 clusters"),
        ({"cluster": "gaps"}, '"gaps" has no value in'),
        ({"weight_kind": "frequency"}, "weight_kind"),
        ({"codebook": eh.Codebook(person="id")}, "use cluster="),
    ],
)
def test_a_design_that_cannot_hold_is_refused(settings, message):
    X, y, _ = tagged("clustered")
    X = X.with_columns(few=pl.col("id") % 3, gaps=pl.when(pl.col("id") > 5).then("id"))
    with pytest.raises(eh.InputError, match=message):
        eh.FairClassifier("group", estimator="logistic", **settings).fit(X, y)


def test_an_id_that_repeats_is_pointed_out():
    X, y, _ = tagged("clustered")
    with pytest.warns(eh.EvenhandWarning, match=r'"id" has 600 values in .* use cluster="id"'):
        eh.FairClassifier("group", estimator="logistic", tolerance=0.3).fit(X, y)


def categories(n_rows, levels, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.integers(0, levels, (n_rows, 3)), columns=list("abc"))
    X["sex"] = random.random(n_rows) < 0.2 + 0.6 * X["a"] / levels
    return X, random.random(n_rows) < 0.05 + 0.3 * X["b"].to_numpy() / levels


@pytest.mark.parametrize("levels", [2, 5, 12, 30])
@pytest.mark.parametrize("n_rows", [300, 20_000])
def test_equal_rows_of_independent_people_are_no_copies(n_rows, levels):
    assert len(training_data(*categories(n_rows, levels), splits=True)) == n_rows


@pytest.mark.parametrize("levels", [2, 5, 12, 30])
def test_copies_are_found_among_categories_too(levels):
    X, y = categories(400, levels)
    rows = np.arange(400).repeat(50)
    assert 150 < len(training_data(X.iloc[rows], y[rows], splits=True)) <= 400
    assert len(training_data(X.iloc[rows], y[rows], splits=True, weight_kind="count")) == 20_000


def test_a_table_of_counts_is_asked_about():
    X, y = categories(20_000, 3)
    table = X.assign(y=y).value_counts().reset_index()
    model, data = eh.FairClassifier("sex", tolerance=0.3), (table[X.columns], table["y"], table["count"])
    with pytest.raises(eh.Question, match='weight_kind="count"'):
        model.fit(*data)
    assert_array_equal(model.set_params(weight_kind="count").fit(*data).predict(X), clone(model).fit(X, y).predict(X))


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.long
def test_a_rule_on_the_limit_rarely_passes_its_test_in_any_design(name):
    design, gap, n_samples = DESIGNS[name], GAPS["demographic_parity"], 200
    X, y = people(np.random.default_rng(0), np.arange(10**6))
    truth = gap.value(confusion_counts(y, X["skill"].to_numpy() > 0.5, X["group"].to_numpy(), 2))
    passes = 0
    for seed in range(n_samples):
        X, y, weights, settings = design.sample(300, seed)
        data = training_data(X.cast(pl.Float64), y, weights, "group", splits=True, **settings)
        limit = AttributeLimit.on(Limit("demographic_parity", truth), "group", [(g,) for g in data.group_names])
        passes += HeldOutTest.of(data, [data.features.columns[0] > 0.5], limit, 0.95).bound(0, gap, 0.95) <= truth
    # 5%, and two standard errors of the simulation.
    assert 0 < passes / n_samples <= 0.05 + 0.031
