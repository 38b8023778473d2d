import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel
from sklearn.neighbors import kneighbors_graph

from embedding_widget._numeric.matrix import Matrix

X = load_digits().data[:200]
SQUARE = pairwise_distances(X)
GRAPH = kneighbors_graph(X, 12, mode="distance")


def with_weights(graph, weights):
    return sparse.csr_matrix((weights, graph.indices, graph.indptr), graph.shape)


def connectivities():
    lengths = GRAPH.data.reshape(200, 12)
    beyond = lengths - lengths.min(axis=1, keepdims=True)
    weights = with_weights(GRAPH, np.exp(-2 * beyond / beyond.mean(axis=1, keepdims=True)).ravel())
    return weights + weights.T - weights.multiply(weights.T)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (cosine_similarity(X), "1 - S"),
        (rbf_kernel(X, gamma=0.01), "similarities"),
        (X @ X.T, "similarities"),
        (X[:64] + 1, "features"),
        (sparse.csr_array(cosine_similarity(X)), "similarities"),
        (connectivities(), "connectivities"),
        (with_weights(GRAPH, 1 / GRAPH.data), "similarities"),
        (GRAPH.toarray(), "csr_array"),
    ],
)
def test_what_is_no_table_of_distances_is_refused(matrix, message):
    with pytest.raises(ValueError, match=message):
        Matrix.from_distances(matrix)


@pytest.mark.parametrize(
    "matrix",
    [
        1 - cosine_similarity(X),
        SQUARE + 1e9 * np.eye(200),
        SQUARE + np.random.default_rng(0).random((200, 200)),
        pairwise_distances(X[np.arange(200) % 2]),
        sparse.csr_array(pairwise_distances(X > 12, metric="jaccard")),
        GRAPH.maximum(GRAPH.T),
        kneighbors_graph(X, 12),
        kneighbors_graph(np.random.default_rng(0).normal(size=(200, 200)), 12, mode="distance"),
    ],
)
def test_unusual_distances_are_accepted(matrix):
    assert Matrix.from_distances(matrix).shape == (200, 200)


@pytest.mark.parametrize("half", [np.triu, np.tril])
def test_one_triangle_is_read_as_both(half):
    assert_array_equal(Matrix.from_distances(half(SQUARE)).values, Matrix.from_distances(SQUARE).values)
