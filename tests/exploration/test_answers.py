"""Clusters, explanations, new rows and audits, with a dropped row so that positions and row numbers differ."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from support.waiting import until


@pytest.fixture
def w(plain, frame):
    frame.iloc[1, 0] = np.nan
    return plain(frame, method="pca", color="kind", resolution=0.3).wait()


def test_clusters_are_listed_named_and_in_the_table_once_asked_for(w, frame):
    assert "map_cluster" not in w.to_frame()
    clusters, numbers = w.cluster(), w.to_frame().map_cluster
    assert list(clusters) == ["cluster", "name", "size", "separation", "separate", "parent", "example"]
    assert (clusters["size"].tolist(), clusters.separate.all()) == ([50, 50, 49], True)
    assert np.flatnonzero(numbers.isna()).tolist() == [1]
    assert adjusted_rand_score(numbers.dropna(), frame.dropna().kind) == 1
    w.method = "tsne"
    assert w.to_frame().map_cluster.equals(numbers)
    w.groups = "map_cluster"
    assert w.groups == {name: np.flatnonzero(numbers.fillna(-1) == at).tolist() for at, name in clusters.name.items()}


def test_the_view_follows_the_resolution_and_colours_stay(w):
    def colors():
        shown = w.comm.traits["_colors"]
        return shown if shown["labels"] == w.cluster().name.tolist() else None

    w.color = "map_cluster"
    coarse = until(colors)
    w.comm.set(resolution=3)
    fine = until(colors)
    assert len(fine["labels"]) > 3 == sum(coarse["separate"])
    assert not all(fine["separate"])
    before, after = (np.frombuffer(each["codes"], "<u2") for each in (coarse, fine))
    for code, color in enumerate(coarse["palette"]):
        assert (before[after == fine["palette"].index(color)] == code).all()
    w.comm.ask("keep_clusters", name=fine["labels"][2])
    assert w.groups == {fine["labels"][2]: np.flatnonzero(after == 2).tolist()}


def test_in_a_drill_down_clusters_cover_its_rows_and_other_groups_stay(w, frame):
    w.groups = "kind"
    w.selection = frame.kind != "ash"
    w.drill_down()
    w.groups = "map_cluster"
    assert w.cluster()["size"].tolist() == [50, 49]
    assert w.to_frame().map_cluster.isna().sum() == 51
    assert {name: len(rows) for name, rows in w.groups.items() if name in ("ash", "birch")} == {"ash": 50, "birch": 1}


def test_a_column_of_earlier_clusters_keeps_its_meaning_until_clusters_are_asked_for(make, frame):
    earlier = frame.assign(map_cluster=np.arange(150) % 2)
    assert make(earlier, method="pca", resolution=0.3).to_frame().map_cluster.nunique() == 3  # the default is our own
    w = make(earlier, method="pca", color="map_cluster", resolution=0.3)
    assert (w.features, w.comm.traits["_colors"]["labels"]) == ([*"abcde", "kind"], ["0", "1"])
    assert w.to_frame().map_cluster.nunique() == 2
    names = w.cluster().name.tolist()
    assert (w.comm.traits["_colors"]["labels"], w.to_frame().map_cluster.nunique()) == (names, 3)


def test_cluster_numbers_in_polars_are_integers_with_nulls(plain, frame):
    frame.iloc[1, 0] = np.nan
    w = plain(pl.from_pandas(frame), method="pca", color="map_cluster")
    assert (w.to_frame()["map_cluster"].dtype, w.to_frame()["map_cluster"].null_count()) == (pl.Int64, 1)


def test_explain_by_kind_against_a_group_and_for_every_class(w, frame):
    w.groups, w.selection = "kind", frame.kind == "ash"
    best = w.explain(kind="categories").iloc[0]
    assert best.tolist() == ["kind", "ash", 1, 1, 0]
    two = frame.dropna().query("kind != 'cedar'")
    for versus in ("birch", frame.kind == "birch"):
        aucs = w.explain(kind="features", versus=versus).set_index("feature").auc
        assert aucs.to_dict() == pytest.approx({name: roc_auc_score(two.kind == "ash", two[name]) for name in "abcde"})
    markers = w.explain(top=1, by="kind")
    assert dict(zip(markers.group, markers.feature, strict=True)) == {"ash": "a", "birch": "b", "cedar": "c"}
    assert w.explain(top=1, by="map_group").equals(markers)
    assert w.explain(top=2, by="map_cluster").group.tolist() == [0, 0, 1, 1, 2, 2]
    assert {each["kind"] for each in w.comm.ask("explain", versus="birch")["features"]} == {"features", "categories"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"kind": "genes"}, "kind must be"),
        ({"versus": "nobody"}, "No group"),
        ({"versus": [0, 1]}, "nothing to compare"),
        ({"by": "a"}, "one label per row"),
        ({"by": "map_group"}, "no groups"),
        ({"by": "kind", "versus": [5]}, "cannot go with"),
    ],
)
def test_an_explanation_that_cannot_be_made_says_why(w, arguments, cause):
    w.selection = [0]
    with pytest.raises(ValueError, match=cause):
        w.explain(**arguments)


def test_new_rows_are_placed_marked_and_follow_the_map(w, frame):
    def marks():
        return (placed := w.comm.traits["_placed"]) and np.frombuffer(placed["xy"], "<f4").reshape(-1, 2)

    new = (frame.iloc[[5, 9], :5] + np.array([[0.01], [30]])).set_axis(["near", "far"])
    placed, apart = w.place(new), np.nan_to_num(cdist(new, frame.iloc[:, :5]), nan=np.inf)
    assert list(placed) == ["map_x", "map_y", "nearest", "distance", "novelty", "cluster", "cluster_name"]
    assert list(placed.index) == ["near", "far"]
    assert placed.nearest.tolist() == apart.argmin(axis=1).tolist()
    assert placed.distance.to_numpy() == pytest.approx(apart.min(axis=1), rel=1e-3)
    assert placed.novelty["near"] < placed.novelty["far"] == 1
    assert_array_equal(marks(), placed[["map_x", "map_y"]])
    with pytest.raises(ValueError, match="'e'"):
        w.place(new.drop(columns="e"))
    w.method = "tsne"
    embedding = w.wait().embedding
    until(lambda: marks() is not None and frame.kind.iloc[np.nanargmin(cdist(marks()[:1], embedding))] == "cedar")
    assert w.place(None) is None
    assert marks() is None


def test_an_audit_puts_swapped_labels_first_and_the_view_selects_them(w, frame):
    frame["typed"] = frame.kind.mask(np.isin(np.arange(150), [3, 9]), "cedar").mask(np.arange(150) == 4)
    audit = w.audit("typed")
    assert (len(audit), audit.disagreement.is_monotonic_decreasing) == (148, True)
    assert sorted(audit.iloc[:2, :3].to_numpy().tolist()) == [[3, "cedar", "ash"], [9, "cedar", "ash"]]
    assert audit.disagreement.iloc[1] > 0.9 > 0.5 > audit.disagreement.iloc[2]
    w.color = "typed"
    assert (w.comm.ask("select_doubtful"), w.selection) == ({"count": 2}, [3, 9])
    w.color = frame.typed.to_numpy()  # Values that are no column cannot be corrected, so they are only listed.
    w.comm.ask("select_doubtful")
    page = w.comm.ask("rows", sort="computed:listing", descending=False, start=0, count=5)
    assert (page["columns"][0]["name"], [row["cells"][0] for row in page["rows"]]) == ("suggested", ["ash"] * 2)
    w.selection = [3]
    assert w.comm.ask("rows", sort=None, descending=False, start=0, count=5)["columns"] == page["columns"][1:]


def test_a_new_group_says_which_groups_lost_rows_to_it(w):
    w.groups = {"mine": [0, 3, 2], "gone": [6]}
    w.color = "map_cluster"
    of_first = w.cluster().name[w.to_frame().map_cluster.iloc[0]]
    assert w.comm.ask("keep_clusters", name=of_first) == [
        {"name": "mine", "before": 3, "after": 1},
        {"name": "gone", "before": 1, "after": 0},
    ]
    w.selection = range(20)
    assert w.comm.ask("name_selection", name="one", row=2) == [{"name": "mine", "before": 1, "after": 0}]
    assert w.groups["one"] == [2]


def test_undoing_the_first_groups_takes_their_colouring_back_too(w):
    w.color = "map_cluster"
    w.cluster()
    w.comm.ask("keep_clusters", name=None)
    assert w.color == "map_group"
    w.comm.ask("undo")
    assert (w.groups, w.color) == ({}, "map_cluster")
    w.comm.ask("redo")
    assert (len(w.groups), w.color) == (3, "map_group")


def test_the_view_lists_a_rows_neighbours_under_any_method(w, frame):
    apart = np.nan_to_num(cdist(frame.iloc[[7], :5], frame.iloc[:, :5])[0], nan=np.inf)
    found = w.comm.ask("nearest", row=7)
    assert [each["row"] for each in found["rows"]] == np.argsort(apart)[1:16].tolist()
    assert found["distances"] == pytest.approx(np.sort(apart)[1:16], rel=1e-4)


def test_new_rows_that_a_map_cannot_show_get_a_notice(w, frame):
    w.features = list("abcd")
    w.place(frame.iloc[[5, 9], :4] + 0.01)
    w.selection = frame.kind != "ash"
    w.drill_down()
    until(lambda: any("leaves out 1 new row" in text for text in w.comm.traits["_scene"]["notices"]))
    assert np.isnan(np.frombuffer(w.comm.traits["_placed"]["xy"], "<f4")).tolist() == [False, False, True, True]
    w.back()
    w.features = list("abcde")
    [notice] = until(lambda: [text for text in w.comm.traits["_scene"]["notices"] if "new rows" in text])
    assert "'e'" in notice
    assert notice in w.notices
    w.features = list("abcd")
    until(lambda: w.comm.traits["_placed"])
    assert not [text for text in w.notices if "new row" in text]


def test_the_doubtful_rows_are_those_of_the_audit_after_labels_are_corrected(w, frame):
    frame["typed"] = frame.kind.mask(np.isin(np.arange(150), [3, 9]), "cedar")
    w.color = "typed"
    assert w.comm.ask("select_doubtful") == {"count": 2}
    frame.loc[frame.index[3], "typed"] = "ash"
    w.comm.ask("select_doubtful")
    assert w.selection == w.audit("typed").query("disagreement > 0.9").position.tolist()
