"""The change between two periods."""

import json

import numpy as np
import polars as pl
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

import evenhand as eh
from tests.auditing.decisions.tables import audit_counts, counts, first_page

YEARS = counts(
    [(2025, "F", 195, 1000), (2025, "M", 300, 1000), (2024, "F", 270, 1000), (2024, "M", 300, 1000)], "year", "sex"
)


def test_the_ratio_goes_from_090_to_065(run):
    YEARS.write_csv("in.csv")
    done = run("audit in.csv --sensitive sex --selected hired --out-of applicants --between year --json -")
    change = json.loads(done.out)["change"]
    gap = change["attributes"][0]["gaps"]["impact_ratio"]
    assert (change["from"], change["to"]) == ("2024", "2025")
    assert [gap["before"]["value"], gap["after"]["value"], gap["value"]] == pytest.approx([0.9, 0.65, -0.25])
    assert gap["low"] < -0.25 < gap["high"] < 0
    women = change["attributes"][0]["groups"][0]["rates"]["selection_rate"]
    assert (women["low"], women["high"]) == pytest.approx(confint_proportions_2indep(195, 1000, 270, 1000, "newcomb"))


def test_a_period_that_would_fail_is_named():
    text = first_page(audit_counts(YEARS, between="year", limits={"impact_ratio": 0.8}))
    assert 'went from 0.900 in "2024" to 0.650 in "2025". The gap widened' in text
    assert 'Taken alone, "2025" would fail' in text


def test_the_order_can_be_given_and_before_comes_first(run):
    assert audit_counts(YEARS, between={"year": [2025, 2024]}).change.attributes[0].gaps["impact_ratio"].value > 0
    named = YEARS.with_columns(pl.col("year").replace_strict({2024: "Before", 2025: "After"}))
    assert audit_counts(named, between="year").change.from_ == "Before"
    named.write_csv("in.csv")
    done = run("audit in.csv --sensitive sex --selected hired --out-of applicants --between year=after,before --json -")
    assert json.loads(done.out)["change"]["from"] == "After"


def test_a_group_that_one_period_lacks_takes_no_part():
    result = audit_counts(pl.concat([YEARS, counts([(2025, "X", 1, 200)], "year", "sex")]), between="year")
    (attribute,) = result.change.attributes
    assert (attribute.unshared, attribute.gaps["impact_ratio"].value) == ([("X",)], pytest.approx(-0.25))


@pytest.mark.parametrize(
    ("size", "rates"),
    [
        (1000, [[0.27, 0.3], [0.2, 0.3]]),
        (80, [[0.3, 0.3], [0.3, 0.3]]),
        (150, [[0.5, 0.5, 0.5, 0.5], [0.2, 0.4, 0.5, 0.5]]),
    ],
)
@pytest.mark.long
def test_the_interval_covers_the_true_change(size, rates):
    random, rates = np.random.default_rng(0), np.array(rates)
    truths = {"impact_ratio": rates.min(axis=1) / rates.max(axis=1), "demographic_parity": np.ptp(rates, axis=1)}
    year, sex = np.indices(rates.shape).reshape(2, -1)
    table, covered = pl.DataFrame({"year": year, "sex": sex, "applicants": size}), []
    for _ in range(300):
        result = audit_counts(table.with_columns(hired=random.binomial(size, rates.ravel())), between="year")
        gaps = result.change.attributes[0].gaps
        covered.append(
            [gaps[name].low <= after - before <= gaps[name].high for name, (before, after) in truths.items()]
        )
    assert np.mean(covered, axis=0).min() >= 0.93


def test_the_same_people_in_both_periods_give_a_narrower_change():
    random = np.random.default_rng(0)
    first = pl.DataFrame({"id": range(600), "sex": ["F", "M"] * 300, "hired": random.random(600) < 0.4, "year": 1})
    table = pl.concat([first, first.with_columns(year=2, hired=pl.col("hired") ^ (random.random(600) < 0.05))])
    results = (eh.audit(table, "sex", "hired", between="year", **options) for options in ({"person": "id"}, {}))
    paired, apart = (each.change.attributes[0].groups[0].rates["selection_rate"] for each in results)
    assert paired.value == pytest.approx(apart.value)
    assert paired.high - paired.low < (apart.high - apart.low) / 2


@pytest.mark.parametrize(
    ("between", "message"),
    [("year", "Name two"), ({"year": [2024, 2027]}, 'has no "2027"'), ({"year": 2024}, "two values"), ("sex", "twice")],
)
def test_bad_periods_get_a_clear_error(between, message):
    with pytest.raises(eh.InputError, match=message):
        audit_counts(pl.concat([YEARS, counts([(2026, "F", 1, 2)], "year", "sex")]), between=between)


def test_the_column_of_periods_may_have_an_equals_sign_in_its_name(run):
    YEARS.rename({"year": "year (1=new)"}).write_csv("in.csv")
    line = "audit in.csv --sensitive sex --selected hired --out-of applicants --json - --between "
    for flag, first in (("'year (1=new)'", "2024"), ("'year (1=new)=2025,2024'", "2025")):
        assert json.loads(run(line + flag).out)["change"]["from"] == first
