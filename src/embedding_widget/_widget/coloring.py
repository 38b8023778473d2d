"""The colours in use. Those that come from the map itself follow it as it changes."""

import time
from collections.abc import Callable

import numpy as np

from .._numeric.arrays import Floats
from .._numeric.work import Work, finish
from .._scene.colors import ColorScale, color_scale, fidelity_scale, group_scale
from .background import Chore
from .exploration import Exploration

FIDELITY, GROUP = "map_fidelity", "map_group"
FIDELITY_NEIGHBORS = 10


class Coloring:
    def __init__(self, exploration: Exploration, color: object, on_change: Callable[[], None]) -> None:
        self._exploration, self._on_change = exploration, on_change
        self._refresher = Chore("fidelity refresh", self._refresh_fidelity, rest=0.3)
        self._refresh_due = 0.0
        self._mode: str | None = None
        self._measured: tuple[object, ...] = ()
        self.mean_fidelity: float | None = None
        self.scale: ColorScale
        self.choose(color)

    def choose(self, color: object) -> None:
        """Raises ValueError or TypeError, and changes nothing, if `color` will not do."""
        table, groups = self._exploration.table, self._exploration.groups
        mode = color if isinstance(color, str) and color in (FIDELITY, GROUP) else None
        if mode == FIDELITY:
            scale = fidelity_scale(np.full(table.n_rows, np.nan, np.float32))
        elif mode == GROUP and (groups.names or GROUP not in table.column_names):
            scale = group_scale(groups.codes, list(groups.names))
        else:
            # A table that came from `to_frame()` has its earlier groups in a column of that name.
            scale = color_scale(table, color)
        self._mode, self._measured, self.mean_fidelity, self.scale = mode, (), None, scale

    def follow_groups(self) -> None:
        if self._mode == GROUP:
            self.choose(GROUP)

    def follow_map(self) -> None:
        if self._mode == FIDELITY:
            self._refresher.request()

    def current_scale(self) -> ColorScale:
        """The scale for the map as it is now, where `scale` may lag."""
        if self._mode == FIDELITY:
            return fidelity_scale(finish(self._measure()))
        return self.scale

    def close(self) -> None:
        self._refresher.stop()

    def _measure(self) -> Work[Floats]:
        level = self._exploration.level
        return level.fidelity(min(FIDELITY_NEIGHBORS, level.most_neighbors))

    def _refresh_fidelity(self) -> None:
        level = self._exploration.level
        state = level.runner.state
        subject = (level, level.settings, state.snapshot.epoch, state.snapshot.iteration)
        started = time.monotonic()
        # A run that is preparing is about to find the neighbours; a second search would only slow it.
        too_soon = state.busy and (state.snapshot.progress is not None or started < self._refresh_due)
        if self._mode != FIDELITY or subject == self._measured or state.snapshot.awaits_picture or too_soon:
            return
        work = self._measure()
        try:
            while self._mode == FIDELITY and not self._refresher.stopped:
                next(work)
        except StopIteration as done:
            scale = fidelity_scale(done.value)
            if self._mode == FIDELITY:
                self._measured, self.mean_fidelity, self.scale = subject, float(np.nanmean(done.value)), scale
                self._on_change()
        # Leave at least three quarters of the time to the optimizer.
        self._refresh_due = time.monotonic() + 3 * (time.monotonic() - started)
