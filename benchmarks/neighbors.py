"""Time and recall of the neighbour search, against scikit-learn's exact one on rows that the search did not tune on.

python benchmarks/neighbors.py --data /usr/share/datasets/fashion-mnist
"""

import argparse
import time
from pathlib import Path

import datasets
import numpy as np
from sklearn.neighbors import NearestNeighbors

from embedding_widget._neighbors.index import NeighborIndex
from embedding_widget._numeric.matrix import Matrix
from embedding_widget._numeric.work import finish

WIDTHS = (14, 90)  # of UMAP and of t-SNE, by default
QUERIES = 2000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help=datasets.HELP)
    parser.add_argument("--rows", type=int)
    parser.add_argument("--metric", default="euclidean", choices=["euclidean", "cosine", "manhattan"])
    parser.add_argument("--widths", type=int, nargs="+", default=WIDTHS)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    X, _ = datasets.load(options.data, options.rows, datasets.CACHE)
    matrix, exact = Matrix.from_array(X), NearestNeighbors(metric=options.metric).fit(X)
    finish(NeighborIndex(Matrix.from_array(X[:100]), metric=options.metric).search(2))  # compiles
    for k in options.widths:
        began, cpu = time.perf_counter(), time.process_time()
        lists = finish(NeighborIndex(matrix, metric=options.metric, n_jobs=options.jobs).search(k))
        seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
        lists = lists.of_all_rows(k)
        rows = np.random.default_rng(0).choice(len(X), min(QUERIES, len(X)), replace=False)
        found, true = lists.indices[rows], exact.kneighbors(X[rows], k + 1)[1]
        recall = (found[:, :, None] == true[:, None, :]).any(axis=2).mean()
        kind = "exact" if lists.exact else f"approximate, by its own estimate {lists.recall:.3f}"
        print(f"{len(X):,} × {X.shape[1]}, k = {k}: {seconds:.2f} s ({cpu:.2f} s of CPU), recall {recall:.3f} ({kind})")


if __name__ == "__main__":
    main()
