"""Measure how much of each point's true neighbourhood the map kept."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._neighbors.duplicates import Distinct, hash_rows
from .._neighbors.lists import Neighborhoods
from .._numeric.arrays import Floats, Rows
from .._numeric.encoding import row_blocks


def map_neighbors(positions: NDArray[Any], rows: Rows, k: int) -> Rows:
    """Return the k nearest other rows on the map for each of `rows`. The order of rows on one spot has no say."""
    from scipy.spatial import KDTree

    spots = Distinct.by_hash(hash_rows(np.ascontiguousarray(positions, np.float64)))
    own, which = np.unique(spots.point_of_row[rows], return_inverse=True)
    places, width = positions[spots.rows], min(k + 1, len(spots))
    # Asked from left to right, successive queries find their part of the tree in the cache.
    order, found = np.argsort(places[own, 0]), np.empty((len(own), width), np.intp)
    found[order] = KDTree(places, balanced_tree=False).query(places[own[order]], width)[1].reshape(len(own), width)
    # Among spots whose distance underflows, a spot need not find itself first, or at all.
    dropped = found == own[:, None]
    dropped[~dropped.any(axis=1), -1] = True
    near, result = found[~dropped].reshape(len(own), width - 1), np.empty((len(rows), k), np.intp)
    for part in row_blocks(len(rows), k):
        result[part] = spots.rows_near(rows[part], near[which[part]], k)[0]
    return result


def fidelity(truth: Neighborhoods, positions: Floats) -> Floats:
    """Return the share of each row's k nearest on the map that are among its k nearest in the data, or tie."""
    n, k = truth.rows.shape
    on_map, kept = map_neighbors(positions, np.arange(n), k), np.empty(n, np.float32)
    for rows in row_blocks(n, k):
        kept[rows] = truth.contain(rows, on_map[rows]).mean(axis=1)
    return kept
