"""The search kernel for dense rows. Candidates are transposed into a panel, and the queries that visit stream past.

Squared distances come from dot products about the panel's first row, which keeps the terms small and whole numbers
exact. If the terms still nearly cancel, the pair is measured again by its differences. So a row is 0 from its copy.
"""

from typing import Any

import numpy as np

from ..._numeric.arrays import aligned
from ..._numeric.jit.compiler import inline, kernel, leaf
from ..._numeric.jit.simd import bits_of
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
from .select import SELECTION, offer, passing

# An outlier is pulled in to here, where the sum of its squares still fits float32.
FARTHEST = 2.0**50
# Candidates lie scattered in memory, so each is asked for this many rows before it is read.
_AHEAD = 8
_POINTS = "Tuple((f4[:, ::1], f8[:, ::1], f8[:, ::1]))"
_SCRATCH = "Tuple((f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[::1]))"


def operands(points: Points) -> tuple[Any, ...]:
    """Return points as the kernel takes them. Plain ones have no row terms."""
    return points.values, np.stack([points.weights, points.shift, points.origin]), points.row_terms


def scratch(points: Points, queries: int) -> tuple[Any, ...]:
    """Allocate a thread's panel, the coordinates of its queries and of the panel's rows, gaps and squared lengths."""
    width = -(-(points.shape[1] + (not points.plain)) // STEP) * STEP
    panel, coordinates, gaps = (aligned((rows, width), np.float32) for rows in (PANEL, queries + PANEL + 1, STRIP))
    return panel, coordinates, gaps, np.zeros(PANEL + TILE, np.float32)


@inline
def _write_coordinates(values: Any, columns: Any, terms: Any, row: Any, out: Any, slot: Any) -> None:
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


@leaf(f"{_POINTS}, u4[::1], {_POINTS}, u4[::1], i8[:, ::1], u4[::1], i8, {_SCRATCH}, {SELECTION}")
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
        _write_coordinates(queries[0], queries[1], queries[2], rows[query], coordinates, np.uint64(query))
    for visit in range(len(visits)):
        stop, end = visits[visit, 1], visits[visit, 3]
        for start in range(visits[visit, 0], stop, PANEL):
            used = stop - start if stop - start < PANEL else PANEL
            for lane in range(used):
                if start + lane + _AHEAD < len(order):
                    _fetch_row(values, terms, order[start + lane + _AHEAD])
                _write_coordinates(
                    values, columns, terms, order[start + lane], coordinates, np.uint64(len(rows) + lane)
                )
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


@kernel(f"{_POINTS}, u4[::1], u4[:, ::1], f4[:, ::1]")
def measure_pairs(points: Any, rows: Any, others: Any, sums: Any) -> None:
    """Compute the squared distance from each of `rows` to each row in its line of `others`."""
    values, columns, terms = points
    plain, pair = terms.shape[0] == 0, np.zeros((2, values.shape[1] + 1), np.float32)
    for line in range(len(rows)):
        _write_coordinates(values, columns, terms, rows[line], pair, np.uint64(0))
        for place in range(others.shape[1]):
            other, squared = others[line, place], np.float32(0)
            if place + 2 < others.shape[1]:
                _fetch_row(values, terms, others[line, place + 2])
            if plain:
                for column in range(values.shape[1]):
                    gap = pair[0, column] - values[other, column]
                    squared += gap * gap
            else:
                _write_coordinates(values, columns, terms, other, pair, np.uint64(1))
                for column in range(pair.shape[1]):
                    gap = pair[0, column] - pair[1, column]
                    squared += gap * gap
            sums[line, place] = squared
