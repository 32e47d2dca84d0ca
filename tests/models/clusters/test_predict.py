"""Predictions for Dask and Spark frames: lazy, beside their rows, and those that the model gives in memory."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import evenhand as eh
from tests.models.catalog import MODELS, REGRESSORS, applicants, earners

pytestmark = pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
X, y = applicants()
NEW = applicants(300, 1)[0].assign(number=np.arange(300)).set_axis(np.arange(300) // 2)


def fitted(name, labels=y, **settings):
    return clone(MODELS[name]).set_params(sensitive="sex", **settings).fit(X, labels)


def in_dask(rows=NEW):
    """With one partition empty."""
    parts = [rows[:100], rows[:0], rows[100:]]
    return dd.from_delayed(list(map(dask.delayed, parts)), meta=rows[:0])


@pytest.fixture(scope="module")
def in_spark(spark, tmp_path_factory):
    NEW.rename(columns={"years": "Years "}).to_parquet(path := tmp_path_factory.mktemp("new") / "rows", index=False)
    return spark.read.parquet(str(path)).repartition(2)


@pytest.mark.parametrize("name", ["fair-boosting", "fair", "threshold-coin", "unaware"])
def test_dask_gives_each_row_the_answers_that_it_gets_in_memory(name):
    model, rows = fitted(name), in_dask()
    decided = rows.assign(decision=model.predict(rows)).compute()
    assert decided["decision"].tolist() == model.predict(NEW).tolist()
    assert set(decided["decision"]) == {"yes", "no"}
    chances = model.predict_proba(rows).compute()
    assert chances.columns.tolist() == ["probability_no", "probability_yes"]
    assert chances.index.equals(NEW.index)
    assert chances.to_numpy() == pytest.approx(model.predict_proba(NEW), abs=1e-12)


def test_the_workers_decide_later_and_by_the_model_as_it_was(client):
    model, rows = fitted("fair-boosting", y == "yes"), in_dask()
    expected, lazy = model.predict(NEW), model.predict(rows)
    model.predict(rows.map_partitions(lambda _: 1 / 0, meta=rows._meta))
    model.fit(X, y == "no")
    assert lazy.dtype == bool
    assert client.compute(lazy).result().tolist() == expected.tolist()


@pytest.mark.long
def test_spark_adds_the_answers_to_the_rows(in_spark):
    classifier = fitted("threshold-coin", np.where(y == "yes", 1, 0))
    regressor = clone(REGRESSORS["fair-regressor-offsets"]).set_params(sensitive="sex").fit(*earners())
    answers = regressor.predict(classifier.predict_proba(classifier.predict(in_spark)))
    assert answers.columns == [*in_spark.columns, "decision", "probability_0", "probability_1", "prediction"]
    found = pd.DataFrame([row.asDict() for row in answers.collect()]).sort_values("number")
    assert found["decision"].tolist() == classifier.predict(NEW).tolist()
    assert found["probability_1"].to_numpy() == pytest.approx(classifier.predict_proba(NEW)[:, 1])
    assert found["prediction"].to_numpy() == pytest.approx(regressor.predict(NEW))
    assert regressor.predict(in_dask()).compute().to_numpy() == pytest.approx(regressor.predict(NEW))
    with pytest.raises(eh.InputError, match='already has "decision"'):
        classifier.predict(answers)


@pytest.mark.long
def test_an_abstention_is_a_missing_value_and_is_announced(in_spark):
    model = fitted("contrastive", y == "yes", consistency=True)
    expected = model.predict(NEW).tolist()
    assert None in expected
    with pytest.warns(eh.EvenhandWarning, match="may abstain"):
        lazy = model.predict(in_dask())
    assert [None if value is pd.NA else value for value in lazy.compute()] == expected
    assert [row.decision for row in sorted(model.predict(in_spark).collect(), key=lambda row: row.number)] == expected


@pytest.mark.long
def test_what_cannot_work_is_refused_before_anything_runs(in_spark):
    model = fitted("unaware")
    for rows, lacking in ((in_dask(), in_dask().drop(columns="test")), (in_spark, in_spark.drop("test"))):
        with pytest.raises(eh.InputError, match='needs the column "test"'):
            model.predict_proba(lacking)
        with pytest.raises(eh.InputError, match="score takes rows in memory"):
            model.score(rows, y)
        for learner in (eh.FairClassifier("sex"), eh.FairRegressor("sex")):
            with pytest.raises(eh.InputError, match=r"cannot learn from a (Dask|Spark) frame.*FairBoostingClassifier"):
                learner.fit(rows, y)
    with pytest.raises(eh.InputError, match=r"cannot learn from a Spark frame.*toPandas"):
        eh.FairBoostingClassifier("sex").fit(in_spark, y)
