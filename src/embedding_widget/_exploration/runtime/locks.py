"""Locks that Ctrl-C cannot leave taken, and that are free again in a forked process.

Python raises KeyboardInterrupt between any two of its own instructions. So a lock must be taken by a plain `with`,
whose `__enter__` and `__exit__` are written in C. `threading.Condition`, `threading.Event` and a `@contextmanager`
that holds a lock all take it in Python, where an interrupt can land before the block that would release it.
"""

import _thread
import math
import os
import time
import weakref
from collections.abc import Callable
from queue import Empty, SimpleQueue

# Waiting in slices lets Ctrl-C through on every platform.
SLICE_SECONDS = 0.1

_locks: "weakref.WeakSet[Lock]" = weakref.WeakSet()


class Lock(_thread.RLock):  # type: ignore[misc]
    """A reentrant lock that threads can also wait on."""

    def __init__(self) -> None:
        self._waiters: set[SimpleQueue[None]] = set()
        _locks.add(self)

    @property
    def held(self) -> bool:
        """Whether the calling thread has the lock."""
        return bool(self._is_owned())  # type: ignore[attr-defined]

    def notify_all(self) -> None:
        """Have each waiting thread test its condition again."""
        with self:
            while self._waiters:
                self._waiters.pop().put(None)

    def wait_for(self, condition: Callable[[], bool], timeout: float | None = None) -> None:
        """Return once the condition holds, or after `timeout`. The caller must not have the lock."""
        deadline = time.perf_counter() + (math.inf if timeout is None else timeout)
        wakeups: SimpleQueue[None] = SimpleQueue()
        while True:
            with self:
                if condition() or (left := deadline - time.perf_counter()) <= 0:
                    self._waiters.discard(wakeups)
                    return
                self._waiters.add(wakeups)
            try:
                wakeups.get(timeout=min(left, SLICE_SECONDS))
            except Empty:
                continue


def after_fork(action: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):  # Windows cannot fork.
        os.register_at_fork(after_in_child=action)


@after_fork
def _free_locks() -> None:
    for lock in list(_locks):
        lock._at_fork_reinit()  # type: ignore[attr-defined]
