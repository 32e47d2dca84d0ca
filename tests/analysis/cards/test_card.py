import hashlib
import io
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

import evenhand as eh
from tests.models.catalog import REGRESSORS, TRANSFORMERS, applicants, earners

X, y = applicants()
SAVED = Path(__file__).parents[2] / "models" / "persistence" / "saved"


def reloaded(model):
    eh.save(model, file := io.BytesIO())
    return eh.load(io.BytesIO(file.getvalue()))


def test_the_card_of_a_file_gives_the_data_the_limit_and_the_trials_gap(run):
    X.assign(hired=y).to_csv("past.csv", index=False)
    fit = run("fit past.csv --outcome hired --sensitive sex --tolerance 0.1 --model m.evenhand --json trial.json")
    checksum = hashlib.sha256(Path("past.csv").read_bytes()).hexdigest()
    Path("past.csv").unlink()
    outcome = run("card m.evenhand --json - --report card.html --report card.xlsx --report card.md")
    assert (fit.code, outcome.code) == (0, 0)
    card, trial = json.loads(outcome.out), json.loads(Path("trial.json").read_text())

    assert (card["data"]["rows"], card["data"]["files"][0]["sha256"]) == (len(X), checksum)
    for group in card["data"]["groups"]:
        own = (X["sex"] == group["key"][0]).to_numpy()
        assert (group["n"], group["positive_rate"]) == pytest.approx((own.sum(), np.mean(y[own] == "yes")))
    assert (card["predicts"]["outcome"], card["predicts"]["positive"], card["attribute_use"]) == (
        "hired",
        "yes",
        "infers",
    )
    assert {column["name"]: column["needed"] for column in card["columns"]} == {name: name != "sex" for name in X}
    (limit,) = card["limits"]
    assert (limit["attribute"], limit["gap"], limit["limit"]) == ("sex", "demographic_parity", 0.1)
    assert limit["held_out"]["value"] == trial["attributes"][0]["gaps"]["demographic_parity"]["value"]
    assert "trial fit" in Path("card.md").read_text()


def test_the_fits_warnings_are_caveats_even_if_nobody_saw_them():
    with pytest.warns(eh.EvenhandWarning) as said:
        model = eh.FairClassifier("sex", estimator="logistic", tolerance=0.01, confidence=0.95).fit(X, y)
    card = eh.model_card(reloaded(model))
    assert card.caveats == [str(each.message) for each in said]
    assert (card.certificate.certified, card.certificate.confidence) == (False, 0.95)
    assert "No limit is certified" in str(card)
    assert "no figures from held-out rows" in str(card)


@pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
def test_a_new_tolerance_gets_the_caveats_of_a_fit_at_that_tolerance():
    tight = eh.FairClassifier("sex", estimator="logistic", tolerance=0.01, confidence=0.9).fit(X, y)
    loose = tight.with_tolerance(0.6)
    assert any("not certified" in text for text in tight.caveats_)
    assert loose.certified_
    assert not any("not certified" in text for text in eh.model_card(loose).caveats)
    assert "Certified." in str(eh.model_card(loose))


def test_a_gap_that_the_held_out_rows_prove_too_wide_is_said_so():
    model = eh.ThresholdClassifier("sex", estimator="logistic", tolerance=0.05, randomize=False).fit(X, y)
    gaps = {"demographic_parity": {"value": 0.2, "low": 0.1, "high": 0.3}}
    model.held_out_ = {"origin": "a test", "rows": 9, "accuracy": 0.7, "confidence": 0.95, "gaps": gaps}
    card = eh.model_card(model)
    assert (card.limits[0].verdict, card.attribute_use) == ("fail", "uses")
    assert "outside the limit" in str(card)
    assert "do not show it fair" not in card.to_markdown()
    model.held_out_["balanced_accuracy"] = 0.51
    assert "do not show it fair" in eh.model_card(model).to_markdown()


def test_a_small_groups_outcomes_are_not_stored():
    rows = X.assign(sex=X["sex"].mask(np.arange(len(X)) < 6, "Other"))
    with pytest.warns(eh.EvenhandWarning, match="under 10 rows"):
        model = eh.ReweighingClassifier("sex", estimator="logistic").fit(rows, y)
    small = next(group for group in eh.model_card(reloaded(model)).data.groups if group.key == ["Other"])
    assert (small.n, small.positive_rate) == (6, None)


@pytest.mark.parametrize("path", sorted(SAVED.glob("v[13]/**/*.evenhand")), ids=lambda p: str(p.relative_to(SAVED)))
def test_every_saved_model_has_a_card(path):
    card = eh.model_card(path)
    assert json.loads(card.to_json())["model"] == type(eh.load(path)).__name__
    assert (card.data is None) == ("earlier format" in card.to_markdown()) or "generators" in path.parts
    assert card.to_frame().height == len(card.columns) > 0


@pytest.mark.parametrize("model", [REGRESSORS["fair-regressor"], TRANSFORMERS["quantile-repair"]])
def test_amounts_have_no_rates(model):
    card = eh.model_card(clone(model).set_params(sensitive="sex").fit(*earners()))
    assert [group.positive_rate for group in card.data.groups] == [None] * len(card.data.groups)
    assert [limit.gap for limit in card.limits] == (["mean_gap"] if hasattr(model, "predict") else [])


def test_a_columns_name_stays_text():
    rows = X.rename(columns={"years": "<script>alert(1)</script>"})
    assert (
        "<script>alert" not in eh.model_card(eh.UnawareClassifier("sex", estimator="logistic").fit(rows, y)).to_html()
    )


def test_bad_input_is_refused_and_the_model_is_not_overwritten(run):
    with pytest.raises(eh.InputError, match="fitted models"):
        eh.model_card(eh.FairClassifier("sex"))
    eh.save(eh.UnawareClassifier("sex", estimator="logistic").fit(X, y), "m.json")
    assert (run("card m.json --json m.json").code, run("card absent.evenhand").code) == (2, 2)
    assert eh.load("m.json").positive_ == "yes"
