import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.manifold import spectral_embedding
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from support.searching import clusters, counts, sheet, space_of

from embedding_widget._methods.graph.starts import first_picture, starting_positions
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.work import finish

DATA = clusters(400, 10)[0].astype(np.float64)


def graph_of(data, k=10):
    graph = kneighbors_graph(data, k)
    return sparse.csr_array(graph + graph.T, dtype=np.float32)


def start(data, graph=None, metric="euclidean", **settings):
    settings = Settings(metric=metric, **settings)
    return finish(starting_positions(finish(first_picture(space_of(data, metric), settings)), settings, lambda: graph))


def likeness(a, b):
    return min(np.corrcoef(a[:, axis], b[:, axis])[0, 1] for axis in (0, 1))


@pytest.mark.parametrize("data", [DATA, DATA * 1e-30, DATA * 1e30, DATA + 1e9, sparse.csr_array(DATA)])
def test_the_pca_start_is_scikit_learns(data):
    expected = PCA(2).fit_transform(DATA)
    np.testing.assert_allclose(start(data), expected / expected[:, 0].std(), atol=1e-3)


def test_the_pca_start_of_wide_sparse_rows():
    data = counts(500, 3000) * np.linspace(1, 3, 3000)
    ours, theirs = start(data), PCA(2, svd_solver="arpack").fit_transform(data)
    assert likeness(ours, theirs) > 0.99


def test_outliers_do_not_flatten_the_start():
    data = DATA.copy()
    data[0], data[1, 4] = 1e12, -1e30
    positions = start(data)
    assert likeness(positions[2:], PCA(2).fit_transform(DATA[2:])) > 0.999
    assert positions[2:, 0].std() > 0.5


@pytest.mark.parametrize(
    ("data", "init"),
    [(DATA[:, :1], "pca"), (DATA[:, :1] * [1, 2], "pca"), (DATA, np.zeros((400, 2))), (DATA, DATA[:, :2] * [0, 1])],
)
def test_no_axis_is_flat(data, init):
    positions = start(data, init=init)
    assert positions[:, 0].std() == pytest.approx(1)
    assert positions[:, 1].std() > 1e-3


def test_a_given_start_keeps_its_shape():
    given = (DATA[:, :2] * 50 + 7).astype(np.float32)
    np.testing.assert_allclose(start(DATA, init=given), (given - given.mean(axis=0)) / given[:, 0].std(), atol=1e-3)


def test_a_random_start_follows_the_seed():
    np.testing.assert_array_equal(start(DATA, init="random", seed=1), start(DATA, init="random", seed=1))
    assert abs(likeness(start(DATA, init="random", seed=1), start(DATA, init="random", seed=2))) < 0.2


def test_the_spectral_start_spans_the_laplacian_eigenmap():
    data = sheet(600, 8, depth=2)
    graph = graph_of(data)
    expected = spectral_embedding(sparse.csr_matrix(graph, dtype=float), n_components=2, random_state=0)
    for positions in (start(data, graph, init="spectral"), start(pdist(data), graph, "precomputed")):
        fitted = positions @ np.linalg.lstsq(positions, expected, rcond=None)[0]
        assert likeness(fitted, expected) > 0.995


@pytest.mark.parametrize("count", [2, 12, 90])
def test_the_spectral_start_keeps_components_apart_and_unfolded(count):
    labels = np.arange(1080) % count
    data = sheet(1080, 8, depth=2) + 100 * np.random.default_rng(0).normal(size=(count, 8))[labels]
    positions = start(pdist(data), graph_of(data, 8), "precomputed")
    assert KNeighborsClassifier(5).fit(positions, labels).score(positions, labels) > 0.9
    assert min(positions[labels == label].std(axis=0).min() for label in range(count)) > 0.005


def test_the_spectral_start_ends_on_a_long_chain_with_isolated_rows():
    n = 3000
    links = sparse.diags_array([np.r_[np.ones(n - 50), np.zeros(49)]], offsets=[1], format="csr", dtype=np.float32)
    positions = start(sheet(n, 3), links + links.T, init="spectral")
    assert np.isfinite(positions).all()
    assert positions.std(axis=0).min() > 0.1


def test_the_first_picture_is_the_start_and_needs_no_numba():
    np.testing.assert_array_equal(finish(first_picture(space_of(DATA), Settings())), start(DATA))
    script = """
import sys, numpy as np
from embedding_widget._methods.graph.starts import Settings, NeighborIndex, first_picture
from embedding_widget._numeric.matrix import Matrix
list(first_picture(NeighborIndex(Matrix.from_array(np.eye(9)), metric="cosine", pca_components=3), Settings()))
assert not {"numba", "scipy", "sklearn"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
