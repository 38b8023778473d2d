"""How well clusters match the true classes, and how seldom those of pure noise count as separate."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import arrays
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from embedding_widget._analysis.clusters import cluster_graph, find_clusters, separations
from embedding_widget._methods.dataset import Dataset
from embedding_widget._methods.settings import Settings
from embedding_widget._numeric.matrix import Matrix
from embedding_widget._numeric.work import finish

SETTINGS = Settings(n_jobs=1)
RESOLUTIONS = (0.3, 1, 3)
SEEDS = range(5)


def graph_of(X: np.ndarray) -> Any:
    return finish(cluster_graph(Dataset(Matrix.from_array(X)), SETTINGS))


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

    def array(name: str, rows: int | None = None) -> tuple[Any, Any]:
        X, y = arrays.load(data, name, rows)
        return read_table(X), y

    def texts(name: str, label: str) -> tuple[Any, Any]:
        frame, vectors = arrays.texts_and_vectors(data, name)
        kept = ((frame["split"] == "test") & (frame[label] != "oos")).to_numpy()
        return read_table(vectors[kept]), frame[label][kept]

    yield "customers", *table("customers.csv", "segment")
    yield "zeisel", *cells("zeisel.h5ad", "cell_type")
    yield "MNIST-50", *array("MNIST-50")
    yield "CLINC's test texts, by domain", *texts("clinc150", "domain")
    yield "CLINC's test texts, by intent", *texts("clinc150", "intent")
    yield "banking77's test texts", *texts("banking77", "category")
    yield "Fashion-50, 10,000", *array("Fashion-50", 10_000)
    yield "COIL-20", *array("COIL-20")
    yield "digits", read_table(load_digits().data), load_digits().target
    yield "pbmc68k", *cells("pbmc68k_reduced.h5ad", "bulk_labels")
    yield "pbmc_3chem, batches taken out", *cells("pbmc_3chem.h5ad", "cell_type", batch="batch")
    yield "penguins", *table("penguins.csv", "species")


def tree(data: Path) -> Iterator[dict]:
    """The ARI with the true classes."""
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
            "Default (clusters)": f"{adjusted_rand_score(truth, codes):.2f} ({codes.max() + 1})",
            "Broad (clusters)": f"{adjusted_rand_score(truth, broad):.2f} ({broad.max() + 1})",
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


TABLES = {"cluster-tree": tree, "separation": separation}
