"""Describe the legend of a map: its entries, its colour bar and its notes."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._numeric.arrays import Mask
from ..._scene import palettes
from ..._scene.formatting import MISSING_TEXT, cell_text
from ..._scene.scales import NO_CATEGORY, ColorScale
from ..._scene.style import NOVEL, SLICE_MARK, SLICE_NOTE, UNEXPRESSED

LABEL_LENGTH = 60
DAY = 86_400_000  # This is in milliseconds.


class Entry(NamedTuple):
    label: str
    color: str | None  # A line of plain text has none, and neither has a placed row.
    rows: int
    mark: str | None = None  # Placed rows are "familiar" or "novel".


class Bar(NamedTuple):
    shades: NDArray[np.uint8]  # They run from low to high.
    low: float
    high: float
    are_dates: bool  # The ends are then milliseconds since 1970.
    below: bool  # These two say whether any value lies past that end.
    above: bool

    def end_texts(self) -> tuple[str, str]:
        """Return the labels of the low end and the high one."""
        low, high = (_value_text(end, self.high / 2 - self.low / 2, self.are_dates) for end in (self.low, self.high))
        return low + " or less" * self.below, high + " or more" * self.above


class Legend(NamedTuple):
    title: str
    bar: Bar | None
    entries: list[Entry]
    notes: list[Entry]  # These explain marks other than colours.


def describe_legend(scale: ColorScale, on_map: Mask, room: int, named: Collection[int] = ()) -> Legend:
    """The legend gets at most `room` entries. The categories that are `named` on the map may not need one."""
    bar = None
    if scale.kind in ("numbers", "dates") and scale.domain and scale.domain[0] < scale.domain[1]:
        values, (low, high) = scale.values[on_map], scale.domain
        beyond = bool((values < low).any()), bool((values > high).any())
        bar = Bar(scale.shades(0)[0][:-1], low, high, scale.kind == "dates", *beyond)
    notes = [] if all(scale.separate) else [Entry(SLICE_NOTE, None, 0)]
    return Legend(one_line(scale.name), bar, legend_entries(scale, on_map, room, named), notes)


def placed_entries(counts: Mapping[str, int]) -> list[Entry]:
    labels = {"familiar": "new, like the others", "novel": f"new, novelty ≥ {NOVEL}"}
    return [Entry(labels[mark], None, count, mark) for mark, count in counts.items() if count]


def marked_label(scale: ColorScale, code: int) -> str:
    """A cluster that no gap sets apart gets a mark after its name."""
    is_slice = bool(scale.separate) and not scale.separate[code]
    return f"{scale.labels[code]} {SLICE_MARK}" if is_slice else scale.labels[code]


def legend_entries(scale: ColorScale, on_map: Mask, room: int, named: Collection[int] = ()) -> list[Entry]:
    """List the categories on the map, or the largest of them if `room` is short, and then any missing values.

    Those that are `named` on the map are left out, unless others are not and there is room for all.
    """
    if scale.kind == "none":
        return []
    gaps = scale.codes == NO_CATEGORY if scale.kind == "categories" else np.isnan(scale.values)
    last = [Entry(MISSING_TEXT, palettes.MISSING, count)] if (count := int((gaps & on_map).sum())) else []
    if scale.kind != "categories":
        if count := int((scale.unexpressed & on_map).sum()):
            last.insert(0, Entry("not expressed", UNEXPRESSED, count))
        if scale.is_expression or scale.domain is None or scale.domain[0] < scale.domain[1]:
            return last
        # One value needs no colour bar.
        color = scale.palette[len(scale.palette) // 2]
        text = _value_text(scale.domain[0], 0, scale.kind == "dates")
        return [Entry(text, color, int((on_map & ~gaps).sum())), *last]
    counts = np.bincount(scale.codes[on_map & ~gaps], minlength=len(scale.labels))
    shown = np.flatnonzero(counts)
    if len(unnamed := np.setdiff1d(shown, list(named))) == 0 or len(shown) + len(last) > room:
        shown = unnamed
    if len(shown) + len(last) > room:
        largest = np.sort(shown[np.argsort(-counts[shown], kind="stable")[: room - len(last) - 1]])
        last.append(
            Entry(f"and {len(shown) - len(largest):,} more", None, int(counts[shown].sum() - counts[largest].sum()))
        )
        shown = largest
    codes = shown.tolist()
    labels = told_apart([marked_label(scale, code) for code in codes])
    return [Entry(label, scale.palette[c], int(counts[c])) for label, c in zip(labels, codes, strict=True)] + last


def one_line(text: str, length: int = LABEL_LENGTH) -> str:
    """Cut in the middle, since long labels often differ only in their ends."""
    text, tail = " ".join(text.split()), (length - 1) // 2
    return text if len(text) <= length else f"{text[: length - 1 - tail]}…{text[len(text) - tail :]}"


def told_apart(labels: Sequence[str], cut: Callable[[str], str] = one_line) -> list[str]:
    """Cut each label short. Those that would then read alike lose the words that they all begin with."""
    short, alike = list(map(cut, labels)), defaultdict(list)
    for place, text in enumerate(short):
        alike[text].append(place)
    for places in alike.values():
        columns = zip(*(labels[place] for place in places), strict=False)
        shared = "".join(letters[0] for letters in takewhile(lambda letters: len(set(letters)) == 1, columns))
        start = max(shared.rfind(" ") + 1, len(shared) - 6)
        if start and len({labels[place] for place in places}) > 1:
            for place in places:
                short[place] = cut(f"…{labels[place][start:]}")
    return short


def _value_text(value: float, half_range: float, is_date: bool) -> str:
    if is_date:
        unit: Any = "D" if half_range > 5 * DAY or not (half_range or value % DAY) else "s"
        return np.datetime_as_string(np.datetime64(int(value), "ms"), unit).replace("T", " ")
    # This keeps three digits of the range, however far from zero it lies.
    return cell_text(round(value, 2 - math.floor(math.log10(half_range))) if half_range else value)
