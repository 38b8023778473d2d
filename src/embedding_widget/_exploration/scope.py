"""Which rows a level has, and which of them each kind of map can show."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._data.table import Table
from .._methods.dataset import Dataset
from .._numeric.arrays import Mask, Rows
from .._numeric.matrix import Matrix
from .._numeric.shared_work import SharedWork
from .._numeric.work import Work, finish
from ..errors import UserError
from .preparing import PendingDataset


@dataclass(frozen=True, eq=False)
class RowSet:
    """Some rows of the data. Solvers and analyses number them from 0, and this translates to and from positions."""

    positions: Rows  # They are in ascending order.
    n_rows: int  # This counts all the rows of the data.

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def mask(self) -> Mask:
        mask = np.zeros(self.n_rows, bool)
        mask[self.positions] = True
        return mask

    def among(self, positions: Rows) -> "RowSet":
        return RowSet(positions[self.mask[positions]], self.n_rows)

    def for_every_row(self, values: NDArray[Any], elsewhere: float = np.nan) -> NDArray[Any]:
        """Return a copy of these rows' values, with an entry for each of the other rows too."""
        if len(self) == self.n_rows:
            return values.copy()
        everywhere = np.full((self.n_rows, *values.shape[1:]), elsewhere, values.dtype)
        everywhere[self.positions] = values
        return everywhere

    def number_of(self, position: int) -> int:
        if not 0 <= position < self.n_rows:
            raise UserError(f"There is no row {position}: positions run from 0 to {self.n_rows - 1}.")
        if not self.mask[position]:
            raise UserError(
                f"Row {position} is not on the map, or has no features: it was dropped, or lies outside the drill-down."
            )
        return int(np.searchsorted(self.positions, position))


class Measured(NamedTuple):
    """Rows that have features, and the dataset of just those rows."""

    rows: RowSet
    dataset: Dataset

    @staticmethod
    def of(table: Table, rows: RowSet) -> "Measured":
        pipeline = table.require_pipeline()

        def take() -> Work[Matrix]:
            matrix = (yield from pipeline.work.pieces()).matrix
            is_all = len(rows) == len(pipeline.usable)
            return matrix if is_all else matrix.take(np.searchsorted(pipeline.usable, rows.positions))

        is_known = pipeline.work.known is not None
        return Measured(rows, Dataset(finish(take())) if is_known else PendingDataset(SharedWork(take), len(rows)))


@dataclass(frozen=True, eq=False)
class Scope:
    """All rows of a table, or those of a drill-down. A row with gaps may be on a given map and on no other."""

    table: Table
    rows: RowSet
    measured: Measured | None  # None where there are only coordinates

    @staticmethod
    def of(table: Table, positions: Rows | None = None) -> "Scope":
        rows = RowSet(np.arange(table.n_rows) if positions is None else positions, table.n_rows)
        return Scope(table, rows, None if table.pipeline is None else Measured.of(table, rows.among(table.usable)))

    def reread(self, table: Table) -> "Scope":
        """Return the same rows of a table that was read with other arguments."""
        if table.pipeline is self.table.pipeline:
            return Scope(table, self.rows, self.measured)
        return Scope.of(table, self.rows.positions)

    def require_features(self) -> Measured:
        if self.measured is None:
            raise UserError(self.lack_of_features)
        return self.measured

    @property
    def lack_of_features(self) -> str | None:
        return self.table.lack_of_features

    @cached_property
    def given(self) -> RowSet:
        """The rows that have coordinates."""
        coordinates = self.table.coordinates
        return self.rows.among(np.flatnonzero([] if coordinates is None else np.isfinite(coordinates[:, 0])))

    @cached_property
    def measured_and_given(self) -> Measured:
        """The rows with both features and coordinates. Only these count when a given map is scored."""
        measured = self.require_features()
        both = self.given.among(measured.rows.positions)
        return measured if len(both) == len(measured.rows) else Measured.of(self.table, both)
