"""Rows that were found in an order of their own, such as the most doubtful first, as the table of rows lists them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from ..._exploration.state import State
from ..._numeric.arrays import Rows
from ..._scene.formatting import cell_text
from .. import protocol

_KEY = "computed:listing"


@dataclass(frozen=True, eq=False)
class Listing:
    rows: Rows
    order: str  # This says what comes first.
    heading: str = ""  # The table leads with a column of this name, which has one of `cells` for each row.
    cells: Sequence[str] = ()

    def holds(self, selected: Rows) -> bool:
        """It lists the selection for as long as that has no other rows."""
        return np.array_equal(selected, np.sort(self.rows))

    def page(self, state: State, *, sort: str | None, descending: bool, start: int, count: int) -> protocol.RowPage:
        rows = self.rows[np.argsort(self.cells, kind="stable")] if sort == _KEY else self.rows
        by_column = None if sort == _KEY else sort
        page = cast(
            protocol.RowPage, state.details.page(rows, sort=by_column, descending=descending, start=start, count=count)
        )
        if self.heading:
            self._extend(state, page, pd.Index(self.rows).get_indexer([line["row"] for line in page["rows"]]).tolist())
        return page | {"order": self.order} if sort is None and not descending else page

    def _extend(self, state: State, page: protocol.RowPage, places: list[int]) -> None:
        page["columns"].insert(0, {"key": _KEY, "name": self.heading, "numeric": False})
        for line, place in zip(page["rows"], places, strict=True):
            line["cells"].insert(0, self.cells[place])


@dataclass(frozen=True, eq=False)
class LabelReview(Listing):
    """Doubtful labels of a column, which can be corrected. A row stays listed once it is decided."""

    column: Hashable = None
    labels: Sequence[str] = ()  # These are all the column's labels.
    old: Sequence[str] = ()

    def undecided(self, state: State) -> dict[int, str]:
        """Return the suggestion for each row that the user has yet to look at."""
        decided = state.corrections.labels.get(self.column, {})
        return {row: label for row, label in zip(self.rows.tolist(), self.cells, strict=True) if row not in decided}

    def _extend(self, state: State, page: protocol.RowPage, places: list[int]) -> None:
        decided, title = state.corrections.labels.get(self.column, {}), self.heading
        mapped = set(map(ascii, state.table.encoded_columns))
        texts = [at for at, column in enumerate(page["columns"]) if column["key"] in mapped]
        others = texts + [
            at for at, column in enumerate(page["columns"]) if column["name"] != title and at not in texts
        ]
        left = len(self.undecided(state))
        page["reviewing"] = {"column": title, "labels": list(self.labels), "leading": len(texts), "undecided": left}
        page["columns"] = [page["columns"][at] for at in others]
        for line, place in zip(page["rows"], places, strict=True):
            now = cell_text(decided[line["row"]]) if line["row"] in decided else None
            line["review"] = {"old": self.old[place], "suggested": self.cells[place], "decided": now}
            line["cells"] = [line["cells"][at] for at in others]
