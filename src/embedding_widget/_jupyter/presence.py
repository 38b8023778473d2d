"""Whether a widget is in use: by an open view, or by a caller who waits for it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, cast

from IPython.core.getipython import get_ipython

from .._exploration.runtime.locks import Lock

# A view announces itself only once the browser has drawn it, and a small map would be done by then.
EXPECTED_VIEW_SECONDS = 3.5
# A view whose tab is closed may get no chance to say so. So a running widget asks its views to answer (a roll
# call) at this interval, and forgets one that has missed this many.
ROLL_CALL_SECONDS, MISSED_CALLS = 2.0, 3


class Presence:
    """Calls `set_watched(False)` when the last view goes and nobody waits, and `set_watched(True)` on a return."""

    def __init__(self, set_watched: Callable[[bool], None]) -> None:
        self._set_watched = set_watched
        self._lock = Lock()
        self._views: dict[str, int] = {}  # Each has the number of roll calls that it has not answered.
        self._cells: set[str] = set()
        self._waiters: set[object] = set()
        self._views_left = self._deserted = self._was_displayed = False
        self._expected_until = self._roll_call_due = 0.0
        self._after_this_cell: Callable[[], None] | None = None
        self.cell_running = True

        self.shell = cast(Any, get_ipython())
        self._hooks = {"pre_run_cell": self._before_cell, "post_run_cell": self._after_cell} if self.in_kernel else {}
        for event, hook in self._hooks.items():
            self.shell.events.register(event, hook)
        if self.in_kernel:
            self.expect_view()

    @property
    def in_kernel(self) -> bool:
        return hasattr(self.shell, "kernel")

    @property
    def watched(self) -> bool:
        return bool(self._views) or time.monotonic() < self._expected_until

    @property
    def displayed(self) -> bool:
        """Whether a view may be there, even one whose messages a running cell holds back."""
        return bool(self._views) or (self._expected_until > 0 and not self._views_left)

    @property
    def in_use(self) -> bool:
        """Whether a view is there or on its way, or a caller waits. Being made in a cell is not enough."""
        return bool(self._views or self._waiters) or (self._was_displayed and not self._views_left)

    @property
    def awaited(self) -> bool:
        return bool(self._waiters)

    def expect_view(self) -> None:
        """Note that the running cell has made or displayed the widget."""
        with self._lock:
            self._expected_until = time.monotonic() + EXPECTED_VIEW_SECONDS
            # Only ipykernel's shell knows the request that it is serving.
            request = self.shell.get_parent() if hasattr(self.shell, "get_parent") else {}
            if cell := request.get("metadata", {}).get("cellId"):
                self._cells.add(cell)
            self._set_views_left(False)

    def expect_display(self) -> None:
        self._was_displayed = True
        self.expect_view()

    def after_cell(self, action: Callable[[], None]) -> None:
        """Do this once, when the running cell ends. Outside a cell, as in a button's callback, it is not done."""
        self._after_this_cell = action if self.cell_running else None

    def hear_from(self, view: str) -> None:
        with self._lock:
            self._views[view] = 0
            self._set_views_left(False)

    def detach(self, view: str) -> None:
        with self._lock:
            if self._views.pop(view, None) is not None:
                self._note_if_none_left()

    def forget_views(self) -> None:
        with self._lock:
            if self.displayed:
                self._views.clear()
                self._note_if_none_left()

    def call_the_roll(self) -> bool:
        """Return whether to ask the views to answer now. That is never while a cell holds back their answers."""
        now = time.monotonic()
        if not self._views or self.cell_running or now < self._roll_call_due:
            return False
        with self._lock:
            self._roll_call_due = now + ROLL_CALL_SECONDS
            self._views = {view: missed + 1 for view, missed in self._views.items() if missed < MISSED_CALLS}
            self._note_if_none_left()
        return True

    def work_without_view(self) -> None:
        """Note that the user has asked for work, whether or not a view is left."""
        with self._lock:
            self._set_views_left(False)

    def stop_if_deserted(self) -> None:
        """Stop work that was started, but not by the user, while nobody is there."""
        with self._lock:
            if self._deserted:
                self._set_watched(False)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        waiter = object()
        try:
            with self._lock:
                self._waiters.add(waiter)
                self._set_views_left(self._views_left)
            yield
        finally:
            with self._lock:
                self._waiters.discard(waiter)
                self._set_views_left(self._views_left)

    def close(self) -> None:
        while self._hooks:
            self.shell.events.unregister(*self._hooks.popitem())

    def _before_cell(self, info: Any) -> None:
        self.cell_running = True
        # A cell that is run again at once loses its output before any view could attach, and so none will detach.
        if getattr(info, "cell_id", None) in self._cells:  # IPython 7, as on Colab, has no ids.
            with self._lock:
                self._note_if_none_left()

    def _after_cell(self, _result: Any) -> None:
        self.cell_running = False
        action, self._after_this_cell = self._after_this_cell, None
        if action is not None:
            action()

    def _note_if_none_left(self) -> None:
        if not self._views:
            self._expected_until = 0.0
            self._set_views_left(True)

    def _set_views_left(self, left: bool) -> None:
        self._views_left = left
        if (deserted := left and not self._waiters) != self._deserted:
            self._set_watched(not deserted)
            self._deserted = deserted
