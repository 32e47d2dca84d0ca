"""The sums of a table's parts give the bounds of the whole table."""

import numpy as np
import pytest

from evenhand.data import DataTable, Sampling
from evenhand.models.base import Features, Schema, TrainingData
from evenhand.models.fitting import AttributeLimit, HeldOutTest, Limit, LimitTally


@pytest.mark.parametrize(("clustered", "is_survey"), [(False, False), (False, True), (True, False), (True, True)])
def test_pooled_parts_are_tested_as_the_whole_is(clustered, is_survey):
    random, nothing = np.random.default_rng(0), DataTable((), 600, "numpy")
    clusters, groups = random.integers(0, 40, 600), random.integers(0, 3, 600)
    outcome, decision = random.random((2, 600)) < 0.2 + clusters / 80
    weights = random.lognormal(size=600) if is_survey else np.ones(600)
    sampling = Sampling(clusters if clustered else None, is_survey=is_survey)
    data = TrainingData(Features(Schema((), "numpy"), nothing), groups, nothing, outcome, weights, (*"abc",), sampling)
    limit = AttributeLimit.on(Limit("equalized_odds", 0.1), "group", [("x",), ("y",), ("x",)])
    # One part has a single cluster, and one has no rows.
    parts = [np.flatnonzero(np.digitize(clusters, [1, 25]) == part) for part in range(4)]
    pooled = LimitTally.pooled([LimitTally.of(limit, data.take(rows), decision[rows]).compact() for rows in parts])
    whole, joined = HeldOutTest.of(data, [decision], limit, 0.95), HeldOutTest.of_tallies([pooled], limit, 0.95)
    assert joined.bound(0, limit.gap, 0.95) == pytest.approx(whole.bound(0, limit.gap, 0.95), rel=1e-9)
    assert str(joined) == str(whole)
    assert pooled.design_effects == pytest.approx(limit.design_effects(data, decision))
