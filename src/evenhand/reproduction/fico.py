"""What each criterion costs a lender, on FICO's scores (Hardt, Price and Srebro 2016)."""

from typing import Any

import polars as pl

from evenhand.auditing import Attribute
from evenhand.models import ThresholdClassifier, hull_chart
from evenhand.report import Cell, Dot, DotPanel, Exhibit, Number, Section, Table
from evenhand.reproduction.exhibits import figure_exhibit
from evenhand.reproduction.findings import Figure, Findings, Part, Request
from evenhand.reproduction.measuring import best_rule, counts_table

# A loan breaks even at this chance of repayment.
_BREAK_EVEN = 0.82
_PUBLISHED = {"Race-blind": 0.993, "Equal opportunity": 0.928, "Equalized odds": 0.802, "Demographic parity": 0.698}
_CONSTRAINTS = {
    "Equal opportunity": "equal_opportunity",
    "Equalized odds": "equalized_odds",
    "Demographic parity": "demographic_parity",
}
# Race-blind lending loses under a point, so a tolerance of one would pass a rule that corrects nothing.
_TOLERANCES = dict.fromkeys(_PUBLISHED, 0.01) | {"Race-blind": 0.005}
_METHOD = (
    f"A loan is worth its chance of repayment less {_BREAK_EVEN}. The data are the Federal Reserve's tables of "
    "TransRisk scores and defaults in four groups.",
    "Each rule is the optimum of ThresholdClassifier with the criterion met exactly, and its profit is the expected "
    "one on the same tables. The maximum has a free cut-off for each group, and the race-blind rule has one for all.",
    "The published shares are taken from a quotation of the paper. Ours must be within one point, or half a point "
    "for the race-blind rule. The uncorrected rule is the maximum.",
)


def run(request: Request) -> Findings:
    scores = request.tables["fico"].select("race", "score", "people", "default_rate")
    table = counts_table(
        [
            (race, score, repays, people * share)
            for race, score, people, defaults in scores.rows()
            for repays, share in ((True, 1 - defaults), (False, defaults))
        ]
    )
    # A rule cannot tell apart two groups that each hold half of every cell, so it gives them one cut-off.
    blind = pl.concat(table.with_columns(group=pl.lit(half), people=pl.col("people") / 2) for half in "ab")
    rules = {"Maximum profit": _lender(table, tolerance=1)}
    rules |= {name: _lender(table, constraint=constraint, tolerance=0) for name, constraint in _CONSTRAINTS.items()}
    audits = {name: found for name, (_, found) in rules.items()}
    profits = {
        name: _profit(found) for name, found in (audits | {"Race-blind": _lender(blind, tolerance=1)[1]}).items()
    }
    shares = {name: profits[name] / profits["Maximum profit"] for name in (*_PUBLISHED, "Maximum profit")}

    figures = [
        Figure("fico", f"{name}, share of profit", _PUBLISHED[name], share, _TOLERANCES[name]).against(
            "uncorrected", shares["Maximum profit"]
        )
        for name, share in shares.items()
        if name in _PUBLISHED
    ]
    title = "Share of the maximum profit"
    panel = DotPanel(title, [Dot(each.ours) for each in figures], limits=list(_PUBLISHED.values()))
    key = "In the chart, an upright bar is the published figure."
    profit = figure_exhibit(title, figures, [panel], _PUBLISHED, key)
    rates = Exhibit(hull_chart(rules["Equal opportunity"][0].rule_), _loans(audits))
    parts = [Part(figures, Section("Profit", [profit])), Part([], Section("Who gets a loan", [rates]))]
    source = 'M. Hardt, E. Price and N. Srebro, "Equality of opportunity in supervised learning", NeurIPS 2016'
    return Findings.of("The cost of fair lending on FICO, reproduced", source, parts, _METHOD)


def _lender(table: pl.DataFrame, **settings: Any) -> tuple[ThresholdClassifier, Attribute]:
    return best_rule(table, false_positive_cost=_BREAK_EVEN, false_negative_cost=1 - _BREAK_EVEN, **settings)


def _profit(found: Attribute) -> float:
    return sum((group.counts or {})["tp"] - _BREAK_EVEN * group.selected for group in found.groups)


def _loans(audits: dict[str, Attribute]) -> Table:
    rows: list[list[Cell]] = [
        [name, *(Number(group.rates["true_positive_rate"].value, "percent") for group in found.groups)]
        for name, found in audits.items()
    ]
    groups = [group.label for group in audits["Maximum profit"].groups]
    return Table("Loans among those who would repay", ["Rule", *groups], rows)
