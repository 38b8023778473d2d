"""A notebook in JupyterLab or Notebook 7, driven as its user would."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Locator, Page

from .browser import launch_browser, new_page, serve_notebook, until
from .map_view import MapView

PANEL = "[...jupyterapp.shell.widgets('main')].find((widget) => widget.content?.model?.cells)"
KERNEL = f"{PANEL}.sessionContext.session.kernel"
PRELUDE = f"""
import sys, threading, time
import ipywidgets, numpy as np, pandas as pd
from embedding_widget import EmbeddingWidget, playground
sys.path.insert(0, {str(Path(__file__).parents[1])!r})
from support.in_kernel import blobs, close_all, looping, plane
"""


class Notebook:
    def __init__(self, page: Page, address: str) -> None:
        self.page = page
        self.errors: list[str] = []
        # The view is a module loaded from a blob. The host's own errors are not ours to judge.
        page.on("pageerror", lambda error: "blob:" in (error.stack or "") and self.errors.append(error.stack))
        page.goto(address)
        self.wait_for_kernel()
        if self.page.evaluate("jupyterapp.shell.leftCollapsed === false"):
            self.page.evaluate("jupyterapp.shell.collapseLeft()")

    def wait_for_kernel(self) -> None:
        self.page.wait_for_function(
            f"window.jupyterapp && {PANEL}?.sessionContext.session?.kernel?.connectionStatus === 'connected'"
        )
        self.page.evaluate("jupyterapp.restored.then(() => {})")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")
        self.execute("pass")

    def start_kernel(self) -> None:
        self.page.evaluate(f"{PANEL}.sessionContext.changeKernel({{name: 'python3'}}).then(() => {{}})")
        self.wait_for_kernel()

    def command(self, name: str, **arguments) -> None:
        self.page.evaluate(
            "([name, args]) => jupyterapp.commands.execute(name, args).then(() => {})", [name, arguments]
        )

    def kernel(self, call: str) -> None:
        """For example "interrupt()"."""
        self.page.evaluate(f"{KERNEL}.{call}")

    def execute(self, code: str = "", expression: str = "None"):
        """Run code outside any cell, then give the value of an expression that is a Python literal."""
        request = f"""async ([code, value]) => (await (window.kernelOfClosed ?? {KERNEL}).requestExecute(
            {{code, user_expressions: {{value}}, store_history: false}}).done).content"""

        def run():
            # Just after a cell has failed, a kernel turns requests away without running them.
            reply = self.page.evaluate(request, [code, f"repr({expression})"])
            return reply["status"] != "aborted" and reply

        reply = until(run, "the kernel to take a request")
        outcome = reply["user_expressions"]["value"] if reply["status"] == "ok" else reply
        if outcome["status"] != "ok":
            raise RuntimeError("\n".join(outcome.get("traceback", [outcome["status"]])))
        return ast.literal_eval(ast.literal_eval(outcome["data"]["text/plain"]))

    def value(self, expression: str):
        return self.execute(expression=expression)

    def until(self, expression: str):
        return until(lambda: self.value(expression), expression)

    def record_messages(self) -> Callable[[], list[str]]:
        """Gives a function that lists the type of each message that views have sent to the kernel from now on."""
        self.page.evaluate(
            f"""() => {{
                window.sentTypes = [];
                {KERNEL}.anyMessage.connect((kernel, {{msg, direction}}) => {{
                    if (direction === "send" && kernel.connectionStatus === "connected")
                        sentTypes.push(msg.content.data?.content?.type);
                }});
            }}"""
        )
        return lambda: self.page.evaluate("sentTypes.filter(Boolean)")

    def add(self, source: str) -> int:
        """Put a cell at the end, and give its number."""
        return self.page.evaluate(
            f"""(source) => {{
                const notebook = {PANEL}.content.model.sharedModel;
                notebook.addCell({{cell_type: "code", source, metadata: {{trusted: true}}}});
                return notebook.cells.length - 1;
            }}""",
            source,
        )

    def run(self, cell: int, *, wait: bool = True) -> None:
        self.page.evaluate(
            f"""async ([cell, wait]) => {{
                const panel = {PANEL};
                panel.content.activeCellIndex = cell;
                panel.content.deselectAll();
                const done = jupyterapp.commands.execute("notebook:run-cell");
                if (wait) await done;
            }}""",
            [cell, wait],
        )

    def cell(self, number: int) -> Locator:
        return self.page.locator(f".jp-Cell[data-windowed-list-index='{number}']")

    @property
    def cell_count(self) -> int:
        return self.page.evaluate(f"{PANEL}.content.model.cells.length")

    def outputs(self, cell: int) -> list[dict]:
        return self.page.evaluate(f"(cell) => {PANEL}.content.model.cells.get(cell).outputs.toJSON()", cell)

    def show(self, source: str) -> MapView:
        """Run a new cell that displays a widget, and give its view."""
        cell = self.add(source)
        self.run(cell)
        for output in self.outputs(cell):
            if output["output_type"] == "error":
                raise RuntimeError("\n".join(output["traceback"]))
        return MapView(self.cell(cell).locator(".embedding-widget").first).bring_into_view()

    def clear(self) -> None:
        self.page.evaluate(
            f"""() => {{
                const notebook = {PANEL}.content.model.sharedModel;
                notebook.deleteCellRange(1, notebook.cells.length);
            }}"""
        )

    def saved(self) -> dict:
        """The notebook's file, as it is on disk."""
        return self.page.evaluate("jupyterapp.serviceManager.contents.get('map.ipynb').then((file) => file.content)")

    @contextmanager
    def closed(self) -> Iterator[None]:
        """Close the notebook's tab for a while. Its kernel lives on, and `execute` still reaches it."""
        self.command("docmanager:save")
        self.page.evaluate(
            f"""() => {{
                window.kernelOfClosed = {KERNEL}.clone();
                // A stored picture that came since the save would raise a dialog.
                {PANEL}.context.model.dirty = false;
                {PANEL}.close();
            }}"""
        )
        self.page.locator(".jp-NotebookPanel").wait_for(state="detached")
        try:
            yield
        finally:
            self.page.evaluate("() => { kernelOfClosed.dispose(); delete window.kernelOfClosed; }")
            self.command("docmanager:open", path="map.ipynb")
            self.wait_for_kernel()

    def reload(self) -> None:
        self.command("docmanager:save")
        self.page.once("dialog", lambda dialog: dialog.accept())
        self.page.reload()
        self.wait_for_kernel()

    def set_theme(self, name: str) -> None:
        self.command("apputils:change-theme", theme=name)
        self.page.locator(f"body[data-jp-theme-name='{name}']").wait_for(state="attached")
        self.page.locator("#jupyterlab-splash").wait_for(state="detached")


@contextmanager
def open_lab(**page_options) -> Iterator[Notebook]:
    """For scripts: a server, a browser and a notebook, all gone afterwards."""
    with TemporaryDirectory() as folder, serve_notebook(Path(folder)) as address, launch_browser() as browser:
        yield Notebook(new_page(browser, **page_options), address)
