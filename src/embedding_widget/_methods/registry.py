"""Each method, declared once: what it is called, what it needs and can do, and how its solver is made.

Nothing above this module tests a method's name. The parameters are declared in `settings.py`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from .._numeric.arrays import Doubles, Floats, Rows
from ..errors import UserError
from .checks import Choice, Rule
from .dataset import Dataset
from .graph.recipe import Recipe
from .graph.solver import GraphSolver
from .pca import PCASolver
from .protocol import Solver
from .settings import PARAMETERS, Settings
from .tsne import TSNERecipe
from .umap import UMAPRecipe


class Neighborhood(NamedTuple):
    """A row's nearest rows in the data with their weights, nearest first. Lengths are in the data's units."""

    rows: Rows
    distances: Doubles
    weights: Doubles
    sigma: float
    rho: float | None
    symbol: str


@dataclass(frozen=True)
class Method(ABC):
    label: str
    loss: str  # the short name of its loss
    recipe: Recipe | None = None  # how it weighs a row's neighbours, if it does
    # A method without iterations has nothing to pause: it follows its settings at once.
    iterates: ClassVar[bool] = False
    is_given: ClassVar[bool] = False  # It shows the user's coordinates.

    @abstractmethod
    def solver(self, dataset: Dataset, settings: Settings, start: Floats | None = None, borrow: bool = False) -> Solver:
        """`start` replaces `settings.init`. `borrow` allows neighbour lists that another run has found."""

    def obstacle(self, dataset: Dataset) -> str | None:
        """Return why this data rules the method out, whatever the settings."""
        return None

    def check(self, dataset: Dataset, settings: Settings) -> list[str]:
        """Return notices of what would be clamped. Raise, with what to change, for what cannot be done."""
        dataset.check(settings)
        if obstacle := self.obstacle(dataset):
            raise UserError(obstacle)
        return matrix.notices if (matrix := dataset.known_matrix) else []

    def variant(self, settings: Settings) -> str:
        """Return what a caption must add because the map is not that of the published method, or else no text."""
        weight = settings.live_values().get("global_weight")
        return f"global weight {weight:g}" if weight else ""

    def most_neighbors(self, dataset: Dataset) -> int:
        """Return how many neighbours it weighs at the high end of its slider."""
        if (recipe := self.recipe) is None or (slider := PARAMETERS[recipe.parameter].slider) is None:
            return 0
        return min(recipe.width(dataset.limits.narrow(recipe, slider).high), dataset.limits.n - 1)

    def neighborhood(self, dataset: Dataset, row: int, settings: Settings) -> Neighborhood:
        if (recipe := self.recipe) is None:
            raise UserError(f"{self.label} does not weigh neighbours. Use method 'tsne' or 'umap'.")
        settings = dataset.limits.clamp(recipe, settings)
        space, k = dataset.space(settings), dataset.limits.width(recipe, settings)
        rows, distances = space.nearest_to(row, k)
        linked = np.isfinite(space.edge_lengths(distances[None], k)[0])
        rows, distances = rows[linked].astype(np.intp), distances[linked]
        if len(rows) == 0:
            return Neighborhood(rows, distances, np.empty(0), 0.0, recipe.rho(distances), recipe.symbol)
        unit = float(distances[-1]) or 1.0  # The data's units may not fit in float32.
        scaled = (distances[None] / unit).astype(np.float32)
        weights, sigmas = recipe.layout().calibrate(scaled, len(rows), settings)
        sigma = float(sigmas[0]) * unit
        return Neighborhood(rows, distances, weights[0].astype(np.float64), sigma, recipe.rho(distances), recipe.symbol)


@dataclass(frozen=True)
class GraphMethod(Method):
    """Lays out a graph of neighbours."""

    recipe: Recipe
    iterates: ClassVar[bool] = True

    def solver(
        self, dataset: Dataset, settings: Settings, start: Floats | None = None, borrow: bool = False
    ) -> GraphSolver:
        return GraphSolver(self.recipe, dataset, settings, start, borrow)

    def check(self, dataset: Dataset, settings: Settings) -> list[str]:
        return super().check(dataset, settings) + dataset.limits.check(self.recipe, settings)


class LinearMethod(Method):
    def solver(self, dataset: Dataset, settings: Settings, start: Floats | None = None, borrow: bool = False) -> Solver:
        return PCASolver(dataset.space, settings)

    def obstacle(self, dataset: Dataset) -> str | None:
        if (matrix := dataset.known_matrix) and matrix.is_distances:
            return f"{self.label} needs features, not precomputed distances. Use method 'tsne' or 'umap'."
        return None


class GivenMethod(Method):
    is_given = True

    def solver(self, dataset: Dataset, settings: Settings, start: Floats | None = None, borrow: bool = False) -> Solver:
        raise UserError("A given map is not fitted. Use method 'tsne', 'umap' or 'pca'.")


GRAPH_METHODS = {
    "tsne": GraphMethod("t-SNE", "KL", TSNERecipe()),
    "umap": GraphMethod("UMAP", "cross-entropy", UMAPRecipe()),
}
METHODS: dict[str, Method] = {**GRAPH_METHODS, "pca": LinearMethod("PCA", "unexplained")}
# The lens of a given map weighs neighbours as t-SNE would.
GIVEN = "given"
METHODS[GIVEN] = GivenMethod("Given", "", TSNERecipe())

# The check of each setting that can change during a run.
LIVE_RULES: dict[str, Rule] = {"method": Choice(tuple(METHODS))} | {
    name: each.rule for name, each in PARAMETERS.items()
}
