"""Where the names of categories go on a picture of a map."""

import re
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from .._numeric.arrays import Doubles
from .._scene.colors import NO_CATEGORY
from .legend import one_line
from .panels import Panel

# No map has room for more.
MOST_NAMES = 300
# The share of the map that names may take.
MOST_COVERED = 0.3
LONGEST_LINE = 18
# Density is judged from this many rows of a category, over this share of the map's extent.
SAMPLE, REACH = 400, 0.04
# The moves that a name may make, in lines of text, nearest first.
_STEPS = np.mgrid[-6:6.1:0.5, -4:4.1:0.25].reshape(2, -1).T
_MOVES = _STEPS[np.argsort(np.hypot(*(_STEPS * (0.6, 1)).T), kind="stable")]


class Name(NamedTuple):
    text: str
    spot: tuple[float, float]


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
    for code in np.argsort(-counts, kind="stable")[: min(MOST_NAMES, np.count_nonzero(counts))]:
        sample = positions[members[code][:SAMPLE]]
        closeness = np.maximum(1 - cdist(sample, sample) / (2 * reach), 0)
        x, y = sample[closeness[closeness.sum(axis=1).argmax()] > 0.5].mean(axis=0).tolist()
        names.append(Name(_wrapped(one_line(scale.labels[code])), (x, y)))
    return names


def _wrapped(name: str) -> str:
    """One line, or two that break between words as evenly as they can."""
    breaks = [gap.end() for gap in re.finditer(r"[ _/-]+(?=.)", name)]
    if len(name) <= LONGEST_LINE or not breaks:
        return name
    middle = min(breaks, key=lambda place: abs(2 * place - len(name)))
    return f"{name[:middle].rstrip()}\n{name[middle:]}"


def without_overlap(spots: Doubles, sizes: Doubles, room: Doubles, line: float) -> Doubles:
    """The centre of each box of `sizes`: the free place nearest its spot, or NaN if there is none. Earlier ones win.

    Boxes stay between the origin and `room`. `line` is the height of a line of text.
    """
    centres = np.full(spots.shape, np.nan)
    free = MOST_COVERED * room.prod()
    for place, (spot, size) in enumerate(zip(spots, sizes, strict=True)):
        if not ((spot >= 0) & (spot <= room) & (size <= room)).all() or size.prod() > free:
            continue
        tries = np.clip(spot + line * _MOVES, size / 2, room - size / 2)
        clearance = (size + sizes) / 2
        near = (np.abs(centres - spot) < clearance + np.abs(tries - spot).max(axis=0)).all(axis=1)
        clashes = (np.abs(tries[:, None] - centres[near]) < clearance[near]).all(axis=2).any(axis=1)
        if not clashes.all():
            centres[place] = tries[clashes.argmin()]
            free -= size.prod()
    return centres


def leader_lines(spots: Doubles, centres: Doubles, sizes: Doubles, line: float) -> list[Doubles]:
    """From each spot that its name has had to leave, to the edge of that name."""
    edges = np.clip(spots, centres - sizes / 2, centres + sizes / 2)
    return list(np.stack([spots, edges], axis=1)[np.hypot(*(edges - spots).T) > 0.3 * line])
