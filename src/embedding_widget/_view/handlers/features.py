"""Requests of the Data popover."""

from collections.abc import Hashable
from typing import cast

from ..._data.checklist import batch_choices, checklist, toggled
from ..._data.words import title_of
from .. import protocol
from ..messages import edit, query
from .base import LISTED_COLUMNS, BaseHandlers


class FeatureHandlers(BaseHandlers):
    @query
    def on_features(self, query: str) -> protocol.FeatureList:
        level, wanted = self._level, query.strip().casefold()
        choices = checklist(level.table, level.prepared_rows, level.settings.standardize)
        found = [choice for choice in choices if wanted in choice.title.casefold()]
        listed: list[protocol.FeatureChoice] = [
            {
                "key": self._key(name),
                "name": title,
                "used": used,
                "share": share,
                "reason": reason,
                "note": note,
                "alone": alone,
            }
            for name, title, used, share, reason, note, alone in found[:LISTED_COLUMNS]
        ]
        return {"features": listed, "total": len(found), "chosen": level.table.arguments["features"] is not None}

    @edit
    def on_use_feature(self, key: str, used: bool) -> None:
        self._exploration.change(features=toggled(self._level.table, self._name(key), used))

    @edit
    def on_leave_out_color(self) -> None:
        """Untick the feature that colours the map, or the one that names the same classes."""
        state = self._exploration.state
        if state.coloring.source.is_feature:
            twin = state.table.twin_of(state.color)
            self._exploration.change(features=toggled(state.table, state.color if twin is None else twin, False))

    @query
    def on_batches(self) -> list[protocol.BatchChoice]:
        """List the columns that could be a batch. Several that Python has chosen together are one entry."""
        table = self._level.table
        chosen = list(table.pipeline.batches.names) if table.pipeline and table.pipeline.batches else []
        names = [(name,) for name in batch_choices(table)]
        return [
            {"key": self._key(each), "name": " and ".join(map(title_of, each)), "used": list(each) == chosen}
            for each in dict.fromkeys([*names, *filter(None, [tuple(chosen)])])
        ]

    @edit
    def on_batch(self, key: str | None) -> None:
        names = () if key is None else cast(tuple[Hashable, ...], self._name(key))
        self._exploration.change(batch=list(names) if len(names) > 1 else next(iter(names), None))

    @edit
    def on_default_features(self) -> None:
        self._exploration.change(features=None)
