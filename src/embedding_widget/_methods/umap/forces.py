"""UMAP's similarity on the map, w = 1 / (1 + a·r^2b), and the forces that follow from it.

The forces take a rough power, whose error is far below the noise of their sampling.
"""

from functools import lru_cache

import numpy as np

from ..._numeric.arrays import Floats, single
from ..._numeric.jit.compiler import inline
from ..._numeric.jit.simd import Vector, exp2, log2, rough_power
from ..settings import Settings

# A squared distance, in units of `spread`. Both 0.001 and 0.05 kept fewer neighbours on Fashion-50 and banking77.
_SOFTENING = 0.01
B1, B2 = 0.5, 0.9


@lru_cache(maxsize=64)
def curve(min_dist: float, spread: float) -> tuple[float, float]:
    """Return the a and b for which w is closest to 1 up to `min_dist`, and to an exponential decay beyond it."""
    from scipy.optimize import curve_fit

    r = np.linspace(0, 3, 300)[1:]  # In units of `spread`, the fit is equally easy for any.
    target = np.exp(-np.maximum(r - min_dist / spread, 0))
    (a, b), _ = curve_fit(lambda r, a, b: 1 / (1 + a * r ** (2 * b)), r, target, bounds=(0, np.inf))
    return float(a / spread ** (2 * b)), float(b)


def shape(settings: Settings) -> Floats:
    """Return (log₂ a, b, softening), as the kernels take them."""
    a, b = settings.curve or curve(settings.min_dist, settings.spread)
    return np.array([np.log2(a), b, _SOFTENING * settings.spread**2], np.float32)


@inline
def odds(squared: Vector, log_a: float, b: float) -> Vector:
    """Return a·r^2b, which is (1 - w) / w."""
    return exp2(log_a + b * log2(squared))


@inline
def attraction(squared: Vector, log_a: float, b: float) -> Vector:
    """The gradient of -log w is this times 2b·(yᵢ - yⱼ)."""
    squared = squared + 1e-8
    ratio = rough_power(squared, b, log_a)
    return ratio / (squared + squared * ratio)


@inline
def repulsion(squared: Vector, log_a: float, b: float, softening: float) -> Vector:
    """The gradient of -log(1 - w) is this times -2b·(yᵢ - yⱼ), but for a softening of its pole at 0."""
    squared = squared + softening
    return 1.0 / (squared + squared * rough_power(squared, b, log_a))


@inline
def adam(gradient: float, mean: float, power: float, rate: float) -> tuple[float, float, float]:
    """Return a step of Adam (Kingma and Ba, 2015) for one coordinate, and its two new moments."""
    mean += single(1 - B1) * (gradient - mean)
    power += single(1 - B2) * (gradient * gradient - power)
    return -rate * mean / np.sqrt(power + single(1e-12)), mean, power


def adam_rate(rate: float, steps: int) -> float:
    """Return the rate with both moments' bias towards their zero start divided out, after this many steps."""
    return float(rate * (1 - B2**steps) ** 0.5 / (1 - B1**steps))
