"""UMAP's graph when it is not the plain union of each row's edges: mixed with their intersection, or given labels."""

from typing import Any

import numpy as np

from ..._numeric.arrays import Floats, Indices, Rows
from ..graph.edges import Graph, as_csr
from ..settings import Settings

# As in umap-learn, an edge is weakened by e to these powers: to an unknown class, and between classes.
_TO_UNKNOWN, _BETWEEN_CLASSES = 1.0, 2.5
# The largest such power. A weight of exactly 0 would cut off a row that has no neighbour of its own class.
_WEAKEST = 200.0


def is_plain(settings: Settings) -> bool:
    return settings.union_share == 1 and settings.labels is None


def mixed_graph(indices: Indices, weights: Floats, point_of_row: Indices, settings: Settings) -> Graph:
    """Make the graph from v(j|i) for each point's first neighbours."""
    n = len(weights)
    graph = _joined(as_csr(indices, weights, n), settings.union_share)
    if settings.labels is not None:
        graph = _supervised(graph, _agreed(settings.labels, point_of_row, n), settings.label_weight)
    return Graph.from_csr(graph)


def _joined(directed: Any, union_share: float) -> Any:
    both = directed.multiply(directed.T)
    return (union_share * (directed + directed.T - both) + (1 - union_share) * both).tocsr()


def _agreed(labels: Rows, point_of_row: Indices, points: int) -> Rows:
    """Identical rows are one point, whose class is unknown unless those that have a label agree."""
    known = labels >= 0
    lowest, highest = np.full(points, len(labels)), np.full(points, -1)
    np.minimum.at(lowest, point_of_row[known], labels[known])
    np.maximum.at(highest, point_of_row[known], labels[known])
    return np.where(lowest == highest, highest, -1)


def _supervised(graph: Any, labels: Rows, label_weight: float) -> Any:
    """Weaken the edges that leave a class, and then give each point's strongest edge the full weight again."""
    graph.eliminate_zeros()
    edges = graph.tocoo()
    own, other = labels[edges.row], labels[edges.col]
    between = _BETWEEN_CLASSES / max(1 - label_weight, _BETWEEN_CLASSES / _WEAKEST)
    edges.data *= np.exp(-np.select([(own < 0) | (other < 0), own != other], [_TO_UNKNOWN, between]))
    strongest = np.zeros(len(labels))
    np.maximum.at(strongest, edges.row, edges.data)
    edges.data /= strongest[edges.row]
    return _joined(edges.tocsr(), 1.0)
