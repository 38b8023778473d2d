"""How points and names are drawn. The view, the figure and the stored picture all take these numbers from here.

Lengths are in CSS pixels, on a map whose shorter side is `MAP_SIDE`.
"""

import math
from dataclasses import dataclass

from .._methods.checks import Number, Rule, flag

MAP_SIDE = 520

# The automatic radius is RADIUS for RADIUS_POINTS points, and falls with a power of their number.
RADIUS, RADIUS_POINTS, RADIUS_POWER = 4.2, 150, -0.25
LEAST_RADIUS, MOST_RADIUS, FEWEST_POINTS = 0.5, 6.0, 100
# The automatic opacity falls likewise from OPACITY_POINTS points on, so that density shows on a crowded map.
MOST_OPACITY, OPACITY_POINTS, OPACITY_POWER, LEAST_OPACITY = 0.9, 8000, -0.22, 0.25
# A point keeps this share of its colour while others are selected.
DIMMED = 0.27
# This is the colour of a cell that lacks a gene. It is lighter than that of a missing value.
UNEXPRESSED = "#c4c7cc"

# A placed row is a diamond whose side is PLACED_ROOM over the root of their number, within these limits.
PLACED_ROOM, LEAST_PLACED_SIDE, MOST_PLACED_SIDE = 120, 3, 8
# From this novelty on, a placed row counts as unlike the mapped ones. One in twenty ordinary rows reaches it.
NOVEL = 0.95

# A name stands at the mean of its category's rows within this distance of their densest spot.
SPOT_RADIUS = 24
# Names may cover this share of the map, but the first FEWEST_NAMES are always tried.
MOST_COVERED, FEWEST_NAMES, MOST_NAMES = 0.13, 24, 300
NAME_WIDTH_EM = 14.5
# A line break is free after a comma. Elsewhere it counts as this many letters of difference between the two lines.
BREAK_BETWEEN_WORDS, BREAK_WITHIN_WORD = 24, 36
# A name may move this many lines of text to uncover something. A move along the text is easier to follow.
MOVE_ACROSS, MOVE_DOWN, MOVE_ACROSS_COST = 6, 4, 0.6

# A picture on the map fits in a square of this side, its frame included.
PICTURE_SIDE, PICTURE_FRAME = 40, 2

SLICE_MARK = "≈"
SLICE_NOTE = f"{SLICE_MARK} only a slice of a continuum"

LOOK_RULES: dict[str, Rule] = {
    "point_size": Number(0.1, 100),
    "opacity": Number(0, 1),
    "height": Number(100, 10_000, whole=True),
    "names": flag,
    "pictures": flag,
}


@dataclass(frozen=True)
class Look:
    """What the user has set in the view's settings. None means automatic."""

    point_size: float | None = None
    opacity: float | None = None
    height: int = MAP_SIDE
    names: bool | None = None
    pictures: bool | None = None

    def diameter(self, points: int, side: float) -> float:
        """Return the diameter of that many points, on a map whose shorter side is `side`."""
        if self.point_size is not None:
            return self.point_size
        radius = RADIUS * math.pow(max(points, FEWEST_POINTS) / RADIUS_POINTS, RADIUS_POWER)
        return 2 * min(max(radius * math.sqrt(side / MAP_SIDE), LEAST_RADIUS), MOST_RADIUS)

    def alpha(self, points: int) -> float:
        if self.opacity is not None:
            return self.opacity
        return max(MOST_OPACITY * math.pow(max(points / OPACITY_POINTS, 1), OPACITY_POWER), LEAST_OPACITY)


def placed_side(count: int) -> float:
    return min(max(PLACED_ROOM / math.sqrt(max(count, 1)), LEAST_PLACED_SIDE), MOST_PLACED_SIDE)
