"""The symmetric weighted graph that t-SNE and UMAP lay out, at four bytes an edge.

A pass over the edges is bound by memory, so an edge is one word: the neighbour's number in as many low bits as n
needs, and above it the weight, a float with a 5-bit exponent. That leaves 17 bits of mantissa at 1,000 rows, 10 at
70,000 and 7 at a million.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray
from scipy import sparse

from .._numeric.arrays import Floats, Indices, single
from .._numeric.jit import inline, kernel
from .._numeric.lanes import ARRAY, FLOATS, INTEGER, INTEGERS, LANES, WIDTH, address, broadcast, primitive, shuffle
from .._numeric.work import Progress, Work

Offsets = NDArray[np.int64]

_DROPPED_BITS = 4  # the sign and the top of the exponent, which are the same for all weights in [2⁻³¹, 2)
_DROPPED_VALUE = 0x30000000
_LIGHTEST = 2.0**-30
_EDGES_PER_PIECE = 4_000_000  # some tens of milliseconds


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

    def to_csr(self, order: Indices) -> Any:
        """As a scipy matrix, in which point i becomes row and column `order[i]`."""
        words = self.edges[: self.offsets[-1]]
        mask = np.uint32(self.index_mask)
        weights = ((words & ~mask) >> np.uint32(_DROPPED_BITS) | np.uint32(_DROPPED_VALUE)).view(np.float32)
        matrix = sparse.csr_matrix((weights, order[words & mask], self.offsets), shape=(len(order), len(order)))
        return matrix[np.argsort(order)].sorted_indices()


@primitive(LANES, ARRAY, types.intp, types.uint32)
def edge_weights(builder: Any, edges: Any, at: Any, index_mask: Any) -> Any:
    """The weights of WIDTH edges."""
    words = builder.load(address(builder, edges, at, INTEGERS), align=4)
    bits = builder.lshr(builder.and_(words, broadcast(builder, builder.not_(index_mask))), INTEGERS(_DROPPED_BITS))
    return builder.bitcast(builder.or_(bits, INTEGERS(_DROPPED_VALUE)), FLOATS)


@primitive(types.UniTuple(LANES, 2), ARRAY, types.intp, types.uint32, ARRAY)
def edge_ends(builder: Any, edges: Any, at: Any, index_mask: Any, positions: Any) -> Any:
    """The x and the y of the points that WIDTH edges lead to, each pair fetched by one 8-byte load."""
    points = builder.bitcast(positions, ir.DoubleType().as_pointer())
    pairs = ir.VectorType(ir.DoubleType(), WIDTH)(ir.Undefined)
    for lane in range(WIDTH):
        word = builder.load(builder.gep(edges, [builder.add(at, at.type(lane))]))
        point = builder.gep(points, [builder.zext(builder.and_(word, index_mask), at.type)])
        pairs = builder.insert_element(pairs, builder.load(point, align=4), INTEGER(lane))
    both = builder.bitcast(pairs, ir.VectorType(ir.FloatType(), 2 * WIDTH))
    return tuple(shuffle(builder, both, both, range(axis, 2 * WIDTH, 2)) for axis in (0, 1))


@inline
def _pack(weight: float, index_mask: int) -> int:
    bits = int(np.float32(weight).view(np.uint32)) << _DROPPED_BITS
    return (bits + (index_mask >> 1)) & ~index_mask & 0xFFFFFFFF


@inline
def _unpack(word: int, index_mask: int) -> Any:
    return np.uint32((word & ~index_mask) >> _DROPPED_BITS | _DROPPED_VALUE).view(np.float32)


@kernel("i8, i8, u4[:, ::1], i8, i8[::1]")
def _count_incoming(start: int, stop: int, indices: Indices, k: int, counts: Offsets) -> None:
    for i in range(start, stop):
        for rank in range(k):
            counts[indices[i, rank]] += 1


@kernel("i8, u4[:, ::1], f4[:, ::1], i8, i8[::1], u4[::1]")
def _file_both_ways(
    start: int, indices: Indices, weights: Floats, index_mask: int, ends: Offsets, edges: Indices
) -> None:
    for row in range(len(weights)):
        i = start + row
        end = ends[i]
        for rank in range(weights.shape[1]):
            if weights[row, rank] >= _LIGHTEST:
                j, word = indices[i, rank], _pack(weights[row, rank], index_mask)
                edges[end] = word | j
                end += 1
                edges[ends[j]] = word | i
                ends[j] += 1
        ends[i] = end


@kernel("i8, i8, i8[::1], i8[::1], i8, f4, i8[::1], i8[::1], u4[::1], f4[::1]")
def _merge_pairs(
    start: int,
    stop: int,
    starts: Offsets,
    ends: Offsets,
    index_mask: int,
    overlap: float,
    last_seen: Offsets,
    offsets: Offsets,
    edges: Indices,
    strengths: Floats,
) -> None:
    """Join the two directions of each edge, and close up the gaps that this leaves."""
    for i in range(start, stop):
        row_start = end = offsets[i]
        for at in range(starts[i], ends[i]):
            word = edges[np.uint64(at)]
            j = word & index_mask
            earlier = last_seen[j]
            # Half the edges are repeats, in no order: choosing by arithmetic is faster than a branch.
            repeat = earlier >= row_start
            place = np.uint64(earlier if repeat else end)
            a, b = _unpack(word, index_mask), _unpack(edges[place], index_mask) * single(repeat)
            edges[place] = _pack((a + b) - overlap * (a * b), index_mask) | j
            last_seen[j] = place
            end += 1 - repeat
        offsets[i + 1] = end
        strength = 0.0
        for at in range(row_start, end):
            strength += _unpack(edges[np.uint64(at)], index_mask)
        strengths[i] = strength


KERNELS = (_count_incoming, _file_both_ways, _merge_pairs)


def symmetrize(
    indices: Indices, k: int, weigh: Callable[[int, int], Floats], overlap: float, label: str
) -> Work[Graph]:
    """The graph with weight a + b - overlap·a·b, where a and b weigh an edge's two directions.

    `weigh(start, stop)` gives those rows' weights for their first k neighbours. No result may be above 1.
    """
    n = len(indices)
    index_mask = (1 << (n - 1).bit_length()) - 1
    rows = max(1, _EDGES_PER_PIECE // k)
    pieces = [(start, min(start + rows, n)) for start in range(0, n, rows)]

    room = np.full(n, k, np.int64)
    for start, stop in pieces:
        yield Progress(label, 0.1 * start / n)
        _count_incoming(start, stop, indices, k, room)
    starts = np.cumsum(room) - room
    ends = starts.copy()

    edges = np.empty(2 * n * k + WIDTH, np.uint32)
    for start, stop in pieces:
        yield Progress(label, 0.1 + 0.6 * start / n)
        _file_both_ways(start, indices, weigh(start, stop), index_mask, ends, edges)

    offsets, last_seen, strengths = np.zeros(n + 1, np.int64), np.full(n, -1, np.int64), np.empty(n, np.float32)
    for start, stop in pieces:
        yield Progress(label, 0.7 + 0.3 * start / n)
        _merge_pairs(start, stop, starts, ends, index_mask, single(overlap), last_seen, offsets, edges, strengths)
    edges.resize(offsets[-1] + WIDTH, refcheck=False)
    edges[offsets[-1] :] = 0
    return Graph(offsets, edges, index_mask, strengths)
