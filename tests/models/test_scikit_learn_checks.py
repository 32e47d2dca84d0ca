"""scikit-learn's own checks, on every model."""

import zlib

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

import evenhand as eh
from evenhand.data.arrays import as_table
from tests.models.catalog import EXCUSED, MODELS


class InventedGroups:
    """The checks' data has no groups, so this keeps every column as a feature and hashes the first into two."""

    salt = 0

    def _split(self, table):
        if not table.columns:
            return table, table
        distinct = table.columns[0].distinct
        hashes = [zlib.crc32(f"{self.salt} {float(value)}".encode()) // 7 % 2 for value in distinct.values]
        return table, as_table(np.array([*hashes, 0])[distinct.codes, None])

    def fit(self, X, y, sample_weight=None):
        # The samples are tiny, so it can take several hashes to put both labels in both groups.
        for InventedGroups.salt in range(100):
            try:
                return super().fit(X, y, sample_weight)
            except eh.InputError as error:
                if "group" not in str(error):
                    raise
        raise AssertionError("no hash gives each group both labels")


def with_invented_groups(model):
    name = f"{type(model).__name__}WithGroups"
    # pickle looks a class up by name in its module.
    cls = globals().setdefault(name, type(name, (InventedGroups, type(model)), {"__module__": __name__}))
    return cls(**model.get_params(deep=False))


@pytest.mark.filterwarnings("ignore::evenhand.EvenhandWarning")
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.long
def test_check_estimator(name):
    model = with_invented_groups(MODELS[name])
    results = check_estimator(model, expected_failed_checks=EXCUSED.get(name), on_skip=None, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 50
