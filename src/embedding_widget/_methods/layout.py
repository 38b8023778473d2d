"""What t-SNE and UMAP each supply, so that one solver can drive either."""

from abc import ABC, abstractmethod
from typing import ClassVar, Protocol

from .._numeric.arrays import Doubles, Floats, Indices
from .._numeric.pool import thread_count
from .graph import Graph
from .settings import Settings

# Below this an iteration takes a few tenths of a millisecond, and waking a thread costs more than it saves.
_SHARED_ROWS = 3000


class Placer(Protocol):
    """Puts new rows on a finished map, each without regard to the others."""

    @property
    def width(self) -> int:
        """How many neighbours it wants for each new row."""

    def __call__(self, neighbors: Indices, distances: Floats) -> Floats: ...


class Layout(ABC):
    """Points that move to match a graph, both in the neighbour lists' own numbering."""

    # An edge weighs a + b - overlap·a·b, where a and b are `share` times what `calibrate` gave its two directions.
    share: ClassVar[float]
    overlap: ClassVar[float]

    positions: Floats

    @staticmethod
    @abstractmethod
    def kernels(n: int) -> tuple[object, ...]:
        """What a fit of n rows has to compile."""

    @staticmethod
    @abstractmethod
    def calibrate(distances: Floats, k: int, settings: Settings) -> tuple[Floats, Doubles]:
        """Weights for each row's first k distances, and each row's σ."""

    @staticmethod
    @abstractmethod
    def placer(positions: Floats, settings: Settings) -> Placer: ...

    @abstractmethod
    def __init__(self, positions: Floats, graph: Graph, settings: Settings) -> None:
        """Takes `positions` for its own."""

    @abstractmethod
    def retarget(self, graph: Graph, settings: Settings) -> None:
        """Follow another graph or other settings, keeping the positions and the momentum."""

    @abstractmethod
    def advance(self, iteration: int, end: int) -> None:
        """Move every point once, in a schedule that began at 0 and is to stop before iteration `end`."""

    @abstractmethod
    def loss(self) -> float: ...


def block_size(n: int, n_jobs: int, per_thread: int = 2) -> int:
    """Rows to hand out at a time, for kernels whose rows do not affect each other.

    Blocks are few because each ends by taking the GIL, which can cost 5 ms while a cell runs Python code.
    """
    threads = thread_count(n_jobs)
    return n if n < _SHARED_ROWS or threads == 1 else max(_SHARED_ROWS // 4, -(-n // (per_thread * threads)))
