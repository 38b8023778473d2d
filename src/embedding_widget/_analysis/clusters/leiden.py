"""Find communities of high modularity by the Leiden algorithm (Traag, Waltman and van Eck).

Nodes move between groups; each group is cut into well-knit parts; the parts become the nodes of a smaller graph; and
so on. On the way back, the nodes of each graph move once more (Rotta and Noack), which does the work of a further
round for much less.
"""

from collections.abc import Generator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..._numeric.arrays import Doubles, Floats, Indices, Rows
from ..._numeric.encoding import row_blocks
from ..._numeric.jit.compiler import compiling
from ..._numeric.work import Progress, T, Work
from .leiden_kernels import KERNELS, grow_parts, label_components, merge_parts, move_nodes, sort_by_part

_LABEL = "Finding clusters"
_EDGES_PER_PIECE = 2_000_000  # This takes some tens of milliseconds.
# Nodes are visited in random order within runs of this many, whose edges stay in the cache.
_SHUFFLED_RUN = 4096
# A small graph gets more rounds: they are cheap, and each misplaced node costs more of its modularity.
_MOST_ROUNDS, _EDGES_FOR_ROUNDS = 8, 2_000_000
# Later sweeps move a few nodes each, while the merged graph moves whole parts at once. On 70,000 rows, sweeping until
# no node moved took a fifth longer for the same modularity.
_SWEEPS_BEFORE_MERGING = 2
_MOST_SWEEPS = 50

# Such a generator yields after each piece of work.
_Steps: TypeAlias = Generator[None, None, T]


class _Graph(NamedTuple):
    offsets: NDArray[np.int64]
    targets: Indices
    weights: Floats
    strengths: Doubles

    @property
    def size(self) -> int:
        return len(self.strengths)

    def pieces(self, count: int) -> list[slice]:
        """Return slices of `count` nodes or parts, each with about `_EDGES_PER_PIECE` of this graph's edges."""
        return row_blocks(count, len(self.targets) // max(1, count), _EDGES_PER_PIECE)


def leiden(weights: Any, strengths: Doubles, resolution: float, seed: int) -> Work[Rows]:
    """Return a community number for each node of a symmetric CSR array. Each community is connected.

    `strengths` are the nodes' sums of weights, with those of any loops, which `weights` leaves out.
    """
    yield from compiling(*KERNELS)
    graph = _Graph(weights.indptr.astype(np.int64), weights.indices.astype(np.uint32), weights.data, strengths)
    search = _Search(graph.size, resolution / (strengths.sum() or 1.0), seed)
    rounds = int(np.clip(_EDGES_FOR_ROUNDS // (1 + weights.nnz), 1, _MOST_ROUNDS))
    groups = np.empty(graph.size, np.uint32)
    for done in range(rounds):
        for _ in search.improve(graph, groups) if done else search.begin(graph, groups):
            yield Progress(_LABEL, done / rounds)
    # Cutting a group where it has no edges can only raise the modularity.
    pieces = np.full(graph.size, -1, np.int64)
    label_components(graph.offsets, graph.targets, groups, pieces, np.empty_like(groups))
    return pieces


class _Search:
    def __init__(self, size: int, price: float, seed: int) -> None:
        self._price, self._random = price, np.random.default_rng(seed)
        self._scratch = np.zeros(size), np.empty(size + 1, np.uint32)

    def begin(self, graph: _Graph, groups: Indices) -> _Steps[None]:
        """Run the first round, which fills `groups`. It cuts the whole graph into parts before any node moves."""
        order = self._shuffled(graph.size)
        parts = yield from self._parts(graph, np.zeros_like(groups), order)
        groups[:] = parts
        yield from self._improve_parts(graph, groups, parts, order)

    def improve(self, graph: _Graph, groups: Indices) -> _Steps[None]:
        """Run one round, which changes `groups` in place."""
        order = self._shuffled(graph.size)
        yield from self._move(graph, groups, order, _SWEEPS_BEFORE_MERGING)
        parts = yield from self._parts(graph, groups, order)
        yield from self._improve_parts(graph, groups, parts, order)

    def _improve_parts(self, graph: _Graph, groups: Indices, parts: Indices, order: Indices) -> _Steps[None]:
        if parts.max() + 1 < graph.size:
            smaller = yield from self._merged(graph, parts)
            merged_groups = np.empty(smaller.size, np.uint32)
            merged_groups[parts] = _renumbered(groups)
            yield from self.improve(smaller, merged_groups)
            groups[:] = merged_groups[parts]
        yield from self._move(graph, groups, order, _MOST_SWEEPS)

    def _parts(self, graph: _Graph, groups: Indices, order: Indices) -> _Steps[Indices]:
        parts, totals = np.arange(graph.size, dtype=np.uint32), graph.strengths.copy()
        alone = np.ones(graph.size, np.bool_)
        for piece in graph.pieces(graph.size):
            grow_parts(order[piece], *graph, self._price, groups, parts, totals, alone, *self._scratch)
            yield
        return _renumbered(parts)

    def _shuffled(self, size: int) -> Indices:
        order = np.arange(size, dtype=np.uint32)
        for start in range(0, size, _SHUFFLED_RUN):
            self._random.shuffle(order[start : start + _SHUFFLED_RUN])
        return order

    def _move(self, graph: _Graph, groups: Indices, order: Indices, sweeps: int) -> _Steps[None]:
        totals, waiting = np.bincount(groups, graph.strengths, graph.size), np.ones(graph.size, np.bool_)
        for _ in range(sweeps):
            if not waiting.any():
                return
            for piece in graph.pieces(graph.size):
                move_nodes(order[piece], *graph, self._price, groups, totals, waiting, *self._scratch)
                yield

    def _merged(self, graph: _Graph, parts: Indices) -> _Steps[_Graph]:
        bounds = np.append(0, np.cumsum(np.bincount(parts)))
        size, members = len(bounds) - 1, np.empty_like(parts)
        sort_by_part(parts, bounds[:-1].copy(), members)
        offsets = np.zeros(size + 1, np.int64)
        targets, weights = np.empty_like(graph.targets), np.empty_like(graph.weights)
        for piece in graph.pieces(size):
            old, new = graph[:3], (offsets, targets, weights)
            merge_parts(piece.start, piece.stop, *old, parts, members, bounds, *new, *self._scratch)
            yield
        end, strengths = offsets[-1], np.bincount(parts, graph.strengths).astype(np.float64)
        return _Graph(offsets, targets[:end].copy(), weights[:end].copy(), strengths)


def _renumbered(labels: Indices) -> Indices:
    """Number the labels from 0 without gaps, in the same order."""
    numbers: Indices = np.cumsum(np.bincount(labels) > 0, dtype=np.uint32) - np.uint32(1)
    return numbers[labels]
