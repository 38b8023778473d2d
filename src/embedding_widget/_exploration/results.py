"""Questions about a state, answered as the tables that users get."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from .._analysis.explain import Difference, explain
from .._analysis.sweep import sweep
from .._methods.checks import Choice, refusing
from .._methods.registry import LIVE_RULES, Neighborhood
from .groups import GROUP_COLUMN
from .level import Level
from .state import State


def labelled_table(state: State) -> Any:
    level, groups = state.level, state.groups
    embedding = level.embedding()
    columns = {"map_x": embedding[:, 0], "map_y": embedding[:, 1], "map_selected": level.selection.copy()}
    # A column that came in as the groups must not outlive them.
    if groups.names or state.groups_came_in:
        columns[GROUP_COLUMN] = pd.Categorical.from_codes(groups.codes, groups.names)
    return state.table.with_columns(columns)


def loss_history(level: Level) -> pd.DataFrame:
    points = level.run.current().trace.points
    return pd.DataFrame(points, columns=["iteration", "loss"]).astype({"iteration": int, "loss": float})


def neighborhood(level: Level, position: int) -> Neighborhood:
    """With `rows` as positions in the data."""
    found = level.method.neighborhood(level.dataset, level.rows.number_of(position), level.settings)
    return found._replace(rows=level.rows.positions[found.rows])


def neighbors(level: Level, position: int) -> pd.DataFrame:
    found = neighborhood(level, position)
    frame = pd.DataFrame({"position": found.rows, "distance": found.distances, "weight": found.weights})
    frame.attrs = {"sigma": float(found.sigma)} | ({} if found.rho is None else {"rho": float(found.rho)})
    return frame


def differences(level: Level, top: int) -> list[Difference]:
    selected, rest = level.split("to explain")
    with refusing():
        return explain(level.table, selected, rest, top)


def explanation(level: Level, top: int) -> pd.DataFrame:
    columns = ["feature", "auc", "mean_selected", "mean_rest"]
    found = differences(level, top)
    on_map = int(level.selected_on_map.sum())
    if off_map := int(level.selection.sum()) - on_map:
        warnings.warn(
            f"The selection has {on_map:,} on the map, {off_map:,} off it (dropped, or outside the drill-down). "
            "Only the rows on the map are explained.",
            stacklevel=3,
        )
    return pd.DataFrame([[getattr(difference, name) for name in columns] for difference in found], columns=columns)


def swept(level: Level, one_parameter: dict[str, Iterable[Any]]) -> pd.DataFrame:
    if len(one_parameter) != 1:
        raise TypeError("sweep() takes one parameter with its values, as in sweep(perplexity=[5, 30, 100]).")
    [(name, values)], settings = one_parameter.items(), level.settings
    Choice(("method", *settings.live_values()))(f"With method={settings.method!r}, the parameter to sweep", name)
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"sweep() takes a list of values, as in sweep({name}=[{values!r}]).")
    checked = [LIVE_RULES[name](name, value) for value in values]
    for value in checked:
        replace(level, settings=replace(settings, **{name: value})).check()
    results = sweep(level.dataset, settings, name, checked)
    return pd.DataFrame([{**row, "embedding": level.rows.for_every_row(row["embedding"])} for row in results])
