"""One pool of threads for every kernel.

numba's own `parallel=True` aborts the process on some platforms when two threads enter it, so kernels are serial,
release the GIL, and are handed blocks of rows. A block's size may follow the number of threads only where each row's
result is its own; a sum over rows needs blocks of a fixed size, or it would round differently.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from queue import SimpleQueue
from typing import Any

from ..daemon import Daemon


class _Job:
    """Blocks that any thread may take. The caller takes them too, so a busy pool slows it but never stalls it."""

    def __init__(self, function: Callable[..., object], n: int, block: int, args: tuple[Any, ...]) -> None:
        self._task: tuple[Callable[..., object], tuple[Any, ...]] | None = (function, args)
        self._n, self._block = n, block
        self._next = 0
        self._helpers = 0
        # Ctrl-C can leave a Condition taken, since that is Python code. These two are not.
        self._lock = threading.Lock()
        self._departures: SimpleQueue[None] = SimpleQueue()
        self._error: BaseException | None = None

    def _take_blocks(self) -> None:
        while True:
            with self._lock:
                start, task = self._next, self._task
                self._next += self._block
            if task is None or start >= self._n:
                return
            task[0](start, min(start + self._block, self._n), *task[1])

    def help(self) -> None:
        with self._lock:
            # The leader has counted its helpers, and would take this one's departure for that of one still at work.
            if self._task is None:
                return
            self._helpers += 1
        try:
            self._take_blocks()
        except BaseException as error:
            self._error, self._task = error, None
        finally:
            self._departures.put(None)

    def lead(self) -> None:
        try:
            self._take_blocks()
        finally:
            with self._lock:
                self._task = None  # An idle helper still holds the job, and must not hold its arrays.
                helpers = self._helpers
            for _ in range(helpers):
                self._departures.get()
        if self._error is not None:
            raise self._error


class _Pool:
    """Daemon threads that sleep on a queue, so they cost nothing when idle and never hold up the interpreter's exit."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._lock = threading.Lock()
        self._size = 0

    def offer(self, job: Callable[[], object], helpers: int) -> None:
        with self._lock:
            while self._size < helpers:
                try:
                    Daemon("pool", self._serve).start()
                except RuntimeError:  # The interpreter is exiting, or out of threads: the caller does the work.
                    break
                self._size += 1
        for _ in range(min(helpers, self._size)):
            self._jobs.put(job)

    def _serve(self) -> None:
        while True:
            self._jobs.get()()


_pool = _Pool()


def _forget_threads() -> None:
    global _pool
    _pool = _Pool()
    _granted_cores.cache_clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)


_alone = ContextVar("alone", default=False)


@contextmanager
def on_this_thread() -> Iterator[None]:
    """Keep the caller's kernels off the pool, whatever their `n_jobs`."""
    token = _alone.set(True)
    try:
        yield
    finally:
        _alone.reset(token)


def thread_count(n_jobs: int) -> int:
    """Count the threads for `n_jobs`.

    As in scikit-learn, -1 is every core that the process may use, and -2 all but one.
    """
    if _alone.get():
        return 1
    if n_jobs > 0:
        return n_jobs
    # joblib caps its workers through these variables too. OpenMP's may list a number for each level of nesting.
    limits = (os.environ.get(name, "").split(",")[0].strip() for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"))
    cores = min([_granted_cores(), *(int(limit) for limit in limits if limit.isdecimal() and int(limit) > 0)])
    return max(1, cores + 1 + n_jobs)


@cache
def _granted_cores() -> int:
    """Return the cores that the process's affinity and its container's CPU quota allow."""
    from joblib import cpu_count

    return int(cpu_count())


def invite(job: Callable[[], object], helpers: int) -> None:
    """Have some threads call `job` when they are free, which may be after the caller has done all the work itself."""
    _pool.offer(job, helpers)


def run_blocks(function: Callable[..., object], n: int, *args: Any, block: int, n_jobs: int) -> None:
    """Call `function(start, stop, *args)` for each block of `range(n)`, and return when all are done."""
    helpers = min(thread_count(n_jobs), -(-n // block)) - 1 if n > block else 0
    if helpers == 0:
        for start in range(0, n, block):
            function(start, min(start + block, n), *args)
        return
    job = _Job(function, n, block, args)
    invite(job.help, helpers)
    job.lead()
