"""Search kernels for dense rows. A group of queries is transposed into a panel, and candidates stream past it."""

from typing import Any

import numpy as np

from .._numeric.jit import inline, kernel
from .layout import AHEAD, LANES, TILE
from .points import MEAN, SCALE, Points
from .select import SELECTION, aligned, begin, collect, is_open, list_candidates, offer
from .simd import address_of, dense_tile

# An outlier is pulled in to here, where the sum of its squares still fits float32.
FARTHEST = 2.0**50
_POINTS = "Tuple((f4[:, ::1], f8[:, ::1], f8[:, ::1]))"
_SCRATCH = "Tuple((f4[:, ::1], f4[:, ::1], i8[::1]))"


def operands(points: Points) -> tuple[Any, ...]:
    """Points as the kernels take them. Plain ones have no row terms."""
    return points.values, np.stack([points.weights, points.shift, points.origin]), points.row_terms


def scratch(points: Points, _rows: Any) -> tuple[Any, ...]:
    """A thread's panel, room for a tile's coordinates, and the addresses of a tile's rows."""
    width = points.shape[1] + (not points.plain)
    return aligned((width, LANES), np.float32), aligned((TILE, width), np.float32), np.zeros(TILE + AHEAD, np.int64)


@inline
def _write_coordinates(values: Any, columns: Any, terms: Any, row: Any, out: Any, slot: int) -> None:
    width, mean, scale = values.shape[1], terms[row, MEAN], terms[row, SCALE]
    for column in range(width):
        value = (values[row, column] * columns[0, column] + columns[1, column] - mean) * scale - columns[2, column]
        value = value if value < FARTHEST else FARTHEST
        out[slot, column] = value if value > -FARTHEST else -FARTHEST
    out[slot, width] = scale == 0


@inline
def _fill_panel(points: Any, rows: Any, first: int, used: Any, panel: Any, spare: Any) -> None:
    values, columns, terms = points
    for lane in range(used):
        row = rows[first + lane]
        if terms.shape[0]:
            _write_coordinates(values, columns, terms, row, spare, 0)
        for column in range(panel.shape[0]):
            panel[column, lane] = spare[0, column] if terms.shape[0] else values[row, column]


@kernel(f"{_POINTS}, u4[::1], {_POINTS}, u4[::1], i8[::1], i8[:, ::1], b1, u8[:, ::1], {_SCRATCH}, {SELECTION}")
def scan(
    queries: Any,
    rows: Any,
    points: Any,
    order: Any,
    firsts: Any,
    spans: Any,
    manhattan: bool,
    found: Any,
    buffers: Any,
    selection: Any,
) -> None:
    """For each group of query `rows`, the keys of the nearest points among its `spans` of `order`."""
    values, columns, terms = points
    panel, spare, addresses = buffers
    keys, counts, limits, sums, candidates = selection
    width, row_bytes = panel.shape[0], values.shape[1] * 4
    for group in range(firsts.shape[0] - 1):
        left = rows.shape[0] - group * LANES
        used = left if left < LANES else LANES
        _fill_panel(queries, rows, group * LANES, used, panel, spare)
        begin(counts, limits, used)
        total = list_candidates(spans, firsts[group], firsts[group + 1], candidates)
        for first in range(0, total, TILE):
            if not is_open(limits):
                break
            for slot in range(TILE + AHEAD):
                row = order[candidates[np.uint64(first + slot if first + slot < total else first)]]
                addresses[slot] = address_of(values) + row * row_bytes
                if slot < TILE and terms.shape[0]:
                    _write_coordinates(values, columns, terms, row, spare, slot)
                    addresses[slot] = address_of(spare) + slot * width * 4
            dense_tile(address_of(panel), width, address_of(addresses), address_of(sums), manhattan)
            for slot in range(TILE if first + TILE < total else total - first):
                offer(keys, counts, limits, sums, slot, candidates[np.uint64(first + slot)], found.shape[1])
        collect(keys, counts, found, group * LANES, used)


@kernel(f"{_POINTS}, u4[::1], f4[::1], f4[:, ::1], f4[:, ::1], {_SCRATCH}, f4[:, ::1]")
def vote(queries: Any, rows: Any, reaches: Any, centres: Any, votes: Any, buffers: Any, sums: Any) -> None:
    """Each full group's votes for each centre: 1 from a query that has it within its squared reach, and less beyond.

    The 8th power of the ratio needed the fewest candidates for a given recall, or nearly, on Fashion-50, MNIST and
    sentence vectors; the 4th needed up to 30 % more.
    """
    panel, spare, addresses = buffers
    count, width = centres.shape
    for group in range(votes.shape[0]):
        _fill_panel(queries, rows, group * LANES, np.int64(LANES), panel, spare)
        for first in range(0, count, TILE):
            for slot in range(TILE):
                addresses[slot] = address_of(centres) + (first + slot if first + slot < count else first) * width * 4
            dense_tile(address_of(panel), width, address_of(addresses), address_of(sums), False)
            for slot in range(TILE if first + TILE < count else count - first):
                total = np.float32(0)
                for lane in range(LANES):
                    reach, squared = reaches[np.uint64(group * LANES + lane)], sums[slot, lane]
                    # The floor keeps the power clear of subnormal numbers, which are slow.
                    ratio = reach / (squared if squared > reach else reach)
                    ratio = ratio if ratio > np.float32(1e-4) else np.float32(1e-4)
                    ratio *= ratio
                    ratio *= ratio
                    total += ratio * ratio
                votes[group, first + slot] = total
