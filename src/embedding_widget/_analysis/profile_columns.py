"""Sum up one column for each group of rows: as figures for a table, and as short texts with a heat."""

import math
import re
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._data.columns.dates import as_days, from_days
from .._data.columns.kinds import NUMERIC, WORDS, Column, Kind, as_doubles
from .._data.columns.levels import levels_of
from .._data.columns.typed import typed
from .._data.conditions import is_ordered
from .._data.words import quoted
from .._numeric.arrays import Doubles, Mask, Rows
from .._numeric.encoding import sample_rows
from ..errors import UserError

GAP = "–"
_LARGE_EFFECT = 0.8  # Cohen's mark for a large difference gets the full heat, unless a larger one is in the column.
_CLEAR_CHANGE = 5.0  # So does a change of this many standard errors.
_WINDOWS = {"7 days": 7, "24 hours": 1}
_AROUND_NUMBER = re.compile(r"([^\d\s.,+\-−–('\"=]*\s?)[\d.,][\d.,'’_\s]*?(\s?[^\d\s.,)'\"-]*)")
_TIME_UNITS = {"d": 1, "h": 24, "min": 24 * 60, "s": 86_400, "ms": 86_400_000}
_FEWEST_LEVELS_OF_TEXT = 50


class ProfileColumn(NamedTuple):
    """A column of the heat table. The sequences have one entry for each group, and NaN where it has no value."""

    source: Hashable  # This is the name that `color` takes.
    header: str
    cells: list[str]
    values: Doubles  # The cells sort by these.
    strength: Doubles  # It runs from -1 to 1, and 0 is as for all rows.
    expressed: Doubles | None = None  # For a gene, this is the share of cells above zero.
    scaled_mean: Doubles | None = None  # For a gene, the lowest group has 0 and the highest 1.


@dataclass(frozen=True)
class Summary:
    figures: list[tuple[Hashable, Any]] = field(default_factory=list)  # These are columns of the user's table.
    shown: list[ProfileColumn] = field(default_factory=list)

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(self.figures + other.figures, self.shown + other.shown)


@dataclass(frozen=True)
class Grouping:
    codes: Rows  # Every row has one below `count`.
    count: int

    @cached_property
    def sizes(self) -> Doubles:
        return self.sums(None)

    def sums(self, values: Doubles | Mask | None) -> Doubles:
        return np.bincount(self.codes, values, self.count).astype(np.float64)

    def means(self, values: Doubles) -> Doubles:
        known = np.isfinite(values)
        return self.sums(np.where(known, values, 0)) / np.where((counts := self.sums(known)) > 0, counts, np.nan)

    def medians(self, values: Doubles) -> Doubles:
        return np.asarray(pd.Series(values).groupby(self.codes).median().reindex(range(self.count)))

    def tally(self, levels: Rows, count: int) -> Doubles:
        """Return how many rows of each group have each level. The level -1 is a gap."""
        cells = np.bincount(self.codes * (count + 1) + levels + 1, minlength=self.count * (count + 1))
        return cells.reshape(self.count, count + 1)[:, 1:].astype(np.float64)

    def explained(self, sums: Doubles, squares: Doubles) -> Doubles:
        """Return the share of each column's variance that lies between the groups, from its sums and sum of squares."""
        common = sums.sum(axis=0) ** 2 / len(self.codes)
        between, total = (sums**2 / self.sizes.clip(1)[:, None]).sum(axis=0) - common, squares - common
        return np.asarray(between / np.where(total > 1e-9 * squares, total, np.inf))


def summary(column: Column, groups: Grouping, most_levels: int, *, names_classes: bool = False) -> Summary:
    """`names_classes` says that a column of whole numbers is a label, whose median means little."""
    if column.kind is Kind.TEXT and any(_unit_of(column.values)):  # A few values such as "5%" pass for labels.
        read = typed(column.values, Kind.TEXT)
        column = replace(column, values=read.values, kind=read.kind, written=column.values)
    if column.kind in WORDS:
        return _levels(column, groups, most_levels)
    if column.kind not in (*NUMERIC, Kind.DATE, Kind.DURATION):
        raise UserError(f"{quoted(column.title)} holds no numbers, dates or categories, so it has no profile.")
    values = as_doubles(column.values) if column.kind in NUMERIC else as_days(column.values)
    values = np.where(np.isfinite(values), values, np.nan)
    if column.kind not in NUMERIC:
        return _times(column, values, groups)
    if is_yes_or_no(values):
        header = f"{column.title} = {True if column.kind is Kind.BOOL else 1}"
        return _share(column.name, header, groups.means(values), float(np.nanmean(values)))
    medians = groups.medians(values)
    figures = [(_key(column.name, column.title, "median"), medians)]
    if names_classes:
        return Summary(figures) + _levels(column, groups, most_levels)
    if is_mostly_lowest(values):  # The medians of a count of rare events are all zero.
        header, means = f"mean {column.title}", groups.means(values)
        shown = ProfileColumn(column.name, header, _texts(column, means), means, _heat_of_means(means, values))
        return Summary([*figures, (header, means)], [shown])
    heat = _heat_of_medians(medians, values)
    return Summary(figures, [ProfileColumn(column.name, column.title, _texts(column, medians), medians, heat)])


def is_yes_or_no(values: Doubles) -> bool:
    known = values[~np.isnan(values)]
    return len(known) > 0 and bool(((known == 0) | (known == 1)).all())


def is_mostly_lowest(values: Doubles) -> bool:
    known = values[~np.isnan(values)]
    return len(known) > 0 and 0.75 < np.mean(known == known.min()) < 1


def gene_summary(name: Hashable, title: str, values: Doubles, unscaled: Doubles | None, groups: Grouping) -> Summary:
    """`unscaled` are values whose zero is the lack of expression, if the data has such."""
    means = groups.means(values)
    known = means[~np.isnan(means)]
    scaled = (means - known.min()) / (np.ptp(known) or 1.0) if len(known) else means
    cells = [GAP if np.isnan(mean) else f"{mean:z.2f}" for mean in means]
    shown = ProfileColumn(name, title, cells, means, _heat_of_means(means, values))
    figures = [(_key(name, title, "mean"), means)]
    if unscaled is None:
        return Summary(figures, [shown])
    expressed = groups.sums(unscaled > 0) / groups.sizes
    return Summary(
        [*figures, (f"{title} expressed", expressed)], [shown._replace(expressed=expressed, scaled_mean=scaled)]
    )


def trend(column: Column, groups: Grouping) -> Summary:
    """Count each group's rows in the last week of the data and in the week before, or by day if the data is shorter.

    A median date hardly moves when a group grows. The heat allows for chance, so that 1 to 3 is no news.
    """
    days = as_days(column.values)
    ages = np.round(np.nanmax(days, initial=-np.inf) - days, 9)
    for words, length in _WINDOWS.items():
        last, before = groups.sums(ages < length), groups.sums((length <= ages) & (ages < 2 * length))
        # Fourteen dates without a time span only thirteen days.
        if before.any() and np.nanmax(ages) >= 1.85 * length:
            change, cells = last - before, [f"{old:,.0f} → {new:,.0f}" for old, new in zip(before, last, strict=True)]
            heat = _heat(change / np.sqrt(last + before).clip(1), _CLEAR_CHANGE)
            counts = {f"previous {words}": before, f"last {words}": last, "growth": change}
            return Summary(
                [(f"{column.title} {name}", each.astype(np.int64)) for name, each in counts.items()],
                [ProfileColumn(column.name, f"{column.title}: previous → last {words}", cells, change, heat)],
            )
    return Summary()


def _key(name: Hashable, title: str, figure: str) -> Hashable:
    return f"{figure} size" if name == "size" else title if isinstance(name, tuple) else name


def _levels(column: Column, groups: Grouping, most: int) -> Summary:
    """Give the shares of the levels that tell the groups apart best. A gap is no level, and counts among the rows."""
    sample = column.values.iloc[sample_rows(len(column.values), 10_000)].dropna()
    if column.kind is Kind.TEXT and sample.nunique() > max(_FEWEST_LEVELS_OF_TEXT, 0.8 * len(sample)):
        raise UserError(f"{quoted(column.title)} has another value in nearly every row, so it has no profile.")
    codes = column.values.cat.codes.to_numpy(np.intp) if is_ordered(column) else levels_of(column.values).codes
    counts = groups.tally(codes, int(codes.max()) + 1)
    totals = counts.sum(axis=0)
    used = np.flatnonzero(totals)
    chosen = used[np.argsort(-groups.explained(counts, totals)[used].round(9), kind="stable")[: max(most, 2)]]
    shares = counts / groups.sizes[:, None]
    if len(used) > 2:
        chosen = chosen[:most]
    has_order = is_ordered(column) or column.kind in NUMERIC or len(used) <= 2
    found = Summary()
    for level in sorted(chosen, key=lambda level: level if has_order else shares[:, level].argmax()):
        cell = column.values.iloc[int(np.argmax(codes == level))]
        header = f"{column.title} = {f'{cell:g}' if isinstance(cell, float) else str(cell).strip()}"
        found += _share(column.name, header, shares[:, level], totals[level] / len(codes))
    # Of two levels, one says it all. The rarer is the news.
    if len(used) == 2 and totals.sum() > 0.95 * len(codes):
        return Summary(found.figures, [found.shown[int(totals[used].argmin())]])
    return found


def _share(name: Hashable, header: str, shares: Doubles, overall: float) -> Summary:
    # On this scale, Cohen's h, a rate of 20 % stands out from 2 % as much as 80 % does from 50 %.
    heat = _heat(2 * (np.arcsin(np.sqrt(shares)) - np.arcsin(np.sqrt(overall))), _LARGE_EFFECT)
    decimals = int(np.nanmax(shares) < 0.1)
    cells = [GAP if np.isnan(share) else f"{share:.{decimals}%}" for share in shares]
    return Summary([(header, shares)], [ProfileColumn(name, header, cells, shares, heat)])


def _times(column: Column, days: Doubles, groups: Grouping) -> Summary:
    medians = groups.medians(days)
    known = np.abs(days[~np.isnan(days)])
    if column.kind is Kind.DURATION:
        times = pd.to_timedelta(medians, "D").round("us")
        usual = np.nan_to_num(np.abs(medians)).max()
        unit = next((unit for unit, in_day in _TIME_UNITS.items() if usual * in_day >= 2), "ms")
        cells = [text if text == GAP else f"{text} {unit}" for text in _number_texts(medians * _TIME_UNITS[unit])]
    else:
        times = pd.DatetimeIndex(list(map(from_days, medians)))
        if (zone := getattr(column.values.dtype, "tz", None)) is not None:
            times = times.tz_localize("UTC").tz_convert(zone)
        is_brief = len(known) > 0 and np.ptp(known) < 7 and (known % 1).any()
        cells = times.strftime("%Y-%m-%d %H:%M" if is_brief else "%Y-%m-%d").fillna(GAP).tolist()
    shown = ProfileColumn(column.name, column.title, cells, medians, _heat_of_medians(medians, days))
    return Summary([(_key(column.name, column.title, "median"), times)], [shown])


def _heat(effects: Doubles, full: float) -> Doubles:
    return np.asarray(effects / np.nanmax(np.abs(effects), initial=full))


def _heat_of_means(means: Doubles, values: Doubles) -> Doubles:
    known = values[np.isfinite(values)]
    return _heat((means - known.mean()) / (known.std() or 1.0), _LARGE_EFFECT) if len(known) else means


def _heat_of_medians(medians: Doubles, values: Doubles) -> Doubles:
    """Return how far each median lies from that of all rows towards either end, by rank, which no outlier moves."""
    known = np.sort(values[~np.isnan(values)])
    if len(known) == 0:
        return medians
    marks = np.append(medians, np.median(known))
    ranks = (known.searchsorted(marks, "left") + known.searchsorted(marks, "right")) / len(known)
    return np.where(np.isnan(medians), np.nan, (ranks[:-1] - ranks[-1]).clip(-1, 1))


def _unit_of(cells: pd.Series) -> tuple[str, str]:
    """Return what stands before and after the digits."""
    matches = (_AROUND_NUMBER.fullmatch(str(cell).strip()) for cell in cells.iloc[:200].dropna())
    return next(((match[1], match[2]) for match in matches if match and (match[1] or match[2])), ("", ""))


def _texts(column: Column, numbers: Doubles) -> list[str]:
    """Write the numbers with the currency or the unit that the column's own cells have."""
    before, after = ("", "") if column.written is None else _unit_of(column.written)
    return [
        text if text == GAP else f"{'-' * text.startswith('-')}{before}{text.lstrip('-')}{after}"
        for text in _number_texts(numbers, are_amounts=bool(before or after))
    ]


def _number_texts(numbers: Doubles, are_amounts: bool = False) -> list[str]:
    """Each has two or three digits that count, or as many more as it takes to tell the groups apart."""
    known = numbers[~np.isnan(numbers)]
    spread = np.ptp(known) if len(known) else 0
    # A year has no comma.
    comma = "," if are_amounts or np.abs(known).max(initial=0) >= 10_000 else ""

    def text(number: float) -> str:
        scale = min(abs(number) or 1.0, spread if spread > 1e-9 * abs(number) else np.inf)
        decimals = max(0, 1 - math.floor(math.log10(scale)))
        if abs(number) >= 1e12 or (abs(number) < 1e-4 and number):
            return f"{number:.3g}"
        plain = f"{number:z{comma}.{decimals}f}"
        return plain.rstrip("0").rstrip(".") if decimals else plain

    return [GAP if np.isnan(number) else text(number) for number in numbers.tolist()]
