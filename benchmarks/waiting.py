"""How long a user waits for a widget. It uses the public API alone, so that any commit can be the baseline."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import arrays
import numpy as np
from processes import as_published, checkouts, in_own_process

METHODS = {"tsne": "t-SNE", "umap": "UMAP"}
BUSY_REPEATS = 9


def _widget(X: np.ndarray, method: str, **options: Any) -> Any:
    from embedding_widget import EmbeddingWidget

    return EmbeddingWidget(X, method=method, **as_published(EmbeddingWidget), **options)


def _until(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.005)


def to_named_clusters(X: np.ndarray, method: str) -> float:
    """The process has numpy and pandas loaded, as a notebook has once it holds data. Our import counts."""
    began = time.perf_counter()
    _widget(X, method, color="map_cluster").wait().cluster()
    return time.perf_counter() - began


def first_run(data: Path) -> Iterator[dict[str, Any]]:
    X, _ = arrays.load(data, "Fashion-50", 2000)
    for method, title in METHODS.items():
        for who, variables in checkouts().items():
            runs = []
            for _ in range(3):
                with tempfile.TemporaryDirectory() as folder:
                    fresh = variables | {"NUMBA_CACHE_DIR": folder}
                    runs.append([in_own_process("waiting", "to_named_clusters", X, method, **fresh) for _ in range(2)])
            ever, later = np.median(runs, axis=0)
            yield {"Method": title, "Package": who, "The first run ever": ever, "In a new kernel": later}


def to_first_frame(data: Path, name: str, rows: int | None, method: str) -> float:
    X, _ = arrays.load(data, name, rows)
    _widget(X[:40_000], method, color=None).wait().close()
    began, widget = time.perf_counter(), _widget(X, method, color=None)
    _until(lambda: widget.iteration > 0)
    seconds = time.perf_counter() - began
    widget.close()
    return seconds


def first_frame(data: Path) -> Iterator[dict[str, Any]]:
    for name, rows in (("Fashion-50", 70_000), ("WordNet", 100_000), ("Fashion-50", 1_000_000)):
        for who, variables in checkouts().items():
            timed = partial(in_own_process, "waiting", "to_first_frame", data, name, rows, **variables)
            best = {title: min(timed(method) for _ in range(3)) for method, title in METHODS.items()}
            yield {"Data": f"{name}, {rows:,} rows", "Package": who} | best


def idle_and_busy(X: np.ndarray, method: str) -> list[float]:
    """As in a kernel, one cell makes the widget and the next runs a loop of plain Python."""

    def fit(is_busy: bool) -> float:
        began, widget = time.perf_counter(), _widget(X, method, color=None)
        while is_busy and widget.status != "converged":
            sum(i * i for i in range(2000))
        widget.wait().close()
        return time.perf_counter() - began

    fit(False)
    return [
        statistics.median(times) for times in zip(*[(fit(False), fit(True)) for _ in range(BUSY_REPEATS)], strict=True)
    ]


def busy(data: Path) -> Iterator[dict[str, Any]]:
    for rows in (2000, 10_000):
        X, _ = arrays.load(data, "Fashion-50", rows)
        for method, title in METHODS.items():
            for who, variables in checkouts().items():
                idle, loaded = in_own_process("waiting", "idle_and_busy", X, method, **variables)
                yield {"Rows": rows, "Method": title, "Package": who, "Idle": idle, "Busy": loaded, "×": loaded / idle}


TABLES = {"first-run": first_run, "first-frame": first_frame, "busy": busy}
