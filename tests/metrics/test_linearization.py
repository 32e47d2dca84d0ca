"""Intervals for clusters and surveys, against statsmodels, the textbook formula and simulations with known truth."""

import numpy as np
import pytest
import statsmodels.api as sm

from evenhand.data import Sampling
from evenhand.metrics import GAPS, RATES, confusion_sums

SELECTION = RATES["selection_rate"]


def sums_of(decision, group, weights=None, **sampling):
    weights = np.ones(len(group)) if weights is None else weights
    return confusion_sums(np.zeros(len(group), bool), decision, group, group.max() + 1, weights, Sampling(**sampling))


def clustered(random, within, n_clusters=30, rates=(0.45, 0.3)):
    cluster = np.arange(n_clusters).repeat(np.ceil(random.lognormal(3, 0.5, n_clusters)).astype(int))
    group = random.integers(0, 2, len(cluster)) if within else cluster % 2
    chance = np.array(rates)[group] * random.uniform(0.3, 1.7, n_clusters)[cluster]
    return random.random(len(cluster)) < chance, group, cluster


@pytest.mark.parametrize("within", [False, True])
def test_the_covariance_is_the_sandwich_of_a_weighted_regression(within):
    random = np.random.default_rng(0)
    decision, group, cluster = clustered(random, within)
    weights = random.lognormal(size=len(group))
    options = {"groups": cluster, "use_correction": False}
    peer = sm.WLS(decision * 1.0, np.eye(2)[group], weights).fit(cov_type="cluster", cov_kwds=options)
    rates = SELECTION.sample(sums_of(decision, group, weights, clusters=cluster, is_survey=True))
    assert rates.value == pytest.approx(peer.params)
    assert rates.covariance == pytest.approx(peer.cov_params() * 30 / 29)


def test_strata_are_centred_one_by_one():
    random = np.random.default_rng(1)
    stratum, group, weights = random.integers(0, 4, 300), random.integers(0, 2, 300), random.lognormal(size=300)
    decision = random.random(300) < 0.1 + 0.2 * stratum
    rates = SELECTION.sample(sums_of(decision, group, weights, strata=stratum, is_survey=True))
    own = weights * (group == 0)
    residuals = own * (decision - np.average(decision, weights=own)) / own.sum()
    by_hand = sum((stratum == h).sum() * residuals[stratum == h].var(ddof=1) for h in range(4))
    assert rates.covariance[0, 0] == pytest.approx(by_hand)


def test_copies_of_each_person_add_nothing():
    random = np.random.default_rng(2)
    group, decision = random.integers(0, 2, 2000), random.random(2000) < 0.4
    copies = sums_of(decision.repeat(5), group.repeat(5), clusters=np.arange(2000).repeat(5))
    for gap in ("demographic_parity", "impact_ratio"):
        once, five_times = (GAPS[gap].estimate(sums, 0.95) for sums in (sums_of(decision, group), copies))
        assert vars(five_times) == pytest.approx(vars(once), abs=5e-4)


def test_a_group_in_one_cluster_proves_nothing():
    cluster = np.arange(20).repeat(50)
    group, decision = (cluster == 0).astype(int), (cluster > 0) & (np.arange(1000) % 7 > cluster % 3)
    sums = sums_of(decision, group, clusters=cluster)
    assert GAPS["impact_ratio"].verdict(sums, 0.8, 0.95) == "inconclusive"
    assert SELECTION.sample(sums).test(0, 1)[1] > 0.5


def test_pairs_that_all_agree_could_still_differ():
    cluster, group = np.arange(40).repeat(2), np.arange(80) % 2
    gap = GAPS["demographic_parity"].estimate(sums_of(cluster < 20, group, clusters=cluster), 0.95)
    assert 1 - 0.05 ** (1 / 40) < gap.high < 0.15


@pytest.mark.parametrize("design", ["between", "within", "survey"])
@pytest.mark.long
def test_intervals_cover_and_are_not_much_wider_than_linearised_ones(design):
    random, covered, widths = np.random.default_rng(3), [], []
    for _ in range(400):
        if design == "survey":
            group = random.integers(0, 2, 500)
            decision = random.random(500) < np.array([0.45, 0.3])[group]
            sums = sums_of(decision, group, random.lognormal(size=500), is_survey=True)
        else:
            decision, group, cluster = clustered(random, design == "within")
            sums = sums_of(decision, group, clusters=cluster)
        rates = SELECTION.sample(sums)
        difference, ratio = (rates.pairs(pairing, 0.025)[0, 1] for pairing in ("difference", "ratio"))
        covered.append([difference.low <= 0.15 <= difference.high, ratio.low <= 1.5 <= ratio.high])
        widths.append([difference.high - difference.low, 2 * 1.96 * np.sqrt([1, -1] @ rates.covariance @ [1, -1])])
    assert np.mean(covered, axis=0).min() >= 0.93
    assert np.divide(*np.mean(widths, axis=0)) <= 1.15
