"""Correcting labels, from Python and from the view."""

import numpy as np
import pandas as pd
import pytest

WRONG = [0, 4]  # An ash and a birch are labelled as cedars.


@pytest.fixture
def labelled(frame):
    frame.iloc[WRONG, frame.columns.get_loc("kind")] = "cedar"
    return frame


@pytest.fixture
def w(make, labelled):
    return make(labelled, method="pca", color="kind").wait()


def shown_labels(w):
    colors = w.comm.traits["_colors"]
    return np.array(colors["labels"])[np.frombuffer(colors["codes"], "<u2")].tolist()


def test_accepted_suggestions_show_everywhere_and_leave_the_table_alone(w, labelled, tmp_path):
    before, truth = labelled.copy(), np.array(["ash", "birch", "cedar"] * 50).tolist()
    found = w.audit("kind")
    w.correct("kind", found[found.doubtful].set_index("position").suggested)

    assert w.corrections.to_numpy().tolist() == [[0, "kind", "cedar", "ash"], [4, "kind", "cedar", "birch"]]
    assert w.to_frame().kind_corrected.tolist() == shown_labels(w) == truth
    assert w.to_frame().kind.equals(before.kind)
    assert labelled.equals(before)
    assert not w.audit("kind").doubtful.any()
    assert ["kind", "birch"] in w.comm.ask("row", row=4)["fields"]
    assert w.profile("kind")["size"].tolist() == [50, 50, 50]
    w.selection = "kind = birch"
    assert w.selection == list(range(1, 150, 3))


def test_a_new_label_leaves_the_other_colours_as_they_were(w):
    before = w.comm.traits["_colors"]["palette"]
    w.correct("kind", {7: "alder"})
    assert w.comm.traits["_colors"]["labels"] == ["ash", "birch", "cedar", "alder"]
    assert w.comm.traits["_colors"]["palette"][:3] == before


def test_the_view_lists_the_most_doubtful_first_and_each_verdict_is_one_step_of_undo(w):
    view, order = w.comm, w.audit("kind").position[:2].tolist()
    assert view.ask("select_doubtful") == {"count": 2}

    def page():
        return view.ask("rows", sort=None, descending=False, start=0, count=50)

    assert [row["row"] for row in page()["rows"]] == order
    view.ask("correct", row=0, label="cedar")
    assert w.corrections.empty
    assert w.audit("kind").query("doubtful").position.tolist() == [4]
    view.ask("accept_all")
    assert w.corrections.new.tolist() == ["birch"]
    assert {row["row"]: row["review"]["decided"] for row in page()["rows"]} == {0: "cedar", 4: "birch"}
    view.ask("undo")
    assert (w.corrections.empty, page()["reviewing"]["undecided"], shown_labels(w)[4]) == (True, 1, "cedar")
    view.ask("redo")
    assert shown_labels(w)[4] == "birch"


def test_corrections_outlive_a_drill_down_and_come_back_from_a_file(w, make, labelled, tmp_path):
    w.selection = range(100)
    w.drill_down()
    w.correct("kind", {4: "birch", 0: "cedar"})
    w.back()
    w.save(tmp_path / "work.npz")
    w.comm.ask("undo")
    assert w.corrections.empty

    later = make(labelled)
    later.restore(tmp_path / "work.npz")
    assert later.corrections.position.tolist() == [4]
    assert not later.audit("kind").doubtful.any()
    with pytest.raises(ValueError, match="corrections to the column 'kind'"):
        make(labelled.drop(columns="kind")).restore(tmp_path / "work.npz")


@pytest.mark.parametrize(
    ("values", "given", "wanted"),
    [
        ([1, 2, 3], "2", 2),
        ([1, 2, 3], 7.0, 7),
        ([1.0, 2.0, np.nan], 2, 2),
        ([False, True, False], "True", True),
        (pd.Categorical([10, 20, 30]), "20", 20),
        (pd.array(["x", "y", None], "string"), "z", "z"),
    ],
)
def test_a_label_takes_the_type_of_its_column(make, frame, values, given, wanted):
    frame["label"] = pd.Series(values).take(np.arange(150) % 3).array
    w = make(frame, method="pca", color="label")
    w.correct("label", {0: given, 2: given})
    assert w.to_frame().label_corrected.iloc[:3].tolist() == [wanted, frame.label.iloc[1], wanted]
    assert w.corrections.position.tolist() == [0, 2]


@pytest.mark.parametrize(
    ("column", "labels", "cause"),
    [
        ("a", {0: 1}, "holds no labels"),
        ("kinds", {0: "ash"}, "kinds"),
        ("kind", {150: "ash"}, "position"),
        ("kind", {"r3": "ash"}, "position"),
        ("kind", {0: "ash", 1: None}, "cannot be"),
        ("kind", ["ash"], "dict or a Series"),
        ("number", {0: "many"}, "whole numbers"),
    ],
)
def test_a_bad_correction_names_its_cause_and_changes_nothing(make, frame, column, labels, cause):
    w = make(frame.assign(number=np.arange(150) % 3), method="pca")
    with pytest.raises((ValueError, TypeError), match=cause):
        w.correct(column, labels)
    assert w.corrections.empty
