from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from fairlearn.metrics import false_positive_rate_difference, true_positive_rate_difference
from sklearn.metrics import accuracy_score, balanced_accuracy_score, recall_score

import evenhand as eh
from evenhand.reproduction.adafair.experiment import MEASURES, Trial
from evenhand.reproduction.adafair.methods import (
    ADABOOST,
    ADAFAIR,
    KRASANAKIS,
    NO_CUMUL,
    SMOTEBOOST,
    ZAFAR,
    PaperMethod,
)
from evenhand.reproduction.adafair.tasks import TASKS
from evenhand.reproduction.findings import LOADERS, Figure

GAP = "equalized_odds_sum"


@pytest.fixture(scope="module")
def adult():
    return Trial.of(TASKS["adult"], eh.datasets.load_adult())


@pytest.mark.parametrize(
    ("name", "n_rows", "ratio", "published"),
    [
        ("adult", 45_175, 3.03, (0.783, 0.084)),
        ("bank", 40_004, 7.57, (0.786, 0.046)),
        ("compas", 5278, 1.12, (0.649, 0.096)),
        ("kdd", 299_285, 15.11, (0.845, 0.025)),
    ],
)
@pytest.mark.long
def test_the_published_rule_gives_the_published_figures(name, n_rows, ratio, published, request):
    if name != "adult":
        request.getfixturevalue("data_dir")
    trial = Trial.of(TASKS[name], LOADERS[name]())
    assert len(trial.outcome) == n_rows
    assert 1 / trial.outcome.mean() - 1 == pytest.approx(ratio, abs=0.01)
    # KDD is large, and its splits differ little.
    runs = trial.measure(ADAFAIR, 3 if name == "kdd" else 10)
    assert runs.mean("balanced_accuracy") == pytest.approx(published[0], abs=0.015)
    assert runs.mean(GAP) == pytest.approx(published[1], abs=0.03)
    assert not runs.warnings
    assert (trial.constant().mean("balanced_accuracy"), trial.constant().mean(GAP)) == (0.5, 0)
    assert trial.measure(ADABOOST, 1 if name == "kdd" else 3).mean(GAP) > published[1] + 0.03


def test_splits_are_added_until_a_targets_mean_is_steady(data_dir):
    trial = Trial.of(TASKS["compas"], LOADERS["compas"](), random_state=3)
    first = trial.measure(ADAFAIR, 4)
    gaps = trial.settled(first).values(GAP)
    assert len(set(gaps)) == len(gaps) > 4
    assert gaps.std(ddof=1) / np.sqrt(len(gaps)) <= 0.03 / 5
    assert gaps[:4].tolist() == first.values(GAP).tolist()
    assert not set(replace(trial, random_state=4).measure(ADAFAIR, 2).values(GAP)) & set(gaps)


def test_adaboost_gives_the_published_figures(adult):
    runs = adult.measure(ADABOOST, 10)
    assert runs.mean("balanced_accuracy") == pytest.approx(0.764, abs=0.015)
    assert runs.mean(GAP) == pytest.approx(0.269, abs=0.03)


@pytest.mark.long
def test_the_non_cumulative_variant_is_as_unfair_as_published_and_unstable(adult):
    alone, cumulative = (adult.measure(method, 10).values(GAP) for method in (NO_CUMUL, ADAFAIR))
    assert alone.mean() == pytest.approx(0.617, abs=2 * alone.std() / np.sqrt(10))
    assert alone.min() > cumulative.max()
    assert alone.std() > 2 * cumulative.std()


@pytest.mark.long
def test_the_baselines_show_the_papers_pattern(adult):
    fair, plain, smote, zafar = (adult.measure(method, 1) for method in (ADAFAIR, ADABOOST, SMOTEBOOST, ZAFAR))
    assert min(plain.mean(GAP), smote.mean(GAP)) > 2 * fair.mean(GAP)
    assert smote.mean("tpr") > plain.mean("tpr")
    for runs in (zafar, adult.measure(KRASANAKIS, 1)):
        assert runs.mean(GAP) < 0.6 * plain.mean(GAP)
        assert runs.mean("tpr") < fair.mean("tpr")
        assert runs.mean("tnr") > fair.mean("tnr")


def test_the_measures_are_of_the_unseen_half_and_agree_with_other_libraries(adult):
    seen = {}

    class Watched(eh.AdaBoostClassifier):
        def fit(self, X, y):
            seen["train"] = X["row"].to_numpy()
            return super().fit(X, y)

        def predict(self, X):
            seen["test"], seen["decision"] = X["row"].to_numpy(), super().predict(X)
            return seen["decision"]

    numbered = Trial(adult.task, adult.features.with_row_index("row"), adult.outcome)
    runs = numbered.measure(PaperMethod("Watched", lambda task: Watched(n_estimators=20)), 1)
    assert sorted([*seen["train"], *seen["test"]]) == list(range(45_175))
    assert len(seen["test"]) == 45_175 // 2

    y, decision = adult.outcome[seen["test"]], seen["decision"]
    female = (adult.features["sex"] == "Female").to_numpy()[seen["test"]]
    differences = (true_positive_rate_difference, false_positive_rate_difference)
    expected = {
        "accuracy": accuracy_score(y, decision),
        "balanced_accuracy": balanced_accuracy_score(y, decision),
        GAP: sum(difference(y, decision, sensitive_features=female) for difference in differences),
    }
    for suffix, rows in {"": slice(None), "_protected": female, "_other": ~female}.items():
        expected[f"tnr{suffix}"], expected[f"tpr{suffix}"] = recall_score(y[rows], decision[rows], average=None)
    assert {measure: runs.mean(measure) for measure in MEASURES} == pytest.approx(expected)


def test_a_models_warning_is_kept_for_the_report(adult):
    blank = Trial(adult.task, adult.features.select("sex", age=pl.lit(30)), adult.outcome)
    assert any(
        "nearly everyone alike: it gives a positive decision to 0.0%" in text
        for text in blank.measure(ADABOOST, 1).warnings
    )


@pytest.mark.parametrize(
    ("ours", "better", "met"),
    [(0.9, "higher", True), (0.3, "higher", False), (0.1, "lower", True), (0.7, "lower", False), (0.3, None, False)],
)
def test_a_target_is_missed_only_in_the_wrong_direction(ours, better, met):
    assert Figure("study", "name", 0.5, ours, 0.1, better).met is met
    assert Figure("study", "name", 0.5, ours).met is None
