"""Names for the array types that cross module borders, and arrays for kernels to work in."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.uint32]
Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

# Keeps a kernel's scalar in 32 bits. To a type checker the result is a plain float, as kernels annotate it.
single: Callable[[Any], float] = np.float32  # type: ignore[assignment]


def aligned(shape: tuple[int, ...], dtype: Any) -> Any:
    """Return zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    skip = -raw.ctypes.data % 64
    return raw[skip : skip + size].view(dtype).reshape(shape)
