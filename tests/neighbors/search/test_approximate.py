import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from support.searching import (
    METRICS,
    all_distances,
    clusters,
    counts,
    distances_to_others,
    lists_of,
    recall,
    sheet,
    space_of,
)

from embedding_widget._neighbors.search import approximate, scan
from embedding_widget._numeric.work import finish

N = 6000
CHECKED = np.arange(0, N, 13)


@pytest.fixture(autouse=True)
def small_data_counts_as_large(monkeypatch):
    for name in ("_EXACT_COST", "_EXACT_SPARSE_COST"):
        monkeypatch.setattr(approximate, name, 0)


def check(data, k, metric="euclidean", dense=None):
    space = space_of(data, metric)
    found = finish(space.search(k)).of_all_rows(k)
    truth = distances_to_others(data if dense is None else dense, metric, found.order[CHECKED])
    rows = found.order[found.indices[CHECKED]]
    assert not found.exact
    assert (found.indices != np.arange(N)[:, None]).all()
    assert (np.diff(np.sort(found.indices), axis=1) > 0).all()
    assert (np.diff(found.distances, axis=1) >= 0).all()
    distances = np.take_along_axis(truth, rows.astype(np.intp), axis=1)
    np.testing.assert_allclose(found.distances[CHECKED] * found.unit, distances, rtol=1e-3, atol=1e-7)
    assert found.recall == pytest.approx(recall(rows, truth), abs=0.04)
    return recall(rows, truth), space.notices


@pytest.mark.parametrize("k", [1, 14, 200])
@pytest.mark.parametrize("metric", METRICS)
def test_recall_on_a_manifold(metric, k):
    share, notices = check(sheet(N, 30), k, metric)
    assert share >= 0.95
    assert notices == []


def test_the_search_widens_for_pure_noise():
    assert check(np.random.default_rng(0).normal(size=(N, 60)), 14)[0] >= 0.95


def test_sparse_rows():
    data = counts(N, 1200, per_row=30)
    assert check(data, 14, "cosine", data.toarray())[0] >= 0.95


def test_wide_rows_that_are_grouped_by_a_sketch(monkeypatch):
    monkeypatch.setattr("embedding_widget._neighbors.sketch._GROUPED_ROWS", 0)
    assert check(sheet(N, 200), 14, "cosine")[0] >= 0.95


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("sketch_is_good", [True, False])
def test_a_shortlist_from_the_sketch_is_used_only_if_it_holds_the_neighbours(monkeypatch, metric, sketch_is_good):
    monkeypatch.setattr("embedding_widget._neighbors.sketch._GROUPED_ROWS", 0)
    rng, measured, measure = np.random.default_rng(0), [], scan._ShortlistScanner.__call__
    monkeypatch.setattr(scan._ShortlistScanner, "__call__", lambda *given: measured.append(1) or measure(*given))
    data = rng.normal(size=(N, 300)) * (1 / np.arange(10, 310) ** 1.5 if sketch_is_good else 1)
    assert check(data, 14, metric)[0] >= 0.96
    assert bool(measured) == sketch_is_good
    one, three = (finish(space_of(data, metric, n_jobs=n_jobs).search(14)) for n_jobs in (1, 3))
    np.testing.assert_array_equal(one.indices, three.indices)
    np.testing.assert_array_equal(one.distances, three.distances)


@pytest.mark.parametrize("kind", ["copies", "few values", "outliers", "far groups", "one column", "sorted"])
def test_awkward_data(kind):
    data = sheet(N, 12).astype(np.float64)
    if kind == "copies":
        data[:1000] = data[0]
    elif kind == "few values":
        data = np.random.default_rng(0).integers(2, size=(N, 15)) * 1.0
    elif kind == "outliers":
        data[::500] *= 1e12
    elif kind == "far groups":
        data += 300 * clusters(N, 12, count=400)[0].round(-1)
    elif kind == "one column":
        data = data[:, :1].astype(np.float32)
    else:
        data = data[np.argsort(data[:, 0])]
    assert check(data, 30)[0] >= 0.95


def test_a_search_that_would_take_too_long_says_what_it_reached(monkeypatch):
    monkeypatch.setattr(approximate, "_MAX_COST", 0)
    monkeypatch.setattr(approximate, "_MAX_ROW_COST", 76 * 600)
    share, notices = check(np.random.default_rng(0).normal(size=(N, 60)), 14)
    assert share < 0.9
    assert "true neighbours" in notices[0]


@pytest.mark.parametrize("kind", ["dense", "sketched", "sparse"])
def test_new_rows_find_their_neighbours_whatever_their_batch_and_after_pickling(kind, monkeypatch):
    monkeypatch.setattr("embedding_widget._neighbors.sketch._GROUPED_ROWS", 0)
    data = counts(N + 300, 400, per_row=30) if kind == "sparse" else sheet(N + 300, 30 if kind == "dense" else 140)
    dense = data.toarray() if kind == "sparse" else data
    space = space_of(data[:N], "cosine")
    unsearched = pickle.loads(pickle.dumps(space))
    assert not finish(space.search(5)).exact
    indices, distances = space.query(data[N - 20 :], 15)
    assert recall(indices, all_distances(dense[N - 20 :], dense[:N], "cosine")) >= 0.97
    assert indices[:20, 0].tolist() == list(range(N - 20, N))
    assert not distances[:20, 0].any()
    for other in (unsearched, pickle.loads(pickle.dumps(space))):
        for rows in (slice(0, 1), slice(77, 78), slice(100, 233)):
            found = other.query(data[N - 20 :][rows], 15)
            np.testing.assert_array_equal(found[0], indices[rows])
            np.testing.assert_array_equal(found[1], distances[rows])


def test_a_row_whose_cells_hold_too_few_rows_is_searched_exactly(monkeypatch):
    make_plan = approximate.make_plan

    def one_cell(*arguments, **options):
        return replace((yield from make_plan(*arguments, **options)), ranked=1)

    monkeypatch.setattr(approximate, "make_plan", one_cell)
    assert check(sheet(N, 8), 150)[0] > 0.9


def test_lists_depend_on_neither_threads_nor_earlier_searches():
    data = sheet(N, 30)
    fresh = finish(space_of(data, n_jobs=1).search(10))
    space = space_of(data, n_jobs=3)
    next(space.search(5))  # abandoned
    wide = finish(space.search(60))
    again = finish(space.search(10))
    for name in ("order", "indices", "distances"):
        np.testing.assert_array_equal(getattr(again, name), getattr(fresh, name))
    assert space.known(10) is wide
    assert space.known(61) is None


def test_a_side_search_leaves_the_known_lists_alone():
    space = space_of(sheet(N, 30))
    known = finish(space.search(10))
    assert finish(space.side_search(20)).k == 20
    assert space.known(1) is known
    np.testing.assert_array_equal(finish(space.side_search(4)).indices, known.indices[:, :4])


@pytest.mark.parametrize("options", [{"metric": "correlation", "standardize": True}, {"pca_components": 10}])
def test_no_second_copy_of_the_features_is_made(options):
    lists_of(sheet(N, 4), 5)  # compiling allocates too
    space = space_of(np.tile(sheet(30_000, 50), 16), n_jobs=2, **options)
    tracemalloc.start()
    finish(space.search(5))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.6 * space.matrix.values.nbytes
