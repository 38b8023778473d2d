import sys

import pytest
from numpy.testing import assert_array_equal
from support.waiting import until, widget_threads

from embedding_widget._exploration.runtime import run


@pytest.fixture(autouse=True)
def notebook_variables(frame, monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "data", frame, raising=False)


@pytest.fixture
def endless(make, monkeypatch):
    """A watched widget, paced so slowly that it is still running whenever the test looks."""
    monkeypatch.setattr(run, "PACED_RUN_SECONDS", 1e5)
    w = make(autostart=False)
    w.comm.tell({"type": "attach", "view": "first"})
    w.resume()
    until(lambda: w.status == "running")
    return w


def test_the_view_ends_with_the_final_map_and_status(make):
    w = make(color="kind").wait()
    assert_array_equal(w.comm.positions, w.embedding)
    run = w.comm.traits["_run"]
    assert (run["status"], run["iteration"], run["loss"]) == ("converged", w.iteration, w.loss)
    assert w.comm.traits["_colors"]["labels"] == ["ash", "birch", "cedar"]


def test_work_stops_with_the_last_view_and_goes_on_with_the_next(endless):
    view = endless.comm
    view.tell({"type": "attach", "view": "second"})
    view.tell({"type": "detach", "view": "first"})
    assert endless.status == "running"
    view.tell({"type": "detach", "view": "second"})
    assert endless.status == "paused"
    until(lambda: not widget_threads())
    view.tell({"type": "attach", "view": "third"})
    assert endless.status == "running"


def test_work_stops_when_the_host_closes_the_comm_and_can_still_be_asked_for(endless):
    endless.comm.close()
    endless.selection = [0]  # the closing shows when there is next something to send, which at this pace is no frame
    until(lambda: endless.status == "paused")
    assert endless.wait(timeout=120).status == "converged"


def test_a_restart_by_an_observer_waits_for_a_view_and_the_users_own_does_not(endless):
    view, restarted = endless.comm, []

    def restart_after_the_view_has_left(change):
        if change.new == "converged" and not restarted:
            view.tell({"type": "detach", "view": "first"})
            endless.restart()
            restarted.append(endless.status)

    endless.observe(restart_after_the_view_has_left, "status")
    view.set(_paced=False)
    until(lambda: restarted)
    assert restarted == ["paused"]
    endless.restart()
    until(lambda: endless.status == "converged")


def test_a_new_view_does_not_undo_the_users_pause(endless):
    endless.comm.ask("pause")
    endless.comm.tell({"type": "detach", "view": "first"})
    endless.comm.tell({"type": "attach", "view": "second"})
    assert endless.status == "paused"


def test_waiting_lifts_the_pace(endless):
    assert endless.wait(timeout=120).status == "converged"


def test_the_views_setting_lifts_the_pace(endless):
    endless.comm.set(_paced=False)
    until(lambda: endless.status == "converged")


@pytest.mark.parametrize("route", ["set", "update"])
def test_a_refused_value_is_undone_in_the_view(make, route):
    w = make(autostart=False)
    view = w.comm
    getattr(view, route)(perplexity=-4, min_dist=0.5, _esm="alert(1)", status="closed")
    assert (w.perplexity, w.min_dist, w.status) == (30, 0.5, "paused")
    assert view.traits["perplexity"] == 30
    assert route == "set" or {"perplexity": 30} in view.updates
    assert "perplexity must be" in view.alerts[0]
    assert w._esm != "alert(1)"


def test_the_view_gets_the_value_that_holds_before_the_answer_to_its_change(make):
    w = make(autostart=False)
    linked = w.compare(color=["kind", "a"])
    linked.comm.ask("select", how="replace", base64="Aw" + "A" * 24 + "==")
    assert (w.selection, linked.comm.traits["_selection"]) == ([0, 1], bytes([3]) + bytes(18))
    w.observe(lambda change: setattr(w, "perplexity", min(change.new, 20)), "perplexity")
    w.comm.ask("set", name="perplexity", value=40)
    assert w.comm.traits["perplexity"] == 20
    with pytest.raises(LookupError, match="padding"):
        w.comm.ask("select", how="replace", base64="Aw")


def test_a_column_is_sent_only_when_it_colours_the_map(plain):
    w = plain().wait()
    before = w.embedding
    assert w.comm.traits["_colors"]["kind"] == "none"
    [column] = w.comm.ask("columns", query="KIN")["columns"]
    w.comm.ask("color", key=column["key"])
    until(lambda: w.comm.traits["_colors"]["kind"] == "categories")
    assert (w.color, w.status) == ("kind", "converged")
    assert_array_equal(w.embedding, before)


def test_search_selects(make, frame):
    w = make(autostart=False)
    assert w.comm.ask("search", text="birch") == {"count": 50}
    assert w.selected.equals(frame[frame.kind == "birch"])
