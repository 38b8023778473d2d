"""UMAP's descent for a map of any number of dimensions, for fitted rows and for new ones.

It follows the same schedule and forces as the 2-D kernels. A point's coordinates are padded with zeros to whole lanes.
Edges lead anywhere, so their lanes run along the axes; non-edges come from a pool, so theirs run along the pairs.
"""

import math

import numpy as np

from ..._numeric.arrays import Floats, Indices, single
from ..._numeric.hashing import below, mix
from ..._numeric.jit import inline, kernel
from ..._numeric.lanes import WIDTH, Lanes, edge_weights, first, lanes, load, log2, store, total
from ..._numeric.pool import run_blocks
from ..graph import Graph, Offsets, as_csr
from ..landing import best_neighbors
from ..layout import Placer, block_size
from ..schedule import READING, Records
from ..settings import Settings
from . import affinities, placement
from .descent import RATE, SMALL_ROWS, UMAPAffinities
from .forces import B1, B2, adam_rate, attraction, odds, repulsion, shape

_WINDOW = 2  # lanes of non-edges that a point meets at a time
_POOL_VALUES, _POOL_SIZES = 32_768, (1024, 4096)  # small enough to stay in the cache, yet a fair sample


@inline
def _repel(point: Floats, pool: Floats, window: np.int64, curve: Floats, weight: float, gradient: Floats) -> Lanes:
    """Add the force of a window of non-edges. Gives their first WIDTH squared distances."""
    run = pool.shape[1] * WIDTH
    start, one, two = window * run, lanes(0), lanes(0)
    for axis in range(pool.shape[1]):
        x, at = point[axis], start + axis * WIDTH
        to_one, to_two = x - load(pool, at), x - load(pool, at + run)
        one, two = one + to_one * to_one, two + to_two * to_two
    from_one, from_two = repulsion(one, curve[0], curve[1], curve[2]), repulsion(two, curve[0], curve[1], curve[2])
    for axis in range(pool.shape[1]):
        x, at = point[axis], start + axis * WIDTH
        gradient[axis] -= weight * total(from_one * (x - load(pool, at)) + from_two * (x - load(pool, at + run)))
    return one


@kernel(
    "i8, i8, i8[::1], u4[::1], i8, f4[::1], f4[:, ::1], f4[:, ::1], f4[:, :, ::1], i8, f4[::1], f4, u8, f4, "
    "f4[:, ::1], f4[::1], f4[:, ::1], f4[::1]"
)
def _epoch(
    start: int,
    stop: int,
    offsets: Offsets,
    edges: Indices,
    index_mask: int,
    strengths: Floats,
    points: Floats,
    targets: Floats,
    pool: Floats,
    windows: int,
    curve: Floats,
    negative_rate: float,
    key: int,
    rate: float,
    means: Floats,
    powers: Floats,
    moved: Floats,
    entropies: Floats,
) -> None:
    """Move `points` along their edges to `targets`, and fill `entropies` unless it is empty.

    Adam's second moment is one for each point, so that a step is as long in many dimensions as in two.
    """
    stride, log_a, b = points.shape[1], curve[0], curve[1]
    per_axis = single(1 / min(pool.shape[1], 2))
    gradient, values = np.zeros(stride, np.float32), np.zeros(WIDTH, np.float32)
    gaps = np.empty(stride * WIDTH, np.float32)  # to WIDTH ends of edges, as [lane of axes, edge, axis]
    for i in range(start, stop):
        point, own, entropy = points[i], i * stride, lanes(0)
        weight = strengths[i] * negative_rate / single(windows * _WINDOW * WIDTH)
        for turn in range(windows):
            window = below(mix(key, i * windows + turn), len(pool) - _WINDOW + 1)
            squared = _repel(point, pool, window, curve, weight, gradient)
            if len(entropies):
                entropy += log2(1.0 + 1.0 / odds(squared + 1e-3, log_a, b)) * (weight * _WINDOW)

        for at in range(offsets[i], offsets[i + 1], WIDTH):
            count = min(offsets[i + 1] - at, WIDTH)
            store(values, 0, lanes(0))
            for axis in range(0, stride, WIDTH):
                here = load(points, own + axis)
                for edge in range(np.uint64(count)):
                    gap = here - load(targets, (edges[np.uint64(at) + edge] & index_mask) * stride + axis)
                    store(gaps, (axis + np.int64(edge)) * WIDTH, gap)
                    values[edge] += total(gap * gap)
            squared, weights = load(values, 0), first(edge_weights(edges, at, index_mask), count)
            if len(entropies):
                entropy += weights * log2(1.0 + odds(squared + 1e-8, log_a, b))
            store(values, 0, weights * attraction(squared, log_a, b))
            for axis in range(0, stride, WIDTH):
                summed = load(gradient, axis)
                for edge in range(count):
                    summed += values[edge] * load(gaps, (axis + edge) * WIDTH)
                store(gradient, axis, summed)

        squares = lanes(0)
        for axis in range(0, stride, WIDTH):
            squares += load(gradient, axis) * load(gradient, axis)
        powers[i] += single(1 - B2) * (total(squares) * per_axis - powers[i])
        scale = rate / np.sqrt(powers[i] + single(1e-12))
        for axis in range(0, stride, WIDTH):
            mean = B1 * load(means, own + axis) + (1 - B1) * load(gradient, axis)
            store(means, own + axis, mean)
            store(moved, own + axis, load(points, own + axis) - scale * mean)
            store(gradient, axis, lanes(0))
        if len(entropies):
            entropies[i] = total(entropy)


def _padded(positions: Floats) -> Floats:
    return np.ascontiguousarray(np.pad(positions, ((0, 0), (0, -positions.shape[1] % WIDTH))))


def _pool(positions: Floats, size: int, *seeds: int) -> Floats:
    """Points drawn at random, as [lane of points, axis, point]."""
    drawn = positions[np.random.default_rng(seeds).integers(len(positions), size=size)]
    return np.ascontiguousarray(drawn.reshape(-1, WIDTH, positions.shape[1]).transpose(0, 2, 1))


class _Descent:
    """Points with their momentum."""

    def __init__(self, positions: Floats, settings: Settings) -> None:
        self.points, self._n_jobs = _padded(positions), settings.n_jobs
        self._moved, self._means = np.empty_like(self.points), np.zeros_like(self.points)
        self._powers, self._steps = np.zeros(len(positions), np.float32), 0

    def step(self, graph: Graph, targets: Floats, *forces: object, rate: float, measure: bool = False) -> float:
        """`forces` are the kernel's arguments from `pool` to `key`. Gives Σ of the loss if asked to `measure`."""
        n, self._steps = len(self.points), self._steps + 1
        entropies = np.empty(n if measure else 0, np.float32)
        edges = *graph.arrays, graph.strengths, self.points, targets
        motion = single(adam_rate(rate, self._steps)), self._means, self._powers, self._moved
        block = block_size(n, self._n_jobs)
        run_blocks(_epoch, n, *edges, *forces, *motion, entropies, block=block, n_jobs=self._n_jobs)
        self.points, self._moved = self._moved, self.points
        return float(entropies.sum(dtype=np.float64)) * math.log(2)


class AnyDimensionLayout(UMAPAffinities):
    @staticmethod
    def kernels(n: int) -> tuple[object, ...]:
        return affinities.calibrate, _epoch

    @staticmethod
    def placer(positions: Floats, settings: Settings) -> Placer:
        return AnyDimensionPlacer(positions, settings)

    def __init__(self, positions: Floats, graph: Graph, settings: Settings) -> None:
        self.positions, self._descent = positions, _Descent(positions, settings)
        self._pool_size = int(np.clip(_POOL_VALUES // positions.shape[1], *_POOL_SIZES)) // WIDTH * WIDTH
        self.retarget(graph, settings)

    def retarget(self, graph: Graph, settings: Settings) -> None:
        self._graph, self._settings, self._curve = graph, settings, shape(settings)

    def advance(self, plan: Records) -> Records:
        settings, readings = self._settings, np.zeros(len(plan), READING)
        full_rate = RATE * (settings.learning_rate or 1.0) * settings.spread
        for turn, (pace, strength, growth, epoch, measure) in enumerate(plan.tolist()):
            size = math.sqrt(self.positions.var(axis=0).sum()) if turn == len(plan) - 1 else 0.0
            loss = self._step(self._descent, epoch, strength, full_rate * pace, measure)
            readings[turn] = size, loss, loss
            if growth != 1:
                self._descent.points *= single(growth)
            self.positions = self._descent.points[:, : settings.dimensions]
        return readings

    def loss(self) -> float:
        """For each unit of edge weight."""
        return self._step(_Descent(self.positions, self._settings), 0, 1.0, 0.0, True)

    def _step(self, descent: _Descent, epoch: int, strength: float, rate: float, measure: bool) -> float:
        settings = self._settings
        pool = _pool(self.positions, self._pool_size, settings.seed, 3, epoch)
        windows = 2 if len(self.positions) <= SMALL_ROWS else 1
        key = np.uint64((settings.seed << 32 | epoch) % 2**64)
        forces = pool, windows, self._curve, single(settings.negative_rate * strength), key
        entropy = descent.step(self._graph, descent.points, *forces, rate=rate, measure=measure)
        return entropy / max(self._graph.mass, 1e-30)


class AnyDimensionPlacer:
    """Each epoch's pool is a single window, so every row meets the same non-edges whatever its batch."""

    def __init__(self, positions: Floats, settings: Settings) -> None:
        self.width = settings.n_neighbors
        self._positions, self._targets, self._settings = positions, _padded(positions), settings
        self._pools = [_pool(positions, _WINDOW * WIDTH, settings.seed, 4, epoch) for epoch in range(placement.EPOCHS)]

    def __call__(self, neighbors: Indices, distances: Floats) -> Floats:
        settings = self._settings
        weights, _ = UMAPAffinities.calibrate(distances, neighbors.shape[1], settings)
        graph = Graph.from_csr(as_csr(neighbors, weights, len(self._positions)))
        starts = best_neighbors(neighbors, weights, self._positions, settings.spread, settings.n_jobs)
        descent = _Descent(self._positions[starts], settings)
        for epoch, pool in enumerate(self._pools):
            forces = pool, 1, shape(settings), single(settings.negative_rate), np.uint64(0)
            rate = placement.RATE * settings.spread * (1 - epoch / placement.EPOCHS)
            descent.step(graph, self._targets, *forces, rate=rate)
        return descent.points[:, : settings.dimensions].copy()
