"""PCA as a solver: the linear baseline, which is done as soon as it is prepared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._neighbors.reduction import PrincipalAxes
from .._neighbors.space import Space
from .._numeric.arrays import Doubles, Floats
from .._numeric.components import LABEL
from .._numeric.encoding import to_float32
from .._numeric.work import Progress, Work
from .settings import Settings

# Beyond this, squared distances on the map would leave float32, so the map leaves the data's units.
_LARGEST = 1e15


def map_unit(axes: PrincipalAxes, scores: Doubles) -> float:
    """The factor from scores to map coordinates: to the data's units, unless those are extreme."""
    peak = float(np.abs(scores).max())
    return axes.unit if 1 / _LARGEST <= peak * axes.unit <= _LARGEST else min(1.0, _LARGEST / peak)


@dataclass(frozen=True)
class _Fit:
    standardize: bool
    axes: PrincipalAxes
    unit: float
    positions: Floats


class PCASolver:
    """Of the settings, only `standardize` changes its map."""

    def __init__(self, space_for: Callable[[Settings], Space], settings: Settings) -> None:
        self._space_for, self._settings = space_for, settings
        self._fit: _Fit | None = None
        self._work: Work[_Fit] | None = None
        self._progress = Progress(LABEL, 0.0)
        self._iteration = 0

    @property
    def iteration(self) -> int:
        return self._iteration

    @property
    def converged(self) -> bool:
        return self._fit is not None and self._fit.standardize == self._settings.standardize

    @property
    def progress(self) -> Progress | None:
        return None if self.converged else self._progress

    @property
    def notices(self) -> list[str]:
        if self._settings.metric == "euclidean":
            return []
        return [f'PCA is always Euclidean: metric="{self._settings.metric}" applies to t-SNE and UMAP only.']

    @property
    def explained_variance(self) -> tuple[float, float] | None:
        """Each axis's share of the total variance."""
        if self._fit is None:
            return None
        shares = np.append(self._fit.axes.variance_shares, 0.0)
        return float(shares[0]), float(shares[1])

    def step(self) -> None:
        if self.converged:
            return
        self._work = self._work or self._solve(self._settings)
        try:
            self._progress = next(self._work)
        except StopIteration as done:
            self._fit, self._work = done.value, None
            self._iteration += 1

    def positions(self) -> Floats | None:
        return None if self._fit is None else self._fit.positions.copy()

    def loss(self) -> float | None:
        explained = self.explained_variance
        return None if explained is None else max(0.0, 1 - sum(explained))

    def update(self, settings: Settings) -> None:
        if settings.standardize != self._settings.standardize:
            self._work, self._progress = None, Progress(LABEL, 0.0)
        self._settings = settings

    def place(self, rows: Any) -> Floats:
        """New rows on the converged map."""
        if self._fit is None:
            raise RuntimeError("The map has not been fitted yet.")
        return _on_plane(self._fit.axes.project(rows) * self._fit.unit)

    def _solve(self, settings: Settings) -> Work[_Fit]:
        axes, scores = yield from self._space_for(settings).principal_axes()
        unit = map_unit(axes, scores)
        return _Fit(settings.standardize, axes, unit, _on_plane(scores * unit))


def _on_plane(coordinates: Doubles) -> Floats:
    """A single column has no second axis, and lies on a line."""
    return to_float32(np.pad(coordinates, ((0, 0), (0, 2 - coordinates.shape[1]))))
