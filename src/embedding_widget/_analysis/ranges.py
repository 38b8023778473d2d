"""The range of a column that is worth showing."""

import numpy as np

from .._numeric.arrays import Doubles


def robust_range(values: Doubles) -> tuple[float, float]:
    """The least and greatest finite value that is not an outlier; never an empty range.

    An outlier lies further from the middle 80 % than that is wide, which for normal data is 3.8 standard deviations.
    """
    finite = values[np.isfinite(values)]
    if len(finite) == 0:
        return 0.0, 1.0
    # Where most rows share one value, as with the zeros of a gene, the others say what is usual.
    median = np.quantile(finite, 0.5, method="lower")
    others = finite[finite != median]
    body = others if 0 < 2 * len(others) < len(finite) else finite
    low, high = np.quantile(body, 0.1, method="higher"), np.quantile(body, 0.9, method="lower")
    low, high = min(low, median), max(high, median)
    usual = finite[(finite >= low - (high - low)) & (finite <= high + (high - low))]
    for candidates in (usual, finite):
        if candidates.min() < candidates.max():
            return float(candidates.min()), float(candidates.max())
    margin = abs(float(median)) * 1e-6 if abs(median) > 1e6 else 0.5
    return float(median) - margin, float(median) + margin
