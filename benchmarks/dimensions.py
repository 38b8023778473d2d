"""Maps of more than two dimensions against umap-learn and scikit-learn, and new rows on a large model.

python benchmarks/dimensions.py umap tsne --data /usr/share/datasets/fashion-mnist --vectors banking77.npz

umap, tsne   time one fit by us and one by the peer, after both have compiled
clusters     HDBSCAN's agreement with the labels over three seeds; needs no quiet machine, and keeps the peer's maps
transform    time new rows on a fitted model; for another release, put its src/ on PYTHONPATH
"""

import argparse
import time
import warnings
from pathlib import Path

import datasets
import numpy as np
from joblib import Memory
from sklearn import manifold
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from embedding_widget import TSNE, UMAP

SEEDS = (0, 1, 2)
CLUSTERED_ROWS = 15_000  # HDBSCAN takes quadratic time in many dimensions, so it gets a fixed sample of the map
WARM_UP_ROWS = 5000  # enough for the approximate search, and so for every kernel
cached = Memory(datasets.CACHE, verbose=0).cache


def timed(fit, *arguments):
    """The result, its seconds, and its seconds of CPU."""
    began, cpu = time.perf_counter(), time.process_time()
    return fit(*arguments), time.perf_counter() - began, time.process_time() - cpu


def recall(X, Y, metric):
    """The share of a row's 10 nearest rows that are its 10 nearest on the map, for a fixed sample."""
    queries = np.random.default_rng(0).choice(len(X), min(2000, len(X)), replace=False)

    def nearest(points, metric):
        index = NearestNeighbors(n_neighbors=11, metric=metric, algorithm="brute").fit(points)
        found = index.kneighbors(points[queries], return_distance=False)
        return [set(row[row != query][:10]) for query, row in zip(queries, found, strict=True)]

    return np.mean([len(a & b) / 10 for a, b in zip(nearest(X, metric), nearest(Y, "euclidean"), strict=True)])


def agreement(Y, labels):
    """The adjusted Rand index of HDBSCAN's clusters, the smallest of which may be a tenth of a mean class."""
    rows = np.random.default_rng(0).permutation(len(Y))[:CLUSTERED_ROWS]
    smallest = len(rows) // (10 * len(np.unique(labels)))
    found = HDBSCAN(min_cluster_size=smallest, min_samples=15, copy=True).fit_predict(Y[rows])
    return adjusted_rand_score(labels[rows], found)


def kl_divergence(X, Y):
    """Of a 3-D map, with scikit-learn's P, its two degrees of freedom, and the exact Z."""
    from scipy.spatial.distance import cdist
    from sklearn.manifold._t_sne import _joint_probabilities_nn

    distances = NearestNeighbors(n_neighbors=91).fit(X).kneighbors_graph(mode="distance")
    P = _joint_probabilities_nn(distances.power(2), 30, 0).tocoo()
    z = sum(((1 + cdist(part, Y, "sqeuclidean") / 2) ** -1.5).sum() for part in np.array_split(Y, 50)) - len(Y)
    q = (1 + np.square(Y[P.row] - Y[P.col]).sum(axis=1) / 2) ** -1.5 / z
    return (P.data * np.log(np.maximum(P.data, 1e-30) / q)).sum()


def race(title, contenders, X, quality):
    results = [(name, *timed(estimator.fit_transform, X)) for name, estimator in contenders.items()]
    for name, Y, seconds, cpu in results:
        print(f"{title}, {name}: {seconds:.2f} s ({cpu:.1f} s of CPU), {quality(Y)}", flush=True)
    print(f"{title}: {results[1][2] / results[0][2]:.1f} times as fast", flush=True)


def time_umap(name, X, metric, dimensions):
    import umap

    def contenders(**options):
        # No seed for umap-learn: with one, it keeps to a single thread.
        options |= {"metric": metric, "min_dist": 0.0}
        return {"ours": UMAP(**options), "umap-learn": umap.UMAP(**options)}

    contenders(n_components=5, n_epochs=20)["umap-learn"].fit(X[:WARM_UP_ROWS])
    for count in dimensions:
        contenders(n_components=count, n_epochs=20)["ours"].fit(X)
        race(f"{name} to {count}", contenders(n_components=count), X, lambda Y: f"recall {recall(X, Y, metric):.3f}")


def time_tsne(X, peer_iterations):
    TSNE(3, max_iter=10).fit(X)
    contenders = {
        "ours": TSNE(3),
        "scikit-learn": manifold.TSNE(3, max_iter=peer_iterations, random_state=0, n_jobs=-1),
    }
    race(f"t-SNE of {len(X):,} rows to 3", contenders, X, lambda Y: f"KL {kl_divergence(X, Y):.3f}")


@cached
def peer_neighbors(X, metric):
    distances, indices = NearestNeighbors(n_neighbors=15, metric=metric, algorithm="brute").fit(X).kneighbors(X)
    return indices, distances


@cached
def peer_map(X, metric, dimensions, seed):
    """umap-learn's map and its seconds of CPU, given the exact neighbours, which the seeds share."""
    import umap

    neighbors = peer_neighbors(X, metric)
    options = {"n_components": dimensions, "metric": metric, "min_dist": 0.0, "random_state": seed}
    Y, _, cpu = timed(umap.UMAP(**options, precomputed_knn=neighbors).fit_transform, X)
    return Y, cpu


@cached
def scores(X, Y, labels, metric):
    return recall(X, Y, metric), agreement(Y, labels)


def compare_clusters(name, X, labels, metric, dimensions):
    for count in dimensions:
        ours = [UMAP(n_components=count, metric=metric, min_dist=0.0, random_state=seed) for seed in SEEDS]
        maps = {
            "ours": [each.fit_transform(X) for each in ours],
            "umap-learn": [peer_map(X, metric, count, seed)[0] for seed in SEEDS],
        }
        for who, seeded in maps.items():
            recalls, indices = np.transpose([scores(X, Y, labels, metric) for Y in seeded])
            summary = f"recall {recalls.mean():.3f}, ARI {indices.mean():.3f} {indices.round(3)}"
            print(f"{name} to {count}, {who}: {summary}", flush=True)


def time_transform(path, fitted, new):
    X, labels = datasets.load(path, fitted + new, datasets.CACHE)
    model = UMAP().fit(X[:fitted])
    model.transform(X[-100:])  # compiles
    placed, seconds, cpu = timed(model.transform, X[fitted:])
    accuracy = KNeighborsClassifier(10).fit(model.embedding_, labels[:fitted]).score(placed, labels[fitted:])
    print(f"{new:,} rows on {fitted:,}: {seconds:.2f} s ({cpu:.1f} s of CPU), accuracy {accuracy:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=["umap", "tsne", "clusters", "transform"])
    parser.add_argument("--data", type=Path, help=datasets.HELP)
    parser.add_argument("--vectors", type=Path, help="text vectors in such a file, which are compared by cosine")
    parser.add_argument("--dimensions", type=int, nargs="+", default=[5, 50])
    parser.add_argument("--tsne-rows", type=int, default=10_000)
    parser.add_argument("--peer-iterations", type=int, default=1000, help="of t-SNE; fewer give a quick lower bound")
    parser.add_argument("--fitted-rows", type=int, default=500_000)
    parser.add_argument("--new-rows", type=int, default=100_000)
    options = parser.parse_args()
    if options.data is None and {"tsne", "transform"} & {*options.parts}:
        parser.error("tsne and transform need --data")
    warnings.simplefilter("ignore")
    for path, metric in ((options.data, "euclidean"), (options.vectors, "cosine")):
        if path is None:
            continue
        X, labels = datasets.load(path, None, datasets.CACHE)
        if "umap" in options.parts:
            time_umap(path.stem, X, metric, options.dimensions)
        if "clusters" in options.parts:
            compare_clusters(path.stem, X, labels, metric, options.dimensions)
    if "tsne" in options.parts:
        time_tsne(datasets.load(options.data, options.tsne_rows, datasets.CACHE)[0], options.peer_iterations)
    if "transform" in options.parts:
        time_transform(options.data, options.fitted_rows, options.new_rows)


if __name__ == "__main__":
    main()
