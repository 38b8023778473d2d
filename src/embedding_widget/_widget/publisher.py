"""Tells the views what has changed."""

import itertools
import threading
import time
import uuid
from collections.abc import Callable, Iterable
from typing import Any

from .._runner.runner import State
from .._scene.frames import encode_frame
from .coloring import Coloring
from .exploration import Exploration
from .presence import Presence
from .throttle import Throttle
from .view_state import describe_run, describe_scene

# Above this many rows a moving map travels in 16 bits, which is still finer than any screen.
COARSE_ROWS = 20_000
# How often the iteration and the progress are sent when no frame goes with them.
NUMBERS_SECONDS = 0.25
KEYS = ("_scene", "_colors", "_playground", "_frame", "_run")


class Publisher:
    """Nothing is stored for sending: `send` names traits, and they are worked out from the newest state."""

    def __init__(
        self, exploration: Exploration, coloring: Coloring, presence: Presence, send: Callable[[Iterable[str]], None]
    ) -> None:
        self._exploration, self._coloring, self._presence, self._send = exploration, coloring, presence, send
        self.identity = uuid.uuid4().hex
        self.describe_playground: Callable[[], dict[str, Any] | None] = lambda: None
        self._lock = threading.RLock()
        self._throttle = Throttle()
        self._sequence = itertools.count(1)
        self._sent: dict[str, object] = {}
        self._numbers_due = 0.0

    def frame(self, *, exact: bool = False) -> bytes:
        level = self._exploration.level
        state = level.runner.state
        if state.snapshot.positions is None:
            return b""
        return encode_frame(
            level.spread(state.snapshot.positions),
            sequence=next(self._sequence),
            epoch=state.snapshot.epoch,
            coarse=self._coarse(state) and not exact,
        )

    def run(self) -> dict[str, Any]:
        level = self._exploration.level
        return describe_run(level, level.runner.state, self._coloring.mean_fidelity)

    def scene(self) -> dict[str, Any]:
        return describe_scene(self._exploration, self.identity)

    def colors(self) -> dict[str, Any]:
        return dict(self._coloring.scale.to_wire())

    def heard(self, lag_ms: float | None = None) -> None:
        self._throttle.heard(lag_ms)

    def publish(self, *, everything: bool = False) -> None:
        """Send what differs from the last time. A frame of a moving map may be dropped; one at rest never is."""
        with self._lock:
            level = self._exploration.level
            state, now = level.runner.state, time.monotonic()
            snapshot = state.snapshot
            versions: dict[str, object] = {
                "_scene": self.scene(),
                "_colors": _Same(self._coloring.scale),
                "_playground": self.describe_playground(),
                "_frame": (snapshot.epoch, snapshot.iteration, self._coarse(state)),
                "_run": (state.status, snapshot.progress and snapshot.progress.label, snapshot.epoch),
            }
            keys = {key for key in KEYS if everything or versions[key] != self._sent.get(key)}
            if snapshot.positions is None or not (everything or "_run" in keys or self._may_send_frame(state, now)):
                keys.discard("_frame")
            if keys or not state.busy or (now >= self._numbers_due and self._presence.watched):
                keys.add("_run")
                self._numbers_due = now + NUMBERS_SECONDS
                self._send([key for key in KEYS if key in keys])
            self._sent.update({key: versions[key] for key in keys})
            if "_frame" in keys:
                self._throttle.sent(now, self._exploration.table.n_rows * (4 if self._coarse(state) else 8))

    def _may_send_frame(self, state: State, now: float) -> bool:
        presence = self._presence
        return not state.busy or (presence.displayed and self._throttle.allows(now, cell_running=presence.cell_running))

    def _coarse(self, state: State) -> bool:
        return state.busy and self._exploration.table.n_rows > COARSE_ROWS


class _Same:
    """Compares by identity, for values that hold large arrays."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.value is self.value
