"""The only owner of the settings, selection, groups, colour and drill-down. Commands replace its state."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from .._export.saved import SavedWork
from .._methods.checks import Refusal, refusing
from .._methods.protocol import Checkpoint
from .._methods.registry import LIVE_RULES
from .._methods.settings import Settings
from .._methods.trace import Trace
from .._numeric.arrays import Mask
from .._numeric.matrix import MIN_ROWS
from .._scene.colors import color_scale
from .._scene.details import RowDetails
from .._table.table import Table
from .background import Lock
from .colorings import Colorings
from .groups import GROUP_COLUMN, Groups
from .level import Level
from .run import Run
from .saving import restored_levels
from .state import State, Step


class Exploration:
    """Commands may come from several threads at once. One that is refused raises, and changes nothing.

    `on_edit` is called after each command, on its thread and with no lock held. `on_progress` is called by the
    background threads, and must not block. `paced` says whether a small map should be slowed for the eye.
    """

    def __init__(
        self,
        table: Table,
        details: RowDetails,
        settings: Settings,
        *,
        playing: bool = True,
        on_edit: Callable[[], None] = lambda: None,
        on_progress: Callable[[], None] = lambda: None,
        paced: Callable[[], bool] = lambda: False,
    ) -> None:
        """Nothing runs until `begin`."""
        self._on_edit, self._on_progress, self._paced = on_edit, on_progress, paced
        self._lock = Lock()
        self._begun = self._suspended = False
        self.colorings = Colorings(lambda: self.state, self._progressed)
        level = self._with_run(Level.of(table, table.usable, settings, playing=playing))
        blank = State((level,), Groups.none(table.n_rows), details, column_colors=color_scale(table, None))
        self.state = _with_table_groups(blank)

    def begin(self) -> None:
        """What was set until now is where undo ends."""
        with self._command():
            self._begun = True
            self._adopt(replace(self.state, undos=()))

    # Settings and the run.

    def change(self, **values: Any) -> None:
        """Set the method or its parameters. A closed exploration ignores them, as they may come through a link."""
        checked = {name: LIVE_RULES[name](name, value) for name, value in values.items()}
        with self._command() as state:
            if not state.closed:
                self._show(replace(state.level, settings=replace(state.level.settings, **checked)))

    def play(self, playing: bool) -> None:
        with self._command() as state:
            if playing:
                self._refuse_if_closed()
            elif state.level.method.iterates:
                state.level.run.halt()
            self._suspended = False
            self._adopt(state.with_level(playing=playing))

    def pause(self) -> None:
        """Returns once the map holds still."""
        self.play(False)
        self.state.level.run.hold_still()
        self._on_edit()

    def step(self, iterations: int, *, block: bool = True) -> None:
        self._refuse_if_closed()
        if block or self.state.level.playing:
            self.pause()
        self.state.level.run.step(iterations, block=block)
        self._on_edit()

    def restart(self) -> None:
        with self._command() as state:
            self._refuse_if_closed()
            self._suspended = False
            self._show(self._with_new_run(replace(state.level, start=None, playing=True)))

    def attend(self, attended: bool) -> None:
        """While nobody sees or awaits the map, stop its run and give up what can be rebuilt."""
        with self._lock:
            state = self.state
            self._suspended = not attended and state.level.run.report.busy
            self._adopt(state)
            for level in () if attended else state.levels:
                for run in level.runs.values():
                    run.release()
                level.dataset.release()

    def close(self) -> None:
        with self._lock:
            self.state = replace(self.state, closed=True)
            self.colorings.close()
            for run in _runs_of(self.state):
                run.close()

    # The selection, groups and colour.

    def select(self, rows: object, *, on_map_only: bool = False) -> None:
        """`rows` is anything that `selection` takes."""
        with self._command() as state:
            selection = np.zeros(state.table.n_rows, bool)
            with refusing():
                selection[state.table.positions(rows)] = True
            if on_map_only:
                selection &= state.level.rows.mask
            if not np.array_equal(selection, state.level.selection):
                self._adopt(state.edited(Step(selection=selection)))

    def name_selection(self, name: str, *, on_map_only: bool = False) -> None:
        def selected(level: Level) -> Mask:
            return level.selected_on_map if on_map_only else level.selection

        self.edit_groups(lambda groups: groups.with_rows(name, selected(self.state.level)))

    def edit_groups(self, edit: Callable[[Groups], Groups]) -> None:
        with self._command() as state:
            self._adopt(_with_groups(state, edit(state.groups)))

    def set_groups(self, groups: Any) -> None:
        """From a dict of rows, a column's name, one value per row, or None."""
        table = self.state.table
        with refusing():
            if groups is None or isinstance(groups, Mapping):
                new = Groups.of_rows(groups or {}, table)
            else:
                is_name = isinstance(groups, str) or table.has_column(groups)
                new = Groups.of_column(table.column(groups) if is_name else table.column_of(groups, "groups"))
        self.edit_groups(new.colored_like)

    def undo(self) -> None:
        with self._command() as state:
            self._adopt(state.undone())

    def redo(self) -> None:
        with self._command() as state:
            self._adopt(state.redone())

    def set_color(self, color: object) -> None:
        with self._command() as state:
            self._adopt(self._colored(state, color))

    # Levels.

    def drill_down(self) -> None:
        with self._command() as state:
            self._refuse_if_closed()
            outer = state.level
            positions, _ = outer.split("to drill into")
            if len(positions) < MIN_ROWS:
                raise Refusal(f"A map needs at least {MIN_ROWS} rows, and the selection has {len(positions)}.")
            chosen, settings = outer.selection[outer.rows.positions], outer.settings
            if not isinstance(settings.init, str):
                settings = replace(settings, init=settings.init[chosen])
            with refusing():
                inner = Level.of(outer.table, positions, settings, start=outer.positions()[chosen])
            self._enter(state.with_levels((*state.levels, self._with_run(inner))))

    def back(self, levels: int = 1) -> None:
        with self._command() as state:
            self._refuse_if_closed()
            if not 0 < levels < len(state.levels):
                raise Refusal("There is no earlier map to go back to: this one shows all the rows.")
            self._enter(state.with_levels(state.levels[:-levels]))

    def restore(self, work: SavedWork) -> None:
        with self._command() as state:
            self._refuse_if_closed()
            levels = [self._with_new_run(*parts) for parts in restored_levels(work, state.level)]
            groups = Groups(work.group_codes, work.group_names, work.group_slots)
            self._enter(_with_groups(state.with_levels(tuple(levels)), groups))

    def start_over(self, table: Table, details: RowDetails) -> None:
        """On other rows, as many as before, with the current settings and colour."""
        with self._command() as state:
            self._refuse_if_closed()
            level = self._with_run(Level.of(table, table.usable, state.level.settings))
            fresh = State((level,), Groups.none(table.n_rows), details, data_version=state.data_version + 1)
            self._enter(self._colored(fresh, state.color))

    # How a command takes effect.

    @contextmanager
    def _command(self) -> Iterator[State]:
        with self._lock:
            yield self.state
        if self._begun:
            self._on_edit()

    def _progressed(self) -> None:
        if self._begun:
            self._on_progress()

    def _show(self, level: Level) -> None:
        """Replace the level that is shown."""
        self._adopt(replace(self.state, levels=(*self.state.levels[:-1], self._with_run(level))))

    def _enter(self, state: State) -> None:
        """Go to another level, whose run goes on even if the last was suspended."""
        self._suspended = False
        self._adopt(state)

    def _adopt(self, state: State) -> None:
        """The one place where runs get their orders: the one that is shown follows its level, and the others stop."""
        before, level = self.state, state.level
        if self._begun:
            # Before the state changes, or the status of a new run would read "paused" for a moment.
            playing = (level.playing and not self._suspended) or not level.method.iterates
            level.run.follow(level.settings, playing=playing)
        self.state = state
        if before.level.run is not level.run:
            before.level.run.halt()
        for run in _runs_of(before) - _runs_of(state):
            run.close(patience=0)
        self._progressed()

    def _with_run(self, level: Level) -> Level:
        """Checked, and with a run for its method. A method's first use starts from scratch."""
        level.check()
        if level.settings.method in level.runs:
            return level
        has_moved = any(run.report.snapshot.iteration > 0 for run in level.runs.values())
        return self._with_new_run(replace(level, start=None) if has_moved else level, borrow=has_moved)

    def _with_new_run(
        self, level: Level, saved: Checkpoint | None = None, trace: Trace | None = None, *, borrow: bool = False
    ) -> Level:
        solver = level.method.solver(level.dataset, level.settings, level.start, borrow)
        if saved is not None:
            solver.adopt(saved)
        run = Run(solver, level.settings, trace=trace, on_change=self._progressed, paced=self._paced)
        return replace(level, runs={**level.runs, level.settings.method: run})

    def _colored(self, state: State, color: object) -> State:
        if isinstance(color, str) and color in self.colorings.computed:
            return replace(state, color=color, column_colors=None)
        with refusing():
            return replace(state, color=color, column_colors=color_scale(state.table, color))

    def _refuse_if_closed(self) -> None:
        if self.state.closed:
            raise RuntimeError("This widget is closed. Its results stay readable, but its map cannot change.")


def _runs_of(state: State) -> set[Run]:
    return {run for level in state.levels for run in level.runs.values()}


def _with_groups(state: State, groups: Groups) -> State:
    return state if groups == state.groups else state.edited(Step(groups=groups))


def _with_table_groups(state: State) -> State:
    """A table that came from `to_frame()` brings its groups back. If they cannot be read, a notice says why."""
    if not state.table.has_column(GROUP_COLUMN):
        return state
    try:
        return replace(state, groups=Groups.of_column(state.table.column(GROUP_COLUMN)), groups_came_in=True)
    except Refusal as refusal:
        return replace(state, reading_notices=(f"The column {GROUP_COLUMN!r} was not taken as the groups. {refusal}",))
