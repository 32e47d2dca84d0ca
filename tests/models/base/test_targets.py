import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import VotingClassifier

import evenhand as eh
from evenhand.data.arrays import column_beside, read_weights
from evenhand.data.targets import read_target

X = pd.DataFrame({"x": [1, 2, 3]})


def target(y, positive=None):
    return read_target(column_beside(X, 3, y, "y"), np.ones(3), positive)


@pytest.mark.parametrize(
    ("y", "positive"),
    [([10, 9, 10], None), (["Hired", "no", "hired "], "HIRED"), ([True, False, True], 1), ([-1, 1, -1], "-1")],
)
def test_the_positive_label_is_the_greater_or_the_one_named(y, positive):
    assert target(y, positive).outcome.tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("y", "positive", "message"),
    [
        (["hire", "reject", "hire"], "hired", 'y holds "hire" and "reject"'),
        ([0.9, 0.2, 0.1], None, "looks continuous"),
        ([1, np.nan, 0], None, "missing"),
        ("x", None, "one value for each row"),
        (pd.Series([1, 0, 1], index=[2, 1, 0]), None, "same index in a different order"),
    ],
)
def test_doubtful_labels_are_refused(y, positive, message):
    with pytest.raises(eh.InputError, match=message):
        target(y, positive)


@pytest.mark.parametrize("weights", [[1, -1, 1], [1, None, 1], [1, np.inf, 1], [0, 0, 0], ["a", "b", "c"], [1, 1]])
def test_doubtful_weights_are_refused(weights):
    with pytest.raises(eh.InputError, match="sample_weight"):
        read_weights(X, 3, weights)


def test_labels_that_scikit_learn_has_recoded_are_named_as_the_cause():
    model = eh.UnawareClassifier("sex", estimator="logistic", positive="approved")
    rows, labels = {"sex": ["F", "M"] * 10, "years": list(range(20))}, ["approved", "denied"] * 10
    with pytest.raises(eh.InputError, match=r"VotingClassifier.* recode the labels to 0 and 1"):
        VotingClassifier([("ours", model)]).fit(rows, labels)
