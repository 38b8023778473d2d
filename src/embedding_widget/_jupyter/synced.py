"""The wiring between the main widget's traits and its exploration."""

from collections.abc import Callable, Mapping
from typing import Any

import traitlets

from .._exploration.exploration import Exploration
from .._methods.settings import Settings
from .._scene.details import RowDetails
from .._table.table import Table
from .._view.payloads import describe_coloring_work, describe_placed, describe_run
from .._view.publisher import Same
from .live import LiveWidget
from .messages import Handler
from .state_traits import StateTraits
from .status_feed import StatusFeed
from .trait_types import Derived


class SyncedWidget(StateTraits, LiveWidget):
    status = Derived(
        lambda self: self._exploration.state.level.run.report.status,
        help="'preparing', 'running', 'paused', 'converged', 'failed' or 'closed'.",
    )
    _run = Derived(lambda self: self._describe_run()).tag(sync=True)
    _placed = Derived(lambda self: self._describe_placed()).tag(sync=True)

    def _connect(
        self,
        table: Table,
        describe_rows: Callable[[Table], RowDetails],
        settings: Settings,
        playing: bool,
        handlers: Mapping[str, Handler],
        traits: Mapping[str, Any],
    ) -> None:
        """If anything is refused, nothing is left running."""
        exploration = Exploration(
            table,
            describe_rows,
            settings,
            playing=playing,
            on_edit=self._edited,
            on_progress=self._progressed,
            paced=self._wants_pace,
        )
        self._bind_state_traits(exploration)
        for name in filter(self._state_traits.__contains__, traits):
            setattr(self, name, traits[name])
        self._announce_edits()
        self._status_feed = StatusFeed(self.status, self._notify_status)
        self._open(
            exploration, ["_frame"], handlers, {name: traits[name] for name in traits.keys() - self._state_traits}
        )
        self._publisher.also_publish("_placed", lambda: Same(exploration.placement.latest(exploration.state)))
        exploration.begin()

    def __repr__(self) -> str:
        if not hasattr(self, "_exploration"):
            return object.__repr__(self)
        return f"EmbeddingWidget({self._exploration.state.table.n_rows:,} rows, method={self.method!r})"

    def _summary(self) -> str:
        return f"EmbeddingWidget({self._exploration.state.table.n_rows:,} rows)"

    def _describe_run(self) -> dict[str, Any]:
        state = self._exploration.state
        return describe_run(state.level) | describe_coloring_work(state, self._exploration.colorings)

    def _describe_placed(self) -> dict[str, Any] | None:
        state = self._exploration.state
        return describe_placed(state, self._exploration.placement.latest(state))

    def _set_going(self, command: Callable[[], None]) -> None:
        """A user may ask for work that no view shows. An observer of the status would go on asking for ever."""
        if not self._status_feed.inside_observer:
            self._presence.work_without_view()
        command()
        self._presence.stop_if_deserted()

    def _edited(self) -> None:
        try:
            self._announce_edits()
        finally:
            self._flush()

    def _progressed(self) -> None:
        """Safe on any thread, the worker's too: it only leaves a note."""
        self._status_feed.note(lambda: self.status)
        self._updater.request()

    def _flush(self) -> None:
        super()._flush()
        self._status_feed.deliver()

    def _notify_status(self, old: str, new: str) -> None:
        try:
            # Not through the instance: a `hold_trait_notifications` on another thread replaces that method.
            traitlets.HasTraits.notify_change(
                self, traitlets.Bunch(name="status", old=old, new=new, owner=self, type="change")
            )
        except Exception as error:
            self._report(f"An observer of status raised {type(error).__name__}: {error}", error)
