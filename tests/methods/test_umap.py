"""UMAP's numbers against the plain formulas."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.manifold import trustworthiness
from support.solvers import blobs, directed, engine_for, fit, fuzzy_row, nearest, purity, weighted_offsets

from embedding_widget._methods.settings import Settings
from embedding_widget._methods.umap.descent import UMAPLayout
from embedding_widget._methods.umap.forces import curve


@pytest.mark.parametrize("n_neighbors", [3, 15, 40])
@pytest.mark.parametrize(("metric", "in_scipy"), [("euclidean", "euclidean"), ("manhattan", "cityblock")])
def test_the_graph_is_the_fuzzy_union(n_neighbors, metric, in_scipy):
    data, _ = blobs(200)
    v = directed(data, n_neighbors - 1, lambda row: fuzzy_row(row, n_neighbors), in_scipy)
    found = engine_for(data, method="umap", n_neighbors=n_neighbors, metric=metric).graph().toarray()
    np.testing.assert_array_equal(found, found.T)
    np.testing.assert_allclose(found, v + v.T - v * v.T, atol=5e-4)
    assert found.max() == 1


def test_rho_skips_copies_and_missing_neighbours_weigh_nothing():
    with_copy = np.array([0, 1, 1.2, 1.5, 2, 2.5, 3, 4, 5])
    rows = [with_copy, np.zeros(9), np.where(with_copy < 2.2, with_copy, np.inf), np.full(9, np.inf)]
    weights, sigmas = UMAPLayout.calibrate(np.array(rows, np.float32), 9, Settings(n_neighbors=10))
    expected, sigma, _ = fuzzy_row(with_copy, 10)
    np.testing.assert_allclose(weights[0], expected, atol=1e-4)
    assert sigmas[0] == pytest.approx(sigma, rel=1e-3)
    np.testing.assert_array_equal(weights[1], 1)
    np.testing.assert_allclose(weights[2], np.pad(fuzzy_row(with_copy[:5], 10)[0], (0, 4)), atol=1e-4)
    np.testing.assert_array_equal(weights[3], 0)


@pytest.mark.parametrize(
    ("min_dist", "spread", "expected"),
    [(0.1, 1, (1.577, 0.895)), (0, 1, (1.933, 0.790)), (0.5, 1, (0.583, 1.334)), (0.2, 2, (1.577 / 2**1.79, 0.895))],
)
def test_a_and_b_are_umap_learns(min_dist, spread, expected):
    assert curve(min_dist, spread) == pytest.approx(expected, abs=1e-3)


def test_the_map_is_a_minimum_of_the_cross_entropy_that_it_reports():
    data, _ = blobs(600, gap=3)
    engine = fit(data, method="umap")
    v, (a, b) = engine.graph().toarray().astype(np.float64), curve(0.1, 1)
    non_edges = 5 * v.sum(axis=1, keepdims=True) / len(v)

    def cross_entropy(positions):
        squared = cdist(positions, positions, "sqeuclidean")
        return (v * np.log1p(a * squared**b) + non_edges * np.log1p(1 / (a * (squared + 1e-3) ** b))).sum() / v.sum()

    positions = engine.positions()
    assert engine.loss() == pytest.approx(cross_entropy(positions), rel=0.03)
    assert cross_entropy(positions) < min(cross_entropy(positions * 0.8), cross_entropy(positions * 1.25))

    squared = cdist(positions, positions, "sqeuclidean") + 1e-12
    pull = weighted_offsets(v * a * squared ** (b - 1) / (1 + a * squared**b), positions)
    push = weighted_offsets(non_edges / ((squared + 0.01) * (1 + a * squared**b)), positions)
    assert np.linalg.norm(pull - push) < 0.35 * np.linalg.norm(pull)


def test_digits_separate():
    data, labels = load_digits(return_X_y=True)
    positions = fit(data, method="umap").positions()
    assert purity(positions, labels) > 0.975
    assert trustworthiness(data, positions) > 0.985


def test_min_dist_spaces_the_points_and_spread_scales_the_map():
    data, _ = blobs(300)

    def spacing(**settings):
        positions = fit(data, method="umap", **settings).positions()
        return np.median(np.linalg.norm(positions - positions[nearest(positions, 1)[:, 0]], axis=1))

    usual = spacing()
    assert spacing(min_dist=0) < usual < spacing(min_dist=0.8) / 2
    assert spacing(min_dist=1, spread=10) == pytest.approx(10 * usual, rel=0.25)
    assert spacing(min_dist=0.01, spread=0.1) == pytest.approx(usual / 10, rel=0.25)
