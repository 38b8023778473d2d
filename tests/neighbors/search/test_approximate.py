import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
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

from embedding_widget._neighbors.search import approximate, cells, links, scan
from embedding_widget._neighbors.search import dense as dense_kernels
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


@pytest.fixture
def with_codes(monkeypatch):
    """Small data gets codes too. Gives the kernels that ran, of the two that meet candidates as codes."""
    monkeypatch.setattr(cells, "_CODED_COST", 0)
    ran, measured, follow = [], dense_kernels.measured, links.Links.nearest
    monkeypatch.setattr(dense_kernels, "measured", lambda *given: ran.append("shortlist") or measured(*given))
    monkeypatch.setattr(links.Links, "nearest", lambda *given: ran.append("links") or follow(*given))
    return ran


@pytest.mark.parametrize("k", [1, 14, 90])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_search_by_codes_lists_true_distances(with_codes, metric, k):
    assert check(sheet(N, 70, depth=12), k, metric)[0] >= 0.96
    assert set(with_codes) == {"shortlist"}


@pytest.mark.parametrize("k", [14, 90])
def test_rows_that_a_sketch_holds_are_searched_by_its_codes(with_codes, monkeypatch, k):
    monkeypatch.setattr("embedding_widget._neighbors.sketch._GROUPED_ROWS", 0)
    data, new = np.split(sheet(N + 200, 200, depth=10), [N])
    assert check(data, k)[0] >= 0.96
    space = space_of(data)
    found, _ = space.query(new, 10)
    assert space._cells.guide.words.shape[1] < 200 / 4
    assert np.mean(found[:, 0] == cdist(new, data).argmin(axis=1)) > 0.97


@pytest.mark.parametrize("depth", [14, None], ids=["a manifold", "noise, for which links are not enough"])
def test_rough_lists_are_mended_by_their_links_on_any_number_of_threads(with_codes, monkeypatch, depth):
    monkeypatch.setattr(approximate, "_LINKED_COST", 0)
    monkeypatch.setattr(scan, "_SHARED_COST", 1)
    monkeypatch.setattr(approximate, "_ROUGH_AIM", 0.8 if depth else 0.4)
    data = sheet(N, 70, depth) if depth else np.random.default_rng(0).normal(size=(N, 200))
    assert check(data, 14)[0] >= 0.955
    assert "links" in with_codes
    one, three = (finish(space_of(data, n_jobs=n_jobs).search(14)) for n_jobs in (1, 3))
    np.testing.assert_array_equal(one.indices, three.indices)
    np.testing.assert_array_equal(one.distances, three.distances)


@pytest.mark.parametrize("spread", [1e-2, 1e-4])
def test_a_group_that_is_too_tight_for_codes_still_gets_its_true_neighbours(with_codes, spread):
    data = sheet(N, 40, depth=10)
    data[:600] = data[0] + spread * data[:600]
    indices, _ = lists_of(data, 14)
    assert with_codes
    assert recall(indices[:600], distances_to_others(data, rows=np.arange(600))) >= 0.95


def test_codes_are_not_used_where_one_column_would_take_all_their_steps(with_codes):
    data = sheet(N, 40)
    data[:, 0] = 1000 * (np.arange(N) % 4)
    assert check(data, 14)[0] >= 0.95
    assert not with_codes


@pytest.mark.parametrize("kind", ["copies", "few values", "outliers", "far groups", "one column", "sorted"])
@pytest.mark.parametrize("width", [12, 20], ids=["too narrow for codes", "with codes"])
def test_awkward_data(with_codes, kind, width):
    data = sheet(N, width).astype(np.float64)
    if kind == "copies":
        data[:1000] = data[0]
    elif kind == "few values":
        data = np.random.default_rng(0).integers(2, size=(N, width + 3)) * 1.0
    elif kind == "outliers":
        data[::500] *= 1e12
    elif kind == "far groups":
        data += 300 * clusters(N, width, count=400)[0].round(-1)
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


@pytest.mark.parametrize("kind", ["dense", "sketched", "coded", "sparse"])
def test_new_rows_find_their_neighbours_whatever_their_batch_and_after_pickling(kind, monkeypatch):
    monkeypatch.setattr("embedding_widget._neighbors.sketch._GROUPED_ROWS", 0)
    if kind == "coded":
        monkeypatch.setattr(cells, "_CODED_COST", 0)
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


def test_among_many_centres_a_row_meets_only_those_near_it(monkeypatch):
    monkeypatch.setattr(cells, "_MANY_CENTRES", 0)
    data = sheet(40_000, 12)
    space, checked = space_of(data, "euclidean"), np.arange(0, len(data), 100)
    found = finish(space.search(14)).of_all_rows(14)
    assert recall(found.indices[checked], distances_to_others(data, "euclidean", checked)) >= 0.95
    grouped = space._cells
    plan = finish(approximate.make_plan(finish(space.points()), grouped, 14, unit=1.0, n_jobs=1))
    assert plan.vicinities.length <= len(grouped.centres) / 2
    seen = (
        dense_kernels.coordinates(*each)
        for each in ((grouped.guide, checked), (grouped.centres, np.arange(len(grouped.centres))))
    )
    assert (cdist(*seen).argmin(axis=1) == grouped.homes[checked, 0]).mean() >= 0.98
    new = data[checked] + 0.01
    assert recall(space.query(new, 14)[0], cdist(new, data)) >= 0.95
