"""Us and our peers, each at its default settings. Run as a script, this times one of them in a process of its own."""

import json
import re
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

US, RELEASED = "embedding-widget", "embedding-widget 0.1"
# The best of some fits counts, since a first one may still compile what the warm-up did not reach.
_REPEATS, _REPEAT_SECONDS = 3, 20
PHASES: Counter[str] = Counter()  # seconds, for our latest fit


def _ours(method, X, metric, threads, brief):
    from embedding_widget._methods.dataset import Dataset
    from embedding_widget._methods.registry import METHODS
    from embedding_widget._methods.settings import Settings
    from embedding_widget._numeric.matrix import Matrix

    PHASES.clear()
    last = time.perf_counter()
    settings = Settings(method, metric=metric, n_jobs=threads, max_iterations=30 if brief else None)
    solver = METHODS[method].solver(Dataset(Matrix.from_array(X)), settings)
    phase = "Reading"
    while True:
        now = time.perf_counter()
        PHASES[phase] += now - last
        if solver.converged:
            return solver.positions()
        last = now
        solver.step(solver.run_length)
        if solver.progress or solver.iteration > 1:
            phase = solver.progress.label if solver.progress else "Layout"


def _released(method, X, metric, threads, brief):
    """Release 0.1, by its engine like ours: its estimators also copy out the graph."""
    from embedding_widget._methods.engine import Engine, Matrix, Settings

    settings = Settings(method, metric=metric, n_jobs=threads, max_iterations=30 if brief else None)
    engine = Engine(Matrix.from_array(X), settings)
    while not engine.converged:
        engine.step()
    return engine.positions()


def _opentsne(X, metric, threads, brief):
    from openTSNE import TSNE

    short = {"early_exaggeration_iter": 5, "n_iter": 5} if brief else {}
    return TSNE(metric=metric, n_jobs=threads, random_state=0, **short).fit(X)


def _intelex(X, metric, threads, brief):
    from sklearnex.manifold import TSNE

    return TSNE(metric=metric, n_jobs=threads, random_state=0).fit_transform(X)


def _manifolds_tsne(X, metric, threads, brief):
    from manifolds_rs import TSNE

    # Its faster mode, and as many iterations as openTSNE makes.
    return TSNE(metric=metric, approx="fft", n_epochs=20 if brief else 750).fit_transform(X)


def _umap_learn(options, X, metric, threads, brief):
    from umap import UMAP

    # No seed: with one, umap-learn keeps to a single thread.
    return UMAP(metric=metric, n_jobs=threads, n_epochs=20 if brief else None, **options).fit_transform(X)


def _manifolds_umap(X, metric, threads, brief):
    from manifolds_rs import UMAP

    # umap-learn's min_dist and epochs, which are ours too.
    return UMAP(metric=metric, min_dist=0.1, n_epochs=500 if len(X) <= 10_000 else 200).fit_transform(X)


class Contender(NamedTuple):
    method: str
    name: str
    package: str
    fit: Callable[..., np.ndarray]
    warm_up_rows: int  # enough to reach every kernel that it compiles on first use


CONTENDERS = {
    "tsne": Contender("tsne", US, US, partial(_ours, "tsne"), 40_000),
    "released-tsne": Contender("tsne", RELEASED, RELEASED, partial(_released, "tsne"), 40_000),
    "opentsne": Contender("tsne", "openTSNE", "openTSNE", _opentsne, 1500),
    "intelex": Contender("tsne", "scikit-learn-intelex", "scikit-learn-intelex", _intelex, 500),
    "manifolds-tsne": Contender("tsne", "manifolds-rs", "manifolds-rs", _manifolds_tsne, 500),
    "umap": Contender("umap", US, US, partial(_ours, "umap"), 40_000),
    "released-umap": Contender("umap", RELEASED, RELEASED, partial(_released, "umap"), 40_000),
    "umap-learn": Contender("umap", "umap-learn", "umap-learn", partial(_umap_learn, {}), 5000),
    "umap-learn-new": Contender(
        "umap", "umap-learn, new layout", "rinnd", partial(_umap_learn, {"compatibility_layout": False}), 70_000
    ),
    "manifolds-umap": Contender("umap", "manifolds-rs", "manifolds-rs", _manifolds_umap, 500),
}


def peak_megabytes() -> float | None:
    """Of this whole process, on Linux. `getrusage` would report the parent's peak if that was higher."""
    status = Path("/proc/self/status")
    return int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) * 1024 / 1e6 if status.exists() else None


def main(key: str, folder: str, metric: str, threads: str, *sizes: str) -> None:
    """Fit the first rows of the folder's X.npy for each size, smallest first, and leave the results beside it."""
    warnings.simplefilter("ignore")
    contender, data = CONTENDERS[key], np.load(Path(folder, "X.npy"), mmap_mode="r")
    rows = sorted(map(int, sizes))
    for warm_up in sorted({min(size, contender.warm_up_rows) for size in rows}):
        contender.fit(np.array(data[:warm_up]), metric, int(threads), True)
    del data
    for size in rows:
        X = np.array(np.load(Path(folder, "X.npy"), mmap_mode="r")[:size])
        runs = []
        while len(runs) < _REPEATS and sum(run["seconds"] for run in runs) < _REPEAT_SECONDS:
            began = time.perf_counter()
            Y = np.asarray(contender.fit(X, metric, int(threads), False))
            runs.append({"seconds": time.perf_counter() - began, "megabytes": peak_megabytes(), "phases": dict(PHASES)})
        result = min(runs, key=lambda run: run["seconds"]) | {"megabytes": runs[0]["megabytes"]}
        np.save(Path(folder, f"{size}.npy"), Y)
        Path(folder, f"{size}.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
