"""Turn a column into a colour for each row."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._analysis.ranges import robust_range
from .._data.columns.kinds import Column, Kind, as_doubles
from .._data.table import Table
from .._data.words import quoted, title_of
from .._numeric.arrays import Doubles, Rows
from ..errors import UserError, WrongType
from . import palettes
from .formatting import cell_text
from .parse_colors import natural_parts, stored_palette
from .style import UNEXPRESSED

# Past this, a column is an id or free text, and no legend can be read.
MAX_CATEGORIES = 2_000
NO_CATEGORY = 65535
# Numbers with more different values than this are not offered as categories.
MOST_SWITCHED = 200
FIDELITY_NEIGHBORS = 10
FIDELITY_NOTE = f"The share of each row's {FIDELITY_NEIGHBORS} nearest neighbours that the map keeps. 1 is best."
# Each unit has its length in seconds.
_TIME_UNITS = {
    "days": 86_400,
    "hours": 3_600,
    "minutes": 60,
    "seconds": 1,
    "milliseconds": 1e-3,
    "microseconds": 1e-6,
    "nanoseconds": 1e-9,
}


@dataclass(frozen=True, eq=False)
class ColorScale:
    """Categories have `labels` and `codes`. Numbers and dates have `values`, and a colour bar over `domain`."""

    kind: Literal["none", "categories", "numbers", "dates"]
    name: str = ""
    palette: Sequence[str] = palettes.FIRST_COLORS[:1]
    labels: Sequence[str] = ()
    codes: NDArray[np.uint16] = field(default_factory=lambda: np.empty(0, np.uint16))
    domain: tuple[float, float] | None = (0.0, 1.0)  # It is None if no row has a value.
    values: Doubles = field(default_factory=lambda: np.empty(0))
    notices: Sequence[str] = ()
    note: str | None = None  # The legend shows this where the name does not say what is measured.
    can_switch: bool = False  # These numbers can be shown either as categories or as a colour bar.
    # For clusters, these say how deep the gap around each one is, and whether that sets it apart.
    separation: Sequence[float] = ()
    separate: Sequence[bool] = ()
    one_batch: Sequence[str | None] = ()  # For a cluster that is almost all of one batch, this says which.
    is_expression: bool = False  # Zero means that a gene was not found. Such rows are grey, and lie behind the others.
    is_flag: bool = False  # True and False say nothing by themselves, so they are not written on the map.
    names: "ColorScale | None" = None  # The map names the categories of this other scale.
    examples: Sequence[int] = ()  # Each cluster has a most central row.
    broad: "ColorScale | None" = None  # These clusters contain the others, and are named from afar.

    @property
    def named(self) -> "ColorScale | None":
        """Return the categories whose names belong on the map."""
        return self.names or (self if self.kind == "categories" and not self.is_flag else None)

    @property
    def unexpressed(self) -> Any:
        """Return a mask of the rows that lack the gene, or False if the colour is no gene."""
        return self.is_expression and self.values == 0

    def of_values(self, values: Doubles) -> "ColorScale":
        """Return this colour bar over other values, with the ends that suit them."""
        if self.is_expression:
            return replace(self, values=values, domain=(0.0, (robust_range(values[values > 0]) or (0.0, 0.0))[1]))
        return replace(self, values=values, domain=robust_range(values))

    @property
    def signed_codes(self) -> Rows:
        """Return `codes`, with -1 for a row that has no category."""
        return np.where(self.codes == NO_CATEGORY, -1, self.codes.astype(np.intp))

    def recolored(self, by_label: Mapping[str, str]) -> "ColorScale":
        if self.kind != "categories" or not by_label:
            return self
        return replace(self, palette=[by_label.get(*pair) for pair in zip(self.labels, self.palette, strict=True)])

    def to_wire(self) -> dict[str, Any]:
        wire: dict[str, Any] = {"kind": self.kind, "palette": list(self.palette)}
        if named := self.named:
            broad, own = named.broad and named.broad._names_to_wire(), {"codes": None} if named is self else {}
            wire["names"] = named._names_to_wire() | {"broad": broad} | own
        if self.kind == "none":
            return wire
        wire |= {"name": self.name, "missing": palettes.MISSING, "note": self.note, "can_switch": self.can_switch}
        if self.separate:
            wire |= {"separation": [round(depth, 3) for depth in self.separation], "separate": list(self.separate)}
        if any(self.one_batch):
            wire["one_batch"] = list(self.one_batch)
        if self.kind == "categories":
            return wire | self._categories_to_wire()
        return wire | {
            "is_expression": self.is_expression,
            "domain": self.domain and list(self.domain),
            "values": self.values.astype("<f8").tobytes(),
        }

    def _names_to_wire(self) -> dict[str, Any]:
        return self._categories_to_wire() | {"examples": list(self.examples)}

    def _categories_to_wire(self) -> dict[str, Any]:
        return {"labels": list(self.labels), "codes": self.codes.astype("<u2").tobytes()}

    def shades(self, n_rows: int) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
        """Return a table of RGB colours whose last is that of missing values, and each row's place in it."""
        table = palettes.to_rgb(self.palette)
        if self.kind == "none":
            places = np.zeros(n_rows, np.intp)
        elif self.kind == "categories":
            places = np.minimum(self.codes, len(table)).astype(np.intp)
        else:
            table = palettes.to_rgb(palettes.along(self.palette, 256))
            low, high = self.domain or (0.0, 0.0)
            shade = np.rint(np.interp(self.values, (low, high), (0, len(table) - 1))) if low < high else len(table) // 2
            places = np.where(np.isnan(self.values), len(table), shade).astype(np.intp)
            table = np.vstack([table, palettes.to_rgb([UNEXPRESSED])])
            places = np.where(self.unexpressed, len(table) - 1, places + np.isnan(self.values))
        return np.vstack([table, palettes.to_rgb([palettes.MISSING])]), places


def color_scale(column: Column, as_categories: bool | None = None) -> ColorScale:
    """`as_categories` overrides the default for numbers that can be shown either way."""
    if column.kind in (Kind.VECTOR, Kind.OTHER):
        raise WrongType(f"Cannot colour by {quoted(column.title)}: it must hold one label, number or date per row.")
    if column.kind in (Kind.CATEGORY, Kind.TEXT, Kind.BOOL):
        return _categories(column)
    if column.kind is Kind.DATE:
        milliseconds, zone = _wall_clock(column.values)
        return _continuous("dates", f"{column.title} ({zone})" if zone else column.title, milliseconds)
    if column.kind is Kind.DURATION:
        return _durations(column)
    numbers = as_doubles(column.values)
    # In scaled genes, zero is the mean and not the lack of expression.
    if column.is_gene and not (numbers < 0).any():
        scale = _continuous("numbers", column.title, numbers)
        return replace(scale, is_expression=True).of_values(scale.values)
    can_switch = 1 < pd.Series(numbers).nunique() <= MOST_SWITCHED
    if as_categories is None or not can_switch:
        as_categories = column.holds_labels
    scale = _categories(column) if as_categories else _continuous("numbers", column.title, numbers)
    return replace(scale, can_switch=can_switch)


def fidelity_scale(values: NDArray[Any]) -> ColorScale:
    """The bar always runs from 0 to 1, so that a colour means the same while the map converges."""
    values = np.asarray(values, dtype=np.float64)
    return ColorScale("numbers", "Fidelity", palettes.continuous(), values=values, note=FIDELITY_NOTE)


def group_scale(codes: NDArray[Any], names: Sequence[str], slots: Sequence[int] | None = None) -> ColorScale:
    """`codes` holds each row's place in `names`, or -1. `slots` holds each name's place in the default palette."""
    slots = range(len(names)) if slots is None else slots
    palette = palettes.categorical(max(slots, default=-1) + 1)
    return _coded("Group", codes, names, [palette[slot] for slot in slots])


def color_choices(table: Table, query: str = "") -> list[tuple[Hashable, str, str]]:
    """List the possible colourings as (name, text, "column" or "feature"), with exact matches for `query` first."""
    features = table.feature_columns if table.has_feature_columns else ()
    choices: dict[Hashable, tuple[Hashable, str, str]] = {}
    for name, kind in table.column_kinds().items():
        if kind not in (Kind.VECTOR, Kind.OTHER):
            choices.setdefault(name, (name, title_of(name), "feature" if name in features else "column"))
    for measures in table.measures:
        for place, name in enumerate(measures.names):
            choices.setdefault(name, (name, measures.title(place), "feature"))
    wanted = query.strip().casefold()
    found = [choice for choice in choices.values() if wanted in choice[1].casefold()]
    return sorted(found, key=lambda choice: (choice[1].casefold() != wanted, choice[2] != "column"))


def _coded(name: str, codes: NDArray[Any], levels: Sequence[Any], palette: Sequence[str]) -> ColorScale:
    wide = np.asarray(codes, dtype=np.int64)
    labels = [cell_text(level) or "(empty)" for level in levels]
    return ColorScale(
        "categories", cell_text(name), palette, labels, np.where(wide < 0, NO_CATEGORY, wide).astype("u2")
    )


def levels_of(column: Column) -> tuple[NDArray[Any], list[Any]]:
    """Return each row's place among the column's values, or -1, and those values in the legend's order."""
    values = column.values
    if isinstance(values.dtype, pd.CategoricalDtype):
        # Unused levels keep their colours, so that a subset of a table looks like the whole.
        values = values.cat.remove_unused_categories() if len(values.cat.categories) > MAX_CATEGORIES else values
        codes, levels = values.cat.codes.to_numpy(), list(values.cat.categories)
    else:
        is_text = column.kind in (Kind.TEXT, Kind.CATEGORY)
        codes, distinct = pd.factorize(values.astype(str).where(values.notna()) if is_text else values)
        levels = list(distinct)
    if len(levels) > MAX_CATEGORIES:
        raise UserError(
            f"Cannot colour by {quoted(column.title)}: it has {len(levels):,} different values, and the limit is "
            f"{MAX_CATEGORIES:,} categories. Show it with hover=, or merge its values into fewer."
        )
    if not isinstance(values.dtype, pd.CategoricalDtype):
        order = sorted(range(len(levels)), key=lambda place: _natural_key(levels[place]))
        codes, levels = np.append(np.argsort(order), -1)[codes], [levels[place] for place in order]
    return codes, levels


def _categories(column: Column) -> ColorScale:
    codes, levels = levels_of(column)
    scale = _coded(column.title, codes, levels, palettes.categorical(len(levels)))
    scale = replace(scale, is_flag=column.kind is Kind.BOOL)
    if column.stored_colors is None:
        return scale
    try:
        return replace(scale, palette=stored_palette(column, levels))
    except ValueError as fault:
        return replace(scale, notices=[f"The colours in uns[{quoted(f'{column.title}_colors')}] are not used. {fault}"])


def _natural_key(level: Any) -> Any:
    return (natural_parts(level.casefold()), level) if isinstance(level, str) else level


def _wall_clock(values: pd.Series) -> tuple[Doubles, str]:
    """Return milliseconds since 1970 on a clock in the column's own zone, and that zone if it has one."""
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.to_timestamp()
    if values.dtype == object:
        # They go one by one, since to_datetime would overflow on a stand-in such as 9999-12-31.
        codes, distinct = pd.factorize(values.to_numpy())
        stamps = [pd.Timestamp(getattr(cell, "start_time", cell)) for cell in distinct]
        zones = {str(stamp.tz) for stamp in stamps if stamp.tz is not None}
        # Moments of several zones have only UTC in common.
        clock = [(stamp.tz_localize(None) if len(zones) == 1 else stamp).asm8 for stamp in stamps]
        milliseconds = np.append(np.array(clock, "datetime64[ms]").astype(np.int64), np.nan)
        return milliseconds.take(np.asarray(codes, np.intp)), "UTC" if len(zones) > 1 else "".join(zones)
    if isinstance(values.dtype, pd.ArrowDtype):
        zone = getattr(values.dtype.pyarrow_dtype, "tz", None)
        index = pd.DatetimeIndex(pd.to_datetime(values, utc=True)).tz_convert(zone)
    else:
        index = pd.DatetimeIndex(values)
    moments = index.tz_localize(None).to_numpy().astype("datetime64[ms]")
    return np.where(np.isnat(moments), np.nan, moments.astype(np.int64)), str(index.tz or "")


def _durations(column: Column) -> ColorScale:
    """Show durations in the largest unit of which the colour bar reaches two or more."""
    seconds = as_doubles(pd.to_timedelta(column.values).dt.total_seconds())
    reach = max(map(abs, robust_range(seconds) or (0.0,)))
    unit = next((unit for unit, length in _TIME_UNITS.items() if reach >= 2 * length), "seconds")
    return _continuous("numbers", f"{column.title} ({unit})", seconds / _TIME_UNITS[unit])


def _continuous(kind: Literal["numbers", "dates"], name: str, values: Doubles) -> ColorScale:
    values = np.where(np.isfinite(values), values, np.nan)
    return ColorScale(kind, cell_text(name), palettes.continuous(), domain=robust_range(values), values=values)
