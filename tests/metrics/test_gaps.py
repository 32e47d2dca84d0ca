"""The intervals of the gaps, by simulation from known populations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from evenhand import InputError
from evenhand.data import CELLS, Sums
from evenhand.metrics.gaps import GAPS, checked_limits

TRIALS = 400


def population(n_groups, shape):
    """Each group's chances of tp, fp, fn and tn."""
    lean = {"none": np.zeros(n_groups), "spread": np.linspace(0, 1, n_groups), "one": np.arange(n_groups) == 1}[shape]
    base, hits, alarms = 0.4 - 0.1 * lean, 0.7 - 0.15 * lean, 0.25 - 0.1 * lean
    return np.column_stack([base * hits, (1 - base) * alarms, base * (1 - hits), (1 - base) * (1 - alarms)])


@pytest.mark.parametrize("shape", ["none", "spread", "one"])
@pytest.mark.parametrize("sizes", ["equal", "unequal"])
@pytest.mark.parametrize("n_groups", [2, 10, 20])
@pytest.mark.long
def test_every_gap_is_covered(n_groups, sizes, shape):
    people = np.full(n_groups, 200) if sizes == "equal" else np.geomspace(5000, 30, n_groups).astype(int)
    truth = population(n_groups, shape)
    draws = np.random.default_rng(0).multinomial(people, truth, (TRIALS, n_groups)).astype(float)
    for name, gap in GAPS.items():
        true_gap = gap.value(truth)
        estimates = [e for counts in draws if (e := gap.estimate(counts, 0.95)).value is not None]
        covered = np.mean([e.low - 1e-12 <= true_gap <= e.high + 1e-12 for e in estimates])
        assert covered >= 0.93, name


@pytest.mark.parametrize("sizes", [(200, 200), (100, 5000), (40, 60), (10_000, 10_000)])
@pytest.mark.parametrize("rates", [(0.3, 0.3), (0.2, 0.6), (0.5, 0.45), (0.1, 0.3)])
def test_two_groups_cost_little_width(sizes, rates):
    sizes, rates = np.array(sizes), np.array(rates)
    counts = np.column_stack([rates, 0 * rates, 0 * rates, 1 - rates]) * sizes[:, None]
    estimate = GAPS["demographic_parity"].estimate(counts, 0.95)
    assert estimate.high - estimate.low <= 1.1 * 2 * 1.96 * np.sqrt((rates * (1 - rates) / sizes).sum())


def test_ten_equal_groups_do_not_fail_by_chance():
    selected = np.random.default_rng(0).binomial(200, 0.3, (TRIALS, 10)).astype(float)
    draws = np.stack([selected, 0 * selected, 0 * selected, 200 - selected], axis=-1)
    gap = GAPS["impact_ratio"]
    assert np.mean(gap.value(draws) < 0.8) > 0.85
    assert not any(gap.verdict(counts, 0.8, 0.95) == "fail" for counts in draws)


@given(arrays(float, (3, 4), elements=st.integers(1, 300)), st.floats(0.01, 0.99), st.sampled_from(list(GAPS)))
def test_the_verdict_is_what_the_interval_says(counts, limit, name):
    gap = GAPS[name]
    estimate = gap.estimate(counts, 0.95)
    outside = [gap.breaks(end, limit) for end in (estimate.low, estimate.high)]
    assert gap.verdict(counts, limit, 0.95) == ["pass", "inconclusive", "fail"][sum(outside)]
    assert gap.estimate(counts[::-1], 0.95) == estimate


def test_the_rows_asked_for_settle_it_and_far_fewer_do_not():
    gap, counts = GAPS["impact_ratio"], np.array([[35.0, 0, 0, 65], [40, 0, 0, 60]])
    sums = Sums.of(people=counts.sum(axis=1), **dict(zip(CELLS, counts.T, strict=True)))
    factor = gap.size_to_settle(sums, 0.8, 0.95) / counts.sum()
    assert [gap.verdict(counts * factor * share, 0.8, 0.95) for share in (0.85, 1)] == ["inconclusive", "pass"]


@pytest.mark.parametrize(
    "limits", [{"impact_ratio": 80}, {"demographic_parity": 5}, {"equalised_odds": 0.1}, {"accuracy_parity": np.nan}]
)
def test_a_limit_that_could_never_fail_is_refused(limits):
    with pytest.raises(InputError, match=r"must be a number|Did you mean"):
        checked_limits(limits)
