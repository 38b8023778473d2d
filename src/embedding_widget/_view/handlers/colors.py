"""Requests about the colours and the names on the map."""

from typing import cast

from ..._exploration.color import CLUSTER_COLUMN
from ..._exploration.groups import GROUP_COLUMN
from ..._scene.scales import color_choices
from .. import protocol
from ..messages import edit, query
from .base import COMPUTED, LISTED_COLUMNS, BaseHandlers


class ColorHandlers(BaseHandlers):
    @query
    def on_columns(self, query: str) -> protocol.ColumnList:
        state, colorings = self._exploration.state, self._exploration.colorings
        wanted = query.strip().casefold()
        own = [
            {"key": COMPUTED + key, "name": title, "group": "map"}
            for key, title in colorings.offered(state).items()
            if wanted in title.casefold()
        ]
        columns = [each for each in color_choices(state.table, wanted) if not colorings.computed_key(state, each[0])]
        listed = [
            {"key": self._key(key), "name": name, "group": group} for key, name, group in columns[:LISTED_COLUMNS]
        ]
        return {"columns": cast(list[protocol.Column], [*own, *listed]), "total": len(own) + len(columns)}

    @edit
    def on_color(self, key: str | None) -> None:
        color = None if key is None else self._name(key)
        if key == COMPUTED + CLUSTER_COLUMN:
            self._exploration.ask_for_clusters()
        self._exploration.set_color(color)

    @edit
    def on_color_by_group(self) -> None:
        self._exploration.set_color(GROUP_COLUMN)

    @edit
    def on_swatch(self, label: str, color: str) -> None:
        self._exploration.set_swatch(label, color)

    @edit
    def on_color_scale(self, categories: bool) -> None:
        self._exploration.set_color_scale(categories)

    @edit
    def on_cluster_names(self, always: bool) -> None:
        self._exploration.set_cluster_names(always)
