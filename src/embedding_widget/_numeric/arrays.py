"""Names for the array types that cross module borders."""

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
