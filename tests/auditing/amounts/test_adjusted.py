"""Adjusted gaps in amounts, against statsmodels and simulations."""

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf

import evenhand as eh
from tests.auditing.amounts.people import covers, ends, workforce
from tests.auditing.decisions.tables import first_page, note_codes

PEOPLE, CONTROLS = workforce(), ["job", "tenure", "site"]
TERM = "C(sex, Treatment('Male'))"
WOMEN = f"{TERM}[T.Female]"


def audit(data=PEOPLE, **options):
    return eh.audit_amounts(data, "sex", "pay", **{"reference": "Male", "controls": CONTROLS} | options)


def adjusted(data=PEOPLE, **options):
    return audit(data, **options).attributes[0].group("Female").adjusted


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("cluster", [None, "team"])
def test_estimates_and_errors_are_statsmodels(log, cluster):
    errors = (
        {"cov_type": "cluster", "cov_kwds": {"groups": PEOPLE["team"].to_numpy()}} if cluster else {"cov_type": "HC3"}
    )
    fit = smf.ols(f"{'np.log(pay)' if log else 'pay'} ~ {TERM} + job + tenure + site", PEOPLE.to_pandas()).fit(**errors)
    found, b, error = adjusted(log=log, cluster=cluster), fit.params[WOMEN], fit.bse[WOMEN]
    assert (found.difference.value, found.standard_error) == pytest.approx((b, error))
    women, men = (PEOPLE.filter(sex=sex)["pay"] for sex in ("Female", "Male"))
    assert found.gap.value == pytest.approx(1 - np.exp(b - error**2 / 2) if log else -b / men.mean())
    assert found.cost_to_close.value == pytest.approx(women.sum() * (np.exp(-b) - 1) if log else -b * len(women))
    lower = women.mean() - men.mean()
    assert found.explained.keys() == set(CONTROLS)
    assert sum(found.explained.values()) == pytest.approx(found.raw_difference - b)
    assert log or found.raw_difference == pytest.approx(lower)
    tenure = PEOPLE.group_by("sex").agg(pl.mean("tenure")).sort("sex")["tenure"]
    assert found.explained["tenure"] == pytest.approx(fit.params["tenure"] * (tenure[0] - tenure[1]))


def test_bands_codes_and_two_large_factors():
    table = workforce(n_rows=6000, n_jobs=400).with_columns(desk=pl.int_range(pl.len()) * 11 % 350)
    result = audit(table, controls=["job", "tenure", "desk"], categorical="desk", bins={"tenure": [3, 8]})
    frame = table.with_columns(band=(pl.col("tenure") >= 3).cast(int) + (pl.col("tenure") >= 8)).to_pandas()
    fit = smf.ols(f"pay ~ {TERM} + job + C(band) + C(desk)", frame).fit(cov_type="HC3")
    found = result.attributes[0].group("Female").adjusted
    assert found.difference.value == pytest.approx(fit.params[WOMEN])
    # With two absorbed factors, the leverages are approximate.
    assert found.standard_error == pytest.approx(fit.bse[WOMEN], rel=0.01)
    assert [(each.kind, each.levels) for each in result.controls] == [
        ("categories", 400),
        ("bands", 3),
        ("categories", 350),
    ]


def test_a_file_with_odd_spellings_and_a_table_of_counts_give_the_same(tmp_path):
    odd = pl.when(pl.col("team") % 3 == 0)
    table = PEOPLE.with_columns(
        odd.then(pl.col(name).str.to_uppercase()).otherwise(name).alias(name) for name in ("sex", "job")
    )
    table.write_csv(path := tmp_path / "pay.csv", separator=";", decimal_comma=True)
    assert ends(adjusted(path).difference) == pytest.approx(ends(adjusted().difference))
    twice, counted = adjusted(pl.concat([PEOPLE, PEOPLE])), adjusted(PEOPLE.with_columns(n=2), weight="n")
    assert ends(counted.difference) == pytest.approx(ends(twice.difference))


def test_missing_controls_are_counted():
    table = PEOPLE.with_columns(tenure=pl.when(pl.col("team") > 9).then("tenure"))
    result, whole = audit(table), table.drop_nulls()
    assert [each.missing for each in result.controls] == [0, len(table) - len(whole), 0]
    assert result.attributes[0].group("Female").adjusted == adjusted(whole)
    assert (result.rows.used, "missing_controls" in note_codes(result)) == (len(table), True)


@pytest.mark.parametrize(
    "giveaway", [pl.col("sex").replace({"Female": "Ms", "Male": "Mr"}), 3.5 * (pl.col("sex") == "Male")]
)
def test_a_control_that_gives_the_group_away_is_explained(giveaway):
    result = audit(PEOPLE.with_columns(title=giveaway), controls=["tenure", "title"], limits={"adjusted_gap": 0.5})
    assert (result.attributes[0].group("Female").adjusted.difference.value, result.verdict) == (None, "inconclusive")
    assert 'the control "title" gives away who is in "Female"' in first_page(result)


def test_a_control_that_repeats_another_changes_nothing():
    result = audit(PEOPLE.with_columns(months=12 * pl.col("tenure")), controls=[*CONTROLS, "months"])
    assert ends(result.attributes[0].group("Female").adjusted.difference) == pytest.approx(ends(adjusted().difference))
    assert 'what "months" does' in first_page(result)


def test_people_with_no_counterpart_are_reported():
    apart = (pl.col("sex") == "Female") & (pl.col("team") > 14)
    table = PEOPLE.with_columns(job=pl.when(apart).then(pl.lit("nurse")).otherwise("job"))
    result = audit(table, controls="job")
    assert (
        result.attributes[0].group("Female").adjusted.overlap == (table.filter(sex="Female")["job"] != "nurse").mean()
    )
    assert "have no counterpart" in first_page(result)
    assert "A control can itself carry the unfairness" in first_page(result)


def test_each_part_has_its_own_regression():
    part = next(part for part in audit(by="site").by.parts if part.label == "York")
    alone = adjusted(where={"site": "York"}, confidence=1 - 0.05 / 3)
    assert ends(part.attributes[0].group("Female").adjusted.gap) == pytest.approx(ends(alone.gap))


@pytest.mark.long
def test_the_adjusted_gap_covers_the_truth():
    found = (adjusted(workforce(seed, 460), log=True) for seed in range(200))
    assert np.mean([covers(each.gap, 1 - np.exp(-0.05)) for each in found]) >= 0.93
