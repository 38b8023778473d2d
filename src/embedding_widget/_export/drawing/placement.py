"""Find a place for each name: on its category if that is large enough to carry it, and else beside it with a leader.

The map is cut into cells of half a line of text, so that every place can be judged at once by sums over boxes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._numeric.arrays import Doubles, Mask, Rows
from ..._scene.style import FEWEST_NAMES

_CELLS_PER_LINE = 2
# A category carries its name if its points cover this many times the name's area.
_CARRIES_FROM = 6.0
# A name may hide this share of a smaller category that is not its own, which allows for stray rows.
_MOST_HIDDEN = 0.03
# These lengths and costs are in lines of text.
_SHORTEST_LEADER, _LONGEST_LEADER = 0.9, 14.0
_INK_COST = 16.0  # This is for a box full of other points.
_CROSSING_COST = 4.0  # This is for a leader that crosses another, or for a name that hides a placed row.
_OFF_CENTRE_COST = 0.12
_ROUNDS, _WORTH_ANOTHER_ROUND = 4, 0.7  # The second is the share of the names that has a place.
_TRIED, _LEADER_STOPS = 250, np.linspace(0, 1, 4 * int(_LONGEST_LEADER))[:, None, None]


class Sheet(NamedTuple):
    """What lies under the names. All lengths are in the map's units."""

    corners: Doubles  # These are the lowest and the highest x and y that a name may reach.
    points: Doubles
    marks: Doubles  # These are the placed rows.
    pictures: Doubles  # These points lie all over the pictures, if the map has any.
    line: float  # This is the height of a line of text.
    dot: float  # This is the diameter of a point.
    covered: float  # Names may take this share of the sheet.


class Place(NamedTuple):
    centre: Doubles
    leader: Doubles | None  # It runs from the category's spot to the edge of the name.


def place_names(sheet: Sheet, spots: Doubles, members: Sequence[Doubles], sizes: Doubles) -> list[Place | None]:
    """Return a place for each box of `sizes`, or None where there is no room. Earlier boxes win."""
    grid = _Grid(sheet)
    boxes, spots = np.ceil(sizes / grid.cell).astype(np.intp), (spots - sheet.corners[0]) / grid.cell
    areas, owned = boxes.prod(axis=1), list[Mask]()
    for points, area in zip(members, areas, strict=True):
        owned.append((shares := grid.shares(points)) > 0)
        grid.fragile += shares * (np.count_nonzero(shares) < _CARRIES_FROM * area)
    is_inside = ((spots >= 0) & (spots < grid.shape) & (boxes <= grid.shape)).all(axis=1)
    order = np.flatnonzero(is_inside)
    order = order[: max(FEWEST_NAMES, np.count_nonzero(np.cumsum(areas[order]) <= sheet.covered * grid.ink.size))]
    best: dict[int, Place] = {}
    for _ in range(_ROUNDS):
        grid.clear()
        taken = {at: grid.take(spots[at], boxes[at], owned[at]) for at in order.tolist()}
        best = max(best, {at: place for at, place in taken.items() if place}, key=len)
        if not _WORTH_ANOTHER_ROUND * len(order) <= len(best) < len(order):
            break
        # A category deep inside the map has the fewest choices, so one that found no place chooses first next time.
        order = np.array(sorted(taken, key=lambda at: taken[at] is not None))
    return [best.get(at) for at in range(len(spots))]


class _Grid:
    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self.cell = sheet, sheet.line / _CELLS_PER_LINE
        self.shape = np.maximum(np.ptp(sheet.corners, axis=0) // self.cell, 1).astype(np.intp)
        self.ink, self._marks = self.shares(sheet.points) > 0, self.shares(sheet.marks) > 0
        # Each cell holds these shares of the small categories. A picture is never hidden.
        self.fragile = (self.shares(sheet.pictures) > 0).astype(np.float64)
        self.clear()

    def clear(self) -> None:
        self._names, self._leaders = np.zeros(self.shape, np.bool_), np.zeros(self.shape, np.bool_)

    def shares(self, points: Doubles) -> Doubles:
        """Return the share of the points in each cell. Each counts at its four corners."""
        shares = np.zeros(self.shape.prod())
        for corner in np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]) * 0.4 * self._sheet.dot:
            across, down = np.floor((points + corner - self._sheet.corners[0]) / self.cell).T
            inside = (across >= 0) & (across < self.shape[0]) & (down >= 0) & (down < self.shape[1])
            shares += np.bincount((across * self.shape[1] + down)[inside].astype(np.intp), minlength=len(shares))
        return shares.reshape(self.shape) / max(1, 4 * len(points))

    def take(self, spot: Doubles, box: Rows, own: Mask) -> Place | None:
        """Return the best place that is still free, and mark it as taken. `spot` and `box` are in cells."""
        allowed = (_sums(self._names | self._leaders, box) == 0) & (_sums(self.fragile, box) <= _MOST_HIDDEN)
        if not (is_large := np.count_nonzero(own) >= _CARRIES_FROM * box.prod()):
            allowed &= _sums(own, box) == 0
        corners = np.argwhere(allowed)
        ends = np.clip(spot, corners, corners + box)
        lengths = np.hypot(*(ends - spot).T) / _CELLS_PER_LINE
        hidden = _sums(self.ink & ~own, box)[allowed] / box.prod()
        costs = lengths + _INK_COST * hidden + _CROSSING_COST * (_sums(self._marks, box)[allowed] > 0)
        costs += _OFF_CENTRE_COST * (1 + 3 * is_large) * np.hypot(*(corners + box / 2 - spot).T) / _CELLS_PER_LINE
        near = np.flatnonzero((lengths <= _LONGEST_LEADER) & (is_large | (lengths >= _SHORTEST_LEADER)))
        # The leaders of the best places are checked, and of a sample of the others in case those are all blocked.
        near = near[np.argsort(costs[near], kind="stable")]
        tried = np.append(near[:_TRIED], near[_TRIED :: 1 + len(near) // _TRIED])
        stops = np.minimum(spot + _LEADER_STOPS * (ends[tried] - spot), self.shape - 1).astype(np.intp)
        path = stops[..., 0], stops[..., 1]
        costs = costs[tried] + lengths[tried] * (self.ink & ~own)[path].mean(axis=0)
        costs += _CROSSING_COST * self._leaders[path].any(axis=0)
        costs[self._names[path].any(axis=0)] = np.inf
        if not np.isfinite(costs).any():
            return None
        best = tried[pick := costs.argmin()]
        (left, low), origin = corners[best], self._sheet.corners[0]
        self._names[left : left + box[0], low : low + box[1]] = True
        leader = None
        if lengths[best] >= _SHORTEST_LEADER:
            self._leaders[tuple(stops[:, pick].T)] = True
            leader = origin + self.cell * np.array([spot, ends[best]])
        return Place(origin + self.cell * (corners[best] + box / 2), leader)


def _sums(cells: Doubles | Mask, box: Rows) -> Doubles:
    """Return the sum of the cells under a box, for each place of its lowest corner."""
    table, (across, down) = np.pad(cells.cumsum(axis=0).cumsum(axis=1), (1, 0)), box
    sums: Doubles = table[across:, down:] - table[:-across, down:] - table[across:, :-down] + table[:-across, :-down]
    return sums
