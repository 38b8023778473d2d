"""The forms that scikit-learn and umap-learn allow for an argument, beyond the rules that the widget shares."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array, check_random_state

from .._methods.checks import Choice, Number, count, optional, threads
from .._methods.settings import METRICS, SEEDS, STARTS
from .._numeric.arrays import Floats, Rows
from ..errors import UserError, WrongType

POSITIVE = Number(0, above=True)
SHARE = Number(0, 1)

_METRIC_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan", "taxicab": "manhattan"}
_START_ALIASES = {"auto": "pca", "tswspectral": "spectral"}
_PRECOMPUTED_RECIPE = (
    "For any other distance, fit sklearn.metrics.pairwise_distances(X, metric=...), or for many rows "
    "sklearn.neighbors.kneighbors_graph(X, k, mode='distance', metric=...), with metric='precomputed'."
)
_MOST_JOBS = 1024
_FEW_CLASSES = 20


def metric(value: Any, options_name: str, options: Any) -> str:
    """Return our name for a metric and its dict of options."""
    name = _METRIC_ALIASES.get(value, value) if isinstance(value, str) else None
    if name == "minkowski":
        name = "manhattan" if options == {"p": 1} else "euclidean"
        options = None if options in ({"p": 1}, {"p": 2}) else options
    if name not in METRICS:
        choices = ", ".join(map(repr, METRICS))
        raise UserError(f"metric={value!r} is not supported. Use one of {choices}. {_PRECOMPUTED_RECIPE}")
    if options:
        raise WrongType(f"{options_name}={options!r} is not supported for {value!r}. {_PRECOMPUTED_RECIPE}")
    return str(name)


def start(value: Any, shape: tuple[int, int]) -> str | Floats:
    if isinstance(value, str) or value is None:
        return Choice(STARTS)("init", _START_ALIASES.get(str(value), value))
    if np.shape(value) != shape:
        raise UserError(f"init must have the shape {shape}, a place for each row, not {np.shape(value)}.")
    positions: Floats = check_array(value, dtype=np.float32, copy=True, input_name="init")
    return positions


def seed(name: str, value: Any) -> int:
    """A whole number is the seed itself, as in the widget. None draws one from numpy's global state."""
    if isinstance(value, Integral):
        return count(name, value, 0, SEEDS - 1)
    if isinstance(value, np.random.Generator):
        return int(value.integers(SEEDS))
    return int(check_random_state(value).randint(SEEDS, dtype=np.int64))


def jobs(name: str, value: Any) -> int:
    """joblib allows any number of jobs, so a huge one is clamped and not refused."""
    return threads(name, min(max(int(value), -_MOST_JOBS), _MOST_JOBS) if isinstance(value, Integral) else value)


def rate_or_auto(name: str, value: Any) -> float | None:
    if isinstance(value, str):
        Choice(("auto",))(name, value)
        return None
    return float(POSITIVE(name, value))


def epochs(name: str, value: Any) -> Any:
    if isinstance(value, list | tuple | np.ndarray):
        raise WrongType(f"{name} must be one number, not {value!r}. Fit once for each, or use an EmbeddingWidget.")
    return optional(count)(name, value)


def labels(y: Any, n: int) -> Rows | None:
    """Return a number for each row's class, and -1 where y has -1, None or NaN.

    Return None if y is not one of classes.
    """
    y = y if hasattr(y, "shape") else np.asarray(y, dtype=object)
    if y.shape[:1] != (n,):
        raise UserError(f"y must have one label for each of the {n:,} rows, not the shape {y.shape}.")
    if y.shape not in ((n,), (n, 1)) or sparse.issparse(y):
        return None
    values = pd.Series(np.asarray(y, dtype=object).ravel())
    codes, classes = pd.factorize(values.mask(values.isin([-1])))
    if all(isinstance(each, Real) for each in classes):
        # Whole numbers that mostly differ, such as prices, are a quantity too.
        mostly_distinct = len(classes) > max(_FEW_CLASSES, (codes >= 0).sum() / 2)
        if mostly_distinct or not all(float(each).is_integer() for each in classes):
            return None
    return np.asarray(codes, np.intp)


def neighbor_graph(lists: Any, n: int, n_neighbors: int) -> Any:
    """Return umap-learn's `precomputed_knn` as a sparse matrix of distances, or None.

    In it, -1 stands for no neighbour.
    """
    if lists is not None and not (isinstance(lists, tuple | list) and len(lists) in (2, 3)):
        raise WrongType("precomputed_knn must be a tuple (indices, distances), with or without a search index.")
    if lists is None or (lists[0] is None and lists[1] is None):
        return None
    indices, distances = np.asarray(lists[0]), np.asarray(lists[1], np.float64)
    if indices.ndim != 2 or indices.shape != distances.shape or len(indices) != n:
        raise UserError(
            f"precomputed_knn needs indices and distances of one shape, with a row for each of the {n:,} rows, not "
            f"{indices.shape} and {distances.shape}."
        )
    if indices.shape[1] < min(n_neighbors, n):
        raise UserError(f"precomputed_knn has {indices.shape[1]} columns, fewer than n_neighbors={n_neighbors}.")
    if indices.dtype.kind not in "iu" or indices.min() < -1 or indices.max() >= n:
        raise UserError(f"The indices in precomputed_knn must be whole numbers from -1 to {n - 1:,}.")
    rows, ranks = np.nonzero(indices >= 0)
    _, once = np.unique(rows * n + indices[rows, ranks].astype(np.int64), return_index=True)  # Repeats would add up.
    rows, ranks = rows[once], ranks[once]
    return sparse.csr_array((distances[rows, ranks], (rows, indices[rows, ranks])), shape=(n, n))
