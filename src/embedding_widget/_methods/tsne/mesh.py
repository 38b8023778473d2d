"""The stages that sort the points into bins and make the field Σⱼ w(y - yⱼ) on a grid, less its near part.

Points are spread with cubic B-splines and read back with the same splines, whose slopes give the force. So one
convolution serves both Z and the repulsion. Each sort is stable, so no result depends on how a stage is split.
"""

import math

import numpy as np

from ..._numeric.arrays import single
from ..._numeric.jit.compiler import inline, stage
from ..._numeric.jit.simd import WIDTH, Vector, larger, load, load_patch, smaller, splat, store, store_patch
from ..._numeric.jit.task_graph import Task, TaskRecord, share, split
from .convolution import DENSITY, PASSES, convolve, fast_size, fill_table
from .workspace import BAND, REACH, Workspace

# The four cubic B-spline pieces by power of t, laid out for a 4 × 4 patch: along its rows, and down its columns.
_PIECES = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]], np.float32) / 6
_ACROSS = np.tile(_PIECES, 4).ravel()
_DOWN = np.repeat(_PIECES, 4, axis=1).ravel()

_MARGIN = 5  # nodes that a grid needs beyond the cells that the points span
_NODES_PER_POINT = 0.7
_RESOLVED = 2**-1.5  # At this spacing or finer the mesh alone resolves the peak of w.
_FEWEST_CELLS = 24
_CROWDED = 100  # pairs in one bin, for each node of the grid, at which a finer grid is cheaper
_SAMPLED = 4  # This many times √n points are enough to count those pairs.


@inline
def _spline(a: Vector, b: Vector, c: Vector, d: Vector, t: float) -> tuple[Vector, Vector]:
    return a + t * (b + t * (c + t * d)), b + t * (2.0 * c + t * (3.0 * d))


@inline
def stencil(u: float, v: float) -> tuple[int, int, Vector, Vector, Vector]:
    """Return the column and row of a point at (u, v) in cells, its patch's weights, and their two slopes."""
    column, row = np.int32(u), np.int32(v)
    s, t = u - single(column), v - single(row)
    wide, wide_slope = _spline(load(_ACROSS, 0), load(_ACROSS, 16), load(_ACROSS, 32), load(_ACROSS, 48), s)
    tall, tall_slope = _spline(load(_DOWN, 0), load(_DOWN, 16), load(_DOWN, 32), load(_DOWN, 48), t)
    return int(column), int(row), wide * tall, wide_slope * tall, wide * tall_slope


@inline
def bin_stride(columns: int) -> int:
    return columns + 2 * REACH


@inline
def strip_of(row: int | np.int32) -> int:
    """Return the strip that a row of the grid lies in. Strip 0 is the empty one below the points."""
    return int(np.uint32(row) // np.uint32(REACH)) + 1


@stage
def _choose_grid(_task: TaskRecord, _turn: int, s: Workspace) -> None:
    """Choose about one node for each point: more where points crowd, and fewer if the workspace has no room."""
    grid, positions, bins, n = s.grid, s.positions, s.bins, len(s.positions)
    left = bottom = single(np.inf)
    right = top = single(-np.inf)
    for block in range(len(s.tallies)):
        tally = s.tallies[block]
        left, bottom = smaller(left, tally.left - grid.border), smaller(bottom, tally.bottom - grid.border)
        right, top = larger(right, tally.right + grid.border), larger(top, tally.top + grid.border)
    width, height = np.float64(right) - left, np.float64(top) - bottom
    extent = larger(larger(width, height), 1e-7)

    # The spacing is 2^(level / 4): in steps, so that a spectrum serves many iterations.
    level = math.floor(2 * math.log2(larger(width * height, extent * extent / 16) / (_NODES_PER_POINT * n)) + 0.5)
    if 2.0 ** (level / 4) <= _RESOLVED:
        level = math.floor(4 * math.log2(smaller(_RESOLVED, extent / _FEWEST_CELLS)) + 1e-6)
    every, coarsened = larger(1, int(math.sqrt(n) / _SAMPLED)), False
    while True:
        spacing = 2.0 ** (level / 4)
        scale, resolved = single(1 / spacing), spacing <= 1.001 * _RESOLVED
        columns, rows = fast_size(int(width * scale) + _MARGIN), fast_size(int(height * scale) + _MARGIN)
        if (rows + 4 * REACH) * (columns + BAND) > len(bins) or larger(rows, columns) > s.strips.shape[1]:
            level, coarsened = level + 1, True
            continue
        if resolved or coarsened:
            break
        # Near copies of a row, or a far point that stretches the grid, would make the direct sum quadratic.
        pairs = 0
        for counting in range(2):
            for i in range(0, n, every):
                at = strip_of(int((positions[i, 1] - bottom) * scale)) * columns + int((positions[i, 0] - left) * scale)
                pairs += counting * bins[at]
                bins[at] = counting * (bins[at] + 1)
        if 2 * pairs * every * every <= _CROWDED * rows * columns:
            break
        level -= 2

    # In a small map every w is nearly 1, and the forces would drown in the round-off of that constant.
    offset = single(extent < 1)
    grid.stale = scale != grid.scale or rows != grid.rows or columns != grid.columns or offset != grid.offset
    grid.left, grid.bottom, grid.scale, grid.offset = left, bottom, scale, offset
    grid.rows, grid.columns, grid.stride = rows, columns, (columns // BAND + 1) * BAND
    grid.cutoff = 0.0 if resolved else REACH * spacing
    for axis in range(2 * grid.stale):
        fill_table(s.tables[axis], 2 * (columns if axis else rows))


@stage
def _sort_by_strip(task: TaskRecord, _turn: int, s: Workspace) -> None:
    """Sort by counting, in two passes: mode 0 counts each block's points in each strip, and mode 1 puts them in place.

    `strips` has a line of counts for each block, then a line of next places for each, then the strips' starts.
    """
    positions, bottom, scale, strips = s.positions, s.grid.bottom, s.grid.scale, s.strips
    ends = strips[task.mode * task.blocks + task.block]
    total = 0
    for strip in range(strip_of(s.grid.rows) + 2):
        strips[-1 if task.mode and task.block == 0 else task.mode * task.blocks + task.block, strip] = total
        ends[strip] = total
        for block in range(task.blocks * task.mode):
            ends[strip] += strips[block, strip] * (block < task.block)
            total += strips[block, strip]
    start, stop = share(task, len(positions))
    for i in range(np.uint64(start), np.uint64(stop)):
        own = np.uint64(strip_of(np.int32((positions[i, 1] - bottom) * scale)))
        if task.mode:
            s.by_strip[np.uint64(ends[own])] = i
        ends[own] += 1


@stage
def _bin_and_spread(task: TaskRecord, _turn: int, s: Workspace) -> None:
    """Sort each strip's points into bins, and add them to the density.

    A point's patch reaches into the next strip. So each strip writes to rows of its own, twice as many as it is tall,
    and the convolution adds up the overlaps.
    """
    grid, positions, by_strip, layers = s.grid, s.positions, s.by_strip, s.layers
    left, bottom, scale, stride, width = grid.left, grid.bottom, grid.scale, grid.stride, bin_stride(grid.columns)
    for strip in range(task.block, strip_of(grid.rows) + 1, task.blocks):
        start, stop = s.strips[-1, strip], s.strips[-1, strip + 1]
        bins, density = s.bins[strip * width :], DENSITY * layers.shape[1] + 2 * REACH * strip * stride
        for at in range(density, density + 2 * REACH * stride, WIDTH):
            store(layers, at, splat(0))
        for column in range(width):
            bins[column] = 0
        for place in range(start, stop):
            i = by_strip[np.uint64(place)]
            column, row, weights, _, _ = stencil((positions[i, 0] - left) * scale, (positions[i, 1] - bottom) * scale)
            corner = density + (row - REACH * (strip - 1)) * stride + column
            store_patch(layers, corner, stride, load_patch(layers, corner, stride) + weights)
            bins[np.uint64(column + REACH)] += 1
        end = start
        for column in range(width):
            end += bins[column]
            bins[column] = end
        for place in range(start, stop):  # Filling each bin from its end leaves `bins` at the starts.
            i = by_strip[np.uint64(place)]
            x, y = positions[i, 0], positions[i, 1]
            its_bin = np.uint64(np.int32((x - left) * scale) + REACH)
            bins[its_bin] -= 1
            at = bins[its_bin]
            s.xs[at], s.ys[at], s.order[at] = x, y, i


def mesh_groups(tasks: int) -> list[list[Task]]:
    """Return the stages in their order, to follow the survey of the points' bounds."""
    return [
        [Task(_choose_grid)],
        *(split(_sort_by_strip, tasks, mode) for mode in (0, 1)),
        split(_bin_and_spread, tasks),
        *(split(convolve, tasks, mode) for mode in PASSES),
    ]
