"""Coordinates for rows that have only distances, by landmark scaling (de Silva and Tenenbaum)."""

from typing import Any

import numpy as np

from .._numeric.arrays import Floats, Indices, Rows
from .._numeric.blas import steady_product
from .._numeric.encoding import row_blocks, sample_rows
from .._numeric.precomputed import is_sparse
from .._numeric.work import Progress, Work
from .points import Points

_LABEL = "Measuring distances"
# (landmarks, axes). Shortest paths cost a search for each landmark, and are too rough to give many axes.
_FROM_TABLE = 256, 64
_FROM_FEATURES = 128, 32
_FROM_PATHS = 64, 10


def landmark_points(distances: Any, indices: Indices, lengths: Floats, node_of_row: Rows) -> Work[Points]:
    """Embed the rows from a full table of distances, or else from the shortest paths among the nodes' lists."""
    if not is_sparse(distances):
        landmarks = sample_rows(len(node_of_row), _FROM_TABLE[0])
        reach = distances[landmarks]
        reach[np.arange(len(landmarks)), landmarks] = 0
        if np.isfinite(reach).all():
            return (yield from _scaled(reach, landmarks, _FROM_TABLE[1]))
    landmarks = sample_rows(len(node_of_row), _FROM_PATHS[0])
    reach = yield from _path_lengths(indices, lengths, node_of_row[landmarks])
    return (yield from _scaled(reach[:, node_of_row], landmarks, _FROM_PATHS[1]))


def landmark_points_of(points: Points, n_jobs: int) -> Work[Points]:
    """Embed rows whose metric is not Euclidean in their own coordinates."""
    from .search.scan import nearest

    landmarks, every = sample_rows(len(points), _FROM_FEATURES[0]), np.arange(len(points), dtype=np.uint32)
    order = landmarks.astype(np.uint32)
    found, distances = yield from nearest(points, every, points, len(order), order=order, n_jobs=n_jobs)
    reach = np.empty_like(distances)
    np.put_along_axis(reach, found, distances, axis=1)
    return (yield from _scaled(reach.T, landmarks, _FROM_FEATURES[1]))


def _path_lengths(indices: Indices, lengths: Floats, sources: Rows) -> Work[Floats]:
    from scipy import sparse
    from scipy.sparse.csgraph import dijkstra

    n, linked = len(indices), np.isfinite(lengths)
    ends = np.nonzero(linked)[0], indices[linked]
    # An edge between copies must not be taken for no edge.
    one_way = sparse.csr_matrix((lengths[linked].astype(np.float64) + 1e-30, ends), shape=(n, n))
    edges = one_way.maximum(one_way.T)
    reach = np.empty((len(sources), n), np.float32)
    for place, source in enumerate(sources):
        yield Progress(_LABEL, place / len(sources))
        reach[place] = dijkstra(edges, indices=source)
    # A row that no path reaches gets the longest distance found.
    reach[np.isinf(reach)] = reach.max(initial=0, where=np.isfinite(reach))
    return reach


def _scaled(reach: Floats, landmarks: Rows, width: int) -> Work[Points]:
    """`reach[i, j]` is the distance from the ith landmark to row j."""
    among = reach[:, landmarks].astype(np.float64) ** 2
    among = (among + among.T) / 2
    middle = among.mean(axis=1)
    variances, axes = np.linalg.eigh((middle + middle[:, None] - middle.mean() - among) / 2)
    kept = np.flatnonzero(variances > 1e-6 * variances[-1])[-width:]
    # The last bits follow BLAS's threads, and a map that is fitted to the result would magnify them.
    projection = np.rint(axes[:, kept] * 2**20) / 2**21 / np.sqrt(variances[kept]).astype(np.float32)
    coordinates = np.empty((reach.shape[1], len(kept)), np.float32)
    for rows in row_blocks(reach.shape[1], len(landmarks), 1 << 22):
        yield Progress(_LABEL, 1.0)
        coordinates[rows] = steady_product(middle - reach.T[rows].astype(np.float64) ** 2, projection)
    return Points.from_coordinates(coordinates)
