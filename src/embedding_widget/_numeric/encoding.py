"""How columns of any size and offset fit into float32: stored = (value - offset) / scale.

Ordinary columns are stored as they are, so every dtype of the same values gives the same bits and a short row keeps
its direction for the cosine. Only a column that float32 would damage gets an offset or a scale, and both are exact.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .arrays import Doubles, Floats, Rows

# Without an offset, float32 still resolves a column's spread to 1 part in 16,000 at this ratio of level to spread.
_LEVEL_TO_SPREAD = 1024.0
# Squares of values within 2^±40 can be summed in float32.
_SAFE_EXPONENT = 40
_SAMPLE_ROWS = 256
_BLOCK_CELLS = 1 << 18
_FLOAT32_MAX = float(np.finfo(np.float32).max)


def row_blocks(n: int, width: int, cells: int = _BLOCK_CELLS) -> list[slice]:
    """Runs of rows with about this many cells each. By default a float64 copy of one stays in the cache."""
    step = max(1, cells // max(1, width))
    return [slice(start, min(start + step, n)) for start in range(0, n, step)]


def sample_rows(n: int, count: int = _SAMPLE_ROWS) -> Rows:
    """Sorted rows, spread by the golden ratio so that no period in the data lines up with them."""
    if n <= count:
        return np.arange(n, dtype=np.intp)
    rows = np.sort((np.arange(count) * 0.6180339887498949 % 1.0 * n).astype(np.intp))
    return rows[np.diff(rows, prepend=-1) > 0]


def power_of_two(value: Any) -> Any:
    """The largest power of two that is at most a positive value. Dividing by it loses no bits."""
    return np.ldexp(1.0, np.frexp(value)[1] - 1)


def choose_offsets(sample: Doubles, low: Doubles, high: Doubles) -> Doubles:
    """Each column's median where it dwarfs the spread, as with timestamps; else zero. Outliers move neither."""
    level = np.sort(sample, axis=0)[len(sample) // 2]
    deviations = np.sort(np.abs(sample / 2 - level / 2), axis=0)
    tied = (deviations == 0).sum(axis=0)
    middle_of_untied = np.minimum((tied + len(sample)) // 2, len(sample) - 1)
    half_spread = np.where(tied < len(sample), deviations[middle_of_untied, np.arange(len(level))], high / 2 - low / 2)
    # With a float32 mantissa, the offset comes off an all-zero row and goes back on without a trace.
    mantissa, exponent = np.frexp(level)
    rounded = np.ldexp(np.trunc(mantissa * 2.0**24), exponent - 24)
    # The plainest offset that leaves the spread resolved. Nanoseconds within a minute need the level itself.
    offsets = level
    for plainer in (rounded, np.zeros_like(level)):
        offsets = np.where(np.abs(level - plainer) / (2 * _LEVEL_TO_SPREAD) > half_spread, offsets, plainer)
    return np.where(low == high, low, offsets) + 0.0


@dataclass(frozen=True)
class Encoding:
    """One offset and one power-of-two scale per column."""

    offsets: Doubles
    scales: Doubles

    @classmethod
    def covering(cls, offsets: Doubles, low: Doubles, high: Doubles) -> Self:
        """Scales for columns with these ranges. A huge column keeps a high peak, which leaves room below an outlier."""
        exponent = np.frexp(np.maximum(np.abs(low / 2 - offsets / 2), np.abs(high / 2 - offsets / 2)))[1]
        shift = np.where(exponent < -_SAFE_EXPONENT, exponent, np.maximum(exponent - _SAFE_EXPONENT, 0))
        return cls(offsets, np.ldexp(1.0, shift))

    def encode(self, rows: NDArray[Any], out: Floats | None = None) -> Floats:
        """Dense rows in stored form. New rows far outside the columns' ranges stay finite."""
        if self.offsets.any() or (self.scales != 1).any():
            rows = rows.astype(np.float64) / self.scales - self.offsets / self.scales
        return to_float32(rows, out)

    def decode(self, stored: Floats) -> Doubles:
        return (stored + self.offsets / self.scales) * self.scales

    def encode_sparse(self, rows: Any) -> Any:
        """Canonical CSR rows in stored form. A column with an offset is mostly filled already, and is filled in."""
        from scipy import sparse

        if self.offsets.any():
            rows = rows - sparse.csr_array(np.ones((rows.shape[0], 1))) @ sparse.csr_array(self.offsets[None])
            rows.sort_indices()
        data = to_float32(rows.data / self.scales[rows.indices])
        return sparse.csr_array((data, rows.indices, rows.indptr), shape=rows.shape)


def to_float32(values: NDArray[Any], out: Floats | None = None) -> Floats:
    """A C-ordered copy with no infinity and no negative zero."""
    stored = np.empty(values.shape, np.float32) if out is None else out
    with np.errstate(over="ignore"):
        np.add(values, np.float32(0), out=stored, dtype=np.float32, casting="unsafe")
    return stored if values.dtype.kind in "biu" else np.clip(stored, -_FLOAT32_MAX, _FLOAT32_MAX, out=stored)


def canonical_csr(matrix: Any) -> Any:
    """A float64 CSR copy of any sparse format, with sorted indices and neither repeats nor stored zeros."""
    from scipy import sparse

    rows = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return rows
