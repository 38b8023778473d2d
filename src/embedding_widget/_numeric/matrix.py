"""The one float32 copy of the features, which every metric and option reads."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from .arrays import Doubles, Rows
from .encoding import Encoding, canonical_csr, choose_offsets, row_blocks, sample_rows, to_float32
from .precomputed import is_sparse, read_distances
from .used_columns import UsedColumns

MIN_ROWS = 3
# A table's `read` has a cost per column and call, so it is asked for many rows at once.
_READ_CELLS = 1 << 21
# A sum of many shares is off by up to about this many of its last bits' steps.
_ROUND_OFF_STEPS = 4
# Rows are blurred if, for this many of the sample, rounding moves them by a tenth of the way to another row.
_BLURRED_ROWS, _BLUR = 4, 0.1


@dataclass(frozen=True, eq=False)
class Matrix:
    """Features, or distances among rows. Make one with a `from_` method; it never changes.

    `values` is a float32 array or CSR array, in the form that `encoding` describes. If nearly all columns of
    sparse data are empty, only `columns` are stored. Then `values`, `encoding`, `moments` and `variance_shares` are
    over those, while `shape` and `decoded` keep the data's own width.
    """

    values: Any
    encoding: Encoding
    is_distances: bool = False
    is_blurred: bool = False  # whether float32 lost the differences among some rows
    columns: UsedColumns | None = None
    is_weighted: bool = False  # whether each column has the scale that it should have, so that none is standardized

    @staticmethod
    def from_rows(shape: tuple[int, int], read: Callable[[int, int], NDArray[Any]]) -> "Matrix":
        """Make a matrix from `read(start, stop)`, which gives those rows as finite real numbers and is called twice."""
        _check_shape(shape)
        blocks = row_blocks(*shape, cells=_READ_CELLS)
        sampled = sample_rows(shape[0])
        low, high, sample = np.full(shape[1], np.inf), np.full(shape[1], -np.inf), []
        for rows in blocks:
            block = np.asarray(read(rows.start, rows.stop))
            low, high = np.minimum(low, block.min(axis=0)), np.maximum(high, block.max(axis=0))
            sample.append(block[sampled[(sampled >= rows.start) & (sampled < rows.stop)] - rows.start])
        low, high = low.astype(np.float64), high.astype(np.float64)
        _check_ranges(low, high)
        originals = np.concatenate(sample).astype(np.float64)
        encoding = Encoding.covering(choose_offsets(originals, low, high), low, high)
        values = np.empty(shape, np.float32)
        for rows in blocks:
            encoding.encode(np.asarray(read(rows.start, rows.stop)), values[rows])
        return Matrix(values, encoding, is_blurred=_is_blurred(originals, encoding.decode(values[sampled])))

    @staticmethod
    def from_array(data: Any) -> "Matrix":
        """Make a matrix from a finite 2-D array, or any scipy sparse matrix."""
        if not is_sparse(data):
            array = np.asarray(data)
            return Matrix.from_rows(array.shape, lambda start, stop: array[start:stop])
        _check_shape(data.shape)
        rows = canonical_csr(data)
        if (columns := UsedColumns.of(rows)) is not None:
            return replace(Matrix.from_array(columns.narrow(rows)), columns=columns)
        low, high = (extreme(axis=0).toarray().ravel() for extreme in (rows.min, rows.max))
        _check_ranges(low, high)
        offsets = np.zeros(rows.shape[1])
        filled = np.flatnonzero(2 * np.bincount(rows.indices, minlength=rows.shape[1]) >= rows.shape[0])
        sampled = sample_rows(rows.shape[0])
        sample = rows[sampled][:, filled].toarray()
        offsets[filled] = choose_offsets(sample, low[filled], high[filled])
        encoding = Encoding.covering(offsets, low, high)
        matrix = Matrix(encoding.encode_sparse(rows), encoding)
        return replace(matrix, is_blurred=_is_blurred(rows[sampled], matrix.decoded(sampled)))

    @staticmethod
    def from_distances(data: Any) -> "Matrix":
        """Make a matrix from square or condensed distances, or a sparse graph of them."""
        values, unit = read_distances(data)
        return _distance_matrix(values, unit)

    @property
    def shape(self) -> tuple[int, int]:
        n, width = self.values.shape
        return int(n), self.columns.width if self.columns else int(width)

    @property
    def is_sparse(self) -> bool:
        return is_sparse(self.values)

    @property
    def notices(self) -> list[str]:
        if not self.is_blurred:
            return []
        return [
            "Some rows differ by too little, beside the size of their values, for the 7 digits that a map is made "
            "from. They may share a spot. If groups of rows lie very far apart, move them closer or map each alone."
        ]

    def decoded(self, rows: slice | Rows) -> Any:
        """Return rows in the data's units, not to be written to. A zero comes back as exactly zero."""
        return self.columns.widen(self._decoded(rows)) if self.columns else self._decoded(rows)

    def _decoded(self, rows: slice | Rows) -> Any:
        block, encoding = self.values[rows], self.encoding
        if not encoding.offsets.any() and (encoding.scales == 1).all():
            return block
        if not self.is_sparse:
            return np.where(block == encoding.encode(np.zeros((1, self.shape[1]))), 0.0, encoding.decode(block))
        from scipy import sparse

        moved = np.flatnonzero(encoding.offsets)
        filled = Matrix(block[:, moved].toarray(), Encoding(encoding.offsets[moved], encoding.scales[moved]))
        back = sparse.eye_array(block.shape[1], format="csr")[moved]
        rest = block @ sparse.diags_array(np.where(encoding.offsets == 0, encoding.scales, 0.0))
        return canonical_csr(rest + sparse.csr_array(filled.decoded(slice(None))) @ back)

    @cached_property
    def lowest(self) -> float:
        """The smallest value, in the data's units."""
        lows = self.values.min(axis=0)
        row = Matrix((lows.toarray() if self.is_sparse else lows).reshape(1, -1), self.encoding)
        return float(row.decoded(slice(None)).min())

    def take(self, rows: Rows) -> "Matrix":
        """Return these rows as a matrix of their own."""
        rows = np.asarray(rows)
        if self.is_distances:
            among = self.values[rows][:, rows] if self.is_sparse else self.values[np.ix_(rows, rows)]
            return _distance_matrix(among, float(self.encoding.scales[0]))
        if not self.is_sparse:
            shape = (len(rows), self.shape[1])
            taken = Matrix.from_rows(shape, lambda start, stop: self.encoding.decode(self.values[rows[start:stop]]))
            return replace(taken, is_blurred=self.is_blurred, is_weighted=self.is_weighted)
        _check_shape((len(rows), self.shape[1]))
        values = self.values[rows]
        _check_ranges(values.min(axis=0).toarray(), values.max(axis=0).toarray())
        return replace(self, values=values)

    def fingerprint(self) -> str:
        """Return a digest that is the same for the same values in the same order, on any machine."""
        digest = hashlib.sha256(repr((self.shape, self.is_distances)).encode())
        for array, dtype in self._fingerprinted():
            digest.update(np.ascontiguousarray(array, dtype).data)
        return digest.hexdigest()

    def _fingerprinted(self) -> Iterator[tuple[Any, str]]:
        """Yield the arrays as they would be with every column stored, since saved files hold their digest."""
        for by_column in (self.encoding.offsets, self.encoding.scales):
            for part in row_blocks(self.shape[1], 1):
                yield self.columns.expand(by_column, part.start, part.stop) if self.columns else by_column[part], "<f8"
        if self.is_sparse:
            rows = self.columns.widen(self.values) if self.columns else self.values
            yield from ((rows.indptr, "<i8"), (rows.indices, "<i4"), (rows.data, "<f4"))
        else:
            yield self.values, "<f4"

    @cached_property
    def moments(self) -> tuple[Doubles, Doubles]:
        """The mean and standard deviation of each stored column. One that varies by round-off alone has none."""
        mean, spread = self._plain_moments()
        offsets, scales = self.encoding.offsets, self.encoding.scales
        level = np.abs(mean + offsets / scales)
        noise = spread <= _ROUND_OFF_STEPS * np.finfo(np.float64).eps * level
        # Values that came as float32 have coarser steps. Whole numbers are exact at any size.
        close = (spread <= _ROUND_OFF_STEPS * np.finfo(np.float32).eps * level) & (spread > 0) & ~noise
        if close.any():
            sample = self._decoded(sample_rows(self.shape[0]))[:, np.flatnonzero(close)]
            sample = sample.toarray() if self.is_sparse else sample
            noise[close] = (sample == to_float32(sample)).all(axis=0) & (sample != np.rint(sample)).any(axis=0)
        return mean, spread if noise.all() else np.where(noise, 0.0, spread)

    def _plain_moments(self) -> tuple[Doubles, Doubles]:
        n, width = self.values.shape
        if self.is_sparse:
            columns, data = self.values.indices, self.values.data
            mean = np.bincount(columns, data, width) / n
            zeros = n - np.bincount(columns, minlength=width)
            return mean, np.sqrt((np.bincount(columns, (data - mean[columns]) ** 2, width) + zeros * mean**2) / n)
        mean = self.values.sum(axis=0, dtype=np.float64) / n
        squares = np.zeros(width)
        for rows in row_blocks(n, width):
            centred = self.values[rows] - mean
            squares += np.einsum("ij,ij->j", centred, centred)
        return mean, np.sqrt(squares / n)

    def variance_shares(self) -> Doubles:
        """Return each column's share of the total variance."""
        spread = self.moments[1] * self.encoding.scales
        variance: Doubles = (spread / spread.max()) ** 2
        return variance / float(variance.sum())


def _is_blurred(originals: Any, rounded: Any) -> bool:
    """Judge from a sample of rows whether float32 lost their differences. Those of float64's round-off do not count."""

    def largest(block: Any, axis: int) -> Any:
        sizes = abs(block).max(axis=axis)
        return sizes.toarray().ravel() if is_sparse(sizes) else sizes

    errors = originals - rounded
    by_column = largest(errors, 0)
    worst = originals[:, [int(by_column.argmax())]]
    worst = (worst.toarray() if is_sparse(worst) else worst).ravel()
    order = np.argsort(worst)
    if (by_column.max() / 2 > _BLUR * np.diff(worst[order] / 2)).sum() < _BLURRED_ROWS:
        return False  # That column alone keeps the rows apart.
    halves = originals[order] / 2
    gaps, moves = largest(halves[1:] - halves[:-1], 1), largest(errors, 1)[order[1:]] / 2
    return int(((moves > _BLUR * gaps) & (gaps > 1e-14 * largest(halves[1:], 1))).sum()) >= _BLURRED_ROWS


def _distance_matrix(values: Any, unit: float) -> Matrix:
    n = values.shape[0]
    _check_shape((n, n))
    lengths = values.data[:, None] if is_sparse(values) else values
    blocks = [lengths[rows] for rows in row_blocks(*lengths.shape)]
    if not any(np.isfinite(block).any() for block in blocks):
        raise UserError("The precomputed distances have no edge between two different rows.")
    if not any((np.isfinite(block) & (block > 0)).any() for block in blocks):
        raise UserError("All rows are identical: every precomputed distance is zero.")
    return Matrix(values, Encoding(np.zeros(n), np.full(n, unit)), is_distances=True)


def _check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise UserError(f"The data must be 2-D, one row per point, but its shape is {shape}.")
    if shape[0] < MIN_ROWS:
        raise UserError(f"A map needs at least {MIN_ROWS} rows, but there are only {shape[0]}.")
    if shape[1] == 0:
        raise UserError("The data has no numeric columns.")


def _check_ranges(low: Doubles, high: Doubles) -> None:
    if not (np.isfinite(low).all() and np.isfinite(high).all()):
        raise UserError("The features contain NaN or infinity.")
    if (low == high).all():
        raise UserError("All rows are identical, so there is nothing to map.")
