"""For every point, Σⱼ w² · (yᵢ - yⱼ) and Σⱼ w over all other points, where w = 1 / (1 + r²).

Small maps sum every pair. Larger ones use particle–particle, particle–mesh (Hockney and Eastwood): the sharp peak of
w, within a cutoff of a few cells, is summed directly, and the smooth rest comes from the mesh.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ..._numeric.arrays import Floats, Indices
from ..._numeric.jit import kernel
from ..._numeric.lanes import WIDTH, first, lanes, load, maximum, total
from .mesh import covering, potential, read_field, spread

EXACT_ROWS = 1500
_NODES_PER_POINT = 0.7
_REACH = 3  # the cutoff, in cells
_RESOLVED = 2**-1.5  # at this spacing or finer the mesh alone resolves the peak of w
_FEWEST_CELLS, _MOST_NODES = 32, 2048**2
_CROWDED = 100  # pairs in one bin, for each node of the grid, at which a finer grid is cheaper
_POINTLIKE = 0.02  # in a map this small every w is 1 to within 0.1 %, and the mesh would return only round-off

# Fills `push[start:stop]`, or as many other rows, and `nearness` likewise.
Summation = Callable[[int, int, Floats, Floats], None]


@kernel("f4[::1], f4[::1], i8, i8, f4[:, ::1], f4[::1]")
def _sum_all_pairs(xs: Floats, ys: Floats, start: int, stop: int, push: Floats, nearness: Floats) -> None:
    n = len(push)
    for i in range(start, stop):
        along_x = along_y = weights = lanes(0)
        for at in range(0, n, WIDTH):
            dx, dy = xs[i] - load(xs, at), ys[i] - load(ys, at)
            w = first(1.0 / (1.0 + dx * dx + dy * dy), n - at)
            weights += w
            along_x += w * w * dx
            along_y += w * w * dy
        push[i, 0], push[i, 1], nearness[i] = total(along_x), total(along_y), total(weights) - 1


@kernel("f4[:, ::1], f4[:, ::1], f4[::1], i8, i8, f4[:, ::1], f4[::1]")
def _sum_mesh(
    positions: Floats, field: Floats, frame: Floats, start: int, stop: int, push: Floats, nearness: Floats
) -> None:
    for i in range(start, stop):
        weights, along_x, along_y = read_field(field, frame, positions[i, 0], positions[i, 1])
        push[i, 0], push[i, 1], nearness[i] = total(along_x), total(along_y), total(weights) - 1


@kernel("f4[:, ::1], f4[::1], i8, u4[::1], u4[::1]")
def _count_bins(positions: Floats, frame: Floats, stride: int, bins: Indices, edges: Indices) -> float:
    """Bins are one cell wide and one cutoff tall, with empty ones all round. Returns the pairs that share a bin."""
    left, bottom, scale = frame[0], frame[1], frame[2]
    for i in range(len(positions)):
        column, row = np.int32((positions[i, 0] - left) * scale), np.int32((positions[i, 1] - bottom) * scale)
        bins[i] = (np.uint32(row) // np.uint32(_REACH) + 1) * stride + column + _REACH
    for each in bins:
        edges[each] += 1
    pairs, end = 0, 0
    for each in range(len(edges)):
        pairs += int(edges[each]) ** 2
        end += edges[each]
        edges[each] = end
    return float(pairs)


@kernel("f4[:, ::1], u4[::1], u4[::1], u4[::1], f4[::1], f4[::1]")
def _fill_bins(positions: Floats, bins: Indices, edges: Indices, order: Indices, xs: Floats, ys: Floats) -> None:
    """Sort the points by bin, which turns `edges` from the bins' ends into their starts."""
    for i in range(len(positions)):
        edges[bins[i]] -= 1
        order[edges[bins[i]]] = i
    for place in range(len(positions)):
        xs[place], ys[place] = positions[order[place], 0], positions[order[place], 1]


@kernel("f4[::1], f4[::1], u4[::1], u4[::1], u4[::1], i8, f4[:, ::1], f4[::1], i8, i8, f4[:, ::1], f4[::1]")
def _sum_near_and_mesh(
    xs: Floats,
    ys: Floats,
    order: Indices,
    bins: Indices,
    edges: Indices,
    stride: int,
    field: Floats,
    frame: Floats,
    start: int,
    stop: int,
    push: Floats,
    nearness: Floats,
) -> None:
    """The near part of w is w·t³, where t = (cutoff² - r²) / (1 + cutoff²)."""
    squared_cutoff = (_REACH / frame[2]) ** 2
    scale = 1 / (1 + squared_cutoff)
    for place in range(start, stop):
        i, x, y = order[place], xs[place], ys[place]
        weights, along_x, along_y = read_field(field, frame, x, y)
        for strip in range(-1, 2):
            middle = bins[i] + strip * stride
            at, end = int(edges[np.uint64(middle - _REACH)]), int(edges[np.uint64(middle + _REACH + 1)])
            while at < end:
                dx, dy = x - load(xs, at), y - load(ys, at)
                inverse = 1.0 + dx * dx + dy * dy
                w = 1.0 / inverse
                t = first(maximum(1.0 - inverse * scale, 0.0), end - at)
                common, tw = t * t, t * w
                weights += common * tw
                force = common * w * (3 * scale + tw)
                along_x += force * dx
                along_y += force * dy
                at += WIDTH
        push[i, 0], push[i, 1], nearness[i] = total(along_x), total(along_y), total(weights) - 1


def kernels(n: int) -> tuple[object, ...]:
    if n <= EXACT_ROWS:
        return (_sum_all_pairs,)
    return spread, _sum_mesh, _count_bins, _fill_bins, _sum_near_and_mesh


def _sum_pointlike(positions: Floats, centre: Floats, start: int, stop: int, push: Floats, nearness: Floats) -> None:
    push[start:stop] = len(positions) * (positions[start:stop] - centre)
    nearness[start:stop] = len(positions) - 1


def prepare(positions: Floats, bounds: Floats) -> Summation:
    """Do the serial part, and return the part that threads can share. `bounds` is (left, bottom, right, top)."""
    n = len(positions)
    if n <= EXACT_ROWS:
        xs, ys = np.zeros((2, n + WIDTH), np.float32)
        xs[:n], ys[:n] = positions.T
        return partial(_sum_all_pairs, xs, ys)

    width, height = float(bounds[2] - bounds[0]), float(bounds[3] - bounds[1])
    extent = max(width, height)
    if extent < _POINTLIKE:
        return partial(_sum_pointlike, positions, np.array([axis.mean() for axis in positions.T]))

    # Spacings come in steps of 2^¼, so that the kernel's spectrum serves many iterations.
    area = max(width * height, extent**2 / 16)
    spacing = 2 ** (round(2 * math.log2(area / min(_NODES_PER_POINT * n, _MOST_NODES))) / 4)
    while spacing > _RESOLVED:
        grid = covering(bounds, spacing)
        stride = grid.columns + 2 * _REACH
        bins, edges = np.empty(n, np.uint32), np.zeros((grid.rows // _REACH + 3) * stride, np.uint32)
        pairs = _count_bins(positions, grid.frame, stride, bins, edges)
        nodes = grid.rows * grid.columns
        # Copies of a row, or a far point that stretches the grid, would make the direct sum quadratic.
        if pairs > _CROWDED * nodes and 2 * nodes <= _MOST_NODES:
            spacing /= math.sqrt(2)
            continue
        order, (xs, ys) = np.empty(n, np.uint32), np.zeros((2, n + WIDTH), np.float32)
        _fill_bins(positions, bins, edges, order, xs, ys)
        field = potential(positions, grid, _REACH * spacing)
        return partial(_sum_near_and_mesh, xs, ys, order, bins, edges, stride, field, grid.frame)

    grid = covering(bounds, min(_RESOLVED, 2.0 ** math.floor(math.log2(extent / _FEWEST_CELLS))))
    return partial(_sum_mesh, positions, potential(positions, grid, 0.0), grid.frame)
