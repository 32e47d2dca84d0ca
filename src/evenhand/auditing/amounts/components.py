"""Further amounts of the same people: the errors of a prediction, and the parts of pay."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import narwhals.stable.v2 as nw

from evenhand.auditing.amounts.counting import Distribution
from evenhand.auditing.amounts.measuring import compare_amounts
from evenhand.auditing.amounts.records import AmountAttribute, AmountFigures, PredictionErrors, VariablePay
from evenhand.core import InputError, Note, argument, argument_name, as_list, check_flag, flag, quoted
from evenhand.data import Formula, GroupKey
from evenhand.metrics import Bounds, Estimate

_NOBODY = AmountFigures(0)


@dataclass(frozen=True)
class AmountColumns:
    """``variable_pay`` is a part of the ``amount``, unless that ``is_basic``. With ``hours``, both are per hour."""

    amount: str
    outcome: str | None
    variable_pay: str | None
    hours: str | None
    is_basic: bool

    def __post_init__(self) -> None:
        check_flag("amount_is_basic", self.is_basic)
        if self.is_basic and self.variable_pay is None:
            raise InputError(f"{argument_name('amount_is_basic')} needs the column to add: {argument('variable_pay')}.")

    @property
    def added(self) -> list[str]:
        """What makes the amount up to all of a person's pay."""
        return as_list(self.variable_pay) if self.is_basic else []

    @property
    def further(self) -> list[str]:
        return [column for column in (self.outcome, self.variable_pay, self.hours) if column is not None]

    @property
    def subject(self) -> str:
        pay = " plus ".join([self.amount, *self.added])
        return pay if self.hours is None else f"{pay} per hour"

    def formula(self, of: Callable[..., nw.Expr] | None = None, *columns: str) -> Formula | None:
        """Of all the pay and more columns. A row with no hours, or none above 0, has no amount per hour."""
        if of is None and self.hours is None and not self.is_basic:
            return None

        def value(pay: nw.Expr, *terms: nw.Expr) -> nw.Expr:
            pay = pay + terms[len(columns)].fill_null(0) if self.is_basic else pay
            amount = pay if of is None else of(pay, *terms[: len(columns)])
            return amount if self.hours is None else amount / nw.when(terms[-1] > 0).then(terms[-1])

        return Formula([self.amount, *columns, *self.added, *as_list(self.hours)], value)


Count = Callable[[Formula | None, bool | None], Distribution]


def count_components(columns: AmountColumns, count: Count) -> tuple[dict[str, Distribution], list[Note]]:
    found: dict[str, Distribution] = {}
    notes = []
    if columns.outcome is not None:
        errors = {
            "bias": lambda a, y: a - y,
            "absolute": lambda a, y: (a - y).abs(),
            "squared": lambda a, y: (a - y) ** 2,
        }
        found |= {name: count(Formula([columns.amount, columns.outcome], of), False) for name, of in errors.items()}
    if (column := columns.variable_pay) is not None:
        # Adding nothing of the amount keeps to the people who have one.
        variable = found["variable"] = count(columns.formula(lambda a, v: v.fill_null(0) + 0 * a, column), True)
        taken = "added to" if columns.is_basic else "taken as a part of"
        text = f"{quoted(column)} is {taken} {quoted(columns.amount)}, and a blank is none."
        advice = f" If that is basic pay alone, use {flag('amount_is_basic', True)}."
        notes.append(Note("variable_pay", text if columns.is_basic else text + advice))
        if variable.fine.low.any() or variable.fine.high.any():
            found["recipients"] = count(columns.formula(lambda a, v: nw.when(v != 0).then(v + 0 * a), column), True)
        basic = count(columns.formula(lambda a, v: a - v.fill_null(0), column), True)
        if columns.is_basic or basic.fine.low.min() >= 0:
            found["basic"] = basic
        else:
            text = (
                f"Some people's {quoted(column)} is more than their {quoted(columns.amount)}, so it cannot be a part "
                f"of it. The Directive's pay is basic and variable pay together.{advice}"
            )
            notes.append(Note("variable_exceeds_pay", text))
    return found, notes


def with_components(
    attribute: AmountAttribute, components: Mapping[str, Distribution], dimensions: Sequence[int], tail: float
) -> AmountAttribute:
    figures = {name: _figures(own, dimensions, attribute.reference, tail) for name, own in components.items()}
    receiving = {}
    if "variable" in components:
        keys, amounts = components["variable"].amounts(dimensions)
        none = amounts.share_at(0, tail)
        receiving = dict(zip(keys.keys, Bounds(1 - none.value, 1 - none.high, 1 - none.low).estimates(), strict=True))
    groups = []
    for group in attribute.groups:
        own = {name: figures.get(name, {}).get(group.key, _NOBODY) for name in (*figures, "recipients", "basic")}
        errors = PredictionErrors(own["bias"], own["absolute"], own["squared"]) if "bias" in own else None
        share = receiving.get(group.key, Estimate())
        variable = VariablePay(share, own["variable"], own["recipients"], own["basic"]) if "variable" in own else None
        groups.append(replace(group, errors=errors, variable_pay=variable))
    return replace(attribute, groups=groups)


def _figures(
    distribution: Distribution, dimensions: Sequence[int], reference: GroupKey, tail: float
) -> dict[GroupKey, AmountFigures]:
    """Where nobody in the reference has this amount, there is nothing to compare with."""
    groups, amounts = distribution.amounts(dimensions)
    if not groups.keys:
        return {}
    has_reference = reference in groups.keys
    found = compare_amounts(
        amounts, groups.keys.index(reference) if has_reference else 0, tail, distribution.is_ordered
    )
    return {
        key: own if has_reference else AmountFigures(own.n, own.mean, own.median)
        for key, own in zip(groups.keys, found, strict=True)
    }
