"""Work that is done again on a thread of its own whenever it is out of date."""

import logging
import os
import threading
import weakref
from collections.abc import Callable

from ..._numeric.daemon import Daemon

log = logging.getLogger("embedding_widget")

_locks: "weakref.WeakSet[Lock]" = weakref.WeakSet()


class Lock:
    """A reentrant lock that is free in a forked process, where the thread that held it does not exist."""

    def __init__(self) -> None:
        self.renew()
        _locks.add(self)

    def renew(self) -> None:
        self._lock = threading.RLock()

    def acquire(self, timeout: float) -> bool:
        return self._lock.acquire(timeout=timeout)

    def release(self) -> None:
        self._lock.release()

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_error: object) -> None:
        self._lock.release()


def after_fork(action: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):  # Windows cannot fork
        os.register_at_fork(after_in_child=action)


@after_fork
def _free_locks() -> None:
    for lock in list(_locks):
        lock.renew()


class BackgroundTask:
    """Runs `task` soon after `request()`. Requests that pile up become one, and there is no thread between them."""

    def __init__(self, name: str, task: Callable[[], None], *, rest: float) -> None:
        self._name, self._task, self._rest = name, task, rest
        self._lock = Lock()
        self._stopped = threading.Event()
        self._requested = self._running = False

    @property
    def stopped(self) -> bool:
        return self._stopped.is_set()

    def request(self) -> None:
        with self._lock:
            self._requested = True
            if not self._running and not self.stopped:
                Daemon(self._name, self._repeat).start()
                self._running = True

    def stop(self) -> None:
        self._stopped.set()

    def _repeat(self) -> None:
        while True:
            with self._lock:
                # Once the main thread has ended the interpreter is exiting, and no more work may start.
                self._running = self._requested and not self.stopped and threading.main_thread().is_alive()
                self._requested = False
                if not self._running:
                    return
            try:
                self._task()
            except Exception:
                log.exception("The widget's %s failed.", self._name)
            self._stopped.wait(self._rest)
