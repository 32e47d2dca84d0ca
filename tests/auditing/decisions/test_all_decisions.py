"""Missing outcomes cannot make a limit on the decisions pass."""

import json

import polars as pl
import pytest

import evenhand as eh
from tests.auditing.decisions.tables import first_page, fractions

LIMITS = {"impact_ratio": 0.8, "equal_opportunity": 0.2}


def log(late, site="north"):
    """Among those with an outcome, half of each group is approved. ``late`` has the others, as (approved, refused)."""
    rows = [(sex, status, repaid, 500) for sex in "FM" for status in ("Approved", "Refused") for repaid in (0, 1)]
    rows += [
        (sex, status, None, n) for sex in late for status, n in zip(("Approved", "Refused"), late[sex], strict=True)
    ]
    table = pl.DataFrame(rows, ["sex", "status", "repaid", "n"], orient="row")
    return table.select(pl.exclude("n").repeat_by("n").explode()).drop_nulls("sex").with_columns(site=pl.lit(site))


def audit(data, **options):
    return eh.audit(data, "sex", "status", **{"outcome": "repaid", "positive": "Approved", "limits": LIMITS} | options)


UNFAIR, FAIR = log({"F": (200, 1800), "M": (1000, 1000)}), log({"F": (1000, 1000), "M": (1000, 1000)})


def test_a_gap_among_those_with_no_outcome_fails_the_audit():
    result = audit(UNFAIR)
    assert (result.verdict, result.attributes[0].verdict) == ("fail", "pass")
    assert fractions(result.all_decisions.attributes[0]) == {"F": (1200, 4000), "M": (2000, 4000)}
    assert "impact ratio by sex is outside its limit among everyone with a decision" in first_page(result)
    assert "Over all 8,000 with a decision, it is 0.60" in first_page(result)
    assert "sex, with an outcome or not 8,000 0.600 (0.567 to 0.635): fail" in first_page(result)
    assert "Everyone with a decision" in result.to_html()
    alone = audit(UNFAIR, outcome=None, limits={"impact_ratio": 0.8}).to_dict()
    assert result.to_dict()["all_decisions"] == {key: alone[key] for key in ("verdict", "rows", "attributes", "by")}


@pytest.mark.parametrize(
    ("data", "limits", "verdict"),
    [
        (FAIR, LIMITS, "pass"),
        (log({"F": (600, 1400), "M": (1000, 1000)}), LIMITS, "inconclusive"),
        (UNFAIR, {"equal_opportunity": 0.2}, "pass"),
        (UNFAIR, None, None),
    ],
)
def test_the_worse_verdict_counts_and_a_difference_is_said(data, limits, verdict):
    result = audit(data, limits=limits)
    assert result.verdict == verdict
    assert ("another result than everyone" in first_page(result)) == (data is UNFAIR)
    assert ("every limit is met among everyone" in first_page(result)) == (verdict == "inconclusive")


def test_a_part_that_fails_among_everyone_is_named():
    result = audit(pl.concat([UNFAIR, log({"M": (200, 1800), "F": (1000, 1000)}, "south")]), by="site")
    assert (result.verdict, result.all_decisions.attributes[0].verdict) == ("fail", "pass")
    assert 'broken in the site "north" and "south" among everyone' in first_page(result)


def test_scores_and_files_are_judged_alike(run):
    UNFAIR.with_columns(risk=(pl.col("status") == "Approved") * 0.9).write_csv("log.csv")
    done = run(
        "audit log.csv --sensitive sex --score risk --threshold 0.5 --outcome repaid --limit impact_ratio=0.8 --json -"
    )
    found = json.loads(done.out)
    assert (done.code, found["rows"]["excluded"]) == (1, {"missing_outcome": 4000})
    assert found["all_decisions"]["attributes"][0]["gaps"]["impact_ratio"]["value"] == pytest.approx(0.6)


def test_nobody_need_be_selected():
    outcome = pl.col("repaid").replace_strict({0: "Refused", 1: "Approved"}, default=None)
    result = audit(UNFAIR.with_columns(status=pl.lit("Refused"), repaid=outcome))
    assert (fractions(result.attributes[0]), result.all_decisions) == ({"F": (0, 2000), "M": (0, 2000)}, None)


def test_with_every_outcome_there_is_one_audit():
    assert audit(FAIR.drop_nulls()).to_dict()["all_decisions"] is None
