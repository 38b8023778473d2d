"""Limits, neighbourhoods and new rows."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier
from support.solvers import blobs, check, dataset_of, fit, fuzzy_row, gaussian_row, nearest, neighborhood

from embedding_widget._methods.limits import Limits
from embedding_widget._methods.registry import METHODS
from embedding_widget._methods.settings import PARAMETERS, Settings
from embedding_widget._numeric.work import finish

DATA, _ = blobs(300)
TSNE, UMAP = METHODS["tsne"].recipe, METHODS["umap"].recipe


def track(limits, recipe):
    return limits.narrow(recipe, PARAMETERS[recipe.parameter].slider)[:2]


def test_parameters_are_clamped_to_the_rows_with_a_notice():
    engine, dataset = fit(DATA[:13]), dataset_of(DATA[:13])
    assert check(dataset, Settings()) == ["perplexity 30 is too large for 13 rows; using 6."]
    assert check(dataset, Settings("umap")) == ["n_neighbors 15 is too large for 13 rows; using 13."]
    assert check(dataset, Settings(perplexity=6)) == check(dataset, Settings("pca")) == []
    assert (track(dataset.limits, TSNE), track(dataset.limits, UMAP)) == ((2, 6), (2, 13))
    np.testing.assert_array_equal(engine.positions(), fit(DATA[:13], perplexity=6).positions())
    engine.update(Settings(perplexity=50))
    assert engine.converged


def test_a_million_rows_pass_by_default_and_too_many_pairs_are_refused_with_the_remedy():
    limits = Limits(1_000_000, 999_999)
    assert limits.check(TSNE, Settings()) == limits.check(UMAP, Settings("umap")) == []
    assert limits.check(TSNE, Settings(perplexity=66)) == []
    assert track(limits, TSNE) == (2, 66)
    with pytest.raises(ValueError, match=r"GB of memory.*lower perplexity to 66 or less"):
        limits.check(TSNE, Settings(perplexity=67))
    with pytest.raises(ValueError, match="lower n_neighbors to 201 or less"):
        limits.check(UMAP, Settings("umap", n_neighbors=202))
    with pytest.raises(ValueError, match="Fit a sample"):
        Limits(20_000_000, 19_999_999).check(UMAP, Settings("umap", n_neighbors=5))


@pytest.mark.parametrize(
    ("metric", "refused", "cause"),
    [
        ("euclidean", Settings(metric="precomputed"), "are features"),
        ("precomputed", Settings(), "are precomputed distances"),
        ("precomputed", Settings("pca", metric="precomputed"), "PCA needs features"),
    ],
)
def test_an_impossible_change_is_refused(metric, refused, cause):
    data = pdist(DATA[:60]) if metric == "precomputed" else DATA[:60]
    with pytest.raises(ValueError, match=cause):
        check(dataset_of(data, metric), refused)


@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
def test_a_neighborhood_follows_the_formulas_in_the_datas_units(scale):
    data = DATA.astype(np.float64) * scale
    dataset, distances = dataset_of(data), cdist(data[[7]], data)[0]
    rows = np.argsort(distances)[1:]

    found = neighborhood(dataset, 7, Settings(perplexity=10))
    weights, sigma = gaussian_row(distances[rows[:30]], 10)
    np.testing.assert_array_equal(found.rows, rows[:30])
    np.testing.assert_allclose(found.distances, distances[rows[:30]], rtol=1e-5)
    np.testing.assert_allclose(found.weights, weights, atol=2e-5)
    assert (found.sigma / sigma, found.rho) == (pytest.approx(1, rel=1e-4), None)

    found = neighborhood(dataset, 7, Settings("umap"))
    weights, sigma, rho = fuzzy_row(distances[rows[:14]], 15)
    np.testing.assert_allclose(found.weights, weights, atol=1e-4)
    np.testing.assert_allclose([found.sigma, found.rho], [sigma, rho], rtol=1e-4)

    with pytest.raises(ValueError, match="PCA"):
        neighborhood(dataset, 7, Settings("pca"))


def test_true_neighbors_are_input_rows():
    np.testing.assert_array_equal(finish(dataset_of(DATA).neighborhoods(7, Settings("pca"))).rows, nearest(DATA, 7))


@pytest.mark.parametrize("method", ["tsne", "umap"])
def test_new_rows_land_among_their_kind_whatever_their_batch(method):
    data, labels = load_digits(return_X_y=True)
    engine, new = fit(data[::2], method=method), data[1::2]
    before, placed = engine.positions(), engine.place(new)
    assert KNeighborsClassifier().fit(before, labels[::2]).score(placed, labels[1::2]) > 0.96
    assert cdist(placed, before).min(axis=1).max() < 0.05 * np.ptp(before)

    np.testing.assert_array_equal(engine.place(new[::-1])[::-1], placed)
    np.testing.assert_array_equal(engine.place(new[5:6]), placed[5:6])
    np.testing.assert_array_equal(engine.place(sparse.csr_array(new[:9])), placed[:9])
    np.testing.assert_array_equal(engine.place(data[::2]), before)
    assert np.isfinite(engine.place(new[:3] * 1e9)).all()
    np.testing.assert_array_equal(engine.positions(), before)

    engine.update(Settings(method, metric="cosine"))
    with pytest.raises(ValueError, match="converged"):
        engine.place(new)
