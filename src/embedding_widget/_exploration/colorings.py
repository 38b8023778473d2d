"""Colours that come from the exploration itself, and not from a column of the table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._analysis.fidelity import fidelity
from .._methods.dataset import space_key
from .._numeric.arrays import Floats
from .._numeric.work import Work
from .._scene import palettes
from .._scene.colors import ColorScale, fidelity_scale, group_scale
from .follower import Follower, Subject
from .groups import GROUP_COLUMN, Groups
from .level import Level
from .state import State

FIDELITY = "map_fidelity"
FIDELITY_NEIGHBORS = 10


def fidelity_of(level: Level, k: int) -> Work[Floats]:
    """For each row of the data."""
    truth = yield from level.dataset.neighborhoods(k, level.settings)
    return level.rows.for_every_row(fidelity(truth, level.positions()))


class Fidelity:
    name = "fidelity"

    def subject(self, state: State) -> Subject:
        level = state.level
        return Subject(level.rows, (space_key(level.settings), level.run.number, level.run.report.snapshot.iteration))

    def work(self, state: State) -> Work[Floats]:
        return fidelity_of(state.level, min(FIDELITY_NEIGHBORS, len(state.level.rows) - 1))


@dataclass(frozen=True)
class Computed:
    """A colouring that follows the exploration. Its source is in the state, or else a follower works it out."""

    title: str
    # Given the source, which is None until the follower has a result.
    scale: Callable[[State, Any], ColorScale]
    source: Callable[[State], object] | Follower[Any]
    offered: Callable[[State], bool] = lambda state: True


class Colorings:
    """Gives the colours of any state, the same object for as long as they are the same."""

    def __init__(self, newest: Callable[[], State], on_change: Callable[[], None]) -> None:
        def while_shown(key: str) -> Callable[[], State | None]:
            return lambda: state if self.shown(state := newest()) == key else None

        self.fidelity = Follower(Fidelity(), while_shown(FIDELITY), on_change)
        self.computed = {
            FIDELITY: Computed("Fidelity", _fidelity_colors, self.fidelity),
            GROUP_COLUMN: Computed(
                "Groups",
                _group_colors,
                lambda state: state.groups,
                offered=lambda state: bool(state.groups.names),
            ),
        }
        self._last: tuple[Computed, object, ColorScale] | None = None

    @staticmethod
    def shown(state: State) -> str | None:
        """The key of the computed colouring in use."""
        return state.color if state.column_colors is None else None

    def follower(self, state: State) -> Follower[Any] | None:
        """The one that the colours in use wait for."""
        key = self.shown(state)
        return source if key and isinstance(source := self.computed[key].source, Follower) else None

    def scale(self, state: State, *, exact: bool = False) -> ColorScale:
        """At once, though it may lag behind the map; or `exact`, which may take a while."""
        if state.column_colors is not None:
            return state.column_colors
        computed, last = self.computed[state.color], self._last
        if isinstance(computed.source, Follower):
            source = computed.source.current(state) if exact else computed.source.latest(state)
        else:
            source = computed.source(state)
        if last is None or last[0] is not computed or last[1] is not source:
            last = self._last = computed, source, computed.scale(state, source)
        return last[2]

    def follow(self, state: State) -> None:
        if follower := self.follower(state):
            follower.follow()

    def wait(self, state: State, timeout: float | None) -> None:
        """Until the colours in use have caught up with this state."""
        if follower := self.follower(state):
            follower.wait(timeout)

    def close(self) -> None:
        self.fidelity.close()


def _fidelity_colors(state: State, values: Floats | None) -> ColorScale:
    return fidelity_scale(np.full(state.table.n_rows, np.nan) if values is None else values)


def _group_colors(_state: State, groups: Groups) -> ColorScale:
    return replace(group_scale(groups.codes, groups.names), palette=slot_colors(groups.slots))


def slot_colors(slots: Sequence[int]) -> list[str]:
    palette = palettes.categorical(max(slots, default=-1) + 1)
    return [palette[slot] for slot in slots]
