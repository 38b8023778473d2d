"""The package's one kind of thread."""

import threading
from collections.abc import Callable


class Daemon(threading.Thread):
    """Has its own `run`, because ipykernel 6 patches `Thread.run` to note each thread's parent by its identifier.

    Our threads start each other and end, and identifiers are reused, so those notes would come to form a loop. The
    next `print` on such a thread, in an observer for one, would follow it for ever.
    """

    def __init__(self, role: str, work: Callable[[], None]) -> None:
        super().__init__(name=f"embedding-widget {role}", daemon=True)
        self._work = work

    def run(self) -> None:
        try:
            self._work()
        finally:
            del self._work  # a finished thread must not keep its owner alive
