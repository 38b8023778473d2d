"""Put a column's values into bins, offer the conditions that are sets of those, and write them in the user's units."""

import math
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._data.columns.dates import as_days
from ..._numeric.arrays import Doubles, Mask, Rows

_CUTS = 24
# The tails have more cuts than the middle, since a small cluster may lie far out.
_WINDOWS = np.concatenate([[0.001, 0.004, 0.012], np.linspace(0.03, 0.97, _CUTS), [0.988, 0.996, 0.999]])
_MOST_LEVELS, _MOST_ALTERNATIVES = 250, 3
# A condition loses this much of its score for each thing that makes it harder to read: a second end, a digit, a level.
_END_COST, _DIGIT_COST, _LEVEL_COST = 0.025, 0.004, 0.05
_LONGEST_TITLE, _LONGEST_LEVEL = 30, 24
# Dates are written in the coarsest of these units of which they span enough.
_DATE_UNITS = {"Y": "%Y", "M": "%b %Y", "D": "%Y-%m-%d", "m": "%Y-%m-%d %H:%M", "s": "%Y-%m-%d %H:%M:%S"}
_FEWEST_DATE_STEPS = 12
_DURATION_UNITS = {"days": 1, "hours": 24, "minutes": 1440, "seconds": 86_400}
_UNIT = re.compile(r"""[-+−–('"=\s]*([^\d.,(−-]*)[-−(.,]*\d(?:.*\d)?\.?(.*?)[-)'"]*""", re.DOTALL)


class Offer(NamedTuple):
    """Some conditions on one column."""

    bins: Mask  # It has a row for each condition, with a flag for each bin in which that holds.
    costs: Doubles


def short_title(title: str) -> str:
    return _shortened(title, _LONGEST_TITLE)


def _shortened(text: str, length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= length else f"{text[: length - 1]}…"


@dataclass(frozen=True, eq=False)
class Levels:
    """Each common level is a bin. The last two bins hold the rare levels and the gaps."""

    title: str
    bin_of_row: Rows
    levels: list[Any]

    @staticmethod
    def of(title: str, levels: list[Any], holds: Any) -> "Levels":
        """`holds` is a CSR array of rows by levels."""
        common = np.argsort(-np.bincount(holds.indices, minlength=len(levels)), kind="stable")[:_MOST_LEVELS]
        bin_of_level, bins = np.full(len(levels), len(common)), np.full(holds.shape[0], len(common) + 1)
        bin_of_level[common] = np.arange(len(common))
        bins[np.diff(holds.indptr) > 0] = bin_of_level[holds.indices]
        return Levels(short_title(title), bins, [levels[level] for level in common])

    @property
    def width(self) -> int:
        return len(self.levels) + 2

    def offer(self, shares: Doubles) -> Offer:
        """Offer a gap, the level that the cluster has most of, and that level or the next ones."""
        most = np.argsort(-shares[:-2], kind="stable")[: np.clip(len(self.levels) // 2, 1, _MOST_ALTERNATIVES)]
        bins = np.zeros((len(most) + 1, self.width), np.bool_)
        bins[:-1, most], bins[-1, -1] = np.tri(len(most), dtype=np.bool_), True
        return Offer(bins, _LEVEL_COST * np.append(np.arange(len(most)), 1))

    def text(self, bins: Mask) -> str:
        if bins[-1]:
            return f"{self.title} missing"
        levels = [self.levels[level] for level in np.flatnonzero(bins)]
        if isinstance(levels[0], bool | np.bool_):
            return self.title if levels[0] else f"not {self.title}"
        texts = (f"{level:g}" if isinstance(level, float) else str(level) for level in levels)
        return f"{self.title} = {' or '.join(_shortened(text, _LONGEST_LEVEL) for text in texts)}"


class Unit(NamedTuple):
    """How a column's numbers are written."""

    write: Callable[[float], str]
    suffix: str = ""
    is_date: bool = False


@dataclass(frozen=True, eq=False)
class Ranges:
    """Bin 2i + 1 holds the values that equal cut i, the even bins lie around those, and the last holds the gaps.

    So "under", "over" and a range with both its ends are all true to the letter.
    """

    title: str
    bin_of_row: Rows
    cuts: Doubles
    unit: Unit
    costs: Doubles

    @staticmethod
    def of(title: str, values: Doubles, unit: Unit | None = None) -> "Ranges":
        unit, known = unit or Unit(_number_text), np.isfinite(values)
        cuts = _round_cuts(values[known])
        bins = np.where(
            known, cuts.searchsorted(values, "left") + cuts.searchsorted(values, "right"), 2 * len(cuts) + 1
        )
        # A cut is free if it has one digit, or if it is a date. The last entry is that of an open end.
        digits = [0 if unit.is_date else len(f"{abs(cut):.11e}".split("e")[0].rstrip("0")) - 2 for cut in cuts]
        spans = _spans(len(cuts))
        costs = spans.costs + _DIGIT_COST * np.append(digits, 0)[spans.cuts].sum(axis=1)
        return Ranges(short_title(title), bins, cuts, unit, costs)

    @staticmethod
    def of_times(title: str, times: pd.Series, are_dates: bool) -> "Ranges":
        days = as_days(times.dt.tz_localize(None) if isinstance(times.dtype, pd.DatetimeTZDtype) else times)
        known = np.isfinite(days)
        ends = np.quantile(days[known], (0.05, 0.95)) if known.any() else np.zeros(2)
        if not are_dates:
            name = next(
                (name for name, per_day in _DURATION_UNITS.items() if abs(ends).max() * per_day >= 3), "seconds"
            )
            return Ranges.of(title, days * _DURATION_UNITS[name], Unit(_number_text, f" {name}"))
        moments = np.rint(np.where(known, days, 0) * 86_400).astype("datetime64[s]")
        for step, spelling in _DATE_UNITS.items():  # noqa: B007
            counted = moments.astype(f"datetime64[{step}]")
            span = np.ptp(np.rint(ends * 86_400).astype("datetime64[s]").astype(counted.dtype).astype(np.int64))
            if span >= _FEWEST_DATE_STEPS or (counted == moments).all():
                break

        def write(count: float) -> str:
            return str(pd.Timestamp(np.array(int(count), counted.dtype)[()]).strftime(spelling))

        return Ranges.of(title, np.where(known, counted.astype(np.int64), np.nan), Unit(write, is_date=True))

    @property
    def width(self) -> int:
        return 2 * len(self.cuts) + 2

    def offer(self, shares: Doubles) -> Offer:
        return Offer(_spans(len(self.cuts)).bins, self.costs)

    def text(self, bins: Mask) -> str:
        if bins[-1]:
            return f"{self.title} missing"
        first, last = np.flatnonzero(bins)[[0, -1]]
        write, suffix, is_date = self.unit
        if first == 0:
            return f"{self.title} {'before' if is_date else 'under'} {write(self.cuts[last // 2])}{suffix}"
        if last == self.width - 2:
            return f"{self.title} {'after' if is_date else 'over'} {write(self.cuts[first // 2 - 1])}{suffix}"
        low, high = write(self.cuts[first // 2]), write(self.cuts[last // 2])
        if first == last:
            return f"{self.title} = {low}{suffix}"
        return f"{self.title} {low}{' to ' if re.search('[- ]', low + high) else '–'}{high}{suffix}"


class _Spans(NamedTuple):
    bins: Mask
    cuts: Rows  # Each condition names these two, with -1 for none.
    costs: Doubles


@cache
def _spans(count: int) -> _Spans:
    """Return every condition on this many cuts: equal to one, under one, over one, between two, or a gap."""
    top, each = 2 * count, range(count)
    spans = [
        *((2 * cut + 1, 2 * cut + 1, cut, -1, 0) for cut in each),
        *((0, 2 * cut, cut, -1, _DIGIT_COST) for cut in each),
        *((2 * cut + 2, top, cut, -1, _DIGIT_COST) for cut in each),
        *((2 * low + 1, 2 * high + 1, low, high, _END_COST) for low in each for high in range(low + 1, count)),
        (top + 1, top + 1, -1, -1, _LEVEL_COST),
    ]
    table, bins = np.array(spans), np.arange(top + 2)
    return _Spans((table[:, [0]] <= bins) & (bins <= table[:, [1]]), table[:, 2:4].astype(np.intp), table[:, 4])


def _round_cuts(values: Doubles) -> Doubles:
    """Return the roundest number between each two quantiles. A few values that are short to write are cuts as such."""
    if len(values) == 0:
        return np.zeros(1)
    distinct = np.unique(values)
    if len(distinct) <= _CUTS and all(float(f"{value:.4g}") == value for value in distinct):
        return distinct
    ends = np.quantile(values, _WINDOWS, method="nearest").tolist()
    return np.unique([_roundest(low, high) for low, high in pairwise(ends)])


def _roundest(low: float, high: float) -> float:
    """Return the number above `low` and up to `high` that is a multiple of the largest round step."""
    if low < 0 <= high:
        return 0.0
    if high - low > 1e-11 * abs(high):
        power = math.ceil(math.log10(max(abs(low), abs(high))))
        for step in (factor * 10.0 ** (power - finer) for finer in range(13) for factor in (1, 0.5)):
            if low < (multiple := float(f"{math.floor(high / step + 1e-9) * step:.12g}")) <= high:
                return multiple
    return float(f"{high:.12g}")


def _number_text(number: float, grouped_from: float = 10_000) -> str:
    """Years are the reason that four digits are not grouped."""
    return f"{number + 0.0:{',' * bool(abs(number) >= grouped_from)}.12g}"


def unit_of(cells: pd.Series) -> Unit:
    """Return the currency or unit that most of these numbers, written as text, have."""
    matches = (_UNIT.fullmatch(cell.strip()) for cell in cells.iloc[:200] if isinstance(cell, str))
    units = Counter(match.groups() for match in matches if match and any(match.groups()))
    prefix, suffix = max(units, key=units.__getitem__, default=("", ""))

    def write(number: float) -> str:
        return f"{'-' * bool(number < 0)}{prefix}{_number_text(abs(number), 1000 if units else 10_000)}"

    return Unit(write, suffix)
