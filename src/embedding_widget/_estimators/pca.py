"""PCA as an estimator."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, check_is_fitted

from .._methods.checks import flag
from .._methods.pca import map_unit
from .._neighbors.reduction import PrincipalAxes
from .._numeric.arrays import Doubles, Floats
from .._numeric.components import Components
from .._numeric.encoding import to_float32
from .._numeric.matrix import Matrix
from .._numeric.work import finish
from .base import Embedder, warn
from .lazy import LazyTransform
from .parameters import declared, parameter
from .peers import SCIKIT_LEARN_PCA

_FIRST_GUESS = 64  # of how many components a share of the variance takes


@declared
class PCA(LazyTransform, Embedder):
    """Principal components of dense or sparse rows. With two, it gives the same coordinates as the widget.

    It also takes scikit-learn's other arguments, which only choose how that computes.

    Parameters
    ----------
    n_components : int, float or None
        How many to keep; or the share of the variance to explain, between 0 and 1; or None for all. The default is
        2, where scikit-learn's is all.
    whiten : bool
        Give each component variance 1.
    standardize : bool
        Give each column variance 1 first.
    random_state : any
        Accepted as in scikit-learn. The result never depends on it.

    Attributes
    ----------
    embedding_ : (n, n_components_) float32 array
    components_ : (n_components_, n_features) array
        The largest entry of each is positive.
    explained_variance_, explained_variance_ratio_, singular_values_ : (n_components_,) arrays
    mean_ : (n_features,) array
    noise_variance_ : float
        The mean variance of the components that are left out.
    n_components_, n_samples_ : int
    """

    _peer = SCIKIT_LEARN_PCA

    n_components: int | float | None = parameter(default=2, kw_only=False)
    whiten: bool = parameter(default=False, rule=flag)
    standardize: bool = parameter(default=False, rule=flag)
    random_state: Any = parameter(default=None)

    def __getattr__(self, name: str) -> Any:
        """At the default `n_components` the shares are stored under another name, so that reading them warns."""
        if name != "explained_variance_ratio_" or "_cut_shares" not in vars(self):
            return super().__getattr__(name)
        warn(
            "This PCA was left at its default of 2 components, where scikit-learn's keeps all. Pass "
            "n_components=None for all of them, or n_components=2 if two are meant."
        )
        return self._cut_shares

    def inverse_transform(self, X: Any) -> Doubles:
        """The rows, in the data's units, that lie at these coordinates."""
        check_is_fitted(self)
        coordinates = check_array(X, dtype=np.float64, input_name="X")
        if coordinates.shape[1] != self.embedding_.shape[1]:
            raise ValueError(f"X has {coordinates.shape[1]} columns, but the map has {self.embedding_.shape[1]}.")
        weights = self._axes.frame.weights
        steps = (coordinates[:, : self.n_components_] / self._factors) @ self.components_
        rows: Doubles = self.mean_ + steps / np.where(weights > 0, weights, np.inf) * self._axes.encoding.scales
        return rows

    def _fit(self, X: Any, y: Any) -> None:
        whiten, matrix = self._checked()["whiten"], self._read(X)
        axes, scores = self._decompose(matrix)
        variances = axes.components.variances
        self._axes, self.n_components_ = axes, len(variances)
        # As in the widget, a single column still gives a map: one that lies on a line.
        self._width = 2 if self.n_components == 2 else self.n_components_
        self._factors = _whitening(axes.components, scores) if whiten else map_unit(axes, scores)
        self.embedding_ = self._coordinates(scores)
        self.components_ = axes.components.axes_as_rows(matrix.shape[1])
        self.mean_ = matrix.moments[0] * matrix.encoding.scales + matrix.encoding.offsets
        self.singular_values_ = np.sqrt(variances * (matrix.shape[0] - 1)) * axes.unit
        self.explained_variance_ = variances * axes.unit * axes.unit
        self.explained_variance_ratio_, self.n_samples_ = axes.variance_shares, matrix.shape[0]
        left_out = min(matrix.shape) - self.n_components_
        unexplained = max(float(axes.components.column_variances.sum() - variances.sum()), 0.0) * axes.unit * axes.unit
        self.noise_variance_ = unexplained / left_out if left_out else 0.0
        if left_out and self.n_components == 2 and "n_components" not in self._chosen:
            self._cut_shares = self.__dict__.pop("explained_variance_ratio_")

    def _decompose(self, matrix: Matrix) -> tuple[PrincipalAxes, Doubles]:
        wanted, most = self.n_components, min(matrix.shape)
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

    def _place(self, rows: Any) -> Floats:
        return self._coordinates(self._axes.project(rows))

    def _coordinates(self, scores: Doubles) -> Floats:
        return to_float32(np.pad(scores * self._factors, ((0, 0), (0, self._width - self.n_components_))))


def _whitening(components: Components, scores: Doubles) -> Doubles:
    """The factors that give each component variance 1, unless it is only the round-off of the columns that it mixes."""
    round_off = 1e-12 * (components.column_variances @ np.square(components.axes))
    variances = np.maximum(scores.var(axis=0, ddof=1), round_off)
    factors: Doubles = 1 / np.sqrt(np.where(variances > 1e-26 * variances[0], variances, variances[0]))
    return factors
