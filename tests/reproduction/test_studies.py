"""Every study but AdaFair and the faces. Their published figures stand in them, and their tolerances here."""

import re
import shutil
from dataclasses import replace
from typing import get_args

import polars as pl
import pytest

import evenhand as eh
from evenhand.reproduction import covariance, fico, law_school
from evenhand.reproduction.findings import LOADERS
from evenhand.reproduction.measuring import MOST_SPLITS, best_rule, split_seeds
from evenhand.reproduction.run import STUDIES, StudyName

pytestmark = pytest.mark.filterwarnings("error::evenhand.EvenhandWarning")

EXACT = 1e-9


@pytest.mark.parametrize(
    ("study", "data", "tolerances"),
    [
        ("lectures", "adult", [EXACT] * 9 + [None] * 3 + [EXACT, None] * 2 + [None] * 2 + [0.005, 0.005, 0.5, None]),
        ("compas", "compas", [0.00005] * 4 + [EXACT] * 8),
        ("fico", "fico", [0.005, 0.01, 0.01, 0.01]),
        ("covariance", "synthetic", [0.03, 0.07] * 3),
        ("covariance", "compas", [0.015, None, None, 0.03] * 2),
        ("law-school", "law-school", [0] * 4),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.long
def test_each_target_is_met_by_the_method_and_missed_by_a_trivial_model(study, data, tolerances, request, monkeypatch):
    # Fewer splits are quicker, and make a target no easier.
    monkeypatch.setattr(covariance, "_N_SPLITS", 10)
    monkeypatch.setattr(law_school, "_N_FOLDS", 2)
    if data not in ("adult", "synthetic"):
        request.getfixturevalue("data_dir")
    result = eh.reproduce(study, data=data, random_state=2)
    figures = result.to_dict()["figures"]
    assert [figure["tolerance"] for figure in figures] == tolerances
    for figure in (each for each in result.figures if each.tolerance is not None):
        assert (figure.met, replace(figure, ours=figure.trivial).met) == (True, False), figure.name
    for figure in result.figures:
        assert figure.low < figure.ours < figure.high if study in ("covariance", "law-school") else figure.low is None
    assert ({figure["study"] for figure in figures}, result.verdict) == ({study}, "pass")
    page = result.to_html()
    assert "<svg" in page
    assert all(figure["name"] in page for figure in figures)
    assert figures[0]["name"] in str(result)


def test_figures_with_no_target_are_shown_and_counted():
    result = eh.reproduce("lectures")
    *unmoved, skew = (figure for figure in result.figures if figure.met is None)
    assert [figure.ours for figure in unmoved] == pytest.approx([figure.published for figure in unmoved])
    assert (skew.published, round(skew.ours)) == (5, 3)
    assert result.summary().headline.endswith("Of 8 published figures with no target, ours is over 10% off for 1.")
    assert re.search("skew after training .* over 10% off", str(result))


@pytest.mark.usefixtures("data_dir")
@pytest.mark.parametrize("score", [1, 10])
def test_one_score_for_every_defendant_misses_every_target(score, monkeypatch):
    defendants = eh.datasets.load_compas().with_columns(decile_score=pl.lit(score))
    monkeypatch.setitem(LOADERS, "compas", lambda: defendants)
    assert [figure.met for figure in eh.reproduce("compas").figures] == [False] * 12


@pytest.mark.usefixtures("data_dir")
def test_a_lender_who_corrects_nothing_misses_the_corrections_targets(monkeypatch):
    monkeypatch.setattr(fico, "best_rule", lambda table, **settings: best_rule(table, **settings | {"tolerance": 1}))
    assert [figure.met for figure in eh.reproduce("fico").figures[1:]] == [False] * 3


def test_no_two_seeds_share_a_split_and_a_bad_seed_is_refused():
    assert len({split for seed in range(5) for split in split_seeds(seed, MOST_SPLITS)}) == 5 * MOST_SPLITS
    with pytest.raises(eh.InputError, match="random_state"):
        eh.reproduce("lectures", random_state=-1)


@pytest.mark.usefixtures("data_dir")
def test_one_defendant_fewer_is_a_miss(monkeypatch):
    defendants = eh.datasets.load_compas()
    monkeypatch.setitem(LOADERS, "compas", lambda: defendants.sort("race", maintain_order=True)[1:])
    result = eh.reproduce("compas")
    missed = [figure for figure in result.figures if not figure.met]
    assert (result.verdict, missed[-1].published - missed[-1].ours) == ("fail", 1)
    assert missed[-1].name in result.summary().headline


@pytest.mark.usefixtures("data_dir")
def test_a_data_set_is_loaded_once(monkeypatch):
    unread = [eh.datasets.load_compas()]
    monkeypatch.setitem(LOADERS, "compas", unread.pop)
    monkeypatch.setenv("EVENHAND_DATA", "nowhere")
    assert eh.reproduce("compas").verdict == "pass"


def test_the_type_of_a_study_lists_every_study():
    assert get_args(StudyName) == (*STUDIES, "all")


@pytest.mark.parametrize(
    ("study", "present", "remedy"),
    [
        ("covariance", [], 'give data="synthetic".'),
        ("adafair", ["compas.csv"], 'each of "adult" and "compas" with data.'),
    ],
)
def test_missing_data_names_the_python_argument(study, present, remedy, data_dir, tmp_path, monkeypatch):
    for name in present:
        shutil.copy(data_dir / name, tmp_path)
    monkeypatch.setenv("EVENHAND_DATA", str(tmp_path))
    with pytest.raises(eh.InputError, match=re.escape(remedy)):
        eh.reproduce(study)
