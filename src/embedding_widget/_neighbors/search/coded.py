"""The search kernel for rows that are rounded to one byte a value, which it compares several times as fast.

Codes only choose candidates. The lists hold distances that are measured in the rows themselves.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._numeric.arrays import Floats, Indices, Mask, aligned, single
from ..._numeric.encoding import sample_rows
from ..._numeric.jit.byte_tiles import HEADER, LENGTH, SCALE, SUM, byte_tile, stage_row
from ..._numeric.jit.compiler import compiling, leaf
from ..._numeric.jit.simd import WIDTH, bits_of, larger, load, maximum, rounded, splat, store, total
from ..._numeric.jit.thread_pool import run_blocks
from ..._numeric.jit.tiles import PANEL, STRIP, TILE, address_of, prefetch, transpose_strip
from ..._numeric.work import Progress, Work, finish
from ..points import Points
from . import dense
from .select import SELECTION, offer, passing

# Rounding moves a distance by about 0.4 of a byte's step. From this many steps, that is at most 2.5 % of it.
_RESOLVED_STEPS = 16
_BLOCK_CELLS, _PIECE_BLOCKS = 1 << 21, 32
_AHEAD = 16
_CODES, _SCRATCH = "Tuple((i4[:, ::1], i8))", "Tuple((i4[:, ::1], i4[:, ::1], i8[::1]))"


@dataclass(frozen=True, eq=False)
class Codes:
    """Dense rows less `middle`, each as bytes with a scale of its own. To a search they are Euclidean points."""

    words: NDArray[np.int32]  # as `byte_tiles` describes them
    middle: Floats

    metric, is_sparse = "euclidean", False

    @staticmethod
    def of(points: Points, n_jobs: int, middle: Floats | None = None) -> Work["Codes"]:
        yield from compiling(_encode)
        if middle is None:
            middle = np.median(dense.coordinates(points, sample_rows(len(points))), axis=0)
        padded = -(-len(middle) // WIDTH) * WIDTH
        words = aligned((len(points), -(-(4 * HEADER + len(middle)) // 64) * 16), np.int32)
        operands, centre = dense.operands(points), np.pad(middle, (0, padded - len(middle)))

        def encode(start: int, stop: int, first: int) -> None:
            row = np.zeros((2, padded), np.float32)
            _encode(first + start, first + stop, operands, centre, len(middle), row, words, words.view(np.int8))

        block = max(1, _BLOCK_CELLS // padded)
        for first in range(0, len(points), block * _PIECE_BLOCKS):
            run_blocks(encode, min(block * _PIECE_BLOCKS, len(points) - first), first, block=block, n_jobs=n_jobs)
            yield Progress("Measuring rows", first / len(points))
        return Codes(words, middle)

    def from_coordinates(self, coordinates: Floats) -> "Codes":
        """Return the codes of rows that are given as `coordinates` gives them."""
        return finish(Codes.of(Points.from_coordinates(coordinates), 1, np.zeros_like(self.middle)))

    def coordinates(self, rows: Indices) -> Floats:
        words = self.words[rows]
        return words[:, HEADER:].view(np.int8)[:, : len(self.middle)] * words.view(np.float32)[:, SCALE, None]

    def resolve(self, rows: Indices, distances: Floats) -> Mask:
        """Tell whether rounding leaves each row's neighbours in about their order, at this distance from it."""
        return np.asarray(distances > _RESOLVED_STEPS * self.words.view(np.float32)[rows, SCALE])

    def __len__(self) -> int:
        return len(self.words)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.words), len(self.middle)

    @property
    def row_cost(self) -> int:
        """The words that a row fills."""
        return HEADER + -(-len(self.middle) // 4)

    def to_distances(self, sums: Any) -> Any:
        return np.sqrt(sums)


@leaf(f"i8, i8, {dense.POINTS}, f4[::1], i8, f4[:, ::1], i4[:, ::1], i1[:, ::1]")
def _encode(start: int, stop: int, points: Any, middle: Any, width: int, row: Any, words: Any, codes: Any) -> None:
    """`codes` is `words` as bytes, and `row` has two spare lines."""
    for i in range(start, stop):
        dense.write_coordinates(points[0], points[1], points[2], np.uint32(i), row, np.uint64(0))
        peaks = lengths = sums = splat(0)
        for at in range(0, len(middle), WIDTH):
            values = load(row, at) - load(middle, at)
            peaks = maximum(peaks, maximum(values, 0.0 - values))
        store(row, len(middle), peaks)
        peak = single(1e-15)
        for lane in range(WIDTH):
            peak = larger(peak, row[1, lane])
        scale, inverse = peak / single(127), single(127) / peak
        for at in range(0, len(middle), WIDTH):
            values = (load(row, at) - load(middle, at)) * inverse
            whole = rounded(values)
            store(row, len(middle) + at, whole)
            # Without its own squared error, a row that is rounded coarsely seems no farther than another.
            lengths += whole * whole - (whole - values) * (whole - values)
            sums += whole
        for column in range(np.uint64(width)):
            codes[i, np.uint64(4 * HEADER) + column] = np.int32(row[1, column])
        words[i, SCALE], words[i, LENGTH] = bits_of(scale), bits_of(total(lengths) * (scale * scale))
        words[i, SUM] = np.int32(total(sums))


def operands(codes: Codes) -> tuple[Any, ...]:
    return codes.words, codes.row_cost


def scratch(codes: Codes, _queries: int) -> tuple[Any, ...]:
    """Allocate a thread's panel, a strip of rows on their way into it, and the addresses of a tile's queries."""
    return *(aligned((rows, codes.words.shape[1]), np.int32) for rows in (PANEL, STRIP)), np.zeros(TILE, np.int64)


@leaf(f"{_CODES}, u4[::1], {_CODES}, u4[::1], i8[:, ::1], u4[::1], i8, {_SCRATCH}, {SELECTION}")
def scan(
    queries: Any,
    rows: Any,
    points: Any,
    order: Any,
    visits: Any,
    visitors: Any,
    _term: int,
    buffers: Any,
    selection: Any,
) -> None:
    """For each (start, stop, first, end) of `visits`, offer `order[start:stop]` to `visitors[first:end]`."""
    (codes, filled), (panel, strip, asking) = points, buffers
    keys, counts, limits, selves, sums, k = selection
    words, row_bytes = codes.shape[1], 4 * codes.shape[1]
    for visit in range(len(visits)):
        stop, end = visits[visit, 1], visits[visit, 3]
        for start in range(visits[visit, 0], stop, PANEL):
            used = stop - start if stop - start < PANEL else PANEL
            for lane in range(used):
                if start + lane + _AHEAD < len(order):
                    prefetch(address_of(codes) + order[start + lane + _AHEAD] * row_bytes, row_bytes - 63)
                row = address_of(codes) + order[start + lane] * row_bytes
                stage_row(row, words, address_of(strip) + lane % STRIP * row_bytes)
                if lane % STRIP == STRIP - 1 or lane == used - 1:
                    transpose_strip(address_of(strip), words, address_of(panel) + (lane - lane % STRIP) * row_bytes)
            for first in range(visits[visit, 2], end, TILE):
                count = TILE if first + TILE < end else end - first
                for slot in range(TILE):
                    visitor = visitors[np.uint64(first + slot * (slot < count))]
                    asking[slot] = address_of(queries[0]) + rows[visitor] * row_bytes
                byte_tile(address_of(panel), used, (filled, words), address_of(asking), address_of(sums))
                for slot in range(count):
                    visitor = visitors[np.uint64(first + slot)]
                    if passing(sums, slot, used, limits[visitor]):
                        offer(keys, counts, limits, selves[visitor], visitor, sums, slot, (start, used), k)
