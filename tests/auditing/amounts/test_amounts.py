"""Means, medians and ratings, against scipy, published figures and simulations."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import evenhand as eh
from evenhand.auditing.amounts import counting
from tests.auditing.amounts.people import covers, ends, workforce
from tests.auditing.decisions.tables import first_page, note_codes

PEOPLE = workforce()
WOMEN, MEN = (PEOPLE.filter(sex=sex)["pay"].to_numpy() for sex in ("Female", "Male"))


def women(data=PEOPLE, amount="pay", **options):
    return eh.audit_amounts(data, "sex", amount, **{"reference": "Male"} | options).attributes[0].group("Female")


def test_the_figures_are_scipys():
    found, welch = women(), stats.ttest_ind(WOMEN, MEN, equal_var=False)
    assert ends(found.difference) == pytest.approx((WOMEN.mean() - MEN.mean(), *welch.confidence_interval()))
    assert found.p_value == pytest.approx(welch.pvalue)
    assert ends(found.mean)[1:] == pytest.approx(stats.ttest_1samp(WOMEN, 0).confidence_interval())
    assert ends(found.median) == pytest.approx((np.median(WOMEN), *stats.quantile_test(WOMEN).confidence_interval()))
    assert found.mean_gap.value == pytest.approx(1 - WOMEN.mean() / MEN.mean())
    assert found.median_gap.value == pytest.approx(1 - np.median(WOMEN) / np.median(MEN))
    pooled = stats.ttest_ind(WOMEN, MEN).statistic * np.sqrt(1 / len(WOMEN) + 1 / len(MEN))
    assert found.standardized_difference.value == pytest.approx(pooled)


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(-30, 30), st.integers(1, 4)), max_size=12))
def test_counts_are_the_rows_written_out_whatever_their_sign(more):
    table = pl.DataFrame([("a", 11, 1), ("b", 0, 1), *more], ["g", "x", "n"], orient="row")
    result = eh.audit_amounts(table, "g", "x", weight="n")
    for group in result.attributes[0].groups:
        own = np.repeat(*table.filter(g=group.label).select("x", "n").to_numpy().T)
        assert (group.n, group.mean.value, group.median.value) == pytest.approx((len(own), own.mean(), np.median(own)))
    assert json.loads(result.to_json())
    assert "<svg" in result.to_html() if len(more) == 12 else str(result)


def test_a_gap_is_undefined_unless_the_references_mean_is_above_zero():
    result = eh.audit_amounts(PEOPLE.with_columns(pl.col("pay") - 1e5), "sex", "pay", limits={"mean_gap": 0.05})
    assert (result.attributes[0].gaps["mean_gap"].value, result.verdict) == (None, "inconclusive")
    assert result.attributes[0].group("Female").difference.value == pytest.approx(WOMEN.mean() - MEN.mean())
    assert "undefined_gap" in note_codes(result)


@pytest.mark.parametrize(("limit", "verdict"), [(0.02, "fail"), (0.15, "inconclusive"), (0.25, "pass")])
@pytest.mark.parametrize("reference", ["Male", "Female"])
def test_a_limit_holds_either_way(limit, verdict, reference):
    assert eh.audit_amounts(PEOPLE, "sex", "pay", reference=reference, limits={"mean_gap": limit}).verdict == verdict


def test_the_reference_is_the_best_treated():
    references = (
        eh.audit_amounts(PEOPLE, "sex", "pay", adverse=each).attributes[0].reference for each in (False, True)
    )
    assert list(references) == [("Male",), ("Female",)]


@pytest.mark.parametrize("options", [{}, {"cluster": "team"}, {"by": "site"}])
def test_many_rows_in_buckets_give_the_same_means_and_exact_percentiles(options, monkeypatch):
    table = workforce(n_rows=30_000)
    exact = women(table, **options)
    monkeypatch.setattr(counting, "EXACT_ROWS", 100)
    found = women(table, **options)
    assert [each.value for each in found.percentiles.values()] == [each.value for each in exact.percentiles.values()]
    for name in ("mean", "median", "difference", "mean_gap", "median_gap", "standardized_difference"):
        assert ends(getattr(found, name)) == pytest.approx(ends(getattr(exact, name)), rel=0.01)
    monkeypatch.setattr(counting, "DISTRIBUTION_ROWS", 100)
    summed = women(table, **options)
    assert (ends(summed.difference), summed.median.value) == (pytest.approx(ends(exact.difference), rel=0.001), None)


@pytest.mark.long
def test_intervals_cover_on_log_normal_pay_with_60_against_400():
    random, sigma, covered = np.random.default_rng(0), 0.5, []
    sex, shift = np.repeat(["Female", "Male"], [60, 400]), np.repeat([-0.15, 0], [60, 400])
    gap, mean = 1 - np.exp(-0.15), np.exp(sigma**2 / 2)
    spread = np.sqrt((np.exp(sigma**2) - 1) * mean**2 * (59 * np.exp(-0.3) + 399) / 458)
    for _ in range(600):
        found = women(pl.DataFrame({"sex": sex, "pay": random.lognormal(shift, sigma)}))
        truths = {
            "difference": -gap * mean,
            "mean_gap": gap,
            "median_gap": gap,
            "standardized_difference": -gap * mean / spread,
        }
        covered.append([covers(getattr(found, name), truth) for name, truth in truths.items()])
    assert np.mean(covered, axis=0).min() >= 0.93


def test_ratings_get_a_rank_test_and_each_levels_share(run):
    sizes = {"Female": [10, 50, 100, 75, 5], "Male": [5, 15, 140, 35, 45]}
    rows = [(sex, level, n) for sex, own in sizes.items() for level, n in enumerate(own, 1)]
    pl.DataFrame(rows, ["sex", "rating", "n"], orient="row").write_csv("ratings.csv")
    done = run("audit-amounts ratings.csv --sensitive sex --amount rating --weight n --json -")
    female, male = json.loads(done.out)["attributes"][0]["groups"]
    assert [round(group["mean"]["value"], 2) for group in (female, male)] == [3.06, 3.42]
    test = stats.mannwhitneyu(*(np.repeat(range(1, 6), own) for own in sizes.values()))
    assert (female["p_value"], round(female["p_value"], 4)) == (pytest.approx(test.pvalue), 0.0007)
    assert female["outranks"]["value"] == pytest.approx(test.statistic / 240**2)
    assert [240 * share["value"] for share in male["levels"].values()] == pytest.approx(sizes["Male"])


def test_a_predictions_bias_and_error():
    noise = np.random.default_rng(0).normal(size=len(PEOPLE)) * np.where(PEOPLE["sex"] == "Female", 3000, 1000)
    table = PEOPLE.with_columns(true=pl.when(pl.col("team") > 3).then(pl.col("pay") + noise + 200))
    errors = women(table, outcome="true").errors
    own, theirs = (
        (each["pay"] - each["true"]).drop_nulls().to_numpy()
        for each in (table.filter(sex="Female"), table.filter(sex="Male"))
    )
    assert (errors.bias.n, errors.bias.mean.value) == pytest.approx((len(own), own.mean()))
    assert errors.squared_error.mean.value == pytest.approx(np.mean(own**2))
    welch = stats.ttest_ind(abs(own), abs(theirs), equal_var=False).confidence_interval()
    assert ends(errors.absolute_error.difference)[1:] == pytest.approx(welch)
    assert "The mean size of the error is" in first_page(eh.audit_amounts(table, "sex", "pay", outcome="true"))


def test_a_part_that_fails_fails_the_audit():
    is_cut = (pl.col("site") == "Hull") & (pl.col("sex") == "Female")
    table = PEOPLE.with_columns(pay=pl.when(is_cut).then(0.6 * pl.col("pay")).otherwise(1.2 * pl.col("pay")))
    result = eh.audit_amounts(table, "sex", "pay", by="site", reference="Male", limits={"mean_gap": 0.35})
    assert (result.verdict, result.attributes[0].verdict, result.by.parts[0].label) == ("fail", "pass", "Hull")
    alone = women(table, where={"site": "Hull"}, confidence=1 - 0.05 / 3)
    assert ends(result.by.parts[0].attributes[0].group("Female").mean_gap) == pytest.approx(ends(alone.mean_gap))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"amount": "job"}, "must hold numbers"),
        ({"amount": "endless"}, "finite numbers"),
        ({"limits": {"mean_gap": 5}}, "such as 0.05"),
        ({"limits": {"impact_ratio": 0.8}}, "not a gap in amounts"),
        ({"limits": {"adjusted_gap": 0.05}}, "needs controls"),
        ({"controls": "sex"}, "named twice"),
        ({"controls": "name"}, "nobody to be compared with"),
        ({"amount": "team", "controls": "tenure", "log": True}, "has no logarithm"),
        ({"categorical": "team"}, "is for controls"),
        ({"preset": "uk"}, "not a preset"),
    ],
)
def test_bad_input_gets_a_clear_error(options, message):
    table = PEOPLE.with_columns(endless=1 / pl.col("team"), name=pl.format("n{}", pl.int_range(pl.len())))
    with pytest.raises(eh.InputError, match=message):
        women(table, **options)


def test_the_professors_salaries(data_dir):
    controls = ["rank", "discipline", "yrs.since.phd", "yrs.service"]
    found = women(data_dir / "salaries.csv", "salary", controls=controls)
    assert list(map(round, ends(found.difference))) == [-14_088, -23_038, -5_138]
    assert (round(found.adjusted.difference.value), round(found.adjusted.standard_error)) == (-4_783, 2_457)


def test_chicagos_wages(data_dir):
    table = pl.read_csv(data_dir / "chicago_cps2013.csv").with_columns(wage=pl.col("ln.real.wage").exp())
    result = eh.audit_amounts(table, "foreign.born", "wage")
    assert (result.rows.used, result.attributes[0].group("1").difference.value) == (666, pytest.approx(-3.015574))


def test_the_census_of_public_employees(data_dir):
    result = eh.audit_amounts(data_dir / "acs2018_gov_census.parquet", "sex", "salary", controls="occupation")
    groups = [result.attributes[0].group(sex) for sex in ("male", "female")]
    assert [(round(each.mean.value), each.median.value) for each in groups] == [(63_377, 55_000), (49_366, 44_200)]
    assert result.controls[0].levels == 518


def test_the_schools_in_their_districts(data_dir):
    """The published error, 23.542, has a finite-population factor. A second group takes no cluster from the first."""
    schools = pl.read_csv(data_dir / "apiclus1.csv")
    table = pl.concat(schools.with_columns(copy=pl.lit(name)) for name in "ab")
    found = (
        eh.audit_amounts(table, "copy", "api00", weight="pw", weight_kind="survey", cluster="dnum")
        .attributes[0]
        .groups[0]
    )
    assert (round(found.mean.value, 2), round(found.standard_error, 3)) == (644.17, 23.779)
