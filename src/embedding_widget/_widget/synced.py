"""The wiring between the traits, the exploration and the views."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython.display import display

from .._exploration.background import BackgroundTask, log
from .._exploration.exploration import Exploration
from .._methods.checks import Number, flag
from .._methods.settings import Settings
from .._scene.details import RowDetails
from .._table.table import Table
from .doors import Doors
from .messages import Messages
from .presence import Presence
from .publisher import Publisher
from .status_feed import StatusFeed
from .stored_picture import StoredPicture
from .trait_types import Checked, Derived

STATIC = Path(__file__).parent.parent / "static"
FRAME_SECONDS = 1 / 40
APPEARANCE = ("point_size", "opacity", "height")


class SyncedWidget(Doors, anywidget.AnyWidget):
    # Given paths, anywidget would keep every widget alive for good, as a listener for changes to the files.
    _esm = (STATIC / "widget.js").read_text(encoding="utf-8")
    _css = (STATIC / "widget.css").read_text(encoding="utf-8")

    point_size = Checked(None, Number(0.1, 100), help="In pixels; None is automatic.")
    opacity = Checked(None, Number(0, 1), help="From 0 to 1; None is automatic.")
    height = Checked(520, Number(100, 10_000, whole=True), help="The height of the view, in pixels.")
    status = Derived(
        lambda self: self._exploration.state.level.run.report.status,
        help="'preparing', 'running', 'paused', 'converged', 'failed' or 'closed'.",
    )

    _paced = Checked(True, flag, help="Whether a watched run is slowed down for the eye.")
    _edits = Checked(0, Number(0, whole=True), help="Counts the view's edits, for hosts that react to traits.")
    _frame = Derived(lambda self: self._publisher.frame()).tag(sync=True)
    _run = Derived(lambda self: self._publisher.run()).tag(sync=True)
    _scene = Derived(lambda self: self._publisher.scene()).tag(sync=True)
    _colors = Derived(lambda self: self._publisher.colors()).tag(sync=True)
    _placed = Derived(lambda self: self._publisher.placed()).tag(sync=True)

    _connected = False

    def _connect(
        self,
        table: Table,
        details: Callable[[Table], RowDetails],
        settings: Settings,
        playing: bool,
        traits: Mapping[str, Any],
    ) -> None:
        """Build the parts, open the comm and begin. If anything is refused, nothing is left running."""
        exploration = Exploration(
            table,
            details,
            settings,
            playing=playing,
            on_edit=self._edited,
            on_progress=self._progressed,
            paced=self._wants_pace,
        )
        self._open_doors(exploration)
        for name in filter(self._doors.__contains__, traits):
            setattr(self, name, traits[name])
        self._announce_edits()

        self._presence = Presence(exploration.attend)
        self._publisher = Publisher(exploration, self._presence, self.send_state, self.send)
        self._picture = StoredPicture(exploration, self._presence, self._publisher.identity, self.send)
        self._status_feed = StatusFeed(self.status, self._notify_status)
        self._updater = BackgroundTask("publisher", self._flush, rest=FRAME_SECONDS)
        self._owns_layout = "layout" not in traits
        self._connected = True
        try:
            super().__init__(**{name: value for name, value in traits.items() if name not in self._doors})
        except BaseException:
            self.close()
            raise
        messages = Messages(exploration, self._presence, self._publisher, self._picture, self._code)
        self.on_msg(lambda _widget, content, _buffers: messages.receive(content, self.send))
        self._picture.stand_in_for(self)
        exploration.begin()

    def close(self) -> None:
        """Stop the run for good and remove the view. The results stay readable."""
        if self._connected and not self._exploration.state.closed:
            self._exploration.close()
            self._updater.stop()
            self._presence.close()
            self._picture.close()
            self._flush()
            super().close()
            if self._owns_layout:
                self.layout.close()

    def __del__(self) -> None:
        """ipywidgets holds every open widget, so one that is collected has nothing left to close."""

    def __repr__(self) -> str:
        if not self._connected:
            return object.__repr__(self)
        return f"EmbeddingWidget({self._exploration.state.table.n_rows:,} rows, method={self.method!r})"

    def _appearance(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in APPEARANCE}

    def _code(self) -> str:
        raise NotImplementedError

    # From the exploration to observers and views.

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
        if getattr(self.comm, "_closed", False):
            # marimo closes the comm of a cell that it runs again, so the view's `detach` never arrives.
            self._presence.forget_views()
        elif self.comm is not None:
            self._publisher.publish()
        self._exploration.follow()
        self._picture.follow()
        self._status_feed.deliver()

    def _notify_status(self, old: str, new: str) -> None:
        try:
            # Not through the instance: a `hold_trait_notifications` on another thread replaces that method.
            traitlets.HasTraits.notify_change(
                self, traitlets.Bunch(name="status", old=old, new=new, owner=self, type="change")
            )
        except Exception as error:
            self._report(f"An observer of status raised {type(error).__name__}: {error}", error)

    def _report(self, text: str, error: Exception) -> None:
        log.error(text, exc_info=error)
        self.send({"type": "alert", "text": text})

    def _wants_pace(self) -> bool:
        return bool(self._paced) and self._presence.watched and not self._presence.awaited

    # From the views.

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Take the view's changes one by one. A refused one is undone there, with the reason."""
        for name in sync_data.keys() & self.trait_names(from_view=True):
            before, value = getattr(self, name), sync_data[name]
            try:
                super().set_state({name: bytes(value) if isinstance(value, memoryview) else value})
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                if getattr(self, name) != before:
                    self._report(f"An observer of {name.lstrip('_')} raised {cause}", error)
                elif isinstance(error, traitlets.TraitError):
                    self.send({"type": "alert", "text": str(error)})
                else:
                    self._report(f"Setting {name.lstrip('_')} failed with {cause}", error)
                self.send_state(name)

    def _view_bundle(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """This output is never renewed, so its text says nothing that can change."""
        self._presence.expect_view()
        data, metadata = super()._repr_mimebundle_() or ({}, {})
        return {**data, "text/plain": f"EmbeddingWidget({self._exploration.state.table.n_rows:,} rows)"}, metadata

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        data, metadata = self._view_bundle()
        return ({**data, "image/png": png} if (png := self._picture.first_png()) else data), metadata

    def _ipython_display_(self) -> None:
        if self.comm is not None:
            data, metadata = self._view_bundle()
            display(data, metadata=metadata, raw=True)
        if self._presence.in_kernel:
            self._picture.display()
