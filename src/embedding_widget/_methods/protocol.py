"""What every method offers to whoever drives it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from .._numeric.arrays import Floats
from .._numeric.work import Progress
from .settings import Settings


@dataclass(frozen=True)
class Checkpoint:
    """A map as it was saved."""

    positions: Floats
    iteration: int
    converged: bool
    loss: float | None = None
    scrubbed: bool = False
    # From `Solver.bookmark`. It is empty in a file of version 1, and may come from another release.
    bookmark: dict[str, Any] = field(default_factory=dict)


class Solver(Protocol):
    """A fit that can be stepped. It has no thread, clock or callback, and one thread drives it at a time."""

    @property
    def iteration(self) -> int:
        """How many times the points have been moved."""

    @property
    def run_length(self) -> int:
        """About how many iterations a fresh run takes."""

    @property
    def converged(self) -> bool:
        """Whether the map is final for the newest settings. If so, `step` does nothing."""

    @property
    def scrubbed(self) -> bool:
        """Whether the map may differ from that of a new solver with the same settings."""

    @property
    def progress(self) -> Progress | None:
        """What is still being prepared for the newest settings; None once they drive the map."""

    @property
    def notices(self) -> list[str]:
        """What the fit found that the user should know."""

    @property
    def explained_variance(self) -> tuple[float, float] | None:
        """Each axis's share of the total variance, where the axes have a meaning."""

    @property
    def samples(self) -> Sequence[tuple[int, float]]:
        """(iteration, loss) from the last step. Which iterations are sampled does not depend on the steps' sizes."""

    def step(self, most: int = 1) -> None:
        """Do a bounded piece of work: some preparation, at most `most` iterations, or both."""

    def positions(self) -> Floats | None:
        """Return an (n, 2) copy in input order, or None until the start is known."""

    def loss(self) -> float | None:
        """Return the loss at the current positions, or None until it is defined. Asking changes nothing."""

    def update(self, settings: Settings) -> None:
        """Go on from the current positions under new settings. The work is left to `step`."""

    def bookmark(self) -> dict[str, Any]:
        """Return where the run stands in its schedule, as JSON."""

    def adopt(self, saved: Checkpoint) -> None:
        """Go on from a saved map, before the first step. If it had converged, nothing is computed until an update."""

    def release(self) -> None:
        """Give up the memory of whatever `step` can make again. An unfinished run still ends on the same map."""
