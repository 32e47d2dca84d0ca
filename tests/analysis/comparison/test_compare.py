import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import evenhand as eh
from evenhand.analysis.comparison.choosing import Chooser
from evenhand.analysis.comparison.people import folds_and_test
from evenhand.data import Column
from evenhand.data.training import read_training_set
from evenhand.metrics import Estimate
from evenhand.models.registry import METHODS
from tests.models.fair.population import Population

POPULATION = Population()
X, y = POPULATION.sample(6000, 0)
TABLE = X.with_columns(good=y)
OPTIONS = {"sensitive": "group", "limits": {"demographic_parity": 0.06}}


def final_rows(table, bins=None):
    divided, parts = read_training_set(table, eh.Codebook("group", outcome="good", bins=bins)).split([0.25] * 4, 0)
    return divided.positions[parts[-1]]


FINAL = final_rows(TABLE)


class Broken(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise ZeroDivisionError("no luck")

    def predict(self, X):
        raise AssertionError


@pytest.fixture(scope="module")
def result():
    numbers = make_column_transformer(("passthrough", make_column_selector(dtype_include="number")))
    own = {"mine": make_pipeline(numbers, LogisticRegression()), "<b>nobody": DummyClassifier(), "broken": Broken()}
    methods = ["fair", "threshold", "reweighing"]
    return eh.compare(TABLE.to_pandas(), "good", **OPTIONS, methods=methods, estimators=own, time_budget=None)


def test_it_recommends_a_fair_model_that_needs_no_attribute(result):
    models = {entry.name: entry for entry in result.models}
    assert (models["baseline"].verdict, models["mine"].verdict) == ("fail", "fail")
    assert (models["threshold"].attribute_use, models["fair"].attribute_use) == ("uses", "infers")
    assert result.recommended.name.startswith("fair")
    assert all((entry.n_splits, entry.n) == (3, models["baseline"].n) for entry in result.models)
    assert result.recommended.figures.n + models["baseline"].n == 6000
    gap = result.recommended.figures.gaps["demographic_parity"]
    true_counts = POPULATION.counts(Native(result.model))
    assert gap.low <= np.ptp(true_counts[:, :2].sum(axis=1) / true_counts.sum(axis=1)) <= gap.high


class Native:
    def __init__(self, model):
        self.predict = lambda rows: model.predict(rows.drop("group"))


def test_a_trivial_model_is_flagged_and_a_failure_ends_nothing(result):
    nobody = next(entry for entry in result.models if entry.name == "<b>nobody")
    assert (nobody.trivial, nobody.inside, nobody.on_frontier) == ("rejects nearly everyone", True, False)
    assert [(a.name, a.status) for a in result.absent] == [("broken", "failed")]
    assert result.absent[0].reason.endswith("ZeroDivisionError: no luck")


def test_the_final_figures_are_those_of_the_model_on_rows_it_never_saw(result):
    rest, final = np.setdiff1d(np.arange(6000), FINAL), FINAL
    after = result.model.predict(X[final])
    before = eh.UnawareClassifier("group").fit(X[rest], y[rest]).predict(X[final])
    chosen = result.recommended
    assert chosen.figures.accuracy.value == result.model.held_out_["accuracy"] == np.mean(after == y[final])
    assert chosen.accuracy_cost.value == pytest.approx(np.mean(before == y[final]) - np.mean(after == y[final]))
    for change in chosen.changes:
        own = (X["group"][final] == int(change.key[0])).to_numpy()
        assert (change.gained, change.lost) == ((own & after & ~before).sum(), (own & before & ~after).sum())


def test_the_final_rows_play_no_part_in_the_choice(monkeypatch):
    # The split follows the rows' contents, so the final rows are spoilt once it has been drawn.
    def spoilt(*arguments):
        people, folds, final, notes = folds_and_test(*arguments)
        skill = people.X["skill"].to_polars().clone().scatter(final.test, 0.0)
        return replace(people, X=people.X.with_columns([Column("skill", skill.to_numpy())])), folds, final, notes

    one = eh.compare(TABLE, "good", **OPTIONS, methods="constrained-logistic")
    monkeypatch.setattr("evenhand.analysis.comparison.run.folds_and_test", spoilt)
    other = eh.compare(TABLE, "good", **OPTIONS, methods="constrained-logistic")
    assert [entry.gaps for entry in one.models] == [entry.gaps for entry in other.models]
    assert (one.model.predict_proba(X) == other.model.predict_proba(X)).all()
    assert one.recommended.figures != other.recommended.figures


def test_the_report_draws_the_frontier_and_says_who_gains(result):
    page = result.to_html()
    assert all(
        part in page for part in ("The frontier", "Who gains and who loses", "points of accuracy", "&lt;b&gt;nobody")
    )
    assert page.count("<svg") == len(result.plot().subfigs) == 3
    assert json.loads(result.to_json())["recommended"]["name"] == result.recommended.name


def test_a_model_that_uses_the_attribute_is_recommended_only_on_request():
    options = OPTIONS | {"methods": ["threshold"], "limits": {"demographic_parity": 0.1}}
    assert eh.compare(X, y, **options, use_sensitive=True).recommended.name == "threshold"
    refused = eh.compare(X, y, **options)
    assert (refused.recommended.name, refused.verdict) == ("baseline", "fail")


def test_a_table_of_counts_fares_as_its_people_would():
    coarse = TABLE.select("group", "good", pl.col("skill").round(0))
    counts = coarse.group_by(pl.all()).len().sort(pl.all())
    figures = [
        eh.compare(table, "good", **OPTIONS, methods=[], weight=weight, weight_kind="count").models[0]
        for table, weight in ((coarse, None), (counts, "len"))
    ]
    assert figures[1].accuracy.value == pytest.approx(figures[0].accuracy.value, abs=0.015)
    assert figures[1].n == pytest.approx(4500, abs=100)


def test_one_stray_person_does_not_decide_the_choice():
    stray = TABLE.with_columns(TABLE["group"].clone().scatter(0, 7))
    result = eh.compare(stray, stray["good"], **OPTIONS, methods="constrained-logistic")
    assert (result.recommended.name, result.rows.excluded) == ("constrained-logistic", {"small_group": 1})
    assert 'Nothing here speaks for "7"' in str(result)
    assert "good" not in result.model.input_columns_


def test_the_time_budget_cuts_the_later_methods():
    steps = []
    result = eh.compare(TABLE, "good", **OPTIONS, time_budget=0, announce=steps.append)
    assert [(entry.name, entry.n_splits) for entry in result.models[:2]] == [("baseline", 1), ("fair-boosting", 1)]
    assert {absence.status for absence in result.absent} == {"out_of_time"}
    assert [step for step in steps if step.startswith("Split")] == [
        "Split 1 of 3: baseline",
        "Split 1 of 3: fair-boosting",
    ]


@pytest.mark.long
def test_the_command_tries_every_method_and_saves_the_best(run):
    TABLE.head(1200).write_csv("data.csv")
    line = "compare data.csv --outcome good --sensitive group --splits 2 --time-budget 1000"
    assert "Give the limit" in run(line).err
    done = run(f"{line} --limit impact_ratio=0.8 --model m.evenhand --report r.xlsx --json -")
    figures = json.loads(done.out)
    assert (done.code, figures["absent"]) == (0, [])
    assert set(METHODS) - {entry["name"] for entry in figures["models"]} == {"unaware", "lipschitz", "counterfactual"}
    assert eh.load("m.evenhand").held_out_["gaps"] == figures["recommended"]["figures"]["gaps"]
    assert run("predict m.evenhand data.csv --out out.csv").code == 0
    assert Path("r.xlsx").exists()


def reading(*columns):
    return make_pipeline(make_column_transformer(("passthrough", list(columns))), LogisticRegression())


@pytest.mark.parametrize("bins", [None, {"group": 0.5}])
def test_the_model_in_use_is_the_baseline_and_keeps_the_attribute_that_it_reads(bins):
    frame = TABLE.to_pandas()
    if bins:
        frame["group"] += np.random.default_rng(0).uniform(-0.4, 0.4, len(frame))
    in_use = reading("skill", "group")
    result = eh.compare(frame, "good", **OPTIONS, bins=bins, baseline=in_use, methods="constrained-logistic")
    rows = final_rows(frame, bins)
    rest, final = frame.drop(index=rows), frame.iloc[rows]
    assert result.recommended.baseline.accuracy.value == in_use.fit(rest, rest["good"]).score(final, final["good"])
    assert (result.models[0].attribute_use, result.recommended.name) == ("uses", "constrained-logistic")
    assert "ColumnTransformer" in result.to_html()


def test_a_pipeline_that_names_a_dropped_column_is_not_told_to_use_the_attribute():
    with pytest.raises(eh.InputError, match='reads "gone" by name, and this fit has no such column'):
        eh.UnawareClassifier("group", estimator=reading("skill", "gone")).fit(X, y)


def test_a_pipeline_that_names_a_hidden_attribute_is_told_so():
    with pytest.raises(eh.InputError, match=r'reads "group".*use_sensitive=True'):
        eh.FairClassifier("group", estimator=reading("skill", "group")).fit(X.to_pandas(), y)


def test_the_model_cleans_new_rows_as_its_training_rows_were_cleaned():
    random = np.random.default_rng(0)
    age, absent = 30 + 20 * X["group"] + random.integers(0, 9, 6000), pl.Series(random.random(6000) < 0.2)
    raw = TABLE.with_columns(group=age, skill=pl.when(absent).then(-99).otherwise("skill"))
    options = OPTIONS | {"methods": "threshold", "use_sensitive": True}
    model = eh.compare(raw, "good", **options, bins={"group": 40}, missing="skill=-99").model
    bands = pl.when(pl.col("group") < 40).then(pl.lit("under 40")).otherwise(pl.lit("40 and over"))
    clean = raw.with_columns(group=bands, skill=pl.when(~absent).then("skill"))
    assert model.attribute_use_ == "uses"
    for frame in (raw, raw.to_pandas()):
        assert (model.predict_proba(frame) == model.predict_proba(clean)).all()


def test_a_narrow_lead_gives_way_to_a_model_that_is_safely_inside(result):
    def entry(name, accuracy, gap):
        figures = {"accuracy": Estimate(accuracy, accuracy - 0.02, accuracy + 0.02), "inside": True, "trivial": None}
        gaps = {"demographic_parity": Estimate(gap, gap - 0.02, gap + 0.02)}
        return replace(result.models[0], name=name, gaps=gaps, **figures)

    def choice(*entries):
        return Chooser(result._judge, lead=None).choose(entries, result.models[0])[0].name

    lucky = entry("lucky", 0.8, 0.059)
    assert choice(lucky, entry("safe", 0.795, 0.04), entry("safer", 0.792, 0.02)) == "safe"
    assert choice(lucky, entry("costly", 0.78, 0.04)) == "lucky"


@pytest.mark.parametrize("table", [TABLE.head(600), TABLE.head(600).to_pandas()])
def test_labels_made_from_a_column_are_not_learnt_from_that_column(table):
    result = eh.compare(table, ~table["good"], **OPTIONS, methods=[], n_splits=2)
    assert "good" not in result.model.input_columns_
    assert result.models[0].accuracy.value < 0.95
    assert 'Not learning from "good"' in result.notes[0].text


def test_weights_must_be_named():
    with pytest.raises(eh.InputError, match="Columns are given by name"):
        eh.compare(TABLE, "good", **OPTIONS, weight=np.ones(len(TABLE)))


def test_a_method_is_left_out_for_a_missing_extra_or_a_gap_that_it_does_not_support(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    limits = {"impact_ratio": 0.8, "predictive_parity": 0.2}
    methods = ["adversarial", "contrastive-gan", "adafair"]
    result = eh.compare(TABLE.head(1500), "good", sensitive="group", limits=limits, methods=methods, n_splits=2)
    reasons = {absence.name: absence.reason for absence in result.absent if absence.status == "not_applicable"}
    assert list(reasons) == ["adversarial", "contrastive-gan", "adafair for predictive_parity"]
    assert "[neural]" in reasons["adversarial"]
    assert [entry.name for entry in result.models] == ["baseline", "adafair for impact_ratio"]


@pytest.mark.parametrize("methods", [["reweighing"], ["drop-drivers"]])
def test_a_baseline_that_fails_is_named_with_its_cause(methods):
    with pytest.raises(eh.InputError, match=r"^The baseline failed.*ZeroDivisionError: no luck"):
        eh.compare(TABLE[:600], "good", **OPTIONS, baseline=Broken(), methods=methods)
