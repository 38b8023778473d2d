"""The widget's methods that hold, resume and wait for the run."""

import asyncio
import time
from collections.abc import Generator
from contextlib import closing
from functools import partial
from typing import Self

from .._exploration.runtime.locks import SLICE_SECONDS
from .._exploration.runtime.run import Run
from .synced import SyncedWidget
from .trait_types import checked_count


class RunMethods(SyncedWidget):
    """A map goes on by itself. These methods wait for it, hold it, and start it again."""

    def wait(self, timeout: float | None = None) -> Self:
        """Block until the map has converged for the current parameters, and return the widget.

        Starts or resumes the run if need be, and returns early if an observer calls `pause`.
        Raises the run's error, or TimeoutError after `timeout` seconds.
        """
        with closing(self._until_converged(timeout)) as turns:
            for run, seconds in turns:
                run.wait(seconds)
        return self

    async def settled(self, timeout: float | None = None) -> Self:
        """Like `wait`, but the kernel stays free to serve the view: ``await w.settled()``."""
        with closing(self._until_converged(timeout)) as turns:
            for _run, seconds in turns:
                await asyncio.sleep(seconds / 5)
        return self

    def pause(self) -> None:
        """Hold the map still. Changes of parameters take effect on `resume`."""
        self._paused_by_code = True
        self._exploration.pause()

    def resume(self) -> None:
        """Go on with a paused run."""
        self._set_going(partial(self._exploration.play, True))

    def step(self, n: int = 1) -> None:
        """Run `n` iterations, block until they are done, and stay paused."""
        self._paused_by_code = True
        self._exploration.step(checked_count("n", n))

    def restart(self) -> None:
        """Run from scratch. The result equals that of a new widget with the same parameters."""
        self._set_going(self._exploration.restart)

    def _until_converged(self, timeout: float | None) -> Generator[tuple[Run, float], None, None]:
        """Yield the run to wait on and for how long, until the map has converged."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        resumed, self._paused_by_code = None, False
        with self._presence.waiting():
            while not (run := self._level.run).finished():
                # A pause from the view holds meanwhile; only a level that is new to this wait is resumed.
                if self._level.rows is not resumed:
                    resumed = self._level.rows
                    self._exploration.play(True)
                # Nobody would resume a pause by an observer, once that has returned.
                if self._paused_by_code and self._status_feed.deliver() and not self._level.playing:
                    break
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError(f"The map has not converged after {timeout:g} s. The run goes on.")
                yield run, min(left, SLICE_SECONDS)
            self._flush()
            self._picture.settle()
