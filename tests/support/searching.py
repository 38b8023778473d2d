"""Data and brute-force answers for the tests of the neighbour search."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from embedding_widget._neighbors.index import NeighborIndex
from embedding_widget._numeric.matrix import Matrix
from embedding_widget._numeric.work import finish

METRICS = ("euclidean", "manhattan", "cosine", "correlation")


def clusters(n, width, count=5, seed=0):
    """Gaussian clusters and their labels."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(count, size=n)
    return (rng.normal(size=(n, width)) + 4 * rng.normal(size=(count, width))[labels]).astype(np.float32), labels


def sheet(n, width, depth=6, seed=0):
    """A curved manifold of few dimensions, as real data tends to be."""
    rng = np.random.default_rng(seed)
    return np.sin(rng.normal(size=(n, depth)) @ rng.normal(size=(depth, width)) / 3).astype(np.float32)


def counts(n, width, per_row=12, seed=0):
    """Sparse rows in 8 topics, each of which favours its own columns."""
    rng = np.random.default_rng(seed)
    rows = np.repeat(np.arange(n), per_row)
    columns = (rng.zipf(1.3, len(rows)) + rows % 8 * (width // 8)) % width
    return sparse.csr_array((rng.uniform(0.5, 3, len(rows)).astype(np.float32), (rows, columns)), shape=(n, width))


def space_of(data, metric="euclidean", **options):
    matrix = Matrix.from_distances(data) if metric == "precomputed" else Matrix.from_array(data)
    return NeighborIndex(matrix, metric=metric, **options)


def lists_of(data, k, metric="euclidean", **options):
    """Our neighbours in input order, with distances in the data's units."""
    found = finish(space_of(data, metric, **options).search(k)).of_all_rows(k)
    return found.indices, found.distances.astype(np.float64) * found.unit


def all_distances(queries, data, metric="euclidean"):
    return cdist(queries, data, metric.replace("manhattan", "cityblock"))


def distances_to_others(data, metric="euclidean", rows=None):
    rows = np.arange(len(data)) if rows is None else rows
    distances = all_distances(data[rows], data, metric)
    distances[np.arange(len(rows)), rows] = np.inf
    return distances


def assert_nearest(indices, distances, truth, rtol=1e-5, atol=0.0):
    """The lists have the smallest true distances, each beside its own row, and no row twice. Ties may go either way."""
    np.testing.assert_allclose(distances, np.sort(truth, axis=1)[:, : indices.shape[1]], rtol, atol)
    np.testing.assert_allclose(distances, np.take_along_axis(truth, indices.astype(np.intp), axis=1), rtol, atol)
    assert (np.diff(np.sort(indices, axis=1), axis=1) > 0).all()


def recall(indices, truth):
    farthest = np.sort(truth, axis=1)[:, indices.shape[1] - 1, None]
    return (np.take_along_axis(truth, indices.astype(np.intp), axis=1) <= farthest).mean()
