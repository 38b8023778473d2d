"""Principal components of a matrix: the PCA method's axes, and `pca_components` before a search."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._numeric.arrays import Doubles
from .._numeric.components import Components, principal_components
from .._numeric.encoding import Encoding, row_blocks
from .._numeric.matrix import Matrix
from .._numeric.precomputed import is_sparse
from .._numeric.work import Work, finish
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
        """Return the axes, and the rows' coordinates along them in coordinate steps."""
        points = yield from Points.of(matrix, "euclidean", standardize)
        components = yield from principal_components(points, count, rough=rough)
        scores = yield from components.project(points)
        return PrincipalAxes(components, points.take(np.arange(0)), matrix.encoding), scores

    @property
    def unit(self) -> float:
        return self.frame.unit

    @property
    def variance_shares(self) -> Doubles:
        return np.asarray(np.minimum(self.components.variances / self.components.column_variances.sum(), 1.0))

    def project(self, rows: Any) -> Doubles:
        """Return new rows along the axes, in coordinate steps. A row's result does not depend on its batch."""
        scores = np.empty((rows.shape[0], self.components.axes.shape[1]))
        for part in batches(rows, dense=not self.frame.is_sparse):
            scores[part] = finish(self.components.project(self.frame.like(rows[part], self.encoding), row_by_row=True))
        return scores


def batches(rows: Any, *, dense: bool) -> list[slice]:
    """Return runs of new rows that are small enough to copy, in dense form if need be."""
    n, width = rows.shape
    return row_blocks(n, width if dense or not is_sparse(rows) else rows.nnz // max(1, n), 1 << 23)
