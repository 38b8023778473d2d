"""Requests that name rows, or take marks off the map."""

from collections.abc import Callable

import numpy as np

from ..._exploration.analyses import Clusters
from ..._exploration.groups import GROUP_COLUMN, Groups
from ...errors import UserError
from .. import protocol
from ..messages import edit
from .base import BaseHandlers


class GroupHandlers(BaseHandlers):
    @edit
    def on_name_selection(self, name: str, row: int | None = None) -> list[protocol.GroupLoss]:
        """Name the selection, or else the one row that the view has open."""
        level = self._level
        rows = level.selected_on_map if row is None else np.arange(level.table.n_rows) == self._position(row)
        return self._regroup(lambda groups: groups.with_rows(name, rows))

    @edit
    def on_keep_clusters(self, name: str | None) -> list[protocol.GroupLoss]:
        """Make a group of the cluster with this name. Without a name, keep them all and colour the map by them."""
        clusters = self._shown_clusters()
        kept = clusters.as_groups() if name is None else clusters.as_groups().only(name)
        losses = self._regroup(lambda groups: groups.with_groups(kept))
        if name is None:
            self._exploration.set_color(GROUP_COLUMN)
        return losses

    @edit
    def on_name_cluster(self, old: str, new: str, broad: bool) -> list[protocol.GroupLoss]:
        """Keep a cluster, or all those of a broad one, as a group under a new name."""
        clusters, before = self._shown_clusters(), self._exploration.state.groups
        names = [clusters.broad.names[at] for at in clusters.broad.of_cluster] if broad else clusters.names
        if old not in names:
            raise UserError(f"The clusters have changed, and none is named {old!r} now.")
        self._exploration.name_clusters(clusters, {at: new for at, name in enumerate(names) if name == old})
        return [loss for loss in self._losses(before) if loss["name"] != old]

    @edit
    def on_rename_group(self, old: str, new: str, merge: bool = False) -> None:
        self._exploration.rename_group(old, new, merge=merge)

    @edit
    def on_remove_group(self, name: str) -> None:
        self._exploration.edit_groups(lambda groups: groups.without(name))

    @edit
    def on_clear_placed(self) -> None:
        self._exploration.mark(None)

    def _shown_clusters(self) -> Clusters:
        if (clusters := self._exploration.colorings.shown_clusters(self._exploration.state)) is None:
            raise UserError("The clusters are not known yet.")
        return clusters

    def _regroup(self, change: Callable[[Groups], Groups]) -> list[protocol.GroupLoss]:
        old = self._exploration.state.groups
        self._exploration.edit_groups(change)
        return self._losses(old)

    def _losses(self, old: Groups) -> list[protocol.GroupLoss]:
        """List the groups that are smaller than they were."""
        new = self._exploration.state.groups
        sizes = dict(zip(new.names, new.counts, strict=True))
        return [
            {"name": name, "before": before, "after": after}
            for name, before in zip(old.names, old.counts, strict=True)
            if (after := sizes.get(name, 0)) < before
        ]
