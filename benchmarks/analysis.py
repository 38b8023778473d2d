"""Seconds of CPU to read a table, and to explain, measure and score a map, on generated data."""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd

from embedding_widget import score
from embedding_widget._analysis.explain import explain
from embedding_widget._analysis.fidelity import fidelity
from embedding_widget._data.read import read_table
from embedding_widget._neighbors.lists import Neighborhoods
from embedding_widget._neighbors.points import Points


def report(task: str, function: Callable[..., object], *arguments: object) -> None:
    start = time.process_time()
    function(*arguments)
    print(f"{task:<32}{time.process_time() - start:6.2f} s")


def main() -> None:
    rng = np.random.default_rng(0)
    score(rng.random((50, 3)), rng.random((50, 2)))  # imports and compiles
    for n, width in [(10_000, 1_000), (70_000, 800), (70_000, 50), (1_000_000, 50)]:
        X, size = rng.standard_normal((n, width), dtype=np.float32), f"{n:,} × {width:,}"
        report(f"read {size}", read_table, pd.DataFrame(X, copy=False))
        halves = np.array_split(np.arange(n), 2)
        report(f"explain {size}", explain, read_table(X), *halves, 10)
        if width == 50:
            lists, distances = rng.integers(0, n, (n, 10), np.uint32), Points.from_coordinates(X).distances
            truth = Neighborhoods(lists, np.zeros(n, bool), np.arange(n, dtype=np.uint32), distances)
            report(f"fidelity {n:,}", fidelity, truth, X[:, :2].copy())
            report(f"score {size}", score, X, X[:, :2])


if __name__ == "__main__":
    main()
