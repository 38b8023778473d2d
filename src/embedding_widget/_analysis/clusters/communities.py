"""Assign each row to a cluster of the neighbour graph."""

import numpy as np

from ..._numeric.arrays import Rows
from ..._numeric.work import Work
from .neighbor_graph import ClusterGraph


def find_clusters(graph: ClusterGraph, resolution: float, seed: int, within: Rows | None = None) -> Work[Rows]:
    """Return each row's cluster, numbered from 0 with the largest first. Each is connected.

    `within` has a code for each row, and no cluster then holds rows of two codes.
    """
    from .leiden import leiden

    weights = graph.weights
    if within is not None:
        weights, parts = weights.copy(), within[graph.row_of_node]
        weights.data[np.repeat(parts, np.diff(weights.indptr)) != parts[weights.indices]] = 0
        weights.eliminate_zeros()
    return largest_first((yield from leiden(weights, graph.strengths, resolution, seed))[graph.node_of_row])


def largest_first(codes: Rows) -> Rows:
    """Number the clusters by their sizes, and those of one size by their first rows."""
    sizes = np.bincount(codes)
    first_rows = np.full(len(sizes), len(codes))
    np.minimum.at(first_rows, codes, np.arange(len(codes)))
    return np.argsort(np.lexsort((first_rows, -sizes)))[codes]
