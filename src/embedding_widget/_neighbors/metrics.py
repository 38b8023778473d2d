"""What sets the metrics apart: the data that each can take, the form in which it is searched, and its ties.

Rows that have zero overlap with a row are all at distance 1 from it. Where a list ends in such a tie, which of them got
in is chance, and an edge would tear such a row from its cluster.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._numeric.arrays import Mask
from .._numeric.encoding import Encoding, canonical_csr, row_blocks
from .._numeric.matrix import Matrix
from .._numeric.precomputed import is_sparse
from .._numeric.work import Progress, Work
from ..errors import UserError

# These compare the directions of rows. For Hellinger they are those of the square roots.
ANGULAR = ("cosine", "correlation", "hellinger")
# These are searched in a copy of another form.
RECAST = ("jaccard", "hellinger")
SAME_SETS = (
    "Jaccard compares which values are not zero, and those are the same in every row. "
    "Give yes/no features as 1 and 0, or use another metric."
)
# Why these take neither `standardize` nor `pca_components`.
TAKEN_AS_GIVEN = {
    "precomputed": "precomputed distances",
    "jaccard": "Jaccard, which asks only whether a value is zero",
    "hamming": "Hamming, which asks only whether two values are equal",
    "hellinger": "Hellinger, which compares counts as they are",
}
WITH_ZERO_OVERLAP = (*ANGULAR, "jaccard", "hamming")
_ROUND_OFF = 1e-5
_PIECE_CELLS = 1 << 22


def check_values(matrix: Matrix, metric: str) -> None:
    """Raise ValueError for features that a metric cannot take."""
    if metric == "hellinger":
        refuse_negative(matrix.lowest)
    if metric == "jaccard":
        first = recast(matrix.decoded(slice(0, 1)), metric)
        for rows in row_blocks(matrix.shape[0], matrix.values.size // matrix.shape[0]):
            sets = recast(matrix.decoded(rows), metric)
            if (np.diff(sets.indptr) != first.nnz).any() or not np.isin(sets.indices, first.indices).all():
                return
        raise UserError(SAME_SETS)


def refuse_negative(lowest: float) -> None:
    if lowest < 0:
        raise UserError(
            f"Hellinger compares counts or shares, but the features hold negative values, such as {lowest:.3g}. "
            "Use another metric, such as 'cosine'."
        )


def recast(rows: Any, metric: str) -> Any:
    """Return the rows in float32: as sparse ones for Jaccard, and as the square roots of their shares for Hellinger."""
    from scipy import sparse

    if metric == "jaccard":
        if is_sparse(rows):
            sets = canonical_csr(rows)
            columns, starts = sets.indices, sets.indptr
        else:
            cells = np.flatnonzero(rows != 0)
            first_cells = np.arange(len(rows) + 1, dtype=np.intp) * rows.shape[1]
            columns, starts = cells % rows.shape[1], np.searchsorted(cells, first_cells)
        ones = np.ones(len(columns), np.float32)
        return sparse.csr_array((ones, columns.astype(np.int32), starts.astype(np.int32)), shape=rows.shape)
    rows = canonical_csr(rows) if is_sparse(rows) else rows.astype(np.float64)
    values, totals = rows.data if is_sparse(rows) else rows, rows.sum(axis=1)
    refuse_negative(values.min(initial=0))
    totals[totals == 0] = 1
    values /= np.repeat(totals, np.diff(rows.indptr)) if is_sparse(rows) else totals[:, None]
    np.sqrt(values, out=values)
    return rows.astype(np.float32)


def recast_matrix(matrix: Matrix, metric: str) -> Work[Matrix]:
    from scipy import sparse

    matrix, columns = replace(matrix, columns=None), matrix.columns
    n, width = matrix.shape
    parts, dense = [], metric == "hellinger" and not matrix.is_sparse
    values = np.empty((n if dense else 0, width), np.float32)
    for rows in row_blocks(n, matrix.values.size // n, _PIECE_CELLS):
        if dense:
            values[rows] = recast(matrix.decoded(rows), metric)
        else:
            parts.append(recast(matrix.decoded(rows), metric))
        yield Progress("Measuring rows", rows.stop / n)
    stored = values if dense else sparse.csr_array(sparse.vstack(parts, format="csr"))
    return Matrix(stored, Encoding(np.zeros(width), np.ones(width)), columns=columns)


def _has_zero_overlap(distances: NDArray[Any], unit: float) -> Mask:
    return np.asarray(np.abs(distances * unit - 1) < _ROUND_OFF)


def cut_zero_overlap(distances: NDArray[Any], k: int, unit: float = 1.0) -> NDArray[Any]:
    """Return the lists with inf, which means no edge, for a tie of zero overlap that reaches the kth place."""
    tied = _has_zero_overlap(distances[:, k - 1 : k], unit)
    if not tied.any():
        return distances
    return np.where(tied & _has_zero_overlap(distances, unit), np.inf, distances)


def isolated_rows(distances: NDArray[Any], unit: float) -> Mask:
    """Return which rows have zero overlap with every row in their list."""
    return _has_zero_overlap(distances[:, 0], unit) & _has_zero_overlap(distances[:, -1], unit)
