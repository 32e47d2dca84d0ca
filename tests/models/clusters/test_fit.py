"""FairBoostingClassifier on a real cluster of two workers, against the same fit in memory."""

import os
import threading
import time

import dask
import dask.dataframe as dd
import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import evenhand as eh
from evenhand.metrics import GAPS
from evenhand.models.fair.boosting import share
from evenhand.models.fair.boosting.cluster import reading
from evenhand.models.fair.boosting.cluster.workers import Workers
from tests.models.catalog import applicants
from tests.models.fair.population import Population
from tests.models.fair.test_fair import accuracy, best_accuracy

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning", "ignore:Sending large graph")
FEW = {"n_estimators": 3, "learning_rate": 0.5, "tolerance": 0.3}


def hires(n_rows=1500, seed=0):
    X, y = applicants(n_rows, seed)
    return X.assign(y=y)


def in_parts(*parts):
    """A Dask frame of just these partitions, in their own types."""
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(list(map(dask.delayed, parts)), meta=parts[0].iloc[:0], verify_meta=False)


def fit(model, rows):
    X = rows[[name for name in rows.columns if name not in ("y", "w")]]
    return clone(model).fit(X, rows["y"], rows["w"] if "w" in rows.columns else None)


def both(model, *parts):
    return fit(model, pd.concat(parts)), fit(model, in_parts(*parts))


def trees(model):
    return model.booster_.model_to_string().partition("end of trees")[0]


@pytest.mark.long
def test_many_rows_give_a_certified_rule_near_the_best_and_the_client_gets_no_more_than_a_sample(client, monkeypatch):
    world, received, call = Population(), [], Workers._call

    def counting(workers, orders):
        answers = call(workers, orders)
        received.append((len(workers.seats), dask.sizeof.sizeof(answers)))
        return answers

    monkeypatch.setattr(Workers, "_call", counting)
    X, y = world.sample(140_000, 0)
    rows = dd.from_pandas(X.to_pandas().assign(y=y), npartitions=4)
    settings = {"n_estimators": 30, "learning_rate": 0.3, "num_leaves": 12, "monotone": {"skill": 1}}
    model = fit(eh.FairBoostingClassifier("group", tolerance=0.05, confidence=0.95, **settings), rows)
    counts = world.counts(model, 300_000)
    assert model.certified_
    assert "35,000 rows set aside" in model.certificate_.reason
    expected = model.gaps_["group"]["demographic_parity"]
    assert expected.low < GAPS["demographic_parity"].value(counts) < min(expected.high, 0.05)
    assert accuracy(counts) > best_accuracy(world, "demographic_parity", 0.05) - 0.015
    ladder = pd.DataFrame({"skill": np.linspace(-3, 3, 200), "east": 0.3, "north": -1.0})
    assert (np.diff(model.predict_proba(ladder)[:, 1]) >= 0).all()
    # The first tree counts the rows of both workers, and a sample is of 50,000 rows of four numbers at most.
    assert model.booster_.dump_model()["tree_info"][0]["tree_structure"]["internal_count"] == 105_000
    assert max(n for n, _ in received) == 2
    assert max(size for _, size in received) < 52_000 * 4 * 8


def test_columns_groups_and_labels_are_learnt_from_every_partition(client, tmp_path):
    rows = hires().astype({"office": object, "degree": object, "referred": object})
    rows = rows.assign(
        age=np.arange(len(rows)) % 60 + 18.0,
        pay=[f"{n % 7},5" for n in range(len(rows))],
        w=np.arange(len(rows)) % 4,
        sex=rows["sex"].where(rows.index % 50 != 1, "?").where(rows.index % 9 != 1, " female"),
    )
    rare = rows[1:4].assign(sex=["X", "Other", "Other"], degree="PhD", years=np.nan, referred=None, office=7)
    parts = [rows[rows.y == "no"], rows[:0], rows[rows.y == "yes"], rare, rows[:9].assign(w=0, degree="Unused")]
    codebook = eh.Codebook(missing=["?"], merge={"sex": {"X": "Other", "Y": "Other"}}, bins={"age": [40]}, decimal=",")
    limits = {"sex": {"demographic_parity": 0.3}, "age": {"equal_opportunity": 0.2}}
    settings = FEW | {"tolerance": None, "limits": limits, "codebook": codebook, "weight_kind": "count"}
    here, there = both(eh.FairBoostingClassifier(["sex", "age"], **settings), *parts)
    for name in ("schema_", "groups_", "booster_inputs_", "positive_", "n_unknown_group_", "required_columns_"):
        assert getattr(there, name) == getattr(here, name)
    assert "PhD" in there.booster_inputs_.categories["degree"]
    assert there.n_unknown_group_ > 0
    np.testing.assert_equal(vars(there.training_), vars(here.training_))
    assert {name: set(gaps) for name, gaps in there.gaps_.items()} == {name: set(own) for name, own in limits.items()}
    assert there.caveats_[:2] == here.caveats_[:2]
    assert there.caveats_[0].startswith('"Y" was to')

    eh.save(there, tmp_path / "model.evenhand")
    assert (eh.load(tmp_path / "model.evenhand").predict_proba(rows) == there.predict_proba(rows)).all()
    assert (there.booster_.params["num_machines"], there.booster_.params["tree_learner"]) == (1, "serial")
    assert "127.0.0.1" not in there.booster_.model_to_string()


def test_the_model_depends_on_neither_the_partitions_nor_the_order_of_the_rows(client, tmp_path):
    rows = hires().assign(w=np.random.default_rng(0).lognormal(size=1500))
    for n, start in enumerate(range(0, 1500, 300)):
        rows.sample(frac=1, random_state=0)[start : start + 300].to_parquet(tmp_path / f"{n}.parquet")
    model = eh.FairBoostingClassifier("sex", confidence=0.9, **FEW)
    whole, shuffled = fit(model, in_parts(rows)), fit(model, dd.read_parquet(tmp_path).shuffle("years"))
    assert trees(whole) == trees(shuffled)
    assert (whole.gaps_, whole.certificate_) == (shuffled.gaps_, shuffled.certificate_)


def test_nor_do_the_parts_depend_on_the_number_of_workers(client, monkeypatch):
    model, rows = eh.FairBoostingClassifier("sex", confidence=0.9, **FEW), hires()
    two = fit(model, in_parts(rows))
    first = min(client.nthreads())
    monkeypatch.setattr(client, "nthreads", lambda: {first: 1})
    one = fit(model, in_parts(rows))
    assert one.predict_proba(rows) == pytest.approx(two.predict_proba(rows), abs=1e-6)


def test_a_cluster_of_rows_stays_whole_and_counts_as_one_draw(client):
    people = hires(400).assign(id=[f"p{n}" for n in range(400)])
    model = eh.FairBoostingClassifier("sex", cluster="id", confidence=0.9, **FEW)
    here, there = both(model, people, people.assign(id=people["id"].str.upper()), people, people)
    assert "id" not in there.required_columns_
    tested = [each.certificate_.reason.partition(" clusters set aside")[0].split()[-1] for each in (here, there)]
    assert tested[0] == tested[1]
    widths = [gap.high - gap.value for gap in (each.gaps_["sex"]["demographic_parity"] for each in (here, there))]
    assert widths[1] == pytest.approx(widths[0], rel=0.25)


def test_copies_in_other_partitions_are_one_draw_and_a_repeated_id_is_pointed_out(client):
    people = hires(400).assign(customer_id=np.arange(400))
    here, there = both(eh.FairBoostingClassifier("sex", confidence=0.9, **FEW), people, people, people[:250])
    assert " rows set aside, each counted as one draw" in there.certificate_.reason
    assert there.booster_.dump_model()["tree_info"][0]["tree_structure"]["internal_count"] < 400
    assert there.caveats_[0] == here.caveats_[0]
    assert '"customer_id" has 400 values in 1,050 rows' in there.caveats_[0]


def test_equal_rows_of_different_people_are_split_one_by_one_even_if_a_worker_has_none(client):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"x": 1, "sex": random.choice(["F", "M"], 2001), "y": random.random(2001) < 0.3})
    model = fit(eh.FairBoostingClassifier("sex", confidence=0.9, **FEW), in_parts(rows[:700], rows[700:]))
    assert model.predict_proba(rows)[:, 1] == pytest.approx(0.3, abs=0.04)
    assert any("nearly everyone" in text for text in model.caveats_)


def test_a_selection_rate_holds_for_an_adverse_decision_on_top_of_an_earlier_model(client):
    past, rows, new = hires(500, 1), hires(3000), hires(20_000, 2)
    earlier = lightgbm.LGBMClassifier(n_estimators=5, num_leaves=4, verbose=-1, n_jobs=1)
    earlier.fit(past[["test", "years"]], past["y"] == "yes")
    settings = {"constraint": "impact_ratio", "tolerance": 0.8, "adverse": True, "selection_rate": 0.25}
    model = eh.FairBoostingClassifier("sex", init_model=earlier.booster_, **FEW | settings | {"n_estimators": 6})
    model = fit(model, in_parts(rows))
    assert model.accepted_ == pytest.approx(0.25, abs=0.005)
    assert np.mean(model.predict(new) == "yes") == pytest.approx(0.25, abs=0.03)
    assert model.score(new, new["y"]) > 0.72


ROWS = hires(200)


@pytest.mark.parametrize(
    ("parts", "settings", "message"),
    [
        ([ROWS, ROWS[:3].assign(y=None)], {}, r"In partition 1: y is missing \(NaN or blank\) in 3 rows"),
        ([ROWS, ROWS[:1].assign(y="maybe")], {}, "Only binary classification"),
        ([ROWS, ROWS[:2].assign(test=np.inf)], {}, 'In partition 1: "test" is infinite in 2 rows'),
        ([ROWS[:0]], {}, "no rows"),
        ([ROWS.assign(w=0)], {}, "Every sample_weight is zero"),
        ([ROWS.assign(w=0.5)], {"weight_kind": "count"}, "hold fractions"),
        ([ROWS.assign(sex="F")], {}, "one group only"),
        ([ROWS.assign(name=[f"n{n}" for n in range(200)])], {}, '"name" hold text that no other row has'),
        ([ROWS], {"cluster": "office"}, "only 2 clusters"),
    ],
)
def test_bad_rows_in_any_partition_are_refused(client, parts, settings, message):
    with pytest.raises(eh.InputError, match=message):
        fit(eh.FairBoostingClassifier("sex", **FEW, **settings), in_parts(*parts))


def test_too_many_categories_never_reach_the_client(client):
    rows = ROWS.sample(reading.MAX_VALUES + 2, replace=True, random_state=0).assign(n=lambda t: np.arange(len(t)))
    with pytest.raises(eh.InputError, match='"n" has over 100,000 values'):
        fit(eh.FairBoostingClassifier("sex"), in_parts(rows.astype({"n": str})))


def test_labels_that_may_not_line_up_are_refused(client):
    X, model = in_parts(ROWS.drop(columns="y")), eh.FairBoostingClassifier("sex")
    for y, message in [
        (ROWS["y"], "y must be a Dask series"),
        (in_parts(ROWS[:50], ROWS[50:])["y"], "X has 1 partition but y has 2"),
        (in_parts(ROWS[::-1])["y"], "differ in their index"),
    ]:
        with pytest.raises(eh.InputError, match=message):
            model.fit(X, y)


def test_without_a_cluster_it_says_how_to_start_one():
    with pytest.raises(eh.InputError, match=r"distributed\.Client\(\)"):
        fit(eh.FairBoostingClassifier("sex"), in_parts(ROWS))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)
    return condition()


@pytest.mark.parametrize(("dies", "error"), [(False, MemoryError), (True, ConnectionError)])
def test_a_workers_failure_reaches_the_user_and_frees_the_other(client, dies, error):
    def break_once():
        grow = share._Model.grow

        def broken(*_):
            share._Model.grow = grow
            # By then the other worker is waiting inside LightGBM.
            time.sleep(0.3)
            if dies:
                os._exit(1)
            raise MemoryError("no room")

        share._Model.grow = broken

    def is_busy():
        return any(thread.name.startswith("evenhand") for thread in threading.enumerate())

    failing, other = sorted(client.nthreads())
    client.run(break_once, workers=[failing])
    model, rows = eh.FairBoostingClassifier("sex", **FEW), in_parts(ROWS)
    with pytest.raises(error):
        model.fit(rows.drop(columns="y"), rows["y"])
    assert not hasattr(model, "booster_inputs_")
    assert eventually(lambda: not client.run(is_busy, workers=[other])[other])
    assert eventually(lambda: not any(client.has_what().values()))
    assert dies or fit(model, rows).booster_.num_trees()
