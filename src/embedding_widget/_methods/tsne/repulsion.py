"""For every point, Σⱼ w² · (yᵢ - yⱼ) and Σⱼ w over all other points, where w = 1 / (1 + r²).

Small maps sum every pair. Larger ones use particle–particle, particle–mesh (Hockney and Eastwood): the sharp peak of
w, within a cutoff of a few cells, is summed directly, and the smooth rest comes from the mesh.
"""

import numpy as np

from ..._numeric.arrays import single
from ..._numeric.jit.compiler import inline, stage
from ..._numeric.jit.simd import WIDTH, Vector, first, larger, load, load_patch, maximum, smaller, splat, total
from ..._numeric.jit.task_graph import Task, TaskRecord, share, split
from .convolution import FIELD
from .mesh import bin_stride, mesh_groups, stencil, strip_of
from .workspace import EXACT_ROWS, REACH, Workspace


@stage
def _survey(task: TaskRecord, _turn: int, s: Workspace) -> None:
    """Tally the bounds and moments of the points. Without a mesh, they are in their one bin as they stand."""
    positions, tally = s.positions, s.tallies[task.block]
    start, stop = share(task, len(positions))
    left = bottom = single(np.inf)
    right = top = single(-np.inf)
    sum_x = sum_y = squares = 0.0
    for i in range(np.uint64(start), np.uint64(stop)):
        x, y = positions[i, 0], positions[i, 1]
        left, bottom, right, top = smaller(left, x), smaller(bottom, y), larger(right, x), larger(top, y)
        sum_x, sum_y, squares = sum_x + x, sum_y + y, squares + (x * x + y * y)
        if len(positions) <= EXACT_ROWS:
            s.xs[i], s.ys[i], s.order[i] = x, y, i
    tally.left, tally.bottom, tally.right, tally.top = left, bottom, right, top
    tally.x, tally.y, tally.squares = sum_x, sum_y, squares


@inline
def repulsion_at(s: Workspace, x: float, y: float) -> tuple[Vector, Vector, Vector]:
    """Return vectors that total Σw at a place, and Σw²·(y - yⱼ) along x and y, which is -½ of its gradient."""
    grid, xs, ys, n = s.grid, s.xs, s.ys, len(s.positions)
    weights = along_x = along_y = splat(0)
    if n <= EXACT_ROWS:
        for at in range(0, n, WIDTH):
            dx, dy = x - load(xs, at), y - load(ys, at)
            w = first(1.0 / (1.0 + dx * dx + dy * dy), n - at)
            weights += w
            along_x += w * w * dx
            along_y += w * w * dy
        return weights, along_x, along_y

    column, row, weights, along_x, along_y = stencil((x - grid.left) * grid.scale, (y - grid.bottom) * grid.scale)
    patch = load_patch(s.layers, FIELD * s.layers.shape[1] + row * grid.stride + column, grid.stride)
    slopes = patch * (single(-0.5) * grid.scale)
    weights, along_x, along_y = weights * (patch + grid.offset * single(n)), along_x * slopes, along_y * slopes

    # The near part of w is w·t³, where t = (cutoff² - r²) / (1 + cutoff²).
    scale, width = single(1) / (single(1) + grid.cutoff * grid.cutoff), bin_stride(grid.columns)
    for strip in range(3 if grid.cutoff else 0):
        leftmost = (strip_of(row) + strip - 1) * width + column
        at, end = int(s.bins[np.uint64(leftmost)]), int(s.bins[np.uint64(leftmost + 2 * REACH + 1)])
        while at < end:
            dx, dy = x - load(xs, at), y - load(ys, at)
            inverse = 1.0 + dx * dx + dy * dy
            w = 1.0 / inverse
            t = first(maximum(1.0 - inverse * scale, 0.0), end - at)
            common, tw = t * t, t * w
            weights += common * tw
            force = common * w * (single(3) * scale + tw)
            along_x += force * dx
            along_y += force * dy
            at += WIDTH
    return weights, along_x, along_y


@stage
def repel(task: TaskRecord, _turn: int, s: Workspace) -> None:
    start, stop = share(task, len(s.positions))
    nearness = outward = 0.0
    for place in range(np.uint64(start), np.uint64(stop)):
        i, x, y = s.order[place], s.xs[place], s.ys[place]
        weights, along_x, along_y = repulsion_at(s, x, y)
        s.push[i, 0] = push_x = total(along_x)
        s.push[i, 1] = push_y = total(along_y)
        nearness += total(weights) - single(1)
        outward += x * push_x + y * push_y
    s.tallies[task.block].nearness, s.tallies[task.block].push = nearness, outward


def preparation(s: Workspace) -> list[list[Task]]:
    """Return the groups of stages after which `repulsion_at` can be asked."""
    return [split(_survey, len(s.tallies)), *(mesh_groups(len(s.buffers)) if len(s.positions) > EXACT_ROWS else [])]
