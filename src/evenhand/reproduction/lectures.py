"""The worked examples of V. Sharmanska's lectures "Algorithmic Fairness in Machine Learning"."""

import warnings

import polars as pl

from evenhand.core import EvenhandWarning
from evenhand.models import ResamplingClassifier, UnawareClassifier, hull_chart, reweighing_weights
from evenhand.report import Exhibit, Paragraph, Section
from evenhand.reproduction.exhibits import figure_table
from evenhand.reproduction.findings import EXACT, Figure, Findings, Part, Request
from evenhand.reproduction.measuring import audited, best_rule, counts_table, defined

_STUDY = "lectures"

#: The applicants of Kamiran and Calders (2012).
TEN_APPLICANTS = pl.DataFrame(
    {
        "sex": list("MMMMMFFFFF"),
        "native": [True, True, True, False, False, False, True, True, False, True],
        "degree": ["school", "univ", "school", "school", "univ", "univ", "school", "none", "univ", "school"],
        "job": ["board"] * 3 + ["care", "care", "teach", "teach", "care", "teach", "board"],
        "hired": [True, True, True, True, False, False, False, True, False, True],
    }
)
# Each cell's weight and sample size.
_CELLS = {("M", True): (0.75, 3), ("M", False): (2, 2), ("F", True): (1.5, 3), ("F", False): (2 / 3, 2)}
_EQUALIZED = {
    "true_positive_rate": (1, 1),
    "false_positive_rate": (1 / 2, 1 / 2),
    "positive_predictive_value": (3 / 5, 2 / 3),
    "negative_predictive_value": (1, 1),
}
# The correction gives false positives to the first group, and moves nothing else.
_MOVED = {("A=0", "false_positive_rate"), ("A=0", "positive_predictive_value")}
_UNMOVED = "A figure that the uncorrected rule gives too is no target."
_METHOD = (
    "Weights are from reweighing_weights, and sample sizes are the rows that ResamplingClassifier draws. One row of "
    'the slides\' table has the class "=", which is read as not hired, and their weight 0.67 is 2/3.',
    "In the quiz, ThresholdClassifier is given a score on which all the qualified of the first group stand out, "
    "and half of those of the second.",
    "In the impossibility example, ThresholdClassifier derives the rule from the slides' predictor, with a missed "
    "positive costing five times a false one, so that it keeps every positive as the slides do.",
    "The Adult figures are of all 48,842 rows. The slides round them, so each must agree to the digits printed.",
)


def run(request: Request) -> Findings:
    source = 'V. Sharmanska, lectures "Algorithmic Fairness in Machine Learning"'
    parts = [_ten_applicants(), _quiz(), _impossibility(), _adult(request.tables["adult"])]
    return Findings.of("The lectures' worked examples", source, parts, _METHOD)


def _ten_applicants() -> Part:
    X, hired = TEN_APPLICANTS.drop("hired"), TEN_APPLICANTS["hired"]
    weighted = TEN_APPLICANTS.with_columns(weight=reweighing_weights(hired, X["sex"]))
    # The example is tiny on purpose, which a model warns of.
    with warnings.catch_warnings(action="ignore", category=EvenhandWarning):
        drawn = TEN_APPLICANTS[ResamplingClassifier("sex").prepare(X, hired).rows]
    weights, sizes = [], []
    for (sex, is_hired), (weight, size) in _CELLS.items():
        cell, name = {"sex": sex, "hired": is_hired}, f"Ten applicants, {sex} {'hired' if is_hired else 'not hired'}"
        ours = weighted.filter(**cell)["weight"].unique().item()
        weights.append(Figure(_STUDY, f"{name}, weight", weight, ours, EXACT).against("uncorrected", 1))
        figure = Figure(_STUDY, f"{name}, sample size", size, drawn.filter(**cell).height, EXACT)
        sizes.append(figure.against("uncorrected", TEN_APPLICANTS.filter(**cell).height))
    text = "Four of five men and two of five women were hired. Both methods give each group the overall rate of 60%."
    table = figure_table("Weights and sample sizes", weights + sizes)
    return Part(weights + sizes, Section("Reweighing and resampling", [Paragraph(text), table]))


def _quiz() -> Part:
    # One qualified applicant looks like the 98 unqualified of their group, who are too many to accept.
    people = [
        ("A=0", 1, True, 58),
        ("A=0", 0, False, 42),
        ("A=1", 1, True, 1),
        ("A=1", 0, True, 1),
        ("A=1", 0, False, 98),
    ]
    found, plain = (best_rule(counts_table(people), constraint="equal_opportunity", tolerance=t)[1] for t in (0, 1))
    figures = [
        Figure(_STUDY, f"Quiz, {group}, offers", offers, found.group(group).selected, tolerance).against(
            "uncorrected", plain.group(group).selected
        )
        for group, offers, tolerance in (("A=0", 29, EXACT), ("A=1", 1, None))
    ]
    text = (
        "Of 100 applicants in each group, 58 and 2 are qualified. Thirty offers under equal opportunity leave the "
        "groups as far apart as they began."
    )
    footnote = (
        f"The slides print no answer. This is the only one in which every offer goes to someone qualified. {_UNMOVED}"
    )
    table = figure_table("Offers", figures, footnote)
    return Part(figures, Section("The equal-opportunity quiz", [Paragraph(text), table]))


def _impossibility() -> Part:
    people = [("A=0", 1, True, 3), ("A=0", 0, False, 4)]
    people += [("A=1", 1, True, 2), ("A=1", 1, False, 1), ("A=1", 0, False, 1)]
    # The example is tiny on purpose, which a model warns of.
    with warnings.catch_warnings(action="ignore", category=EvenhandWarning):
        model, found = best_rule(counts_table(people), constraint="equalized_odds", tolerance=0, false_negative_cost=5)
        _, plain = best_rule(counts_table(people), constraint="equalized_odds", tolerance=1)
    figures = [
        Figure(
            _STUDY,
            f"Impossibility, {group.label}, {rate}",
            published,
            defined(group.rates[rate]),
            EXACT if (group.label, rate) in _MOVED else None,
        ).against("uncorrected", defined(trivial.rates[rate]))
        for rate, values in _EQUALIZED.items()
        for group, trivial, published in zip(found.groups, plain.groups, values, strict=True)
    ]
    text = (
        "One group has 3 positives and 4 negatives, and the other 2 and 2. Once their error rates are equal, a "
        "positive decision means less in the first."
    )
    exhibit = Exhibit(hull_chart(model.rule_), figure_table("Rates under equalized odds", figures, _UNMOVED))
    return Part(figures, Section("Equalized odds against predictive parity", [Paragraph(text), exhibit]))


def _adult(adult: pl.DataFrame) -> Part:
    X, is_high = adult.drop("fnlwgt", "split", "income"), adult["income"] == ">50K"
    is_train = adult["split"] == "train"
    model = UnawareClassifier("sex", estimator="logistic").fit(X.filter(is_train), is_high.filter(is_train))
    labels = audited(X["sex"], is_high, is_high)
    men, women = (defined(labels.group(sex).rates["base_rate"]) for sex in ("Male", "Female"))
    unseen = X.filter(~is_train)
    decisions = audited(unseen["sex"], is_high.filter(~is_train), model.predict(unseen))
    overall, trained = float(is_high.to_numpy().mean()), 1 / defined(decisions.gaps["impact_ratio"])
    figures = [
        Figure(_STUDY, "Adult, Male, base_rate", 0.30, men, 0.005).against("constant", overall),
        Figure(_STUDY, "Adult, Female, base_rate", 0.11, women, 0.005).against("constant", overall),
        Figure(_STUDY, "Adult, skew of the labels", 3, men / women, 0.5).against("constant", 1),
        Figure(_STUDY, "Adult, skew after training", 5, trained),
    ]
    text = (
        "The slides say that training raises the skew, men's rate of high income over women's, from 3 to 5. That is "
        "not reproduced, and is no target: they name no model. Ours is a logistic regression without the attribute, "
        "on the publisher's test rows."
    )
    table = figure_table("High income by sex", figures, "The constant gives everyone the overall rate.")
    return Part(figures, Section("Skew on Adult", [table, Paragraph(text)]))
