"""What the widget and a comparison have in common: the views, who watches them, and the stored picture."""

import uuid
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any
from weakref import WeakSet

import anywidget
import traitlets
from IPython.display import display

from .._exploration.exploration import Exploration
from .._exploration.panes import MapSource, is_busy
from .._exploration.runtime.background import BackgroundTask, log
from .._methods.checks import Choice, Number, flag
from .._scene.frames import pack_mask
from .._scene.style import LOOK_RULES, Look
from .._view import protocol
from .._view.handlers import Handlers
from .._view.messages import REQUESTS, action, answer
from .._view.payloads import describe_colors, describe_scene
from .._view.publisher import Publisher
from ..errors import UserError
from .engine_import import import_engine_after_cell
from .presence import Presence
from .stored_picture import StoredPicture
from .trait_types import Checked, Derived, Published

STATIC = Path(__file__).parent.parent / "static"
FRAME_SECONDS = 1 / 40

# While this is set there is no cell to raise an observer's error in, so the view is told of it.
answering_view = ContextVar("answering_view", default=False)


class LiveWidget(anywidget.AnyWidget):
    # Given paths, anywidget would keep every widget alive for good, as a listener for changes to the files.
    _esm = (STATIC / "widget.js").read_text(encoding="utf-8")
    _css = (STATIC / "widget.css").read_text(encoding="utf-8")

    point_size: Checked[float | None] = Checked(
        None,
        LOOK_RULES["point_size"],
        help="A diameter in pixels, from 0.1 to 100. None follows the number of points and the zoom.",
    )
    opacity: Checked[float | None] = Checked(None, LOOK_RULES["opacity"], help="From 0 to 1. None is automatic too.")
    height = Checked(520, LOOK_RULES["height"], help="The height of the view, in pixels.")

    _names: Checked[bool | None] = Checked(None, flag, help="Whether names are drawn on the map; None is automatic.")
    _pictures: Checked[bool | None] = Checked(None, flag, help="Whether pictures stand for dots; None is automatic.")
    _paced = Checked(True, flag, help="Whether a watched run is slowed down for the eye.")
    # Only the view counts, so the version never changes and the kernel sends no stale count back.
    _edits = Checked(0, Number(0, whole=True), help="Counts the view's edits, for hosts that react to traits.").tag(
        version=lambda _self: None
    )
    _revision = Derived(lambda self: self._publisher.revisions).tag(sync=True)
    _frame = Derived(lambda self: self._publisher.frame(0)).tag(sync=True)
    _scene = Published(lambda self: self._describe_scene())
    _selection = Published(lambda self: pack_mask(self._source.state.level.selection))
    _colors = Published(
        lambda self: describe_colors(self._source.state, self._source.colorings),
        lambda self: self._source.colorings.scale(self._source.state),
    )

    _exploration: Exploration
    _is_open = False

    def _open(
        self, source: MapSource, frame_traits: Sequence[str], traits: Mapping[str, Any], begin: Callable[[], None]
    ) -> None:
        """Build the parts, open the comm and begin. A refused trait or an interrupt leaves nothing behind."""
        self._source, self._identity = source, uuid.uuid4().hex
        self._comparisons: WeakSet[LiveWidget] = WeakSet()
        self._handlers = Handlers(self._exploration)
        self._presence = Presence(source.set_watched)
        versions = {
            name: partial(trait.metadata.get("version") or attrgetter(name), self)
            for name, trait in self.traits(published=True).items()
        }
        self._publisher = Publisher(source, versions, frame_traits, self._presence, self.send_state)
        self._picture = StoredPicture(source, self._presence, self._identity, self.send, self._look)
        self._updater = BackgroundTask("publisher", self._flush, rest=FRAME_SECONDS)
        self._owns_layout = "layout" not in traits
        self._is_open = True
        try:
            super().__init__(**traits)
            self.on_msg(lambda _widget, content, _buffers: self._receive(content))
            self._picture.stand_in_for(self)
            if self._presence.in_kernel:
                import_engine_after_cell(self._presence.shell)
            begin()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Stop for good, remove the view and any comparisons, and free the memory. The results stay readable."""
        if self._is_open:
            self._is_open = False
            for comparison in list(self._comparisons):
                comparison.close()
            self._source.close()
            self._updater.stop()
            self._presence.close()
            self._picture.close()
            self._flush()
            super().close()
            if self._owns_layout:
                self.layout.close()

    def __del__(self) -> None:
        """ipywidgets holds every open widget, so one that is collected has nothing left to close."""

    @traitlets.observe("_names", "_pictures", "point_size", "opacity")
    def _renew_picture(self, _change: object) -> None:
        self._picture.refresh()

    def _look(self) -> Look:
        return Look(self.point_size, self.opacity, self.height, self._names, self._pictures)

    @staticmethod
    def _look_traits(look: Look) -> dict[str, Any]:
        sizes = {"point_size": look.point_size, "opacity": look.opacity, "height": look.height}
        return sizes | {"_names": look.names, "_pictures": look.pictures}

    def _describe_scene(self) -> protocol.Scene:
        return describe_scene(self._source.state, self._identity)

    def _summary(self) -> str:
        """Return the text of an output that is never renewed, and so say nothing that can change."""
        raise NotImplementedError

    def _flush(self) -> None:
        if getattr(self.comm, "_closed", False):
            # marimo closes the comm of a cell that it runs again, so the view's `detach` never arrives.
            self._presence.forget_views()
        elif self.comm is not None:
            self._publisher.publish()
            if is_busy(self._source.panes()) and self._presence.call_the_roll():
                self.send({"type": "roll_call"})
        self._source.refresh()
        self._picture.refresh()

    def _wants_pace(self) -> bool:
        return self._paced and self._presence.watched and not self._presence.awaited

    # To and from the views.

    def notify_change(self, change: Any) -> None:
        """Leave sending to the publisher, so that a trait arrives together with all else that changed with it."""
        if not self.trait_metadata(change["name"], "published"):
            return super().notify_change(change)  # type: ignore[no-any-return]
        if self.comm is not None:
            self._publisher.publish()
        traitlets.HasTraits.notify_change(self, change)

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Take the host's own updates, such as those of a `jslink`, as if the view had asked for each."""
        for name in sync_data.keys() & self.trait_names(from_view=True):
            self._receive({"type": "set", "name": name, "value": sync_data[name]})
            if getattr(self, name) != sync_data[name]:
                # The host shows its own value already, although that was refused.
                self.send_state(name)

    def _receive(self, message: object) -> None:
        if not isinstance(message, dict):
            return
        fields = dict(message)
        name, request = fields.pop("type", None), fields.pop("id", None)
        before = answering_view.set(True)
        try:
            outcome = {"result": answer(name, fields, (self._handlers, self), self._exploration)}
            if REQUESTS[name].kind != "query" and self.comm is not None:
                self._publisher.publish()
        except (UserError, traitlets.TraitError) as refusal:
            outcome = {"error": str(refusal)}
        except Exception as error:
            log.exception("The widget's answer to %r failed.", name)
            outcome = {"error": f"{type(error).__name__}: {error}"}
        finally:
            answering_view.reset(before)
        if isinstance(request, str):
            self.send({"type": "reply", "id": request, "revision": self._publisher.revisions[1], **outcome})
        elif "error" in outcome:
            self.send({"type": "alert", "text": outcome["error"]})

    def _report(self, cause: str, error: Exception) -> None:
        text = f"{cause} {type(error).__name__}: {error}"
        log.error(text, exc_info=error)
        self.send({"type": "alert", "text": text})

    @action
    def _on_set(self, name: str, value: object) -> None:
        trait = Choice(tuple(self.trait_names(from_view=True)))("name", name)
        before = getattr(self, trait)
        try:
            setattr(self, trait, value)
        except Exception as error:
            if getattr(self, trait) == before:
                raise
            self._report(f"An observer of {trait} raised", error)

    @action
    def _on_attach(self, view: str) -> None:
        self._on_poll(view, since=0)
        self._picture.offer_to_views()

    @action
    def _on_detach(self, view: str) -> None:
        self._presence.detach(view)

    @action
    def _on_here(self, view: str) -> None:
        """This answers a roll call. With an id it is also a ping, whose reply shows the view what it has missed."""
        self._presence.hear_from(view)

    @action
    def _on_seen(self, view: str, lag: float) -> None:
        """Frames are arriving, `lag` milliseconds later than the quickest so far."""
        self._presence.hear_from(view)
        self._publisher.throttle.heard(lag)

    @action
    def _on_poll(self, view: str, since: int) -> None:
        """Send all that has changed since the last revision that the view has whole."""
        self._presence.hear_from(view)
        self._publisher.throttle.heard()
        self._publisher.publish(since)

    # Display.

    def _view_bundle(self) -> tuple[dict[str, Any], dict[str, Any]]:
        self._presence.expect_display()
        data, metadata = super()._repr_mimebundle_() or ({}, {})
        return {**data, "text/plain": self._summary()}, metadata

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        data, metadata = self._view_bundle()
        return ({**data, "image/png": png} if (png := self._picture.first_png()) else data), metadata

    def _ipython_display_(self) -> None:
        if self.comm is not None:
            data, metadata = self._view_bundle()
            display(data, metadata=metadata, raw=True)
        if self._presence.in_kernel:
            self._picture.display()
