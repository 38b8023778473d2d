import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import pdist
from support.solvers import blobs
from support.waiting import until, widget_threads

from embedding_widget import playground, score
from embedding_widget._neighbors.index import NeighborIndex
from embedding_widget._neighbors.search import approximate
from embedding_widget._numeric.work import Progress


@pytest.fixture
def w(plain, frame):
    frame.iloc[1, 0] = np.nan
    return plain(frame, color="kind", init="random").wait()


@pytest.fixture
def compare(w):
    made = []

    def compare(**one):
        made.append(w.compare(**one))
        made[-1].comm.tell({"type": "attach", "view": "tab"})
        return made[-1]

    yield compare
    for linked in made:
        view = linked.comm
        linked.close()
        assert view is None or not view.faults


def test_each_value_gets_its_fresh_map_from_one_search_and_all_face_one_way(w, compare, plain, frame, monkeypatch):
    searches, find, before = [], NeighborIndex._find, w.embedding
    with monkeypatch.context() as patch:
        patch.setattr(NeighborIndex, "_find", lambda space, k: searches.append(k) or find(space, k))
        linked = compare(perplexity=[5, 45, 40]).wait()
    assert searches == [135]
    maps = [np.delete(each.embedding, 1, axis=0) for each in linked.maps]
    fresh = plain(frame, init="random", perplexity=5).wait().embedding
    assert_allclose(pdist(maps[0]), pdist(np.delete(fresh, 1, axis=0)), atol=1e-3)
    for other in maps[1:]:
        # No rotation or reflection fits better where the cross-covariance is symmetric and positive definite.
        cross = (other - other.mean(axis=0)).T.astype(float) @ maps[0]
        assert_allclose(cross, cross.T, atol=1e-4 * np.abs(cross).max())
        assert np.linalg.eigvalsh(cross).min() > 0
    shown, expected = linked.comm.traits, score(frame[list("abcde")], linked.maps[2].embedding)
    assert [pane["title"] for pane in shown["_panes"]] == [
        f"perplexity = {value}, global weight 0.4" for value in (5, 45, 40)
    ]
    assert_array_equal(np.frombuffer(shown["_frame2"], "<f4", offset=40).reshape(-1, 2), linked.maps[2].embedding)
    scores = {"local": expected["knn_recall"], "global": expected["distance_spearman"]}
    assert shown["_run"]["panes"][2]["scores"] == pytest.approx(scores, abs=1e-3)
    assert_array_equal(w.embedding, before)
    until(lambda: not widget_threads())


def test_the_selection_is_shared_and_a_map_can_be_adopted(w, compare):
    linked = compare(method=["pca", "umap"]).wait()
    linked.comm.lasso(bytes([12]) + bytes(18))
    assert w.selection == linked.maps[1].selection == [2, 3]
    linked.maps[0].selection = [0]
    until(lambda: linked.comm.traits["_selection"] == w.comm.traits["_selection"] == bytes([1]) + bytes(18))
    linked.comm.ask("adopt", index=1)
    assert (w.method, w.status, w.selection) == ("umap", "converged", [0])
    assert_array_equal(w.embedding, linked.maps[1].embedding)
    until(lambda: [pane["adopted"] for pane in linked.comm.traits["_run"]["panes"]] == [False, True])
    w.features = ["a", "b"]
    with pytest.raises(LookupError, match="Compare again"):
        linked.comm.ask("adopt", index=0)


def test_seeds_give_other_maps_in_a_comparison_and_a_sweep(w, compare):
    first, second = (each.embedding for each in compare(random_state=[0, 7]).wait().maps)
    swept = w.sweep(random_state=[0, 7])
    assert swept.random_state.tolist() == [0, 7]
    assert_array_equal(swept.embedding[0], w.embedding)
    assert_allclose(pdist(swept.embedding[1][2:]), pdist(second[2:]), atol=1e-3)
    assert not np.allclose(first[2:], second[2:], atol=0.1)


def test_colours_and_splits_show_the_main_map_as_it_moves(w, compare, frame):
    colors, parts = compare(color=["a", "map_cluster"]), compare(split="kind")
    w.perplexity = 10
    for linked in (colors, parts):
        assert_array_equal(linked.wait().maps[1].embedding, w.embedding)
    until(lambda: colors.comm.traits["_panes"][1]["colors"]["labels"] == w.cluster().name.tolist())
    assert colors.comm.traits["_panes"][0]["colors"]["name"] == "a"
    pane = parts.comm.traits["_panes"][1]
    assert pane["title"] == "kind = birch"
    assert pane["shown"] == np.packbits(frame.kind == "birch", bitorder="little").tobytes()
    assert [axes.get_title() for axes in parts.plot().axes[:3]] == ["kind = ash", "kind = birch", "kind = cedar"]


@pytest.mark.parametrize(
    ("one", "cause"),
    [
        ({"perplexity": range(2, 9)}, "2 to 6 maps, and perplexity has 7"),
        ({"perplexity": [5]}, "2 to 6 maps"),
        ({"perplexity": 5}, "a list of values"),
        ({"perplexity": [5, -1]}, "perplexity must be"),
        ({"perplexity": [5, 9], "metric": ["cosine", "euclidean"]}, "got perplexity and metric"),
        ({}, "one parameter"),
        ({"min_dist": [0, 1]}, "With method='tsne'"),
        ({"color": ["a", "knid"]}, "Did you mean 'kind'"),
        ({"split": pd.Series(np.arange(150) % 7).to_numpy()}, "has 7 values"),
        ({"split": "a"}, "a has 150 values"),
    ],
)
def test_what_cannot_be_compared_says_why_and_leaves_the_main_map(plain, one, cause):
    w = plain(autostart=False)
    with pytest.raises((ValueError, TypeError), match=cause):
        w.compare(**one)
    assert (w.status, w.iteration, w.color) == ("paused", 0, None)


def test_a_split_follows_the_order_of_the_legend_and_takes_a_few_numbers(make):
    rows = pd.DataFrame({"x": np.arange(12.0), "y": np.arange(12.0) ** 2, "day": ["d10", "d2", None] * 4})
    widget = make(rows.assign(dose=[0.5, 0.25] * 6), features=["x", "y"], method="pca")
    for column, values in {"day": ["d2", "d10"], "dose": ["0.25", "0.5"]}.items():
        linked = widget.compare(split=column)
        assert [pane["title"] for pane in linked._panes] == [f"{column} = {value}" for value in values]
        linked.close()


def test_linked_maps_close_as_they_were_when_the_playground_makes_new_data():
    lesson = playground(clusters=2)
    linked = lesson.wait().compare(color=["cluster", None])
    before = linked.maps[0].embedding
    lesson.clusters = 5
    until(lambda: linked.comm is None)
    assert_array_equal(linked.maps[0].embedding, before)
    assert len(linked._panes[0]["colors"]["labels"]) == 2
    lesson.close()


def test_a_split_by_groups_follows_their_edits(w, compare):
    w.groups = {"one": [0, 2], "two": [3, 4]}
    view = compare(split="map_group").comm

    def parts():
        bits = {pane["title"]: np.frombuffer(pane["shown"] or b"", np.uint8) for pane in view.traits["_panes"]}
        return {title: np.flatnonzero(np.unpackbits(each, bitorder="little")).tolist() for title, each in bits.items()}

    w.rename_group("one", "first")
    w.selection = [4, 5]
    w.name_selection("third")
    until(lambda: parts() == {"Group = first": [0, 2], "Group = two": [3], "Group = third": [4, 5]})
    w.groups = {str(row): [row] for row in range(2, 10)}
    until(lambda: "8 parts" in (view.traits["_scene"]["outdated"] or "") and len(parts()) == 6)
    w.groups = None
    until(lambda: parts() == {"All rows": []})


def test_fresh_fits_say_when_they_are_out_of_date_and_describe_themselves(w, compare):
    view = compare(method=["pca", "umap"]).wait().comm
    assert view.traits["_scene"]["outdated"] is None
    w.selection = range(50, 150)
    w.drill_down()
    until(lambda: "other rows" in (view.traits["_scene"]["outdated"] or ""))
    view.lasso(bytes([12]) + bytes(18))
    assert "None of these rows is on the main map" in view.alerts[-1]
    w.back()
    until(lambda: view.traits["_scene"]["outdated"] is None)
    w.features = ["a", "b"]
    until(lambda: "other features" in (view.traits["_scene"]["outdated"] or ""))
    assert (view.traits["_scene"]["features"], w.comm.traits["_scene"]["features"]) == (5, 2)


def test_the_slider_the_notice_and_a_caption_all_give_the_value_in_force(make, frame):
    w = make(pd.concat([frame[:41]] * 2), perplexity=1e9, global_weight=0).wait()
    [used] = [control["used"] for control in w.comm.traits["_scene"]["controls"] if control["name"] == "perplexity"]
    assert_array_equal(
        make(pd.concat([frame[:41]] * 2), perplexity=used, global_weight=0).wait().embedding, w.embedding
    )
    assert used <= 20
    assert [text for text in w.notices if "perplexity" in text] == [
        f"perplexity 1e+09 is too large for 41 distinct rows; using {used:g}."
    ]
    titles = [pane["title"] for pane in w.compare(perplexity=[5, 100]).wait().comm.traits["_panes"]]
    assert titles == ["perplexity = 5", f"perplexity = {used:g} (limit)"]


def test_the_narrower_maps_wait_for_a_long_search_and_share_it(plain, monkeypatch):
    w, searches, may_end, find = plain(blobs(4200)[0], perplexity=5).wait(), [], threading.Event(), NeighborIndex._find

    def long_search(space, k):
        searches.append(k)
        while not may_end.wait(0.01):
            yield Progress("Searching", 0.1)
        return (yield from find(space, k))

    monkeypatch.setattr(NeighborIndex, "_find", long_search)
    for name in ("_EXACT_COST", "_DRAFTED_COST"):
        monkeypatch.setattr(approximate, name, 0)
    linked = w.compare(perplexity=[20, 30])
    linked.comm.tell({"type": "attach", "view": "tab"})
    try:
        narrow, wide = (pane.level.run for pane in linked._comparison.panes())
        until(lambda: wide.report.snapshot.iteration > 1 and narrow.report.snapshot.positions is not None)
        linked._comparison.refresh()
        assert narrow.report.status == "paused"
    finally:
        may_end.set()
    linked.wait()
    assert [k for k in searches if k > 20] == [90]
