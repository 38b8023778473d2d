"""Score how well a map keeps the data's local, global and class structure."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._data.arrays import as_array
from .._data.read import read_numbers
from .._methods.settings import Settings
from .._numeric.arrays import Doubles, Rows
from .._numeric.encoding import row_blocks
from .._numeric.matrix import Matrix
from ..errors import UserError
from .fidelity import map_neighbors
from .pairwise import PairwiseDistances

NEIGHBORS = 10
# Up to the first number of rows, the second number of them are scored, each against all rows.
QUERIES = ((5_000, 5_000), (200_000, 2_000), (np.inf, 1_000))
SPEARMAN_ROWS = 1_000
_QUERY_BLOCK, _ROW_BLOCK = 128, 2_048
# Distances that differ by less than this share of the terms they were summed from are tied.
_ROUND_OFF = 1e-13


def score(X: Any, Y: Any, labels: Any = None) -> dict[str, float]:
    """Score a map against its data, by Euclidean distance. For each score, 1 is best.

    Parameters
    ----------
    X : array, sparse matrix or numeric DataFrame of shape (n, d)
        The data that was mapped.
    Y : array of shape (n, 2)
        The map, by any tool. Rows of NaN, which are not on the map, are left out.
    labels : one class per row, optional

    Returns
    -------
    dict
        ``knn_recall``: the share of a row's 10 nearest neighbours that the map kept.
        ``trustworthiness``: lower, the further its 10 neighbours on the map are from it in the data.
        ``distance_spearman``: the rank correlation of distances in the data and on the map, among 1,000 rows.
        ``knn_accuracy``, with labels: the share of rows whose 10 neighbours on the map vote for their class.

        Past 5,000 rows, a fixed sample of rows is scored, each against all rows.
    """
    positions = as_array(Y, "Y").astype(np.float64)
    if positions.ndim != 2:
        raise UserError(f"Y must have the shape (n, 2), not {positions.shape}.")
    on_map = np.flatnonzero(np.isfinite(positions).all(axis=1))
    if labels is not None:
        labels = as_array(labels, "labels")
        if labels.shape not in ((len(positions),), (len(positions), 1)):
            raise UserError(f"labels has the shape {labels.shape}, but the map has {len(positions):,} rows.")
        labels = labels.ravel()[on_map]
    return score_map(read_numbers(X, len(positions), on_map), positions[on_map], Settings(), labels)


def score_map(matrix: Matrix, positions: NDArray[Any], settings: Settings, labels: Any = None) -> dict[str, float]:
    """Return the same scores, under the metric and standardization of `settings`."""
    n = len(positions)
    # Trustworthiness is defined for k below n / 2.
    k = min(NEIGHBORS, (n - 1) // 2)
    count = min(n, next(count for most_rows, count in QUERIES if n <= most_rows))
    queries = np.random.default_rng(0).choice(n, count, replace=False)
    on_map = map_neighbors(positions, queries, k)
    pairs = PairwiseDistances(matrix, settings.metric, settings.standardize)
    ranks = _ranks_in_data(pairs, n, queries, on_map)
    scores = {
        "knn_recall": float(np.mean(ranks <= k)),
        "trustworthiness": float(1 - 2 * np.maximum(ranks - k, 0).mean() / (2 * n - 3 * k - 1)),
        "distance_spearman": _distance_spearman(pairs, positions, queries[:SPEARMAN_ROWS]),
    }
    if labels is not None:
        scores["knn_accuracy"] = _vote_accuracy(labels, queries, on_map)
    return scores


def _ranks_in_data(pairs: PairwiseDistances, n: int, queries: Rows, others: Rows) -> Doubles:
    """Return the rank of `others[i, j]` by distance from `queries[i]`. The nearest is 1; ties share the best rank."""
    from .rank_kernel import count_below

    parts = row_blocks(len(queries), 1, _QUERY_BLOCK)
    asking = [pairs.block(queries[part]) for part in parts]
    limits = np.empty(others.shape)
    for part, ours in zip(parts, asking, strict=True):
        lines = np.arange(len(ours.rows))
        gaps = pairs.between(ours, pairs.block(others[part].ravel())).reshape(len(lines), len(lines), -1)[lines, lines]
        limits[part] = gaps * (1 - _ROUND_OFF) - _ROUND_OFF * ours.squared_lengths[:, None]

    closer = np.zeros(others.shape, np.int64)
    for span in row_blocks(n, 1, _ROW_BLOCK):
        theirs = pairs.block(np.arange(span.start, span.stop))
        for part, ours in zip(parts, asking, strict=True):
            gaps = np.ascontiguousarray(pairs.between(ours, theirs))
            own = np.flatnonzero((ours.rows >= span.start) & (ours.rows < span.stop))
            gaps[own, ours.rows[own] - span.start] = np.inf
            count_below(gaps, limits[part], closer[part])
    # A row with no edge in a given graph ranks somewhere behind those that have one, so it gets the middle rank.
    return np.where(np.isinf(limits), (closer + n) / 2, closer + 1)


def _distance_spearman(pairs: PairwiseDistances, positions: NDArray[Any], rows: Rows) -> float:
    from scipy.spatial.distance import pdist
    from scipy.stats import spearmanr

    block = pairs.block(rows)
    in_data, on_map = pairs.between(block, block)[np.triu_indices(len(rows), 1)], pdist(positions[rows])
    if (in_data == in_data[0]).all() or (on_map == on_map[0]).all():
        return np.nan
    return float(spearmanr(in_data, on_map)[0])


def _vote_accuracy(labels: NDArray[Any], queries: Rows, neighbors: Rows) -> float:
    """A tied vote goes to the first class, as in scikit-learn. A row with no label neither votes nor counts."""
    codes = pd.factorize(labels, sort=True)[0]
    right = [
        np.bincount(votes[votes >= 0] + 1, minlength=1).argmax() == own + 1
        for own, votes in zip(codes[queries], codes[neighbors], strict=True)
        if own >= 0
    ]
    return float(np.mean(right)) if right else np.nan
