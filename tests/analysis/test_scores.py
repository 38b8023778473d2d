import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from scipy.stats import spearmanr, zscore
from sklearn.manifold import trustworthiness
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors, kneighbors_graph

from embedding_widget import score
from embedding_widget._analysis import scores
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.matrix import Matrix

RNG = np.random.default_rng(0)
# One full column keeps cosine distances from tying at 1, where scikit-learn's order depends on the processor.
FILLED = np.r_[1, np.full(11, 0.7)]
X = (RNG.normal(size=(300, 12)) * np.linspace(3, 1, 12) * (RNG.random((300, 12)) < FILLED)).astype(np.float32)
Y = X[:, :2] + RNG.normal(size=(300, 2))
LABELS = np.array(["a", "b", "c"])[np.digitize(X[:, 0], [-1, 1])]


def expected(distances):
    square = squareform(distances)
    true = NearestNeighbors(n_neighbors=10, metric="precomputed").fit(square).kneighbors()[1]
    shown = NearestNeighbors(n_neighbors=10).fit(Y).kneighbors()[1]
    return {
        "knn_recall": np.mean([len(set(a) & set(b)) / 10 for a, b in zip(true, shown, strict=True)]),
        "trustworthiness": trustworthiness(square, Y, n_neighbors=10, metric="precomputed"),
        "distance_spearman": spearmanr(distances, pdist(Y))[0],
    }


@pytest.mark.parametrize(
    "data", [X, sparse.coo_array(X), pd.DataFrame(X), X.astype(float) * 1e30, X.astype(float) + 1.7e9]
)
def test_equals_scikit_learn_and_scipy(data, monkeypatch):
    monkeypatch.setattr(scores, "_ROW_BLOCK", 70)
    accuracy = np.mean(KNeighborsClassifier(10).fit(Y, LABELS).predict(None) == LABELS)
    assert score(data, Y, LABELS) == pytest.approx(expected(pdist(X)) | {"knn_accuracy": accuracy}, abs=1e-5)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "manhattan"])
def test_a_sweep_is_scored_under_the_widgets_metric(metric, standardize, form):
    exact = X.astype(float)  # an older scipy would keep to float32
    distances = pdist(zscore(exact) if standardize else exact, metric.replace("manhattan", "cityblock"))
    found = scores.score_map(Matrix.from_array(form(X)), Y, Settings(metric=metric, standardize=standardize))
    assert found == pytest.approx(expected(distances), abs=1e-5)


def test_precomputed_distances():
    settings, right = Settings(metric="precomputed"), expected(pdist(X))
    assert scores.score_map(Matrix.from_distances(pdist(X)), Y, settings) == pytest.approx(right, abs=1e-5)
    of_graph = scores.score_map(Matrix.from_distances(kneighbors_graph(X, 15, mode="distance")), Y, settings)
    assert of_graph["knn_recall"] == pytest.approx(right["knn_recall"])
    assert 0.5 < of_graph["trustworthiness"] < 1


def test_a_sample_is_near_the_whole(monkeypatch):
    monkeypatch.setattr(scores, "QUERIES", ((np.inf, 150),))
    assert score(X, Y) == pytest.approx(expected(pdist(X)), abs=0.04)


@pytest.mark.parametrize("points", [Y, Y[:3], np.repeat(Y[:20], 15, axis=0)], ids=["many", "three", "copies"])
def test_a_perfect_map_scores_one(points):
    points = points.astype(np.float32)
    assert list(score(points, points).values()) == pytest.approx([1, 1, 1], abs=1e-3)


def test_rows_off_the_map_are_left_out():
    gap = np.arange(300)[:, None] == 5
    found = score(np.where(gap, np.nan, X), np.where(gap, np.nan, Y), LABELS)
    assert found == score(*(np.delete(each, 5, axis=0) for each in (X, Y, LABELS)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, Y[:10]), "300 rows.*10"),
        ((X, Y, LABELS[:10]), "10.*300"),
        ((X, Y[:, 0]), "shape"),
        ((X * np.nan, Y), "NaN"),
        ((pd.DataFrame({"x": X[:, 0], "name": LABELS}), Y), "'name' holds text"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        score(*arguments)
