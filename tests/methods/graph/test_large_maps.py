"""What only a large map does: begin on a draft graph, and grow on a thinned one."""

import pickle

import numpy as np
import pytest
from support.solvers import blobs, checkpoint, converge, dataset_of, engine_for, fit, purity, recall, run_to, student

from embedding_widget._methods.graph.edges import Graph
from embedding_widget._methods.settings import Settings
from embedding_widget._methods.tsne import annealing, thinning
from embedding_widget._neighbors.index import NeighborIndex
from embedding_widget._neighbors.search import approximate
from embedding_widget._numeric.work import Progress

DATA, LABELS = blobs(4200)
methods = pytest.mark.parametrize("method", ["tsne", "umap"])


def count_as_large(monkeypatch, pieces=12):
    """The search takes this many steps longer."""
    find = NeighborIndex._find

    def slow_find(space, k):
        yield from (Progress("Searching", piece / pieces) for piece in range(pieces))
        return (yield from find(space, k))

    monkeypatch.setattr(NeighborIndex, "_find", slow_find)
    for module, name in ((approximate, "_EXACT_COST"), (approximate, "_DRAFTED_COST"), (annealing, "THINNED_ROWS")):
        monkeypatch.setattr(module, name, 0)


@pytest.fixture
def large(monkeypatch):
    count_as_large(monkeypatch)


@methods
def test_the_points_move_during_the_search_and_end_as_well_as_without_a_draft(method, monkeypatch):
    plain = fit(DATA, method=method)
    count_as_large(monkeypatch)
    dataset = dataset_of(DATA)
    engine = run_to(engine_for(dataset, method=method), 1)
    first = engine.positions()
    assert not np.array_equal(run_to(engine, 10).positions(), first)
    assert dataset.known(Settings(method), 1) is None
    assert (engine.progress.label, engine.loss(), engine.samples) == ("Searching", None, [])
    positions = converge(engine).positions()
    assert not engine.scrubbed
    assert recall(DATA, positions) > recall(DATA, plain.positions()) - 0.01
    assert engine.loss() < 1.02 * plain.loss()


def test_no_row_is_thrown_far_from_a_young_map(large):
    engine = engine_for(DATA)
    for iteration in range(1, 60):
        positions = run_to(engine, iteration).positions()
        bulk = np.ptp(np.quantile(positions, [0.01, 0.99], axis=0), axis=0).max()
        assert np.ptp(positions, axis=0).max() < 2 * bulk


@methods
def test_a_seed_gives_one_map_whatever_the_threads_the_pace_of_the_search_or_releases(method, monkeypatch):
    count_as_large(monkeypatch, pieces=1)
    dataset = dataset_of(DATA)
    expected = fit(dataset, method=method, n_jobs=1, global_weight=0.4).positions()
    np.testing.assert_array_equal(fit(dataset, method=method, global_weight=0.4).positions(), expected)
    count_as_large(monkeypatch, pieces=200)
    engine = engine_for(DATA, method=method, n_jobs=3, global_weight=0.4)
    for iteration in (5, 100, 260):
        run_to(engine, iteration).release()
    np.testing.assert_array_equal(converge(engine).positions(), expected)
    assert not engine.scrubbed


@methods
@pytest.mark.parametrize("back", [False, True])
def test_a_change_that_drops_the_search_carries_on_from_the_draft(large, method, back):
    engine = run_to(engine_for(DATA, method=method), 3)
    reached = engine.iteration
    engine.update(Settings(method, metric="cosine"))
    engine.step()
    assert engine.iteration == reached
    if back:
        engine.update(Settings(method))
    assert purity(converge(engine).positions(), LABELS) > 0.99
    assert engine.scrubbed


def test_a_perplexity_that_is_set_during_the_draft_drives_the_map(large):
    engine = run_to(engine_for(DATA), 3)
    engine.update(Settings(perplexity=12))
    assert converge(engine).loss() == pytest.approx(fit(DATA, perplexity=12).loss(), rel=0.03)
    assert engine.scrubbed


@methods
def test_a_run_that_is_saved_or_pickled_during_the_draft_goes_on(large, method):
    engine, restored = run_to(engine_for(DATA, method=method), 3), engine_for(DATA, method=method)
    restored.adopt(checkpoint(engine))
    unpickled, expected = pickle.loads(pickle.dumps(engine)), converge(engine).loss()
    assert [converge(each).loss() for each in (restored, unpickled)] == pytest.approx([expected] * 2, rel=0.03)


def test_a_thinned_graph_is_symmetric_and_weighs_what_the_whole_does_among_light_and_heavy_edges(large):
    p = run_to(engine_for(DATA), 100).graph()
    graph, order = Graph.from_csr(p / p.max()), np.arange(len(DATA), dtype=np.uint32)
    whole = graph.to_csr(order)
    thinned, weights = thinning.thin(graph, n_jobs=2).to_csr(order).toarray(), whole.toarray()
    assert (graph.to_csr(order) != whole).nnz == 0
    floor = thinned[thinned > 0].min()
    assert floor == pytest.approx(whole.data.mean(), rel=1e-3)
    assert np.array_equal(thinned, thinned.T)
    assert np.array_equal(thinned[weights >= floor], weights[weights >= floor])
    assert not thinned[weights == 0].any()
    assert np.count_nonzero(thinned) < 0.55 * whole.nnz
    for low, high in ((0, 0.3), (0.3, 1)):
        band = (weights > low * floor) & (weights < high * floor)
        assert thinned[band].sum() == pytest.approx(weights[band].sum(), rel=0.02)


def test_a_sparse_graph_is_not_thinned():
    p = run_to(engine_for(DATA, perplexity=4), 1).graph()
    graph, order = Graph.from_csr(p / p.max()), np.arange(len(DATA), dtype=np.uint32)
    assert (thinning.thin(graph, n_jobs=2).to_csr(order) != graph.to_csr(order)).nnz == 0


@pytest.mark.parametrize("settings", [{}, {"exaggeration": 12}, {"max_iterations": 150}])
def test_a_map_ends_on_all_its_edges(large, settings):
    schedule, plans = annealing.TSNESchedule, []
    with pytest.MonkeyPatch.context() as patch:
        plan = schedule.plan
        patch.setattr(schedule, "plan", lambda self, most: plans.append(plan(self, most)) or plans[-1])
        fit(DATA, **settings)
    all_edges = np.concatenate(plans)["all_edges"]
    assert all_edges[-20:].all()
    assert not all_edges.all()


def test_the_loss_is_that_of_all_the_edges_while_the_thinned_ones_pull(large):
    engine = run_to(engine_for(DATA), 200)
    p, w = engine.graph().tocoo(), student(engine.positions())
    engine.step()
    assert engine.bookmark()["growing"]
    assert engine.samples == [(200, pytest.approx(p.data @ np.log(p.data * w.sum() / w[p.row, p.col]), rel=2e-3))]
