"""What `FairClassifier` and `FairBoostingClassifier` share: their limits, their certificate and their warnings."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from evenhand.core import Bools, Floats, InputError, Ints, argument, argument_name, check_flag, check_number, warn
from evenhand.data import UNKNOWN, DataTable, WeightKind, has_group
from evenhand.metrics import Estimate
from evenhand.models.base import TrainingData, check_groups, drawn_seed, outcomes_compared, warn_if_collapsed
from evenhand.models.fair.cautions import about_accuracy, about_conflict, about_memory, about_misses, about_volume
from evenhand.models.fair.curve import Curve
from evenhand.models.fair.task import Aim, FitTask
from evenhand.models.fitting import (
    AttributeLimit,
    Certificate,
    CostSensitiveClassifier,
    HeldOutTest,
    Limit,
    LimitsSetting,
    Validation,
    attribute_limits,
    certify_all,
    set_aside,
    stated_limits,
)
from evenhand.models.learners import about_seen_rows, fitted_elsewhere

#: A fit holds a number for each pair of groups and, in `FairClassifier`, for each row and group.
MAX_GROUPS = 200


@dataclass(eq=False, repr=False, kw_only=True)
class SeveralLimitsClassifier(CostSensitiveClassifier):
    """A classifier that holds several limits on several attributes. `FairClassifier` describes the settings."""

    limits: LimitsSetting = None
    intersections: bool | None = None
    selection_rate: float | None = None
    confidence: float | None = None
    cluster: str | int | None = None
    weight_kind: WeightKind | None = None

    # Whether the solver decided who is spared, which is how an impact ratio reads an adverse decision.
    spares_: bool = field(init=False)
    gaps_: dict[str, dict[str, Estimate]] = field(init=False)
    certified_: bool = field(init=False)
    certificate_: Certificate = field(init=False)

    #: What ``intersections=None`` stands for.
    _intersects: ClassVar[bool]

    def _stated(self) -> list[tuple[object, Limit]]:
        if self.limits is None:
            return [(None, limit) for limit in super()._limits()]
        if self.tolerance is not None or self.constraint != "demographic_parity":
            raise InputError(
                f"{argument_name('limits')} takes the place of {argument_name('constraint')} and "
                f"{argument_name('tolerance')}. Give one or the other."
            )
        return stated_limits(self.limits, self.supported_constraints)

    def _limits(self) -> tuple[Limit, ...]:
        return tuple(limit for _, limit in self._stated())

    def _column(self, key: object) -> str:
        """The name of a column of X that a setting gives by name or by position."""
        names = self.input_columns_
        is_position = isinstance(key, int | np.integer) and str(key) not in names and -len(names) <= key < len(names)
        return names[int(str(key))] if is_position else str(key)

    def _attribute_limits(self) -> tuple[AttributeLimit, ...]:
        intersections = self._intersects if self.intersections is None else self.intersections
        stated = [(column if column is None else self._column(column), limit) for column, limit in self._stated()]
        return attribute_limits(stated, self.sensitive_columns_, self.groups_.keys, intersections)

    @property
    def _spares(self) -> bool:
        return bool(self.adverse) and any(limit.gap.is_floor for limit in self._limits())

    @property
    def _depends_on_positive(self) -> bool:
        return self.selection_rate is not None or super()._depends_on_positive

    def _check_settings(self) -> None:
        super()._check_settings()
        if self.intersections is not None:
            check_flag("intersections", self.intersections)
        if self.intersections and self._stated()[0][0] is not None:
            raise InputError(
                f"With {argument('intersections', True)} there is one attribute, so {argument_name('limits')} names "
                "gaps and no columns."
            )
        if self.selection_rate is not None:
            check_number("selection_rate", self.selection_rate, 0, 1, strict=True)
        if self.confidence is not None:
            check_number("confidence", self.confidence, 0.5, 1, strict=True)

    @property
    def _keeps_unknown(self) -> bool:
        """Whether rows with a missing group stay. They count in a volume, and in the limits on their other columns."""
        are_apart = self.intersections is False or self._stated()[0][0] is not None
        return not self.use_sensitive and (are_apart or self.selection_rate is not None)

    def _rows_to_use(self, table: DataTable, weights: Floats) -> Ints:
        if not self._keeps_unknown:
            return super()._rows_to_use(table, weights)
        self.n_unknown_group_ = int(np.count_nonzero((weights > 0) & ~has_group(self._group_columns(table))))
        return np.flatnonzero(weights > 0)

    def _needed_outcomes(self) -> tuple[bool, ...]:
        return tuple({outcome for limit in self._limits() for outcome in outcomes_compared(limit.constraint)})

    def _check_groups(self, data: TrainingData) -> None:
        needs: dict[str, tuple[AttributeLimit, set[bool]]] = {}
        for limit in self._attribute_limits():
            needs.setdefault(limit.attribute, (limit, set()))[1].update(outcomes_compared(limit.constraint))
        for attribute, (limit, outcomes) in needs.items():
            if not limit.groups:
                raise InputError(f"{attribute!r} is missing in every row, so there are no groups to compare.")
            if len(limit.groups) > MAX_GROUPS:
                raise InputError(
                    f"There are {len(limit.groups):,} groups, and the limit is {MAX_GROUPS}. Merge small ones."
                )
            known = np.flatnonzero((groups := limit.group_of[data.groups]) != UNKNOWN)
            own = replace(data if len(known) == len(data) else data.take(known), groups=groups[known])
            needed = {outcome: self._outcome_labels[outcome] for outcome in sorted(outcomes)}
            check_groups(replace(own, group_names=limit.groups), attribute, needed)

    def _aim(self, sizes: Floats) -> Aim:
        """For so many negatives and positives.

        Where the solver decides who is spared, the outcomes are reversed, and so are the rates and the costs.
        """
        seed, limits, volume = drawn_seed(self.random_state), self._attribute_limits(), self.selection_rate
        costs = self._problem().error_costs(sizes)
        self.spares_ = self._spares
        if self.spares_:
            limits, volume = tuple(limit.reversed() for limit in limits), None if volume is None else 1 - volume
            costs, sizes = costs[::-1].copy(), sizes[::-1].copy()
        return Aim(limits, volume, costs * [-1, 1] * sizes.sum() / (costs @ sizes), seed)

    def _task(self, data: TrainingData, n_folds: int) -> FitTask:
        aim, tested = self._aim(data.cell_sizes().sum(axis=0)), None
        if self.spares_:
            data = replace(data, outcome=~data.outcome)
        if self.confidence is not None:
            data, tested = set_aside(data, aim.limits, self.confidence, aim.seed)
        return FitTask(**vars(aim), validation=Validation.of(data, n_folds, aim.seed), tested=tested)

    @abstractmethod
    def _acceptance_rate(self, data: TrainingData) -> float:
        """The share of people whom the fitted model is expected to accept."""

    def _check_fit(self, data: TrainingData) -> None:
        """`_settle` has judged its accuracy and its gaps."""
        warn_if_collapsed(self._acceptance_rate(data), data, self.selection_rate is not None, self.adverse)

    def _tests(self, task: FitTask, decisions: Sequence[Bools]) -> tuple[HeldOutTest, ...]:
        """Of each limit, from each candidate's decisions on the people set aside."""
        assert task.tested is not None
        assert self.confidence is not None
        return tuple(HeldOutTest.of(task.tested, decisions, limit, self.confidence) for limit in task.limits)

    def _settle(self, curve: Curve, tests: Sequence[HeldOutTest], order: list[int], plain: Floats) -> int:
        """Choose among the rules of the curve, describe the choice, and warn of what it costs or misses.

        The ``tests``, if any, take the candidates in ``order``. ``plain`` are the counts of a model without limits.
        """
        rule = order[0]
        self.certificate_ = Certificate(False, f"No guarantee was asked for. Fit with {argument('confidence', 0.95)}.")
        if tests and not curve.is_useful.any():
            reason = "The model accepts or rejects nearly everyone, or does no better than chance."
            self.certificate_ = Certificate(False, reason)
        elif tests and self.confidence is not None:
            fitted, effects = curve.counts[rule], curve.design_effects
            n_passed, self.certificate_ = certify_all(curve.limits, self.confidence, tests, order, fitted, effects)
            rule = max(order[:n_passed], key=lambda each: curve.gains[each], default=rule)
        if self.certificate_.certified and (part := fitted_elsewhere(self)):
            reason = f"{self.certificate_.reason} That holds only if {part} never learnt from these rows."
            self.certificate_ = replace(self.certificate_, reason=reason)
        self.certified_, self.gaps_ = self.certificate_.certified, {}
        for limit, gap in zip(curve.limits, curve.gaps(rule), strict=True):
            self.gaps_.setdefault(limit.attribute, {})[limit.name] = gap

        if tests and not self.certified_:
            which = "limits are" if len(tests) > 1 else f"limit of {curve.limits[0].tolerance:g} is"
            warn(f"The {which} not certified. {self.certificate_.reason}")
        conflict = about_conflict(curve, plain)
        cautions = [
            conflict,
            *([] if tests else about_misses(curve, rule, bool(conflict))),
            about_accuracy(curve, rule, plain, self._problem(), self.spares_),
            about_volume(curve, rule, self.spares_),
            about_memory(plain, about_seen_rows(self)),
        ]
        for text in filter(None, cautions):
            warn(text)
        return rule
