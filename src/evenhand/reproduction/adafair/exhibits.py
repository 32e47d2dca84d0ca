"""The paper's three figures, each beside its table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evenhand.core import joined
from evenhand.report import Cell, DotPanel, Exhibit, Line, LinePanel, Number, Table
from evenhand.reproduction.adafair.experiment import MEASURES, Runs, Trial
from evenhand.reproduction.adafair.methods import ADAFAIR, BY_C, NO_CUMUL, PUBLISHED_MEASURES, PaperMethod
from evenhand.reproduction.adafair.tasks import Task
from evenhand.reproduction.exhibits import spread
from evenhand.reproduction.measuring import N_SPLITS

_GROUP_RATES = ("tpr_protected", "tpr_other", "tnr_protected", "tnr_other")
_BY_C_MEASURES = (*PUBLISHED_MEASURES, "tpr", "tnr")


class Row(NamedTuple):
    label: str
    task: Task
    method: PaperMethod
    runs: Runs


def rows_by_method(trial: Trial, *methods: PaperMethod) -> list[Row]:
    return [Row(method.name, trial.task, method, runs) for method, runs in trial.among(*methods)]


def rows_by_data(trials: Sequence[Trial], *methods: PaperMethod) -> list[Row]:
    rows = [row for trial in trials for row in rows_by_method(trial, *methods)]
    return [row._replace(label=f"{row.task.name}: {row.label}") for row in rows]


def comparison(title: str, rows: Sequence[Row], measures: Sequence[str] = PUBLISHED_MEASURES) -> Exhibit:
    """Each row's mean and range over the splits, with the paper's figure if it has one for most rows."""
    header, panels = ["Method"], []
    columns: list[list[Cell]] = [[row.label for row in rows]]
    for measure in measures:
        dots = [spread(row.runs.values(measure).tolist()) for row in rows]
        published = [row.method.published_value(row.task, measure) for row in rows]
        panels.append(DotPanel(MEASURES[measure], dots, percent=False, limits=published))
        header.append(MEASURES[measure])
        columns.append([Number(dot.value) for dot in dots])
        if 2 * published.count(None) < len(rows):
            header.append("paper")
            columns.append(["none" if figure is None else Number(figure) for figure in published])
    fewer = [f"{row.label} {len(row.runs)}" for row in rows if len(row.runs) < N_SPLITS]
    footnote = f"Splits: {', '.join(fewer)}, the rest {N_SPLITS}." if fewer else ""
    if charted := [
        f"{MEASURES[measure]} {Number(value)} for {row.label}"
        for row in rows
        for measure, value in row.method.charted.get(row.task.name, {}).items()
        if measure in measures
    ]:
        footnote += " AdaFair's figures are from the authors' logs, which are the target."
        footnote += f" Their chart has {joined(charted, len(charted))}."
    return Table(title, header, list(zip(*columns, strict=True)), footnote.strip()).with_dots(panels, 7.5)


def group_rates(task: Task, rows: Sequence[Row]) -> Exhibit:
    exhibit = comparison(f"{task.name}: each group's rates (protected: {task.protected})", rows, _GROUP_RATES)

    def draw_on_one_scale(figure: Any) -> None:
        exhibit.chart.draw(figure)
        for axes in figure.axes:
            axes.set_xlim(0, 1.05)

    return replace(exhibit, chart=replace(exhibit.chart, draw=draw_on_one_scale))


def stability(trials: Sequence[Trial]) -> Exhibit:
    """How the gap moves from round to round, and from split to split."""
    title = "How steady Eq.Odds is"
    panels = []
    cells: list[list[Cell]] = []
    for trial in trials:
        lines = []
        for row in rows_by_data([trial], ADAFAIR, NO_CUMUL):
            by_round, by_split = np.asarray(row.runs.gap_by_round), row.runs.values("equalized_odds_sum")
            lines.append(Line(row.method.name, range(1, len(by_round) + 1), by_round.tolist()))
            figures = (by_split.min(), by_split.max(), by_split.std(ddof=1), np.abs(np.diff(by_round)).mean())
            cells.append([row.label, *(Number(float(figure)) for figure in figures)])
        panels.append(LinePanel(f"{trial.task.name}: Eq.Odds by round", "Round", lines))
    header = ["Method", "Lowest split", "Highest split", "Standard deviation", "Mean change in a round"]
    footnote = "The chart and the last column are of the ensemble so far, on the training rows of the first split."
    return Table(title, header, cells, footnote).with_lines(panels, 7.5)


def effect_of_c(trials: Sequence[Trial]) -> Exhibit:
    title = "AdaFair by c"
    panels = []
    cells: list[list[Cell]] = []
    for trial in trials:
        means = {name: [runs.mean(name) for _, runs in trial.among(*BY_C.values())] for name in _BY_C_MEASURES}
        lines = [Line(MEASURES[name], list(BY_C), values) for name, values in means.items()]
        panels.append(LinePanel(trial.task.name, "c", lines))
        for c, *values in zip(BY_C, *means.values(), strict=True):
            cells.append([f"{trial.task.name}, c = {c:g}", *map(Number, values)])
    return Table(title, ["Setting", *(MEASURES[name] for name in means)], cells).with_lines(panels, 7.5)
