"""Rows that share nothing with a row, under cosine or correlation: they are all at distance 1 from it.

Where a list ends in such a tie, which of them got in is chance. An edge would tear such a row from its cluster.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_ROUND_OFF = 1e-5


def _are_strangers(distances: NDArray[Any], unit: float) -> NDArray[np.bool_]:
    return np.asarray(np.abs(distances * unit - 1) < _ROUND_OFF)


def cut_strangers(distances: NDArray[Any], k: int, unit: float = 1.0) -> NDArray[Any]:
    """The lists with inf, which means no edge, for a tie of strangers that reaches the kth place."""
    tied = _are_strangers(distances[:, k - 1 : k], unit)
    if not tied.any():
        return distances
    return np.where(tied & _are_strangers(distances, unit), np.inf, distances)


def count_loners(distances: NDArray[Any], unit: float) -> int:
    """How many lists hold nothing but strangers and the row's own copies."""
    lists = distances[_are_strangers(distances[:, -1], unit)]
    return int((_are_strangers(lists, unit) | (lists * unit < _ROUND_OFF)).all(axis=1).sum())
