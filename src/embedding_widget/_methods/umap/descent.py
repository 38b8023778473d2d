"""Descent on UMAP's cross-entropy. In each epoch a point feels all its edges, and a sample of the other points."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..._numeric.arrays import Doubles, Floats, Indices, single
from ..._numeric.hashing import below, mix
from ..._numeric.jit import kernel
from ..._numeric.lanes import WIDTH, first, lanes, load, log2, total
from ..._numeric.pool import run_blocks
from ..bandwidth import calibrate_rows
from ..graph import Graph, Offsets, edge_ends, edge_weights
from ..layout import Layout, Placer, block_size
from ..settings import Settings
from . import affinities, epochs
from .forces import NEGATIVE_RATE, adam, adam_rate, attraction, odds, repulsion, shape
from .placement import UMAPPlacer

# Non-edges that a point meets in an epoch. Twice as many add about 0.004 to recall, which only a small map can afford.
_NEGATIVES, _NEGATIVES_WHEN_SMALL, _SMALL_ROWS = 64, 128, 10_000
_POOL = 4096  # points drawn in each epoch, of which each point meets a window; 32 kB, so they stay in the L1 cache
_RATE = 1.5  # at 1 the final loss was about 2 % higher; at 2 banking77 lost 0.01 of recall
# Repulsion grows from this share of its strength over this share of the run, so that groups can pass through each
# other. At full strength from the start, one digit of MNIST ended in three islands.
_EARLY_REPULSION, _EARLY_SHARE = 0.02, 0.3
# A map of so few rows is hardly wider than a step, and weak repulsion collapses it: either one wipes out its start.
# Two pairs of rows ended crossed in 10 runs of 40, and in none at a third of the rate and full repulsion.
_HANDFUL, _RATE_FOR_A_HANDFUL = 30, 0.5
# The most that the rate may rise in an epoch, as a share of the full rate. Raised at once, it jolted a settled map.
_EASING = 0.05


@kernel("f4[:, ::1], u8, i8, f4[::1], f4[::1]")
def _draw_pool(positions: Floats, seed: int, epoch: int, xs: Floats, ys: Floats) -> None:
    key = mix(mix(seed, epoch), 0)
    for place in range(len(xs)):
        j = below(mix(key, place), len(positions))
        xs[place], ys[place] = positions[j, 0], positions[j, 1]


@kernel(
    "i8, i8, i8[::1], u4[::1], i8, f4[::1], f4[:, ::1], f4[::1], f4[::1], f4[::1], u8, i8, f4, f4, "
    "f4[:, ::1], f4[:, ::1]"
)
def _epoch(
    start: int,
    stop: int,
    offsets: Offsets,
    edges: Indices,
    index_mask: int,
    strengths: Floats,
    positions: Floats,
    pool_x: Floats,
    pool_y: Floats,
    curve: Floats,
    seed: int,
    epoch: int,
    rate: float,
    negative_rate: float,
    moments: Floats,
    moved: Floats,
) -> None:
    log_a, b, softening, key = curve[0], curve[1], curve[2], mix(mix(seed, epoch), 1)
    negatives = len(pool_x) - _POOL
    for i in range(start, stop):
        x, y, at, end = positions[i, 0], positions[i, 1], offsets[i], offsets[i + 1]
        push_x = push_y = lanes(0)
        window = below(mix(key, i), _POOL // WIDTH) * WIDTH
        for piece in range(negatives // WIDTH):
            dx, dy = x - load(pool_x, window + piece * WIDTH), y - load(pool_y, window + piece * WIDTH)
            force = repulsion(dx, dy, log_a, b, softening)
            push_x += force * dx
            push_y += force * dy
        weight = strengths[i] * single(-negative_rate / negatives)
        along_x, along_y = push_x * weight, push_y * weight
        while at < end:
            xs, ys = edge_ends(edges, at, index_mask, positions)
            dx, dy = x - xs, y - ys
            force = first(edge_weights(edges, at, index_mask), end - at) * attraction(dx, dy, log_a, b)
            along_x += force * dx
            along_y += force * dy
            at += WIDTH
        step_x, moments[i, 0], moments[i, 2] = adam(total(along_x), moments[i, 0], moments[i, 2], rate)
        step_y, moments[i, 1], moments[i, 3] = adam(total(along_y), moments[i, 1], moments[i, 3], rate)
        moved[i, 0], moved[i, 1] = x + step_x, y + step_y


@kernel("i8, i8, i8[::1], u4[::1], i8, f4[::1], f4[:, ::1], f4[::1], f4[::1], f4[::1], f4[::1]")
def _cross_entropy(
    start: int,
    stop: int,
    offsets: Offsets,
    edges: Indices,
    index_mask: int,
    strengths: Floats,
    positions: Floats,
    pool_x: Floats,
    pool_y: Floats,
    curve: Floats,
    terms: Floats,
) -> None:
    """Σⱼ -v·log₂ w over a point's edges, and -log₂(1 - w) over its share of non-edges."""
    log_a, b = curve[0], curve[1]
    negatives = len(pool_x) - _POOL
    for i in range(start, stop):
        x, y, at, end = positions[i, 0], positions[i, 1], offsets[i], offsets[i + 1]
        summed = lanes(0)
        window = below(mix(0, i), _POOL // WIDTH) * WIDTH
        for piece in range(negatives // WIDTH):
            dx, dy = x - load(pool_x, window + piece * WIDTH), y - load(pool_y, window + piece * WIDTH)
            summed += log2(1.0 + 1.0 / odds(dx * dx + dy * dy + 1e-3, log_a, b))
        summed *= strengths[i] * single(NEGATIVE_RATE / negatives)
        while at < end:
            xs, ys = edge_ends(edges, at, index_mask, positions)
            dx, dy = x - xs, y - ys
            weights = first(edge_weights(edges, at, index_mask), end - at)
            summed += weights * log2(1.0 + odds(dx * dx + dy * dy + 1e-8, log_a, b))
            at += WIDTH
        terms[i] = total(summed)


class UMAPLayout(Layout):
    share, overlap = 1.0, 1.0

    @staticmethod
    def kernels(n: int) -> tuple[object, ...]:
        return affinities.calibrate, _draw_pool, _epoch, _cross_entropy

    @staticmethod
    def calibrate(distances: Floats, k: int, settings: Settings) -> tuple[Floats, Doubles]:
        return calibrate_rows(affinities.calibrate, distances, k, settings.n_neighbors, settings.n_jobs)

    @staticmethod
    def placer(positions: Floats, settings: Settings) -> Placer:
        return UMAPPlacer(positions, settings)

    def __init__(self, positions: Floats, graph: Graph, settings: Settings) -> None:
        self.positions, self._moved = positions, np.empty_like(positions)
        self._moments = np.zeros((len(positions), 4), np.float32)
        self._steps, self._pace = 0, 1.0
        self._seed: Any = np.uint64(settings.seed % 2**64)
        self.retarget(graph, settings)

    def retarget(self, graph: Graph, settings: Settings) -> None:
        self._graph, self._settings = graph, settings
        self._curve = shape(settings.min_dist, settings.spread)

    def _run(self, function: Callable[..., object], epoch: int, *arguments: object) -> None:
        n, n_jobs = len(self.positions), self._settings.n_jobs
        pool_x, pool_y = np.empty((2, _POOL + (_NEGATIVES_WHEN_SMALL if n <= _SMALL_ROWS else _NEGATIVES)), np.float32)
        _draw_pool(self.positions, self._seed, epoch, pool_x, pool_y)
        shared = *self._graph.arrays, self._graph.strengths, self.positions, pool_x, pool_y, self._curve
        run_blocks(function, n, *shared, *arguments, block=block_size(n, n_jobs), n_jobs=n_jobs)

    def advance(self, iteration: int, end: int) -> None:
        settings = self._settings
        self._steps += 1
        length = max(1, epochs(settings, len(self.positions)))
        full_rate, weakest = (
            (_RATE_FOR_A_HANDFUL, 1.0) if len(self.positions) <= _HANDFUL else (_RATE, _EARLY_REPULSION)
        )
        self._pace = min(1.0, (end - iteration) / length, self._pace + _EASING)
        negative_rate = single(NEGATIVE_RATE * weakest ** max(0.0, 1 - iteration / (_EARLY_SHARE * length)))
        rate = adam_rate(full_rate * (settings.learning_rate or 1.0) * settings.spread * self._pace, self._steps)
        self._run(_epoch, iteration, self._seed, iteration, single(rate), negative_rate, self._moments, self._moved)
        self.positions, self._moved = self._moved, self.positions

    def loss(self) -> float:
        """For each unit of edge weight. The non-edges are the same every time, so that the curve is smooth."""
        terms = np.empty(len(self.positions), np.float32)
        self._run(_cross_entropy, -1, terms)
        mass = max(float(self._graph.strengths.sum(dtype=np.float64)), 1e-30)
        return float(terms.sum(dtype=np.float64)) * math.log(2) / mass
