"""Descent on UMAP's cross-entropy. In each epoch a point meets all its edges, and a sample of the other points."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._neighbors.lists import Neighbors
from ..._numeric.arrays import Doubles, Floats, Indices, single
from ..._numeric.jit.compiler import stage
from ..._numeric.jit.hashing import below, mix
from ..._numeric.jit.simd import WIDTH, edge_ends, edge_weights, first, load, log2, splat, total
from ..._numeric.jit.task_graph import Task, TaskGraph, TaskRecord, share, split
from ..._numeric.work import Work
from ..graph.edges import Graph, Offsets
from ..graph.layout import Layout, Placer, row_blocks, useful_threads
from ..graph.schedule import READING, Records
from ..graph.stress import Stress, measure_stress, strength, stress_term, weight_of_force
from ..settings import Settings
from . import affinities, supervision
from .epochs import UMAPSchedule
from .forces import adam, adam_rate, attraction, odds, repulsion, shape
from .placement import UMAPPlacer

# Non-edges that a point meets in an epoch. Their noise matters once the pace has fallen to this, so until then a large
# map does with few.
_NEGATIVES, _FEW_NEGATIVES, _FINE_PACE, SMALL_ROWS = 128, 16, 0.1, 10_000
# Each epoch draws this many points, of which each point meets a window. At 32 kB they stay in the L1 cache.
_POOL = 4096
RATE = 1.5  # At 1 the final loss was about 2 % higher, and at 2 banking77 lost 0.01 of recall.
_MEASURED_ROWS = 50_000  # The loss is sampled anyway, and up to this many points give it to a few thousandths.
_HALFWAY_STRESS = 0.53
_FOR_MOVING, _FOR_MEASURING = 0, 1  # the two pools


class _State(NamedTuple):
    """What the stages of an epoch share."""

    sides: Floats  # [side, point, axis]: an epoch reads one side and writes the other
    side: int  # The first epoch of the plan reads this side.
    moments: Floats  # [moment, coordinate]
    offsets: Offsets
    edges: Indices
    index_mask: int
    strengths: Floats
    curve: Floats
    negative_rate: float
    seed: np.uint64
    pools: Floats  # [pool, axis, place]
    plan: Records
    rates: Doubles
    rough_negatives: int  # This many serve above the fine pace, and for measuring.
    tallies: Doubles  # [epoch, block, (cross-entropy, Σx, Σy, Σr²)]
    stress: Stress


@stage
def _draw_pool(task: TaskRecord, turn: int, s: _State) -> None:
    """The pool that measures is the same every time, so that the curve of the loss is smooth."""
    if task.mode == _FOR_MEASURING and not s.plan[turn].measure:
        return
    positions, pool = s.sides[(s.side + turn) & 1], s.pools[task.mode]
    key = mix(mix(s.seed, s.plan[turn].epoch if task.mode == _FOR_MOVING else -1), 0)
    for place in range(pool.shape[1]):
        j = np.uint64(below(mix(key, place), len(positions)))
        pool[0, place], pool[1, place] = positions[j, 0], positions[j, 1]


@stage
def _measure_stress(_task: TaskRecord, turn: int, s: _State) -> None:
    if s.stress.strength:
        measure_stress(s.stress, s.sides[(s.side + turn) & 1])


@stage
def _move(task: TaskRecord, turn: int, s: _State) -> None:
    plan, edges, index_mask = s.plan[turn], s.edges, s.index_mask
    positions, moved = s.sides[(s.side + turn) & 1], s.sides[(s.side + turn + 1) & 1]
    pool_x, pool_y = s.pools[_FOR_MOVING, 0], s.pools[_FOR_MOVING, 1]
    log_a, b, softening, key = s.curve[0], s.curve[1], s.curve[2], mix(mix(s.seed, plan.epoch), 1)
    negatives = s.rough_negatives if plan.pace > _FINE_PACE else _NEGATIVES
    negative_weight = single(-s.negative_rate * plan.repulsion / negatives)
    stress, anchors, limit = s.stress, s.stress.anchors, single(s.stress.totals[1])
    start, stop = share(task, len(positions))
    for i in range(np.uint64(start), np.uint64(stop)):
        x, y, at, end = positions[i, 0], positions[i, 1], s.offsets[i], s.offsets[i + np.uint64(1)]
        push_x = push_y = splat(0)
        window = below(mix(key, i), _POOL // WIDTH) * WIDTH
        for piece in range(negatives // WIDTH):
            dx, dy = x - load(pool_x, window + piece * WIDTH), y - load(pool_y, window + piece * WIDTH)
            force = repulsion(dx * dx + dy * dy, log_a, b, softening)
            push_x += force * dx
            push_y += force * dy
        weight = s.strengths[i] * negative_weight
        along_x, along_y = push_x * weight, push_y * weight
        if stress.strength:  # Each lane takes its part of the force.
            patch = stress.patch_of_point[i]
            acts = weight_of_force((x - anchors[patch, 0]) ** 2 + (y - anchors[patch, 1]) ** 2, limit) / single(WIDTH)
            along_x, along_y = along_x - acts * stress.forces[patch, 0], along_y - acts * stress.forces[patch, 1]
        while at < end:
            xs, ys = edge_ends(edges, at, index_mask, positions)
            dx, dy = x - xs, y - ys
            force = first(edge_weights(edges, at, index_mask), end - at) * attraction(dx * dx + dy * dy, log_a, b)
            along_x += force * dx
            along_y += force * dy
            at += WIDTH
        moved[i, 0], moved[i, 1] = total(along_x), total(along_y)

    # So far `moved` holds the gradient. In a loop of their own, the steps are taken many at a time.
    before, after = positions.reshape(positions.size), moved.reshape(moved.size)
    means, powers, rate, growth = s.moments[0], s.moments[1], single(s.rates[turn]), single(plan.growth)
    for i in range(np.uint64(2 * start), np.uint64(2 * stop)):
        step, means[i], powers[i] = adam(after[i], means[i], powers[i], rate)
        after[i] = (before[i] + step) * growth


@stage
def _measure(task: TaskRecord, turn: int, s: _State) -> None:
    """Sum -v·log₂ w over each point's edges, -log₂(1 - w) over its share of non-edges, and the points' moments."""
    if not s.plan[turn].measure:
        return
    positions, edges, index_mask, log_a, b = s.sides[(s.side + turn) & 1], s.edges, s.index_mask, s.curve[0], s.curve[1]
    pool_x, pool_y = s.pools[_FOR_MEASURING, 0], s.pools[_FOR_MEASURING, 1]
    negatives, every = s.rough_negatives, 1 + len(positions) // _MEASURED_ROWS
    entropy = sum_x = sum_y = squares = 0.0
    start, stop = share(task, len(positions))
    for i in range(np.uint64(start + -start % every), np.uint64(stop), np.uint64(every)):
        x, y, at, end = positions[i, 0], positions[i, 1], s.offsets[i], s.offsets[i + np.uint64(1)]
        summed = splat(0)
        window = below(mix(0, i), _POOL // WIDTH) * WIDTH
        for piece in range(negatives // WIDTH):
            dx, dy = x - load(pool_x, window + piece * WIDTH), y - load(pool_y, window + piece * WIDTH)
            summed += log2(1.0 + 1.0 / odds(dx * dx + dy * dy + 1e-3, log_a, b))
        summed *= s.strengths[i] * single(s.negative_rate / negatives)
        while at < end:
            xs, ys = edge_ends(edges, at, index_mask, positions)
            dx, dy = x - xs, y - ys
            weights = first(edge_weights(edges, at, index_mask), end - at)
            summed += weights * log2(1.0 + odds(dx * dx + dy * dy + 1e-8, log_a, b))
            at += WIDTH
        entropy, sum_x, sum_y, squares = entropy + total(summed), sum_x + x, sum_y + y, squares + (x * x + y * y)
    tally = s.tallies[turn, task.block]
    tally[0], tally[1], tally[2], tally[3] = every * entropy, every * sum_x, every * sum_y, every * squares


class UMAPAffinities(Layout):
    """The graph, which is the same for a map of any number of dimensions."""

    share, overlap = 1.0, 1.0

    @staticmethod
    def calibrate(distances: Floats, k: int, settings: Settings) -> tuple[Floats, Doubles]:
        return affinities.memberships(distances, k, settings)

    @classmethod
    def join(cls, lists: Neighbors, k: int, weigh: Callable[[int, int], Floats], settings: Settings) -> Work[Graph]:
        if supervision.is_plain(settings):
            return (yield from super().join(lists, k, weigh, settings))
        return supervision.mixed_graph(lists.indices, weigh(0, len(lists.indices)), lists.point_of_row, settings)

    def _stress_term(self, graph: Graph, settings: Settings) -> Stress:
        """Make the term in the kernels' units. Their gradient is that of the loss times the graph's mass, over 4b."""
        units = graph.mass / len(graph.strengths) / (4 * float(shape(settings)[1]))
        factor = strength(settings.global_weight, _HALFWAY_STRESS) * units
        return stress_term(self.coarsening, settings.dimensions, factor, settings.spread**2)


class UMAPLayout(UMAPAffinities):
    @staticmethod
    def kernels(n: int) -> tuple[object, ...]:
        return (affinities.calibrate,)

    @staticmethod
    def placer(positions: Floats, settings: Settings) -> Placer:
        return UMAPPlacer(positions, settings)

    def __init__(self, positions: Floats, graph: Graph, settings: Settings) -> None:
        n = len(positions)
        self._sides, self._steps = np.stack([positions, positions]), 0
        self.positions = self._sides[0]
        self._moments = np.zeros((2, 2 * n), np.float32)
        self._pools = np.empty((2, 2, _POOL + _NEGATIVES), np.float32)
        self.retarget(graph, settings)
        state = self._state(np.ones(1, UMAPSchedule.plan_type))
        drawing, measuring = [Task(_draw_pool, mode=_FOR_MEASURING)], split(_measure, row_blocks(n))
        self._measuring = TaskGraph([drawing, measuring], state)
        self.iterating = TaskGraph(
            [
                [Task(_measure_stress), *drawing, Task(_draw_pool, mode=_FOR_MOVING)],
                measuring + split(_move, row_blocks(n)),
            ],
            state,
        )

    def compiling(self) -> Work[None]:
        return self.iterating.compiling()

    def retarget(self, graph: Graph, settings: Settings) -> None:
        self._graph, self._settings = graph, settings
        self._curve, self._stress = shape(settings), self._stress_term(graph, settings)

    def advance(self, plan: Records) -> Records:
        readings = self._run(self.iterating, plan)
        self._steps += len(plan)
        self.positions = self._sides[self._steps % 2]
        return readings

    def loss(self) -> float:
        """Return the loss for each unit of edge weight."""
        return float(self._run(self._measuring, np.ones(1, UMAPSchedule.plan_type))["loss"][0])

    def _state(self, plan: Records) -> _State:
        settings, graph = self._settings, self._graph
        full_rate = RATE * (settings.learning_rate or 1.0) * settings.spread
        rates = [adam_rate(full_rate * pace, step) for step, pace in enumerate(plan["pace"].tolist(), self._steps + 1)]
        return _State(
            self._sides,
            self._steps % 2,
            self._moments,
            *graph.arrays,
            graph.strengths,
            self._curve,
            float(settings.negative_rate),
            np.uint64(settings.seed % 2**64),
            self._pools,
            plan,
            np.array(rates),
            _NEGATIVES if len(self.positions) <= SMALL_ROWS else _FEW_NEGATIVES,
            np.empty((len(plan), row_blocks(len(self.positions)), 4)),
            self._stress,
        )

    def _run(self, tasks: TaskGraph, plan: Records) -> Records:
        n, state, readings = len(self.positions), self._state(plan), np.zeros(len(plan), READING)
        tasks.run(state, len(plan), useful_threads(n, self._settings.n_jobs))
        for turn in np.flatnonzero(plan["measure"]):
            entropy, x, y, squares = state.tallies[turn].sum(axis=0).tolist()
            loss = entropy * math.log(2) / max(self._graph.mass, 1e-30)
            readings[turn] = math.sqrt(max(squares / n - (x * x + y * y) / n**2, 0)), loss, loss
        return readings
