"""No fold hides a row from a model that was fitted beforehand, so each figure for new people states that premise."""

import lightgbm
import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import evenhand as eh
from tests.models.learners.loans import loans

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
X, y = loans(800)
NUMBERS = X[["annual income", "debt"]]
MEMORY = DecisionTreeClassifier(random_state=0).fit(NUMBERS, y)
SCORED = X.assign(score=MEMORY.predict_proba(NUMBERS)[:, 1])
BOOSTER = lightgbm.LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1).fit(NUMBERS[:300], y[:300])
FROZEN_STEP = make_pipeline(FrozenEstimator(StandardScaler().fit(NUMBERS)), LogisticRegression())
PREMISE = "never learnt from these rows"


@pytest.mark.parametrize(
    ("model", "rows"),
    [
        (eh.FairClassifier("sex", estimator=MEMORY, prefit=True), X),
        (eh.FairClassifier("sex", estimator=FROZEN_STEP), X.drop(columns="region")),
        (eh.FairClassifier("sex", score_column="score"), SCORED),
        (eh.FairBoostingClassifier("sex", init_model=BOOSTER, n_estimators=3), X.drop(columns="region")),
        (eh.FairRegressor("sex", estimator=FrozenEstimator(LinearRegression().fit(NUMBERS, y)), n_splits=2), X),
    ],
)
def test_its_card_says_so_once(model, rows):
    assert sum(PREMISE in text for text in eh.model_card(model.fit(rows, y)).caveats) == 1


def test_a_fit_warns_only_of_a_model_that_seems_to_remember():
    with pytest.warns(eh.EvenhandWarning, match=f"balanced accuracy of 100.0%.*{PREMISE}"):
        model = eh.FairClassifier("sex", estimator=MEMORY, prefit=True).fit(X, y)
    assert not any(PREMISE in text for text in model.fit(X, np.asarray(y)[::-1]).caveats_)


def test_a_certificate_that_memory_earned_states_its_premise():
    model = eh.FairClassifier(
        "sex", estimator=MEMORY, prefit=True, constraint="equal_opportunity", tolerance=0.1, confidence=0.95
    ).fit(X, y)
    assert model.gap_ == 0
    assert model.certified_
    for each in (model, model.with_tolerance(0.2)):
        assert each.certificate_.reason.count(PREMISE) == sum(PREMISE in text for text in each.caveats_) == 1


def test_a_model_that_is_fitted_anew_has_no_such_premise():
    model = eh.FairClassifier("sex", estimator=MEMORY, tolerance=0.5, confidence=0.95).fit(X, y)
    assert model.certified_
    assert PREMISE not in str(eh.model_card(model).to_dict())


def test_a_comparison_leads_with_it():
    options = {"sensitive": "sex", "limits": {"equal_opportunity": 0.2}, "methods": ["reweighing"], "n_splits": 2}
    result = eh.compare(X, y, baseline=FrozenEstimator(MEMORY), **options)
    assert (result.verdict, result.recommended.figures.accuracy.value) == ("pass", 1)
    (note,) = (note for note in result.notes if note.code == "fitted_elsewhere")
    assert note.text.startswith('About "baseline"')
    summary = " ".join(str(result).split())
    assert summary.index(PREMISE) < summary.index("The choice is")
    assert summary.endswith("has learnt from these rows.")
    assert "fitted_elsewhere" not in [note.code for note in eh.compare(X, y, baseline=MEMORY, **options).notes]


def test_the_held_out_audit_of_a_column_of_scores_says_so(run):
    SCORED.assign(repaid=y).to_csv("past.csv", index=False)
    ran = run("fit past.csv --outcome repaid --sensitive sex --method threshold --score-column score --model m.eh")
    assert f'"score" {PREMISE}' in " ".join(ran.err.split())
