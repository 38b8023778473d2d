"""Maps of other than two dimensions."""

import pickle

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.manifold import trustworthiness
from sklearn.manifold._t_sne import _joint_probabilities, _kl_divergence
from sklearn.neighbors import KNeighborsClassifier
from support.searching import clusters

from embedding_widget import TSNE, UMAP
from embedding_widget._methods.graph.edges import Graph
from embedding_widget._methods.settings import Settings
from embedding_widget._methods.tsne import tree
from embedding_widget._methods.umap import any_dimension, forces

DATA, LABELS = clusters(400, 8)
SHAPES = [(TSNE, 1), (TSNE, 3), (UMAP, 1), (UMAP, 5), (UMAP, 17), (UMAP, 100)]


@pytest.mark.parametrize(("kind", "dimensions"), SHAPES)
def test_a_map_keeps_neighbours_and_places_new_rows_whatever_their_batch(kind, dimensions):
    model = kind(n_components=dimensions).fit(DATA[:300])
    fitted, placed = model.embedding_, model.transform(DATA[300:])
    assert (fitted.shape, placed.shape) == ((300, dimensions), (100, dimensions))
    assert fitted.dtype == placed.dtype == np.float32
    assert trustworthiness(DATA, np.vstack([fitted, placed])) > (0.9 if dimensions == 1 else 0.96)
    assert KNeighborsClassifier(5).fit(fitted, LABELS[:300]).score(placed, LABELS[300:]) > 0.95
    model = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(model.transform(DATA[:299:-1])[::-1], placed)
    np.testing.assert_array_equal(model.transform(DATA[317:318]), placed[17:18])
    np.testing.assert_array_equal(model.transform(DATA[:300]), fitted)
    assert len(model.get_feature_names_out()) == dimensions


@pytest.mark.parametrize(("kind", "dimensions"), [(TSNE, 1), (TSNE, 3), (UMAP, 1), (UMAP, 12)])
@pytest.mark.parametrize("start", ["random", "spectral", "array", "distances"])
def test_every_start(kind, dimensions, start):
    data = DATA[:200]
    options = {
        "array": {"init": np.random.default_rng(0).random((200, dimensions))},
        "distances": {"metric": "precomputed"},
    }.get(start, {"init": start})
    fitted = kind(n_components=dimensions, **options).fit_transform(pdist(data) if start == "distances" else data)
    assert trustworthiness(data, fitted) > (0.85 if dimensions == 1 else 0.95)
    assert fitted.std(axis=0).min() > 0.05


@pytest.mark.filterwarnings("ignore:.*is too large for")
@pytest.mark.parametrize(("kind", "dimensions"), [(TSNE, 1), (TSNE, 3), (UMAP, 1), (UMAP, 100)])
@pytest.mark.parametrize("start", ["pca", "spectral"])
@pytest.mark.parametrize(
    "data", [DATA[:3], DATA[:40, :1], np.repeat(DATA[:4], 20, axis=0)], ids=["3", "line", "copies"]
)
def test_more_dimensions_than_the_data_has(kind, dimensions, start, data):
    model = kind(n_components=dimensions, init=start).fit(data)
    assert model.embedding_.shape == (len(data), dimensions)
    assert np.isfinite(model.embedding_).all()
    assert np.isfinite(model.transform(data + 0.1)).all()


@pytest.mark.parametrize("model", [TSNE(3, max_iter=12, perplexity=5), UMAP(n_components=5, n_epochs=8)])
def test_a_seed_gives_one_map_on_any_number_of_threads(model):
    data = clusters(3100, 4)[0]
    np.testing.assert_array_equal(*(model.set_params(n_jobs=jobs).fit_transform(data) for jobs in (1, 3)))


@pytest.mark.parametrize("dimensions", [1, 3])
def test_kl_divergence_is_scikit_learns_and_at_a_minimum(dimensions):
    data = DATA[:80]  # few enough rows for P to be complete
    tsne = TSNE(dimensions, perplexity=26.3).fit(data)
    joint = _joint_probabilities(squareform(pdist(data, "sqeuclidean")).astype(np.float32), 26.3, 0)

    def divergence(positions):
        return _kl_divergence(positions.astype(np.float64).ravel(), joint, max(dimensions - 1, 1), 80, dimensions)[0]

    assert tsne.kl_divergence_ == pytest.approx(divergence(tsne.embedding_), rel=0.02, abs=0.002)
    jolts = np.random.default_rng(0).normal(0, 0.1, (10, 80, dimensions))
    assert min(divergence(tsne.embedding_ + jolt) for jolt in jolts) > divergence(tsne.embedding_)


@pytest.mark.parametrize("dimensions", [1, 3])
@pytest.mark.parametrize("scale", [1e-4, 0.3, 10])
def test_the_tree_gives_the_sums_over_all_pairs(dimensions, scale):
    n, freedom = 1501, max(dimensions - 1, 1)
    points = np.zeros((n, 3), np.float32)
    points[:, :dimensions] = scale * clusters(n, 3)[0][:, :dimensions]
    t = 1 / (1 + cdist(points, points, "sqeuclidean") / freedom)
    w = t ** ((freedom + 1) / 2) - np.eye(n)
    expected = (w * t).sum(axis=1)[:, None] * points - (w * t) @ points
    push, nearness = np.empty_like(points), np.empty(n, np.float32)
    tree.repel(0, -(-n // 16), tree.build_tree(points, dimensions), push, nearness)
    assert np.linalg.norm(push - expected) < 0.02 * np.linalg.norm(expected)
    assert nearness.sum() == pytest.approx(w.sum(), rel=0.003)


@pytest.mark.parametrize("dimensions", [1, 5, 40])
def test_umaps_loss_is_the_cross_entropy(dimensions):
    graph = UMAP(n_epochs=1).fit(DATA).graph_
    points = np.random.default_rng(0).normal(0, 4 / dimensions**0.5, (len(DATA), dimensions)).astype(np.float32)
    a, b = forces.curve(0.1, 1.0)
    odds, weights = a * (cdist(points, points, "sqeuclidean") + 1e-3) ** b, graph.toarray()
    expected = (weights * np.log1p(odds)).sum() + 5 * weights.sum(axis=1) @ np.log1p(1 / odds).mean(axis=1)
    layout = any_dimension.AnyDimensionLayout(points, Graph.from_csr(graph), Settings(dimensions=dimensions))
    assert layout.loss() == pytest.approx(expected / weights.sum(), rel=0.04)
