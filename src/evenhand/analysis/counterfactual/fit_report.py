"""The section of a report that shows each node's form, and how its residuals fared."""

from collections.abc import Mapping, Sequence

from evenhand.core import quoted
from evenhand.models import ResidualCheck
from evenhand.report import Block, Bullets, Cell, DotPanel, LoneChart, Number, Table, dot_chart

_MOST_CHECKS_SHOWN, _MOST_CHARTS, _MOST_CELLS = 20, 4, 16


def fit_blocks(forms: Mapping[str, Sequence[str]], checks: Sequence[ResidualCheck]) -> list[Block]:
    if not checks:
        return []
    columns: dict[str, list[Cell]] = {
        "Node": [check.node for check in checks],
        "Against": [_against(check) for check in checks],
        "Worst in": [check.aspect for check in checks],
        "Where": [check.where for check in checks],
        "Gap": [Number(round(100 * check.gap, 1) + 0.0, "amount") for check in checks],
        "p": [Number(check.p_value, "p") for check in checks],
        "Misfit": ["found" if check.fails else "not found" for check in checks],
    }
    footnote = (
        "If a node's form is right, its residuals are alike everywhere. A gap is in percentage points, of the "
        "residuals' ranks or of a category's share. A misfit is a gap over 1 whose p, by Holm's method, is under 0.05."
    )
    worst: dict[str, ResidualCheck] = {}
    for check in checks:
        worst.setdefault(check.node, check)
    described = [f"{quoted(node)}: {', '.join(form) or 'linear'}" for node, form in forms.items()]
    return [
        Bullets(described, "The form of each node"),
        Table.of("Tests of the residuals", columns, footnote, _MOST_CHECKS_SHOWN),
        *map(_chart, list(worst.values())[:_MOST_CHARTS]),
    ]


def _against(check: ResidualCheck) -> str:
    return " and ".join(check.against) or "held-out rows"


def _chart(check: ResidualCheck) -> LoneChart:
    """Where there are many cells, those that are most surely off."""
    ranked = sorted(check.cells, key=lambda cell: -max(cell.gap.low or 0, -(cell.gap.high or 0)))
    cells = [cell for cell in check.cells if cell in ranked[:_MOST_CELLS]]
    heading = f"{check.node} by {_against(check)}: gap in {check.aspect}"
    panel = DotPanel(heading, [cell.gap for cell in cells], rule=0, from_zero=False)
    title = f"Residuals of {check.node}, by {_against(check)}"
    caption = f"The worst test of {quoted(check.node)}. If its form is right, most of the intervals cross the line."
    return LoneChart(dot_chart(title, [cell.name for cell in cells], [panel], 6.5), caption)
