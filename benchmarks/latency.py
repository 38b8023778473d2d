"""How long a user waits: for the import, the first picture, the first frame, the compile and the slider.

    python benchmarks/latency.py --data /usr/share/datasets/fashion-mnist --rows 10000 70000

Times end when the widget has the picture to send; view.py measures the browser. Each start is a new process that has
numpy and pandas loaded, as a notebook has once it holds data.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import datasets
import numpy as np
import pandas as pd

AS_RELEASED = "BENCHMARK_RELEASED" in os.environ  # set in the process that measures --released
REPEATS = 3


def seconds_until(widget, condition, began: float) -> float:
    while not condition((report := report_of(widget)).snapshot):
        if report.error:
            raise report.error
        time.sleep(0.002)
    return time.perf_counter() - began


def run_of(widget):
    return widget._exploration.level.runner if AS_RELEASED else widget._exploration.state.level.run


def report_of(widget):
    return run_of(widget).state if AS_RELEASED else run_of(widget).report


def start(path: str, method: str) -> None:
    """Runs in a process of its own."""
    frame = pd.DataFrame(np.load(path))
    before_import = time.perf_counter()
    from embedding_widget import EmbeddingWidget

    began = time.perf_counter()
    widget = EmbeddingWidget(frame, method=method)
    times = {"import": began - before_import}
    times["first picture"] = seconds_until(widget, lambda shot: shot.positions is not None, began)
    times["first frame"] = seconds_until(widget, lambda shot: shot.iteration > 0, began)
    times["converged"] = seconds_until(widget, lambda shot: shot.converged, began)
    print(json.dumps(times))


def starts(X: np.ndarray) -> pd.DataFrame:
    """For each method: one start with no compiled kernels, then the median of starts that find them on disk."""
    rows = {}
    for method in ("tsne", "umap"):
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder, "X.npy"), X)
            command = [sys.executable, "-c", f"import latency; latency.start({str(path)!r}, {method!r})"]
            options = {"env": os.environ | {"NUMBA_CACHE_DIR": folder}, "cwd": Path(__file__).parent}
            runs = [json.loads(subprocess.check_output(command, **options)) for _ in range(1 + REPEATS)]
        rows[method, "first time ever"], rows[method, "new kernel"] = runs[0], pd.DataFrame(runs[1:]).median().to_dict()
    return pd.DataFrame(rows).T


def slider(X: np.ndarray, perplexities: list[int]) -> dict[int, float]:
    """Milliseconds from setting the perplexity to the first positions that the new P has moved."""
    from embedding_widget import EmbeddingWidget

    widget = EmbeddingWidget(X, perplexity=max(perplexities)).wait()

    def scrub(perplexity: float) -> float:
        began, before = time.perf_counter(), widget.iteration
        widget.perplexity = perplexity
        run_of(widget).current(None)
        seconds = seconds_until(widget, lambda shot: shot.progress is None and shot.iteration > before, began)
        widget.wait()
        return seconds

    times = {top: 1000 * statistics.median(scrub(top - step / 10) for step in (1, 2, 3)) for top in perplexities}
    widget.close()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help=datasets.HELP)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000])
    parser.add_argument("--only", nargs="+", choices=["start", "slider"], default=["start", "slider"])
    parser.add_argument("--perplexities", type=int, nargs="+", default=[10, 30, 50, 100])
    parser.add_argument("--released", type=Path, help="a checkout of release 0.1, to measure after this one")
    options = parser.parse_args()
    for rows in options.rows:
        X, _ = datasets.load(options.data, rows, datasets.CACHE)
        print(f"\n{len(X):,} rows, seconds; all but the import are from the constructor call")
        if "start" in options.only:
            print(starts(X).round(2).to_string(), flush=True)
        if "slider" in options.only:
            times = slider(X, options.perplexities)
            print("Slider:", ", ".join(f"{ms:.0f} ms at perplexity {value}" for value, ms in times.items()), flush=True)
    if options.released and not AS_RELEASED:
        print("\nRelease 0.1", flush=True)
        environment = os.environ | {"BENCHMARK_RELEASED": "1", "PYTHONPATH": str(options.released.resolve() / "src")}
        subprocess.run([sys.executable, *sys.argv], env=environment, check=True)


if __name__ == "__main__":
    main()
