"""One method's map: its solver, its trace, and a thread that exists only while there is work."""

import atexit
import itertools
import threading
import time
import weakref
from collections.abc import Callable
from typing import Literal, NamedTuple

from ..._methods.protocol import Solver
from ..._methods.settings import Settings
from ..._methods.trace import Trace
from ..._numeric.daemon import Daemon
from ..._numeric.work import Progress
from .background import EXIT_SECONDS
from .locks import Lock, after_fork
from .recorder import Recorder, Snapshot

PACED_RUN_SECONDS = 3.0
SNAPSHOT_SECONDS = 1 / 40
# While a cell runs Python code, each batch of iterations ends with a wait for the GIL. Batches then grow to this many
# times that wait, up to a limit that keeps `pause` prompt.
_WORK_PER_WAIT, _LONGEST_BATCH_SECONDS = 8, 0.1
# A step that compiles a kernel can take seconds. Callers wait no longer than this for it.
PATIENCE_SECONDS = 0.5

Status = Literal["preparing", "running", "paused", "converged", "failed", "closed"]

_numbers = itertools.count(1)
_runs: "weakref.WeakSet[Run]" = weakref.WeakSet()


class Report(NamedTuple):
    """The status, and the snapshot and error that go with it."""

    status: Status
    snapshot: Snapshot
    error: Exception | None
    progress: Progress | None  # It is None unless a phase is being worked on.

    @property
    def busy(self) -> bool:
        return self.status in ("preparing", "running")


class Run:
    """Takes orders from any thread, and leaves the newest snapshot in `report`. A restart is a new run.

    `on_change` and `paced` are called with the run's lock held, so they must not block or give orders.
    """

    def __init__(
        self,
        solver: Solver,
        settings: Settings,
        *,
        trace: Trace | None = None,
        on_change: Callable[[], None] = lambda: None,
        paced: Callable[[], bool] = lambda: False,
    ) -> None:
        self.number = next(_numbers)  # It tells maps apart, so that a view can morph from one to the next.
        self._recorder = Recorder(solver, settings, trace or Trace())
        self._on_change, self._paced = on_change, paced
        self._lock = Lock()
        self._worker: threading.Thread | None = None

        self._ordered = self._applied = settings
        self._playing = self._closed = self._release_ordered = False
        self._iterations_owed = 0
        self._error: Exception | None = None

        self._snapshot = self._recorder.snapshot()
        self._snapshot_is_final = True
        self._snapshot_due = self._iteration_due = 0.0
        self._batch = 1  # One step has time for this many iterations.
        self.report = self._report()
        _runs.add(self)

    def order(self, settings: Settings, *, playing: bool) -> None:
        """Go on under these settings; of several that arrive during one step, the last wins.

        A run that is not playing goes only as far as its first picture.
        """
        with self._lock:
            if settings.live_values() != self._ordered.live_values():
                self._ordered, self._error = settings, None
            self._playing = playing
            self._act_on_orders()

    def halt(self) -> None:
        """Stop after the step under way."""
        with self._lock:
            self._playing, self._iterations_owed = False, 0
            self._act_on_orders()

    def hold_still(self) -> None:
        """Return once a halted map has stopped moving."""
        # While the solver prepares, the step under way may be a compile, and it moves nothing.
        self._lock.wait_for(
            lambda: self._worker is None or self._playing, PATIENCE_SECONDS if self._preparing() else None
        )

    def step(self, iterations: int, *, block: bool = True) -> None:
        """Advance a halted run by some iterations, or to its end if that comes first."""
        try:
            with self._lock:
                if not self._is_final():
                    self._iterations_owed += iterations
                self._act_on_orders()
            if block:
                self._lock.wait_for(lambda: self._worker is None or self._playing)
        except KeyboardInterrupt:
            self.halt()
            raise
        if block and self._error is not None:
            raise self._error

    def release(self) -> None:
        """Have the solver give up what it can rebuild, unless the run is playing on."""
        with self._lock:
            self._release_ordered = True
            self._act_on_orders()

    def close(self, patience: float = PATIENCE_SECONDS) -> None:
        """Stop for good. The last snapshot stays readable, and the solver frees its memory."""
        with self._lock:
            self._closed = True
            self._announce()
            if (worker := self._worker) is None:
                self._free_if_closed()
        if worker is not None and worker is not threading.current_thread():
            worker.join(patience)

    def finished(self) -> bool:
        """Return whether the map is final for the newest settings. Raises the worker's error, if there is one."""
        with self._lock:
            if self._error is not None:
                raise self._error
            if self._closed and not self._is_final():
                raise RuntimeError("The widget was closed before its map had converged.")
            return self._is_final()

    def wait(self, timeout: float) -> None:
        """Return when the run has ended, or after `timeout`."""
        self._lock.wait_for(lambda: self.report.status in ("converged", "failed", "closed"), timeout)

    def current(self, timeout: float | None = PATIENCE_SECONDS) -> Snapshot:
        """Return the snapshot, once it has a picture and reflects the orders given so far."""
        self._lock.wait_for(lambda: self._worker is None or not (self._behind() or self._awaits_picture()), timeout)
        return self._snapshot

    def survive_fork(self) -> None:
        """A forked process has none of its parent's threads, and a solver that one was stepping is half changed."""
        if self._worker is not None and not self._is_final():
            self._error = RuntimeError(
                "This process was forked while the map was running, and threads do not survive a fork. "
                "Call wait() before forking, or make the widget in this process."
            )
        self._worker = None
        self.report = self._report()

    def _act_on_orders(self) -> None:
        if self._worker is None and self._has_work():
            # It is noted only once it has started, since an interrupt may come first.
            worker = Daemon("runner", self._work)
            worker.start()
            self._worker = worker
        self._announce()

    def _free_if_closed(self) -> None:
        if self._closed and self._error is None:
            self._recorder.solver.release()

    def _behind(self) -> bool:
        return self._ordered is not self._applied

    def _is_final(self) -> bool:
        return self._snapshot.converged and not self._behind()

    def _awaits_picture(self) -> bool:
        return self._snapshot.positions is None

    def _preparing(self) -> bool:
        return self._behind() or self._snapshot.progress is not None or self._snapshot.iteration == 0

    def _wants_step(self) -> bool:
        wanted = self._playing or self._iterations_owed > 0 or self._awaits_picture()
        return wanted and not self._snapshot.converged

    def _has_work(self) -> bool:
        if self._closed or self._error is not None:
            return False
        return self._behind() or self._wants_step() or not self._snapshot_is_final or self._release_ordered

    def _status(self) -> Status:
        if self._closed:
            return "closed"
        if self._error is not None:
            return "failed"
        if self._is_final():
            return "converged"
        if not self._playing:
            return "paused"
        return "preparing" if self._snapshot.iteration == 0 else "running"

    def _report(self) -> Report:
        progress = self._snapshot.progress if self._has_work() and self._wants_step() else None
        return Report(self._status(), self._snapshot, self._error, progress)

    def _announce(self) -> None:
        self.report = self._report()
        self._lock.notify_all()
        self._on_change()

    def _work(self) -> None:
        with self._lock:
            if self._worker not in (None, threading.current_thread()):
                return
            self._worker = threading.current_thread()
        while True:
            with self._lock:
                if not self._has_work():
                    self._worker, self._iterations_owed = None, 0
                    self._free_if_closed()
                    self._lock.notify_all()
                    return
            try:
                self._apply_settings()
                if self._wants_step():
                    self._release_ordered &= not self._playing
                    self._step()
                elif not self._snapshot_is_final:
                    self._publish(self._recorder.snapshot(resting=True), final=True)
                elif self._release_ordered:
                    self._release_ordered = False
                    self._recorder.solver.release()
            except Exception as error:
                with self._lock:
                    self._error = error
                    self._announce()

    def _apply_settings(self) -> None:
        if (settings := self._ordered) is not self._applied:
            self._recorder.update(settings)
            snapshot = self._recorder.snapshot()
            with self._lock:
                self._applied = settings
                self._publish(snapshot)

    def _step(self) -> None:
        solver, shown = self._recorder.solver, self._snapshot
        period, began = PACED_RUN_SECONDS / max(solver.run_length, 1), time.perf_counter()
        with self._lock:
            most = self._batch if self._playing else min(self._batch, max(self._iterations_owed, 1))
            if self._playing and self._paced():
                # Catch up on iterations lost to oversleeping, but not on the time spent paused.
                late = began - self._iteration_due
                late = max(late, 0) if late < _LONGEST_BATCH_SECONDS else 0
                self._iteration_due, most = began - late, min(most, 1 + int(late / period))
        worked = time.thread_time()
        iterations = self._recorder.step(most)
        with self._lock:
            self._iterations_owed = 0 if solver.converged else max(self._iterations_owed - iterations, 0)
            self._snapshot_is_final = False
        # A new phase is shown at once: a long compile may follow, or it may be the first frame after a slider moved.
        phase, shown_phase = (progress and progress.label for progress in (solver.progress, shown.progress))
        if (
            solver.converged
            or self._awaits_picture()
            or phase != shown_phase
            or time.perf_counter() >= self._snapshot_due
        ):
            self._publish(self._recorder.snapshot())
        if iterations and solver.progress is None and not solver.converged:
            self._size_batch(iterations, time.perf_counter() - began, time.thread_time() - worked)
            self._pace(iterations * period)

    def _publish(self, snapshot: Snapshot, *, final: bool = False) -> None:
        with self._lock:
            if not self._closed:
                self._snapshot, self._snapshot_is_final = snapshot, final or snapshot.converged
                self._snapshot_due = time.perf_counter() + SNAPSHOT_SECONDS
                self._announce()

    def _size_batch(self, iterations: int, seconds: float, working: float) -> None:
        wanted = min(max(_WORK_PER_WAIT * (seconds - working), SNAPSHOT_SECONDS), _LONGEST_BATCH_SECONDS)
        # Windows counts a thread's time in ticks of 16 ms, so `working` may be 0. Before Python 3.13 its
        # time.monotonic ticks likewise, which is why this module reads perf_counter.
        self._batch = max(1, round(iterations * wanted / max(working, seconds / _WORK_PER_WAIT, 1e-4)))

    def _pace(self, seconds: float) -> None:
        self._iteration_due += seconds
        self._lock.wait_for(
            lambda: self._closed or self._behind() or not (self._playing and self._paced()),
            self._iteration_due - time.perf_counter(),
        )


@after_fork
def _survive_fork() -> None:
    for run in list(_runs):
        run.survive_fork()


@atexit.register
def _stop_all() -> None:
    """A daemon thread that is inside LLVM or BLAS while they are torn down can crash the exit."""
    for run in list(_runs):
        run.close(patience=EXIT_SECONDS)
