"""Random numbers as hashes of (seed, iteration, point), so that no thread has a state. For use inside kernels.

These are primitives, since numba would compile a helper anew for each constant and type of integer that it is given.
"""

from typing import Any

from numba import types

from .simd import primitive


@primitive(types.uint64, types.uint64, types.uint64)
def mix(builder: Any, key: Any, value: Any) -> Any:
    """Return 64 well-mixed bits from two integers; nest it for more.

    The finaliser is SplitMix64's (Steele et al., 2014).
    """
    word = key.type
    counted = builder.mul(builder.add(value, word(1)), word(0x9E3779B97F4A7C15))
    bits = builder.add(builder.mul(key, word(0xD1342543DE82EF95)), counted)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        bits = builder.mul(builder.xor(bits, builder.lshr(bits, word(shift))), word(factor))
    return bits


@primitive(types.int64, types.uint64, types.uint64)
def below(builder: Any, bits: Any, n: Any) -> Any:
    """Return a hash as an integer in [0, n), for n below 2³²."""
    return builder.lshr(builder.mul(builder.lshr(bits, n.type(32)), n), n.type(32))
