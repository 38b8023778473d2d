"""Matrices that are passed as distances and plainly are something else. Each check reads a sample of the rows."""

from typing import Any

import numpy as np

from ..errors import UserError
from .arrays import Doubles, Floats
from .encoding import sample_rows

_ROWS = 128
_SIMILARITIES = (
    'metric="precomputed" needs distances, and these look like similarities: {}. Convert them first, as with 1 - S '
    "for cosines, correlations or a graph's stored weights"
)
# In neighbour graphs, the correlation of an edge's length with the neighbours that its ends share is below zero.
_SHARED_NEIGHBOR_CORRELATION = 0.2
_FEWEST_CORRELATED_EDGES = 400


def refuse_other_tables(square: Floats, unit: float) -> None:
    """Raise if a dense matrix, in multiples of `unit`, is plainly not one of distances."""
    n = len(square)
    if n < 3:
        return
    rows = sample_rows(n, _ROWS)
    sample, own = square[rows], square[rows, rows]
    others = sample[np.arange(n) != rows[:, None]].reshape(len(rows), n - 1)
    # Some put one large number on the diagonal, to keep a row from being its own neighbour.
    stand_in = own.min() == own.max() >= others.max(initial=0, where=np.isfinite(others))
    stand_in = stand_in and not np.isclose(float(own[0]) * unit, [1, 100]).any()
    nearer_than_itself = np.mean(others < 0.999 * own[:, None] - 1e-3, axis=1)
    if np.isfinite(own).all() and not stand_in and np.median(nearer_than_itself) > 0.25:
        found = "the diagonal is not zero, so a row is further from itself than from others"
        raise UserError(f"{_SIMILARITIES.format(found)}. If they are features, pass another metric.")

    # Two rows at distance zero are copies, and so equally far from each other row.
    pairs = [(row, zeros[len(zeros) // 2]) for row in rows if len(zeros := _zeros_beside(square[row], row))]
    if np.mean(others == 0) > 0.25 and np.mean([_differ(square, *pair) for pair in pairs]) > 0.5:
        raise UserError(
            'metric="precomputed" needs every distance, and many of these are zero between rows that are no copies. '
            "If zero means no edge, pass scipy.sparse.csr_array(D), or put inf there."
        )


def _zeros_beside(distances: Floats, own: int) -> Any:
    zeros = np.flatnonzero(distances == 0)
    return zeros[zeros != own]


def _differ(square: Floats, one: int, other: int) -> bool:
    ours, theirs = np.delete(square[[one, other]], [one, other], axis=1)
    return bool(((ours == 0) != (theirs == 0)).any())


def refuse_similar_edges(graph: Any, diagonal: Doubles, unit: float) -> None:
    """Raise if a CSR graph with no diagonal, in multiples of `unit`, holds similarities.

    Edges of one length are a plain list of neighbours.
    """
    rows = sample_rows(graph.shape[0], _ROWS)
    rows = rows[np.diff(graph.indptr)[rows] > 0]
    sample = graph[rows]
    if len(rows) == 0 or np.ptp(sample.data) == 0:
        return
    greatest = np.maximum.reduceat(sample.data, sample.indptr[:-1])
    if np.mean((diagonal[rows] >= 0.999 * greatest) & np.isfinite(diagonal[rows])) > 0.9:
        found = "each row's greatest value is on the diagonal"
    elif (
        np.isclose(greatest.astype(np.float64) * unit, 1, rtol=1e-4).mean() > 0.9
        and float(np.median(sample.data)) * unit < 0.45
    ):
        found = "they run up to 1 in every row, as the connectivities of UMAP and scanpy do"
    elif _close_rows_have_long_edges(graph, sample):
        found = "the more neighbours two rows share, the greater their value"
    else:
        return
    raise UserError(f"{_SIMILARITIES.format(found)}.")


def _close_rows_have_long_edges(graph: Any, sample: Any) -> bool:
    # A graph with most of its edges has no neighbourhoods to compare, and would be slow to.
    if sample.nnz < _FEWEST_CORRELATED_EDGES or sample.nnz / sample.shape[0] > min(200, graph.shape[0] / 4):
        return False
    correlations = []
    for start, stop in zip(sample.indptr[:-1], sample.indptr[1:], strict=True):
        ours, lengths = sample.indices[start:stop], sample.data[start:stop]
        theirs = graph[ours]
        shared = np.diff(np.append(0, np.cumsum(np.isin(theirs.indices, ours)))[theirs.indptr])
        overlap = shared / (len(ours) + np.diff(theirs.indptr) - shared)
        if np.ptp(overlap) > 0 and np.ptp(lengths) > 0:
            correlations.append(np.corrcoef(overlap, lengths)[0, 1])
    return len(correlations) > sample.shape[0] / 2 and bool(np.mean(correlations) > _SHARED_NEIGHBOR_CORRELATION)
