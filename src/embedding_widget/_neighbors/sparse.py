"""The search kernel for sparse rows.

A group of queries is made dense on just the columns that it uses, and candidates stream their stored values past it.
Distances come from dot products here, so they are summed in float64.
"""

from typing import Any

import numpy as np

from .._numeric.jit import inline, kernel
from .layout import LANES
from .points import CROSS, MEAN, NORM, SCALE, Points
from .select import SELECTION, aligned, begin, collect, list_candidates, offer
from .simd import address_of, sparse_row

# Less than this share of two rows' norms is what cancellation leaves of zero.
_ROUND_OFF = 1e-14
_FARTHEST = 2.0**110
_POINTS = "Tuple((f4[::1], i4[::1], i8[::1], f8[::1], f8[:, ::1]))"
_SCRATCH = "Tuple((f8[:, ::1], i4[::1], i8[::1], f8[::1], f8[:, ::1], f8[::1]))"


def operands(points: Points) -> tuple[Any, ...]:
    """Points as the kernel takes them."""
    rows = points.values
    return rows.data, np.asarray(rows.indices, np.int32), rows.indptr.astype(np.int64), points.weights, points.row_terms


def scratch(points: Points, rows: Any) -> tuple[Any, ...]:
    """A thread's panel, each column's line in it, a candidate's lines and values, and the lanes' terms and sums."""
    width, indptr = points.shape[1], points.values.indptr
    stored = np.add.reduceat(indptr[rows + 1] - indptr[rows], np.arange(0, len(rows), LANES))
    panel = aligned((min(width, int(stored.max())) + 1, LANES), np.float64)
    lines, values = np.empty(width + 1, np.int64), np.empty(width + 1)
    return (
        panel,
        np.zeros(width, np.int32),
        lines,
        values,
        aligned((4, LANES), np.float64),
        aligned((LANES,), np.float64),
    )


@inline
def _fill_panel(points: Any, rows: Any, first: int, used: int, panel: Any, line_of: Any, lane_terms: Any) -> None:
    """Line 0 stays zero, and stands for every column that no query uses."""
    data, columns, starts, weights, terms = points
    for column in range(line_of.shape[0]):
        line_of[column] = 0
    taken = 0
    for lane in range(used):
        row = rows[first + lane]
        for term in range(4):
            lane_terms[term, lane] = terms[row, term]
        for entry in range(starts[row], starts[row + 1]):
            column = columns[entry]
            if line_of[column] == 0:
                taken += 1
                line_of[column] = taken
                for other in range(LANES):
                    panel[taken, other] = 0
            panel[line_of[column], lane] = data[entry] * weights[column]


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
    data, columns, starts, weights, terms = points
    panel, line_of, lines, values, lane_terms, totals = buffers
    keys, counts, limits, sums, candidates = selection
    for group in range(firsts.shape[0] - 1):
        left = rows.shape[0] - group * LANES
        used = left if left < LANES else LANES
        _fill_panel(queries, rows, group * LANES, used, panel, line_of, lane_terms)
        begin(counts, limits, used)
        for index in range(list_candidates(spans, firsts[group], firsts[group + 1], candidates)):
            candidate = candidates[index]
            row = order[candidate]
            count = np.uint64(0)
            for entry in range(starts[row], starts[row + 1]):
                column = np.uint32(columns[np.uint64(entry)])
                lines[count], values[count] = line_of[column], data[np.uint64(entry)] * weights[column]
                count += np.uint64(manhattan | (line_of[column] > 0))
            sparse_row(
                address_of(panel),
                address_of(lines),
                address_of(values),
                np.int64(count),
                address_of(totals),
                manhattan,
            )
            mean, scale, cross, norm = terms[row, MEAN], terms[row, SCALE], terms[row, CROSS], terms[row, NORM]
            for lane in range(LANES):
                dot = totals[lane] + lane_terms[CROSS, lane] + cross - len(weights) * lane_terms[MEAN, lane] * mean
                dot = dot * lane_terms[SCALE, lane] * scale + ((scale == 0) & (lane_terms[SCALE, lane] == 0))
                norms = lane_terms[NORM, lane] + norm
                total = lane_terms[NORM, lane] + totals[lane] if manhattan else norms - 2 * dot
                total = total if total > _ROUND_OFF * norms else 0.0
                sums[0, lane] = np.float32(total if total < _FARTHEST else _FARTHEST).view(np.uint32)
            offer(keys, counts, limits, sums, 0, candidate, found.shape[1])
        collect(keys, counts, found, group * LANES, used)
