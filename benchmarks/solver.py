"""How the optimizers behave beyond one fit: after a change of parameters, and on more threads."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any
from unittest import mock

import arrays
import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

from embedding_widget import TSNE, UMAP
from embedding_widget._methods.dataset import Dataset
from embedding_widget._methods.protocol import Checkpoint
from embedding_widget._methods.registry import METHODS
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.jit import task_graph, thread_pool
from embedding_widget._numeric.matrix import Matrix

CHANGES = {
    "tsne": {"perplexity": (2, 10, 25, 50, 200), "exaggeration": (0.5, 4, 12)},
    "umap": {"n_neighbors": (2, 11, 22, 200), "min_dist": (0, 0.5, 1)},
}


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


def scrubbed(X: np.ndarray, method: str) -> Iterator[tuple[float, float]]:
    """After each move of a slider and each way back: the objective above a fresh map's, and the extent over its."""
    dataset, usual = Dataset(Matrix.from_array(X)), Settings(method)
    first = converged(METHODS[method].solver(dataset, usual))
    for name, values in CHANGES[method].items():
        for value in values:
            changed = replace(usual, **{name: value})
            fresh, solver = converged(METHODS[method].solver(dataset, changed)), METHODS[method].solver(dataset, usual)
            solver.adopt(Checkpoint(first.positions(), first.iteration, True, bookmark=first.bookmark()))
            for settings, yardstick in ((changed, fresh), (usual, first)):
                solver.update(settings)
                objective, extent = measures(converged(solver), settings)
                fresh_objective, fresh_extent = measures(yardstick, settings)
                yield (objective - fresh_objective) / abs(fresh_objective), extent / fresh_extent


def scrubbing(data: Path) -> Iterator[dict[str, Any]]:
    for name, X in (("digits", load_digits().data), ("MNIST-50", arrays.load(data, "MNIST-50")[0])):
        for method in CHANGES:
            objectives, extents = np.transpose(list(scrubbed(X, method)))
            worst = {"Objective": f"{objectives.max():+.1%}", "Extent": f"{extents.min():.2f} to {extents.max():.2f}"}
            yield {"Data": name, "Method": METHODS[method].label} | worst


def seconds(work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def from_turn(state: Any, turn: int) -> Any:
    """Return a layout's state as its stages would see it if the plan began at this turn."""
    by_turn = ("plan", "readings") if "readings" in state._fields else ("plan", "rates", "tallies")
    later = state._replace(**{name: getattr(state, name)[turn:] for name in by_turn})
    return later._replace(side=(state.side + turn) % 2) if "side" in state._fields else later


def serial_share(X: np.ndarray, method: str) -> float:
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
            one = from_turn(state, turn)
            for alone, stretch in stretches:
                began = time.thread_time()
                run(stretch, one)
                spent = time.thread_time() - began - calling
                shared[0], left_out[0] = shared[0] + spent * (not alone), left_out[0] - spent
        left_out[0] += time.thread_time() - entered

    def is_alone(part: task_graph.Task) -> bool:
        return part.blocks == 1

    solver = METHODS[method].solver(Dataset(Matrix.from_array(X)), Settings(method, n_jobs=16))
    whole = single = 0.0
    with (
        mock.patch.object(thread_pool, "invite"),
        mock.patch.object(thread_pool._Job, "lead", timed_lead),
        mock.patch.object(task_graph.TaskGraph, "run", timed_run),
    ):
        while not solver.converged:
            began, shared[0], left_out = time.thread_time(), 0.0, [0.0]
            solver.step(solver.run_length)
            spent = time.thread_time() - began - left_out[0]
            whole, single = whole + spent, single + spent - shared[0]
    return single / whole


def threads(data: Path) -> Iterator[dict[str, Any]]:
    for name in ("Fashion-50", "WordNet"):
        X, _ = arrays.load(data, name)
        for method, kind in (("tsne", TSNE), ("umap", UMAP)):
            every, one = (min(seconds(partial(kind(n_jobs=jobs).fit, X)) for _ in range(2)) for jobs in (-1, 1))
            shares = {"All cores over one": one / every, "Serial share": f"{serial_share(X, method):.1%}"}
            yield {"Data": name, "Method": METHODS[method].label} | shares


TABLES = {"scrubbing": scrubbing, "threads": threads}
