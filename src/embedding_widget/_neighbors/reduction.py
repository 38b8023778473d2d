"""Principal components of a matrix: the PCA method's axes, and `pca_components` before a search."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._numeric.arrays import Doubles
from .._numeric.blas import single_threaded_blas
from .._numeric.components import Components, principal_components
from .._numeric.encoding import Encoding, canonical_csr, row_blocks
from .._numeric.matrix import Matrix
from .._numeric.precomputed import is_sparse
from .._numeric.work import Work
from .points import Points


@dataclass(frozen=True)
class PrincipalAxes:
    """`components` are in coordinate steps, each `unit` of the data's units."""

    components: Components
    frame: Points
    encoding: Encoding

    @staticmethod
    def fit(
        matrix: Matrix, count: int, *, standardize: bool, rough: bool = False
    ) -> Work[tuple["PrincipalAxes", Doubles]]:
        """The axes, and the rows' coordinates along them in coordinate steps."""
        points = yield from Points.of(matrix, "euclidean", standardize)
        components = yield from principal_components(points, count, rough=rough)
        scores = yield from components.project(points)
        return PrincipalAxes(components, points.take(np.arange(0)), matrix.encoding), scores

    @property
    def unit(self) -> float:
        return self.frame.unit

    @property
    def variance_shares(self) -> Doubles:
        return np.minimum(self.components.variances / self.components.total_variance, 1.0)

    def project(self, rows: Any) -> Doubles:
        """New rows along the axes, in coordinate steps. A row's result does not depend on its batch."""
        mean, axes = self.components.mean, self.components.axes
        scores = np.empty((rows.shape[0], axes.shape[1]))
        for part in batches(rows, dense=not self.frame.is_sparse):
            block = self.frame.like(stored_form(rows[part], self.encoding, self.frame)).block(slice(None))
            with single_threaded_blas():
                # One product per row: a matrix product rounds the rows at the edge of a batch differently.
                scores[part] = (
                    block @ axes - mean @ axes if self.frame.is_sparse else ((block - mean)[:, None] @ axes)[:, 0]
                )
        return scores


def batches(rows: Any, *, dense: bool) -> list[slice]:
    """Runs of new rows that are small enough to copy, in dense form if need be."""
    n, width = rows.shape
    return row_blocks(n, width if dense or not is_sparse(rows) else rows.nnz // max(1, n), 1 << 22)


def stored_form(rows: Any, encoding: Encoding, fitted: Points) -> Any:
    """New rows as the fitted ones are stored: encoded alike, and sparse or dense alike."""
    if fitted.is_sparse:
        return encoding.encode_sparse(canonical_csr(rows))
    return encoding.encode(rows.toarray() if is_sparse(rows) else np.asarray(rows))
