"""The search kernel for sparse rows.

A panel of candidates is made dense on just the columns that it uses, and the queries that visit stream their stored
values past it. Distances come from dot products here, so they are summed in float64.
"""

from typing import Any

import numpy as np

from ..._numeric.arrays import aligned
from ..._numeric.jit.compiler import inline, leaf
from ..._numeric.jit.simd import bits_of
from ..._numeric.jit.tiles import PANEL, SQUARED, address_of, sparse_row
from ..points import CROSS, MEAN, NORM, SCALE, Points
from .select import SELECTION, offer

# A further kind of term, beside those of the tiles: the share of two rows' columns that only one of them has.
UNSHARED = -1
# A distance below this share of the two rows' norms is round-off, and counts as zero.
_ROUND_OFF = 1e-14
_FARTHEST = 2.0**110
_POINTS = "Tuple((f4[::1], i4[::1], i8[::1], f8[::1], f8[:, ::1], i8))"
_SCRATCH = "Tuple((f8[:, ::1], i4[::1], i8[::1], f8[::1], f8[:, ::1], f8[::1]))"


def operands(points: Points) -> tuple[Any, ...]:
    """Return points as the kernel takes them."""
    rows = points.values
    columns, starts = np.asarray(rows.indices, np.int32), rows.indptr.astype(np.int64)
    return rows.data, columns, starts, points.weights, points.row_terms, points.full_width


def scratch(points: Points, _queries: int) -> tuple[Any, ...]:
    """Allocate a thread's panel, the columns' lines in it, a query's lines and values, and the lanes' sums."""
    width, fullest = points.shape[1], np.sort(np.diff(points.values.indptr))[-PANEL:]
    return (
        aligned((min(width, int(fullest.sum())) + 1, PANEL), np.float64),
        np.zeros(width, np.int32),
        np.empty(width + 1, np.int64),
        np.empty(width + 1),
        aligned((4, PANEL), np.float64),
        aligned((PANEL,), np.float64),
    )


@inline
def _fill_panel(points: Any, rows: Any, panel: Any, line_of: Any, lane_terms: Any) -> None:
    """Line 0 stays zero, and stands for every column that no candidate uses."""
    data, columns, starts, weights, terms, _ = points
    taken = 0
    for lane in range(len(rows)):
        row = rows[lane]
        for term in range(4):
            lane_terms[term, lane] = terms[row, term]
        for entry in range(starts[row], starts[row + 1]):
            column = np.uint32(columns[np.uint64(entry)])
            known = line_of[column]
            taken += known == 0
            line_of[column] = line = known if known else taken
            panel[np.uint64(line), lane] = data[np.uint64(entry)] * weights[column]


@inline
def _clear_panel(points: Any, rows: Any, panel: Any, line_of: Any) -> None:
    """Clear the panel value by value, since most of it is zero already."""
    columns, starts = points[1], points[2]
    for last in range(2):
        for lane in range(len(rows)):
            for entry in range(starts[rows[lane]], starts[rows[lane] + 1]):
                column = np.uint32(columns[np.uint64(entry)])
                if last:
                    line_of[column] = 0
                else:
                    panel[np.uint32(line_of[column]), lane] = 0


@inline
def _write_distances(totals: Any, lane_terms: Any, terms: Any, row: Any, width: int, term: int, sums: Any) -> None:
    mean, scale, cross, norm = terms[row, MEAN], terms[row, SCALE], terms[row, CROSS], terms[row, NORM]
    if term == UNSHARED:
        for lane in range(PANEL):
            either = np.float32(lane_terms[NORM, lane] + norm - totals[lane])
            share = (either - np.float32(totals[lane])) / (either if either > 0 else np.float32(1))
            sums[0, lane] = bits_of(share)
        return
    for lane in range(PANEL):
        dot = totals[lane] + lane_terms[CROSS, lane] + cross - width * lane_terms[MEAN, lane] * mean
        dot = dot * lane_terms[SCALE, lane] * scale + ((scale == 0) & (lane_terms[SCALE, lane] == 0))
        norms = lane_terms[NORM, lane] + norm
        total = norms - 2 * dot if term == SQUARED else lane_terms[NORM, lane] + totals[lane]
        total = total if total > _ROUND_OFF * norms else 0.0
        sums[0, lane] = bits_of(total if total < _FARTHEST else _FARTHEST)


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
    data, columns, starts, weights, terms, width = queries
    panel, line_of, lines, values, lane_terms, totals = buffers
    keys, counts, limits, selves, sums, k = selection
    summed = SQUARED if term == UNSHARED else term
    for visit in range(len(visits)):
        stop = visits[visit, 1]
        for start in range(visits[visit, 0], stop, PANEL):
            used = stop - start if stop - start < PANEL else PANEL
            _fill_panel(points, order[start : start + used], panel, line_of, lane_terms)
            for place in range(visits[visit, 2], visits[visit, 3]):
                visitor = visitors[place]
                row, count = rows[visitor], np.uint64(0)
                for entry in range(starts[row], starts[row + 1]):
                    column = np.uint32(columns[np.uint64(entry)])
                    lines[count], values[count] = line_of[column], data[np.uint64(entry)] * weights[column]
                    count += np.uint64((summed != SQUARED) | (line_of[column] > 0))
                stream = address_of(lines), address_of(values), np.int64(count)
                sparse_row(address_of(panel), used, stream[0], stream[1], stream[2], address_of(totals), summed)
                _write_distances(totals, lane_terms, terms, row, width, term, sums)
                offer(keys, counts, limits, selves[visitor], visitor, sums, 0, (start, used), k)
            _clear_panel(points, order[start : start + used], panel, line_of)
