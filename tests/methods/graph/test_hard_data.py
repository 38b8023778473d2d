"""Data that breaks the numerics of other tools."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import kneighbors_graph
from support.solvers import blobs, check, dataset_of, fit, nearest, neighborhood, purity, recall

from embedding_widget._methods.settings import Settings
from embedding_widget._methods.tsne import repulsion

both_methods = pytest.mark.parametrize("method", ["tsne", "umap"])


def extent(positions):
    return np.linalg.norm(np.ptp(positions, axis=0))


@both_methods
@pytest.mark.parametrize("n", [3, 4, 5, 9, 17, 30])
def test_a_handful_of_rows_in_two_groups(method, n):
    labels = np.arange(n) % 2
    data = np.random.default_rng(n).standard_normal((n, 4)) + 30 * labels[:, None]
    engine = fit(data, method=method)
    positions = engine.positions()
    assert np.isfinite(engine.loss())
    assert 0.1 < extent(positions) < 2000
    if n > 3:  # a group of one has no neighbour of its own kind
        assert purity(positions, labels, k=1) == 1
    assert np.isfinite(engine.place(data + 0.5)).all()


@both_methods
@pytest.mark.parametrize("seed", range(12))
def test_two_pairs_of_rows_stay_pairs(method, seed):
    labels = np.arange(4) % 2
    data = np.random.default_rng(seed).standard_normal((4, 4)) + 30 * labels[:, None]
    assert purity(fit(data, method=method, seed=seed).positions(), labels, k=1) == 1


@both_methods
@pytest.mark.parametrize("n", [500, 1400])
def test_hundreds_of_copies_stay_together(method, n):
    others, labels = blobs(n)
    data = np.vstack([others, np.repeat(others[:1], 400, axis=0)])
    positions = fit(data, method=method).positions()
    is_copy = (data == others[0]).all(axis=1)
    assert is_copy[nearest(positions, 5)][is_copy].mean() > 0.95
    assert extent(positions[is_copy]) < 0.4 * extent(positions)
    assert purity(positions[:n], labels) > 0.98


@both_methods
def test_two_distinct_rows_many_times(method):
    labels = np.arange(1600) % 2
    assert purity(fit(np.eye(2)[labels], method=method).positions(), labels) == 1


@both_methods
@pytest.mark.parametrize("distance", [1e3, 1e12])
def test_far_outliers_leave_the_rest_readable(method, distance):
    data, _ = blobs(1600)
    positions = fit(np.vstack([data, distance * np.eye(3, 8)]), method=method).positions()
    assert extent(positions) < 1.5 * extent(positions[:-3])
    assert recall(data, positions[:-3]) > recall(data, fit(data, method=method).positions()) - 0.02


@both_methods
@pytest.mark.parametrize("init", ["pca", "spectral", "random"])
def test_groups_with_no_edges_between_them(method, init):
    data, labels = blobs(800, groups=6, gap=1000)
    positions = fit(data, method=method, init=init).positions()
    assert purity(positions, labels) > 0.995
    assert min(extent(positions[labels == group]) for group in range(6)) > 0.02 * extent(positions)


@both_methods
def test_zero_and_nearly_parallel_rows_under_cosine(method):
    data, labels = blobs(500)
    parallel = np.outer(np.linspace(1, 50, 100), -np.ones(8)) + 1e-6 * blobs(100)[0]
    positions = fit(np.vstack([data, parallel, np.zeros((30, 8))]), method=method, metric="cosine").positions()
    assert purity(positions[:600], np.append(labels, [9] * 100)) > 0.97
    assert np.isfinite(positions).all()


@both_methods
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "isolated_rows", [np.zeros((1, 12)), np.zeros((5, 12)), np.eye(12)[8:]], ids=["zero", "zeros", "own"]
)
def test_rows_that_share_nothing_under_cosine_pull_on_no_other_row(method, form, isolated_rows):
    data = np.c_[np.abs(blobs(200)[0]), np.zeros((200, 4))]
    dataset = dataset_of(form(np.vstack([data, isolated_rows])))
    engine = fit(dataset, method=method, metric="cosine")
    assert not engine.graph()[200:, :200].toarray().any()
    assert np.isfinite(engine.positions()).all()
    assert (neighborhood(dataset, 200, Settings(method, metric="cosine")).rows >= 200).all()
    assert [notice for notice in engine.notices if f"{len(isolated_rows)} of the rows have nothing in common" in notice]
    assert fit(form(data), method=method, metric="cosine").notices == []


@both_methods
@pytest.mark.parametrize("n", [5, 200, 1500])
@pytest.mark.parametrize("init", ["pca", "spectral"])
def test_no_two_rows_share_anything_under_cosine(method, n, init):
    engine = fit(sparse.eye_array(n, format="csr"), method=method, metric="cosine", init=init)
    assert np.isfinite(engine.positions()).all()
    assert np.isfinite(engine.loss())
    assert [notice for notice in engine.notices if f"{n:,} of the rows have nothing in common" in notice]


@both_methods
def test_a_sparse_graph_with_short_and_empty_rows(method):
    data, labels = blobs(1600)
    graph = kneighbors_graph(data, 10, mode="distance").toarray()
    graph[:5] = graph[:, :5] = 0
    dataset = dataset_of(sparse.csr_array(graph), "precomputed")
    engine = fit(dataset, method=method, metric="precomputed")
    positions = engine.positions()
    assert "a graph with 10 neighbours" in check(dataset, Settings(method, metric="precomputed"))[0]
    assert purity(positions[5:], labels[5:]) > 0.98
    assert extent(positions) < 2 * extent(positions[5:])
    assert np.isfinite(engine.loss())


@both_methods
def test_a_single_column_keeps_its_neighbours(method):
    data = np.random.default_rng(0).random((400, 1))
    assert recall(data, fit(data, method=method).positions()) > 0.8


@both_methods
def test_rows_all_equally_far_apart(method):
    positions = fit(np.eye(120), method=method).positions()
    assert np.isfinite(positions).all()
    assert len(np.unique(positions, axis=0)) > 20


@pytest.mark.parametrize("n", [200, 1600])
def test_exaggeration_does_not_shrink_noise_to_a_point_for_good(n):
    data = np.random.default_rng(0).standard_normal((n, 30))
    positions = fit(data).positions()
    assert positions.std(axis=0).min() > 1
    assert np.sort(cdist(positions, positions), axis=1)[:, 1].min() > 0
    assert recall(data, positions) > 0.18


def test_the_exact_sum_and_the_mesh_give_maps_of_one_quality():
    data, _ = blobs(repulsion.EXACT_ROWS + 1)
    exact, mesh = fit(data[:-1]), fit(data)
    assert mesh.loss() == pytest.approx(exact.loss(), rel=0.02)
    assert recall(data, mesh.positions()) == pytest.approx(recall(data[:-1], exact.positions()), abs=0.01)
