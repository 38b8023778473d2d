"""Assign each row to a cluster of the neighbour graph."""

import numpy as np

from ..._numeric.arrays import Rows
from ..._numeric.work import Work
from .neighbor_graph import NEIGHBORS, ClusterGraph


def find_clusters(graph: ClusterGraph, resolution: float, seed: int) -> Work[Rows]:
    """Return each row's cluster, numbered from 0 with the largest first. Each is connected."""
    from .leiden import leiden

    # Identical rows are one node. They count as an edge from it to itself, so that many of them can be a cluster alone.
    strengths = graph.weights.sum(axis=1) * (1 + (graph.copies - 1) / NEIGHBORS)
    codes = (yield from leiden(graph.weights, strengths, resolution, seed))[graph.node_of_row]
    sizes = np.bincount(codes)
    first_rows = np.full(len(sizes), len(codes))
    np.minimum.at(first_rows, codes, np.arange(len(codes)))
    return np.argsort(np.lexsort((first_rows, -sizes)))[codes]
