"""A user's own LGBMClassifier is exported, whether it read a frame or the prepared matrix."""

import numpy as np
import pandas as pd
import pytest

import evenhand as eh
from tests.models.learners.loans import loans
from tests.models.learners.test_own_columns import lgbm

pytestmark = pytest.mark.filterwarnings("ignore")
FULL, y = loans(600)
# Whether the debt is missing says something of the outcome, so the trees split on its mark.
X = FULL.assign(
    debt=FULL["debt"].mask((np.arange(600) % 4 == 0) & (y == 1)), region=FULL["region"].mask(FULL.index < 40)
)
ROWS = {"frame": X, "matrix": X.astype({"region": "str"}), "numbers": X.drop(columns="region")}


@pytest.mark.parametrize("rows", ROWS.values(), ids=ROWS)
def test_the_file_decides_as_lightgbm_does_at_every_split_point(rows, tmp_path):
    model = eh.ReweighingClassifier("sex", positive=0, estimator=lgbm()).fit(rows, y)
    for check in (eh.export(model, tmp_path / "m.txt"), eh.export(model, tmp_path / "m.txt", rows)):
        assert check.largest_difference < 1e-12


@pytest.mark.parametrize(
    ("estimator", "rows"),
    [
        (lgbm(sigmoid=2), X),
        (lgbm(boosting_type="rf", subsample=0.5, subsample_freq=1), X),
        (lgbm(categorical_feature=[0]), X.assign(region=FULL["region"].cat.codes)),
        (lgbm(), X.assign(region=pd.Categorical(X["region"], ordered=True))),
    ],
)
def test_one_that_is_no_plain_sum_of_trees_is_refused(estimator, rows, tmp_path):
    with pytest.raises(eh.InputError, match="cannot be exported"):
        eh.export(eh.UnawareClassifier("sex", estimator=estimator).fit(rows, y), tmp_path / "m.txt")
