"""Which centres a row has to meet, once one centre near it is known. Of many centres, that is a small share."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._numeric.arrays import Floats, Indices
from ..._numeric.jit.tiles import PANEL
from ..._numeric.work import Work
from .scan import Route, Scanner, Searched, nearest, visits_of


@dataclass(frozen=True)
class Vicinities:
    """A line of the nearest centres for each anchor, or one line of all the centres for every anchor."""

    centres: Searched
    lines: Indices

    @staticmethod
    def whole(centres: Searched) -> "Vicinities":
        return Vicinities(centres, np.arange(len(centres), dtype=np.uint32)[None])

    @staticmethod
    def around(
        centres: Searched, anchors: Indices, sample: tuple[Any, Any], missed: float, n_jobs: int
    ) -> Work["Vicinities"]:
        """Return lines around these centres, long enough to miss only this share of what a sample needs.

        `sample` is some rows' anchors, as places in `anchors`, and for each row a line of the centres that it needs.
        """
        places = np.argsort(Scanner(centres, centres)(anchors[sample[0]], len(centres))[0], axis=1)
        needed = np.quantile(np.take_along_axis(places, sample[1], axis=1), 1 - missed, method="higher")
        length = (int(needed) // PANEL + 1) * PANEL
        if 2 * length > len(centres):  # Each line is loaded anew for its rows, which would cost what it saves.
            return Vicinities.whole(centres)
        return Vicinities(centres, (yield from nearest(centres, anchors, centres, length, n_jobs=n_jobs))[0])

    @property
    def length(self) -> int:
        return int(self.lines.shape[1])

    def route(self, anchor_of_row: Any) -> Route:
        """Return the route among `lines.ravel()` on which each row meets the line of its anchor."""
        bounds = np.arange(len(self.lines) + 1) * self.length
        return Route(
            lambda rows: visits_of(bounds, np.arange(len(rows)), anchor_of_row[rows] % len(self.lines)), self.length
        )

    def rank(self, guide: Searched, rows: Indices, anchor_of_row: Any, k: int) -> tuple[Indices, Floats]:
        """Return the k nearest centres of these rows of the guide, and their squared distances."""
        order = self.lines.ravel()
        places, squares = Scanner(guide, self.centres, order)(rows, k, route=self.route(anchor_of_row))
        return order[places], squares
