"""Answers the view's messages, which docs/wire.md lists. None of them is trusted to be well formed."""

import inspect
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from .._exploration import results
from .._exploration.background import log
from .._exploration.exploration import Exploration
from .._exploration.level import Level
from .._methods import checks
from .._methods.checks import Number, Refusal, count, refusing
from .._scene.colors import color_choices
from .presence import Presence
from .publisher import Publisher
from .stored_picture import StoredPicture

LISTED_COLUMNS = 200
EXPLAINED_FEATURES = 6


class Messages:
    """Each `on_<type>` method takes the fields of one type of message, and returns its result.

    What the user does in the view acts on the rows of the map, and on no others.
    """

    def __init__(
        self,
        exploration: Exploration,
        presence: Presence,
        publisher: Publisher,
        picture: StoredPicture,
        code: Callable[[], str],
    ) -> None:
        self._exploration, self._presence, self._publisher = exploration, presence, publisher
        self._picture, self._code = picture, code
        # A column's name can be any hashable, so the view gets a key that stands for it.
        self._names: dict[str, Hashable] = {}

    def receive(self, message: object, send: Callable[[dict[str, Any]], None]) -> None:
        if not isinstance(message, dict):
            return
        fields = dict(message)
        kind, request = fields.pop("type", None), fields.pop("id", None)
        try:
            outcome = {"result": self._handler(kind, fields)(**fields)}
        except Refusal as refusal:
            outcome = {"error": str(refusal)}
        except Exception as error:
            log.exception("The widget's answer to %r failed.", kind)
            outcome = {"error": f"{type(error).__name__}: {error}"}
        if isinstance(request, int | str):
            send({"type": "reply", "id": request, **outcome})
        elif "error" in outcome:
            send({"type": "alert", "text": outcome["error"]})

    # The connection.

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

    def on_ping(self) -> None:
        """The reply alone tells the view that all it sent before has been handled."""

    def on_poll(self, view: object) -> None:
        self._heard(view)
        self._publisher.publish(everything=True)

    # The run.

    def on_pause(self) -> None:
        self._exploration.pause()

    def on_resume(self) -> None:
        self._exploration.play(True)

    def on_step(self) -> None:
        self._exploration.step(1, block=False)

    def on_restart(self) -> None:
        self._exploration.restart()

    def on_drill_down(self) -> None:
        self._exploration.drill_down()

    def on_back(self, levels: object) -> None:
        self._exploration.back(count("levels", levels))

    def on_code(self) -> object:
        return {"code": self._code()}

    # Reading rows.

    def on_row(self, row: object) -> object:
        return self._exploration.state.details.row(self._position(row))

    def on_preview(self) -> object:
        return self._exploration.state.details.preview(np.flatnonzero(self._level.selected_on_map))

    def on_lens(self, row: object) -> object:
        level = self._level
        found = results.neighborhood(level, self._position(row))
        return {
            "rows": found.rows.tolist(),
            "weights": found.weights.tolist(),
            "sigma": min(found.sigma, np.finfo(float).max.item()),
            "rho": found.rho,
            "symbol": found.symbol,
            "ranks": level.method.most_neighbors(level.dataset),
        }

    def on_explain(self) -> object:
        features = [
            {
                "key": self._key(difference.feature),
                "name": str(difference.feature),
                "auc": float(difference.auc),
                "selected": np.asarray(difference.selected_histogram).tolist(),
                "rest": np.asarray(difference.rest_histogram).tolist(),
            }
            for difference in results.differences(self._level, EXPLAINED_FEATURES)
        ]
        return {"features": features}

    # Colour.

    def on_columns(self, query: object) -> object:
        state, wanted = self._exploration.state, checks.text("query", query).strip().casefold()
        computed = self._exploration.colorings.computed
        own = [(key, each.title, "map") for key, each in computed.items() if each.offered(state)]
        columns = [choice for choice in color_choices(state.table, wanted) if choice[0] not in computed]
        found = [*(choice for choice in own if wanted in choice[1].casefold()), *columns]
        listed = [{"key": self._key(key), "name": name, "group": group} for key, name, group in found[:LISTED_COLUMNS]]
        return {"columns": listed, "total": len(found)}

    def on_color(self, key: object) -> None:
        self._exploration.set_color(None if key is None else self._name(key))

    # The selection and groups.

    def on_search(self, text: Any) -> object:
        level = self._level
        found = level.table.search(checks.text("text", text))
        on_map = found[level.rows.mask[found]]
        if len(on_map):
            self._exploration.select(on_map)
        return {"count": len(on_map)} | ({"off_map": len(found) - len(on_map)} if len(found) > len(on_map) else {})

    def on_select_group(self, name: Any) -> None:
        self._exploration.select(self._exploration.state.groups.rows(name), on_map_only=True)

    def on_name_selection(self, name: Any) -> None:
        self._exploration.name_selection(name, on_map_only=True)

    def on_rename_group(self, old: Any, new: Any) -> None:
        self._exploration.edit_groups(lambda groups: groups.renamed(old, new))

    def on_remove_group(self, name: Any) -> None:
        self._exploration.edit_groups(lambda groups: groups.without(name))

    def on_undo(self) -> None:
        self._exploration.undo()

    def on_redo(self) -> None:
        self._exploration.redo()

    @property
    def _level(self) -> Level:
        return self._exploration.state.level

    def _handler(self, kind: object, fields: dict[str, Any]) -> Callable[..., object]:
        handler: Callable[..., object] | None = getattr(self, f"on_{kind}", None)
        if handler is None:
            raise Refusal(f"The view sent an unknown message: {kind!r}.")
        with refusing():
            inspect.signature(handler).bind(**fields)
        return handler

    def _heard(self, view: object, lag_ms: float | None = None) -> None:
        self._presence.hear_from(checks.text("view", view))
        self._publisher.heard(lag_ms)

    def _key(self, name: Hashable) -> str:
        self._names[repr(name)] = name
        return repr(name)

    def _name(self, key: object) -> Hashable:
        if checks.text("key", key) not in self._names:
            raise Refusal(f"There is no column {key}.")
        return self._names[str(key)]

    def _position(self, row: object) -> int:
        return count("row", row, 0, self._level.table.n_rows - 1)
