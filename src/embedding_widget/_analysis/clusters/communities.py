"""A cluster for each row, and a colour for each cluster."""

import numpy as np

from ..._numeric.arrays import Rows
from ..._numeric.work import Work
from .neighbor_graph import NEIGHBORS, ClusterGraph


def find_clusters(graph: ClusterGraph, resolution: float, seed: int) -> Work[Rows]:
    """Each row's cluster, numbered from 0 with the largest first. Each is connected."""
    from .leiden import leiden

    # Identical rows are one node. They count as an edge from it to itself, so that many of them can be a cluster alone.
    strengths = graph.weights.sum(axis=1) * (1 + (graph.copies - 1) / NEIGHBORS)
    codes = (yield from leiden(graph.weights, strengths, resolution, seed))[graph.node_of_row]
    sizes = np.bincount(codes)
    first_rows = np.full(len(sizes), len(codes))
    np.minimum.at(first_rows, codes, np.arange(len(codes)))
    return np.argsort(np.lexsort((first_rows, -sizes)))[codes]


def match_colors(previous_codes: Rows | None, previous_slots: Rows | None, codes: Rows) -> Rows:
    """A different palette slot for each cluster: that of the earlier cluster it shares most rows with, or a free one.

    Where a cluster splits, its larger part keeps the slot; where two merge, that of the larger stays.
    """
    count = int(codes.max()) + 1
    if previous_codes is None or previous_slots is None:
        return np.arange(count)
    pairs, shared = np.unique(np.asarray(previous_slots)[previous_codes] * count + codes, return_counts=True)
    slots, taken = np.full(count, -1), set()
    for pair in pairs[np.argsort(-shared, kind="stable")].tolist():
        slot, cluster = divmod(pair, count)
        if slots[cluster] < 0 and slot not in taken:
            slots[cluster] = slot
            taken.add(slot)
    slots[slots < 0] = np.setdiff1d(np.arange(count), slots)[: count - len(taken)]
    return slots
