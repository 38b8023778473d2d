"""What every method offers to whoever drives it."""

from typing import Protocol

from .._numeric.arrays import Floats
from .._numeric.work import Progress
from .settings import Settings


class Solver(Protocol):
    """A fit that can be stepped. It has no thread, clock or callback, and one thread drives it at a time."""

    @property
    def iteration(self) -> int:
        """How many times the points have been moved."""

    @property
    def converged(self) -> bool:
        """Whether the map is final for the newest settings. If so, `step` does nothing."""

    @property
    def progress(self) -> Progress | None:
        """What is still being prepared for the newest settings; None once they drive the map."""

    @property
    def notices(self) -> list[str]:
        """What the fit found that the user should know."""

    def step(self) -> None:
        """Do a bounded piece of work: some preparation, at most one iteration, or both."""

    def positions(self) -> Floats | None:
        """An (n, 2) copy in input order; None until the start is known."""

    def loss(self) -> float | None:
        """The loss at the current positions; None until it is defined. Asking changes nothing."""

    def update(self, settings: Settings) -> None:
        """Go on from the current positions under new settings. The work is left to `step`."""
