"""Σⱼ φ(y - yⱼ) everywhere on the map, for φ(r) = 1 / (1 + r²), by a convolution on a grid.

Points are spread with cubic B-splines and read back with the same splines, whose slopes give the force. So one
forward and one inverse FFT serve both Z and the repulsion.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import fft

from ..._numeric.arrays import Floats, single
from ..._numeric.jit import inline, kernel
from ..._numeric.lanes import Lanes, add_to_patch, load, load_patch

# The four cubic B-spline pieces by power of t, laid out for a 4 × 4 patch: along its rows, and down its columns.
_PIECES = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]], np.float32) / 6
_ACROSS = np.tile(_PIECES, 4).ravel()
_DOWN = np.repeat(_PIECES, 4, axis=1).ravel()

_MARGIN = 4  # nodes that the splines reach beyond the points, on both sides together


class Grid(NamedTuple):
    """A point at (left, bottom) touches nodes 0 to 3 of each axis."""

    left: float
    bottom: float
    spacing: float
    columns: int
    rows: int

    @property
    def frame(self) -> Floats:
        """What a kernel needs to find a point's cell."""
        return np.array([self.left, self.bottom, 1 / self.spacing], np.float32)


def covering(bounds: Any, spacing: float) -> Grid:
    """A grid over (left, bottom, right, top). Its sizes are few, so that a growing map seldom needs a new spectrum."""
    left, bottom, right, top = map(float, bounds)

    def nodes(extent: float) -> int:
        needed = int(extent / spacing) + _MARGIN + 1
        step = 1 << max(2, needed.bit_length() - 4)
        return int(fft.next_fast_len(-(-needed // step) * step, real=True))

    return Grid(left, bottom, spacing, nodes(right - left), nodes(top - bottom))


@inline
def _spline(a: Lanes, b: Lanes, c: Lanes, d: Lanes, t: float) -> tuple[Lanes, Lanes]:
    return a + t * (b + t * (c + t * d)), b + t * (2.0 * c + t * (3.0 * d))


@inline
def _stencil(u: float, v: float) -> tuple[int, int, Lanes, Lanes, Lanes]:
    """For a point at (u, v) in cells: its column and row, its patch's weights, and their slopes along u and v."""
    column, row = np.int32(u), np.int32(v)
    s, t = u - single(column), v - single(row)
    wide, wide_slope = _spline(load(_ACROSS, 0), load(_ACROSS, 16), load(_ACROSS, 32), load(_ACROSS, 48), s)
    tall, tall_slope = _spline(load(_DOWN, 0), load(_DOWN, 16), load(_DOWN, 32), load(_DOWN, 48), t)
    return int(column), int(row), wide * tall, wide_slope * tall, wide * tall_slope


@inline
def read_field(field: Floats, frame: Floats, x: float, y: float) -> tuple[Lanes, Lanes, Lanes]:
    """Lanes that total Σφ at a point, and Σφ²·(y - yⱼ) along x and y, which is -½ of its gradient."""
    column, row, weights, along_x, along_y = _stencil((x - frame[0]) * frame[2], (y - frame[1]) * frame[2])
    patch = load_patch(field, row * field.shape[1] + column, field.shape[1])
    scaled = patch * (single(-0.5) * frame[2])
    return patch * weights, scaled * along_x, scaled * along_y


@kernel("f4[:, ::1], f4[::1], f4[:, ::1]")
def spread(positions: Floats, frame: Floats, density: Floats) -> None:
    left, bottom, scale, stride = frame[0], frame[1], frame[2], density.shape[1]
    for i in range(len(positions)):
        column, row, weights, _, _ = _stencil((positions[i, 0] - left) * scale, (positions[i, 1] - bottom) * scale)
        add_to_patch(density, row * stride + column, stride, weights)


@lru_cache(maxsize=4)
def _spectrum(spacing: float, columns: int, rows: int, cutoff: float) -> Floats:
    """Of φ less its part within the cutoff, on the grid padded to twice its size, with both splines divided out."""
    squared = (np.arange(rows + 1)[:, None] ** 2 + np.arange(columns + 1) ** 2) * spacing**2
    smooth = 1 / (1 + squared)
    near = np.s_[: math.ceil(cutoff / spacing), : math.ceil(cutoff / spacing)]
    smooth[near] *= 1 - (np.maximum(cutoff**2 - squared[near], 0) / (1 + cutoff**2)) ** 3
    quarter = fft.dctn(smooth, type=1)  # the FFT of an even function, from one quadrant
    quarter /= np.sinc(np.arange(rows + 1) / (2 * rows))[:, None] ** 8
    quarter /= np.sinc(np.arange(columns + 1) / (2 * columns)) ** 8
    # Each value twice, to scale real and imaginary parts without a complex product.
    return np.repeat(np.concatenate([quarter, quarter[-2:0:-1]], dtype=np.float32), 2, axis=1)


def potential(positions: Floats, grid: Grid, cutoff: float) -> Floats:
    """The field that `read_field` reads. Pairs nearer than the cutoff are counted in part: see `repulsion`."""
    density = np.zeros((grid.rows, 2 * grid.columns), np.float32)
    spread(positions, grid.frame, density)
    # Axis by axis, so that the rows of padding are never transformed along their length.
    waves = fft.fft(fft.rfft(density), 2 * grid.rows, axis=0)
    waves.view(np.float32)[:] *= _spectrum(grid.spacing, grid.columns, grid.rows, cutoff)
    field: Floats = fft.irfft(fft.ifft(waves, axis=0, overwrite_x=True)[: grid.rows])
    return field
