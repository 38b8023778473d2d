"""How much of each point's true neighbourhood the map kept."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._numeric.arrays import Floats, Rows
from .._numeric.encoding import row_blocks


def map_neighbors(positions: NDArray[Any], rows: Rows, k: int) -> Rows:
    """For each of `rows`, its k nearest other points on the map."""
    from scipy.spatial import KDTree

    # Asked from left to right, successive queries find their part of the tree in the cache.
    order, found = np.argsort(positions[rows, 0]), np.empty((len(rows), k + 1), np.intp)
    found[order] = KDTree(positions, balanced_tree=False).query(positions[rows[order]], k + 1)[1]
    # Among points that coincide, a point need not find itself first, or at all.
    dropped = found == rows[:, None]
    dropped[~dropped.any(axis=1), k] = True
    return np.reshape(found[~dropped], (len(rows), k))


def fidelity(true_neighbors: NDArray[Any], positions: Floats) -> Floats:
    """Per row, the share of its k true neighbours that are among its k nearest on the map."""
    n, k = true_neighbors.shape
    on_map = map_neighbors(positions, np.arange(n), k)
    kept = np.empty(n, np.float32)
    for rows in row_blocks(n, k):
        # Tagged with its row, a neighbour is found in one sorted list.
        tags = np.arange(rows.start, rows.stop)[:, None] * n
        known, wanted = (np.sort(true_neighbors[rows], axis=1) + tags).ravel(), on_map[rows] + tags
        kept[rows] = (known.take(np.searchsorted(known, wanted), mode="clip") == wanted).mean(axis=1)
    return kept
