"""A user's estimator gets the columns that it would have got without Evenhand."""

import io
import re

import numpy as np
import polars as pl
import pytest
from lightgbm import LGBMClassifier
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    BaggingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

import evenhand as eh
from tests.models.learners.loans import loans, rises

xgboost, catboost, imblearn = map(pytest.importorskip, ("xgboost", "catboost", "imblearn"))
X, y = loans()
OWN, TEXT = X.drop(columns="sex"), X.astype({"region": "str"})


def xgb(**settings):
    return xgboost.XGBClassifier(**{"n_estimators": 15, "max_depth": 3, "n_jobs": 1, "random_state": 0} | settings)


def lgbm(**settings):
    return LGBMClassifier(**{"n_estimators": 15, "verbose": -1, "n_jobs": 1, "random_state": 0} | settings)


def cat(**settings):
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return catboost.CatBoostClassifier(**{"iterations": 15, "depth": 3} | quiet | settings)


def hgb(**settings):
    return HistGradientBoostingClassifier(max_iter=15, random_state=0, **settings)


def pipeline(last=None):
    columns = make_column_transformer((OneHotEncoder(), ["region"]), remainder=StandardScaler())
    return make_pipeline(columns, LogisticRegression() if last is None else last)


def unaware(estimator, rows=X):
    return eh.UnawareClassifier("sex", estimator=estimator).fit(rows, y)


AS_ALONE = {
    "xgboost": lambda: xgb(enable_categorical=True),
    "xgboost, by name": lambda: xgb(enable_categorical=True, monotone_constraints={"annual income": 1, "debt": -1}),
    "xgboost, by position": lambda: xgb(enable_categorical=True, monotone_constraints="(0,1,-1)"),
    "xgboost, interactions": lambda: xgb(enable_categorical=True, interaction_constraints=[["region", "debt"]]),
    "lightgbm": lgbm,
    "lightgbm, by position": lambda: lgbm(monotone_constraints=[0, 1, -1]),
    "catboost, by name": lambda: cat(cat_features=["region"], monotone_constraints={"debt": -1}),
    "catboost, by position": lambda: cat(cat_features=[0], monotone_constraints="2:-1"),
    "scikit-learn": hgb,
    "scikit-learn, by name": lambda: hgb(categorical_features=["region"], monotonic_cst={"debt": -1}),
    "scikit-learn, by position": lambda: hgb(categorical_features=[0], monotonic_cst=[0, 1, -1]),
    "calibrated": lambda: CalibratedClassifierCV(pipeline(), cv=2),
    "voting": lambda: VotingClassifier([("a", pipeline()), ("b", xgb(enable_categorical=True))], voting="soft"),
    "stacking": lambda: StackingClassifier([("a", pipeline()), ("b", lgbm())], cv=2),
    "search": lambda: GridSearchCV(xgb(enable_categorical=True), {"monotone_constraints": [(0, 1, -1)]}, cv=2),
    "smote": lambda: imblearn.pipeline.make_pipeline(
        pipeline()[0], imblearn.over_sampling.SMOTE(random_state=0), LogisticRegression()
    ),
}


@pytest.mark.parametrize("name", AS_ALONE)
def test_an_estimator_learns_what_it_would_alone(name):
    alone = AS_ALONE[name]().fit(OWN, y).predict_proba(OWN)
    model = clone(eh.UnawareClassifier("sex", estimator=AS_ALONE[name]())).fit(X, y)
    assert_allclose(model.predict_proba(X), alone, atol=1e-6)
    # Nor does a decision hang on the batch, or on the library or type that holds it.
    for rows in (TEXT.iloc[:1, ::-1], pl.from_pandas(X.iloc[:1]), X.iloc[0].to_dict()):
        assert_allclose(model.predict_proba(rows), alone[:1], atol=1e-6)


@pytest.mark.parametrize("name", ["xgboost, by name", "lightgbm, by position", "catboost, by name"])
@pytest.mark.parametrize("rows", [TEXT, pl.from_pandas(X)], ids=["text", "polars"])
def test_categories_may_come_as_text_or_from_polars(name, rows):
    alone = AS_ALONE[name]().fit(OWN, y).predict_proba(OWN)
    assert_allclose(unaware(AS_ALONE[name](), rows).predict_proba(rows), alone, atol=0.03)


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "catboost, by name", "scikit-learn"])
def test_a_new_or_missing_category_gets_a_decision(name):
    model = unaware(AS_ALONE[name](), X.assign(region=X["region"].mask(np.arange(len(X)) < 40)))
    rows = TEXT.iloc[[50] * 3].assign(region=["east", None, " NORTH"])
    scores = model.predict_proba(rows.iloc[1:])[:, 1]
    assert scores[1] == pytest.approx(model.predict_proba(rows.iloc[2:].assign(region="north"))[0, 1])
    assert scores[0] != scores[1]
    assert model.predict(rows).shape == (3,)


def test_a_categorys_code_does_not_hang_on_the_batch():
    coded = FunctionTransformer(lambda frame: frame.assign(region=frame["region"].cat.codes))
    model = unaware(make_pipeline(coded, RandomForestClassifier(10)))
    south = X["region"] == "south"
    assert_allclose(model.predict_proba(TEXT[south]), model.predict_proba(X)[south])


@pytest.mark.parametrize("estimator", [LogisticRegression(), xgb(), lgbm(), hgb(), cat()])
def test_any_other_keeps_the_prepared_matrix(estimator):
    inputs = unaware(estimator, TEXT).learner_.encoder.names
    assert inputs == ("region is north", "region is south", "region is west", "annual income", "debt")


MONOTONE = [
    xgb(monotone_constraints=(0, 1, -1)),
    xgb(monotone_constraints={"annual income": 1, "debt": -1}),
    xgb(monotone_constraints=(0, 0, 0, 1, -1)),
    lgbm(monotone_constraints="0,1,-1"),
    lgbm(monotone_constraints={"annual income": 1, "debt": -1}),
    lgbm(monotone_constraints=[0, 0, 0, 1, -1]),
    cat(monotone_constraints=[0, 1, -1]),
    hgb(monotonic_cst=np.array([0, 1, -1])),
    RandomForestClassifier(5, monotonic_cst=[0, 1, -1]),
    make_pipeline(StandardScaler(), xgb(monotone_constraints=(0, 1, -1))),
    CalibratedClassifierCV(xgb(monotone_constraints=(0, 1, -1)), cv=2),
]


@pytest.mark.parametrize("estimator", MONOTONE)
def test_a_constraint_holds_on_the_column_that_was_meant(estimator):
    before = str(estimator.get_params())
    model = unaware(estimator, TEXT)
    income, debt = rises(model, TEXT, "annual income"), rises(model, TEXT, "debt")
    assert income.min() >= -1e-7 < 0 < income.max()
    assert debt.min() < 0 < 1e-7 >= debt.max()
    assert str(estimator.get_params()) == before


def test_without_the_constraint_that_test_would_fail():
    assert rises(unaware(xgb(), TEXT), TEXT, "debt").max() > 0


def test_a_constraint_passes_over_the_column_that_marks_a_missing_number():
    rows = TEXT.assign(**{"annual income": TEXT["annual income"].mask(np.arange(len(X)) % 9 == 0)})
    model = unaware(xgb(monotone_constraints=(0, 1, -1)), rows)
    assert model.learner_.estimator.monotone_constraints == (0, 0, 0, 1, 0, -1)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (xgb(monotone_constraints=(0, 1)), "could refer to your 3 features .* or to the 5 columns"),
        (xgb(interaction_constraints="[[0, 1], [2]]"), "could refer to"),
        (cat(monotone_constraints={1: 1}), "could refer to"),
        (xgb(monotone_constraints=(0, 0, 1, -1)), r'fits neither .* without "sex"'),
        (xgb(monotone_constraints={"sex": 1}), r'names "sex", which is not among the features'),
        (xgb(monotone_constraints=(1, 0, 0)), r'"region", which is given as categories'),
        (GridSearchCV(xgb(), {"monotone_constraints": [(0, 1, -1)]}), "Set monotone_constraints on the estimator"),
        (CalibratedClassifierCV(xgb(early_stopping_rounds=2)), "set to stop early, and no validation set can reach it"),
        (GridSearchCV(pipeline(xgb(early_stopping_rounds=2)), {}), "Put the search inside the Pipeline"),
        (LogisticRegression(C=-1), "could not be fitted.*'C' parameter"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(estimator, message):
    with pytest.raises(eh.InputError, match=message):
        unaware(estimator, TEXT)


def test_a_list_as_long_as_x_and_as_the_matrix_says_where_it_falls():
    two_regions = TEXT.replace({"west": "south"})
    with pytest.warns(eh.EvenhandWarning, match=r'applies to "annual income".*take out the entries for "sex"'):
        unaware(xgb(monotone_constraints=(0, 0, 1, 0)), two_regions)


STOPPING = {
    "xgboost": (xgb(n_estimators=500, early_stopping_rounds=3, enable_categorical=True), lambda m: m.best_iteration),
    "lightgbm": (lgbm(n_estimators=500, early_stopping_rounds=3), lambda m: m.best_iteration_),
    "catboost": (
        cat(iterations=500, learning_rate=0.3, early_stopping_rounds=3, cat_features=["region"]),
        lambda m: m.tree_count_,
    ),
    "pipeline": (pipeline(xgb(n_estimators=500, early_stopping_rounds=3)), lambda m: m[-1].best_iteration),
    "nested pipeline": (
        make_pipeline(
            make_column_transformer((OneHotEncoder(), ["region"]), remainder="passthrough"),
            make_pipeline(StandardScaler(), xgb(n_estimators=500, early_stopping_rounds=3)),
        ),
        lambda m: m[-1][-1].best_iteration,
    ),
    "search": (
        GridSearchCV(xgb(n_estimators=500, early_stopping_rounds=3), {"max_depth": [2]}, cv=2),
        lambda m: m.best_estimator_.best_iteration,
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", STOPPING)
@pytest.mark.parametrize("method", [eh.UnawareClassifier, eh.ReweighingClassifier])
def test_a_booster_stops_early_on_rows_that_it_does_not_learn_from(method, name):
    estimator, n_trees = STOPPING[name]
    model = method("sex", estimator=estimator).fit(X, y)
    assert 3 < n_trees(model.learner_.estimator) < 150
    assert model.score(*loans(seed=1)) > 0.72


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wrap", [lambda p: VotingClassifier([("only", p)], voting="soft"), CalibratedClassifierCV])
def test_weights_reach_a_pipeline_inside_a_meta_estimator(wrap):
    weights = np.where(X["region"] == "north", 1 + 9 * (1 - y), 1.0)
    nested, plain = (
        eh.UnawareClassifier("sex", estimator=each).fit(X, y, weights).predict_proba(X)[:, 1]
        for each in (wrap(pipeline()), pipeline())
    )
    assert (
        np.abs(nested - plain).mean() < 0.02 < 0.1 < np.abs(unaware(pipeline()).predict_proba(X)[:, 1] - plain).mean()
    )


def test_a_validation_set_of_ones_own_is_refused_with_what_to_do():
    with pytest.raises(eh.InputError, match=r"takes no eval_set.*put your validation rows in X"):
        eh.FairClassifier("sex", estimator=xgb()).fit(X, y, eval_set=[(X, y)])


def test_a_sampler_cannot_take_weights():
    with pytest.raises(eh.InputError, match="SMOTE changes the rows"):
        eh.ReweighingClassifier("sex", estimator=AS_ALONE["smote"]()).fit(X, y)


@pytest.mark.parametrize("name", ["xgboost, by name", "catboost, by name", "voting"])
@pytest.mark.parametrize("method", [eh.ReweighingClassifier, eh.DecoupledClassifier, eh.ContrastiveClassifier])
def test_other_methods_take_them_too(method, name):
    assert method("sex", estimator=AS_ALONE[name]()).fit(X, y).score(*loans(seed=1)) > 0.68


@pytest.mark.parametrize("name", ["xgboost, by name", "catboost, by name", "lightgbm"])
def test_a_saved_model_keeps_its_columns(name):
    model, file = unaware(AS_ALONE[name]()), io.BytesIO()
    with pytest.warns(eh.EvenhandWarning, match="trusted") as said:
        eh.save(model, file)
    file.seek(0)
    loaded = eh.load(file, trusted=re.findall(r"'([\w.]+)'", str(said[-1].message)))
    assert_allclose(loaded.predict_proba(TEXT), model.predict_proba(X))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("named", ["name:region", ["region"]])
@pytest.mark.parametrize("rows", [X, X.assign(region=X["region"].cat.codes)])
def test_lightgbms_categories_by_name_are_those_by_position_and_can_be_saved(named, rows):
    model, file = unaware(lgbm(categorical_feature=named, n_estimators=3), rows), io.BytesIO()
    eh.save(model, file)
    file.seek(0)
    trusted = ["collections.OrderedDict", "lightgbm.basic.Booster", "lightgbm.sklearn.LGBMClassifier"]
    alone = lgbm(n_estimators=3).fit(rows[OWN.columns], y, categorical_feature=["region"])
    assert_allclose(eh.load(file, trusted=trusted).predict_proba(rows), alone.predict_proba(rows[OWN.columns]))


@pytest.mark.filterwarnings("ignore")
def test_a_fitted_lightgbm_that_cannot_read_itself_back_is_refused_with_the_cause():
    fitted = lgbm(categorical_feature="name:region", n_estimators=3).fit(OWN, y)
    with pytest.raises(eh.InputError, match="by position"):
        eh.ThresholdClassifier("sex", estimator=fitted, prefit=True).fit(X, y)


def test_no_estimator_ends_a_comparison():
    estimators = {"early": STOPPING["xgboost"][0], "cat": AS_ALONE["catboost, by name"]()}
    estimators["unclear"] = xgb(monotone_constraints=(0, 1))
    result = eh.compare(
        X,
        y,
        sensitive="sex",
        limits={"demographic_parity": 0.1},
        baseline=STOPPING["catboost"][0],
        estimators=estimators,
        methods=[],
        n_splits=2,
    )
    assert {"baseline", "early", "cat"} <= {row["name"] for row in result.to_dict()["models"]}
    assert "could refer to" in str(result)


@pytest.mark.parametrize(
    ("estimator", "rows"),
    [
        (BaggingClassifier(lgbm(), 2), X),
        (xgb(enable_categorical=True), X.assign(owner=(X["debt"] > 9000).astype("category"))),
        (xgb(enable_categorical=True), X.rename(columns={"debt": "debt < 1"})),
        (lgbm(), X.astype({"debt": object})),
    ],
)
def test_one_that_could_not_read_the_frame_keeps_the_matrix(estimator, rows):
    assert unaware(estimator, rows).score(rows, y) > 0.72


def test_a_number_that_means_missing_stays_that_number():
    rows = X[["sex", "debt"]].assign(debt=X["debt"].where(X["debt"] < 12_000, -999))
    alone = xgb(missing=-999).fit(rows[["debt"]], y).predict_proba(rows[["debt"]])
    assert_allclose(unaware(xgb(missing=-999), rows).predict_proba(rows), alone, atol=1e-6)


@pytest.mark.parametrize(
    "estimator",
    [
        GridSearchCV(LogisticRegression(), {"class_weight": [{1: 5}]}),
        GridSearchCV(make_pipeline(xgb()), [{"xgbclassifier__scale_pos_weight": [1, 5]}]),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.7, pos_label=1),
    ],
)
def test_a_label_in_a_grid_or_a_threshold_is_not_turned_round(estimator):
    with pytest.raises(eh.InputError, match="would not mean what it does on y"):
        eh.UnawareClassifier("sex", estimator=estimator, positive=0).fit(X, y)


def test_a_fitted_catboost_is_fitted_anew_from_its_settings():
    fitted = cat(cat_features=["region"]).fit(OWN, 1 - y)
    assert unaware(make_pipeline(fitted)).score(X, y) > 0.7


def test_no_column_is_dropped_from_under_a_position():
    result = eh.compare(
        X[["sex", "annual income", "debt"]],
        y,
        sensitive="sex",
        limits={"demographic_parity": 0.1},
        baseline=xgb(monotone_constraints=(1, -1)),
        methods=["drop-drivers"],
        n_splits=2,
    )
    assert [entry.name for entry in result.models] == ["baseline"]
    assert "by position" in result.absent[0].reason


def test_a_command_trusts_the_types_that_it_is_told_to(run):
    nested = CalibratedClassifierCV(pipeline(xgb()), cv=2)
    with pytest.warns(eh.EvenhandWarning, match="trusted"):
        eh.save(model := eh.ReweighingClassifier("sex", estimator=nested).fit(TEXT, y), "m.evenhand")
    refused = run("card m.evenhand")
    flags = " ".join(re.findall(r"--trust\s+[\w.]+", refused.err))
    TEXT.to_csv("new.csv", index=False)
    codes = [run(f"{line} {flags}").code for line in ("card m.evenhand", "predict m.evenhand new.csv --out out.csv")]
    assert (refused.code, codes) == (2, [0, 0])
    assert pl.read_csv("out.csv")["decision"].to_list() == model.predict(TEXT).tolist()
