"""marimo, where the view lives in a shadow root and cells run again when what they read changes."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import serve
from support.map_view import MapView

APP = f"""
import marimo

app = marimo.App(width="medium")

@app.cell
def _():
    import itertools, sys
    import marimo as mo
    from embedding_widget import EmbeddingWidget
    sys.path.insert(0, {str(Path(__file__).parents[2])!r})
    from support.in_kernel import blobs, looping
    runs, made = itertools.count(1), []
    again = mo.ui.button(label="Make another", value=False, on_click=lambda _: True)
    again
    return

@app.cell
def _():
    made.append(EmbeddingWidget(blobs(), color="kind", height=360, autostart=again.value))
    w = mo.ui.anywidget(looping(made[-1]) if again.value else made[-1])
    w
    return

@app.cell
def _():
    rows = w.selected
    mo.plain_text(f"Run {{next(runs)}}: perplexity {{w.perplexity:g}}, {{len(rows)}} rows of {{set(rows.kind)}}")
    return

@app.cell
def _():
    clock = mo.ui.refresh(default_interval="1s")
    clock
    return

@app.cell
def _():
    clock
    mo.plain_text(f"Earlier widgets: {{[widget.status for widget in made[:-1]]}}")
    return
"""


@pytest.fixture
def view(page, tmp_path):
    (tmp_path / "app.py").write_text(APP, "utf-8")
    with serve(["marimo", "run", "app.py", "--headless", "--no-token", "--host=127.0.0.1"], tmp_path) as address:
        page.goto(address)
        view = MapView(page.locator(".embedding-widget")).bring_into_view()
        expect(view.state).to_have_text("Paused")
        yield view


def test_cells_run_again_on_a_selection_but_not_on_frames(view):
    start = view.at_rest().pixels()
    view.button("Play").click()
    view.wait_for_change(start)
    view.converged()
    expect(view.page.get_by_text("Run 1: perplexity 30, 0 rows")).to_be_visible()
    view.lasso(*view.circle_around("bee"))
    expect(view.page.get_by_text("Run 2: perplexity 30, 100 rows of {'bee'}")).to_be_visible()
    reasons = view.root.locator(".ew-explanation").get_by_role("button")
    expect(reasons.nth(1)).to_have_accessible_name("kind = bee: in 100% of the selection and 0% of the rest")
    expect(reasons.first).to_have_accessible_name("a: higher in the selection, AUC 1.00")
    view.type_number("Perplexity", 12)
    expect(view.root.locator(".ew-mark")).to_contain_text("perplexity")
    view.converged()
    expect(view.page.get_by_text("Run 3: perplexity 12, 100 rows")).to_be_visible()


def test_cells_run_again_on_a_selection_that_the_kernel_makes(view):
    view.button("Search").click()
    view.page.keyboard.type("(17)\n")
    expect(view.page.get_by_text("1 rows of {'cat'}")).to_be_visible()


def test_a_replaced_widget_stops_computing(view):
    for earlier in (["paused"], ["paused", "paused"]):
        view.page.get_by_role("button", name="Make another").click()
        expect(view.page.get_by_text(f"Earlier widgets: {earlier}")).to_be_visible()
        expect(view.state).to_have_text("Running")
