"""k-means cells: they number the rows so that near ones lie close, and tell a search where to look."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._numeric.arrays import Floats, Indices, Rows
from ..._numeric.components import Components
from ..._numeric.encoding import row_blocks, sample_rows
from ..._numeric.jit.compiler import compiling
from ..._numeric.jit.tiles import PANEL
from ..._numeric.work import Work, finish
from ..points import Points
from . import dense
from .coded import Codes
from .scan import Scanner, Searched, kernels_for, nearest, pair_cost, suits_codes, within
from .vicinities import Vicinities

LABEL = "Grouping similar rows"
# On Fashion-50, 64 rows a centre and 6 rounds cost 8 times as much and saved 5 to 10 % of the candidates.
_TRAINING_ROWS = 16
_ROUNDS = 3
_TOUR_CHOICES = 32
# From this many centres on, a row first meets every 16th, and then those around the nearest. That may miss this share.
_MANY_CENTRES, _HUB_EVERY, _HUB_SAMPLE_ROWS, _MISSED_BY_HUBS = 1000, 16, 512, 0.01
# Codes are made where an exact search would cost more than this: from 39,000 rows of 50 columns, or 16,000 of 384.
_CODED_COST = 1e11
# A sketch that has this share of the variance, as for pixels, is coded in place of the rows.
_SKETCHED_SHARE = 0.8
# Codes are used if they resolve the distance to this rank of neighbour, for this share of a sample.
_CHECKED_ROWS, _CHECKED_RANK, _RESOLVED_SHARE = 128, 8, 0.7


@dataclass(frozen=True)
class Cells:
    """Cell c holds the rows `order[bounds[c]:bounds[c + 1]]`."""

    axes: Components | None
    guide: Searched  # The centres see the rows so: along the axes if there are any, and perhaps as codes.
    centres: Searched
    order: Indices
    bounds: Rows
    homes: NDArray[np.uint16]  # For each input row that is in a cell: that cell, and the runner-up.

    def guide_for(self, new: Points, n_jobs: int) -> Searched:
        """Return new rows as the centres see them."""
        seen = finish(_along(new, self.axes, n_jobs, row_by_row=True))
        return finish(Codes.of(seen, n_jobs, self.guide.middle)) if isinstance(self.guide, Codes) else seen


def _fine_codes(points: Points, rows: Indices, n_jobs: int) -> Work[Codes | None]:
    """Return codes of the points, if they tell the neighbours of most of these rows apart."""
    codes = yield from within(Codes.of(points, n_jobs), LABEL, 0.0, 0.0)
    sample = rows[sample_rows(len(rows), _CHECKED_ROWS)]
    checking = nearest(codes, sample, codes, _CHECKED_RANK, order=rows, n_jobs=n_jobs)
    _, distances = yield from within(checking, LABEL, 0.0, 0.0)
    return codes if codes.resolve(sample, distances[:, -1]).mean() > _RESOLVED_SHARE else None


def _guide(
    points: Points, rows: Indices, axes: Components | None, n_jobs: int
) -> Work[tuple[Searched, Components | None]]:
    """Return the shortest form of the rows that can guide a search, and the axes if it lies along them."""
    takes_codes = suits_codes(points) and len(rows) ** 2 * pair_cost(points) >= _CODED_COST
    is_thin = axes is not None and axes.variances.sum() >= _SKETCHED_SHARE * axes.column_variances.sum()
    if takes_codes and not is_thin and (codes := (yield from _fine_codes(points, rows, n_jobs))):
        return codes, None
    sketch = yield from within(_along(points, axes, n_jobs), LABEL, 0.0, 0.0)
    return (takes_codes and is_thin and (yield from _fine_codes(sketch, rows, n_jobs))) or sketch, axes


def make_cells(points: Points, rows: Indices, axes: Components | None, seed: int, n_jobs: int) -> Work[Cells]:
    """Return cells of these rows. `axes` are those of a sketch, for rows that are worth sketching."""
    guide, axes = yield from _guide(points, rows, axes, n_jobs)
    yield from compiling(kernels_for(guide).scan)
    # Cells of this size keep the cost of meeting the centres in step with that of meeting the rows.
    size = max(
        PANEL,
        int(math.sqrt(len(rows) * pair_cost(guide) / pair_cost(guide if isinstance(guide, Codes) else points)) / 2),
    )
    means = yield from within(train_centres(guide, rows, max(1, len(rows) // size), seed, n_jobs), LABEL, 0.0, 0.4)
    centres = guide.from_coordinates(means[(yield from within(_tour(means, n_jobs), LABEL, 0.4, 0.4))])
    homes = yield from _homes(guide, rows, centres, n_jobs)
    cells = homes[rows]
    order = np.lexsort(cells.T[::-1])  # Within a cell, rows with the same runner-up lie on the same side.
    bounds = np.append(0, np.cumsum(np.bincount(cells[:, 0], minlength=len(centres))))
    return Cells(axes, guide, centres, rows[order], bounds, homes)


def _homes(guide: Searched, rows: Indices, centres: Searched, n_jobs: int) -> Work[NDArray[np.uint16]]:
    """Return the two nearest centres of each of these rows, in lines for all the guide's rows."""
    sample, rows = rows[sample_rows(len(rows), _HUB_SAMPLE_ROWS)], np.sort(rows)  # Memory is read fastest in its order.
    vicinities, hub_of_row = Vicinities.whole(centres), np.zeros(len(guide), np.uint32)
    if len(centres) >= _MANY_CENTRES:
        hubs = np.arange(0, len(centres), _HUB_EVERY, dtype=np.uint32)
        asked = Scanner(guide, centres, hubs)(sample, 1)[0][:, 0], Scanner(guide, centres)(sample, 2)[0]
        bounding = Vicinities.around(centres, hubs, asked, _MISSED_BY_HUBS, n_jobs)
        vicinities = yield from within(bounding, LABEL, 0.4, 0.4)
        if len(vicinities.lines) > 1:
            found, _ = yield from within(nearest(guide, rows, centres, 1, order=hubs, n_jobs=n_jobs), LABEL, 0.4, 0.6)
            hub_of_row[rows] = found[:, 0]
    order, route, homes = vicinities.lines.ravel(), vicinities.route(hub_of_row), np.zeros((len(guide), 2), np.uint16)
    meeting = nearest(guide, rows, centres, min(2, len(centres)), order=order, route=route, n_jobs=n_jobs)
    homes[rows] = order[(yield from within(meeting, LABEL, 0.6, 1.0))[0]]
    return homes


def _along(points: Points, axes: Components | None, n_jobs: int, *, row_by_row: bool = False) -> Work[Points]:
    if axes is None:
        return points
    scores = yield from axes.project(points, row_by_row=row_by_row, dtype=np.float32, n_jobs=n_jobs)
    return Points.from_coordinates(np.clip(scores, -dense.FARTHEST, dense.FARTHEST, out=scores))


def _coordinates(guide: Searched, rows: Indices) -> Floats:
    return guide.coordinates(rows) if isinstance(guide, Codes) else dense.coordinates(guide, rows)


def train_centres(guide: Searched, rows: Indices, count: int, seed: int, n_jobs: int) -> Work[Floats]:
    """Run Lloyd's algorithm on a sample, and return the centres."""
    sample = rows[np.random.default_rng([seed, 3]).permutation(len(rows))[: count * _TRAINING_ROWS]]
    centres = _coordinates(guide, sample[:count])
    for done in range(_ROUNDS):
        assigning = nearest(guide, sample, guide.from_coordinates(centres), 1, n_jobs=n_jobs)
        cells = (yield from within(assigning, LABEL, done / _ROUNDS, (done + 1) / _ROUNDS))[0][:, 0]
        centres = _means(guide, sample, cells)
    return centres


def _means(guide: Searched, rows: Indices, cells: Indices) -> Floats:
    """Return the mean row of each cell that has any."""
    from scipy import sparse

    sizes = np.bincount(cells)
    shares = sparse.csc_array((1 / sizes[cells], cells, np.arange(len(rows) + 1)), dtype=np.float32)
    parts = row_blocks(len(rows), guide.shape[1], 1 << 20)
    means: Floats = np.asarray(sum(shares[:, part] @ _coordinates(guide, rows[part]) for part in parts))[sizes > 0]
    return means


def _tour(centres: Floats, n_jobs: int) -> Work[list[int]]:
    """Order the centres so that each is the nearest one left. Rows with close numbers are then near each other."""
    points, every = Points.from_coordinates(centres), np.arange(len(centres), dtype=np.uint32)
    choices = (yield from nearest(points, every, points, min(_TOUR_CHOICES, len(every)), n_jobs=n_jobs))[0].tolist()
    tour, path, left = [0], [0], set(range(1, len(centres)))
    while left:
        # From a dead end, go back along the tour to where there is a choice.
        while path and left.isdisjoint(choices[path[-1]]):
            path.pop()
        step = next(other for other in choices[path[-1]] if other in left) if path else min(left)
        tour.append(step)
        path.append(step)
        left.remove(step)
    return tour
