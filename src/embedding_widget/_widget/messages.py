"""Answers the view's messages, which docs/wire.md lists. None of them is trusted to be well formed."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._export.code import constructor_call
from .._scene.colors import color_choices
from .coloring import FIDELITY, GROUP
from .trait_types import number, whole_number

if TYPE_CHECKING:
    from .widget import EmbeddingWidget

LISTED_COLUMNS = 200
EXPLAINED_FEATURES = 6
MAP_COLORS = [(FIDELITY, "Fidelity", "map"), (GROUP, "Groups", "map")]


class Messages:
    """Each `on_<type>` method takes the fields of one type of message, and returns its result."""

    def __init__(self, widget: "EmbeddingWidget") -> None:
        self._widget, self._exploration = widget, widget._exploration
        # A column's name can be any hashable, so the view gets a key that stands for it.
        self._colors: dict[str, Hashable] = {}

    def receive(self, message: object) -> None:
        if not isinstance(message, dict):
            return
        fields = dict(message)
        kind, request = fields.pop("type", None), fields.pop("id", None)
        try:
            handler: Callable[..., object] | None = getattr(self, f"on_{kind}", None)
            if handler is None:
                raise ValueError(f"The view sent an unknown message: {kind!r}.")
            outcome = {"result": handler(**fields)}
        except Exception as error:
            if request is None:
                self._widget._alert(str(error))
            outcome = {"error": str(error)}
        if isinstance(request, int | str):
            self._widget.send({"type": "reply", "id": request, **outcome})

    def on_attach(self, view: object) -> None:
        self._widget._presence.attach(_text(view))
        self.on_poll()

    def on_detach(self, view: object) -> None:
        self._widget._presence.detach(_text(view))

    def on_seen(self, view: object, sequence: object, lag: object) -> None:
        self._widget._publisher.heard(number("lag", lag, 0))

    def on_ping(self) -> None:
        """The reply alone tells the view that all it sent before has been handled."""

    def on_poll(self) -> None:
        self._widget._publisher.heard()
        self._widget._publisher.publish(everything=True)

    def on_pause(self) -> None:
        self._widget.pause()

    def on_resume(self) -> None:
        self._widget.resume()

    def on_step(self) -> None:
        self._exploration.level.runner.step(1, block=False)

    def on_restart(self) -> None:
        self._widget.restart()

    def on_row(self, row: object) -> object:
        return self._exploration.details.row(self._position(row))

    def on_preview(self) -> object:
        return self._exploration.details.preview(np.flatnonzero(self._exploration.selection))

    def on_columns(self, query: object) -> object:
        wanted = _text(query).casefold()
        own = [entry for entry in MAP_COLORS if wanted in entry[1].casefold()]
        own = [entry for entry in own if entry[0] != GROUP or self._exploration.groups.names]
        found = [*own, *color_choices(self._exploration.table, _text(query))]
        listed = [
            {"key": self._key(name), "name": text, "group": group} for name, text, group in found[:LISTED_COLUMNS]
        ]
        return {"columns": listed, "total": len(found)}

    def on_color(self, key: object) -> None:
        if key is not None and _text(key) not in self._colors:
            raise ValueError(f"There is no column {key}.")
        self._widget.color = None if key is None else self._colors[_text(key)]

    def on_search(self, text: object) -> object:
        found = self._exploration.table.search(_text(text))
        found = found[np.isin(found, self._exploration.level.rows)]
        self._widget.selection = found
        return {"count": len(found)}

    def on_lens(self, row: object) -> object:
        neighbors = self._widget.neighbors(self._position(row))
        rho = neighbors.attrs.get("rho")
        return {
            "rows": neighbors["position"].tolist(),
            "weights": neighbors["weight"].tolist(),
            "sigma": min(neighbors.attrs["sigma"], np.finfo(float).max.item()),
            "rho": rho,
            "symbol": "p(j|i)" if rho is None else "v(j|i)",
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
            for difference in self._exploration.explain(EXPLAINED_FEATURES)
        ]
        return {"features": features}

    def on_drill_down(self) -> None:
        self._widget.drill_down()

    def on_back(self, levels: object) -> None:
        self._exploration.back(whole_number("levels", levels, 1))
        self._widget._mirror_level()

    def on_name_selection(self, name: Any) -> None:
        self._widget.name_selection(name)

    def on_rename_group(self, old: Any, new: Any) -> None:
        self._widget.rename_group(old, new)

    def on_remove_group(self, name: Any) -> None:
        self._widget.remove_group(name)

    def on_select_group(self, name: Any) -> None:
        self._widget.selection = self._exploration.groups.rows(name)

    def on_code(self) -> object:
        widget, levels = self._widget, self._exploration.levels
        appearance = {name: getattr(widget, name) for name in ("color", "point_size", "opacity", "height")}
        code = constructor_call(
            self._exploration.table,
            levels[-1].settings,
            {**widget._data_arguments, **appearance},
            scrubbed=levels[-1].scrubbed,
            drilled=len(levels) > 1,
        )
        return {"code": code}

    def _key(self, name: Hashable) -> str:
        self._colors[repr(name)] = name
        return repr(name)

    def _position(self, row: object) -> int:
        return whole_number("row", row, 0, self._exploration.table.n_rows - 1)


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"The view sent {value!r} in place of text.")
    return value
