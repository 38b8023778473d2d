"""Under half of P's edges, which pull as all of them do. A large map follows these until it nears its size.

An edge under the mean weight is kept with the chance of its weight over the mean, and then counts as that heavy.
Simply dropping light edges let small groups drift away, since only those tie them to their place.
"""

import numpy as np

from ..._numeric.arrays import Indices, single
from ..._numeric.jit.compiler import leaf
from ..._numeric.jit.hashing import below, mix
from ..._numeric.jit.simd import WIDTH, larger, smaller
from ..._numeric.jit.thread_pool import run_blocks
from ..graph.edges import Graph, Offsets, pack, unpack

_BLOCK_EDGES, _STEPS = 2_000_000, 1 << 24
# A graph with fewer edges to a row stays whole. Its pass is short already, and the lots would cut some rows loose.
_LEAST_DEGREE = 2 * WIDTH


def thin(graph: Graph, n_jobs: int) -> Graph:
    """Return the kept edges as a graph of their own. Skipping the others in place would take twice as long a pass."""
    n, mean = len(graph.strengths), single(graph.mass / len(graph.edges))
    if len(graph.edges) < _LEAST_DEGREE * n:
        return graph
    offsets, block = np.zeros(n + 1, np.int64), max(1, _BLOCK_EDGES * n // len(graph.edges))
    run_blocks(draw, n, *graph.arrays, mean, offsets, graph.edges[:0], block=block, n_jobs=n_jobs)
    edges = np.zeros(offsets.cumsum(out=offsets)[-1] + WIDTH, np.uint32)
    run_blocks(draw, n, *graph.arrays, mean, offsets, edges, block=block, n_jobs=n_jobs)
    return Graph(offsets, edges, graph.index_mask, graph.strengths)


@leaf("i8, i8, i8[::1], u4[::1], i8, f4, i8[::1], u4[::1]")
def draw(
    start: int, stop: int, offsets: Offsets, edges: Indices, index_mask: int, mean: float, ends: Offsets, kept: Indices
) -> None:
    """Write each row's kept edges. If `kept` is empty, count them into `ends` instead."""
    floor = pack(mean, index_mask)
    step, counting = unpack(floor, index_mask) / _STEPS, len(kept) == 0
    for i in range(start, stop):
        end = 0 if counting else ends[i]
        for at in range(np.uint64(offsets[i]), np.uint64(offsets[i + 1])):
            word = edges[at]
            j = word & index_mask
            # The lots are in no order, so writing every edge is faster than a branch.
            if not counting and end < ends[i + 1]:
                kept[np.uint64(end)] = larger(np.int64(word), floor | j)
            # Both ends of an edge draw the same lot.
            end += below(mix(smaller(i, j), larger(i, j)), _STEPS) * step < unpack(word, index_mask)
        if counting:
            ends[i + 1] = end
