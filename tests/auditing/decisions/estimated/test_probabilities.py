"""An audit from group probabilities, against statsmodels, the audit of known groups, and simulations."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm

import evenhand as eh
from tests.auditing.decisions.estimated.populations import Scenario, linearised

TWO, THREE = Scenario(), Scenario((0.5, 0.35, 0.6), 6000, minority=0.5)
PEOPLE = THREE.sample(0)
Z = 1.959964


def audit(people=PEOPLE, scenario=THREE, **options):
    return eh.audit(people, **scenario.options | options)


def rates(result, name="selection_rate", by="rates"):
    """A row for each group: its value, low and high."""
    return np.array([list(vars(getattr(group, by)[name]).values()) for group in result.attributes[0].groups], float)


def codes(result):
    return {note.code for note in result.notes}


def regression(people, y):
    return sm.OLS(np.asarray(y, float), people.select("p0", "p1", "p2").to_numpy()).fit(cov_type="HC0")


def test_rates_gaps_and_tests_are_those_of_the_regression():
    fit, result = regression(PEOPLE, PEOPLE["approved"]), audit(reference="g0")
    assert rates(result)[:, 0] == pytest.approx(fit.params)
    assert rates(result)[:, 1:] == pytest.approx(fit.conf_int(), abs=0.002)
    tests = [fit.t_test(contrast) for contrast in ([-1, 1, 0], [-1, 0, 1])]
    assert [g.z for g in result.attributes[0].groups[1:]] == pytest.approx([t.tvalue.item() for t in tests], rel=0.03)
    gap = result.attributes[0].gaps["demographic_parity"]
    assert (gap.value, gap.high) == pytest.approx(
        (np.ptp(fit.params), fit.t_test([0, -1, 1]).conf_int()[0, 1]), abs=0.002
    )


def test_the_weighted_estimate_is_the_weighted_mean():
    for column, found in zip(("p0", "p1", "p2"), rates(audit(), by="weighted_rates"), strict=True):
        y, weights = PEOPLE["approved"].to_numpy().astype(float), PEOPLE[column].to_numpy()
        fit = sm.WLS(y, np.ones(len(y)), weights).fit(cov_type="HC0")
        assert found == pytest.approx([fit.params[0], *fit.conf_int()[0]], abs=0.001)


def test_an_error_rate_is_a_ratio_of_two_regressions_with_the_jackknifes_error():
    chances, y = PEOPLE.select("p0", "p1", "p2").to_numpy(), PEOPLE["repaid"].to_numpy()
    both = np.column_stack([PEOPLE["approved"].to_numpy() & y, y])
    gram, totals = chances.T @ chances, chances.T @ both
    without = np.linalg.solve(
        gram - chances[:, :, None] * chances[:, None], totals - chances[:, :, None] * both[:, None]
    )
    found = rates(audit(outcome="repaid"), "true_positive_rate")
    assert found[:, 0] == pytest.approx(np.divide(*np.linalg.solve(gram, totals).T))
    errors = np.sqrt(PEOPLE.height - 1) * (without[..., 0] / without[..., 1]).std(axis=0)
    assert (found[:, 2] - found[:, 1]) / (2 * Z) == pytest.approx(errors, rel=0.05)


def test_probabilities_of_0_and_1_give_the_audit_of_known_groups():
    people = PEOPLE.head(400).with_columns(
        race=pl.format("g{}", "group"), **{f"p{g}": (pl.col("group") == g).cast(pl.Int8) for g in range(3)}
    )
    options = {"outcome": "repaid", "adverse": True, "limits": {"impact_ratio": 0.8, "equalized_odds": 0.3}}
    found, known = audit(people, **options), audit(people, probabilities=None, **options)
    for name in known.attributes[0].groups[0].rates:
        assert rates(found, name) == pytest.approx(rates(known, name), abs=1e-6)
        assert rates(found, name, "weighted_rates") == pytest.approx(rates(known, name), abs=1e-6)
    for name, gap in known.attributes[0].gaps.items():
        own = found.attributes[0].gaps[name]
        assert (own.value, own.low, own.high) == pytest.approx((gap.value, gap.low, gap.high), abs=1e-6)
        assert (own.verdict, own.rows_needed) == (gap.verdict, gap.rows_needed)


@pytest.mark.parametrize(
    "design",
    [
        {"n_clusters": 400, "segregated": True},
        {"survey": True},
        {"survey": True, "n_strata": 10},
        {"n_clusters": 600, "survey": True, "n_strata": 30},
    ],
    ids=["clusters", "survey", "strata", "all"],
)
def test_a_design_gives_the_linearised_interval(design):
    scenario = Scenario((0.6, 0.35), 20_000, minority=0.4, **design)
    people = scenario.sample(1)
    expected, covariance = linearised(people, scenario)
    result = audit(people, scenario)
    found, gap = rates(result), result.attributes[0].gaps["demographic_parity"]
    assert found[:, 0] == pytest.approx(expected)
    assert found[:, 2] - found[:, 1] == pytest.approx(2 * Z * np.sqrt(np.diag(covariance)), rel=0.04)
    assert gap.high - gap.low == pytest.approx(2 * Z * np.sqrt([1, -1] @ covariance @ [1, -1]), rel=0.04)


def test_a_count_is_so_many_rows_and_a_cluster_of_copies_is_one():
    people = PEOPLE.head(1500).with_columns(n=pl.col("site") % 4)
    repeated = people[np.repeat(np.arange(people.height), people["n"])]
    assert rates(audit(people, weight="n")) == pytest.approx(rates(audit(repeated)))
    assert rates(audit(pl.concat([people] * 5), cluster="site")) == pytest.approx(rates(audit(people)), abs=0.003)


@pytest.mark.parametrize(
    "scenario",
    [Scenario(n_rows=500), Scenario((0.05, 0.02)), Scenario(n_rows=1000, n_clusters=40, segregated=True, survey=True)],
    ids=["plain", "rare", "design"],
)
@pytest.mark.long
def test_gap_intervals_cover_the_truth(scenario):
    found = [audit(scenario.sample(seed), scenario, outcome="repaid").attributes[0].gaps for seed in range(100)]
    for name in ("demographic_parity", "impact_ratio", "equal_opportunity"):
        defined = [gaps[name] for gaps in found if gaps[name].value is not None]
        assert len(defined) > 90
        assert np.mean([gap.low <= scenario.gaps[name] <= gap.high for gap in defined]) >= 0.93


def test_a_ratio_that_weights_would_pass_fails():
    scenario, limits = replace(TWO, n_rows=40_000, sharpness=1), {"impact_ratio": 0.8}
    people = scenario.sample(0)
    result = audit(people, scenario, limits=limits)
    assert result.verdict == "fail"
    assert result.attributes[0].gaps["impact_ratio"].value == pytest.approx(0.74, abs=0.04)

    long = people.unpivot(["p0", "p1"], index="approved", variable_name="race", value_name="p")
    with pytest.raises(eh.Question, match="probabilities=") as asked:
        eh.audit(long, "race", "approved", weight="p", limits=limits)
    answered = eh.audit(long, "race", "approved", weight="p", limits=limits, **asked.value.choices[0].arguments)
    assert (answered.verdict, "probabilities_as_weights" in codes(answered)) == ("pass", False)
    assert "Audit with --probabilities" in " ".join(
        eh.audit(long, "race", "approved", weight="p").to_markdown().split()
    )
    assert "probabilities_as_weights" not in codes(
        eh.audit(long.with_columns(p=2 * pl.col("p")), "race", "approved", weight="p")
    )


def test_the_voters_turnout(data_dir):
    estimates = eh.estimate_groups(data_dir / "pseudo_voters.csv", "last_name", "zip")
    # The reference figures are for the voters whose surname is in the Census table as it stands.
    names = pl.read_parquet(data_dir / "bisg_race_given_surname_2010.parquet")["name"]
    voters = estimates.to_frame().filter(pl.col("last_name").is_in(names.implode()))
    known = eh.audit(voters, "race", "turnout").attributes[0]
    found = eh.audit(voters, "race", "turnout", probabilities=estimates.probabilities).attributes[0]

    def gap(first, second, by="rates"):
        return round(getattr(first, by)["selection_rate"].value - getattr(second, by)["selection_rate"].value, 3)

    white, black = found.group("White"), found.group("Black")
    assert gap(known.group("white"), known.group("black")) == 0.059
    assert (gap(white, black), gap(white, black, "weighted_rates")) == (0.051, 0.018)
    assert (found.reference, found.group("Two or more races").small) == (("White",), True)


def test_rows_without_probabilities_are_counted():
    at = pl.int_range(pl.len())
    holed = PEOPLE.with_columns(
        p0=pl.when(at >= 30).then("p0"),
        p1=pl.when(at.is_between(30, 39)).then(np.nan).when(at.is_between(40, 49)).then(-1).otherwise("p1"),
        approved=pl.when(at != 0).then("approved"),
    )
    result = audit(holed, missing={"p1": -1})
    assert (result.attributes[0].unknown, result.rows.excluded) == (49, {"missing_decision": 1})
    assert rates(result) == pytest.approx(rates(audit(PEOPLE[50:])))
    assert "unmatched_missing" not in codes(result)
    assert "49 people of unknown group" in str(result)


def test_groups_may_be_joined_or_be_the_rest_and_rounding_is_allowed():
    expected = rates(
        audit(PEOPLE.with_columns(both=pl.col("p1") + pl.col("p2")), probabilities={"a": "p0", "b": "both"})
    )
    for other in (["p1", "p2"], "rest"):
        assert rates(audit(probabilities={"b": other, "a": "p0"})) == pytest.approx(expected)
    assert rates(audit(PEOPLE.with_columns(pl.col("p0", "p1", "p2").round(2)))) == pytest.approx(
        rates(audit()), abs=0.002
    )


def test_a_score_and_known_columns_go_with_them():
    people = PEOPLE.with_columns(points=pl.col("approved") * 10, sex=pl.col("site") % 2)
    options = {"decision": None, "score": "points", "threshold": 5, "reference": ["g1", "sex=0"]}
    result = audit(people, sensitive=["sex", "race"], **options)
    assert [(each.columns, each.reference) for each in result.attributes] == [(("race",), ("g1",)), (("sex",), ("0",))]
    assert rates(result) == pytest.approx(rates(audit()))
    assert result.attribute("sex") == eh.audit(people, "sex", score="points", threshold=5, reference=0).attributes[0]
    assert {"no_estimated_intersection", "no_score_details"} <= codes(result)


def test_vague_probabilities_never_pass():
    scenario = Scenario((0.5, 0.5), sharpness=0.002)
    result = audit(scenario.sample(0), scenario, limits={"impact_ratio": 0.8})
    assert (result.verdict, "weak_probabilities" in codes(result)) == ("inconclusive", True)
    assert all(group.n > 400 and group.effective_n < 30 for group in result.attributes[0].groups)


def test_an_estimate_below_0_by_chance_is_shown_as_0_with_a_note():
    scenario = Scenario((0.5, 0.0))
    people = next(each for seed in range(9) if linearised(each := scenario.sample(seed), scenario)[0][1] < 0)
    result = audit(people, scenario, limits={"impact_ratio": 0.8})
    value, low, high = rates(result)[1]
    assert (value, low, result.verdict) == (0, 0, "fail")
    assert 0.01 < high < 0.1
    assert f"({linearised(people, scenario)[0][1]:.1%}) outside 0 to 100%" in " ".join(str(result).split())


def test_an_impossible_estimate_proves_nothing():
    people = TWO.sample(0).with_columns(approved=pl.col("p1") < 0.4)
    result = audit(people, TWO, limits={"impact_ratio": 0.8})
    assert linearised(people, TWO)[0][1] < -0.2
    assert rates(result)[1] == pytest.approx([0, 0, 1], abs=1e-6)
    assert (result.verdict, "impossible_rate" in codes(result)) == ("inconclusive", True)


@pytest.mark.parametrize("approved", [True, False])
def test_one_decision_for_everyone(approved):
    result = audit(PEOPLE.with_columns(approved=approved), outcome="repaid")
    assert rates(result)[:, 0].tolist() == [approved] * 3
    assert "one_sided_decisions" in codes(result)
    assert json.loads(result.to_json())["attributes"][0]["gaps"]["demographic_parity"]["value"] == 0


def test_a_group_that_nobody_can_be_in_is_left_out():
    result = audit(PEOPLE.with_columns(none=0), probabilities={"a": "none", **THREE.options["probabilities"]})
    assert rates(result) == pytest.approx(rates(audit()))
    assert "empty_groups" in codes(result)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({name: 100 * pl.col(name) for name in ("p0", "p1", "p2")}, {}, "look like percentages"),
        ({"p0": pl.col("p0") - 0.5}, {}, "from 0 to 1, but run from -0.5"),
        ({"p0": pl.lit(np.inf)}, {}, "from 0 to 1"),
        ({"p0": pl.lit(0.9)}, {}, "add up to more than 1"),
        ({}, {"probabilities": {"a": "p0", "b": "p1"}}, 'less than 1.*{"Other": "rest"}'),
        ({"p0": pl.lit(None, pl.Float64)}, {}, "No usable row"),
        ({"p0": pl.lit("high")}, {}, "must hold numbers"),
        ({"p0": 0.5, "p1": 0.3, "p2": 0.2}, {}, "Everyone has the same probabilities"),
        ({"p1": (1 - pl.col("p0")) / 4, "p2": (1 - pl.col("p0")) * 0.75}, {}, 'cannot tell "g1" and "g2" apart'),
        ({"p0": 1, "p1": 0, "p2": 0}, {}, 'Only "g0"'),
        ({}, {"probabilities": {"a": "p0"}}, "two or more groups"),
        ({}, {"probabilities": ["p0", "p1"]}, "two or more groups"),
        ({}, {"probabilities": {"a": "p0", "b": 3}}, "name of its column"),
        ({}, {"probabilities": {"a": "p0", "b": "p0"}}, "named twice"),
        ({}, {"probabilities": {"a": "p0", "A": "rest"}}, "in two ways"),
        ({}, {"probabilities": {"a": "p0", "b": "p9"}}, 'no column "p9"'),
        ({}, {"probabilities": {str(n): f"p{n}" for n in range(13)}}, "at most 12"),
        ({}, {"weight": "p0"}, "named twice"),
        ({}, {"sensitive": []}, "Name the attribute"),
        ({}, {"sensitive": ["group", "region"]}, "each is a column"),
        ({}, {"sensitive": ["race", "sex"]}, '"race" and "sex" are not'),
        ({}, {"reference": "g7"}, "is not a group"),
        ({}, {"merge": {"g1": "g2"}}, "give one group several columns"),
        ({}, {"strata": "region"}, "strata needs each person's group"),
        ({}, {"search": "region"}, "search needs"),
        ({}, {"preset": "nyc-ll144"}, "preset needs"),
        ({}, {"person": "site"}, "person needs"),
    ],
)
def test_bad_input_gets_a_clear_error(changes, options, message):
    with pytest.raises(eh.InputError, match=message):
        audit(PEOPLE.with_columns(**changes), **options)


def test_the_summary_and_the_report_state_both_assumptions():
    result = audit(outcome="repaid", limits={"impact_ratio": 0.5})
    for text in (" ".join(str(result).split()), result.to_html()):
        assert "within a group, decisions and outcomes do not depend on" in text
        assert "among people of one name and place" in text
        assert "not bounds" in text
        assert f"{rates(result, by='weighted_rates')[1, 0]:.1%}" in text
        assert "rests on estimated groups" in text


def test_flags_and_the_options_file_give_the_same_across_several_files(run):
    Path("in").mkdir()
    people = replace(THREE, n_clusters=50).sample(0)
    people[:2500].with_columns(pl.col("approved").cast(pl.Int8)).write_csv(
        "in/a.csv", separator=";", decimal_comma=True
    )
    people[2500:].write_parquet("in/b.parquet")
    Path("options.toml").write_text('[probabilities]\n"g 0" = "p0"\nOther = ["p1", "p2"]\n')
    expected = rates(audit(people, probabilities={"g 0": "p0", "Other": "rest"}, cluster="site"))
    for options in (
        "--config options.toml",
        "--probabilities 'g 0=p0' --probabilities Other=p1 --probabilities Other=p2",
    ):
        done = run(
            f"audit in/a.csv in/b.parquet --sensitive race --decision approved --cluster site {options} --json -"
        )
        groups = json.loads(done.out)["attributes"][0]["groups"]
        assert np.array([list(g["rates"]["selection_rate"].values()) for g in groups]) == pytest.approx(expected)


def test_in_a_file_the_attribute_is_the_sensitive_name_that_is_no_column(run):
    PEOPLE.write_csv("in.csv")
    flags = "--decision approved --probabilities a=p0 --probabilities b=rest --json -"
    done = run(f"audit in.csv --sensitive Group --sensitive race {flags}")
    assert [each["columns"] for each in json.loads(done.out)["attributes"]] == [["race"], ["Group"]]
