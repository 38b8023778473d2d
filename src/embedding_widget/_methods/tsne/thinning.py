"""Under half of P's edges, which pull as all of them do. A large map follows these until it nears its size.

An edge under the floor, which is the mean weight, is kept with the chance of its weight over the floor, and then counts
as that heavy. Simply dropping light edges let small groups drift away, since only those tie them to their place.
"""

import numpy as np

from ..._numeric.arrays import Indices
from ..._numeric.jit.compiler import leaf
from ..._numeric.jit.hashing import below, mix
from ..._numeric.jit.simd import larger, smaller
from ..._numeric.jit.thread_pool import run_blocks
from ..graph.edges import Graph, Offsets, unpack

_BLOCK_EDGES, _STEPS = 2_000_000, 1 << 24


def thin(graph: Graph, n_jobs: int) -> tuple[Offsets, float]:
    """Move each row's kept edges to its front. Return where they end in each row, and the floor.

    The order of a row's edges has no meaning, so the graph stays the same.
    """
    n, floor = len(graph.strengths), graph.mass / len(graph.edges)
    ends, block = np.empty(n, np.int64), max(1, _BLOCK_EDGES * n // len(graph.edges))
    run_blocks(partition, n, *graph.arrays, floor / _STEPS, ends, block=block, n_jobs=n_jobs)
    return ends, floor


@leaf("i8, i8, i8[::1], u4[::1], i8, f8, i8[::1]")
def partition(
    start: int, stop: int, offsets: Offsets, edges: Indices, index_mask: int, step: float, ends: Offsets
) -> None:
    for i in range(start, stop):
        end = np.uint64(offsets[i])
        for at in range(end, np.uint64(offsets[i + 1])):
            word = edges[at]
            j = word & index_mask
            # Both ends of an edge draw the same lot.
            kept = np.uint64(below(mix(smaller(i, j), larger(i, j)), _STEPS) * step < unpack(word, index_mask))
            # The lots are in no order, so a swap for every edge is faster than a branch.
            other = at - (at - end) * kept
            edges[at], edges[other] = edges[other], word
            end += kept
        ends[i] = end
