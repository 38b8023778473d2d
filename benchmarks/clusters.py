"""Clusters, their separation, audits and new rows: seconds of CPU on one thread, and how right they are.

python benchmarks/clusters.py speed --data fashion50.npz [--rows 1000000] [--no-peer]
python benchmarks/clusters.py separation
python benchmarks/clusters.py audit novelty --data banking77.npz --metric cosine
"""

import argparse
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import datasets
import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from embedding_widget._analysis.audit import audit, doubtful
from embedding_widget._analysis.clusters import cluster_graph, find_clusters, separations
from embedding_widget._analysis.placing import place_rows
from embedding_widget._methods.dataset import Dataset
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.matrix import Matrix
from embedding_widget._numeric.work import finish


def timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    return call(*arguments, **options), time.process_time() - start


def graph_of(X: np.ndarray, settings: Settings) -> Any:
    return finish(cluster_graph(Dataset(Matrix.from_array(X)), settings))


def modularity(weights: Any, groups: np.ndarray, resolution: float) -> float:
    edges, total = weights.tocoo(), weights.data.sum(dtype=np.float64)
    inside = edges.data[groups[edges.row] == groups[edges.col]].sum(dtype=np.float64)
    return inside / total - resolution * np.square(np.bincount(groups[edges.row], edges.data) / total).sum()


def igraph_leiden(weights: Any, resolution: float) -> tuple[np.ndarray, float]:
    """With its default of two iterations. Building its graph is not timed."""
    import igraph

    random.seed(0)
    edges = sparse.triu(weights).tocoo()
    peer = igraph.Graph(weights.shape[0], np.column_stack([edges.row, edges.col]).tolist())
    found, seconds = timed(peer.community_leiden, "modularity", edges.data.tolist(), resolution=resolution)
    return np.array(found.membership), seconds


def speed(options: argparse.Namespace, settings: Settings) -> None:
    X, _ = datasets.load(options.data, options.rows, datasets.CACHE)
    finish(find_clusters(graph_of(X[:500], settings), 1, 0))  # compiles
    graph, seconds = timed(graph_of, X, settings)
    print(f"{len(X):,} rows: search and graph {seconds:.2f} s")
    for resolution in options.resolutions:
        codes, seconds = timed(finish, find_clusters(graph, resolution, 0))
        _, checking = timed(finish, separations(graph, codes))
        line = f"resolution {resolution}: {codes.max() + 1} clusters in {seconds:.2f} s, separation {checking:.2f} s, "
        line += f"modularity {modularity(graph.weights, codes[graph.row_of_node], resolution):.4f}"
        if options.peer:
            groups, seconds = igraph_leiden(graph.weights, resolution)
            line += f"; igraph {modularity(graph.weights, groups, resolution):.4f} in {seconds:.2f} s"
        print(line)


def separation(options: argparse.Namespace, settings: Settings) -> None:
    rng, widths = np.random.default_rng(0), (2, 3, 5, 10, 20, 50)
    for n in (500, 2_000, 10_000):
        graphs = [graph_of(draw(size=(n, width)), settings) for width in widths for draw in (rng.normal, rng.uniform)]
        for resolution in options.resolutions:
            found = [finish(separations(graph, finish(find_clusters(graph, resolution, 0))))[1] for graph in graphs]
            print(f"noise, {n:,} rows, resolution {resolution}: {sum(map(sum, found))} of {sum(map(len, found))}")
    for size in (50, 100, 1_000):
        labels, found = np.repeat(np.arange(5), size), []
        for width in widths:
            centres = np.eye(5, width) * 5 / 2**0.5 if width >= 5 else np.outer(np.arange(5) * 5, np.eye(width)[0])
            graph = graph_of(centres[labels] + rng.normal(size=(len(labels), width)), settings)
            tried = [finish(find_clusters(graph, resolution, 0)) for resolution in (0.05, 0.1, 0.3, 0.6, 1)]
            closest = max(tried, key=lambda codes: adjusted_rand_score(labels, codes))
            found += list(finish(separations(graph, closest))[1])
        print(f"Gaussians of {size:,} rows, at the resolution that finds them: {sum(found)} of {len(found)} separate")


def audits(options: argparse.Namespace, settings: Settings) -> None:
    X, y = datasets.load(options.data, options.rows)
    rng = np.random.default_rng(0)
    swapped = rng.random(len(y)) < 0.02
    labels = np.where(swapped, (y + rng.integers(1, y.max() + 1, len(y))) % (y.max() + 1), y)
    suggested, disagreement = finish(audit(Dataset(Matrix.from_array(X)), settings, labels))
    flagged = doubtful(disagreement)
    print(
        f"audit, 2 % swapped: AUC {roc_auc_score(swapped, disagreement):.3f}, suggestion right for "
        f"{np.mean(suggested[swapped] == y[swapped]):.0%}; {flagged.mean():.1%} of rows are doubtful, "
        f"among them {flagged[swapped].mean():.0%} of the swapped"
    )


def novelty(options: argparse.Namespace, settings: Settings) -> None:
    X, y = datasets.load(options.data, options.rows)
    for seed in range(5):
        rng = np.random.default_rng(seed)
        unseen = np.isin(y, rng.choice(y.max() + 1, 5, replace=False))
        new = unseen | (rng.random(len(y)) < 0.1)
        placed = finish(place_rows(Dataset(Matrix.from_array(X[~new])), settings, X[~new, :2], X[new]))
        print(f"novelty, five unseen classes, seed {seed}: AUC {roc_auc_score(unseen[new], placed.novelty):.3f}")


PARTS = {"speed": speed, "separation": separation, "audit": audits, "novelty": novelty}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--data", type=Path, help=datasets.HELP)
    parser.add_argument("--rows", type=int)
    parser.add_argument("--metric", default="euclidean")
    parser.add_argument("--resolutions", type=float, nargs="+", default=[0.3, 1, 3])
    parser.add_argument("--peer", action=argparse.BooleanOptionalAction, default=True, help="compare with igraph")
    options = parser.parse_args()
    if options.data is None and options.parts != ["separation"]:
        parser.error("every part but separation needs --data")
    for part in options.parts:
        PARTS[part](options, Settings(metric=options.metric, n_jobs=1))


if __name__ == "__main__":
    main()
