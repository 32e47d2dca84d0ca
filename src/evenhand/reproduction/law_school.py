"""What counterfactual fairness costs in predicting law students' grades (Kusner, Loftus, Russell and Silva 2017)."""

import warnings
from typing import Any

import numpy as np
import polars as pl
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold

from evenhand.core import Floats
from evenhand.models import CounterfactualRegressor
from evenhand.report import Cell, DotPanel, Number, Section, Table
from evenhand.reproduction.exhibits import KEY, figure_exhibit, spread
from evenhand.reproduction.findings import Figure, Findings, Part, Request

_SENSITIVE = ["race", "sex"]
_GRAPH = [(cause, effect) for cause in _SENSITIVE for effect in ("LSAT", "UGPA")]
_PUBLISHED = {"Full": 0.873, "Unaware": 0.894, "Level 2": 0.929, "Level 3": 0.918}
_N_FOLDS = 5
_METHOD = (
    f"The outcome is the first-year grade of 21,790 students, who are divided at random into {_N_FOLDS} folds. Each "
    "model is fitted on the other 80%, and its root mean squared error (RMSE) is measured on each fold in turn. One "
    "fold's RMSE varies by about 0.01, but every student is tested once, so the mean hardly varies with the seed.",
    "The target is an RMSE no higher than the published one, which is of the authors' own split. The constant model "
    "gives everyone the mean grade, and misses all four.",
    "Full is a linear regression on race, sex, LSAT and undergraduate GPA, and Unaware leaves out race and sex. "
    "Neither is counterfactually fair.",
    "Levels 2 and 3 are CounterfactualRegressor, with race and sex as causes of both marks. Level 2 learns from a "
    "hidden trait behind the marks, and level 3 from their residuals. Those are of a linear fit, as in the paper. "
    "They still depend on the group, so level 3 is only roughly fair.",
    "Our level 2 has a lower error than theirs. The authors' code infers the trait with the grade in training and "
    "without it at prediction. Ours infers it without the grade in both.",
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
        "Constant": (DummyRegressor(), X),
    }
    folds = list(KFold(_N_FOLDS, shuffle=True, random_state=request.random_state).split(grades))
    predicted, errors = {name: np.empty(len(grades)) for name in models}, {}
    for name, (model, table) in models.items():
        request.announce(f"  {name}, {_N_FOLDS} folds")
        with warnings.catch_warnings():
            # The method says so, once.
            warnings.filterwarnings("ignore", "The causal model does not fit")
            for train, test in folds:
                predicted[name][test] = model.fit(table[train], grades[train]).predict(table[test])
        errors[name] = [float(root_mean_squared_error(grades[test], predicted[name][test])) for _, test in folds]

    source = 'M. Kusner, J. Loftus, C. Russell and R. Silva, "Counterfactual fairness", NeurIPS 2017'
    parts = [_errors(errors), _gaps(students["race"], predicted)]
    return Findings.of("Counterfactual fairness in law school, reproduced", source, parts, _METHOD)


def _errors(errors: dict[str, list[float]]) -> Part:
    constant, title = float(np.mean(errors["Constant"])), "Held-out RMSE"
    figures = [
        Figure.over_splits("law-school", f"{name}, RMSE", bound, errors[name], 0.0, "lower").against(
            "constant", constant
        )
        for name, bound in _PUBLISHED.items()
    ]
    dots = [spread(errors[name]) for name in _PUBLISHED]
    panel = DotPanel(title, dots, False, constant, False, limits=[*_PUBLISHED.values()])
    key = f"{KEY} The dashed line is the constant's error."
    return Part(
        figures, Section("Error in the predicted grade", [figure_exhibit(title, figures, [panel], _PUBLISHED, key)])
    )


def _gaps(race: pl.Series, predicted: dict[str, Floats]) -> Part:
    is_white, is_black = ((race == name).to_numpy() for name in ("White", "Black"))
    rows: list[list[Cell]] = [
        [name, Number(round(float(grades[is_white].mean() - grades[is_black].mean()), 3) + 0.0)]
        for name, grades in predicted.items()
    ]
    footnote = (
        "An unfair model meets a bound on the error most easily, so this shows what the error pays for. In this graph, "
        "a counterfactually fair model has no gap. It is no target."
    )
    table = Table("Mean predicted grade", ["Model", "White less Black students"], rows, footnote)
    return Part([], Section("What the error buys", [table]))
