import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import evenhand as eh
from tests.analysis.individual import brute_force
from tests.analysis.individual.brute_force import gower, people


def test_a_row_is_not_its_own_neighbor():
    data = pl.DataFrame({"x": [0.0, 0.1, 5.0, 5.1], "c": [0, 1, 0, 1]})
    assert eh.audit_individuals(data, decision="c", n_neighbors=1).consistency.value == 0


def test_the_distance_is_gowers_without_the_attribute():
    X, _ = people(60, 0)
    options = {"weights": {"degree": 3}, "scales": {"years": 10}}
    assert eh.Similarity(**options).distances(X, sensitive="sex") == pytest.approx(gower(X, **options))


@settings(max_examples=20)
@example(0, 1500, False, 5, 8)
@example(1, 1500, False, 1, 0.5)
@given(st.integers(0, 999), st.integers(12, 400), st.booleans(), st.integers(1, 8), st.sampled_from([0.5, 1, 8]))
def test_every_figure_equals_brute_force(seed, n_rows, coarse, k, constant):
    X, y = people(n_rows, seed, coarse)
    chances = np.random.default_rng(seed).random(n_rows) * 0.1 + 0.8 * (X["test"] > 0).to_numpy()
    options = {"weights": {"test": 2}, "scales": {"years": 15}}
    result = eh.audit_individuals(
        X.assign(c=y, p=chances),
        sensitive="sex",
        decision="c",
        score="p",
        similarity=eh.Similarity(**options),
        n_neighbors=k,
        lipschitz=constant,
    )
    distances, gaps = gower(X, **options), abs(chances[:, None] - chances)
    excess = (gaps - constant * distances).max(axis=1)
    assert result.consistency.value == pytest.approx(brute_force.consistency(distances, y * 1.0, k))
    assert result.people["excess"].to_numpy() == pytest.approx(excess)
    assert result.violating_people == (excess > 1e-9).sum()
    assert max((pair.excess for pair in result.pairs), default=0) == pytest.approx(excess.max())
    for pair in result.pairs:
        assert (pair.distance, pair.chances) == (pytest.approx(distances[*pair.rows]), chances[pair.rows].tolist())
    with np.errstate(all="ignore"):
        steepest = np.nanmax(gaps / distances)
    assert result.least_lipschitz == (None if np.isinf(steepest) else pytest.approx(steepest, rel=1e-5))


def test_your_own_function_gives_what_the_same_weights_do():
    X, y = people(200, 1, coarse=True)
    data = X.drop(columns="test").assign(c=y)

    def distance(person, others):
        return (abs(person["years"] - others["years"]) / 3 + (person["degree"] != others["degree"])) / 2

    own = eh.audit_individuals(data, sensitive="sex", decision="c", similarity=eh.Similarity(function=distance))
    plain = eh.audit_individuals(data, sensitive="sex", decision="c")
    assert own.consistency.value == pytest.approx(plain.consistency.value)
    assert own.people["excess"].to_numpy() == pytest.approx(plain.people["excess"].to_numpy())


def test_a_model_that_uses_the_attribute_shows_as_twins_treated_differently():
    X = pd.DataFrame({"male": [0, 1] * 50, "years": np.arange(100) // 2, "y": [0, 1] * 50})
    model = LogisticRegression().fit(X[["years", "male"]], X["y"])
    result = eh.audit_individuals(X, model, sensitive="male", drop="y", n_neighbors=1)
    assert (result.consistency.value, result.least_lipschitz) == (0, None)
    assert (result.pairs[0].groups, result.pairs[0].differences) == (["1", "0"], {})


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.long
def test_the_interval_covers_the_mean_over_samples(coarse):
    samples = (people(150, seed, coarse) for seed in range(100))
    found = [eh.audit_individuals(X.assign(c=y), decision="c", n_neighbors=1).consistency for X, y in samples]
    truth = np.mean([each.value for each in found])
    assert np.mean([each.low <= truth <= each.high for each in found]) >= 0.92


def test_rows_are_counted_and_text_stays_text():
    X, y = people(50, 2)
    data = X.assign(sex=X["sex"].replace("F", "<script>").mask(X.index == 9), c=np.where(X.index < 3, None, y))
    result = eh.audit_individuals(data, sensitive="sex", decision="c")
    assert json.loads(result.to_json())["rows"] == {"read": 50, "used": 47, "excluded": {"missing_decision": 3}}
    assert "Left out 3 rows" in str(result)
    assert sum(group.n for group in result.groups) == 46
    assert "<script>" not in result.to_html()
    assert all(data["c"][first] and not data["c"][second] for first, second in (pair.rows for pair in result.pairs))


def twins():
    """Pairs with the same years get the same decision, and are far apart in the file."""
    years = np.tile(np.arange(30), 2)
    return pd.DataFrame({"sex": ["F"] * 30 + ["M"] * 30, "years": years, "c": np.where(years % 2, "hire", "reject")})


def test_ids_and_dates_make_nobody_similar():
    data = twins().assign(number=range(60), name=[f"P{n}" for n in range(60)], day=pd.date_range("2020", periods=60))
    options = {"sensitive": "sex", "decision": "c", "positive": "hire", "n_neighbors": 1}
    result = eh.audit_individuals(data, **options)
    assert (result.compared, result.consistency.value, result.notes[0].code) == (["years"], 1, "columns_left_out")
    named = eh.audit_individuals(data, **options, similarity={"weights": {"number": 1}})
    assert (named.compared, named.consistency.value) == (["years", "number"], 0)


@pytest.mark.parametrize("source", ["file", "pandas", "polars"])
def test_files_and_frames_are_read_alike(source, tmp_path):
    data = twins().assign(years=twins()["years"] / 2, c=twins()["c"].mask(twins()["years"] == 7, "withdrew"))
    (tmp_path / "a.csv").write_text("Hiring\n\n" + data.to_csv(sep=";", decimal=",", index=False))
    data = {"file": tmp_path / "a.csv", "pandas": data, "polars": pl.from_pandas(data)}[source]
    options = {"sensitive": "sex", "decision": "c", "positive": "hire", "n_neighbors": 1}
    assert "several_negative_values" in [note.code for note in eh.audit_individuals(data, **options).notes]
    result = eh.audit_individuals(data, **options, missing="withdrew")
    assert (result.consistency.value, result.rows.excluded) == (1, {"missing_decision": 2})
    # The nearest people with different decisions are a twenty-ninth of the range apart.
    assert result.least_lipschitz == pytest.approx(29)


def test_blank_text_in_a_file_is_not_handed_to_a_model_that_may_misread_it(tmp_path):
    X, y = people(60, 0)
    steps = SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"), LogisticRegression()
    X.to_csv(tmp_path / "a.csv", index=False)
    model = make_pipeline(*steps).fit(X[["degree"]], y)
    with pytest.raises(eh.InputError, match='blanks in "degree"'):
        eh.audit_individuals(tmp_path / "a.csv", model, sensitive="sex")
    with pytest.raises(eh.InputError, match="Name one with sensitive="):
        eh.audit_individuals(tmp_path / "a.csv", model)


def test_an_attribute_that_was_not_named_is_noted_if_the_model_ignores_it():
    X, y = people(60, 0)
    result = eh.audit_individuals(X, eh.UnawareClassifier("sex", estimator="logistic").fit(X, y))
    assert result.notes[-1].text.startswith('The distance counts "sex", which the model does not read')


def test_a_function_that_reorders_the_rows_is_refused():
    with pytest.raises(eh.InputError, match="different order"):
        eh.audit_individuals(twins(), lambda rows: rows.sort_values("years")["years"] > 9, sensitive="sex")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either a model"),
        ({"score": "years"}, "probabilities from 0 to 1"),
        ({"decision": "degree"}, "not clear which is positive"),
        ({"decision": "c", "n_neighbors": 30}, "more rows than n_neighbors"),
        ({"decision": "c", "similarity": eh.Similarity({"yaers": 1})}, 'Did you mean "years"'),
        ({"decision": "c", "similarity": eh.Similarity(scales={"degree": 1})}, "take no scale"),
        ({"decision": "c", "similarity": eh.Similarity(function=lambda a, b: a["sex"] != b["sex"])}, "left out"),
        ({"decision": "c", "similarity": eh.Similarity(function=lambda a, b: b["years"])}, "must be a distance"),
    ],
)
def test_bad_input_is_a_clear_error(options, message):
    X, y = people(30, 0)
    with pytest.raises(eh.InputError, match=message):
        eh.audit_individuals(X.assign(c=y), sensitive="sex", **options)
