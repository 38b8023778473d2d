"""Who cares about a widget now: open views, and callers who wait."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from IPython.core.getipython import get_ipython

# A view announces itself only once the browser has drawn it, and a small map would be done by then.
EXPECTED_VIEW_SECONDS = 3.5


class Presence:
    """Calls `on_deserted(True)` when the last view goes and nobody waits, and `on_deserted(False)` on a return."""

    def __init__(self, on_deserted: Callable[[bool], None]) -> None:
        self._on_deserted = on_deserted
        self._lock = threading.RLock()
        self._views: set[str] = set()
        self._cells: set[str] = set()
        self._waiters = 0
        self._views_left = self._deserted = False
        self._expected_until = 0.0
        self.cell_running = True

        self._shell = cast(Any, get_ipython())
        self._hooks = {"pre_run_cell": self._before_cell, "post_run_cell": self._after_cell} if self.in_kernel else {}
        for event, hook in self._hooks.items():
            self._shell.events.register(event, hook)
        if self.in_kernel:
            self.expect_view()

    @property
    def in_kernel(self) -> bool:
        return hasattr(self._shell, "kernel")

    @property
    def watched(self) -> bool:
        return bool(self._views) or time.monotonic() < self._expected_until

    @property
    def displayed(self) -> bool:
        """Whether a view may be there, even one whose messages a running cell holds back."""
        return bool(self._views) or (self._expected_until > 0 and not self._views_left)

    @property
    def awaited(self) -> bool:
        return self._waiters > 0

    def expect_view(self) -> None:
        """The running cell has made or displayed the widget."""
        with self._change():
            self._expected_until = time.monotonic() + EXPECTED_VIEW_SECONDS
            self._views_left = False
            if self.in_kernel and (cell := self._shell.get_parent().get("metadata", {}).get("cellId")):
                self._cells.add(cell)

    def attach(self, view: str) -> None:
        with self._change():
            self._views.add(view)
            self._views_left = False

    def detach(self, view: str) -> None:
        with self._change():
            if view in self._views:
                self._views.remove(view)
                self._note_if_none_left()

    def forget_views(self) -> None:
        with self._change():
            if self.displayed:
                self._views.clear()
                self._note_if_none_left()

    def insist(self) -> None:
        """The user has asked for work, with or without a view."""
        with self._change():
            self._views_left = False

    @contextmanager
    def waiting(self) -> Iterator[None]:
        with self._change():
            self._waiters += 1
        try:
            yield
        finally:
            with self._change():
                self._waiters -= 1

    def close(self) -> None:
        while self._hooks:
            self._shell.events.unregister(*self._hooks.popitem())

    def _before_cell(self, info: Any) -> None:
        self.cell_running = True
        # A cell that is run again at once loses its output before any view could attach, and so none will detach.
        if info.cell_id in self._cells:
            with self._change():
                self._note_if_none_left()

    def _after_cell(self, _result: Any) -> None:
        self.cell_running = False

    def _note_if_none_left(self) -> None:
        if not self._views:
            self._views_left, self._expected_until = True, 0.0

    @contextmanager
    def _change(self) -> Iterator[None]:
        with self._lock:
            yield
            deserted = self._views_left and not self._waiters
            if deserted != self._deserted:
                self._deserted = deserted
                self._on_deserted(deserted)
