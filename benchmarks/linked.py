"""The peak memory of three linked maps, beside that of the costliest of them alone. Each case has its own process."""

import argparse
import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import datasets

from embedding_widget import EmbeddingWidget

CASES = [({"perplexity": 30}, {"random_state": [1, 2, 3]}), ({"perplexity": 100}, {"perplexity": [5, 30, 100]})]


def peak_megabytes(data: Path, settings: dict, compared: dict | None) -> float:
    """Of the whole process, on Linux. The linked maps come on top of a finished main map at the defaults."""
    widget = EmbeddingWidget(datasets.load(data, cache=datasets.CACHE)[0], **settings).wait()
    if compared:
        widget.compare(**compared).wait()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help=datasets.HELP)
    data = parser.parse_args().data
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for alone, compared in CASES:
            one, three = (pool.submit(peak_megabytes, data, *case).result() for case in [(alone, None), ({}, compared)])
            print(f"{alone}: {one:.0f} MB; {compared}: {three:.0f} MB; {three / one:.2f}×", flush=True)
