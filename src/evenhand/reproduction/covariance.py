"""The two demonstrations of Zafar, Valera, Gomez Rodriguez and Gummadi (2017): disparate impact and mistreatment."""

from collections.abc import Mapping, Sequence
from itertools import permutations, product
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.stats import multivariate_normal
from sklearn.dummy import DummyClassifier

from evenhand.core import Bools, Floats
from evenhand.metrics import GAPS, RATES, confusion_counts
from evenhand.models import ConstrainedLogisticRegression
from evenhand.report import DotPanel, Section
from evenhand.reproduction.compas import screened_defendants
from evenhand.reproduction.exhibits import KEY, figure_exhibit, spread
from evenhand.reproduction.findings import Figure, Findings, Part, Request
from evenhand.reproduction.measuring import random_halves, split_seeds

# One value for each split and measure.
_Splits = Sequence[Sequence[float]]


class _Measure(NamedTuple):
    """``published`` is by model."""

    name: str
    title: str
    published: tuple[float, ...]
    tolerance: float | None


# With ten, chance would decide a target under one seed in twenty.
_N_SPLITS = 40
# No gap is over 1, so that tolerance leaves the model free.
_SYNTHETIC_MODELS: dict[str, dict[str, Any]] = {
    "unconstrained": {"tolerance": 1},
    "c = 0": {"bound": 0},
    "gamma = 0.5": {"gamma": 0.5},
}
_SYNTHETIC_MEASURES = (
    _Measure("accuracy", "Accuracy", (0.85, 0.71, 0.79), 0.03),
    _Measure("impact_ratio", "Impact ratio", (0.48, 0.97, 0.70), 0.07),
)
_COMPAS_MODELS: dict[str, dict[str, Any]] = {"unconstrained": {"tolerance": 1}, "c = 0": {"bound": 0}}
_COMPAS_MEASURES = (
    _Measure("accuracy", "Accuracy", (0.678, 0.659), 0.015),
    _Measure("African-American, false_positive_rate", "FPR, Black", (0.36, 0.24), None),
    _Measure("Caucasian, false_positive_rate", "FPR, white", (0.18, 0.25), None),
    _Measure("difference of those rates", "Difference", (0.18, -0.01), 0.03),
)
_METHOD = {
    "synthetic": (
        "The synthetic set has 1,000 rows from each of two Gaussians, one for each outcome. The group is drawn from "
        f"the chance of the outcome at the row turned by 45 degrees. Each model is fitted to {_N_SPLITS} such sets, "
        "and measured on 20,000 new rows for each. The impact ratio is the authors' p% rule."
    ),
    "compas": (
        f"The 5,278 screened Black and white defendants are halved at random {_N_SPLITS // 2} times. Each model is "
        "fitted on each half, with race among its five features, and measured on the other. Equal false positive rates "
        '(FPR) are constraint="equal_opportunity" with no re-arrest as the positive label. The method sets the '
        "difference of the two rates and not their level, so the target is the difference of the published two."
    ),
}
_SOURCE = (
    "The model is ConstrainedLogisticRegression. The published figures are from the documentation of the authors' "
    "code, and each is of one random split, so ours differ from them by chance."
)
_TRIVIAL = (
    "A constant model gives everyone the commoner outcome, so it has no gap and a poor accuracy. A constrained "
    "model's gap must rule out the unconstrained one, and every other target the constant."
)


def run(request: Request) -> Findings:
    seeds = split_seeds(request.random_state, _N_SPLITS)
    parts = [
        _synthetic(seeds) if name == "synthetic" else _compas(request.tables[name], seeds) for name in request.data
    ]
    source = "M. B. Zafar, I. Valera, M. Gomez Rodriguez and K. P. Gummadi, AISTATS 2017 and WWW 2017"
    method = [_SOURCE, _TRIVIAL, *(_METHOD[name] for name in request.data)]
    return Findings.of("Covariance constraints, reproduced", source, parts, method)


def _two_gaussians(random: np.random.Generator, n_each: int) -> tuple[pl.DataFrame, Bools]:
    classes = multivariate_normal((2, 2), [[5, 1], [1, 5]]), multivariate_normal((-2, -2), [[10, 1], [1, 3]])
    x = np.vstack([each.rvs(n_each, random_state=random) for each in classes])
    positive, negative = (each.pdf(x @ np.array([[1, -1], [1, 1]]) / np.sqrt(2)) for each in classes)
    groups = random.random(len(x)) < positive / (positive + negative)
    return pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "group": groups}), np.repeat([True, False], n_each)


def _counts(outcome: Bools, decision: Bools, is_second: pl.Series) -> Floats:
    return confusion_counts(outcome, decision, is_second.to_numpy().astype(np.intp), 2)


def _synthetic(seeds: range) -> Part:
    samples = [[_two_gaussians(random, n) for n in (1000, 10_000)] for random in map(np.random.default_rng, seeds)]

    def measured(model: Any) -> list[tuple[float, ...]]:
        found: list[tuple[float, ...]] = []
        for sample, (new, truth) in samples:
            counts = _counts(truth, model.fit(*sample).predict(new), new["group"])
            found.append(
                (float(RATES["accuracy"].value(counts.sum(axis=0))), float(GAPS["impact_ratio"].value(counts)))
            )
        return found

    runs = {name: measured(ConstrainedLogisticRegression("group", **each)) for name, each in _SYNTHETIC_MODELS.items()}
    # The outcomes are equally common, and a constant that accepted nobody would have no ratio.
    constant = measured(DummyClassifier(strategy="constant", constant=True))
    return _part("Synthetic", "Disparate impact on synthetic data", runs, constant, _SYNTHETIC_MEASURES)


def _compas(compas: pl.DataFrame, seeds: range) -> Part:
    X, rearrested = screened_defendants(compas)
    common: dict[str, Any] = {"use_sensitive": True, "constraint": "equal_opportunity", "positive": False}
    # With each half tested in turn, a lucky test half is offset by an unlucky one.
    splits = [pair for seed in seeds[: _N_SPLITS // 2] for pair in permutations(random_halves(len(X), seed))]

    def measured(model: Any) -> list[tuple[float, ...]]:
        found: list[tuple[float, ...]] = []
        for train, test in splits:
            decision = model.fit(X[train], rearrested[train]).predict(X[test])
            counts = _counts(rearrested[test].to_numpy(), decision, X["race"][test] == "Caucasian")
            black, white = RATES["false_positive_rate"].value(counts)
            found.append((float(RATES["accuracy"].value(counts.sum(axis=0))), black, white, black - white))
        return found

    runs = {
        name: measured(ConstrainedLogisticRegression("race", **common, **each)) for name, each in _COMPAS_MODELS.items()
    }
    return _part("COMPAS", "Disparate mistreatment on COMPAS", runs, measured(DummyClassifier()), _COMPAS_MEASURES)


def _part(data: str, title: str, runs: Mapping[str, _Splits], constant: _Splits, measures: Sequence[_Measure]) -> Part:
    values, figures = np.array(list(runs.values())), []
    for (m, model), (n, each) in product(enumerate(runs), enumerate(measures)):
        name = f"{data}, {model}, {each.name}"
        figure = Figure.over_splits("covariance", name, each.published[m], values[m, :, n], each.tolerance)
        if model == "unconstrained" or each.name == "accuracy":
            figures.append(figure.against("constant", np.mean(constant, axis=0)[n]))
        else:
            figures.append(figure.against("uncorrected", np.mean(runs["unconstrained"], axis=0)[n]))
    panels = [
        DotPanel(each.title, list(map(spread, values[..., n].tolist())), False, from_zero=False, limits=each.published)
        for n, each in enumerate(measures)
    ]
    exhibit = figure_exhibit("Held-out figures", figures, panels, runs, KEY)
    return Part(figures, Section(title, [exhibit]))
