"""Matrix products whose bits do not follow BLAS's threads.

BLAS sums in another order on more threads, and a map magnifies the last bit. Its thread count belongs to the whole
process, so it is left alone. Instead a product is cut into a stack of tiles, each too small for BLAS to share out.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Doubles

# OpenBLAS keeps to one thread up to 2¹⁸ multiply-adds for two matrices, and 2¹³ for a matrix and a vector.
_TILE_ROWS, _TILE_CELLS, _TILE_COLUMNS = 32, 1 << 13, 64
_EXACT_TERMS = 1 << 13


def steady_product(rows: Doubles, factors: Doubles, *, row_by_row: bool = False) -> Doubles:
    """Return `rows @ factors`. Rows at the edge of a tile round differently, which the slower `row_by_row` avoids."""
    (n, depth), width = rows.shape, factors.shape[1]
    height = 1 if row_by_row else max(1, min(n, _TILE_ROWS))
    whole = n - n % height
    product = np.zeros((n, width))
    stack, results = (
        rows[:whole].reshape(n // height, height, depth),
        product[:whole].reshape(n // height, height, width),
    )
    step = _TILE_CELLS // max(1, min(width, _TILE_COLUMNS))
    for left in range(0, width, _TILE_COLUMNS):
        for top in range(0, depth, step):
            inner, outer = slice(top, top + step), slice(left, left + _TILE_COLUMNS)
            results[:, :, outer] += stack[:, :, inner] @ factors[inner, outer]
            product[whole:, outer] += rows[whole:, inner] @ factors[inner, outer]
    return product


def steady_inner(ours: Doubles, theirs: Doubles) -> Doubles:
    """Return `ours.T @ theirs` for tall matrices.

    It is steady up to 32 columns; past that, tiles grow to save memory.
    """
    (n, left), right = ours.shape, theirs.shape[1]
    height = max(256, left * right // 4)
    tiles = n // height
    whole = tiles * height
    stack = ours[:whole].reshape(tiles, height, left).swapaxes(1, 2) @ theirs[:whole].reshape(tiles, height, right)
    product: Doubles = stack.sum(axis=0) + ours[whole:].T @ theirs[whole:]
    return product


def exact_product(left: NDArray[Any], right: NDArray[Any]) -> Doubles:
    """Return `left @ right` at the full speed of BLAS, for factors that need only six digits.

    Each is rounded to 20 bits of its largest value. Sums of 2¹³ such products are exact in float64, in any order.
    """

    def rounded(values: NDArray[Any]) -> tuple[Doubles, float]:
        step = float(np.ldexp(1.0, np.frexp(max(float(values.max()), -float(values.min())))[1] - 20))
        whole: Doubles = np.multiply(values, 1 / step, dtype=np.float64)
        return np.rint(whole, out=whole), step

    (ours, our_step), (theirs, their_step) = rounded(left), rounded(right)
    product: Doubles = ours[:, :_EXACT_TERMS] @ theirs[:_EXACT_TERMS]
    for start in range(_EXACT_TERMS, len(theirs), _EXACT_TERMS):
        product += ours[:, start : start + _EXACT_TERMS] @ theirs[start : start + _EXACT_TERMS]
    product *= our_step * their_step
    return product
