"""A matrix as a metric sees it, without a second copy.

Every metric and option comes down to Euclidean or Manhattan distance between the rows

    (stored * weights + shift - row mean) * row scale - origin

Standardizing is in `weights`. The cosine distance is half the squared distance between unit rows, and the correlation
distance is the same after each row loses its mean. `origin` is the middle of the unit rows: taking it off in float64
keeps nearly parallel rows apart in float32. A row with no direction has scale 0 and one more coordinate that is 1,
which puts it at cosine distance 1 from the others and 0 from its kind. The Hellinger distance is the square root of
the cosine distance between square roots.

Hamming and Jaccard count columns instead. Their coordinates serve only to group the rows and to start the map.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._numeric.arrays import Doubles, Floats, Rows
from .._numeric.encoding import Encoding, canonical_csr, power_of_two, row_blocks, sample_rows
from .._numeric.jit.thread_pool import run_blocks
from .._numeric.matrix import Matrix
from .._numeric.precomputed import is_sparse
from .._numeric.used_columns import UsedColumns
from .._numeric.work import Progress, Work, finish
from .metrics import ANGULAR, RECAST, recast, recast_matrix

# The columns of `row_terms`. The last two serve sparse rows, whose distances are expanded into dot products.
MEAN, SCALE, CROSS, NORM = range(4)
# Stored values are searched as they are if their typical difference is within this factor of 1.
_PLAIN_RANGE = 2.0**20
_BLOCK_CELLS, _PIECE_CELLS = 1 << 20, 1 << 23


@dataclass(frozen=True, eq=False)
class Points:
    """`unit` is one coordinate step in the data's units. `plain` dense rows are their own coordinates."""

    values: Any
    metric: str
    weights: Doubles
    shift: Doubles
    origin: Doubles
    row_terms: Doubles
    unit: float
    plain: bool
    columns: UsedColumns | None = None  # Only these are stored, unless it is None.

    @staticmethod
    def of(matrix: Matrix, metric: str, standardize: bool, n_jobs: int = 1) -> Work["Points"]:
        if metric in RECAST:
            matrix = yield from recast_matrix(matrix, metric)
        encoding, width, no_terms = matrix.encoding, matrix.values.shape[1], np.empty((0, 4))
        if metric in ("jaccard", "hamming"):
            ones, zeros, unit = np.ones(width), np.zeros(width), 1 / matrix.shape[1] if metric == "hamming" else 1.0
            points = Points(matrix.values, metric, ones, zeros, zeros, no_terms, unit, True, matrix.columns)
            return (yield from points._with_row_terms(n_jobs))
        if standardize and metric not in RECAST:
            mean, spread = matrix.moments
            weights = 1 / np.where(spread > 0, spread, np.inf)
            shift, largest = -mean * weights, 1.0
        else:
            largest = float(encoding.scales.max())
            weights, shift = encoding.scales / largest, encoding.offsets / largest
        typical = _typical_difference(matrix.values, weights)
        angular = metric in ANGULAR
        plain = not angular and bool((weights == 1).all()) and 1 / _PLAIN_RANGE <= typical <= _PLAIN_RANGE
        step = 1.0 if plain else typical
        level = shift.sum() / matrix.shape[1] if metric == "correlation" else 0
        shift = (shift - level) / step if angular else np.zeros(width)
        unit = 1.0 if angular else largest * step
        points = Points(
            matrix.values, metric, weights / step, shift, np.zeros(width), no_terms, unit, plain, matrix.columns
        )
        points = yield from points._with_row_terms(n_jobs)
        if angular and not points.is_sparse:
            points = replace(points, origin=np.median(points.block(sample_rows(len(points))), axis=0))
        return points

    @staticmethod
    def from_coordinates(coordinates: Floats, metric: str = "euclidean") -> "Points":
        width = coordinates.shape[1]
        return Points(
            coordinates, metric, np.ones(width), np.zeros(width), np.zeros(width), np.empty((0, 4)), 1.0, True
        )

    def like(self, rows: Any, encoding: Encoding) -> "Points":
        """Return new rows in the same coordinates: encoded as the matrix was, and sparse or dense alike."""
        if self.columns is not None:
            rows = self.columns.narrow(rows)
        if self.metric != "jaccard":
            rows = canonical_csr(rows) if self.is_sparse else rows.toarray() if is_sparse(rows) else np.asarray(rows)
        if self.metric in RECAST:
            stored = recast(rows, self.metric)
        else:
            stored = encoding.encode_sparse(rows) if self.is_sparse else encoding.encode(rows)
        return finish(replace(self, values=stored)._with_row_terms())

    def take(self, rows: Rows) -> "Points":
        terms = self.row_terms[rows] if len(self.row_terms) else self.row_terms
        return replace(self, values=self.values[rows], row_terms=terms)

    def thinned(self, step: int) -> "Points":
        """Keep one in `step` of the coordinates of dense rows."""
        weights, shift, origin = self.weights[::step], self.shift[::step], self.origin[::step]
        return replace(self, values=self.values[:, ::step], weights=weights, shift=shift, origin=origin)

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def shape(self) -> tuple[int, int]:
        n, width = self.values.shape
        return int(n), int(width)

    @property
    def full_width(self) -> int:
        """The number of columns, with the empty ones that are not stored."""
        return self.columns.width if self.columns else self.shape[1]

    @property
    def _squared_shift(self) -> float:
        """The squared length of `shift` over the full width.

        Columns that are not stored have the shift of the last, which is empty too.
        """
        return float(np.square(self.shift).sum() + (self.full_width - self.shape[1]) * self.shift[-1] ** 2)

    @property
    def is_sparse(self) -> bool:
        return is_sparse(self.values)

    @property
    def row_cost(self) -> int:
        return max(1, int(self.values.nnz) // max(1, len(self))) if self.is_sparse else self.shape[1]

    @property
    def used_columns(self) -> Rows | None:
        """For sparse rows, the columns that store anything."""
        return np.flatnonzero(np.bincount(self.values.indices)) if self.is_sparse else None

    def block(self, rows: slice | Rows) -> Any:
        """Return the rows' float64 coordinates. To stay sparse, sparse rows get only their weights and scale."""
        if self.is_sparse:
            block = self.weighted(rows)
            block.data *= np.repeat(self.row_terms[rows, SCALE], np.diff(block.indptr))
            return block
        return self._coordinates(self.weighted(rows), rows)

    def distances(self, rows: Rows, others: Rows) -> Doubles:
        """Measure pairs of rows in the data's units, by the plain formula in float64."""
        result = np.empty(len(rows))
        for part in row_blocks(len(rows), self.row_cost):
            result[part] = self.to_distances(self._sums(rows[part], others[part])) * self.unit
        return result

    def _sums(self, rows: Rows, others: Rows) -> Any:
        if self.metric == "jaccard":
            shared = self.values[rows].multiply(self.values[others]).sum(axis=1, dtype=np.float64)
            either = self.row_terms[rows, NORM] + self.row_terms[others, NORM] - shared
            return (either - shared) / np.maximum(either, 1)
        gaps = self.block(rows) - self.block(others)
        if self.metric in ("hamming", "manhattan"):
            return (gaps != 0 if self.metric == "hamming" else abs(gaps)).sum(axis=1)
        sums = (gaps * gaps).sum(axis=1)
        if self.metric not in ANGULAR:
            return sums
        ours, theirs = self.row_terms[rows].T, self.row_terms[others].T
        if self.is_sparse:
            # The gap that the coordinates leave out is `stretch * shift - level` in every column.
            stretch, level = ours[SCALE] - theirs[SCALE], ours[SCALE] * ours[MEAN] - theirs[SCALE] * theirs[MEAN]
            sums += stretch * (2 * (gaps @ self.shift) + stretch * self._squared_shift)
            sums += level * (level * self.full_width - 2 * gaps.sum(axis=1))
        return np.maximum(sums, 0) + ((ours[SCALE] == 0) != (theirs[SCALE] == 0))

    def to_distances(self, sums: Any) -> Any:
        """Return the metric's distances in coordinate steps, from what the kernels sum."""
        if self.metric in ANGULAR:
            sums = sums / 2
        return np.sqrt(sums) if self.metric in ("euclidean", "hellinger") else sums

    def weighted(self, rows: slice | Rows) -> Any:
        if not (self.is_sparse or self.plain):
            return np.multiply(self.values[rows], self.weights)
        block = self.values[rows].astype(np.float64)
        if self.is_sparse:
            block.data *= self.weights[block.indices]
        return block

    def _coordinates(self, weighted: Doubles, rows: slice | Rows) -> Doubles:
        if self.metric in ANGULAR:
            if self.shift.any():
                weighted += self.shift
            if self.metric == "correlation":
                weighted -= self.row_terms[rows, MEAN, None]
            weighted *= self.row_terms[rows, SCALE, None]
            weighted -= self.origin
        return weighted

    def _with_row_terms(self, n_jobs: int = 1) -> Work["Points"]:
        if self.plain and not self.is_sparse:
            return self
        terms = np.zeros((len(self), 4))
        terms[:, SCALE] = 1
        if self.is_sparse or self.metric in ANGULAR:
            describe = self._describe_sparse if self.is_sparse else self._describe_dense

            def describe_block(start: int, stop: int, first: int) -> None:
                describe(self.weighted(slice(first + start, first + stop)), terms[first + start : first + stop])

            block = max(1, _BLOCK_CELLS // self.row_cost)
            for rows in row_blocks(len(self), self.row_cost, _PIECE_CELLS):
                run_blocks(describe_block, rows.stop - rows.start, rows.start, block=block, n_jobs=n_jobs)
                yield Progress("Measuring rows", rows.stop / len(self))
        return replace(self, row_terms=terms)

    def _describe_dense(self, weighted: Doubles, terms: Doubles) -> None:
        if self.metric == "correlation":
            terms[:, MEAN] = weighted.mean(axis=1)
            weighted -= terms[:, MEAN, None]
        if self.shift.any():
            weighted += self.shift
        terms[:, SCALE] = _inverse_length(np.square(weighted, out=weighted).sum(axis=1), 1e-24 * terms[:, MEAN] ** 2)

    def _describe_sparse(self, weighted: Any, terms: Doubles) -> None:
        width = self.full_width
        if self.metric in ("jaccard", "hamming"):
            terms[:, NORM] = (weighted != 0).sum(axis=1)
            if self.metric == "jaccard":
                terms[:, SCALE] = _inverse_length(terms[:, NORM], np.zeros(1))
            return
        if self.metric not in ANGULAR:
            terms[:, NORM] = abs(weighted).power(1 if self.metric == "manhattan" else 2).sum(axis=1)
            return
        if self.metric == "correlation":
            terms[:, MEAN] = weighted.sum(axis=1) / width
        own, shared = weighted.power(2).sum(axis=1), self._squared_shift
        terms[:, CROSS] = weighted @ self.shift + shared / 2
        squares = own + 2 * terms[:, CROSS] - width * terms[:, MEAN] ** 2
        terms[:, SCALE] = _inverse_length(squares, 1e-13 * (own + shared))
        terms[:, NORM] = 1


def _inverse_length(squares: Doubles, round_off: Doubles) -> Doubles:
    return 1 / np.sqrt(np.where(squares > round_off, squares, np.inf))


def _typical_difference(values: Any, weights: Doubles) -> float:
    """Return a power of two near the largest coordinate difference of two ordinary rows, whatever the outliers."""
    sample = values[sample_rows(values.shape[0])].astype(np.float64)
    gaps = (abs(sample[1:] - sample[:-1]) * weights).max(axis=1)
    gaps = gaps.toarray() if is_sparse(gaps) else gaps
    if gaps.any():
        return float(power_of_two(np.median(gaps[gaps > 0])))
    # Nearly every row is a copy of one.
    ranges = values.max(axis=0).astype(np.float64) - values.min(axis=0)
    return float(power_of_two(((ranges.toarray() if is_sparse(ranges) else ranges) * weights).max()))
