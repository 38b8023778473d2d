"""Checks on the estimators' parameters, which scikit-learn's convention leaves until `fit`."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_array, check_random_state, check_scalar

from .._methods.settings import METRICS, STARTS
from .._numeric.arrays import Floats

_OTHER_METRIC_NAMES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
_SEEDS = 2**32


def number(name: str, value: Any, low: float, high: float | None = None, *, above: bool = False) -> float:
    """A finite number from `low`, or above it, up to `high`."""
    closed = ("neither", "right") if above else ("left", "both")
    check_scalar(value, name, Real, min_val=low, max_val=high, include_boundaries=closed[high is not None])
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}.")
    return float(value)


def count(name: str, value: Any, low: int) -> int:
    return int(check_scalar(value, name, Integral, min_val=low))


def optional_count(name: str, value: Any) -> int | None:
    return None if value is None else count(name, value, 1)


def flag(name: str, value: Any) -> bool:
    return bool(check_scalar(value, name, (bool, np.bool_)))


def metric(value: Any) -> str:
    return _choice("metric", _OTHER_METRIC_NAMES.get(value, value) if isinstance(value, str) else value, METRICS)


def start(value: Any, n: int) -> str | Floats:
    if isinstance(value, str) or value is None:
        return _choice("init", value, STARTS)
    if np.shape(value) != (n, 2):
        raise ValueError(f"init must have the shape ({n}, 2), an x and y for each row, not {np.shape(value)}.")
    positions: Floats = check_array(value, dtype=np.float32, copy=True, input_name="init")
    return positions


def seed(random_state: Any) -> int:
    """A whole number is the seed itself, as in the widget. None draws one from numpy's global state."""
    if isinstance(random_state, Integral):
        return int(check_scalar(random_state, "random_state", Integral, min_val=0, max_val=_SEEDS - 1))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(_SEEDS))
    return int(check_random_state(random_state).randint(_SEEDS, dtype=np.int64))


def jobs(n_jobs: Any) -> int:
    if n_jobs is not None and check_scalar(n_jobs, "n_jobs", Integral) == 0:
        raise ValueError("n_jobs cannot be 0. Give a number of threads, or -1 for all cores.")
    return 1 if n_jobs is None else int(n_jobs)


def _choice(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name}={value!r} is not supported. Use one of {', '.join(map(repr, choices))}.")
    return value
