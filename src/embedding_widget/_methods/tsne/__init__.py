"""t-SNE (van der Maaten and Hinton, 2008)."""

from typing import TYPE_CHECKING

from ..graph.recipe import Recipe
from .annealing import TSNESchedule

if TYPE_CHECKING:
    from ..graph.layout import Layout


class TSNERecipe(Recipe):
    parameter = "perplexity"
    start_scale = 1e-4  # Kobak and Berens, 2019
    schedule = TSNESchedule
    symbol = "p(j|i)"
    sums_to_one = True

    def bounds(self, max_neighbors: int) -> tuple[float, float]:
        # Nearer to the number of rows P is almost uniform, and the map says nothing.
        return 1.0, max(1.5, max_neighbors / 2)

    def width(self, value: float) -> int:
        return int(3 * value)

    def largest_value(self, width: int) -> int:
        return width // 3

    def layout(self, dimensions: int = 2) -> "type[Layout]":
        if dimensions != 2:
            from .tree_descent import TreeLayout

            return TreeLayout
        from .descent import TSNELayout

        return TSNELayout
