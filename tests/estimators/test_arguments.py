"""The arguments of scikit-learn and umap-learn: honoured, accepted or refused."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag
from scipy.optimize import brentq
from scipy.spatial.distance import pdist
from sklearn import decomposition, manifold
from sklearn.base import clone
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors
from support.searching import clusters

from embedding_widget import PCA, TSNE, UMAP

DATA = clusters(150, 6)[0]
DISTANCES, INDICES = NearestNeighbors(n_neighbors=15).fit(DATA).kneighbors(DATA)
CLASSES = np.random.default_rng(0).integers(3, size=len(DATA))  # nothing to do with the data


def quick(**options):
    return UMAP(**{"n_epochs": 30} | options)


def fuzzy_graph(connectivity=1.0, union_share=1.0):
    """umap-learn's formulas, on dense arrays."""
    directed = np.zeros((len(DATA), len(DATA)))
    for row, (others, distances) in enumerate(zip(INDICES[:, 1:], DISTANCES[:, 1:], strict=True)):
        gaps = np.maximum(distances - np.interp(connectivity, range(15), [0, *distances]), 0)
        sigma = brentq(lambda sigma, gaps: np.exp(-gaps / sigma).sum() - np.log2(15), 1e-6, 1e3, (gaps,))
        directed[row, others] = np.exp(-gaps / sigma)
    both = directed * directed.T
    return union_share * (directed + directed.T - both) + (1 - union_share) * both


@pytest.mark.parametrize(("ours", "theirs"), [(TSNE, manifold.TSNE), (PCA, decomposition.PCA)])
def test_scikit_learns_defaults_and_attributes(ours, theirs):
    theirs = theirs(2).fit(DATA[:40])
    model = ours(**theirs.get_params()).fit(DATA[:100])
    assert [name for name in vars(theirs) if name[0] != "_" and not hasattr(model, name)] == []


def test_positional_arguments_and_a_short_signature():
    assert (
        UMAP(7, 3, "cosine").get_params().items() >= {"n_neighbors": 7, "n_components": 3, "metric": "cosine"}.items()
    )
    assert TSNE(3).n_components == PCA(3).n_components == 3
    assert "low_memory" not in inspect.signature(UMAP).parameters
    for make in (
        lambda: TSNE(2, 30),
        lambda: UMAP(15, 2, "l2", None),
        lambda: PCA(2, True),
        lambda: UMAP(perplexity=3),
    ):
        with pytest.raises(TypeError, match="argument"):
            make()


def test_an_accepted_argument_changes_nothing_and_is_a_parameter_like_any_other():
    model = quick(low_memory=False, densmap=False, metric_kwds={}, precomputed_knn=(None, None, None), init="auto")
    model = pickle.loads(pickle.dumps(clone(model.set_params(unique=True, min_dist=0.2))))
    assert model.get_params().items() >= {"low_memory": False, "unique": True, "min_dist": 0.2}.items()
    assert "low_memory=False" in repr(model)
    assert "low_memory" in model._repr_html_()
    np.testing.assert_array_equal(model.fit_transform(DATA), quick(min_dist=0.2).fit_transform(DATA))
    with pytest.raises(ValueError, match="Invalid parameter 'angle'"):
        model.set_params(angle=0.5)


@pytest.mark.parametrize(
    ("model", "advice"),
    [
        (UMAP(densmap=True), "densmap=True.*umap-learn"),
        (UMAP().set_params(output_metric="haversine"), "output_metric"),
        (UMAP(umato=True), "umato=True.*umap-learn"),
        (UMAP(target_metric="l2"), "target_metric.*qcut"),
        (UMAP(transform_mode="graph"), "graph_"),
        (UMAP(disconnection_distance=0.5), "sparse matrix"),
        (UMAP(n_epochs=[10, 20]), "once for each"),
        (UMAP(metric=lambda a, b: 0), "pairwise_distances.*precomputed"),
        (UMAP(metric="minkowski", metric_kwds={"p": 3}), "pairwise_distances"),
        (TSNE(metric_params={"w": [1] * 6}), "metric_params.*precomputed"),
        (UMAP(a=1), "a and b"),
        (UMAP(target_weight=2), "target_weight"),
        (UMAP(precomputed_knn=(INDICES[:, :5], DISTANCES[:, :5])), "5 columns"),
        (UMAP(precomputed_knn=(INDICES[1:], DISTANCES[1:])), "each of the 150 rows"),
        (UMAP(precomputed_knn=(INDICES + 1, DISTANCES)), "from -1 to 149"),
        (TSNE(min_grad_norm=1e-3), "n_iter_without_progress"),
        (TSNE(n_iter=300), "max_iter"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_says_what_to_use(model, advice):
    with pytest.raises(ValueError, match=advice):
        clone(model).fit(DATA)


def test_an_absent_member_says_what_to_use():
    with pytest.raises(AttributeError, match=r"inverse_transform.*KNeighborsRegressor"):
        UMAP().inverse_transform(DATA)


@pytest.mark.parametrize("options", [{"n_neighbors": 2.5}, {"min_dist": "0"}, {"standardize": 1}, {"densmap": True}])
def test_a_value_of_the_wrong_kind_is_a_type_error(options):
    with pytest.raises(TypeError, match=next(iter(options))):
        UMAP(**options).fit(DATA)


@pytest.mark.filterwarnings("ignore:perplexity 0.5 is too small")
@pytest.mark.parametrize(
    "model",
    [
        TSNE(2.0, perplexity=0.5, exaggeration=200, max_iter=9),
        quick(min_dist=3, spread=3, random_state=True, n_jobs=9999),
    ],
)
def test_values_beyond_the_widgets_ranges(model):
    assert np.isfinite(model.fit_transform(DATA)).all()


@pytest.mark.parametrize(
    ("alias", "metric"),
    [
        ({"metric": "minkowski"}, "euclidean"),
        ({"metric": "minkowski", "metric_kwds": {"p": 1}}, "manhattan"),
        ({"metric": "taxicab"}, "manhattan"),
    ],
)
def test_metric_aliases(alias, metric):
    np.testing.assert_array_equal(quick(**alias).fit_transform(DATA), quick(metric=metric).fit_transform(DATA))


@pytest.mark.parametrize(("connectivity", "union_share"), [(0, 1), (0.5, 0.3), (2.5, 0)])
def test_the_graph_follows_its_formulas(connectivity, union_share):
    model = quick(local_connectivity=connectivity, set_op_mix_ratio=union_share).fit(DATA)
    np.testing.assert_allclose(model.graph_.toarray(), fuzzy_graph(connectivity, union_share), atol=1e-3)
    assert np.isfinite(model.embedding_).all()


@pytest.mark.parametrize("dimensions", [2, 3])
def test_repulsion_and_the_curve(dimensions):
    def fitted(**options):
        return quick(n_components=dimensions, n_epochs=100, **options).fit_transform(DATA)

    def edge_length(positions):
        return np.median(np.linalg.norm(positions[INDICES[:, 1]] - positions, axis=1))

    stronger = fitted(repulsion_strength=4)
    np.testing.assert_array_equal(stronger, fitted(negative_sample_rate=20))
    assert edge_length(stronger) > 1.3 * edge_length(fitted())
    np.testing.assert_array_equal(fitted(a=1, b=1), fitted(a=1, b=1, min_dist=0.9))
    assert edge_length(fitted(a=0.1, b=1)) > 2 * edge_length(fitted(a=1, b=1))


def test_precomputed_knn_takes_the_place_of_the_search():
    other = np.random.default_rng(0).normal(size=DATA.shape)
    model = quick(precomputed_knn=(INDICES, DISTANCES)).fit(other)
    np.testing.assert_allclose(model.graph_.toarray(), fuzzy_graph(), atol=1e-3)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).transform(other), model.embedding_)


def test_patience_and_the_learning_rate():
    hasty, patient = (TSNE(n_iter_without_progress=each, max_iter=2000).fit(DATA) for each in (5, 400))
    assert hasty.n_iter_ < 800 <= patient.n_iter_
    assert hasty.learning_rate_ == len(DATA) / 12 / 4
    assert TSNE(learning_rate=70, max_iter=1).fit(DATA).learning_rate_ == 70


@pytest.mark.parametrize("weight", [0, 0.5])
def test_labels_weaken_edges_as_in_umap_learn(weight):
    y = np.where(np.arange(len(DATA)) % 4 == 0, -1, CLASSES)
    unknown = (y[:, None] < 0) | (y < 0)
    expected = fuzzy_graph() * np.exp(-np.where(unknown, 1, (y[:, None] != y) * 2.5 / (1 - weight)))
    expected /= expected.max(axis=1, keepdims=True)
    named = pd.Series(y).map({0: "a", 1: "b", 2: "c"})
    for labels in (y, named, named.astype("string"), named.astype("category"), np.where(y < 0, np.nan, y)):
        graph = quick(target_weight=weight, n_epochs=1).fit(DATA, labels).graph_
        np.testing.assert_allclose(graph.toarray(), expected + expected.T - expected * expected.T, atol=2e-3)


@pytest.mark.parametrize("dimensions", [2, 4])
def test_labels_pull_their_classes_apart(dimensions):
    noise = np.random.default_rng(1).normal(size=DATA.shape)
    model = UMAP(n_components=dimensions, target_weight=1)
    assert silhouette_score(model.fit_transform(noise, CLASSES), CLASSES) > 0.5
    np.testing.assert_array_equal(model.fit_transform(noise), UMAP(n_components=dimensions).fit_transform(noise))


def test_labels_with_distances_and_with_copies():
    expected = quick(target_weight=0.5).fit(DATA, CLASSES).graph_.toarray()
    graph = quick(target_weight=0.5, metric="precomputed").fit(pdist(DATA), CLASSES).graph_
    np.testing.assert_allclose(graph.toarray(), expected, atol=2e-3)
    twice = quick(target_weight=0.5).fit_transform(np.vstack([DATA, DATA]), np.append(CLASSES, CLASSES[::-1]))
    assert np.isfinite(twice).all()


def test_labels_of_another_length_are_refused():
    with pytest.raises(ValueError, match="each of the 150 rows"):
        quick().fit(DATA, CLASSES[1:])


@pytest.mark.filterwarnings("error")
def test_classes_are_used_unless_the_weight_is_none():
    plain, supervised = quick().fit_transform(DATA), quick().fit_transform(DATA, CLASSES)
    assert not np.array_equal(supervised, plain)
    np.testing.assert_array_equal(supervised, quick(target_weight=0.5).fit_transform(DATA, CLASSES))
    np.testing.assert_array_equal(quick(target_weight=None).fit_transform(DATA, CLASSES), plain)


@pytest.mark.parametrize("y", [DATA[:, 0], np.arange(150) * 1000, np.eye(3)[CLASSES]], ids=["real", "whole", "wide"])
def test_a_target_that_is_not_classes_is_ignored_with_a_warning(y):
    with pytest.warns(UserWarning, match="y is ignored") as caught:
        np.testing.assert_array_equal(quick().fit_transform(DATA, y), quick().fit_transform(DATA))
    assert [each.filename for each in caught] == [__file__]


@pytest.mark.parametrize(("ours", "theirs"), [(TSNE, manifold.TSNE), (PCA, decomposition.PCA)])
def test_an_argument_that_was_not_passed_reads_as_the_peers_default(ours, theirs):
    foreign = {name: value for name, value in theirs().get_params().items() if name not in ours().get_params()}
    assert len(foreign) >= 3
    assert {name: getattr(ours(), name) for name in foreign} == foreign


def test_the_defaults_of_umap_learn_are_harmless():
    defaults = {name: getattr(UMAP(), name) for name in UMAP._peer.arguments}
    assert defaults.items() >= {"unique": False, "densmap": False, "output_metric": "euclidean"}.items()
    np.testing.assert_array_equal(quick(**defaults).fit_transform(DATA), quick().fit_transform(DATA))


@pytest.mark.filterwarnings("ignore:Under jaccard")
@pytest.mark.parametrize("dimensions", [2, 3])
def test_umap_gives_no_place_to_a_row_without_an_edge(dimensions):
    sets = block_diag(np.random.default_rng(0).random((80, 30)) < 0.4, np.eye(6))
    with pytest.warns(UserWarning, match="6 of the 86 rows have no edge"):
        model = quick(metric="jaccard", n_components=dimensions).fit(sets)
    with pytest.warns(UserWarning, match="6 of the 86 new rows"):
        placed = model.transform(sets)
    for coordinates in (model.embedding_, placed):
        assert np.isfinite(coordinates[:80]).all()
        assert np.isnan(coordinates[80:]).all()
