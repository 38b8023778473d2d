"""Tells the views what has changed."""

import itertools
import time
import uuid
from collections.abc import Callable, Iterable
from typing import Any

from .._exploration.background import Lock
from .._exploration.describe import describe_colors, describe_placed, describe_run, describe_scene
from .._exploration.exploration import Exploration
from .._exploration.run import Report
from .._scene.frames import encode_frame
from .presence import Presence
from .throttle import Throttle

# Above this many rows a moving map travels in 16 bits, which is still finer than any screen.
COARSE_ROWS = 20_000
# How often the iteration and the progress are sent when no frame goes with them.
NUMBERS_SECONDS = 0.25


class Publisher:
    """Nothing is stored for sending: `send_traits` gets names, and the traits are worked out from the newest state."""

    def __init__(
        self,
        exploration: Exploration,
        presence: Presence,
        send_traits: Callable[[Iterable[str]], None],
        send_message: Callable[[dict[str, Any]], None],
    ) -> None:
        self._exploration, self._presence = exploration, presence
        self._send_traits, self._send_message = send_traits, send_message
        self.identity = uuid.uuid4().hex
        self._lock = Lock()
        self._throttle = Throttle()
        self._sequence = itertools.count(1)
        # A trait is sent when its version differs from the last that was sent. Frames and numbers follow these.
        self._versions: dict[str, Callable[[], object]] = {
            "_scene": self.scene,
            "_colors": lambda: exploration.colorings.scale(exploration.state),
            "_placed": lambda: _Identity(exploration.placement.latest(exploration.state)),
        }
        self._sent: dict[str, object] = {}
        self._numbers_due = 0.0

    def also_publish(self, trait: str, version: Callable[[], object]) -> None:
        with self._lock:
            self._versions[trait] = version

    def frame(self) -> bytes:
        level = self._exploration.state.level
        report = level.run.report
        if report.snapshot.positions is None:
            return b""
        positions = level.rows.for_every_row(report.snapshot.positions)
        return encode_frame(
            positions, sequence=next(self._sequence), epoch=level.run.number, coarse=self._coarse(report)
        )

    def run(self) -> dict[str, Any]:
        return describe_run(self._exploration.state, self._exploration.colorings)

    def scene(self) -> dict[str, Any]:
        return describe_scene(self._exploration.state) | {"id": self.identity}

    def colors(self) -> dict[str, Any]:
        return describe_colors(self._exploration.state, self._exploration.colorings)

    def placed(self) -> dict[str, Any] | None:
        state = self._exploration.state
        return describe_placed(state, self._exploration.placement.latest(state))

    def heard(self, lag_ms: float | None = None) -> None:
        self._throttle.heard(lag_ms)

    def publish(self, *, everything: bool = False) -> None:
        """Send what differs from the last time. A frame of a moving map may be dropped; one at rest never is."""
        with self._lock:
            state, now = self._exploration.state, time.monotonic()
            run = state.level.run
            report = run.report
            snapshot = report.snapshot
            versions = {name: version() for name, version in self._versions.items()} | {
                "_frame": (run.number, snapshot.iteration, self._coarse(report)),
                "_run": (
                    report.status,
                    report.progress and report.progress.label,
                    run.number,
                    snapshot.positions is None,
                ),
            }
            keys = {key for key, version in versions.items() if everything or version != self._sent.get(key)}
            if snapshot.positions is None or not (everything or "_run" in keys or self._may_send_frame(report, now)):
                keys.discard("_frame")
            if keys or not report.busy or (now >= self._numbers_due and self._presence.watched):
                keys.add("_run")
                self._numbers_due = now + NUMBERS_SECONDS
                self._send_traits([key for key in versions if key in keys])
            self._sent.update({key: versions[key] for key in keys})
            if "_frame" in keys:
                self._throttle.sent(now, state.table.n_rows * (4 if self._coarse(report) else 8))
        if report.busy and self._presence.call_the_roll():
            self._send_message({"type": "roll_call"})

    def _may_send_frame(self, report: Report, now: float) -> bool:
        presence = self._presence
        return not report.busy or (
            presence.displayed and self._throttle.allows(now, cell_running=presence.cell_running)
        )

    def _coarse(self, report: Report) -> bool:
        return report.busy and self._exploration.state.table.n_rows > COARSE_ROWS


class _Identity:
    """Compares by identity, for values that hold arrays."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.value is self.value
