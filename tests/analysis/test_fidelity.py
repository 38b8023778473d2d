import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from support.solvers import dataset_of

from embedding_widget._analysis.fidelity import fidelity, map_neighbors
from embedding_widget._analysis.scores import score_map
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.work import finish


def nearest(points, k):
    return np.argsort(cdist(points, points), axis=1)[:, 1 : k + 1]


def fidelity_of(data, positions, k=10, metric="euclidean"):
    return fidelity(finish(dataset_of(data, metric).neighborhoods(k, Settings(metric=metric))), positions)


@pytest.mark.parametrize("k", [1, 10, 599])
def test_equals_brute_force_recall(k):
    X = np.random.default_rng(0).normal(size=(600, 4)).astype(np.float32)
    true, shown = nearest(X, k), nearest(X[:, :2], k)
    expected = [len(set(a) & set(b)) / k for a, b in zip(true, shown, strict=True)]
    assert fidelity_of(X, X[:, :2], k) == pytest.approx(expected)


@pytest.mark.parametrize("n", [60, 3000])
def test_an_exact_map_of_tied_answers_is_wholly_faithful(n):
    answers = np.random.default_rng(0).integers(1, 6, (n, 2)).astype(np.float32)
    assert (fidelity_of(answers, answers) == 1).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "jaccard", "hamming", "hellinger", "precomputed"])
def test_a_row_as_near_as_the_last_neighbour_counts_as_in_the_score(metric, form):
    rng = np.random.default_rng(0)
    X = rng.integers(3 if metric == "hamming" else 2, size=(300, 7)).astype(np.float64)
    positions = X @ rng.normal(size=(7, 2))
    # On yes/no rows, Hellinger ranks as the cosine does.
    name = {"manhattan": "cityblock", "hellinger": "cosine", "precomputed": "euclidean"}.get(metric, metric)
    X[:, 0] += ~X.any(axis=1)
    distances = cdist(X, X, name).round(9) + np.diag([np.inf] * 300)
    on_map = np.take_along_axis(distances, map_neighbors(positions, np.arange(300), 10), axis=1)
    expected = (on_map <= np.sort(distances, axis=1)[:, 9:10]).mean(axis=1)
    data = form(X)
    if metric == "precomputed":
        pairs = np.nonzero(np.isfinite(distances))
        data = distances if form is np.asarray else sparse.coo_array((distances[pairs], pairs))
    assert fidelity_of(data, positions, metric=metric) == pytest.approx(expected)
    scores = score_map(dataset_of(data, metric).matrix, positions, Settings(metric=metric))
    assert scores["knn_recall"] == pytest.approx(expected.mean())


def test_rows_past_the_range_of_32_bit_products():
    positions = np.random.default_rng(0).random((47_000, 2), dtype=np.float32)
    assert fidelity_of(positions, positions, 1)[46_341:].mean() > 0.95


def test_too_many_neighbours_are_refused_before_any_is_found():
    rows = np.random.default_rng(0).random((200_000, 1))
    with pytest.raises(ValueError, match=r"past the limit.*1,000 or fewer"):
        next(dataset_of(rows).neighborhoods(20_000, Settings()))


def test_a_point_among_its_copies_is_not_its_own_neighbour():
    rows = np.arange(50)
    found = map_neighbors(np.repeat([[0.0, 0], [1, 1]], 25, axis=0), rows, 5)
    assert (found != rows[:, None]).all()
    assert (found // 25 == rows[:, None] // 25).all()
    assert (np.bincount(found.ravel()) == 5).all()
