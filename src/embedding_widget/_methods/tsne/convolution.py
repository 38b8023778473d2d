"""The convolution of the points' density with the smooth part of w, on the grid padded to twice its size.

w is even along each axis, so the Hartley transform does what the Fourier transform would, in real numbers and as its
own inverse. It is ours because scipy's cannot be called without the GIL. It works down BAND columns at once, and each
pass writes its result transposed for the next.
"""

import math

import numpy as np

from ..._numeric.arrays import Floats
from ..._numeric.jit.compiler import inline, stage
from ..._numeric.jit.simd import (
    WIDTH,
    larger,
    load,
    load_patch,
    maximum,
    smaller,
    splat,
    store,
    store_patch,
    transposed,
)
from ..._numeric.jit.task_graph import TaskRecord, share
from .workspace import BAND, REACH, Workspace

# The layers. The spectrum takes two.
DENSITY, FIELD, _KERNEL_WAVES, _WAVES, _PRODUCT, _SPECTRUM = range(6)
# The transforms in their order, and the three passes as the first transform of each.
_KERNEL_DOWN, _DENSITY_DOWN, _KERNEL_ACROSS, _DENSITY_ACROSS, _BACK_ACROSS, _BACK_DOWN = range(6)
PASSES = (_KERNEL_DOWN, _KERNEL_ACROSS, _BACK_DOWN)

_LANE_NUMBERS = np.arange(WIDTH, dtype=np.float32)


@inline
def fast_size(needed: int) -> int:
    """Return a size of at least BAND that is a multiple of half of it, and 1, 3, 5 or 7 times a power of two."""
    step = BAND // 2
    while 8 * step < needed:
        step *= 2
    size: int = larger(BAND, (needed + step - 1) // step * step)
    return size


@inline
def fill_table(table: Floats, length: int) -> None:
    """The gain divides out both cubic splines, and the length that a transform and its inverse multiply by."""
    for k in range(length):
        table[0, k], table[1, k] = math.cos(2 * math.pi * k / length), -math.sin(2 * math.pi * k / length)
        angle = math.pi * smaller(k, length - k) / length + 1e-9
        table[2, k] = (angle / math.sin(angle)) ** 8.0 / length


@inline
def _hartley(buffer: Floats, at: int, spare: int, length: int, table: Floats) -> int:
    """Transform the `length` lines from `at`. Return the start of the result, which is `at` or `spare`.

    A line's two halves go through Stockham's FFT as one complex number, and are then told apart by their symmetry.
    """
    radix, done = length, 1
    while radix % 2 == 0:
        radix //= 2
    while done < length:
        radix = radix if done == 1 and radix > 1 else 2
        run = length // (done * radix)
        for upper in range(radix):
            for lower in range(done):
                k = upper * done + lower
                source, target = at + lower * radix * run * BAND, spare + k * run * BAND
                base, turn = source, 0
                for term in range(1, radix):
                    turn += k * run
                    turn -= length if turn >= length else 0
                    cosine, sine, other = table[0, turn], table[1, turn], source + term * run * BAND
                    for line in range(0, run * BAND, BAND):
                        real, imaginary = load(buffer, other + line), load(buffer, other + line + WIDTH)
                        new_real = load(buffer, base + line) + cosine * real - sine * imaginary
                        new_imaginary = load(buffer, base + line + WIDTH) + cosine * imaginary + sine * real
                        store(buffer, target + line, new_real)
                        store(buffer, target + line + WIDTH, new_imaginary)
                    base = target
        at, spare, done = spare, at, done * radix
    for k in range(length):
        here, mirror = at + k * BAND, at + (length - k if k else 0) * BAND
        real, imaginary = load(buffer, here), load(buffer, here + WIDTH)
        mirror_real, mirror_imaginary = load(buffer, mirror), load(buffer, mirror + WIDTH)
        store(buffer, spare + k * BAND, 0.5 * (real + mirror_real - imaginary + mirror_imaginary))
        store(buffer, spare + k * BAND + WIDTH, 0.5 * (real - mirror_real + imaginary + mirror_imaginary))
    return spare


@stage
def convolve(task: TaskRecord, _turn: int, s: Workspace) -> None:
    """Do one of the PASSES, which is the task's mode, over the task's bands."""
    grid, layers, buffer = s.grid, s.layers, s.buffers[task.block]
    rows, columns, stride, room = grid.rows, grid.columns, grid.stride, layers.shape[1]
    across = task.mode == _KERNEL_ACROSS
    length, width, table = (2 * columns, 2 * rows, s.tables[1]) if across else (2 * rows, stride, s.tables[0])
    first = task.mode + (task.mode != _BACK_DOWN and not grid.stale)
    last = _BACK_ACROSS if across else larger(task.mode, _DENSITY_DOWN)
    start, stop = share(task, width // BAND)
    for band in range(start * BAND, stop * BAND, BAND):
        spectrum = _SPECTRUM * room + band * length
        for step in range(first, last + 1):
            for line in range(length if step != _BACK_ACROSS else 0):
                mirrored = smaller(line, length - line)
                for half in range(0, BAND, WIDTH):
                    at, values = band + half, splat(0)
                    if step == _KERNEL_DOWN:
                        column = load(_LANE_NUMBERS, 0) + at
                        squared = (column * column + mirrored * mirrored) / (grid.scale * grid.scale)
                        near = maximum(grid.cutoff * grid.cutoff - squared, 0.0) / (1 + grid.cutoff * grid.cutoff)
                        values = (1 - grid.offset - near * near * near - grid.offset * squared) / (1.0 + squared)
                    elif step == _KERNEL_ACROSS:
                        values = load(layers, _KERNEL_WAVES * room + mirrored * width + at)
                    elif step == _BACK_DOWN:
                        values = load(layers, _PRODUCT * room + line * width + at)
                    elif step == _DENSITY_ACROSS and line < columns:
                        values = load(layers, _WAVES * room + line * width + at)
                    # Points reach it from its own strip, and from the one below.
                    elif step == _DENSITY_DOWN and line < rows:
                        at += DENSITY * room + (line + (line // REACH + 1) * REACH) * width
                        values = load(layers, at + REACH * width) + load(layers, at)
                    store(buffer, line * BAND + half, values)

            result = _hartley(buffer, 0, length * BAND, length, table)

            if step <= _DENSITY_DOWN or step == _BACK_ACROSS:
                lines = stride if across else length
                layer = _PRODUCT if across else _WAVES if step == _DENSITY_DOWN else _KERNEL_WAVES
                for line in range(0, lines, 4):
                    for column in range(0, BAND, 4):
                        patch = load_patch(buffer, result + line * BAND + column, BAND)
                        store_patch(layers, layer * room + (band + column) * lines + line, lines, transposed(patch))
                continue
            for line in range(rows if step == _BACK_DOWN else length):
                for half in range(0, BAND, WIDTH):
                    at = line * BAND + half
                    values = load(buffer, result + at)
                    if step == _KERNEL_ACROSS:
                        store(layers, spectrum + at, values * table[2, line] * load(s.tables[0, 2], band + half))
                    elif step == _DENSITY_ACROSS:
                        store(buffer, at, values * load(layers, spectrum + at))
                    else:
                        store(layers, FIELD * room + line * width + band + half, values)
