"""Each step of a funnel is the audit of those who reached it, and the steps' shares add up."""

import json
import math

import numpy as np
import polars as pl
import pytest

import evenhand as eh
from tests.auditing.decisions.tables import first_page, fractions, note_codes

STAGES = ["Applied", "Screened", "Interviewed", "Hired"]
RATES = {"Black": [0.35, 0.45, 0.6], "White": [0.55, 0.5, 0.6]}


def funnel(seed=0, n_rows=6000):
    random = np.random.default_rng(seed)
    race = random.choice(list(RATES), n_rows)
    passes = np.cumprod(random.random((n_rows, 3)) < [RATES[each] for each in race], axis=1)
    table = pl.DataFrame({"race": race, "last": np.array(STAGES)[passes.sum(axis=1)]})
    table = table.with_columns(job=random.choice(["a", "b"], n_rows), year=random.choice([2024, 2025], n_rows))
    return table.with_columns(**{name: passes[:, n] for n, name in enumerate(STAGES[1:])})


TABLE = funnel()


def audit(data=TABLE, **options):
    return eh.audit(data, "race", "last", **{"stages": STAGES} | options)


@pytest.mark.parametrize("options", [{}, {"adverse": True}, {"limits": {"impact_ratio": 0.8}}])
def test_each_step_is_the_audit_of_those_who_reached_it(options):
    result = audit(**options)
    assert result.attributes == eh.audit(TABLE, "race", "Hired", **options).attributes
    assert [stage.name for stage in result.stages] == STAGES[1:]
    for n, stage in enumerate(result.stages):
        alone = eh.audit(TABLE.filter(pl.col("last").is_in(STAGES[n:])), "race", stage.name, **options)
        assert (stage.attributes, stage.verdict, stage.n) == (alone.attributes, alone.verdict, alone.rows.used)


def test_a_column_for_each_step_gives_the_same_with_blanks_after_a_no():
    blanked = TABLE.with_columns(Hired=pl.when(pl.col("Interviewed") == 1).then("Hired"))
    assert eh.audit(blanked, "race", STAGES[1:]).stages == audit().stages


def test_a_blank_after_a_yes_gets_a_question():
    blanked = TABLE.with_columns(pl.col("Hired").replace(0, None))
    with pytest.raises(eh.Question, match='"Hired" is blank') as asked:
        eh.audit(blanked, "race", STAGES[1:])
    assert eh.audit(blanked, "race", STAGES[1:], **asked.value.choices[0].arguments).stages == audit().stages


def test_a_skipped_stage_counts_as_passed():
    skipping = TABLE.with_columns(Interviewed=pl.col("Interviewed") * (1 - pl.col("Hired")))
    result = eh.audit(skipping, "race", STAGES[1:])
    assert result.stages == audit().stages
    assert "skipped_stage" in note_codes(result)


def test_the_shares_add_up_and_the_first_page_names_the_step():
    result = audit()
    shares = [stage.shares[0] for stage in result.stages]
    assert sum(each.share.value for each in shares) == pytest.approx(1)
    assert math.prod(each.ratio.value for each in shares) == pytest.approx(
        result.attributes[0].gaps["impact_ratio"].value
    )
    assert 'a gap arises at the step to "Screened"' in first_page(result)
    assert "<svg" in result.to_html()


@pytest.mark.long
def test_the_interval_of_a_share_covers_the_truth():
    logs = np.log(RATES["Black"]) - np.log(RATES["White"])
    shares = [[stage.shares[0].share for stage in audit(funnel(seed, 4000)).stages] for seed in range(150)]
    covered = [[each.low <= t <= each.high for each, t in zip(own, logs / logs.sum(), strict=True)] for own in shares]
    assert np.mean(covered) >= 0.93
    assert np.median([own[0].high - own[0].low for own in shares]) < 0.6


def test_a_step_that_fails_is_not_hidden_by_the_next():
    rows = [("a", "Applied", 600), ("a", "Screened", 100), ("a", "Hired", 300)]
    rows += [("b", "Applied", 200), ("b", "Screened", 500), ("b", "Hired", 300)]
    table = pl.DataFrame(rows, ["race", "last", "n"], orient="row")
    result = audit(table, stages=["Applied", "Screened", "Hired"], weight="n", limits={"impact_ratio": 0.8})
    assert (result.verdict, result.attributes[0].verdict) == ("fail", "pass")
    assert [stage.shares[0].share.value for stage in result.stages] == [None, None]


def test_a_person_counts_once_at_their_furthest_stage():
    twice = pl.concat([TABLE.with_row_index("id"), TABLE.with_row_index("id").with_columns(last=pl.lit("Applied"))])
    assert audit(twice, person="id").stages == audit().stages


def test_parts_and_periods_have_their_own_steps():
    result = audit(by="job", between="year")
    part = next(part for part in result.by.parts if part.label == "a")
    alone = audit(where={"job": "a"}, between="year")
    for ours, theirs in zip(part.stages, alone.stages, strict=True):
        assert fractions(ours.attributes[0]) == fractions(theirs.attributes[0])
        assert (
            ours.change.attributes[0].gaps["impact_ratio"].value
            == theirs.change.attributes[0].gaps["impact_ratio"].value
        )
    assert "Change in the impact ratio at each step" in result.to_html()


@pytest.mark.parametrize(
    "flags",
    [
        "--decision last --stages applied,screened,interviewed,hired",
        "--decision last --stages Applied --stages Screened --stages Interviewed --stages Hired",
        "--decision Screened --decision Interviewed --decision Hired",
    ],
)
def test_the_command_takes_stages_in_each_way(run, flags):
    TABLE.write_csv("in.csv")
    found = json.loads(run(f"audit in.csv --sensitive race {flags} --json -").out)["stages"]
    assert [stage["attributes"] for stage in found] == [stage["attributes"] for stage in audit().to_dict()["stages"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stages": ["Applied", "Screend", "Interviewed", "Hired"]}, r'"Screened", which stages lacks\. Did you'),
        ({"stages": ["Hired"]}, "from 2 to"),
        ({"stages": ["Applied", "applied", "Hired"]}, "different stages"),
        ({"positive": "Hired"}, "no column to apply to"),
        ({"search": "job"}, "needs one column of decisions"),
    ],
)
def test_bad_stages_get_a_clear_error(options, message):
    with pytest.raises(eh.InputError, match=message):
        audit(**options)


@pytest.mark.parametrize("more", [{}, {"blank_is_negative": True}, {"cluster": "office"}, {"person": "id"}])
def test_a_marked_step_leaves_out_only_those_whose_last_stage_it_hides(more):
    steps = [("yes", "yes"), ("yes", "no"), ("no", "Withdrew"), ("yes", "Withdrew"), ("Withdrew", None)]
    rows = [(sex, *own) for sex in "FM" for own in steps * 4 + steps[:1] * (sex == "M")]
    table = pl.DataFrame(rows, ["sex", "screened", "hired"], orient="row").with_row_index("id")
    table = table.with_columns(office=pl.col("id") % 7)
    result = eh.audit(table, "sex", ["screened", "hired"], missing="Withdrew", **more)
    assert result.rows.excluded == {"missing_decision": 16}
    assert [(group.selected, group.n) for group in result.attributes[0].groups] == [(4, 12), (5, 13)]
    known = table.filter(
        pl.col("screened") != "Withdrew", (pl.col("screened") == "no") | (pl.col("hired") != "Withdrew")
    )
    clean = eh.audit(known, "sex", ["screened", "hired"], missing="Withdrew", **more)
    found, expected = (each.attributes[0].gaps["impact_ratio"] for each in (result, clean))
    assert (found.value, found.low) == pytest.approx((expected.value, expected.low))
