"""Tell whether a cluster is real, by how far the density falls between it and its nearest clusters.

Looking for a valley on the line between two clusters is the idea of ISO-SPLIT (Magland and Barnett).
"""

from functools import cache, lru_cache
from typing import Any

import numpy as np

from ..._numeric.arrays import Doubles, Mask, Rows
from ..._numeric.encoding import row_blocks, sample_rows
from ..._numeric.precomputed import is_sparse
from ..._numeric.work import Progress, Work
from .centres import Sample, cluster_sample, squared_distances
from .neighbor_graph import NEIGHBORS, ClusterGraph

# About 1 in 100 clusters of pure noise passes, and Gaussians of 50 rows, five deviations apart, do.
SEPARATE_FROM = 0.2
_LABEL = "Checking clusters"
_ADJACENT_CLUSTERS = 3
_NEARBY_ROWS = 60
# The density is smoothed over this share of the gap between two clusters, and read at these stops along it.
_BANDWIDTH = 1 / 10
_STOPS = np.linspace(0, 1, 21)
_CHANCE = 1.0  # Densities are moved towards each other by this many standard errors.


def separations(graph: ClusterGraph, codes: Rows) -> Work[tuple[Doubles, Mask]]:
    """Return the depth of each cluster's shallowest valley, from 0 to 1 and less chance, and whether that is deep."""
    groups = codes[graph.row_of_node]
    if not groups.any():
        return np.zeros(1), np.zeros(1, np.bool_)
    contacts = yield from edge_weights_between(graph.weights, groups)
    # A few copies of each row are no more evidence than one. A pile of them is a peak of density.
    copies = graph.copies
    nodes = np.repeat(np.arange(len(groups)), np.where(copies > NEIGHBORS, copies, 1))
    sizes = np.bincount(groups[nodes])
    members = np.split(graph.row_of_node[nodes[np.argsort(groups[nodes], kind="stable")]], np.cumsum(sizes)[:-1])

    @lru_cache(maxsize=16)
    def sample(cluster: int) -> Sample:
        return cluster_sample(graph.points, members[cluster])

    @cache
    def depth(first: int, second: int) -> float:
        pair = sample(first), sample(second)
        return max(_valley_depth(*pair), _valley_depth(*_where_nearest(*pair)))

    found = np.empty(len(sizes))
    for cluster, size in enumerate(sizes):
        yield Progress(_LABEL, cluster / len(sizes))
        span = slice(*contacts.indptr[cluster : cluster + 2])
        adjacent = contacts.indices[span][np.argsort(-contacts.data[span], kind="stable")[:_ADJACENT_CLUSTERS]].tolist()
        # A cluster with no edge to any other is fully separate, unless it is too small to fill its rows' lists.
        found[cluster] = min((depth(*sorted((cluster, other))) for other in adjacent), default=float(size > graph.k))
    return found, found >= SEPARATE_FROM


def edge_weights_between(weights: Any, groups: Rows) -> Work[Any]:
    """Return the weight of the edges between each two clusters, as a CSR array."""
    from scipy import sparse

    n = len(groups)
    membership = sparse.csr_array((np.ones(n, np.float32), groups, np.arange(n + 1)))
    contacts = sparse.csr_array((membership.shape[1],) * 2)
    for nodes in row_blocks(n, weights.nnz // n, 1 << 21):
        yield Progress(_LABEL, 0.0)
        contacts += membership[nodes].T @ (weights[nodes] @ membership)
    contacts.setdiag(0)
    contacts.eliminate_zeros()
    return contacts


def _where_nearest(first: Sample, second: Sample) -> list[Sample]:
    """Return the rows around the place where two clusters come closest. No one line runs between two curved shapes."""
    left, right = (side.coordinates[sample_rows(len(side.spreads))] for side in (first, second))
    products, origin = left @ right.T, np.zeros_like(first.mean)
    squares = squared_distances(left, origin)[:, None] + squared_distances(right, origin)
    i, j = np.unravel_index(
        np.argmin(squares - 2 * (products.toarray() if is_sparse(products) else products)), squares.shape
    )
    middle = (left[[i]] + right[[j]]).sum(axis=0) / 2
    nearby = []
    for side in (first, second):
        nearest = np.argsort(squared_distances(side.coordinates, middle), kind="stable")[:_NEARBY_ROWS]
        nearby.append(Sample.of(side.coordinates[nearest], side.weight))
    return nearby


def _projections(own: Sample, other: Sample) -> Doubles:
    """Project a cluster's rows on the line through the two means: 0 is midway, and their own side is positive.

    Each row is left out of its own mean. In many dimensions, its pull on that mean alone would open a gap.
    """
    count = len(own.spreads)
    return squared_distances(own.coordinates, other.mean) - own.spreads * (count / (count - 1)) ** 2


def _valley_depth(first: Sample, second: Sample) -> float:
    """Return 1 - (the lowest density between the two medians) / (the density at the lower of them), less chance."""
    if min(len(first.spreads), len(second.spreads)) < 2:
        return 0.0
    left, right = -_projections(first, second), _projections(second, first)
    start, gap = np.median(left), np.median(right) - np.median(left)
    if gap <= 0:
        return 0.0
    places = (np.concatenate([left, right]) - start) / gap
    weights = np.repeat([first.weight, second.weight], [len(left), len(right)])
    shares = weights * np.exp(-0.5 * ((places - _STOPS[:, None]) / _BANDWIDTH) ** 2)
    density = shares.sum(axis=1)
    lower = 0 if density[0] < density[-1] else -1
    if density[lower] == 0:
        return 0.0
    # The square root of a count has the same standard error whatever the count.
    error = np.sqrt(np.square(shares[lower]).sum() / density[lower]) / 2
    valley, peak = np.sqrt(density.min()) + _CHANCE * error, np.sqrt(density[lower]) - _CHANCE * error
    return float(1 - (valley / peak) ** 2) if peak > valley else 0.0
