"""The wiring between the main widget's traits and its exploration."""

from collections.abc import Callable, Mapping
from typing import Any

import traitlets

from .._analysis.placing import Placed
from .._data.table import Table
from .._exploration.background_result import BackgroundResult
from .._exploration.exploration import Exploration
from .._exploration.level import Level
from .._exploration.live_scores import LiveScores
from .._exploration.state import State
from .._methods.settings import Settings
from .._scene.details import RowDetails
from .._view import protocol
from .._view.payloads import describe_placed, describe_work
from .live import LiveWidget, answering_view
from .state_traits import StateTraits
from .status_feed import StatusFeed
from .trait_types import Derived, Published


class SyncedWidget(StateTraits, LiveWidget):
    status: Derived[str] = Derived(
        lambda self: self._exploration.state.level.run.report.status,
        help="'preparing', 'running', 'paused', 'converged', 'failed' or 'closed'.",
    )
    _run = Published(lambda self: self._describe_run())
    _placed = Published(
        lambda self: describe_placed(self._exploration.state, self._placed_rows()), lambda self: self._placed_rows()
    )

    def _connect(
        self,
        table: Table,
        describe_rows: Callable[[Table], RowDetails],
        settings: Settings,
        playing: bool,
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
        self._scores = BackgroundResult(LiveScores(), self._state_in_view, self._progressed, rest=0.4)
        self._bind_state_traits(exploration)
        for name in filter(self._state_traits.__contains__, traits):
            setattr(self, name, traits[name])
        self._announce_edits()
        self._status_feed = StatusFeed(self.status, self._notify_status)
        own = {name: traits[name] for name in traits.keys() - self._state_traits}
        self._open(exploration, ["_frame"], own, exploration.begin)

    def __repr__(self) -> str:
        if not hasattr(self, "_exploration"):
            return object.__repr__(self)
        return f"EmbeddingWidget({self._exploration.state.table.n_rows:,} rows, method={self.method!r})"

    def _summary(self) -> str:
        return f"EmbeddingWidget({self._exploration.state.table.n_rows:,} rows)"

    @property
    def _level(self) -> Level:
        return self._exploration.state.level

    def _describe_scene(self) -> protocol.Scene:
        return super()._describe_scene() | {"notices": self._exploration.notices()}

    def close(self) -> None:
        if self._is_open:
            self._scores.close()
        super().close()

    def _state_in_view(self) -> State | None:
        return self._exploration.state if self._presence.displayed else None

    def _describe_run(self) -> protocol.Run:
        state = self._exploration.state
        run, scores = describe_work(state, self._exploration.colorings), self._scores.latest(state)
        return run | {"scores": scores and {"neighbors": scores.neighbors, "distances": scores.distances}}

    def _placed_rows(self) -> Placed | None:
        return self._exploration.placement.latest(self._exploration.state)

    def _set_going(self, command: Callable[[], None]) -> None:
        """A user may ask for work that no view shows. An observer of the status would go on asking for ever."""
        if not self._status_feed.inside_observer:
            self._presence.work_without_view()
        command()
        self._presence.stop_if_deserted()

    def _edited(self) -> None:
        errors = self._announce_edits()
        self._flush()
        for name, error in errors.items():
            if not answering_view.get():
                raise error
            self._report(f"An observer of {name} raised", error)

    def _progressed(self) -> None:
        """Leave a note for the publisher, which is safe on any thread."""
        self._status_feed.note(lambda: self.status)
        self._updater.request()

    def _flush(self) -> None:
        super()._flush()
        self._scores.refresh()
        self._status_feed.deliver()

    def _notify_status(self, old: str, new: str) -> None:
        try:
            # Not through the instance: a `hold_trait_notifications` on another thread replaces that method.
            traitlets.HasTraits.notify_change(
                self, traitlets.Bunch(name="status", old=old, new=new, owner=self, type="change")
            )
        except Exception as error:
            self._report("An observer of status raised", error)
