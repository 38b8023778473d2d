"""The only owner of the settings, selection, groups, colour and drill-down. Commands replace its state."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, wraps
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar

import numpy as np

from .._analysis.placing import Placed
from .._data.table import Table
from .._data.words import listed
from .._methods.protocol import Checkpoint
from .._methods.settings import Settings
from .._methods.trace import Trace
from .._scene.details import RowDetails
from ..errors import UserError
from .analyses import Clusters
from .arguments import SETTING_RULES
from .background_result import BackgroundResult
from .cache import same
from .cluster_names import with_named_clusters
from .color import CLUSTER_COLUMN, NO_COLOR, OWN_CLUSTERS
from .colorings import Colorings
from .groups import GROUP_COLUMN, Groups
from .history import History, Step
from .level import Level
from .map_columns import rows_of
from .panes import Pane
from .placement import Placement, placement_notices
from .runtime.locks import Lock
from .runtime.runs import Runs
from .scope import Scope
from .state import Camera, NewRows, State

P = ParamSpec("P")
T = TypeVar("T")
Combine = Literal["replace", "add", "subtract", "intersect"]


def command(method: Callable[Concatenate["Exploration", P], T]) -> Callable[Concatenate["Exploration", P], T]:
    """Run a method under the lock, and then announce the edit. Commands that it calls are part of it."""

    @wraps(method)
    def locked(self: "Exploration", /, *args: P.args, **kwargs: P.kwargs) -> T:
        with self._lock:
            try:
                result = method(self, *args, **kwargs)
            except KeyboardInterrupt:
                # The runs may have got only half of their orders.
                self._commit(self.state)
                raise
        if self._begun and not self._lock.held:
            self._on_edit()
        return result

    return locked


class Exploration:
    """Commands may come from several threads at once. One that is refused raises, and changes nothing.

    `on_edit` is called after each command, on its thread and with no lock held. `on_progress` is called by the
    background threads, and must not block. `paced` says whether a small map should be slowed for the eye.
    """

    def __init__(
        self,
        table: Table,
        describe_rows: Callable[[Table], RowDetails],
        settings: Settings,
        *,
        playing: bool = True,
        on_edit: Callable[[], None] = lambda: None,
        on_progress: Callable[[], None] = lambda: None,
        paced: Callable[[], bool] = lambda: False,
    ) -> None:
        """Nothing runs until `begin`."""
        self._on_edit = on_edit
        self._runs = Runs(self._progressed, paced)
        self._lock = Lock()
        self._begun = self._suspended = False
        self._listeners: tuple[Callable[[], None], ...] = (on_progress,)
        self.colorings = Colorings(lambda: self.state, self._progressed)
        self.placement = BackgroundResult(
            Placement(), lambda: self.state if self.state.new_rows else None, self._progressed
        )
        self._background_results = (self.colorings.fidelity, self.colorings.clusters, self.placement)
        self._describe_rows = describe_rows
        self.state = self._first_state(table, settings, playing)

    @command
    def begin(self) -> None:
        """Start the run. Undo cannot go back past this point."""
        self._begun = True
        self._commit(replace(self.state, history=History()))

    @command
    def atomically(self, commands: Callable[[], T]) -> T:
        """Read the state and give commands as one, so that no other thread's come in between."""
        return commands()

    def listen(self, on_progress: Callable[[], None]) -> None:
        with self._lock:
            self._listeners += (on_progress,)

    def stop_listening(self, on_progress: Callable[[], None]) -> None:
        with self._lock:
            self._listeners = tuple(each for each in self._listeners if each is not on_progress)

    def panes(self) -> list[Pane]:
        state = self.state
        return [Pane(state.level, state, placed=self.placement.latest(state))]

    def notices(self) -> list[str]:
        state = self.state
        return [*state.notices(), *placement_notices(state, self.placement)]

    def refresh(self) -> None:
        """Have the background analyses catch up with the map."""
        for background in self._background_results:
            background.refresh()

    # Settings and the run.

    @command
    def change(self, /, **values: Any) -> None:
        """Set the method, its parameters, or the arguments with which the table is read.

        A closed exploration ignores them, as they may come through a link.
        """
        live = {name: SETTING_RULES[name](name, value) for name, value in values.items() if name in SETTING_RULES}
        if "resolution" in live:
            live.setdefault("n_clusters", None)
        state = self.state
        if state.closed:
            return
        level = state.level
        if reading := {name: value for name, value in values.items() if _changes_table(level.table, name, value)}:
            level = level.reread(level.table.reread(**reading))
        self._show(replace(level, settings=replace(level.settings, **live)))

    @command
    def play(self, playing: bool) -> None:
        state = self.state
        if playing:
            self._refuse_if_closed()
        elif state.level.method.iterates:
            state.level.run.halt()
        self._suspended = False
        self._commit(state.with_level(playing=playing))

    def pause(self) -> None:
        """Pause the run, and return once the map holds still."""
        self.play(False)
        self.state.level.run.hold_still()
        self._on_edit()

    def step(self, iterations: int, *, block: bool = True) -> None:
        self._refuse_if_closed()
        if block or self.state.level.playing:
            self.pause()
        self.state.level.run.step(iterations, block=block)
        self._on_edit()

    @command
    def restart(self) -> None:
        state = self.state
        self._refuse_if_closed()
        self._suspended = False
        self._show(self._with_new_run(replace(state.level, start=None, playing=True)))

    @command
    def take_map(self, scope: Scope, settings: Settings, point: Checkpoint, trace: Trace) -> None:
        """Go on from a map that was made elsewhere, of the rows and features of `scope`."""
        state = self.state
        self._refuse_if_closed()
        if state.level.scope.measured is not scope.measured:
            raise UserError("The main map now has other rows or features than these maps. Compare again.")
        own = state.level.settings
        settings = replace(settings, resolution=own.resolution, n_clusters=own.n_clusters)
        self._suspended = False
        self._show(self._with_new_run(replace(state.level, settings=settings, start=None, playing=True), point, trace))

    def set_watched(self, watched: bool) -> None:
        """While no view shows the map and no caller waits for it, stop its run and free what can be rebuilt."""
        with self._lock:
            state = self.state
            self._suspended = not watched and state.level.run.report.busy
            self._commit(state)
            if not watched:
                self._release()

    def close(self) -> None:
        with self._lock:
            self.state = replace(self.state, closed=True)
            for background in self._background_results:
                background.close()
            self._runs.close()
            self._release()

    # The selection, groups and colour.

    @command
    def select(self, rows: object, how: Combine = "replace", gesture: str | None = None) -> None:
        """`rows` is anything that `selection` takes. Calls that name the same `gesture` are one step of Undo."""
        state = self.state
        picked, before = np.zeros(state.table.n_rows, bool), state.without_gesture(gesture).level.selection
        picked[rows_of(state, self.colorings, rows)] = True
        ways = {"replace": picked, "add": before | picked, "subtract": before & ~picked, "intersect": before & picked}
        self._commit(state.with_selection(ways[how], gesture))

    @command
    def cancel_gesture(self, gesture: str) -> None:
        self._commit(self.state.without_gesture(gesture))

    def name_selection(self, name: str) -> None:
        self.edit_groups(lambda groups: groups.with_rows(name, self.state.level.selection))

    @command
    def edit_groups(self, edit: Callable[[Groups], Groups]) -> None:
        state = self.state
        self._commit(_with_groups(state, edit(state.groups)))

    @command
    def rename_group(self, old: str, new: str, *, merge: bool) -> None:
        state = self.state
        renamed = _with_groups(state, state.groups.renamed(old, new, merge=merge))
        if new not in state.groups.names:
            renamed = replace(renamed, coloring=state.coloring.following_rename(old, new))
        self._commit(renamed)

    @command
    def name_clusters(self, clusters: Clusters, names: Mapping[int, str]) -> None:
        """Keep these clusters as groups. One whose swatch was edited keeps that colour under its new name."""
        state = _with_groups(self.state, with_named_clusters(self.state.groups, clusters, names))
        edited = state.coloring.swatches.get(CLUSTER_COLUMN, {})
        if kept := {name: edited[clusters.names[at]] for at, name in names.items() if clusters.names[at] in edited}:
            state = replace(state, coloring=state.coloring.with_swatches(CLUSTER_COLUMN, kept))
        self._commit(state)

    def set_groups(self, groups: Any) -> None:
        """Replace the groups from a dict of rows, a column's name, one value per row, the clusters, or None."""
        state = self.state
        if self.colorings.computed_key(state, groups) == CLUSTER_COLUMN:
            # In a drill-down the clusters cover only its rows, and the groups of the others must not be lost.
            clusters = self.clusters().as_groups()
            self.edit_groups(lambda kept: kept.with_groups(clusters))
        elif groups is None or isinstance(groups, Mapping):
            named = Groups.of_rows(groups or {}, state.table.n_rows, partial(rows_of, state, self.colorings))
            self.edit_groups(named.colored_like)
        else:
            self.edit_groups(Groups.of_column(state.table.column_or_values(groups, "groups")).colored_like)

    @command
    def correct(self, column: object, labels: object) -> None:
        state = self.state
        if (corrections := state.corrections.with_labels(state.level.table, column, labels)) is not state.corrections:
            self._commit(state.edited(Step(corrections=corrections)))

    @command
    def undo(self) -> None:
        state = self.state
        self._commit(self._recolored(state.undone(), state, state.history.undos))

    @command
    def redo(self) -> None:
        state = self.state
        self._commit(self._recolored(state.redone(), state, state.history.redos))

    @command
    def set_color(self, color: object) -> None:
        state = self.state
        self._commit(self.colorings.named_by_default(self.colorings.colored(state, color)))

    @command
    def set_cluster_names(self, always: bool) -> None:
        """Choose whether the map names its clusters even while other categories colour it."""
        state = self.state
        names = self.colorings.source(state, OWN_CLUSTERS, {}) if always else NO_COLOR
        coloring = replace(state.coloring, names=names, always_names_clusters=always)
        self._commit(self.colorings.named_by_default(replace(state, coloring=coloring.with_source(coloring.source))))

    @command
    def set_palette(self, palette: object) -> None:
        state = self.state
        self._commit(replace(state, coloring=state.coloring.with_palette(palette)))

    @command
    def set_swatch(self, label: str, color: str) -> None:
        """Change the colour of one category of the source in use."""
        state, coloring = self.state, self.state.coloring
        if label not in self.colorings.scale(state).labels:
            raise UserError(f"The legend has no category {label!r}.")
        self._commit(replace(state, coloring=coloring.with_swatches(coloring.source.key, {label: color})))

    @command
    def set_color_scale(self, as_categories: bool) -> None:
        """Show the numbers that colour the map as categories, or as a colour bar."""
        state = self.state
        coloring = state.coloring
        if not self.colorings.scale(state).can_switch:
            raise UserError("Only a column with a few different numbers can switch between a bar and categories.")
        chosen = replace(coloring, as_categories={**coloring.as_categories, coloring.source.key: as_categories})
        self._commit(self.colorings.colored(replace(state, coloring=chosen), state.color))

    @command
    def set_camera(self, camera: Camera | None) -> None:
        state = self.state
        self._commit(replace(state, camera=camera))

    # Clusters and new rows.

    @command
    def ask_for_clusters(self) -> None:
        """From now on "map_cluster" means the live clusters, even if the table has a column of that name."""
        state = self.state
        state.level.scope.require_features()
        state = replace(state, clusters_asked=True)
        self._commit(self.colorings.colored(state, state.color) if same(state.color, CLUSTER_COLUMN) else state)

    def clusters(self) -> Clusters:
        """Return the clusters, blocking until they are known."""
        clusters = self.colorings.named_clusters(self.state)
        self.ask_for_clusters()
        return clusters

    def place(self, rows: object) -> tuple[Placed, NewRows]:
        table = self.state.table
        new_rows = NewRows(rows, table.labels_of(rows), table.new_features(rows).notices)
        placed = self.placement.current(replace(self.state, new_rows=new_rows))
        self.mark(new_rows)
        return placed, new_rows

    @command
    def mark(self, new_rows: NewRows | None) -> None:
        state = self.state
        self._commit(replace(state, new_rows=new_rows))

    # Levels.

    @command
    def drill_down(self) -> None:
        state = self.state
        self._refuse_if_closed()
        levels = (*state.levels, self._with_run(state.level.drilled()))
        self._enter(replace(state, levels=levels, history=state.history.after_drill_down()))

    @command
    def back(self, levels: int = 1) -> None:
        state = self.state
        self._refuse_if_closed()
        if not 0 < levels < len(state.levels):
            raise UserError("There is no earlier map to go back to: this one shows all the rows.")
        history = state.history
        for _ in range(levels):
            history = history.after_back()
        self._enter(replace(state, levels=state.levels[:-levels], history=history))

    @command
    def restore(
        self, saved: Sequence[tuple[Level, Checkpoint, Trace]], groups: Groups, dress: Callable[[State], State]
    ) -> None:
        """Replace the levels with saved ones, each of which goes on from its checkpoint. `dress` sets the colours."""
        state = self.state
        self._refuse_if_closed()
        levels = [self._with_new_run(*parts) for parts in saved]
        self._enter(dress(_with_groups(replace(state, levels=tuple(levels), history=History()), groups)))

    @command
    def start_over(self, table: Table) -> None:
        """Begin again on other rows, as many as before, with the current settings and colour."""
        state = self.state
        self._refuse_if_closed()
        fresh = self._first_state(table, state.level.settings, playing=True)
        if names := state.groups.names:
            fresh = replace(fresh, reading_notices=(f"The data is new, so its groups were dropped: {listed(names)}.",))
        fresh = replace(fresh, coloring=state.coloring, data_version=state.data_version + 1)
        self._enter(self.colorings.colored(fresh, state.color))

    # How a command takes effect.

    def _progressed(self) -> None:
        for listener in self._listeners if self._begun else ():
            listener()

    def _show(self, level: Level) -> None:
        """Replace the level that is shown."""
        self._commit(replace(self.state, levels=(*self.state.levels[:-1], self._with_run(level))))

    def _enter(self, state: State) -> None:
        """Go to another level, whose run goes on even if the last was suspended."""
        self._suspended = False
        self._commit(state)

    def _commit(self, state: State) -> None:
        """Make this the state. The run that is shown takes its level's settings, and the other runs stop."""
        before, level = self.state, state.level
        if state.table is not before.table:
            state = self._for_its_table(state)
        if state.camera and state.camera.map != level.run.number:
            state = replace(state, camera=None)
        if self._begun:
            # Before the state changes, or the status of a new run would read "paused" for a moment.
            playing = (level.playing and not self._suspended) or not level.method.iterates
            level.run.order(level.settings, playing=playing)
        self.state = state
        self._runs.keep_only(level.run, [run for each in state.levels for run in each.runs.values()])
        self._progressed()

    def _with_run(self, level: Level) -> Level:
        """Check the level, and give it a run for its method. A method's first use starts from scratch."""
        level.check()
        if level.settings.method in level.runs:
            return level
        has_moved = level.has_moved
        return self._with_new_run(replace(level, start=None) if has_moved else level, borrow=has_moved)

    def _with_new_run(
        self, level: Level, saved: Checkpoint | None = None, trace: Trace | None = None, *, borrow: bool = False
    ) -> Level:
        solver = level.new_solver(borrow=borrow)
        if saved is not None:
            solver.adopt(saved)
        run = self._runs.create(solver, level.settings, trace)
        return replace(level, runs={**level.runs, level.settings.method: run})

    def _first_state(self, table: Table, settings: Settings, playing: bool) -> State:
        details = self._describe_rows(table)
        level = self._with_run(Level.of(Scope.of(table), settings, playing=playing))
        return _with_table_groups(State((level,), Groups.none(table.n_rows), details))

    def _for_its_table(self, state: State) -> State:
        """Tooltips and colours that the table no longer has, such as an unticked component, stay as they were."""
        with suppress(ValueError):
            state = replace(state, details=self._describe_rows(state.table))
        return self.colorings.refreshed(state)

    def _recolored(self, state: State, before: State, steps: tuple[Step, ...]) -> State:
        """If undo removes the last group, go back to the earlier colour; otherwise every point is grey."""
        if steps and bool(state.groups.names) != bool(before.groups.names):
            color = steps[-1].color
            if same(color if state.groups.names else before.color, GROUP_COLUMN):
                with suppress(UserError):
                    return self.colorings.colored(state, color)
        return state

    def _release(self) -> None:
        self._runs.release()
        for level in self.state.levels:
            if measured := level.scope.measured:
                measured.dataset.release()

    def _refuse_if_closed(self) -> None:
        if self.state.closed:
            raise RuntimeError("This widget is closed. Its results stay readable, but its map cannot change.")


def _changes_table(table: Table, name: str, value: object) -> bool:
    """A value that was read from its trait is no change: `hold_trait_notifications` sets each again."""
    if name == "features" and isinstance(value, list):
        return len(value) != len(table.feature_names) or not same(value, list(table.feature_names))
    return hasattr(table.spec, name) and not same(value, getattr(table.spec, name))


def _with_groups(state: State, groups: Groups) -> State:
    return state if groups == state.groups else state.edited(Step(groups=groups))


def _with_table_groups(state: State) -> State:
    """A table that came from `to_frame()` brings its groups back. If they cannot be read, a notice says why."""
    if not state.table.has_column(GROUP_COLUMN):
        return state
    try:
        return replace(state, groups=Groups.of_column(state.table.column(GROUP_COLUMN)), groups_came_in=True)
    except UserError as refusal:
        return replace(state, reading_notices=(f"The column {GROUP_COLUMN!r} was not taken as the groups. {refusal}",))
