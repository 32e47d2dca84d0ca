"""The calendar: which period a row falls in."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any, Literal

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dtypes import DType

from evenhand.core import InputError, argument, argument_name, as_text, joined, quoted
from evenhand.data import TIME_OF_DAY, UNKNOWN, Cells, Codebook, Dimension, Grouping, Input, Key, as_kept_by, read_dates

MAX_PERIODS = 2_000
_ANY_DAY = date(2023, 11, 23)
_UNIX, _EPOCH = "%s", date(1970, 1, 1)
# From 1973 to 5138, a Unix time is between these many seconds. So its size proves its unit, of which each is 1/1000.
_FIRST_SECOND, _LAST_SECOND, _DAY = 1e8, 1e11, 86_400


@dataclass(frozen=True)
class Calendar:
    """Labels sort in time order. ``windows`` are the runs of periods, beyond one, over which evidence may add up."""

    label: Callable[[date], str]
    per_year: int
    windows: tuple[int, ...]


PeriodName = Literal["day", "week", "month", "quarter", "year"]
CALENDARS = {
    "day": Calendar(date.isoformat, 366, (7, 30)),
    "week": Calendar(lambda day: "{:04}-W{:02}".format(*day.isocalendar()), 53, (4, 13)),
    "month": Calendar(lambda day: day.isoformat()[:7], 12, (3, 12)),
    "quarter": Calendar(lambda day: f"{day.year:04}-Q{(day.month + 2) // 3}", 4, (4,)),
    "year": Calendar(lambda day: f"{day.year:04}", 1, ()),
}


def find_calendar(period: str) -> Calendar:
    if period not in CALENDARS:
        raise InputError(f"{quoted(period)} is not a period. The periods are {joined(CALENDARS)}.")
    return CALENDARS[period]


@dataclass(frozen=True)
class Span:
    """The periods to judge: from the label ``first``, and before the label ``stop``. Either may be open."""

    calendar: Calendar
    first: str | None
    stop: str | None

    @classmethod
    def of(cls, calendar: Calendar, since: date | str | None, until: date | str | None) -> "Span":
        def label(name: str, value: date | str | None) -> str | None:
            (day,) = read_dates([re.sub(TIME_OF_DAY, "", str(value or ""))], argument_name(name))
            return calendar.label(day) if day else None

        return cls(calendar, label("since", since), label("until", until))

    def __str__(self) -> str:
        return (f" from {self.first} on" if self.first else "") + (f" before {self.stop}" if self.stop else "")

    def keep(self, cells: Cells) -> Cells:
        """The cells in the span, by their last dimension."""
        labels = list(enumerate(cells.names[-1]))
        cells = cells.without(-1, [UNKNOWN], "missing_time")
        cells = cells.without(-1, [n for n, label in labels if self._is_early(label)], "earlier_period")
        late = [n for n, label in labels if self._is_late(label) and not self._is_early(label)]
        return cells.without(-1, late, "later_period")

    def periods(self, seen: Sequence[str]) -> list[str]:
        """Every period of the span in order, with rows or without. An open end is where the ``seen`` labels end."""
        first, last = self.first or min(seen), self.stop or max(seen)
        days = range(date(int(first[:4]), 1, 1).toordinal(), date(int(last[:4]), 12, 31).toordinal() + 1)
        labels = dict.fromkeys(self.calendar.label(date.fromordinal(day)) for day in days)
        return [label for label in labels if first <= label <= last and label != self.stop]

    def _is_early(self, label: str) -> bool:
        return self.first is not None and label < self.first

    def _is_late(self, label: str) -> bool:
        return self.stop is not None and label >= self.stop


def period_dimension(codebook: Codebook, column: str, calendar: Calendar, date_format: str | None) -> Dimension:
    """The engine groups by day, and days become periods on the small table."""
    if date_format is not None and date_format != _UNIX:
        kept = as_kept_by(date_format, _ANY_DAY)
        if kept is None or calendar.label(kept) != calendar.label(_ANY_DAY):
            raise InputError(
                f"{argument('date_format', date_format)} does not tell which period a date is in. Before any time of "
                'day, it needs the year (%Y), the month (%m) and, for days or weeks, the day (%d), as in "%d/%m/%Y".'
            )

    missing = codebook.missing_in(column)
    advice = f"For Unix times, give {argument('date_format', _UNIX)}, and otherwise the pattern of the digits."

    def decode(values: Sequence[Any], sizes: Sequence[float]) -> Grouping:
        if date_format == _UNIX:
            days = _unix_dates(values, column)
        elif date_format is None and _are_long_numbers(values):
            raise InputError(f"{quoted(column)} holds long numbers, and not dates. {advice}")
        else:
            days = read_dates(values, column, date_format, missing, whole_months=calendar.per_year <= 12)
        labels = [calendar.label(day) if day else None for day in days]
        codes = {label: code for code, label in enumerate(sorted(set(filter(None, labels))))}
        if len(codes) > MAX_PERIODS:
            raise InputError(
                f"{quoted(column)} spans over {MAX_PERIODS:,} periods. Use a longer {argument_name('period')}."
            )
        return Grouping(list(codes), np.array([codes[label] if label else UNKNOWN for label in labels], np.intp), [])

    source, day = (Input(column, True, missing), _unix_day) if date_format == _UNIX else (Input(column), _day)
    return Dimension(Key(source, day, 40_000, f"It must hold dates or timestamps. {advice}"), decode, has_parts=True)


def _are_long_numbers(values: Sequence[Any]) -> bool:
    texts = list(filter(None, map(as_text, values)))
    return bool(texts) and all(re.fullmatch(r"[0-9]{9,}([.][0-9]+)?", text) for text in texts)


def _unix_day(value: nw.Expr, dtype: DType) -> nw.Expr:
    """Days since 1970 in UTC, from seconds, milliseconds, microseconds or nanoseconds."""
    days = value / _DAY
    for unit in (1e3, 1e6, 1e9):
        days = nw.when(value >= _LAST_SECOND * unit / 1e3).then(value / (_DAY * unit)).otherwise(days)
    return days.floor()


def _unix_dates(days: Sequence[float | None], column: str) -> list[date | None]:
    if not all(_FIRST_SECOND <= day * _DAY < _LAST_SECOND for day in days if day is not None):
        raise InputError(
            f"{quoted(column)} holds numbers that are no Unix times of 1973 or later. If one, such as 0, means "
            f"unknown, mark it with {argument('missing', {column: [0]})}."
        )
    return [None if day is None else _EPOCH + timedelta(day) for day in days]


def _day(value: nw.Expr, dtype: DType) -> nw.Expr:
    if dtype in (nw.Date, nw.Datetime):
        year, month, day = (part.cast(nw.Float64) for part in (value.dt.year(), value.dt.month(), value.dt.day()))
        return year * 10_000 + month * 100 + day
    return value if dtype.is_numeric() else value.cast(nw.String).str.replace_all(TIME_OF_DAY, "")
