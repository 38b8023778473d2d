"""What a widget shows: one map, or several side by side."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from .._analysis.placing import Placed
from .._numeric.arrays import Floats, Mask
from .colorings import Colorings
from .level import Level
from .state import State


class Pane(NamedTuple):
    level: Level  # This gives the map.
    state: State  # This gives the colours and the selection.
    title: str = ""
    shown: Mask | None = None  # The other rows are grey.
    turn: Floats | None = None  # This rotates or mirrors the map, to align it with its neighbours.
    placed: Placed | None = None  # These new rows are marked on it.

    def newest_embedding(self) -> Floats | None:
        """Return the coordinates without waiting, or None before the first picture."""
        positions = self.level.run.report.snapshot.positions
        return None if positions is None else self._placed(positions)

    def embedding(self) -> Floats:
        return self._placed(self.level.positions())

    def _placed(self, positions: Floats) -> Floats:
        return self.level.rows.for_every_row(positions if self.turn is None else positions @ self.turn)


class MapSource(Protocol):
    """An exploration, or a comparison of its maps."""

    @property
    def colorings(self) -> Colorings: ...

    @property
    def state(self) -> State: ...

    def panes(self) -> Sequence[Pane]: ...

    def refresh(self) -> None:
        """Have the work in the background catch up with the maps."""

    def set_watched(self, watched: bool) -> None:
        """Take note of whether any view shows the maps, or any caller waits for them."""

    def close(self) -> None: ...


def is_busy(panes: Sequence[Pane]) -> bool:
    return any(pane.level.run.report.busy for pane in panes)
