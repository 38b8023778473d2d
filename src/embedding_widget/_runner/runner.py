"""Steps a solver on a thread that exists only while there is work."""

import atexit
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .._methods.settings import Settings
from .._numeric.daemon import Daemon
from .recorder import Recorder, Restartable, Snapshot
from .trace import Trace

PACED_RUN_SECONDS = 3.0
SNAPSHOT_SECONDS = 1 / 40
# A step that compiles a kernel can take seconds. Callers wait no longer than this for it.
PATIENCE_SECONDS = 0.5
# Waiting in slices lets Ctrl-C through on every platform.
SLICE_SECONDS = 0.1

_runners: "weakref.WeakSet[Runner]" = weakref.WeakSet()


class State(NamedTuple):
    """The status, and the snapshot and error that go with it."""

    status: str
    snapshot: Snapshot
    error: Exception | None

    @property
    def busy(self) -> bool:
        return self.status in ("preparing", "running")


class Runner:
    """Takes orders from any thread, and leaves the newest snapshot in `state`.

    `on_change` and `paced` are called with the runner's lock held, so they must not block or give orders.
    """

    def __init__(
        self,
        solver: Restartable,
        settings: Settings,
        *,
        trace: Trace | None = None,
        on_change: Callable[[], None] = lambda: None,
        paced: Callable[[], bool] = lambda: False,
    ) -> None:
        self._recorder = Recorder(solver, settings, trace or Trace())
        self._on_change, self._paced = on_change, paced
        self._changed = threading.Condition()
        self._worker: threading.Thread | None = None

        self._settings = settings
        self._restart_ordered = False
        self._orders = self._orders_applied = 0
        self._playing = self._closed = False
        self._iterations_owed = 0
        self._error: Exception | None = None

        self._snapshot = self._recorder.snapshot()
        self._snapshot_is_final = True
        self._snapshot_due = self._iteration_due = 0.0
        self.state = State(self._status(), self._snapshot, None)
        _runners.add(self)

    @property
    def playing(self) -> bool:
        return self._playing

    def start(self, *, playing: bool) -> None:
        """Begin work. A run that is not playing goes only as far as its first picture."""
        with self._order():
            self._playing = playing

    def resume(self) -> None:
        self.start(playing=True)

    def pause(self) -> None:
        """Stop, and return once the map holds still."""
        with self._order():
            self._playing, self._iterations_owed = False, 0
        # While the solver prepares, the step under way may be a compile, and it moves nothing.
        self._wait_for(lambda: self._worker is None, PATIENCE_SECONDS if self._preparing() else None)

    def step(self, iterations: int, *, block: bool = True) -> None:
        """Advance by some iterations and stay paused."""
        if self._playing:
            self.pause()
        with self._order():
            self._iterations_owed += iterations
        if block:
            try:
                self._wait_for(lambda: self._worker is None or self._playing, None)
            except KeyboardInterrupt:
                self.pause()
                raise
            if self._error is not None:
                raise self._error

    def update(self, settings: Settings) -> None:
        """Go on under new settings. Of several that arrive during one step, the last wins."""
        with self._changed:
            if settings != self._settings and not self._closed:
                with self._order():
                    self._settings, self._error = settings, None
                    self._orders += 1

    def restart(self) -> None:
        with self._order():
            self._restart_ordered, self._playing, self._error = True, True, None
            self._orders += 1

    def close(self, patience: float = PATIENCE_SECONDS) -> None:
        """Stop for good. The last snapshot stays readable."""
        with self._changed:
            self._closed = True
            self._announce()
            worker = self._worker
        if worker is not None and worker is not threading.current_thread():
            worker.join(patience)

    def finished(self) -> bool:
        """Whether the map is final for the newest settings. Raises the worker's error, if there is one."""
        with self._changed:
            if self._error is not None:
                raise self._error
            if self._snapshot.converged and not self._behind():
                return True
            if self._closed:
                raise RuntimeError("The widget was closed before its map had converged.")
            return False

    def wait(self, timeout: float) -> None:
        """Return when the run has ended, or after `timeout`."""
        self._wait_for(lambda: self.state.status in ("converged", "failed", "closed"), timeout)

    def current(self, timeout: float | None = PATIENCE_SECONDS) -> Snapshot:
        """The snapshot, once it reflects the orders given so far."""
        self._wait_for(lambda: self._worker is None or not (self._behind() or self._snapshot.awaits_picture), timeout)
        return self._snapshot

    @contextmanager
    def _order(self) -> Iterator[None]:
        with self._changed:
            if self._closed:
                raise RuntimeError("This widget is closed. Its results stay readable, but it cannot run again.")
            yield
            if self._worker is None and self._has_work():
                self._worker = Daemon("runner", self._work)
                self._worker.start()
            self._announce()

    def _wait_for(self, condition: Callable[[], bool], timeout: float | None) -> None:
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        with self._changed:
            while not condition() and (left := deadline - time.monotonic()) > 0:
                self._changed.wait(min(left, SLICE_SECONDS))

    def _behind(self) -> bool:
        return self._orders != self._orders_applied

    def _preparing(self) -> bool:
        return self._behind() or self._snapshot.progress is not None or self._snapshot.iteration == 0

    def _wants_step(self) -> bool:
        wanted = self._playing or self._iterations_owed > 0 or self._snapshot.awaits_picture
        return wanted and not self._snapshot.converged

    def _has_work(self) -> bool:
        if self._closed or self._error is not None:
            return False
        return self._behind() or self._wants_step() or not self._snapshot_is_final

    def _status(self) -> str:
        if self._closed:
            return "closed"
        if self._error is not None:
            return "failed"
        if self._snapshot.converged and not self._behind():
            return "converged"
        if not self._playing:
            return "paused"
        return "preparing" if self._restart_ordered or self._snapshot.iteration == 0 else "running"

    def _announce(self) -> None:
        self.state = State(self._status(), self._snapshot, self._error)
        self._changed.notify_all()
        self._on_change()

    def _work(self) -> None:
        while True:
            with self._changed:
                if not self._has_work():
                    self._worker, self._iterations_owed = None, 0
                    self._changed.notify_all()
                    return
            try:
                self._apply_orders()
                if self._wants_step():
                    self._step()
                elif not self._snapshot_is_final:
                    self._publish(self._recorder.snapshot(resting=True), final=True)
            except Exception as error:
                with self._changed:
                    self._error = error
                    self._announce()

    def _apply_orders(self) -> None:
        with self._changed:
            if not self._behind():
                return
            orders, settings, restart = self._orders, self._settings, self._restart_ordered
        self._recorder.update(settings)
        if restart:
            self._recorder.restart()
        snapshot = self._recorder.snapshot()
        with self._changed:
            self._orders_applied = orders
            # Should more orders have come meanwhile, a restart may be among them; doing it again is harmless.
            self._restart_ordered &= self._behind()
            self._publish(snapshot)

    def _step(self) -> None:
        solver, shown = self._recorder.solver, self._snapshot
        iterations = self._recorder.step()
        with self._changed:
            self._iterations_owed = max(self._iterations_owed - iterations, 0)
            self._snapshot_is_final = False
        # A new phase is shown at once: it may be the last news before a long compile, or the first frame under a new P.
        phase, shown_phase = (progress and progress.label for progress in (solver.progress, shown.progress))
        if solver.converged or shown.awaits_picture or phase != shown_phase or time.monotonic() >= self._snapshot_due:
            self._publish(self._recorder.snapshot())
        if iterations and solver.progress is None and not solver.converged:
            self._pace(PACED_RUN_SECONDS / solver.run_length)

    def _publish(self, snapshot: Snapshot, *, final: bool = False) -> None:
        with self._changed:
            if not self._closed:
                self._snapshot, self._snapshot_is_final = snapshot, final or snapshot.converged
                self._snapshot_due = time.monotonic() + SNAPSHOT_SECONDS
                self._announce()

    def _pace(self, period: float) -> None:
        now = time.monotonic()
        # Oversleeping is made up for, but a pause earns no burst.
        self._iteration_due = min(max(self._iteration_due, now - 5 * period), now) + period
        self._wait_for(
            lambda: self._closed or self._behind() or not (self._playing and self._paced()), self._iteration_due - now
        )


@atexit.register
def _stop_all() -> None:
    """A daemon thread that is inside LLVM or BLAS while they are torn down can crash the exit."""
    for runner in list(_runners):
        runner.close(patience=5)
