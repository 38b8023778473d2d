"""The package's one kind of thread."""

import _thread
import threading
from collections.abc import Callable
from queue import SimpleQueue


class Daemon(threading.Thread):
    """Has its own `run`, because ipykernel 6 patches `Thread.run` to note each thread's parent by its identifier.

    Our threads start each other and end, and identifiers are reused, so those notes would come to form a loop. The
    next `print` on such a thread, in an observer for one, would follow it for ever.
    """

    def __init__(self, role: str, work: Callable[[], None]) -> None:
        super().__init__(name=f"embedding-widget {role}", daemon=True)
        self._work = work

    def start(self) -> None:
        """`Thread.start` waits under a lock that Ctrl-C can leave taken, so the main thread has another call it."""
        if threading.current_thread() is not threading.main_thread():
            return super().start()
        failures: SimpleQueue[Exception | None] = SimpleQueue()

        def launch() -> None:
            try:
                threading.Thread.start(self)
                failures.put(None)
            except Exception as error:
                failures.put(error)

        _thread.start_new_thread(launch, ())
        if (failure := failures.get()) is not None:
            raise failure

    def run(self) -> None:
        try:
            self._work()
        finally:
            del self._work  # A finished thread must not keep its owner alive.
