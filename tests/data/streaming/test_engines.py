"""The same call gives the same figures inside every engine."""

from datetime import datetime, timedelta

import dask.dataframe as dd
import duckdb
import numpy as np
import polars as pl
import pytest

import evenhand as eh
from evenhand.auditing.amounts import counting
from evenhand.data.streaming import clusters

ODD_NAME = 'race. `or` "origin"; ^.*$'


def log(n_rows=3000):
    random = np.random.default_rng(0)

    def holed(values, with_nan=False):
        series = pl.Series(values).set(pl.Series(random.random(n_rows) < 0.03), None)
        return series.set(pl.Series(random.random(n_rows) < 0.03), np.nan) if with_nan else series

    return pl.DataFrame(
        {
            "sex": holed(random.choice(["Female", "female ", "Male", ""], n_rows, p=[0.4, 0.1, 0.45, 0.05])),
            ODD_NAME: holed(random.choice(["x", "y", "NA"], n_rows)),
            "age": holed(random.integers(18, 70, n_rows)),
            "job": holed(random.integers(1, 5, n_rows)),
            "hired": holed(random.choice(["Hired", "Rejected"], n_rows)),
            "flag": holed(random.random(n_rows) < 0.4),
            "good": holed(random.integers(0, 2, n_rows).astype(float), with_nan=True),
            "risk": holed(random.random(n_rows).round(2), with_nan=True),
            "people": holed(random.integers(0, 4, n_rows).astype(float), with_nan=True),
            "advert": random.choice([f"{ad}{n}" for n in range(40) for ad in ("ad", "AD", " ad")], n_rows),
            "region": random.integers(0, 3, n_rows),
            "candidate_id": random.integers(0, 2000, n_rows),
            "represents": random.lognormal(size=n_rows),
            "at": holed(
                [datetime(2026, 1, 1, 12) + timedelta(days=int(day)) for day in random.integers(0, 200, n_rows)]
            ),
        }
    ).with_columns(seconds=pl.col("at").dt.epoch("s"))


LOG = log()
SURVEY = {"weight": "represents", "weight_kind": "survey", "survey_strata": "region"}


@pytest.fixture(scope="module")
def parquet(tmp_path_factory):
    LOG.write_parquet(path := tmp_path_factory.mktemp("engines") / "log.parquet")
    return path


ON_CLUSTERS = [pytest.param(name, marks=pytest.mark.long) for name in ("dask", "spark")]


@pytest.fixture(params=["parquet", "csv", "jsonl", "lazy", "pandas", "nullable", "pyarrow", "duckdb", *ON_CLUSTERS])
def data(request, parquet):
    match request.param:
        case "parquet":
            return parquet
        case "csv" | "jsonl":
            path = parquet.with_suffix(f".{request.param}")
            (LOG.write_csv if request.param == "csv" else LOG.write_ndjson)(path)
            return path
        case "lazy":
            return LOG.with_columns(pl.col("sex").cast(pl.Categorical)).lazy()
        case "pandas":
            return LOG.to_pandas().astype({"sex": "category"})
        case "nullable":
            return LOG.to_pandas(use_pyarrow_extension_array=True)
        case "pyarrow":
            return LOG.to_arrow()
        case "duckdb":
            return duckdb.connect().read_parquet(str(parquet))
        case "dask":
            return dd.from_pandas(LOG.to_pandas().astype({"flag": "boolean"}), npartitions=3)
    return request.getfixturevalue("spark").read.parquet(str(parquet))


def rounded(value):
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    return round(value, 9) if isinstance(value, float) else value


@pytest.fixture(scope="module")
def agreed():
    """Check that a call gives on some data what it gives on the log in memory, which is worked out once."""
    known = {}

    def check(call, data, *arguments, **options):
        key = repr((call, arguments, options))
        if key not in known:
            known[key] = rounded(call(LOG, *arguments, **options).to_dict())
        assert rounded(call(data, *arguments, **options).to_dict()) == known[key]
        return known[key]

    return check


@pytest.mark.parametrize(
    "options",
    [
        {"sensitive": ["sex", ODD_NAME], "decision": "hired", "positive": "Hired", "outcome": "good", "strata": "job"},
        {
            "sensitive": "age",
            "bins": {"age": [30, 40]},
            "decision": "flag",
            "weight": "people",
            "search": ["job", "risk"],
        },
        {"sensitive": "sex", "score": "risk", "threshold": 0.5, "outcome": "good", "limits": {"equalized_odds": 0.1}},
        {"sensitive": "job", "score": "risk", "preset": "nyc-ll144", "missing": {"job": 4}},
        {
            "sensitive": "sex",
            "decision": "flag",
            "where": {"job": [1, 2, ""]},
            "exclude": {"hired": "hired", "good": 1},
        },
        {"sensitive": "sex", "decision": "flag", "outcome": "good", "cluster": "advert", "strata": "job"},
        {"sensitive": "sex", "score": "risk", "threshold": 0.5, "outcome": "good", "cluster": "advert", **SURVEY},
        {"sensitive": "age", "bins": {"age": 40}, "decision": "flag", "search": "job", **SURVEY},
        {"sensitive": "sex", "decision": "flag", "outcome": "good", "person": "candidate_id", "strata": "job"},
        {"sensitive": "sex", "score": "risk", "preset": "nyc-ll144", "person": "candidate_id"},
    ],
    ids=["strata", "weights", "scores", "median", "filters", "clusters", "design", "survey", "people", "best scores"],
)
def test_an_audit_is_the_same_everywhere(data, options, agreed):
    agreed(eh.audit, data, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"selected": "region", "out_of": "age", "by": "job", "cluster": "advert"},
        {"decision": "job", "stages": [1, 2, 3, 4], "person": "candidate_id", "between": {"region": [0, 2]}},
        {"decision": ["flag", "good"], "blank_is_negative": True, "by": "region"},
        {"rank": "age", "top": 5, "within": "advert", "person": "candidate_id"},
        {"score": "risk", "top": 300, "weight": "people", "by": "job"},
    ],
    ids=["counts", "stages", "columns of stages", "lists", "shortlist"],
)
def test_every_form_of_decision_is_the_same_everywhere(data, options, agreed):
    agreed(eh.audit, data, "sex", **options)


@pytest.mark.parametrize(
    "options",
    [
        {"decision": "hired", "positive": "Hired", "outcome": "good", "weight": "people"},
        {"score": "age", "threshold": 40, "weight": "people", "survey_strata": "job", "cluster": "at"},
    ],
    ids=["counts", "survey"],
)
def test_estimated_groups_are_the_same_everywhere(data, options, agreed):
    options = options | {"probabilities": {"a": "risk", "b": "rest"}, "exclude": {"job": [None], "at": [None]}}
    assert agreed(eh.audit, data, "group", **options)["attributes"][0]["unknown"] > 0


@pytest.mark.parametrize(
    ("options", "exact_rows"),
    [
        ({"outcome": "age", "by": "job", "cluster": "advert", "controls": ["region", "hired"]}, 10_000),
        ({"hours": "age", "weight": "people"}, 10),
    ],
    ids=["exact", "buckets"],
)
def test_amounts_are_the_same_everywhere(data, options, exact_rows, monkeypatch, agreed):
    monkeypatch.setattr(counting, "EXACT_ROWS", exact_rows)
    agreed(eh.audit_amounts, data, "sex", "risk", **options)


def test_a_monitor_is_the_same_everywhere(data, agreed):
    agreed(eh.monitor, data, "sex", "flag", time="at")


def test_unix_times_are_the_same_everywhere(data, agreed):
    periods = agreed(eh.monitor, data, "sex", "flag", time="seconds", date_format="%s")
    assert periods["rows"] == agreed(eh.monitor, LOG, "sex", "flag", time="at")["rows"]


def test_the_counts_are_those_of_a_loop_over_the_rows():
    expected = {
        "Female": dict.fromkeys(("tp", "fp", "fn", "tn"), 0),
        "Male": dict.fromkeys(("tp", "fp", "fn", "tn"), 0),
    }
    for sex, risk, good, people in LOG.select("sex", "risk", "good", "people").rows():
        if sex and all(value is not None and value == value for value in (risk, good, people)):
            cell = ("tp" if good else "fp") if risk >= 0.5 else ("fn" if good else "tn")
            expected[sex.strip().title()][cell] += people
    result = eh.audit(LOG, "sex", score="risk", threshold=0.5, outcome="good", weight="people")
    assert {group.label: group.counts for group in result.attributes[0].groups} == expected
    assert result.rows.read == LOG.height


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"sex": ["a"]}, "must be a path, or a pandas"),
        (LOG.clear(), "no rows"),
        (LOG.with_columns(pl.col("people") - 1), "negative or infinite weights"),
        (LOG.with_columns(pl.concat_list("sex")), "one plain value"),
        (LOG.rename({"sex": "sexx"}), 'Did you mean "sexx"'),
    ],
)
def test_bad_frames_get_a_clear_error(data, message):
    with pytest.raises(eh.InputError, match=message):
        eh.audit(data, "sex", "flag", weight="people")


@pytest.mark.parametrize("survey", [{}, SURVEY], ids=["clusters", "survey"])
@pytest.mark.parametrize("data", ["duckdb", *ON_CLUSTERS], indirect=True)
def test_many_clusters_stay_on_their_engine(data, survey, monkeypatch):
    monkeypatch.setattr(clusters, "FEW_TOTALS", 0)
    sizes, coded = [], clusters._coded
    monkeypatch.setattr(clusters, "_coded", lambda *given: sizes.append(len(table := coded(*given))) or table)
    options = {"sensitive": "sex", "decision": "flag", "cluster": "candidate_id", **survey}
    remote = eh.audit(data, **options).to_dict()
    assert 0 < max(sizes) < 500
    assert rounded(remote) == rounded(eh.audit(LOG, **options).to_dict())


def test_numbers_and_truth_values_have_one_spelling(tmp_path):
    narrow = pl.Series([0.1, 0.7, None] * 2, dtype=pl.Float32)
    table = pl.DataFrame({"n": [2.0, 3.0, None] * 2, "b": [True, False, None] * 2, "f": narrow, "y": [1, 0] * 3})
    table.write_csv(tmp_path / "a.csv")
    table.write_ndjson(tmp_path / "a.jsonl")
    for data in (table, table.to_pandas(), duckdb.from_arrow(table.to_arrow()), *tmp_path.iterdir()):
        result = eh.audit(data, ["n", "b", "f"], "y", intersections=False, reference={"f": 0.7})
        names = [[group.label for group in attribute.groups] for attribute in result.attributes]
        assert names == [["2", "3"], ["False", "True"], ["0.1", "0.7"]]


def test_the_json_is_the_same_for_any_order_of_adding():
    options = {"score": "represents", "threshold": 1, "outcome": "good", "weight": "risk"}
    assert (
        len({eh.audit(LOG.sample(fraction=1, shuffle=True, seed=n), "sex", **options).to_json() for n in range(5)}) == 1
    )
