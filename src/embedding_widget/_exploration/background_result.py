"""A result that is worked out from the state in the background, and again whenever what it depends on changes."""

import math
import time
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from .._numeric.work import Progress, Work
from .cache import same
from .runtime.background import BackgroundTask, finish_in_background
from .state import State

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Subject(NamedTuple):
    """What a result depends on. Its parts are compared by `same`."""

    # A result for another `scope` is about other rows or distances, and must not be shown.
    scope: object
    # One for another `moment` is only a little behind, and stays until the next is ready.
    moment: object


class Analysis(Protocol[T_co]):
    @property
    def name(self) -> str: ...

    def subject(self, state: State) -> Subject: ...

    def work(self, state: State) -> Work[T_co]: ...


class _Known(NamedTuple):
    subject: Subject
    result: Any
    error: Exception | None = None


class BackgroundResult(Generic[T]):
    def __init__(
        self,
        analysis: Analysis[T],
        wanted_for: Callable[[], State | None],
        on_change: Callable[[], None],
        *,
        rest: float = 0.0,
    ) -> None:
        """`wanted_for` gives the newest state, or None while nobody looks at the result.

        While the map moves, the work pauses for at least `rest` seconds between two results.
        """
        self._rest = rest
        self._analysis, self._wanted_for, self._on_change = analysis, wanted_for, on_change
        self._task = BackgroundTask(analysis.name, self._refresh, rest=0.01)
        self._known: _Known | None = None
        self._due = 0.0
        self.progress: Progress | None = None

    def latest(self, state: State) -> T | None:
        """Return the newest result that still applies, without waiting."""
        known = self._known
        return known.result if known and same(known.subject.scope, self._analysis.subject(state).scope) else None

    def error(self, state: State) -> Exception | None:
        """Return the error of the newest attempt that still applies, if it failed."""
        known = self._known
        return known.error if known and same(known.subject.scope, self._analysis.subject(state).scope) else None

    def is_current(self, state: State) -> bool:
        return self._known_for(state) is not None

    def current(self, state: State) -> T:
        """Return the result for this very state, worked out now if need be."""
        if (wanted := self._wanted_for()) and same(self._analysis.subject(wanted), self._analysis.subject(state)):
            self.wait(None)  # The thread is doing the same work already.
        known = self._known_for(state)
        if known is None or known.error is not None:
            known = self._known = _Known(
                self._analysis.subject(state), finish_in_background(self._analysis.work(state))
            )
            self._on_change()
        result: T = known.result
        return result

    def refresh(self) -> None:
        if (state := self._wanted_for()) is not None and self._is_due(state):
            self._task.request()

    def wait(self, timeout: float | None) -> None:
        """Block until the background thread has caught up."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while not self._task.stopped and (state := self._wanted_for()) and not self.is_current(state):
            if time.monotonic() > deadline or not self._is_due(state):
                return
            self._task.request()
            time.sleep(0.005)

    def close(self) -> None:
        self._task.stop()

    def _known_for(self, state: State) -> _Known | None:
        known = self._known
        return known if known and same(known.subject, self._analysis.subject(state)) else None

    def _is_due(self, state: State) -> bool:
        report = state.level.run.report
        # A run that is preparing is about to find the neighbours; a second search would only slow it.
        too_soon = report.busy and (report.snapshot.progress is not None or time.monotonic() < self._due)
        return report.snapshot.positions is not None and not too_soon and not self.is_current(state)

    def _refresh(self) -> None:
        if (state := self._wanted_for()) is None or not self._is_due(state):
            return
        started, subject, work = time.monotonic(), self._analysis.subject(state), self._analysis.work(state)
        try:
            # Work for an earlier moment goes on. If each change dropped it, nothing would show until a drag ends.
            while self._still_wanted(subject):
                self.progress = next(work)
                self._on_change()
        except StopIteration as done:
            self._keep(_Known(subject, done.value))
        except Exception as error:  # The view shows it, and `current` raises it.
            self._keep(_Known(subject, None, error))
        # Leave at least three quarters of the time to a running optimizer.
        self.progress, self._due = None, time.monotonic() + max(3 * (time.monotonic() - started), self._rest)
        self._on_change()

    def _still_wanted(self, subject: Subject) -> bool:
        state = self._wanted_for()
        if state is None or self._task.stopped or self.is_current(state):
            return False
        return same(self._analysis.subject(state).scope, subject.scope)

    def _keep(self, known: _Known) -> None:
        if self._still_wanted(known.subject):
            self._known = known
