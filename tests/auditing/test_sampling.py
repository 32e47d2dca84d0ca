"""Audits of rows that are not independent people: clusters, surveys, and people with several rows."""

import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats

import evenhand as eh
from evenhand.data import aggregate, open_source
from evenhand.data.files import text as text_reader
from evenhand.metrics import RATES


def people(n=600, seed=0):
    random = np.random.default_rng(seed)
    skill, job = random.normal(size=n), random.integers(0, 4, n)
    sex = np.where(random.random(n) < 0.3 + 0.1 * job, "F", "M")
    score = (skill + 0.4 * job + 0.3 * (sex == "M")).round(1)
    columns = {"sex": sex, "job": job, "score": score, "hired": score > 0.6, "good": skill + random.normal(size=n) > 0}
    return pl.DataFrame(columns).with_row_index("who")


def estimates(value):
    """Every estimate in a result, as a row of a value and its bounds."""
    if isinstance(value, dict) and {"value", "low", "high"} <= value.keys():
        return [[value["value"], value["low"], value["high"]]]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [row for part in parts for row in estimates(part)]


def codes(result):
    return {note.code for note in result.notes}


def test_five_copies_in_a_cluster_are_worth_one_person_in_every_figure():
    once = people(3000)
    options = {"sensitive": "sex", "score": "score", "threshold": 0.65, "outcome": "good", "strata": "job"}
    plain, copied = eh.audit(once, **options), eh.audit(pl.concat([once] * 5), **options, cluster="who")
    expected, found = (np.array(estimates(result.to_dict()), float) for result in (plain, copied))
    assert len(found) > 200
    assert found == pytest.approx(expected, rel=0.02, abs=0.01, nan_ok=True)
    tests = [[each.attributes[0].stratified.statistic, each.attributes[0].groups[0].z] for each in (plain, copied)]
    assert tests[1] == pytest.approx(tests[0], rel=0.06)


def test_the_scale_of_survey_weights_changes_nothing():
    table = people().with_columns(w=np.random.default_rng(1).lognormal(size=600))
    options = {"outcome": "good", "weight": "w", "weight_kind": "survey", "limits": {"demographic_parity": 0.05}}
    small, large = (eh.audit(table.with_columns(pl.col("w") * k), "sex", "hired", **options) for k in (1e-3, 1e4))
    assert np.array(estimates(small.to_dict())) == pytest.approx(np.array(estimates(large.to_dict())))
    gaps = [each.attributes[0].gaps["demographic_parity"] for each in (small, large)]
    assert gaps[0].rows_needed == gaps[1].rows_needed > 600
    assert not any(group.small for group in small.attributes[0].groups)


def test_the_resume_study(data_dir):
    table = pl.read_csv(data_dir / "resume_callbacks.csv")
    for cluster, error in ((None, 0.0078), ("job_ad_id", 0.0062)):
        result = eh.audit(table, "race", "received_callback", cluster=cluster)
        gap = result.attributes[0].gaps["demographic_parity"]
        assert (gap.value, (gap.high - gap.low) / (2 * 1.96)) == pytest.approx((0.0320, error), abs=6e-5)
        assert ("repeated_ids" in codes(result)) == (cluster is None)


def test_nhanes(data_dir):
    table = pl.read_csv(data_dir / "nhanes_2009.csv", null_values=["NA", ""])
    design = {"weight": "WTMEC2YR", "survey_strata": "SDMVSTRA", "cluster": "SDMVPSU"}
    codebook = eh.Codebook(decision="HI_CHOL", **design)
    sums = aggregate(open_source(table, codebook), codebook, []).sums
    rate = RATES["selection_rate"].sample(sums.by(np.zeros(len(sums), int), 1))
    assert (rate.value[0], np.sqrt(rate.covariance[0, 0])) == pytest.approx((0.11214, 0.00545), abs=5e-6)
    # An audit needs two groups, and two copies each have the published design.
    twice = pl.concat([table.with_columns(copy=pl.lit(name)) for name in "ab"])
    shown = eh.audit(twice, "copy", "HI_CHOL", **design).attributes[0].groups[0].favorable_rate
    assert (shown.high - shown.low) / 2 == pytest.approx(stats.t.ppf(0.975, 16) * 0.00545, rel=0.05)


def test_a_search_confirms_nothing_in_noise_and_finds_what_is_planted():
    found = []
    for seed in range(21):
        random = np.random.default_rng(seed)
        table = pl.DataFrame({name: random.integers(0, 4, 2000) for name in "gabc"})
        chance = 0.5 - 0.35 * (seed == 20) * ((table["a"] == 1) & (table["b"] == 2)).to_numpy()
        table = table.with_columns(y=random.random(2000) < chance, w=np.ceil(random.lognormal(5, 0.7, 2000)))
        found.append(
            eh.audit(table, "g", "y", weight="w", weight_kind="survey", search=list("abc")).subgroups.confirmed
        )
    assert sum(map(bool, found[:20])) <= 1
    assert found[20][0].conditions == {"a": "1", "b": "2"}


@pytest.mark.long
def test_the_test_within_strata_holds_its_level_and_its_interval_covers():
    random, rejected, covered = np.random.default_rng(0), [], []
    for _ in range(150):
        cluster = np.arange(60).repeat(random.integers(5, 40, 60))
        chance = 0.2 + 0.2 * (cluster % 3) + random.uniform(-0.2, 0.2, 60)[cluster]
        table = pl.DataFrame(
            {"c": cluster, "g": cluster % 2, "job": cluster % 3, "y": random.random(len(cluster)) < chance}
        )
        (group,) = eh.audit(table, "g", "y", cluster="c", strata="job", reference=0).attributes[0].stratified.groups
        rejected.append(group.p_value < 0.05)
        covered.append([each.low <= 1 <= each.high for each in (group.impact_ratio, group.odds_ratio)])
    assert np.mean(rejected) < 0.09
    assert np.mean(covered, axis=0).min() > 0.91


@pytest.mark.parametrize("role", ["cluster", "person", "survey_strata"])
def test_a_row_with_no_id_is_refused_and_can_be_left_out(role):
    table = people().with_columns(
        unit=pl.when(pl.col("who") > 2).then(pl.col("who") // (100 if "strata" in role else 1))
    )
    with pytest.raises(eh.InputError, match=r"no value in 3 rows.*exclude="):
        eh.audit(table, "sex", "hired", **{role: "unit"})
    assert eh.audit(table, "sex", "hired", **{role: "unit"}, exclude={"unit": ""}).rows.used == 597


def test_few_clusters_are_among_the_findings(run, tmp_path):
    people().write_csv(tmp_path / "a.csv")
    assert "only 4 clusters" in run("audit a.csv --sensitive sex --decision hired --cluster job").out


def applications():
    """A hundred of each sex, twenty of whom are hired. The women who are not apply again."""
    rows = [(f"{sex}{n}", sex, n < 20) for sex in "FM" for n in range(100)]
    rows += [(f"f{n % 80 + 20} ", "F", False) for n in range(140)] + [(f"F{n}", None, False) for n in range(10)]
    return pl.DataFrame(rows, ["candidate_id", "sex", "hired"], orient="row").sample(fraction=1, shuffle=True, seed=0)


@pytest.mark.parametrize("block", [200, 10**6])
def test_a_person_counts_once(run, tmp_path, monkeypatch, block):
    monkeypatch.setattr(text_reader, "BLOCK_CHARACTERS", block)
    applications().write_csv(tmp_path / "a.csv")
    result = json.loads(run("audit a.csv --sensitive sex --decision hired --person candidate_id --json -").out)
    assert [(group["n"], group["selected"]) for group in result["attributes"][0]["groups"]] == [(100, 20)] * 2
    assert result["rows"] == {"read": 350, "used": 350, "excluded": {}}


def test_the_findings_say_that_ids_repeat(run, tmp_path):
    applications().write_csv(tmp_path / "a.csv")
    printed = " ".join(run("audit a.csv --sensitive sex --decision hired").out.split())
    assert printed.index("Main findings") < printed.index("--person candidate_id") < printed.index("2. By sex")
    assert "repeated_ids" not in codes(eh.audit(people().rename({"who": "candidate_id"}), "sex", "hired"))


def test_people_agree_with_a_table_that_was_reduced_by_hand():
    random = np.random.default_rng(0)
    rows = people()[random.integers(0, 600, 1500)].with_columns(score=random.normal(size=1500).round(1))
    rows = rows.with_columns(site=pl.col("who") % 40, w=1 + pl.col("who") % 7)
    by_hand = rows.group_by("who", "sex", "site", "w").agg(pl.max("score", "good"))
    for design in ({}, {"cluster": "site", "weight": "w", "weight_kind": "survey"}):
        options = {"score": "score", "outcome": "good", "preset": "nyc-ll144", **design}
        assert (
            eh.audit(rows, "sex", **options, person="who").attributes == eh.audit(by_hand, "sex", **options).attributes
        )
    with pytest.raises(eh.InputError, match='differ in "score"'):
        eh.audit(rows, "sex", "good", person="who", cluster="score")
    with pytest.raises(eh.InputError, match="counts once"):
        eh.audit(rows, "sex", "good", person="who", weight="w")


def test_a_person_in_two_groups_is_in_neither():
    table = pl.concat([applications(), pl.DataFrame({"candidate_id": ["F0"], "sex": ["M"], "hired": [False]})])
    result = eh.audit(table, "sex", "hired", person="candidate_id")
    assert (result.attributes[0].unknown, "people_in_two_groups" in codes(result)) == (1, True)


def daily_log(without_sundays):
    random, rows = np.random.default_rng(0), []
    for day in (date(2025, 1, 1) + timedelta(n) for n in range(365)):
        for group, size, rate in (("a", 200, 0.5), ("b", 200, 0.5), ("c", 20, 0.3)):
            hired = random.binomial(size, rate)
            if not (without_sundays and group == "c" and day.weekday() == 6):
                rows += [(day, group, 1, hired), (day, group, 0, size - hired)]
    return pl.DataFrame(rows, ["day", "g", "y", "n"], orient="row")


def alarms(log, **options):
    result = eh.monitor(log, "g", "y", time="day", limits={"demographic_parity": 0.05}, **options)
    return result.to_frame()["alarm"].sum()


def test_a_group_that_is_absent_on_sundays_still_raises_alarms():
    always, not_on_sundays = (alarms(daily_log(gone), period="day", weight="n") for gone in (False, True))
    assert always > 10
    assert not_on_sundays >= 0.7 * always


def test_the_monitor_does_not_count_a_returning_customer_as_new_evidence():
    group, place = np.arange(400) % 2, np.arange(400) // 2
    once = pl.DataFrame({"who": np.arange(400), "g": group, "y": place < 100 - 26 * group})
    log = pl.concat(once.with_columns(day=date(2025, month, 1)) for month in range(1, 13))
    assert alarms(log) > 0
    assert alarms(log, cluster="who") == alarms(pl.concat([log, log]), person="who") == 0
    wide = log.with_columns(y=pl.col("y") & (pl.col("g") == 0))
    assert alarms(wide, cluster="who") == 12
