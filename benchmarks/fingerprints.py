"""UMAP of generated molecular fingerprints under Jaccard: time, search recall, and umap-learn's time beside it.

python benchmarks/fingerprints.py --rows 100000 --peer
"""

import argparse
import time

import numpy as np
from scipy import sparse
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from embedding_widget import UMAP
from embedding_widget._neighbors.index import NeighborIndex
from embedding_widget._numeric.matrix import Matrix
from embedding_widget._numeric.work import finish

BITS, FAMILIES, SERIES_SIZE, FRAGMENTS = 2048, 60, 25, 3000
NEIGHBORS, QUERIES = 15, 1000


def fingerprints(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """About 45 bits a row, as in Morgan fingerprints: a family's scaffold, a series' core, and three side groups.

    A few bits and side groups are in most molecules, and most are rare. Series are of very unequal sizes.
    """
    rng = np.random.default_rng(0)

    def by_zipf(count: int, shape: tuple[int, ...], power: float) -> np.ndarray:
        weights = 1 / np.arange(1, count + 1) ** power
        return rng.choice(count, shape, p=weights / weights.sum())

    series_count = max(1, rows // SERIES_SIZE)
    series = by_zipf(series_count, (rows,), 0.6)
    families = rng.integers(FAMILIES, size=series_count)[series]
    parts = [
        by_zipf(BITS, (FAMILIES, 18), 0.8)[families],
        by_zipf(BITS, (series_count, 18), 0.8)[series],
        by_zipf(BITS, (FRAGMENTS, 6), 0.8)[by_zipf(FRAGMENTS, (rows, 3), 1.0)].reshape(rows, -1),
        rng.integers(BITS, size=(rows, 4)),
    ]
    on = np.hstack(parts)
    bits = np.zeros((rows, BITS), bool)
    bits[np.arange(rows)[:, None], np.where(rng.random(on.shape) < 0.9, on, on[:, :1])] = True
    return bits[:, rng.permutation(BITS)], families


def search_recall(bits: np.ndarray) -> float:
    """By distance, against the plain formula, since any of several tied rows is a true neighbour."""
    k = NEIGHBORS - 1
    lists = finish(NeighborIndex(Matrix.from_array(bits), metric="jaccard").search(k)).of_all_rows(k)
    sets, sizes, hits = sparse.csr_array(bits, dtype=np.float32), bits.sum(axis=1), []
    for rows in np.array_split(np.random.default_rng(1).choice(len(bits), QUERIES, replace=False), 20):
        shared = (sets @ bits[rows].T.astype(np.float32)).T
        distances = 1 - shared / (sizes[rows, None] + sizes - shared)
        distances[np.arange(len(rows)), rows] = np.inf
        radii = np.partition(distances, k - 1, axis=1)[:, k - 1, None]
        hits.append(np.take_along_axis(distances, lists.indices[rows].astype(np.intp), axis=1) <= radii)
    return float(np.mean(hits))


def time_fit(kind: type, bits: np.ndarray, families: np.ndarray, name: str) -> None:
    kind(NEIGHBORS, metric="jaccard").fit(bits[:5000])  # compiles
    began, cpu = time.perf_counter(), time.process_time()
    Y = kind(NEIGHBORS, metric="jaccard").fit_transform(bits)
    seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    accuracy = cross_val_score(KNeighborsClassifier(10), np.nan_to_num(Y), families, cv=2).mean()
    print(f"{name}: {seconds:.1f} s ({cpu:.1f} s of CPU), accuracy {accuracy:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--peer", action="store_true", help="time umap-learn too")
    options = parser.parse_args()
    bits, families = fingerprints(options.rows)
    print(f"{len(bits):,} × {BITS}, {bits.sum(axis=1).mean():.0f} bits a row: search recall {search_recall(bits):.3f}")
    time_fit(UMAP, bits, families, "embedding-widget")
    if options.peer:
        import umap

        time_fit(umap.UMAP, bits, families, "umap-learn")


if __name__ == "__main__":
    main()
