"""k-means cells: they number the rows so that near ones lie close, and tell a search where to look."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .._numeric.arrays import Floats, Indices, Rows
from .._numeric.blas import single_threaded_blas
from .._numeric.encoding import row_blocks
from .._numeric.jit import compiling
from .._numeric.work import Progress, Work
from . import dense
from .layout import LANES, TILE
from .points import SCALE, Points
from .scan import nearest, within
from .select import aligned
from .sketch import sketch

LABEL = "Grouping similar rows"
# On Fashion-50, 64 rows a centre and 6 rounds cost 8 times as much and saved 5 to 10 % of the candidates.
_TRAINING_ROWS = 16
_ROUNDS = 3
# A query votes fully for this many of its nearest cells. With 1, a search for 90 needed 15 % more candidates.
_SURE_CELLS = 3
# Sparse rows are grouped by this many principal components, since their means would be dense. So are many wide rows,
# for speed.
_SKETCH_WIDTH, _SKETCH_ROWS = 64, 30_000


@dataclass(frozen=True)
class Cells:
    """Cell c holds the rows `order[bounds[c]:bounds[c + 1]]`."""

    guide: Points  # dense, and Euclidean to the kernels
    centres: Floats
    order: Indices
    bounds: Rows
    reaches: Floats  # by position: the squared distance to the last of the sure cells

    def votes(self, groups: Rows) -> Floats:
        """Each group's votes for each cell: at least 1 for a sure cell, and all for one that it has a row in."""
        positions = np.minimum(groups[:, None] * LANES + np.arange(LANES), len(self.order) - 1).ravel()
        rows, votes = self.order[positions], np.empty((len(groups), len(self.centres)), np.float32)
        buffers, sums = dense.scratch(self.guide, rows), aligned((TILE, LANES), np.float32)
        dense.vote(dense.operands(self.guide), rows, self.reaches[positions], self.centres, votes, buffers, sums)
        own = np.searchsorted(self.bounds, positions, side="right").reshape(-1, LANES) - 1
        np.put_along_axis(votes, own, LANES, axis=1)
        return votes


def make_cells(points: Points, seed: int, n_jobs: int) -> Work[Cells]:
    n = len(points)
    guide = yield from _guide(points)
    yield from compiling(dense.scan, dense.vote)
    centres = yield from within(_train(guide, seed, n_jobs), LABEL, 0.0, 0.4)
    centres = centres[(yield from _tour(centres))]
    every = np.arange(n, dtype=np.uint32)
    assigning = nearest(guide, every, Points.from_coordinates(centres), min(_SURE_CELLS, len(centres)), n_jobs=n_jobs)
    cells, distances = yield from within(assigning, LABEL, 0.4, 1.0)
    # Within a cell, rows with the same runner-up lie on the same side.
    order = np.argsort(cells[:, 0].astype(np.int64) * len(centres) + cells[:, :2][:, -1], kind="stable")
    bounds = np.append(0, np.cumsum(np.bincount(cells[:, 0], minlength=len(centres))))
    reaches = np.maximum(distances[order, -1] ** 2 * np.float32(1.00001), np.float32(1e-30))
    return Cells(guide, centres, order.astype(np.uint32), bounds, reaches)


def _guide(points: Points) -> Work[Points]:
    n, width = points.shape
    if not points.is_sparse and (width <= 2 * _SKETCH_WIDTH or n < _SKETCH_ROWS):
        return replace(points, metric="euclidean") if points.metric == "manhattan" else points
    scores = yield from within(sketch(points, _SKETCH_WIDTH), LABEL, 0.0, 0.0)
    return Points.from_coordinates(np.clip(scores, -dense.FARTHEST, dense.FARTHEST, out=scores).astype(np.float32))


def _coordinates(guide: Points, rows: Indices) -> Floats:
    """Rows as the kernels see them."""
    if guide.plain:
        return np.asarray(guide.values[rows])
    block = np.clip(guide.block(rows.astype(np.intp)), -dense.FARTHEST, dense.FARTHEST)
    return np.column_stack([block, guide.row_terms[rows, SCALE] == 0]).astype(np.float32)


def _train(guide: Points, seed: int, n_jobs: int) -> Work[Floats]:
    """Lloyd's algorithm on a sample. Cells grow as √n, which keeps the cost of centres in step with that of rows."""
    n = len(guide)
    count = max(1, n // max(LANES, math.isqrt(n) // 4))
    sample = np.random.default_rng([seed, 3]).permutation(n)[: count * _TRAINING_ROWS].astype(np.uint32)
    centres = _coordinates(guide, sample[:count])
    for done in range(_ROUNDS):
        assigning = nearest(guide, sample, Points.from_coordinates(centres), 1, n_jobs=n_jobs)
        cells = (yield from within(assigning, LABEL, done / _ROUNDS, (done + 1) / _ROUNDS))[0][:, 0]
        centres = _means(guide, sample, cells)
    return centres


def _means(guide: Points, rows: Indices, cells: Indices) -> Floats:
    """The mean row of each cell that has any."""
    _, owners, sizes = np.unique(cells, return_inverse=True, return_counts=True)
    by_cell = np.argsort(owners, kind="stable")
    sums = np.zeros((len(sizes), guide.shape[1] + (not guide.plain)))
    for part in row_blocks(len(rows), guide.shape[1]):
        present, members = np.unique(owners[by_cell[part]], return_inverse=True)
        membership = (members == np.arange(len(present))[:, None]).astype(np.float32)
        with single_threaded_blas():
            sums[present] += membership @ _coordinates(guide, rows[by_cell[part]])
    means: Floats = (sums / sizes[:, None]).astype(np.float32)
    return means


def _tour(centres: Floats) -> Work[Rows]:
    """An order in which each centre is the nearest one left, so a group that spans two cells is still compact."""
    centred = centres - np.median(centres, axis=0)
    costs = np.square(centred).sum(axis=1) / 2
    tour = np.empty(len(centres), np.intp)
    current = int(costs.argmax())
    for part in row_blocks(len(centres), centres.size, 1 << 28):
        with single_threaded_blas():
            for step in range(part.start, part.stop):
                tour[step], costs[current] = current, np.inf
                current = int((costs - centred @ centred[current]).argmin())
        yield Progress(LABEL, 0.4)
    return tour
