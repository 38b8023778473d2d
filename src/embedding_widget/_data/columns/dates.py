"""Dates that were written as text, and dates and durations as numbers of days."""

import re
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ..._numeric.arrays import Doubles
from ..._numeric.encoding import sample_rows
from ..words import quoted
from .numbers import FILLERS

_ISO = re.compile(r"\d{4}-\d\d(-\d\d([T ].*)?)?")
_ZONE = re.compile(r"\d:\d\d(\.\d+)?\s?(Z|[-+]\d\d:?\d\d)$")
# pandas guesses no format that has a year of two digits, or no day.
_UNGUESSED = ("%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d-%b-%y", "%d %b %y", "%b %Y", "%B %Y", "%b-%y")


class ReadDates(NamedTuple):
    values: pd.DatetimeIndex | None  # None if the texts allow no single reading
    format: str | None = None
    doubt: str | None = None  # why not, if they were plainly meant as dates


def read_dates(texts: list[str], format: str | None = None) -> ReadDates:
    """The one reading that all these stripped texts allow. `format` is their spelling, where that is known."""
    cells = pd.Index([None if text.casefold() in FILLERS else text for text in texts], dtype=object)
    written = cells.dropna()
    if written.empty:
        return ReadDates(pd.DatetimeIndex(cells), format)
    in_utc = bool(_ZONE.search(written[0]))
    readings = {
        each: pd.to_datetime(cells, format=each, errors="coerce", utc=True).tz_convert("UTC" if in_utc else None)
        for each in ([format] if format else _formats(written))
    }
    whole = {each: dates for each, dates in readings.items() if dates.notna().sum() == len(written)}
    if not whole:
        best = max(readings.values(), key=lambda dates: dates.notna().sum(), default=None)
        if best is None or 2 * best.notna().sum() <= len(written):
            return ReadDates(None)
        return ReadDates(
            None, doubt=f"{quoted(cells[best.isna() & cells.notna()][0])} is not written like the other dates"
        )
    (spelling, dates), *others = whole.items()
    for _, other in others:
        if len(differing := cells[(dates != other) & cells.notna()]):
            return ReadDates(None, doubt=f"{quoted(differing[0])} may have the day or the month first")
    return ReadDates(dates, spelling)


def _formats(written: pd.Index) -> list[str]:
    examples = [
        text for text in written[sample_rows(len(written), 5)] if 6 <= len(text) < 48 and re.search(r"\d\d", text)
    ]
    if any(map(_ISO.fullmatch, examples)):
        return ["ISO8601"]
    # pandas warns when a guess does not follow `dayfirst`, and both orders are wanted here.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        guesses = [guess_datetime_format(text, dayfirst=first) for text in examples for first in (False, True)]
    # Nobody writes the year, the day and then the month, or the month first with dots.
    usual = [each for each in guesses if each and "%Y" in each and not re.match(r"%Y\W?%d|%m\.|%Y$", each)]
    unguessed = [
        each for each in _UNGUESSED if pd.to_datetime(examples, format=each, errors="coerce", utc=True).notna().any()
    ]
    return list(dict.fromkeys(usual + unguessed))


def as_days(values: pd.Series) -> Doubles:
    """Dates as days since 1970, or durations as days. A gap is NaN."""
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    if values.dtype.kind == "m" or pd.api.types.infer_dtype(values) == "timedelta":
        spans = pd.to_timedelta(values).to_numpy()
    else:
        spans = pd.to_datetime(values, utc=True, errors="coerce").dt.tz_convert(None).to_numpy() - np.datetime64(0, "s")
    days: Doubles = spans / np.timedelta64(1, "D")
    return days


def from_days(days: float) -> pd.Timestamp:
    """The date that `as_days` gave this number for, to the second."""
    return pd.Timestamp(np.datetime64(round(days * 86_400), "s")) if np.isfinite(days) else pd.NaT
