"""How the view keeps up, in a real JupyterLab and a Chromium without a GPU (the `test` extra).

Each size gets a new server, kernel and browser, which share the machine's cores. The t-SNE kernels are compiled first.
Times are taken inside the page and the kernel, on the machine's one clock, so that driving the browser adds nothing.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import arrays
import numpy as np
from playwright.sync_api import expect

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.map_view import MapView
from support.notebook import PRELUDE, Notebook, open_lab

WATCH_SECONDS = 5
TOOLTIPS = 15
PREPARING_MS = 1_800_000

SET_UP = """
X, y = np.load({folder!r} + "/X.npy"), np.load({folder!r} + "/y.npy")
metadata = pd.DataFrame({{"label": pd.Categorical(y), "detail": "from the kernel"}})
EmbeddingWidget(X[:30_000], perplexity=5).wait().close()

def computing():
    return any(thread.name == "embedding-widget runner" for thread in threading.enumerate())

def when_idle():
    while computing():
        time.sleep(0.002)
    return time.time()

def note_time_of(name, read):
    w.observe(lambda _: times.update({{name: read()}}), name)

times = {{}}
"""
SHOW = "began = time.time(); w = looping(EmbeddingWidget(X, metadata=metadata, color='label')); w"

# Notes in `times` when the mouse last acted, when points first showed, and when the kernel's part of a tooltip did.
WATCH_PAGE = """() => {
  window.times = {};
  for (const type of ["pointermove", "pointerup"]) {
    addEventListener(type, (event) => (times[type] = Date.now() - (performance.now() - event.timeStamp)), true);
  }
  new MutationObserver(() => {
    const tooltip = document.querySelector(".ew-tooltip:not([hidden])");
    if (tooltip?.textContent.includes("from the kernel")) times.tooltip ??= Date.now();
  }).observe(document.body, {childList: true, subtree: true});
  requestAnimationFrame(function look() {
    const canvas = document.querySelector(".embedding-widget canvas");
    const line = canvas?.getContext("2d").getImageData(0, canvas.height >> 1, canvas.width, 1);
    if (line && new Set(new Uint32Array(line.data.buffer)).size > 1) times.picture = Date.now();
    else requestAnimationFrame(look);
  });
}"""
DRAWING_RATE = """async (seconds) => {
  const [before, began] = [drawings, performance.now()];
  await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
  return (1000 * (drawings - before)) / (performance.now() - began);
}"""
PANNING_RATE = """async (seconds) => {
  const [before, began] = [drawings, performance.now()];
  for (let turn = 0; performance.now() - began < 1000 * seconds; turn++) {
    const key = turn % 4 < 2 ? "ArrowLeft" : "ArrowRight";
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, code: key, bubbles: true}));
    await new Promise(requestAnimationFrame);
  }
  return (1000 * (drawings - before)) / (performance.now() - began);
}"""


def page_time(view: MapView, name: str) -> float:
    return view.page.wait_for_function(f"times.{name}").json_value() / 1000


def pause_delay(notebook: Notebook, view: MapView) -> float:
    """From the click until the worker has stopped."""
    view.button("Pause").click()
    expect(view.state).to_have_text("Paused")
    return notebook.until("times.pop('status', None)") - page_time(view, "pointerup")


def tooltip_delay(view: MapView) -> float:
    """The median, from the move onto a point until the row's fields are there."""
    ink = np.argwhere(view.at_rest().ink())[:, ::-1]
    delays = []
    for point in np.random.default_rng(0).permutation(ink)[:TOOLTIPS]:
        view.page.mouse.move(0, 0)
        view.page.evaluate("delete times.tooltip")
        view.move(point)
        delays.append(page_time(view, "tooltip") - page_time(view, "pointermove"))
    return float(np.median(delays))


def lasso_delay(notebook: Notebook, view: MapView) -> float:
    """From the release until an observer of `selection` runs."""
    view.lasso_left_half()
    delay = notebook.until("times.pop('selection', None)") - page_time(view, "pointerup")
    view.button("Clear").click()
    notebook.until("not w.selection and times.pop('selection', None)")
    return delay


def panning_rate(view: MapView) -> float:
    """Drawn frames a second, while an arrow key pans a map at rest."""
    view.at_rest().canvas.focus()
    return view.page.evaluate(PANNING_RATE, WATCH_SECONDS)


def measure(notebook: Notebook, folder: str) -> Iterator[tuple[str, float]]:
    notebook.execute(PRELUDE + SET_UP.format(folder=folder))
    notebook.page.evaluate(WATCH_PAGE)
    view = notebook.show(SHOW)
    yield "the first picture, s", page_time(view, "picture") - notebook.value("began")

    notebook.execute("note_time_of('status', lambda: w.status == 'paused' and when_idle())")
    notebook.execute("note_time_of('selection', time.time)")
    expect(view.state).to_have_text("Running", timeout=PREPARING_MS)
    yield "frames a second, while it converges", view.page.evaluate(DRAWING_RATE, WATCH_SECONDS)
    yield "a lasso back in Python meanwhile, s", lasso_delay(notebook, view)

    expect(view.state).to_have_text("Running", timeout=PREPARING_MS)
    yield "a pause, s", pause_delay(notebook, view)
    yield "a tooltip, s", tooltip_delay(view)
    yield "frames a second, while panning", panning_rate(view)


def table(data: Path) -> Iterator[dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {}
    for size in (70_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder, open_lab() as notebook:
            for name, values in zip("Xy", arrays.load(data, "Fashion-50", size), strict=True):
                np.save(Path(folder, name), values)
            for what, value in measure(notebook, folder):
                rows.setdefault(what, {"In the browser": what})[f"{size:,} rows"] = float(value)
    yield from rows.values()


TABLES = {"view": table}
