"""What the three estimators share: input checks, a fit that is all or nothing, and scikit-learn's conventions."""

import copy
import sys
import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from .._numeric.arrays import Floats
from .._numeric.dask_guard import refuse_dask_collection
from .._numeric.matrix import MIN_ROWS, Matrix
from .parameters import Declared


class Embedder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Declared):  # type: ignore[misc]
    """A subclass gives `_fit`, which sets `embedding_`, and `_place`."""

    embedding_: Floats

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit a map to the rows of X, dense or sparse. Only UMAP uses `y`, as classes.

        A fit that fails or is interrupted leaves the estimator as it was.
        """
        refuse_dask_collection(X)
        fitted = copy.copy(self)
        fitted._fit(X, y)
        self.__dict__ = fitted.__dict__
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit a map to the rows of X and return their float32 coordinates."""
        return self.fit(X, y).embedding_.copy()

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return self._place(validate_data(self, _unwrapped(X), reset=False, **self._input_rules))

    def _fit(self, X: Any, y: Any) -> None:
        raise NotImplementedError

    def _place(self, rows: Any) -> Floats:
        raise NotImplementedError

    @property
    def _takes_distances(self) -> bool:
        return False

    @property
    def _input_rules(self) -> dict[str, Any]:
        # Among distances inf means "no edge", and the matrix has its own checks.
        return {"accept_sparse": ("csr", "csc", "coo"), "ensure_all_finite": not self._takes_distances}

    def _read(self, X: Any) -> Matrix:
        if not self._takes_distances:
            return Matrix.from_array(
                validate_data(self, _unwrapped(X), ensure_min_samples=MIN_ROWS, **self._input_rules)
            )
        matrix = Matrix.from_distances(check_array(_unwrapped(X), ensure_2d=False, **self._input_rules))
        validate_data(self, X if np.ndim(X) == 2 else matrix.values, skip_check_array=True)
        return matrix

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self._takes_distances
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def warn(message: str) -> None:
    """Point at the caller's own line, past ours and scikit-learn's."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("embedding_widget.", "sklearn.")):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)


def _unwrapped(X: Any) -> Any:
    """scikit-learn refuses `np.matrix`, which is what a sparse matrix's `todense()` gives."""
    return np.asarray(X) if isinstance(X, np.matrix) else X
