"""Score each row against the mean of each label, as if the row had been left out of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._numeric.arrays import Doubles, Rows
from .._numeric.encoding import row_blocks, sample_rows
from .._numeric.work import Progress, Work

_WIDEST_WHITENED = 2048
_COVARIANCE_CELLS = 1 << 23
_LEAST_SHRINKAGE = 0.05


@dataclass(frozen=True, eq=False)
class LabelMeans:
    """For dense rows this is linear discriminant analysis. Sparse and very wide rows go by plain distance."""

    block: Callable[[Rows], Any]
    labels: Rows
    means: Any
    whitening: Doubles | None = None
    centre: Doubles | None = None

    @staticmethod
    def of(points: Any, rows: Rows, labels: Rows) -> Work["LabelMeans"]:
        """`labels` has a code for each of these rows of `points`, and no code is unused."""
        from scipy import sparse

        def block(places: Rows) -> Any:
            return points.block(rows[places])

        sizes, width, means = np.bincount(labels), points.shape[1], 0
        for piece in row_blocks(len(rows), points.row_cost):
            yield Progress("Averaging labels", piece.start / len(rows))
            own, places = labels[piece], np.arange(len(rows))[piece]
            members = sparse.csr_array((1 / sizes[own], (own, np.arange(len(own)))), (len(sizes), len(own)))
            means = members @ block(places) + means
        if points.is_sparse or width > _WIDEST_WHITENED:
            return LabelMeans(block, labels, means)
        sample = sample_rows(len(rows), _COVARIANCE_CELLS // width)
        gaps = block(sample) - np.asarray(means)[labels[sample]]
        variances, axes = np.linalg.eigh(gaps.T @ gaps / len(sample))
        # With few rows for each column, the small variances are too small by chance.
        floor = max(_LEAST_SHRINKAGE, 10 * width / len(sample)) * variances.mean()
        whitening = axes / np.sqrt(variances.clip(0) + (floor or 1.0))
        centre = np.asarray(sizes @ means / len(rows))
        return LabelMeans(block, labels, (means - centre) @ whitening, whitening, centre)

    def scores(self, places: Rows) -> list[Doubles]:
        """Return two tables of rows by labels, which are higher where the row is nearer to the label's mean."""
        rows = self.block(places) if self.whitening is None else (self.block(places) - self.centre) @ self.whitening
        products, lengths = rows @ self.means.T, (rows * rows).sum(axis=1)[:, None]
        products = products if isinstance(products, np.ndarray) else products.toarray()
        reach = np.tile((self.means * self.means).sum(axis=1), (len(places), 1))
        own, sizes = (np.arange(len(places)), self.labels[places]), np.bincount(self.labels)[self.labels[places]]
        others = np.maximum(sizes - 1, 1)
        reach[own] = (sizes**2 * reach[own] - 2 * sizes * products[own] + lengths[:, 0]) / others**2
        products[own] = (sizes * products[own] - lengths[:, 0]) / others
        # Squared distances would let an outlier outvote everything, and their logarithm does not.
        squares = (lengths - 2 * products + reach).clip(0)
        closeness = -np.log(squares + 0.05 * squares.mean(axis=1, keepdims=True) + 1e-300)
        cosines = products / np.sqrt((lengths * reach).clip(1e-300))
        # A label that no other row has, has no mean to be near.
        for table in (closeness, cosines):
            table[own] = np.where(sizes > 1, table[own], np.median(table, axis=1))
        return [closeness, cosines.clip(-1, 1)]
