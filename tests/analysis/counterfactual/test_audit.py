import json

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import evenhand as eh
from tests.models.causal.worlds import EDGES, world

DATA = world(4000)
LUCK = np.random.default_rng(0)
QUICK = {"n_draws": 5, "n_resamples": 12}


def by_pay(rows):
    return rows["pay"] > 1.5


def test_a_model_of_proxies_passes_the_flip_test_and_fails_the_counterfactual():
    flipped = eh.flip_test(DATA, by_pay, sensitive="sex")
    assert (flipped.kind, flipped.changed.value, flipped.notes[0].code) == ("flip", 0, "direct_use_only")
    assert flipped.changed.high > 0
    assert "direct use only" in str(flipped)

    result = eh.audit_counterfactual(DATA, by_pay, graph=EDGES, sensitive="sex", **QUICK)
    many = world(200_000)
    women = many["sex"] == "F"
    truth = (by_pay(world(200_000, sex="M")) & ~by_pay(many))[women].mean()
    effect = result.effects[0]
    assert (effect.group, effect.to, effect.lost.value) == ("F", "M", 0)
    assert effect.gained.low < truth < effect.gained.high < effect.gained.low + 0.1
    # The people said to be sure to change are those who truly would.
    sure = result.people.filter(pl.col("changed") == 1, group="F")["row"].to_numpy()
    assert by_pay(world(len(DATA), sex="M"))[sure].mean() > 0.9


def test_the_flip_test_equals_flipping_by_hand():
    X = DATA.assign(sex=(DATA["sex"] == "M").astype(int))
    model = LogisticRegression().fit(X[["age", "sex"]], X["job"])
    before, after = (model.predict(each[["age", "sex"]]) for each in (X, X.assign(sex=1 - X["sex"])))
    result = eh.flip_test(pl.from_pandas(X), model, sensitive="sex")
    assert result.changed.value == pytest.approx(np.mean(before != after))
    assert result.people["changed"].to_list() == (before != after).tolist()


def test_any_node_can_be_set_and_any_node_judged():
    result = eh.audit_counterfactual(DATA, graph=EDGES, intervention={"job": False}, outcome="pay", **QUICK)
    (effect,) = result.effects
    assert effect.change.low < -2 * DATA["job"].mean() < effect.change.high
    assert (result.changed.value, result.recomputed, result.people.height) == (None, ["pay"], DATA["job"].sum())


@pytest.mark.long
def test_the_intervals_allow_for_the_fit_of_the_graph():
    """Here everyone's change is the same number, so all of the error is the fit's."""
    options = {"graph": ["sex -> test", "age -> test"], "sensitive": "sex", "outcome": "test", "n_resamples": 10}
    found = [eh.audit_counterfactual(world(200, seed), **options).effects[0].change for seed in range(50)]
    assert np.mean([each.low < 1 < each.high for each in found]) >= 0.88


def test_rows_are_counted_text_stays_text_and_order_is_irrelevant():
    data = DATA[:300].assign(sex=DATA["sex"].replace("F", "<script>"), test=DATA["test"].mask(DATA.index < 4))
    options = {"graph": EDGES[:2], "sensitive": "sex", **QUICK}
    result = eh.audit_counterfactual(data, by_pay, **options)
    assert json.loads(result.to_json())["rows"] == {"read": 300, "used": 296, "excluded": {"missing_node": 4}}
    assert result.people["row"].min() == 4
    assert "<script>" not in result.to_html()
    assert vars(eh.audit_counterfactual(data[::-1], by_pay, **options).changed) == pytest.approx(vars(result.changed))


def test_a_file_reaches_the_model_as_numbers_and_truth_values(tmp_path):
    data = DATA[:300].assign(note=["x", *map(str, range(299))])
    data.to_csv(path := tmp_path / "a.csv", index=False)
    result = eh.flip_test(path, lambda r: r["job"] & (r["pay"] > 3) & (r["sex"] == "M"), sensitive="sex", drop="note")
    assert result.changed.value == pytest.approx((data["job"] & (data["pay"] > 3)).mean())
    assert "a.csv" in result.to_html()


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"graph": ["sex -> grade"], "model": by_pay}, "codes_as_numbers"),
        ({"graph": ["sex -> test", "pay"], "outcome": "pay"}, "no_path"),
    ],
)
def test_what_the_graph_only_assumes_is_noted(options, code):
    data = DATA[:200].assign(grade=DATA["test"].round())
    assert code in [note.code for note in eh.audit_counterfactual(data, sensitive="sex", **options, **QUICK).notes]


@pytest.mark.parametrize("row_id", [None, "id"])
def test_a_coin_drawn_from_the_row_is_noted(row_id):
    X = DATA[:200][["sex", "test"]].assign(**({"id": range(200)} if row_id else {}))
    model = eh.LipschitzClassifier("sex", from_labels=True, row_id=row_id).fit(X, X["test"] > 0.5)
    result = eh.audit_counterfactual(X, model, graph=["sex -> test"], sensitive="sex", **QUICK)
    assert ("new_coins" in [note.code for note in result.notes]) == (row_id is None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensitive": "sex"}, "either the model"),
        ({"model": by_pay}, "Name the column of groups"),
        ({"model": by_pay, "sensitive": "field"}, 'does not name "field"'),
        ({"model": by_pay, "sensitive": "test"}, "takes 2 to 50"),
        ({"model": lambda rows: rows["field"], "sensitive": "sex"}, "not clear which is positive"),
        ({"model": lambda rows: rows["pay"] * np.nan, "sensitive": "sex"}, "gave no answer"),
        ({"model": lambda rows: rows["pay"] > rows["pay"].median(), "sensitive": "sex"}, "answers differently"),
        ({"model": lambda rows: LUCK.random(len(rows)) < 0.3, "sensitive": "sex"}, "answers differently"),
    ],
)
def test_bad_input_is_a_clear_error(options, message):
    with pytest.raises(eh.InputError, match=message):
        eh.audit_counterfactual(DATA[:200], graph=EDGES[:1], **options)


def test_the_report_names_the_decision_that_is_gained():
    rows = pl.DataFrame({"sex": ["F", "M"] * 20})
    result = eh.flip_test(
        rows, lambda some: some["sex"].replace({"F": "denied", "M": "lent"}), sensitive="sex", positive="denied"
    )
    assert 'positive decision, "denied", would come or go' in " ".join(str(result).split())
