"""All that an exploration knows, as one immutable value, so that any thread can read it whole without a lock."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._data.table import Table
from .._numeric.arrays import Mask
from .._scene.details import RowDetails
from .color import Coloring
from .corrections import Corrections
from .groups import Groups
from .history import History, Step
from .level import Level

NO_HISTORY = History()


class Camera(NamedTuple):
    """Where the user has panned and zoomed to. It belongs to the run with the number `map`."""

    map: int
    x: float
    y: float
    zoom: float  # It is 1 when the whole map just fits.


@dataclass(frozen=True, eq=False)
class NewRows:
    data: Any  # They are kept as the user gave them.
    labels: pd.Index
    notices: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class State:
    levels: tuple[Level, ...]  # They run from the map of all rows to the one that is shown.
    groups: Groups
    details: RowDetails
    coloring: Coloring = field(default_factory=Coloring)
    corrections: Corrections = field(default_factory=Corrections)
    camera: Camera | None = None  # It is None while the view keeps the whole map in sight.
    history: History = NO_HISTORY
    clusters_asked: bool = False
    new_rows: NewRows | None = None
    groups_came_in: bool = False  # The groups were read from a column of the table.
    reading_notices: tuple[str, ...] = ()
    data_version: int = 0  # This goes up when the rows themselves are replaced.
    closed: bool = False

    @property
    def level(self) -> Level:
        return self.levels[-1]

    @property
    def table(self) -> Table:
        """The table as the user sees it, with their corrections. The level's own has none."""
        return self.corrections.applied_to(self.level.table)

    @property
    def color(self) -> Any:
        return self.coloring.source.given

    def notices(self) -> list[str]:
        level = self.level
        of_table = [*self.table.notices, *self.reading_notices, *(self.new_rows.notices if self.new_rows else ())]
        of_colors = self.coloring.paint(scale).notices if (scale := self.coloring.source.scale) else ()
        return list(dict.fromkeys([*of_table, *of_colors, *level.notices()]))

    def with_level(self, **changes: Any) -> "State":
        return replace(self, levels=(*self.levels[:-1], replace(self.level, **changes)))

    def edited(self, step: Step, gesture: str | None = None) -> "State":
        """Return the state with another selection, other groups or other corrections, as one step of Undo."""
        state, inverse = self._taking(step)
        return replace(state, history=self.history.after_edit(inverse, gesture))

    def with_selection(self, selection: Mask, gesture: str | None = None) -> "State":
        """All that one gesture selects is one step, or none if it ends where it began."""
        if np.array_equal(selection, self.level.selection):
            return self
        start = self.without_gesture(gesture)
        if np.array_equal(selection, start.level.selection):
            return start
        return start.edited(Step(selection=selection), gesture)

    def without_gesture(self, gesture: str | None) -> "State":
        """Take back what this gesture selected, if nothing was done since, and leave no step for it."""
        if self.history.gesture is None or self.history.gesture[0] != gesture:
            return self
        return replace(self._taking(self.history.undos[-1])[0], history=self.history.gesture[1])

    def undone(self) -> "State":
        if not self.history.undos:
            return self
        state, inverse = self._taking(self.history.undos[-1])
        return replace(state, history=self.history.after_undo(inverse))

    def redone(self) -> "State":
        if not self.history.redos:
            return self
        state, inverse = self._taking(self.history.redos[-1])
        return replace(state, history=self.history.after_redo(inverse))

    def _taking(self, step: Step) -> "tuple[State, Step]":
        if step.groups is not None:
            return replace(self, groups=step.groups), Step(groups=self.groups, color=self.color)
        if step.corrections is not None:
            return replace(self, corrections=step.corrections), Step(corrections=self.corrections)
        return self.with_level(selection=step.selection), Step(selection=self.level.selection)
