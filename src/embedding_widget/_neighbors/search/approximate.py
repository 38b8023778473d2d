"""Approximate search: each query meets only the cells whose centres are nearest to it, as in an inverted file.

How many is measured, not guessed. The true neighbours of a sample say which cells had to be met, and the reach is set
so that nearly all of those are. Data that spreads over many dimensions gets a wider search.

Where the rows have codes, the cells are searched in those, and only a shortlist is measured in full. The sample also
shows how long that must be.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..._numeric.arrays import Floats, Indices
from ..._numeric.encoding import sample_rows
from ..._numeric.jit.compiler import compiling
from ..._numeric.work import Work
from ..points import Points
from .cells import Cells
from .coded import Codes
from .links import KERNELS as LINKING_KERNELS
from .links import LINKS, Links
from .scan import LABEL, Route, Searched, Shortlist, Visits, kernels_for, nearest, pair_cost, visits_of, within
from .select import NOBODY
from .vicinities import Vicinities

# The sample's standard error is about 0.004, so this aim keeps the true recall above 0.95.
_AIM = 0.98
# New rows are few beside the fitted ones, and each has only its own list to place it.
_QUERY_AIM = 0.99
# Where that takes many cells, a rough search is mended by following its links, and may end a little lower.
_ROUGH_AIM, _LINKED_AIM = 0.87, 0.96
_LINKED_COST = 80  # Following links costs as much as this many candidates, for each place in a row's line of them.
_SAMPLE_ROWS = 384
_ROUND_OFF = 1e-5
# Costs are in lane operations, of which one core with AVX2 does about 4·10¹⁰ a second.
# An exact search is taken up to these: 11,000 dense rows of 50, and 34,000 sparse rows of 100 values, for which cells
# are dear to make and save less.
_EXACT_COST, _EXACT_SPARSE_COST, _EXACT_ROWS = 8e9, 1e12, 4096
# The search is widened up to the larger of these, for a row and for all rows. Past them it settles for less recall.
_MAX_ROW_COST, _MAX_COST = 1.2e7, 6e12
# A query always meets this many cells. Its reach is a multiple of the distance to the last of them.
_SURE_CELLS = 3
# Of the neighbours that a search may miss, these shares may lie in cells far from the query's own and in cells past the
# `ranked` nearest, and the rest in cells out of reach.
_MISSED_BY_VICINITY, _MISSED_BY_RANK = 0.05, 0.3
# This share of the misses may come from a shortlist, and the rest from the cells. A sketch's gets more.
_MISSED_BY_SHORTLIST, _MISSED_BY_SKETCH = 0.1, 0.5
_LONGEST_SHORTLIST = 8  # This is about a multiple of k.
# A draft is made from 250,000 rows of 50 columns, or 70,000 of 384, where a search takes two cores over a second.
_DRAFTED_COST, _DRAFT_WIDTH, _DRAFT_EVERY = 8e6, 6, 3


def is_worthwhile(points: Points, n: int) -> bool:
    """Return whether an exact search among n of these rows would take too long."""
    return n > _EXACT_ROWS and n * n * pair_cost(points) > (_EXACT_SPARSE_COST if points.is_sparse else _EXACT_COST)


@dataclass(frozen=True)
class Plan:
    """How widely to look for k neighbours. A query's cells depend on nothing but the query."""

    k: int
    vicinities: Vicinities  # the cells that a query chooses among, by its own cell
    ranked: int  # the most cells that a query meets
    reach: float
    candidates: float  # An average query meets this many.
    sample: Indices  # positions in the cells' order
    radii: Floats  # the sample's true distances to its kth neighbours
    shortlisted: int | None  # how many candidates are measured in full, if they are met as codes
    rough: "Plan | None" = None  # a far cheaper plan, whose lists of codes may be mended by their links

    def route(self, cells: Cells, guide: Searched, homes: Any, links: Links | None = None) -> Route:
        """`guide` is the queries as the cells' centres see them, and `homes` has the cell of each."""
        shortlist = None
        if self.shortlisted and isinstance(guide, Codes) and isinstance(cells.guide, Codes):
            shortlist = Shortlist(guide, cells.guide, self.shortlisted, links)
        return Route(partial(self._visits, cells, guide, homes), self.candidates, shortlist)

    def _visits(self, cells: Cells, guide: Searched, homes: Any, rows: Indices) -> Visits:
        ranking, squares = self.vicinities.rank(guide, rows, homes, self.ranked)
        kept = self.shortlisted or self.k
        queries, ranks = np.nonzero(_are_met(cells, ranking, _stretches(squares), self.reach, kept))
        # Each query meets its nearest cells in a first round, which sets a tight limit for the second.
        return visits_of(cells.bounds, queries, ranking[queries, ranks], ranks >= _SURE_CELLS)


def _stretches(squares: Floats) -> Floats:
    """Return squared distances to ranked centres, as multiples of that to the last sure one."""
    with np.errstate(over="ignore"):
        return np.asarray(squares / np.maximum(squares[:, :_SURE_CELLS][:, -1:], np.float32(1e-30)))


def _are_met(cells: Cells, ranking: Indices, stretches: Floats, reach: float, k: int) -> np.ndarray:
    """Return the cells within reach, and more if they hold too few rows."""
    sizes = np.diff(cells.bounds).astype(np.int32)[ranking]
    return np.asarray((stretches <= reach) | (sizes.cumsum(axis=1, dtype=np.int32) - sizes < 2 * (k + 1)))


def make_plan(
    points: Points, cells: Cells, k: int, *, unit: float, n_jobs: int, for_new_rows: bool = False
) -> Work[Plan]:
    """Return the cheapest search that finds the aimed share of a sample's true neighbours."""
    yield from compiling(kernels_for(points).scan, kernels_for(cells.guide).scan)
    order, homes, missed = cells.order, cells.homes[:, 0], 1 - (_QUERY_AIM if for_new_rows else _AIM)
    sample = sample_rows(len(order), _SAMPLE_ROWS).astype(np.uint32)
    codes, longest = cells.guide, min(_LONGEST_SHORTLIST * (k + 2), len(order) - 1)
    # Codes of the rows themselves rank so well that they can find the true neighbours, and those of a sketch do not.
    route = None
    if isinstance(codes, Codes) and cells.axes is None:
        route = Route(None, len(order), Shortlist(codes, codes, longest))
    checking = nearest(
        points, order[sample], points, k, order=order, route=route, selves=sample, unit=unit, n_jobs=n_jobs
    )
    true_indices, true_distances = yield from within(checking, LABEL, 0.0, 0.1)
    length, by_shortlist = None, _MISSED_BY_SHORTLIST if cells.axes is None else _MISSED_BY_SKETCH
    if isinstance(codes, Codes):
        listing = nearest(codes, order[sample], codes, longest, order=order, selves=sample, n_jobs=n_jobs)
        listed, lengths = yield from within(listing, LABEL, 0.1, 0.1)
        resolved = codes.resolve(order[sample], lengths[:, k // 2])  # The other rows are searched without their codes.
        length = _shortlist_length(listed[resolved], true_indices[resolved], by_shortlist * missed)

    true_cells, every = homes[order[true_indices]], np.arange(len(cells.centres), dtype=np.uint32)
    bounding = Vicinities.around(
        cells.centres, every, (homes[order[sample]], true_cells), _MISSED_BY_VICINITY * missed, n_jobs
    )
    vicinities = yield from within(bounding, LABEL, 0.1, 0.1)
    ranking, squares = vicinities.rank(cells.guide, order[sample], homes, count := vicinities.length)
    stretches, sizes = _stretches(squares), np.diff(cells.bounds)[ranking]
    ranks = np.full((len(sample), len(every)), count)
    np.put_along_axis(ranks, ranking, np.arange(count), axis=1)
    true_ranks = np.take_along_axis(ranks, true_cells, axis=1)

    def plan_for(k: int, missed: float, length: int | None, scanned: Searched) -> Plan:
        needed = int(np.quantile(true_ranks, 1 - _MISSED_BY_RANK * missed, method="higher")) + 1
        # A query with too few candidates is searched exactly, so that must be rare.
        enough = int((sizes.cumsum(axis=1) < 2 * ((length or k) + 1)).sum(axis=1).max()) + 1
        costs = sizes.mean(axis=0).cumsum() * pair_cost(scanned)
        affordable = int((costs < max(_MAX_ROW_COST, _MAX_COST / len(order))).sum())
        ranked = min(count, max(_SURE_CELLS, enough, min(needed, affordable)))

        within_reach = np.pad(stretches[:, :ranked], ((0, 0), (0, 1)), constant_values=np.inf)
        true_stretches = np.take_along_axis(within_reach, np.minimum(true_ranks, ranked), axis=1)
        reach = max(1.0, float(np.sort(true_stretches, axis=None)[int((1 - missed) * true_stretches.size)]))
        met = _are_met(cells, ranking[:, :ranked], stretches[:, :ranked], reach, length or k)
        candidates = float((sizes[:, :ranked] * met).sum(axis=1).mean())
        return Plan(k, vicinities, ranked, reach, candidates, sample, true_distances[:, -1:], length)

    if length is None:
        return plan_for(k, missed, None, points)
    plan = plan_for(k, (1 - by_shortlist) * missed, length, codes)
    rough = plan_for(max(length, LINKS), 1 - _ROUGH_AIM, None, codes)
    saves = cells.axes is None and plan.candidates > rough.candidates + _LINKED_COST * (rough.k + LINKS)
    return replace(plan, rough=rough) if saves else plan


def _shortlist_length(listed: Indices, true_indices: Indices, missed: float) -> int | None:
    """Return how much of these lists misses only this share of true neighbours, or None if it takes nearly all."""
    lines = np.arange(len(listed), dtype=np.int64)[:, None] << 32
    found = np.isin(listed + lines, true_indices + lines, kind="sort").sum(axis=0).cumsum()
    length = max(int(np.searchsorted(found, (1 - missed) * true_indices.size)) + 1, true_indices.shape[1])
    return length if length <= 0.8 * listed.shape[1] else None


def search_cells(
    points: Points, cells: Cells, plan: Plan, *, unit: float, n_jobs: int
) -> Work[tuple[Indices, Floats, float]]:
    """Return neighbour lists by position in `cells.order`, and their recall on the plan's sample."""
    order, guide, homes = cells.order, cells.guide, cells.homes[:, 0]
    among_all = partial(nearest, order=order, selves=np.arange(len(order), dtype=np.uint32), n_jobs=n_jobs)

    def search(plan: Plan, links: Links | None, begun: float, done: float) -> Work[tuple[Indices, Floats, float]]:
        searching = among_all(points, order, points, plan.k, route=plan.route(cells, guide, homes, links), unit=unit)
        indices, distances = yield from within(searching, LABEL, begun, done)
        # By distance, since any of several tied rows is a true neighbour.
        return indices, distances, float((distances[plan.sample] <= plan.radii * (1 + _ROUND_OFF)).mean())

    if plan.rough is None:
        return (yield from search(plan, None, 0.1, 1.0))
    yield from compiling(*LINKING_KERNELS)
    listing = among_all(guide, order, guide, plan.rough.k, route=plan.rough.route(cells, guide, homes))
    lists, _ = yield from within(listing, LABEL, 0.1, 0.5)
    for begun, done in ((0.5, 0.9), (0.9, 0.95)):
        indices, distances, recall = yield from search(plan, Links.of(lists), begun, done)
        if recall >= _LINKED_AIM:
            return indices, distances, recall
        if 1 - recall > 2 * (1 - _LINKED_AIM):  # A second round finds less than half of the rest.
            break
        lists = indices
    return (yield from search(plan, None, 0.95, 1.0))


def draft_cells(cells: Cells, n_jobs: int) -> Work[tuple[Indices, Floats] | None]:
    """If a search will be long, return short lists of near rows, in a twentieth of its time.

    Each row meets a share of the rows in its own cell and in the runner-up, as the centres see them.
    """
    order, guide = cells.order, cells.guide
    if len(order) * pair_cost(guide) < _DRAFTED_COST:
        return None
    met, bounds = order[::_DRAFT_EVERY].copy(), -(-cells.bounds // _DRAFT_EVERY)
    selves = np.full(len(order), NOBODY, np.uint32)
    selves[::_DRAFT_EVERY] = np.arange(len(met))

    def visits(rows: Indices) -> Visits:
        homes = cells.homes[rows]
        queries, ranks = np.nonzero(np.column_stack([np.ones(len(rows), bool), homes[:, 0] != homes[:, 1]]))
        return visits_of(bounds, queries, homes[queries, ranks], ranks)

    route = Route(visits, 2 * len(met) / len(cells.centres))
    drafting = nearest(guide, order, guide, _DRAFT_WIDTH, order=met, selves=selves, route=route, n_jobs=n_jobs)
    places, distances = yield from within(drafting, LABEL, 0.0, 0.0)
    return places * np.uint32(_DRAFT_EVERY), distances


def query_cells(
    new: Points, points: Points, cells: Cells, plan: Plan, *, unit: float, n_jobs: int
) -> Work[tuple[Indices, Floats]]:
    """Find the neighbours of new rows among the cells."""
    guide = cells.guide_for(new, n_jobs)
    homes, _ = yield from nearest(guide, np.arange(len(new), dtype=np.uint32), cells.centres, 1, n_jobs=n_jobs)
    # Queries that are searched together should want the same cells.
    rows, route = np.argsort(homes[:, 0]).astype(np.uint32), plan.route(cells, guide, homes[:, 0])
    found = yield from nearest(new, rows, points, plan.k, order=cells.order, route=route, unit=unit, n_jobs=n_jobs)
    back = np.argsort(rows)
    return found[0][back], found[1][back]
