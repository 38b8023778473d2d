"""UMAP's descent for a map of any number of dimensions, for fitted rows and for new ones.

It follows the same schedule and forces as the 2-D kernels. A point's coordinates are padded with zeros to whole lanes.
An edge may lead to any point, so a vector holds one point's axes. Non-edges come from a pool that is stored by axis,
so there a vector holds one axis of sixteen points.
"""

import math
from typing import Any

import numpy as np

from ..._neighbors.select import aligned
from ..._numeric.arrays import Floats, Indices, single
from ..._numeric.hashing import below, mix
from ..._numeric.jit import inline, leaf
from ..._numeric.lanes import WIDTH, Lanes, edge_weights, first, lanes, load, log2, pair_sums, smaller, store, total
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
def _quarters(rows: Floats, at: int) -> Lanes:
    """Four rows of WIDTH values, each summed down to four."""
    return pair_sums(
        pair_sums(load(rows, at), load(rows, at + WIDTH)),
        pair_sums(load(rows, at + 2 * WIDTH), load(rows, at + 3 * WIDTH)),
    )


@inline
def _totals(rows: Floats, at: int) -> Lanes:
    """The sums of WIDTH rows of WIDTH values, for a third of the work of summing each by itself."""
    return pair_sums(
        pair_sums(_quarters(rows, at), _quarters(rows, at + 4 * WIDTH)),
        pair_sums(_quarters(rows, at + 8 * WIDTH), _quarters(rows, at + 12 * WIDTH)),
    )


@leaf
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
    scratch: Floats,
) -> None:
    """Move `points` along their edges to `targets`, and fill `entropies` unless it is empty.

    Adam's second moment is one for each point, so that a step is as long in many dimensions as in two.
    """
    dimensions, stride, log_a, b, softening = pool.shape[1], points.shape[1], curve[0], curve[1], curve[2]
    per_axis, run = single(1 / smaller(dimensions, 2)), dimensions * WIDTH
    gradient, forces, squares, pushes = scratch[0], scratch[1], scratch[2], scratch[3]
    for i in range(start, stop):
        point, own, entropy = points[i], i * stride, lanes(0)
        weight = strengths[i] * negative_rate / single(windows * _WINDOW * WIDTH)
        for axis in range(0, stride, WIDTH):
            store(gradient, axis, lanes(0))

        for turn in range(windows):
            window, one, two = below(mix(key, i * windows + turn), len(pool) - _WINDOW + 1) * run, lanes(0), lanes(0)
            for axis in range(dimensions):
                x, at = point[axis], window + axis * WIDTH
                to_one, to_two = x - load(pool, at), x - load(pool, at + run)
                one, two = one + to_one * to_one, two + to_two * to_two
            if len(entropies):
                entropy += log2(1.0 + 1.0 / odds(one + 1e-3, log_a, b)) * (weight * _WINDOW)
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
                    store(squares, edge * WIDTH, gap * gap + (load(squares, edge * WIDTH) if axis else lanes(0)))
            squared, weights = _totals(squares, 0), first(edge_weights(edges, at, index_mask), offsets[i + 1] - at)
            if len(entropies):
                entropy += weights * log2(1.0 + odds(squared + 1e-8, log_a, b))
            store(forces, 0, weights * attraction(squared, log_a, b))
            for axis in range(0, stride, WIDTH):
                here, summed = load(points, own + axis), load(gradient, axis)
                for edge in range(WIDTH):
                    gap = here - load(targets, (edges[np.uint64(at + edge)] & index_mask) * stride + axis)
                    summed += forces[edge] * gap
                store(gradient, axis, summed)

        length = lanes(0)
        for axis in range(0, stride, WIDTH):
            length += load(gradient, axis) * load(gradient, axis)
        powers[i] += single(1 - B2) * (total(length) * per_axis - powers[i])
        scale = rate / np.sqrt(powers[i] + single(1e-12))
        for axis in range(0, stride, WIDTH):
            mean = B1 * load(means, own + axis) + (1 - B1) * load(gradient, axis)
            store(means, own + axis, mean)
            store(moved, own + axis, load(points, own + axis) - scale * mean)
        if len(entropies):
            entropies[i] = total(entropy)


def _run_epoch(start: int, stop: int, stride: int, *arguments: Any) -> None:
    _epoch(start, stop, *arguments, aligned((4, stride * WIDTH), np.float32))  # type: ignore[call-arg]


def _padded(positions: Floats) -> Floats:
    n, dimensions = positions.shape
    padded: Floats = aligned((n, dimensions + -dimensions % WIDTH), np.float32)
    padded[:, :dimensions] = positions
    return padded


def _pool(positions: Floats, size: int, *seeds: int) -> Floats:
    """Points drawn at random, as [lane of points, axis, point]."""
    drawn = positions[np.random.default_rng(seeds).integers(len(positions), size=size)]
    pool: Floats = aligned((size // WIDTH, positions.shape[1], WIDTH), np.float32)
    pool[:] = drawn.reshape(-1, WIDTH, positions.shape[1]).transpose(0, 2, 1)
    return pool


class _Descent:
    """Points with their momentum."""

    def __init__(self, positions: Floats, settings: Settings) -> None:
        self.points, self._n_jobs = _padded(positions), settings.n_jobs
        self._moved, self._means = (aligned(self.points.shape, np.float32) for _ in range(2))
        self._powers, self._steps = np.zeros(len(positions), np.float32), 0

    def step(self, graph: Graph, targets: Floats, *forces: object, rate: float, measure: bool = False) -> float:
        """`forces` are the kernel's arguments from `pool` to `key`. Gives Σ of the loss if asked to `measure`."""
        n, self._steps = len(self.points), self._steps + 1
        entropies = np.empty(n if measure else 0, np.float32)
        edges = *graph.arrays, graph.strengths, self.points, targets
        motion = single(adam_rate(rate, self._steps)), self._means, self._powers, self._moved
        block = block_size(n, self._n_jobs)
        run_blocks(
            _run_epoch, n, self.points.shape[1], *edges, *forces, *motion, entropies, block=block, n_jobs=self._n_jobs
        )
        self.points, self._moved = self._moved, self.points
        return float(entropies.sum(dtype=np.float64)) * math.log(2)


class AnyDimensionLayout(UMAPAffinities):
    @staticmethod
    def kernels(n: int) -> tuple[object, ...]:
        return (affinities.calibrate,)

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
