"""Compiling on several cores. numba compiles one function at a time in a process, so other processes take some.

They leave the machine code in the cache on disk, where this process finds it. If one fails, or cannot be started, this
process compiles the kernel itself.
"""

import importlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from ..daemon import Daemon
from .numba_internals import is_missing_from_cache
from .thread_pool import thread_count

_MOST_PROCESSES = 3  # Each takes about 200 MB, and a second to start.
_IDLE_SECONDS = 3.0  # A fit asks for its kernels in several lots.
_PROGRAM = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from embedding_widget._numeric.jit.workshop import serve; serve()"
)


class Order:
    """A kernel to compile, for whoever takes it first."""

    def __init__(self, kernel: Any, signature: Any) -> None:
        self.kernel, self.signature = kernel, signature
        self._taken, self._unfinished = threading.Lock(), threading.Lock()
        self._unfinished.acquire()
        self.finished = False

    def take(self) -> bool:
        return self._taken.acquire(blocking=False)

    def finish(self) -> None:
        self.finished = True
        self._unfinished.release()

    def wait(self, seconds: float) -> bool:
        return self.finished or self._unfinished.acquire(timeout=seconds)


class _Workshop:
    def __init__(self) -> None:
        self._orders: SimpleQueue[Order] = SimpleQueue()
        self._lock = threading.Lock()
        self._size = 0
        self._known: dict[tuple[Any, Any], Order] = {}

    def order(self, signatures: Sequence[tuple[Any, Any]]) -> list[Order]:
        orders = [self._known.setdefault(each, Order(*each)) for each in signatures]
        self._offer([each for each in reversed(orders) if is_missing_from_cache(each.kernel, each.signature)])
        return orders

    def _offer(self, orders: Sequence[Order]) -> None:
        # The executable of a frozen program is that program, and no interpreter.
        wanted = 0 if getattr(sys, "frozen", False) else min(thread_count(-1) - 1, _MOST_PROCESSES)
        for order in orders if wanted else ():
            self._orders.put(order)
        with self._lock, suppress(RuntimeError):  # The interpreter may be exiting.
            while orders and self._size < wanted:
                Daemon("compiler", self._run_process).start()
                self._size += 1

    def _run_process(self) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        # With -P, no file of the user's folder stands in for a module.
        command, no_window = [sys.executable, "-P", "-c", _PROGRAM], getattr(subprocess, "CREATE_NO_WINDOW", 0)
        with suppress(Exception), subprocess.Popen(command, creationflags=no_window, **pipes) as process:  # type: ignore[call-overload]
            try:
                self._feed(process)
            finally:
                process.kill()
        with self._lock:
            self._size -= 1

    def _feed(self, process: Any) -> None:
        def ask(message: Any) -> None:
            pickle.dump(message, process.stdin)
            process.stdin.flush()
            if not process.stdout.read(1):
                raise EOFError

        ask(sys.path)
        with suppress(Empty):
            while True:
                if (order := self._orders.get(timeout=_IDLE_SECONDS)).take():
                    try:
                        ask((order.kernel.py_func.__module__, order.kernel.__name__, order.signature))
                    finally:
                        order.finish()


_workshop = _Workshop()


def _forget_processes() -> None:
    global _workshop
    _workshop = _Workshop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_processes)


def order(signatures: Sequence[tuple[Any, Any]]) -> list[Order]:
    """Return the one order for each kernel and signature. Other processes begin to take them, from the last on."""
    return _workshop.order(signatures)


def serve() -> None:
    """Compile each kernel that the standard input names. One byte of output says that it is ready for the next."""
    import gc

    gc.disable()  # The process is short-lived.
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    importlib.import_module(".compiler", __package__).inline(lambda: None).compile(())  # The first is slow.
    while True:
        answers.write(b".")
        answers.flush()
        module, name, signature = pickle.load(sys.stdin.buffer)
        getattr(importlib.import_module(module), name).compile(signature)
