import io

import ipywidgets
import numpy as np
import pandas as pd
import pytest
from traitlets import TraitError


def bits(positions, n=150):
    return sum(1 << position for position in positions).to_bytes((n + 7) // 8, "little")


def test_a_selection_goes_both_ways_and_is_heard_once(make, frame):
    w, heard = make(autostart=False), []
    w.observe(lambda change: heard.append(change.new), "selection")
    w.selection = np.array([9, 2, 9])
    assert w.comm.traits["_selection"] == bits([2, 9])
    w.comm.lasso(bits([0, 149]))
    assert heard == [[2, 9], [0, 149]]
    assert w.selected.equals(frame.iloc[[0, 149]])


def test_none_clears_the_selection_and_the_colour(make):
    w = make(color="kind", selection=[1]).wait()
    w.selection = w.color = None
    assert (w.selection, len(w.selected), w.comm.traits["_selection"]) == ([], 0, bits([]))
    assert w._colors["kind"] == "none"


def test_linked_widgets_share_a_selection_whatever_rows_they_dropped(make, frame):
    gappy = frame.copy()
    gappy.iloc[4, 0] = np.nan
    one, other = make(autostart=False), make(gappy, autostart=False)
    ipywidgets.link((one, "selection"), (other, "selection"))
    one.comm.lasso(bits([4, 5]))
    assert other.selection == [4, 5]
    other.selection = frame.kind == "ash"
    assert one.comm.traits["_selection"] == bits(range(0, 150, 3))


@pytest.mark.parametrize("selection", [[150], [True, False], [1.5], "height > 3"])
def test_a_bad_selection_keeps_the_old_one(make, selection):
    w = make(autostart=False, selection=[1])
    with pytest.raises(TraitError):
        w.selection = selection
    assert w.selection == [1]


def test_groups_label_rows_and_the_latest_wins(make):
    w = make(autostart=False, color="map_group")
    assert "map_group" not in w.to_frame()
    for name, rows in [("first", [0, 1, 2]), ("second", [2, 3]), ("gone", [7]), ("first", [7])]:
        w.selection = rows
        w.name_selection(name)
    assert w.groups == {"first": [0, 1, 7], "second": [2, 3]}
    w.rename_group("second", "<b>2</b>")
    w.remove_group("first")
    table = w.to_frame()
    assert table.map_group.dropna().to_dict() == dict.fromkeys(table.index[[2, 3]], "<b>2</b>")
    assert table.map_selected.to_numpy().nonzero()[0].tolist() == [7]
    assert w.comm.traits["_colors"]["labels"] == ["<b>2</b>"]
    assert w.comm.traits["_scene"]["groups"] == [{"name": "<b>2</b>", "count": 2}]


def test_a_group_edit_that_cannot_be_done_says_why(make):
    w = make(autostart=False)
    with pytest.raises(ValueError, match="Nothing is selected"):
        w.name_selection("a")
    for name, row in [("a", 0), ("b", 1)]:
        w.selection = [row]
        w.name_selection(name)
    for edit, cause in [
        (lambda: w.name_selection(" "), "blank"),
        (lambda: w.rename_group("a", "b"), "already"),
        (lambda: w.remove_group("c"), "The groups are 'a', 'b'"),
    ]:
        with pytest.raises(ValueError, match=cause):
            edit()
    assert w.groups == {"a": [0], "b": [1]}


def test_groups_that_are_fed_back_can_colour_the_map(make):
    w = make(autostart=False, selection=[0, 1])
    w.name_selection("mine")
    again = make(w.to_frame(), color="map_group", autostart=False)
    assert again.features == w.features
    assert again.comm.traits["_colors"]["labels"] == ["mine"]


@pytest.mark.parametrize("through_a_file", [False, True])
def test_groups_that_are_fed_back_are_the_groups(make, through_a_file):
    w = make(autostart=False, groups={"ducks": [0, 1], "7": [5]})
    table = pd.read_csv(io.StringIO(w.to_frame().to_csv()), index_col=0) if through_a_file else w.to_frame()
    again = make(table, autostart=False, selection=[1, 2])
    again.name_selection("geese")
    assert again.groups == {"ducks": [0], "7": [5], "geese": [1, 2]}
    assert again.to_frame().map_group.value_counts().to_dict() == {"ducks": 1, "7": 1, "geese": 2}
    again.groups = None
    assert again.to_frame().map_group.isna().all()


def test_groups_are_set_from_rows_a_column_or_values(make, frame):
    w = make(autostart=False, groups="kind")
    assert w.groups == {name: np.flatnonzero(frame.kind == name).tolist() for name in ("ash", "birch", "cedar")}
    assert make(features=["a"], groups=w.groups, autostart=False).groups == w.groups
    w.groups = [1.0, None, 2.0] + [np.nan] * 147
    assert w.groups == {"1": [0], "2": [2]}
    w.groups = {"labelled": frame.index[[3, 4]], "later": [4], "empty": []}
    assert w.groups == {"labelled": [3], "later": [4]}
    for bad in ["knid", {"a": [150]}, {3: [1]}, {" ": [1]}, [1, 2], 4.5]:
        with pytest.raises(TraitError):
            w.groups = bad
    assert w.groups == {"labelled": [3], "later": [4]}


def test_a_group_keeps_its_colour_when_others_go_or_merge(make):
    def colors():
        return dict(zip(w.comm.traits["_colors"]["labels"], w.comm.traits["_colors"]["palette"], strict=True))

    w = make(autostart=False, color="map_group", groups={name: [row] for row, name in enumerate("abcd")})
    before = colors()
    w.remove_group("a")
    w.rename_group("b", "d", merge=True)
    assert w.groups == {"c": [2], "d": [1, 3]}
    assert colors() == {name: before[name] for name in "cd"}


def test_explain_says_when_selected_rows_are_off_the_map(make, frame):
    frame.iloc[:4, 0] = np.nan
    with pytest.warns(UserWarning, match="6 on the map, 4 off it"):
        make(frame, missing="drop", autostart=False, selection=list(range(10))).explain()
