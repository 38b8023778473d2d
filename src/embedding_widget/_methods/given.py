"""A layout that exists already, as a solver that has nothing to do."""

from dataclasses import dataclass
from typing import Any

from .._numeric.arrays import Floats
from .protocol import Checkpoint
from .settings import Settings


@dataclass
class GivenMap:
    coordinates: Floats

    iteration = 0
    run_length = 1
    samples: tuple[tuple[int, float], ...] = ()
    converged = True
    scrubbed = False
    progress = None
    explained_variance = None

    @property
    def notices(self) -> list[str]:
        return []

    def positions(self) -> Floats:
        return self.coordinates.copy()

    def loss(self) -> None:
        return None

    def bookmark(self) -> dict[str, Any]:
        return {}

    def adopt(self, saved: Checkpoint) -> None:
        self.coordinates = saved.positions

    def step(self, most: int = 1) -> None: ...

    def update(self, settings: Settings) -> None: ...

    def release(self) -> None: ...
