"""Which settings the data allows: what is clamped, what is refused, and how far the sliders go."""

from dataclasses import replace

from .._numeric.matrix import Matrix
from .recipe import Recipe
from .settings import Settings
from .tsne import TSNERecipe
from .umap import UMAPRecipe

RECIPES: dict[str, Recipe] = {"tsne": TSNERecipe(), "umap": UMAPRecipe()}

MAX_PAIRS = 200_000_000  # rows × neighbours
MAX_ROWS = 2**24  # an edge's word must keep some bits for its weight
# The lists take 8 bytes a pair, a graph 8 while it is made, and the graph that drives the map meanwhile up to 6.
_BYTES_PER_PAIR = 22
_SLIDER_LOW, _SLIDER_HIGH = 2, 200


def check_metric(matrix: Matrix, settings: Settings) -> None:
    if matrix.is_distances and settings.metric != "precomputed":
        raise ValueError(
            f"The data are precomputed distances, so the metric cannot become {settings.metric!r}. "
            "Start again from the features."
        )
    if settings.metric == "precomputed" and not matrix.is_distances:
        raise ValueError(
            "The data are features, so the metric cannot become 'precomputed'. "
            "Start again from a matrix of distances, with metric='precomputed'."
        )
    if settings.method == "pca" and matrix.is_distances:
        raise ValueError("PCA needs features, not precomputed distances. Use method 'tsne' or 'umap'.")


class Limits:
    def __init__(self, n: int, max_neighbors: int) -> None:
        self.n, self._max_neighbors = n, max_neighbors

    def width(self, settings: Settings) -> int:
        """How many neighbours each row gets under clamped settings."""
        recipe = RECIPES[settings.method]
        return min(recipe.width(getattr(settings, recipe.parameter)), self._max_neighbors)

    def generous_width(self, settings: Settings) -> int:
        """What to search for when a slider outruns the known lists: it is likely to go further."""
        needed = self.width(settings)
        # Headroom is not worth gigabytes.
        return max(needed, min(needed * 3 // 2, self._max_neighbors, MAX_PAIRS // 4 // self.n))

    def clamp(self, settings: Settings) -> Settings:
        recipe = RECIPES.get(settings.method)
        if recipe is None:
            return settings
        low, high = recipe.bounds(self._max_neighbors)
        return replace(settings, **{recipe.parameter: min(max(getattr(settings, recipe.parameter), low), high)})

    def sliders(self) -> dict[str, tuple[float, float]]:
        ranges = {}
        for recipe in RECIPES.values():
            low, high = recipe.bounds(self._max_neighbors)
            high = max(low, min(high, _SLIDER_HIGH, recipe.largest_value(MAX_PAIRS // self.n)))
            ranges[recipe.parameter] = (_SLIDER_LOW if high > _SLIDER_LOW else low, high)
        return ranges

    def check(self, settings: Settings) -> list[str]:
        """Notices of what is clamped. Raises ValueError for what cannot be done."""
        if settings.method == "pca":
            return []
        clamped = self.clamp(settings)
        self._check_memory(clamped)
        name = RECIPES[settings.method].parameter
        given, used = getattr(settings, name), getattr(clamped, name)
        if given < used:
            return [f"{name} {given:g} is too small; using {used:g}."]
        if given > used:
            whole = self._max_neighbors == self.n - 1
            cause = f"{self.n:,} rows" if whole else f"a graph with {self._max_neighbors:,} neighbours per row"
            return [f"{name} {given:g} is too large for {cause}; using {used:g}."]
        return []

    def _check_memory(self, settings: Settings) -> None:
        if self.n > MAX_ROWS:
            raise ValueError(
                f"{self.n:,} rows are past the limit of {MAX_ROWS:,}. Fit a sample, and transform the rest."
            )
        recipe, k = RECIPES[settings.method], self.width(settings)
        if self.n * k > MAX_PAIRS:
            raise ValueError(
                f"{recipe.parameter} {getattr(settings, recipe.parameter):g} needs {k:,} neighbours for each of "
                f"{self.n:,} rows, about {self.n * k * _BYTES_PER_PAIR / 1e9:.1f} GB of memory. The limit is "
                f"{MAX_PAIRS:,} rows × neighbours: lower {recipe.parameter} to "
                f"{recipe.largest_value(MAX_PAIRS // self.n):,} or less, or use fewer rows."
            )
