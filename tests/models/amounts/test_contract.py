"""The contract in docs/models.md, and scikit-learn's checks, on the regressors and transformers in the catalog."""

import io
import pickle
import warnings
from zipfile import ZipFile

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_estimator

import evenhand as eh
from evenhand.models import BaseRegressor, BaseRepair
from tests.models.catalog import REGRESSORS, TRANSFORMERS, earners
from tests.models.test_scikit_learn_checks import with_invented_groups

pytestmark = pytest.mark.filterwarnings(
    "error::evenhand.EvenhandWarning",
    "ignore:Only numbers are repaired",
    "ignore:Many people share each value",
    "ignore:The limit takes most",
)

CATALOG = REGRESSORS | TRANSFORMERS
X, y = earners()
NEW, TRUTH = earners(150, seed=1)
OWN = [name for name in CATALOG if "wrapping" not in name]
every_model = pytest.mark.parametrize("model", OWN, indirect=True)
every_regressor = pytest.mark.parametrize("model", [name for name in OWN if name in REGRESSORS], indirect=True)
wrappers_too = pytest.mark.parametrize("model", CATALOG, indirect=True)


@pytest.fixture
def model(request):
    return clone(CATALOG[request.param]).set_params(sensitive="sex")


def output(model, rows):
    """The predictions, or the repaired years and test."""
    if is_regressor(model):
        return model.predict(rows)
    return np.array(model.transform(rows), dtype=object)[:, :2].astype(float)


def assert_alike(one, other, rows=NEW, other_rows=None):
    assert_allclose(output(one, rows), output(other, rows if other_rows is None else other_rows), atol=1e-7)


def test_every_exported_model_is_in_the_catalog():
    exported = [getattr(eh, name) for name in eh.__all__ if name[0].isupper()]
    models = {cls for cls in exported if isinstance(cls, type) and issubclass(cls, BaseRegressor | BaseRepair)}
    assert models - {eh.CounterfactualRegressor} == {type(model) for model in CATALOG.values()}


@every_regressor
def test_it_learns(model):
    assert model.fit(X, y).score(NEW, TRUTH) > 0.6


@wrappers_too
def test_a_person_gets_the_same_numbers_in_any_batch(model):
    together, order = output(model.fit(X, y), NEW), np.random.default_rng(0).permutation(len(NEW))
    assert_allclose(output(model, NEW.iloc[order]), together[order], rtol=1e-14)
    assert_allclose([output(model, NEW.iloc[[row]])[0] for row in range(10)], together[:10], rtol=1e-14)
    assert len(output(model, NEW[:0])) == 0


@wrappers_too
def test_refitting_shuffling_pickling_and_saving_change_nothing(model):
    eh.save(model.fit(X, y), file := io.BytesIO())
    assert_array_equal(output(eh.load(io.BytesIO(file.getvalue())), NEW), output(model, NEW))
    assert_alike(model, pickle.loads(pickle.dumps(model)))
    assert_alike(model, clone(model).fit(*earners(seed=3)).fit(X[::-1], y[::-1]))
    needs_skops = any(name.endswith(".skops") for name in ZipFile(file).namelist())
    assert needs_skops == hasattr(getattr(model, "estimator", None), "fit")


@every_model
def test_every_kind_of_table_gives_the_same_model(model):
    model.fit(X, y)
    for convert in (pl.from_pandas, pa.Table.from_pandas, pd.DataFrame.convert_dtypes):
        assert_alike(model, clone(model).fit(convert(X), pl.Series(y)), NEW, convert(NEW))
    assert_alike(model, clone(model).set_params(sensitive=1).fit(X.to_numpy(), y.tolist()), NEW, NEW.to_numpy())
    untidy = NEW.assign(sex=NEW["sex"].str.lower() + " ", degree=NEW["degree"].str.upper(), extra=1)
    text = pl.read_csv(io.StringIO(untidy[untidy.columns[::-1]].to_csv(index=False)), infer_schema=False)
    assert_alike(model, model, NEW, text)


@every_model
def test_it_needs_its_columns_and_the_attribute_only_if_it_says_so(model):
    with pytest.raises(eh.InputError, match='needs the column "years"'):
        output(model.fit(X, y), NEW.drop(columns="years"))
    assert ("sex" in model.required_columns_) == (model.attribute_use_ == "uses")
    if model.attribute_use_ == "uses":
        with pytest.raises(eh.InputError, match='"Other", which this model never saw'):
            output(model, NEW.assign(sex="Other"))
        with pytest.raises(eh.InputError, match='"sex" is missing in 150 rows'):
            output(model, NEW.assign(sex=None))
    else:
        assert model.attribute_use_ == "infers"
        assert_alike(model, model, NEW, NEW.drop(columns="sex"))
        assert_alike(model, model, NEW, NEW.assign(sex="Other"))


@every_regressor
def test_an_unseen_category_is_scored_with_a_warning(model):
    model.fit(X, y)
    with pytest.warns(eh.EvenhandWarning, match='"degree" holds "PhD" in 150 rows'):
        assert np.isfinite(model.predict(NEW.assign(degree="PhD"))).all()


@wrappers_too
def test_a_weight_counts_a_row_that_many_times(model):
    weights = np.random.default_rng(0).integers(0, 4, len(X)).astype(float)
    rows, frame, given = np.repeat(np.arange(len(X)), weights.astype(int)), X.copy(), weights.copy()
    assert_alike(clone(model).fit(frame, y, sample_weight=given), model.fit(X.iloc[rows], y[rows]))
    pd.testing.assert_frame_equal(frame, X)
    assert_array_equal(given, weights)


@every_model
def test_several_sensitive_columns_mean_their_intersection(model):
    warnings.filterwarnings("ignore", "The widest gap between the groups' means is left|The correction rests on")
    joined = X.assign(sex=X["sex"] + " / " + X["office"].astype(str)).drop(columns="office")
    other = clone(model).fit(joined, y)
    model.set_params(sensitive=["sex", "office"]).fit(X, y)
    assert model.groups_.names == ["Female / Leeds", "Female / York", "Male / Leeds", "Male / York"]
    # Where the columns are features too, two of them are not quite the same inputs as their intersection.
    assert np.abs(np.nan_to_num(output(model, X) - output(other, joined))).mean() < (1 if model.use_sensitive else 1e-7)


@every_model
def test_rows_without_a_group_are_counted_aloud(model):
    with pytest.warns(eh.EvenhandWarning, match='Left out 8 rows where "sex" is missing'):
        model.fit(X.assign(sex=X["sex"].mask(X.index < 7).mask(X.index == 7, " ")), y)
    assert model.n_unknown_group_ == 8
    assert_alike(model, clone(model).fit(X[8:], y[8:]))


@every_model
def test_too_few_groups_or_rows_are_never_quietly_accepted(model):
    with pytest.raises((eh.InputError, eh.EvenhandWarning), match='"Other"'):
        model.fit(X.assign(sex=X["sex"].mask(X.index == 0, "Other")), y)
    with pytest.raises(eh.InputError, match='one group only, "Male"'):
        model.fit(X, y, sample_weight=X["sex"] == "Male")
    with pytest.raises(eh.InputError, match="Name the column of X that holds the groups"):
        model.set_params(sensitive=None).fit(X, y)


@every_model
def test_a_codebook_applies_in_training_and_after_saving(model):
    coded, blank = (X.assign(years=X["years"].mask(X.index < 9, unknown)) for unknown in (-1, np.nan))
    coded = coded.assign(sex=coded["sex"].mask((X.index % 2 == 0) & (X["sex"] == "Female"), "F"))
    codebook = eh.Codebook(missing={"years": -1}, merge={"F": "Female"})
    eh.save(clone(model).set_params(codebook=codebook).fit(coded, y), file := io.BytesIO())
    assert_alike(eh.load(io.BytesIO(file.getvalue())), model.fit(blank, y), coded, blank)


@every_regressor
@pytest.mark.parametrize(
    ("amounts", "message"),
    [
        (np.where(y > 35, "high", "low"), "must hold numbers"),
        (np.where(X.index < 3, np.nan, y), "missing .* in 3 rows"),
        (np.where(X.index < 3, np.inf, y), "infinite in 3 rows"),
        (y[1:], "400 rows but y has 399"),
    ],
)
def test_bad_amounts_are_an_error_and_leave_no_model(model, amounts, message):
    with pytest.raises(eh.InputError, match=message):
        model.fit(X, amounts)
    with pytest.raises(NotFittedError):
        model.predict(NEW)


@every_regressor
def test_features_or_amounts_that_say_nothing_are_never_quietly_accepted(model):
    for rows, amounts in [(X[["sex"]].assign(test=1.0), y), (X, np.full(len(X), 0.1))]:
        with pytest.warns(eh.EvenhandWarning) as said:
            model.set_params(tolerance=0).fit(rows, amounts)
        assert "no better than a constant" in str(said[-1].message)


ONE_ROW = {"check_fit2d_1sample": "one row cannot make the two groups that are invented for these checks"}


@pytest.mark.parametrize("name", [name for name in OWN if "offsets" not in name])
@pytest.mark.long
def test_check_estimator(name):
    warnings.simplefilter("ignore", eh.EvenhandWarning)
    results = check_estimator(
        with_invented_groups(CATALOG[name]), expected_failed_checks=ONE_ROW, on_skip=None, on_fail=None
    )
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 40
