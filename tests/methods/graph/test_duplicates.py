"""Ties and identical rows, the normal case in surveys and yes/no tables."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from support.searching import space_of
from support.solvers import blobs, checkpoint, converge, engine_for, fit, nearest

from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.work import finish

both_methods = pytest.mark.parametrize("method", ["tsne", "umap"])


def kinds(rows):
    return np.unique(rows, axis=0, return_inverse=True)[1].ravel()


def assert_same_groups(ours, theirs):
    assert len(set(zip(ours, theirs, strict=True))) == len(set(ours)) == len(set(theirs))


@both_methods
@pytest.mark.parametrize("init", ["pca", "spectral"])
@pytest.mark.parametrize("count", [2, 3, 5, 8])
def test_a_few_answers_many_times_give_as_many_spots(method, count, init):
    data = np.unpackbits(np.random.default_rng(0).integers(count, size=(2000, 1), dtype=np.uint8), axis=1)
    solver = fit(data, method=method, init=init)
    positions = solver.positions()
    assert_same_groups(kinds(data), kinds(positions))
    spots = np.unique(positions, axis=0)
    gaps = cdist(spots, spots)[np.triu_indices(count, 1)]
    assert gaps.min() > 0.02 * gaps.max()
    assert f"too large for {count} distinct rows" in solver.notices[0]
    assert np.isfinite(solver.loss())
    np.testing.assert_array_equal(solver.place(data[:50]), positions[:50])
    assert np.isfinite(solver.place(data[:5] + 0.3)).all()


@both_methods
def test_answers_on_a_scale_keep_their_grid(method):
    data = np.random.default_rng(0).integers(1, 6, (4000, 2))
    answers, first = np.unique(data, axis=0, return_index=True)
    next_on_map = nearest(fit(data, method=method).positions()[first], 1)[:, 0]
    assert (np.abs(answers - answers[next_on_map]).max(axis=1) == 1).all()


@both_methods
@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_the_order_of_the_rows_does_not_show(method, metric):
    bits = np.random.default_rng(0).random((600, 40)) < 0.06
    labels = np.arange(600) // 200
    graph = fit(cdist(bits, bits) if metric == "precomputed" else bits, method=method, metric=metric).graph()
    received = np.bincount(labels, np.diff(graph.indptr))
    assert received.max() < 1.25 * received.min()
    edges = graph.tocoo()
    assert np.average(labels[edges.row] == labels[edges.col], weights=edges.data) == pytest.approx(1 / 3, abs=0.03)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("metric", "alike"),
    [
        ("euclidean", 1),
        ("manhattan", 1),
        ("hamming", 1),
        ("cosine", 3),
        ("correlation", 3),
        ("hellinger", 3),
        ("jaccard", -2),
    ],
)
def test_copies_are_the_rows_that_the_metric_cannot_tell_apart(metric, alike, form):
    # Each differs from the first in one column, so most agree in the columns that are read first.
    rows = np.vstack([np.zeros(80), np.eye(80)[1:]]) + np.eye(80)[0]
    distinct = finish(space_of(form(np.vstack([rows, alike * rows])), metric).distinct())
    assert_same_groups(distinct.point_of_row, np.arange(160) % 80)


def test_copies_in_precomputed_distances_share_a_spot():
    data = blobs(60)[0][np.arange(180) % 60]
    assert_same_groups(kinds(fit(cdist(data, data), metric="precomputed").positions()), np.arange(180) % 60)


@both_methods
def test_the_graph_and_the_true_neighbours_speak_of_all_rows(method):
    data = blobs(100)[0][np.arange(300) % 100]
    solver = fit(data, method=method)
    graph = solver.graph()
    assert graph.shape == (300, 300)
    assert abs(graph - graph.T).max() == 0
    assert (graph[np.arange(200), np.arange(100, 300)] > 0).all()
    rows = finish(space_of(data).neighborhoods(7)).rows.astype(np.intp)
    distances = cdist(data, data) + np.diag([np.inf] * 300)
    np.testing.assert_allclose(np.take_along_axis(distances, rows, axis=1), np.sort(distances, axis=1)[:, :7])


@both_methods
def test_a_restored_map_goes_on_when_the_metric_merges_rows(method):
    data = blobs(80)[0].round(1).astype(np.float64)
    data = np.vstack([data, 2 * data])
    solver = engine_for(data, method=method)
    solver.adopt(checkpoint(fit(data, method=method)))
    for metric, count in (("cosine", 80), ("euclidean", 160)):
        solver.update(Settings(method, metric=metric))
        assert len(np.unique(converge(solver).positions(), axis=0)) == count


@both_methods
def test_many_rows_of_zeros_under_cosine_get_their_notice(method):
    solver = fit(np.vstack([np.abs(blobs(300)[0]), np.zeros((100, 8))]), method=method, metric="cosine")
    assert "100 of the rows have nothing in common" in solver.notices[0]


def test_rows_that_are_all_alike_to_the_metric_get_a_notice():
    solver = fit(np.outer(np.arange(1, 101), [1, 2]), metric="cosine")
    assert solver.notices == ["Under cosine, all rows are identical, so the map means nothing."]
    assert np.isfinite(solver.positions()).all()
