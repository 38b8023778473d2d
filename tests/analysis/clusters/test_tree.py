from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

from embedding_widget._analysis.clusters import (
    ClusterTree,
    broad_clusters,
    cluster_graph,
    find_clusters,
    most_central,
    off_centre,
    separations,
    tree,
)
from embedding_widget._methods.dataset import Dataset
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.matrix import Matrix
from embedding_widget._numeric.work import finish
from embedding_widget.errors import UserError


def graph_of(X):
    return finish(cluster_graph(Dataset(Matrix.from_array(X)), Settings()))


def blobs(count=5, rows=400):
    """Each is flat and large enough to be cut into several clusters at resolution 1."""
    labels = np.repeat(np.arange(count), rows)
    return np.eye(count)[labels] * 6 + np.random.default_rng(0).normal(size=(len(labels), count)), labels


def test_every_cut_has_its_number_and_lies_within_the_one_before():
    X = np.random.default_rng(0).normal(size=(120, 3))[np.arange(150) % 120]
    cuts = ClusterTree(graph_of(X), seed=0)
    found = [finish(cuts.cut(count)) for count in range(1, 121)]
    assert [len(set(codes)) for codes in found] == list(range(1, 121))
    assert all((np.diff(np.bincount(codes)) <= 0).all() for codes in found)
    for coarse, fine in pairwise(found):
        assert len(set(zip(coarse, fine, strict=True))) == fine.max() + 1
    assert np.array_equal(finish(ClusterTree(graph_of(X), seed=0).cut(40)), found[39])
    with pytest.raises(UserError, match="only 120 of the rows differ"):
        finish(cuts.cut(121))


def test_without_edges_the_joins_are_wards():
    X = np.random.default_rng(0).normal(size=(60, 4))
    joins = finish(tree._agglomerate(squareform(pdist(X, "sqeuclidean")), np.zeros((60, 60)), np.ones(60), np.ones(60)))
    assert [join.cost * tree._LEAST_LINK for join in joins] == pytest.approx(linkage(X, "ward")[:, 2] / np.sqrt(2))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_blobs_are_the_cut_at_their_number_and_the_broad_clusters(form):
    X, labels = blobs()
    X[0, 0] = 1e6
    graph = graph_of(form(X))
    assert adjusted_rand_score(labels, finish(ClusterTree(graph, 0).cut(5))) > 0.99
    codes = finish(find_clusters(graph, 3, 0))
    assert codes.max() > 12
    broad = finish(broad_clusters(graph, codes))[codes]
    assert adjusted_rand_score(labels, broad) > 0.99
    assert (np.diff(np.bincount(broad)) <= 0).all()
    assert finish(broad_clusters(graph, broad)).tolist() == [0, 1, 2, 3, 4]


def test_a_small_island_stays_apart_while_a_large_blob_is_joined():
    labels = np.repeat(np.arange(3), [4000, 300, 100])
    X = np.eye(3)[labels] * 5.7 + np.random.default_rng(0).normal(size=(len(labels), 3))
    assert adjusted_rand_score(labels, finish(ClusterTree(graph_of(X), 0).cut(3))) > 0.99


def test_digits_are_found_better_than_by_k_means():
    X, labels = load_digits(return_X_y=True)
    peer = adjusted_rand_score(labels, KMeans(10, n_init=3, random_state=0).fit_predict(X))
    assert adjusted_rand_score(labels, finish(ClusterTree(graph_of(X), 0).cut(10))) > peer + 0.05


def test_cuts_of_noise_are_not_separate():
    graph = graph_of(np.random.default_rng(0).normal(size=(1000, 5)))
    cuts = ClusterTree(graph, 0)
    assert not any(finish(separations(graph, finish(cuts.cut(count))))[1].any() for count in (2, 3, 5, 8))


def test_the_most_central_row_is_the_nearest_to_the_mean():
    X, labels = blobs()
    found = most_central(labels, finish(off_centre(graph_of(X).points, labels)))
    means = np.array([X[labels == label].mean(axis=0) for label in range(5)])
    assert found.tolist() == np.linalg.norm(X - means[:, None], axis=2).argmin(axis=1).tolist()
