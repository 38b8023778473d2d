"""Turns a solver's changing state into snapshots that other threads can read."""

import itertools
from dataclasses import dataclass, field
from typing import Protocol

from .._methods.protocol import Solver
from .._methods.settings import PARAMETERS, Settings
from .._numeric.arrays import Floats
from .._numeric.work import Progress
from .trace import Trace

# The loss costs about as much as an iteration, so a large map takes it less often.
LARGE_MAP = 20_000
LOSS_EVERY, LOSS_EVERY_WHEN_LARGE = 10, 25

_epochs = itertools.count(1)


class Restartable(Solver, Protocol):
    """A solver that can also begin again."""

    @property
    def run_length(self) -> int:
        """About how many iterations a fresh run takes."""

    def restart(self) -> None:
        """Forget the map, and start from scratch under the current settings."""


@dataclass(frozen=True)
class Snapshot:
    """One moment of a run. Nobody writes to `positions`."""

    positions: Floats | None = None
    iteration: int = 0
    converged: bool = False
    progress: Progress | None = None
    trace: Trace = field(default_factory=Trace)
    notices: tuple[str, ...] = ()
    # Tells maps apart, across runners too: a restart or another method begins a new one.
    epoch: int = 0
    # Whether `positions` is missing, or still belongs to the map before.
    awaits_picture: bool = True


class Recorder:
    """Drives a solver and keeps each method's trace. Only the worker thread uses it."""

    def __init__(self, solver: Restartable, settings: Settings, trace: Trace) -> None:
        self.solver = solver
        self._settings = settings
        self._traces = {settings.method: trace}
        self._positions: Floats | None = None
        self._pictured_iteration = 0
        self._epoch = 0
        self._new_map = True

    @property
    def _trace(self) -> Trace:
        return self._traces.get(self._settings.method, Trace())

    @_trace.setter
    def _trace(self, trace: Trace) -> None:
        self._traces[self._settings.method] = trace

    def update(self, settings: Settings) -> None:
        before, self._settings = self._settings, settings
        self.solver.update(settings)
        self._new_map |= settings.method != before.method
        for name in PARAMETERS[settings.method]:
            if getattr(settings, name) != getattr(before, name) and self.solver.iteration > 0:
                self._trace = self._trace.with_change(self.solver.iteration, name, getattr(settings, name))

    def restart(self) -> None:
        self.solver.restart()
        self._trace = Trace()
        self._new_map = True

    def step(self) -> int:
        """Step once, and return how many iterations that was."""
        before = self.solver.iteration
        self.solver.step()
        now = self.solver.iteration
        large = self._positions is not None and len(self._positions) > LARGE_MAP
        due = now > before and (now == 1 or now % (LOSS_EVERY_WHEN_LARGE if large else LOSS_EVERY) == 0)
        if due or self.solver.converged:
            self._trace = self._trace.with_loss(now, self.solver.loss())
        return max(now - before, 0)

    def snapshot(self, *, resting: bool = False) -> Snapshot:
        """A resting run also gets its exact loss. That is not kept, so pauses leave no mark on the history."""
        solver = self.solver
        if self._new_map or solver.converged or solver.iteration != self._pictured_iteration:
            self._take_picture()
        trace = self._trace
        if resting and not solver.converged:
            trace = trace.with_loss(solver.iteration, solver.loss())
        return Snapshot(
            positions=self._positions,
            iteration=solver.iteration,
            converged=solver.converged,
            progress=solver.progress,
            trace=trace,
            notices=tuple(solver.notices),
            epoch=self._epoch,
            awaits_picture=self._new_map,
        )

    def _take_picture(self) -> None:
        positions = self.solver.positions()
        if positions is not None:
            self._positions, self._pictured_iteration = positions, self.solver.iteration
            if self._new_map:
                self._epoch, self._new_map = next(_epochs), False
