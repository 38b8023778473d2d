"""Build the weighted graph behind clusters and audits, which no method or slider changes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..._methods.dataset import Dataset
from ..._methods.settings import Settings
from ..._neighbors.index import NeighborIndex
from ..._neighbors.landmarks import landmark_points
from ..._numeric.arrays import Doubles, Floats, Indices, Rows
from ..._numeric.encoding import row_blocks
from ..._numeric.work import Progress, Work

NEIGHBORS = 15
_LABEL = "Linking neighbours"
# Lighter edges are round-off, and would join what is not connected.
_LIGHTEST = 1e-9
_EDGES_PER_PIECE = 1 << 20

_made: WeakKeyDictionary[NeighborIndex, "ClusterGraph"] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class ClusterGraph:
    """Identical rows are one node. Near nodes have near numbers, which keeps a pass over the edges in the cache."""

    weights: Any  # This is a symmetric CSR array among the nodes, with an empty diagonal.
    node_of_row: Rows
    row_of_node: Rows  # Each node is represented by one of its rows.
    points: Any  # `points.block(rows)` gives coordinates, in which near rows are near
    k: int  # Each node chose this many neighbours.

    @property
    def copies(self) -> Rows:
        """Return how many rows each node stands for."""
        return np.bincount(self.node_of_row)

    @cached_property
    def strengths(self) -> Doubles:
        """Return each node's sum of weights. Copies count as an edge to itself, so many can be a cluster alone."""
        return np.asarray(self.weights.sum(axis=1) * (1 + (self.copies - 1) / NEIGHBORS))


def cluster_graph(dataset: Dataset, settings: Settings) -> Work[ClusterGraph]:
    """Return UMAP's graph for a fixed number of neighbours. It is kept for as long as the dataset keeps that metric."""
    space = dataset.space(settings)
    if (graph := _made.get(space)) is not None:
        return graph
    lists = yield from space.side_search(min(NEIGHBORS, space.max_neighbors), repeatable=True)
    lengths = space.edge_lengths(lists.distances, lists.k, lists.unit)
    weights = yield from _fuzzy_union(lists.indices, lengths, settings.n_jobs)
    row_of_node, node_of_row = lists.order.astype(np.intp), lists.point_of_row.astype(np.intp)
    if dataset.matrix.is_distances:
        points = yield from landmark_points(dataset.matrix.values, lists.indices, lengths, node_of_row)
    else:
        points = yield from space.points()
    graph = _made[space] = ClusterGraph(weights, node_of_row, row_of_node, points, lists.k)
    return graph


def _fuzzy_union(indices: Indices, lengths: Floats, n_jobs: int) -> Work[Any]:
    """Return a + b - a·b, where a and b are UMAP's weights for an edge's two directions."""
    from scipy import sparse

    from ..._methods.graph.bandwidth import calibrate_rows
    from ..._methods.umap.affinities import calibrate
    from ..._numeric.jit.compiler import compiling
    from .leiden_kernels import KERNELS

    yield from compiling(calibrate, *KERNELS)  # Asked for together, they are compiled side by side.
    n, k = indices.shape
    weights = np.empty((n, k), np.float32)
    for rows in row_blocks(n, k, _EDGES_PER_PIECE):
        yield Progress(_LABEL, 0.3 * rows.start / n)
        weights[rows] = calibrate_rows(calibrate, lengths[rows], k, k + 1, n_jobs, 1.0)[0]
    linked = weights > _LIGHTEST
    offsets = np.append(0, np.cumsum(linked.sum(axis=1)))
    chosen = sparse.csr_array(sparse.csr_matrix((weights[linked], indices[linked], offsets), shape=(n, n)))
    yield Progress(_LABEL, 0.4)
    # Transposing sorts each row, and scipy merges sorted rows much faster.
    backward = chosen.T.tocsr()
    yield Progress(_LABEL, 0.5)
    forward = backward.T.tocsr()
    yield Progress(_LABEL, 0.7)
    both = forward.multiply(backward)
    yield Progress(_LABEL, 0.8)
    return forward + backward - both
