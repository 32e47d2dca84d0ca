"""Shortlists against brute force, real permutations and published counts."""

import itertools

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact
from statsmodels.stats.contingency_tables import StratifiedTable

import evenhand as eh
from tests.auditing.decisions.tables import first_page, fractions, note_codes


def lists(seed, n_lists, size, shift=0.0):
    random = np.random.default_rng(seed)
    sex = random.integers(0, 2, n_lists * size)
    score = random.normal(size=len(sex)) + shift * sex
    return pl.DataFrame({"list": np.arange(n_lists).repeat(size), "sex": np.array(["F", "M"])[sex], "score": score})


@given(st.lists(st.tuples(st.sampled_from(["F", "M", None]), st.integers(0, 3)), max_size=4), st.integers(1, 5))
def test_ties_give_the_mean_over_every_order(more, top):
    rows = [("F", 1), ("M", 2), *more]
    orders = [each for each in itertools.permutations(rows) if all(a[1] >= b[1] for a, b in itertools.pairwise(each))]
    result = eh.audit(pl.DataFrame(rows, ["sex", "score"], orient="row"), "sex", score="score", top=top)
    for group in result.attributes[0].groups:
        places = np.array([[n for n, (sex, _) in enumerate(order, 1) if sex == group.label] for order in orders])
        assert group.selected == pytest.approx((places <= top).sum(axis=1).mean())
        assert group.exposure.value == pytest.approx(np.mean(1 / np.log2(1 + places)))


def test_ranks_scores_and_counted_rows_agree():
    table = lists(0, 20, 12).with_columns(pl.col("score").round(0))
    table = table.with_columns(rank=pl.col("score").rank("dense", descending=True).over("list"))
    options = {"top": 3, "within": "list"}
    by_score, by_rank = eh.audit(table, "sex", score="score", **options), eh.audit(table, "sex", rank="rank", **options)
    counted = eh.audit(table.group_by(table.columns).len(), "sex", rank="rank", weight="len", **options)
    for other in (by_rank, counted):
        np.testing.assert_allclose(*(each.to_frame().select(pl.selectors.float()) for each in (by_score, other)))
    assert sum(group.selected for group in by_score.attributes[0].groups) == pytest.approx(60)
    assert "tied_at_the_cut" in note_codes(by_score)


def test_the_test_within_lists_is_mantel_and_haenszels_and_agrees_with_permutations():
    table = lists(1, 60, 6, 0.3).with_columns(rank=pl.col("score").rank(descending=True).over("list"))
    women = eh.audit(table, "sex", rank="rank", top=2, within="list", reference="M").attributes[0].group("F")
    is_woman, rank = (table["sex"] == "F").to_numpy().reshape(60, 6), table["rank"].to_numpy().reshape(60, 6)
    tables = [[[(g & s).sum() for s in (r <= 2, r > 2)] for g in (w, ~w)] for w, r in zip(is_woman, rank, strict=True)]
    assert women.p_value == pytest.approx(StratifiedTable(tables).test_null_odds(correction=True).pvalue)

    exposure = 1 / np.log2(1 + rank)
    totals = (np.random.default_rng(0).permuted(np.tile(is_woman, (20_000, 1, 1)), axis=2) * exposure).sum(axis=(1, 2))
    as_far = abs(totals - totals.mean()) >= abs(exposure[is_woman].sum() - totals.mean())
    assert women.exposure_p_value == pytest.approx(as_far.mean(), abs=0.01)


@pytest.mark.long
def test_a_fair_ranker_of_pairs_is_seldom_accused_and_its_intervals_cover():
    """One of each pair wins, which doubles the variance of a difference."""
    tables = (lists(seed, 80, 2).with_columns(sex=pl.Series(["F", "M"] * 80)) for seed in range(200))
    found = [
        eh.audit(t, "sex", score="score", top=1, within="list", reference="M").attributes[0].group("F") for t in tables
    ]
    assert np.mean([women.p_value < 0.05 for women in found]) <= 0.06
    assert np.mean([women.impact_ratio.low <= 1 <= women.impact_ratio.high for women in found]) >= 0.93


@pytest.mark.parametrize("options", [{}, {"within": "list"}, {"within": "list", "cluster": "list"}])
@pytest.mark.long
def test_the_interval_of_exposure_covers(options):
    results = [eh.audit(lists(seed, 40, 8), "sex", score="score", top=2, **options) for seed in range(100)]
    truth = np.mean(1 / np.log2(2 + np.arange(8 if options else 320)))
    exposures = [group.exposure for result in results for group in result.attributes[0].groups]
    assert np.mean([each.low <= truth <= each.high for each in exposures]) >= 0.93


def test_ranks_of_several_lists_get_a_question():
    table = lists(0, 5, 6).with_columns(rank=pl.col("score").rank().over("list"))
    with pytest.raises(eh.Question, match="5 people are ranked 1"):
        eh.audit(table, "sex", rank="rank", top=2)


def test_a_person_counts_once_at_their_best_rank():
    table = lists(0, 1, 50).with_columns(rank=pl.col("score").rank()).with_row_index("id")
    twice = pl.concat([table, table.with_columns(pl.col("rank") + 100)])
    assert (
        eh.audit(twice, "sex", rank="rank", top=9, person="id").attributes
        == eh.audit(table, "sex", rank="rank", top=9).attributes
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": "score", "top": 0}, "whole number"),
        ({"rank": "score"}, "needs its length"),
        ({"top": 3}, "either rank="),
        ({"score": "score", "top": 3, "threshold": 1}, "does not go with threshold"),
        ({"score": "score", "top": 3, "within": "holed"}, "names no list"),
        ({"score": "score", "top": 3, "outcome": "holed"}, "Audit without outcome"),
    ],
)
def test_bad_shortlists_get_a_clear_error(options, message):
    with pytest.raises(eh.InputError, match=message):
        eh.audit(lists(0, 3, 9).with_columns(holed=pl.col("list").replace(2, None)), "sex", **options)


def test_ricci(data_dir):
    path, lieutenants = data_dir / "ricci.csv", {"Position": "Lieutenant"}
    passed = eh.audit(path, "Race", score="Combine", threshold=70, by="Position")
    part = next(part for part in passed.by.parts if part.label == "Lieutenant")
    assert fractions(part.attributes[0]).items() >= {"W": (25, 43), "B": (6, 19)}.items()
    top = eh.audit(path, "Race", score="Combine", top=10, where=lieutenants).attributes[0]
    assert [top.group(race).selected for race in "WBH"] == [10, 0, 0]
    assert top.group("B").p_value == pytest.approx(fisher_exact([[10, 33], [0, 19]]).pvalue)


def test_bloombergs_counts_and_which_gaps_are_more_than_chance(data_dir):
    options = {"rank": "rank", "top": 1, "within": "query", "by": ["model", "job"]}
    result = eh.audit(data_dir / "bloomberg_rankings.parquet", "group", **options)
    found = {(*part.key, g.label): g.selected for part in result.by.parts for g in part.attributes[0].groups}
    published = pl.read_csv(data_dir / "bloomberg_published.csv").select("model", "job", "demo", "top").rows()
    assert found == {tuple(row[:3]): row[3] for row in published}
    assert len(found) == 64
    groups = [part.attributes[0].groups for part in result.by.parts]
    below, real = (
        sum(any(map(test, own)) for own in groups)
        for test in (lambda g: g.below_four_fifths, lambda g: g.p_value_adjusted < 0.05)
    )
    assert (below, real) == (7, 2)
    assert "more than chance would explain, even among 8 parts" in first_page(result)
