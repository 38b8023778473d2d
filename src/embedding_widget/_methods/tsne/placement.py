"""New rows on a finished t-SNE map, after openTSNE's recipe (Poličar, Stražar and Zupan, 2021).

P and Q are normalised for each new row, and only the fitted points repel it, so other new rows do not move it.
"""

import numpy as np

from ..._numeric.arrays import Floats, Indices, single
from ..._numeric.jit.compiler import kernel
from ..._numeric.jit.simd import WIDTH, larger, load, smaller, splat, total
from ..._numeric.jit.task_graph import TaskGraph
from ..._numeric.jit.thread_pool import run_blocks
from ..graph.bandwidth import calibrate_rows
from ..graph.placement import best_neighbors
from ..settings import Settings
from .affinities import calibrate
from .repulsion import preparation, repulsion_at
from .workspace import Workspace, workspace

_PERPLEXITY = 5.0
_EXAGGERATION = 1.5
ITERATIONS = 100
LONGEST_STEP = 0.25
_REACH = 2.0  # Neighbours within about this distance on the map support each other as a start.
_BORDER = 5.0  # how far outside the fitted map a new row may go


@kernel
def _descend(
    start: int,
    stop: int,
    neighbors: Indices,
    weights: Floats,
    space: Workspace,
    bounds: Floats,
    exaggeration: float,
    placed: Floats,
) -> None:
    """Move each row from where `placed` has it."""
    xs, ys, ps = np.zeros(WIDTH, np.float32), np.zeros(WIDTH, np.float32), np.zeros(WIDTH, np.float32)
    k, fitted = neighbors.shape[1], space.positions
    for i in range(start, stop):
        for rank in range(k):
            xs[rank], ys[rank], ps[rank] = (
                fitted[neighbors[i, rank], 0],
                fitted[neighbors[i, rank], 1],
                weights[i, rank],
            )

        x, y = placed[i, 0], placed[i, 1]
        step_x = step_y = single(0)
        for iteration in range(ITERATIONS):
            dx, dy = x - load(xs, 0), y - load(ys, 0)
            pull = splat(exaggeration) * load(ps, 0) / (1.0 + dx * dx + dy * dy)
            nearness, push_x, push_y = repulsion_at(space, x, y)
            z = larger(total(nearness), single(1e-3))
            rate = single(0.5 / exaggeration * (1 - iteration / ITERATIONS))
            longest = single(LONGEST_STEP)
            step_x = larger(-longest, smaller(longest, single(0.8) * step_x + rate * total(push_x / z - pull * dx)))
            step_y = larger(-longest, smaller(longest, single(0.8) * step_y + rate * total(push_y / z - pull * dy)))
            x, y = larger(bounds[0], smaller(bounds[2], x + step_x)), larger(bounds[1], smaller(bounds[3], y + step_y))
        placed[i, 0], placed[i, 1] = x, y


def attraction(distances: Floats, settings: Settings) -> tuple[Floats, float]:
    """Return new rows' p(j|i), and its exaggeration."""
    perplexity = min(_PERPLEXITY, settings.perplexity)
    weights, _ = calibrate_rows(calibrate, distances, distances.shape[1], perplexity, settings.n_jobs)
    return weights, _EXAGGERATION * max(1.0, settings.exaggeration)


def starts(neighbors: Indices, weights: Floats, fitted: Floats, settings: Settings) -> Floats:
    return fitted[best_neighbors(neighbors, weights, fitted, _REACH, settings.n_jobs)]


class TSNEPlacer:
    width = WIDTH

    def __init__(self, positions: Floats, settings: Settings) -> None:
        self._space, self._settings = workspace(positions, tasks=1), settings
        self._bounds = np.concatenate([positions.min(axis=0) - _BORDER, positions.max(axis=0) + _BORDER])
        self._space.grid["border"] = _BORDER
        TaskGraph(preparation(self._space), self._space).run(self._space)

    def __call__(self, neighbors: Indices, distances: Floats) -> Floats:
        m, settings = len(neighbors), self._settings
        weights, exaggeration = attraction(distances, settings)
        placed = starts(neighbors, weights, self._space.positions, settings)
        fitted = self._space, self._bounds
        run_blocks(_descend, m, neighbors, weights, *fitted, exaggeration, placed, block=1024, n_jobs=settings.n_jobs)
        return placed
