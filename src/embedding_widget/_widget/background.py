"""A chore that is redone on a thread whenever it is asked for."""

import logging
import threading
from collections.abc import Callable

from .._numeric.daemon import Daemon

log = logging.getLogger("embedding_widget")


class Chore:
    """Runs `task` soon after `request()`. Requests that pile up become one, and an idle chore has no thread."""

    def __init__(self, name: str, task: Callable[[], None], *, rest: float) -> None:
        self._name, self._task, self._rest = name, task, rest
        self._lock = threading.Lock()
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
                # The main thread ends before the interpreter does, and then nobody is left to serve.
                self._running = self._requested and not self.stopped and threading.main_thread().is_alive()
                self._requested = False
                if not self._running:
                    return
            try:
                self._task()
            except Exception:
                log.exception("The widget's %s failed.", self._name)
            self._stopped.wait(self._rest)
