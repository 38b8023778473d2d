"""Brings each change of status to the user's observers, in order and never on the worker's thread."""

import threading
from collections import deque
from collections.abc import Callable

from .._exploration.runtime.locks import Lock

# Observers of two widgets may call each other. Giving up after this long turns a deadlock into a late call.
PATIENCE_SECONDS = 1.0


class StatusFeed:
    def __init__(self, status: str, notify: Callable[[str, str], None]) -> None:
        self._notify = notify
        self._last = status
        self._changes: deque[tuple[str, str]] = deque()
        self._noting = Lock()
        self._delivering = Lock()
        self._observing_thread: threading.Thread | None = None

    @property
    def inside_observer(self) -> bool:
        """Whether the caller is an observer of the status."""
        return self._observing_thread is threading.current_thread()

    def note(self, read_status: Callable[[], str]) -> None:
        with self._noting:
            if (status := read_status()) != self._last:
                self._changes.append((self._last, status))
                self._last = status

    def deliver(self) -> None:
        if not self._delivering.acquire(timeout=PATIENCE_SECONDS):
            return
        try:
            # What an observer itself causes waits until every observer has heard of the change before it.
            while self._changes and not self.inside_observer:
                self._observing_thread = threading.current_thread()
                try:
                    self._notify(*self._changes.popleft())
                finally:
                    self._observing_thread = None
        finally:
            self._delivering.release()
