"""Changing the settings of a map that is already moving."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_digits
from support.solvers import (
    blobs,
    checkpoint,
    converge,
    dataset_of,
    engine_for,
    fit,
    recall,
    run_to,
    step_until,
    student,
)

from embedding_widget._methods.graph import layout
from embedding_widget._methods.settings import Settings
from embedding_widget._neighbors.index import NeighborIndex
from embedding_widget._numeric.work import Progress, finish

DATA, LABELS = blobs(500)


@pytest.fixture
def searches(monkeypatch):
    """The width of each search that is begun. They take 20 steps longer, as on large data."""
    widths, find = [], NeighborIndex._find

    def slow_find(space, k):
        widths.append(k)
        for piece in range(20):
            yield Progress("Searching", piece / 20)
        return (yield from find(space, k))

    monkeypatch.setattr(NeighborIndex, "_find", slow_find)
    return widths


@pytest.mark.parametrize(
    ("method", "change"),
    [
        ("tsne", {"perplexity": 60}),
        ("tsne", {"perplexity": 15}),
        ("tsne", {"exaggeration": 2}),
        ("tsne", {"metric": "cosine"}),
        ("umap", {"n_neighbors": 40}),
        ("umap", {"min_dist": 0.6}),
        ("umap", {"metric": "manhattan", "standardize": True}),
    ],
)
def test_a_scrubbed_map_flows_to_the_quality_of_a_fresh_one(method, change):
    engine, fresh = fit(DATA, method=method), fit(DATA, method=method, **change)
    engine.update(Settings(method, **change))
    while not engine.converged:
        before = engine.positions()
        engine.step()
        assert np.linalg.norm(engine.positions() - before) < 0.15 * np.linalg.norm(before)
    assert (engine.graph() != fresh.graph()).nnz == 0
    assert engine.loss() == pytest.approx(fresh.loss(), rel=0.06)
    assert recall(DATA, engine.positions()) > recall(DATA, fresh.positions()) - 0.03


def objective_and_extent(engine, exaggeration=1):
    positions = engine.positions()
    log_z = np.log(student(positions).sum())
    return exaggeration * engine.loss() + (1 - exaggeration) * log_z, np.ptp(positions, axis=0).max()


@pytest.mark.parametrize(
    ("method", "name", "ends"),
    [
        ("tsne", "perplexity", (2, 200)),
        ("tsne", "exaggeration", (0.5, 12)),
        ("umap", "n_neighbors", (2, 200)),
        ("umap", "min_dist", (0, 1)),
    ],
)
def test_a_trip_to_a_sliders_end_and_back_ends_like_a_fresh_run(method, name, ends):
    dataset = dataset_of(load_digits().data[:700])
    engine = fit(dataset, method=method)
    usual = objective_and_extent(engine)
    for end in ends:
        change = {name: end}
        there = objective_and_extent(fit(dataset, method=method, **change), change.get("exaggeration", 1))
        for settings, (objective, extent) in ((Settings(method, **change), there), (Settings(method), usual)):
            engine.update(settings)
            found = objective_and_extent(converge(engine), settings.exaggeration)
            assert found[0] < objective + 0.03 * abs(objective)
            assert 1 / 1.5 < found[1] / extent < 1.5


def test_many_small_changes_do_not_spread_umaps_clusters():
    engine = fit(DATA, method="umap")
    size = engine.positions().std()
    for min_dist in (0.11, 0.1) * 4:
        engine.update(Settings("umap", min_dist=min_dist))
        converge(engine)
    assert engine.positions().std() < 1.25 * size


@pytest.mark.parametrize("method", ["tsne", "umap"])
@pytest.mark.parametrize("bookmark", ["its own", {}, {"begin": 0, "end": 750}])
def test_a_map_saved_just_after_a_change_of_distances_is_arranged_anew(method, bookmark):
    data = np.c_[DATA, np.random.default_rng(1).normal(0, 300, len(DATA))].astype(np.float32)
    saved, engine = fit(data, method=method), engine_for(data, method=method, standardize=True)
    saved.update(Settings(method, standardize=True))
    state = checkpoint(run_to(saved, saved.iteration + 3))
    bookmark = json.loads(json.dumps(state.bookmark)) if bookmark == "its own" else bookmark
    engine.adopt(replace(state, bookmark=bookmark))
    assert converge(engine).loss() == pytest.approx(fit(data, method=method, standardize=True).loss(), rel=0.03)


@pytest.mark.parametrize("method", ["tsne", "umap"])
@pytest.mark.parametrize("restored", [False, True])
def test_other_distances_untangle_the_map(method, restored):
    # A column of noise in large units decides every neighbourhood, until it is standardized.
    data = np.c_[blobs(2000, groups=8)[0], np.random.default_rng(1).normal(0, 300, 2000)].astype(np.float32)
    engine, fresh = fit(data, method=method), fit(data, method=method, standardize=True)
    if restored:
        saved, engine = engine, engine_for(data, method=method)
        engine.adopt(checkpoint(saved))
    engine.update(Settings(method, standardize=True))
    assert converge(engine).loss() == pytest.approx(fresh.loss(), rel=0.03)


def test_the_old_graph_drives_the_map_during_a_search_and_scrubbing_down_needs_none(searches):
    dataset = dataset_of(DATA)
    engine = run_to(engine_for(dataset), 50)
    engine.update(Settings(perplexity=50))
    engine.step()
    assert (engine.progress.label, engine.iteration) == ("Searching", 51)
    converge(engine)
    for settings in (Settings(perplexity=60), Settings(perplexity=5)):
        engine.update(settings)
        converge(engine)
    fit(dataset, method="umap", borrow=True)
    assert searches == [90, 225]


def test_a_drag_keeps_its_search_and_shows_new_graphs_on_the_way(searches, monkeypatch):
    engine = run_to(engine_for(DATA, perplexity=10), 5)
    shown, symmetrize = [], layout.symmetrize

    def recorded(indices, k, *rest):
        result = yield from symmetrize(indices, k, *rest)
        shown.append(k)
        return result

    monkeypatch.setattr(layout, "symmetrize", recorded)
    for perplexity in np.linspace(20, 29, 60):
        engine.update(Settings(perplexity=perplexity))
        engine.step()
    assert searches == [30, 90]
    assert len(set(shown)) >= 5
    assert (converge(engine).graph() != engine_for(DATA, perplexity=29).graph()).nnz == 0


def test_a_search_that_is_no_longer_needed_is_dropped(searches):
    engine = fit(DATA)
    engine.update(Settings(perplexity=100))
    engine.step()
    engine.update(Settings(perplexity=20))
    engine.step()
    assert engine.progress is None or engine.progress.label != "Searching"


def test_exaggeration_acts_without_waiting_for_a_search(searches):
    maps = []
    for exaggeration in (1, 4):
        engine = fit(DATA)
        engine.update(Settings(perplexity=100, exaggeration=exaggeration))
        for _ in range(15):
            engine.step()
        maps.append(engine.positions())
        assert engine.progress.label == "Searching"
    loose, tight = (positions[LABELS == 0].std(axis=0).mean() for positions in maps)
    assert tight < 0.9 * loose


@pytest.mark.parametrize("method", ["tsne", "umap"])
def test_a_nudge_or_a_slider_in_motion_does_not_draw_the_map_in(method):
    name, usual = {"tsne": ("perplexity", 30), "umap": ("n_neighbors", 15)}[method]
    engine = fit(DATA, method=method)
    size = engine.positions().std()
    engine.update(Settings(method, **{name: usual - 1}))
    step_until(engine, lambda: engine.converged or engine.positions().std() < 0.8 * size)
    assert engine.converged
    for value in range(usual - 2, 4, -1):
        engine.update(Settings(method, **{name: value}))
        assert run_to(engine, engine.iteration + 20).positions().std() > 0.8 * size


def test_a_failed_step_leaves_the_engine_usable(monkeypatch):
    engine = fit(DATA)
    engine.update(Settings(perplexity=100))
    with monkeypatch.context() as patch:
        patch.setattr(NeighborIndex, "_find", lambda *_: np.empty(2**60, np.uint8))
        with pytest.raises(MemoryError):
            engine.step()
    assert (converge(engine).graph() != engine_for(DATA, perplexity=100).graph()).nnz == 0


def test_a_lent_dataset_shares_lists_and_leaves_the_lender_alone(searches):
    dataset = dataset_of(DATA)
    engine, lent = run_to(engine_for(dataset), 10), dataset.lend()
    fit(lent, perplexity=50, borrow=True)
    narrow = fit(lent, perplexity=40, borrow=True)
    fit(dataset.lend(), method="umap", borrow=True)
    finish(dataset.neighborhoods(10, Settings()))
    assert searches == [90, 150]
    np.testing.assert_array_equal(narrow.positions(), fit(DATA, perplexity=40).positions())
    np.testing.assert_array_equal(converge(engine).positions(), fit(DATA).positions())


def test_a_start_is_the_first_picture_and_makes_another_map_than_a_fresh_run():
    start = np.random.default_rng(0).standard_normal((500, 2)).astype(np.float32)
    engine = engine_for(DATA, start)
    picture = step_until(engine, lambda: engine.positions() is not None).positions()
    assert np.corrcoef(picture.ravel(), start.ravel())[0, 1] > 0.99
    assert converge(engine).scrubbed
