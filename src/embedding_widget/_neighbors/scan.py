"""Running the search kernels: which candidates each group of queries meets, on which thread, in which piece."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .._numeric.arrays import Floats, Indices
from .._numeric.jit import compiling
from .._numeric.pool import run_blocks, thread_count
from .._numeric.work import Progress, T, Work
from . import dense, sparse
from .layout import LANES
from .points import Points
from .select import selection

LABEL = "Finding neighbours"
# Lane operations in one block of a thread's work: about 10 ms with AVX-512, and 40 ms with 128-bit vectors.
_BLOCK_COST = 1 << 30
_BLOCKS_PER_PIECE = 8


class Plan(Protocol):
    """Which candidates each group of queries meets."""

    @property
    def candidates(self) -> float:
        """About how many, for an average group."""

    def spans(self, start: int, stop: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For these groups, `firsts` and `spans`: the g-th meets each (start, stop) in spans[firsts[g]:firsts[g+1]]."""


@dataclass(frozen=True)
class _Everything:
    candidates: int

    def spans(self, start: int, stop: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        groups = stop - start
        return np.arange(groups + 1, dtype=np.int64), np.tile(np.array([0, self.candidates], np.int64), (groups, 1))


def kernels_for(points: Points) -> Any:
    """The module with `scan`, `operands` and `scratch` for this kind of rows."""
    return sparse if points.is_sparse else dense


def group_count(rows: int) -> int:
    return -(-rows // LANES)


def pair_cost(points: Points) -> int:
    """Lane operations to measure one candidate. A stored sparse value is float64 and looked up, so it counts 8-fold."""
    return 8 * points.row_cost + 64 if points.is_sparse else points.row_cost + 16


def within(work: Work[T], label: str, start: float, stop: float) -> Work[T]:
    """Show work as one stretch of a longer phase."""
    while True:
        try:
            progress = next(work)
        except StopIteration as done:
            result: T = done.value
            return result
        yield Progress(label, start + progress.fraction * (stop - start))


def over_groups(
    function: Callable[[int, int], None], groups: int, group_cost: float, n_jobs: int, label: str = LABEL
) -> Work[None]:
    """Call `function(start, stop)` for blocks of groups on the pool, in bounded pieces."""
    block = max(1, int(_BLOCK_COST / group_cost))
    blocks = max(1, min(_BLOCKS_PER_PIECE, int(_BLOCKS_PER_PIECE * _BLOCK_COST / group_cost)))
    piece = block * blocks * thread_count(n_jobs)

    def run(start: int, stop: int, offset: int) -> None:
        function(offset + start, offset + stop)

    for first in range(0, groups, piece):
        run_blocks(run, min(piece, groups - first), first, block=block, n_jobs=n_jobs)
        yield Progress(label, min(1.0, (first + piece) / groups))


def nearest(
    queries: Points,
    rows: Indices,
    points: Points,
    k: int,
    *,
    n_jobs: int,
    order: Indices | None = None,
    plan: Plan | None = None,
    selves: Indices | None = None,
    unit: float = 1.0,
) -> Work[tuple[Indices, Floats]]:
    """For these rows of `queries`, the k nearest `points` as positions in `order`, and their distances over `unit`.

    Without a plan, every point is a candidate. `selves` is each query's own position, which is left out.
    """
    kernels = kernels_for(points)
    yield from compiling(kernels.scan)
    order = np.arange(len(points), dtype=np.uint32) if order is None else order
    plan = plan or _Everything(len(points))
    query_operands, point_operands = kernels.operands(queries), kernels.operands(points)
    indices, distances = np.empty((len(rows), k), np.uint32), np.empty((len(rows), k), np.float32)
    wanted, manhattan = k + (selves is not None), points.metric == "manhattan"

    def search(start: int, stop: int) -> None:
        part = slice(start * LANES, stop * LANES)
        keys = np.empty((len(rows[part]), wanted), np.uint64)
        (firsts, spans), buffers = plan.spans(start, stop), kernels.scratch(queries, rows[part])
        kernels.scan(
            query_operands,
            rows[part],
            point_operands,
            order,
            firsts,
            spans,
            manhattan,
            keys,
            buffers,
            selection(wanted, len(order)),
        )
        if selves is not None:
            # A query's own key sorts last and is cut off. Where its copies crowded it out, the farthest key is.
            keys[keys.astype(np.uint32) == selves[part, None]] = np.iinfo(np.uint64).max
        keys.sort(axis=1)
        indices[part] = keys[:, :k]
        sums = (keys[:, :k] >> np.uint64(32)).astype(np.uint32).view(np.float32)
        distances[part] = points.to_distances(np.minimum(sums, np.float32(2.0**110))) / np.float32(unit)

    group_cost = LANES * (plan.candidates * pair_cost(points) + 2000 * wanted)
    yield from over_groups(search, group_count(len(rows)), group_cost, n_jobs)
    return indices, distances
