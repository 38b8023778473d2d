"""A real browser, and notebook servers on the loopback interface."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, expect, sync_playwright

# Long enough for a first compile on a loaded machine. Nothing that passes waits this long.
PATIENCE_SECONDS = 90
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")
NO_BROWSER = "No browser: put chromium on PATH, or name one in EMBEDDING_WIDGET_BROWSER."

# Counts the times that the points are drawn, from outside the bundle.
COUNT_DRAWINGS = """
window.drawings = 0;
const put = CanvasRenderingContext2D.prototype.putImageData;
CanvasRenderingContext2D.prototype.putImageData = function (...args) {
  window.drawings++;
  return put.apply(this, args);
};
"""


def find_browser() -> str | None:
    chosen = os.environ.get("EMBEDDING_WIDGET_BROWSER")
    return chosen or next(filter(None, map(shutil.which, BROWSERS)), None)


@contextmanager
def launch_browser() -> Iterator[Browser]:
    if (executable := find_browser()) is None:
        raise RuntimeError(NO_BROWSER)
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])
        yield browser
        browser.close()


def new_page(browser: Browser, **options) -> Page:
    context = browser.new_context(**{"viewport": {"width": 1200, "height": 900}, **options})
    context.set_default_timeout(PATIENCE_SECONDS * 1000)
    context.add_init_script(COUNT_DRAWINGS)
    return context.new_page()


def until(condition: Callable[[], object], what: str = ""):
    """Return the first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting for {what or 'a condition'}.")
        time.sleep(0.05)
    return value


@contextmanager
def serve(arguments: list[str], folder: Path) -> Iterator[str]:
    """Run `python -m <arguments> --port=<a free one>` apart from the user's own settings, and give its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    private = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR", "XDG_CONFIG_HOME")
    environment = os.environ | {name: str(folder / ".private" / name) for name in private}
    log = folder / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            [sys.executable, "-m", *arguments, f"--port={port}"],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )

    def listening() -> bool:
        if server.poll() is not None:
            raise RuntimeError(f"The server stopped:\n{log.read_text('utf-8', errors='replace')}")
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    try:
        until(listening, "the server")
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        try:
            server.wait(20)
        except subprocess.TimeoutExpired:
            server.kill()


def write_notebook(path: Path, *sources: str) -> None:
    blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [{**blank, "id": f"cell-{i}", "source": source} for i, source in enumerate(sources)]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    path.write_text(
        json.dumps({"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5})
    )


@contextmanager
def serve_notebook(folder: Path, application: str = "jupyterlab") -> Iterator[str]:
    """Start JupyterLab, or Notebook 7 for "notebook", and give the address of an empty notebook in it."""
    write_notebook(folder / "map.ipynb", "")
    settings = folder / ".private/JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false", "checkForUpdates": false}')
    token = secrets.token_hex(16)
    arguments = [
        application,
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"),
        *("--ServerApp.port_retries=0", f"--IdentityProvider.token={token}", "--LabApp.extension_manager=readonly"),
    ]
    with serve(arguments, folder) as address:
        yield f"{address}/{'lab/tree' if application == 'jupyterlab' else 'notebooks'}/map.ipynb?token={token}"
