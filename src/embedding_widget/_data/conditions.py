"""Compare a column with a value as a person types it: a number, a date, a duration, yes or no, or a level."""

import calendar
import operator
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from .._numeric.arrays import Doubles, Mask
from ..errors import UserError
from .columns.dates import as_days
from .columns.kinds import NUMERIC, WORDS, Column, Kind, as_doubles
from .columns.levels import levels_of, tidy
from .columns.numbers import read_numbers
from .words import quoted, unknown

SIGNS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_GAPS = ("missing", "na", "nan", "null", "none")
_NO, _YES = ("false", "no", "0"), ("true", "yes", "1")
_UNIT = re.compile(r"[^\d\s.,)]+$")
# These leave no doubt about which is the day and which the month.
_PLAIN_DATE = re.compile(
    r"(?i)\d{4}(-?Q[1-4]|-\d\d?(-\d\d?([T ]\d\d?:\d\d(:\d\d)?)?)?)?|(\d\d? )?[a-z]{3,9}( \d\d?,?)? \d{4}"
)
_EXAMPLE_DATE = pd.Timestamp("2001-01-01 01:01:01")
_MOST_SUGGESTED_LEVELS = 2000


class Comparison(ABC):
    """A row with a gap meets no condition, not even `!=`, but for `= missing`."""

    def __init__(self, column: Column, gaps: Mask) -> None:
        self.column, self._gaps = column, gaps

    def rows(self, sign: str, value: str) -> Mask | None:
        """Return the rows that meet the condition, or None if the value is none that the column could hold."""
        if (found := self._compare(sign, value)) is not None:
            return found & ~self._gaps
        return self._gaps == (sign == "=") if tidy(value) in _GAPS and sign in ("=", "!=") else None

    def may_become_value(self, start: str) -> bool:
        return any(word.startswith(tidy(start)) for word in _GAPS) or self._may_become_value(start)

    @abstractmethod
    def refusal(self, value: str) -> UserError: ...

    @abstractmethod
    def _compare(self, sign: str, value: str) -> Mask | None: ...

    @abstractmethod
    def _may_become_value(self, start: str) -> bool: ...


def comparison(column: Column, spelling: str | None) -> Comparison:
    """`spelling` is the decimal mark or the date format with which the column's text was read, if it was."""
    if column.kind in NUMERIC:
        return _Numbers(column, spelling)
    if column.kind is Kind.DATE:
        return _Dates(column, spelling)
    if column.kind is Kind.DURATION:
        return _Durations(column)
    if column.kind not in WORDS:
        raise UserError(f"{quoted(column.title)} holds no numbers, dates or categories, so it cannot be compared.")
    if not is_ordered(column):
        # Numbers may be kept as labels, as those of clusters are.
        codes, distinct = pd.factorize(column.values)
        if (read := read_numbers([str(each).strip() for each in distinct])).values is not None:
            numbers = pd.Series(np.append(read.values, np.nan)[codes])
            return _Numbers(replace(column, values=numbers, kind=Kind.FLOAT, written=column.values), read.decimal)
    return _Levels(column)


def is_ordered(column: Column) -> bool:
    return column.kind is Kind.CATEGORY and bool(column.values.cat.ordered)


def common_levels(column: Column) -> Sequence[str]:
    """Return the levels as the user spells them: in their order if they have one, and else the commonest first."""
    counts = column.values.value_counts(sort=not is_ordered(column))
    spellings: dict[str, str] = {}
    for level in counts.index[counts > 0][:_MOST_SUGGESTED_LEVELS]:
        spellings.setdefault(tidy(level), str(level).strip())
    return [level for level in spellings.values() if level]


class _Numbers(Comparison):
    def __init__(self, column: Column, decimal: str | None) -> None:
        self._numbers, self._marks = as_doubles(column.values), ",." if decimal == "," else ".,"
        super().__init__(column, np.isnan(self._numbers))
        self._examples = [str(cell).strip() for cell in column.cells[~self._gaps].iloc[:200]]

    def refusal(self, value: str) -> UserError:
        example = f"numbers such as {self._examples[0]}" if self._examples else "numbers"
        holds = "yes or no" if self.column.kind is Kind.BOOL else example
        return UserError(f"{quoted(self.column.title)} holds {holds}, so it cannot be compared with {quoted(value)}.")

    def _compare(self, sign: str, value: str) -> Mask | None:
        if (number := self._read(value)) is None:
            return None
        values = self.column.values
        if self.column.kind is Kind.INTEGER and re.fullmatch(r"-?[0-9]{16,19}", value):  # A float would round these.
            return np.asarray(SIGNS[sign](values.astype(object).mask(self._gaps, 0), int(value)))
        if getattr(values.dtype, "numpy_dtype", values.dtype) == np.float32:  # Its 0.1 is not that of a double.
            with np.errstate(over="ignore"):
                number = float(np.float32(number))
        return np.asarray(SIGNS[sign](self._numbers, number))

    def _may_become_value(self, start: str) -> bool:
        words = [word for word in _NO + _YES if word.startswith(tidy(start))]
        return any(self._read(each) is not None for each in [*words, start + "0", start + "00", start + "000"])

    def _read(self, value: str) -> float | None:
        if tidy(value) in (*_NO[:-1], *_YES[:-1]):
            return float(tidy(value) in _YES) if np.isin(self._numbers[~self._gaps], (0, 1)).all() else None
        if " " in value and not any(len(cell.split()) > 1 for cell in self._examples):
            return None
        # A unit that the column lacks may change the amount, as in "40k" and "5%". A sign of currency does not.
        unit = "".join(_UNIT.findall(value)).casefold()
        is_harmless = not unit or unicodedata.category(unit[-1]) == "Sc"
        if not is_harmless and not any(unit in _UNIT.findall(cell.casefold()) for cell in self._examples):
            return None
        for mark in self._marks:
            if (read := read_numbers([value], mark).values) is not None and not np.isnan(read[0]):
                return float(read[0])
        return float(value) if re.fullmatch(r"[0-9]+", value) else None


class _Dates(Comparison):
    """A value is a period: "= 2024" is all of that year, and "> 2024" begins with the next."""

    def __init__(self, column: Column, spelling: str | None) -> None:
        self._days, self._format = local_days(column.values), None if spelling == "ISO8601" else spelling
        super().__init__(column, np.isnan(self._days))

    def refusal(self, value: str) -> UserError:
        return UserError(
            f"{quoted(self.column.title)} holds dates, so it cannot be compared with {quoted(value)}. "
            "Write one as 2024, 2024-03 or 2024-03-15."
        )

    def _compare(self, sign: str, value: str) -> Mask | None:
        if (period := self._read(value)) is None:
            return None
        start, end = (each.asfreq("s", "start").ordinal / 86_400 for each in (period, period + 1))
        side = (self._days >= end).astype(np.int8) - (self._days < start)
        return np.asarray(SIGNS[sign](side, 0))

    def _may_become_value(self, start: str) -> bool:
        own = [_EXAMPLE_DATE.strftime(self._format)] if self._format else []
        examples = [str(_EXAMPLE_DATE), "2001-Q1", *own, *(f"{month} 2001" for month in calendar.month_name[1:])]
        return any(self._read(start + each[len(start) :]) is not None for each in examples)

    def _read(self, value: str) -> pd.Period | None:
        if spelling := self._format:
            with suppress(ValueError):
                step = next((step for mark, step in (("%S", "s"), ("%M", "min"), ("%d", "D")) if mark in spelling), "M")
                return pd.to_datetime(value, format=spelling, utc=True).tz_localize(None).to_period(step)
        with suppress(ValueError):
            return pd.Period(value.upper()) if _PLAIN_DATE.fullmatch(value) else None
        return None


def local_days(values: pd.Series) -> Doubles:
    """As `as_days`, but by the clock of the column's own time zone, which is the one that its user reads."""
    return as_days(values.dt.tz_localize(None) if getattr(values.dtype, "tz", None) else values)


class _Durations(Comparison):
    def __init__(self, column: Column) -> None:
        self._days = as_days(column.values)
        super().__init__(column, np.isnan(self._days))

    def refusal(self, value: str) -> UserError:
        return UserError(
            f"{quoted(self.column.title)} holds durations, so it cannot be compared with {quoted(value)}. "
            "Write one as 3 days or 90 min."
        )

    def _compare(self, sign: str, value: str) -> Mask | None:
        span = self._read(value)
        return None if span is None else np.asarray(SIGNS[sign](self._days, span / pd.Timedelta(days=1)))

    def _may_become_value(self, start: str) -> bool:
        unit = start.lstrip("-0123456789. ")
        units = [each for each in ("days", "hours", "minutes", "seconds") if each.startswith(unit)]
        return any(self._read(start + each[len(unit) :]) is not None for each in units)

    def _read(self, value: str) -> pd.Timedelta | None:
        with suppress(ValueError, OverflowError):  # pandas would take a bare number for nanoseconds.
            return pd.Timedelta(value) if re.fullmatch(r"-?(\d[\d.]* ?[A-Za-z]+ ?)+|\d+:\d\d:\d\d", value) else None
        return None


class _Levels(Comparison):
    def __init__(self, column: Column) -> None:
        if is_ordered(column):
            names, self._codes = list(map(tidy, column.values.cat.categories)), column.values.cat.codes.to_numpy()
        else:
            names, self._codes = levels_of(column.values)
        self._places = {name: place for place, name in enumerate(names)}
        super().__init__(column, self._codes < 0)

    def refusal(self, value: str) -> UserError:
        return unknown(value, common_levels(self.column), f"{self.column.title} called")

    def _compare(self, sign: str, value: str) -> Mask | None:
        if sign not in ("=", "!=") and not is_ordered(self.column):
            raise UserError(f"The values of {quoted(self.column.title)} have no order, so use = or != with it.")
        alike = next((words for words in (_NO, _YES) if tidy(value) in words and len(self._places) <= 2), ())
        place = next((self._places[name] for name in (tidy(value), *alike) if name in self._places), None)
        return None if place is None else np.asarray(SIGNS[sign](self._codes, place))

    def _may_become_value(self, start: str) -> bool:
        start = tidy(start)
        return any(name.startswith(start) for name in self._places)
