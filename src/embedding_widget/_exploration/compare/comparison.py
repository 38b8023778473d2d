"""Maps side by side. The selection, groups and colour stay with the exploration that they came from."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._numeric.arrays import Mask
from ..._scene.formatting import cell_text
from ..._scene.scales import ColorScale
from ...errors import UserError
from ..cache import Cache
from ..color import Coloring
from ..exploration import Exploration
from ..panes import Pane
from ..state import State

FEWEST_MAPS, MOST_MAPS = 2, 6


def check_count(count: int, name: str) -> None:
    if not FEWEST_MAPS <= count <= MOST_MAPS:
        raise UserError(f"compare() shows {FEWEST_MAPS} to {MOST_MAPS} maps, and {name} has {count:,} values.")


class Comparison:
    """Several panes that show the exploration's map, unless a subclass fits others. Nothing runs until `begin`."""

    shares_map = shares_colors = can_adopt = True

    def __init__(self, exploration: Exploration) -> None:
        self.exploration, self.colorings = exploration, exploration.colorings
        self.closed = False
        self._keys: list[str] = []  # These computed colourings must be kept up to date for the panes.
        self._state = exploration.state
        self._on_progress: Callable[[], None] = lambda: None
        self._on_main_change = self._on_progress

    @property
    def state(self) -> State:
        """This is the exploration's state, or the last that it had before the playground replaced its rows."""
        if (now := self.exploration.state).data_version == self._state.data_version:
            self._state = now
        return self._state

    @property
    def outdated(self) -> bool:
        return self.exploration.state.data_version != self._state.data_version

    def panes(self) -> list[Pane]:
        raise NotImplementedError

    def caveat(self) -> str | None:
        """Say how the panes fall short of the exploration as it is now, if they do."""
        return None

    def begin(self, on_progress: Callable[[], None], on_main_change: Callable[[], None]) -> None:
        """The first is called for the comparison's own work, and the second for the exploration's."""
        self._on_progress, self._on_main_change = on_progress, on_main_change
        self.exploration.listen(on_main_change)
        self.colorings.also_shown.update(self._keys)

    def refresh(self) -> None:
        self.exploration.refresh()

    def set_watched(self, watched: bool) -> None:
        """Do nothing, since the main widget pauses and resumes the map that these panes show."""

    def scores(self, index: int) -> dict[str, float] | None:
        return None

    def unscored(self) -> list[int]:
        """Return the finished maps whose scores are still to come."""
        return []

    def finished(self) -> bool:
        """Return whether every map is final. Raises a run's error, if there is one."""
        each = [pane.level.run.finished() for pane in self.panes()]
        return all(each)

    def is_adopted(self, index: int) -> bool:
        return False

    def adopt(self, index: int) -> None:
        raise UserError("These are all the main map.")

    def close(self) -> None:
        if not self.closed:
            self.colorings.also_shown.subtract(self._keys)
        self.closed = True
        self.exploration.stop_listening(self._on_main_change)


class Recolored(Comparison):
    shares_colors = False

    def __init__(self, exploration: Exploration, colors: list[Any]) -> None:
        super().__init__(exploration)
        self._colored = [self.colorings.colored_alone(exploration.state, color) for color in colors]
        self._keys = [key for state in self._colored for key in self.colorings.in_use(state)]
        self._colorings: Cache[list[Coloring]] = Cache()

    def panes(self) -> list[Pane]:
        now = self.state
        colorings = self._colorings.get(now.coloring, lambda: self._with_palette_of(now.coloring))
        states = [replace(now, coloring=coloring) for coloring in colorings]
        return [Pane(now.level, state, self.colorings.scale(state).name) for state in states]

    def _with_palette_of(self, main: Coloring) -> list[Coloring]:
        return [replace(main, source=each.coloring.source, names=each.coloring.names) for each in self._colored]

    def adopt(self, index: int) -> None:
        self.exploration.set_color(self._colored[index].color)

    def is_adopted(self, index: int) -> bool:
        return self.exploration.state.color is self._colored[index].color


class _Parts(NamedTuple):
    total: int
    shown: list[tuple[str, Mask]]


class Split(Comparison):
    """The map once for each value of a column. The parts follow the groups, the clusters and a drill-down."""

    can_adopt = False

    def __init__(self, exploration: Exploration, column: Any) -> None:
        super().__init__(exploration)
        self._column = column
        self._colored = self.colorings.colored_alone(exploration.state, column)
        self._keys = self.colorings.in_use(self._colored)
        self._cache: Cache[_Parts] = Cache()
        scale = self.colorings.scale(self._colored, exact=True)
        check_count(self._parts(exploration.state).total, scale.name)

    def panes(self) -> list[Pane]:
        state = self.state
        parts = self._parts(state).shown
        return [Pane(state.level, state, title, shown) for title, shown in parts] or [
            Pane(state.level, state, "All rows")
        ]

    def caveat(self) -> str | None:
        if (count := self._parts(self.state).total) > MOST_MAPS:
            return f"There are now {count:,} parts, and these are the first {MOST_MAPS}."
        return None if count else "There is nothing to split the map by at present."

    def _parts(self, state: State) -> _Parts:
        scale = self.colorings.scale(replace(state, coloring=self._colored.coloring))
        return self._cache.get((scale, state.level.rows), lambda: self._split(state, scale))

    def _split(self, state: State, scale: ColorScale) -> _Parts:
        if scale.kind == "categories":
            codes, levels = scale.signed_codes, scale.labels
        else:  # A few doses or dates can split a map too.
            codes, levels = pd.factorize(state.table.column_or_values(self._column, "split").values, sort=True)
        present = np.setdiff1d(codes[state.level.rows.positions], [-1])
        shown = [(f"{scale.name} = {cell_text(levels[code])}", codes == code) for code in present[:MOST_MAPS]]
        return _Parts(len(present), shown)
