"""Every model says when it is of no use."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import evenhand as eh
from evenhand.models.base.safeguards import about_doing_worse

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
WORSE, WIDER = "worse than", "wider than a plain model"


def people(n_rows=3000, seed=0):
    """The groups are equally able. ``test`` measures ability, and ``letter`` favours men."""
    random = np.random.default_rng(seed)
    is_male, ability = random.random(n_rows) < 0.5, random.normal(size=n_rows)
    X = {
        "sex": np.where(is_male, "M", "F"),
        "test": ability + random.normal(0, 0.3, n_rows),
        "letter": ability + is_male + random.normal(0, 0.5, n_rows),
    }
    return pd.DataFrame(X), ability + random.normal(0, 0.7, n_rows) > 0.8


X, y = people()
BY_LETTER = make_pipeline(make_column_transformer(("passthrough", ["letter"])), LogisticRegression())


def says(model, words):
    return any(words in text for text in model.fit(X, y).caveats_)


@pytest.mark.parametrize("method", [eh.UnawareClassifier, eh.ReweighingClassifier, eh.LipschitzClassifier])
def test_a_model_that_guesses_does_worse_than_deciding_alike(method):
    model = method("sex", estimator=DummyClassifier(strategy="stratified"))
    assert any(WORSE in text for text in model.fit(X[:400], y[:400]).caveats_)


def test_a_model_is_judged_by_its_own_objective():
    rows = X
    labels = y & (X["sex"] == "M") | (np.arange(len(y)) % 40 == 0)
    model = eh.ThresholdClassifier("sex", estimator="logistic", objective="balanced_accuracy").fit(rows, labels)
    accuracy = model.score(rows, labels)
    # Judged by plain accuracy it would be worse than rejecting everyone, but that is not its objective.
    assert accuracy < 1 - labels.mean()
    assert not any(WORSE in text for text in model.caveats_)


def test_class_weights_are_judged_by_balanced_accuracy():
    rare = y & (np.arange(len(y)) % 4 == 0)
    model = eh.UnawareClassifier("sex", estimator=LogisticRegression(class_weight="balanced")).fit(X, rare)
    assert model.score(X, rare) < 1 - rare.mean()
    assert model.caveats_ == []


def test_costs_count():
    # 35 errors against 30 for rejecting everyone, but the 30 cost five times as much.
    counts = np.array([25.0, 30, 5, 40])
    assert about_doing_worse(counts, "accuracy", np.array([1, 5]), "rows") is None
    assert "accuracy on the rows is 65.0%, against 70.0%" in about_doing_worse(counts, "accuracy", np.ones(2), "rows")


def test_a_model_that_memorizes_noise_is_caught_on_the_held_out_rows(run):
    X.assign(y=np.random.default_rng(5).permutation(y))[:800].to_csv("noise.csv", index=False)
    fit = run("fit noise.csv --outcome y --sensitive sex --method adaboost --set max_depth=8 --model m.evenhand")
    assert "on the held-out rows" in " ".join(fit.err.split())
    assert [WORSE in text for text in eh.model_card("m.evenhand").caveats] == [True]


def test_a_regressor_that_does_worse_than_the_mean_says_so():
    far = DummyRegressor(strategy="constant", constant=9.0)
    model = eh.CounterfactualRegressor("sex", graph=[("sex", "letter"), ("test", "letter")], level=1, estimator=far)
    assert any(WORSE in text for text in model.fit(X, X["letter"]).caveats_)


@pytest.mark.parametrize("method", [eh.ReweighingClassifier, eh.ResamplingClassifier, eh.MassagingClassifier])
def test_a_method_that_leaves_its_gap_wider_than_a_plain_model_says_so(method):
    model = method("sex", estimator=BY_LETTER)
    assert says(model, WIDER)
    plain = eh.UnawareClassifier("sex").fit(X, y)
    new, truth = people(20_000, seed=1)
    own, usual = (
        eh.metrics.demographic_parity_difference(truth, each.predict(new), sensitive_features=new["sex"])
        for each in (model, plain)
    )
    assert own > usual + 0.05


@pytest.mark.parametrize(
    "model",
    [
        eh.ReweighingClassifier("sex"),
        eh.ReweighingClassifier("sex", estimator=DecisionTreeClassifier()),
        eh.AdaFairClassifier("sex", n_estimators=30),
        eh.ConstrainedLogisticRegression("sex", bound=0.1),
        eh.UnawareClassifier("sex", estimator=BY_LETTER),
    ],
)
def test_a_sound_model_is_not_warned_of(model):
    assert not says(model, WIDER)
    assert not any(WORSE in text for text in model.caveats_)
