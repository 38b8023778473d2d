import asyncio
import gc
import threading
import weakref
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.waiting import until, widget_threads
from traitlets import TraitError

from embedding_widget import EmbeddingWidget, playground
from embedding_widget._methods.graph.layout import useful_threads
from embedding_widget._methods.graph.solver import GraphSolver

METHODS = ["tsne", "umap", "pca"]


@pytest.mark.parametrize("method", METHODS)
def test_a_run_converges_and_then_has_no_thread(make, method):
    w = make(method=method)
    assert w.wait() is w
    assert w.status == "converged"
    assert (w.embedding.shape, w.embedding.dtype) == ((150, 2), np.float32)
    assert np.isfinite(w.embedding).all()
    assert w.loss_history.iloc[-1].tolist() == [w.iteration, w.loss]
    until(lambda: not widget_threads())


@pytest.mark.parametrize("method", METHODS)
def test_pauses_threads_and_watchers_do_not_change_the_map(make, method):
    rows = np.random.default_rng(0).standard_normal((3200, 5))
    assert useful_threads(len(rows), n_jobs=3) == 3
    plain = make(rows, method=method, n_jobs=1).wait()
    w = make(rows, method=method, n_jobs=3, autostart=False)
    w.comm.tell({"type": "attach", "view": "a"})
    w.step(13)
    w.fidelity(k=60)
    w.resume()
    w.pause()
    w.comm.tell({"type": "detach", "view": "a"})
    assert_array_equal(w.wait().embedding, plain.embedding)
    assert w.loss_history.equals(plain.loss_history)


def test_without_autostart_there_is_a_picture_and_step_is_exact(make):
    w = make(autostart=False)
    assert (w.status, w.iteration, w.loss) == ("paused", 0, None)
    assert np.isfinite(w.embedding).all()
    w.step()
    w.step(11)
    assert (w.status, w.iteration) == ("paused", 12)


def test_the_embedding_is_a_copy(make):
    w = make().wait()
    w.embedding[:] = 0
    assert w.embedding.any()


def test_a_change_goes_on_from_where_the_map_is_and_restart_forgets_it(make):
    w = make().wait()
    before, iteration = w.embedding, w.iteration
    w.pause()
    for perplexity in (5, 12, 40):
        w.perplexity = perplexity
    assert w.status == "paused"
    assert_array_equal(w.embedding, before)
    assert w.wait().iteration > iteration
    fresh = make(perplexity=40).wait().embedding
    assert not np.array_equal(w.embedding, fresh)
    w.restart()
    assert_array_equal(w.wait().embedding, fresh)


def test_each_method_keeps_its_map_and_the_selection_stays(make):
    w = make(selection=[1, 2]).wait()
    tsne, history = w.embedding, w.loss_history
    w.method = "umap"
    assert_array_equal(w.wait().embedding, make(method="umap").wait().embedding)
    w.method = "tsne"
    assert_array_equal(w.embedding, tsne)
    assert (w.status, w.selection) == ("converged", [1, 2])
    assert w.loss_history.equals(history)


def test_observers_hear_each_status_in_order_and_off_the_worker(make):
    w, heard = make(autostart=False), []
    w.observe(lambda change: heard.append((change.old, change.new, threading.current_thread().name)), "status")
    w.wait().close()
    statuses = ["paused", "preparing", "running", "converged", "closed"]
    assert [change[:2] for change in heard] == list(pairwise(statuses))
    assert not any("runner" in change[2] for change in heard)
    with pytest.raises(TraitError, match="read-only"):
        w.status = "running"


def test_an_observer_that_raises_is_reported_and_the_run_goes_on(make, caplog):
    w = make(autostart=False)
    w.observe(lambda change: 1 / 0, ["status", "selection"])
    assert w.wait().status == "converged"
    w.comm.lasso(bytes([1]) + bytes(18))
    assert w.selection == [0]
    assert "An observer of status raised ZeroDivisionError" in w.comm.alerts[0]
    assert "An observer of selection raised ZeroDivisionError" in w.comm.alerts[-1]
    assert "ZeroDivisionError" in caplog.text


def test_an_observer_may_drive_the_widget(make):
    w, queue, losses = make(autostart=False), [10, 20], []

    def next_value(change):
        if change.new == "converged":
            losses.append(w.loss)
            if queue:
                w.perplexity = queue.pop()

    w.observe(next_value, "status")
    w.resume()
    until(lambda: len(losses) == 3)
    assert (w.status, w.perplexity) == ("converged", 10)


def test_a_workers_error_reaches_wait_and_the_view(make, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(GraphSolver, "step", lambda *_: 1 / 0)
        w = make()
        with pytest.raises(ZeroDivisionError):
            w.wait()
        until(lambda: w.comm.traits["_run"]["status"] == "failed")
        assert w.comm.traits["_run"]["error"] == "ZeroDivisionError: division by zero"
    w.restart()
    assert w.wait().status == "converged"


def test_a_timeout_leaves_the_run_going(make):
    w = make(autostart=False)
    with pytest.raises(TimeoutError):
        w.wait(timeout=0)
    until(lambda: w.status == "converged")


def test_settled_lets_other_tasks_run(make):
    w = make(autostart=False)

    async def both():
        waiting = asyncio.create_task(w.settled())
        await asyncio.sleep(0)
        assert not waiting.done()
        return await waiting

    assert asyncio.run(both()).status == "converged"


def test_results_stay_readable_after_close(make, frame):
    w = make(selection=[3]).wait()
    embedding = w.embedding
    w.close()
    w.close()
    assert w.wait().status == "closed"
    assert_array_equal(w.embedding, embedding)
    assert w.selected.equals(frame.iloc[[3]])
    for order in (w.resume, w.step, w.restart, w.drill_down):
        with pytest.raises(RuntimeError, match="closed"):
            order()


@pytest.mark.parametrize("kind", [*METHODS, "playground"])
def test_a_closed_widget_is_freed(frame, kind):
    w = playground() if kind == "playground" else EmbeddingWidget(frame, method=kind, color="map_fidelity")
    w.wait().restart()
    w.close()
    remains = weakref.ref(w), weakref.ref(w._exploration.state.level.scope)
    del w

    def freed():
        gc.collect()
        return not any(each() for each in remains)

    until(freed)


def test_no_thread_passes_through_the_run_that_ipykernel_6_patches(make, monkeypatch):
    started, noted, start, run = [], [], threading.Thread.start, threading.Thread.run
    monkeypatch.setattr(threading.Thread, "start", lambda thread: (started.append(thread.name), start(thread)))
    monkeypatch.setattr(threading.Thread, "run", lambda thread: (noted.append(thread.name), run(thread)))
    make(color="map_fidelity").wait()
    assert {"embedding-widget runner", "embedding-widget publisher"} <= set(started)
    assert not [name for name in noted if name.startswith("embedding-widget")]


BAD_VALUES = [
    ("perplexity", 0),
    ("perplexity", float("nan")),
    ("perplexity", float("inf")),
    ("perplexity", "30"),
    ("perplexity", None),
    ("exaggeration", -1),
    ("n_neighbors", 1),
    ("n_neighbors", 2.5),
    ("min_dist", 1.5),
    ("method", "mds"),
    ("metric", "canberra"),
    ("standardize", "yes"),
    ("opacity", 2),
    ("point_size", 0),
    ("height", True),
]


@pytest.mark.parametrize(("name", "value"), BAD_VALUES)
def test_a_bad_value_is_refused_by_name_and_changes_nothing(make, name, value):
    with pytest.raises(TraitError, match=name):
        make(**{name: value})
    w = make(autostart=False)
    before = getattr(w, name)
    with pytest.raises(TraitError, match=name):
        setattr(w, name, value)
    assert (getattr(w, name), w.status) == (before, "paused")


@pytest.mark.parametrize(
    "arguments",
    [
        {"init": "umap"},
        {"init": np.zeros((3, 2))},
        {"init": np.full((150, 2), np.nan)},
        {"n_jobs": 0},
        {"random_state": -1},
        {"pca_components": 0},
        {"missing": "skip"},
    ],
)
def test_a_bad_argument_is_refused_by_name(frame, arguments):
    with pytest.raises(TraitError, match=next(iter(arguments))):
        EmbeddingWidget(frame, **arguments)


def test_keywords(make):
    with pytest.raises(TypeError, match=r"'perplexty'. Did you mean 'perplexity'"):
        make(perplexty=5)
    w = make(layout={"width": "600px"}, perplexity=np.int64(10), n_neighbors=np.float32(5), autostart=False)
    assert (w.layout.width, w.comm.traits["perplexity"], w.comm.traits["n_neighbors"]) == ("600px", 10, 5)


def test_a_clamped_trait_keeps_its_value_and_says_so(make):
    w = make(autostart=False)
    w.perplexity = 500
    assert w.perplexity == 500
    assert any("erplexity" in notice for notice in w.notices)
    w.perplexity = 20
    assert not any("erplexity" in notice for notice in w.notices)


def test_precomputed_is_fixed_at_construction(make, frame):
    points = frame.drop(columns="kind").to_numpy()
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    w = make(distances, metric="precomputed", autostart=False)
    assert set(w.comm.traits["_scene"]["disabled"]) == {"pca", "metric", "standardize", "prepare"}
    for widget, name, value in [(w, "metric", "cosine"), (w, "method", "pca"), (make(), "metric", "precomputed")]:
        with pytest.raises(TraitError, match="precomputed"):
            setattr(widget, name, value)
