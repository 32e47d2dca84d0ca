import numpy as np
import pytest
import sklearn
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import GridSearchCV

import evenhand as eh
from tests.models.catalog import applicants


@pytest.mark.parametrize("is_routed", [False, True])
def test_a_search_with_two_scorers_weighs_the_gap(is_routed):
    X, y = applicants()
    weights, train, test = 1.0 + np.arange(len(y)) % 7, np.arange(200), np.arange(200, len(y))
    with sklearn.config_context(enable_metadata_routing=is_routed):
        model, accuracy = eh.UnawareClassifier("sex", estimator="logistic"), make_scorer(accuracy_score)
        if is_routed:
            model.set_fit_request(sample_weight=True)
            accuracy.set_score_request(sample_weight=True)
        scoring = {"accuracy": accuracy, "gap": eh.metrics.fairness_scorer("demographic_parity")}
        search = GridSearchCV(model, {}, scoring=scoring, refit=False, cv=[(train, test)])
        search.fit(X, y, sample_weight=weights)
    accepted = model.fit(X.iloc[train], y[train], weights[train]).predict(X.iloc[test]) == "yes"
    sex = X["sex"].to_numpy()[test]
    rates = [np.average(accepted[sex == each], weights=weights[test][sex == each]) for each in set(sex)]
    assert search.cv_results_["mean_test_gap"][0] == pytest.approx(-np.ptp(rates))
