import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from support.waiting import until, widget_threads

from embedding_widget import EmbeddingWidget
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
    assert {"perplexity": 30} in view.updates
    assert "perplexity must be" in view.alerts[0]
    assert w._esm != "alert(1)"


def test_the_view_gets_the_value_that_holds_before_the_answer_to_its_change(make):
    w = make(autostart=False)
    linked = w.compare(color=["kind", "a"])
    linked.comm.ask("set", name="_selection", base64="Aw" + "A" * 24 + "==")
    assert (w.selection, linked.comm.traits["_selection"]) == ([0, 1], bytes([3]) + bytes(18))
    w.observe(lambda change: setattr(w, "perplexity", min(change.new, 20)), "perplexity")
    w.comm.ask("set", name="perplexity", value=40)
    assert w.comm.traits["perplexity"] == 20
    with pytest.raises(LookupError, match="padding"):
        w.comm.ask("set", name="_selection", base64="Aw")


def test_a_column_is_sent_only_when_it_colours_the_map(make):
    w = make().wait()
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


@pytest.mark.parametrize(
    "arguments",
    [
        {"perplexity": 12, "exaggeration": 2, "metric": "cosine", "color": "kind", "random_state": 3},
        {"method": "umap", "min_dist": 0.5, "features": np.array(["a", "c"]), "hover": ["kind"], "init": "random"},
        {"method": "pca", "standardize": True, "missing": "impute", "point_size": 4},
    ],
)
def test_the_copied_code_makes_the_same_map(make, frame, arguments):
    w = make(**arguments).wait()
    code = w.comm.ask("code")["code"]
    assert "#" not in code
    again = eval(code, {EmbeddingWidget.__name__: make, "data": frame})
    assert_array_equal(again.wait().embedding, w.embedding)
    assert (again.color, again.point_size) == (w.color, w.point_size)


def test_the_copied_code_keeps_the_features_when_the_colour_changes(make, frame):
    table = frame.assign(label=np.arange(150) % 3)
    w = make(table, color="label", autostart=False)
    w.color = None
    assert eval(w.comm.ask("code")["code"], {"EmbeddingWidget": make, "data": table}).features == list("abcde")


def test_the_copied_code_says_when_a_fresh_run_will_differ(make):
    w = make().wait()
    w.perplexity = 10
    assert "a fresh run will differ" in w.wait().comm.ask("code")["code"]
    w.restart()
    assert "#" not in w.wait().comm.ask("code")["code"]


def pasted(w, make, **variables):
    return eval(w.comm.ask("code")["code"], {"EmbeddingWidget": make, **variables})


def test_the_copied_code_uses_the_notebooks_names_or_says_what_to_put(make, frame, monkeypatch):
    points, labels = frame[list("abcde")].to_numpy(), frame.kind.to_numpy()
    w = make(points, color=labels, method="pca").wait()
    code = w.comm.ask("code")["code"]
    assert "# replace data with the table or array" in code
    assert "# replace color with what was passed as color" in code
    for name, value in {"_1": points, "X": points, "y": labels}.items():
        monkeypatch.setattr(sys.modules["__main__"], name, value, raising=False)
    assert "#" not in w.comm.ask("code")["code"]
    assert_array_equal(pasted(w, make, X=points, y=labels).wait().embedding, w.embedding)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_the_copied_code_keeps_the_label_out_of_many_features(make, convert):
    table = convert(pd.DataFrame(np.random.default_rng(0).random((30, 120))).add_prefix("c").assign(label=[0, 1] * 15))
    w = make(table, color="label", method="pca").wait()
    w.color = "c7"
    assert len(w.comm.ask("code")["code"]) < 400
    assert_array_equal(pasted(w, make, data=table).wait().embedding, w.embedding)


@pytest.mark.parametrize("groups", [{"few": [1, 2]}, "kind"])
def test_the_copied_code_brings_the_groups_that_colour_the_map(make, frame, groups, monkeypatch):
    w = make(method="pca", color="map_group", groups=groups, prepare="auto").wait()
    monkeypatch.setattr(sys.modules["__main__"], "first", w, raising=False)
    again = pasted(w, make, data=frame, first=w).wait()
    assert again.to_frame().equals(w.to_frame())
    assert again.comm.traits["_colors"] == w.comm.traits["_colors"]
