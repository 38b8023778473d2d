"""Tells the views what has changed."""

import itertools
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

from .._exploration.panes import MapSource, Pane, is_busy
from .._exploration.runtime.locks import Lock
from .._scene.frames import encode_frame
from .throttle import Throttle

# Above this many rows a moving map travels in 16 bits, which is still finer than any screen.
COARSE_ROWS = 20_000
# How often the iteration and the progress are sent when no frame goes with them.
NUMBERS_SECONDS = 0.25


class Audience(Protocol):
    """What the publisher needs to know of the views."""

    cell_running: bool

    @property
    def watched(self) -> bool: ...

    @property
    def displayed(self) -> bool: ...

    def call_the_roll(self) -> bool: ...


class Same:
    """A version that compares by identity, for values that hold arrays."""

    def __init__(self, *values: object) -> None:
        self.values = values

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Same) and list(map(id, other.values)) == list(map(id, self.values))


class Publisher:
    """Nothing is stored for sending: `send_traits` gets names, and the traits are worked out from the newest state.

    `frame_traits` has the trait for each pane that has a map of its own. `_run` goes with whatever else is sent.
    """

    def __init__(
        self,
        source: MapSource,
        frame_traits: Sequence[str],
        presence: Audience,
        send_traits: Callable[[Iterable[str]], None],
        send_message: Callable[[dict[str, Any]], None],
    ) -> None:
        self._source, self._frame_traits, self._presence = source, frame_traits, presence
        self._send_traits, self._send_message = send_traits, send_message
        self._lock = Lock()
        self._throttle = Throttle()
        self._sequence = itertools.count(1)
        self._versions: dict[str, Callable[[], object]] = {}
        self._sent: dict[str, object] = {}
        self._maybe_lost: set[str] = set()
        self._numbers_due = 0.0

    def also_publish(self, trait: str, version: Callable[[], object]) -> None:
        """Send the trait whenever its version differs from the last that was sent."""
        with self._lock:
            self._versions[trait] = version

    def frame(self, index: int) -> bytes:
        if index >= len(self._frame_traits):
            return b""
        pane = self._source.panes()[index]
        if (embedding := pane.newest_embedding()) is None:
            return b""
        return encode_frame(
            embedding, sequence=next(self._sequence), map_id=pane.level.run.number, coarse=_is_coarse(pane)
        )

    def heard(self, lag_ms: float | None = None) -> None:
        self._throttle.heard(lag_ms)

    def publish(self, *, everything: bool = False, polled: bool = False) -> None:
        """Send what differs from the last time. A frame of a moving map may be dropped; one at rest never is.

        A view polls where its host loses what a thread sends, so it gets again what went out since the last poll.
        """
        with self._lock:
            panes, now = self._source.panes(), time.monotonic()
            mapped = dict(zip(self._frame_traits, panes, strict=False))
            busy, phases = is_busy(panes), [_phase(pane) for pane in mapped.values()]
            frames = {
                trait: (pane.level.run.number, snapshot.iteration, _is_coarse(pane), _facing(pane))
                for trait, pane in mapped.items()
                if (snapshot := pane.level.run.report.snapshot).positions is not None
            }
            versions = {name: version() for name, version in self._versions.items()} | frames | {"_run": phases}
            keys = {key for key, version in versions.items() if everything or version != self._sent.get(key)}
            if everything or polled:
                keys |= {"_run"} | self._maybe_lost & versions.keys()
                self._maybe_lost.clear()
            else:
                if busy and not ("_run" in keys or self._may_send_frames(now)):
                    keys -= frames.keys()
                self._maybe_lost |= keys
            if keys or not busy or (now >= self._numbers_due and self._presence.watched):
                keys.add("_run")
                self._numbers_due = now + NUMBERS_SECONDS
                self._send_traits([key for key in versions if key in keys])
            self._sent.update({key: versions[key] for key in keys})
            if sent := [mapped[trait] for trait in keys & frames.keys()]:
                self._throttle.sent(now, sum(pane.state.table.n_rows * (4 if _is_coarse(pane) else 8) for pane in sent))
        if busy and self._presence.call_the_roll():
            self._send_message({"type": "roll_call"})

    def _may_send_frames(self, now: float) -> bool:
        return self._presence.displayed and self._throttle.allows(now, cell_running=self._presence.cell_running)


def _phase(pane: Pane) -> tuple[object, ...]:
    run = pane.level.run
    report = run.report
    return run.number, report.status, report.progress and report.progress.label, report.snapshot.positions is None


def _facing(pane: Pane) -> bytes:
    """A finished map still turns with the one that it faces."""
    return b"" if pane.turn is None else pane.turn.tobytes()


def _is_coarse(pane: Pane) -> bool:
    return pane.level.run.report.busy and pane.state.table.n_rows > COARSE_ROWS
