"""A matrix as a metric sees it, without a second copy.

Every metric and option comes down to Euclidean or Manhattan distance between the rows

    (stored * weights + shift - row mean) * row scale - origin

Standardizing is in `weights`. The cosine distance is half the squared distance between unit rows, and the correlation
distance is the same after each row loses its mean. `origin` is the middle of the unit rows: taking it off in float64
keeps nearly parallel rows apart in float32. A row with no direction has scale 0 and one more coordinate that is 1,
which puts it at cosine distance 1 from the others and 0 from its kind.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._numeric.arrays import Doubles, Floats, Rows
from .._numeric.encoding import power_of_two, row_blocks, sample_rows
from .._numeric.matrix import Matrix
from .._numeric.precomputed import is_sparse
from .._numeric.work import Progress, Work, finish

ANGULAR = ("cosine", "correlation")
# The columns of `row_terms`. The last two serve sparse rows, whose distances are expanded into dot products.
MEAN, SCALE, CROSS, NORM = range(4)
# Stored values are searched as they are if their typical difference is within this factor of 1.
_PLAIN_RANGE = 2.0**20
_PIECE_CELLS = 1 << 21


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

    @staticmethod
    def of(matrix: Matrix, metric: str, standardize: bool) -> Work["Points"]:
        encoding, width = matrix.encoding, matrix.shape[1]
        if standardize:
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
        shift = (shift - (shift.mean() if metric == "correlation" else 0)) / step if angular else np.zeros(width)
        unit = 1.0 if angular else largest * step
        points = Points(matrix.values, metric, weights / step, shift, np.zeros(width), np.empty((0, 4)), unit, plain)
        points = yield from points._with_row_terms()
        if angular and not points.is_sparse:
            points = replace(points, origin=np.median(points.block(sample_rows(len(points))), axis=0))
        return points

    @staticmethod
    def from_coordinates(coordinates: Floats, metric: str = "euclidean") -> "Points":
        width = coordinates.shape[1]
        return Points(
            coordinates, metric, np.ones(width), np.zeros(width), np.zeros(width), np.empty((0, 4)), 1.0, True
        )

    def like(self, stored: Any) -> "Points":
        """Other stored rows in the same coordinates."""
        return finish(replace(self, values=stored)._with_row_terms())

    def take(self, rows: Rows) -> "Points":
        terms = self.row_terms[rows] if len(self.row_terms) else self.row_terms
        return replace(self, values=self.values[rows], row_terms=terms)

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def shape(self) -> tuple[int, int]:
        n, width = self.values.shape
        return int(n), int(width)

    @property
    def is_sparse(self) -> bool:
        return is_sparse(self.values)

    @property
    def row_cost(self) -> int:
        return max(1, int(self.values.nnz) // max(1, len(self))) if self.is_sparse else self.shape[1]

    def block(self, rows: slice | Rows) -> Any:
        """Float64 coordinates. To stay sparse, sparse rows get only their weights and scale."""
        if self.is_sparse:
            block = self._weighted(rows)
            block.data *= np.repeat(self.row_terms[rows, SCALE], np.diff(block.indptr))
            return block
        return self._coordinates(self._weighted(rows), rows)

    def distances(self, row: int, others: Rows) -> Doubles:
        """From one row to some others in the data's units, by the plain formula in float64."""
        result = np.empty(len(others))
        for part in row_blocks(len(others), self.shape[1]):
            rows = np.append(others[part], row)
            weighted = self._weighted(rows)
            coordinates = self._coordinates(weighted.toarray() if self.is_sparse else weighted, rows)
            gaps = np.abs(coordinates[:-1] - coordinates[-1])
            sums = (gaps if self.metric == "manhattan" else gaps**2).sum(axis=1)
            if self.metric in ANGULAR:
                blank = self.row_terms[rows, SCALE] == 0
                sums += blank[:-1] != blank[-1]
            result[part] = self.to_distances(sums) * self.unit
        return result

    def to_distances(self, sums: Any) -> Any:
        """The metric's distances in coordinate steps, from sums of squared or absolute differences."""
        if self.metric in ANGULAR:
            return sums / 2
        return sums if self.metric == "manhattan" else np.sqrt(sums)

    def _weighted(self, rows: slice | Rows) -> Any:
        block = self.values[rows].astype(np.float64)
        if self.is_sparse:
            block.data *= self.weights[block.indices]
        elif not self.plain:
            block *= self.weights
        return block

    def _coordinates(self, weighted: Doubles, rows: slice | Rows) -> Doubles:
        if self.metric in ANGULAR:
            weighted += self.shift
            weighted -= self.row_terms[rows, MEAN, None]
            weighted *= self.row_terms[rows, SCALE, None]
            weighted -= self.origin
        return weighted

    def _with_row_terms(self) -> Work["Points"]:
        if self.plain and not self.is_sparse:
            return self
        terms = np.zeros((len(self), 4))
        terms[:, SCALE] = 1
        if self.is_sparse or self.metric in ANGULAR:
            describe = self._describe_sparse if self.is_sparse else self._describe_dense
            for rows in row_blocks(len(self), self.row_cost, _PIECE_CELLS):
                describe(self._weighted(rows), terms[rows])
                yield Progress("Measuring rows", rows.stop / len(self))
        return replace(self, row_terms=terms)

    def _describe_dense(self, weighted: Doubles, terms: Doubles) -> None:
        if self.metric == "correlation":
            terms[:, MEAN] = weighted.mean(axis=1)
            weighted -= terms[:, MEAN, None]
        weighted += self.shift
        terms[:, SCALE] = _inverse_length(np.square(weighted).sum(axis=1), 1e-24 * terms[:, MEAN] ** 2)

    def _describe_sparse(self, weighted: Any, terms: Doubles) -> None:
        width = self.shape[1]
        if self.metric not in ANGULAR:
            terms[:, NORM] = abs(weighted).power(1 if self.metric == "manhattan" else 2).sum(axis=1)
            return
        if self.metric == "correlation":
            terms[:, MEAN] = weighted.sum(axis=1) / width
        own, shared = weighted.power(2).sum(axis=1), float(np.square(self.shift).sum())
        terms[:, CROSS] = weighted @ self.shift + shared / 2
        squares = own + 2 * terms[:, CROSS] - width * terms[:, MEAN] ** 2
        terms[:, SCALE] = _inverse_length(squares, 1e-13 * (own + shared))
        terms[:, NORM] = 1


def _inverse_length(squares: Doubles, round_off: Doubles) -> Doubles:
    return 1 / np.sqrt(np.where(squares > round_off, squares, np.inf))


def _typical_difference(values: Any, weights: Doubles) -> float:
    """A power of two near the largest coordinate difference of two ordinary rows, whatever the outliers."""
    sample = values[sample_rows(values.shape[0])].astype(np.float64)
    gaps = (abs(sample[1:] - sample[:-1]) * weights).max(axis=1)
    gaps = gaps.toarray() if is_sparse(gaps) else gaps
    if gaps.any():
        return float(power_of_two(np.median(gaps[gaps > 0])))
    # Nearly every row is a copy of one.
    ranges = values.max(axis=0).astype(np.float64) - values.min(axis=0)
    return float(power_of_two(((ranges.toarray() if is_sparse(ranges) else ranges) * weights).max()))
