"""Scores for a map, made with none of the package's own code, so that every contender meets the same yardstick."""

import numba
import numpy as np
from arrays import cached
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn.manifold._t_sne import _joint_probabilities_nn
from sklearn.neighbors import NearestNeighbors

K = 10
QUERIES = 2000
VOTERS = 100_000  # With 2,000, two equally good maps can differ by 0.01 in accuracy.
PERPLEXITY = 30
MOST_ROWS_FOR_KL = 100_000  # it takes an exact search and a sum over all pairs


def _nearest(points: np.ndarray, queries: np.ndarray) -> np.ndarray:
    found = NearestNeighbors(n_neighbors=K + 1).fit(points).kneighbors(points[queries])[1]
    return np.array([row[row != query][:K] for query, row in zip(queries, found, strict=True)])


def _joint_probabilities(X: np.ndarray):
    graph = NearestNeighbors(n_neighbors=3 * PERPLEXITY).fit(X).kneighbors_graph(mode="distance")
    graph.data = (graph.data / graph.data.mean()) ** 2
    return _joint_probabilities_nn(graph, PERPLEXITY, 0).tocoo()


@numba.njit(fastmath=True, error_model="numpy")
def _normalizer(xs: np.ndarray, ys: np.ndarray) -> float:
    z = 0.0
    for i in range(len(xs)):
        row = np.float32(0)
        for j in range(i):
            row += np.float32(1) / (np.float32(1) + (xs[i] - xs[j]) ** 2 + (ys[i] - ys[j]) ** 2)
        z += 2.0 * row
    return z


class Yardstick:
    """For one data set. Its exact searches are cached."""

    def __init__(self, X: np.ndarray, labels: np.ndarray) -> None:
        self._X, self._labels = X, labels
        self._queries = np.random.default_rng(0).choice(len(X), min(QUERIES, len(X)), replace=False)
        self._true = cached(_nearest)(X, self._queries)

    def scores(self, Y: np.ndarray) -> dict[str, float]:
        """Recall of the 10 nearest, accuracy of their vote, and rank correlation of the distances among 1,000 rows."""
        found, sample = _nearest(Y, self._queries), self._queries[: QUERIES // 2]
        voters = np.random.default_rng(0).choice(len(Y), min(VOTERS, len(Y)), replace=False)
        votes = np.array([np.bincount(row).argmax() for row in self._labels[_nearest(Y, voters)]])
        return {
            "Recall": float((found[:, :, None] == self._true[:, None, :]).any(axis=2).mean()),
            "Accuracy": float(np.mean(votes == self._labels[voters])),
            "Rank": float(spearmanr(pdist(self._X[sample]), pdist(Y[sample]))[0]),
        }

    def torn(self, Y: np.ndarray) -> float:
        """The share of true neighbours that lie over five times as far away as the row's tenth nearest on the map."""
        rows = np.random.default_rng(0).choice(len(Y), min(5 * QUERIES, len(Y)), replace=False)
        true = cached(_nearest)(self._X, rows)
        reach = np.linalg.norm(Y[_nearest(Y, rows)[:, -1]] - Y[rows], axis=1)
        return float((np.linalg.norm(Y[true] - Y[rows, None], axis=2) > 5 * reach[:, None]).mean())

    def kl(self, Y: np.ndarray) -> float | None:
        """KL(P‖Q) for scikit-learn's P on the exact neighbours, and the exact Z."""
        if len(Y) > MOST_ROWS_FOR_KL:
            return None
        P = cached(_joint_probabilities)(self._X)
        squared = ((Y[P.row] - Y[P.col]) ** 2).sum(axis=1, dtype=np.float64)
        z = _normalizer(*np.ascontiguousarray(Y.T, np.float32))
        return float(np.sum(P.data * np.log(np.maximum(P.data, 1e-300) * (1 + squared) * z)))
