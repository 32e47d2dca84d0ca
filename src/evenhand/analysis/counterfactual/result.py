"""What `audit_counterfactual` and `flip_test` return."""

from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from evenhand.analysis.counterfactual.fit_report import fit_blocks
from evenhand.core import counted, joined, listing, quoted
from evenhand.data import Rows
from evenhand.metrics import Estimate
from evenhand.models import ResidualCheck
from evenhand.report import Block, Cell, Document, DotPanel, Interval, Number, RecordResult, Style, Table, tidy_frame

_MOST_ROWS_SHOWN = 30
#: The notes that the findings lead with.
_DOUBTS = ("model_does_not_fit", "circular")


@dataclass(frozen=True)
class Effect:
    """One intervention on one group: the shares who gain and lose a positive decision, and the score's mean change."""

    group: str
    to: str
    n: float
    gained: Estimate
    lost: Estimate
    change: Estimate
    absolute_change: Estimate


@dataclass(frozen=True)
class Person:
    """``changed`` is the chance that the decision would differ, and ``change`` is what the score would gain."""

    row: int
    group: str
    to: str
    decision: bool | None
    changed: float | None
    score: float
    change: float


@dataclass(frozen=True, repr=False, kw_only=True)
class CounterfactualResult(RecordResult):
    """What would change if people were of another group: the result of `audit_counterfactual` and `flip_test`.

    Attributes
    ----------
    kind : {"counterfactual", "flip"}
        ``"flip"`` if no other column was recomputed.
    changed : Estimate
        The share whose decision differs under some intervention. It is undefined where there are only scores.
        Its bounds are 0 and 1 if the causal model does not fit.
    fits : bool or None
        Whether every one of the ``checks`` passed. If not, the figures clear nothing, and the intervals in ``effects``
        are of the sampling error alone. It is None if nothing was recomputed.
    forms : dict
        For each recomputed node, what its form adds to a linear or logistic regression.
    checks : list of ResidualCheck
        The tests of each such node's residuals against its parents and the group, the worst first.
    hidden : str or None
        The graph's hidden trait.
    effects : list of Effect
        The effect of each intervention on each group.
    most_affected : list of Person
        The people whose decision or score would change most.
    people : polars.DataFrame
        The same figures for everyone.
    outcome : str or None
        The column whose change was measured, where that was not a model's answer.
    intervened : list of str
        The columns that were set.
    recomputed : list of str
        The columns that followed from them.
    edges : list of list of str
        The graph, as pairs of cause and effect.
    n : float
        How many people were judged: the rows, or the sum of their weights.
    columns : list of str
        The sensitive columns.
    confidence : float
        The level of the intervals.
    rows : Rows
        How many rows were ``read`` and ``used``, and how many were ``excluded`` for each reason.
    notes : list of Note
        The clean-ups and caveats, each with a ``code`` and a ``text``.
    provenance : Provenance
        The inputs' checksums, the settings and the version.
    """

    kind: Literal["counterfactual", "flip"]
    columns: list[str]
    n: float
    rows: Rows
    outcome: str | None
    intervened: list[str]
    recomputed: list[str]
    edges: list[list[str]]
    changed: Estimate
    effects: list[Effect]
    most_affected: list[Person]
    people: pl.DataFrame = field(repr=False)
    hidden: str | None = None
    fits: bool | None = None
    forms: dict[str, list[str]] = field(default_factory=dict)
    checks: list[ResidualCheck] = field(default_factory=list)
    _positive: object = field(default=None, repr=False)

    @property
    def _doubts(self) -> list[str]:
        return [note.text for note in self.notes if note.code in _DOUBTS]

    def _shown(self, estimate: Estimate) -> Estimate:
        """An interval that leaves out the greater doubt would reassure, so it is not shown."""
        return Estimate(estimate.value) if self._doubts else estimate

    @property
    def _decides(self) -> bool:
        return self.changed.value is not None

    @property
    def _style(self) -> Style:
        return "decimal" if self._decides else "score"

    def to_frame(self) -> pl.DataFrame:
        """The effect of each intervention on each group.

        Returns
        -------
        polars.DataFrame
            A row for each of ``effects``: the ``group``, what it is set ``to``, its ``n`` people, and ``gained``,
            ``lost``, ``change`` and ``absolute_change``. An estimate ``x`` has its interval in ``x_low`` and
            ``x_high``.
        """
        estimates = dict.fromkeys(("gained", "lost", "change", "absolute_change"), Estimate)
        return tidy_frame(map(vars, self.effects), group=str, to=str, n=float, **estimates)

    def _brief(self) -> str:
        share = Interval(self._shown(self.changed), "percent")
        found = f"the decision changes for {share}" if self._decides else "scores only"
        if self._doubts:
            found = "the causal model does not fit" if self.fits is False else f"circular, {found}"
        return f"{self.kind} test, {found}, {counted(self.rows.used, 'row')}"

    def summary(self) -> Document:
        title = "Flip test: direct use only" if self.kind == "flip" else "Counterfactual fairness"
        then = f"recomputing {listing(self.recomputed)}" if self.recomputed else "nothing else"
        subtitle = f"{counted(self.n, 'person', 'people')}, changing {listing(self.intervened)} and {then}."
        figures = {"By group": self._by_group(), "By person": self._by_person()}
        fit = {"Fit of the causal model": fit_blocks(self.forms, self.checks)}
        sections = fit | figures if self.fits is False else figures | fit
        return self._document(title, subtitle, self._findings(), sections)

    def _findings(self) -> list[str]:
        if self._doubts:
            return [
                *self._doubts,
                *(f"If the causal model were right, {text[0].lower()}{text[1:]}" for text in self._figures()),
            ]
        passed = "The tests of the residuals found no misfit. They can miss a slight one, and cannot confirm the graph."
        return [*self._figures(), *([passed] if self.fits else [])]

    def _figures(self) -> list[str]:
        what = "The decision" if self.outcome is None else quoted(self.outcome)
        share = self._stated(self._shown(self.changed), "percent")
        findings = [f"{what} would be different for {share} of the people."] if self._decides else []
        if not self.most_affected:
            return [*findings, "Nobody's score would change."]
        most = max(self.effects, key=lambda effect: abs(effect.change.value or 0))
        score = "score" if self.outcome is None else f"value of {what}"
        change = self._stated(self._shown(most.change), self._style)
        findings.append(f"The mean {score} moves most for {quoted(most.group)} set to {quoted(most.to)}: by {change}.")
        return findings

    def _by_group(self) -> list[Block]:
        ranked = sorted(self.effects, key=lambda effect: -(effect.absolute_change.low or 0))
        shown = [effect for effect in self.effects if effect in ranked[:_MOST_ROWS_SHOWN]]
        columns: dict[str, list[Cell]] = {"Change": [f"{e.group} → {e.to}" for e in shown]}
        columns["People"] = [Number(e.n, "count") for e in shown]

        def of(part: str) -> list[Estimate]:
            return [self._shown(getattr(effect, part)) for effect in shown]

        shares = {"Gain": of("gained"), "Lose": of("lost")} if self._decides else {}
        means = {"Mean change": of("change"), "Mean size of change": of("absolute_change")}
        for title, figures in (shares | means).items():
            columns[title] = [Interval(each, "percent" if title in shares else self._style) for each in figures]
        proviso = ", if the model were right" if self._doubts else ""
        panels = [
            DotPanel(f"{title}{proviso}", figures, percent=self._decides, from_zero=title != "Mean change")
            for title, figures in (shares or means).items()
        ]
        named = "" if self._positive is None else f", {quoted(self._positive)},"
        meaning = f"Gain and lose are shares of the group whose positive decision{named} would come or go"
        footnote = f"{meaning}, whether it helps or harms. " if shares else ""
        if len(shown) < len(self.effects):
            footnote += f"These are the {len(shown)} largest of {len(self.effects)} effects."
        # The chart would cut a long label in the middle, where the arrow is.
        ticks = [" → ".join(n if len(n) <= 15 else f"{n[:7]}…{n[-7:]}" for n in (e.group, e.to)) for e in shown]
        title = "What would change, if the causal model were right" if self._doubts else "What would change"
        return [Table.of(title, columns, footnote).with_dots(panels, 6.5, ticks, self._decides)]

    def _by_person(self) -> list[Block]:
        people = self.most_affected
        columns: dict[str, list[Cell]] = {
            "Row": [str(person.row) for person in people],
            "Change": [f"{person.group} → {person.to}" for person in people],
            "Score": [Number(person.score, self._style) for person in people],
            "Would be": [Number(person.score + person.change, self._style) for person in people],
        }
        if self._decides:
            columns["Chance of another decision"] = [Number(person.changed, "percent") for person in people]
        footnote = "Rows count from 0. A person's figures take the fit as true."
        return [Table.of("The most affected", columns, footnote)] if people else []

    def _assumptions(self) -> list[str]:
        if self.kind == "flip":
            return [
                "The named columns were changed and every other was kept, so this shows whether the model reads them.",
                "It cannot show counterfactual fairness: in life, the attribute changes other columns too.",
            ]
        edges = joined((" → ".join(edge) for edge in self.edges), 100)
        but = "" if self.hidden is None else f" but {quoted(self.hidden)}, a normal trait that is drawn for each person"
        return [
            f"The graph is taken as true, with no hidden common cause{but}: {edges}. "
            "The data cannot confirm it, and another graph gives other figures.",
            "In a number, a person keeps their rank among those with the same parents. The data cannot confirm that.",
            "Each node's form is chosen by four-fold cross-validation. Its residuals are tested against each parent, "
            "the group, and each pair of those.",
            "A category follows the Gumbel-max rule. Other rules fit the data as well, and would move other people.",
            "The intervals come from reweighting the people, or whole clusters, and fitting the graph again. They "
            "leave out doubt about the graph, the choice of forms and the model of any hidden trait.",
        ]
