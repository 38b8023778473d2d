"""This kernel is apart from the scores, so that importing them does not import numba."""

from typing import Any

from .._numeric.jit.compiler import kernel


@kernel
def count_below(values: Any, limits: Any, counts: Any) -> None:
    """Add to `counts[i, j]` how many of `values[i]` are below `limits[i, j]`."""
    for i in range(limits.shape[0]):
        line = values[i]
        for j in range(limits.shape[1]):
            limit, count = limits[i, j], 0
            for place in range(len(line)):
                count += line[place] < limit
            counts[i, j] += count
