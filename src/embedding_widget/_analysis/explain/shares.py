"""Count the share of rows in each group that hold a level, a word or any other yes-or-no property."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._numeric.arrays import Doubles, Rows


def shares_each(
    holds: Any, codes: Rows, count: int, weights: Doubles | None = None
) -> Iterator[tuple[Doubles, Doubles]]:
    """For each code below `count`, yield the share of its rows that hold each column, and that of all other rows.

    `holds` is a CSR array of ones. The code -1 is in no group. A side without rows has NaN.
    """
    from scipy import sparse

    groups, weights = np.where(codes < 0, count, codes), np.ones(len(codes)) if weights is None else weights
    tallies = sparse.csr_array((weights, (groups, np.arange(len(codes)))), (count + 1, len(codes))) @ holds
    sizes = np.bincount(groups, weights, count + 1)
    totals, everyone = tallies.sum(axis=0), sizes.sum()
    for code in range(count):
        inside, span = np.zeros(holds.shape[1]), slice(*tallies.indptr[code : code + 2])
        inside[tallies.indices[span]] = tallies.data[span]
        yield inside / (sizes[code] or np.nan), (totals - inside) / (everyone - sizes[code] or np.nan)


def fair_sample(codes: Rows, most: int) -> tuple[Rows, Doubles]:
    """Return about `most` places, spread evenly over the codes, and how many rows each stands for."""
    if len(codes) <= most:
        return np.arange(len(codes)), np.ones(len(codes))
    groups = codes + 1
    sizes = np.bincount(groups)
    chances = np.minimum(1, most / np.count_nonzero(sizes) / sizes.clip(1))
    places = np.flatnonzero(np.random.default_rng(0).random(len(codes)) < chances[groups])
    return places, (sizes / np.bincount(groups[places], minlength=len(sizes)).clip(1))[groups[places]]
