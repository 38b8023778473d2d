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
    symbol: ClassVar[str]  # This stands for the weight that a row gives a neighbour.
    sums_to_one: ClassVar[bool] = False  # whether the graph's weights are probabilities

    def rho(self, distances: Doubles) -> float | None:
        """Return the distance up to which a row's weights do not fall, if the method has one.

        `distances` are ascending.
        """
        return None

    @abstractmethod
    def layout(self, dimensions: int = 2) -> "type[Layout]":
        """Return the class of the compiled layout. This imports numba."""
