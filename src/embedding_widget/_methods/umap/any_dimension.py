"""UMAP's descent for a map of any number of dimensions, for fitted rows and for new ones."""

import math
from collections.abc import Iterable

import numpy as np

from ..._numeric.arrays import Doubles, Floats, Indices, aligned
from ..._numeric.encoding import row_blocks as runs_of
from ..._numeric.jit.simd import WIDTH
from ..._numeric.jit.task_graph import Task, TaskGraph, split
from ..graph.edges import Graph, as_csr
from ..graph.layout import Placer, row_blocks, useful_threads
from ..graph.placement import best_neighbors
from ..graph.schedule import READING, Records
from ..graph.stress import Stress, stress_term
from ..settings import Settings
from . import affinities, placement
from .any_dimension_kernels import EPOCH, WINDOW, State, fill_pool, move, update_stress
from .descent import RATE, SMALL_ROWS, UMAPAffinities
from .epochs import UMAPSchedule
from .forces import adam_rate, shape

_POOL_VALUES, _POOL_SIZES = 32_768, (1024, 4096)  # The pool is small enough to stay in the cache, yet a fair sample.
_VALUES_PER_CALL = 1 << 24  # This takes about a fifth of a second, for which Ctrl-C has to wait.


def _padded(positions: Floats, sides: int) -> Floats:
    n, dimensions = positions.shape
    padded: Floats = aligned((sides, n, dimensions + -dimensions % WIDTH), np.float32)
    padded[0, :, :dimensions] = positions
    return padded


def _draw(points: int, size: int, seed: int, purpose: int, epochs: Iterable[int]) -> Indices:
    """Draw the points of each epoch's pool."""
    return np.array(
        [np.random.default_rng([seed, purpose, epoch]).integers(points, size=size) for epoch in epochs], np.uint32
    )


class _Descent:
    """Points with their momentum. They move among each other, or among `targets` that stay."""

    def __init__(self, positions: Floats, windows: int, targets: Floats | None = None) -> None:
        self._sides, self._steps, self._windows = _padded(positions, 2), 0, windows
        self._dimensions, self._targets = positions.shape[1], self._sides if targets is None else targets
        _, n, stride = self._sides.shape
        self._means, self._powers = aligned((n, stride), np.float32), np.zeros(n, np.float32)
        self._scratch = aligned((row_blocks(n), 4, stride * WIDTH), np.float32)

    def positions(self, epochs_ago: int = 0) -> Floats:
        """Return the positions now, or one epoch ago."""
        return self._sides[(self._steps - epochs_ago) % 2, :, : self._dimensions]

    def run(self, graph: Graph, settings: Settings, epochs: Records, drawn: Indices, stress: Stress) -> Doubles:
        """Run the epochs, and return the summed loss of each that is to `measure`."""
        n, blocks = self._sides.shape[1], len(self._scratch)
        epochs["rate"] = [adam_rate(rate, step) for step, rate in enumerate(epochs["rate"].tolist(), self._steps + 1)]
        pool = aligned((drawn.shape[1] // WIDTH, self._dimensions, WIDTH), np.float32)
        entropies, tasks = np.empty((len(epochs), blocks)), None
        for part in runs_of(len(epochs), self._sides[0].size, _VALUES_PER_CALL):
            state = State(
                self._sides,
                self._steps % 2,
                self._targets,
                self._means,
                self._powers,
                *graph.arrays,
                graph.strengths,
                shape(settings),
                epochs[part],
                drawn[part],
                pool,
                self._windows,
                self._scratch,
                entropies[part],
                stress,
            )
            tasks = tasks or TaskGraph([[Task(update_stress), Task(fill_pool)], split(move, blocks)], state)
            tasks.run(state, len(state.epochs), useful_threads(n, settings.n_jobs))
            self._steps += len(state.epochs)
        return np.asarray(entropies.sum(axis=1) * math.log(2))


class AnyDimensionLayout(UMAPAffinities):
    @staticmethod
    def kernels(n: int) -> tuple[object, ...]:
        return (affinities.calibrate,)

    @staticmethod
    def placer(positions: Floats, settings: Settings) -> Placer:
        return AnyDimensionPlacer(positions, settings)

    def __init__(self, positions: Floats, graph: Graph, settings: Settings) -> None:
        self._windows = 2 if len(positions) <= SMALL_ROWS else 1
        self.positions, self._descent = positions, _Descent(positions, self._windows)
        self._pool_size = int(np.clip(_POOL_VALUES // positions.shape[1], *_POOL_SIZES)) // WIDTH * WIDTH
        self.retarget(graph, settings)

    def retarget(self, graph: Graph, settings: Settings) -> None:
        self._graph, self._settings, self._stress = graph, settings, self._stress_term(graph, settings)

    def advance(self, plan: Records) -> Records:
        readings = np.zeros(len(plan), READING)
        readings["loss"] = readings["objective"] = self._run(self._descent, plan)
        readings["size"][-1] = math.sqrt(self._descent.positions(epochs_ago=1).var(axis=0).sum())
        self.positions = self._descent.positions()
        return readings

    def loss(self) -> float:
        """Return the loss for each unit of edge weight."""
        plan = np.ones(1, UMAPSchedule.plan_type)
        plan["epoch"] = 0
        return float(self._run(_Descent(self.positions, self._windows), plan)[0])

    def _run(self, descent: _Descent, plan: Records) -> Doubles:
        settings, epochs, numbers = self._settings, np.zeros(len(plan), EPOCH), plan["epoch"].tolist()
        epochs["rate"] = RATE * (settings.learning_rate or 1.0) * settings.spread * plan["pace"]
        epochs["negative_rate"] = settings.negative_rate * plan["repulsion"]
        epochs["growth"], epochs["measure"] = plan["growth"], plan["measure"]
        epochs["key"] = [(settings.seed << 32 | number) % 2**64 for number in numbers]
        drawn = _draw(len(self.positions), self._pool_size, settings.seed, 3, numbers)
        return descent.run(self._graph, settings, epochs, drawn, self._stress) / max(self._graph.mass, 1e-30)


class AnyDimensionPlacer:
    """Each epoch's pool is a single window, so every row meets the same non-edges whatever its batch."""

    def __init__(self, positions: Floats, settings: Settings) -> None:
        self.width = settings.n_neighbors
        self._positions, self._targets, self._settings = positions, _padded(positions, 1), settings
        self._drawn = _draw(len(positions), WINDOW * WIDTH, settings.seed, 4, range(placement.EPOCHS))

    def __call__(self, neighbors: Indices, distances: Floats) -> Floats:
        settings, epochs = self._settings, np.zeros(placement.EPOCHS, EPOCH)
        weights, _ = UMAPAffinities.calibrate(distances, neighbors.shape[1], settings)
        graph = Graph.from_csr(as_csr(neighbors, weights, len(self._positions)))
        starts = best_neighbors(neighbors, weights, self._positions, settings.spread, settings.n_jobs)
        epochs["rate"] = placement.RATE * settings.spread * (1 - np.arange(len(epochs)) / len(epochs))
        epochs["negative_rate"], epochs["growth"] = settings.negative_rate, 1
        descent = _Descent(self._positions[starts], 1, self._targets)
        descent.run(graph, settings, epochs, self._drawn, stress_term(None, settings.dimensions, 0, 0))
        return descent.positions().copy()
