"""Join clusters into a tree, and cut it at any number of clusters or at a natural gap.

Joining two clusters costs Ward's distance between them, over the weight of their edges as a multiple of chance.
Edges alone say nothing of clusters that hardly touch, and Ward's distance alone cuts long shapes across.
"""

import heapq
from typing import NamedTuple

import numpy as np

from ..._numeric.arrays import Doubles, Rows
from ..._numeric.work import Progress, Work
from ...errors import UserError
from .centres import gaps_between_means, members_of
from .communities import find_clusters, largest_first
from .neighbor_graph import ClusterGraph
from .separation import edge_weights_between

_LABEL = "Joining clusters"
# This is added to that multiple, so that the distance decides where there are few edges.
_LEAST_LINK = 0.3
_FINER = 3.0  # Each level of the tree has this many times the resolution of the one above.
_MOST_JOINED = 4000
_FEW_CLUSTERS = 8  # This many names can be read at a glance.
# The least number of broad clusters grows with that of the clusters, since no name says much of dozens of them.
_FEWEST_BROAD, _MOST_BROAD = (3, 5), 12


class _Join(NamedTuple):
    cost: float
    kept: int
    absorbed: int


class _Level(NamedTuple):
    leaves: Rows  # Each row has one.
    joins: list[_Join]  # They lead from the leaves to the level above.

    @property
    def size(self) -> int:
        return int(self.leaves.max()) + 1

    def cut(self, count: int) -> Rows:
        owners = np.arange(self.size)
        for _, kept, absorbed in reversed(self.joins[: len(owners) - count]):
            owners[absorbed] = owners[kept]
        return largest_first(np.unique(owners, return_inverse=True)[1][self.leaves])


class ClusterTree:
    """The clusters at resolution 1 are joined for fewer, and each is divided for more. So all cuts nest."""

    def __init__(self, graph: ClusterGraph, seed: int) -> None:
        self._graph, self._seed = graph, seed
        self._levels: dict[int, _Level] = {}  # Each is one assignment of a pure result, so needs no lock.

    def cut(self, count: int) -> Work[Rows]:
        """Return each row's cluster among exactly `count`, numbered from 0 with the largest first."""
        graph = self._graph
        if count > len(graph.row_of_node):
            raise UserError(
                f"n_clusters is {count:,}, but only {len(graph.row_of_node):,} of the rows differ, and identical rows "
                "share a cluster. Lower it."
            )
        depth, parents = 0, np.zeros(len(graph.node_of_row), np.intp)
        while True:
            if depth not in self._levels:
                leaves = yield from find_clusters(graph, _FINER**depth, self._seed, parents if depth else None)
                self._levels[depth] = _Level(leaves, (yield from _joins(graph, leaves, parents)))
            if (level := self._levels[depth]).size >= count:
                return level.cut(count)
            depth, parents = depth + 1, level.leaves


def broad_clusters(graph: ClusterGraph, codes: Rows) -> Work[Rows]:
    """Return the broad cluster of each cluster, largest first. The tree is cut where the cost jumps most."""
    count = int(codes.max()) + 1
    if count <= _FEW_CLUSTERS:
        return np.arange(count)
    level = _Level(codes, (yield from _joins(graph, codes, np.zeros_like(codes))))
    # The join that leaves k clusters is at k - 1 here.
    costs = np.maximum.accumulate([join.cost for join in level.joins])[::-1] + np.finfo(float).tiny
    choices = np.arange(np.clip(count // _FEW_CLUSTERS, *_FEWEST_BROAD), min(_MOST_BROAD, 2 * count // 3) + 1)
    gaps = np.log(costs[choices - 2]) - np.log(costs[choices - 1])
    of_cluster = np.empty(count, np.intp)
    of_cluster[codes] = level.cut(int(choices[gaps.argmax()]))
    return of_cluster


def _joins(graph: ClusterGraph, leaves: Rows, parents: Rows) -> Work[list[_Join]]:
    """Return the joins that make each parent from its leaves, cheapest first. Each row has a code of both."""
    members, leaf_of_node = members_of(leaves), leaves[graph.row_of_node]
    between = yield from edge_weights_between(graph.weights, leaf_of_node)
    strengths, sizes = np.bincount(leaf_of_node, graph.strengths), np.bincount(leaves).astype(np.float64)
    # A leaf without edges has no strength, and chance would give it none.
    scaled = np.maximum(strengths, 1) / np.sqrt(max(strengths.sum(), 1))
    families = []
    for family in members_of(parents[[rows[0] for rows in members]]):
        if len(family) > _MOST_JOINED:
            raise UserError(
                f"The rows fall into {len(family):,} pieces, and at most {_MOST_JOINED:,} can be joined into clusters."
            )
        gaps = yield from gaps_between_means(graph.points, [members[leaf] for leaf in family])
        links = between[family][:, family].toarray().astype(np.float64)
        joins = yield from _agglomerate(gaps, links, sizes[family], scaled[family])
        families.append([_Join(cost, family[kept], family[absorbed]) for cost, kept, absorbed in joins])
    return list(heapq.merge(*families))


def _agglomerate(gaps: Doubles, links: Doubles, sizes: Doubles, strengths: Doubles) -> Work[list[_Join]]:
    """Join the cheapest pair until one cluster is left. The arguments are changed.

    `gaps` are squared distances between means. Chance links two clusters by the product of their `strengths`.
    """
    left = np.ones(len(sizes), np.bool_)

    def costs_of(cluster: int) -> Doubles:
        ward = np.sqrt(gaps[cluster] * sizes[cluster] * sizes / (sizes[cluster] + sizes))
        costs = np.where(left, ward / (links[cluster] / (strengths[cluster] * strengths) + _LEAST_LINK), np.inf)
        costs[cluster] = np.inf
        return costs

    costs = np.array([costs_of(cluster) for cluster in range(len(sizes))])
    partners, joins = costs.argmin(axis=1), list[_Join]()
    while len(joins) < len(sizes) - 1:
        if len(joins) % 100 == 0:
            yield Progress(_LABEL, len(joins) / len(sizes))
        first = int(costs[np.arange(len(sizes)), partners].argmin())
        kept, absorbed = sorted((first, int(partners[first])))
        joins.append(_Join(float(costs[kept, absorbed]), kept, absorbed))
        share = sizes[kept] / (sizes[kept] + sizes[absorbed])
        joined = share * gaps[kept] + (1 - share) * (gaps[absorbed] - share * gaps[kept, absorbed])
        gaps[kept] = gaps[:, kept] = np.maximum(joined, 0)
        for totals in (links, links.T, sizes, strengths):
            totals[kept] += totals[absorbed]
        left[absorbed], costs[absorbed], costs[:, absorbed] = False, np.inf, np.inf
        # Each pair is still found from one of its ends: the joined cluster looks at all others again.
        costs[kept] = costs[:, kept] = costs_of(kept)
        stale = np.append(np.flatnonzero(left & np.isin(partners, (kept, absorbed))), kept)
        partners[stale] = costs[stale].argmin(axis=1)
    return joins
