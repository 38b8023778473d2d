"""What t-SNE and UMAP each supply, so that one solver can drive either."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, Protocol

import numpy as np

from ..._neighbors.lists import Neighbors
from ..._numeric.arrays import Doubles, Floats, Indices
from ..._numeric.jit import workshop
from ..._numeric.jit.compiler import signatures_of
from ..._numeric.jit.task_graph import TaskGraph
from ..._numeric.jit.thread_pool import thread_count
from ..._numeric.work import Work
from ..settings import Settings
from .coarsening import Coarsening
from .edges import KERNELS, Graph, symmetrize
from .schedule import Records

# Below this an iteration takes a few tenths of a millisecond, and waking a thread costs more than it saves.
_SHARED_ROWS = 3000
_BLOCK_ROWS, _MOST_BLOCKS = 256, 256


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
    iterating: TaskGraph  # Every layout in two dimensions has this.
    coarsening: Coarsening | None = None  # `global_weight` needs this, and `retarget` takes up a new one.

    @staticmethod
    @abstractmethod
    def kernels(n: int) -> tuple[object, ...]:
        """Return what a fit of n rows has to compile, other than in `compiling`."""

    @staticmethod
    @abstractmethod
    def calibrate(distances: Floats, k: int, settings: Settings) -> tuple[Floats, Doubles]:
        """Return weights for each row's first k distances, and each row's σ."""

    @classmethod
    def join(cls, lists: Neighbors, k: int, weigh: Callable[[int, int], Floats], settings: Settings) -> Work[Graph]:
        """Return the graph of each point's first k neighbours. `weigh(start, stop)` gives those points' weights."""
        return symmetrize(lists.indices, k, weigh, cls.overlap, "Weighing neighbours", settings.n_jobs)

    @staticmethod
    @abstractmethod
    def placer(positions: Floats, settings: Settings) -> Placer: ...

    @abstractmethod
    def __init__(self, positions: Floats, graph: Graph, settings: Settings) -> None:
        """The layout takes `positions` for its own."""

    @classmethod
    def foresee(cls, n: int, settings: Settings) -> None:
        """In a process's first fit, have other processes begin to compile what a map of n rows will need."""
        if (signatures := signatures_of(*KERNELS, *cls.kernels(n))) and settings.dimensions == 2:
            rows = min(n, _SHARED_ROWS)  # No larger map has other stages.
            stand_in = cls(np.zeros((rows, 2), np.float32), Graph.empty(rows), settings)
            workshop.order(signatures + stand_in.iterating.signatures())

    def compiling(self) -> Work[None]:
        """Compile what can only be compiled for the layout's own arrays."""
        yield from ()

    @abstractmethod
    def retarget(self, graph: Graph, settings: Settings) -> None:
        """Follow another graph or other settings, keeping the positions and the momentum."""

    @abstractmethod
    def advance(self, plan: Records) -> Records:
        """Move every point once for each record of its method's plan, and give a `schedule.READING` for each."""

    @abstractmethod
    def loss(self) -> float: ...


def row_blocks(n: int) -> int:
    """Count the blocks of a pass over the points. The count depends on n alone, so sums round the same."""
    return min(max(n // _BLOCK_ROWS, 1), _MOST_BLOCKS)


def useful_threads(n: int, n_jobs: int) -> int:
    """Return how many threads a map of n points can keep busy."""
    return 1 if n < _SHARED_ROWS else min(thread_count(n_jobs), row_blocks(n) // 4)


def block_size(n: int, n_jobs: int) -> int:
    """Return how many rows to hand out at a time, for a layout driven from Python.

    Each block ends by taking the GIL.
    """
    threads = useful_threads(n, n_jobs)
    return n if threads == 1 else -(-n // (4 * threads))
