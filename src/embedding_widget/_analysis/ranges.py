"""Find the range of a column that is worth showing."""

import numpy as np

from .._numeric.arrays import Doubles


def robust_range(values: Doubles) -> tuple[float, float] | None:
    """Return the least and greatest finite value that is not an outlier, or None if there is no finite value.

    An outlier lies further from the middle 80 % than that is wide, which for normal data is 3.8 standard deviations.
    """
    finite = values[np.isfinite(values)]
    if len(finite) == 0:
        return None
    # Where most rows share one value, as with the zeros of a gene, the others say what is usual.
    median = np.quantile(finite, 0.5, method="lower")
    others = finite[finite != median]
    body = others if 0 < 2 * len(others) < len(finite) else finite
    low, high = np.quantile(body, 0.1, method="higher"), np.quantile(body, 0.9, method="lower")
    low, high = min(low, median), max(high, median)
    usual = finite[(finite >= low - (high - low)) & (finite <= high + (high - low))]
    shown = usual if usual.min() < usual.max() else finite
    return float(shown.min()), float(shown.max())
