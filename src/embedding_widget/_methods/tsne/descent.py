"""Gradient descent on KL(P‖Q), on the schedule of Kobak and Berens (2019)."""

import math

import numpy as np

from ..._numeric.arrays import Doubles, Floats, Indices, single
from ..._numeric.jit import kernel
from ..._numeric.lanes import WIDTH, first, lanes, log2, total
from ..._numeric.pool import run_blocks
from ..bandwidth import calibrate_rows
from ..graph import Graph, Offsets, edge_ends, edge_weights
from ..layout import Layout, Placer, block_size
from ..settings import Settings
from . import ITERATIONS, affinities, repulsion
from .placement import TSNEPlacer

_EARLY_ITERATIONS = 250
_MOMENTUM = 0.8
_LONGEST_STEP = 5.0
# Exaggeration shrinks a map without clusters towards a point, for good once float32 underflows. At this size the
# forces are linear, so scaling the map up again changes nothing else.
_SMALLEST_EXTENT = 1e-4
# Attraction fades with distance, so a schedule that begins on a grown map first draws it in: by this factor a step,
# to this extent or for this many steps. Without that the wine data ended 10 % above the KL of a fresh run.
_GATHERING, _GATHERED_EXTENT, _GATHERING_STEPS = 0.95, 10.0, 100


@kernel("i8, i8, i8[::1], u4[::1], i8, f4[:, ::1], f4[:, ::1]")
def _attract(
    start: int, stop: int, offsets: Offsets, edges: Indices, index_mask: int, positions: Floats, pull: Floats
) -> None:
    """Σⱼ weight · w · (yᵢ - yⱼ)."""
    for i in range(start, stop):
        x, y, at, end = positions[i, 0], positions[i, 1], offsets[i], offsets[i + 1]
        along_x = along_y = lanes(0)
        while at < end:
            xs, ys = edge_ends(edges, at, index_mask, positions)
            dx, dy = x - xs, y - ys
            force = first(edge_weights(edges, at, index_mask), end - at) / (1.0 + dx * dx + dy * dy)
            along_x += force * dx
            along_y += force * dy
            at += WIDTH
        pull[i, 0], pull[i, 1] = total(along_x), total(along_y)


@kernel("i8, i8, i8[::1], u4[::1], i8, f4[:, ::1], f4[::1]")
def _divergence(
    start: int, stop: int, offsets: Offsets, edges: Indices, index_mask: int, positions: Floats, terms: Floats
) -> None:
    """Σⱼ weight · log₂(weight / w)."""
    for i in range(start, stop):
        x, y, at, end = positions[i, 0], positions[i, 1], offsets[i], offsets[i + 1]
        summed = lanes(0)
        while at < end:
            xs, ys = edge_ends(edges, at, index_mask, positions)
            dx, dy, weights = x - xs, y - ys, edge_weights(edges, at, index_mask)
            summed += first(weights * log2(weights * (1.0 + dx * dx + dy * dy)), end - at)
            at += WIDTH
        terms[i] = total(summed)


@kernel("f4[::1], f4[::1], f4[::1], f4[::1], f4, f4[::1], f4")
def _move(
    coordinates: Floats, steps: Floats, gains: Floats, pull: Floats, pull_rate: float, push: Floats, push_rate: float
) -> None:
    """Momentum, with a gain for each coordinate that grows while it keeps its direction (Jacobs, 1988)."""
    longest = single(_LONGEST_STEP)
    for i in range(len(coordinates)):
        downhill = push_rate * push[i] - pull_rate * pull[i]
        gain = gains[i] + single(0.2) if downhill * steps[i] > 0 else gains[i] * single(0.8)
        gains[i] = gain = max(gain, single(0.01))
        steps[i] = step = max(-longest, min(longest, single(_MOMENTUM) * steps[i] + gain * downhill))
        coordinates[i] += step


@kernel("f4[:, ::1], f4[::1]")
def _centre(positions: Floats, bounds: Floats) -> None:
    """Move the mean to the origin, where float32 is finest, and note (left, bottom, right, top)."""
    left = right = positions[0, 0]
    bottom = top = positions[0, 1]
    sum_x = sum_y = 0.0
    for i in range(len(positions)):
        x, y = positions[i, 0], positions[i, 1]
        left, bottom, right, top = min(left, x), min(bottom, y), max(right, x), max(top, y)
        sum_x += x
        sum_y += y
    x, y = single(sum_x / len(positions)), single(sum_y / len(positions))
    for i in range(len(positions)):
        positions[i, 0] -= x
        positions[i, 1] -= y
    bounds[0], bounds[1], bounds[2], bounds[3] = left - x, bottom - y, right - x, top - y


class TSNELayout(Layout):
    share, overlap = 0.5, 0.0

    @staticmethod
    def kernels(n: int) -> tuple[object, ...]:
        return affinities.calibrate, _attract, _divergence, _move, _centre, *repulsion.kernels(n)

    @staticmethod
    def calibrate(distances: Floats, k: int, settings: Settings) -> tuple[Floats, Doubles]:
        return calibrate_rows(affinities.calibrate, distances, k, settings.perplexity, settings.n_jobs)

    @staticmethod
    def placer(positions: Floats, settings: Settings) -> Placer:
        return TSNEPlacer(positions, settings)

    def __init__(self, positions: Floats, graph: Graph, settings: Settings) -> None:
        self.positions = positions
        self._steps, self._gains = np.zeros(positions.size, np.float32), np.ones(positions.size, np.float32)
        self._pull, self._push = np.empty_like(positions), np.empty_like(positions)
        self._nearness = np.empty(len(positions), np.float32)
        self._bounds = np.empty(4, np.float32)
        self._gathering = False
        _centre(positions, self._bounds)
        self.retarget(graph, settings)

    def retarget(self, graph: Graph, settings: Settings) -> None:
        self._graph, self._settings = graph, settings
        self._mass = max(float(graph.strengths.sum(dtype=np.float64)), 1e-30)  # P is the weights over this
        self._z: float | None = None

    def forces(self) -> tuple[Floats, Floats, float]:
        """Σⱼ weight·w·(yᵢ - yⱼ), Σⱼ w²·(yᵢ - yⱼ) and Z. Kept until the next move, so that the loss can share them."""
        if self._z is None:
            n, n_jobs = len(self.positions), self._settings.n_jobs
            block = block_size(n, n_jobs, per_thread=4)
            prepared: list[repulsion.Summation] = []

            # The mesh is serial work, so one thread makes it while the others start on the attraction.
            def mesh_or_attraction(start: int, stop: int) -> None:
                if start == 0:
                    prepared.append(repulsion.prepare(self.positions, self._bounds))
                else:
                    _attract(start - block, stop - block, *self._graph.arrays, self.positions, self._pull)

            run_blocks(mesh_or_attraction, block + n, block=block, n_jobs=1 if block == n else n_jobs)
            run_blocks(prepared[0], n, self._push, self._nearness, block=block_size(n, n_jobs), n_jobs=n_jobs)
            self._z = max(float(self._nearness.sum(dtype=np.float64)), 1e-6)
        return self._pull, self._push, self._z

    def advance(self, iteration: int, end: int) -> None:
        settings = self._settings
        exaggeration = settings.exaggeration
        grown = float(np.ptp(self._bounds)) > _GATHERED_EXTENT
        self._gathering = grown and (iteration == 0 or (self._gathering and iteration < _GATHERING_STEPS))
        if iteration < min(_EARLY_ITERATIONS, (settings.max_iterations or ITERATIONS) // 3):
            exaggeration = max(exaggeration, settings.early_exaggeration)
        # For the gradient without its factor 4, which scikit-learn keeps.
        rate = 4 * settings.learning_rate if settings.learning_rate else len(self.positions) / max(exaggeration, 1)

        pull, push, z = self.forces()
        pull_rate, push_rate = single(rate * exaggeration / self._mass), single(rate / z)
        _move(self.positions.ravel(), self._steps, self._gains, pull.ravel(), pull_rate, push.ravel(), push_rate)
        _centre(self.positions, self._bounds)
        self._z = None
        extent = float(np.ptp(self._bounds))
        if self._gathering:
            self._scale(_GATHERING)
        elif 0 < extent < _SMALLEST_EXTENT:
            self._scale(2 * _SMALLEST_EXTENT / extent)

    def _scale(self, factor: float) -> None:
        for values in (self.positions, self._steps, self._bounds):
            values *= single(factor)

    def loss(self) -> float:
        n, n_jobs = len(self.positions), self._settings.n_jobs
        terms = np.empty(n, np.float32)
        run_blocks(
            _divergence, n, *self._graph.arrays, self.positions, terms, block=block_size(n, n_jobs), n_jobs=n_jobs
        )
        summed = float(terms.sum(dtype=np.float64)) * math.log(2)
        return max(0.0, summed / self._mass + math.log(self.forces()[2] / self._mass))
