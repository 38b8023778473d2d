"""What a view can ask of the exploration. It acts on the rows of the map, and on no others."""

from base64 import b64decode
from collections.abc import Callable, Hashable
from typing import cast

import numpy as np

from .._analysis.explain import Difference, explain_for_panel
from .._data.checklist import batch_choices, checklist, toggled
from .._data.words import title_of
from .._exploration import answers
from .._exploration.color import CLUSTER_COLUMN
from .._exploration.colorings import TITLES
from .._exploration.exploration import Combine, Exploration
from .._exploration.groups import GROUP_COLUMN, Groups
from .._exploration.level import Level
from .._exploration.state import Camera
from .._methods import checks
from .._numeric.arrays import Mask
from .._scene.formatting import cell_text
from .._scene.frames import unpack_mask
from .._scene.scales import color_choices
from ..errors import UserError
from . import protocol
from .messages import action, edit, query

LISTED_COLUMNS = 200
EXPLAINED_FEATURES = 8
LISTED_NEIGHBORS = 15
# This sets the keys of computed colourings apart from those of columns, one of which may have the same name.
COMPUTED = "computed:"
SUGGESTED: protocol.TableColumn = {"key": COMPUTED + "suggested", "name": "neighbours suggest", "numeric": False}


class Handlers:
    def __init__(self, exploration: Exploration) -> None:
        self._exploration = exploration
        # A column's name can be any hashable, so the view gets a key that stands for it.
        self._names: dict[str, Hashable] = {}
        # These are the labels suggested for the doubtful rows that were last selected.
        self._suggested: dict[int, str] = {}

    # The run.

    @action
    def on_pause(self) -> None:
        self._exploration.pause()

    @action
    def on_resume(self) -> None:
        self._exploration.play(True)

    @action
    def on_step(self) -> None:
        self._exploration.step(1, block=False)

    @action
    def on_restart(self) -> None:
        self._exploration.restart()

    @edit
    def on_drill_down(self) -> None:
        self._exploration.drill_down()

    @edit
    def on_back(self, levels: int) -> None:
        self._exploration.back(levels)

    @action
    def on_camera(self, camera: protocol.SavedCamera | None) -> None:
        if camera and not (
            np.isfinite([float(camera[name]) for name in ("x", "y", "zoom")]).all() and camera["zoom"] > 0
        ):
            raise UserError("A camera needs a finite place and a zoom above 0.")
        self._exploration.set_camera(None if camera is None else Camera(**camera))

    # Reading rows.

    @query
    def on_row(self, row: int) -> protocol.RowDetails:
        return cast(protocol.RowDetails, self._exploration.state.details.row(self._position(row)))

    @query
    def on_preview(self) -> protocol.Preview:
        state = self._exploration.state
        return cast(protocol.Preview, state.details.preview(np.flatnonzero(state.level.selected_on_map)))

    @query
    def on_rows(self, sort: str | None, descending: bool, start: int, count: int) -> protocol.RowPage:
        """Return a page of the selection. While that is the doubtful rows, it leads with their suggested labels."""
        rows = np.flatnonzero(self._level.selected_on_map)
        are_doubtful = 0 < len(rows) == len(self._suggested) and rows.tolist() == list(self._suggested)
        if are_doubtful and sort == SUGGESTED["key"]:
            rows, sort = rows[np.argsort(list(self._suggested.values()), kind="stable")], None
        page = self._exploration.state.details.page(rows, sort=sort, descending=descending, start=start, count=count)
        if are_doubtful:
            page["columns"].insert(0, SUGGESTED)
            for row in page["rows"]:
                row["cells"].insert(0, self._suggested[row["row"]])
        return cast(protocol.RowPage, page)

    @query
    def on_nearest(self, row: int) -> protocol.Nearest:
        rows, distances = answers.nearest(self._level, self._position(row), LISTED_NEIGHBORS)
        page = self._exploration.state.details.page(rows, sort=None, descending=False, start=0, count=len(rows))
        return cast(protocol.Nearest, page | {"distances": np.minimum(distances, np.finfo(float).max).tolist()})

    @query
    def on_lens(self, row: int) -> protocol.Neighborhood:
        level = self._level
        found = answers.neighborhood(level, self._position(row))
        return {
            "rows": found.rows.tolist(),
            "weights": found.weights.tolist(),
            "sigma": min(found.sigma, np.finfo(float).max.item()),
            "rho": found.rho,
            "symbol": found.symbol,
            "ranks": level.method.most_neighbors(level.measured.dataset),
        }

    @query
    def on_explain(self, versus: str | None = None) -> protocol.Explanation:
        state = self._exploration.state
        selected, rest = answers.sides(state, versus)
        found = explain_for_panel(state.table, selected, rest, EXPLAINED_FEATURES)
        return {"features": [self._difference(each) for each in found]}

    # The features.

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

    # Colour.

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
        computed = {COMPUTED + name: name for name in TITLES}
        color = None if key is None else computed.get(key) or self._name(key)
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

    # The selection. All that is selected under one `gesture` is one step of Undo.

    @edit
    def on_select(self, base64: str, how: Combine, gesture: str | None = None) -> None:
        """The rows are combined with the kernel's selection, which may be newer than the view's."""
        picked = _mask_from(base64, self._level.table.n_rows)
        on_map = picked & self._level.rows.mask
        if picked.any() and not on_map.any():
            raise UserError("None of these rows is on the main map now, so the selection stays as it was.")
        self._exploration.select(on_map, how, gesture)

    @edit
    def on_cancel_gesture(self, gesture: str) -> None:
        self._exploration.cancel_gesture(gesture)

    @edit
    def on_search(self, text: str, gesture: str | None = None) -> protocol.Found:
        """Select the matches. If there are none, take back what the start of the same text had selected."""
        level = self._level
        found = level.table.search(text)
        on_map = found[level.rows.mask[found]]
        if len(on_map):
            self._exploration.select(on_map, gesture=gesture)
        elif gesture is not None:
            self._exploration.cancel_gesture(gesture)
        off_map = len(found) - len(on_map)
        return {"count": len(on_map), "off_map": off_map} if off_map else {"count": len(on_map)}

    @edit
    def on_select_group(self, name: str) -> None:
        self._exploration.select(self._level.rows.among(self._exploration.state.groups.rows(name)).positions)

    @edit
    def on_select_doubtful(self) -> protocol.Found:
        # The labels are read again, as `audit` reads them, since the user may have corrected some in their table.
        self._exploration.set_color(self._exploration.state.color)
        state = self._exploration.state
        self._suggested = answers.doubtful_rows(state.level, self._exploration.colorings.scale(state))
        if self._suggested:
            self._exploration.select(list(self._suggested))
        return {"count": len(self._suggested)}

    @edit
    def on_undo(self) -> None:
        self._exploration.undo()

    @edit
    def on_redo(self) -> None:
        self._exploration.redo()

    # Groups and new rows.

    @edit
    def on_name_selection(self, name: str, row: int | None = None) -> list[protocol.GroupLoss]:
        """Name the selection, or else the one row that the view has open."""
        level = self._level
        rows = level.selected_on_map if row is None else np.arange(level.table.n_rows) == self._position(row)
        return self._regroup(lambda groups: groups.with_rows(name, rows))

    @edit
    def on_keep_clusters(self, name: str | None) -> list[protocol.GroupLoss]:
        """Make a group of the cluster with this name. Without a name, keep them all and colour the map by them."""
        if (clusters := self._exploration.colorings.clusters.latest(self._exploration.state)) is None:
            raise UserError("The clusters are not known yet.")
        kept = clusters.as_groups() if name is None else clusters.as_groups().only(name)
        losses = self._regroup(lambda groups: groups.with_groups(kept))
        if name is None:
            self._exploration.set_color(GROUP_COLUMN)
        return losses

    @edit
    def on_rename_group(self, old: str, new: str, merge: bool = False) -> None:
        self._exploration.rename_group(old, new, merge=merge)

    @edit
    def on_remove_group(self, name: str) -> None:
        self._exploration.edit_groups(lambda groups: groups.without(name))

    @edit
    def on_clear_placed(self) -> None:
        self._exploration.mark(None)

    @property
    def _level(self) -> Level:
        return self._exploration.state.level

    def _regroup(self, change: Callable[[Groups], Groups]) -> list[protocol.GroupLoss]:
        """Edit the groups, and list those that are smaller for it."""
        old = self._exploration.state.groups
        self._exploration.edit_groups(change)
        new = self._exploration.state.groups
        sizes = dict(zip(new.names, new.counts, strict=True))
        return [
            {"name": name, "before": before, "after": after}
            for name, before in zip(old.names, old.counts, strict=True)
            if (after := sizes.get(name, 0)) < before
        ]

    def _difference(self, difference: Difference) -> protocol.Difference:
        described = {
            "key": self._key(difference.feature),
            "name": difference.title,
            "kind": difference.kind,
            "auc": float(difference.auc),
        }
        if difference.selected_histogram is None or difference.rest_histogram is None:
            shares = [float(difference.mean_selected), float(difference.mean_rest)]
            described |= {"value": cell_text(difference.value), "shares": shares}
        else:
            described |= {
                "selected": difference.selected_histogram.tolist(),
                "rest": difference.rest_histogram.tolist(),
            }
            described["shares"] = difference.expressed and list(map(float, difference.expressed))
        return cast(protocol.Difference, described)

    def _key(self, name: Hashable) -> str:
        self._names[repr(name)] = name
        return repr(name)

    def _name(self, key: str) -> Hashable:
        if key not in self._names:
            raise UserError(f"There is no column {key}.")
        return self._names[key]

    def _position(self, row: int) -> int:
        return checks.count("row", row, 0, self._level.table.n_rows - 1)


def _mask_from(base64: str, n_rows: int) -> Mask:
    """JSON has no bytes, and not every host passes a message's buffers on."""
    try:
        return unpack_mask(b64decode(base64), n_rows)
    except ValueError as error:
        raise UserError(f"The view sent a malformed selection: {error}") from None
