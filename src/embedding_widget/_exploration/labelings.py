"""Whatever sorts the rows into classes: a column, one value per row, the groups or the clusters."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._data.columns.kinds import Kind
from .._data.words import quoted
from .._numeric.arrays import Rows
from .._scene.scales import MAX_CATEGORIES
from ..errors import UserError
from .color import CLUSTER_COLUMN
from .colorings import Colorings
from .groups import GROUP_COLUMN
from .state import State


class Labeling(NamedTuple):
    codes: Rows  # Each row of the data has its place in `levels`, or -1.
    levels: pd.Index
    names: Sequence[str] | None = None  # Clusters have numbers as levels, and names besides.
    column: Hashable | None = None  # The labels are those of this column of the table.

    def labels(self, codes: Rows) -> Any:
        """The code -1 gives a gap."""
        if (codes >= 0).all():
            return self.levels.take(codes)
        return pd.Index(pd.array(self.levels).take(codes, allow_fill=True))


def labeling(state: State, colorings: Colorings, labels: Any, argument: str) -> Labeling:
    key = colorings.computed_key(state, labels)
    if key == CLUSTER_COLUMN:
        clusters = colorings.named_clusters(state)
        return Labeling(clusters.codes_of_every_row, pd.RangeIndex(len(clusters.names)), clusters.names)
    if key == GROUP_COLUMN:
        if not state.groups.names:
            raise UserError("There are no groups yet. Name a selection, or set groups.")
        return Labeling(state.groups.codes.astype(np.intp), pd.Index(state.groups.names))
    column = state.table.column_or_values(labels, argument)
    is_measure = column.kind is Kind.FLOAT and not (column.values.dropna() % 1 == 0).all()
    if is_measure or column.kind in (Kind.VECTOR, Kind.OTHER):
        raise UserError(f"{argument} needs one label per row, and {quoted(column.title)} holds other values.")
    codes, levels = pd.factorize(column.values, sort=column.kind is not Kind.TEXT)
    if len(levels) > MAX_CATEGORIES:
        raise UserError(
            f"{quoted(column.title)} has {len(levels):,} different values, and the limit is {MAX_CATEGORIES:,} labels."
        )
    name = column.name if state.table.has_column(labels) else None
    return Labeling(codes, pd.Index(levels.tolist(), tupleize_cols=False), column=name)
