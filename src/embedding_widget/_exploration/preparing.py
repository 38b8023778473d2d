"""A dataset and a solver for features that are still being prepared.

The run's own thread does the preparation, as its first steps. So it shows progress as the search does, it fails the
run with its cause, and it stops when a newer request closes the run.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from .._methods.dataset import Dataset
from .._methods.limits import Limits
from .._methods.protocol import Checkpoint, Solver
from .._methods.settings import Settings
from .._numeric.arrays import Floats
from .._numeric.matrix import Matrix
from .._numeric.shared_work import SharedWork
from .._numeric.work import Progress, Work

_BEGINNING = Progress("Reading the data", 0.0)


class PendingDataset(Dataset):
    """Only its number of rows is known at first. Whatever needs its matrix waits for the work, and helps with it."""

    def __init__(self, work: SharedWork[Matrix], n: int) -> None:
        self._work = work
        self._begin(Limits(n, n - 1))

    @property
    def matrix(self) -> Matrix:
        return self._work.result()

    @property
    def known_matrix(self) -> Matrix | None:
        return self._work.known

    def ready(self) -> Work[Matrix]:
        return self._work.pieces()


class PreparingSolver:
    """Stands in for a solver until its dataset is ready, and then hands everything on to it."""

    def __init__(self, dataset: Dataset, settings: Settings, make: Callable[[Settings], Solver]) -> None:
        self._dataset, self._make = dataset, make
        self._first = self._settings = settings
        self._saved: Checkpoint | None = None
        self._progress = _BEGINNING
        self._solver = None if dataset.known_matrix is None else make(self._in_force(settings))

    @property
    def iteration(self) -> int:
        return self._solver.iteration if self._solver else self._saved.iteration if self._saved else 0

    @property
    def run_length(self) -> int:
        return self._solver.run_length if self._solver else 1

    @property
    def points(self) -> int | None:
        """How many distinct rows the map has, for a method that merges copies."""
        return getattr(self._solver, "points", None)

    @property
    def converged(self) -> bool:
        if self._solver:
            return self._solver.converged
        return bool(self._saved and self._saved.converged) and self._first.live_values() == self._settings.live_values()

    @property
    def scrubbed(self) -> bool:
        if self._solver:
            return self._solver.scrubbed
        return self._saved is not None and (self._saved.scrubbed or not self._saved.converged)

    @property
    def progress(self) -> Progress | None:
        return self._solver.progress if self._solver else None if self.converged else self._progress

    @property
    def notices(self) -> list[str]:
        return self._solver.notices if self._solver else []

    @property
    def explained_variance(self) -> tuple[float, float] | None:
        return self._solver.explained_variance if self._solver else None

    @property
    def samples(self) -> Sequence[tuple[int, float]]:
        return self._solver.samples if self._solver else ()

    def step(self, most: int = 1) -> None:
        if self._solver:
            self._solver.step(most)
        elif not self.converged:
            self._progress = next(self._dataset.ready(), self._progress)
            if self._dataset.known_matrix is not None:
                self._hand_over()

    def positions(self) -> Floats | None:
        return self._solver.positions() if self._solver else self._saved.positions.copy() if self._saved else None

    def loss(self) -> float | None:
        return self._solver.loss() if self._solver else self._saved.loss if self._saved else None

    def update(self, settings: Settings) -> None:
        self._settings = settings
        if self._solver:
            self._solver.update(self._in_force(settings))

    def bookmark(self) -> dict[str, Any]:
        return self._solver.bookmark() if self._solver else self._saved.bookmark if self._saved else {}

    def adopt(self, saved: Checkpoint) -> None:
        self._saved = saved
        if self._solver:
            self._solver.adopt(saved)

    def release(self) -> None:
        if self._solver:
            self._solver.release()

    def _hand_over(self) -> None:
        self._dataset.check(self._settings)
        solver = self._make(self._in_force(self._first if self._saved else self._settings))
        if self._saved:
            solver.adopt(self._saved)
            solver.update(self._in_force(self._settings))
        self._solver = solver

    def _in_force(self, settings: Settings) -> Settings:
        """Standardizing a prepared table would undo its weights, so there the switch must not even stir the map."""
        return replace(settings, standardize=False) if self._dataset.matrix.is_weighted else settings
