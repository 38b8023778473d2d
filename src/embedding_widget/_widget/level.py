"""One map over some of the rows: all of them, or those of a drill-down."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .._analysis.fidelity import fidelity
from .._export.saved import SavedMap
from .._methods.engine import Engine
from .._methods.settings import Settings
from .._numeric.arrays import Floats, Mask, Rows
from .._numeric.matrix import Matrix
from .._numeric.work import Work
from .._runner.runner import Runner
from .._runner.trace import Trace

Scalar = TypeVar("Scalar", bound=np.floating)


class Level:
    """An engine and its runner, and the translation between their row numbers and positions in the data."""

    def __init__(
        self,
        matrix: Matrix,
        rows: Rows,
        n_rows: int,
        settings: Settings,
        *,
        start: Floats | SavedMap | None,
        on_change: Callable[[], None],
        paced: Callable[[], bool],
    ) -> None:
        self.matrix, self.rows, self.settings = matrix, rows, settings
        self._n_rows = n_rows
        self._true_neighbors: tuple[tuple[object, ...], Rows] | None = None
        # What `back()` returns to, once a drill-down covers this level.
        self.selection: Mask = np.zeros(n_rows, bool)
        self.was_playing = True

        self.engine = Engine(matrix, settings, None if isinstance(start, SavedMap) else start)
        self.clamps = self.engine.check(settings)
        self._restored_scrubbed = False
        trace = Trace()
        if isinstance(start, SavedMap):
            trace, self.selection, self._restored_scrubbed = start.trace, start.selection, start.scrubbed
            self.was_playing = start.converged
            self.engine.adopt(start.positions, start.iteration, start.converged, trace.loss)
        self.runner = Runner(self.engine, settings, trace=trace, on_change=on_change, paced=paced)

    @property
    def scrubbed(self) -> bool:
        """Whether a fresh run with these settings may give another map."""
        return self._restored_scrubbed or self.engine.scrubbed

    @property
    def most_neighbors(self) -> int:
        return len(self.rows) - 1

    def apply(self, settings: Settings) -> None:
        if settings != self.settings:
            self.settings, self.clamps = settings, self.engine.check(settings)
            self.runner.update(settings)

    def check(self, **changes: Any) -> None:
        """Raise ValueError if the map could not go on with these changes."""
        self.engine.check(replace(self.settings, **changes))

    def restart(self) -> None:
        self.runner.restart()
        self._restored_scrubbed = False

    def positions(self) -> Floats:
        """The newest positions of this level's rows, waiting for the first picture if need be."""
        snapshot = self.runner.current()
        positions = (snapshot if snapshot.positions is not None else self.runner.current(None)).positions
        return np.full((len(self.rows), 2), np.nan, np.float32) if positions is None else positions

    def spread(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        """A copy of per-row values with an entry for every row of the data: NaN for those that are off this map."""
        if len(self.rows) == self._n_rows:
            return values.copy()
        everywhere = np.full((self._n_rows, *values.shape[1:]), np.nan, values.dtype)
        everywhere[self.rows] = values
        return everywhere

    def find(self, position: int) -> int:
        """The engine's number for a row of the data."""
        if not 0 <= position < self._n_rows:
            raise ValueError(f"There is no row {position}: positions run from 0 to {self._n_rows - 1}.")
        row = int(np.searchsorted(self.rows, position))
        if row == len(self.rows) or self.rows[row] != position:
            raise ValueError(f"Row {position} is not on the map: it was dropped, or lies outside the drill-down.")
        return row

    def fidelity(self, k: int) -> Work[Floats]:
        settings = self.settings
        key = (k, settings.metric, settings.standardize)
        known = self._true_neighbors
        if known is None or known[0] != key:
            known = self._true_neighbors = (key, (yield from self.engine.true_neighbors(k, settings)))
        return self.spread(fidelity(known[1], self.positions()))

    def saved(self, selection: Mask) -> SavedMap:
        snapshot = self.runner.current(None)
        if snapshot.positions is None or snapshot.awaits_picture:
            raise RuntimeError("There is no map to save: the run ended before its first picture.")
        return SavedMap(
            rows=self.rows,
            positions=snapshot.positions,
            settings=self.settings,
            iteration=snapshot.iteration,
            converged=snapshot.converged,
            scrubbed=self.scrubbed,
            trace=snapshot.trace,
            selection=selection,
        )
