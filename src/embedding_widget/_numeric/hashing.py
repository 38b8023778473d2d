"""Random numbers as hashes of (seed, iteration, point), so that no thread has a state. For use inside kernels."""

import numpy as np

from .jit import inline


@inline
def mix(key: int | np.uint64, value: int | np.uint64) -> np.uint64:
    """64 well-mixed bits from two integers; nest it for more. The finaliser is SplitMix64's (Steele et al., 2014)."""
    bits = np.uint64(key) * np.uint64(0xD1342543DE82EF95) + (np.uint64(value) + np.uint64(1)) * np.uint64(
        0x9E3779B97F4A7C15
    )
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inline
def below(bits: np.uint64, n: int) -> np.int64:
    """A hash as an integer in [0, n), for n below 2³²."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(n)) >> np.uint64(32))


@inline
def uniform(bits: np.uint64) -> np.float32:
    """A hash as a number in [0, 1)."""
    return np.float32(bits >> np.uint64(40)) * np.float32(2.0**-24)
