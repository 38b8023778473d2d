"""The clusters and groups as columns, which `to_frame()` adds and conditions can name."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._data.columns.kinds import Column, kind_of
from .._data.search import find_rows
from .._numeric.arrays import Rows
from .analyses import Clusters
from .color import CLUSTER_COLUMN
from .colorings import Colorings
from .groups import GROUP_COLUMN, Groups
from .state import State

NAME_COLUMN, PARENT_COLUMN = "map_cluster_name", "map_parent"


def cluster_columns(clusters: Clusters) -> dict[str, Any]:
    codes, broad = clusters.codes_of_every_row, clusters.broad
    return {
        CLUSTER_COLUMN: pd.arrays.IntegerArray(codes.astype(np.int64), codes < 0),
        NAME_COLUMN: pd.Categorical.from_codes(codes, clusters.names),
        PARENT_COLUMN: pd.Categorical.from_codes(np.append(broad.of_cluster, -1)[codes], broad.names),
    }


def group_column(groups: Groups) -> Any:
    return pd.Categorical.from_codes(groups.codes, groups.names)


def map_columns(state: State, colorings: Colorings) -> dict[Hashable, Callable[[], Column]]:
    """Each is worked out only if it is named."""

    def column(name: str) -> Column:
        is_groups = name == GROUP_COLUMN
        values = pd.Series(
            group_column(state.groups) if is_groups else cluster_columns(colorings.named_clusters(state))[name]
        )
        return Column(name, name, values, kind_of(values))

    has_clusters = state.level.scope.measured is not None and colorings.computed_key(state, CLUSTER_COLUMN)
    names = [CLUSTER_COLUMN, NAME_COLUMN, PARENT_COLUMN] if has_clusters else []
    return {name: partial(column, name) for name in names + [GROUP_COLUMN] * bool(state.groups.names)}


def rows_of(state: State, colorings: Colorings, rows: object) -> Rows:
    """Read anything that `selection` takes."""
    if isinstance(rows, str):
        return find_rows(state.table, rows, map_columns(state, colorings))
    return state.table.positions(rows)
