"""The search for 14 neighbours of each of WordNet's vectors, beside other packages at a recall of 0.95 or more.

Each peer tries its settings from the cheapest on, and the first that reaches our recall counts, building included.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import arrays
import numpy as np
from processes import US, in_own_process

K, QUERIES = 14, 2000


def _ours(X, _):
    from embedding_widget._neighbors.index import NeighborIndex
    from embedding_widget._numeric.matrix import Matrix
    from embedding_widget._numeric.work import finish

    return finish(NeighborIndex(Matrix.from_array(X)).search(K)).of_all_rows(K).indices


def _faiss_ivf(X, probes):
    import faiss

    index = faiss.index_factory(X.shape[1], f"IVF{min(1024, len(X) // 40)},Flat")
    index.cp.niter, index.nprobe = 10, probes
    index.train(X)
    index.add(X)
    return index.search(X, K + 1)[1]


def _faiss_hnsw(X, breadth):
    import faiss

    index = faiss.IndexHNSWFlat(X.shape[1], 24)
    index.hnsw.efSearch = breadth
    index.add(X)
    return index.search(X, K + 1)[1]


def _pynndescent(X, width):
    from pynndescent import NNDescent

    return NNDescent(X, n_neighbors=width, n_jobs=-1).neighbor_graph[0][:, : K + 1]


def _rinnd(X, width):
    from rinnd import RINND

    return RINND(X, n_neighbors=width).neighbor_graph[0][:, : K + 1]


SEARCHES = {
    US: (_ours, [None]),
    "rinnd": (_rinnd, [15, 16, 18, 20, 25, 30, 40]),
    "pynndescent": (_pynndescent, [15, 16, 18, 20, 25, 30, 40]),
    "faiss, HNSW": (_faiss_hnsw, [16, 20, 24, 32, 48, 64]),
    "faiss, IVF": (_faiss_ivf, [48, 64, 96, 128]),
}


def first_to_reach(data: Path, who: str, wanted: float) -> dict[str, Any]:
    from sklearn.neighbors import NearestNeighbors

    (search, settings), X = SEARCHES[who], arrays.load(data, "WordNet")[0]
    rows = np.random.default_rng(0).choice(len(X), QUERIES, replace=False)
    true = NearestNeighbors().fit(X).kneighbors(X[rows], K + 1)[1][:, 1:]
    search(X[: 40_000 if who == US else 5000], settings[0])  # This compiles.
    for setting in settings:
        began = time.perf_counter()
        found = search(X, setting)
        seconds = time.perf_counter() - began
        if (recall := float((true[:, :, None] == found[rows, None, :]).any(axis=2).mean())) >= wanted:
            break
    return {"Package": who, "Its setting": setting, "Seconds": seconds, "Recall": recall}


def search(data: Path) -> Iterator[dict[str, Any]]:
    yield (ours := in_own_process("neighbors", "first_to_reach", data, US, 0))
    for who in list(SEARCHES)[1:]:
        # A peer gets the benefit of the sampling error.
        theirs = in_own_process("neighbors", "first_to_reach", data, who, ours["Recall"] - 0.005)
        yield theirs | {"×": theirs["Seconds"] / ours["Seconds"]}


TABLES = {"search": search}
