"""One level of a drill-down: some rows of the table, their settings and selection, and each method's map of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._methods.checks import Refusal
from .._methods.dataset import Dataset
from .._methods.registry import METHODS, Method
from .._methods.settings import Settings
from .._numeric.arrays import Floats, Mask, Rows
from .._table.table import Table
from .run import Run


@dataclass(frozen=True, eq=False)
class RowSet:
    """Some rows of the data. Solvers and analyses number them from 0, and this translates to and from positions."""

    positions: Rows  # ascending
    n_rows: int  # of the data

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def mask(self) -> Mask:
        mask = np.zeros(self.n_rows, bool)
        mask[self.positions] = True
        return mask

    def for_every_row(self, values: NDArray[Any], elsewhere: float = np.nan) -> NDArray[Any]:
        """A copy of these rows' values, with an entry for each of the other rows too."""
        if len(self) == self.n_rows:
            return values.copy()
        everywhere = np.full((self.n_rows, *values.shape[1:]), elsewhere, values.dtype)
        everywhere[self.positions] = values
        return everywhere

    def number_of(self, position: int) -> int:
        if not 0 <= position < self.n_rows:
            raise Refusal(f"There is no row {position}: positions run from 0 to {self.n_rows - 1}.")
        if not self.mask[position]:
            raise Refusal(f"Row {position} is not on the map: it was dropped, or lies outside the drill-down.")
        return int(np.searchsorted(self.positions, position))


@dataclass(frozen=True, eq=False)
class Level:
    """Immutable. It is all that `back()` returns to."""

    table: Table
    rows: RowSet
    dataset: Dataset
    settings: Settings
    selection: Mask  # over all rows of the data: Python may select rows that are off the map
    playing: bool = True
    runs: Mapping[str, Run] = field(default_factory=dict)  # by method, from its first use
    start: Floats | None = None  # replaces `settings.init` until some run has moved

    @staticmethod
    def of(table: Table, positions: Rows, settings: Settings, **fields: Any) -> "Level":
        """As yet without a run or a selection."""
        matrix = table.matrix
        if len(positions) < len(table.usable):
            matrix = matrix.take(np.searchsorted(table.usable, positions))
        fields = {"selection": np.zeros(table.n_rows, bool)} | fields
        return Level(table, RowSet(positions, table.n_rows), Dataset(matrix), settings, **fields)

    @property
    def method(self) -> Method:
        return METHODS[self.settings.method]

    @property
    def run(self) -> Run:
        return self.runs[self.settings.method]

    @property
    def selected_on_map(self) -> Mask:
        return self.selection & self.rows.mask

    def check(self) -> list[str]:
        """Notices of what is clamped. Raises if the settings cannot be used."""
        return self.method.check(self.dataset, self.settings)

    def positions(self) -> Floats:
        """The newest positions of the rows on the map, waiting for the first picture if need be."""
        snapshot = self.run.current()
        positions = (snapshot if snapshot.positions is not None else self.run.current(None)).positions
        return np.full((len(self.rows), 2), np.nan, np.float32) if positions is None else positions

    def embedding(self) -> Floats:
        return self.rows.for_every_row(self.positions())

    def split(self, purpose: str) -> tuple[Rows, Rows]:
        """The selected rows on the map, and the others, given that there are some of each."""
        chosen = self.selection[self.rows.positions]
        if not chosen.any():
            raise Refusal(f"Nothing on the map is selected. Select the rows {purpose} first.")
        if chosen.all():
            raise Refusal(f"Every row on the map is selected. Select only the part {purpose}.")
        return self.rows.positions[chosen], self.rows.positions[~chosen]
