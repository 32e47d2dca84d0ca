"""ProPublica's tables of COMPAS's errors by race (Larson, Mattu, Kirchner and Angwin 2016)."""

import polars as pl

from evenhand.auditing import Group, audit
from evenhand.metrics import RATES
from evenhand.report import Cell, DotPanel, Interval, Paragraph, Section, Table
from evenhand.reproduction.exhibits import figure_exhibit, figure_table
from evenhand.reproduction.findings import EXACT, Figure, Findings, Part, Request
from evenhand.reproduction.measuring import defined

_STUDY = "compas"
_COUNTS = {
    "African-American": {"tn": 990, "fp": 805, "fn": 532, "tp": 1369},
    "Caucasian": {"tn": 1139, "fp": 349, "fn": 461, "tp": 505},
}
_ERROR_RATES = {
    "false_positive_rate": {"African-American": 0.4485, "Caucasian": 0.2345},
    "false_negative_rate": {"African-American": 0.2799, "Caucasian": 0.4772},
}
_HALF_A_DIGIT = 0.00005
_METHOD = (
    "One audit of all 7,214 defendants. A decile score of 5 or more is a flag, and the outcome is re-arrest within two "
    "years, which is not the same as offending.",
    "Counts must be equal, and rates must agree to the digits that were printed. The constant model flags nobody.",
    "In the charts, a line is the 95% interval and an upright bar is the published figure.",
)


def screened_defendants(compas: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The rows and features on which Zafar et al. and AdaFair train, and who was re-arrested."""
    table = compas.filter(
        pl.col("days_b_screening_arrest").is_between(-30, 30),
        pl.col("is_recid") != -1,
        pl.col("c_charge_degree") != "O",
        pl.col("score_text") != "N/A",
        pl.col("race").is_in(list(_COUNTS)),
    )
    return table.select("age_cat", "race", "sex", "priors_count", "c_charge_degree"), table["two_year_recid"] == 1


def run(request: Request) -> Findings:
    defendants = request.tables["compas"]
    groups, constant = _flagged(defendants), _flagged(defendants.with_columns(decile_score=pl.lit(1)))
    source = 'J. Larson, S. Mattu, L. Kirchner and J. Angwin, "How We Analyzed the COMPAS Recidivism Algorithm", 2016'
    parts = [_errors(groups, constant), _meaning(groups)]
    return Findings.of("ProPublica's COMPAS tables, reproduced", source, parts, _METHOD)


def _flagged(defendants: pl.DataFrame) -> list[Group]:
    result = audit(defendants, "race", score="decile_score", threshold=5, outcome="two_year_recid", adverse=True)
    return [result.attribute("race").group(race) for race in _COUNTS]


def _errors(groups: list[Group], constant: list[Group]) -> Part:
    rates = [
        Figure(
            _STUDY, f"{group.label}, {rate}", published[group.label], defined(group.rates[rate]), _HALF_A_DIGIT
        ).against("constant", defined(trivial.rates[rate]))
        for rate, published in _ERROR_RATES.items()
        for group, trivial in zip(groups, constant, strict=True)
    ]
    counts = [
        Figure(_STUDY, f"{group.label}, {cell}", published, (group.counts or {})[cell], EXACT).against(
            "constant", (trivial.counts or {})[cell]
        )
        for group, trivial in zip(groups, constant, strict=True)
        for cell, published in _COUNTS[group.label].items()
    ]
    panels = [_panel(groups, rate) for rate in _ERROR_RATES]
    exhibit = figure_exhibit("Error rates", rates, panels, _COUNTS)
    key = "tn and fp were not re-arrested, and fn and tp were. fp and tp were flagged."
    return Part(rates + counts, Section("Errors by race", [exhibit, figure_table("Counts", counts, key)]))


def _meaning(groups: list[Group]) -> Part:
    title, names = "Predictive values", ("base_rate", "positive_predictive_value", "negative_predictive_value")
    rows: list[list[Cell]] = [[g.label, *(Interval(g.rates[name], "percent") for name in names)] for g in groups]
    table = Table(title, ["Group", *(RATES[name].title.capitalize() for name in names)], rows)
    text = (
        "The same counts, read the other way: how often a decision is borne out. Where base rates differ, an imperfect "
        "score cannot make both these and the error rates equal."
    )
    exhibit = table.with_dots([_panel(groups, name) for name in names], 7.5)
    return Part([], Section("What a flag means", [Paragraph(text), exhibit]))


def _panel(groups: list[Group], rate: str) -> DotPanel:
    published = [_ERROR_RATES.get(rate, {}).get(group.label) for group in groups]
    return DotPanel(RATES[rate].title.capitalize(), [group.rates[rate] for group in groups], limits=published)
