"""UMAP (McInnes, Healy and Melville, 2018)."""

from typing import TYPE_CHECKING

from ..._numeric.arrays import Doubles
from ..graph.recipe import Recipe
from .epochs import UMAPSchedule

if TYPE_CHECKING:
    from ..graph.layout import Layout


class UMAPRecipe(Recipe):
    parameter = "n_neighbors"  # It counts the point itself, as in umap-learn.
    start_scale = 3.0
    schedule = UMAPSchedule
    symbol = "v(j|i)"

    def rho(self, distances: Doubles) -> float:
        return float(next(iter(distances[distances > 0]), 0.0))

    def bounds(self, max_neighbors: int) -> tuple[float, float]:
        return 2, max(2, max_neighbors + 1)

    def width(self, value: float) -> int:
        return int(value) - 1

    def largest_value(self, width: int) -> int:
        return width + 1

    def layout(self, dimensions: int = 2) -> "type[Layout]":
        if dimensions != 2:
            from .any_dimension import AnyDimensionLayout

            return AnyDimensionLayout
        from .descent import UMAPLayout

        return UMAPLayout
