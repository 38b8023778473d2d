"""UMAP (McInnes, Healy and Melville, 2018)."""

from typing import TYPE_CHECKING

from ..._numeric.arrays import Doubles
from ..recipe import Recipe
from ..settings import Settings

if TYPE_CHECKING:
    from ..layout import Layout


def epochs(settings: Settings, n: int) -> int:
    if settings.max_iterations is not None:
        return settings.max_iterations
    return 500 if n <= 10_000 else 200


class UMAPRecipe(Recipe):
    parameter = "n_neighbors"  # counts the point itself, as in umap-learn
    start_scale = 3.0
    symbol = "v(j|i)"

    def rho(self, distances: Doubles) -> float:
        return float(next(iter(distances[distances > 0]), 0.0))

    def bounds(self, max_neighbors: int) -> tuple[float, float]:
        return 2, max(2, max_neighbors + 1)

    def width(self, value: float) -> int:
        return int(value) - 1

    def largest_value(self, width: int) -> int:
        return width + 1

    def run_length(self, settings: Settings, n: int) -> int:
        return epochs(settings, n)

    def settling_length(self, settings: Settings, n: int) -> int:
        return max(1, epochs(settings, n) // 2)

    def layout(self) -> "type[Layout]":
        from .descent import UMAPLayout

        return UMAPLayout
