"""Notebook 7 and Voilà."""

import pytest
from playwright.sync_api import expect
from support.browser import serve, serve_notebook, write_notebook
from support.map_view import MapView
from support.notebook import PRELUDE, Notebook

APP = """
w = EmbeddingWidget(blobs(), color="kind", height=360, autostart=False)
label = ipywidgets.Label()
def describe(_change):
    label.value = f"Python has perplexity {w.perplexity:g} and {len(w.selected)} rows of {sorted(set(w.selected.kind))}"
w.observe(describe, ["perplexity", "selection"])
display(w, label)
"""


@pytest.fixture
def notebook_7(page, tmp_path):
    with serve_notebook(tmp_path, "notebook") as address:
        notebook = Notebook(page, address)
        notebook.execute(PRELUDE)
        yield notebook
        assert not notebook.errors


def assert_the_main_job_works(view: MapView) -> None:
    expect(view.state).to_have_text("Paused")
    start = view.at_rest().pixels()
    view.button("Play").click()
    view.wait_for_change(start)
    view.converged().type_number("Perplexity", 12)
    expect(view.page.get_by_text("Python has perplexity 12 and 0 rows")).to_be_visible()
    expect(view.root.locator(".ew-mark")).to_contain_text("perplexity")
    view.converged().lasso(*view.circle_around("bee"))
    expect(view.page.get_by_text("100 rows of ['bee']")).to_be_visible()
    expect(view.root.locator(".ew-explanation button").first).to_have_accessible_name(
        "a: higher in the selection, AUC 1.00"
    )
    expect(view.page.locator("img[class^=ew-still]:visible")).to_have_count(0)


def test_notebook_7_does_the_main_job_and_survives_a_reload(notebook_7):
    view = notebook_7.show(APP)
    assert_the_main_job_works(view)
    notebook_7.reload()
    view.bring_into_view().converged()
    expect(view.number("Perplexity")).to_have_value("12")
    expect(view.status_line).to_contain_text("100 selected")
    notebook_7.kernel("restart()")
    expect(view.state).to_have_text("No kernel")


def test_voila_does_the_main_job(page, tmp_path):
    write_notebook(tmp_path / "app.ipynb", PRELUDE, APP)
    with serve(["voila", "app.ipynb", "--no-browser", "--Voila.ip=127.0.0.1"], tmp_path) as address:
        page.goto(address)
        assert_the_main_job_works(MapView(page.locator(".embedding-widget")).bring_into_view())
