"""What counterfactual fairness costs in predicting law students' grades (Kusner, Loftus, Russell and Silva 2017)."""

import warnings
from typing import Any

import numpy as np
import polars as pl
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import ShuffleSplit

from evenhand.models import CounterfactualRegressor
from evenhand.report import DotPanel, Number, Section
from evenhand.reproduction.exhibits import KEY, figure_exhibit, spread
from evenhand.reproduction.findings import Figure, Findings, Part, Request
from evenhand.reproduction.measuring import N_SPLITS

_SENSITIVE = ["race", "sex"]
_GRAPH = [(cause, effect) for cause in _SENSITIVE for effect in ("LSAT", "UGPA")]
_PUBLISHED = {"Full": 0.873, "Unaware": 0.894, "Level 2": 0.929, "Level 3": 0.918}
_TOLERANCE = 0.015
_METHOD = (
    f"The target is the first-year grade of 21,790 students. Each model is fitted on a random 80%, {N_SPLITS} times, "
    "and its root mean squared error (RMSE) is measured on the rest. The published figures are of the authors' own "
    "split, and one split's RMSE varies by about 0.01.",
    "Full is a linear regression on race, sex, LSAT and undergraduate GPA, and Unaware leaves out race and sex. "
    "Neither is counterfactually fair.",
    "Levels 2 and 3 are CounterfactualRegressor, with race and sex as causes of both marks. Level 2 learns from a "
    "hidden trait behind the marks, and level 3 from their residuals. Those are of a linear fit, as in the paper. "
    "They still depend on the group, so level 3 is only roughly fair.",
    "Our level 2 has a lower error than theirs, and is near the edge of its target. The authors' code infers the trait "
    "with the grade in training and without it at prediction. Ours infers it without the grade in both.",
)


def run(request: Request) -> Findings:
    # The authors leave out the one student of this region.
    students = request.tables["law-school"].filter(pl.col("region_first") != "PO")
    X, grades = students.select(*_SENSITIVE, "LSAT", "UGPA"), students["ZFYA"].to_numpy()
    models: dict[str, tuple[Any, pl.DataFrame]] = {
        "Full": (LinearRegression(), X.to_dummies(_SENSITIVE, drop_first=True)),
        "Unaware": (LinearRegression(), X.drop(_SENSITIVE)),
        "Level 2": (CounterfactualRegressor(_SENSITIVE, graph=_GRAPH, level=2, counts="LSAT"), X),
        "Level 3": (CounterfactualRegressor(_SENSITIVE, graph=_GRAPH, level=3, regressor=LinearRegression()), X),
    }
    splits, errors = list(ShuffleSplit(N_SPLITS, test_size=0.2, random_state=0).split(grades)), {}
    for name, (model, table) in models.items():
        request.announce(f"  {name}, {N_SPLITS} splits")
        with warnings.catch_warnings():
            # The method says so, once.
            warnings.filterwarnings("ignore", "The causal model does not fit")
            found = [(test, model.fit(table[train], grades[train]).predict(table[test])) for train, test in splits]
        errors[name] = [float(root_mean_squared_error(grades[test], predicted)) for test, predicted in found]

    figures = [
        Figure("law-school", f"{name}, RMSE", _PUBLISHED[name], float(np.mean(values)), _TOLERANCE)
        for name, values in errors.items()
    ]
    constant, title = float(grades.std()), "Held-out RMSE"
    panel = DotPanel(title, list(map(spread, errors.values())), False, constant, False, limits=[*_PUBLISHED.values()])
    key = f"{KEY} The dashed line is the error of one grade for everyone, {Number(constant)}."
    section = Section("Error in the predicted grade", [figure_exhibit(title, figures, [panel], errors, key)])
    source = 'M. Kusner, J. Loftus, C. Russell and R. Silva, "Counterfactual fairness", NeurIPS 2017'
    return Findings.of("Counterfactual fairness in law school, reproduced", source, [Part(figures, section)], _METHOD)
