"""The one record of what a table's columns mean. It decodes distinct values, whoever holds the rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np

from evenhand.core import (
    NO_VALUE,
    InputError,
    Ints,
    Note,
    argument,
    argument_name,
    as_list,
    check_choice,
    check_flag,
    column_key,
    exact_key,
    is_number,
    listing,
    quoted,
    scoped_values,
    spelling_key,
)
from evenhand.data.codebook_checks import check_one_group, checked_bins, checked_filter, checked_merges
from evenhand.data.groups import UNKNOWN, Grouping, group_values
from evenhand.data.labels import MISSING, Labels, ask_about_dashes, decode_labels, truth_of
from evenhand.data.numbers import DecimalMark, plain_number

Bins = Mapping[str, float | Sequence[float]]
Filter = Mapping[str, Any]
WeightKind = Literal["count", "survey"]
_BLANKS = ("", "-", "–", "—")


@dataclass(frozen=True, init=False, repr=False)
class Codebook:
    """What the columns of a table mean, and how their values are read.

    Every audit builds one from its arguments. A model takes one as its ``codebook``, applies it in `fit` and to
    every new row, and keeps it through `sklearn.base.clone` and `save`. Of the columns' roles, a model takes
    ``sensitive`` and ``positive`` only, where it has none of its own.

    Parameters
    ----------
    sensitive : str or list of str, default=None
        The columns of groups.
    decision : str, default=None
        The column of decisions.
    score : str, default=None
        The column of scores.
    threshold : float, default=None
        A decision is positive where ``score >= threshold``.
    outcome : str, default=None
        The column of true outcomes.
    positive : object or list, default=None
        The values that count as positive. Not needed for 0/1, true/false or yes/no.
    weight : str, default=None
        A column that says how many people each row stands for.
    others : list of str, default=None
        Further columns that divide the people, such as strata or periods.
    blank_is_negative : bool, default=False
        Whether a blank decision is negative. By default it is missing.
    missing : object, list or dict, default=None
        Values that mean unknown: a value, a list, or ``{column: values}``. A bare code such as 9 or "No" applies to
        groups only, since elsewhere it is a real value.
    merge : dict, default=None
        Values to count as another group, such as ``{"F": "Female"}`` or ``{"race": {"Alaskan": "Other"}}``.
    bins : dict, default=None
        Where to cut numeric columns into groups, such as ``{"age": [25, 40]}``. A cut belongs to the band above.
    decimal : {".", ","} or dict, default=None
        The decimal mark of numbers that are held as text, or ``{column: mark}``.
    where : dict, default=None
        Keep only the rows with these values, such as ``{"site": ["Leeds", "York"]}``.
    exclude : dict, default=None
        Leave out the rows with any of these values, such as ``{"status": "Withdrew"}``.
    keep_rows : bool, default=False
        Whether every row is a person and every value a group, even one that looks like a total or a blank.
    keep_spellings : bool, default=False
        Whether values that differ only in case or typography stay apart.
    categorical : str or list of str, default=None
        Columns whose numbers are codes and not amounts.
    cluster : str, default=None
        A column whose rows are not independent where they share a value, such as a job advert or a customer.
    person : str, default=None
        A column of IDs. Each person counts once, with a positive decision if any of their rows has one.
    weight_kind : {"count", "survey"}, default=None
        Whether a weight is how many people a row is, or how many it represents.
    survey_strata : str, default=None
        The column of a survey's strata, within which clusters are numbered. It makes the weights survey weights.
    selected : str, default=None
        In a table of counts, the column that says how many of a row's ``weight`` had a positive decision.

    Examples
    --------
    >>> import evenhand as eh
    >>> codebook = eh.Codebook(merge={"F": "Female"}, bins={"age": 40}, missing="Declined")
    >>> model = eh.FairClassifier(sensitive=["sex", "age"], codebook=codebook)
    """

    sensitive: tuple[str, ...]
    decision: str | None
    score: str | None
    threshold: float | None
    outcome: str | None
    positive: tuple[Any, ...]
    weight: str | None
    others: tuple[str, ...]
    blank_is_negative: bool
    # These two are by column, and None holds what is tied to no column.
    missing: dict[str | None, tuple[Any, ...]]
    merge: dict[str | None, dict[str, str]]
    bins: dict[str, tuple[float, ...]]
    decimal: DecimalMark | dict[str, DecimalMark] | None
    where: dict[str, tuple[Any, ...]]
    exclude: dict[str, tuple[Any, ...]]
    keep_rows: bool
    keep_spellings: bool
    categorical: tuple[str, ...]
    cluster: str | None
    person: str | None
    weight_kind: WeightKind | None
    survey_strata: str | None
    selected: str | None

    def __init__(
        self,
        sensitive: Any = None,
        *,
        decision: str | None = None,
        score: str | None = None,
        threshold: float | None = None,
        outcome: str | None = None,
        positive: Any = None,
        weight: str | None = None,
        others: Sequence[str] | None = None,
        blank_is_negative: bool = False,
        missing: Any = None,
        merge: Mapping[Any, Any] | None = None,
        bins: Bins | None = None,
        decimal: DecimalMark | Mapping[str, DecimalMark] | None = None,
        where: Filter | None = None,
        exclude: Filter | None = None,
        keep_rows: bool = False,
        keep_spellings: bool = False,
        categorical: str | Sequence[str] | None = None,
        cluster: str | None = None,
        person: str | None = None,
        weight_kind: WeightKind | None = None,
        survey_strata: str | None = None,
        selected: str | None = None,
    ) -> None:
        check_choice("weight_kind", weight_kind, (None, "count", "survey"))
        check_flag("blank_is_negative", blank_is_negative)
        check_flag("keep_rows", keep_rows)
        check_flag("keep_spellings", keep_spellings)
        for mark in decimal.values() if isinstance(decimal, Mapping) else [decimal]:
            check_choice("decimal", mark, (None, ".", ","))
        if threshold is not None and not is_number(threshold):
            raise InputError(f"{argument_name('threshold')} must be a finite number; got {threshold!r}.")
        by_column = missing if isinstance(missing, Mapping) else {None: missing}
        # A frozen dataclass can be filled in only through its __dict__.
        vars(self).update(
            sensitive=tuple(as_list(sensitive)),
            decision=decision,
            score=score,
            threshold=None if threshold is None else float(threshold),
            outcome=outcome,
            positive=tuple(as_list(positive)),
            weight=weight,
            others=tuple(as_list(others)),
            blank_is_negative=bool(blank_is_negative),
            missing={column: values for column, given in by_column.items() if (values := tuple(as_list(given)))},
            merge=checked_merges({} if merge is None else merge),
            bins=checked_bins({} if bins is None else bins),
            decimal=dict(decimal) or None if isinstance(decimal, Mapping) else decimal,
            where=checked_filter("where", where),
            exclude=checked_filter("exclude", exclude),
            keep_rows=bool(keep_rows),
            keep_spellings=bool(keep_spellings),
            categorical=tuple(as_list(categorical)),
            cluster=cluster,
            person=person,
            weight_kind=weight_kind,
            survey_strata=survey_strata,
            selected=selected,
        )
        self._check_roles()

    def __repr__(self) -> str:
        empty = vars(Codebook())
        given = (f"{name}={value!r}" for name, value in vars(self).items() if value != empty[name])
        return f"Codebook({', '.join(given)})"

    @property
    def roles(self) -> dict[str, str]:
        """The column of decisions, scores, outcomes, weights and counts, for those that there are."""
        named = {"decision": self.decision, "score": self.score, "outcome": self.outcome, "weight": self.weight}
        named["selected"] = self.selected
        return {role: column for role, column in named.items() if column is not None}

    @property
    def columns(self) -> list[str]:
        """Every column that is named."""
        return list(dict.fromkeys([*self.sensitive, *self.roles.values(), *self.others, *self.drawn_by.values()]))

    @property
    def drawn_by(self) -> dict[str, str]:
        """The columns that say how the rows were drawn. Each may play another part as well."""
        named = {"cluster": self.cluster, "person": self.person, "survey_strata": self.survey_strata}
        return {role: column for role, column in named.items() if column is not None}

    @property
    def is_survey(self) -> bool:
        """Whether a row with a weight is one respondent, and not so many people."""
        return self.weight_kind == "survey" or (self.weight_kind is None and self.survey_strata is not None)

    @property
    def has_design(self) -> bool:
        """Whether the intervals must allow for clusters, strata or survey weights."""
        return self.is_survey or self.cluster is not None or self.survey_strata is not None

    @property
    def may_have_margins(self) -> bool:
        """Whether the rows could be separate tables of counts: one for each column of groups, and one for all."""
        return self.selected is not None and len(self.sensitive) > 1

    @property
    def filtered(self) -> list[str]:
        """The columns by which rows are kept or left out."""
        return list(self.where | self.exclude)

    @property
    def key(self) -> Callable[[object], str]:
        """Equal for two spellings that count as one value."""
        return exact_key if self.keep_spellings else spelling_key

    def in_parts(self) -> Self:
        """Where a person counts once in each period or stratum, those counts are not independent."""
        return replace(self, cluster=self.cluster or self.person)

    def without_outcome(self, labels: Mapping[str, Labels]) -> Self:
        """For the same decisions. If none is positive they hide no gap, and need the outcome to be read."""
        if self.decision is not None and not labels[self.decision].positive:
            return self
        positive = () if self.decision is None else tuple(labels[self.decision].positive)
        return replace(self, outcome=None, positive=positive)

    def decimal_in(self, column: str) -> DecimalMark | None:
        if isinstance(self.decimal, dict):
            return next((mark for name, mark in self.decimal.items() if column_key(name) == column_key(column)), None)
        return self.decimal

    def check_markers(self, columns: Sequence[object]) -> None:
        """Refuse a marker for one of the table's other columns, where it would change nothing."""
        for column, value in scoped_values({None: self.missing.get(None)}, list(map(str, columns)), "missing"):
            if column is not None:
                raise InputError(
                    f"{argument_name('missing')} marks {quoted(value)} in {quoted(column)}, which is not in use, so "
                    f"no row would be left out. To leave those rows out, use {argument('exclude', {column: value})}."
                )

    def resolved(self, columns: Sequence[str] | None = None) -> Self:
        """The codebook for a table with these columns, or with its own: each marker, merge and cut tied to one."""
        grouped = [*self.sensitive, *self.others]
        missing: dict[str | None, list[Any]] = {}
        for column, value in scoped_values(self.missing, self.columns if columns is None else columns, "missing"):
            missing.setdefault(column, []).append(value)
        merge: dict[str | None, dict[str, str]] = {}
        for scope, groups in self.merge.items():
            scoped = scoped_values({scope: list(groups)}, grouped, "merge")
            for (column, value), group in zip(scoped, groups.values(), strict=True):
                check_one_group(value, group, merge.setdefault(column, {}).setdefault(value, group))
        bins: dict[Any, list[float]] = {}
        for column, edge in scoped_values(self.bins, grouped, "bins"):
            bins.setdefault(column, []).append(edge)
        codebook = replace(self, missing=missing, merge=merge, bins=bins)  # type: ignore[arg-type]
        for column in grouped:
            group_of = codebook.merges_in(column)
            for value, group in codebook._merges(column):
                for step in (value, group):
                    check_one_group(value, group, group_of.get(self.key(step), group))
        return codebook

    def extended(self, other: "Codebook") -> "Codebook":
        """The other codebook with this one's markers added, and with its merges and cuts where it has none."""
        missing = self.missing | {name: self.missing.get(name, ()) + values for name, values in other.missing.items()}
        merge = self.merge | {name: self.merge.get(name, {}) | groups for name, groups in other.merge.items()}
        own_bins = {
            name: edges for name, edges in self.bins.items() if column_key(name) not in map(column_key, other.bins)
        }
        keep_spellings = self.keep_spellings or other.keep_spellings
        return replace(other, missing=missing, merge=merge, bins=own_bins | other.bins, keep_spellings=keep_spellings)

    def missing_in(self, column: str) -> tuple[Any, ...]:
        """The values that mean unknown in a column."""
        holds_groups = column in self.sensitive or column in self.others
        bare = (value for value in self.missing.get(None, ()) if holds_groups or not _is_code(value))
        return (*bare, *self.missing.get(column, ()))

    def merges_in(self, column: str) -> dict[str, str]:
        """The group of each merged value, by its `key`."""
        return {self.key(value): group for value, group in self._merges(column)}

    def groups(self, column: str, values: Sequence[Any], sizes: Sequence[float]) -> Grouping:
        """The group of each of a column's distinct values, which so many rows hold."""
        return group_values(column, values, sizes, self.missing_in(column), self.merges_in(column), self.key)

    def bands(self, column: str, bands: Ints) -> Grouping:
        """The groups of a column with bins, given how many of its cuts each value reaches, or `UNKNOWN`."""
        names = band_names(self.bins[column])
        return Grouping(names, bands, [Note("binned", f"Cut {quoted(column)} into {listing(names)}.")])

    def labels(self, values: Mapping[str, Sequence[Any]]) -> tuple[dict[str, Labels], list[Note]]:
        """Whether each distinct value of the decision and of the outcome is positive."""
        missing = {column: self.missing_in(column) for column in values}
        labels, notes = decode_labels(values, self.positive, missing, self.keep_spellings)
        if self.outcome in labels:
            ask_about_dashes(self.outcome, values[self.outcome], labels[self.outcome], missing[self.outcome])
        if self.blank_is_negative and self.decision in labels:
            own, is_blank = labels[self.decision], [spelling_key(value) in _BLANKS for value in values[self.decision]]
            labels[self.decision] = replace(own, codes=np.where((own.codes == MISSING) & is_blank, 0, own.codes))
        return labels, notes

    def blanks(self, column: str, values: Sequence[Any]) -> Ints:
        """1 for a blank or a dash, `UNKNOWN` for any other mark of no value, and 0 for a value."""
        codes = dict.fromkeys(NO_VALUE, UNKNOWN) | dict.fromkeys(_BLANKS, 1)
        codes |= dict.fromkeys(map(spelling_key, self.missing_in(column)), UNKNOWN)
        return np.array([codes.get(spelling_key(value), 0) for value in values], np.intp)

    def about_merges(self, values: Mapping[str, Iterable[object]]) -> list[Note]:
        """Given each column's distinct values, refuse a merge that could mean two columns, and note an idle one."""
        found = {column: set(map(self.key, seen)) for column, seen in values.items()} if self.merge else {}
        idle = []
        for column, groups in self.merge.items():
            scope = self.sensitive if column is None else (column,)
            for value, group in groups.items():
                holders = [name for name in scope if self.key(value) in found.get(name, ())]
                if len(holders) > 1:
                    raise InputError(
                        f"{quoted(value)} occurs in {listing(holders)}. Say which is meant, as in "
                        f"{argument('merge', {holders[0]: {value: group}})}."
                    )
                if not holders and found.keys() >= set(scope):
                    idle.append(value)
        text = (
            f"{listing(idle)} was to be merged but never occurs as a group. Write COLUMN=VALUE=GROUP for a stratum, "
            "and name each positive decision with --positive. Bands are set by --bins alone."
        )
        return [Note("unmatched_merge", text)] if idle else []

    def about_filters(self) -> list[Note]:
        """Which people a result is about."""
        return [
            Note("filtered", f"{verb} the rows where {quoted(column)} is {' or '.join(map(quoted, values))}.")
            for verb, given in (("Kept only", self.where), ("Left out", self.exclude))
            for column, values in given.items()
        ]

    def _merges(self, column: str) -> list[tuple[str, str]]:
        """A merge that names no column is for the sensitive ones."""
        scopes = (None, column) if column in self.sensitive else (column,)
        return [pair for scope in scopes for pair in self.merge.get(scope, {}).items()]

    def _check_roles(self) -> None:
        named = [*self.sensitive, *self.roles.values()]
        for name in (*named, *self.others, *self.drawn_by.values()):
            if not isinstance(name, str | Integral):
                raise InputError(
                    f"Columns are given by name, not as a {type(name).__name__}. Add the values to the table or, for "
                    "a gap between arrays, use evenhand.metrics."
                )
        keys = [column_key(name) for name in named]
        if repeated := [name for name in named if keys.count(column_key(name)) > 1]:
            raise InputError(f"{quoted(repeated[0])} is named twice. A column can play only one part.")


def band_names(edges: Sequence[float]) -> list[str]:
    shown = [f"{edge:.15g}" for edge in edges]
    return [f"under {shown[0]}", *(f"{a} to under {b}" for a, b in pairwise(shown)), f"{shown[-1]} and over"]


def _is_code(value: object) -> bool:
    return truth_of(value) is not None or plain_number(value) is not None


def require_sensitive(codebook: Codebook) -> None:
    if not codebook.sensitive:
        raise InputError(f"Name at least one column of groups with {argument('sensitive')}.")
