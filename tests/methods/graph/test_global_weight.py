"""The global term: its formula, what it does for a map, and the promises of a run under it."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from sklearn.neighbors import kneighbors_graph
from support.solvers import blobs, converge, dataset_of, engine_for, fit, purity, recall, run_to

from embedding_widget import TSNE, UMAP
from embedding_widget._methods.graph.coarsening import coarsen
from embedding_widget._methods.graph.stress import measure_stress, stress_term
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.jit.compiler import leaf
from embedding_widget._numeric.work import finish

both_methods = pytest.mark.parametrize("method", ["tsne", "umap"])


def on_a_line(n, width=10):
    """Five clusters with no edge between them, whose gaps are alternately narrow and wide."""
    labels = np.arange(n) % 5
    data = np.random.default_rng(0).standard_normal((n, width)).astype(np.float32)
    data[:, 0] += np.float32([0, 12, 72, 84, 144])[labels]
    data[:, 1] += 40
    return data, labels


DATA, LABELS = on_a_line(500)


def correlation(distances, positions):
    return spearmanr(distances, pdist(positions))[0]


def gap_ratio(positions, labels=LABELS):
    """It is 5 in the data."""
    gaps = np.linalg.norm(np.diff([positions[labels == each].mean(axis=0) for each in range(5)], axis=0), axis=1)
    return gaps[1::2].mean() / gaps[::2].mean()


def coarsening_of(data):
    index = dataset_of(data).space(Settings())
    lists = finish(index.search(10))
    coarsening = finish(coarsen(index, lists, 10, Settings()))
    shares = np.zeros((len(coarsening.cells), len(coarsening.sizes)))
    np.add.at(shares, (np.arange(len(shares))[:, None], coarsening.cells), coarsening.shares)
    return coarsening, shares[coarsening.patch_of_point], data[lists.order]


def test_a_loose_group_is_not_taken_for_the_middle_of_the_data():
    rng = np.random.default_rng(0)
    # All rows have length 1, so the noise is as far from each tight group as they are from each other.
    data = np.repeat(20 * np.eye(8, 60, -2), 200, axis=0) + rng.normal(size=(1600, 60))
    coarsening, shares, points = coarsening_of(data / np.linalg.norm(data, axis=1, keepdims=True))
    is_loose = np.linalg.norm(shares.T @ points / shares.sum(axis=0)[:, None], axis=1) < 0.6
    to_tight = coarsening.distances[:, ~is_loose]
    assert np.median(to_tight[is_loose]) > 0.9 * np.median(to_tight[~is_loose])


def test_cells_have_the_sizes_and_the_distances_of_their_members():
    coarsening, shares, points = coarsening_of(on_a_line(5000)[0])
    assert_allclose(shares.sum(axis=1), 1, rtol=1e-5)
    assert_allclose(coarsening.sizes, shares.mean(axis=0), rtol=1e-4)
    means = shares.T @ points / shares.sum(axis=0)[:, None]
    # This is the mean squared distance between the members of two cells, less that within a usual cell.
    members, of_means = shares / shares.sum(axis=0), cdist(means, means, "sqeuclidean")
    squares = members.T @ cdist(points, points, "sqeuclidean") @ members
    apart = np.sqrt((squares - coarsening.sizes @ np.diag(squares)).clip(of_means / 4, 4 * of_means))
    assert_allclose(coarsening.distances, apart / np.sqrt(coarsening.sizes @ apart**2 @ coarsening.sizes), atol=1e-4)


@pytest.mark.parametrize("dimensions", [1, 2, 5])
def test_the_forces_are_the_gradient_of_the_stress(dimensions):
    coarsening, shares, _ = coarsening_of(blobs(120)[0])
    pairs, wanted = np.outer(coarsening.sizes, coarsening.sizes), coarsening.distances.astype(np.float64)

    def stress(positions):
        means = shares.T @ positions / shares.sum(axis=0)[:, None]
        apart = cdist(means, means)
        return 1 - np.sum(pairs * apart * wanted) ** 2 / (np.sum(pairs * apart**2) * np.sum(pairs * wanted**2))

    positions = np.random.default_rng(1).normal(3, 1, (120, dimensions)).astype(np.float32)
    term = stress_term(coarsening, dimensions, 7.0, 0.0)
    leaf(measure_stress.py_func)(term, positions)
    steps = 1e-6 * np.eye(positions.size).reshape(-1, *positions.shape)
    downhill = 7 * 120 * np.array([stress(positions - step) - stress(positions + step) for step in steps]) / 2e-6
    assert term.totals[0] == pytest.approx(7 * stress(positions), rel=1e-4)
    assert_allclose(term.forces[term.patch_of_point].ravel(), downhill, atol=2e-3 * np.abs(downhill).max())


@both_methods
@pytest.mark.parametrize("n", [500, 4000])
def test_gaps_come_true_along_the_slider_and_neighbours_stay(method, n):
    data, labels = on_a_line(n)
    maps = [fit(data, method=method, global_weight=weight).positions() for weight in (0, 0.4, 0.7, 1)]
    ratios = [gap_ratio(each, labels) for each in maps]
    assert ratios == sorted(ratios)
    assert ratios[0] < 2
    assert ratios[-1] == pytest.approx(5, rel=0.2)
    assert recall(data, maps[1]) > recall(data, maps[0]) - 0.015
    assert purity(maps[-1], labels) == 1


# Each cluster has a window of columns, so that the further apart two are, the fewer they share.
WINDOWS = np.abs(np.arange(220) - np.array([60, 72, 102, 114, 160])[LABELS, None]) < 60
SETS = WINDOWS ^ (np.random.default_rng(0).random(WINDOWS.shape) < 0.02)


@pytest.mark.parametrize(
    ("data", "metric", "distances"),
    [
        *[(DATA, name, pdist(DATA, name)) for name in ("cosine", "correlation")],
        *[(SETS, name, pdist(SETS, name)) for name in ("jaccard", "hamming")],
        (SETS, "hellinger", pdist(SETS, "cosine")),
        (sparse.csr_array(DATA), "euclidean", pdist(DATA)),
        (sparse.csr_array(DATA), "manhattan", pdist(DATA, "cityblock")),
        (pdist(DATA), "precomputed", pdist(DATA)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_metric_gains(data, metric, distances):
    plain, pulled = (fit(data, method="umap", metric=metric, init="random", global_weight=each) for each in (0, 0.9))
    assert correlation(distances, pulled.positions()) > max(0.85, correlation(distances, plain.positions()) + 0.05)


def test_a_graph_of_distances_is_measured_along_its_paths():
    strip = np.random.default_rng(0).random((800, 2)) * [12, 1]
    graph = kneighbors_graph(strip, 14, mode="distance")
    solver = fit(graph, method="umap", metric="precomputed", global_weight=0.9)
    assert correlation(pdist(strip), solver.positions()) > 0.99


@pytest.mark.parametrize(
    "model", [TSNE(1), TSNE(2), TSNE(3), UMAP(n_components=1), UMAP(), UMAP(n_components=20)], ids=repr
)
def test_estimators_in_any_dimensions_and_their_new_rows(model):
    model = pickle.loads(pickle.dumps(model.set_params(global_weight=1).fit(DATA[:400])))
    assert gap_ratio(model.embedding_, LABELS[:400]) == pytest.approx(5, rel=0.25)
    assert_array_equal(LABELS[cdist(model.transform(DATA[400:]), model.embedding_).argmin(axis=1)], LABELS[400:])


@both_methods
def test_threads_batches_and_a_rest_change_nothing(method):
    data, settings = blobs(3500)[0], {"method": method, "global_weight": 0.6, "max_iterations": 60}
    other = engine_for(data, n_jobs=3, **settings)
    run_to(other, 25).release()
    assert_array_equal(converge(other).positions(), fit(data, n_jobs=1, **settings).positions())


@both_methods
@pytest.mark.parametrize(("before", "after"), [(0, 0.8), (1, 0.3), (0.8, 0)])
def test_a_scrubbed_map_ends_like_a_fresh_one(method, before, after):
    scrubbed, fresh = (fit(DATA, method=method, global_weight=weight) for weight in (before, after))
    scrubbed.update(Settings(method, global_weight=after))
    assert not scrubbed.converged
    assert converge(scrubbed).loss() == pytest.approx(fresh.loss(), rel=0.04)
    assert gap_ratio(scrubbed.positions()) == pytest.approx(gap_ratio(fresh.positions()), abs=0.5)


@both_methods
def test_the_map_answers_during_a_drag(method):
    solver = fit(DATA, method=method)
    before = gap_ratio(solver.positions())
    for weight in np.linspace(0.1, 1, 10):
        solver.update(Settings(method, global_weight=weight))
        run_to(solver, solver.iteration + 10)
    assert gap_ratio(solver.positions()) > 1.5 * before


@both_methods
def test_a_wild_row_does_not_decide_the_scale(method):
    positions = fit(np.vstack([DATA, np.full(10, 1e9)]), method=method, global_weight=1).positions()
    assert gap_ratio(positions[:-1]) == pytest.approx(5, rel=0.2)


@both_methods
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("data", "options"),
    [
        (DATA[:3], {}),
        (DATA[:12], {}),
        (np.eye(40), {}),
        (np.eye(40), {"metric": "jaccard"}),
        (DATA[:2].repeat(20, axis=0), {}),
        (np.arange(1.0, 31)[:, None], {"metric": "cosine"}),
        (DATA * 1e-30, {"n_neighbors": 2, "perplexity": 1}),
    ],
)
def test_degenerate_data_gives_a_map(method, data, options):
    positions = fit(data, method=method, global_weight=1, **options).positions()
    assert np.ptp(positions) < 1e6
