"""The legend's switch, the names over a colour bar, and the camera in a saved file."""

import numpy as np
from playwright.sync_api import expect


def test_numbers_switch_in_the_legend_and_names_stay_over_a_bar(notebook):
    view = notebook.show("w = EmbeddingWidget(blobs().assign(dose=lambda t: t.a.round() / 4), color='kind').wait(); w")
    bar = view.converged().root.get_by_role("img", name="Colour bar")
    expect(view.button("Categories")).to_be_hidden()
    view.color_by("dose")
    expect(bar).to_be_visible()
    named = view.at_rest().pixels()
    view.toggle("Names on the map")
    view.wait_for_change(named)

    view.button("Categories").click()
    expect(view.legend).to_have_count(notebook.value("int(blobs().a.round().nunique())"))
    expect(bar).to_be_hidden()
    view.button("Bar").click()
    expect(bar).to_be_visible()
    view.color_by("Fidelity")
    expect(view.panel).to_contain_text("10 nearest neighbours that the map keeps")


def test_a_restored_view_has_the_same_pixels(notebook, view, tmp_path):
    notebook.execute("w.groups, w.color, w.point_size = 'kind', 'map_group', 9; w.remove_group([*w.groups][0])")
    view.toggle("Names on the map")
    view.drag([(200, 200), (260, 230)], "Control")
    view.canvas.press("+")
    view.page.mouse.move(0, 0)
    notebook.until("(camera := w._exploration.state.camera) is not None and camera.zoom > 1")
    saved = view.at_rest().pixels()
    path = str(tmp_path / "work.npz")
    notebook.execute(f"w.save({path!r})")

    again = notebook.show("again = EmbeddingWidget(blobs(), method='pca', color='a'); again").at_rest()
    notebook.execute(f"again.restore({path!r})")
    expect(again.legend).to_have_count(view.legend.count())
    assert np.mean(again.at_rest().pixels() != saved) < 1e-4
    again.canvas.press("0")
    notebook.until("again._exploration.state.camera is None")
