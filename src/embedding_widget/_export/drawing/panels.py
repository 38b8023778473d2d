"""Describe each map of a figure or a picture, and which of them share a legend."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..._analysis.placing import Placed
from ..._exploration.colorings import Colorings
from ..._exploration.panes import Pane
from ..._numeric.arrays import Doubles, Floats, Mask, Rows
from ..._scene.scales import ColorScale
from ..._scene.style import NOVEL
from .legend import Legend, describe_legend, placed_entries

# Each of several maps has a border, or their clusters would read as one map's.
BORDER = "#d8dee4"


class Panel(NamedTuple):
    """One map. `positions` has a row for each row of the data, with NaN for those that are not on the map."""

    positions: Floats
    scale: ColorScale
    selection: Mask
    title: str = ""
    shown: Mask | None = None  # The other rows are light grey, and count for no name or legend.
    placed: Placed | None = None
    method: str = ""  # This names the method if it is a variant and the title does not say so.
    thumbnails: Callable[[Rows, int], Sequence[Image.Image | None]] | None = None  # It takes rows and a side in pixels.

    @staticmethod
    def of(pane: Pane, colorings: Colorings, *, exact: bool) -> "Panel":
        """With `exact`, wait for colours that are still being worked out."""
        scale = colorings.scale(pane.state, exact=exact)
        method, variant = pane.level.method, pane.level.method.variant(pane.level.settings)
        is_said = not variant or variant in pane.title or pane.title.startswith("global_weight = ")
        named = "" if is_said else f"{method.label} with {variant}"
        selection, details = pane.state.level.selection, pane.state.details
        thumbnails = details.thumbnails if details.has_images else None
        return Panel(pane.embedding(), scale, selection, pane.title, pane.shown, pane.placed, named, thumbnails)

    @property
    def on_map(self) -> Mask:
        return np.isfinite(self.positions[:, 0])

    @property
    def colored(self) -> Mask:
        return self.on_map if self.shown is None else self.on_map & self.shown

    def placed_by_mark(self) -> dict[str, Floats]:
        """Return the positions of the placed rows that are "familiar", and of those that are "novel"."""
        if self.placed is None:
            return dict.fromkeys(("familiar", "novel"), np.empty((0, 2), np.float32))
        positions, is_novel = self.placed.positions, self.placed.novelty >= NOVEL
        has_place = np.isfinite(positions[:, 0])
        return {"familiar": positions[has_place & ~is_novel], "novel": positions[has_place & is_novel]}


def shared_legends(
    panels: Sequence[Panel], room: int, named: Sequence[set[int]], *, notes_take_room: bool = False
) -> list[tuple[list[int], Legend]]:
    """Return one legend of at most `room` entries for each scale, with the places of the panels that it explains.

    `named` has for each panel the codes of the categories whose names are written on it.
    """
    legends = []
    for scale in dict.fromkeys(panel.scale for panel in panels):
        places = [place for place, panel in enumerate(panels) if panel.scale is scale]
        colored = np.logical_or.reduce([panels[place].colored for place in places])
        placed = placed_entries({mark: len(xy) for mark, xy in panels[places[0]].placed_by_mark().items()})
        notes = len(placed) + (not all(scale.separate))
        everywhere = set.union(*(named[place] for place in places))
        for place in places if everywhere else ():
            everywhere -= set(np.flatnonzero(np.bincount(scale.codes[panels[place].colored])).tolist()) - named[place]
        legend = describe_legend(scale, colored, room - notes * notes_take_room, everywhere)
        legend = legend._replace(notes=[*legend.notes, *placed])
        is_said = not legend.bar and all(panels[place].title == scale.name for place in places)
        legends.append((places, legend._replace(title="") if is_said else legend))
    return legends


def grid_shape(count: int, most_columns: int = 3) -> tuple[int, int]:
    """Return the rows and columns of a grid with as few gaps as possible."""
    rows = math.ceil(count / most_columns)
    return rows, math.ceil(count / rows)


def corners(panels: Sequence[Panel]) -> Doubles | None:
    """Return the lowest and the highest x and y of the panels' points and placed rows, if they have any."""
    maps = [xy for each in panels for xy in (each.positions[each.on_map], *each.placed_by_mark().values()) if len(xy)]
    ends = np.array([[end(along) for along in xy.T] for xy in maps for end in (np.min, np.max)], np.float64)
    return np.array([ends.min(axis=0), ends.max(axis=0)]) if maps else None
