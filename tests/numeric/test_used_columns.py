"""Sparse rows in a huge number of columns, nearly all empty, as hashing makes them."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import decomposition
from sklearn.metrics import pairwise_distances

from embedding_widget import PCA, TSNE, UMAP
from embedding_widget._neighbors.index import NeighborIndex
from embedding_widget._numeric.matrix import Matrix
from embedding_widget._numeric.used_columns import UsedColumns
from embedding_widget._numeric.work import finish


def hashed(n, width):
    """Rows of three topics. The last five also have values in columns that no other row uses."""
    rng = np.random.default_rng(0)
    words = rng.integers(30, size=(n, 12)) + 20 * (np.arange(n) % 3)[:, None]
    words[-5:, :4] = 70 + np.arange(20).reshape(5, 4)
    columns = rng.choice(width, 90, replace=False)[words.ravel()]
    return sparse.csr_array((rng.uniform(1, 3, words.size), (np.arange(n).repeat(12), columns)), shape=(n, width))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "manhattan", "jaccard", "hamming"])
def test_distances_are_those_of_the_full_width(metric):
    rows = hashed(25, 100_000)
    index, dense = NeighborIndex(Matrix.from_array(rows[:20]), metric=metric), rows.toarray()
    assert index.matrix.values.shape[1] < index.matrix.shape[1] == 100_000
    dense = dense != 0 if metric == "jaccard" else dense
    expected = pairwise_distances(dense, dense[:20], metric=metric)
    found = index.query(rows[20:], 6)[1] * index.query_unit
    np.testing.assert_allclose(found, np.sort(expected[20:])[:, :6], rtol=2e-6)
    np.testing.assert_allclose(index.nearest_to(3, 6)[1], np.sort(expected[3])[1:7], rtol=2e-6)


@pytest.mark.parametrize(("metric", "standardize"), [("correlation", True), ("cosine", True), ("hellinger", False)])
def test_leaving_out_columns_changes_nothing_that_can_be_read(metric, standardize, monkeypatch):
    rows = hashed(25, 100_000)
    narrow = Matrix.from_array(rows[:20])
    monkeypatch.setattr(UsedColumns, "of", lambda rows: None)
    whole = Matrix.from_array(rows[:20])
    assert narrow.fingerprint() == whole.fingerprint()
    assert (narrow.take(np.arange(9)).decoded(slice(None)) != whole.decoded(slice(9))).nnz == 0
    ours, theirs = (NeighborIndex(each, metric=metric, standardize=standardize) for each in (narrow, whole))
    np.testing.assert_allclose(ours.query(rows[20:], 6)[1], theirs.query(rows[20:], 6)[1], rtol=1e-6)
    np.testing.assert_allclose(*(np.sort(finish(each.search(5)).distances, None) for each in (ours, theirs)), rtol=1e-6)


def test_pca_has_a_component_for_every_column_when_asked():
    rows = hashed(25, 100_000)
    ours, theirs = PCA(3).fit(rows[:20]), decomposition.PCA(3, svd_solver="full").fit(rows[:20].toarray())
    for _ in range(2):  # before and after the attributes are made
        np.testing.assert_allclose(ours.transform(rows[20:]), theirs.transform(rows[20:].toarray()), atol=1e-4)
        np.testing.assert_allclose(ours.components_, theirs.components_, atol=1e-5)
        np.testing.assert_allclose(ours.mean_, theirs.mean_, atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        TSNE(max_iter=20),
        UMAP(n_epochs=20, metric="jaccard"),
        UMAP(n_epochs=20, metric="cosine", pca_components=5),
        PCA(),
    ],
    ids=repr,
)
def test_memory_does_not_grow_with_the_empty_columns(model):
    peaks = []
    for width in (2**17, 2**17, 2**26):  # The first fit compiles.
        rows = hashed(150, width)
        tracemalloc.start()
        placed = model.fit(rows[:-5]).transform(rows[-5:])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert np.isfinite(placed).all()
    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.parametrize("width", [100_000, 2**26])
def test_the_widget_needs_no_memory_for_the_empty_columns(make, width):
    rows = hashed(150, width)
    make(hashed(150, 200)).wait().place(hashed(150, 200)[-5:])  # This compiles the kernels.
    tracemalloc.start()
    w = make(rows[:-5], metadata=None if width > 100_000 else pd.DataFrame(index=range(145))).wait()
    placed, table = w.place(rows[-5:]), w.to_frame()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**26
    assert (w.prepared != rows[:-5].astype(np.float32)).nnz == 0
    assert list(placed["nearest"] % 3) == list(np.arange(145, 150) % 3)
    if width > 100_000:
        assert table[rows.indices[0]].iloc[0] == rows.data[0]
