"""Choose the names to write on a picture of a map, and the spot that each stands for."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._numeric.arrays import Doubles
from ..._scene import palettes
from ..._scene.scales import NO_CATEGORY, ColorScale
from ..._scene.style import BREAK_BETWEEN_WORDS, BREAK_WITHIN_WORD, MAP_SIDE, MOST_NAMES, NAME_WIDTH_EM, SPOT_RADIUS
from .legend import marked_label, told_apart
from .mosaic import Mosaic
from .panels import Panel
from .placement import Place, Sheet, place_names

# A letter of a name is about this wide, in em.
_LETTER_WIDTH = 0.62
_PADDING = (0.6, 0.3)  # A name keeps this many lines of text free, across and down.
# A category's densest spot is found among the first number of its rows, and the area that it covers from the second.
_SAMPLE, _AREA_SAMPLE = 400, 10_000
# The broad clusters are named instead if a name has no room. Where there are more names than a legend could list, a
# share of them may go without, and the legend lists those.
_MANY_NAMES, _MOST_LEFT_OUT = 26, 0.2
# A name has this share of its category's colour. The rest is ink, which keeps a pale one readable.
TINT = 0.35


class Name(NamedTuple):
    text: str
    code: int
    spot: Doubles
    points: Doubles
    color: str | None  # Over other colours than its category's, a name has none of its own.

    def tinted(self, ink: tuple[float, float, float]) -> Doubles:
        """Return red, green and blue from 0 to 1, as in `ink`."""
        if self.color is None:
            return np.array(ink)
        mixed: Doubles = TINT * palettes.to_rgb([self.color])[0] / 255 + (1 - TINT) * np.array(ink)
        return mixed


class Lettering(NamedTuple):
    """The names on one map."""

    sheet: Sheet
    names: list[Name]
    extents: Doubles  # Each name is this many lines of text wide and high.
    places: list[Place | None]

    @staticmethod
    def of(panel: Panel, sheet: Sheet, measure: Callable[[str], tuple[float, float]]) -> "Lettering":
        """`measure` gives a text's width and height, in lines."""

        def of_scale(scale: ColorScale | None) -> Lettering:
            names = [] if scale is None else _names(panel, scale)
            return Lettering(sheet, names, np.reshape([measure(name.text) for name in names], (-1, 2)), []).on(sheet)

        fine = of_scale(named := panel.scale.named)
        has_room = fine.places.count(None) <= _MOST_LEFT_OUT * len(fine.names) * (len(fine.names) > _MANY_NAMES)
        return (
            fine
            if has_room or named is None or not getattr(named, "broad", None)
            else of_scale(getattr(named, "broad", None))
        )

    def on(self, sheet: Sheet) -> "Lettering":
        """Return the same names, placed anew."""
        if not self.names:
            return self
        spots, members = np.array([name.spot for name in self.names]), [name.points for name in self.names]
        return self._replace(
            sheet=sheet, places=place_names(sheet, spots, members, (self.extents + _PADDING) * sheet.line)
        )

    @property
    def written(self) -> list[tuple[Name, Place]]:
        return [(name, place) for name, place in zip(self.names, self.places, strict=True) if place]

    @property
    def explained(self) -> set[int]:
        """Return the codes of the colours that their names on the map explain."""
        return {name.code for name, _ in self.written if name.color}


def sheet_of(panel: Panel, mosaic: Mosaic | None, corners: Doubles, line: float, dot: float, covered: float) -> Sheet:
    marks = np.concatenate(list(panel.placed_by_mark().values()), dtype=np.float64)
    return Sheet(
        corners,
        panel.positions[panel.colored].astype(np.float64),
        marks,
        mosaic.outline if mosaic else marks[:0],
        line,
        dot,
        covered,
    )


def _names(panel: Panel, scale: ColorScale) -> list[Name]:
    """Return each category's name at its densest spot, largest first. One that is mixed with the others has no spot."""
    positions, is_own = panel.positions, scale is panel.scale
    rows = np.random.default_rng(0).permutation(np.flatnonzero(panel.colored & (scale.codes != NO_CATEGORY)))
    if not len(rows):
        return []
    counts, everyone = np.bincount(scale.codes[rows]), positions[rows[:_AREA_SAMPLE]]
    members = np.split(rows[np.argsort(scale.codes[rows], kind="stable")], np.cumsum(counts))
    reach = SPOT_RADIUS / MAP_SIDE * max(float(np.nanmax(along) - np.nanmin(along)) for along in positions.T) or 1.0
    names = []
    codes = np.argsort(-counts, kind="stable")[: min(MOST_NAMES, np.count_nonzero(counts))].tolist()
    labels = [marked_label(scale, code) if is_own else scale.labels[code] for code in codes]
    for code, label in zip(codes, told_apart(labels), strict=True):
        points = positions[members[code][:_AREA_SAMPLE]].astype(np.float64)
        sample = points[:_SAMPLE]
        closeness = np.maximum(1 - np.linalg.norm(sample[:, None] - sample, axis=2) / (2 * reach), 0)
        spot = sample[closeness[closeness.sum(axis=1).argmax()] > 0.5].mean(axis=0)
        ours, anyones = (np.mean(np.hypot(*(each - spot).T) < 2 * reach) for each in (points, everyone))
        # Its share of the rows around the spot must be twice its share of all, or halfway from there to all of them.
        share = counts[code] / len(rows)
        if ours >= min(2, (1 + share) / (2 * share)) * anyones:
            names.append(Name(_wrapped(label), code, spot, points, scale.palette[code] if is_own else None))
    return names


def _wrapped(name: str) -> str:
    """Return one line, or two that break between words as evenly as they can."""
    breaks = [gap.end() for gap in re.finditer(r"[ _/-]+(?=.)", name)]
    if len(name) * _LETTER_WIDTH <= NAME_WIDTH_EM or not breaks:
        return name

    def awkwardness(place: int) -> int:
        """A break after a comma reads best, and one within a column's name or a condition worst."""
        before, after = name[:place], name[place:]
        is_within = not before.endswith(" ") or before.endswith("= ") or after.startswith("=")
        cost = 0 if before.endswith(", ") else BREAK_WITHIN_WORD if is_within else BREAK_BETWEEN_WORDS
        return abs(2 * place - len(name)) + cost

    middle = min(breaks, key=awkwardness)
    return f"{name[:middle].rstrip()}\n{name[middle:]}"
