"""Running the search kernels: which candidates each query meets, on which thread, in which piece."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._numeric.arrays import Floats, Indices
from ..._numeric.jit.compiler import compiling
from ..._numeric.jit.thread_pool import run_blocks, thread_count
from ..._numeric.jit.tiles import ABSOLUTE, SQUARED, TILE, UNEQUAL
from ..._numeric.work import Progress, T, Work
from ..points import Points
from . import dense, sparse
from .select import NOBODY, selection

LABEL = "Finding neighbours"
# Each block of queries loads its candidates anew, which costs as much as dozens of queries. So blocks are large, up to
# this many lane operations (about 0.1 s with AVX2) and this many bytes of coordinates and buffers.
_BLOCK_COST, _BLOCK_BYTES = 1 << 32, 1 << 24
# A block in which fewer queries than this meet a candidate may cost more, up to a bound that still lets a search be
# dropped promptly.
_FEW_QUERIES, _LONGEST_BLOCK = 192, 3 << 32
# Less work than this is not worth waking another thread.
_SHARED_COST = 1 << 29
_COST_OF_A_NEIGHBOR = 2000
_LONE_PAIR = 5  # A pair that is measured alone costs as much as this many in a panel.
_TERMS = {"manhattan": ABSOLUTE, "hamming": UNEQUAL, "jaccard": sparse.UNSHARED}

# Lines of (start, stop, first, end), and `visitors`: the candidates start:stop meet the queries visitors[first:end].
Visits = tuple[NDArray[np.int64], Indices]


@dataclass(frozen=True)
class Route:
    """Which candidates some queries meet. `visits(rows)` numbers these rows from 0."""

    visits: Callable[[Indices], Visits]
    candidates: float  # An average query meets about this many.
    shortlist: "Shortlist | None" = None


@dataclass(frozen=True)
class Shortlist:
    """Candidates are met in a sketch of the rows, and only the nearest `length` of them are measured in full."""

    sketch: Points
    length: int

    @staticmethod
    def suits(points: Points) -> bool:
        return not points.is_sparse and points.metric not in _TERMS


def kernels_for(points: Points) -> Any:
    """Return the module with `scan`, `operands` and `scratch` for this kind of rows."""
    return sparse if points.is_sparse else dense


def pair_cost(points: Points) -> int:
    """Count the lane operations to measure one candidate.

    A sparse value is float64 and looked up, so it counts 8-fold.
    """
    return 8 * points.row_cost + 64 if points.is_sparse else points.row_cost + 16


def query_cost(points: Points, candidates: float, k: int, shortlist: Shortlist | None = None) -> float:
    """Count the lane operations to find one query's k nearest."""
    if shortlist is None:
        return candidates * pair_cost(points) + _COST_OF_A_NEIGHBOR * k
    measuring = shortlist.length * pair_cost(points) * (_LONE_PAIR if points.plain else 2 * _LONE_PAIR)
    return query_cost(shortlist.sketch, candidates, shortlist.length) + measuring


def within(work: Work[T], label: str, start: float, stop: float) -> Work[T]:
    """Show work as one stretch of a longer phase."""
    while True:
        try:
            progress = next(work)
        except StopIteration as done:
            result: T = done.value
            return result
        yield Progress(label, start + progress.fraction * (stop - start))


class Scanner:
    """Measures rows of `queries` against `points`, which it numbers by their positions in `order`. Any thread may."""

    def __init__(self, queries: Points, points: Points, order: Indices | None = None) -> None:
        self._kernels, self._points = kernels_for(points), points
        self._queries, self._candidates = self._kernels.operands(queries), self._kernels.operands(points)
        self.order = np.arange(len(points), dtype=np.uint32) if order is None else order

    def __call__(
        self, rows: Indices, k: int, selves: Indices | None = None, visits: Visits | None = None
    ) -> tuple[Indices, Floats]:
        """Return the positions of the k nearest, and their sums. Without `visits`, every query meets every point."""
        selves = np.full(len(rows), NOBODY, np.uint32) if selves is None else selves
        meetings = visits or (
            np.array([[0, len(self.order), 0, len(rows)]], np.int64),
            np.arange(len(rows), dtype="u4"),
        )
        buffers, chosen = self._kernels.scratch(self._points, len(rows)), selection(selves, k)
        term = _TERMS.get(self._points.metric, SQUARED)
        self._kernels.scan(self._queries, rows, self._candidates, self.order, *meetings, term, buffers, chosen)
        indices, sums = _nearest_keys(chosen[0], k)
        if visits is not None and (short := indices[:, -1] == NOBODY).any():
            indices[short], sums[short] = self(rows[short], k, selves[short])
        return indices, sums


class _ShortlistScanner:
    """A `Scanner` of rows among their own points, by way of a shortlist."""

    def __init__(self, points: Points, shortlist: Shortlist, order: Indices | None) -> None:
        self._in_sketch, self._length = Scanner(shortlist.sketch, shortlist.sketch, order), shortlist.length
        self._points, self.order = dense.operands(points), self._in_sketch.order

    def __call__(self, rows: Indices, k: int, selves: Indices | None, visits: Visits | None) -> tuple[Indices, Floats]:
        listed, _ = self._in_sketch(rows, self._length, selves, visits)
        sums = np.empty(listed.shape, np.float32)
        dense.measure_pairs(self._points, rows, self.order[listed], sums)
        return _nearest_keys(sums.view(np.uint32).astype(np.uint64) << np.uint64(32) | listed, k)


def _nearest_keys(keys: NDArray[np.uint64], k: int) -> tuple[Indices, Floats]:
    """Return the numbers and the sums in each line's k smallest keys."""
    keys.sort(axis=1)
    return keys.view(np.uint32)[:, : 2 * k : 2], keys.view(np.float32)[:, 1 : 2 * k : 2]


def nearest(
    queries: Points,
    rows: Indices,
    points: Points,
    k: int,
    *,
    n_jobs: int,
    order: Indices | None = None,
    route: Route | None = None,
    selves: Indices | None = None,
    unit: float = 1.0,
) -> Work[tuple[Indices, Floats]]:
    """Find the k nearest `points` of these `queries`, as positions in `order`, and their distances over `unit`.

    Without a route, every point is a candidate. `selves` is each query's own position, which is left out.
    """
    shortlist = route.shortlist if route else None
    yield from compiling(kernels_for(points).scan, *([dense.measure_pairs] if shortlist else []))
    scanner = _ShortlistScanner(points, shortlist, order) if shortlist else Scanner(queries, points, order)
    indices, distances = np.empty((len(rows), k), np.uint32), np.empty((len(rows), k), np.float32)

    def search(start: int, stop: int, offset: int) -> None:
        part = slice(offset + start, offset + stop)
        visits = route.visits(rows[part]) if route else None
        indices[part], sums = scanner(rows[part], k, None if selves is None else selves[part], visits)
        np.divide(points.to_distances(sums), np.float32(unit), out=distances[part])

    candidates = route.candidates if route else len(scanner.order)
    cost, few = query_cost(points, candidates, k, shortlist), _FEW_QUERIES * len(scanner.order) / candidates
    scanned, kept = (shortlist.sketch, shortlist.length) if shortlist else (points, k)
    threads = min(thread_count(n_jobs), 1 + int(len(rows) * cost / _SHARED_COST))
    affordable = max(_BLOCK_COST / cost, min(few, _LONGEST_BLOCK / cost))
    largest = max(TILE, min(affordable, _BLOCK_BYTES / (4 * scanned.row_cost + 16 * kept + 256)))
    # As many equal blocks for each thread. A query's answer does not depend on its block.
    block = max(1, math.ceil(len(rows) / (threads * max(1, math.ceil(len(rows) / (threads * largest))))))
    piece = block * threads * (2 if block * cost <= _BLOCK_COST else 1)
    for first in range(0, len(rows), piece):
        run_blocks(search, min(piece, len(rows) - first), first, block=block, n_jobs=n_jobs)
        yield Progress(LABEL, min(1.0, (first + piece) / len(rows)))
    return indices, distances
