"""Every model reads labels, groups and rows as an audit does, in whatever form they come."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import evenhand as eh
from tests.models.catalog import MODELS, applicants

pytestmark = pytest.mark.filterwarnings(
    "error::evenhand.EvenhandWarning",
    "ignore:The saved model holds the training",
    "ignore:Level 2 is not counterfactually fair",
)

X, y = applicants()
NEW, _ = applicants(40, seed=1)
VERDICTS = np.where(y == "yes", "approved", "denied")
CODEBOOK = eh.Codebook(merge={"F": "Female"}, missing={"years": -1})
CONSTRAINED = [name for name, model in MODELS.items() if "constraint" in model.get_params()]


def made(name, **settings):
    return clone(MODELS[name]).set_params(sensitive="sex", **settings)


def abbreviated(rows):
    return rows.assign(sex=rows["sex"].mask((rows["sex"] == "Female") & (rows.index % 2 == 0), "F"))


@pytest.mark.parametrize("name", MODELS)
def test_yes_is_positive_as_in_an_audit_though_it_sorts_first(name):
    model = made(name).fit(X, np.where(y == "yes", "Yes", "no"))
    decisions = model.predict(X)
    assert (model.classes_.tolist(), model.positive_) == (["Yes", "no"], "Yes")
    assert_array_equal(decisions == "Yes", made(name).fit(X, y == "yes").predict(X))
    audit = eh.audit(X.assign(decision=decisions), "sex", "decision")
    rates = [group.rates["selection_rate"].value for group in audit.attributes[0].groups]
    assert sorted(rates) == pytest.approx(sorted(X.assign(yes=decisions == "Yes").groupby("sex")["yes"].mean()))


@pytest.mark.parametrize("name", CONSTRAINED)
def test_equal_opportunity_warns_of_a_positive_label_that_it_assumed(name):
    with pytest.warns(eh.EvenhandWarning, match='Took "denied" and not "approved" as the positive label'):
        made(name, constraint="equal_opportunity").fit(X, VERDICTS)
    assert made(name, constraint="equal_opportunity", positive="approved").fit(X, VERDICTS).positive_ == "approved"


@pytest.mark.parametrize(
    "name", ["unaware", "reweighing", "massaging", "resampling-preferential", "counterfactual", "contrastive"]
)
def test_a_model_that_treats_both_labels_alike_assumes_one_in_silence(name):
    assumed, stated = made(name).fit(X, VERDICTS), made(name, positive="approved").fit(X, VERDICTS)
    assert assumed.positive_ == "denied"
    assert_allclose(assumed.predict_proba(NEW), stated.predict_proba(NEW), atol=1e-4)


@pytest.mark.parametrize("name", ["lfr", "adversarial", "resampling", "lipschitz"])
def test_so_does_one_where_the_choice_is_only_another_seed(name):
    assert np.mean(made(name).fit(X, VERDICTS).predict(X) == VERDICTS) > 0.65


@pytest.mark.parametrize("name", MODELS)
def test_a_codebook_survives_cloning_and_saving(name):
    # An unknown number of years is -1 in one table, and blank in the other.
    coded, blank = (X.assign(years=X["years"].mask(X.index < 9, unknown)) for unknown in (-1, np.nan))
    expected = made(name, use_sensitive=True).fit(blank, y).predict_proba(blank)
    model = clone(made(name, use_sensitive=True, codebook=CODEBOOK).fit(abbreviated(coded), y))
    eh.save(model.fit(abbreviated(coded), y), file := io.BytesIO())
    loaded = eh.load(io.BytesIO(file.getvalue()))
    assert loaded.codebook == CODEBOOK
    for each in (model, loaded, clone(loaded).fit(abbreviated(coded), y)):
        assert each.groups_.names == ["Female", "Male"]
        assert_allclose(each.predict_proba(abbreviated(coded)), expected, atol=1e-7)


def test_a_regressor_and_a_generator_take_a_codebook_too():
    regressor = eh.CounterfactualRegressor("sex", codebook=CODEBOOK)
    for model in (regressor, eh.ContrastiveGAN("sex", width=8, n_steps=2, codebook=CODEBOOK)):
        assert clone(model).fit(abbreviated(X), y == "yes").groups_.names == ["Female", "Male"]
        with pytest.raises(eh.InputError, match=r"must be an evenhand\.Codebook"):
            model.set_params(codebook={"F": "Female"}).fit(X, y == "yes")


@pytest.mark.parametrize("name", MODELS)
def test_codes_that_differ_only_in_case_are_not_merged_in_silence(name):
    with pytest.warns(eh.EvenhandWarning, match="If those are different codes") as caught:
        made(name).fit(X.assign(grade=np.where(y == "yes", "A", "a")), y)
    assert all('"grade"' in str(each.message) for each in caught if "Level 2" not in str(each.message))


@pytest.mark.parametrize("name", MODELS)
def test_a_dict_is_one_person_and_a_list_of_dicts_is_several(name):
    model = made(name).fit(X, y)
    rows = NEW.assign(test=NEW["test"].mask(NEW.index == 0), degree=NEW["degree"].mask(NEW.index == 1))
    # As JSON would bring them: None for a missing value.
    records = rows.astype(object).where(rows.notna(), None).to_dict("records")
    decisions, probabilities = model.predict(rows), model.predict_proba(rows)
    assert_array_equal(model.predict(records), decisions)
    assert_allclose(model.predict_proba(records), probabilities)
    assert_array_equal(model.predict({column: [each[column] for each in records] for column in rows}), decisions)
    for row in range(4):
        assert_array_equal(model.predict(records[row]), decisions[[row]])
        assert_allclose(model.predict_proba(records[row]), probabilities[[row]])
    assert_array_equal(model.predict(records[2] | {"tags": ["new", "urgent"]}), decisions[[2]])
    with pytest.raises(eh.InputError, match='needs the column "years"'):
        model.predict({column: value for column, value in records[2].items() if column != "years"})
