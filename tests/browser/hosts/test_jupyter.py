"""Notebook 7 and Voilà."""

import pytest
from playwright.sync_api import expect
from support.browser import serve, serve_notebook, write_notebook
from support.main_job import APP, assert_the_main_job_works
from support.map_view import MapView
from support.notebook import PRELUDE, Notebook


@pytest.fixture
def notebook_7(page, tmp_path):
    with serve_notebook(tmp_path, "notebook") as address:
        notebook = Notebook(page, address)
        notebook.execute(PRELUDE)
        yield notebook
        assert not notebook.errors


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
