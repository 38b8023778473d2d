"""Approximate search: each group of queries meets only the cells that it votes for.

How many votes a cell needs is measured, not guessed. The true neighbours of a sample say which cells had to be met,
and the bar is set so that nearly all of those clear it. Data that spreads over many dimensions gets a wider search.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._numeric.arrays import Floats, Indices, Rows
from .._numeric.encoding import sample_rows
from .._numeric.jit import compiling
from .._numeric.work import Work
from .cells import Cells
from .layout import LANES
from .points import Points
from .scan import LABEL, kernels_for, nearest, over_groups, pair_cost, within

# The sample's standard error is about 0.004, so this aim keeps the true recall above 0.95.
_AIM = 0.98
_SAMPLE_ROWS = 384
# Costs are in lane operations, of which one core with AVX-512 does about 10¹¹ a second.
# An exact search is taken up to these: 11,000 dense rows of 50, where the two searches take about as long, and
# 34,000 sparse rows of 100 values, for which cells are dear to make and save less.
_EXACT_COST, _EXACT_SPARSE_COST, _EXACT_ROWS = 8e9, 1e12, 4096
# Up to this cost, which selecting and sorting a list takes anyway, every row meets all its sure cells.
_FREE_ROW_COST = 2.5e5
# The search is widened up to the larger of these, for a row and for all rows. Past them it settles for less recall.
_MAX_ROW_COST, _MAX_COST = 1.2e7, 6e12
# The bars to choose from reach below the fewest votes that a cell can get.
_BARS_PER_HALVING = 32
_BARS = 110 * _BARS_PER_HALVING


def is_worthwhile(points: Points) -> bool:
    """Whether an exact search would take too long."""
    n = len(points)
    return n > _EXACT_ROWS and n * n * pair_cost(points) > (_EXACT_SPARSE_COST if points.is_sparse else _EXACT_COST)


@dataclass(frozen=True)
class _VotedPlan:
    cells: Cells
    bar: float
    least: int
    candidates: float

    def spans(self, start: int, stop: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The cells that clear the bar, and more if they hold too few rows. The best come first, to set the limits."""
        votes, bounds = self.cells.votes(np.arange(start, stop)), self.cells.bounds
        ranking = np.argsort(-votes, axis=1)
        sizes = np.diff(bounds)[ranking]
        counts = np.maximum((votes >= self.bar).sum(axis=1), (sizes.cumsum(axis=1) < self.least).sum(axis=1) + 1)
        chosen = ranking[np.arange(ranking.shape[1]) < counts[:, None]]
        spans = np.column_stack([bounds[chosen], bounds[chosen + 1]])
        return np.append(0, counts.cumsum()).astype(np.int64), spans.astype(np.int64)


def search_cells(
    points: Points, cells: Cells, k: int, *, unit: float, n_jobs: int
) -> Work[tuple[Indices, Floats, float]]:
    """Neighbour lists by position in `cells.order`, and their recall on a sample."""
    yield from compiling(kernels_for(points).scan)
    order, every = cells.order, np.arange(len(points), dtype=np.uint32)
    sample = sample_rows(len(points), _SAMPLE_ROWS)
    checking = nearest(points, order[sample], points, k, order=order, selves=every[sample], unit=unit, n_jobs=n_jobs)
    true_indices, true_distances = yield from within(checking, LABEL, 0.0, 0.05)
    plan = yield from within(_plan(points, cells, sample, true_indices, n_jobs), LABEL, 0.05, 0.1)
    searching = nearest(points, order, points, k, order=order, plan=plan, selves=every, unit=unit, n_jobs=n_jobs)
    indices, distances = yield from within(searching, LABEL, 0.1, 1.0)
    # By distance, since any of several tied rows is a true neighbour.
    return indices, distances, float((distances[sample] <= true_distances[:, -1:]).mean())


def _plan(points: Points, cells: Cells, sample: Rows, true_indices: Indices, n_jobs: int) -> Work[_VotedPlan]:
    votes = np.empty((len(sample), len(cells.centres)), np.float32)

    def count_votes(start: int, stop: int) -> None:
        votes[start:stop] = cells.votes(sample[start:stop] // LANES)

    yield from over_groups(count_votes, len(sample), LANES * len(cells.centres) * pair_cost(cells.guide), n_jobs)
    true_cells = np.searchsorted(cells.bounds, true_indices, side="right") - 1
    needed = float(np.quantile(np.take_along_axis(votes, true_cells, axis=1), 1 - _AIM, method="lower"))

    # The candidates of an average group, for each bar from the highest down.
    bars = LANES * 2.0 ** (-np.arange(_BARS) / _BARS_PER_HALVING)
    levels = np.ceil(-_BARS_PER_HALVING * np.log2(np.minimum(votes / LANES, 1))).astype(np.intp)
    sizes = np.broadcast_to(np.diff(cells.bounds), votes.shape)
    candidates = np.bincount(levels.ravel(), sizes.ravel(), _BARS)[:_BARS].cumsum() / len(sample)
    costs = candidates * pair_cost(points)
    wanted = (bars > needed) | ((bars > 1) & (costs < _FREE_ROW_COST))
    level = min(_BARS - 1, int((wanted & (costs < max(_MAX_ROW_COST, _MAX_COST / len(points)))).sum()))
    return _VotedPlan(cells, float(bars[level]), 2 * (true_indices.shape[1] + 1), float(candidates[level]))
