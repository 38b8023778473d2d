"""Running the search kernels: which candidates each query meets, on which thread, in which piece."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._numeric.arrays import Floats, Indices
from ..._numeric.jit.compiler import compiling
from ..._numeric.jit.thread_pool import run_blocks, thread_count
from ..._numeric.jit.tiles import ABSOLUTE, SQUARED, TILE, UNEQUAL
from ..._numeric.work import Progress, T, Work
from ..points import Points
from . import coded, dense, sparse
from .coded import Codes
from .links import Links
from .select import NOBODY, Keys, collect, nearest_keys, room, selection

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
_LONE_PAIR = 8  # A pair that is measured alone costs as much as this many in a panel.
_TERMS = {"manhattan": ABSOLUTE, "hamming": UNEQUAL, "jaccard": sparse.UNSHARED}
# Narrower rows gain nothing from codes, and the sums of wider ones would not fit 32 bits.
_CODED_WIDTHS = range(16, 1 << 16)

Searched = Points | Codes
# Lines of (start, stop, first, end), and `visitors`: the candidates start:stop meet the queries visitors[first:end].
Visits = tuple[NDArray[np.int64], Indices]


@dataclass(frozen=True)
class Route:
    """Which candidates some queries meet. `visits(rows)` numbers these rows from 0."""

    visits: Callable[[Indices], Visits] | None  # Without them, every query meets every candidate.
    candidates: float  # An average query meets about this many.
    shortlist: "Shortlist | None" = None


def visits_of(bounds: Any, queries: Any, spans: Any, later: Any = False) -> Visits:
    """Have each query meet the candidates `bounds[span]:bounds[span + 1]`. Those marked `later` wait for the rest."""
    count = len(bounds) - 1
    turns = (spans + count * later).astype(np.uint16)  # Keys of 16 bits sort fastest.
    sizes = np.bincount(turns)
    taken = np.flatnonzero(sizes)
    ends, span = sizes.cumsum()[taken], taken % count
    visits = np.column_stack([bounds[span], bounds[span + 1], ends - sizes[taken], ends])
    return visits.astype(np.int64), queries.astype(np.uint32)[np.argsort(turns, kind="stable")]


class Shortlist(NamedTuple):
    """Candidates are met as codes, and only the nearest `length` of them are measured in full."""

    queries: Codes
    codes: Codes
    length: int
    links: Links | None = None  # The candidates come from these, if the queries are the points themselves.


def suits_codes(points: Points) -> bool:
    return not points.is_sparse and points.metric not in _TERMS and points.shape[1] in _CODED_WIDTHS


def kernels_for(points: Searched) -> Any:
    """Return the module with `scan`, `operands` and `scratch` for this kind of rows."""
    return coded if isinstance(points, Codes) else sparse if points.is_sparse else dense


def pair_cost(points: Searched) -> int:
    """Count the lane operations to measure one candidate.

    A sparse value is float64 and looked up, so it counts 8-fold.
    """
    return 8 * points.row_cost + 64 if points.is_sparse else points.row_cost + 16


def query_cost(points: Searched, candidates: float, k: int, shortlist: Shortlist | None = None) -> float:
    """Count the lane operations to find one query's k nearest."""
    if shortlist is None:
        return candidates * pair_cost(points) + _COST_OF_A_NEIGHBOR * k
    return query_cost(shortlist.codes, candidates, shortlist.length) + shortlist.length * pair_cost(points) * _LONE_PAIR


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

    def __init__(self, queries: Searched, points: Searched, order: Indices | None = None) -> None:
        self._kernels, self._points = kernels_for(points), points
        self._queries, self._candidates = self._kernels.operands(queries), self._kernels.operands(points)
        self.order = np.arange(len(points), dtype=np.uint32) if order is None else order

    def __call__(
        self, rows: Indices, k: int, selves: Indices | None = None, route: Route | None = None
    ) -> tuple[Indices, Floats]:
        """Return the positions of the k nearest, and their sums. Without a route, every query meets every point."""
        return _split(self.keys(rows, k, np.full(len(rows), NOBODY, np.uint32) if selves is None else selves, route))

    def keys(self, rows: Indices, k: int, selves: Indices, route: Route | None) -> Keys:
        everything = np.array([[0, len(self.order), 0, len(rows)]], np.int64), np.arange(len(rows), dtype=np.uint32)
        visits = route.visits(rows) if route and route.visits else everything
        buffers, chosen = self._kernels.scratch(self._points, len(rows)), selection(selves, k)
        term = _TERMS.get(self._points.metric, SQUARED)
        self._kernels.scan(self._queries, rows, self._candidates, self.order, *visits, term, buffers, chosen)
        return self.filled(nearest_keys(chosen), rows, selves) if route else nearest_keys(chosen)

    def filled(self, keys: Keys, rows: Indices, selves: Indices) -> Keys:
        """Search among all points for the queries that have met too few."""
        if (short := _split(keys)[0][:, -1] == NOBODY).any():
            keys[short] = self.keys(rows[short], keys.shape[1], selves[short], None)
        return keys


class _ShortlistScanner(Scanner):
    """Goes by way of a shortlist, but for the rows whose neighbours are too near for their codes to tell apart."""

    def __init__(self, queries: Searched, points: Searched, order: Indices | None, shortlist: Shortlist) -> None:
        super().__init__(queries, points, order)
        self._shortlist, self._in_codes = shortlist, Scanner(shortlist.queries, shortlist.codes, order)

    def keys(self, rows: Indices, k: int, selves: Indices, route: Route | None) -> Keys:
        _, codes, length, links = self._shortlist
        if links:
            listed = self._in_codes.filled(links.nearest(codes, self.order, selves, length), rows, selves)
        else:
            listed = self._in_codes.keys(rows, length, selves, route)
        keys = dense.measured(self._queries, rows, self._candidates, self.order, _split(listed)[0])[:, :k]
        # Half the list must be resolved, since the nearer neighbours weigh more.
        blurred = ~self._shortlist.queries.resolve(rows, np.sqrt(_split(keys)[1][:, k // 2]))
        if blurred.any():
            keys[blurred] = super().keys(rows[blurred], k, selves[blurred], route)
        return keys


def _split(keys: Keys) -> tuple[Indices, Floats]:
    """Return the numbers and the sums that keys hold."""
    return keys.view(np.uint32)[:, ::2], keys.view(np.float32)[:, 1::2]


def nearest(
    queries: Searched,
    rows: Indices,
    points: Searched,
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
    yield from compiling(kernels_for(points).scan, collect, *([coded.scan, dense.measure_pairs] if shortlist else []))
    scanner = _ShortlistScanner(queries, points, order, shortlist) if shortlist else Scanner(queries, points, order)
    indices, distances = np.empty((len(rows), k), np.uint32), np.empty((len(rows), k), np.float32)

    def search(start: int, stop: int, offset: int) -> None:
        part = slice(offset + start, offset + stop)
        indices[part], sums = scanner(rows[part], k, None if selves is None else selves[part], route)
        np.divide(points.to_distances(sums), np.float32(unit), out=distances[part])

    candidates = route.candidates if route else len(scanner.order)
    cost, few = query_cost(points, candidates, k, shortlist), _FEW_QUERIES * len(scanner.order) / candidates
    scanned, kept = (shortlist.codes, shortlist.length) if shortlist else (points, k)
    threads = min(thread_count(n_jobs), 1 + int(len(rows) * cost / _SHARED_COST))
    affordable = max(_BLOCK_COST / cost, min(few, _LONGEST_BLOCK / cost))
    largest = max(TILE, min(affordable, _BLOCK_BYTES / (4 * scanned.row_cost + 8 * (room(kept) + kept))))
    # As many equal blocks for each thread. A query's answer does not depend on its block.
    block = max(1, math.ceil(len(rows) / (threads * max(1, math.ceil(len(rows) / (threads * largest))))))
    piece = block * threads * (2 if block * cost <= _BLOCK_COST else 1)
    for first in range(0, len(rows), piece):
        run_blocks(search, min(piece, len(rows) - first), first, block=block, n_jobs=n_jobs)
        yield Progress(LABEL, min(1.0, (first + piece) / len(rows)))
    return indices, distances
