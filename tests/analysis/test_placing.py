import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

from embedding_widget._analysis.placing import place_rows
from embedding_widget._methods.dataset import Dataset
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.matrix import Matrix
from embedding_widget._numeric.work import finish

RNG = np.random.default_rng(0)
X = (1000 * RNG.random((600, 2)) @ RNG.normal(size=(2, 5))).astype(np.float32)
NEW = X[:100] + RNG.normal(size=(100, 5)).astype(np.float32) * np.geomspace(1, 100, 100, dtype=np.float32)[:, None]
MAP = PCA(2).fit_transform(X)


def placed(new, positions=MAP, data=X, **settings):
    return finish(place_rows(Dataset(Matrix.from_array(data)), Settings(**settings), positions, new))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_nearest_distance_and_novelty_equal_scikit_learn(form, metric):
    search = NearestNeighbors(n_neighbors=3, metric=metric).fit(X)
    distances, nearest = search.kneighbors(NEW)
    known = search.kneighbors()[0].mean(axis=1)
    found = placed(form(NEW), data=form(X), metric=metric)
    assert np.array_equal(found.nearest, nearest[:, 0])
    assert found.distance == pytest.approx(distances[:, 0], rel=1e-3)
    assert found.novelty == pytest.approx((known < distances.mean(axis=1)[:, None]).mean(axis=1), abs=0.004)


def test_a_copy_lands_on_its_row_and_others_near_where_they_belong():
    assert placed(X[:20]).positions == pytest.approx(MAP[:20])
    between = (X[:100] + X[cdist(X[:100], X).argsort(axis=1)[:, 3]]) / 2
    errors = np.linalg.norm(placed(between).positions - PCA(2).fit(X).transform(between), axis=1)
    assert np.median(errors) < np.median(np.sort(cdist(MAP, MAP))[:, 2])


def test_a_row_is_never_left_between_the_pieces_of_a_torn_map():
    torn = MAP + 1e6 * np.eye(3, 2)[np.arange(600) % 3]
    assert cdist(placed(NEW, torn).positions, torn).min(axis=1).max() < 200


def test_rows_off_the_map_are_passed_over():
    gappy = np.where(np.arange(600)[:, None] < 100, np.nan, MAP)
    found = placed(X[:100], gappy)
    assert np.array_equal(found.nearest, np.arange(100))
    assert np.linalg.norm(found.positions - MAP[:100], axis=1).max() < 300
    assert np.isnan(placed(X[:2], MAP * np.nan).positions).all()


def test_pca_projects_even_far_outside_the_map():
    assert placed(5 * NEW, method="pca").positions == pytest.approx(PCA(2).fit(X).transform(5 * NEW), abs=0.5)


def test_a_row_does_not_depend_on_its_batch():
    for together, alone, none in zip(placed(NEW), placed(NEW[7:8]), placed(NEW[:0]), strict=True):
        assert np.array_equal(together[7:8], alone)
        assert len(none) == 0


def test_a_row_with_no_edges_gets_nan():
    dataset = Dataset(Matrix.from_distances(kneighbors_graph(X, 10, mode="distance")))
    new = sparse.csr_array(([2.5], ([1], [42])), shape=(2, 600))
    found = finish(place_rows(dataset, Settings(metric="precomputed"), MAP, new))
    assert found.nearest.tolist() == [-1, 42]
    assert np.isnan([*found.positions[0], found.distance[0], found.novelty[0]]).all()
    assert [*found.positions[1], found.distance[1]] == pytest.approx([*MAP[42], 2.5])
