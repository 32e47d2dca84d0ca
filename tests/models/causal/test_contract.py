"""The common checks, for the models that the catalog cannot hold: the regressor, and level 1, which needs a graph."""

from pathlib import Path
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.base import is_regressor
from sklearn.linear_model import SGDRegressor
from sklearn.utils.estimator_checks import check_estimator

import evenhand as eh
from evenhand.models.causal import predictors
from tests.models import test_every_model as common
from tests.models.test_scikit_learn_checks import with_invented_groups

GRAPH = ["sex -> degree", "years", "test", "office", "referred"]
ONE_ROW = {"check_fit2d_1sample": "one row cannot make the two groups that are invented for these checks"}
SAVED = Path(__file__).with_name("regressor-v1.evenhand")


def pay():
    """Pay is 3 for each year, and men have 2 more years."""
    X = pl.DataFrame({"sex": ["F", "M"] * 20, "years": [row // 2 + 2 * (row % 2) for row in range(40)]})
    return X, 3.0 * X["years"]


@pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
@pytest.mark.parametrize(
    "model",
    [eh.CounterfactualClassifier(level=1), *(eh.CounterfactualRegressor(level=level) for level in (1, 3))],
    ids=repr,
)
@pytest.mark.long
def test_check_estimator(model, monkeypatch):
    learn = predictors.learn_inputs
    if model.level == 1:
        # The checks' columns vary, so the graph is made to fit: nothing causes any of them.
        monkeypatch.setattr(predictors, "learn_inputs", lambda s, _, *rest: learn(s, s.features.schema.names, *rest))
    results = check_estimator(
        with_invented_groups(model),
        expected_failed_checks=ONE_ROW if is_regressor(model) else None,
        on_skip=None,
        on_fail=None,
    )
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 45


@pytest.mark.parametrize(
    "check",
    [
        common.test_it_learns,
        common.test_a_person_gets_the_same_decision_in_any_batch,
        common.test_the_positive_label_may_be_the_lesser,
        common.test_a_weight_counts_a_row_that_many_times,
        common.test_rows_without_a_group_are_counted_aloud,
        common.test_one_group_or_none_is_an_error,
        common.test_three_groups_work,
        lambda model: common.test_it_needs_the_attribute_only_if_it_says_so(model, False),
        lambda model: common.test_a_csv_read_as_text_is_scored_like_the_frame(model, False),
        lambda model: common.test_every_kind_of_frame_gives_the_same_model(model, pl.from_pandas),
    ],
)
def test_level_1_keeps_the_common_contract(check):
    check(eh.CounterfactualClassifier("sex", graph=GRAPH, level=1))


def test_a_saved_regressor_gives_women_and_men_the_pay_of_the_years_between_them(tmp_path):
    X, y = pay()
    eh.save(eh.CounterfactualRegressor("sex").fit(X, y), tmp_path / "model.evenhand")
    with ZipFile(tmp_path / "model.evenhand") as archive:
        assert {name.rpartition(".")[2] for name in archive.namelist()} - {"SHA256SUMS"} == {"json", "npy"}
    for path in (tmp_path / "model.evenhand", SAVED):
        assert_allclose(eh.load(path).predict(X), 3 * (np.arange(40) // 2 + 1))


def test_your_own_regressor_is_seeded_and_saved(tmp_path, run):
    X, y = pay()
    one, other = (eh.CounterfactualRegressor("sex", estimator=SGDRegressor()).fit(X, y) for _ in range(2))
    eh.save(one, tmp_path / "model.evenhand")
    assert_allclose(eh.load(tmp_path / "model.evenhand").predict(X), other.predict(X))
    X.write_csv(tmp_path / "a.csv")
    assert run("predict model.evenhand a.csv --out b.csv").code == 0
    assert_allclose(pl.read_csv("b.csv")["prediction"], other.predict(X))


def test_the_command_takes_a_graph_and_says_what_it_leaves_out(run):
    common.X.assign(hired=common.y).to_csv("a.csv", index=False)
    line = "fit a.csv --outcome hired --sensitive sex --method counterfactual --model m.evenhand"
    done = run(f'{line} --set level=1 --set "graph={GRAPH}"')
    assert 'from "years", "test", "office" and "referred". It ignores "sex"' in done.out
    assert 'It leaves out "degree"' in done.out
    assert eh.load("m.evenhand").inputs_.kept == ("years", "test", "office", "referred")
