"""Sparse rows as their leading principal components, for what needs dense ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._numeric.arrays import Doubles, Rows
from ..._numeric.components import Components, principal_components
from ..._numeric.encoding import canonical_csr, sample_rows
from ..._numeric.work import Work
from ..features import Features, in_columns
from .step import Step

_FITTED_ROWS = 20_000


@dataclass(frozen=True)
class _SparseRows:
    """A CSR array, as `principal_components` reads it."""

    values: Any
    used_columns: Rows | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    @property
    def row_cost(self) -> int:
        return max(1, int(self.values.nnz) // self.shape[0])

    def block(self, rows: slice) -> Any:
        return self.values[rows]


@dataclass
class Reduction(Step):
    input_width: int
    columns: Rows  # Those that the fitted rows use.
    components: Components

    @staticmethod
    def fit(rows: Features, count: int) -> Work["Reduction"]:
        sample = canonical_csr(rows.read(sample_rows(rows.n_rows, _FITTED_ROWS), None))
        columns = np.unique(sample.indices)
        count = min(count, len(columns), sample.shape[0] - 1)
        components = yield from principal_components(_SparseRows(in_columns(sample, columns)), count, rough=True)
        step = Reduction(len(rows.names), columns, components)
        step.width = count
        return step

    def transform(self, block: Any) -> Doubles:
        axes, mean = self.components.axes, self.components.mean
        scores: Doubles = in_columns(canonical_csr(block), self.columns) @ axes - (mean[:, None] * axes).sum(axis=0)
        return scores

    def input_shares(self, shares: Doubles) -> Doubles:
        of_inputs = np.zeros(self.input_width)
        of_inputs[self.columns] = self.components.axes**2 @ shares
        return of_inputs
