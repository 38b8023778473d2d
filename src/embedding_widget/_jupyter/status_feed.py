"""Brings each change of status to the user's observers, in order and never on the worker's thread."""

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

    @property
    def inside_observer(self) -> bool:
        """Whether the caller is an observer of the status."""
        return self._delivering.held

    def note(self, read_status: Callable[[], str]) -> None:
        with self._noting:
            if (status := read_status()) != self._last:
                self._changes.append((self._last, status))
                self._last = status

    def deliver(self) -> bool:
        """Return whether every observer has now heard of every change, and has returned."""
        # What an observer itself causes waits until every observer has heard of the change before it.
        if self.inside_observer:
            return False
        try:
            if not self._delivering.acquire(timeout=PATIENCE_SECONDS):
                return False
            while self._changes:
                self._notify(*self._changes.popleft())
            return True
        finally:
            # An interrupt may come before the lock is taken or after, and asking which would give it a third chance.
            try:  # noqa: SIM105
                self._delivering.release()
            except RuntimeError:
                pass
