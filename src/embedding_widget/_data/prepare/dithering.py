"""Rounded numbers, spread over the step that they were rounded to.

Where a group of rows is tight in every other column, the steps of "3 %, 4 %, 5 %" are its widest gaps, and a map cuts
it into one island for each. That shows how the column was written down, and nothing about the rows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..._numeric.arrays import Doubles
from ..._numeric.encoding import sample_rows
from ..._numeric.work import Progress, Work
from ..features import Features
from .step import Step
from .weights import FEW_VALUES, MOST_COLUMNS

_FITTED_ROWS = 5_000
_ROWS_PER_VALUE = 5
# In standard deviations. A narrower step cuts nothing, and a wider one is a difference in its own right.
_NARROWEST, _WIDEST = 0.01, 0.3


@dataclass(frozen=True)
class Dithering(Step):
    """The shift follows from a row's own values, so equal rows stay equal and a new row lands where its copy lies."""

    steps: dict[int, tuple[Doubles, Doubles]]  # for each rounded column, its values and the step at each
    frequencies: Doubles

    @staticmethod
    def fit(rows: Features) -> Work["Dithering"]:
        yield Progress("Scaling columns", 1.0)
        if rows.is_sparse or len(rows.names) > MOST_COLUMNS:
            return Dithering({}, np.empty(0))
        sample, steps = rows.dense_rows(sample_rows(rows.n_rows, _FITTED_ROWS)), {}
        for place, column in enumerate(sample.T):
            values, counts = np.unique(column, return_counts=True)
            if FEW_VALUES < len(values) <= (len(sample) - counts.max()) / _ROWS_PER_VALUE:
                # The median of nearby gaps, since a single wide one, as after a heap of zeros, is real.
                usual = np.median(sliding_window_view(np.pad(np.diff(values), (3, 2), "reflect"), 5), axis=1)
                if np.median(usual) > _NARROWEST:
                    steps[place] = values, np.minimum(usual, _WIDEST)
        return Dithering(steps, 1000 * (1 + np.abs(sample).mean(axis=0)))

    def transform(self, block: Any) -> Any:
        if not self.steps:
            return block
        spread = np.array(block, np.float64, order="C")
        totals = spread.sum(axis=1)
        for place, (values, steps) in self.steps.items():
            # A fast triangle wave is spread evenly like noise, yet round-off hardly moves it.
            shifts = 2 * np.abs(totals * self.frequencies[place] % 1 - 0.5) - 0.5
            spread[:, place] += shifts * np.interp(spread[:, place], values, steps)
        return spread
