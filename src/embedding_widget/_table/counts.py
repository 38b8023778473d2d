"""Raw counts as principal components, by the usual single-cell recipe: `prepare="counts"`.

The choice of genes is that of Satija et al. (2015): the greatest dispersion among genes of a like mean.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .._numeric.arrays import Doubles, Rows
from .._numeric.components import Components, principal_components
from .._numeric.encoding import canonical_csr, sample_rows
from .._numeric.work import finish

TOTAL = 10_000
VARIABLE_COLUMNS = 2_000
COMPONENTS = 50
# The axes are found from this many rows, and then serve for all.
FITTED_ROWS = 20_000
_MEAN_BINS = 20


@dataclass(frozen=True)
class _SparseRows:
    """A CSR array, as `principal_components` reads it."""

    values: Any
    used_columns: Rows | None = None  # all, since each was chosen for varying

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    @property
    def row_cost(self) -> int:
        return max(1, int(self.values.nnz) // self.shape[0])

    def block(self, rows: slice) -> Any:
        return self.values[rows]


@dataclass(frozen=True)
class CountsRecipe:
    width: int
    columns: Rows  # the most variable
    components: Components

    @classmethod
    def fit(cls, shape: tuple[int, int], blocks: Callable[[], Iterator[Any]]) -> Self:
        """`blocks()` gives all the rows, some at a time, dense or sparse and with no gaps."""
        from scipy import sparse

        n_rows, width = shape
        sums, squares = np.zeros(width), np.zeros(width)
        for rows in map(_normalized, blocks()):
            sums += np.bincount(rows.indices, rows.data, width)
            squares += np.bincount(rows.indices, rows.data**2, width)
        columns = _most_variable(sums / n_rows, squares / n_rows - (sums / n_rows) ** 2)
        if len(columns) == 0:
            raise ValueError('With prepare="counts" all rows are identical: they differ in their totals at most.')

        fitted = np.zeros(n_rows, bool)
        fitted[sample_rows(n_rows, FITTED_ROWS)] = True
        start, sample = 0, []
        for block in blocks():
            sample.append(_logged(block[np.flatnonzero(fitted[start : start + block.shape[0]])], columns))
            start += block.shape[0]
        count = min(COMPONENTS, len(columns), n_rows - 1)
        source = _SparseRows(sparse.vstack(sample, format="csr"))
        return cls(width, columns, finish(principal_components(source, count, rough=True)))

    def __call__(self, block: Any) -> Doubles:
        axes = self.components.axes
        scores: Doubles = _logged(block, self.columns) @ axes - (self.components.mean[:, None] * axes).sum(axis=0)
        return scores

    def column_shares(self, component_shares: Doubles) -> Doubles:
        shares = np.zeros(self.width)
        shares[self.columns] = self.components.axes**2 @ component_shares
        return shares


def _normalized(block: Any) -> Any:
    rows = canonical_csr(block if hasattr(block, "tocsr") else block.astype(np.float64))
    if (lowest := rows.data.min(initial=0)) < 0:
        raise ValueError(
            f'prepare="counts" needs counts, and the features have negative values such as {lowest:.3g}. '
            "If they are scaled or reduced already, leave prepare out, or name the counts in features=."
        )
    rows.data *= TOTAL / np.repeat(rows.sum(axis=1), np.diff(rows.indptr))
    return rows


def _logged(block: Any, columns: Rows) -> Any:
    return _normalized(block)[:, columns].log1p()


def _most_variable(mean: Doubles, variance: Doubles) -> Rows:
    varying = np.flatnonzero(variance > 1e-12 * mean**2)
    if len(varying) <= VARIABLE_COLUMNS:
        return varying
    level, dispersion = np.log1p(mean[varying]), np.log(variance[varying] / mean[varying])
    bins = np.digitize(level, np.linspace(level.min(), level.max(), _MEAN_BINS + 1)[1:-1])
    sizes = np.maximum(np.bincount(bins), 1)
    excess = dispersion - (np.bincount(bins, dispersion) / sizes)[bins]
    spread = np.sqrt(np.bincount(bins, excess**2) / np.maximum(sizes - 1, 1))[bins]
    # A column that is alone in its bin counts as one deviation above the rest.
    scores = np.divide(excess, spread, out=np.ones(len(varying)), where=spread > 0)
    return varying[np.sort(np.argsort(-scores, kind="stable")[:VARIABLE_COLUMNS])]
