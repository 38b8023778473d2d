"""The plain facts about t-SNE and UMAP, which are needed before numba is imported."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

from ..._numeric.arrays import Doubles
from .schedule import Schedule

if TYPE_CHECKING:
    from .layout import Layout


class Recipe(ABC):
    """One of the methods that lay out a neighbour graph."""

    parameter: ClassVar[str]  # the setting that decides the size of a neighbourhood
    start_scale: ClassVar[float]  # the standard deviation of the start's first axis
    schedule: ClassVar[type[Schedule]]
    symbol: ClassVar[str]  # for the weight that a row gives a neighbour
    sums_to_one: ClassVar[bool] = False  # whether the graph's weights are probabilities

    def rho(self, distances: Doubles) -> float | None:
        """Of a row's distances, nearest first, the one up to which weights do not fall; if the method has one."""
        return None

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
    def layout(self, dimensions: int = 2) -> "type[Layout]":
        """The compiled part. This imports numba."""
