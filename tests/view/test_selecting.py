"""Conditions, ways to combine, and the profile, as Python and the view ask for them."""

import numpy as np
import pytest
from support.waiting import until
from traitlets import TraitError

from embedding_widget._scene.frames import pack_mask


@pytest.fixture
def w(make, frame):
    return make(frame, method="pca", features=list("abcde"), n_clusters=3).wait()


def where(mask):
    return np.flatnonzero(mask).tolist()


def test_a_condition_serves_wherever_rows_are_named(w, make, frame):
    w.selection = "d > 0 and kind = birch"
    assert w.selection == where((frame.d > 0) & (frame.kind == "birch"))
    assert w.explain(versus="kind = ash").equals(w.explain(versus=frame.kind == "ash"))
    w.groups = {"high": "a > 4"}
    w.selection = "map_group = high and map_cluster = 0"
    assert w.selection == where((frame.a > 4) & (w.to_frame().map_cluster == 0))
    assert make(frame, method="pca", selection="a > 4").selection == where(frame.a > 4)
    with pytest.raises(TraitError, match="kinds"):
        w.selection = "kinds = birch"


@pytest.mark.parametrize(
    ("how", "combined"),
    [("add", np.logical_or), ("subtract", lambda old, new: old & ~new), ("intersect", np.logical_and)],
)
def test_every_way_of_selecting_combines_with_the_selection_in_one_step(w, frame, how, combined):
    view, old, ash = w.comm, frame.d.to_numpy() > 0, (frame.kind == "ash").to_numpy()
    w.groups = {"ashes": ash}

    def type_slowly():
        for text in ("a > -100", "kind = ash"):
            view.ask("search", text=text, how=how, final=False, gesture="typing")

    by = view.ask("profile", by="computed:map_group", added=[])["by"]
    for gesture in (
        type_slowly,
        lambda: view.lasso(pack_mask(ash), how),
        lambda: view.ask("select_group", name="ashes", how=how),
        lambda: view.ask("select_class", by=by, name="ashes", how=how),
    ):
        w.selection = old
        gesture()
        assert w.selection == where(combined(old, ash))
        view.ask("undo")
        assert w.selection == where(old)


def test_a_half_typed_condition_is_no_error_until_enter(w):
    w.selection = [1]
    assert w.comm.ask("search", text="a >", final=False) == {"count": 0, "problem": ""}
    assert w.comm.ask("search", text="a >", final=True)["problem"]
    assert "birch" in w.comm.ask("search", text="kind = brich", final=False)["problem"]
    assert w.selection == [1]
    assert w.comm.ask("complete", text="a > 1 and ki")[0]["text"].startswith("a > 1 and kind")


def test_the_profile_of_the_view_is_that_of_python_and_stays_with_its_rows(w, frame):
    view, table = w.comm, w.profile()
    medians = frame.a.groupby(w.to_frame().map_cluster_name, observed=True).median()
    assert table.a.to_dict() == pytest.approx(medians.to_dict())
    shown = view.ask("profile", by=None, added=[])
    assert [(row["name"], row["size"]) for row in shown["rows"]] == list(table["size"].items())
    assert [row["color"] for row in shown["rows"]] == until(lambda: view.traits["_colors"]["palette"])

    [key] = [column["key"] for column in view.ask("columns", query="kind")["columns"]]
    view.ask("color", key=key)
    again = view.ask("profile", by=shown["by"], added=[key])
    assert [row["name"] for row in again["rows"]] == table.index.tolist()
    added = sorted(column["name"] for column in again["columns"] if column["added"])
    assert added == ["kind = ash", "kind = birch", "kind = cedar"]
    assert [row["name"] for row in view.ask("profile", by=None, added=[])["rows"]] == ["ash", "birch", "cedar"]


def test_near_duplicates_are_listed_in_pairs(make, frame):
    frame.iloc[[100, 140], :5] = frame.iloc[[7, 20], :5].to_numpy() + np.array([[1e-3], [1e-4]])
    w = make(frame, method="pca", features=list("abcde"), prepare=None).wait()
    assert w.near_duplicates()[["position", "other"]].to_numpy().tolist() == [[20, 140], [7, 100]]
    assert w.comm.ask("select_near_duplicates") == {"count": 4}
    page = w.comm.ask("rows", sort=None, descending=False, start=0, count=9)
    assert [(row["row"], row["cells"][0]) for row in page["rows"]][:2] == [(20, "row 140"), (140, "row 20")]
