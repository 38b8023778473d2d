"""What the data says of rows, clusters and labels, as the tables that users get."""

import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from .._analysis.audit import Audit, audit
from .._analysis.explain import KINDS, Difference, explain, explain_each
from .._analysis.near_duplicates import near_duplicates_of
from .._analysis.placing import Placed
from .._data.columns.dates import from_days
from .._data.columns.kinds import Kind
from .._data.words import counted
from .._methods.checks import Choice, optional
from .._methods.registry import Neighborhood
from .._numeric.arrays import Doubles, Rows
from ..errors import UserError
from .analyses import Clusters
from .colorings import Colorings
from .labelings import Labeling, labeling
from .level import Level
from .map_columns import rows_of
from .runtime.background import finish_in_background
from .state import State


def neighborhood(level: Level, position: int) -> Neighborhood:
    """Return a row's weighted neighbours, as positions in the data."""
    rows, dataset = level.measured
    found = level.method.neighborhood(dataset, rows.number_of(position), level.settings)
    return found._replace(rows=rows.positions[found.rows])


def neighbors(level: Level, position: int) -> pd.DataFrame:
    found = neighborhood(level, position)
    frame = pd.DataFrame({"position": found.rows, "distance": found.distances, "weight": found.weights})
    frame.attrs = {"sigma": float(found.sigma)} | ({} if found.rho is None else {"rho": float(found.rho)})
    return frame


def nearest(level: Level, position: int, count: int) -> tuple[Rows, Doubles]:
    """Return the positions of a row's nearest rows and their distances, under any method."""
    rows, dataset = level.measured
    space = dataset.space(level.settings)
    found, distances = space.nearest_to(rows.number_of(position), min(count, len(rows) - 1))
    return rows.positions[found], distances


def sides(state: State, colorings: Colorings, versus: object) -> tuple[Rows, Rows]:
    """Return the selected rows on the map, and those that they are compared with."""
    selected, rest = state.level.split("to explain")
    if versus is None:
        return selected, rest
    # A text without a sign is a group's name, so that a slip in one is not taken for a search.
    is_name = isinstance(versus, str) and (versus in state.groups.names or not set(versus) & set("=<>"))
    others = state.groups.rows(str(versus)) if is_name else rows_of(state, colorings, versus)
    if not len(rest := np.intersect1d(rest, others, assume_unique=True)):
        raise UserError("There is nothing to compare with: the other rows are all selected too, or off the map.")
    return selected, rest


def explanation(
    state: State, colorings: Colorings, top: int, kind: str | None, versus: object, by: object
) -> pd.DataFrame:
    kind, level = optional(Choice(KINDS))("kind", kind), state.level
    if by is None:
        selected, rest = sides(state, colorings, versus)
        if off_map := int(level.selection.sum()) - len(selected):
            warnings.warn(
                f"The selection has {len(selected):,} on the map, {off_map:,} off it (dropped, or outside the "
                "drill-down). Only the rows on the map are explained.",
                stacklevel=3,
            )
        return _table_of(state, explain(state.table, selected, rest, top, kind, versus=versus is not None), kind)
    if versus is not None:
        raise UserError("by compares each group with all other rows, so it cannot go with versus. Pass one of them.")
    classes, rows = labeling(state, colorings, by, "by"), level.rows.positions
    each = explain_each(state.table, rows, classes.codes[rows], top, kind, [by] if state.table.has_column(by) else [])
    table = _table_of(state, [difference for found in each for difference in found], kind)
    codes = np.repeat(np.arange(len(each)), list(map(len, each)))
    table.insert(0, "group", classes.labels(codes))
    if classes.names is not None:
        table.insert(1, "group_name", [classes.names[code] for code in codes.tolist()])
    return table


def _table_of(state: State, differences: list[Difference], kind: str | None) -> pd.DataFrame:
    numbers = list(dict.fromkeys(each.feature for each in differences if each.kind == "features"))
    named = filter(state.table.has_column, numbers)
    dates = {column.name for column in state.table.columns(list(named), slice(0, 1)) if column.kind is Kind.DATE}
    has_values = kind in ("categories", "words") or any(each.kind != "features" for each in differences)
    columns = ["feature", *["value"] * has_values, "auc", "mean_selected", "mean_rest"]
    shown = [
        each._replace(mean_selected=from_days(each.mean_selected), mean_rest=from_days(each.mean_rest))
        if each.feature in dates
        else each
        for each in differences
    ]
    table = pd.DataFrame([[getattr(each, name) for name in columns] for each in shown], columns=columns)
    if kind in (None, "features") and state.table.genes is not None:
        shares = np.array([each.expressed or (np.nan, np.nan) for each in shown]).reshape(-1, 2)
        table["share_selected"], table["share_rest"] = shares.T
        table["log2_fold_change"] = [each.log2_fold_change for each in shown]
    return table


def cluster_table(clusters: Clusters) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "cluster": np.arange(len(clusters.names)),
            "name": clusters.names,
            "size": np.bincount(clusters.codes),
            "separation": clusters.separation,
            "separate": clusters.separate,
            "parent": [clusters.broad.names[at] for at in clusters.broad.of_cluster],
            "example": clusters.examples,
        }
    )


def audit_table(state: State, colorings: Colorings, column: object) -> pd.DataFrame:
    classes = labeling(state, colorings, column, "audit")
    rows, found = audited(state, classes.codes, classes.column)
    order = found.order
    return pd.DataFrame(
        {
            "position": rows[order],
            "label": classes.labels(classes.codes[rows[order]]),
            "suggested": classes.labels(found.suggested[order]),
            "disagreement": found.disagreement[order],
            "doubtful": found.doubtful[order],
            "confidence": found.confidence[order],
        },
        index=state.table.frame.index[rows[order]],
    )


def audited(state: State, codes: Rows, column: Hashable | None) -> tuple[Rows, Audit]:
    """Return the positions of the audited rows too. A label that the user has decided on is not doubtful."""
    rows, dataset = state.level.scope.require_features()
    found = finish_in_background(audit(dataset, state.level.settings, codes[rows.positions]))
    doubtful = found.doubtful & ~np.isin(rows.positions, state.corrections.reviewed(column))
    order = found.order[np.argsort(~doubtful[found.order], kind="stable")]
    return rows.positions, found._replace(doubtful=doubtful, order=order)


def near_duplicate_table(level: Level, within: object) -> pd.DataFrame:
    rows, dataset = level.scope.require_features()
    pairs = finish_in_background(near_duplicates_of(level.table, rows.positions, dataset, level.settings, within))
    if not pairs.is_complete:
        warnings.warn("Some rows have very many others within reach, and only the nearest are listed.", stacklevel=3)
    return pd.DataFrame({"position": pairs.rows, "other": pairs.others, "distance": pairs.distances})


def placed_table(placed: Placed, labels: Any, clusters: Clusters, classes: Labeling | None) -> pd.DataFrame:
    lost = placed.nearest < 0
    if lost.any():
        rows = counted(int(lost.sum()), "new row")
        warnings.warn(f"{rows} had no neighbour among the mapped rows, and so no place on the map.", stacklevel=3)
    columns = {
        "map_x": placed.positions[:, 0],
        "map_y": placed.positions[:, 1],
        "nearest": np.where(lost, np.nan, placed.nearest) if lost.any() else placed.nearest,
        "distance": placed.distance,
        "novelty": placed.novelty,
    }
    codes, _ = placed.vote(clusters.codes_of_every_row)
    columns["cluster"] = pd.arrays.IntegerArray(codes.astype(np.int64), codes < 0)
    columns["cluster_name"] = np.array([*clusters.names, None], object)[codes]
    if classes is not None:
        codes, confidence = placed.vote(classes.codes)
        columns |= {"label": classes.labels(codes).array, "confidence": confidence}
    return pd.DataFrame(columns, index=labels)
