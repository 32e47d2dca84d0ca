import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import norm
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import OneHotEncoder

import evenhand as eh
from tests.models.catalog import MODELS, applicants

RANDOM = np.random.default_rng(0)
MALE = RANDOM.random(1800) < 0.6
NOISE = RANDOM.normal(size=(1800, 2))
GROUPS = pl.DataFrame({"sex": np.where(MALE, "M", "F")})


@pytest.mark.long
def test_the_interval_holds_the_best_possible_auc():
    X = GROUPS.with_columns(height=NOISE[:, 1] + 2 * MALE)
    result = eh.leakage_test(NOISE[:, 0] + MALE, X, "sex", adversary=NOISE[:, 0])
    for found, shift in ((result.representation, 1), (result.raw, 2), (result.adversary, 0)):
        assert found.auc.low < norm.cdf(shift / np.sqrt(2)) < found.auc.high < found.auc.low + 0.12
    assert "understates the leak" in str(result)
    assert json.loads(result.to_json())["leaks"] is True
    assert result.to_html().count("<svg") == 1


def test_it_finds_a_leak_that_no_line_can():
    code = np.column_stack([NOISE[:, 0], np.abs(NOISE[:, 1]) * np.sign(NOISE[:, 0]) * (2 * MALE - 1)])
    scores = {probe.name: probe.auc.value for probe in eh.leakage_test(code, GROUPS, "sex").representation.probes}
    assert scores["logistic regression"] < 0.6
    assert max(scores.values()) > 0.95


def test_noise_is_not_called_a_leak():
    noise = (np.random.default_rng(seed).normal(size=(150, 5)) for seed in range(10))
    results = [eh.leakage_test(code, GROUPS[:150], "sex") for code in noise]
    assert sum(result.leaks for result in results) <= 1
    assert (results[0].raw, results[0].adversary) == (None, None)


def test_it_names_the_group_that_leaks_and_counts_who_is_left_out():
    race = np.array(["a", "b", "c"] * 200, dtype=object)
    race[:4] = None, None, "rare", "rare"
    result = eh.leakage_test(NOISE[:600] + 3 * (race == "c")[:, None], pl.DataFrame({"race": race.tolist()}), "race")
    assert (result.representation.group, result.rows.excluded) == ("c", {"unknown_group": 2})
    assert 'too few people to test "rare"' in str(result)


def test_a_transformer_is_asked_for_its_code_and_its_adversary():
    model = MODELS["adversarial"].__sklearn_clone__().set_params(sensitive="sex").fit(*applicants())
    new, truth = applicants(600, seed=1)
    result = eh.leakage_test(model, new.assign(hired=truth))
    guesses = model.adversary_proba(new)
    by_hand = eh.leakage_test(model.transform(new), new, "sex", adversary=guesses)
    assert result.to_dict() == by_hand.to_dict()
    assert result.adversary.auc.value == pytest.approx(roc_auc_score(new["sex"] == "Male", guesses[:, 1]), abs=0.08)

    foreign = PCA(1).fit(new[["years", "referred"]])
    assert not eh.leakage_test(foreign, new[["sex", "years", "referred"]], "sex").leaks


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((NOISE[1:], GROUPS, "sex"), {}, "a row for each row of X"),
        ((NOISE, GROUPS), {}, "Name the column"),
        ((NOISE[:12], GROUPS[:12], "sex"), {}, "two groups of at least"),
        ((NOISE, GROUPS.with_columns(sex=pl.lit("F")), "sex"), {}, "has 1"),
        ((NOISE, GROUPS, "sex"), {"adversary": NOISE[1:]}, "finite score for each row"),
        ((eh.UnawareClassifier(), GROUPS, "sex"), {}, "no transform"),
    ],
)
def test_bad_input_is_refused(arguments, options, message):
    with pytest.raises(eh.InputError, match=message):
        eh.leakage_test(*arguments, **options)


def test_the_outcome_is_no_raw_feature_however_the_columns_are_spelt():
    X, y = applicants()
    model = eh.AdversarialRepresentation("sex", n_steps=2).fit(X, y)
    shouted = eh.leakage_test(model, X.assign(hired=y).rename(columns=str.upper))
    assert shouted.to_dict() == eh.leakage_test(model, X).to_dict()
    assert shouted.adversary is not None


def test_the_groups_are_those_that_the_model_was_fitted_on(run):
    X, y = applicants()
    X = X.assign(age=np.random.default_rng(0).choice([*range(20, 60), -1], len(X)))
    X.assign(hired=y).to_csv("data.csv", index=False)
    options = "--sensitive age --bins age=40 --missing age=-1 --method adversarial --set n_steps=2"
    run(f"fit data.csv --outcome hired {options} --model m.evenhand")
    result = eh.leakage_test(eh.load("m.evenhand"), X)
    assert result.adversary.group == "under 40"
    assert result.rows.excluded == {"unknown_group": (X["age"] == -1).sum()}


def test_any_transformer_gets_the_columns_that_it_was_fitted_on():
    X = GROUPS[:150].with_columns(size=pl.Series(NOISE[:150, 0] + MALE[:150]).round())
    for transformer, seen, given in (
        (OneHotEncoder(), X.select("size"), X.lazy()),
        (PCA(1), X.select("size"), X.rename(str.upper).to_pandas()),
        (PCA(1), X.select("size").to_numpy(), X.with_columns(sex=MALE[:150]).to_numpy()),
    ):
        code = transformer.fit(seen).transform(seen)
        expected = eh.leakage_test(code.toarray() if hasattr(code, "toarray") else code, given, 0)
        assert eh.leakage_test(transformer, given, 0).representation.auc == expected.representation.auc


def test_an_adversary_is_matched_to_its_rows_and_its_groups():
    people, male = GROUPS[:150].to_pandas(), pd.Series(MALE[:150] * 1.0)
    named = eh.leakage_test(NOISE[:150], people, "sex", adversary=pd.DataFrame({"M": male, "F": 1 - male}))
    assert named.adversary.auc.value == 1
    backwards = str(eh.leakage_test(NOISE[:150], people, "sex", adversary=1 - male))
    assert "worse than chance" in backwards
    assert "understates" not in backwards
    with pytest.raises(eh.InputError, match="different order"):
        eh.leakage_test(NOISE[:150], people, "sex", adversary=male[::-1])


def test_people_who_come_several_times_are_noted_and_common_values_are_not():
    thrice = np.arange(100).repeat(3)
    assert [note.code for note in eh.leakage_test(NOISE[thrice], GROUPS[thrice], "sex").notes] == ["repeated_rows"]
    assert not eh.leakage_test(NOISE[:300, 0].round(1), GROUPS[:300], "sex").notes
