"""Compute distances by the plain formulas, in float64, with no help from the neighbour search."""

from typing import Any, NamedTuple

import numpy as np

from .._neighbors.metrics import ANGULAR
from .._neighbors.points import CROSS, MEAN, SCALE, Points
from .._numeric.arrays import Doubles, Rows
from .._numeric.encoding import sample_rows
from .._numeric.matrix import Matrix
from .._numeric.precomputed import is_sparse
from .._numeric.work import finish


class Block(NamedTuple):
    """These rows are ready to be measured against others."""

    rows: Rows
    coordinates: Any
    squared_lengths: Doubles


class PairwiseDistances:
    """The results are some rising function of the distance, which is all that ranks need."""

    def __init__(self, matrix: Matrix, metric: str, standardize: bool) -> None:
        self._matrix = matrix
        self._points = (
            None if matrix.is_distances else finish(Points.of(matrix, metric, standardize and not matrix.is_weighted))
        )
        self._middle: Doubles | None = None
        if self._points is not None and not self._points.is_sparse:
            # Dot products cancel least near the origin.
            self._middle = np.median(self._points.block(sample_rows(matrix.shape[0])), axis=0)

    def block(self, rows: Rows) -> Block:
        points = self._points
        if points is None:
            return Block(rows, None, np.zeros(len(rows)))
        if points.metric in ("jaccard", "hamming"):
            return Block(rows, points.weighted(rows), np.zeros(len(rows)))
        coordinates = points.block(rows)
        if points.is_sparse:
            return Block(rows, coordinates, coordinates.power(2).sum(axis=1))
        coordinates = coordinates - self._middle
        if points.metric in ANGULAR:
            coordinates = np.column_stack([coordinates, points.row_terms[rows, SCALE] == 0])
        return Block(rows, coordinates, np.einsum("ij,ij->i", coordinates, coordinates))

    def between(self, ours: Block, theirs: Block) -> Doubles:
        """Return a new array with a line for each of our rows. It is infinite where a graph has no edge."""
        points = self._points
        if points is None:
            return self._given(ours.rows, theirs.rows)
        if points.metric == "jaccard":
            shared = (ours.coordinates @ theirs.coordinates.T).toarray()
            either = ours.coordinates.sum(axis=1)[:, None] + theirs.coordinates.sum(axis=1) - shared
            return np.asarray((either - shared) / np.maximum(either, 1))
        if points.metric == "hamming":
            return _unequal_columns(ours.coordinates, theirs.coordinates)
        if points.metric == "manhattan":
            from sklearn.metrics.pairwise import manhattan_distances

            return np.asarray(manhattan_distances(ours.coordinates, theirs.coordinates))
        gaps = (-2 * ours.coordinates) @ theirs.coordinates.T
        gaps = gaps.toarray() if points.is_sparse else gaps
        if points.is_sparse and points.metric in ANGULAR:
            # Sparse rows leave their shift and mean out of the coordinates.
            a, b = points.row_terms[ours.rows].T[..., None], points.row_terms[theirs.rows].T
            rest = a[SCALE] * b[SCALE] * (a[CROSS] + b[CROSS] - points.full_width * a[MEAN] * b[MEAN])
            return np.where((a[SCALE] == 0) & (b[SCALE] == 0), 0.0, 2 + gaps - 2 * rest)
        gaps += ours.squared_lengths[:, None]
        gaps += theirs.squared_lengths
        return np.asarray(gaps)

    def _given(self, ours: Rows, theirs: Rows) -> Doubles:
        values = self._matrix.values
        if not self._matrix.is_sparse:
            return np.asarray(values[np.ix_(ours, theirs)], dtype=np.float64)
        edges = values[ours][:, theirs].tocoo()
        gaps = np.full(edges.shape, np.inf)
        gaps[edges.row, edges.col] = edges.data
        return gaps


def _unequal_columns(ours: Any, theirs: Any) -> Doubles:
    from scipy import sparse
    from scipy.spatial.distance import cdist

    if not is_sparse(ours):
        return np.asarray(np.rint(cdist(ours, theirs, "hamming") * ours.shape[1]))
    both, count = sparse.csr_array(sparse.vstack([ours, theirs])), ours.shape[0]
    both.eliminate_zeros()
    stored, levels = np.diff(both.indptr), np.unique(both.indices + 1j * both.data, return_inverse=True)[1]
    unequal = np.add.outer(stored[:count], stored[count:]).astype(np.float64)
    # A column that both rows store was counted twice, and does not count at all if their values are equal.
    for columns in (both.indices, levels):
        marks = sparse.csr_array((np.ones(both.nnz), columns, both.indptr), (both.shape[0], both.shape[1] + both.nnz))
        unequal -= (marks[:count] @ marks[count:].T).toarray()
    return np.asarray(unequal)
