"""Raw counts as principal components, by the usual single-cell recipe.

The choice of genes is that of Satija et al. (2015): the greatest dispersion among genes of a like mean.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._numeric.arrays import Doubles, Rows
from ..._numeric.components import Components, components_of_scatter
from ..._numeric.encoding import canonical_csr, row_blocks, sample_rows
from ..._numeric.work import Progress, Work
from ...errors import UserError
from ..features import ALL, Features, in_columns
from .step import Step

TOTAL = 10_000
VARIABLE_COLUMNS = 2_000
COMPONENTS = 50
# The axes are found from this many rows, and then serve for all.
FITTED_ROWS = 20_000
_MEAN_BINS = 20
_MOST_EXACT_COLUMNS, _STEPS = 1024, 16
# The products of this many rounded rows sum to less than 2²⁴ steps.
_EXACT_ROWS = int(2**24 / (_STEPS * np.log1p(TOTAL) + 1) ** 2)


@dataclass
class CountComponents(Step):
    """Each row as shares of its total, logged, in the most variable columns, along their principal axes."""

    input_width: int
    log_base: float | None  # of values that were logged already, which is undone first
    columns: Rows
    components: Components

    @staticmethod
    def fit(rows: Features, log_base: float | None) -> Work["CountComponents"]:
        columns, empty = yield from _variable_columns(rows, log_base)
        sampled = sample_rows(rows.n_rows, FITTED_ROWS)
        mean, products = yield from _scatter(rows, sampled, columns, log_base)
        count = min(COMPONENTS, len(columns), len(sampled) - 1)
        components = yield from components_of_scatter(products, mean, len(sampled), count)
        step = CountComponents(len(rows.names), log_base, columns, components)
        step.width = count
        if empty:
            step.notices = [
                f"{empty:,} of {rows.n_rows:,} rows have no counts at all, so they lie together on the map. "
                "Filter them out first."
            ]
        return step

    def transform(self, block: Any) -> Doubles:
        axes, mean = self.components.axes, self.components.mean
        scores: Doubles = _logged(block, self.columns, self.log_base) @ axes - (mean[:, None] * axes).sum(axis=0)
        return scores

    def input_shares(self, shares: Doubles) -> Doubles:
        of_inputs = np.zeros(self.input_width)
        of_inputs[self.columns] = self.components.axes**2 @ shares
        return of_inputs


def _scatter(rows: Features, sampled: Rows, columns: Rows, log_base: float | None) -> Work[tuple[Doubles, Doubles]]:
    """The mean of the sampled rows' logged values, and the summed products of their centred columns.

    One product of dense blocks is several times as fast as the many sparse ones of an iterative method. Many columns
    are rounded to sixteenths first. That is far below their noise, and makes float32 exact, whatever BLAS's threads.
    """
    is_wide = len(columns) > _MOST_EXACT_COLUMNS
    sums, products = np.zeros(len(columns)), np.zeros((len(columns), len(columns)))
    for some in row_blocks(len(sampled), 1, _EXACT_ROWS):
        yield Progress("Finding principal components", some.start / len(sampled))
        block = _logged(rows.read(some if len(sampled) == rows.n_rows else sampled[some], None), columns, log_base)
        if is_wide:
            block.data = np.rint(block.data * _STEPS).astype(np.float32) / _STEPS
        block = block.toarray()
        sums += block.sum(axis=0)
        products += block.T @ block
    mean = sums / len(sampled)
    products -= np.outer(sums, mean)
    return mean, products


def _counts(block: Any, log_base: float | None) -> tuple[Any, Doubles]:
    """The rows as a float64 CSR array, and the factor that scales each to the same total."""
    from scipy import sparse

    rows = sparse.csr_array(block)
    rows = rows if rows.has_canonical_format else canonical_csr(rows)
    rows.data = rows.data.astype(np.float64)
    if (lowest := rows.data.min(initial=0)) < 0:
        raise UserError(negative_counts(lowest))
    if log_base is not None:
        rows.data = np.expm1(rows.data * np.log(log_base))
    totals = rows.sum(axis=1)
    return rows, TOTAL / np.where(totals > 0, totals, np.inf)


def negative_counts(lowest: float) -> str:
    return (
        f'prepare="counts" needs counts, and the features have negative values such as {lowest:.3g}. '
        "If they are scaled or reduced already, leave prepare out, or name the counts in features=."
    )


def _logged(block: Any, columns: Rows, log_base: float | None) -> Any:
    rows, factors = _counts(block, log_base)
    rows = in_columns(rows, columns)
    rows.data = np.log1p(rows.data * np.repeat(factors, np.diff(rows.indptr)))
    return rows


def _variable_columns(rows: Features, log_base: float | None) -> Work[tuple[Rows, int]]:
    """The most variable columns, and the number of rows that hold nothing."""
    used = np.unique(rows.read(ALL, None).indices) if rows.is_hashed else np.arange(len(rows.names))
    sums, squares, empty = np.zeros(len(used)), np.zeros(len(used)), 0
    for some in rows.blocks():
        yield Progress("Choosing variable columns", some.start / rows.n_rows)
        block, factors = _counts(rows.read(some, None), log_base)
        block = in_columns(block, used) if rows.is_hashed else block
        sums += factors @ block
        block.data *= block.data
        squares += factors**2 @ block
        empty += int(np.count_nonzero(factors == 0))
    mean = sums / rows.n_rows
    columns = _most_variable(mean, squares / rows.n_rows - mean**2)
    if len(columns) == 0:
        raise UserError('With prepare="counts" all rows are identical: they differ in their totals at most.')
    return used[columns], empty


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
