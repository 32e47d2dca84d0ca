"""What `audit_individuals` returns."""

import re
from dataclasses import dataclass, field

import polars as pl

from evenhand.core import counted, joined, listing
from evenhand.metrics import Estimate
from evenhand.report import Block, Cell, Document, DotPanel, Interval, Number, RecordResult, Table, tidy_frame


@dataclass(frozen=True)
class GroupConsistency:
    """The people of one group, compared with their neighbours of any group."""

    group: str
    n: int
    consistency: Estimate
    violating_people: int


@dataclass(frozen=True)
class Pair:
    """Two people, the higher probability first. ``rows`` count from 0, and ``excess`` is their gap beyond the bound."""

    rows: list[int]
    groups: list[str | None]
    chances: list[float]
    distance: float
    excess: float
    differences: dict[str, list[str | None]]


@dataclass(frozen=True, repr=False, kw_only=True)
class IndividualResult(RecordResult):
    """Whether similar people are treated alike: the result of `audit_individuals`.

    Attributes
    ----------
    consistency : Estimate
        1 minus the mean gap between a person's decision and the mean of their neighbours'.
    consistency_by_chance : float or None
        What the same decisions would give if they were assigned at random.
    groups : list of GroupConsistency
        The figures of each group.
    lipschitz : float
        The constant by which distances were multiplied to give the bound.
    least_lipschitz : float or None
        The least constant that every pair meets, or None if none is large enough.
    violating_people : int
        How many people are in a pair beyond the bound.
    pairs : list of Pair
        The worst pairs.
    people : polars.DataFrame
        Each person's ``row``, ``chance``, ``disagreement``, worst ``partner`` and ``excess``.
    compared : list of str
        The columns that make up the distance.
    n : int
        How many people were compared: the rows, or the sum of their weights.
    n_neighbors : int
        How many neighbours each person was compared with.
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

    columns: list[str]
    n: int
    compared: list[str]
    n_neighbors: int
    consistency: Estimate
    consistency_by_chance: float | None
    groups: list[GroupConsistency]
    lipschitz: float
    least_lipschitz: float | None
    violating_people: int
    pairs: list[Pair]
    people: pl.DataFrame = field(repr=False)

    def to_frame(self) -> pl.DataFrame:
        """Each group's consistency. Each person's figures are in ``people``.

        Returns
        -------
        polars.DataFrame
            A row for each ``group``: its ``n`` people, its ``consistency`` from ``consistency_low`` to
            ``consistency_high``, and its ``violating_people``. Without groups, there is one row for everyone, whose
            ``group`` is null.
        """
        records = [vars(group) for group in self.groups] or [{**vars(self), "group": None}]
        return tidy_frame(records, group=str, n=int, consistency=Estimate, violating_people=int)

    def _brief(self) -> str:
        return f"consistency {Interval(self.consistency, 'percent')}, {counted(self.people.height, 'row')}"

    def summary(self) -> Document:
        subtitle = f"{counted(self.n, 'person', 'people')}, compared by {listing(self.compared)}."
        sections = {"Neighbours": self._neighbors(), "The Lipschitz condition": self._pairs()}
        return self._document("Individual fairness", subtitle, self._findings(), sections)

    def _findings(self) -> list[str]:
        bound = "their distance" if self.lipschitz == 1 else f"{Number(self.lipschitz, 'score')} times their distance"
        consistency = self._stated(self.consistency, "percent")
        findings = [f"Consistency with the {counted(self.n_neighbors, 'nearest neighbour')} is {consistency}."]
        if (at_random := self.consistency_by_chance) is not None:
            findings[0] += f" The same decisions assigned at random would give {Number(at_random, 'percent')}."
        if n := self.violating_people:
            findings.append(
                f"{n:,} of {self.n:,} people are in a pair whose probabilities differ by more than {bound}."
            )
        else:
            findings.append(f"No two people's probabilities differ by more than {bound}.")
        if self.least_lipschitz is not None:
            findings.append(f"The least constant that every pair meets is {Number(self.least_lipschitz, 'score')}.")
        return findings

    def _neighbors(self) -> list[Block]:
        groups = [GroupConsistency("Everyone", self.n, self.consistency, self.violating_people), *self.groups]
        rows: list[list[Cell]] = [
            [g.group, Number(g.n, "count"), Interval(g.consistency, "percent"), Number(g.violating_people, "count")]
            for g in groups
        ]
        panel = DotPanel("Consistency", [g.consistency for g in groups], rule=self.consistency_by_chance)
        footnote = "" if panel.rule is None else f"Random decisions would give {Number(panel.rule, 'percent')}."
        header = ["Group", "People", "Consistency", "Beyond the bound"]
        return [Table("Agreement with neighbours", header, rows, footnote).with_dots([panel])]

    def _pairs(self) -> list[Block]:
        rows: list[list[Cell]] = []
        for pair in self.pairs:
            who = (f"{row} ({group})" if group else str(row) for row, group in zip(pair.rows, pair.groups, strict=True))
            differences = [f"{name} {_shown(a)} against {_shown(b)}" for name, (a, b) in pair.differences.items()]
            numbers = [Number(value) for value in (*pair.chances, pair.distance, pair.excess)]
            rows.append([" and ".join(who), *numbers, joined(differences, 4) or "nothing"])
        header = ["Rows", "Higher score", "Lower score", "Distance", "Excess", "They differ in"]
        return [Table("The worst pairs", header, rows, "Rows count from 0. Nobody is listed twice.")] if rows else []

    def _assumptions(self) -> list[str]:
        return [
            "Every figure rests on the distance. Choosing it is a judgement about what should matter, and a column "
            "that stands in for the attribute makes people of different groups look unlike.",
            "Consistency is 1 minus the mean gap between a person's decision and the mean of their neighbours'. Nobody "
            "is their own neighbour, nor that of anyone in their cluster, and people who tie for the last place share "
            "it. Its interval is Wilson's at half the effective number of people, for samples of this size.",
            "The Lipschitz figures cover every pair of these rows exactly, so they have no interval. More rows would "
            "hold more pairs, and so more violations.",
            "Treating similar people alike does not make groups fare alike, nor the treatment right.",
        ]


def _shown(value: str | None) -> str:
    """A long fraction to six digits. The JSON has it whole."""
    return f"{float(value):.6g}" if value and re.fullmatch(r"-?\d{1,3}\.\d{7,}", value) else value or "missing"
