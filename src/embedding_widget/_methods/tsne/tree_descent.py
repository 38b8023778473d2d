"""t-SNE's descent for a map of one or three dimensions, for fitted rows and for new ones.

It follows the same schedule, gains and recipe for new rows as the 2-D kernels, with a tree in place of their mesh.
"""

import math

import numpy as np

from ..._numeric.arrays import Floats, Indices, single
from ..._numeric.jit.compiler import kernel, leaf
from ..._numeric.jit.simd import WIDTH, edge_ends, edge_weights, first, load, log2, splat, total
from ..._numeric.jit.thread_pool import run_blocks
from ..graph.edges import Graph, Offsets
from ..graph.layout import Placer, block_size
from ..graph.schedule import READING, Records
from ..graph.stress import Stress, measure_stress, subtract_forces
from ..settings import Settings
from . import affinities, annealing, placement
from .descent import LONGEST_STEP, TSNEAffinities, next_step
from .placement import ITERATIONS
from .tree import AXES, Tree, build_tree, follow, list_sources, repel, repulsion_at, room_for_sources

_RESORT_EVERY = 4
_LOSS_ACCURACY = 3.0  # The tree that moves the points may be off by 0.004 in log Z, which shows in a small loss.
_ROAMING = 0.5  # how far a new row may move before its sources are listed again
_PLACING_STEP = placement.LONGEST_STEP


@kernel("i8, i8, i8[::1], u4[::1], i8, f4[:, :, ::1], f4, f4[:, ::1], f4[::1]")
def _attract(
    start: int,
    stop: int,
    offsets: Offsets,
    edges: Indices,
    index_mask: int,
    pairs: Floats,
    freedom: float,
    pull: Floats,
    terms: Floats,
) -> None:
    """Compute Σⱼ weight·t·(yᵢ - yⱼ), and Σⱼ weight·log₂(weight / w) unless `terms` is empty.

    `pairs` is (x, y) and (z, 0).
    """
    level, upright, scale, power = pairs[0], pairs[1], single(1) / freedom, (freedom + single(1)) / single(2)
    for i in range(start, stop):
        along_x = along_y = along_z = summed = splat(0)
        for at in range(offsets[i], offsets[i + 1], WIDTH):
            (xs, ys), (zs, _) = edge_ends(edges, at, index_mask, level), edge_ends(edges, at, index_mask, upright)
            dx, dy, dz = level[i, 0] - xs, level[i, 1] - ys, upright[i, 0] - zs
            weights, inverse = edge_weights(edges, at, index_mask), 1.0 + scale * (dx * dx + dy * dy + dz * dz)
            force = first(weights, offsets[i + 1] - at) / inverse
            along_x, along_y, along_z = along_x + force * dx, along_y + force * dy, along_z + force * dz
            if len(terms):
                summed += first(weights * (log2(weights) + power * log2(inverse)), offsets[i + 1] - at)
        pull[i, 0], pull[i, 1], pull[i, 2] = total(along_x), total(along_y), total(along_z)
        if len(terms):
            terms[i] = total(summed)


@leaf
def _subtract_stress(stress: Stress, points: Floats, factor: float, gradient: Floats) -> None:
    measure_stress(stress, points)
    subtract_forces(0, len(points), stress, points, factor, gradient)


@kernel("f4[::1], f4[::1], f4[::1], f8")
def _update_steps(downhill: Floats, steps: Floats, gains: Floats, momentum: float) -> None:
    for i in range(len(steps)):
        steps[i], gains[i] = next_step(downhill[i], steps[i], gains[i], single(momentum), single(LONGEST_STEP))


class TreeLayout(TSNEAffinities):
    @staticmethod
    def kernels(n: int) -> tuple[object, ...]:
        return affinities.calibrate, _attract, _update_steps

    @staticmethod
    def placer(positions: Floats, settings: Settings) -> Placer:
        return TreePlacer(positions, settings)

    def __init__(self, positions: Floats, graph: Graph, settings: Settings) -> None:
        self._points = _on_all_axes(positions - positions.mean(axis=0))
        self.positions, self._tree = self._points[:, : positions.shape[1]], build_tree(self._points, positions.shape[1])
        self._steps, self._gains, self._moves = np.zeros_like(self._points), np.ones_like(self._points), 0
        self.retarget(graph, settings)

    def retarget(self, graph: Graph, settings: Settings) -> None:
        self._graph, self._settings, self._mass = graph, settings, max(graph.mass, 1e-30)
        self._stress = self._stress_term(settings)

    def _forces(self, tree: Tree, measure: bool) -> tuple[Floats, Floats, float, float]:
        """Return Σⱼ weight·t·(yᵢ - yⱼ), Σⱼ w·t·(yᵢ - yⱼ) and Z; and if asked to `measure`, the loss less log Z."""
        points, n, n_jobs = self._points, len(self._points), self._settings.n_jobs
        pull, push, nearness = np.empty_like(points), np.empty_like(points), np.empty(n, np.float32)
        pairs, terms = np.zeros((2, n, 2), np.float32), np.empty(n if measure else 0, np.float32)
        pairs[0, :, 0], pairs[0, :, 1], pairs[1, :, 0] = points.T

        def both(first_leaf: int, last_leaf: int) -> None:
            repel(first_leaf, last_leaf, tree, push, nearness)
            start, stop = first_leaf * WIDTH, min(last_leaf * WIDTH, n)
            _attract(start, stop, *self._graph.arrays, pairs, tree.freedom, pull, terms)

        run_blocks(both, -(-n // WIDTH), block=-(-block_size(n, n_jobs) // WIDTH), n_jobs=n_jobs)
        attraction = float(terms.sum(dtype=np.float64)) * math.log(2) / self._mass - math.log(self._mass)
        return pull, push, max(float(nearness.sum(dtype=np.float64)), 1e-6), attraction

    def loss(self) -> float:
        _, _, z, attraction = self._forces(build_tree(self._points, self._tree.dimensions, _LOSS_ACCURACY), True)
        return max(attraction + math.log(z), 0.0)

    def advance(self, plan: Records) -> Records:
        steps = plan[["exaggeration", "momentum", "least_growth", "most_growth", "global_share", "measure"]]
        return np.array([self._iterate(*record) for record in steps.tolist()], READING)

    def _iterate(
        self, exaggeration: float, momentum: float, least: float, most: float, global_share: float, measure: bool
    ) -> tuple[float, float, float]:
        points, n, mass, freedom = self._points, len(self._points), self._mass, float(self._tree.freedom)
        pull, push, z, attraction = self._forces(self._tree, measure)
        factor = (freedom + 1) / freedom  # Twice this is the gradient's own factor, which scikit-learn's rate expects.
        inward, outward = factor * _inner(points, pull) / mass, factor * _inner(points, push) / z
        size = math.sqrt(_inner(points, points) / n)

        if (stress := self._stress).strength:
            _subtract_stress(stress, points, single(global_share * mass / (2 * factor * n)), pull)
        rate = 2 * factor * (self._settings.learning_rate or n / max(exaggeration, 1.0) / 4)
        spring = annealing.confinement(inward * 2 / factor, size, exaggeration) / n
        downhill = single(rate / z) * push - single(rate * exaggeration / mass) * pull - single(rate * spring) * points
        _update_steps(downhill.ravel(), self._steps.ravel(), self._gains.ravel(), momentum)
        points += self._steps
        for axis in points.T:
            axis -= axis.mean()
        points *= single(annealing.growth(inward, outward, size, exaggeration, least, most))
        self._moves += 1
        follow(self._tree, points, self._moves % _RESORT_EVERY == 0)
        return size, max(attraction + math.log(z), 0.0), exaggeration * (attraction + stress.totals[0]) + math.log(z)


def _on_all_axes(positions: Floats) -> Floats:
    return np.ascontiguousarray(np.pad(positions, ((0, 0), (0, AXES - positions.shape[1]))))


def _inner(a: Floats, b: Floats) -> float:
    return float((a * b).sum(dtype=np.float64))


@kernel
def _place(
    start: int,
    stop: int,
    neighbors: Indices,
    weights: Floats,
    fitted: Floats,
    tree: Tree,
    exaggeration: float,
    placed: Floats,
) -> None:
    """Move each row from where `placed` has it.

    P and Q are normalised for each row, and only fitted points repel it.
    """
    ends, sources = np.zeros((AXES + 1, WIDTH), np.float32), room_for_sources(tree)
    low, high, steps = np.empty(AXES, np.float32), np.empty(AXES, np.float32), np.empty(AXES, np.float32)
    for i in range(start, stop):
        point, length, strayed = placed[i], 0, True
        for rank in range(neighbors.shape[1]):
            ends[AXES, rank] = weights[i, rank] * exaggeration
            for axis in range(AXES):
                ends[axis, rank], steps[axis] = fitted[neighbors[i, rank], axis], 0
        for iteration in range(ITERATIONS):
            if strayed:
                for axis in range(AXES):
                    low[axis], high[axis] = point[axis] - _ROAMING, point[axis] + _ROAMING
                length, strayed = list_sources(tree, low, high, sources), False
            push = repulsion_at(tree, sources, length, point[0], point[1], point[2])
            gaps = point[0] - load(ends, 0), point[1] - load(ends, WIDTH), point[2] - load(ends, 2 * WIDTH)
            squared = gaps[0] * gaps[0] + gaps[1] * gaps[1] + gaps[2] * gaps[2]
            pull = load(ends, AXES * WIDTH) / (1.0 + squared / tree.freedom)
            rate = 0.5 / exaggeration * (1 - iteration / ITERATIONS)
            for axis in range(AXES):
                downhill = push[axis] / max(push[AXES], 1e-3) - total(pull * gaps[axis])
                steps[axis] = max(-_PLACING_STEP, min(_PLACING_STEP, 0.8 * steps[axis] + rate * downhill))
                point[axis] += steps[axis]
                strayed |= not low[axis] <= point[axis] <= high[axis]


class TreePlacer:
    width = WIDTH

    def __init__(self, positions: Floats, settings: Settings) -> None:
        self._fitted, self._settings = _on_all_axes(positions), settings
        self._tree = build_tree(self._fitted, settings.dimensions)

    def __call__(self, neighbors: Indices, distances: Floats) -> Floats:
        settings, fitted = self._settings, self._fitted
        weights, exaggeration = placement.attraction(distances, settings)
        placed = placement.starts(neighbors, weights, fitted, settings)
        arguments = neighbors, weights, fitted, self._tree, exaggeration, placed
        run_blocks(_place, len(placed), *arguments, block=256, n_jobs=settings.n_jobs)
        return placed[:, : settings.dimensions].copy()
