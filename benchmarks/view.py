"""How the view keeps up, in a real JupyterLab and a Chromium without a GPU (the `test` extra).

    python benchmarks/view.py --data /usr/share/datasets/fashion-mnist --rows 70000 1000000

Each size gets a new server, kernel and browser, which share the machine's cores. The t-SNE kernels are compiled first.
Times are taken inside the page and the kernel, on the machine's one clock, so that driving the browser adds nothing.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import datasets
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


def measure(notebook: Notebook, folder: str) -> None:
    def report(what: str, seconds: float) -> None:
        print(f"  {what:<36}{seconds:7.3f} s", flush=True)

    notebook.execute(PRELUDE + SET_UP.format(folder=folder))
    notebook.page.evaluate(WATCH_PAGE)
    view = notebook.show(SHOW)
    report("first picture", page_time(view, "picture") - notebook.value("began"))

    notebook.execute("note_time_of('status', lambda: w.status == 'paused' and when_idle())")
    notebook.execute("note_time_of('selection', time.time)")
    report(f"early pause, while {notebook.value('w.status')}", pause_delay(notebook, view))
    view.button("Play").click()
    expect(view.state).to_have_text("Running", timeout=PREPARING_MS)
    rate = view.page.evaluate(DRAWING_RATE, WATCH_SECONDS)
    print(f"  {'drawn frames while it moves':<36}{rate:7.1f} a second", flush=True)
    report("lasso back in Python, while it moves", lasso_delay(notebook, view))

    expect(view.state).to_have_text("Running", timeout=PREPARING_MS)
    report("pause while running", pause_delay(notebook, view))
    report("tooltip, idle kernel", tooltip_delay(view))
    report("lasso back in Python, idle kernel", lasso_delay(notebook, view))

    view.button("Play").click()
    view.wait_for_change()
    report("close while running", notebook.execute("began = time.time(); w.close()", "when_idle() - began"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help=datasets.HELP)
    parser.add_argument("--rows", type=int, nargs="+", help="sizes to show; past the data's own, rows are blended")
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("output"), help="holds the data's cache")
    options = parser.parse_args()
    X, labels = datasets.load(options.data, max(options.rows) if options.rows else None, options.out / "cache")
    for rows in options.rows or [len(X)]:
        print(f"{rows:,} × {X.shape[1]:,}", flush=True)
        with tempfile.TemporaryDirectory() as folder, open_lab() as notebook:
            np.save(Path(folder, "X.npy"), X[:rows])
            np.save(Path(folder, "y.npy"), labels[:rows])
            measure(notebook, folder)


if __name__ == "__main__":
    main()
