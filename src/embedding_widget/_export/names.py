"""Where the names of categories go on a picture of a map."""

import re
from typing import NamedTuple

import numpy as np

from .._numeric.arrays import Doubles, Rows
from .._scene import palettes
from .._scene.scales import NO_CATEGORY
from .legend import told_apart
from .panels import Panel

# No map has room for more.
MOST_NAMES = 300
# The share of the map that names may take.
MOST_COVERED = 0.3
LONGEST_LINE = 18
# Density is judged from this many rows of a category, over this share of the map's extent.
SAMPLE, REACH = 400, 0.04
# The moves that a name may make, in lines of text. One along the text is easier to follow, and counts for less.
_MOVES, _SIDEWAYS = np.mgrid[-6:6.1:0.5, -4:4.1:0.25].reshape(2, -1).T, (0.6, 1)
# A name moves this many lines rather than hide a category that is smaller than itself.
HIDING_COST = 2.0
# The share of its category's colour in a name. The rest is ink, which keeps a pale one readable.
TINT = 0.35


class Name(NamedTuple):
    text: str
    spot: tuple[float, float]
    radius: float  # of the category's rows around the spot
    color: str

    def tinted(self, ink: tuple[float, float, float]) -> Doubles:
        """Red, green and blue from 0 to 1, as in `ink`."""
        mixed: Doubles = TINT * palettes.to_rgb([self.color])[0] / 255 + (1 - TINT) * np.array(ink)
        return mixed


def names_on_map(panel: Panel) -> list[Name]:
    """Each category that the panel shows at its densest spot, largest first."""
    positions, scale = panel.positions, panel.scale
    if scale.kind != "categories":
        return []
    rows = np.random.default_rng(0).permutation(np.flatnonzero(panel.colored & (scale.codes != NO_CATEGORY)))
    if not len(rows):
        return []
    counts = np.bincount(scale.codes[rows])
    members = np.split(rows[np.argsort(scale.codes[rows], kind="stable")], np.cumsum(counts))
    reach = REACH * max(float(np.nanmax(along) - np.nanmin(along)) for along in positions.T) or 1.0
    names = []
    codes = np.argsort(-counts, kind="stable")[: min(MOST_NAMES, np.count_nonzero(counts))].tolist()
    for code, label in zip(codes, told_apart([scale.labels[code] for code in codes]), strict=True):
        sample = positions[members[code][:SAMPLE]]
        closeness = np.maximum(1 - np.linalg.norm(sample[:, None] - sample, axis=2) / (2 * reach), 0)
        around = closeness[closeness.sum(axis=1).argmax()]
        x, y = sample[around > 0.5].mean(axis=0).tolist()
        radius = float(np.quantile(np.hypot(*(sample[around > 0] - (x, y)).T), 0.8))
        names.append(Name(_wrapped(label), (x, y), radius, scale.palette[code]))
    return names


def _wrapped(name: str) -> str:
    """One line, or two that break between words as evenly as they can."""
    breaks = [gap.end() for gap in re.finditer(r"[ _/-]+(?=.)", name)]
    if len(name) <= LONGEST_LINE or not breaks:
        return name

    def awkwardness(place: int) -> int:
        """A break after a comma reads best, and one within a column's name or a condition worst."""
        before, after = name[:place], name[place:]
        is_within = not before.endswith(" ") or before.endswith("= ") or after.startswith("=")
        return abs(2 * place - len(name)) + (0 if before.endswith(", ") else 24 if is_within else 12)

    middle = min(breaks, key=awkwardness)
    return f"{name[:middle].rstrip()}\n{name[middle:]}"


def without_overlap(spots: Doubles, radii: Doubles, sizes: Doubles, room: Doubles, line: float) -> Doubles:
    """The centre of each box of `sizes`: the free place nearest its spot, or NaN if there is none. Earlier ones win.

    Boxes stay between the origin and `room`. `line` is the height of a line of text.
    """
    centres = np.full(spots.shape, np.nan)
    free = MOST_COVERED * room.prod()
    is_small, cores = radii < line, np.maximum(radii, 0.2 * line)[:, None]
    for place, (spot, size) in enumerate(zip(spots, sizes, strict=True)):
        if not ((spot >= 0) & (spot <= room) & (size <= room)).all() or size.prod() > free:
            continue
        tries = np.clip(spot + line * _MOVES, size / 2, room - size / 2)
        if not len(tries := tries[_overlaps(tries, centres, (size + sizes) / 2) == 0]):
            continue
        hidden = _overlaps(tries, spots[is_small], size / 2 + cores[is_small])
        centres[place] = tries[(np.hypot(*((tries - spot) * _SIDEWAYS).T) + HIDING_COST * line * hidden).argmin()]
        free -= size.prod()
    return centres


def _overlaps(tries: Doubles, others: Doubles, clearance: Doubles) -> Rows:
    """For each try, how many of the others are nearer than their clearance, both across and down."""
    near = ((others > tries.min(axis=0) - clearance) & (others < tries.max(axis=0) + clearance)).all(axis=1)
    across, down = (np.abs(tries[:, [axis]] - others[near, axis]) < clearance[near, axis] for axis in (0, 1))
    counts: Rows = (across & down).sum(axis=1)
    return counts


def leader_lines(spots: Doubles, centres: Doubles, sizes: Doubles, line: float) -> list[Doubles]:
    """From each spot that its name has had to leave, to the edge of that name."""
    edges = np.clip(spots, centres - sizes / 2, centres + sizes / 2)
    return list(np.stack([spots, edges], axis=1)[np.hypot(*(edges - spots).T) > line])
