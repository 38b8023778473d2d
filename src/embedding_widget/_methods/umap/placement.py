"""New rows on a finished UMAP map. Every row meets the same non-edges, so its place does not depend on its batch."""

import numpy as np

from ..._numeric.arrays import Floats, Indices, single
from ..._numeric.jit.compiler import kernel
from ..._numeric.jit.simd import WIDTH, load, splat, total
from ..._numeric.jit.thread_pool import run_blocks
from ..graph.placement import best_neighbors
from ..settings import Settings
from .affinities import memberships
from .forces import adam, adam_rate, attraction, repulsion, shape

EPOCHS = 50
_NEGATIVES = 64
RATE = 0.1


@kernel
def _descend(
    start: int,
    stop: int,
    neighbors: Indices,
    weights: Floats,
    fitted: Floats,
    pool_x: Floats,
    pool_y: Floats,
    curve: Floats,
    negative_rate: float,
    rates: Floats,
    placed: Floats,
) -> None:
    """Move each row from where `placed` has it."""
    k, log_a, b, softening = neighbors.shape[1], curve[0], curve[1], curve[2]
    xs, ys, vs = np.zeros(k + WIDTH, np.float32), np.zeros(k + WIDTH, np.float32), np.zeros(k + WIDTH, np.float32)
    for i in range(start, stop):
        strength = single(0)
        for rank in range(k):
            xs[rank], ys[rank], vs[rank] = (
                fitted[neighbors[i, rank], 0],
                fitted[neighbors[i, rank], 1],
                weights[i, rank],
            )
            strength += vs[rank]

        x, y = placed[i, 0], placed[i, 1]
        mean_x = mean_y = power_x = power_y = single(0)
        for epoch in range(len(rates)):
            along_x = along_y = splat(0)
            for at in range(epoch * _NEGATIVES, (epoch + 1) * _NEGATIVES, WIDTH):
                dx, dy = x - load(pool_x, at), y - load(pool_y, at)
                force = repulsion(dx * dx + dy * dy, log_a, b, softening) * (
                    strength * single(-negative_rate / _NEGATIVES)
                )
                along_x += force * dx
                along_y += force * dy
            for at in range(0, k, WIDTH):
                dx, dy = x - load(xs, at), y - load(ys, at)
                force = load(vs, at) * attraction(dx * dx + dy * dy, log_a, b)
                along_x += force * dx
                along_y += force * dy
            step_x, mean_x, power_x = adam(total(along_x), mean_x, power_x, rates[epoch])
            step_y, mean_y, power_y = adam(total(along_y), mean_y, power_y, rates[epoch])
            x, y = x + step_x, y + step_y
        placed[i, 0], placed[i, 1] = x, y


class UMAPPlacer:
    def __init__(self, positions: Floats, settings: Settings) -> None:
        self.width = settings.n_neighbors
        self._positions, self._settings = positions, settings
        drawn = np.random.default_rng(settings.seed % 2**64).integers(len(positions), size=EPOCHS * _NEGATIVES)
        self._pool = np.ascontiguousarray(positions[drawn].T)
        self._curve = shape(settings)
        rates = [adam_rate(RATE * settings.spread * (1 - epoch / EPOCHS), epoch + 1) for epoch in range(EPOCHS)]
        self._rates = np.array(rates, np.float32)

    def __call__(self, neighbors: Indices, distances: Floats) -> Floats:
        m, k = neighbors.shape
        n_jobs = self._settings.n_jobs
        weights, _ = memberships(distances, k, self._settings)
        placed = self._positions[best_neighbors(neighbors, weights, self._positions, self._settings.spread, n_jobs)]
        fitted = self._positions, *self._pool, self._curve, float(self._settings.negative_rate), self._rates
        run_blocks(_descend, m, neighbors, weights, *fitted, placed, block=1024, n_jobs=n_jobs)
        return placed
