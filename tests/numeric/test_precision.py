"""Numbers at the edge of their precision, and shapes that once cost far more than they need."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn import decomposition
from sklearn.datasets import load_iris
from support.searching import clusters, counts, lists_of
from support.solvers import check, dataset_of

from embedding_widget import PCA
from embedding_widget._methods.settings import Settings

each_form = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


@each_form
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_standardize_leaves_out_a_total_that_varies_by_round_off(dtype, form):
    iris = load_iris().data.astype(dtype)
    shares = iris / iris.sum(axis=1, keepdims=True)
    total = shares.sum(axis=1)
    assert np.ptp(total) > 0
    with_total = lists_of(form(np.column_stack([shares, total])), 10, standardize=True)[1]
    np.testing.assert_allclose(with_total, lists_of(form(shares), 10, standardize=True)[1], rtol=1e-4)


@pytest.mark.parametrize(("level", "step"), [(1.0, 1e-12), (1.0, 1e-8), (1e7, 1.0), (1.7e18, 1e5)])
def test_standardize_keeps_a_small_real_difference(level, step):
    column = level + step * (np.arange(100) % 3)
    assert dataset_of(np.column_stack([np.arange(100), column])).matrix.moments[1][1] > 0


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [1, 2, 0]])
def test_whitening_columns_of_any_scale(order):
    rng = np.random.default_rng(0)
    data = (rng.normal(size=(500, 3)) @ rng.normal(size=(3, 3)) * [1e7, 1, 0.01])[:, order]
    model = PCA(3, whiten=True).fit(data)
    np.testing.assert_allclose(np.cov(model.embedding_.T), np.eye(3), atol=1e-4)
    np.testing.assert_allclose(model.singular_values_, np.linalg.svd(data - data.mean(axis=0))[1], rtol=1e-4)


def test_whitening_does_not_blow_up_round_off():
    a, b = np.random.default_rng(0).normal(size=(2, 500))
    deviations = PCA(4, whiten=True).fit_transform(np.column_stack([a, np.ones(500), b, a + b])).std(axis=0, ddof=1)
    np.testing.assert_allclose(deviations, [1, 1, 0, 0], atol=0.05)


@each_form
@pytest.mark.parametrize("method", ["tsne", "pca"])
def test_rows_that_float32_cannot_tell_apart_get_a_notice(method, form):
    data = np.random.default_rng(0).normal(size=(1000, 3))
    for shift, blurred in ((1e8, True), (1e3, False)):
        notices = check(dataset_of(form(data + shift * (np.arange(1000) % 2)[:, None])), Settings(method))
        assert ["may share a spot" in notice for notice in notices] == [True] * blurred
    assert check(dataset_of(form(np.arange(1000)[:, None] * 0.1 % 0.5 * 3 + [1, 2])), Settings(method)) == []


@each_form
@pytest.mark.parametrize("count", [5, 40])
def test_fewer_rows_than_columns(count, form):
    data = np.maximum(clusters(40, 1500)[0], 0).astype(np.float64)
    ours, theirs = PCA(count).fit(form(data)), decomposition.PCA(count, svd_solver="full").fit(data)
    np.testing.assert_allclose(ours.explained_variance_, theirs.explained_variance_, atol=1e-8)
    np.testing.assert_allclose(ours.components_[:39], theirs.components_[:39], atol=1e-8)
    np.testing.assert_allclose(ours.components_ @ ours.components_.T, np.eye(count), atol=1e-10)


def test_empty_columns_cost_next_to_nothing():
    narrow, width = counts(1100, 300), 1 << 20
    wide = sparse.csr_array((narrow.data, narrow.indices * 3000, narrow.indptr), shape=(1100, width))
    model, expected = PCA(2).fit(wide), PCA(2).fit(narrow)
    np.testing.assert_allclose(model.transform(wide), expected.embedding_, atol=1e-5)
    np.testing.assert_allclose(model.components_[:, :900_000:3000], expected.components_, atol=1e-9)
    distances = lists_of(narrow, 5, pca_components=50)[1]
    tracemalloc.start()
    np.testing.assert_allclose(lists_of(wide, 5, pca_components=50)[1], distances, rtol=1e-4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * width * 50 / 2  # half of the axes over all columns
