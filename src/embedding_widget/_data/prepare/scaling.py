"""Steps that put numbers on one scale: each column of a table, or each row of vectors."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._numeric.arrays import Doubles, Mask
from ..._numeric.encoding import canonical_csr, sample_rows
from ..._numeric.precomputed import is_sparse
from ..._numeric.work import Progress, Work
from ..features import Features
from .step import Step

# In standard deviations: no value lies further from its column's mean, and no two categories further apart.
FARTHEST = 4.0
# The scale turns from linear to logarithmic this many interquartile ranges from the median: 2.7 normal deviations.
_BEND = 2.0
# Where that scale ends, 150 interquartile ranges out.
_END = 5.0
_CLIPPING_ROUNDS = 4
_FITTED_CELLS = 5_000_000
_COLUMNS_AT_ONCE = 16


@dataclass(frozen=True)
class Scaling(Step):
    """Z-scores, taken once long tails are drawn in and outliers clipped, so that neither sets the scale."""

    median: Doubles
    bend: Doubles
    mean: Doubles
    deviation: Doubles
    is_category: Mask  # these columns pass unchanged
    keeps_zeros: bool  # sparse rows are shifted so that zero stays zero, which changes no distance

    @staticmethod
    def fit(rows: Features, categories: Collection[int]) -> Work["Scaling"]:
        width = len(rows.names)
        sample = rows.read(sample_rows(rows.n_rows, int(np.clip(_FITTED_CELLS // width, 2_000, 100_000))), None)
        sample = sample.tocsc() if rows.is_sparse else sample
        fitted = np.empty((4, width))
        for start in range(0, width, _COLUMNS_AT_ONCE):
            yield Progress("Scaling columns", start / width)
            part = sample[:, start : start + _COLUMNS_AT_ONCE]
            fitted[:, start : start + _COLUMNS_AT_ONCE] = _fit(part.toarray() if rows.is_sparse else part)
        median, bend, mean, deviation = fitted
        return Scaling(median, bend, mean, deviation, np.isin(np.arange(width), list(categories)), rows.is_sparse)

    def transform(self, block: Any) -> Any:
        if not self.keeps_zeros:
            return np.where(self.is_category, block, self._scores(block.astype(np.float64), slice(None)))
        rows = canonical_csr(block)
        rows.data = self._scores(rows.data, rows.indices) - self._scores(np.zeros(rows.nnz), rows.indices)
        return rows

    def _scores(self, values: Doubles, columns: Any) -> Doubles:
        drawn_in = _drawn_in(values, self.median[columns], self.bend[columns])
        scores: Doubles = (drawn_in - self.mean[columns]) / self.deviation[columns]
        return scores.clip(-FARTHEST, FARTHEST)


def _drawn_in(values: Doubles, median: Doubles, bend: Doubles) -> Doubles:
    with np.errstate(over="ignore"):
        return np.clip(np.arcsinh((values - median) / bend), -_END, _END)


def _fit(block: Any) -> tuple[Doubles, Doubles, Doubles, Doubles]:
    # In one memory order, so that sums round alike for every kind of table.
    values = np.asfortranarray(block, dtype=np.float64)
    low, median, high = np.quantile(values, [0.25, 0.5, 0.75], axis=0)
    bend = _BEND * (high - low)
    for column in np.flatnonzero(bend == 0):
        # Where most rows share one value, the others say what is usual.
        steps = np.abs(values[:, column] - median[column])
        bend[column] = _BEND * (np.median(steps[steps > 0]) if steps.any() else 1.0)
    clipped = drawn_in = _drawn_in(values, median, bend)
    for _ in range(_CLIPPING_ROUNDS):
        mean, deviation = clipped.mean(axis=0), clipped.std(axis=0)
        clipped = np.clip(drawn_in, mean - FARTHEST * deviation, mean + FARTHEST * deviation)
    return median, bend, mean, np.where(deviation > 0, deviation, 1.0)


class UnitLength(Step):
    """Rows of length 1, between which the Euclidean distance follows the angle. A row of zeros stays as it is."""

    @staticmethod
    def fit(_rows: Features) -> Work["UnitLength"]:
        yield from ()
        return UnitLength()

    def transform(self, block: Any) -> Any:
        rows: Any = canonical_csr(block) if is_sparse(block) else np.ascontiguousarray(block, np.float64)
        lengths = np.sqrt((rows * rows).sum(axis=1))
        lengths[lengths == 0] = 1
        if not is_sparse(rows):
            return rows / lengths[:, None]
        rows.data /= np.repeat(lengths, np.diff(rows.indptr))
        return rows
