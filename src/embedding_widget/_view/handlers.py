"""Answers what a view asks of the exploration, which docs/wire.md lists. No field is trusted to be well formed."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from .._analysis.explain import Difference, explain_for_panel
from .._exploration import answers
from .._exploration.arguments import toggled
from .._exploration.color import CLUSTER_COLUMN
from .._exploration.colorings import TITLES
from .._exploration.exploration import Exploration
from .._exploration.level import Level
from .._methods import checks
from .._scene.formatting import cell_text
from .._scene.scales import color_choices
from ..errors import UserError, refusing

LISTED_COLUMNS = 200
EXPLAINED_FEATURES = 8
LISTED_NEIGHBORS = 15
# Sets the keys of computed colourings apart from those of columns, one of which may have the same name.
COMPUTED = "computed:"
SUGGESTED = {"key": COMPUTED + "suggested", "name": "neighbours suggest", "numeric": False}


class Requests:
    """Each `on_<type>` method takes the fields of one type of message, and returns its result.

    What the user does in the view acts on the rows of the map, and on no others.
    """

    def __init__(self, exploration: Exploration) -> None:
        self._exploration = exploration
        # A column's name can be any hashable, so the view gets a key that stands for it.
        self._names: dict[str, Hashable] = {}
        self._suggested: dict[int, str] = {}  # for the doubtful rows that were last asked for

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
        self._exploration.back(checks.count("levels", levels))

    # Reading rows.

    def on_row(self, row: object) -> object:
        with refusing():
            return self._exploration.state.details.row(self._position(row))

    def on_preview(self) -> object:
        with refusing():
            return self._exploration.state.details.preview(np.flatnonzero(self._level.selected_on_map))

    def on_rows(self, sort: Any, descending: object, start: Any, count: Any) -> object:
        rows, descending = np.flatnonzero(self._level.selected_on_map), checks.flag("descending", descending)
        are_doubtful = 0 < len(rows) == len(self._suggested) and rows.tolist() == list(self._suggested)
        if are_doubtful and sort == SUGGESTED["key"]:
            rows, sort = rows[np.argsort(list(self._suggested.values()), kind="stable")], None
        with refusing():
            page = self._exploration.state.details.page(
                rows, sort=sort, descending=descending, start=start, count=count
            )
        if are_doubtful:
            page["columns"].insert(0, SUGGESTED)
            for row in page["rows"]:
                row["cells"].insert(0, self._suggested[row["row"]])
        return page

    def on_nearest(self, row: object) -> object:
        rows, distances = answers.nearest(self._level, self._position(row), LISTED_NEIGHBORS)
        with refusing():
            page = self._exploration.state.details.page(rows, sort=None, descending=False, start=0, count=len(rows))
        return page | {"distances": np.minimum(distances, np.finfo(float).max).tolist()}

    def on_lens(self, row: object) -> object:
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

    def on_explain(self, versus: object = None) -> object:
        state = self._exploration.state
        selected, rest = answers.sides(state, checks.optional(checks.text)("versus", versus))
        with refusing():
            found = explain_for_panel(state.table, selected, rest, EXPLAINED_FEATURES)
        return {"features": [self._difference(each) for each in found]}

    # The features.

    def on_features(self, query: object) -> object:
        wanted = checks.text("query", query).strip().casefold()
        choices = self._level.table.feature_choices(self._level.settings.standardize, self._level.scope.part)
        found = [choice for choice in choices if wanted in choice.title.casefold()]
        listed = [
            {"key": self._key(name), "name": title, "used": used, "share": share, "reason": reason, "alone": alone}
            for name, title, used, share, reason, alone in found[:LISTED_COLUMNS]
        ]
        return {"features": listed, "total": len(found), "chosen": self._level.table.arguments["features"] is not None}

    def on_use_feature(self, key: object, used: object) -> None:
        table = self._level.table
        self._exploration.change(features=toggled(table, self._name(key), checks.flag("used", used)))

    def on_default_features(self) -> None:
        self._exploration.change(features=None)

    def on_take_advice(self, key: object) -> None:
        """Advice that is no longer given has been taken already, as by the first of two clicks."""
        if (advice := self._exploration.state.advice()) and advice.key == key:
            self._exploration.change(**advice.changes)

    def on_dismiss_advice(self, key: object) -> None:
        self._exploration.dismiss_advice(checks.text("key", key))

    # Colour.

    def on_columns(self, query: object) -> object:
        state, colorings = self._exploration.state, self._exploration.colorings
        wanted = checks.text("query", query).strip().casefold()
        own = [
            {"key": COMPUTED + key, "name": title, "group": "map"}
            for key, title in colorings.offered(state).items()
            if wanted in title.casefold()
        ]
        columns = [each for each in color_choices(state.table, wanted) if not colorings.computed_key(state, each[0])]
        listed = [
            {"key": self._key(key), "name": name, "group": group} for key, name, group in columns[:LISTED_COLUMNS]
        ]
        return {"columns": [*own, *listed], "total": len(own) + len(columns)}

    def on_color(self, key: object) -> None:
        computed = {COMPUTED + name: name for name in TITLES}
        color = None if key is None else computed.get(checks.text("key", key)) or self._name(key)
        if key == COMPUTED + CLUSTER_COLUMN:
            self._exploration.ask_for_clusters()
        self._exploration.set_color(color)

    def on_swatch(self, label: object, color: object) -> None:
        self._exploration.set_swatch(checks.text("label", label), checks.text("color", color))

    # The selection and groups.

    def on_search(self, text: Any) -> object:
        level = self._level
        with refusing():
            found = level.table.search(checks.text("text", text))
        on_map = found[level.rows.mask[found]]
        if len(on_map):
            self._exploration.select(on_map)
        return {"count": len(on_map)} | ({"off_map": len(found) - len(on_map)} if len(found) > len(on_map) else {})

    def on_select_group(self, name: Any) -> None:
        self._exploration.select(self._level.rows.among(self._exploration.state.groups.rows(name)).positions)

    def on_name_selection(self, name: Any) -> None:
        self._exploration.edit_groups(lambda groups: groups.with_rows(name, self._level.selected_on_map))

    def on_select_doubtful(self) -> object:
        state = self._exploration.state
        self._suggested = answers.doubtful_rows(state.level, self._exploration.colorings.scale(state))
        if self._suggested:
            self._exploration.select(list(self._suggested))
        return {"count": len(self._suggested)}

    def on_keep_clusters(self, name: Any) -> object:
        """The clusters that the view shows: the one with this name, or all."""
        if (clusters := self._exploration.colorings.clusters.latest(self._exploration.state)) is None:
            raise UserError("The clusters are not known yet.")
        kept = clusters.as_groups() if name is None else clusters.as_groups().only(name)
        before = self._exploration.state.groups.names
        self._exploration.edit_groups(lambda groups: groups.with_groups(kept))
        return {"replaced": [each for each in before if each not in self._exploration.state.groups.names]}

    def on_clear_placed(self) -> None:
        self._exploration.mark(None)

    def on_rename_group(self, old: Any, new: Any, merge: object = False) -> None:
        self._exploration.rename_group(old, new, merge=checks.flag("merge", merge))

    def on_remove_group(self, name: Any) -> None:
        self._exploration.edit_groups(lambda groups: groups.without(name))

    def on_undo(self) -> None:
        self._exploration.undo()

    def on_redo(self) -> None:
        self._exploration.redo()

    @property
    def _level(self) -> Level:
        return self._exploration.state.level

    def _difference(self, difference: Difference) -> dict[str, Any]:
        described = {
            "key": self._key(difference.feature),
            "name": difference.title,
            "kind": difference.kind,
            "auc": float(difference.auc),
        }
        if difference.selected_histogram is None or difference.rest_histogram is None:
            shares = [float(difference.mean_selected), float(difference.mean_rest)]
            return described | {"value": cell_text(difference.value), "shares": shares}
        histograms = {"selected": difference.selected_histogram.tolist(), "rest": difference.rest_histogram.tolist()}
        return described | histograms | {"shares": difference.expressed and list(map(float, difference.expressed))}

    def _key(self, name: Hashable) -> str:
        self._names[repr(name)] = name
        return repr(name)

    def _name(self, key: object) -> Hashable:
        if checks.text("key", key) not in self._names:
            raise UserError(f"There is no column {key}.")
        return self._names[str(key)]

    def _position(self, row: object) -> int:
        return checks.count("row", row, 0, self._level.table.n_rows - 1)
