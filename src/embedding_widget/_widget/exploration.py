"""The state of one exploration, free of traits: a table, its maps, the selection and the groups."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .._analysis.explain import Difference, explain_selection
from .._export.saved import SavedMap, SavedWork
from .._methods.settings import Settings
from .._numeric.arrays import Floats, Mask, Rows
from .._scene.details import RowDetails
from .._table.table import Table
from .groups import Groups
from .level import Level

FEWEST_ROWS = 3


class Exploration:
    """Edits may come from the main thread and from the view's handlers at once. Reading needs no lock."""

    def __init__(
        self,
        table: Table,
        details: RowDetails,
        settings: Settings,
        *,
        on_change: Callable[[], None],
        paced: Callable[[], bool],
    ) -> None:
        self.table, self.details = table, details
        self._on_change, self._paced = on_change, paced
        self._lock = threading.RLock()
        self._suspended = False
        self.data_version = 0
        self.selection: Mask = np.zeros(table.n_rows, bool)
        self.groups = Groups.none(table.n_rows)
        self.levels: tuple[Level, ...] = (self._new_level(table.usable, settings, None),)

    @property
    def level(self) -> Level:
        """The map that is shown."""
        return self.levels[-1]

    @property
    def closed(self) -> bool:
        return self.level.runner.state.status == "closed"

    def notices(self) -> list[str]:
        level = self.level
        found = level.runner.state.snapshot.notices
        return list(dict.fromkeys([*self.table.notices(level.settings.standardize), *level.clamps, *found]))

    def apply(self, read_parameters: Callable[[], dict[str, Any]]) -> None:
        """The parameters are read under the lock, so that of two racing changes the later one stays."""
        with self._lock:
            if not self.closed:
                self.level.apply(replace(self.level.settings, **read_parameters()))

    def pause(self) -> None:
        self._suspended = False
        if not self.closed:
            self.level.runner.pause()

    def suspend(self, deserted: bool) -> None:
        """Stop a run that nobody sees, and take it up again when somebody returns."""
        with self._lock:
            runner = self.level.runner
            if deserted and runner.state.busy:
                self._suspended = True
                runner.start(playing=False)
            elif not deserted and self._suspended and not self.closed:
                self._suspended = False
                runner.resume()

    def close(self) -> None:
        with self._lock:
            for level in self.levels:
                level.runner.close()

    def select(self, positions: list[int]) -> Mask:
        selection = np.zeros(self.table.n_rows, bool)
        selection[positions] = True
        self.selection = selection
        return selection

    def replace_table(self, table: Table, details: RowDetails) -> None:
        """Start again on other rows, as many as before, with the current settings."""
        with self._lock:
            self._refuse_if_closed()
            self.table, self.details, self.groups = table, details, Groups.none(table.n_rows)
            self.data_version += 1
            self._show((self._new_level(table.usable, self.level.settings, None),))

    def edit_groups(self, edit: Callable[[Groups], Groups]) -> None:
        with self._lock:
            self.groups = edit(self.groups)

    def explain(self, top: int) -> list[Difference]:
        rows = self.level.rows
        chosen = self._split(rows, "to explain")
        return explain_selection(self.table, rows[chosen], rows[~chosen], top)

    def drill_down(self) -> None:
        with self._lock:
            self._refuse_if_closed()
            outer = self.level
            chosen = self._split(outer.rows, "to drill into")
            if (count := int(chosen.sum())) < FEWEST_ROWS:
                raise ValueError(f"A map needs at least {FEWEST_ROWS} rows, and the selection has {count}.")
            settings = outer.settings
            if not isinstance(settings.init, str):
                settings = replace(settings, init=settings.init[chosen])
            inner = self._new_level(outer.rows[chosen], settings, outer.positions()[chosen])
            outer.selection, outer.was_playing = self.selection, outer.runner.playing
            outer.runner.pause()
            self._show((*self.levels, inner))

    def back(self, levels: int = 1) -> None:
        with self._lock:
            self._refuse_if_closed()
            if not 0 < levels < len(self.levels):
                raise ValueError("There is no earlier map to go back to: this one shows all the rows.")
            self._show(self.levels[:-levels])

    def saved(self) -> SavedWork:
        with self._lock:
            maps = [level.saved(self.selection if level is self.level else level.selection) for level in self.levels]
            return SavedWork(
                fingerprint=self.table.matrix.fingerprint(),
                features=[str(name) for name in self.table.features],
                maps=maps,
                group_names=self.groups.names,
                group_codes=self.groups.codes,
            )

    def restore(self, work: SavedWork) -> None:
        with self._lock:
            self._refuse_if_closed()
            work.check_fits(self.table)
            # Threads belong to the machine, not to the map.
            n_jobs = self.level.settings.n_jobs
            levels = tuple(self._new_level(old.rows, replace(old.settings, n_jobs=n_jobs), old) for old in work.maps)
            self.groups = Groups(work.group_codes, work.group_names)
            self._show(levels)

    def _new_level(self, rows: Rows, settings: Settings, start: Floats | SavedMap | None) -> Level:
        matrix, usable = self.table.matrix, self.table.usable
        if len(rows) < len(usable):
            matrix = matrix.take(np.searchsorted(usable, rows))
        return Level(
            matrix, rows, self.table.n_rows, settings, start=start, on_change=self._on_change, paced=self._paced
        )

    def _show(self, levels: tuple[Level, ...]) -> None:
        dropped = [level for level in self.levels if level not in levels]
        self.levels, self.selection, self._suspended = levels, levels[-1].selection, False
        self.level.runner.start(playing=self.level.was_playing)
        for level in dropped:
            level.runner.close(patience=0)

    def _split(self, rows: Rows, purpose: str) -> Mask:
        """Which of the map's rows are selected, given that some are and some are not."""
        chosen: Mask = self.selection[rows]
        if not chosen.any():
            raise ValueError(f"Nothing on the map is selected. Select the rows {purpose} first.")
        if chosen.all():
            raise ValueError(f"Every row on the map is selected. Select only the part {purpose}.")
        return chosen

    def _refuse_if_closed(self) -> None:
        if self.closed:
            raise RuntimeError("This widget is closed. Its results stay readable, but its map cannot change.")
