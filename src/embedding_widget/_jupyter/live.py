"""What the widget and a comparison have in common: the views, who watches them, and the stored picture."""

import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython.display import display

from .._exploration.exploration import Exploration
from .._exploration.panes import MapSource
from .._exploration.runtime.background import BackgroundTask, log
from .._methods.checks import Choice, Number, flag
from .._scene.style import LOOK_RULES, Look
from .._view.payloads import describe_colors, describe_scene
from .._view.publisher import Publisher
from .engine_import import import_engine_after_cell
from .messages import Handler, Messages
from .presence import Presence
from .state_traits import StateTrait
from .stored_picture import StoredPicture
from .trait_types import Checked, Derived

STATIC = Path(__file__).parent.parent / "static"
FRAME_SECONDS = 1 / 40


class LiveWidget(anywidget.AnyWidget):
    # Given paths, anywidget would keep every widget alive for good, as a listener for changes to the files.
    _esm = (STATIC / "widget.js").read_text(encoding="utf-8")
    _css = (STATIC / "widget.css").read_text(encoding="utf-8")

    point_size = Checked(None, LOOK_RULES["point_size"], help="In pixels; None is automatic.")
    opacity = Checked(None, LOOK_RULES["opacity"], help="From 0 to 1; None is automatic.")
    height = Checked(520, LOOK_RULES["height"], help="The height of the view, in pixels.")

    _names = Checked(None, flag, help="Whether names are drawn on the map; None is automatic.")
    _paced = Checked(True, flag, help="Whether a watched run is slowed down for the eye.")
    _edits = Checked(0, Number(0, whole=True), help="Counts the view's edits, for hosts that react to traits.")
    _frame = Derived(lambda self: self._publisher.frame(0)).tag(sync=True)
    _scene = Derived(lambda self: self._describe_scene()).tag(sync=True)
    _colors = Derived(lambda self: describe_colors(self._exploration.state, self._exploration.colorings)).tag(sync=True)

    _exploration: Exploration
    _is_open = False

    def _open(
        self, source: MapSource, frame_traits: Sequence[str], handlers: Mapping[str, Handler], traits: Mapping[str, Any]
    ) -> None:
        """Build the parts and open the comm. If a trait is refused, nothing is left behind."""
        exploration, self._source, self._identity = self._exploration, source, uuid.uuid4().hex
        self._presence = Presence(source.set_watched)
        self._publisher = Publisher(source, frame_traits, self._presence, self.send_state, self.send)
        self._publisher.also_publish("_scene", lambda: self._scene)
        self._publisher.also_publish("_colors", lambda: exploration.colorings.scale(exploration.state))
        self._picture = StoredPicture(source, self._presence, self._identity, self.send, self._look)
        self._updater = BackgroundTask("publisher", self._flush, rest=FRAME_SECONDS)
        self._owns_layout = "layout" not in traits
        self._is_open = True
        try:
            super().__init__(**traits)
        except BaseException:
            self.close()
            raise
        messages = Messages(exploration, self._presence, self._publisher, self._picture, self._take_change, handlers)
        self.on_msg(lambda _widget, content, _buffers: messages.receive(content, self.send))
        self._picture.stand_in_for(self)
        if self._presence.in_kernel:
            import_engine_after_cell(self._presence.shell)

    def close(self) -> None:
        """Stop for good and remove the view. The results stay readable."""
        if self._is_open:
            self._is_open = False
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

    @traitlets.observe("_names", "point_size", "opacity")
    def _renew_picture(self, _change: object) -> None:
        self._picture.follow()

    def _look(self) -> Look:
        return Look(self.point_size, self.opacity, self.height, self._names)

    def _describe_scene(self) -> dict[str, Any]:
        return describe_scene(self._exploration.state) | {"id": self._identity}

    def _summary(self) -> str:
        """For an output that is never renewed, so it says nothing that can change."""
        raise NotImplementedError

    def _flush(self) -> None:
        if getattr(self.comm, "_closed", False):
            # marimo closes the comm of a cell that it runs again, so the view's `detach` never arrives.
            self._presence.forget_views()
        elif self.comm is not None:
            self._publisher.publish()
        self._source.follow()
        self._picture.follow()

    def _report(self, text: str, error: Exception) -> None:
        log.error(text, exc_info=error)
        self.send({"type": "alert", "text": text})

    def _wants_pace(self) -> bool:
        return bool(self._paced) and self._presence.watched and not self._presence.awaited

    def _take_change(self, name: object, value: object) -> None:
        """The view then shows what the trait holds, whether or not that is its own value."""
        trait = Choice(tuple(self.trait_names(from_view=True)))("name", name)
        self.set_state({trait: value})
        self.send_state(trait)

    def set_state(self, sync_data: dict[str, Any]) -> None:
        """Take the view's changes one by one. A refused one is undone there, with the reason."""
        for name in sync_data.keys() & self.trait_names(from_view=True):
            before, value = getattr(self, name), sync_data[name]
            value = bytes(value) if isinstance(value, memoryview) else value
            try:
                # ipywidgets would call validators only after the change, when the run has already followed it.
                if isinstance(trait := self.traits()[name], StateTrait):
                    trait.check(self, value)
                super().set_state({name: value})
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
        self._presence.expect_view()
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
