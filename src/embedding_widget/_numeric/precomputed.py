"""Distances that the user computed: square, condensed, or a sparse graph. In all of them inf means "no edge"."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError, WrongType
from .arrays import Doubles, Floats
from .encoding import power_of_two, row_blocks, sample_rows, to_float32
from .not_distances import refuse_other_tables, refuse_similar_edges

# A negative distance within this share of the largest one is round-off.
_ROUND_OFF = 1e-5
# In units of a typical distance. Its square fits float32, so a huge stand-in for "no edge" does no harm.
_FARTHEST = 2.0**55


def is_sparse(data: Any) -> bool:
    """Return whether this is a scipy sparse matrix, without importing scipy."""
    return hasattr(data, "tocsr")


def rows_among(distances: Any) -> int:
    """Return how many rows a square or condensed matrix is about."""
    if distances.ndim == 1:
        return (1 + math.isqrt(1 + 8 * distances.shape[0])) // 2
    return int(distances.shape[0])


def read_distances(data: Any) -> tuple[Any, float]:
    """Return float32 distances (square with an infinite diagonal, or CSR without one), and their unit."""
    if not is_sparse(data):
        data = _numeric_array(data)
        if data.ndim == 1:
            return _read_condensed(data)
    if data.ndim != 2 or data.shape[0] != data.shape[1]:
        raise UserError(
            f'metric="precomputed" needs a square matrix of distances, or a condensed one, not the shape {data.shape}.'
        )
    if is_sparse(data):
        edges = data.tocoo()
        unit = _unit(edges.data)
        graph = _graph(edges, unit, edges.row != edges.col)
        refuse_similar_edges(graph, data.diagonal() / unit, unit)
        return graph, unit
    unit = _unit(data[sample_rows(len(data))])
    square = scale_distances(data, unit)
    _mirror_triangle(square)
    refuse_other_tables(square, unit)
    np.fill_diagonal(square, np.inf)
    return square, unit


def scale_distances(data: Any, unit: float) -> Any:
    """Return checked distances from some rows to the n fitted ones, as float32 multiples of the unit."""
    if is_sparse(data):
        return _graph(data.tocoo(), unit, slice(None))
    data = _numeric_array(data)
    scaled = np.empty(data.shape, np.float32)
    for rows in row_blocks(*data.shape):
        scaled[rows] = _scaled(data[rows], unit)
    return scaled


def _numeric_array(data: Any) -> NDArray[Any]:
    array = np.asarray(data)
    if array.dtype.kind not in "biuf":
        raise WrongType(f'metric="precomputed" needs numbers, but the distances have the type {array.dtype}.')
    return array


def _mirror_triangle(square: Floats) -> None:
    """Where one triangle is all zeros, the other holds the distances of both."""
    n = len(square)
    for half in (square, square.T):
        if not any(half[row, :row].any() for row in range(n)):
            for row in range(n):
                half[row, :row] = half[:row, row]
            return


def _read_condensed(condensed: NDArray[Any]) -> tuple[Floats, float]:
    n = rows_among(condensed)
    if n * (n - 1) // 2 != len(condensed):
        raise UserError(
            f'metric="precomputed" needs a square matrix of distances, or a condensed one of length n(n-1)/2, '
            f"but this 1-D array has length {len(condensed):,}."
        )
    unit = _unit(condensed)
    square = np.full((n, n), np.inf, np.float32)
    start = 0
    for row in range(n - 1):
        stop = start + n - 1 - row
        square[row, row + 1 :] = square[row + 1 :, row] = _scaled(condensed[start:stop], unit)
        start = stop
    return square, unit


def _graph(edges: Any, unit: float, wanted: Any) -> Any:
    """Stored zeros stay: they are the edges between copies of a row."""
    from scipy import sparse

    rows, columns, lengths = edges.row[wanted], edges.col[wanted], _scaled(_numeric_array(edges.data), unit)[wanted]
    finite = np.isfinite(lengths)
    return sparse.csr_array((lengths[finite], (rows[finite], columns[finite])), shape=edges.shape)


def _unit(distances: NDArray[Any]) -> float:
    flat = distances.ravel()
    sample: Doubles = np.abs(flat[sample_rows(len(flat), 65_536)].astype(np.float64))
    sample = sample[np.isfinite(sample) & (sample > 0)]
    return float(power_of_two(np.median(sample))) if len(sample) else 1.0


def _scaled(distances: NDArray[Any], unit: float) -> Floats:
    values = distances.astype(np.float64)
    if np.isnan(values).any():
        raise UserError("The precomputed distances contain NaN. Use inf for a pair that has no edge.")
    no_edge = values == np.inf
    lowest = values.min(initial=0.0)
    if lowest < -_ROUND_OFF * values.max(initial=unit, where=~no_edge):
        raise UserError(
            f"The precomputed distances contain negative values, such as {lowest:.3g}. "
            "If they are similarities, convert them to distances first."
        )
    scaled = to_float32(np.clip(values, 0.0, _FARTHEST * unit) / unit)
    scaled[no_edge] = np.inf
    return scaled
