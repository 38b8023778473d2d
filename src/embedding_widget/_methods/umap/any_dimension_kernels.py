"""An epoch of UMAP's descent in any number of dimensions. It has the same forces as the 2-D kernels.

A point's coordinates are padded with zeros to whole vectors. An edge may lead to any point, so a vector holds one
point's axes. Non-edges come from a pool that is stored by axis, so there a vector holds one axis of sixteen points.
"""

from typing import NamedTuple

import numpy as np

from ..._numeric.arrays import Doubles, Floats, Indices, single
from ..._numeric.jit.compiler import inline, stage
from ..._numeric.jit.hashing import below, mix
from ..._numeric.jit.simd import WIDTH, Vector, edge_weights, first, load, log2, pair_sums, smaller, splat, store, total
from ..._numeric.jit.task_graph import TaskRecord, share
from ..graph.edges import Offsets
from ..graph.schedule import Records
from ..graph.stress import Stress, measure_stress, weight_of_force
from .forces import B1, B2, attraction, odds, repulsion

WINDOW = 2  # vectors of non-edges that a point meets at a time
EPOCH = np.dtype(
    [(name, np.float32) for name in ("rate", "negative_rate", "growth")] + [("key", np.uint64), ("measure", np.bool_)],
    align=True,
)


class State(NamedTuple):
    """What the stages of an epoch share."""

    sides: Floats  # [side, point, axis]: an epoch reads one side and writes the other
    side: int  # The first of `epochs` reads this side.
    targets: Floats  # [side, point, axis]: where edges and non-edges lead; `sides`, or one side of fitted points
    means: Floats
    powers: Floats
    offsets: Offsets
    edges: Indices
    index_mask: int
    strengths: Floats
    curve: Floats
    epochs: Records
    drawn: Indices  # [epoch, place]: the targets that fill the pool
    pool: Floats  # [lane of points, axis, point]
    windows: int
    scratch: Floats  # [block, which of four, value]
    entropies: Doubles  # [epoch, block]
    stress: Stress


@inline
def _quarters(rows: Floats, at: int) -> Vector:
    """Return four rows of WIDTH values, each summed down to four."""
    return pair_sums(
        pair_sums(load(rows, at), load(rows, at + WIDTH)),
        pair_sums(load(rows, at + 2 * WIDTH), load(rows, at + 3 * WIDTH)),
    )


@inline
def _totals(rows: Floats, at: int) -> Vector:
    """Return the sums of WIDTH rows of WIDTH values, for a third of the work of summing each by itself."""
    return pair_sums(
        pair_sums(_quarters(rows, at), _quarters(rows, at + 4 * WIDTH)),
        pair_sums(_quarters(rows, at + 8 * WIDTH), _quarters(rows, at + 12 * WIDTH)),
    )


@stage
def fill_pool(_task: TaskRecord, turn: int, s: State) -> None:
    targets, pool, drawn = s.targets[(s.side + turn) % len(s.targets)], s.pool, s.drawn[turn]
    for place in range(len(drawn)):
        for axis in range(pool.shape[1]):
            pool[place // WIDTH, axis, place % WIDTH] = targets[drawn[place], axis]


@stage
def update_stress(_task: TaskRecord, turn: int, s: State) -> None:
    if s.stress.strength:
        measure_stress(s.stress, s.sides[(s.side + turn) & 1])


@stage
def move(task: TaskRecord, turn: int, s: State) -> None:
    """Adam's second moment is one for each point, so that a step is as long in many dimensions as in two."""
    points, moved = s.sides[(s.side + turn) & 1], s.sides[(s.side + turn + 1) & 1]
    targets, pool, windows = s.targets[(s.side + turn) % len(s.targets)], s.pool, s.windows
    offsets, edges, index_mask, means, powers = s.offsets, s.edges, s.index_mask, s.means, s.powers
    epoch, log_a, b, softening = s.epochs[turn], s.curve[0], s.curve[1], s.curve[2]
    rate, negative_rate, growth, key = epoch.rate, epoch.negative_rate, epoch.growth, epoch.key
    dimensions, stride, scratch = pool.shape[1], points.shape[1], s.scratch[task.block]
    per_axis, run, summed_entropy = single(1 / smaller(dimensions, 2)), dimensions * WIDTH, 0.0
    gradient, forces, squares, pushes = scratch[0], scratch[1], scratch[2], scratch[3]
    start, stop = share(task, len(points))
    for i in range(start, stop):
        point, own, entropy = points[i], i * stride, splat(0)
        weight = s.strengths[i] * negative_rate / single(windows * WINDOW * WIDTH)
        for axis in range(0, stride, WIDTH):
            store(gradient, axis, splat(0))

        for look in range(windows):
            window, one, two = below(mix(key, i * windows + look), len(pool) - WINDOW + 1) * run, splat(0), splat(0)
            for axis in range(dimensions):
                x, at = point[axis], window + axis * WIDTH
                to_one, to_two = x - load(pool, at), x - load(pool, at + run)
                one, two = one + to_one * to_one, two + to_two * to_two
            if epoch.measure:
                entropy += log2(1.0 + 1.0 / odds(one + 1e-3, log_a, b)) * (weight * WINDOW)
            one, two = repulsion(one, log_a, b, softening), repulsion(two, log_a, b, softening)
            for axis in range(dimensions):
                x, at = point[axis], window + axis * WIDTH
                store(pushes, axis * WIDTH, one * (x - load(pool, at)) + two * (x - load(pool, at + run)))
            for axis in range(0, stride, WIDTH):
                store(gradient, axis, load(gradient, axis) - weight * _totals(pushes, axis * WIDTH))

        # A row's last piece runs on into the next row's edges, with no weight: loops of a fixed length are quicker.
        for at in range(offsets[i], offsets[i + 1], WIDTH):
            for axis in range(0, stride, WIDTH):
                here = load(points, own + axis)
                for edge in range(WIDTH):
                    gap = here - load(targets, (edges[np.uint64(at + edge)] & index_mask) * stride + axis)
                    store(squares, edge * WIDTH, gap * gap + (load(squares, edge * WIDTH) if axis else splat(0)))
            squared, weights = _totals(squares, 0), first(edge_weights(edges, at, index_mask), offsets[i + 1] - at)
            if epoch.measure:
                entropy += weights * log2(1.0 + odds(squared + 1e-8, log_a, b))
            store(forces, 0, weights * attraction(squared, log_a, b))
            for axis in range(0, stride, WIDTH):
                here, summed = load(points, own + axis), load(gradient, axis)
                for edge in range(WIDTH):
                    gap = here - load(targets, (edges[np.uint64(at + edge)] & index_mask) * stride + axis)
                    summed += forces[edge] * gap
                store(gradient, axis, summed)

        if s.stress.strength:
            patch, from_anchor = s.stress.patch_of_point[i], single(0)
            for axis in range(dimensions):
                from_anchor += (point[axis] - s.stress.anchors[patch, axis]) ** 2
            acts = weight_of_force(from_anchor, s.stress.totals[1])
            for axis in range(dimensions):
                gradient[axis] -= acts * s.stress.forces[patch, axis]

        length = splat(0)
        for axis in range(0, stride, WIDTH):
            length += load(gradient, axis) * load(gradient, axis)
        powers[i] += single(1 - B2) * (total(length) * per_axis - powers[i])
        scale = rate / np.sqrt(powers[i] + single(1e-12))
        for axis in range(0, stride, WIDTH):
            mean = B1 * load(means, own + axis) + (1 - B1) * load(gradient, axis)
            store(means, own + axis, mean)
            store(moved, own + axis, (load(points, own + axis) - scale * mean) * growth)
        summed_entropy += total(entropy)
    s.entropies[turn, task.block] = summed_entropy
