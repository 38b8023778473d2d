"""Columns of any unit or kind, as numbers that weigh alike: `prepare="table"`."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from .._numeric.arrays import Doubles, Rows
from .._numeric.encoding import canonical_csr, sample_rows
from .._numeric.precomputed import is_sparse
from .features import Features
from .text_cells import Levels

# In standard deviations: no value lies further from its column's mean, and no two categories further apart.
FARTHEST = 4.0
# The scale turns from linear to logarithmic this many interquartile ranges from the median: 2.7 normal deviations.
_BEND = 2.0
# Where that scale ends, 150 interquartile ranges out.
_END = 5.0
_CLIPPING_ROUNDS = 4
_FITTED_CELLS = 20_000_000


@dataclass(frozen=True)
class Scaling:
    """Z-scores, taken once long tails are drawn in and outliers clipped, so that neither sets the scale."""

    median: Doubles
    bend: Doubles
    mean: Doubles
    deviation: Doubles

    @classmethod
    def fit(cls, numbers: Features, usable: Rows) -> Self:
        width = len(numbers.names)
        rows = usable[sample_rows(len(usable), int(np.clip(_FITTED_CELLS // max(width, 1), 2_000, 100_000)))]
        fitted = np.empty((4, width))
        for places, block in numbers.column_blocks(rows, np.arange(width)):
            for start in range(0, len(places), 64):
                part = block[:, start : start + 64]
                fitted[:, places[start : start + 64]] = _fit(part.toarray() if is_sparse(part) else part)
        return cls(*fitted)

    def __call__(self, block: Any) -> Any:
        """Of rows with no gaps. Sparse ones are shifted so that zero stays zero, which changes no distance."""
        if not is_sparse(block):
            return self._scores(block.astype(np.float64), slice(None))
        rows = canonical_csr(block)
        at_zero = self._scores(np.zeros(len(self.median)), slice(None))
        rows.data = self._scores(rows.data, rows.indices) - at_zero[rows.indices]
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
    values = np.asfortranarray(np.where(np.isfinite(block), block, np.nan), dtype=np.float64)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a column with no value in the sample
        low, median, high = np.nan_to_num(np.nanquantile(values, [0.25, 0.5, 0.75], axis=0))
        # Where most rows share one value, the others say what is usual.
        usual_step = np.nanmedian(np.where(values == median, np.nan, np.abs(values - median)), axis=0)
    bend = _BEND * np.where(high > low, high - low, np.nan_to_num(usual_step, nan=1.0))
    clipped = drawn_in = np.nan_to_num(_drawn_in(values, median, bend))
    for _ in range(_CLIPPING_ROUNDS):
        mean, deviation = clipped.mean(axis=0), clipped.std(axis=0)
        clipped = np.clip(drawn_in, mean - FARTHEST * deviation, mean + FARTHEST * deviation)
    return median, bend, mean, np.where(deviation > 0, deviation, 1.0)


@dataclass(frozen=True)
class OneHot:
    """A column for each level, and one for gaps if there were any. Together they have the variance of one z-score."""

    names: list[str]
    shares: Doubles

    @classmethod
    def fit(cls, levels: Levels, usable: Rows) -> Self:
        counts = np.bincount(levels.codes[usable] % (len(levels.names) + 1), minlength=len(levels.names))
        return cls(levels.names, counts / len(usable))

    def codes_of(self, levels: Levels) -> Rows:
        """Another column's rows by these levels: -1 for a gap, and -2 for a level that was never seen."""
        places = pd.Index(self.names, dtype=object).get_indexer(levels.names)
        codes: Rows = np.append(np.where(places < 0, -2, places), -1)[levels.codes]
        return codes

    def __call__(self, codes: Rows) -> Doubles:
        """A level that the data lacked is all zeros. A gap, if the data had none, is the average row."""
        width = len(self.shares)
        known = np.eye(width)
        gap = known[-1] if width > len(self.names) else self.shares
        variance = max(1 - float(self.shares @ self.shares), 2 / FARTHEST**2)
        rows: Doubles = (np.vstack([known, np.zeros(width), gap]) / np.sqrt(variance))[codes]
        return rows
