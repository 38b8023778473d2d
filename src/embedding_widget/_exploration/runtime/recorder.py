"""Turns a solver's changing state into snapshots that other threads can read."""

from dataclasses import dataclass, field
from typing import Any

from ..._methods.protocol import Solver
from ..._methods.settings import Settings
from ..._methods.trace import Trace
from ..._numeric.arrays import Floats
from ..._numeric.work import Progress


@dataclass(frozen=True)
class Snapshot:
    """One moment of a run. Nobody writes to `positions`, which is None until the first picture."""

    positions: Floats | None = None
    iteration: int = 0
    converged: bool = False
    scrubbed: bool = False
    progress: Progress | None = None
    trace: Trace = field(default_factory=Trace)
    notices: tuple[str, ...] = ()
    explained_variance: tuple[float, float] | None = None
    distinct_rows: int | None = None  # A map of a graph gives identical rows one point.
    bookmark: dict[str, Any] = field(default_factory=dict)


class Recorder:
    """Drives a solver and keeps its trace. Only the worker thread uses it."""

    def __init__(self, solver: Solver, settings: Settings, trace: Trace) -> None:
        self.solver = solver
        self._values, self._trace = settings.live_values(), trace
        self._positions: Floats | None = None
        self._pictured_iteration = 0

    def update(self, settings: Settings) -> None:
        before, self._values = self._values, settings.live_values()
        self.solver.update(settings)
        for name, value in self._values.items():
            if value != before[name] and self.solver.iteration > 0:
                self._trace = self._trace.with_change(self.solver.iteration, name, value)

    def step(self, most: int) -> int:
        """Step once, and return how many iterations that was."""
        before = self.solver.iteration
        self.solver.step(most)
        now = self.solver.iteration
        for iteration, loss in self.solver.samples:
            if not self._trace.points or iteration > self._trace.points[-1][0]:  # A final loss stays.
                self._trace = self._trace.with_loss(iteration, loss)
        if self.solver.converged:
            self._trace = self._trace.with_loss(now, self.solver.loss())
        return now - before

    def snapshot(self, *, resting: bool = False) -> Snapshot:
        """A resting run also gets its exact loss. That is not kept, so pauses leave no mark on the history."""
        solver = self.solver
        if self._positions is None or solver.converged or solver.iteration != self._pictured_iteration:
            self._positions, self._pictured_iteration = solver.positions(), solver.iteration
        trace = self._trace
        if resting and not solver.converged:
            trace = trace.with_loss(solver.iteration, solver.loss())
        return Snapshot(
            positions=self._positions,
            iteration=solver.iteration,
            converged=solver.converged,
            scrubbed=solver.scrubbed,
            progress=solver.progress,
            trace=trace,
            notices=tuple(solver.notices),
            explained_variance=solver.explained_variance,
            distinct_rows=getattr(solver, "points", None),
            bookmark=solver.bookmark(),
        )
