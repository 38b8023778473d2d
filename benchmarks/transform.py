"""Place held-out rows on a fitted map: their accuracy and speed here, and the workers' memory on Dask as rows grow.

python benchmarks/transform.py --data /usr/share/datasets/fashion-mnist
python benchmarks/transform.py --data ... --rows 600000 --held-out 100000 --methods umap --dask-rows
"""

import argparse
import time
from pathlib import Path

import dask.array as da
import datasets
import numpy as np
from contenders import peak_megabytes
from distributed import Client, LocalCluster
from sklearn.neighbors import KNeighborsClassifier

from embedding_widget import TSNE, UMAP

METHODS = {"tsne": TSNE, "umap": UMAP}
WORKERS = 2
CHUNK_ROWS = 25_000


def local(model, fitted_labels: np.ndarray, held_out: np.ndarray, held_out_labels: np.ndarray) -> None:
    model.transform(held_out[:100])  # compiles
    began = time.perf_counter()
    placed = model.transform(held_out)
    seconds = time.perf_counter() - began
    voters = KNeighborsClassifier(10).fit(model.embedding_, fitted_labels)
    # A fitted row does not vote for itself.
    votes = [np.bincount(row).argmax() for row in fitted_labels[voters.kneighbors(return_distance=False)]]
    print(
        f"{type(model).__name__}: {len(held_out):,} rows in {seconds:.2f} s, accuracy "
        f"{voters.score(placed, held_out_labels):.3f} against {np.mean(votes == fitted_labels):.3f} for the fitted rows"
    )


def on_dask(model, like: np.ndarray, sizes: list[int]) -> None:
    """Each chunk is made on its worker and reduced there, as if it were read from storage and written back."""

    def rows_like(noise: np.ndarray) -> np.ndarray:
        return np.resize(like, noise.shape) + 0.05 * like.std() * noise.astype(np.float32)

    def place(rows: int) -> float:
        noise = da.random.default_rng(0).standard_normal((rows, like.shape[1]), chunks=(CHUNK_ROWS, -1))
        began = time.perf_counter()
        assert np.isfinite(model.transform(noise.map_blocks(rows_like, dtype=np.float32)).sum().compute())
        return time.perf_counter() - began

    options = {"n_workers": WORKERS, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        client.upload_file(str(Path(__file__).with_name("contenders.py")))
        place(2 * WORKERS * CHUNK_ROWS)
        for rows in sizes:
            speed, peak = rows / place(rows) / WORKERS, max(client.run(peak_megabytes).values())
            print(f"  Dask, {rows:>10,} rows: {speed:,.0f} rows a second a core, worker's peak {peak:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help=datasets.HELP)
    parser.add_argument("--rows", type=int, help="fitted and held out together")
    parser.add_argument("--methods", nargs="+", choices=list(METHODS), default=list(METHODS))
    parser.add_argument("--held-out", type=int, default=10_000, help="the last rows, which are placed and not fitted")
    parser.add_argument("--dask-rows", type=int, nargs="*", default=[200_000, 2_000_000])
    options = parser.parse_args()
    X, labels = datasets.load(options.data, options.rows, datasets.CACHE)
    cut = len(X) - options.held_out
    for method in options.methods:
        model = METHODS[method]().fit(X[:cut])
        local(model, labels[:cut], X[cut:], labels[cut:])
        if options.dask_rows:
            on_dask(model, X[cut:][:2000], options.dask_rows)


if __name__ == "__main__":
    main()
