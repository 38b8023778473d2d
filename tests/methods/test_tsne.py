"""t-SNE's numbers against the O(n²) formulas and scikit-learn."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE
from sklearn.manifold._t_sne import _joint_probabilities, _kl_divergence
from support.solvers import (
    blobs,
    directed,
    engine_for,
    fit,
    gaussian_row,
    nearest,
    recall,
    relative_error,
    student,
    weighted_offsets,
)

from embedding_widget._methods.graph.edges import symmetrize
from embedding_widget._methods.settings import Settings
from embedding_widget._methods.tsne.descent import TSNELayout
from embedding_widget._methods.tsne.repulsion import preparation
from embedding_widget._methods.tsne.workspace import EXACT_ROWS, workspace
from embedding_widget._numeric.jit.task_graph import TaskGraph
from embedding_widget._numeric.work import finish


@pytest.mark.parametrize("perplexity", [1.5, 5, 30, 70.5])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_p_follows_the_formula(perplexity, metric):
    data, _ = blobs(250)
    conditional = directed(data, int(3 * perplexity), lambda row: gaussian_row(row, perplexity), metric)
    found = engine_for(data, perplexity=perplexity, metric=metric).graph().toarray()
    np.testing.assert_array_equal(found, found.T)
    assert relative_error(found, (conditional + conditional.T) / 500) < 1e-4


def test_p_on_all_rows_is_scikit_learns():
    data, _ = blobs(80)
    expected = _joint_probabilities(squareform(pdist(data, "sqeuclidean")), 30, 0)
    assert relative_error(engine_for(data).graph().toarray(), squareform(expected)) < 1e-4


def test_calibration_copes_with_any_scale_ties_and_missing_neighbours():
    plain = np.linspace(1, 2, 40)
    far_outlier = np.append(plain[:-1], 1e12)
    rows = [plain, plain * 1e-25, plain * 1e25, plain + 1000, far_outlier]
    odd = [np.where(plain < 1.5, 0, plain), np.zeros(40), np.where(plain < 1.1, plain, np.inf), np.full(40, np.inf)]
    distances = np.array(rows + odd, np.float32)
    weights, sigmas = TSNELayout.calibrate(distances, 40, Settings(perplexity=10))
    for row, found, sigma in zip(distances[: len(rows)], weights, sigmas, strict=False):
        expected, expected_sigma = gaussian_row(row.astype(np.float64), 10)
        np.testing.assert_allclose(found, expected, atol=2e-5)
        assert sigma == pytest.approx(expected_sigma, rel=1e-3)
    shared_by = np.array([[20], [40], [4], [0]])
    np.testing.assert_allclose(weights[len(rows) :], (np.arange(40) < shared_by) / shared_by.clip(1), atol=1e-5)
    assert np.isfinite(sigmas).all()


def layout_at(positions):
    """A layout with some P, and that P."""
    n = len(positions)
    weights = np.random.default_rng(1).uniform(0, 0.5, (n, 20)).astype(np.float32)
    indices = np.ascontiguousarray(nearest(blobs(n)[0], 20), np.uint32)
    graph = finish(symmetrize(indices, 20, lambda start, stop: weights[start:stop], 0.0, ""))
    p = np.zeros((n, n))
    np.put_along_axis(p, indices.astype(int), weights, axis=1)
    return TSNELayout(positions.astype(np.float32), graph, Settings()), (p + p.T) / (2 * p.sum()), 2 * p.sum()


@pytest.mark.parametrize(("n", "tolerance"), [(3 * 16 + 1, 1e-4), (EXACT_ROWS + 1, 5e-3)])
def test_gradient_and_kl_are_scikit_learns(n, tolerance):
    layout, p, mass = layout_at(5 * blobs(n, width=2, groups=2)[0])
    kl, gradient = _kl_divergence(layout.positions.ravel().astype(np.float64), squareform(p), 1, n, 2)
    pull, push, z = layout.forces()
    assert relative_error(4 * (pull / mass - push / z).ravel(), gradient) < tolerance
    assert layout.loss() == pytest.approx(kl, rel=tolerance / 5)


def hard_maps(n):
    cloud = blobs(n, width=2, groups=2)[0]
    yield from ((f"scale {scale:g}", cloud * scale) for scale in (1e-4, 1.4e-3, 3e-3, 0.1, 1, 3, 30))
    yield "line", cloud * [20, 0]
    yield "thin", cloud * [1e-3, 5]
    yield "outlier", np.vstack([cloud[1:] * 3, [300, -200]])


@pytest.mark.parametrize("positions", [pytest.param(each, id=name) for name, each in hard_maps(1600)])
def test_mesh_repulsion_is_within_a_percent_of_the_exact_sum(positions):
    layout, _, _ = layout_at(positions)
    w = student(layout.positions)
    _, push, z = layout.forces()
    assert relative_error(push, weighted_offsets(w**2, layout.positions)) < 0.01
    assert z == pytest.approx(w.sum(), rel=2e-3)


def test_a_pile_of_copies_pushes_the_rest_correctly_and_itself_hardly():
    copies, n = 800, 1600
    layout, _, _ = layout_at(np.where(np.arange(n)[:, None] < copies, 0, blobs(n, width=2, groups=2)[0] * 10))
    w = student(layout.positions)
    (_, push, z), exact = layout.forces(), weighted_offsets(w**2, layout.positions)
    assert relative_error(push[copies:], exact[copies:]) < 0.01
    assert z == pytest.approx(w.sum(), rel=2e-3)
    # The exact force between copies is zero, so the error is set against the strongest that a pair can feel.
    assert np.abs(push - exact)[:copies].max() / copies < 0.002 * 3**1.5 / 16


def test_a_crowded_map_gets_a_finer_grid_rather_than_a_quadratic_sum():
    cloud = 3 * blobs(20_000, width=2, groups=2)[0]
    evenly = np.random.default_rng(0).uniform(0, 500, cloud.shape)
    scales = []
    for positions in (evenly, np.vstack([cloud, [[500, 500]]])):
        space = workspace(positions.astype(np.float32), tasks=1)
        TaskGraph(preparation(space), space).run(space)
        scales.append(space.grid["scale"])
    assert scales[1] > 2 * scales[0]


def test_the_map_is_as_good_as_scikit_learns_and_reports_its_true_kl():
    data = load_digits().data[:500]
    ours, theirs = fit(data), TSNE(random_state=0, n_jobs=1).fit_transform(data)
    p = ours.graph().toarray()

    def kl(positions):
        w = student(positions)
        return np.sum(p[p > 0] * np.log(p[p > 0] / (w[p > 0] / w.sum())))

    assert ours.loss() == pytest.approx(kl(ours.positions()), rel=1e-3)
    assert ours.loss() < 1.02 * kl(theirs)
    assert recall(data, ours.positions()) > recall(data, theirs) - 0.01


def test_a_run_stops_once_more_iterations_would_gain_little():
    data = load_digits().data[:500]
    usual, patient, capped = fit(data), fit(data, patience=1000, max_iterations=3000), fit(data, max_iterations=150)
    assert capped.iteration == 150 < usual.iteration < 750 < 2000 < patient.iteration
    assert usual.loss() < 1.01 * patient.loss()
    assert np.ptp(usual.positions()) == pytest.approx(np.ptp(patient.positions()), rel=0.15)


def test_the_graph_is_the_same_from_any_number_of_threads():
    rng = np.random.default_rng(0)
    n, k = 10_000, 100
    indices = ((np.arange(n)[:, None] + rng.permutation(np.r_[-99:0, 1:100])[:k]) % n).astype(np.uint32)
    weights = (rng.uniform(0, 0.5, (n, k)) * (rng.random((n, k)) > 0.1)).astype(np.float32)
    one, three = (finish(symmetrize(indices, k, lambda a, b: weights[a:b], 0.0, "", n_jobs)) for n_jobs in (1, 3))
    np.testing.assert_array_equal(one.edges, three.edges)
    np.testing.assert_array_equal(one.offsets, three.offsets)
    directed = sparse.csr_matrix((weights.ravel(), indices.ravel(), np.arange(n + 1) * k))
    assert abs(three.to_csr(np.arange(n, dtype=np.uint32)) - directed - directed.T).max() < 1e-3


def test_the_learning_rate_is_in_scikit_learns_units():
    data, _ = blobs(240)
    auto, given = (fit(data, early_exaggeration=1, max_iterations=5, learning_rate=rate) for rate in (None, 60))
    assert auto.iteration == 5
    np.testing.assert_array_equal(auto.positions(), given.positions())
    assert not np.allclose(
        auto.positions(), fit(data, early_exaggeration=1, max_iterations=5, learning_rate=30).positions()
    )
