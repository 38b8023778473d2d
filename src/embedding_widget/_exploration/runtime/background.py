"""Work on threads of its own, which exist only while there is something to do."""

import atexit
import logging
import threading
import weakref
from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from ..._numeric.daemon import Daemon
from ..._numeric.work import Work
from .locks import Lock

T = TypeVar("T")

# How long the interpreter's exit waits for a thread, whose step may be compiling a kernel.
EXIT_SECONDS = 30.0

log = logging.getLogger("embedding_widget")

_tasks: "weakref.WeakSet[BackgroundTask]" = weakref.WeakSet()


class BackgroundTask:
    """Runs `task` soon after `request()`. Requests that pile up become one, and there is no thread between them."""

    def __init__(self, name: str, task: Callable[[], None], *, rest: float) -> None:
        self._name, self._task, self._rest = name, task, rest
        self._lock = Lock()
        self._thread: threading.Thread | None = None
        self._requested = self.stopped = False
        _tasks.add(self)

    def request(self) -> None:
        with self._lock:
            self._requested = True
            if not self.stopped and not self._is_running():
                # It is noted only once it has started, since an interrupt may come first.
                thread = Daemon(self._name, self._repeat)
                thread.start()
                self._thread = thread

    def stop(self) -> None:
        self.stopped = True
        self._lock.notify_all()

    def join(self, timeout: float | None = None) -> None:
        """Return once every request so far has been served."""
        self._lock.wait_for(lambda: not self._is_running(), timeout)

    def _is_running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def _repeat(self) -> None:
        while self._take_request():
            try:
                self._task()
            except Exception:
                log.exception("The widget's %s failed.", self._name)
            self._lock.wait_for(lambda: self.stopped, self._rest)

    def _take_request(self) -> bool:
        with self._lock:
            if self._is_running() and self._thread is not threading.current_thread():
                return False
            wanted, self._requested = self._requested and not self.stopped and not _exiting.is_set(), False
            self._thread = threading.current_thread() if wanted else None
            self._lock.notify_all()
            return wanted


def finish_in_background(work: Work[T]) -> T:
    """Run work to its end while the caller only waits, so that Ctrl-C acts at once and never lands inside it."""
    results: list[T] = []
    errors: list[Exception] = []

    def drive() -> None:
        try:
            with closing(work):
                while not task.stopped:
                    next(work)
        except StopIteration as done:
            results.append(done.value)
        except Exception as error:
            errors.append(error)

    task = BackgroundTask("analysis", drive, rest=0)
    try:
        task.request()
        task.join()
    finally:
        task.stop()
    if not results:
        raise errors.pop() if errors else RuntimeError("The interpreter is exiting, so no more work can start.")
    return results.pop()


_exiting = threading.Event()


@atexit.register
def _stop_all() -> None:
    """A daemon thread that is inside LLVM or BLAS while they are torn down can abort the process."""
    _exiting.set()
    tasks = list(_tasks)
    for task in tasks:
        task.stop()
    for task in tasks:
        task.join(EXIT_SECONDS)
