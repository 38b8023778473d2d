"""Requests that read rows: their cells, pictures and neighbours, and what sets them apart."""

from typing import cast

import numpy as np

from ..._analysis.explain import Difference, explain_for_panel
from ..._exploration import answers
from ..._methods import checks
from ..._scene.formatting import cell_text
from ..._scene.style import PICTURE_SIDE
from .. import protocol
from ..messages import query
from .base import BaseHandlers

EXPLAINED_FEATURES = 8
LISTED_NEIGHBORS = 15
MOST_PICTURES = 64


class RowHandlers(BaseHandlers):
    @query
    def on_row(self, row: int) -> protocol.RowDetails:
        return cast(protocol.RowDetails, self._exploration.state.details.row(self._position(row)))

    @query
    def on_preview(self) -> protocol.Preview:
        state = self._exploration.state
        return cast(protocol.Preview, state.details.preview(np.flatnonzero(state.level.selected_on_map)))

    @query
    def on_rows(self, sort: str | None, descending: bool, start: int, count: int) -> protocol.RowPage:
        """Return a page of the selection."""
        state = self._exploration.state
        rows = np.flatnonzero(state.level.selected_on_map)
        if self._listing is not None and self._listing.holds(rows):
            return self._listing.page(state, sort=sort, descending=descending, start=start, count=count)
        page = state.details.page(rows, sort=sort, descending=descending, start=start, count=count)
        return cast(protocol.RowPage, page)

    @query
    def on_pictures(self, rows: list[int]) -> list[str | None]:
        """Return small pictures for the map. They have twice its pixels, for sharp screens."""
        checks.count("The number of pictures", len(rows), 1, MOST_PICTURES)
        positions = np.array([self._position(row) for row in rows])
        return list(self._exploration.state.details.images(positions, side=2 * PICTURE_SIDE))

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
        selected, rest = answers.sides(state, self._exploration.colorings, versus)
        found = explain_for_panel(state.table, selected, rest, EXPLAINED_FEATURES, versus=versus is not None)
        return {"features": [self._difference(each) for each in found]}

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
