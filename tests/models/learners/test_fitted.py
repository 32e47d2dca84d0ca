"""Models that were fitted beforehand are asked as their owner would ask them."""

import lightgbm
import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import evenhand as eh
from tests.models.learners.loans import loans

xgboost, catboost = map(pytest.importorskip, ("xgboost", "catboost"))
(PAST, PAST_Y), (X, y) = loans(seed=2), loans()
ALL, NUMBERS = ["debt", "region", "annual income"], ["annual income", "debt"]
QUIET = {"verbose": -1, "n_jobs": 1}


class Network:
    """As Keras has it: ``fit``, no classes, and a column of probabilities."""

    def fit(self, rows, labels):
        self.line = LogisticRegression().fit(rows.to_numpy(), labels)
        return self

    def predict(self, rows):
        return self.line.predict_proba(rows)[:, 1:]


def lightgbm_classifier():
    model = lightgbm.LGBMClassifier(n_estimators=10, **QUIET).fit(PAST[ALL], PAST_Y)
    return model, model.predict_proba(X[ALL])[:, 1]


def lightgbm_booster():
    model = lightgbm.train({"objective": "binary", **QUIET}, lightgbm.Dataset(PAST[ALL], PAST_Y), 10)
    return model, model.predict(X[ALL])


def xgboost_booster():
    past = xgboost.DMatrix(PAST[ALL], PAST_Y, enable_categorical=True)
    model = xgboost.train({"objective": "binary:logistic", "nthread": 1}, past, 10)
    return model, model.predict(xgboost.DMatrix(X[ALL], enable_categorical=True))


def catboost_model():
    settings = {"iterations": 10, "verbose": 0, "allow_writing_files": False, "loss_function": "Logloss"}
    model = catboost.CatBoost(settings).fit(PAST[ALL], PAST_Y, cat_features=["region"])
    return model, model.predict(X[ALL])


def statsmodels_matrix():
    model = sm.Logit(PAST_Y, sm.add_constant(PAST[NUMBERS])).fit(disp=0)
    return model, model.predict(sm.add_constant(X[NUMBERS]))


def statsmodels_formula():
    model = sm.formula.logit("y ~ region + Q('annual income') + debt", PAST.assign(y=PAST_Y)).fit(disp=0)
    return model, model.predict(X)


FITTED = [
    lightgbm_classifier,
    lightgbm_booster,
    xgboost_booster,
    catboost_model,
    statsmodels_matrix,
    statsmodels_formula,
]


def threshold(estimator, **settings):
    return eh.ThresholdClassifier("sex", estimator=estimator, prefit=True, tolerance=0.1, randomize=False, **settings)


@pytest.mark.parametrize("make", FITTED)
def test_a_fitted_model_gives_its_own_scores(make):
    fitted, expected = make()
    model = threshold(fitted).fit(X, y)
    assert_allclose(model.scores(X), expected, atol=1e-6)
    assert_allclose(model.scores(pl.from_pandas(X.astype({"region": "str"}))[5]), np.asarray(expected)[5], atol=1e-6)


@pytest.mark.parametrize("make", [lightgbm_classifier, lightgbm_booster, xgboost_booster])
@pytest.mark.parametrize("rows", [X.astype({"region": "str"}), pl.from_pandas(X)], ids=["text", "polars"])
def test_a_booster_finds_its_categories_in_text(make, rows):
    fitted, expected = make()
    assert_allclose(threshold(fitted).fit(rows, y).scores(rows), expected)


def test_a_column_of_probabilities_serves():
    network = Network().fit(PAST[NUMBERS], PAST_Y)
    rows = X[["sex", *NUMBERS]]
    assert_allclose(threshold(network).fit(rows, y).scores(rows), network.predict(X[NUMBERS].to_numpy())[:, 0])


def test_a_bare_model_scores_the_one_whichever_label_is_positive():
    fitted, expected = lightgbm_booster()
    assert_allclose(threshold(fitted, positive=0).fit(X, y).scores(X), 1 - expected)


def test_a_word_that_evenhand_reads_as_missing_reaches_a_fitted_model_as_it_is():
    past, rows = (frame.astype({"region": "str"}).replace({"north": "None"}) for frame in (PAST, X))
    fitted = make_pipeline(make_column_transformer((OneHotEncoder(), ["region"])), LogisticRegression())
    fitted.fit(past[ALL], PAST_Y)
    model = eh.UnawareClassifier("sex", estimator=FrozenEstimator(fitted)).fit(rows, y)
    assert_allclose(model.predict_proba(rows), fitted.predict_proba(rows[ALL]))


def test_a_frozen_model_sees_the_columns_that_it_learnt_from():
    fitted = HistGradientBoostingClassifier(max_iter=20).fit(PAST[NUMBERS], PAST_Y)
    model = clone(eh.FairClassifier("sex", estimator=FrozenEstimator(fitted), tolerance=0.1)).fit(X, y)
    own = roc_auc_score(y, fitted.predict_proba(X[NUMBERS])[:, 1])
    assert roc_auc_score(y, model.outcome_proba(X)[:, 1]) == pytest.approx(own, abs=1e-6)


def test_a_frozen_model_can_be_calibrated_if_its_labels_are_the_same():
    rows = X[["sex", *NUMBERS]]
    calibrated = CalibratedClassifierCV(FrozenEstimator(LogisticRegression().fit(PAST[NUMBERS], PAST_Y)))
    model = eh.UnawareClassifier("sex", estimator=calibrated)
    assert_allclose(
        model.fit(rows, y).predict_proba(rows), clone(calibrated).fit(X[NUMBERS], y).predict_proba(X[NUMBERS])
    )
    with pytest.raises(eh.InputError, match="holds a frozen classifier"):
        model.set_params(positive=0).fit(rows, y)


def test_a_frozen_regressor_sees_its_columns_too():
    fitted = LinearRegression().fit(PAST[["debt", "annual income"]], PAST_Y)
    model = eh.FairRegressor("sex", estimator=FrozenEstimator(fitted), tolerance=10).fit(X, y * 1.0)
    assert_allclose(model.predict(X), fitted.predict(X[["debt", "annual income"]]))


@pytest.mark.parametrize("method", [eh.ReweighingClassifier, eh.ResamplingClassifier, eh.AdaFairClassifier])
def test_a_method_that_works_by_fitting_refuses_a_fitted_model(method):
    with pytest.raises(eh.InputError, match="is fitted already"):
        method("sex", estimator=FrozenEstimator(lightgbm_classifier()[0])).fit(X, y)


def test_a_fitted_model_that_reads_the_attribute_says_so():
    fitted = lightgbm.LGBMClassifier(n_estimators=2, **QUIET).fit(PAST.astype({"sex": "category"}), PAST_Y)
    with pytest.raises(eh.InputError, match=r'reads "sex".*use_sensitive'):
        threshold(fitted).fit(X, y)


def monotone(estimator=HistGradientBoostingClassifier):
    return estimator(max_iter=20, monotonic_cst={"annual income": 1, "debt": -1})


@pytest.mark.parametrize("is_frozen", [False, True])
def test_a_correction_that_breaks_monotony_warns(is_frozen):
    estimator = FrozenEstimator(monotone().fit(PAST[ALL], PAST_Y)) if is_frozen else monotone()
    with pytest.warns(eh.EvenhandWarning, match=r'along "annual income" .*FairBoostingClassifier'):
        eh.FairClassifier("sex", estimator=estimator, tolerance=0.02).fit(X, y)


def test_no_correction_no_warning():
    model = eh.FairClassifier("sex", estimator=monotone(), tolerance=0.9).fit(X, y)
    assert not [text for text in model.caveats_ if "monotone" in text]


def test_a_regressors_correction_warns_too():
    with pytest.warns(eh.EvenhandWarning, match="not bound by them"):
        eh.FairRegressor("sex", estimator=monotone(HistGradientBoostingRegressor)).fit(X, y * 1.0)


def test_renaming_the_groups_changes_no_decision_where_a_pipeline_must_learn_them():
    rows = X.assign(note=[f"case {i} {region}" for i, region in enumerate(X["region"])])
    columns = make_column_transformer(("passthrough", NUMBERS), (CountVectorizer(min_df=5), "note"), sparse_threshold=0)
    estimator = make_pipeline(columns, HistGradientBoostingClassifier(max_iter=10, monotonic_cst=[1, -1, 0, 0, 0, 0]))
    model = eh.FairClassifier("sex", estimator=estimator, tolerance=0.05).fit(rows, y)
    assert model.evidence_.blind.group_learner.estimator[-1].monotonic_cst is None
    renamed = clone(model).fit(rows.replace({"sex": {"F": "W"}}), y)
    assert np.mean(model.predict(rows) != renamed.predict(rows)) < 0.03


def one_hot():
    columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["region"]), ("passthrough", ["debt"]))
    return make_pipeline(columns, HistGradientBoostingClassifier(max_iter=10))


@pytest.mark.parametrize(
    "estimator",
    [one_hot(), lightgbm.LGBMClassifier(n_estimators=10, **QUIET), HistGradientBoostingClassifier(max_iter=10)],
)
def test_codes_that_a_codebook_makes_text_are_numbers_again_for_a_model_that_learnt_them_so(estimator):
    rows = X.assign(region=X["region"].cat.rename_categories([30, 2, 100]))
    fitted = estimator.fit(rows[ALL], y)
    model = eh.UnawareClassifier("sex", estimator=FrozenEstimator(fitted), codebook=eh.Codebook(categorical="region"))
    plain = pl.from_pandas(rows.astype({"region": int}))
    assert_allclose(model.fit(plain, y).predict_proba(plain), fitted.predict_proba(rows[ALL]))


def test_a_model_from_an_array_takes_no_more_columns_than_it_learnt():
    fitted = catboost.CatBoostClassifier(2, verbose=0, allow_writing_files=False).fit(PAST[["debt"]].to_numpy(), PAST_Y)
    with pytest.raises(eh.InputError, match="an array of 1 column"):
        threshold(fitted).fit(X[["sex", *NUMBERS]], y)


def test_a_frozen_model_inside_another_gets_its_own_columns_in_its_order():
    calibrated = CalibratedClassifierCV(FrozenEstimator(LogisticRegression().fit(PAST[NUMBERS[::-1]], PAST_Y)))
    assert eh.UnawareClassifier("sex", estimator=calibrated).fit(X, y).score(X, y) > 0.7


def test_compare_says_whether_a_fitted_baseline_reads_the_attribute():
    past, rows = (frame.astype({"sex": "category"}) for frame in (PAST, X))
    reading = lightgbm.LGBMClassifier(n_estimators=10, **QUIET).fit(past, PAST_Y)
    for fitted, use in ((reading, "uses"), (one_hot().fit(past, PAST_Y), "ignores")):
        settings = {"limits": {"demographic_parity": 0.1}, "methods": ["drop-drivers"], "n_splits": 2}
        result = eh.compare(rows, y, sensitive="sex", baseline=FrozenEstimator(fitted), **settings)
        assert result.models[0].attribute_use == use


def test_a_constraint_in_a_grid_is_watched_too():
    search = GridSearchCV(HistGradientBoostingClassifier(max_iter=20), {"monotonic_cst": [{"annual income": 1}]}, cv=2)
    with pytest.warns(eh.EvenhandWarning, match="not bound by them"):
        eh.FairClassifier("sex", estimator=search, tolerance=0.02).fit(X, y)
