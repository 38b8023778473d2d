"""Clusters, their tree, their names and their separation: how right they are, and seconds of CPU on one thread."""

import random
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from embedding_widget._analysis.clusters import cluster_graph, find_clusters, separations
from embedding_widget._methods.dataset import Dataset
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.matrix import Matrix
from embedding_widget._numeric.work import finish

SETTINGS = Settings(n_jobs=1)
RESOLUTIONS = (0.3, 1, 3)
SEEDS = range(5)


def timed(call: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    start = time.process_time()
    return call(*arguments, **options), time.process_time() - start


def graph_of(X: np.ndarray) -> Any:
    return finish(cluster_graph(Dataset(Matrix.from_array(X)), SETTINGS))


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


def labelled_tables(data: Path) -> Iterator[tuple[str, Any, Any]]:
    """The rule that joins clusters was chosen on the first four, and only checked on the others."""
    import anndata
    from sklearn.datasets import load_digits

    from embedding_widget._data.read import read_table

    def table(name: str, label: str) -> tuple[Any, Any]:
        frame = pd.read_csv(data / name)
        return read_table(frame, color=label), frame[label]

    def cells(name: str, label: str, **options: Any) -> tuple[Any, Any]:
        cells = anndata.read_h5ad(data / name)
        return read_table(cells, **options), cells.obs[label]

    def array(spec: str) -> tuple[Any, Any]:
        _, X, y = datasets.load_reduced(str(data / spec))
        return read_table(X), y

    def texts(name: str, label: str) -> tuple[Any, Any]:
        frame = pd.read_parquet(data / f"{name}.parquet")
        kept = ((frame["split"] == "test") & (frame[label] != "oos")).to_numpy()
        return read_table(np.load(data / f"{name}.npy")[kept]), frame[label][kept]

    yield "customers", *table("customers.csv", "segment")
    yield "zeisel", *cells("zeisel.h5ad", "cell_type")
    yield "MNIST, 10,000 × 50", *array("mnist.npz:10000:50")
    yield "CLINC's test texts, by domain", *texts("clinc150", "domain")
    yield "CLINC's test texts, by intent", *texts("clinc150", "intent")
    yield "banking77's test texts", *texts("banking77", "category")
    yield "Fashion-50, 10,000", *array("fashion50.npz:10000")
    yield "COIL-20", *array("coil20.npz")
    yield "digits", read_table(load_digits().data), load_digits().target
    yield "pbmc68k", *cells("pbmc68k_reduced.h5ad", "bulk_labels")
    yield "pbmc_3chem, batches taken out", *cells("pbmc_3chem.h5ad", "cell_type", batch="batch")
    yield "penguins", *table("penguins.csv", "species")


def tree(data: Path) -> Iterator[dict]:
    """The ARI with the true classes. clinc150.npy and banking77.npy hold the texts' all-MiniLM-L6-v2 vectors."""
    from sklearn.cluster import KMeans

    from embedding_widget._analysis.clusters import ClusterTree, broad_clusters

    for name, table, labels in labelled_tables(data):
        graph, truth = finish(cluster_graph(Dataset(table.matrix), SETTINGS)), pd.factorize(labels)[0][table.usable]
        count, codes = int(truth.max()) + 1, finish(find_clusters(graph, 1, 0))
        cuts = [adjusted_rand_score(truth, finish(ClusterTree(graph, seed).cut(count))) for seed in SEEDS]
        broad = finish(broad_clusters(graph, codes))[codes]
        peer = KMeans(count, n_init=3, random_state=0).fit_predict(graph.points.block(slice(None)))
        yield {
            "Data": name,
            "Classes": count,
            "`n_clusters`": round(cuts[0], 3),
            "Over five seeds": f"{min(cuts):.2f} to {max(cuts):.2f}",
            "k-means": round(adjusted_rand_score(truth, peer), 2),
            "Resolution 1 (clusters)": f"{adjusted_rand_score(truth, codes):.2f} ({codes.max() + 1})",
            "Broad (clusters)": f"{adjusted_rand_score(truth, broad):.2f} ({broad.max() + 1})",
        }


def speed(data: Path) -> Iterator[dict]:
    """Leiden on Fashion-50, beside igraph's."""
    X, _ = datasets.load(data / "fashion50.npz")
    finish(find_clusters(graph_of(X[:500]), 1, 0))  # compiles
    graph, searching = timed(graph_of, X)
    for resolution in RESOLUTIONS:
        codes, seconds = timed(finish, find_clusters(graph, resolution, 0))
        groups, peer_seconds = igraph_leiden(graph.weights, resolution)
        yield {
            "Resolution": resolution,
            "Neighbours, once": round(searching, 2),
            "Clusters": round(seconds, 2),
            "Separation": round(timed(finish, separations(graph, codes))[1], 2),
            "Modularity": round(modularity(graph.weights, codes[graph.row_of_node], resolution), 4),
            "igraph's clusters": round(peer_seconds, 2),
            "igraph's modularity": round(modularity(graph.weights, groups, resolution), 4),
        }


def separation(data: Path) -> Iterator[dict]:
    """How many clusters count as separate, in pure noise and among Gaussians five deviations apart."""
    from embedding_widget._analysis.clusters import ClusterTree

    def row(name: str, clusterings: list[tuple[Any, np.ndarray]]) -> dict:
        found = np.concatenate([finish(separations(graph, codes))[1] for graph, codes in clusterings])
        return {"Data": name, "Clusters": len(found), "Separate": int(found.sum())}

    rng, widths = np.random.default_rng(0), (2, 3, 5, 10, 20, 50)
    for n in (500, 2_000, 10_000):
        graphs = [graph_of(draw(size=(n, width))) for width in widths for draw in (rng.normal, rng.uniform)]
        found = [(graph, finish(find_clusters(graph, each, 0))) for graph in graphs for each in RESOLUTIONS]
        yield row(f"noise, {n:,} rows, by resolution", found)
        trees = {graph: ClusterTree(graph, 0) for graph in graphs}
        cuts = [(graph, finish(trees[graph].cut(count))) for graph in graphs for count in (2, 5, 10)]
        yield row(f"noise, {n:,} rows, cut into 2, 5 and 10", cuts)
    for size in (50, 100, 1_000):
        labels, cuts = np.repeat(np.arange(5), size), []
        for width in widths:
            centres = np.eye(5, width) * 5 / 2**0.5 if width >= 5 else np.outer(np.arange(5) * 5, np.eye(width)[0])
            graph = graph_of(centres[labels] + rng.normal(size=(len(labels), width)))
            cuts.append((graph, finish(ClusterTree(graph, 0).cut(5))))
        yield row(f"five Gaussians of {size:,} rows, cut into 5", cuts)


def novelty(data: Path) -> Iterator[dict]:
    """How well novelty tells five unseen intents of banking77 from the mapped ones."""
    from embedding_widget._analysis.placing import place_rows

    X, y = np.load(data / "banking77.npy"), pd.factorize(pd.read_parquet(data / "banking77.parquet")["category"])[0]
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        unseen = np.isin(y, rng.choice(y.max() + 1, 5, replace=False))
        new = unseen | (rng.random(len(y)) < 0.1)
        placed = finish(place_rows(Dataset(Matrix.from_array(X[~new])), SETTINGS, X[~new, :2], X[new]))
        yield {"Seed": seed, "AUC": round(roc_auc_score(unseen[new], placed.novelty), 3)}


TABLES = {"cluster-tree": tree, "cluster-speed": speed, "cluster-separation": separation, "novelty": novelty}
