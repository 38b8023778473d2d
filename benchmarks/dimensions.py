"""Maps of more than two dimensions, beside umap-learn's and scikit-learn's.

python benchmarks/dimensions.py umap tsne --data /usr/share/datasets/fashion-mnist --vectors banking77.npz

umap, tsne   time one fit of each contender, after it has compiled
clusters     score three fits of each: recall, and HDBSCAN's agreement with the labels

The peers take minutes, so their maps and times are kept in output/cache. Delete it to measure them again.
"""

import argparse
import time
import warnings
from pathlib import Path

import datasets
import numpy as np
from joblib import Memory
from quality import Yardstick
from scipy.spatial.distance import cdist
from sklearn import manifold
from sklearn.cluster import HDBSCAN
from sklearn.manifold._t_sne import _joint_probabilities_nn
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

from embedding_widget import TSNE, UMAP

US = "embedding-widget"
UMAP_PEERS = {"umap-learn": {}, "umap-learn, new layout": {"compatibility_layout": False}}
RUNS = 3
CLUSTERED_ROWS = 15_000  # HDBSCAN takes quadratic time in many dimensions, so it gets a fixed sample of the map
cached = Memory(datasets.CACHE, verbose=0).cache
_warm = set()


def timed(estimator, X):
    began = time.perf_counter()
    return estimator.fit_transform(X), time.perf_counter() - began


def recall(X, Y, labels, metric):
    return Yardstick(X, labels, metric, datasets.CACHE).scores(Y)["recall"]


def agreement(Y, labels):
    """The adjusted Rand index of HDBSCAN's clusters, the smallest of which may be a tenth of a mean class."""
    rows = np.random.default_rng(0).permutation(len(Y))[:CLUSTERED_ROWS]
    smallest = len(rows) // (10 * len(np.unique(labels)))
    found = HDBSCAN(min_cluster_size=smallest, min_samples=15, copy=True).fit_predict(Y[rows])
    return adjusted_rand_score(labels[rows], found)


@cached
def scores(X, Y, labels, metric):
    return recall(X, Y, labels, metric), agreement(Y, labels)


@cached
def kl_divergence(X, Y):
    """Of a 3-D map, with scikit-learn's P, its two degrees of freedom, and the exact Z."""
    distances = NearestNeighbors(n_neighbors=91).fit(X).kneighbors_graph(mode="distance")
    P = _joint_probabilities_nn(distances.power(2), 30, 0).tocoo()
    z = sum(((1 + cdist(part, Y, "sqeuclidean") / 2) ** -1.5).sum() for part in np.array_split(Y, 50)) - len(Y)
    q = (1 + np.square(Y[P.row] - Y[P.col]).sum(axis=1) / 2) ** -1.5 / z
    return (P.data * np.log(np.maximum(P.data, 1e-30) / q)).sum()


def umap_of(who, metric, dimensions, seed=0, **options):
    """With BERTopic's min_dist. umap-learn draws its own seed, since a given one would hold it to a single thread."""
    options |= {"n_components": dimensions, "metric": metric, "min_dist": 0.0}
    if who == US:
        return UMAP(random_state=seed, **options)
    import umap

    return umap.UMAP(**UMAP_PEERS[who], **options)


def warm_up(who, X, metric):
    """Once in a process. The new layout has kernels that only a whole fit of many rows reaches."""
    if (who, metric) not in _warm:
        umap_of(who, metric, 5).fit(X[:5000] if who == "umap-learn" else X)
        _warm.add((who, metric))


@cached
def peer_umap(who, X, metric, dimensions, run):
    warm_up(who, X, metric)
    return timed(umap_of(who, metric, dimensions), X)


@cached
def peer_tsne(X):
    return timed(manifold.TSNE(3, random_state=0, n_jobs=-1), X)


def time_umap(title, X, metric, dimensions):
    umap_of(US, metric, dimensions, n_epochs=2).fit(X)
    _, ours = timed(umap_of(US, metric, dimensions), X)
    print(f"{title}, {US}: {ours:.2f} s", flush=True)
    for who in UMAP_PEERS:
        _, seconds = peer_umap(who, X, metric, dimensions, 0)
        print(f"{title}, {who}: {seconds:.2f} s, {seconds / ours:.1f} times ours", flush=True)


def score_umap(title, X, labels, metric, dimensions):
    for who in (US, *UMAP_PEERS):
        maps = [
            umap_of(US, metric, dimensions, run).fit_transform(X)
            if who == US
            else peer_umap(who, X, metric, dimensions, run)[0]
            for run in range(RUNS)
        ]
        recalls, indices = np.transpose([scores(X, Y, labels, metric) for Y in maps])
        print(f"{title}, {who}: recall {recalls.mean():.3f}, ARI {indices.mean():.3f} {indices.round(3)}", flush=True)


def time_tsne(X, labels):
    TSNE(3, max_iter=2).fit(X)
    fits = {US: timed(TSNE(3), X), "scikit-learn": peer_tsne(X)}
    for who, (Y, seconds) in fits.items():
        quality = f"KL {kl_divergence(X, Y):.3f}, recall {recall(X, Y, labels, 'euclidean'):.3f}"
        print(f"t-SNE to 3, {who}: {seconds:.2f} s, {seconds / fits[US][1]:.1f} times ours, {quality}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=["umap", "tsne", "clusters"])
    parser.add_argument("--data", type=Path, help=datasets.HELP)
    parser.add_argument("--vectors", type=Path, help="text vectors in such a file, which are compared by cosine")
    parser.add_argument("--dimensions", type=int, nargs="+", default=[5, 50], help="of UMAP")
    parser.add_argument("--tsne-rows", type=int, default=10_000)
    options = parser.parse_args()
    if options.data is None and ("tsne" in options.parts or options.vectors is None):
        parser.error("give --data; umap and clusters also take --vectors")
    warnings.simplefilter("ignore")
    for path, metric in ((options.data, "euclidean"), (options.vectors, "cosine")):
        if path is None:
            continue
        X, labels = datasets.load(path, None, datasets.CACHE)
        for dimensions in options.dimensions:
            if "umap" in options.parts:
                time_umap(f"{path.stem} to {dimensions}", X, metric, dimensions)
            if "clusters" in options.parts:
                score_umap(f"{path.stem} to {dimensions}", X, labels, metric, dimensions)
    if "tsne" in options.parts:
        time_tsne(*datasets.load(options.data, options.tsne_rows, datasets.CACHE))


if __name__ == "__main__":
    main()
