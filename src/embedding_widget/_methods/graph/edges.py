"""The symmetric weighted graph that t-SNE and UMAP lay out, at four bytes an edge.

A pass over the edges is bound by memory, so an edge is one word: the neighbour's number in as many low bits as n
needs, and above it the weight, a float with a 5-bit exponent. That leaves 17 bits of mantissa at 1,000 rows, 10 at
70,000 and 7 at a million.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._numeric.arrays import Floats, Indices, single
from ..._numeric.jit.compiler import inline, leaf
from ..._numeric.jit.simd import DROPPED_BITS, DROPPED_VALUE, WIDTH, bits_of, float_of, larger
from ..._numeric.jit.thread_pool import on_this_thread, run_blocks, thread_count
from ..._numeric.work import Progress, Work

Offsets = NDArray[np.int64]

_LIGHTEST = 2.0**-30
_PAIRS_PER_PIECE = 2_000_000  # A piece takes a thread some tens of milliseconds.
_PAIRS_PER_THREAD, _MOST_THREADS = 300_000, 8  # Each needs a number for every point.


@dataclass(frozen=True)
class Graph:
    """Row i's edges are `edges[offsets[i]:offsets[i + 1]]`, and WIDTH spare words follow the last row."""

    offsets: Offsets
    edges: Indices
    index_mask: int
    strengths: Floats  # each row's sum of weights

    @property
    def arrays(self) -> tuple[Offsets, Indices, int]:
        return self.offsets, self.edges, self.index_mask

    @cached_property
    def mass(self) -> float:
        return float(self.strengths.sum(dtype=np.float64))

    @staticmethod
    def empty(n: int) -> "Graph":
        offsets, index_mask = np.zeros(n + 1, np.int64), (1 << (n - 1).bit_length()) - 1
        return Graph(offsets, np.zeros(WIDTH, np.uint32), index_mask, np.zeros(n, np.float32))

    @staticmethod
    def from_csr(matrix: Any) -> "Graph":
        """Make a graph from a scipy matrix with weights of at most 1. Its columns may be other points than its rows."""
        index_mask = (1 << (matrix.shape[1] - 1).bit_length()) - 1
        kept = matrix.data >= _LIGHTEST
        bits = matrix.data[kept].astype(np.float32).view(np.uint32) << np.uint32(DROPPED_BITS)
        words = (bits + np.uint32(index_mask >> 1)) & ~np.uint32(index_mask) | matrix.indices[kept].astype(np.uint32)
        offsets = np.append(0, np.cumsum(kept, dtype=np.int64))[matrix.indptr]
        strengths = np.asarray(matrix.sum(axis=1), np.float32).ravel()
        return Graph(offsets, np.pad(words, (0, WIDTH)), index_mask, strengths)

    def to_csr(self, order: Indices) -> Any:
        """Return the graph as a scipy matrix, in which point i becomes row and column `order[i]`."""
        words, mask, n = self.edges[: self.offsets[-1]], np.uint32(self.index_mask), len(order)
        points = np.empty(n, np.int32)
        points[order] = np.arange(n)
        # The words become weights last, and in place, since a large graph's copies would be the peak of a fit.
        matrix = sparse.csr_matrix((words, order.astype(np.int32)[words & mask], self.offsets), shape=(n, n))[points]
        matrix.sort_indices()
        matrix.data &= ~mask
        matrix.data >>= np.uint32(DROPPED_BITS)
        matrix.data |= np.uint32(DROPPED_VALUE)
        matrix.data = matrix.data.view(np.float32)
        return matrix


@inline
def pack(weight: float, index_mask: int) -> int:
    bits = int(bits_of(weight)) << DROPPED_BITS
    return (bits + (index_mask >> 1)) & ~index_mask & 0xFFFFFFFF


@inline
def unpack(word: int, index_mask: int) -> Any:
    return float_of((word & ~index_mask) >> DROPPED_BITS | DROPPED_VALUE)


@leaf("i8, i8, u4[:, ::1], i8, u4[::1]")
def _count_incoming(start: int, stop: int, indices: Indices, k: int, counts: Indices) -> None:
    for i in range(start, stop):
        for rank in range(k):
            counts[indices[i, rank]] += 1


@leaf("i8, u4[:, ::1], f4[:, ::1], i8, i8[::1], u4[::1], u4[::1]")
def _file_both_ways(
    start: int, indices: Indices, weights: Floats, index_mask: int, starts: Offsets, filed: Indices, edges: Indices
) -> None:
    """A row has its own k edges, then those that lead to it. One that is too light to count gets no weight bits."""
    for row in range(len(weights)):
        i = start + row
        own = np.uint64(starts[i])
        for rank in range(np.uint64(weights.shape[1])):
            j, word = indices[i, rank], pack(weights[row, rank], index_mask) * (weights[row, rank] >= _LIGHTEST)
            edges[own + rank] = word | j
            edges[filed[j]] = word | i
            filed[j] += 1


@leaf("i8, i8, i8, i8, i8[::1], i8, f4, u4[::1], i8[::1], u4[::1], f4[::1]")
def _merge_pairs(
    start: int,
    stop: int,
    end: int,
    k: int,
    starts: Offsets,
    index_mask: int,
    overlap: float,
    seen_until: Indices,
    ends: Offsets,
    edges: Indices,
    strengths: Floats,
) -> None:
    """Join the two directions of each edge, and pack the shortened rows together from `end` on."""
    for i in range(start, stop):
        row_start = end
        for at in range(np.uint64(starts[i]), np.uint64(starts[i] + k)):
            word = edges[at]
            if word > index_mask:
                edges[np.uint64(end)] = word
                end += 1
                seen_until[np.uint64(word & index_mask)] = end
        for at in range(np.uint64(starts[i] + k), np.uint64(starts[i + 1])):
            word = edges[at]
            if word > index_mask:
                # Half the edges are repeats, in no order: choosing by arithmetic is faster than a branch.
                earlier: Any = np.int64(seen_until[np.uint64(word & index_mask)])
                repeat = earlier > row_start
                place = np.uint64(end + (earlier - 1 - end) * repeat)
                a, b = unpack(word, index_mask), unpack(edges[np.uint64(larger(earlier - 1, row_start))], index_mask)
                b *= single(repeat)
                edges[place] = pack((a + b) - overlap * (a * b), index_mask) | word & index_mask
                end += 1 - repeat
        ends[i] = end
        strength = 0.0
        for at in range(np.uint64(row_start), np.uint64(end)):
            strength += unpack(edges[at], index_mask)
        strengths[i] = strength


KERNELS = (_count_incoming, _file_both_ways, _merge_pairs)


def as_csr(indices: Indices, weights: Floats, points: int) -> Any:
    """Return each row's weights for its first neighbours, which are among this many points."""
    n, k = weights.shape
    values = weights.astype(np.float64).ravel(), indices[:, :k].astype(np.int64).ravel(), np.arange(n + 1) * k
    matrix = sparse.csr_array(values, shape=(n, points))
    matrix.eliminate_zeros()
    return matrix


def symmetrize(
    indices: Indices, k: int, weigh: Callable[[int, int], Floats], overlap: float, label: str, n_jobs: int = 1
) -> Work[Graph]:
    """Return the graph with weight a + b - overlap·a·b, where a and b weigh an edge's two directions.

    `weigh(start, stop)` gives those rows' weights for their first k neighbours, and any thread may call it. No result
    may be above 1. Each thread has a range of rows, and the graph is the same for any number of them.
    """
    n = len(indices)
    index_mask = (1 << (n - 1).bit_length()) - 1
    ranges = max(1, min(thread_count(n_jobs), _MOST_THREADS, n * k // _PAIRS_PER_THREAD))
    bounds = [n * each // ranges for each in range(ranges + 1)]
    pieces = -(-n * k // (ranges * _PAIRS_PER_PIECE))

    def in_pieces(work: Callable[[int, int, int], None], begun: float, share: float) -> Work[None]:
        def one_range(which: int, _: int, piece: int) -> None:
            first, rows = bounds[which], bounds[which + 1] - bounds[which]
            with on_this_thread():
                work(which, first + rows * piece // pieces, first + rows * (piece + 1) // pieces)

        for piece in range(pieces):
            yield Progress(label, begun + share * piece / pieces)
            run_blocks(one_range, ranges, piece, block=1, n_jobs=ranges)

    def count(which: int, start: int, stop: int) -> None:
        _count_incoming(start, stop, indices, k, marks[which])

    def file(which: int, start: int, stop: int) -> None:
        _file_both_ways(start, indices, weigh(start, stop), index_mask, starts, marks[which], edges)

    def merge(which: int, start: int, stop: int) -> None:
        end = starts[start] if start == bounds[which] else offsets[start]
        arrays = marks[which], offsets[1:], edges, strengths
        _merge_pairs(start, stop, end, k, starts, index_mask, single(overlap), *arrays)

    # For each range and point: how many edges lead there, then where the next goes, then where it was last seen.
    marks = np.zeros((ranges, n), np.uint32)
    yield from in_pieces(count, 0.0, 0.1)
    starts = np.zeros(n + 1, np.int64)
    np.cumsum(marks.sum(axis=0, dtype=np.int64) + k, out=starts[1:])
    place = starts[:-1] + k
    for row in marks:
        row[:], place = place, place + row

    edges = np.empty(2 * n * k + WIDTH, np.uint32)
    yield from in_pieces(file, 0.1, 0.6)

    marks, offsets, strengths = np.zeros_like(marks), np.zeros(n + 1, np.int64), np.empty(n, np.float32)
    yield from in_pieces(merge, 0.7, 0.3)
    for start, stop in pairwise(bounds[1:]):
        gap = starts[start] - offsets[start]
        edges[offsets[start] : offsets[stop] - gap] = edges[starts[start] : offsets[stop]]
        offsets[start + 1 : stop + 1] -= gap
    edges.resize(offsets[-1] + WIDTH, refcheck=False)
    edges[offsets[-1] :] = 0
    return Graph(offsets, edges, index_mask, strengths)
