"""Neighbours from distances that the user computed."""

from typing import Any

import numpy as np

from .._numeric.arrays import Floats, Indices
from .._numeric.encoding import row_blocks
from .._numeric.precomputed import is_sparse
from .._numeric.work import Progress, Work

_PIECE_CELLS = 1 << 22
_NO_EDGE = np.uint64(0x7F800000 << 32)


def usual_degree(distances: Any) -> int:
    """How many neighbours the median row has. A few isolated rows should not clamp the whole map."""
    if is_sparse(distances):
        degrees = np.diff(distances.indptr)
    else:
        degrees = np.concatenate([np.isfinite(distances[rows]).sum(axis=1) for rows in row_blocks(*distances.shape)])
    return int(np.median(degrees[degrees > 0]))


def nearest_given(distances: Any, k: int, *, first_self: int | None) -> Work[tuple[Indices, Floats]]:
    """The k smallest entries of each row. Where row i is point `first_self + i`, a filler index never names it."""
    m, n = distances.shape
    indices, lengths = np.empty((m, k), np.uint32), np.empty((m, k), np.float32)
    width = max(k, int(np.diff(distances.indptr).max(initial=0))) if is_sparse(distances) else n
    for rows in row_blocks(m, width, _PIECE_CELLS):
        keys = np.sort(np.partition(_keys(distances[rows], k), k - 1, axis=1)[:, :k], axis=1)
        lengths[rows] = (keys >> np.uint64(32)).astype(np.uint32).view(np.float32)
        selves = np.arange(rows.start, rows.stop)[:, None] + first_self if first_self is not None else -1
        indices[rows] = np.where(keys < _NO_EDGE, keys.astype(np.uint32), (selves + 1 + np.arange(k)) % n)
        yield Progress("Finding neighbours", rows.stop / m)
    return indices, lengths


def _keys(block: Any, k: int) -> Any:
    """Each distance's bits above its column, so that ties fall the same way for any k."""
    if not is_sparse(block):
        return block.view(np.uint32).astype(np.uint64) << np.uint64(32) | np.arange(block.shape[1], dtype=np.uint64)
    degrees = np.diff(block.indptr)
    keys = np.full((len(degrees), max(k, degrees.max())), _NO_EDGE)
    stored = block.data.view(np.uint32).astype(np.uint64) << np.uint64(32) | block.indices.astype(np.uint64)
    keys[np.arange(keys.shape[1]) < degrees[:, None]] = stored
    return keys
