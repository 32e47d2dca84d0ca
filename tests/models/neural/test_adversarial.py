import numpy as np
import polars as pl
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

import evenhand as eh
from evenhand.metrics import demographic_parity_difference, equalized_odds_difference
from evenhand.models.neural.engine.censoring import adversary_loss, adversary_shares
from evenhand.models.neural.engine.gradients import reversed_gradient
from tests.models.neural.rare import rare_outcome
from tests.models.training import training_data

QUICK = {"n_steps": 150, "width": 16, "learning_rate": 0.01, "device": "cpu"}


def people(n_rows, seed):
    """``skill`` is fair, and ``network`` raises the outcome but is mostly the group."""
    random = np.random.default_rng(seed)
    male, skill = random.random(n_rows) < 0.6, random.normal(size=n_rows)
    network = 2 * male - 1 + random.normal(size=n_rows) / 2
    X = pl.DataFrame({"sex": np.where(male, "M", "F"), "skill": skill, "network": network})
    return X, skill + network / 2 + random.normal(size=n_rows) / 2 > 0


(X, y), (NEW, TRUTH) = people(3000, 0), people(6000, 1)


def fresh_decisions(model):
    return LogisticRegression().fit(model.fit(X, y).transform(X), y).predict(model.transform(NEW))


@pytest.fixture(scope="module")
def unopposed():
    return eh.AdversarialRepresentation("sex", adversary_weight=0, n_components=2, **QUICK).fit(X, y)


@pytest.mark.parametrize("training", ["alternating", "gradient_reversal"])
@pytest.mark.parametrize(("loss", "weight"), [("group_normalized", 2), ("cross_entropy", 5)])
@pytest.mark.long
def test_each_game_closes_the_parity_gap_of_a_fresh_learner(unopposed, training, loss, weight):
    model = eh.AdversarialRepresentation("sex", training=training, adversary_loss=loss, **QUICK)
    decisions = fresh_decisions(model.set_params(adversary_weight=weight))
    assert demographic_parity_difference(None, unopposed.predict(NEW), sensitive_features=NEW["sex"]) > 0.3
    assert demographic_parity_difference(None, decisions, sensitive_features=NEW["sex"]) < 0.12
    assert np.mean(decisions == TRUTH) > 0.75


def test_equalized_odds_evens_the_errors_and_not_the_selection_rates(unopposed):
    model = eh.AdversarialRepresentation("sex", constraint="equalized_odds", **QUICK).fit(X, y)
    before, after = (each.predict(NEW) for each in (unopposed, model))
    gaps = [equalized_odds_difference(TRUTH, each, sensitive_features=NEW["sex"]) for each in (before, after)]
    assert gaps[1] < gaps[0] / 2
    assert demographic_parity_difference(None, after, sensitive_features=NEW["sex"]) > 0.12


def test_an_unopposed_adversary_finds_the_group(unopposed):
    guesses = unopposed.adversary_proba(NEW)
    assert_allclose(guesses.sum(axis=1), 1)
    assert roc_auc_score(NEW["sex"] == "M", guesses[:, 1]) > 0.7


def test_the_code_is_white_on_the_training_rows(unopposed):
    code = unopposed.transform(X)
    assert_allclose(code.mean(axis=0), 0, atol=1e-3)
    assert_allclose(np.cov(code.T), np.eye(2), atol=0.1)


def test_a_decoder_keeps_what_the_task_does_not_need():
    spare = [np.random.default_rng(seed).normal(size=len(rows)) for seed, rows in ((5, X), (6, NEW))]
    seen, new = X.with_columns(spare=spare[0]), NEW.with_columns(spare=spare[1])
    model = eh.AdversarialRepresentation("sex", reconstruction_weight=3, n_components=2, **QUICK).fit(seen, y)
    code = model.transform(new)
    assert 1 - np.linalg.lstsq(code, spare[1])[1][0] / len(new) > 0.8
    assert set(model.losses_) == {"task", "reconstruction", "adversary"}


def test_the_reversal_layer_turns_the_gradient_alone():
    values = torch.tensor([1.0, -2.0], requires_grad=True)
    passed = reversed_gradient(values, 0.5)
    (passed**3).sum().backward()
    assert passed.tolist() == values.tolist()
    assert values.grad.tolist() == [-1.5, -6.0]


@pytest.mark.parametrize("among", [(), (True,), (False, True)])
def test_the_adversarys_losses_are_those_of_the_papers(among):
    data = training_data(X[:200], y[:200])
    chance = np.random.default_rng(0).random(200)
    logits, groups = torch.tensor(np.log([1 - chance, chance]).T), torch.tensor(data.groups).long()
    seen = np.isin(data.outcome, among or (False, True))
    cells = [(data.groups == g) & np.isin(data.outcome, o) for g in (0, 1) for o in among or [(False, True)]]
    expected = {
        False: log_loss(data.groups[seen], chance[seen]),
        True: np.mean([np.abs(chance - data.groups)[cell].mean() for cell in cells]),
    }
    for is_normalized, value in expected.items():
        shares = torch.tensor(adversary_shares(data, among, is_normalized))
        assert adversary_loss(logits, groups, shares, is_normalized).item() == pytest.approx(value)


@pytest.mark.filterwarnings("error:The network looks undertrained", "ignore:The model .* nearly")
@pytest.mark.long
def test_the_defaults_learn_a_rare_outcome_from_a_thousand_rows():
    train, test = rare_outcome(1000, 0.06, 0), rare_outcome(8000, 0.06, 1)
    model = eh.AdversarialRepresentation("g", device="cpu").fit(train.drop("y"), train["y"])
    chances = model.predict_proba(test)[:, 1]
    # Hiding the group has a price, so the yardstick is a plain model that is told which columns carry it.
    plain, told = (
        LogisticRegression().fit(train.drop(gone), train["y"]).predict_proba(test.drop(gone))[:, 1]
        for gone in (["g", "y"], ["g", "y", "x0", "x1"])
    )
    assert chances.mean() == pytest.approx(test["y"].mean(), abs=0.015)
    assert roc_auc_score(test["y"], chances) > roc_auc_score(test["y"], told) - 0.03
    assert log_loss(test["y"], chances) < 1.05 * log_loss(test["y"], told)
    assert abs(roc_auc_score(test["g"], chances) - 0.5) < (roc_auc_score(test["g"], plain) - 0.5) / 2


@pytest.mark.long
def test_a_common_outcome_can_still_follow_a_curve():
    seen, new = (rare_outcome(n, 0.5, n).with_columns(y=pl.col("x4") * pl.col("x5") > 0) for n in (1000, 2000))
    model = eh.AdversarialRepresentation("g", device="cpu").fit(seen.drop("y"), seen["y"])
    assert model.score(new, new["y"]) > 0.8


@pytest.mark.filterwarnings("ignore:The model")
@pytest.mark.parametrize(
    ("settings", "advice"),
    [({"n_steps": 10}, "n_steps.* to 600"), ({"n_steps": 50, "learning_rate": 1e-5}, "learning_rate.* to 0.002")],
)
def test_a_setting_that_leaves_it_undertrained_is_named(settings, advice):
    train = rare_outcome(1000, 0.06, 0)
    with pytest.warns(eh.EvenhandWarning, match=f"undertrained.*{advice}"):
        eh.AdversarialRepresentation("g", **settings).fit(train.drop("y"), train["y"])


@pytest.mark.filterwarnings("error:The network looks undertrained", "ignore:The model")
def test_a_short_run_is_not_blamed_if_it_learns_or_there_is_nothing_to_learn():
    eh.AdversarialRepresentation("sex", **QUICK).fit(X, y)
    eh.AdversarialRepresentation("sex", n_steps=5).fit(X, np.random.default_rng(9).permutation(y))
    eh.AdversarialRepresentation("sex", n_steps=5).fit(X, X["network"] > 0)


@pytest.mark.long
def test_on_adult_a_fresh_learner_is_accurate_and_near_parity():
    train, test = eh.datasets.load_adult().drop("fnlwgt").partition_by("split", include_key=False)
    # A quarter of the default steps. benchmarks/bench_adversarial.py runs them all.
    model = eh.AdversarialRepresentation("sex", n_steps=500, device="cpu")
    code = model.fit_transform(train.drop("income"), train["income"])
    decisions = LogisticRegression().fit(code, train["income"] == ">50K").predict(model.transform(test))
    assert np.mean(decisions == (test["income"] == ">50K").to_numpy()) >= 0.81
    assert demographic_parity_difference(None, decisions, sensitive_features=test["sex"]) <= 0.06
