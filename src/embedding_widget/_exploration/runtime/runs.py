"""Starts and stops the runs of one exploration."""

from collections.abc import Callable, Iterable

from ..._methods.protocol import Solver
from ..._methods.settings import Settings
from ..._methods.trace import Trace
from .run import Run


class Runs:
    """Owns the runs, to which a state only refers. At most one plays, and one that no state refers to is closed.

    The exploration's lock guards it.
    """

    def __init__(self, on_change: Callable[[], None], paced: Callable[[], bool]) -> None:
        self._on_change, self._paced = on_change, paced
        self._open: set[Run] = set()
        self._shown: Run | None = None

    def create(self, solver: Solver, settings: Settings, trace: Trace | None) -> Run:
        """The run has no thread until it is shown."""
        return Run(solver, settings, trace=trace, on_change=self._on_change, paced=self._paced)

    def keep_only(self, shown: Run, kept: Iterable[Run]) -> None:
        """Halt the run that was shown before, and close those that are no longer kept."""
        if self._shown is not None and self._shown is not shown:
            self._shown.halt()
        kept = set(kept)
        for run in self._open - kept:
            run.close(patience=0)
        self._shown, self._open = shown, kept

    def release(self) -> None:
        """Have each solver free what it can rebuild."""
        for run in self._open:
            run.release()

    def close(self) -> None:
        for run in self._open:
            run.close()
