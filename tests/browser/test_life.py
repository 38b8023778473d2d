"""Reloads, second views, re-runs, interrupts and restarts."""

import base64
import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect
from support.browser import until
from support.map_view import MapView


def test_a_reload_shows_the_map_selection_and_controls_and_renews_the_stored_picture(notebook, view):
    notebook.execute("w.perplexity = 12; w.selection = range(50); w.wait()")
    expect(view.status_line).to_contain_text("50 selected")
    before = view.converged().ink()
    notebook.reload()
    view.bring_into_view().converged()
    expect(view.number("Perplexity")).to_have_value("12")
    expect(view.status_line).to_contain_text("50 selected")
    assert (view.ink() == before).mean() > 0.995

    def stored_picture() -> np.ndarray:
        notebook.command("docmanager:save")
        png = notebook.saved()["cells"][1]["outputs"][1]["data"]["image/png"]
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB"), dtype=int)

    bee = view.color_of("bee")
    assert (np.abs(stored_picture() - bee).sum(axis=2) < 40).any()
    notebook.execute("w.color = None")
    until(lambda: not (np.abs(stored_picture() - bee).sum(axis=2) < 40).any(), "a picture without the old colours")


def test_closing_the_notebooks_tab_stops_the_run(notebook):
    view = notebook.show("w = looping(EmbeddingWidget(blobs())); w")
    expect(view.state).to_have_text("Running")
    sent = notebook.record_messages()
    with notebook.closed():
        # The server may drop the last message of a connection that closes. The roll call then stops the run.
        until(lambda: "detach" in sent(), "the view to say that it has gone")
        notebook.until("w.status == 'paused'")


def test_a_reload_in_mid_run_goes_on(notebook):
    view = notebook.show("w = looping(EmbeddingWidget(blobs(), color='kind', selection=[1, 2, 3])); w")
    view.wait_for_change()
    notebook.reload()
    view.bring_into_view()
    expect(view.status_line).to_contain_text("3 selected")
    for _ in range(3):
        view.wait_for_change()
    view.button("Pause").click()
    notebook.until("w.status == 'paused'")


def test_a_second_view_shows_the_same_and_acts_on_both(notebook, view):
    notebook.execute("w.height = 200; w.selection = [4, 5]")
    second = notebook.show("w").converged()
    expect(second.status_line).to_contain_text("2 selected")
    second.type_number("Perplexity", 9)
    expect(view.number("Perplexity")).to_have_value("9")
    second.converged().canvas.press("a")
    expect(view.status_line).to_contain_text("300 selected")
    expect(view.page.locator("img[class^=ew-still]:visible")).to_have_count(0)


def test_two_linked_widgets_run_beside_parallel_numba(notebook):
    left = notebook.show(
        """
import numba
a, b = (looping(EmbeddingWidget(blobs(), method=method, height=240)) for method in ("tsne", "umap"))
link = ipywidgets.link((a, "selection"), (b, "selection"))
ipywidgets.HBox([a, b])
"""
    )
    right = MapView(notebook.page.locator(".embedding-widget").nth(1))
    total = notebook.execute(
        """
@numba.njit(parallel=True)
def total(n):
    result = 0
    for i in numba.prange(n):
        result += i
    return result
""",
        "sum(total(1000) for _ in range(200))",
    )
    assert total == 200 * 499_500
    for view in (left, right):
        assert view.size[0] > 400
        view.wait_for_change()
    left.lasso_left_half()
    count = notebook.until("a.selection == b.selection and len(b.selection)")
    expect(right.status_line).to_contain_text(f"{count} selected")


def test_running_a_cell_twenty_times_leaves_no_orphan_computing(notebook):
    notebook.execute("made = []")
    cell = notebook.add("w = looping(EmbeddingWidget(blobs(), height=200)); made.append(w); w")
    for run in range(20):
        notebook.run(cell)
        if run % 5 == 0:
            notebook.cell(cell).locator(".embedding-widget").wait_for()
    notebook.until("[old.status for old in made[:-1]] == ['paused'] * 19")
    iterations = notebook.value("[old.iteration for old in made[:-1]]")
    view = MapView(notebook.cell(cell).locator(".embedding-widget")).bring_into_view()
    for _ in range(3):
        view.wait_for_change()
    assert notebook.value("[old.iteration for old in made[:-1]]") == iterations


def test_interrupting_wait_leaves_the_widget_usable(notebook, view):
    waiting = notebook.add("print('waiting', flush=True)\nwhile True: w.restart(); w.wait()")
    notebook.run(waiting, wait=False)
    expect(notebook.cell(waiting).locator(".jp-OutputArea")).to_contain_text("waiting")
    expect(view.state).not_to_have_text("Converged")
    notebook.kernel("interrupt()")
    expect(notebook.cell(waiting)).to_contain_text("KeyboardInterrupt")
    view.bring_into_view().type_number("Perplexity", 8)
    notebook.until("w.perplexity == 8 and w.status == 'converged'")
    view.converged()


def test_an_observer_that_raises_is_reported_and_the_run_goes_on(notebook, view):
    notebook.execute("w.observe(lambda change: 1 / 0, ['selection', 'status'])")
    view.lasso_left_half()
    expect(view.root.get_by_role("alert")).to_contain_text("selection raised ZeroDivisionError")
    view.type_number("Perplexity", 8)
    expect(view.root.get_by_role("alert")).to_contain_text("status raised ZeroDivisionError")
    notebook.until("w.perplexity == 8 and w.status == 'converged' and len(w.selection)")


def test_a_view_out_of_sight_stops_drawing(notebook):
    view = notebook.show("w = looping(EmbeddingWidget(blobs())); w")
    spacer = notebook.add("\n" * 80)

    def assert_not_drawing():
        drawings = view.at_rest().drawings
        iteration = notebook.value("w.iteration")
        notebook.until(f"abs(w.iteration - {iteration}) > 60")
        assert view.drawings == drawings

    view.wait_for_change()
    notebook.cell(spacer).evaluate("(cell) => cell.scrollIntoView()")
    assert_not_drawing()
    view.bring_into_view().wait_for_change()

    # A headless browser has no tabs to hide, so the page is told what it would be told.
    hide = """(hidden) => {
        Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    view.page.evaluate(hide, True)
    try:
        assert_not_drawing()
    finally:
        view.page.evaluate(hide, False)
    view.wait_for_change()


def test_the_still_picture_shows_only_where_there_is_no_view(notebook, view):
    rows = notebook.cell(1).locator(".jp-OutputArea-child")
    expect(rows).to_have_count(2)
    expect(rows.last).to_be_hidden()
    notebook.execute("w.close()")
    expect(view.root).to_have_count(0)
    expect(rows.last.get_by_role("img")).to_be_visible()


def assert_says_so_and_pans(view) -> None:
    expect(view.state).to_have_text("No kernel")
    expect(view.root.get_by_text("The kernel is gone")).to_be_visible()
    expect(view.button("Restart")).to_be_disabled()
    before = view.at_rest().pixels()
    view.drag([(100, 100), (120, 100), (140, 100)], "Control")
    until(lambda: not np.array_equal(view.pixels(), before), "the pan")


def test_a_restart_in_mid_run_leaves_a_view_that_says_so_and_pans(notebook):
    view = notebook.show("w = looping(EmbeddingWidget(blobs())); w")
    view.wait_for_change()
    notebook.kernel("restart()")
    notebook.wait_for_kernel()
    assert_says_so_and_pans(view)


def test_a_crash_is_noticed_after_a_reload_too(notebook, view):
    notebook.reload()
    view.bring_into_view().converged()
    notebook.run(notebook.add("import os; os._exit(1)"), wait=False)
    try:
        notebook.page.get_by_role("dialog").get_by_role("button").click()
        assert_says_so_and_pans(view.bring_into_view())
    finally:
        notebook.wait_for_kernel()


def test_a_shutdown_at_rest_is_noticed_too(notebook, view):
    notebook.command("notebook:shutdown-kernel")
    try:
        assert_says_so_and_pans(view)
    finally:
        notebook.start_kernel()
