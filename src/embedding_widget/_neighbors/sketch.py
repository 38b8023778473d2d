"""A quick look at the rows in few dimensions, for the start of a map and for grouping wide rows."""

import numpy as np

from .._numeric.arrays import Mask
from .._numeric.components import Components, principal_components
from .._numeric.encoding import row_blocks, sample_rows
from .._numeric.work import Work
from .points import Points

# The axes are fitted on at most this many values: all of 70,000 x 50, or 5,000 rows of 784.
# A sparse value costs several times as much, since those rows are read once for each step towards the axes.
_SAMPLE_CELLS, _SPARSE_SAMPLE_CELLS = 1 << 22, 1 << 20
_MIN_SAMPLE_ROWS = 1024
_MIDDLE_ROWS = 64
# A row is an outlier at this many times the distance from the middle that 95 % of the rows keep within.
OUTLIER = 10.0
GROUPING_WIDTH = 64
_GROUPED_ROWS = 30_000


def is_grouped_by_sketch(points: Points) -> bool:
    """Return whether rows are grouped by a sketch.

    Sparse rows are, since their means would be dense, and so are many wide rows, for speed.
    """
    return points.is_sparse or (points.shape[1] > 2 * GROUPING_WIDTH and len(points) >= _GROUPED_ROWS)


def sketch_axes(points: Points, count: int) -> Work[Components]:
    """Return up to `count` principal axes of the rows as the metric sees them.

    Outliers have no say in the axes, since each would take one for itself.
    """
    most = max(_MIN_SAMPLE_ROWS, (_SPARSE_SAMPLE_CELLS if points.is_sparse else _SAMPLE_CELLS) // points.row_cost)
    sample = points if len(points) <= most else points.take(sample_rows(len(points), most))
    if not (ordinary := _ordinary(sample)).all():
        sample = sample.take(np.flatnonzero(ordinary))
    return (yield from principal_components(sample, min(count, points.shape[1]), rough=True))


def _ordinary(points: Points) -> Mask:
    if points.is_sparse:
        radii = np.sqrt(points.block(slice(None)).power(2).sum(axis=1))
    else:
        few, radii = np.sort(points.block(sample_rows(len(points), _MIDDLE_ROWS)), axis=0), np.empty(len(points))
        for rows in row_blocks(*points.shape):
            gaps = points.block(rows)
            gaps -= few[len(few) // 2]
            radii[rows] = np.sqrt(np.einsum("ij,ij->i", gaps, gaps))
    ordinary: Mask = radii <= (OUTLIER * np.sort(radii)[int(0.95 * (len(radii) - 1))] or np.inf)
    return ordinary
