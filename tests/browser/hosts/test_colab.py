"""Colab's own versions, in the classic Notebook, which has the front end of ipywidgets 7. It is not Colab itself."""

import secrets
from importlib.metadata import version
from pathlib import Path

from support.browser import serve, write_notebook
from support.main_job import APP, assert_the_main_job_works
from support.map_view import MapView
from support.notebook import PRELUDE

PINS = Path(__file__).parents[3] / "environments" / "colab.txt"


def test_installing_has_changed_no_version():
    pins = dict(line.split("==") for line in PINS.read_text("utf-8").splitlines() if not line.startswith("#"))
    assert {name: version(name) for name in pins} == pins


def test_ipywidgets_7_does_the_main_job(page, tmp_path):
    write_notebook(tmp_path / "app.ipynb", PRELUDE + APP)
    token = secrets.token_hex(16)
    arguments = ["notebook", "--no-browser", "--allow-root", "--ip=127.0.0.1", f"--NotebookApp.token={token}"]
    with serve([*arguments, "--NotebookApp.port_retries=0"], tmp_path) as address:
        page.goto(f"{address}/notebooks/app.ipynb?token={token}")
        page.wait_for_function("!!window.Jupyter?.notebook?.kernel?.comm_manager.targets['jupyter.widget']")
        page.wait_for_function("Jupyter.notebook.kernel.info_reply?.status === 'ok'")
        page.evaluate("Jupyter.notebook.execute_all_cells()")
        assert_the_main_job_works(MapView(page.locator(".embedding-widget")).bring_into_view())
