"""Find the clusters that are almost all of one batch, and so may be an artefact of it."""

import numpy as np

from ..._data.columns.batches import batch_levels, likely_batches
from ..._data.table import Table
from ..._data.words import title_of
from ..._numeric.arrays import Rows

_ALMOST_ALL = 0.9
# A batch that holds most of all rows is bound to fill some clusters.
_LEAST_LEAD, _FEWEST_ROWS = 0.25, 10


def batch_marks(table: Table, rows: Rows, codes: Rows) -> list[str | None]:
    """Return for each cluster a text such as "donor = 3", or None. A batch that was taken out is checked too."""
    sizes = np.bincount(codes)
    marks: list[str | None] = [None] * len(sizes)
    columns = likely_batches(table.frame, ())
    if table.pipeline and (taken := table.pipeline.batches):
        columns = {name: batch_levels(table.column(name).cells) for name in taken.names} | columns
    for name, (levels, every) in reversed(columns.items()):
        counts = np.zeros((len(sizes), len(levels) + 1))
        np.add.at(counts, (codes, every[rows]), 1)
        shares, usual = counts[:, :-1] / sizes[:, None], counts.sum(axis=0)[:-1] / len(rows)
        found = (shares >= _ALMOST_ALL) & (shares - usual >= _LEAST_LEAD) & (sizes >= _FEWEST_ROWS)[:, None]
        for cluster, level in np.argwhere(found).tolist():
            marks[cluster] = f"{title_of(name)} = {levels[level]}"
    return marks
