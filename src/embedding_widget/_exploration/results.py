"""The map and its labels, as the tables that users get."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .._analysis.sweep import sweep
from .._data.write import write_map
from .analyses import Clusters
from .arguments import VARIED, listed_values, varied_settings
from .color import CLUSTER_COLUMN
from .colorings import Colorings
from .groups import GROUP_COLUMN
from .level import Level
from .map_columns import cluster_columns, group_column
from .state import State


def labelled_table(state: State, colorings: Colorings) -> Any:
    level, groups = state.level, state.groups
    embedding = level.embedding()
    columns = {"map_x": embedding[:, 0], "map_y": embedding[:, 1], "map_selected": level.selection.copy()}
    if clusters := _asked_clusters(state, colorings):
        columns |= cluster_columns(clusters)
    # A column that came in as the groups must not outlive them.
    if groups.names or state.groups_came_in:
        columns[GROUP_COLUMN] = group_column(groups)
    for name in state.corrections.labels:
        column = state.table.column(name)
        columns[f"{column.title}_corrected"] = column.values.array
    return state.table.with_columns(columns)


def write_annotations(adata: Any, key: str, state: State, colorings: Colorings) -> None:
    def colors(name: str) -> list[str]:
        return list(colorings.scale(colorings.colored(state, name), exact=True).palette)

    labelings = {}
    if clusters := _asked_clusters(state, colorings):
        numbers = pd.Categorical.from_codes(clusters.codes_of_every_row, np.arange(len(clusters.names)))
        labelings["cluster"] = numbers, colors(CLUSTER_COLUMN)
        labelings["cluster_name"] = numbers.rename_categories(clusters.names), colors(CLUSTER_COLUMN)
    if state.groups.names:
        labelings["group"] = group_column(state.groups), colors(GROUP_COLUMN)
    write_map(adata, state.table, key, state.level.embedding(), labelings)


def _asked_clusters(state: State, colorings: Colorings) -> Clusters | None:
    return colorings.named_clusters(state) if state.clusters_asked and state.level.scope.measured else None


def loss_history(level: Level) -> pd.DataFrame:
    points = level.run.current().trace.points
    return pd.DataFrame(points, columns=["iteration", "loss"]).astype({"iteration": np.int64, "loss": float})


def swept(level: Level, one_parameter: dict[str, Iterable[Any]]) -> pd.DataFrame:
    name, values = listed_values("sweep", one_parameter)
    trials = [(getattr(each, VARIED[name]), each) for each in varied_settings("sweep", level, name, values)]
    rows, dataset = level.scope.require_features()
    results = sweep(dataset, name, trials)
    return pd.DataFrame([{**row, "embedding": rows.for_every_row(row["embedding"])} for row in results])
