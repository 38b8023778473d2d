"""The plain facts about t-SNE and UMAP, which are needed before numba is imported."""

from abc import abstractmethod
from typing import TYPE_CHECKING, ClassVar

from ..._numeric.arrays import Doubles
from ..limits import NeighborhoodRule
from .schedule import Schedule

if TYPE_CHECKING:
    from .layout import Layout


class Recipe(NeighborhoodRule):
    """One of the methods that lay out a neighbour graph."""

    start_scale: ClassVar[float]  # the standard deviation of the start's first axis
    schedule: ClassVar[type[Schedule]]
    symbol: ClassVar[str]  # for the weight that a row gives a neighbour
    sums_to_one: ClassVar[bool] = False  # whether the graph's weights are probabilities

    def rho(self, distances: Doubles) -> float | None:
        """Of a row's distances, nearest first, the one up to which weights do not fall; if the method has one."""
        return None

    @abstractmethod
    def layout(self, dimensions: int = 2) -> "type[Layout]":
        """The compiled part. This imports numba."""
