"""k-means cells: they number the rows so that near ones lie close, and tell a search where to look."""

import math
from dataclasses import dataclass

import numpy as np

from ..._numeric.arrays import Floats, Indices, Rows
from ..._numeric.components import Components
from ..._numeric.encoding import row_blocks
from ..._numeric.jit.compiler import compiling
from ..._numeric.jit.tiles import PANEL
from ..._numeric.work import Work, finish
from ..points import SCALE, Points
from . import dense
from .scan import nearest, pair_cost, within

LABEL = "Grouping similar rows"
# On Fashion-50, 64 rows a centre and 6 rounds cost 8 times as much and saved 5 to 10 % of the candidates.
_TRAINING_ROWS = 16
_ROUNDS = 3
_TOUR_CHOICES = 32


@dataclass(frozen=True)
class Cells:
    """Cell c holds the rows `order[bounds[c]:bounds[c + 1]]`."""

    axes: Components | None
    guide: Points  # the rows as the centres see them: dense, Euclidean to the kernel, and along the axes if any
    centres: Points
    order: Indices
    bounds: Rows

    def guide_for(self, new: Points, n_jobs: int) -> Points:
        """Return new rows as the centres see them."""
        return finish(_guide(new, self.axes, n_jobs, row_by_row=True))


def make_cells(points: Points, rows: Indices, axes: Components | None, seed: int, n_jobs: int) -> Work[Cells]:
    """Return cells of these rows, by their coordinates along the axes if there are any."""
    guide = yield from within(_guide(points, axes, n_jobs), LABEL, 0.0, 0.0)
    yield from compiling(dense.scan)
    # Cells of this size keep the cost of meeting the centres in step with that of meeting the rows.
    size = max(PANEL, int(math.sqrt(len(rows) * pair_cost(guide) / pair_cost(points)) / 2))
    means = yield from within(train_centres(guide, rows, max(1, len(rows) // size), seed, n_jobs), LABEL, 0.0, 0.4)
    centres = Points.from_coordinates(means[(yield from within(_tour(means, n_jobs), LABEL, 0.4, 0.4))])
    cells, _ = yield from within(nearest(guide, rows, centres, min(2, len(centres)), n_jobs=n_jobs), LABEL, 0.4, 1.0)
    # Within a cell, rows with the same runner-up lie on the same side.
    order = np.argsort(cells[:, 0].astype(np.int64) * len(centres) + cells[:, -1], kind="stable")
    bounds = np.append(0, np.cumsum(np.bincount(cells[:, 0], minlength=len(centres))))
    return Cells(axes, guide, centres, rows[order], bounds)


def _guide(points: Points, axes: Components | None, n_jobs: int, *, row_by_row: bool = False) -> Work[Points]:
    if axes is None:
        return points
    scores = yield from axes.project(points, row_by_row=row_by_row, dtype=np.float32, n_jobs=n_jobs)
    return Points.from_coordinates(np.clip(scores, -dense.FARTHEST, dense.FARTHEST, out=scores))


def _coordinates(guide: Points, rows: Indices) -> Floats:
    """Return rows as the kernel sees them."""
    if guide.plain:
        return np.asarray(guide.values[rows])
    block = np.clip(guide.block(rows.astype(np.intp)), -dense.FARTHEST, dense.FARTHEST)
    return np.column_stack([block, guide.row_terms[rows, SCALE] == 0]).astype(np.float32)


def train_centres(guide: Points, rows: Indices, count: int, seed: int, n_jobs: int) -> Work[Floats]:
    """Run Lloyd's algorithm on a sample, and return the centres."""
    sample = rows[np.random.default_rng([seed, 3]).permutation(len(rows))[: count * _TRAINING_ROWS]]
    centres = _coordinates(guide, sample[:count])
    for done in range(_ROUNDS):
        assigning = nearest(guide, sample, Points.from_coordinates(centres), 1, n_jobs=n_jobs)
        cells = (yield from within(assigning, LABEL, done / _ROUNDS, (done + 1) / _ROUNDS))[0][:, 0]
        centres = _means(guide, sample, cells)
    return centres


def _means(guide: Points, rows: Indices, cells: Indices) -> Floats:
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
    tour, left = [0], set(range(1, len(centres)))
    while left:
        # From a dead end, go back along the tour to where there is a choice.
        step = next((other for past in reversed(tour) for other in choices[past] if other in left), None)
        tour.append(min(left) if step is None else step)
        left.remove(tour[-1])
    return tour
