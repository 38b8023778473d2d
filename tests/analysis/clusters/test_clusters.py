import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist
from sklearn.datasets import load_digits, make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

from embedding_widget._analysis.clusters import cluster_graph, color_slots, find_clusters, leiden, separations
from embedding_widget._methods.dataset import Dataset
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.matrix import Matrix
from embedding_widget._numeric.work import finish


def gaussians(sizes=(100,) * 5, width=10):
    """Each is five deviations from every other."""
    labels = np.repeat(np.arange(len(sizes)), sizes)
    centres = np.eye(len(sizes), width) * 5 / np.sqrt(2)
    return centres[labels] + np.random.default_rng(0).normal(size=(len(labels), width)), labels


def noise(draw="normal", shape=(500, 10)):
    return getattr(np.random.default_rng(0), draw)(size=shape)


def graph_of(X, form="dense", **settings):
    if form in ("dense", "sparse"):
        matrix = Matrix.from_array(X if form == "dense" else sparse.csr_array(X))
        return finish(cluster_graph(Dataset(matrix), Settings(**settings)))
    distances = pdist(X) if form == "distances" else kneighbors_graph(X, 15, mode="distance")
    return finish(cluster_graph(Dataset(Matrix.from_distances(distances)), Settings(metric="precomputed")))


def clustered(graph, resolution=1.0, seed=0):
    return finish(find_clusters(graph, resolution, seed))


def modularity(weights, groups, resolution):
    """By the definition, over all pairs. `groups` may hold many partitions, one to a row."""
    strengths, total = weights.sum(axis=1), weights.sum()
    excess = (weights - resolution * np.outer(strengths, strengths) / total) / total
    return (excess * (groups[..., :, None] == groups[..., None, :])).sum(axis=(-1, -2))


def every_partition(n):
    partitions = [[0]]
    for _ in range(n - 1):
        partitions = [[*each, group] for each in partitions for group in range(max(each) + 2)]
    return np.array(partitions)


@pytest.mark.parametrize("resolution", [0.5, 1, 2])
def test_modularity_is_near_the_best_of_all_partitions(resolution):
    partitions, shortfalls = every_partition(8), []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        upper = np.triu(rng.random((8, 8)) * (rng.random((8, 8)) < 0.4), 1).astype(np.float32)
        weights = upper + upper.T
        groups = finish(leiden.leiden(sparse.csr_array(weights), weights.sum(axis=1, dtype=float), resolution, seed))
        shortfalls.append(modularity(weights, partitions, resolution).max() - modularity(weights, groups, resolution))
    assert np.mean(shortfalls) < 0.005


@pytest.mark.parametrize("resolution", [0.3, 1, 10])
def test_clusters_are_connected_sorted_and_no_single_move_gains(resolution):
    graph = graph_of(noise(shape=(600, 3)))
    codes = clustered(graph, resolution)
    assert (np.diff(np.bincount(codes)) <= 0).all()
    weights, groups = graph.weights.toarray().astype(float), codes[graph.row_of_node]
    assert connected_components(weights * (groups[:, None] == groups))[0] == codes.max() + 1

    strengths = weights.sum(axis=1)
    excess = weights - resolution * np.outer(strengths, strengths) / weights.sum()
    np.fill_diagonal(excess, 0)
    gains = excess @ np.eye(codes.max() + 1)[groups]
    assert (gains.max(axis=1) - gains[np.arange(600), groups]).max() / weights.sum() < 1e-5


def test_a_seed_gives_the_same_clusters_whatever_came_before(monkeypatch):
    first = clustered(graph_of(noise()))
    dataset, settings = Dataset(Matrix.from_array(noise())), Settings(method="umap", n_neighbors=50)
    finish(dataset.search(settings, 90))
    graph = finish(cluster_graph(dataset, settings))
    assert finish(cluster_graph(dataset, Settings(method="pca"))) is graph
    assert finish(cluster_graph(dataset, Settings(metric="cosine"))) is not graph
    assert clustered(graph, 3).max() > first.max()
    dropped = find_clusters(graph, 1, 0)
    next(dropped)
    monkeypatch.setattr(leiden, "_EDGES_PER_PIECE", 500)
    assert np.array_equal(clustered(graph), first)
    assert not np.array_equal(clustered(graph, seed=1), first)


def test_identical_rows_share_a_cluster():
    copied = np.random.default_rng(0).permutation(np.repeat(np.arange(200), [60, 40] + [2] * 198))
    codes = clustered(graph_of(noise(shape=(200, 3))[copied]), 20)
    assert len(set(zip(copied, codes, strict=True))) == 200


def test_piles_of_copies_are_separate_but_a_few_copies_of_noise_are_not():
    piles = np.arange(200) % 4
    graph = graph_of(np.eye(4)[piles])
    assert np.array_equal(clustered(graph), piles)
    assert finish(separations(graph, piles))[1].all()

    graph = graph_of(np.tile(noise(), (4, 1)))
    assert finish(separations(graph, clustered(graph)))[1].mean() < 0.15


def test_a_row_without_edges_is_a_cluster_but_not_a_separate_one():
    X, _ = gaussians((60, 60))
    edges = sparse.block_diag([kneighbors_graph(X, 10, mode="distance"), sparse.csr_array((1, 1))])
    graph = finish(cluster_graph(Dataset(Matrix.from_distances(edges)), Settings(metric="precomputed")))
    codes = clustered(graph, 0.2)
    assert (codes[-1], finish(separations(graph, codes))[1].tolist()) == (2, [True, True, False])


def test_three_rows_are_enough():
    graph = graph_of(np.array([[0.0], [1], [5]]))
    for resolution in (1e-9, 1, 1e9):
        assert not finish(separations(graph, clustered(graph, resolution)))[1].any()


@pytest.mark.parametrize("form", ["dense", "sparse", "distances", "graph"])
def test_gaussians_five_deviations_apart_are_found_and_separate_and_noise_is_not(form):
    X, labels = gaussians()
    graph = graph_of(X, form)
    codes = clustered(graph)
    assert adjusted_rand_score(labels, codes) > 0.85
    depths, separate = finish(separations(graph, codes))
    assert separate.tolist() == [True] * 5
    assert ((depths > 0.4) & (depths < 0.9)).all()

    graph = graph_of(noise(), form)
    assert finish(separations(graph, clustered(graph)))[1].mean() < 0.15


def test_nearly_no_cluster_of_noise_is_separate():
    found = []
    for draw in ("normal", "uniform"):
        for width in (2, 5, 50):
            graph = graph_of(noise(draw, (500, width)))
            found += [finish(separations(graph, clustered(graph, resolution)))[1] for resolution in (0.4, 1, 3)]
    assert np.concatenate(found).mean() < 0.02


def test_the_halves_of_a_gaussian_are_slices_and_one_cluster_is_not_separate():
    X, labels = gaussians((300, 300))
    graph = graph_of(X)
    halved = np.where((labels == 0) & (X[:, 5] > 0), 2, labels)
    assert finish(separations(graph, halved))[1].tolist() == [False, True, False]
    assert [each.tolist() for each in finish(separations(graph, labels * 0))] == [[0], [False]]


def test_neither_an_outlier_nor_a_curve_hides_a_valley():
    X, labels = gaussians((200, 200))
    X[0, 5] = 1e6
    assert finish(separations(graph_of(X), labels))[1].all()
    rings, labels = make_circles(1000, noise=0.08, factor=0.4, random_state=0)
    assert finish(separations(graph_of(rings), labels))[1].all()


def test_colours_depend_on_no_earlier_clustering_and_stay_with_their_rows_in_a_drag():
    def row_slots(graph, resolution):
        codes = finish(find_clusters(graph, resolution, 0))
        slots = finish(color_slots(graph, codes))
        assert len(set(slots)) == len(slots) == codes.max() + 1
        return slots[codes]

    X, resolutions = load_digits().data, np.geomspace(0.1, 3, 12)
    graph, other = graph_of(X), graph_of(X)
    upwards = [row_slots(graph, resolution) for resolution in resolutions]
    np.testing.assert_array_equal(upwards, [row_slots(other, resolution) for resolution in resolutions[::-1]][::-1])
    assert len(set(upwards[-1])) > len(set(upwards[0])) + 8
    assert np.mean(np.diff(upwards, axis=0) == 0) > 0.93


def test_separate_clusters_take_the_first_colours_in_order_of_size():
    X, labels = gaussians((60, 150, 100))
    graph = graph_of(X + 20 * labels[:, None])
    assert finish(color_slots(graph, np.array([2, 0, 1])[labels])).tolist() == [0, 1, 2]


def test_importing_the_analyses_is_light():
    imports = ", ".join(f"embedding_widget._analysis.{name}" for name in ("audit", "clusters", "explain", "placing"))
    check = f"import sys, {imports}; assert not {{'numba', 'sklearn', 'scipy'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
