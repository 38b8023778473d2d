"""The first line, and the preparation behind it: in the background, and the same by any path."""

import itertools
import threading
import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.preprocessing import scale
from support.tables import counts, customers, survey
from support.waiting import until
from traitlets import TraitError

from embedding_widget._data.prepare.counts import CountComponents
from embedding_widget._numeric.work import Progress

COUNTS = counts()[0]


@pytest.fixture
def gate(monkeypatch):
    """Keeps the preparation of counts going round until it is opened, and counts the rounds."""
    gate, fit = threading.Event(), CountComponents.fit
    gate.rounds = 0

    def slow(*arguments, **keywords):
        while not gate.wait(0.001):
            gate.rounds += 1
            yield Progress("Held up", 0.5)
        return (yield from fit(*arguments, **keywords))

    monkeypatch.setattr(CountComponents, "fit", slow)
    yield gate
    gate.set()


def test_a_table_with_no_argument_is_mapped_whole_in_named_clusters(make):
    table = customers(600).drop(columns="segment")
    table.loc[::50, "spend"] = np.nan
    w = make(table).wait()
    assert (w.prepare, w.color, np.isfinite(w.embedding).all()) == ("auto", "map_cluster", True)
    assert w.to_frame().map_cluster.nunique() == len(names := w.cluster().name)
    assert not names.str.contains("Cluster|region|channel|newsletter|zip").any()
    w.selection = table.signup > "2025-10-01"
    found = w.explain().set_index("feature")
    assert abs(found.mean_selected["signup"] - table.signup[w.selection].mean()) < pd.Timedelta("1s")
    assert make(table[["spend", "orders"]], coordinates=["spend", "orders"]).color is None


def test_columns_named_by_year_are_filled_and_name_the_clusters(make):
    rng = np.random.default_rng(0)
    trends = (np.arange(120) % 3 - 1)[:, None] * np.linspace(0, 9, 60) + rng.normal(size=(120, 60))
    table = pd.DataFrame(np.where(rng.random(trends.shape) < 0.05, np.nan, trends), columns=map(str, range(1960, 2020)))
    w = make(table, method="pca", resolution=0.3).wait()
    assert (w.notices, np.isfinite(w.embedding).all()) == ([], True)
    assert w.cluster().name.str.contains(r"19\d\d|20\d\d").all()


def test_the_constructor_does_not_wait_and_the_view_shows_the_progress(make, gate):
    w = make(COUNTS)
    until(lambda: (w.comm.traits["_run"]["progress"] or {}).get("label") == "Held up")
    assert (w.status, len(w.features), w.notices, w.comm.traits["_scene"]["is_prepared"]) == (
        "preparing",
        120,
        [],
        False,
    )
    w.perplexity, w.selection = 10, [1, 2]
    assert {each["share"] for each in w.comm.ask("features", query="")["features"]} == {None}
    gate.set()
    assert_array_equal(w.wait().embedding, make(COUNTS, perplexity=10).wait().embedding)
    assert w.comm.traits["_scene"]["is_prepared"]


def test_a_newer_request_drops_the_preparation_and_never_waits_for_it(make, gate):
    w = make(COUNTS, prepare=None).wait()
    w.prepare = "counts"
    until(lambda: gate.rounds)
    dropped = w._level.run
    w.prepare = "table"
    w.wait()
    until(lambda: dropped._worker is None)
    assert w.prepared.shape == COUNTS.shape


def test_a_saved_map_is_shown_before_its_data_is_prepared(make, gate, tmp_path):
    gate.set()
    saved = make(COUNTS).wait()
    saved.save(tmp_path / "map.npz")
    gate.clear()
    w = make(COUNTS, autostart=False)
    w.restore(tmp_path / "map.npz")
    assert w.status == "converged"
    assert_array_equal(w.embedding, saved.embedding)
    w.perplexity = 10
    gate.set()
    assert w.wait().iteration > saved.iteration


def test_a_later_error_fails_the_run_with_its_cause(make):
    w = make(np.arange(1, 101)[:, None] * np.array([1, 2, 5]), prepare="counts")
    for read in (w.wait, lambda: w.prepared, w.cluster):
        with pytest.raises(ValueError, match="differ in their totals at most"):
            read()
    assert (w.status, w.notices) == ("failed", [])
    w.prepare = None
    assert np.isfinite(w.wait().embedding).all()


@pytest.mark.parametrize(
    "values",
    [
        {"metric": "jaccard", "prepare": "auto", "features": ["size", "town"]},
        {"metric": "cosine", "prepare": "table", "standardize": True},
        {"metric": "hamming", "features": None, "prepare": "table"},
    ],
)
def test_the_same_values_give_the_same_map_in_any_order(make, values, tmp_path):
    table = survey().assign(size=lambda rows: rows["size"].clip(0.3) - 0.3)
    fresh = make(table, color="group", **values).wait()
    for order in itertools.permutations(values):
        w = make(table, color="group", prepare=None, autostart=False)
        for name in order:
            setattr(w, name, values[name])
        assert_array_equal(w.prepared, fresh.prepared)
    w.restart()
    assert_array_equal(w.wait().embedding, fresh.embedding)
    w.save(tmp_path / "map.npz")
    other = make(table, autostart=False)
    other.restore(tmp_path / "map.npz")
    assert_array_equal(other.prepared, fresh.prepared)
    other.features = None
    assert "group" not in other.features  # the file holds the label


def test_under_jaccard_every_column_of_a_table_counts(make):
    table = survey().assign(member=np.arange(120) % 2 == 0)[["member", "town", "income"]]
    w = make(table, metric="jaccard", autostart=False)
    quarters = pd.get_dummies(pd.qcut(table.income, 4))
    sets = pd.concat([table.member, pd.get_dummies(table.town), quarters], axis=1)
    assert_allclose(pdist(w.prepared > 0, "jaccard"), pdist(sets, "jaccard"))
    with pytest.raises(TraitError, match="cannot read"):
        w.prepare = "counts"


def test_standardize_has_nothing_to_do_on_a_prepared_table(make):
    w = make(survey(), color="group").wait()
    before, neighbors = w.embedding, w.neighbors(3)
    w.standardize = True
    assert_array_equal(w.wait().embedding, before)
    pd.testing.assert_frame_equal(w.neighbors(3), neighbors)
    assert [each["methods"] for each in w.comm.traits["_scene"]["controls"] if each["name"] == "standardize"] == [[]]
    w.prepare = None
    assert_allclose(w.prepared, scale(survey()[w.features]), atol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_prepared_is_a_copy_of_what_distances_are_measured_in(make, form):
    values = COUNTS[:, :8] * 1.5
    values[4, 2] = np.nan
    w = make(form(values), prepare=None, missing="drop").wait()
    w.selection = range(50)
    w.drill_down()
    (w.prepared.data if form is sparse.csr_array else w.prepared)[:] = 0
    prepared = w.prepared.toarray() if form is sparse.csr_array else w.prepared
    assert np.isnan(prepared[4, 0])
    assert_array_equal(np.delete(prepared, 4, axis=0), np.delete(values, 4, axis=0))
    nearest = w.neighbors(9)
    assert_allclose(nearest.distance, np.linalg.norm(prepared[nearest.position] - prepared[9], axis=1), rtol=1e-5)


def test_vectors_beside_texts_are_compared_by_direction(make):
    vectors = np.random.default_rng(0).normal(size=(90, 32)) * np.arange(1, 91)[:, None]
    texts = pd.DataFrame({"text": [f"this is text number {row}" for row in range(90)]})
    spread = texts.join(pd.DataFrame(vectors).add_prefix("e"))
    for data, metadata in ((texts.assign(vector=list(vectors)), None), (vectors, texts), (spread, None)):
        prepared = make(data, metadata=metadata, autostart=False).prepared
        assert_allclose(pdist(prepared) ** 2 / 2, pdist(vectors, "cosine"), atol=1e-5)
    assert_allclose(make(vectors, autostart=False).prepared, vectors, rtol=1e-6)


def test_cells_that_lack_a_few_genes_are_placed_with_a_notice(make):
    adata = anndata.AnnData(sparse.csr_matrix(COUNTS))
    w = make(adata, method="pca").wait()
    assert w.place(adata[:20, 3:]).nearest.tolist() == list(range(20))
    assert "lack 3 genes" in " ".join(w.notices)
    with pytest.raises(ValueError, match="too many"):
        w.place(adata[:20, :40])
    w.place(None)
    assert w.notices == []


def test_a_hashed_vocabulary_costs_no_memory_for_its_empty_columns(make):
    narrow = sparse.csr_array(COUNTS)
    for values in (narrow, narrow * 0.37):
        make(values, method="pca").wait().cluster()  # the kernels are loaded first
        wide = sparse.csr_array((values.data, values.indices.astype(np.int64) << 19, values.indptr), (150, 1 << 26))
        tracemalloc.start()
        w = make(wide, method="pca").wait()
        w.cluster()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 1 << 26
