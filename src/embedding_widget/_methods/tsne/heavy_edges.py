"""The edges that weigh at least half the mean. They are a third of P's entries, and hold nearly nine tenths of it.

Until a large map nears its size, they alone attract. Each point keeps its nearest neighbours, whose weights are above
this line for any perplexity.
"""

import numpy as np

from ..._numeric.arrays import Floats, Indices
from ..._numeric.jit.compiler import leaf
from ..._numeric.jit.thread_pool import run_blocks
from ..graph.edges import Graph, Offsets, unpack
from .annealing import HEAVY_ROWS

_BLOCK_EDGES = 2_000_000


def heavy_first(graph: Graph, n_jobs: int) -> tuple[Offsets, float]:
    """Move each row's heavy edges to its front. Return where they end in each row, and their mass.

    The order of a row's edges has no meaning, so the graph stays the same.
    """
    n = len(graph.strengths)
    if n < HEAVY_ROWS:
        return graph.offsets[1:], graph.mass
    ends, strengths, line = np.empty(n, np.int64), np.empty(n, np.float32), graph.mass / len(graph.edges) / 2
    block = max(1, _BLOCK_EDGES * n // len(graph.edges))
    run_blocks(partition, n, *graph.arrays, line, ends, strengths, block=block, n_jobs=n_jobs)
    return ends, max(float(strengths.sum(dtype=np.float64)), 1e-30)


@leaf("i8, i8, i8[::1], u4[::1], i8, f8, i8[::1], f4[::1]")
def partition(
    start: int, stop: int, offsets: Offsets, edges: Indices, index_mask: int, line: float, ends: Offsets, sums: Floats
) -> None:
    for i in range(start, stop):
        end, strength = np.uint64(offsets[i]), 0.0
        for at in range(end, np.uint64(offsets[i + 1])):
            word = edges[at]
            weight = unpack(word, index_mask)
            # The weights are in no order, so a swap for every edge is faster than a branch.
            other = end + (at - end) * np.uint64(weight < line)
            edges[at], edges[other] = edges[other], word
            end, strength = end + np.uint64(weight >= line), strength + weight * (weight >= line)
        ends[i], sums[i] = end, strength
