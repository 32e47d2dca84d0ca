"""The figures of an audit. Field names are the keys of the JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from evenhand.auditing.about import About
from evenhand.auditing.controls.comparing import ControlUse
from evenhand.auditing.decisions.forms import Form
from evenhand.core import Floats, Note, spelling_key
from evenhand.data import CELLS, Codebook, GroupKey, Labels, Rows, group_label
from evenhand.metrics import Contrast, Estimate, Verdict, worst_verdict


@dataclass(frozen=True)
class Settings:
    """How counts are judged."""

    confidence: float
    adverse: bool
    has_outcome: bool
    limits: dict[str, float]
    min_group_size: float
    min_share: float
    #: Whether the rows came in clusters or from a survey, and whether a weight is a survey's.
    has_design: bool = False
    is_survey: bool = False
    #: The number of parts among which the error is shared, by Bonferroni's correction.
    n_parts: int = 1

    @property
    def level(self) -> float:
        """The confidence of one interval."""
        return self.confidence if self.n_parts == 1 else 1 - (1 - self.confidence) / self.n_parts

    @property
    def tail(self) -> float:
        """The error at each end of an interval."""
        return (1 - self.level) / 2

    def is_significant(self, p_value: float | None) -> bool:
        return p_value is not None and p_value < 1 - self.confidence


@dataclass(frozen=True)
class Comparison:
    """One group's favourable rate against a reference group's."""

    key: GroupKey
    impact_ratio: Estimate
    below_four_fifths: bool | None
    z: float
    p_value: float
    p_value_adjusted: float
    shortfall: float

    @property
    def label(self) -> str:
        return group_label(self.key)


@dataclass(frozen=True)
class Comparisons:
    """Every group, in order, against one reference. ``chosen`` says that the user named it."""

    reference: GroupKey
    chosen: bool
    groups: Sequence[Comparison]


@dataclass(frozen=True)
class AdjustedRate:
    """The positive decision against the reference, among the ``n`` people of a group who have every control.

    ``difference`` is the logit's mean marginal effect. ``explained`` splits ``raw_difference`` minus
    ``linear_difference``, which is by least squares. ``penalized`` says that the logit is Firth's.
    """

    n: float
    odds_ratio: Estimate
    difference: Estimate
    p_value: float | None
    p_value_adjusted: float | None
    raw_difference: float
    linear_difference: Estimate
    explained: dict[str, float]
    overlap: float
    penalized: bool


@dataclass(frozen=True)
class Group(Comparison):
    """One group's rates, and its comparison with the attribute's reference."""

    n: float
    selected: float
    counts: dict[str, float] | None
    rates: dict[str, Estimate]
    favorable_rate: Estimate
    small: bool
    excluded: bool
    adjusted: AdjustedRate | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class RankedGroup(Group):
    """``exposure`` is the mean of 1 / log₂(1 + place). Its corrected p-value is against the reference."""

    exposure: Estimate
    exposure_p_value: float


@dataclass(frozen=True)
class GapFigures(Estimate):
    """A gap over some groups, and the groups that set it."""

    between: list[Contrast] = field(default_factory=list)


@dataclass(frozen=True)
class GapResult(GapFigures):
    """A gap over all groups. Where a small group sets it, ``without_small_groups`` is the gap among the rest."""

    verdict: Verdict | None = None
    limit: float | None = None
    rows_needed: int | None = None
    set_by_small_group: bool = False
    without_small_groups: GapFigures | None = None


@dataclass(frozen=True)
class StratifiedGroup:
    """One group against the reference, within strata."""

    key: GroupKey
    impact_ratio_overall: Estimate
    impact_ratio: Estimate
    odds_ratio: Estimate
    p_value: float | None
    p_value_adjusted: float | None
    homogeneity_p_value: float | None
    shortfall: float
    pooling: str | None


@dataclass(frozen=True)
class Stratum:
    """People and favourable decisions in one stratum, for each group in order."""

    key: str
    n: list[float]
    favorable: list[float]


@dataclass(frozen=True)
class FailingStratum:
    """A stratum whose own ``gap`` is shown to be outside its limit, allowing for the number of strata."""

    key: str
    gap: str
    figures: GapResult


@dataclass(frozen=True)
class Stratified:
    """The Cochran-Mantel-Haenszel test over all groups, and the pooled effect for each."""

    column: str
    reference: GroupKey
    p_value: float | None
    p_value_uncorrected: float | None
    statistic: float | None
    degrees_of_freedom: int
    n_strata: int
    unknown: float
    groups: list[StratifiedGroup]
    strata: list[Stratum] | None
    failing: list[FailingStratum] = field(default_factory=list)


@dataclass(frozen=True)
class ScoreBand:
    """One group's people with scores from ``low`` to ``high``."""

    low: float | None
    high: float | None
    n: float
    share: Estimate
    mean_score: float | None
    outcome_rate: Estimate


@dataclass(frozen=True)
class GroupScores:
    key: GroupKey
    mean: float | None
    quartiles: list[float | None]
    auc: Estimate
    bands: list[ScoreBand]
    calibration_intercept: Estimate
    calibration_slope: Estimate


@dataclass(frozen=True)
class ThresholdGaps:
    threshold: float
    selection_rate: float
    gaps: dict[str, Estimate]


@dataclass(frozen=True)
class Scores:
    """``exact`` is false where nearby scores were counted together."""

    exact: bool
    groups: list[GroupScores]
    thresholds: list[ThresholdGaps]


@dataclass(frozen=True)
class Attribute:
    """One sensitive column, or the intersection of all.

    Where the highest group is small, ``second_comparison`` is against the highest group that is not.
    ``undecided`` are those of the ``unknown`` who have no usable decision, whom only a preset counts.
    """

    columns: tuple[str, ...]
    unknown: float
    reference: GroupKey
    reference_chosen: bool
    groups: list[Group]
    gaps: dict[str, GapResult]
    second_comparison: Comparisons | None = None
    stratified: Stratified | None = None
    scores: Scores | None = None
    undecided: float = field(default=0, kw_only=True)

    @property
    def label(self) -> str:
        return group_label(self.columns)

    @property
    def comparisons(self) -> list[Comparisons]:
        """The comparison with the reference, then the second one if there is one. The last is the firmest."""
        first = Comparisons(self.reference, self.reference_chosen, self.groups)
        return [first, self.second_comparison] if self.second_comparison else [first]

    @property
    def counts(self) -> Floats:
        """Each group's confusion counts, in an audit that has outcomes."""
        return np.array([[(group.counts or {})[cell] for cell in CELLS] for group in self.groups], np.float64)

    @property
    def verdict(self) -> Verdict | None:
        return worst_verdict(gap.verdict for gap in self.gaps.values())

    def group(self, *key: str) -> Group:
        """The group with this key, in any spelling."""
        if exact := {group.key: group for group in self.groups}.get(key):
            return exact
        return {tuple(map(spelling_key, group.key)): group for group in self.groups}[tuple(map(spelling_key, key))]


@dataclass(frozen=True)
class Changed(Estimate):
    """``after`` minus ``before``."""

    before: Estimate = field(default_factory=Estimate)
    after: Estimate = field(default_factory=Estimate)


@dataclass(frozen=True)
class GroupChange:
    key: GroupKey
    rates: dict[str, Changed]


@dataclass(frozen=True)
class AttributeChange:
    """Over the groups that both periods have. The others are ``unshared``."""

    columns: tuple[str, ...]
    gaps: dict[str, Changed]
    groups: list[GroupChange]
    unshared: list[GroupKey]

    @property
    def label(self) -> str:
        return group_label(self.columns)


@dataclass(frozen=True)
class PeriodChange:
    """From one value of a column to another. In the JSON, ``from_`` is ``from``."""

    column: str
    from_: str
    to: str
    attributes: list[AttributeChange]


@dataclass(frozen=True)
class StepShare:
    """A group's rate of passing one step over the reference's, and the step's ``share`` of their overall gap."""

    columns: tuple[str, ...]
    key: GroupKey
    reference: GroupKey
    ratio: Estimate
    share: Estimate


@dataclass(frozen=True)
class Stage:
    """The step that leads to the stage ``name``, among the ``n`` people who reached the one before."""

    name: str
    n: float
    verdict: Verdict | None
    attributes: list[Attribute]
    shares: list[StepShare]
    change: PeriodChange | None


@dataclass(frozen=True)
class PartAudit:
    """The audit of one job, site or requisition. It lacks any attribute of which it has under two groups."""

    key: GroupKey
    n: float
    verdict: Verdict | None
    attributes: list[Attribute]
    stages: list[Stage] | None
    change: PeriodChange | None

    @property
    def label(self) -> str:
        return group_label(self.key)


@dataclass(frozen=True)
class Parts:
    """The worst first. Intervals and tests allow for the ``compared`` parts. ``unknown`` people are in none."""

    columns: tuple[str, ...]
    compared: int
    unknown: float
    parts: list[PartAudit]

    @property
    def label(self) -> str:
        return group_label(self.columns)


@dataclass(frozen=True)
class ClassAudit:
    """One value of the decision against all the others."""

    name: str
    verdict: Verdict | None
    attributes: list[Attribute]


@dataclass(frozen=True)
class AllDecisions:
    """The audit without its outcome, so with the rows that lack one. Its verdict is on the limits that need none."""

    verdict: Verdict | None
    rows: Rows
    attributes: list[Attribute]
    by: Parts | None


@dataclass(frozen=True)
class Subgroup:
    """Its figures are from the half of the people in which it was not found, or else allow for the whole search."""

    target: str
    conditions: dict[str, str]
    n: float
    rate: Estimate
    others_rate: Estimate
    p_value_adjusted: float


@dataclass(frozen=True)
class SubgroupSearch:
    """``candidates`` were put to the test, and ``confirmed`` passed it."""

    columns: list[str]
    candidates: int
    confirmed: list[Subgroup]


@dataclass(frozen=True)
class Preset:
    """A rule's tables. ``median`` is set where the rate is the share of scores above it."""

    name: str
    median: float | None


@dataclass(frozen=True, repr=False)
class Audit:
    """Everything that an audit found."""

    verdict: Verdict | None
    rows: Rows
    attributes: list[Attribute]
    subgroups: SubgroupSearch | None
    preset: Preset | None
    notes: list[Note]
    settings: Settings
    spec: Codebook
    labels: dict[str, Labels]
    about: About = field(default=About(), kw_only=True)
    form: Form | None = field(default=None, kw_only=True)
    controls: list[ControlUse] | None = field(default=None, kw_only=True)
    classes: list[ClassAudit] | None = field(default=None, kw_only=True)
    by: Parts | None = field(default=None, kw_only=True)
    stages: list[Stage] | None = field(default=None, kw_only=True)
    change: PeriodChange | None = field(default=None, kw_only=True)
    all_decisions: AllDecisions | None = field(default=None, kw_only=True)

    def attribute(self, *columns: str) -> Attribute:
        """The part of the audit for some sensitive columns.

        Parameters
        ----------
        *columns : str
            One column, or all of them for their intersection.

        Returns
        -------
        Attribute
            Its ``groups`` and ``gaps``.
        """
        return {attribute.columns: attribute for attribute in self.attributes}[columns]
