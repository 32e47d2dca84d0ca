"""Published figures beside ours, as a table and as dots."""

from collections.abc import Iterable, Sequence

import numpy as np

from evenhand.report import Cell, Dot, DotPanel, Exhibit, Number, Table
from evenhand.reproduction.findings import EXACT, Figure

KEY = (
    "A dot is the mean over the splits, and its line runs from the lowest split to the highest. An upright bar is "
    "the published figure."
)


def figure_table(title: str, figures: Sequence[Figure], footnote: str = "") -> Table:
    columns: dict[str, list[Cell]] = {
        "Figure": [each.name for each in figures],
        "Published": [_number(each.published) for each in figures],
        "Ours": [_number(each.ours) for each in figures],
    }
    if any(each.low is not None for each in figures):
        columns["Splits"] = ["" if e.low is None else f"{Number(e.low)} to {Number(e.high)}" for e in figures]
    if any(each.trivial_model for each in figures):
        columns["Trivial model"] = [
            f"{_number(e.trivial)}, {e.trivial_model}" if e.trivial_model else "" for e in figures
        ]
    columns["Target"] = [_target(each) for each in figures]
    columns["Result"] = [_result(each) for each in figures]
    return Table.of(title, columns, footnote)


def figure_exhibit(
    title: str, figures: Sequence[Figure], panels: Sequence[DotPanel], rows: Iterable[str], footnote: str = ""
) -> Exhibit:
    return figure_table(title, figures, footnote).with_dots(panels, 7.5, list(rows))


def _number(value: float | None) -> Number:
    return Number(None if value is None else round(value, 4) + 0.0, "score")


def _target(figure: Figure) -> str:
    if figure.tolerance is None:
        return "none"
    if figure.better == "higher":
        return f"at least {figure.published - figure.tolerance:g}"
    if figure.better == "lower":
        return f"at most {figure.published + figure.tolerance:g}"
    return "exact" if figure.tolerance <= EXACT else f"±{np.format_float_positional(figure.tolerance)}"


def _result(figure: Figure) -> str:
    if figure.met is None:
        difference = round(figure.ours - figure.published, 3)
        return (f"{difference:+g}" if difference else "agrees") + ", over 10% off" * figure.is_far
    return "met" if figure.met else "MISSED"


def spread(values: Sequence[float]) -> Dot:
    """The mean and the range over the splits, as `KEY` says."""
    return Dot(float(np.mean(values)), min(values), max(values))
