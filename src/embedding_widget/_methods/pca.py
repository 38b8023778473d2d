"""PCA as a solver: the linear baseline, which is done as soon as it is prepared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._neighbors.index import NeighborIndex
from .._neighbors.reduction import PrincipalAxes
from .._numeric.arrays import Doubles, Floats
from .._numeric.components import LABEL
from .._numeric.encoding import to_float32
from .._numeric.work import Progress, Work
from .protocol import Checkpoint
from .settings import Settings

# Beyond this, squared distances on the map would leave float32, so the map leaves the data's units.
_LARGEST = 1e15


def _map_unit(axes: PrincipalAxes, scores: Doubles) -> float:
    """Return the factor from scores to map coordinates: to the data's units, unless those are extreme."""
    peak = float(np.abs(scores).max())
    return axes.unit if 1 / _LARGEST <= peak * axes.unit <= _LARGEST else min(1.0, _LARGEST / peak)


@dataclass(frozen=True)
class _Fit:
    standardize: bool
    positions: Floats
    loss: float | None
    shares: tuple[float, float] | None


class PCASolver:
    """Of the settings, only `standardize` changes its map."""

    run_length = 1
    samples = ()
    scrubbed = False

    def __init__(self, space_for: Callable[[Settings], NeighborIndex], settings: Settings) -> None:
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
        return None if self._fit is None else self._fit.shares

    def step(self, most: int = 1) -> None:
        if self.converged:
            return
        work, self._work = self._work or self._solve(self._settings), None  # It is kept only if the work goes on.
        try:
            self._progress, self._work = next(work), work
        except StopIteration as done:
            self._fit = done.value
            self._iteration += 1

    def positions(self) -> Floats | None:
        return None if self._fit is None else self._fit.positions.copy()

    def loss(self) -> float | None:
        return None if self._fit is None else self._fit.loss

    def update(self, settings: Settings) -> None:
        if settings.standardize != self._settings.standardize:
            self._work, self._progress = None, Progress(LABEL, 0.0)
        self._settings = settings

    def bookmark(self) -> dict[str, Any]:
        return {}

    def release(self) -> None:
        self._work = None

    def adopt(self, saved: Checkpoint) -> None:
        """Take a saved map as it is. One that had not converged has nothing worth keeping."""
        if not saved.converged:
            return
        positions, loss = saved.positions, saved.loss
        variances = positions.var(axis=0, dtype=np.float64)
        shares = None
        if loss is not None and variances.any():
            first, second = variances / variances.sum() * (1 - loss)
            shares = float(first), float(second)
        self._fit = _Fit(self._settings.standardize, positions.copy(), loss, shares)
        self._iteration = saved.iteration

    def _solve(self, settings: Settings) -> Work[_Fit]:
        axes, scores = yield from self._space_for(settings).principal_axes()
        missing = 2 - scores.shape[1]  # A single column has no second axis, and lies on a line.
        positions = to_float32(np.pad(scores * _map_unit(axes, scores), ((0, 0), (0, missing))))
        first, second = map(float, np.pad(axes.variance_shares, (0, missing)))
        return _Fit(settings.standardize, positions, max(0.0, 1 - first - second), (first, second))
