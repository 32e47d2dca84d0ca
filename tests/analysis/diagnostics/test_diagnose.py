import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import evenhand as eh
from evenhand.analysis.diagnostics.amplification import _shift
from evenhand.analysis.diagnostics.label_error import ERRORS, _error_needed
from evenhand.metrics.rates import RATES
from tests.analysis.diagnostics.faults import POPULATION, table


def diagnosed(data, **options):
    options = {"decision": "accepted", "population": POPULATION, "estimator": "logistic"} | options
    drop = [name for name in ("truth", "judge", "accepted") if name not in options.values()]
    return eh.diagnose(data, "g", outcome="y", drop=drop, **options)


@pytest.mark.parametrize("seed", range(3))
def test_clean_data_is_quiet(seed):
    result = diagnosed(table(seed=seed))
    assert [name for name, check in result.checks.items() if check.status != "clear"] == ["proxy_labels"]
    assert result.found == []


@pytest.mark.parametrize(
    "fault", ["proxies", "sampling_bias", "selective_labels", "proxy_labels", "majority", "amplification"]
)
def test_each_planted_fault_is_found(fault):
    result = diagnosed(table(fault))
    assert fault in result.found
    assert json.loads(result.to_json())["found"] == result.found


def test_a_proxy_with_no_correlation_is_measured_truly():
    data = table("proxies", 9000)
    first, *others = diagnosed(data).proxies
    assert first.column == "w"
    assert first.low - 0.02 < 2 * roc_auc_score(data["g"] == "b", data["w"].abs()) - 1 < first.high
    assert max(proxy.low for proxy in others) < 0.03


def test_columns_that_reveal_the_group_only_together():
    result = diagnosed(table("joint_proxies"))
    assert result.proxy_check.together.low > 0.8
    assert result.proxies[0].strength < 0.1


def test_the_luck_of_tiny_groups_gives_noise_no_strength():
    data = table(n_rows=3000).with_row_index()
    data = data.with_columns(g=pl.when(pl.col("index") < 200).then(pl.col("index") % 10).otherwise("g"))
    assert max(proxy.strength for proxy in diagnosed(data, population=None).proxies) < 0.1


def test_on_adult_relationship_leads_and_the_skew_grows():
    adult = eh.datasets.load_adult().drop("split", "fnlwgt")
    data = eh.diagnose(adult, "sex", outcome="income", estimator="logistic").to_dict()
    strengths = [proxy["strength"] for proxy in data["proxies"]]
    assert (data["proxies"][0]["column"], strengths) == ("relationship", sorted(strengths, reverse=True))
    skews = data["amplification"]
    assert skews["label_skew"]["low"] < 2.78 < skews["label_skew"]["high"] < skews["decision_skew"]["value"]


@given(st.lists(st.tuples(st.integers(1, 30), st.integers(1, 1000)), min_size=1, max_size=5))
def test_sampling_weights_give_the_populations_shares(sizes):
    rows, people = np.array(sizes).T
    groups = np.repeat(np.arange(len(rows)), rows)
    weights = eh.sampling_weights(groups, dict(enumerate(people)))
    assert np.bincount(groups, weights) / len(groups) == pytest.approx(people / people.sum())


def test_a_group_with_no_rows_has_no_weight():
    check = diagnosed(table(n_rows=300), population={"a": 70, "B": 20, "c": 10}).sampling_bias
    assert (check.status, check.groups[2].n, check.groups[2].weight, check.effective_rows) == ("found", 0, None, None)


def test_the_bounds_are_reached_by_filling_in_the_missing_outcomes():
    data = table("selective_labels", 600)
    found = diagnosed(data).selective_labels.groups[1].rates
    fills = [data.with_columns(pl.col("y").fill_null(fill)) for fill in (False, True, pl.col("truth"))]
    audits = [eh.audit(each, "g", "accepted", outcome="y").attributes[0].groups[1].rates for each in fills]
    for name, bounds in found.items():
        *ends, truth = (rates[name].value for rates in audits)
        assert (bounds.least, bounds.most) == pytest.approx(sorted(ends))
        assert bounds.low <= bounds.least <= truth <= bounds.most <= bounds.high
    assert "selective_outcomes" in [note.code for note in eh.audit(data, "g", "accepted", outcome="y").notes]


def test_outcomes_missing_by_accident_are_not_called_selective():
    data = table().with_columns(y=pl.when(pl.col("z") < 0.8).then("y"))
    assert diagnosed(data).selective_labels.status == "clear"


@pytest.mark.parametrize("adverse", [False, True])
def test_contraction_recovers_the_failure_rate_that_the_hidden_outcomes_would_give(adverse):
    data = table("selective_labels", 15_000)
    failed = ~data.sort("x", descending=True)["truth"].to_numpy()
    if adverse:
        data = data.with_columns(~pl.col("y", "accepted"), -pl.col("x"))
    result = diagnosed(data, decision_maker="judge", score="x", adverse=adverse)
    found = result.selective_labels.contraction
    assert (found.lenient, found.curve[-1].acceptance_rate) == ("4", found.decision_makers[-1].acceptance_rate)
    for point in found.curve[:10]:
        truth = failed[: round(point.acceptance_rate * len(failed))].sum() / len(failed)
        assert point.failure_rate.value == pytest.approx(truth, abs=0.015)
    assert "cases_not_random" not in [note.code for note in result.notes]


def test_contraction_says_when_cases_were_not_dealt_at_random():
    data = table("selective_labels", 1500).with_columns(judge=pl.col("x") > 0)
    result = diagnosed(data, decision_maker="judge")
    assert "cases_not_random" in [note.code for note in result.notes]
    assert len(result.plot().axes) >= 5


def test_contraction_says_which_way_it_reads_a_decision_that_looks_adverse():
    data = table("selective_labels", 900).with_columns(~pl.col("accepted"))
    result = diagnosed(data, decision_maker="judge", score="x")
    assert result.selective_labels.contraction.lenient == "4"
    assert "contraction_direction" in [note.code for note in result.notes]


def test_the_error_that_erases_a_gap_is_the_error_that_was_planted():
    (gap,) = diagnosed(table("proxy_labels", 12_000), decision=None).proxy_labels.gaps
    (planted,) = (s for s in gap.scenarios if (s.group, s.error) == ("b", "positives_recorded_negative"))
    assert planted.to_erase.low < 0.17 < planted.to_erase.high < planted.to_reverse.value


@given(st.lists(st.integers(5, 500), min_size=4, max_size=4), st.floats(0.01, 0.6), st.sampled_from(list(ERRORS)))
def test_undoing_an_error_gives_its_chance_back(cells, chance, error):
    true = np.array([cells], dtype=float)
    recorded, (shrunken, swollen) = true.copy(), ERRORS[error]
    recorded[:, swollen] += chance * true[:, shrunken]
    recorded[:, shrunken] *= 1 - chance
    for rate in (RATES[name] for name in ("base_rate", "true_positive_rate", "false_positive_rate")):
        if abs(rate.value(true) - rate.value(recorded)) > 1e-6:
            assert _error_needed(rate, recorded, rate.value(true), error) == pytest.approx(chance, rel=1e-4)


def test_a_minority_that_lags_for_want_of_data_is_told_so():
    """The town settles the outcome, and the minority is spread thinly over towns of its own."""
    random = np.random.default_rng(0)
    is_b = random.random(6000) < 0.04
    town = np.where(is_b, random.integers(10, 100, 6000), random.integers(0, 10, 6000))
    data = pl.DataFrame({"g": np.where(is_b, "b", "a"), "town": [f"t{t}" for t in town], "y": town % 2})
    check = eh.diagnose(data, "g", outcome="y", estimator=DecisionTreeClassifier()).majority
    assert [group.more_data_helps for group in check.groups] == [False, True]
    assert (check.status, check.groups[1].own_model_helps) == ("found", False)


def test_the_interval_of_amplification_covers():
    chances = np.array([[0.2, 0.1, 0.05, 0.35], [0.03, 0.01, 0.04, 0.22]])
    truth = 0.04 / 0.34 - 0.07 / 0.32
    samples = np.random.default_rng(0).multinomial(500, chances.ravel(), 1000).reshape(-1, 2, 4)
    found = [_shift(counts, 0.025)[1] for counts in samples]
    assert 0.93 < np.mean([each.low < truth < each.high for each in found]) < 0.98


def test_a_given_model_is_judged_for_amplification():
    data = table().with_columns(x=pl.col("x") - (pl.col("g") == "b")).to_pandas()
    model = LogisticRegression().fit(data[["x"]], data["y"])
    found = diagnosed(data, model=model).amplification
    by_hand = (data["g"] == "b")[model.predict(data[["x"]])].mean() - (data["g"] == "b")[data["y"]].mean()
    assert (found.status, found.groups[1].amplification.value) == ("found", pytest.approx(by_hand))


def test_a_model_is_read_by_the_outcomes_positive_value():
    data = table(n_rows=500)
    found = diagnosed(data, model=lambda rows: (rows["x"] > 0).cast(int), positive=False).amplification
    assert found.groups[1].decision_share.value == pytest.approx((data.filter(pl.col("x") <= 0)["g"] == "b").mean())


def test_the_order_of_rows_and_columns_is_irrelevant():
    data = table("selective_labels", 900)
    assert (
        diagnosed(data, decision_maker="judge").to_dict()
        == diagnosed(data[::-1, ::-1], decision_maker="judge").to_dict()
    )


@pytest.mark.parametrize("fault", ["selective_labels", "proxy_labels"])
def test_a_weight_counts_a_row_that_many_times(fault):
    data, n = table(fault, 900), np.random.default_rng(0).integers(0, 4, 900)
    weighted, written_out = (
        diagnosed(each, decision_maker="judge", **options).to_dict()
        for each, options in ((data.with_columns(n=n), {"weight": "n"}), (data[np.repeat(np.arange(900), n)], {}))
    )
    assert weighted["sampling_bias"]["groups"][1]["n"] == n[data["g"] == "b"].sum()
    assert weighted | {"rows": None, "notes": None} == written_out | {"rows": None, "notes": None}


def test_the_command_takes_a_table_of_counts(run):
    """Nine tenths of one group are in the north, and a tenth of the other, so the strength is 0.8."""
    cells = [(g, town, y) for g in "ab" for town in ("north", "south") for y in (0, 1)]
    lines = [f"{g},{town},{y},{9_000_000 if (g == 'a') == (town == 'north') else 1_000_000}" for g, town, y in cells]
    Path("a.csv").write_text("\n".join(["g,town,y,n", *lines]))
    found = json.loads(run("diagnose a.csv --sensitive g --outcome y --weight n --json -").out)
    assert (found["found"], found["proxies"][0]["strength"]) == (["proxies"], pytest.approx(0.8, abs=0.001))


def test_postcodes_held_as_numbers_are_measured_as_codes():
    """As above, but the two kinds of place alternate, so no band of codes reveals anything."""
    random = np.random.default_rng(0)
    code = random.integers(10_000, 10_600, 12_000)
    data = pl.DataFrame({"zip": code, "g": (code % 2 == 0) ^ (random.random(12_000) < 0.1), "y": code > 10_300})
    result = eh.diagnose(data, "g", outcome="y", estimator="logistic")
    assert result.proxies[0].strength == pytest.approx(0.8, abs=0.03)
    assert result.proxy_check.together.high >= result.proxies[0].low


def test_outcomes_filled_in_for_the_rejected_are_not_called_clear():
    check = diagnosed(table("selective_labels", 600).with_columns(pl.col("y").fill_null(False)))
    assert check.selective_labels.status == "not_tested"
    assert "everyone with a negative decision has the same one" in check.selective_labels.finding


def test_a_decision_or_a_score_that_faces_away_from_the_outcome_is_not_judged():
    result = diagnosed(table(n_rows=900).with_columns(~pl.col("y")), decision_maker="judge", score="x")
    assert (result.amplification.status, result.selective_labels.contraction) == ("not_tested", None)
    assert "would keep the riskiest" in result.notes[-1].text


def test_a_model_gets_the_rows_as_they_were_given():
    data = table(n_rows=500).with_columns(
        age=(40 + 10 * pl.col("z")).round(), y=pl.when("y").then(pl.lit("repaid")).otherwise(pl.lit("lost"))
    )
    data = data.with_columns(age=pl.when(pl.col("w") < 1).then("age"))
    options = {"positive": "repaid", "bins": {"age": 40}, "estimator": "logistic"}
    found = eh.diagnose(data, "age", outcome="y", model=lambda rows: (rows["x"] > 0) & (rows["age"] > 35), **options)
    chosen = data.filter(pl.col("x") > 0, pl.col("age") > 35)
    shares = sorted(group.decision_share.value for group in found.amplification.groups)
    assert shares[1] == pytest.approx((chosen["age"] >= 40).mean())


def test_too_little_data_is_not_called_clear():
    result = eh.diagnose(table(n_rows=12, seed=3).select("g", "x", "y"), "g", outcome="y")
    assert {result.checks[name].status for name in ("proxies", "majority", "amplification")} == {"not_tested"}


def test_the_command_writes_json_and_a_report(run, tmp_path):
    data = table("proxies", 900).drop("truth").rename({"w": "<script>"})
    data.with_columns(g=pl.when(pl.col("z") < 2.5).then("g")).write_csv(tmp_path / "a.csv")
    done = run("diagnose a.csv --sensitive g --outcome y --population a=3 --population b=1 --json - --report r.html")
    found = json.loads(done.out)
    assert (done.code, found["proxies"][0]["column"]) == (0, "<script>")
    assert found["rows"]["excluded"] == {"unknown_group": (data["z"] >= 2.5).sum()}
    assert "<script>" not in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"population": {"a": 1}}, 'lacks "b"'),
        ({"population": {"a": 0.5, "b": 0.2}}, "add up to 0.7"),
        ({"outcome": "x"}, '"x" holds 100 values.*Recode it to two values'),
        ({"sensitive": "x"}, "too many to be groups"),
        ({"decision": "y"}, "named twice"),
        ({"decision": "accepted", "drop": "accepted"}, "named twice"),
        ({"decision_maker": "judge"}, "Name those with decision="),
        ({"positive": "maybe"}, "matches nothing"),
    ],
)
def test_bad_input_is_a_clear_error(options, message):
    with pytest.raises(eh.InputError, match=message):
        eh.diagnose(table(n_rows=100), **{"sensitive": "g", "outcome": "y"} | options)


def test_a_table_pasted_from_markdown_has_no_fence_among_its_groups(tmp_path):
    (path := tmp_path / "a.csv").write_text(f"```csv\n{table(n_rows=60).select('g', 'x', 'y').write_csv()}```\n")
    result = eh.diagnose(path, "g", outcome="y")
    assert ([group.group for group in result.sampling_bias.groups], result.rows.excluded) == (
        ["a", "b"],
        {"footnote": 1},
    )


def test_a_32_bit_number_on_an_edge_is_banded_as_in_an_audit():
    data = pl.DataFrame({"g": pl.Series([0.7, 0.6, 0.6, 0.8, 0.8, 0.8], dtype=pl.Float32), "y": [0, 1] * 3})
    groups = eh.diagnose(data, "g", outcome="y", bins={"g": 0.7}).sampling_bias.groups
    assert {group.group: group.n for group in groups} == {"under 0.7": 2, "0.7 and over": 4}
