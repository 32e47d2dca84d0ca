"""FairClassifier on a model or a score that the user brings, and its probability of the outcome."""

import numpy as np
import polars as pl
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

import evenhand as eh
from tests.models.fair.population import Population

pytestmark = pytest.mark.filterwarnings("error::evenhand.EvenhandWarning")

TWO = Population()
X, y = TWO.sample(8000, 0)
NEW, TRUTH = TWO.sample(50_000, 1)
EARLIER, EARLIER_Y = TWO.sample(5000, 2)
THEIRS = LogisticRegression().fit(EARLIER.select("east", "skill").to_pandas(), EARLIER_Y)


def with_score(rows, scale):
    return rows.with_columns(score=scale(THEIRS.predict_proba(rows.select("east", "skill").to_pandas())[:, 1]))


def assert_corrected_and_calibrated(model, new):
    decisions = model.predict(new.drop("group"))
    assert np.ptp(NEW.with_columns(d=decisions).group_by("group").mean()["d"].to_numpy()) < 0.12
    assert np.mean(decisions == TRUTH) > 0.745
    assert np.abs(model.outcome_proba(new)[:, 1] - TWO.cells(NEW)[:, :, 1].sum(axis=1)).mean() < 0.03


@pytest.mark.parametrize("wrap", [lambda model: model, FrozenEstimator])
def test_a_fitted_model_is_corrected_with_no_attribute_at_prediction(wrap, tmp_path):
    model = eh.FairClassifier("group", estimator=wrap(THEIRS), prefit=True, tolerance=0.1).fit(X.to_pandas(), y)
    assert_corrected_and_calibrated(model, NEW)
    assert model.attribute_use_ == "infers"
    eh.save(model, tmp_path / "model")
    assert (eh.load(tmp_path / "model").predict(NEW[:500]) == model.predict(NEW[:500])).all()


@pytest.mark.parametrize(
    "scale", [lambda p: p**2 / (p**2 + 3 * (1 - p) ** 2), lambda p: 600 + 50 * np.log(p / (1 - p))]
)
@pytest.mark.parametrize("settings", [{"tolerance": 0.1}, {"adverse": True, "limits": {"impact_ratio": 0.83}}])
def test_a_score_on_any_scale_is_corrected(scale, settings):
    model = eh.FairClassifier("group", score_column="score", **settings).fit(with_score(X, scale), y)
    assert_corrected_and_calibrated(model, with_score(NEW, scale))


def test_a_given_score_can_be_corrected_by_the_attribute_itself():
    model = eh.FairClassifier("group", score_column="score", use_sensitive=True, tolerance=0.05)
    new = with_score(NEW, np.positive)
    decided = new.with_columns(d=model.fit(with_score(X, np.positive), y).predict(new))
    assert np.ptp(decided.group_by("group").mean()["d"].to_numpy()) < 0.07
    assert model.score(new, TRUTH) > 0.745
    assert np.abs(model.outcome_proba(new)[:, 1] - TWO.cells(NEW)[:, :, 1].sum(axis=1)).mean() < 0.03


def test_the_probability_of_the_outcome_leaves_out_the_correction():
    model = eh.FairClassifier("group", estimator="logistic", tolerance=0.1).fit(X, y)
    assert_corrected_and_calibrated(model, NEW)
    assert np.mean((model.outcome_proba(NEW)[:, 1] > 0.5) != model.predict(NEW)) > 0.08


def test_scores_that_cannot_be_read_one_way_are_refused():
    model = eh.FairClassifier("group", score_column="score", tolerance=0.3)
    with pytest.raises(eh.InputError, match="score lower"):
        model.fit(with_score(X, np.negative), y)
    with pytest.raises(eh.InputError, match="ran from 0 to 1 in training"):
        model.fit(with_score(X, np.positive), y).predict(NEW.with_columns(score=pl.lit(55.0)))
    with pytest.raises(eh.InputError, match="only one part"):
        model.set_params(score_column="group").fit(X, y)
    with pytest.raises(eh.InputError, match="needs a fitted classifier"):
        eh.FairClassifier("group", estimator=LogisticRegression(), prefit=True).fit(X, y)
