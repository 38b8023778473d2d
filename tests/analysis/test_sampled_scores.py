import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn.neighbors import kneighbors_graph
from support.solvers import blobs, dataset_of, nearest

from embedding_widget._analysis.sampled_scores import ScoreSample
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.work import finish

DATA = blobs(1500, width=4)[0]
MAP = DATA[:, :2].copy()


def scores(data, positions, metric="euclidean"):
    index = dataset_of(data, metric).space(Settings(metric=metric))
    return finish(finish(ScoreSample.of(index)).score(index, positions))


def recall(metric):
    true = kneighbors_graph(DATA, 10, metric=metric).toarray()
    return np.take_along_axis(true, nearest(MAP, 10), axis=1).mean()


@pytest.mark.parametrize(
    ("data", "metric", "name"),
    [
        (DATA, "euclidean", "euclidean"),
        (sparse.csr_array(DATA), "cosine", "cosine"),
        (pdist(DATA, "cityblock"), "precomputed", "cityblock"),
    ],
)
def test_the_samples_agree_with_all_the_rows(data, metric, name):
    expected = recall(name), spearmanr(pdist(DATA, name), pdist(MAP))[0]
    assert scores(data, MAP, metric) == pytest.approx(expected, abs=0.012)


def test_a_graph_has_neighbours_but_no_large_distances():
    found = scores(kneighbors_graph(DATA, 15, mode="distance"), MAP, "precomputed")
    assert found == (pytest.approx(recall("euclidean"), abs=0.012), None)


def test_a_perfect_map_of_tied_rows_scores_one_and_a_single_spot_has_no_distances():
    grid = np.indices((12, 12), np.float32).reshape(2, -1).T.repeat(2, axis=0)
    assert scores(grid, grid) == pytest.approx((1, 1), abs=1e-4)
    assert scores(grid, 0 * grid).distances is None
