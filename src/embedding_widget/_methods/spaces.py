"""The spaces that an engine's methods share, one for each metric and scaling lately in use."""

import threading
from typing import Any

from .._neighbors.space import Neighbors, Space
from .._numeric.matrix import Matrix
from .._numeric.work import Work
from .settings import Settings

SpaceKey = tuple[str, bool]

_KEPT = 2  # enough to flip a switch and flip it back; each may hold large lists


def space_key(settings: Settings) -> SpaceKey:
    return settings.metric, settings.standardize


class Spaces:
    def __init__(self, matrix: Matrix) -> None:
        self._matrix = matrix
        self._recent: dict[SpaceKey, Space] = {}
        self._lock = threading.Lock()

    def __call__(self, settings: Settings) -> Space:
        key = space_key(settings)
        with self._lock:
            space = self._recent.pop(key, None) or Space(
                self._matrix,
                metric=settings.metric,
                standardize=settings.standardize,
                pca_components=settings.pca_components,
                seed=settings.seed,
                n_jobs=settings.n_jobs,
            )
            self._recent = dict([*self._recent.items(), (key, space)][-_KEPT:])
        return space

    def known(self, settings: Settings, k: int) -> Neighbors | None:
        return self(settings).known(k)

    def search(self, settings: Settings, k: int) -> Work[Neighbors]:
        return self(settings).search(k)

    def lend(self) -> "Spaces":
        """For a run on another thread, which may read these spaces' lists but must not change them."""
        borrowed = _BorrowedSpaces(self._matrix)
        with self._lock:
            borrowed._recent = dict(self._recent)
        return borrowed

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())


class _BorrowedSpaces(Spaces):
    """Keeps what it finds to itself, and to whoever borrows from it in turn."""

    _found: tuple[SpaceKey, Neighbors] | None = None

    def known(self, settings: Settings, k: int) -> Neighbors | None:
        found = self._found
        if found is not None and found[0] == space_key(settings) and found[1].k >= k:
            return found[1]
        return super().known(settings, k)

    def search(self, settings: Settings, k: int) -> Work[Neighbors]:
        lists = yield from self(settings).side_search(k)
        self._found = space_key(settings), lists
        return lists

    def lend(self) -> Spaces:
        return self
