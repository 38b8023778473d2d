"""What a search finds: lists over the distinct rows, and the same spelled out for all rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .._numeric.arrays import Doubles, Floats, Indices, Mask, Rows
from .._numeric.encoding import row_blocks
from .duplicates import Distinct

# Listed distances are float32, and measured ones float64.
_LISTED_ROUND_OFF, _MEASURED_ROUND_OFF = 1e-5, 1e-12


@dataclass(frozen=True)
class Neighbors:
    """Each point's nearest others, nearest first. A point is a distinct row; in a large search, near ones lie close."""

    points: Distinct
    indices: Indices
    # Times `unit`, these are in the data's units. Where a graph has no more, one is inf and its index means nothing.
    distances: Floats
    unit: float
    recall: float  # It is measured on a sample, and 1.0 for an exact search.
    exact: bool = True

    @property
    def k(self) -> int:
        return int(self.indices.shape[1])

    @property
    def order(self) -> Indices:
        """One input row of each point."""
        return self.points.rows

    @property
    def point_of_row(self) -> Indices:
        return self.points.point_of_row

    @property
    def copies(self) -> Floats:
        """How many rows each point stands for."""
        return self.points.copies.astype(np.float32)

    def covers(self, k: int) -> bool:
        """Return whether a search for k would give no wider lists."""
        return self.k >= min(k, len(self.order) - 1)

    def first(self, k: int) -> "Neighbors":
        if k >= self.k:
            return self
        return replace(self, indices=self.indices[:, :k].copy(), distances=self.distances[:, :k].copy())

    def of_all_rows(self, k: int) -> "Neighbors":
        """Return lists k wide in which every input row is a point of its own, with its copies first."""
        n = len(self.point_of_row)
        every = np.arange(n, dtype=np.uint32)
        indices, distances = np.empty((n, k), np.uint32), np.empty((n, k), np.float32)
        for part in row_blocks(n, k):
            own = self.point_of_row[part]
            indices[part], places = self.points.rows_near(every[part].astype(np.intp), self.indices[own, :k], k)
            distances[part] = np.take_along_axis(np.pad(self.distances[own, :k], ((0, 0), (1, 0))), places, axis=1)
        return replace(self, points=Distinct(every, every), indices=indices, distances=distances)


@dataclass(frozen=True)
class Neighborhoods:
    """Each row's k nearest rows, and whichever others are as near as the last of them."""

    rows: Indices
    tied: Mask  # These rows may have such others.
    point_of_row: Indices
    measure: Callable[[Rows, Rows], Doubles]  # the distances between pairs of rows

    @staticmethod
    def of(lists: Neighbors, k: int, measure: Callable[[Rows, Rows], Doubles]) -> "Neighborhoods":
        """Make neighbourhoods from lists that are wider than k, if the data allows."""
        spread = lists.of_all_rows(k + 1 if lists.covers(k + 1) and k + 1 < len(lists.point_of_row) else k)
        last, following = spread.distances[:, k - 1], spread.distances[:, -1]
        tied = np.isfinite(last) & (following <= last * np.float32(1 + _LISTED_ROUND_OFF))
        return Neighborhoods(spread.indices[:, :k], tied, lists.point_of_row, measure)

    def contain(self, part: slice, others: Rows) -> Mask:
        """Tell, for a run of rows and a line of other rows for each, whether those are in its neighbourhood."""
        rows, listed = np.arange(part.start, part.stop, dtype=np.int64), self.rows[part]
        # By points, since a copy is as near as the row that is listed. Tagged with its row, each is in one sorted list.
        tags = rows[:, None] * len(self.rows)
        known, wanted = (np.sort(self.point_of_row[listed], axis=1) + tags).ravel(), self.point_of_row[others] + tags
        inside: Mask = known.take(np.searchsorted(known, wanted), mode="clip") == wanted
        lines, places = np.nonzero(self.tied[part, None] & ~inside)
        asking, which = np.unique(lines, return_inverse=True)
        radii = self.measure(rows[asking], listed[asking, -1].astype(np.intp))
        inside[lines, places] = self.measure(rows[lines], others[lines, places]) <= radii[which] * (
            1 + _MEASURED_ROUND_OFF
        )
        return inside
