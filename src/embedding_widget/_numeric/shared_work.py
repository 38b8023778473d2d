"""Work whose one result several threads need."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from .work import Progress, Work, finish

T = TypeVar("T")


class SharedWork(Generic[T]):
    """It has no thread of its own. Whoever needs the result does the next piece, so it stops when nobody does."""

    def __init__(self, begin: Callable[[], Work[T]]) -> None:
        self._begin = begin
        self._work: Work[T] | None = None
        self._error: Exception | None = None
        self._lock = threading.Lock()
        self.known: T | None = None  # the result, once there is one

    @staticmethod
    def done(result: T) -> "SharedWork[T]":
        def at_once() -> Work[T]:
            yield from ()
            return result

        work = SharedWork(at_once)
        work.known = result
        return work

    def pieces(self) -> Work[T]:
        """Help until the result is known. If the work fails, every caller gets its error."""
        while self.known is None:
            if (progress := self._advance()) is not None:
                yield progress
        return self.known

    def result(self) -> T:
        return finish(self.pieces())

    def _advance(self) -> Progress | None:
        with self._lock:
            if self._error is not None:
                raise self._error
            if self.known is not None:
                return None
            # Ctrl-C ends a generator for good. It is put back only after a whole piece, so the next caller starts anew.
            work, self._work = self._work or self._begin(), None
            try:
                progress = next(work)
            except StopIteration as done:
                self.known = done.value
                return None
            except Exception as error:
                self._error = error
                raise
            self._work = work
            return progress
