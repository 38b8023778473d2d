"""Give each cluster a place in the palette that depends on the clusters alone, and yet seldom changes in a drag.

A fine clustering is merged into a tree, once for each graph. Going down that tree, the larger side of each split keeps
its colour and the smaller side takes the next one. So the fine clusters, or leaves, are ranked, and a cluster at any
resolution takes the best rank among the leaves that it holds. The merges follow Paris (Bonald and others, 2018).
"""

from weakref import WeakKeyDictionary

import numpy as np

from ..._numeric.arrays import Doubles, Rows
from ..._numeric.work import Work
from .communities import find_clusters
from .neighbor_graph import ClusterGraph
from .separation import edge_weights_between

_LEAF_RESOLUTION = 4.0
_MOST_LEAVES = 256
# The palette's first colours are the easiest to tell apart, so a cluster may skip only this many of them.
_MOST_SKIPPED = 6

_ranks: WeakKeyDictionary[ClusterGraph, Rows] = WeakKeyDictionary()


def color_slots(graph: ClusterGraph, codes: Rows) -> Work[Rows]:
    """Return a different slot for each cluster, whatever clusterings were asked for before."""
    if (ranks := _ranks.get(graph)) is None:
        ranks = _ranks[graph] = yield from _leaf_ranks(graph)
    count = int(codes.max()) + 1
    slots = np.full(count, -1)
    for rank in range(min(count + _MOST_SKIPPED, int(ranks.max()) + 1)):
        owner = np.bincount(codes[ranks == rank]).argmax()
        if slots[owner] < 0:
            slots[owner] = rank
    unranked = np.flatnonzero(slots < 0)
    slots[unranked] = np.setdiff1d(np.arange(count), slots)[: len(unranked)]
    return slots


def _leaf_ranks(graph: ClusterGraph) -> Work[Rows]:
    """Return the rank of each row's leaf, or -1 if that leaf is too small to be in the tree."""
    leaves = yield from find_clusters(graph, _LEAF_RESOLUTION, seed=0)
    leaf_of_node, sizes = leaves[graph.row_of_node], np.bincount(leaves)
    between = yield from edge_weights_between(graph.weights, leaf_of_node)
    strengths = np.bincount(leaf_of_node, graph.weights.sum(axis=1))
    kept = slice(_MOST_LEAVES)
    order = _split_order(between[kept, kept].toarray(), np.add(strengths[kept], 1.0), sizes[kept].copy())
    ranks = np.full(len(sizes), -1)
    ranks[order] = np.arange(len(order))
    return ranks[leaves]


def _split_order(between: Doubles, strengths: Doubles, sizes: Rows) -> Rows:
    """Return the leaves in the order in which they split off as the resolution rises. The arguments are changed."""
    left, absorbed = list(range(len(sizes))), []
    while len(left) > 1:
        # This ratio is proportional to the resolution below which merging two clusters raises the modularity.
        affinity = between[np.ix_(left, left)] / np.outer(strengths[left], strengths[left])
        np.fill_diagonal(affinity, 0)
        if not affinity.any():
            break
        pair = (left[place] for place in np.unravel_index(affinity.argmax(), affinity.shape))
        larger, smaller = sorted(pair, key=lambda leaf: (-sizes[leaf], leaf))
        for totals in (between, between.T, strengths, sizes):
            totals[larger] += totals[smaller]
        left.remove(smaller)
        absorbed.append(smaller)
    return np.array(sorted(left, key=lambda leaf: -sizes[leaf]) + absorbed[::-1])
