"""Where a new row starts, on a map of any number of dimensions."""

import numpy as np

from ..._numeric.arrays import Floats, Indices, single
from ..._numeric.jit.compiler import kernel
from ..._numeric.jit.thread_pool import run_blocks

_MOST_CANDIDATES = 16


@kernel
def _choose(
    start: int, stop: int, neighbors: Indices, weights: Floats, fitted: Floats, sharpness: float, chosen: Indices
) -> None:
    k = min(neighbors.shape[1], _MOST_CANDIDATES)
    for i in range(start, stop):
        chosen[i], best = neighbors[i, 0], single(0)
        for rank in range(k):
            candidate, support = neighbors[i, rank], single(0)
            for other in range(k):
                squared, j = single(0), neighbors[i, other]
                for axis in range(fitted.shape[1]):
                    squared += (fitted[candidate, axis] - fitted[j, axis]) ** 2
                support += weights[i, other] / (single(1) + sharpness * squared)
            if support > best and weights[i, rank] > 0:
                chosen[i], best = candidate, support


def best_neighbors(neighbors: Indices, weights: Floats, fitted: Floats, reach: float, n_jobs: int) -> Indices:
    """Return each row's neighbour that has the most weight within about `reach` on the map.

    Neighbours may lie in several clusters, and their mean in none.
    """
    chosen = np.empty(len(neighbors), np.uint32)
    run_blocks(_choose, len(chosen), neighbors, weights, fitted, single(reach**-2), chosen, block=4096, n_jobs=n_jobs)
    return chosen
