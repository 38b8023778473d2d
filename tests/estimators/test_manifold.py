import _thread
import pickle
import signal
import threading

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.manifold import trustworthiness
from sklearn.manifold._t_sne import _joint_probabilities, _kl_divergence
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from support.searching import clusters

from embedding_widget import PCA, TSNE, UMAP, EmbeddingWidget
from embedding_widget._methods.graph.solver import GraphSolver

DATA, LABELS = clusters(300, 8)
BOTH = pytest.mark.parametrize("kind", [TSNE, UMAP])


def accuracy(fitted, labels, placed=None, true=None):
    model = KNeighborsClassifier(5).fit(fitted, labels)
    return model.score(fitted, labels) if placed is None else model.score(placed, true)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (TSNE, {}),
        (TSNE, {"global_weight": 0.4}),
        (UMAP, {"global_weight": 0.7}),
        (TSNE, {"perplexity": 12, "exaggeration": 2, "metric": "cosine", "init": "random", "random_state": 5}),
        (UMAP, {}),
        (UMAP, {"n_neighbors": 8, "min_dist": 0.4, "pca_components": 4, "init": "spectral", "standardize": True}),
        (PCA, {}),
        (PCA, {"standardize": True}),
    ],
)
def test_the_widget_gives_the_same_coordinates(kind, options):
    widget = EmbeddingWidget(DATA, method=kind.__name__.lower(), **{"global_weight": 0} | options)
    try:
        np.testing.assert_array_equal(kind(n_components=2, **options).fit_transform(DATA), widget.wait(120).embedding)
    finally:
        widget.close()


@pytest.mark.parametrize(
    ("estimator", "iterations"),
    [
        (TSNE(n_components=2, perplexity=40, learning_rate="auto", init="pca", max_iter=1000, random_state=0), 1000),
        (TSNE(learning_rate=50, max_iter=300, early_exaggeration=4, metric="l1", random_state=None, n_jobs=None), 300),
        (UMAP(n_neighbors=30, min_dist=0.0, metric="cosine", n_epochs=300, random_state=42), 300),
        (UMAP(spread=2, min_dist=1.5, n_epochs=100, random_state=np.random.RandomState(0)), 100),
    ],
)
def test_the_common_calls(estimator, iterations):
    assert trustworthiness(DATA, estimator.fit_transform(DATA)) > 0.93
    # For t-SNE the number is a cap, and these rows need about 500.
    assert estimator.n_iter_ == iterations if iterations < 500 else 300 < estimator.n_iter_ < iterations


def test_auto_is_a_quarter_of_n_in_scikit_learns_units():
    options = {"early_exaggeration": 1, "max_iter": 20}
    np.testing.assert_array_equal(*(TSNE(learning_rate=rate, **options).fit_transform(DATA) for rate in ("auto", 75)))


def test_kl_divergence_is_scikit_learns():
    data = DATA[:80]  # few enough rows for P to be complete
    tsne = TSNE(perplexity=26.3).fit(data)
    joint = _joint_probabilities(squareform(pdist(data, "sqeuclidean")).astype(np.float32), 26.3, 0)
    expected = _kl_divergence(tsne.embedding_.astype(np.float64).ravel(), joint, 1, 80, 2)[0]
    assert tsne.kl_divergence_ == pytest.approx(expected, rel=0.02)


def test_the_graph_joins_the_nearest_rows():
    graph, nearest = UMAP(n_epochs=5).fit(DATA).graph_, kneighbors_graph(DATA, 14)
    np.testing.assert_array_equal(graph.toarray() > 0, (nearest + nearest.T).toarray() > 0)
    np.testing.assert_allclose(graph.max(axis=1).toarray(), 1, atol=1e-3)


def test_no_seed_gives_another_map_each_time():
    assert not np.array_equal(*(UMAP(n_epochs=5, random_state=None).fit_transform(DATA) for _ in range(2)))


@pytest.mark.parametrize(
    ("estimator", "cause"),
    [
        (TSNE(n_components=4), "n_components.*from 1 to 3"),
        (UMAP(n_components=101), "n_components.*from 1 to 100"),
        (TSNE(metric="canberra"), "canberra.*cosine"),
        (TSNE(init="recursive"), "init"),
        (TSNE(init=np.zeros((5, 2))), r"\(300, 2\)"),
        (TSNE(init=np.full((300, 2), np.nan)), "init contains NaN"),
        (TSNE(perplexity=-1), "perplexity"),
        (TSNE(perplexity=np.nan), "perplexity"),
        (TSNE(learning_rate="warn"), "learning_rate"),
        (TSNE(max_iter=0), "max_iter"),
        (UMAP(min_dist=2), "at most spread"),
        (UMAP(n_neighbors=1), "n_neighbors"),
        (UMAP(n_jobs=0), "n_jobs"),
        (UMAP(metric="precomputed"), "square"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_supported_says_so(estimator, cause):
    with pytest.raises(ValueError, match=cause):
        estimator.fit(DATA)


@BOTH
def test_clamping_warns(kind):
    with pytest.warns(UserWarning, match="too large for 10 rows"):
        assert np.isfinite(kind().fit_transform(DATA[:10])).all()


@BOTH
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_transform_places_new_rows_whatever_their_batch(kind, form):
    model = kind().fit(form(DATA[:200]))
    placed = model.transform(form(DATA[200:]))
    assert accuracy(model.embedding_, LABELS[:200], placed, LABELS[200:]) > 0.97
    model = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(model.transform(form(DATA[:199:-1]))[::-1], placed)
    np.testing.assert_array_equal(model.transform(DATA[217:218]), placed[17:18])


@BOTH
@pytest.mark.parametrize("form", [squareform, np.asarray])
def test_precomputed_distances(kind, form):
    model = kind(metric="precomputed").fit(form(pdist(DATA[:200])))
    placed = model.transform(cdist(DATA[200:], DATA[:200]))
    assert accuracy(model.embedding_, LABELS[:200], placed, LABELS[200:]) > 0.97
    with pytest.raises(ValueError, match="expecting 200"):
        model.transform(DATA)


@pytest.mark.parametrize("model", [TSNE(max_iter=30), TSNE(3, max_iter=30), UMAP(n_epochs=9), UMAP(15, 3, n_epochs=9)])
@pytest.mark.parametrize("as_graph", [False, True])
def test_a_new_row_without_edges_gets_nan_and_a_warning(model, as_graph):
    model.set_params(metric="precomputed").fit(pdist(DATA[:200]))
    distances = cdist(DATA[200:205], DATA[:200])
    expected = model.transform(distances)
    distances[1], expected[1] = 0 if as_graph else np.inf, np.nan
    with pytest.warns(UserWarning, match="1 of the 5 new rows have no edge"):
        placed = model.transform(sparse.csr_matrix(distances) if as_graph else distances)
    np.testing.assert_array_equal(placed, expected)


@BOTH
def test_a_new_row_that_shares_nothing_gets_nan(kind):
    model = kind(metric="cosine").fit(np.pad(np.abs(DATA[:100]), ((0, 0), (0, 1))))
    with pytest.warns(UserWarning, match="1 of the 2 new rows"):
        assert np.isnan(model.transform(np.eye(9)[[0, 8]])).tolist() == [[False, False], [True, True]]


@BOTH
def test_verbose_shows_a_bar_that_fills(kind, capsys):
    kind().fit(DATA[:100])
    assert capsys.readouterr() == ("", "")
    kind(verbose=True).fit(DATA[:100])
    assert "100%|" in capsys.readouterr().err


@pytest.fixture
def ctrl_c_raises():
    """A shell starts a background job with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@BOTH
@pytest.mark.usefixtures("ctrl_c_raises")
def test_ctrl_c_stops_a_fit_within_a_step(kind, monkeypatch):
    step, reached = GraphSolver.step, []

    def interrupted_step(engine, most):
        reached.append(engine.iteration)
        if engine.iteration == 5:
            assert threading.current_thread() is threading.main_thread()
            _thread.interrupt_main()
        step(engine)

    monkeypatch.setattr(GraphSolver, "step", interrupted_step)
    model = kind()
    with pytest.raises(KeyboardInterrupt):
        model.fit(DATA)
    assert reached[-1] == 5
    assert not hasattr(model, "embedding_")
