"""The plain facts about t-SNE and UMAP, which the engine needs before numba is imported."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from .settings import Settings

if TYPE_CHECKING:
    from .layout import Layout


class Recipe(ABC):
    """One of the methods that lay out a neighbour graph."""

    parameter: ClassVar[str]  # the setting that decides the size of a neighbourhood
    start_scale: ClassVar[float]  # the standard deviation of the start's first axis

    @abstractmethod
    def bounds(self, max_neighbors: int) -> tuple[float, float]:
        """The values of `parameter` that make sense for rows with this many others to choose from."""

    @abstractmethod
    def width(self, value: float) -> int:
        """How many neighbours a value of `parameter` calls for."""

    @abstractmethod
    def largest_value(self, width: int) -> int:
        """The largest whole value of `parameter` that calls for no more than `width` neighbours."""

    @abstractmethod
    def run_length(self, settings: Settings, n: int) -> int:
        """Iterations in a fresh run."""

    @abstractmethod
    def settling_length(self, settings: Settings, n: int) -> int:
        """Iterations that follow a change of settings."""

    @abstractmethod
    def layout(self) -> "type[Layout]":
        """The compiled part. This imports numba."""
