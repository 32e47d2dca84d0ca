"""A check is clear only if it looked, could have seen, and found nothing."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import evenhand as eh
from evenhand.analysis.diagnostics.majority import _placements
from tests.analysis.diagnostics.faults import POPULATION, mislabeled, opposed, skewed, table


def diagnosed(data, **options):
    options = {"decision": "accepted" if "accepted" in data.columns else None, "estimator": "logistic"} | options
    return eh.diagnose(data.drop("truth", "judge", strict=False), "g", outcome="y", **options)


def headline(result):
    return " ".join(result.summary().sections[0].blocks[0].items)


def helped(check):
    return [group.group for group in check.groups if group.own_model_helps]


@pytest.mark.parametrize("sizes", [(9_999, 10_001), (10_001, 9_999)])
def test_a_badly_served_group_is_found_whichever_is_larger(sizes):
    """The shared model follows a, in which x counts for more."""
    data = opposed(sizes, odd=[1]).with_columns(x=pl.when(g="b").then(pl.col("x") / 2).otherwise("x"))
    check = diagnosed(data).majority
    assert (check.status, helped(check)) == ("found", ["b"])
    assert 'cut the error of "b"' in check.finding


def test_every_group_that_gains_is_named_and_no_other():
    check = diagnosed(opposed([400, 4000, 400, 400, 400, 400, 2000], odd=[0, 2, 3, 4, 5])).majority
    assert helped(check) == list("acdef")
    assert all(f'error of "{name}"' in check.finding for name in "acdef")


def test_a_rare_outcome_does_not_hide_a_group_that_is_ranked_backwards():
    check = diagnosed(opposed([9000, 3000], odd=[1], intercept=-5)).majority
    assert check.groups[1].own_model_gain.low < 0
    assert (helped(check), check.groups[1].auc < 0.2) == (["b"], True)
    assert 'raise the AUC of "b"' in check.finding


def test_the_placements_of_either_outcome_average_to_the_auc():
    random = np.random.default_rng(0)
    scores, outcome, weights = random.integers(0, 9, 200), random.random(200) < 0.3, random.random(200)
    for side in (outcome, ~outcome):
        found = np.average(_placements(scores, outcome, weights), weights=weights * side)
        assert found == pytest.approx(roc_auc_score(outcome, scores, sample_weight=weights))


def test_one_group_that_is_too_small_to_judge_withholds_the_all_clear():
    data = opposed([4000, 4000, 12], odd=[2]).with_columns(accepted=pl.col("x") > 0)
    options = {"population": {"a": 4000, "b": 4000, "c": 12}}
    result = diagnosed(data, **options)
    for name in ("proxies", "sampling_bias", "majority", "amplification"):
        assert result.checks[name].status == "not_tested"
        assert 'For "c", the data are too few' in result.checks[name].finding
    assert "Population" in result.to_html()
    without = diagnosed(data.filter(pl.col("g") != "c"), population={"a": 1, "b": 1})
    assert [check.status for check in without.checks.values()].count("clear") == 5


@pytest.mark.parametrize("fault", ["proxies", "sampling_bias", "selective_labels", "majority", "amplification"])
@pytest.mark.parametrize("n_rows", [40, 250])
def test_a_fault_in_few_rows_is_never_cleared(fault, n_rows):
    results = (diagnosed(table(fault, n_rows, seed), population=POPULATION) for seed in range(3))
    assert "clear" not in {result.checks[fault].status for result in results}


@pytest.mark.parametrize("share", [0, 0.1, 0.2, 0.3, 0.5])
def test_the_headline_names_the_gap_in_the_labels_however_biased_they_are(share):
    data = mislabeled(share).drop("x", "z")
    result, (a, b) = diagnosed(data), (data.filter(g=name)["y"].mean() for name in "ab")
    assert result.proxy_labels.status == ("found" if 0 < share <= 0.2 else "not_tested")
    assert f"a gap of {abs(a - b):.3f}" in headline(result)
    assert "Labels cannot be checked" in headline(result)
    assert "No check found" not in str(result)


@pytest.mark.parametrize("agreement", [0, 0.3, 0.9])
def test_decisions_that_reverse_a_skew_are_reported(agreement):
    result = diagnosed(skewed((0.64, 0.35), (0.37, 0.63), agreement=agreement))
    assert (result.amplification.status, result.amplification.reversed) == ("found", ["a", "b"])
    assert "reverse the skew" in result.amplification.finding
    assert "Look into reversal of the labels' skew" in headline(result)


@pytest.mark.parametrize(
    ("decisions", "status"),
    [((0.75, 0.25), "found"), ((0.64, 0.35), "clear"), ((0.55, 0.45), "clear"), ((0.5, 0.5), "clear")],
)
def test_decisions_that_keep_or_narrow_a_skew_neither_amplify_nor_reverse_it(decisions, status):
    check = diagnosed(skewed((0.64, 0.35), decisions)).amplification
    assert (check.status, check.reversed) == (status, [])


def test_a_small_group_that_is_shut_out_is_found_though_its_share_moves_under_a_point():
    check = diagnosed(skewed((0.5, 0.5), (0.5, 0), sizes=(20_000, 150))).amplification
    assert (check.status, abs(check.groups[1].amplification.value) < 0.01) == ("found", True)


def test_a_file_of_the_accepted_alone_is_not_cleared_of_selective_labels():
    data = table(n_rows=2000).filter("accepted")
    assert diagnosed(data).selective_labels.status == "not_tested"
    assert diagnosed(data.drop("accepted")).selective_labels.status == "not_tested"


def test_outcomes_missing_after_opposite_decisions_in_two_groups_are_found():
    data = skewed((0.5, 0.5), (0.5, 0.5), sizes=(1000, 1000))
    data = data.with_columns(y=pl.when(pl.col("accepted") == (pl.col("g") == "a")).then("y"))
    assert diagnosed(data).selective_labels.status == "found"


def test_a_few_missing_outcomes_among_few_rows_settle_nothing():
    data = table(n_rows=150).with_columns(y=pl.when(pl.col("z") < 0.8).then("y"))
    assert diagnosed(data).selective_labels.status == "not_tested"


def test_what_holds_for_a_selected_lot_is_not_cleared_for_everyone():
    result = diagnosed(table("selective_labels", 12_000))
    for check in (result.majority, result.amplification):
        assert (check.status, "a selected lot" in check.finding) == ("not_tested", True)


def test_the_proxy_check_names_the_columns_that_it_did_not_read():
    data = table(n_rows=500).with_columns(name=pl.format("Person {}", pl.int_range(500)))
    assert diagnosed(data, drop="w").proxy_check.finding.endswith('can be a proxy: "name".')
