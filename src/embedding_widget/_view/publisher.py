"""Tells the views what has changed."""

import itertools
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol

from .._exploration.cache import same
from .._exploration.panes import MapSource, Pane, is_busy
from .._exploration.runtime.locks import Lock
from .._scene.frames import encode_frame
from .throttle import Throttle

# Above this many rows a moving map travels in 16 bits, which is still finer than any screen.
COARSE_ROWS = 20_000
# How often the iteration and the progress are sent when no frame goes with them.
NUMBERS_SECONDS = 0.25
# This version has no trait. When it changes, the frames go out whatever the throttle says.
_PHASES = "phases"
_UNKNOWN = object()


class Audience(Protocol):
    """What the publisher needs to know of the views."""

    cell_running: bool

    @property
    def watched(self) -> bool: ...

    @property
    def displayed(self) -> bool: ...


class Publisher:
    """Sends the traits whose versions have changed. Nothing is queued, as each is worked out when it is sent.

    Updates are numbered, so that a view can tell when it has missed one and ask for all that has changed since.
    """

    def __init__(
        self,
        source: MapSource,
        versions: Mapping[str, Callable[[], object]],
        frame_traits: Sequence[str],
        audience: Audience,
        send_traits: Callable[[Iterable[str]], None],
    ) -> None:
        """`frame_traits` has the trait for each pane that has a map of its own."""
        self._source, self._versions, self._frame_traits = source, versions, frame_traits
        self._audience, self._send_traits = audience, send_traits
        self._lock = Lock()
        self.throttle = Throttle()
        self._sequence = itertools.count(1)
        self._sent_versions: dict[str, object] = {}
        self._changed_in: dict[str, int] = {}
        self._numbers_due = 0.0
        # The last update held all that changed after the first of these revisions, up to the second.
        self.revisions = (0, 0)

    def frame(self, index: int) -> bytes:
        if index >= len(self._frame_traits):
            return b""
        pane = self._source.panes()[index]
        if (embedding := pane.newest_embedding()) is None:
            return b""
        return encode_frame(
            embedding, sequence=next(self._sequence), map_id=pane.level.run.number, coarse=_is_coarse(pane)
        )

    def publish(self, since: int | None = None) -> None:
        """Send what has changed since the last update, or else since that revision.

        A frame of a moving map may be dropped, but one at rest never is.
        """
        with self._lock:
            state, panes, now = self._source.state, self._source.panes(), time.monotonic()
            mapped = dict(zip(self._frame_traits, panes, strict=False))
            frames = {
                trait: (pane.level.run.number, snapshot.iteration, _is_coarse(pane), _facing(pane))
                for trait, pane in mapped.items()
                if (snapshot := pane.level.run.report.snapshot).positions is not None
            }
            versions = {name: version() for name, version in self._versions.items()} | frames
            versions[_PHASES] = [_phase(pane) for pane in mapped.values()]
            changed = {key for key in versions if not same(versions[key], self._sent_versions.get(key, _UNKNOWN))}
            if since is None and is_busy(panes) and _PHASES not in changed:
                if not self._may_send_frames(now):
                    changed -= frames.keys()
                if changed == {"_run"} and not (now >= self._numbers_due and self._audience.watched):
                    return
            if not changed and since is None:
                return
            last = self.revisions[1]
            self.revisions = (last if since is None else min(since, last), last + 1)
            self._changed_in |= dict.fromkeys(changed, last + 1)
            traits = [key for key in versions if key != _PHASES and self._changed_in.get(key, 0) > self.revisions[0]]
            self._send_traits([*traits, "_revision"])
            # If a command came meanwhile, what was sent may be newer than its version, and so it must go again.
            is_exact = self._source.state is state
            self._sent_versions |= {key: versions[key] if is_exact else _UNKNOWN for key in changed}
            self._numbers_due = now + NUMBERS_SECONDS
            if sent := [mapped[trait] for trait in frames.keys() & traits]:
                self.throttle.sent(now, sum(pane.state.table.n_rows * (4 if _is_coarse(pane) else 8) for pane in sent))

    def _may_send_frames(self, now: float) -> bool:
        return self._audience.displayed and self.throttle.allows(now, cell_running=self._audience.cell_running)


def _phase(pane: Pane) -> tuple[object, ...]:
    run = pane.level.run
    report = run.report
    return run.number, report.status, report.progress and report.progress.label, report.snapshot.positions is None


def _facing(pane: Pane) -> bytes:
    """Resend a converged map when its alignment changes."""
    return b"" if pane.turn is None else pane.turn.tobytes()


def _is_coarse(pane: Pane) -> bool:
    return pane.level.run.report.busy and pane.state.table.n_rows > COARSE_ROWS
