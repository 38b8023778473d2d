"""What the two pictures of a map, the still and the figure, have in common."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._numeric.arrays import Floats, Mask, Rows
from .._scene import palettes
from .._scene.colors import NO_CATEGORY, ColorScale
from .._scene.texts import MISSING_TEXT, cell_text, shortened

# The share of its colour that a point keeps while others are selected.
DIMMED = 0.25
LABEL_LENGTH = 60
DAY = 86_400_000  # milliseconds


class Entry(NamedTuple):
    label: str
    color: str | None  # None for the line that counts the categories that did not fit
    rows: int


def rows_on_map(positions: Floats) -> Mask:
    return np.isfinite(positions[:, 0])


def legend_entries(scale: ColorScale, on_map: Mask, room: int) -> list[Entry]:
    """At most `room` lines: the categories on the map, or the largest of them; and the missing values, if any."""
    if scale.kind == "none":
        return []
    gaps = scale.codes == NO_CATEGORY if scale.kind == "categories" else np.isnan(scale.values)
    last = [Entry(MISSING_TEXT, palettes.MISSING, count)] if (count := int((gaps & on_map).sum())) else []
    if scale.kind != "categories":
        if scale.domain is None or scale.domain[0] < scale.domain[1]:
            return last
        # One value needs no colour bar.
        color = scale.palette[len(scale.palette) // 2]
        return [Entry(value_text(scale, scale.domain[0], 0), color, int((on_map & ~gaps).sum())), *last]
    counts = np.bincount(scale.codes[on_map & ~gaps], minlength=len(scale.labels))
    shown = np.flatnonzero(counts)
    if len(shown) + len(last) > room:
        largest = np.sort(np.argsort(-counts, kind="stable")[: room - len(last) - 1])
        last.append(Entry(f"and {len(shown) - len(largest):,} more", None, int(counts.sum() - counts[largest].sum())))
        shown = largest
    entries = [Entry(one_line(scale.labels[code]), scale.palette[code], int(counts[code])) for code in shown.tolist()]
    return entries + last


def one_line(label: str) -> str:
    return shortened(" ".join(label.split()), LABEL_LENGTH)


def drawing_order(on_map: Mask, selection: Mask) -> tuple[Rows, Mask]:
    """The rows from back to front, shuffled so that sorted data hides no class; and which of them are dimmed."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(on_map))
    chosen = selection[rows]
    if not chosen.any():
        return rows, chosen
    return np.concatenate([rows[~chosen], rows[chosen]]), np.arange(len(rows)) < (~chosen).sum()


def point_diameter(count: int) -> float:
    """In pixels of a map about 500 across: 8 for a hundred points, 3 for ten thousand, 1 for a million."""
    return float(np.clip(3 * (10_000 / max(count, 1)) ** 0.25, 1, 8))


def beyond_domain(scale: ColorScale, on_map: Mask) -> tuple[bool, bool]:
    """Whether any value lies below, and above, the ends of the colour bar."""
    values: NDArray[np.float64] = scale.values[on_map]
    low, high = scale.domain or (0.0, 0.0)
    return bool((values < low).any()), bool((values > high).any())


def value_text(scale: ColorScale, value: float, half_range: float) -> str:
    if scale.kind == "dates":
        unit: Any = "D" if half_range > 5 * DAY or not (half_range or value % DAY) else "s"
        return np.datetime_as_string(np.datetime64(int(value), "ms"), unit).replace("T", " ")
    # Three digits of the range, however far from zero it lies.
    return cell_text(round(value, 2 - math.floor(math.log10(half_range))) if half_range else value)
