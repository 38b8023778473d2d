"""What a picture shows, for both ways of drawing one: the still and the figure."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._numeric.arrays import Doubles, Floats, Mask
from .._scene.scales import ColorScale
from .legend import Legend, describe_legend

# Around each of several maps, or their clusters would read as one map's.
BORDER = "#d8dee4"


class Panel(NamedTuple):
    """One map. `positions` has a row for each row of the data, with NaN for those that are not on the map."""

    positions: Floats
    scale: ColorScale
    selection: Mask
    title: str = ""
    shown: Mask | None = None  # other rows are light grey, and count for no name or legend

    @property
    def on_map(self) -> Mask:
        return np.isfinite(self.positions[:, 0])

    @property
    def colored(self) -> Mask:
        return self.on_map if self.shown is None else self.on_map & self.shown


def shared_legends(panels: Sequence[Panel], room: int) -> list[tuple[list[int], Legend]]:
    """One legend of at most `room` entries for each scale, with the places of the panels that it explains."""
    legends = []
    for scale in dict.fromkeys(panel.scale for panel in panels):
        places = [place for place, panel in enumerate(panels) if panel.scale is scale]
        colored = np.logical_or.reduce([panels[place].colored for place in places])
        legend = describe_legend(scale, colored, room)
        is_said = all(panels[place].title == scale.name for place in places)
        legends.append((places, legend._replace(title="") if is_said else legend))
    return legends


def grid_shape(count: int, most_columns: int = 3) -> tuple[int, int]:
    """Rows and columns, with as few gaps as possible."""
    rows = math.ceil(count / most_columns)
    return rows, math.ceil(count / rows)


def corners(panels: Sequence[Panel]) -> Doubles | None:
    """The lowest and the highest x and y of the panels' points, if they have any."""
    maps = [xy for panel in panels if len(xy := panel.positions[panel.on_map])]
    ends = np.array([[end(along) for along in xy.T] for xy in maps for end in (np.min, np.max)], np.float64)
    return np.array([ends.min(axis=0), ends.max(axis=0)]) if maps else None
