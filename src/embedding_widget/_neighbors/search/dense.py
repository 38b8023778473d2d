"""The search kernel for dense rows. Candidates are transposed into a panel, and the queries that visit stream past.

Squared distances come from dot products about the panel's first row, which keeps the terms small and whole numbers
exact. If the terms still nearly cancel, the pair is measured again by its differences. So a row is 0 from its copy.
"""

from typing import Any

import numpy as np

from ..._numeric.arrays import Floats, Indices, aligned
from ..._numeric.encoding import row_blocks
from ..._numeric.jit.compiler import inline, leaf
from ..._numeric.jit.simd import WIDTH, bits_of, load, splat, total
from ..._numeric.jit.tiles import (
    PANEL,
    SQUARED,
    STEP,
    STRIP,
    TILE,
    address_of,
    dense_tile,
    lowest_bit,
    prefetch,
    subtract,
    transpose_strip,
)
from ..points import MEAN, SCALE, Points
from .select import SELECTION, Keys, offer, passing

# An outlier is pulled in to here, where the sum of its squares still fits float32.
FARTHEST = 2.0**50
# Candidates lie scattered in memory, so each is asked for this many rows before it is read.
_AHEAD = 8
_MEASURED_CELLS = 1 << 18  # The coordinates of this many stay in the second-level cache.
POINTS = "Tuple((f4[:, ::1], f8[:, ::1], f8[:, ::1]))"
_SCRATCH = "Tuple((f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[::1]))"


def operands(points: Points) -> tuple[Any, ...]:
    """Return points as the kernel takes them. Plain ones have no row terms."""
    return points.values, np.stack([points.weights, points.shift, points.origin]), points.row_terms


def coordinates(points: Points, rows: Any) -> Floats:
    """Return rows as the kernel sees them."""
    if points.plain:
        return np.asarray(points.values[rows])
    block = np.clip(points.block(rows.astype(np.intp)), -FARTHEST, FARTHEST)
    return np.column_stack([block, points.row_terms[rows, SCALE] == 0]).astype(np.float32)


def scratch(points: Points, queries: int) -> tuple[Any, ...]:
    """Allocate a thread's panel, the coordinates of its queries and of the panel's rows, gaps and squared lengths."""
    width = -(-(points.shape[1] + (not points.plain)) // STEP) * STEP
    panel, lines, gaps = (aligned((rows, width), np.float32) for rows in (PANEL, queries + PANEL + 1, STRIP))
    return panel, lines, gaps, np.zeros(PANEL + TILE, np.float32)


@inline
def write_coordinates(values: Any, columns: Any, terms: Any, row: Any, out: Any, slot: Any) -> None:
    width, farthest = values.shape[1], np.float32(FARTHEST)
    if terms.shape[0] == 0:
        for column in range(width):
            plain = values[row, column] if values[row, column] < farthest else farthest
            out[slot, column] = plain if plain > -farthest else -farthest
        return
    mean, scale = terms[row, MEAN], terms[row, SCALE]
    for column in range(width):
        value = (values[row, column] * columns[0, column] + columns[1, column] - mean) * scale - columns[2, column]
        value = value if value < FARTHEST else FARTHEST
        out[slot, column] = value if value > -FARTHEST else -FARTHEST
    out[slot, width] = scale == 0


@inline
def _fetch_row(values: Any, terms: Any, row: Any) -> None:
    prefetch(address_of(values) + row * values.strides[0], values.strides[0])
    prefetch(address_of(terms) + row * terms.strides[0], terms.shape[0] > 0)


@leaf(f"{POINTS}, u4[::1], {POINTS}, u4[::1], i8[:, ::1], u4[::1], i8, {_SCRATCH}, {SELECTION}")
def scan(
    queries: Any,
    rows: Any,
    points: Any,
    order: Any,
    visits: Any,
    visitors: Any,
    term: int,
    buffers: Any,
    selection: Any,
) -> None:
    """For each (start, stop, first, end) of `visits`, offer `order[start:stop]` to `visitors[first:end]`."""
    values, columns, terms = points
    panel, coordinates, gaps, lengths = buffers
    keys, counts, limits, selves, sums, k = selection
    width, padded = values.shape[1] + (terms.shape[0] > 0), coordinates.shape[1]
    row_bytes, asking, spare = 4 * padded, address_of(coordinates), address_of(gaps)
    met = asking + len(rows) * row_bytes
    centre = met if term == SQUARED else met + PANEL * row_bytes
    for query in range(len(rows)):
        write_coordinates(queries[0], queries[1], queries[2], rows[query], coordinates, np.uint64(query))
    for visit in range(len(visits)):
        stop, end = visits[visit, 1], visits[visit, 3]
        for start in range(visits[visit, 0], stop, PANEL):
            used = stop - start if stop - start < PANEL else PANEL
            for lane in range(used):
                if start + lane + _AHEAD < len(order):
                    _fetch_row(values, terms, order[start + lane + _AHEAD])
                write_coordinates(values, columns, terms, order[start + lane], coordinates, np.uint64(len(rows) + lane))
            for lane in range(used):
                lengths[lane] = subtract(met + lane * row_bytes, centre, padded, spare + lane % STRIP * row_bytes)
                if lane % STRIP == STRIP - 1 or lane == used - 1:
                    transpose_strip(spare, padded, address_of(panel) + (lane - lane % STRIP) * row_bytes)
            for first in range(visits[visit, 2], end, TILE):
                count = TILE if first + TILE < end else end - first
                for slot in range(count):
                    row = asking + visitors[np.uint64(first + slot)] * row_bytes
                    lengths[PANEL + slot] = subtract(row, centre, padded, spare + slot * row_bytes)
                dense_tile(address_of(panel), used, (width, padded), spare, address_of(lengths), address_of(sums), term)
                for slot in range(count):
                    visitor = visitors[np.uint64(first + slot)]
                    if passing(sums, slot, used, limits[visitor]) == 0:
                        continue
                    unsure = passing(sums, TILE + slot, used, limits[visitor]) if term == SQUARED else 0
                    while unsure:
                        other = np.int64(lowest_bit(unsure))
                        unsure &= unsure - 1
                        squared = subtract(asking + visitor * row_bytes, met + other * row_bytes, padded, spare)
                        sums[slot, other] = bits_of(squared)
                    offer(keys, counts, limits, selves[visitor], visitor, sums, slot, (start, used), k)


@leaf(f"{POINTS}, u4[::1], {POINTS}, u4[::1], i8[::1], i8[:, ::1], f4[:, ::1]")
def measure_pairs(queries: Any, rows: Any, points: Any, order: Any, pairs: Any, keys: Any, lines: Any) -> None:
    """A pair is a candidate's number above a query's. Each gets the next key of that query's line."""
    values, columns, terms = points
    padded, last = lines.shape[1], -1
    for query in range(len(rows)):
        write_coordinates(queries[0], queries[1], queries[2], rows[query], lines, np.uint64(query))
        keys[query, -1] = 0  # Until the last key takes its place, this counts them.
    for at in range(len(pairs)):
        candidate, asking = pairs[at] >> 32, np.uint32(pairs[at])
        if at + _AHEAD < len(pairs) and pairs[at + _AHEAD] >> 32 != pairs[at + _AHEAD - 1] >> 32:
            _fetch_row(values, terms, order[pairs[at + _AHEAD] >> 32])
        if candidate != last:
            write_coordinates(values, columns, terms, order[candidate], lines, np.uint64(len(rows)))
        squares, last, place = splat(0), candidate, keys[asking, -1]
        for column in range(0, padded, WIDTH):
            gaps = load(lines, asking * padded + column) - load(lines, len(rows) * padded + column)
            squares += gaps * gaps
        keys[asking, -1] = place + 1
        keys[asking, np.uint64(place)] = np.int64(bits_of(total(squares))) << 32 | candidate


def measured(queries: Any, rows: Indices, points: Any, order: Indices, listed: Indices) -> Keys:
    """Return the keys of each query's listed candidates, in order of their true distances.

    Near queries share candidates, so the pairs of a group of queries are taken candidate by candidate.
    """
    padded = (points[0].shape[1] // WIDTH + 1) * WIDTH
    keys, groups = np.empty(listed.shape, np.int64), row_blocks(len(rows), padded, _MEASURED_CELLS)
    lines = aligned((groups[0].stop + 1, padded), np.float32)
    for group in groups:
        pairs = (listed[group].astype(np.int64) << 32 | np.arange(group.stop - group.start)[:, None]).ravel()
        pairs.sort()
        measure_pairs(queries, rows[group], points, order, pairs, keys[group], lines)
    keys.sort(axis=1)
    return keys
