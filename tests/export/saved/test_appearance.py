import numpy as np
import pandas as pd
import pytest

from embedding_widget._exploration.state import Camera

ROWS = np.arange(150)


@pytest.fixture
def restored(make, frame, tmp_path):
    def restored(w, data=frame, **arguments):
        w.wait().save(tmp_path / "work.npz")
        again = make(data, autostart=False, **arguments)
        again.restore(tmp_path / "work.npz")
        return again

    return restored


def colors(w):
    return w._exploration.colorings.scale(w._exploration.state, exact=True).to_wire()


@pytest.mark.parametrize("palette", [None, "magma", ["red", "tab:blue", "#00ff00"], {"ash": "red", True: "blue"}])
def test_groups_come_back_in_their_colours_with_the_swatches_sizes_and_camera(make, restored, palette):
    w = make(method="pca", groups="kind", color="map_group", palette=palette, point_size=7, opacity=0.5, height=400)
    w.remove_group("birch")
    w.comm.ask("swatch", label="ash", color="#123456")
    w._names = False
    w._exploration.set_camera(Camera(w._level.run.number, 1.5, -2, 3))
    again = restored(w, color="a", palette="Set2", point_size=2)
    assert (again.color, again.palette, colors(again)) == ("map_group", w.palette, colors(w))
    assert (again.point_size, again.opacity, again.height, again._names) == (7, 0.5, 400, False)
    assert again._exploration.state.camera == (again._level.run.number, 1.5, -2, 3)
    w.color = again.color = "kind"
    assert (again.palette, colors(again)) == (palette, colors(w))


@pytest.mark.parametrize(
    "values",
    [
        ROWS % 3,
        ROWS / 7,
        ROWS % 2 == 0,
        pd.array([*ROWS[1:] % 3, None]),
        [["b", "a", None][row % 3] for row in ROWS],
        pd.date_range("2020", periods=150, tz="Europe/Oslo"),
        pd.to_timedelta(ROWS, "h"),
    ],
)
def test_values_that_were_passed_as_the_colour_come_back(make, restored, values):
    w = make(method="pca", color=values)
    if labels := colors(w).get("labels"):
        w.comm.ask("swatch", label=labels[0], color="#123456")
    again = restored(w)
    assert colors(again) | {"can_switch": None} == colors(w) | {"can_switch": None}
    assert len(again.color) == 150


def test_the_legends_switch_and_the_names_over_a_bar_come_back(make, frame, restored):
    table = frame.assign(level=ROWS % 4)
    w = make(table, method="pca", color="level")
    w.comm.ask("color_scale", categories=False)
    w.color = "kind"
    w.color = "level"
    found = colors(restored(w, table))
    assert (found, found["kind"], found["names"]["labels"]) == (colors(w), "numbers", ["ash", "birch", "cedar"])


def test_a_colour_column_that_the_data_has_lost_is_left_out_with_a_warning(make, frame, restored):
    w = make(method="pca", color="kind", groups={"few": [1, 2]})
    with pytest.warns(UserWarning, match="saved colouring is left out. There is no column 'kind'"):
        again = restored(w, frame.drop(columns="kind"))
    assert (again.color, again.groups) == (None, w.groups)
