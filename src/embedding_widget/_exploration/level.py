"""One level of a drill-down: some rows of the table, their settings and selection, and each method's map of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from .._data.table import Table
from .._methods.given import GivenMap
from .._methods.limits import Limits
from .._methods.protocol import Checkpoint, Solver
from .._methods.registry import METHODS, Method
from .._methods.settings import Settings
from .._numeric.arrays import Floats, Mask, Rows
from .._numeric.matrix import MIN_ROWS, Matrix
from ..errors import UserError
from .preparing import PreparingSolver
from .runtime.run import Run
from .scope import Measured, RowSet, Scope


@dataclass(frozen=True, eq=False)
class Level:
    """Immutable, and holds everything that `back()` restores."""

    scope: Scope
    settings: Settings
    selection: Mask  # It covers all the data, since Python may select rows that are off the map.
    playing: bool = True
    runs: Mapping[str, Run] = field(default_factory=dict)  # Each method has one from its first use.
    start: Floats | None = None  # This replaces `settings.init` until some run has moved.

    @staticmethod
    def of(scope: Scope, settings: Settings, *, playing: bool = True) -> "Level":
        """Make a level that has no run or selection yet."""
        return Level(scope, settings, np.zeros(scope.rows.n_rows, bool), playing)

    @property
    def table(self) -> Table:
        return self.scope.table

    @property
    def method(self) -> Method:
        return METHODS[self.settings.method]

    @property
    def run(self) -> Run:
        return self.runs[self.settings.method]

    @property
    def rows(self) -> RowSet:
        """These are the rows that the method's map shows."""
        return self.scope.given if self.method.is_given else self.scope.require_features().rows

    @property
    def measured(self) -> Measured:
        """These are the rows on the map that have features. Raises if none has."""
        return self.scope.measured_and_given if self.method.is_given else self.scope.require_features()

    @property
    def selected_on_map(self) -> Mask:
        return self.selection & self.rows.mask

    @property
    def has_moved(self) -> bool:
        return any(run.report.snapshot.iteration > 0 for run in self.runs.values())

    def prepared_rows(self) -> Matrix | None:
        """The matrix of this level, unless its run is still preparing it or has failed to."""
        dataset, report = self.scope.require_features().dataset, self.run.report
        return dataset.known_matrix if report.progress or report.error else dataset.matrix

    def obstacle(self, method: Method) -> str | None:
        """Say why this data rules the method out, whatever the settings."""
        if not method.is_given:
            return (
                method.obstacle(measured.dataset) if (measured := self.scope.measured) else self.scope.lack_of_features
            )
        if self.table.coordinates is None:
            return 'method="given" shows a map that exists already. Pass it as coordinates=, or choose another method.'
        return None if len(self.scope.given) else "None of these rows has coordinates."

    def check(self) -> list[str]:
        """Return notices of what is clamped. Raises if the settings cannot be used."""
        if obstacle := self.obstacle(self.method):
            raise UserError(obstacle)
        if (wanted := self.settings.n_clusters) and wanted > (rows := len(self.scope.require_features().rows)):
            raise UserError(f"n_clusters is {wanted:,}, and there are only {rows:,} rows with features.")
        return self.method.check(measured.dataset, self.settings) if (measured := self.scope.measured) else []

    @property
    def settings_in_force(self) -> Settings:
        """The settings as the map uses them: a neighbourhood cannot be larger than the distinct rows allow."""
        recipe, limits = self.method.recipe, self._limits
        return self.settings if recipe is None or limits is None else limits.clamp(recipe, self.settings)

    def notices(self) -> list[str]:
        report = self.run.report
        # A fault that only the prepared features show has failed the run, and is shown as its error.
        notices = [*(() if report.error else self.check()), *report.snapshot.notices]
        if (recipe := self.method.recipe) is None or (limits := self._limits) is None or not self.method.iterates:
            return notices
        # The check clamps to all the rows and the solver to the distinct ones, but only the outcome is of use.
        others = [notice for notice in notices if not notice.startswith(f"{recipe.parameter} ")]
        return [*others, *limits.clamping(recipe, self.settings)]

    @property
    def _limits(self) -> Limits | None:
        if (measured := self.scope.measured) is None:
            return None
        limits = measured.dataset.limits
        return limits.among(self.run.report.snapshot.distinct_rows or limits.n)

    def new_solver(self, *, borrow: bool) -> Solver:
        if self.method.is_given and (coordinates := self.table.coordinates) is not None:
            return GivenMap(coordinates[self.rows.positions])
        method, dataset, start = self.method, self.measured.dataset, self.start
        return PreparingSolver(dataset, self.settings, lambda settings: method.solver(dataset, settings, start, borrow))

    def positions(self) -> Floats:
        """Return the newest positions of the rows on the map, waiting for the first picture if need be."""
        snapshot = self.run.current()
        positions = (snapshot if snapshot.positions is not None else self.run.current(None)).positions
        return np.full((len(self.rows), 2), np.nan, np.float32) if positions is None else positions

    def embedding(self) -> Floats:
        return self.rows.for_every_row(self.positions())

    def checkpoint(self) -> Checkpoint:
        """Return the map as it is now, for another solver to go on from."""
        snapshot = self.run.current(None)
        if snapshot.positions is None:
            raise RuntimeError("There is no map to keep: the run ended before its first picture.")
        state = snapshot.iteration, snapshot.converged, snapshot.trace.loss, snapshot.scrubbed, snapshot.bookmark
        return Checkpoint(snapshot.positions, *state)

    def split(self, purpose: str) -> tuple[Rows, Rows]:
        """Return the selected rows on the map, and the others. Raises unless there are some of each."""
        chosen = self.selection[self.rows.positions]
        if not chosen.any():
            raise UserError(f"Nothing on the map is selected. Select the rows {purpose} first.")
        if chosen.all():
            raise UserError(f"Every row on the map is selected. Select only the part {purpose}.")
        return self.rows.positions[chosen], self.rows.positions[~chosen]

    def drilled(self) -> "Level":
        """Return the level of the selected rows. They are embedded anew, so a given map takes the default method."""
        self.scope.require_features()
        positions, _ = self.split("to drill into")
        if (count := int(self.measured.rows.mask[positions].sum())) < MIN_ROWS:
            raise UserError(f"A map needs at least {MIN_ROWS} rows with features, and the selection has {count}.")
        settings = replace(self.settings, method=Settings.method) if self.method.is_given else self.settings
        settings = replace(settings, n_clusters=None)  # That number was chosen for all the rows.
        return self._carried_to(Level.of(Scope.of(self.table, positions), settings), flowing=True)

    def reread(self, table: Table) -> "Level":
        """Return the level with other features, coordinates or genes. The maps that these leave alone are kept."""
        level = replace(self, scope=self.scope.reread(table))
        same_features = level.scope.measured is self.scope.measured
        same_coordinates = table.arguments["coordinates"] is self.table.arguments["coordinates"]
        runs = {
            key: run for key, run in self.runs.items() if (same_coordinates if METHODS[key].is_given else same_features)
        }
        level = replace(level, runs=runs)
        if same_features or level.scope.measured is None:
            return level
        flowing = self.method.iterates and (self.has_moved or self.start is not None)
        return self._carried_to(replace(level, start=None), flowing=flowing)

    def _carried_to(self, level: "Level", *, flowing: bool) -> "Level":
        """Give the other level this one's `init` array and, if `flowing`, this one's map to start from."""
        rows, init = level.scope.require_features().rows, self.settings.init
        if not isinstance(init, str) and (measured := self.scope.measured):
            init = _filled(measured.rows.for_every_row(init)[rows.positions])
        start = None
        if flowing:
            # A run with no picture yet would first have to finish the very preparation that is being replaced.
            is_waiting = self.start is not None and self.run.report.snapshot.positions is None
            shown = self.rows.for_every_row(self.start) if is_waiting and self.start is not None else self.embedding()
            start = _filled(shown[rows.positions])
        return replace(level, settings=replace(level.settings, init=init), start=start)


def _filled(positions: Floats) -> Floats:
    """Rows that had no place start in the middle, from where their neighbours pull them out."""
    known = np.isfinite(positions[:, 0])
    return np.where(known[:, None], positions, positions[known].mean(axis=0) if known.any() else np.float32(0))
