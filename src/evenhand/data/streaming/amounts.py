"""Amounts on an engine: those that are worked out from several columns, and the buckets in which they are summed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import narwhals.stable.v2 as nw
import polars as pl

from evenhand.core import Floats
from evenhand.data.codebook import Codebook
from evenhand.data.streaming.keys import Key, number, refuse_nested
from evenhand.data.streaming.sources import Frame, Input, Source


def _numbers(codebook: Codebook, column: str) -> Input:
    """A bare code such as 9, given as missing, is for groups. Here it is a number."""
    return Input(column, True, replace(codebook, others=()).missing_in(column), percent=True)


@dataclass(frozen=True)
class Formula:
    """An amount from each row's numbers in some ``columns``, which are null where they are missing."""

    columns: Sequence[str]
    of: Callable[..., nw.Expr]

    def value(self, numbers: Sequence[Floats]) -> Floats:
        """The same for rows in memory, where missing is NaN."""
        frame = nw.from_native(pl.DataFrame(list(numbers), orient="col").fill_nan(None))
        return frame.select(amount=self.of(*map(nw.col, frame.columns)))["amount"].to_numpy()


class _DerivedSource:
    """Wherever the amount is asked for, it gives the formula's result."""

    def __init__(self, source: Source, amount: Input, formula: Formula, terms: Sequence[Input]) -> None:
        self._source, self._amount, self._formula, self._terms = source, amount, formula, terms

    def __getattr__(self, name: str) -> Any:
        return getattr(self._source, name)

    def frames(self, inputs: Sequence[Input]) -> Iterator[Frame]:
        terms = {f"c{n}": term for n, term in enumerate(self._terms, len(inputs))}
        asked = [self._terms[0] if wanted is self._amount else wanted for wanted in inputs]
        result = self._formula.of(*map(nw.col, terms))
        amounts = {f"c{n}": result for n, wanted in enumerate(inputs) if wanted is self._amount}
        for frame in self._source.frames([*asked, *self._terms]):
            schema = frame.collect_schema()
            refuse_nested(schema, [*asked, *self._terms])
            numbers = {name: number(name, term, schema[name]) for name, term in terms.items()}
            frame = frame.with_columns(**{name: nw.when(known).then(value) for name, (value, known) in numbers.items()})
            yield frame.with_columns(**amounts).drop(list(terms))


def with_formula(source: Source, codebook: Codebook, formula: Formula | None) -> tuple[Source, Input]:
    """A source and its input that give the formula's result, or with none the codebook's score."""
    if formula is None:
        return source, _numbers(codebook, codebook.roles["score"])
    amount, terms = Input(formula.columns[0], True), [_numbers(codebook, column) for column in formula.columns]
    return cast(Source, _DerivedSource(source, amount, formula, terms)), amount


def amount_key(amount: Input) -> Key:
    """Sums the amounts without dividing them."""
    return Key(amount, lambda value, dtype: nw.lit(True), is_amount=True)


@dataclass(frozen=True)
class Ruler:
    """Buckets of even width within a ``unit`` of 0, and beyond it ``steps`` to each doubling."""

    unit: float
    steps: int

    def key(self, amount: Input) -> Key:
        return Key(amount, lambda value, dtype: self._bucket(value), is_amount=True)

    def exact_key(self, amount: Input, near: Floats) -> Key:
        """Divides the buckets of these amounts into their distinct values."""
        buckets = sorted(set(Formula([], self._bucket).value([near]).tolist()))
        return Key(amount, lambda value, dtype: nw.when(self._bucket(value).is_in(buckets)).then(value))

    def _bucket(self, value: nw.Expr) -> nw.Expr:
        step = ((value.abs().clip(upper_bound=1e300) / self.unit + 1).log(2) * self.steps).floor().cast(nw.Float64)
        return nw.when(value >= 0).then(step).otherwise(-1 - step)
