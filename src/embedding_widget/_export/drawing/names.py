"""Find where the names of categories go on a picture of a map."""

import re
from typing import NamedTuple

import numpy as np

from ..._numeric.arrays import Doubles, Rows
from ..._scene import palettes
from ..._scene.scales import NO_CATEGORY
from ..._scene.style import (
    BREAK_BETWEEN_WORDS,
    BREAK_WITHIN_WORD,
    FEWEST_NAMES,
    MAP_SIDE,
    MOST_COVERED,
    MOST_NAMES,
    MOVE_ACROSS,
    MOVE_ACROSS_COST,
    MOVE_DOWN,
    NAME_WIDTH_EM,
    SPOT_RADIUS,
)
from .legend import marked_label, told_apart
from .panels import Panel

# A letter of a name is about this wide, in em.
_LETTER_WIDTH = 0.62
# A category's density is judged from this many of its rows.
_SAMPLE = 400
_MOVES = np.mgrid[-MOVE_ACROSS : MOVE_ACROSS + 0.1 : 0.5, -MOVE_DOWN : MOVE_DOWN + 0.1 : 0.25].reshape(2, -1).T
# A name moves this many lines rather than hide a placed row, or a category that is smaller than itself.
_HIDING_COST = 2.0
# More placed rows than this cannot all be avoided.
_MOST_AVOIDED = 300
# A name has this share of its category's colour. The rest is ink, which keeps a pale one readable.
TINT = 0.35


class Name(NamedTuple):
    text: str
    spot: tuple[float, float]
    radius: float  # Most of the category's rows around the spot lie within this distance.
    color: str | None  # Over a colour bar, a name has no colour of its own.

    def tinted(self, ink: tuple[float, float, float]) -> Doubles:
        """Return red, green and blue from 0 to 1, as in `ink`."""
        if self.color is None:
            return np.array(ink)
        mixed: Doubles = TINT * palettes.to_rgb([self.color])[0] / 255 + (1 - TINT) * np.array(ink)
        return mixed


def names_on_map(panel: Panel, *, mark_slices: bool = False) -> list[Name]:
    """Return each category's name at its densest spot, largest first."""
    positions, scale = panel.positions, panel.scale.named
    if scale is None:
        return []
    rows = np.random.default_rng(0).permutation(np.flatnonzero(panel.colored & (scale.codes != NO_CATEGORY)))
    if not len(rows):
        return []
    counts = np.bincount(scale.codes[rows])
    members = np.split(rows[np.argsort(scale.codes[rows], kind="stable")], np.cumsum(counts))
    reach = SPOT_RADIUS / MAP_SIDE * max(float(np.nanmax(along) - np.nanmin(along)) for along in positions.T) or 1.0
    names = []
    codes = np.argsort(-counts, kind="stable")[: min(MOST_NAMES, np.count_nonzero(counts))].tolist()
    labels = [marked_label(scale, code) if mark_slices else scale.labels[code] for code in codes]
    for code, label in zip(codes, told_apart(labels), strict=True):
        sample = positions[members[code][:_SAMPLE]]
        closeness = np.maximum(1 - np.linalg.norm(sample[:, None] - sample, axis=2) / (2 * reach), 0)
        around = closeness[closeness.sum(axis=1).argmax()]
        x, y = sample[around > 0.5].mean(axis=0).tolist()
        radius = float(np.quantile(np.hypot(*(sample[around > 0] - (x, y)).T), 0.8))
        names.append(Name(_wrapped(label), (x, y), radius, scale.palette[code] if scale is panel.scale else None))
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


def without_overlap(
    spots: Doubles,
    radii: Doubles,
    sizes: Doubles,
    room: Doubles,
    line: float,
    marks: Doubles,
    covered: float = MOST_COVERED,
) -> Doubles:
    """Return the centre of each box of `sizes`: the free place nearest its spot, or NaN. Earlier boxes win.

    Boxes stay between the origin and `room`, of which they take the share `covered`. They keep off the `marks` where
    a short move allows. `line` is the height of a line of text.
    """
    centres = np.full(spots.shape, np.nan)
    free, marks = covered * room.prod(), marks if len(marks) <= _MOST_AVOIDED else marks[:0]
    avoided = np.concatenate([spots[radii < line], marks])
    cores = np.append(np.maximum(radii[radii < line], 0.2 * line), np.full(len(marks), 0.4 * line))[:, None]
    for place, (spot, size) in enumerate(zip(spots, sizes, strict=True)):
        if not ((spot >= 0) & (spot <= room) & (size <= room)).all() or (free < 0 and place >= FEWEST_NAMES):
            continue
        tries = np.clip(spot + line * _MOVES, size / 2, room - size / 2)
        if not len(tries := tries[_overlaps(tries, centres, (size + sizes) / 2) == 0]):
            continue
        hidden = _overlaps(tries, avoided, size / 2 + cores)
        moved = np.hypot(*((tries - spot) * (MOVE_ACROSS_COST, 1)).T)
        centres[place] = tries[(moved + _HIDING_COST * line * hidden).argmin()]
        free -= size.prod()
    return centres


def _overlaps(tries: Doubles, others: Doubles, clearance: Doubles) -> Rows:
    """For each try, count the others that are nearer than their clearance, both across and down."""
    near = ((others > tries.min(axis=0) - clearance) & (others < tries.max(axis=0) + clearance)).all(axis=1)
    across, down = (np.abs(tries[:, [axis]] - others[near, axis]) < clearance[near, axis] for axis in (0, 1))
    counts: Rows = (across & down).sum(axis=1)
    return counts


def leader_lines(spots: Doubles, centres: Doubles, sizes: Doubles, line: float) -> list[Doubles]:
    """Return a line from each spot that its name has had to leave, to the edge of that name."""
    edges = np.clip(spots, centres - sizes / 2, centres + sizes / 2)
    return list(np.stack([spots, edges], axis=1)[np.hypot(*(edges - spots).T) > line])
