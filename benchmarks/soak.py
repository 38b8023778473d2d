"""Soak the widget: many changes, then many create-and-close cycles. Threads and memory must come back.

python benchmarks/soak.py
"""

import argparse
import gc
import random
import sys
import threading
import time
from collections.abc import Callable

import psutil
from sklearn.datasets import load_digits

from embedding_widget import EmbeddingWidget

ALLOWED_GROWTH = 0.10
CHOICES = {
    "method": ["tsne", "umap", "pca"],
    "perplexity": range(2, 100),
    "exaggeration": [1, 2, 4],
    "n_neighbors": range(2, 100),
    "min_dist": [0, 0.1, 0.5, 1],
    "metric": ["euclidean", "cosine", "correlation", "manhattan"],
    "standardize": [False, True],
    "color": [None, "target", "pixel_3_3", "map_fidelity"],
    "selection": [[], list(range(100)), list(range(0, 1000, 3))],
}


def footprint(expected_threads: int = 0) -> tuple[int, float]:
    """Threads and resident megabytes, once the threads that are about to end have had time to."""
    deadline = time.monotonic() + 2
    while threading.active_count() > expected_threads and time.monotonic() < deadline:
        time.sleep(0.05)
    gc.collect()
    return threading.active_count(), psutil.Process().memory_info().rss / 1e6


def soak(name: str, work: Callable[[int], None], count: int) -> bool:
    work(count)  # the allocator keeps growing for about 150 cycles, and then holds level over 800
    threads, memory = footprint()
    work(count)
    threads_after, memory_after = footprint(threads)
    growth = memory_after / memory - 1
    print(
        f"{count:,} {name}: threads {threads} -> {threads_after}, {memory:.0f} -> {memory_after:.0f} MB ({growth:+.1%})"
    )
    return threads_after <= threads and growth <= ALLOWED_GROWTH


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--changes", type=int, default=10_000)
    parser.add_argument("--cycles", type=int, default=200)
    options = parser.parse_args()
    table, rng = load_digits(as_frame=True).frame, random.Random(0)
    widget = EmbeddingWidget(table, color="target")

    def change(count: int) -> None:
        for _ in range(count):
            name = rng.choice(list(CHOICES))
            setattr(widget, name, rng.choice(CHOICES[name]))
            time.sleep(0.001)  # lets the worker act on most changes, and not only on the last
        widget.wait()

    def cycle(count: int) -> None:
        for _ in range(count):
            passing = EmbeddingWidget(table, color="target", method=rng.choice(["tsne", "umap", "pca"]))
            passing.step(20)
            passing.resume()
            passing.close()

    for method in CHOICES["method"]:
        widget.method = method
        widget.wait()
    held = [soak("changes", change, options.changes), soak("create-and-close cycles", cycle, options.cycles)]
    sys.exit(0 if all(held) else "The soak left threads or memory behind.")


if __name__ == "__main__":
    main()
