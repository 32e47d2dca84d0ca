"""The analyses in memory, on rows that are no independent people. The truth is known from how they were simulated."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

import evenhand as eh
from evenhand.analysis.draws import Draws
from evenhand.data import Sampling
from tests.analysis.designs import DESIGNS, copied, holds, sample
from tests.analysis.diagnostics.faults import POPULATION, table
from tests.analysis.individual.brute_force import gower, people
from tests.analysis.test_weights_merges_and_bins import leaves


def diagnosed(data, **options):
    options = {"decision": "accepted", "population": POPULATION, "estimator": "logistic"} | options
    return eh.diagnose(data.drop("truth"), "g", outcome="y", decision_maker="judge", **options)


def width(estimate):
    return estimate.high - estimate.low


def assert_alike(first, second, value=1e-9, widths=0.12):
    assert first.value == pytest.approx(second.value, abs=value)
    assert width(first) == pytest.approx(width(second), rel=widths)


@pytest.mark.parametrize("fault", [None, "proxies", "sampling_bias", "selective_labels", "majority", "amplification"])
def test_a_diagnosis_of_copies_is_that_of_the_people_once(fault):
    # As many people of the smaller group in each table, which is enough to clear a check.
    data = table(fault, 5000 if fault == "sampling_bias" else 3000)
    once, five = diagnosed(data), diagnosed(copied(data), cluster="person")
    assert five.to_frame()["status"].to_list() == once.to_frame()["status"].to_list()
    assert {proxy.column for proxy in five.proxies} == {"x", "z", "w"}
    assert five.sampling_bias.effective_rows == pytest.approx(once.sampling_bias.effective_rows)
    assert five.majority.training_rows == pytest.approx(once.majority.training_rows, abs=3)
    assert_alike(five.sampling_bias.groups[1].share, once.sampling_bias.groups[1].share)
    curves = (each.selective_labels.contraction.curve[-1].failure_rate for each in (five, once))
    assert_alike(*curves)
    # The people who are held out differ.
    assert_alike(five.majority.groups[0].errors[-1], once.majority.groups[0].errors[-1], 0.06, 0.2)
    if fault != "selective_labels":
        assert_alike(five.amplification.groups[1].amplification, once.amplification.groups[1].amplification)
        assert_alike(five.amplification.label_skew, once.amplification.label_skew)


def test_the_label_error_and_the_bounds_of_copies_are_those_of_the_people_once():
    data = table("proxy_labels", 6000).with_columns(y=pl.when(pl.col("z") < 1.5).then("y"))
    once, five = diagnosed(data), diagnosed(copied(data), cluster="person")
    assert "proxy_labels" in five.found
    assert_alike(*(each.proxy_labels.gaps[0].scenarios[0].to_erase for each in (five, once)))
    assert leaves(five.to_dict()["selective_labels"]["groups"][1]["rates"]) == pytest.approx(
        leaves(once.to_dict()["selective_labels"]["groups"][1]["rates"]), abs=0.002
    )


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.long
def test_a_clean_sample_is_quiet_only_if_its_design_is_given(design):
    def alarms(**options):
        named = {"outcome": "y", "decision": "yes", "population": {"a": 0.5, "b": 0.5}, "estimator": "logistic"}
        samples = (sample(design, seed) for seed in range(8))
        return sum(bool(eh.diagnose(each, "g", **named, **options).found) for each in samples)

    assert alarms(**DESIGNS[design]) <= 1
    if design != "groups within clusters":
        assert alarms(weight=DESIGNS[design].get("weight")) >= 5


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.long
def test_the_worth_of_a_weight_gives_a_mean_its_coverage(design):
    covered = []
    for seed in range(300):
        data = sample(design, seed)
        weights = data["w"].to_numpy() if "w" in data else np.ones(data.height)
        sampling = Sampling(
            *(data[name].to_numpy() if name in data else None for name in ("site", "region")), "w" in data
        )
        x = data["x"].to_numpy()
        mean = np.average(x, weights=weights)
        size = weights.sum() * Draws.of(weights, sampling).worth(x - mean, 0.025)
        covered.append(abs(mean) < 1.96 * np.sqrt(np.average((x - mean) ** 2, weights=weights) / size))
    assert 0.93 <= np.mean(covered) < 0.99


@pytest.mark.parametrize("clusters", [None, np.arange(600) % 70])
def test_no_cluster_or_respondent_is_on_both_sides(clusters):
    random = np.random.default_rng(0)
    draws = Draws.of(random.integers(1, 50, 600).astype(float), Sampling(clusters, None, clusters is None))
    rows, part, _ = draws.split(np.arange(600) % 2, np.arange(600, dtype=np.uint64), [2, 1], 0)
    assert sorted(rows) == list(range(600))
    assert set(draws.units[rows[part == 0]]).isdisjoint(draws.units[rows[part == 1]])
    assert 0.25 < part.mean() < 0.42


@pytest.mark.parametrize("n_sites", [1, 2, 4])
def test_a_few_clusters_prove_nothing(n_sites):
    data = table("sampling_bias", 1000).with_columns(site=pl.int_range(1000) % n_sites, g=pl.int_range(1000) % 2)
    data = data.with_columns(g=pl.when(pl.col("site") < 1, pl.col("z") < 1).then(pl.lit("a")).otherwise(pl.lit("b")))
    assert diagnosed(data, cluster="site").found == []


def test_a_diagnosis_of_a_survey_is_the_same_in_any_order():
    data, options = sample("stratified survey", 0, shift=1), DESIGNS["stratified survey"]
    other = data.reverse()
    first, second = (eh.diagnose(each, "g", outcome="y", **options).to_dict() for each in (data, other))
    for key in ("proxies", "amplification"):
        assert leaves(first[key]) == pytest.approx(leaves(second[key]))


def test_the_command_takes_a_design(run):
    sample("stratified survey", 0).write_csv("survey.csv")
    design = "--weight w --cluster site --survey-strata region"
    done = run(f"diagnose survey.csv --sensitive g --outcome y {design} --json -")
    assert done.code == 0
    assert "survey_weights" in done.out
    assert '"column": "site"' not in done.out


def test_copies_leak_only_by_memory():
    random = np.random.default_rng(0)
    five = copied(pl.DataFrame(random.normal(size=(400, 8))).with_columns(g=random.random(400) < 0.5))
    code, X = five.drop("g", "person"), five.select("g", "person")
    assert eh.leakage_test(code, X.drop("person"), "g").leaks
    result = eh.leakage_test(code, X, "g", cluster="person")
    assert (result.leaks, result.raw, [note.code for note in result.notes]) == (False, None, ["design"])
    assert result.n_tested == pytest.approx(400 / 3, abs=2)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.long
def test_the_leakage_interval_holds_the_best_possible_auc(design):
    samples = (sample(design, seed, shift=1).drop("z", "y", "yes") for seed in range(8))
    results = [eh.leakage_test(each.select("x"), each.drop("x"), "g", **DESIGNS[design]) for each in samples]
    assert sum(holds(each.representation.auc, norm.cdf(1 / np.sqrt(2))) for each in results) >= 7
    assert sum(each.leaks for each in results) >= 4


def test_copies_are_not_each_others_neighbours():
    data = sample("survey", 0, 500).select("g", "x", "z", "yes")
    once = eh.audit_individuals(data, decision="yes", sensitive="g")
    five = eh.audit_individuals(copied(data), decision="yes", sensitive="g", cluster="person")
    assert five.compared == ["x", "z"]
    assert five.consistency_by_chance == pytest.approx(once.consistency_by_chance)
    assert_alike(five.consistency, once.consistency, widths=0.03)
    assert_alike(five.groups[0].consistency, once.groups[0].consistency, widths=0.03)


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("own_function", [False, True])
def test_neighbours_from_other_clusters_against_brute_force(coarse, own_function):
    X, decisions = people(500, 0, coarse)
    X = X[["sex", "years"]] if own_function else X
    site, distances, k = np.random.default_rng(1).integers(0, 9, 500), gower(X), 7
    # The rows of one site at one point are one neighbour, with their mean decision.
    is_same = (distances == 0) & (site[:, None] == site)
    is_first, means = is_same.argmax(axis=1) == np.arange(500), is_same @ decisions.astype(float) / is_same.sum(axis=1)
    gaps = []
    for row in range(500):
        own, others = (each[is_first & (site != site[row])] for each in (distances[row], means))
        radius = np.sort(own)[k - 1]
        inside, on = own < radius - 1e-12, abs(own - radius) <= 1e-12
        gaps.append(abs(decisions[row] - (others[inside].sum() + (k - inside.sum()) * others[on].mean()) / k))
    similarity = eh.Similarity(function=lambda one, rest: abs(one["years"] - rest["years"])) if own_function else None
    data = X.assign(site=site, hired=decisions)
    result = eh.audit_individuals(
        data, sensitive="sex", decision="hired", cluster="site", n_neighbors=k, similarity=similarity
    )
    assert result.people["disagreement"].to_list() == pytest.approx(gaps)


def test_one_cluster_has_no_neighbours():
    with pytest.raises(eh.InputError, match="other clusters"):
        eh.audit_individuals(sample("survey", 0, 50).with_columns(site=1), decision="yes", cluster="site")


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.long
def test_the_interval_of_consistency_holds_its_mean_over_samples(design):
    samples = (sample(design, seed, 600).drop("y") for seed in range(60))
    found = [
        eh.audit_individuals(each, decision="yes", sensitive="g", **DESIGNS[design]).consistency for each in samples
    ]
    values = np.array([each.value for each in found])
    assert np.mean([holds(each, values.mean()) for each in found]) >= 0.93
    assert np.mean(list(map(width, found))) < 2.5 * 3.92 * values.std()


def hire(rows):
    assert not {"person", "site", "region", "w"} & set(rows.columns)
    return rows["x"] > 0.5 * (rows["g"] == "b")


@pytest.mark.parametrize("graph", [["g"], ["g -> x"]])
def test_the_counterfactuals_of_copies_are_those_of_the_people_once(graph):
    data, options = sample("survey", 0, 500, shift=1).select("g", "x"), {"sensitive": "g", "n_resamples": 300}
    once = eh.audit_counterfactual(data, hire, graph=graph, **options)
    five = eh.audit_counterfactual(copied(data), hire, graph=graph, cluster="person", **options)
    assert_alike(five.changed, once.changed, widths=0.2)
    assert_alike(five.effects[0].change, once.effects[0].change, widths=0.2)
    assert five.notes[:-1] == once.notes


@pytest.mark.long
def test_the_counterfactual_intervals_hold_the_truth():
    """Group b's x is 1 higher and its cut-off 0.5 higher, so a change of group moves those within 0.5 of theirs."""
    truth, covered = norm.cdf(0) - norm.cdf(-0.5), []
    for seed, design in enumerate([*DESIGNS] * 25):
        data = sample(design, seed, 600, shift=1)
        result = eh.audit_counterfactual(data, hire, graph=["g -> x"], sensitive="g", n_resamples=10, **DESIGNS[design])
        to_b, to_a = result.effects
        covered += [holds(each, truth) for each in (result.changed, to_b.gained, to_b.change, to_a.lost)]
    assert np.mean(covered) >= 0.93


def test_a_model_that_names_the_cluster_column_gets_it():
    data = sample("groups within clusters", 0).to_pandas()
    model = LogisticRegression().fit(data[["x", "site"]], data["y"])
    assert eh.flip_test(data, model, sensitive="g", cluster="site").changed.value == 0
    assert "site" not in eh.audit_individuals(data, model, sensitive="g", cluster="site").compared


@pytest.mark.parametrize("design", DESIGNS)
def test_gap_estimate_is_the_audits(design):
    data, options = sample(design, 0), DESIGNS[design]
    arrays = {"sample_weight" if k == "weight" else k: data.get_column(v, default=v) for k, v in options.items()}
    found = eh.metrics.gap_estimate("equalized_odds", data["y"], data["yes"], sensitive_features=data["g"], **arrays)
    audited = eh.audit(data, "g", decision="yes", outcome="y", **options).attributes[0].gaps["equalized_odds"]
    assert [found.value, found.low, found.high] == pytest.approx([audited.value, audited.low, audited.high])
