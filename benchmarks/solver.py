"""How the optimizers behave beyond one idle fit: after a change, beside a busy cell, and on more threads.

    python benchmarks/solver.py scrub
    python benchmarks/solver.py scrub --data mnist.npz --rows 10000
    python benchmarks/solver.py busy --data $DATA --rows 2000 10000
    python benchmarks/solver.py threads serial --data $DATA

scrub    a map after one change to a slider's end, and after the way back, against a fresh map. Without --data it runs
         on digits and the playground's cases
busy     a widget's fit while this thread runs a Python loop, against the same fit when idle
threads  a fit on all cores against one
serial   the share of a t-SNE fit's work that only one thread can do
"""

import argparse
import statistics
import time
from collections import Counter
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from unittest import mock

import datasets
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

from embedding_widget import TSNE, UMAP, EmbeddingWidget, _playground
from embedding_widget._methods.dataset import Dataset
from embedding_widget._methods.protocol import Checkpoint
from embedding_widget._methods.registry import METHODS
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.jit import task_graph, thread_pool
from embedding_widget._numeric.matrix import Matrix

ESTIMATORS = {"tsne": TSNE, "umap": UMAP}
CHANGES = {
    "tsne": {"perplexity": (2, 10, 25, 50, 200), "exaggeration": (0.5, 4, 12)},
    "umap": {"n_neighbors": (2, 11, 22, 200), "min_dist": (0, 0.5, 1)},
}
BUSY_REPEATS = 9


def converged(solver):
    while not solver.converged:
        solver.step(solver.run_length)
    return solver


def measures(solver, settings: Settings) -> tuple[float, float]:
    """The objective and the extent. Under an exaggeration e, t-SNE's objective is e·(KL - log Z) + log Z."""
    Y, objective = solver.positions(), solver.loss()
    if settings.exaggeration != 1:
        z = sum((1 / (1 + cdist(part, Y, "sqeuclidean"))).sum() for part in np.array_split(Y, len(Y) // 500 + 1))
        objective = settings.exaggeration * objective + (1 - settings.exaggeration) * np.log(z - len(Y))
    return objective, np.ptp(Y, axis=0).max()


def scrub(X: np.ndarray, method: str) -> pd.DataFrame:
    dataset, usual = Dataset(Matrix.from_array(X)), Settings(method)
    first = converged(METHODS[method].solver(dataset, usual))
    rows = {}
    for name, values in CHANGES[method].items():
        for value in values:
            changed = replace(usual, **{name: value})
            fresh, solver = converged(METHODS[method].solver(dataset, changed)), METHODS[method].solver(dataset, usual)
            solver.adopt(Checkpoint(first.positions(), first.iteration, True, bookmark=first.bookmark()))
            row = rows[f"{name} {value}"] = {}
            for way, settings, yardstick in (("there", changed, fresh), ("back", usual, first)):
                before = solver.iteration
                solver.update(settings)
                objective, extent = measures(converged(solver), settings)
                fresh_objective, fresh_extent = measures(yardstick, settings)
                row[way, "objective, %"] = 100 * (objective - fresh_objective) / abs(fresh_objective)
                row[way, "extent, ×"], row[way, "iterations"] = extent / fresh_extent, solver.iteration - before
    return pd.DataFrame(rows).T.round(2)


def loop_while(running) -> float:
    """A cell of plain Python. Gives its turns a second."""
    began, turns = time.perf_counter(), 0
    while running():
        turns += 1
        sum(i * i for i in range(2000))
    return turns / (time.perf_counter() - began)


def seconds(work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def busy(X: np.ndarray, method: str) -> pd.Series:
    deadline = time.perf_counter() + 1
    cell_alone = loop_while(lambda: time.perf_counter() < deadline)

    def fit_idle() -> None:
        EmbeddingWidget(X, method=method).wait().close()

    def fit_beside_loop() -> None:
        """As in a kernel, where one cell makes the widget and the next one runs."""
        widget = EmbeddingWidget(X, method=method)
        speeds.append(loop_while(lambda: widget.status != "converged"))
        widget.close()

    fit_idle()
    speeds = []
    idle, loaded = np.median([(seconds(fit_idle), seconds(fit_beside_loop)) for _ in range(BUSY_REPEATS)], axis=0)
    kept = statistics.median(speeds) / cell_alone
    return pd.Series({"idle, s": idle, "busy, s": loaded, "×": loaded / idle, "the cell's speed": kept}).round(2)


def threads(X: np.ndarray, method: str) -> pd.Series:
    fits = {"one, s": 1, f"{thread_pool.thread_count(-1)} threads, s": -1}
    times = {
        name: min(seconds(lambda n_jobs=n_jobs: ESTIMATORS[method](n_jobs=n_jobs).fit(X)) for _ in range(3))
        for name, n_jobs in fits.items()
    }
    return pd.Series(times | {"×": times["one, s"] / list(times.values())[-1]}).round(2)


def serial(X: np.ndarray, method: str) -> pd.Series:
    """Work is split as for 16 threads, and this thread does it all and times the parts that it offered to others."""
    shared, lead, run = [0.0], thread_pool._Job.lead, task_graph.TaskGraph.run

    def timed_lead(job):
        began = time.thread_time()
        lead(job)
        shared[0] += time.thread_time() - began

    def timed_run(tasks, state, turns=1, threads=1):
        """An iteration at a time, and within it a stretch of shared or unshared parts at a time."""
        entered, parts = time.thread_time(), [part for group in tasks._groups for part in group]
        stretches = [(alone, task_graph.TaskGraph([list(some)], state)) for alone, some in groupby(parts, is_alone)]
        for _, stretch in stretches:
            run(stretch, state, 0)
        calling = min(seconds(lambda: run(stretches[0][1], state, 0)) for _ in range(5))
        for turn in range(turns):
            one = state._replace(plan=state.plan[turn:], readings=state.readings[turn:])
            for alone, stretch in stretches:
                began = time.thread_time()
                run(stretch, one)
                spent = time.thread_time() - began - calling
                shared[0], left_out[0] = shared[0] + spent * (not alone), left_out[0] - spent
        left_out[0] += time.thread_time() - entered

    def is_alone(part: task_graph.Task) -> bool:
        return part.blocks == 1

    if method != "tsne":
        return pd.Series({"not measured": method})
    ESTIMATORS[method]().fit(X)
    solver = METHODS[method].solver(Dataset(Matrix.from_array(X)), Settings(method, n_jobs=16))
    whole, single, phase = 0.0, Counter(), "Starting"
    with (
        mock.patch.object(thread_pool, "invite"),
        mock.patch.object(thread_pool._Job, "lead", timed_lead),
        mock.patch.object(task_graph.TaskGraph, "run", timed_run),
    ):
        while not solver.converged:
            began, shared[0], left_out = time.thread_time(), 0.0, [0.0]
            solver.step(solver.run_length)
            spent = time.thread_time() - began - left_out[0]
            whole, single[phase] = whole + spent, single[phase] + spent - shared[0]
            phase = solver.progress.label if solver.progress else "Layout"
    shares = {f"{name}, %": 100 * value / whole for name, value in (single | Counter(All=single.total())).items()}
    return pd.Series({"CPU, s": whole} | shares).round(1)


def main() -> None:
    parts = {part.__name__: part for part in (scrub, busy, threads, serial)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--data", type=Path, help=datasets.HELP)
    parser.add_argument("--rows", type=int, nargs="+", default=[None])
    parser.add_argument("--methods", nargs="+", choices=ESTIMATORS, default=list(ESTIMATORS))
    options = parser.parse_args()
    if options.data:
        tables = [(options.data.stem, datasets.load(options.data, rows, datasets.CACHE)[0]) for rows in options.rows]
    else:
        tables = [
            (case, _playground.generate(case, 3).drop(columns="cluster").to_numpy()) for case in _playground.CASES
        ]
        tables.append(("digits", load_digits().data))
    for part in options.parts:
        for name, X in tables:
            for method in options.methods:
                print(f"\n{part}: {method}, {name}, {len(X):,} rows\n{parts[part](X, method).to_string()}", flush=True)


if __name__ == "__main__":
    main()
