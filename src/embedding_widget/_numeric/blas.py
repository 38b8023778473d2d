"""BLAS on one thread, for the length of our own calls.

Its bits change with its thread count and its idle threads spin. The limit is process-wide and overlapping
`threadpool_limits` blocks leave it stuck, so every user shares one counted limit.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _controller() -> Any:
    # Finding the loaded libraries takes milliseconds. We call numpy's BLAS alone, which is loaded by now.
    return ThreadpoolController()


class _SharedLimit:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limit: Any = None

    def acquire(self) -> None:
        with self._lock:
            if self._holders == 0:
                self._limit = _controller().limit(limits=1, user_api="blas")
            self._holders += 1

    def release(self) -> None:
        with self._lock:
            self._holders -= 1
            if self._holders == 0:
                self._limit.restore_original_limits()

    def forget_holders(self) -> None:
        """A forked child has none of the threads that held the limit or the lock."""
        self._lock = threading.Lock()
        if self._holders:
            self._holders = 1
            self.release()


_shared = _SharedLimit()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared.forget_holders)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread. Blocks may nest and overlap across threads; do not yield from Work inside one."""
    _shared.acquire()
    try:
        yield
    finally:
        _shared.release()
