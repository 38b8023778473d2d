"""PCA as an estimator."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, check_is_fitted

from .._methods.checks import flag
from .._neighbors.reduction import PrincipalAxes
from .._numeric.arrays import Doubles
from .._numeric.blas import steady_product
from .._numeric.components import Components
from .._numeric.encoding import canonical_csr, row_blocks, to_float32
from .._numeric.matrix import Matrix
from .._numeric.precomputed import is_sparse
from .._numeric.work import finish
from .base import Embedder
from .lazy import LazyTransform
from .parameters import declared, parameter
from .peers import SCIKIT_LEARN_PCA

_FIRST_GUESS = 64  # A share of the variance is first sought among this many components.
_BY_COLUMN = ("components_", "mean_", "_scale")
_LARGEST_FLOAT32 = 1e30  # This leaves room for new rows, and for the smaller components.


@declared
class PCA(LazyTransform, Embedder):
    """Principal components of dense or sparse rows. With two, it gives the same coordinates as the widget.

    `transform` is `(X - mean_) @ components_.T`, in the data's units, apart from `whiten` and `standardize`.
    It also takes scikit-learn's other arguments, which only choose how that computes.

    Parameters
    ----------
    n_components : int, float or None
        How many to keep; or the share of the variance to explain, between 0 and 1; or None for all.
    whiten : bool
        Give each component variance 1.
    standardize : bool
        Give each column variance 1 first.
    random_state : any
        Accepted as in scikit-learn. The result never depends on it.

    Attributes
    ----------
    embedding_ : (n, n_components_) float32 array
        float64, as is the result of `transform`, if the data's units are beyond float32.
    components_ : (n_components_, n_features) array
        The largest entry of each is positive.
    explained_variance_, explained_variance_ratio_, singular_values_ : (n_components_,) arrays
    mean_ : (n_features,) array
    noise_variance_ : float
        The mean variance of the components that are left out.
    n_components_, n_samples_ : int
    """

    _peer = SCIKIT_LEARN_PCA

    n_components: int | float | None = parameter(default=None, kw_only=False)
    whiten: bool = parameter(default=False, rule=flag)
    standardize: bool = parameter(default=False, rule=flag)
    random_state: Any = parameter(default=None)

    def __getattr__(self, name: str) -> Any:
        """Where most columns are empty, the attributes with a value for each column are made only when asked for."""
        if name not in _BY_COLUMN or "_axes" not in vars(self):
            return super().__getattr__(name)
        self._describe_columns()
        return vars(self)[name]

    def inverse_transform(self, X: Any) -> Doubles:
        """Return the rows, in the data's units, that lie at these coordinates."""
        check_is_fitted(self)
        coordinates, count = check_array(X, dtype=np.float64, input_name="X"), len(self.components_)
        if coordinates.shape[1] != count + self._padding:
            raise ValueError(f"X has {coordinates.shape[1]} columns, but the map has {count + self._padding}.")
        steps = (coordinates[:, :count] / self._factors[:count]) @ self.components_
        rows: Doubles = self.mean_ + (steps if self._scale is None else steps * self._scale)
        return rows

    def _fit(self, X: Any, y: Any) -> None:
        whiten, matrix = self._checked()["whiten"], self._read(X)
        axes, steps = self._decompose(matrix)
        variances, (mean, spread), encoding = axes.components.variances, matrix.moments, matrix.encoding
        self._axes, self.n_components_ = axes, len(variances)
        # As in the widget, a single column still gives a map: one that lies on a line.
        self._padding = 2 - len(variances) if self.n_components == 2 else 0
        self._factors = _whitening(axes.components, steps) / axes.unit if whiten else np.ones(len(variances))
        scores = steps * axes.unit
        peak = float(np.abs(scores * self._factors).max())
        self._fits_float32 = 1 / _LARGEST_FLOAT32 <= peak <= _LARGEST_FLOAT32
        self.embedding_ = self._coordinates(scores)
        self._moments = (
            mean * encoding.scales + encoding.offsets,
            spread * encoding.scales if self.standardize else None,
        )
        for name in _BY_COLUMN:
            self.__dict__.pop(name, None)
        if matrix.columns is None:
            self._describe_columns()
        self.singular_values_ = np.sqrt(variances * (matrix.shape[0] - 1)) * axes.unit
        self.explained_variance_ = variances * axes.unit * axes.unit
        self.explained_variance_ratio_, self.n_samples_ = axes.variance_shares, matrix.shape[0]
        left_out = min(matrix.shape) - self.n_components_
        unexplained = max(float(axes.components.column_variances.sum() - variances.sum()), 0.0) * axes.unit * axes.unit
        self.noise_variance_ = unexplained / left_out if left_out else 0.0

    def _describe_columns(self) -> None:
        frame = self._axes.frame
        by_column = self._axes.components.axes_as_rows(frame.shape[1]), *self._moments
        for name, values in zip(_BY_COLUMN, by_column, strict=True):
            if values is not None and frame.columns is not None:
                values = frame.columns.expand(values)
            self.__dict__.setdefault(name, values)

    def _decompose(self, matrix: Matrix) -> tuple[PrincipalAxes, Doubles]:
        wanted, most = self.n_components, min(matrix.values.shape)
        standardize = bool(self.standardize)

        def first(count: int) -> tuple[PrincipalAxes, Doubles]:
            return finish(PrincipalAxes.fit(matrix, min(count, most), standardize=standardize))

        if wanted is None:
            return first(most)
        if isinstance(wanted, Integral) and 1 <= int(wanted) <= max(2, most):
            return first(int(wanted))
        if not (isinstance(wanted, Real) and 0 < float(wanted) < 1):
            raise ValueError(
                f"n_components={wanted!r} is not supported. For data of shape {matrix.shape}, give a whole number "
                f"from 1 to {most}, a share of the variance between 0 and 1, or None."
            )
        count = _FIRST_GUESS
        while (shares := first(count)[0].variance_shares.cumsum())[-1] <= wanted and count < most:
            count *= 4
        return first(int(np.searchsorted(shares, wanted, side="right")) + 1)

    def _place(self, rows: Any) -> Any:
        if not vars(self).keys() & _BY_COLUMN:  # Nobody has seen them, so nobody has edited them.
            return self._coordinates(self._axes.project(rows) * self._axes.unit)
        axes = np.asarray(self.components_, np.float64)
        if self._scale is not None:
            axes = axes / np.where(self._scale > 0, self._scale, np.inf)
        if is_sparse(rows):
            return self._coordinates(canonical_csr(rows) @ axes.T - np.einsum("j,ij->i", self.mean_, axes))
        scores = np.empty((len(rows), len(axes)))
        for part in row_blocks(*rows.shape):
            scores[part] = steady_product(np.subtract(rows[part], self.mean_, order="C"), axes.T, row_by_row=True)
        return self._coordinates(scores)

    def _coordinates(self, scores: Doubles) -> Any:
        coordinates = np.pad(scores * self._factors[: scores.shape[1]], ((0, 0), (0, self._padding)))
        return to_float32(coordinates) if self._fits_float32 else coordinates


def _whitening(components: Components, scores: Doubles) -> Doubles:
    """Return the factors that give each component variance 1, unless it is only its columns' round-off."""
    round_off = 1e-12 * (components.column_variances @ np.square(components.axes))
    variances = np.maximum(scores.var(axis=0, ddof=1), round_off)
    factors: Doubles = 1 / np.sqrt(np.where(variances > 1e-26 * variances[0], variances, variances[0]))
    return factors
