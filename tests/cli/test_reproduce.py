import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

import evenhand as eh
from evenhand.reproduction.adafair import experiment, methods, tasks


@pytest.fixture(autouse=True)
def no_download(monkeypatch, tmp_path):
    monkeypatch.setenv("EVENHAND_DATA", str(tmp_path))


@pytest.fixture
def small(monkeypatch):
    """The whole study, on too little of Adult to reach the published accuracy."""
    features, outcome = tasks.TASKS["adult"].load()
    rows = features.select("age", "education", "capital-gain", "sex")[:1500], outcome[:1500]
    monkeypatch.setitem(tasks.TASKS, "adult", replace(tasks.TASKS["adult"], prepare=lambda table: rows))
    monkeypatch.setattr(experiment, "MOST_SPLITS", 12)
    monkeypatch.setattr(
        methods, "AdaptiveReweightingClassifier", lambda: eh.AdaptiveReweightingClassifier(max_evaluations=5)
    )


def test_json_stands_alone_and_a_missed_target_fails(run, small):
    done = run("reproduce adafair --data Adult --full --seed 7 --json -")
    figures = {figure["name"]: figure for figure in json.loads(done.out)["figures"]}
    assert len(figures) == 6 * 3
    target = figures["Adult, AdaFair, balanced_accuracy"]
    assert (target["study"], target["published"], target["tolerance"]) == ("adafair", 0.783, 0.015)
    assert 0.5 < target["ours"] < 0.783 - 0.015
    assert (target["met"], done.code) == (False, 1)
    assert target["low"] < target["ours"] < target["high"]
    assert (target["trivial"], target["trivial_model"]) == (0.5, "constant")
    gap = figures["Adult, AdaFair, equalized_odds_sum"]
    assert gap["trivial"] == figures["Adult, AdaBoost, equalized_odds_sum"]["ours"]
    seeded = experiment.Trial.of(tasks.TASKS["adult"], None, 7).measure(methods.ADABOOST, 10)
    assert gap["trivial"] == seeded.mean("equalized_odds_sum")
    assert figures["Adult, Zafar, accuracy"]["tolerance"] is None
    assert "Adult: Krasanakis, 10 splits" in done.err
    assert "fewer than" not in done.err
    assert not list(Path().iterdir())


def test_the_report_shows_the_three_figures_beside_their_whole_tables(run, small, browser, monkeypatch):
    monkeypatch.setitem(methods.ADAFAIR.charted, "Adult", {"equalized_odds_sum": 0.011})
    done = run("reproduce adafair --data adult")
    assert "Missed: Adult, AdaFair, balanced_accuracy" in done.out
    assert "fewer than 10 splits: Krasanakis on Adult (3)" in done.err
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.goto(Path("reproduce-adafair.html").resolve().as_uri())
    figures = {"AdaFair against the baselines", "Cumulative against non-cumulative", "The effect of c"}
    assert figures <= {numbered.partition(" ")[2] for numbered in page.locator("h2").all_inner_texts()}
    assert page.locator("svg").count() == 6
    assert "0.617" in page.locator("tr", has_text="Adult: NoCumul").first.inner_text()
    assert re.search(r"0\.011.*none", page.locator("tr", has_text="in the chart").inner_text(), re.DOTALL)
    assert "logs give an Eq.Odds of 0.084, which is the target, and their chart 0.011" in page.inner_text("body")
    assert page.evaluate("[...document.querySelectorAll('table')].every(t => t.getBoundingClientRect().right <= 1280)")


def test_all_runs_what_it_has_data_for_and_names_the_rest(run, browser):
    done = run("reproduce all --data synthetic --data fico --json - --report all.html --report all.xlsx")
    result = json.loads(done.out)
    assert (done.code, result["verdict"]) == (3, "inconclusive")
    assert {figure["study"] for figure in result["figures"]} == {"covariance"}
    assert [(each["study"], each["data"]) for each in result["skipped"]] == [("fico", "fico")]
    assert "has no fico_cdf_by_race.csv" in done.err
    page = browser.new_page()
    page.goto(Path("all.html").resolve().as_uri())
    assert page.locator(".status").inner_text().endswith("Not run, for want of data: fico.")
    assert "not run" in page.locator("tr", has_text="fico").first.inner_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("adafare", 'Did you mean "adafair"?'),
        ("adafair --data german", "It has adult, bank, compas and kdd"),
        ("adafair", "has no bank.parquet"),
        ("covariance", "To run the rest of this study, give --data synthetic."),
        ("faces", "a folder with london_faces_224.zip"),
        ("fico", "has no fico_cdf_by_race.csv"),
        ("all --data law_school", "has no law_school.parquet"),
        ("adafair --report nowhere/report.html", "does not exist"),
    ],
)
def test_a_mistake_is_named_before_any_fit(run, arguments, message):
    done = run(f"reproduce {arguments}")
    assert (done.code, done.out) == (2, "")
    assert message in done.err
    assert "splits" not in done.err
    assert not list(Path().iterdir())
