"""Any metric by group, against Fairlearn and a known truth."""

import numpy as np
import pytest
from fairlearn.metrics import MetricFrame
from sklearn.metrics import f1_score, roc_auc_score

import evenhand as eh
from evenhand.metrics import metrics_by_group


def mean_error(y_true, y_pred):
    return (y_pred - y_true).sum() / len(y_true)


def test_the_values_are_fairlearns():
    random = np.random.default_rng(0)
    y, said, groups = random.integers(0, 2, (3, 300))
    metrics, weights = {"f1": f1_score, "auc": roc_auc_score}, random.random(300)
    found = metrics_by_group(
        metrics, y, said, sensitive_features=groups, sample_weight=weights, n_resamples=100, reference=1
    )
    given = {name: {"sample_weight": weights} for name in metrics}
    theirs = MetricFrame(
        metrics=metrics, y_true=y, y_pred=said, sensitive_features=groups, sample_params=given
    ).by_group
    assert found["value"].to_list() == pytest.approx(theirs.to_numpy().T.ravel())
    assert found["difference"].to_list()[::2] == pytest.approx((theirs.loc[0] - theirs.loc[1]).tolist())


@pytest.mark.parametrize("is_clustered", [False, True])
@pytest.mark.long
def test_the_intervals_cover(is_clustered):
    random, covered = np.random.default_rng(0), []
    cluster = np.arange(200) // 5
    for seed in range(600):
        said = random.normal(size=200) + (cluster % 2) + is_clustered * random.normal(size=40)[cluster]
        options = {"sensitive_features": cluster % 2, "cluster": cluster if is_clustered else None, "n_resamples": 400}
        row = metrics_by_group(mean_error, np.zeros(200), said, reference=0, random_state=seed, **options).row(
            1, named=True
        )
        covered += [row["low"] <= 1 <= row["high"], row["difference_low"] <= 1 <= row["difference_high"]]
    assert np.mean(covered) >= 0.93


def test_resamples_that_do_not_vary_give_no_interval_and_unknown_groups_a_warning():
    with pytest.warns(eh.EvenhandWarning, match="1 row of unknown group"):
        found = metrics_by_group(mean_error, np.ones(5), np.ones(5), sensitive_features=["a", "a", "b", "b", None])
    assert (found["n"].to_list(), found["low"].null_count()) == ([2, 2], 2)
