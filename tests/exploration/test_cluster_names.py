"""How many clusters there are, what they are called, and which names stand on the map."""

import numpy as np
import pytest
from traitlets import TraitError


@pytest.fixture
def w(make, frame):
    return make(frame.drop(columns="kind"), method="pca", n_clusters=3).wait()


def names_on_map(w):
    w._exploration.colorings.wait(w._exploration.state, None)
    w._flush()
    return w.comm.traits["_colors"].get("names")


def test_the_count_holds_until_the_resolution_is_set_and_is_saved(w, make, frame, tmp_path):
    w.n_clusters = 12
    table, clusters = w.to_frame(), w.cluster()
    assert len(clusters) == 12
    assert (table.groupby("map_cluster").map_parent.nunique() == 1).all()
    assert (frame.kind.groupby(table.map_parent, observed=True).nunique() == 1).all()
    assert table.map_cluster.iloc[clusters.example].tolist() == list(range(12))
    assert table.map_cluster_name.iloc[clusters.example].tolist() == clusters.name.tolist()
    assert names_on_map(w)["broad"]["labels"] == list(table.map_parent.cat.categories)
    assert "n_clusters=12" in w.comm.ask("code")["code"]

    w.save(tmp_path / "work.npz")
    later = make(frame.drop(columns="kind"))
    later.restore(tmp_path / "work.npz")
    assert later.cluster().equals(clusters)

    changes = []
    w.observe(lambda change: changes.append(change.new), "n_clusters")
    w.resolution = 1.0
    assert changes == [None]


@pytest.mark.parametrize("count", [0, 151, 2.5, "five"])
def test_a_count_that_cannot_be_is_refused(w, count):
    with pytest.raises(TraitError, match="n_clusters"):
        w.n_clusters = count
    assert w.n_clusters == 3


def test_a_drill_down_goes_by_the_resolution(w):
    w.n_clusters, w.selection = 12, range(50)
    w.drill_down()
    assert w.n_clusters is None
    w.back()
    assert w.n_clusters == 12


def test_named_clusters_are_groups_and_go_by_their_names_while_they_are_those_rows(w):
    found, codes = w.cluster().name.tolist(), w.to_frame().map_cluster.to_numpy()
    w.name_clusters({0: "first", 1: "second"})
    assert w.groups == {"first": np.flatnonzero(codes == 0).tolist(), "second": np.flatnonzero(codes == 1).tolist()}
    assert w.cluster().name.tolist() == names_on_map(w)["labels"] == ["first", "second", found[2]]
    assert w.profile().index.tolist() == ["first", "second", found[2]]

    w.name_clusters({0: "second", 1: "first"})
    assert w.cluster().name.tolist() == ["second", "first", found[2]]
    w.name_clusters({0: "both", 1: "both"})
    assert list(w.groups) == ["both"]
    assert w.cluster().name.tolist() == [f"both: {found[0]}", f"both: {found[1]}", found[2]]

    w.selection = w.groups["both"][:1]
    w.name_selection("one row")
    assert w.cluster().name.tolist() == [f"both: {found[0]}", f"both: {found[1]}", found[2]]
    w.selection = w.groups["both"][:50]
    w.name_selection("half of each")
    assert w.cluster().name.tolist() == found


def test_a_name_that_another_cluster_has_leaves_them_apart(w):
    found = w.cluster().name.tolist()
    w.name_clusters({0: found[1]})
    assert w.to_frame().map_cluster_name.nunique() == 3


def test_a_function_gets_the_most_central_rows_and_a_failure_changes_nothing(w, frame):
    examples, seen = w.cluster().example, []
    w.name_clusters(lambda rows: seen.append(rows.index[0]) or frame.kind[rows.index].mode()[0])
    assert seen == frame.index[examples].tolist()
    assert w.to_frame().map_group.tolist() == frame.kind.tolist()
    for bad in ({3: "x"}, {0: "fine", 1: " "}, ["a"], lambda rows: 5):
        with pytest.raises((ValueError, TypeError)):
            w.name_clusters(bad)
    assert sorted(w.groups) == ["ash", "birch", "cedar"]


def test_the_view_renames_a_broad_cluster_in_one_step(w):
    w.n_clusters = 12
    table, old = w.to_frame(), names_on_map(w)["broad"]["labels"][0]
    w.comm.ask("name_cluster", old=old, new="mine", broad=True)
    assert w.groups == {"mine": np.flatnonzero(table.map_parent == old).tolist()}
    assert names_on_map(w)["broad"]["labels"][0] == "mine"
    w.comm.ask("undo")
    assert names_on_map(w)["broad"]["labels"][0] == old


def test_clusters_are_named_under_any_colouring_that_has_no_names_of_its_own(make, frame, tmp_path):
    frame["flag"] = frame.a > 4
    w = make(frame, method="pca", features=list("abcde"), color="a", n_clusters=3).wait()
    clusters = w.cluster().name.tolist()
    assert names_on_map(w)["labels"] == clusters
    w.color = "flag"
    assert names_on_map(w)["labels"] == clusters
    w.color = "kind"
    assert names_on_map(w)["labels"] == ["ash", "birch", "cedar"]
    w.comm.ask("cluster_names", always=True)
    w.save(tmp_path / "work.npz")
    later = make(frame)
    later.restore(tmp_path / "work.npz")
    assert (later.color, names_on_map(later)["labels"]) == ("kind", clusters)
    w.comm.ask("cluster_names", always=False)
    assert names_on_map(w)["labels"] == ["ash", "birch", "cedar"]
