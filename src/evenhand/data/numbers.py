"""Numbers as people type them: either decimal mark, grouped thousands, one currency, or a marker for no value."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import polars as pl

from evenhand.core import NO_VALUE, Choice, InputError, Question, argument, listing, quoted, spelling_key
from evenhand.data.groups import FEW_VALUES

DecimalMark = Literal[".", ","]

# One separator before three digits: 1.234 is a fraction or thousands.
_EITHER_WAY = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
# Beside a number that can be read either way, 955 is what grouped thousands would leave without a separator.
_HUNDREDS = r"^[^0-9.,]*[1-9][0-9]{2}[^0-9.,]*$"
_CURRENCY = r" ?([$€£¥]) ?"
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?inf(inity)?")
# With more than this share of numbers, the other values of a column are typing errors rather than categories.
_MOSTLY = 0.9


class NotNumbersError(InputError):
    """Some values of a column are no numbers under any convention."""

    def __init__(self, column: str, values: list[str]) -> None:
        super().__init__(
            f"{quoted(column)} must hold numbers, but holds {listing(values, 5)}. Correct such values, or mark "
            f"them as unknown with {argument('missing')}."
        )
        self.values = values


def read_numbers(
    text: pl.Series,
    column: str,
    decimal: str | None = None,
    missing: Collection[object] = (),
    doubt_point: bool = False,
    percent: bool = False,
) -> pl.Series:
    """The text as floats, null where there is no value.

    "1,234" can be read two ways. The column's other numbers decide; if none does, this raises. "1.234" has
    a decimal point unless the other numbers say otherwise, or ``doubt_point`` asks for their word too.

    With ``percent``, a column in which every number has that sign is in hundredths, as a spreadsheet stores it. That
    is not for numbers that meet a threshold or a model, whose unit the user may take to be the other.
    """
    if decimal == "." or not (decimal or doubt_point):
        plain = text.cast(pl.Float64, strict=False)
        if plain.null_count() == text.null_count():
            return plain.fill_nan(None)

    tidy = text.str.normalize("NFKC").str.to_lowercase().str.strip_chars(" \t\r\n\0").str.replace("^−", "-")
    if tidy.str.extract(_CURRENCY).drop_nulls().n_unique() == 1:
        tidy = tidy.str.replace(_CURRENCY, "")
    # Accountants write a negative number in brackets, or with its sign last.
    tidy = tidy.str.replace(r"^\(([0-9][^()]*)\)$|^([0-9][^-]*)-$", "-${1}${2}").replace({"true": "1", "false": "0"})
    markers = set(map(spelling_key, missing))
    words: list[str] = text.filter(tidy.str.contains(r"\p{L}")).unique().to_list() if markers else []
    marked = pl.Series([word for word in words if spelling_key(word) in markers], dtype=pl.String)
    absent = tidy.is_in([*NO_VALUE, ".", *markers]) | text.is_in(marked.implode()) | tidy.is_null()
    if percent and tidy.filter(~absent).str.ends_with("%").all():
        tidy = tidy.str.replace(" ?%$", "e-2")
    as_point, as_comma = (_read(tidy.set(absent, None), mark) for mark in ".,")
    unreadable = ~absent & as_point.is_null() & as_comma.is_null()
    if unreadable.any():
        raise NotNumbersError(column, text.filter(unreadable).unique(maintain_order=True).to_list())

    needs = {".": text.filter(~absent & as_comma.is_null()), ",": text.filter(~absent & as_point.is_null())}
    marks = [mark for mark, values in needs.items() if len(values) or mark == decimal]
    if len(marks) > 1:
        examples = [values[0] for values in needs.values() if len(values)]
        against = f", where the mark is {quoted(decimal)}" if len(examples) == 1 else ""
        raise InputError(f"{quoted(column)} mixes decimal marks: {listing(examples)}{against}. Write them one way.")
    if not marks:
        doubtful = text.filter((as_point != as_comma) & (tidy.str.contains(",") | doubt_point))
        if len(doubtful):
            marks_by_name = {"point": ".", "comma": ","}
            raise Question(
                "decimal_mark",
                f"{quoted(doubtful[0])} in {quoted(column)} could be a fraction or thousands.",
                [Choice(f"the decimal mark is a {name}", {"decimal": mark}) for name, mark in marks_by_name.items()],
            )
    return as_comma if marks == [","] else as_point


def shown_mark(text: pl.Series) -> DecimalMark | None:
    """The decimal mark, by the first number that can be read in one way only."""
    marked = text.filter(text.str.contains(r"[.,][0-9]"))
    if not len(clear := marked.filter(~marked.str.contains(_EITHER_WAY))):
        return None
    *others, last = re.findall("[.,]", clear[0])
    # A separator that occurs twice divides thousands.
    return "." if (last == ".") != (last in others) else ","


def may_group_by_points(parts: Iterable[pl.Series]) -> bool:
    """Whether a column is like 2.581, 955 and 1.200, in which the reading of the point decides who has more."""
    has_either_way = has_hundreds = False
    for text in parts:
        if shown_mark(text):
            return False
        has_either_way = has_either_way or text.str.contains(_EITHER_WAY).any()
        has_hundreds = has_hundreds or text.str.contains(_HUNDREDS).any()
    return has_either_way and has_hundreds


@dataclass
class NumberStyle:
    """How one column writes its numbers, decided once for an input that is read in parts.

    The ``mark`` is declared, or else shown by any part. A ``remembered`` one serves where no part shows it.
    """

    column: str
    mark: DecimalMark | None = None
    remembered: DecimalMark | None = None
    #: Whether no part shows the mark, and the parts together `may_group_by_points`.
    doubt_point: bool = False
    _currency: str | None = None
    _has_percent: bool | None = None
    _searched: bool = False

    def settle(self, text: pl.Series, all_parts: Callable[[], Iterable[pl.Series]]) -> DecimalMark | None:
        """The mark for this part. The other parts are read only if it needs their word."""
        self.mark = self.mark or shown_mark(text)
        if not (self.mark or self._searched) and text.str.contains(_EITHER_WAY).any():
            self.mark, self._searched = next(filter(None, map(shown_mark, all_parts())), self.remembered), True
            self.doubt_point = not self.mark and may_group_by_points(all_parts())
        has_percent = bool(text.str.contains("%", literal=True).any())
        if has_percent != self._has_percent and text.str.contains("[0-9]").any():
            if self._has_percent is not None:
                raise InputError(f"{quoted(self.column)} mixes percentages and plain numbers. Write them one way.")
            self._has_percent = has_percent
        if len(priced := text.filter(text.str.contains_any(list("$€£¥")))):
            self._currency = self._currency or priced[0]
            if re.findall(_CURRENCY, self._currency) != re.findall(_CURRENCY, priced[0]):
                raise InputError(f"{quoted(self.column)} mixes currencies: {listing([self._currency, priced[0]])}.")
        return self.mark


def _read(text: pl.Series, mark: str) -> pl.Series:
    """The values that are well-formed with this decimal mark; null for the rest."""
    grouping = f"[{'.' if mark == ',' else ','} '\u2019]"
    digits = rf"([0-9]*|[1-9][0-9]{{0,2}}({grouping}[0-9]{{3}})+)([{mark}][0-9]*)?(e[+-]?[0-9]+)?"
    valid = text.str.contains(rf"^[+-]?({digits}|inf|infinity)$").fill_null(False)
    bare = text.set(~valid, None).str.replace_all(grouping, "").str.replace(",", ".", literal=True)
    return bare.cast(pl.Float64, strict=False)


def plain_number(value: object) -> float | None:
    """One value, if it is a number as a program writes it."""
    key = spelling_key(value)
    return float(key) if _PLAIN.fullmatch(key) else None


def as_stored(number: float, dtype: object) -> float:
    """The number as a column of that type holds it. In 32 bits 0.7 is 0.69999999, and must still reach 0.7."""
    narrow: Any = {"float32": np.float32, "float16": np.float16}.get(str(dtype).lower())
    return float(narrow(number)) if narrow and abs(number) <= float(np.finfo(narrow).max) else number


def with_inferred_type(text: pl.Series, decimal: str | None, doubt_point: bool) -> pl.Series:
    """Text as numbers or truth values, if that is all it holds. Codes with leading zeros stay text."""
    if text.str.contains(r"^\s*0[0-9]").any():
        return text
    try:
        numbers = read_numbers(text, text.name, decimal, doubt_point=doubt_point).alias(text.name)
    except NotNumbersError as error:
        present = text.filter(~text.str.strip_chars().str.to_lowercase().is_in(list(NO_VALUE))).drop_nulls()
        is_number = ~present.is_in(error.values) | present.str.contains(r"^[-+ ]*[0-9.,]+ ?%$")
        if present.filter(is_number).n_unique() > FEW_VALUES and is_number.sum() > _MOSTLY * len(present):
            raise
        return text
    if numbers.count() and text.filter(numbers.is_not_null()).str.contains("(?i)true|false").all():
        return numbers.cast(pl.Boolean)
    is_whole = ((numbers == numbers.round()) & (numbers.abs() < 2**53)).all()
    return numbers.cast(pl.Int64) if is_whole else numbers
