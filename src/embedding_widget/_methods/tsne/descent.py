"""Gradient descent on KL(P‖Q), with momentum and a gain for each coordinate."""

import math

import numpy as np

from ..._numeric.arrays import Doubles, Floats, single
from ..._numeric.jit.compiler import inline, stage
from ..._numeric.jit.simd import WIDTH, edge_ends, edge_weights, first, larger, log2, smaller, splat, total
from ..._numeric.jit.task_graph import Task, TaskGraph, TaskRecord, share, split
from ..._numeric.work import Work
from ..graph.bandwidth import calibrate_rows
from ..graph.edges import Graph
from ..graph.layout import Layout, Placer, useful_threads
from ..graph.schedule import READING, Records
from ..graph.stress import Stress, measure_stress, strength, stress_term, subtract_forces
from ..settings import Settings
from . import affinities, annealing, thinning
from .placement import TSNEPlacer
from .repulsion import preparation, repel
from .workspace import Workspace, workspace

LONGEST_STEP = 5.0
_HALFWAY_STRESS = 0.75
# In a step, the global term moves a small map by at most this share of the way to where it wants the cells.
_STRESS_STIFFNESS = 0.2

_growth, _confinement = inline(annealing.growth), inline(annealing.confinement)


@stage
def _attract(task: TaskRecord, turn: int, s: Workspace) -> None:
    """Compute Σⱼ weight·w·(yᵢ - yⱼ), and Σⱼ weight·log₂(weight / w) where the loss is asked for."""
    positions, index_mask, plan = s.positions, s.terms.index_mask, s.plan[turn]
    start, stop = share(task, len(positions))
    inward = divergence = 0.0
    # The loss is always that of the whole graph. Where the thinned one pulls, its forces then replace the whole's.
    for thinned in range(0 if plan.measure or plan.all_edges else 1, 1 if plan.all_edges else 2):
        offsets, edges = (s.thin_offsets, s.thin_edges) if thinned else (s.offsets, s.edges)
        measure, inward = plan.measure and not thinned, 0.0
        for i in range(np.uint64(start), np.uint64(stop)):
            x, y, at, end = positions[i, 0], positions[i, 1], offsets[i], offsets[i + np.uint64(1)]
            along_x = along_y = terms = splat(0)
            while at < end:
                xs, ys = edge_ends(edges, at, index_mask, positions)
                dx, dy, weights = x - xs, y - ys, edge_weights(edges, at, index_mask)
                inverse = 1.0 + dx * dx + dy * dy
                force = first(weights, end - at) / inverse
                along_x += force * dx
                along_y += force * dy
                if measure:
                    terms += first(weights * log2(weights * inverse), end - at)
                at += WIDTH
            s.pull[i, 0] = pull_x = total(along_x)
            s.pull[i, 1] = pull_y = total(along_y)
            inward += x * pull_x + y * pull_y
            if measure:
                divergence += total(terms)
    s.tallies[task.block].pull, s.tallies[task.block].divergence = inward, divergence


@stage
def _measure_stress(_task: TaskRecord, _turn: int, s: Workspace) -> None:
    if s.stress.strength:
        measure_stress(s.stress, s.positions)


@stage
def _balance(_task: TaskRecord, turn: int, s: Workspace) -> None:
    """Total the tallies into this iteration's reading, and into what the move needs."""
    plan, reading, motion, mass, n = s.plan[turn], s.readings[turn], s.motion, s.terms.mass, len(s.positions)
    x = y = squares = pull = push = divergence = z = 0.0
    for block in range(len(s.tallies)):
        tally = s.tallies[block]
        x, y, squares, z = x + tally.x / n, y + tally.y / n, squares + tally.squares / n, z + tally.nearness
        pull, push, divergence = pull + tally.pull, push + tally.push, divergence + tally.divergence
    z, exaggeration = larger(z, 1e-6), plan.exaggeration
    pull, push = 2 * pull / mass, 2 * push / z
    reading.size = size = math.sqrt(larger(squares - x * x - y * y, 0.0))
    attraction = divergence * math.log(2) / mass - math.log(mass)
    reading.loss, reading.objective = larger(attraction + math.log(z), 0.0), exaggeration * attraction + math.log(z)
    reading.objective += exaggeration * s.stress.totals[0]

    rate = s.terms.rate if s.terms.rate else n / larger(exaggeration, 1.0)
    motion.pull_rate, motion.push_rate = rate * exaggeration / mass, rate / z
    motion.stress_rate = mass / (4 * n) * plan.global_share
    motion.spring_rate = rate * _confinement(pull, size, exaggeration) / n
    motion.growth = _growth(pull, push, size, exaggeration, plan.least_growth, plan.most_growth)
    # In a young map, longer steps throw some rows so far that the rest looks like a speck. A bound of half the size
    # cost 0.02 of rank correlation.
    motion.longest = smaller(LONGEST_STEP, size)
    motion.momentum, motion.centre_x, motion.centre_y = plan.momentum, x, y


@inline
def next_step(downhill: float, step: float, gain: float, momentum: float, longest: float) -> tuple[float, float]:
    """Return one coordinate's step and gain. The gain grows while the coordinate keeps its direction (Jacobs, 1988)."""
    gain = larger(gain + single(0.2) if downhill * step > 0 else gain * single(0.8), single(0.01))
    step = momentum * step + gain * downhill
    return (step if abs(step) < longest else longest if step > 0 else -longest), gain


@stage
def _move(task: TaskRecord, _turn: int, s: Workspace) -> None:
    """Step, scale the map, and take its mean to the origin."""
    motion = s.motion
    pull_rate, push_rate, spring_rate = motion.pull_rate, motion.push_rate, motion.spring_rate
    momentum, growth, centre_x, centre_y = motion.momentum, motion.growth, motion.centre_x, motion.centre_y
    longest, size = motion.longest, s.positions.size
    coordinates, steps, gains = s.positions.reshape(size), s.steps.reshape(size), s.gains.reshape(size)
    pull, push = s.pull.reshape(size), s.push.reshape(size)
    start, stop = share(task, len(s.positions))
    if s.stress.strength:  # It joins the attraction, and is exaggerated with it.
        subtract_forces(start, stop, s.stress, s.positions, motion.stress_rate, s.pull)
    for i in range(np.uint64(2 * start), np.uint64(2 * stop)):
        coordinate = coordinates[i] - (centre_y if i & np.uint64(1) else centre_x)
        downhill = push_rate * push[i] - pull_rate * pull[i] - spring_rate * coordinate
        step, gains[i] = next_step(downhill, steps[i], gains[i], momentum, longest)
        steps[i], coordinates[i] = step, (coordinate + step) * growth


class TSNEAffinities(Layout):
    """P, which is the same for a map of any number of dimensions."""

    share, overlap = 0.5, 0.0

    @staticmethod
    def calibrate(distances: Floats, k: int, settings: Settings) -> tuple[Floats, Doubles]:
        return calibrate_rows(affinities.calibrate, distances, k, settings.perplexity, settings.n_jobs)

    def _stress_term(self, settings: Settings) -> Stress:
        factor = strength(settings.global_weight, _HALFWAY_STRESS)
        return stress_term(self.coarsening, settings.dimensions, factor, 10 + factor / _STRESS_STIFFNESS)


class TSNELayout(TSNEAffinities):
    _thinned: Graph | None = None

    @staticmethod
    def kernels(n: int) -> tuple[object, ...]:
        return (affinities.calibrate, *([thinning.draw] if n >= annealing.THINNED_ROWS else []))

    @staticmethod
    def placer(positions: Floats, settings: Settings) -> Placer:
        return TSNEPlacer(positions, settings)

    def __init__(self, positions: Floats, graph: Graph, settings: Settings) -> None:
        self.positions, self._graph = positions, graph
        self._space = space = workspace(positions, tasks=2 * useful_threads(len(positions), settings.n_jobs))
        # The attraction needs nothing from the mesh, so it fills the waits between the mesh's stages.
        groups, attraction = preparation(space), split(_attract, len(space.tallies))
        for number, group in enumerate(groups):
            group += attraction[number * len(attraction) // len(groups) : (number + 1) * len(attraction) // len(groups)]
        groups += [[Task(_measure_stress), *split(repel, len(space.tallies))], [Task(_balance)]]
        self._measuring = TaskGraph(groups, space)
        self.iterating = TaskGraph([*groups, split(_move, len(space.tallies))], space)
        self.retarget(graph, settings)

    def compiling(self) -> Work[None]:
        return self.iterating.compiling()

    def retarget(self, graph: Graph, settings: Settings) -> None:
        self._space = self._space._replace(offsets=graph.offsets, edges=graph.edges, stress=self._stress_term(settings))
        if graph is not self._graph:
            self._thinned = None
        self._graph, self._n_jobs = graph, settings.n_jobs
        terms = self._space.terms
        terms["mass"], terms["index_mask"] = max(graph.mass, 1e-30), graph.index_mask
        terms["rate"] = 4 * (settings.learning_rate or 0)  # Our gradient lacks the factor 4 that scikit-learn's keeps.

    def advance(self, plan: Records) -> Records:
        is_thinned = not plan["all_edges"].all()
        self._thinned = (self._thinned or thinning.thin(self._graph, self._n_jobs)) if is_thinned else None
        return self._run(self.iterating, plan)

    def loss(self) -> float:
        plan = np.ones(1, annealing.TSNESchedule.plan_type)
        return float(self._run(self._measuring, plan)["loss"][0])

    def forces(self) -> tuple[Floats, Floats, float]:
        """Return Σⱼ weight·w·(yᵢ - yⱼ), Σⱼ w²·(yᵢ - yⱼ) and Z."""
        self.loss()
        return self._space.pull, self._space.push, float(self._space.tallies["nearness"].sum())

    def _run(self, tasks: TaskGraph, plan: Records) -> Records:
        thinned = self._thinned or self._graph
        space = self._space._replace(plan=plan, readings=np.zeros(len(plan), READING))
        space = space._replace(thin_offsets=thinned.offsets, thin_edges=thinned.edges)
        tasks.run(space, len(plan), useful_threads(len(self.positions), self._n_jobs))
        return space.readings
