"""Neighbours from distances that the user computed."""

from typing import Any

import numpy as np

from ..._numeric.arrays import Doubles, Floats, Indices, Rows
from ..._numeric.encoding import row_blocks
from ..._numeric.precomputed import is_sparse
from ..._numeric.work import Progress, Work
from ..duplicates import Distinct

_PIECE_CELLS = 1 << 22
_NO_EDGE = np.uint64(0x7F800000 << 32)


def usual_degree(distances: Any) -> int:
    """Return how many neighbours the median row has. A few isolated rows should not clamp the whole map."""
    if is_sparse(distances):
        degrees = np.diff(distances.indptr)
    else:
        degrees = np.concatenate([np.isfinite(distances[rows]).sum(axis=1) for rows in row_blocks(*distances.shape)])
    return int(np.median(degrees[degrees > 0]))


def nearest_given(
    distances: Any, rows: Indices, points: Distinct, k: int, *, own: bool = False
) -> Work[tuple[Indices, Floats]]:
    """Return the k nearest points of each of these rows.

    If they are the points' `own`, a filler never names the row's.
    """
    indices, lengths = np.empty((len(rows), k), np.uint32), np.empty((len(rows), k), np.float32)
    width = max(k, int(np.diff(distances.indptr).max(initial=0))) if is_sparse(distances) else distances.shape[1]
    for part in row_blocks(len(rows), width, _PIECE_CELLS):
        keys = np.sort(np.partition(_keys(distances[rows[part]], points, k), k - 1, axis=1)[:, :k], axis=1)
        lengths[part] = (keys >> np.uint64(32)).astype(np.uint32).view(np.float32)
        selves = np.arange(part.start, part.stop)[:, None] if own else -1
        indices[part] = np.where(keys < _NO_EDGE, keys.astype(np.uint32), (selves + 1 + np.arange(k)) % len(points))
        yield Progress("Finding neighbours", part.stop / len(rows))
    return indices, lengths


def given_between(distances: Any, rows: Rows, others: Rows) -> Doubles:
    """Return the entries for pairs of rows. One is infinite where a graph has no edge."""
    if not is_sparse(distances):
        return np.asarray(distances[rows, others], np.float64)
    lengths, edges = np.full(len(rows), np.inf), distances[rows].tocoo()
    wanted = edges.col == others[edges.row]
    lengths[edges.row[wanted]] = edges.data[wanted]
    return lengths


def _keys(block: Any, points: Distinct, k: int) -> Any:
    """Return each distance's bits above its point, so that ties fall the same way for any k."""
    if not is_sparse(block):
        bits = block.take(points.rows, axis=1).view(np.uint32).astype(np.uint64)
        return bits << np.uint64(32) | np.arange(len(points), dtype=np.uint64)
    degrees = np.diff(block.indptr)
    keys = np.full((len(degrees), max(k, degrees.max())), _NO_EDGE)
    stored = block.data.view(np.uint32).astype(np.uint64) << np.uint64(32) | points.point_of_row[block.indices]
    keys[np.arange(keys.shape[1]) < degrees[:, None]] = stored
    return keys
