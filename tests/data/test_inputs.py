"""Each kind of input that users bring, through the public widget, for each method."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from support.tables import TABLE_KINDS, as_pandas, cells, clusters, flowers, held, noticed, read_plain
from traitlets import TraitError

from embedding_widget import EmbeddingWidget, score
from embedding_widget._methods.tsne.repulsion import EXACT_ROWS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

X, LABELS = clusters()
GRAPH_METHODS = ["tsne", "umap"]


@pytest.fixture(params=[*GRAPH_METHODS, "pca"])
def method(request):
    return request.param


@pytest.fixture
def mapped(method):
    """Gives a converged widget, and checks that it left the data alone."""
    widgets = []

    def make(data, **options):
        before = contents(data)
        widgets.append(EmbeddingWidget(data, method=method, **options))
        widgets[-1].wait(120)
        np.testing.assert_equal(contents(data), before)
        return widgets[-1]

    yield make
    for widget in widgets:
        widget.close()


def contents(data):
    """A copy of all that the data holds, in its stored order."""
    if sparse.issparse(data):
        entries = data.tocoo(copy=True)
        return [entries.data, *entries.coords]
    if hasattr(data, "obs"):
        return [contents(part) for part in (data.X, data.obs, *data.obsm.values())]
    if hasattr(data, "columns"):
        return as_pandas(data).to_csv()
    return np.array(getattr(data, "values", data))


def separation(positions, labels=LABELS):
    """The share of points whose neighbours on the map are of their own group."""
    return np.mean(KNeighborsClassifier(5).fit(positions.astype(float), labels).predict(None) == labels)


class Tensor:
    """Behaves as a PyTorch tensor that tracks gradients does."""

    dtype = "torch.float32"

    def __init__(self, values, tracked=True):
        self.values, self.tracked = values, tracked

    def detach(self):
        return Tensor(self.values, tracked=False)

    def cpu(self):
        return self

    def __array__(self, dtype=None, copy=None):
        if self.tracked:
            raise RuntimeError("Can't call numpy() on Tensor that requires grad.")
        return self.values


@pytest.mark.filterwarnings("ignore:the matrix subclass")
def test_any_array_or_table_of_the_same_values_gives_the_same_matrix(tmp_path):
    np.save(tmp_path / "X.npy", X)
    forms = [
        X.tolist(),
        *(X.astype(dtype) for dtype in ("u1", "i8", "f2", ">f8")),
        np.asfortranarray(X),
        np.repeat(X, 2, axis=1)[:, ::2],
        np.broadcast_to(X, X.shape),
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        np.matrix(X),
        Tensor(X),
        X.reshape(90, 2, 2),
        pd.DataFrame({"text": "x", "vector": list(X)}),
        *(make(flowers()) for make in TABLE_KINDS.values()),
    ]
    for form, clean in [*((form, X) for form in forms), (X > 12, (X > 12).astype(np.float32))]:
        before = contents(form)
        assert_array_equal(held(read_plain(form)), held(read_plain(clean)), err_msg=str(type(form)), strict=True)
        np.testing.assert_equal(contents(form), before)


def test_plain_clusters_come_apart(mapped):
    assert separation(mapped(X).embedding) == 1


def test_extreme_scales_offsets_and_sparse_formats_keep_the_quality(mapped):
    values = (X * (X > 12)).astype(float) + np.random.default_rng(0).random(X.shape) * (X > 12)
    unsorted = sparse.csr_matrix(values[:, ::-1])[:, [3, 2, 1, 0]]
    assert not unsorted.has_sorted_indices
    formats = (sparse.csc_array, sparse.coo_matrix, sparse.lil_array, sparse.dok_array, sparse.bsr_array)
    clean = score(values, mapped(values).embedding)["trustworthiness"]
    for data in [values * 1e-30, values * 1e30, values + 1.7e12, unsorted, *(form(values) for form in formats)]:
        assert score(values, mapped(data).embedding)["trustworthiness"] == pytest.approx(clean, abs=0.015)


def test_a_sparse_matrix_is_never_made_dense(mapped, monkeypatch):
    n, width, sizes = 1_200, 6_000, [0]
    labels = np.arange(n) % 3
    rng = np.random.default_rng(0)
    columns = (labels[:, None] * 2_000 + rng.integers(0, 20, (n, 10))).ravel()
    data = sparse.coo_array((rng.random(10 * n), (np.arange(10 * n) // 10, columns)), shape=(n, width))

    for form in (sparse.coo_array, sparse.csr_array, sparse.csc_array):

        def measured(self, *args, original=form.toarray, **kwargs):
            sizes.append(np.prod(self.shape))
            return original(self, *args, **kwargs)

        monkeypatch.setattr(form, "toarray", measured)
    widget = mapped(data, color=7)
    widget.selection = labels == 1
    assert widget.explain(1)["feature"][0] in range(2_000, 2_020)
    assert 0 < max(sizes) < n * width / 2
    assert separation(widget.embedding, labels) > 0.99


def test_quality_either_side_of_the_switch_to_the_mesh():
    values = np.random.default_rng(0).normal(size=(EXACT_ROWS + 1, 5)) + 6 * np.eye(5)[np.arange(EXACT_ROWS + 1) % 5]
    recalls = []
    for data in (values[:-2], values):
        widget = EmbeddingWidget(data).wait(120)
        recalls.append(widget.fidelity().mean())
        widget.close()
    assert recalls[0] == pytest.approx(recalls[1], abs=0.015)


def test_anndata(mapped):
    adata = cells()
    widget = mapped(adata, color="type")
    assert_array_equal(widget.embedding, mapped(adata.obsm["X_pca"]).embedding)
    assert widget._colors["palette"][0] == "#112233"
    widget.color, widget.selection = "G5", adata.obs["type"] == "B"
    pd.testing.assert_frame_equal(widget.selected, adata.obs.iloc[1::3])
    assert set(widget.explain(2)["feature"]) == {"G1", "G4"}
    assert mapped(adata, features="X").features == adata.var_names.tolist()


def test_what_is_left_out_is_noticed_and_changes_nothing(mapped):
    frame = flowers().assign(**{"Unnamed: 0": range(90), "label": LABELS, "price": "1,200", "blank": np.nan})
    widget = mapped(frame.drop(columns="kind"), color="label", perplexity=10)
    assert widget.features == list("abcd")
    assert [noticed(widget, word) for word in ("'Unnamed: 0'", "'1,200'", "'blank'")] == [True] * 3
    clean = mapped(flowers(), color="kind", perplexity=10)
    assert clean.notices == []
    assert_array_equal(widget.embedding, clean.embedding)
    assert_array_equal(mapped(clean.to_frame(), color="kind", perplexity=10).embedding, clean.embedding)


def test_a_loud_column_drowns_nothing(mapped):
    frame = flowers().assign(grams=np.random.default_rng(0).normal(4000, 800, 90))
    assert separation(mapped(frame, color="kind").embedding) == 1
    widget = mapped(frame, prepare=None)
    assert separation(widget.embedding) < 0.9
    widget.standardize = True
    assert separation(widget.wait(120).embedding) > 0.95


def test_rows_with_gaps_keep_their_place(mapped):
    frame = flowers()
    frame.loc[3, "a"], frame.loc[50, "b"] = np.nan, np.inf
    widget = mapped(frame, missing="drop")
    assert np.isnan(widget.embedding[[3, 50]]).all()
    assert_array_equal(np.delete(widget.embedding, [3, 50], axis=0), mapped(frame.drop([3, 50])).embedding)
    assert noticed(widget, "2 of 90")
    assert np.isfinite(mapped(frame).embedding).all()


@pytest.mark.parametrize("standardize", [False, True])
def test_constant_columns_and_a_single_column(mapped, standardize):
    line = (LABELS * 100 + X[:, 0])[:, None]
    for data in (line, np.column_stack([line, np.full(90, 7)]), np.column_stack([X, np.zeros(90)])):
        assert separation(mapped(data, standardize=standardize).embedding) == 1


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.ones((9, 3)), {}, "identical"),
        (X[:2], {}, "at least 3 rows"),
        (flowers()[["kind"]], {"prepare": None}, "no numeric column"),
        (pd.DataFrame({"price": ["3,500", "1,200", "7"]}), {}, "'price'.*'3,500'"),
        (X[:, 0], {}, "1-D"),
        (flowers().assign(a=[1.5] + [np.nan] * 89), {"missing": "drop"}, """'a' .*missing="impute\""""),
        (X, {"color": LABELS[:7]}, "7 values.*90 rows"),
        (X, {"metadata": flowers(7)}, "7 rows.*90"),
        (flowers(), {"color": "kidn"}, "Did you mean 'kind'"),
        (X, {"metric": "precomputed"}, "square"),
        (-squareform(pdist(X)), {"metric": "precomputed"}, "negative"),
    ],
)
def test_bad_data_is_refused_with_the_cause(method, data, options, message):
    with pytest.raises(ValueError, match=message):
        EmbeddingWidget(data, method=method, **options)


def test_hundreds_of_copies_of_one_row(mapped):
    data = np.vstack([X, np.repeat(X[:1], 300, axis=0)])
    positions = mapped(data).embedding
    assert np.isfinite(positions).all()
    assert_array_equal(positions, mapped(data).embedding)
    nearest = cdist(positions[90:], positions[:90]).argmin(axis=1)
    assert (LABELS[nearest] == LABELS[0]).mean() > 0.99


@pytest.mark.parametrize("n", [3, 4, 10, 30])
def test_few_rows(mapped, method, n):
    widget = mapped(X[:n], perplexity=50, n_neighbors=50)
    assert np.isfinite(widget.embedding).all()
    assert len(np.unique(widget.embedding, axis=0)) == n
    assert (widget.perplexity, widget.n_neighbors) == (50, 50)
    if method != "pca":
        parameter = {"tsne": "perplexity", "umap": "n_neighbors"}[method]
        assert parameter in " ".join(widget.notices).lower()
        [slider] = [control for control in widget._scene["controls"] if control["name"] == parameter]
        assert max(slider["high"], slider["used"]) <= n


def test_separate_groups_and_far_outliers(mapped):
    apart = X + 1e5 * LABELS[:, None]
    assert separation(mapped(apart, perplexity=5, n_neighbors=5).embedding) == 1
    positions = mapped(np.vstack([X, [[1e4, 0, 0, 0]], [[0, -1e5, 0, 0]]])).embedding
    assert np.isfinite(positions).all()
    assert separation(positions[:90]) == 1


def test_zero_and_nearly_parallel_rows_under_cosine(mapped):
    positions = mapped(np.vstack([X, np.zeros((5, 4))]), metric="cosine").embedding
    assert np.isfinite(positions).all()
    assert separation(positions[:90]) == 1
    assert separation(mapped(X + 1e5, metric="cosine").embedding) > 0.95


SQUARE = squareform(pdist(X))
DISTANCES = {
    "square": SQUARE,
    "round-off": SQUARE - 1e-7,
    "condensed": pdist(X),
    "inf": np.where(LABELS[:, None] == LABELS, SQUARE, np.inf),
    "graph": kneighbors_graph(X, 10, mode="distance"),
    "graph with self": kneighbors_graph(X, 10, mode="distance", include_self=True),
    "table": pd.DataFrame(SQUARE),
}


@pytest.mark.parametrize("method", GRAPH_METHODS)
@pytest.mark.parametrize("form", DISTANCES)
def test_precomputed_distances(mapped, form):
    widget = mapped(DISTANCES[form], metric="precomputed", color=LABELS)
    assert separation(widget.embedding) == 1
    assert bool(widget.notices) or not form.startswith("graph")
    widget.selection = [5, 7]
    assert widget.selected.index.tolist() == [5, 7]


def test_pca_refuses_precomputed_distances():
    with pytest.raises((ValueError, TraitError), match="precomputed"):
        EmbeddingWidget(SQUARE, metric="precomputed", method="pca")


@pytest.mark.parametrize("make", TABLE_KINDS.values(), ids=TABLE_KINDS)
def test_colours_and_results_never_disturb_the_map(mapped, make):
    days = pd.date_range("2020", periods=90)
    frame = flowers().assign(flag=LABELS == 0, day=days.where(LABELS > 0), name=[f"<i>{row}" for row in range(90)])
    widget = mapped(make(frame), features=list("abcd"))
    positions, iteration = widget.embedding, widget.iteration
    for color, kind in [("flag", "categories"), ("day", "dates"), ("name", "categories"), (X[:, 0] / 7, "numbers")]:
        widget.color = color
        assert widget._colors["kind"] == kind
    assert (widget.status, widget.iteration) == ("converged", iteration)
    assert_array_equal(as_pandas(widget.to_frame())[["map_x", "map_y"]], positions)


@pytest.mark.parametrize("method", GRAPH_METHODS)
def test_too_many_neighbours_for_memory_are_refused_at_once(method):
    data = np.random.default_rng(0).random((200_000, 2), dtype=np.float32)
    with pytest.raises((ValueError, TraitError), match=r"(?i)perplexity|n_neighbors"):
        EmbeddingWidget(data, method=method, perplexity=30_000, n_neighbors=90_000, autostart=False)
