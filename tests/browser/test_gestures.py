"""Brushes select exactly the rows that they enclose, wherever the camera and the page are."""

import numpy as np
import pytest
from matplotlib.path import Path
from playwright.sync_api import expect

LOOP = np.array([(60, 90), (330, 40), (420, 200), (260, 230), (380, 450), (120, 400)])


@pytest.fixture
def view(notebook):
    view = notebook.show("w = EmbeddingWidget(plane(), color='mark', method='pca', opacity=1, point_size=8).wait(); w")
    view.toggle("Names on the map")
    return view.converged()


def positions(notebook, view) -> np.ndarray:
    """Where every row is on the canvas, worked out from the pixels of the two landmarks. y must point up."""
    points = np.array(notebook.value("w.embedding.tolist()")) * [1, -1]
    first, second = view.at_rest().centre_of("first"), view.centre_of("second")
    scale = np.linalg.norm(second - first) / np.linalg.norm(points[1] - points[0])
    placed = (first + second) / 2 + (points - points[:2].mean(axis=0)) * scale
    np.testing.assert_allclose(placed[:2], [first, second], atol=0.5, err_msg="one scale serves both axes")
    return placed


def enclosed(outline, points: np.ndarray) -> tuple[set[int], set[int]]:
    """The rows surely inside, and those that may be: `positions` is good to about a pixel."""
    path = Path(np.vstack([outline, outline[:1]]), closed=True)
    shifts = [(dx, dy) for dx in (-1, 1) for dy in (-1, 1)]
    inside = np.array([path.contains_points(points + shift) for shift in shifts])
    return set(np.flatnonzero(inside.all(axis=0))), set(np.flatnonzero(inside.any(axis=0)))


def selection_after(notebook, gesture) -> set[int]:
    notebook.execute("before = w.selection")
    gesture()
    notebook.until("w.selection != before")
    return set(notebook.value("w.selection"))


def assert_lasso_is_exact(notebook, view) -> None:
    surely, possibly = enclosed(LOOP, positions(notebook, view))
    assert len(surely) > 10
    assert surely <= selection_after(notebook, lambda: view.drag([*LOOP, LOOP[0]])) <= possibly


def test_a_closed_lasso_returns_the_enclosed_rows(notebook, view):
    assert_lasso_is_exact(notebook, view)
    assert notebook.value("w.selected.equals(plane().iloc[w.selection])")
    expect(view.status_line).to_contain_text(f"{notebook.value('len(w.selection)')} selected")


def test_a_lasso_is_exact_after_a_zoom_and_a_pan(notebook, view):
    before = positions(notebook, view)
    view.move(before[0])
    with view.holding("Control"):
        view.page.mouse.wheel(0, -200)
    expect(view.button("Reset view")).to_be_visible()
    zoomed = positions(notebook, view)
    np.testing.assert_allclose(zoomed[0], before[0], atol=1.5)
    assert np.ptp(zoomed) > 1.3 * np.ptp(before)

    view.button("Pan").click()
    view.drag([(100, 100), (130, 80), (150, 70)])
    np.testing.assert_allclose(positions(notebook, view)[:2], zoomed[:2] + np.array([50, -30]), atol=0.5)
    view.button("Lasso").click()
    assert_lasso_is_exact(notebook, view)

    notebook.execute("w.selection = []")
    view.button("Reset view").click()
    expect(view.button("Reset view")).to_be_hidden()
    np.testing.assert_allclose(positions(notebook, view), before, atol=0.01)


def test_a_box_that_leaves_the_canvas_takes_only_what_can_be_seen(notebook, view):
    view.canvas.press("+")
    width, height = view.size
    points = positions(notebook, view)
    assert (points[:, 1] > height + 2).any()
    surely, possibly = enclosed(np.array([(5, 300), (width - 5, 300), (width - 5, height), (5, height)]), points)
    view.toggle("Select with a box")
    assert surely <= selection_after(notebook, lambda: view.drag([(5, 300), (width - 5, height + 150)])) <= possibly


def test_the_wheel_scrolls_the_page_until_the_map_has_focus(notebook, view):
    notebook.add("\n" * 40)
    view.bring_into_view()
    top = view.canvas.bounding_box()["y"]
    view.move((200, 200))
    view.page.mouse.wheel(0, 60)
    view.page.wait_for_function(
        "([canvas, top]) => canvas.getBoundingClientRect().y < top - 50", arg=[view.canvas.element_handle(), top]
    )
    expect(view.button("Reset view")).to_be_hidden()
    assert_lasso_is_exact(notebook, view)
    view.page.mouse.wheel(0, 60)
    expect(view.button("Reset view")).to_be_visible()


def test_a_box_adds_with_shift_and_subtracts_with_alt(notebook, view):
    points = positions(notebook, view)

    def box(left, right, key=None):
        corners = np.array([(left, 30), (right, 30), (right, 300), (left, 300)])
        return selection_after(notebook, lambda: view.drag(corners[[0, 2]], key)), *enclosed(corners, points)

    view.toggle("Select with a box")
    first, surely, possibly = box(50, 250)
    assert surely <= first <= possibly
    added, surely, possibly = box(200, 500, "Shift")
    assert first | surely <= added <= first | possibly
    left, surely, possibly = box(150, 300, "Alt")
    assert added - possibly <= left <= added - surely
    expect(view.page.locator(".jp-Cell.jp-mod-multiSelected")).to_have_count(0)
    assert selection_after(notebook, lambda: view.page.keyboard.press("Escape")) == set()


def test_clicks_pick_add_subtract_and_clear(notebook, view):
    points = positions(notebook, view)
    assert selection_after(notebook, lambda: view.click(points[0])) == {0}
    assert selection_after(notebook, lambda: view.click(points[1], "Shift")) == {0, 1}
    assert selection_after(notebook, lambda: view.click(points[0], "Alt")) == {1}
    assert selection_after(notebook, lambda: view.click((5, 5))) == set()


def test_a_double_click_resets_the_view_and_keeps_the_selection(notebook, view):
    notebook.execute("w.selection = [3, 4]")
    expect(view.status_line).to_contain_text("2 selected")
    view.drag([(100, 100), (160, 100)], "Control")
    expect(view.button("Reset view")).to_be_visible()
    view.canvas.dblclick(position={"x": 8, "y": 8})
    expect(view.button("Reset view")).to_be_hidden()
    expect(view.panel).to_contain_text("item-397")
    notebook.until("w.selection == [3, 4]")


def test_the_map_holds_still_while_a_brush_is_drawn(notebook, view):
    surely, possibly = enclosed(LOOP, positions(notebook, view))

    def change_the_map():
        held = view.at_rest().pixels()
        notebook.execute("w.method = 'tsne'; w.wait()")
        expect(view.status_line).to_contain_text("KL")
        assert np.array_equal(view.converged().pixels(), held)

    assert surely <= selection_after(notebook, lambda: view.drag(LOOP, before_release=change_the_map)) <= possibly


def test_escape_abandons_a_brush_and_keeps_the_selection(notebook, view):
    notebook.execute("w.selection = [3, 4]")
    expect(view.status_line).to_contain_text("2 selected")
    before = view.at_rest().pixels()
    view.drag(LOOP, before_release=lambda: view.page.keyboard.press("Escape"))
    view.move((-5, -5))
    assert np.array_equal(view.at_rest().pixels(), before)
    assert notebook.value("w.selection") == [3, 4]


def test_a_selection_from_python_dims_the_rest_without_hiding_it(notebook, view):
    (x0, y0), (x1, y1) = positions(notebook, view)[:2].astype(int)
    bright = view.pixels()
    notebook.execute("w.selection = [0, 5]")
    expect(view.status_line).to_contain_text("2 selected")
    dimmed = view.at_rest().pixels()
    assert np.array_equal(dimmed[y0, x0], bright[y0, x0])
    assert bright[y1, x1].sum() < dimmed[y1, x1].sum() < 3 * 250


def test_a_small_selection_is_marked_and_preferred_by_the_pointer(notebook):
    view = notebook.show(
        "rows = plane(20_000); rows.iloc[1, :2] = [0.9, 0.2]\n"
        "w = EmbeddingWidget(rows, color='mark', method='pca', selection=[0, 1]).wait(); w"
    )
    view.toggle("Names on the map")
    view.button("Colour by").click()
    assert (np.abs(view.converged().pixels() - view.color_of("second")).sum(axis=2) < 40).sum() > 12
    view.move(view.centre_of("second") + np.array([4, 2]))
    expect(view.tooltip).to_contain_text("second")


def test_the_tooltip_shows_the_row_even_when_the_kernel_does_not_answer(notebook, view):
    points = positions(notebook, view)
    view.move(points[0])
    expect(view.tooltip).to_contain_text("item-400")
    expect(view.tooltip).to_contain_text("first")
    notebook.execute("w.send = lambda *message: None")
    view.move(points[1])
    expect(view.tooltip).to_have_text("Row 1marksecond")
    view.move(points[0])
    expect(view.tooltip).to_contain_text("item-400")
    view.move((3, 3))
    expect(view.tooltip).to_be_hidden()
