"""Off the main path: orders that overlap, changes that are rolled back, and what a widget cannot do."""

import logging
import multiprocessing
import pickle
import sys
import threading
import weakref
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from support.waiting import until, widget_threads
from traitlets import TraitError

import embedding_widget
from embedding_widget._exploration.runtime import run
from embedding_widget._jupyter import presence
from embedding_widget._methods.graph.solver import GraphSolver
from embedding_widget._methods.settings import PARAMETERS, Settings


@pytest.fixture
def held(monkeypatch):
    """While `held.gate` is closed, a step of t-SNE or UMAP waits at it, and sets `held.reached`."""

    class Held:
        gate, reached = threading.Event(), threading.Event()

    def step(solver, most=1, real=GraphSolver.step):
        if not Held.gate.is_set():
            Held.reached.set()
        Held.gate.wait()
        real(solver, most)

    Held.gate.set()
    monkeypatch.setattr(GraphSolver, "step", step)
    yield Held
    Held.gate.set()


def test_a_restart_reaches_only_the_map_that_it_was_meant_for(make, held):
    w = make(method="umap").wait()
    w.min_dist = 0.5
    tuned = w.wait().embedding
    held.gate.clear()
    w.method = "tsne"
    held.reached.wait()
    w.restart()
    w.method = "umap"
    held.gate.set()
    assert_array_equal(w.wait().embedding, tuned)


def test_steps_on_a_converged_map_are_not_saved_up(make):
    w = make().wait()
    before, iteration = w.embedding, w.iteration
    w.step(100)
    w.perplexity = 10
    until(lambda: not widget_threads())
    assert (w.status, w.iteration) == ("paused", iteration)
    assert_array_equal(w.embedding, before)


def test_pca_follows_its_settings_while_tsne_stays_paused(make):
    w = make(autostart=False)
    w.method, w.standardize = "pca", True
    until(lambda: w.status == "converged")
    w.standardize = False
    until(lambda: w.status == "converged")
    assert_array_equal(w.embedding, make(method="pca").wait().embedding)
    w.method = "tsne"
    assert w.status == "paused"


def test_a_step_shows_its_preparation_and_a_map_at_rest_shows_none(make, held):
    w = make(autostart=False)
    until(lambda: w.comm.traits["_frame"] and w.comm.traits["_run"]["progress"] is None)
    held.gate.clear()
    w.comm.ask("step")
    assert w.comm.traits["_run"]["progress"]["label"]


@pytest.mark.parametrize(
    "name", ["data", "missing", "hover", "random_state", "init", "n_jobs", "pca_components", "images"]
)
def test_an_argument_that_is_no_trait_cannot_be_set(make, name):
    with pytest.raises(AttributeError, match=f"{name} is fixed"):
        setattr(make(autostart=False), name, 1)


def test_undo_in_a_drill_down_leaves_the_earlier_maps_groups_alone(make):
    w = make(method="pca", groups={"left": [0, 1, 2]})
    w.groups = {"left": [0, 1, 2], "right": [3]}
    w.selection = range(50, 100)
    w.drill_down()
    w.comm.ask("undo")
    assert w.groups == {"left": [0, 1, 2], "right": [3]}


def test_shares_in_a_drill_down_are_of_its_rows(plain):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)) * [1, 2, 1], columns=["fare", "age", "size"])
    table.loc[100:, "fare"] *= 100
    table.loc[200:, "size"] *= 10_000
    table.loc[5, "age"] = np.nan
    w = plain(table, method="pca")
    for rows in (300, 200, 100):
        if rows < 300:
            w.selection = range(rows)
            w.drill_down()
        variances = table[:rows].dropna().var()
        shares = [each["share"] for each in w.wait().comm.ask("features", query="")["features"]]
        assert shares == pytest.approx(list(variances / variances.sum()), rel=1e-3)


def test_a_rolled_back_hold_leaves_the_traits_and_the_view_as_they_were(make):
    w = make(color="kind", selection=[1], autostart=False)

    def change_several():
        with w.hold_trait_notifications():
            w.color, w.selection, w.features, w.perplexity = "a", [2], ["a", "b"], 5
            w.min_dist = 7

    with pytest.raises(TraitError):
        change_several()
    assert (w.color, w.selection, w.features, w.perplexity) == ("kind", [1], list("abcde"), 30)
    assert (w.comm.traits["_colors"]["name"], w.comm.traits["perplexity"]) == ("kind", 30)


def test_a_handlers_crash_is_logged_and_answered_even_without_a_text(make, monkeypatch, caplog):
    w = make(autostart=False)

    def crash():
        raise MemoryError

    monkeypatch.setattr(w._exploration, "undo", crash)
    with pytest.raises(LookupError, match="MemoryError"):
        w.comm.ask("undo")
    assert [record.levelno for record in caplog.records] == [logging.ERROR]
    caplog.clear()
    with pytest.raises(LookupError, match="Nothing on the map is selected"):
        w.comm.ask("drill_down")
    assert not caplog.records


def test_a_view_that_stops_answering_is_forgotten_until_it_speaks(make, monkeypatch):
    monkeypatch.setattr(run, "PACED_RUN_SECONDS", 1e5)
    monkeypatch.setattr(presence, "ROLL_CALL_SECONDS", 0)
    w = make(autostart=False)
    w.comm.tell({"type": "attach", "view": "tab"})
    w.resume()
    until(lambda: w.status == "running")
    for answers, cell_running in [(True, False), (False, True)]:
        w._presence.cell_running = cell_running
        for _ in range(2 * presence.MISSED_CALLS):
            w._flush()
            if answers:
                w.comm.tell({"type": "here", "view": "tab"})
        assert w.status == "running"
    assert {"type": "roll_call"} in w.comm.custom
    w._presence.cell_running = False
    until(lambda: w._flush() or w.status == "paused")
    monkeypatch.setattr(presence, "ROLL_CALL_SECONDS", 1e5)
    w.comm.tell({"type": "here", "view": "tab"})
    assert w.status == "running"


@pytest.mark.parametrize("steps", [30, 10_000])
def test_a_deserted_map_gives_up_its_lists_and_still_ends_the_same(make, steps):
    w = make(autostart=False)
    w.comm.tell({"type": "attach", "view": "cell"})
    w.step(steps)
    level = w._exploration.state.level
    lists = weakref.ref(level.measured.dataset.known(level.settings, 1).indices)
    w.comm.tell({"type": "detach", "view": "cell"})
    until(lambda: lists() is None)
    assert_array_equal(w.wait().embedding, make().wait().embedding)


@pytest.mark.skipif(sys.platform != "linux", reason="fork is safe only on Linux")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_wait_in_a_forked_process_returns_or_says_why_not(make, held):
    finished = make().wait()
    held.gate.clear()
    running = make()
    held.reached.wait()
    context = multiprocessing.get_context("fork")
    outcomes = context.Queue()

    def in_child():
        outcomes.put(finished.wait().status)
        try:
            running.wait()
        except RuntimeError as error:
            outcomes.put(str(error))

    context.Process(target=in_child, daemon=True).start()
    assert outcomes.get(timeout=120) == "converged"
    assert "forked while the map was running" in outcomes.get(timeout=120)


def test_pickling_points_to_save(make):
    with pytest.raises(TypeError, match=r"w\.save\(path\)"):
        pickle.dumps(make(autostart=False))


def test_one_declaration_gives_a_parameter_its_trait_keyword_control_saved_key_and_code(make, tmp_path):
    others = {float: lambda value: value * 2 + 0.25, int: lambda value: value + 1, bool: lambda value: not value}
    defaults = {each.name: each.default for each in fields(Settings) if each.name in PARAMETERS}
    changed = {name: others.get(type(value), lambda _: "cosine")(value) for name, value in defaults.items()}
    w, again = make(autostart=False, **changed), make(autostart=False)
    w.save(tmp_path / "work.npz")
    again.restore(tmp_path / "work.npz")
    assert {control["name"] for control in again.comm.traits["_scene"]["controls"]} == set(changed)
    for name, value in changed.items():
        assert getattr(again, name) == again.comm.traits[name] == value
        assert f"{name}={value!r}," in again.comm.ask("code")["code"]


def test_the_package_shows_its_api_and_version_and_nothing_else():
    assert np.all([part.isdecimal() for part in embedding_widget.__version__.split(".")])
    assert {name for name in vars(embedding_widget) if not name.startswith("_")} <= {
        *embedding_widget.__all__,
        "errors",
    }
    assert dir(embedding_widget) == sorted(embedding_widget.__all__)
