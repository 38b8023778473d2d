"""Read the colours that a user chose, in any of matplotlib's spellings, and those that an AnnData stores."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from PIL import ImageColor

from .._data.columns.kinds import Column
from .._data.words import counted, quoted
from ..errors import UserError
from . import palettes


def parse_color(color: Any) -> str:
    """Return "#rrggbb". Only the names that matplotlib alone knows, such as "tab:blue", need it installed."""
    if not isinstance(color, str | bytes):
        is_rgb = np.iterable(color) and len(channels := list(color)) in (3, 4)
        if not is_rgb or not all(isinstance(channel, Real) and 0 <= float(channel) <= 1 for channel in channels):
            raise UserError(f"{quoted(color)} is not a colour: RGB values run from 0 to 1.")
        return palettes.to_hex(255 * np.array([channels[:3]], np.float64))[0]
    name = color.decode(errors="replace") if isinstance(color, bytes) else str(color)
    if name.startswith("#") or "(" in name or name.lower() in ImageColor.colormap:
        try:
            return palettes.to_hex(np.array([ImageColor.getrgb(name)[:3]]))[0]
        except ValueError as error:
            raise UserError(f"{quoted(name)} is not a colour.") from error
    try:
        from matplotlib.colors import to_hex
    except ImportError as error:
        raise UserError(f"The colour {quoted(name)} needs matplotlib.") from error
    try:
        return to_hex(name)
    except ValueError as error:
        raise UserError(f"{quoted(name)} is not a colour.") from error


def stored_palette(column: Column, levels: Sequence[Any]) -> list[str]:
    """Return the colour that scanpy gives each of these levels, or raise an error that says why there is none."""
    stored = column.stored_colors
    if not isinstance(stored, Mapping):
        if isinstance(stored, str) or not np.iterable(stored):
            raise UserError("They are not a list.")
        stored, order = list(stored), _scanpy_order(column.values, levels)
        order = list(levels) if len(stored) == len(levels) == 1 else order
        if len(stored) < len(order):
            raise UserError(f"They are {counted(len(stored), 'colour')} for {len(order):,} categories.")
        stored = dict(zip(order, stored, strict=False))
    if absent := [level for level in levels if level not in stored]:
        raise UserError(f"They have none for {quoted(absent[0])}.")
    return [parse_color(stored[level]) for level in levels]


def _scanpy_order(values: pd.Series, levels: Sequence[Any]) -> list[Any]:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return list(values.cat.categories)
    if pd.api.types.is_bool_dtype(values):
        return [False, True]
    # scanpy makes categories of text in natural order, with capitals first.
    return sorted(levels, key=lambda level: natural_parts(level) if isinstance(level, str) else level)


def natural_parts(text: str) -> list[Any]:
    """Return a key that puts "cluster 2" before "cluster 10"."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d{1,18})", text))]
