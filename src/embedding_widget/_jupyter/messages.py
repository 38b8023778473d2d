"""Receives the views' messages. It answers those about the connection and the traits, and `Requests` the rest."""

import inspect
from base64 import b64decode
from collections.abc import Callable, Mapping
from typing import Any

from .._exploration.exploration import Exploration
from .._exploration.runtime.background import log
from .._methods import checks
from .._methods.checks import Choice, Number
from .._scene.frames import pack_mask, unpack_mask
from .._view.handlers import Requests
from .._view.publisher import Publisher
from ..errors import UserError, refusing
from .presence import Presence
from .stored_picture import StoredPicture

Handler = Callable[..., object]


def _decoded(base64: object) -> bytes:
    with refusing():
        return b64decode(checks.text("base64", base64))


class Messages(Requests):
    def __init__(
        self,
        exploration: Exploration,
        presence: Presence,
        publisher: Publisher,
        picture: StoredPicture,
        set_trait: Callable[[object, object], None],
        own: Mapping[str, Handler],
    ) -> None:
        """`own` has the handlers of messages that only this kind of widget takes."""
        super().__init__(exploration)
        self._presence, self._publisher, self._picture, self._own = presence, publisher, picture, own
        self._set_trait = set_trait

    def receive(self, message: object, send: Callable[[dict[str, Any]], None]) -> None:
        if not isinstance(message, dict):
            return
        fields = dict(message)
        kind, request = fields.pop("type", None), fields.pop("id", None)
        try:
            outcome = {"result": self._handler(kind, fields)(**fields)}
        except UserError as refusal:
            outcome = {"error": str(refusal)}
        except Exception as error:
            log.exception("The widget's answer to %r failed.", kind)
            outcome = {"error": f"{type(error).__name__}: {error}"}
        if isinstance(request, int | str):
            send({"type": "reply", "id": request, **outcome})
        elif "error" in outcome:
            send({"type": "alert", "text": outcome["error"]})

    def on_attach(self, view: object) -> None:
        self._heard(view)
        self._publisher.publish(everything=True)
        self._picture.offer_to_views()

    def on_detach(self, view: object) -> None:
        self._presence.detach(checks.text("view", view))

    def on_here(self, view: object) -> None:
        self._presence.hear_from(checks.text("view", view))

    def on_seen(self, view: object, sequence: object, lag: object) -> None:
        self._heard(view, Number(0)("lag", lag))

    def on_set(self, name: object, value: object = None, base64: object = None) -> None:
        self._set_trait(name, value if base64 is None else _decoded(base64))

    def on_select(self, base64: object, how: object) -> None:
        """The gesture is repeated here, since the view may not yet have heard of the newest selection or map."""
        state = self._exploration.state
        with refusing():
            picked = unpack_mask(_decoded(base64), state.table.n_rows) & state.level.rows.mask
        before = state.level.selection
        outcomes = {"replace": picked, "add": before | picked, "subtract": before & ~picked}
        self._set_trait("_selection", pack_mask(outcomes[Choice(tuple(outcomes))("how", how)]))

    def on_poll(self, view: object) -> None:
        self._heard(view)
        self._publisher.publish(polled=True)

    def _handler(self, kind: object, fields: dict[str, Any]) -> Handler:
        handler = self._own.get(str(kind)) or getattr(self, f"on_{kind}", None)
        if handler is None:
            raise UserError(f"The view sent an unknown message: {kind!r}.")
        with refusing():
            inspect.signature(handler).bind(**fields)
        return handler

    def _heard(self, view: object, lag_ms: float | None = None) -> None:
        self._presence.hear_from(checks.text("view", view))
        self._publisher.heard(lag_ms)
