"""Which settings the data allows: what is clamped, what is refused, and how far the sliders go."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import ClassVar

from ..errors import UserError
from .settings import Settings, Slider

MAX_PAIRS = 200_000_000  # rows × neighbours
MAX_ROWS = 2**24  # An edge's word must keep some bits for its weight.
# The lists take 8 bytes a pair, a graph 8 while it is made, and the graph that drives the map meanwhile up to 6.
_BYTES_PER_PAIR = 22


class NeighborhoodRule(ABC):
    """How a method's main parameter decides the number of neighbours."""

    parameter: ClassVar[str]  # the setting that decides the size of a neighbourhood

    @abstractmethod
    def bounds(self, max_neighbors: int) -> tuple[float, float]:
        """Return the values of `parameter` that make sense for rows with this many others to choose from."""

    @abstractmethod
    def width(self, value: float) -> int:
        """Return how many neighbours a value of `parameter` calls for."""

    @abstractmethod
    def largest_value(self, width: int) -> int:
        """Return the largest whole value of `parameter` that calls for no more than `width` neighbours."""


class Limits:
    def __init__(self, n: int, max_neighbors: int, counted: str = "rows") -> None:
        self.n, self._max_neighbors, self._counted = n, max_neighbors, counted

    def among(self, points: int) -> "Limits":
        """Return the limits once the rows are known to hold this many distinct ones."""
        return self if points == self.n else Limits(points, min(self._max_neighbors, points - 1), "distinct rows")

    def width(self, recipe: NeighborhoodRule, settings: Settings) -> int:
        """Return how many neighbours each row gets under clamped settings."""
        return min(recipe.width(getattr(settings, recipe.parameter)), self._max_neighbors)

    def generous_width(self, recipe: NeighborhoodRule, settings: Settings) -> int:
        """Return what to search for when a slider outruns the known lists: it is likely to go further."""
        needed = self.width(recipe, settings)
        # Headroom is not worth gigabytes.
        return max(needed, min(needed * 3 // 2, self._max_neighbors, MAX_PAIRS // 4 // self.n))

    def clamp(self, recipe: NeighborhoodRule, settings: Settings) -> Settings:
        low, high = recipe.bounds(self._max_neighbors)
        return replace(settings, **{recipe.parameter: min(max(getattr(settings, recipe.parameter), low), high)})

    def narrow(self, recipe: NeighborhoodRule, slider: Slider) -> Slider:
        """Return the part of the slider for the recipe's parameter that this data allows."""
        low, high = recipe.bounds(self._max_neighbors)
        high = max(low, min(high, slider.high, recipe.largest_value(MAX_PAIRS // self.n)))
        return slider._replace(low=slider.low if high > slider.low else low, high=high)

    def check(self, recipe: NeighborhoodRule, settings: Settings) -> list[str]:
        """Return notices of what is clamped, and raise for what cannot be done."""
        self._check_memory(recipe, self.clamp(recipe, settings))
        return self.clamping(recipe, settings)

    def check_neighbors(self, k: int) -> None:
        """Raise if every row's k nearest are too many to hold."""
        if self.n * k > MAX_PAIRS:
            raise UserError(
                f"{k:,} neighbours for each of {self.n:,} rows are past the limit of {MAX_PAIRS:,} rows × neighbours. "
                f"Ask for {MAX_PAIRS // self.n:,} or fewer."
            )

    def clamping(self, recipe: NeighborhoodRule, settings: Settings) -> list[str]:
        """Return notices of what is clamped."""
        name, clamped = recipe.parameter, self.clamp(recipe, settings)
        given, used = getattr(settings, name), getattr(clamped, name)
        if given < used:
            return [f"{name} {given:g} is too small; using {used:g}."]
        if given > used:
            whole = self._max_neighbors == self.n - 1
            cause = (
                f"{self.n:,} {self._counted}" if whole else f"a graph with {self._max_neighbors:,} neighbours per row"
            )
            return [f"{name} {given:g} is too large for {cause}; using {used:g}."]
        return []

    def _check_memory(self, recipe: NeighborhoodRule, settings: Settings) -> None:
        if self.n > MAX_ROWS:
            raise UserError(
                f"{self.n:,} rows are past the limit of {MAX_ROWS:,}. Fit a sample, and transform the rest."
            )
        k = self.width(recipe, settings)
        if self.n * k > MAX_PAIRS:
            raise UserError(
                f"{recipe.parameter} {getattr(settings, recipe.parameter):g} needs {k:,} neighbours for each of "
                f"{self.n:,} rows, about {self.n * k * _BYTES_PER_PAIR / 1e9:.1f} GB of memory. The limit is "
                f"{MAX_PAIRS:,} rows × neighbours: lower {recipe.parameter} to "
                f"{recipe.largest_value(MAX_PAIRS // self.n):,} or less, or use fewer rows."
            )
