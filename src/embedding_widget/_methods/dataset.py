"""The rows that are mapped, with the neighbours found among them so far. Any thread may ask it questions."""

import copy
import threading
from typing import Any

from .._neighbors.index import NeighborIndex
from .._neighbors.lists import Neighborhoods, Neighbors
from .._neighbors.metrics import check_values
from .._neighbors.search.precomputed import usual_degree
from .._numeric.matrix import Matrix
from .._numeric.work import Work
from ..errors import UserError
from .limits import Limits
from .settings import Settings

SpaceKey = tuple[str, bool]

_KEPT_SPACES = 2  # Two allow a switch to be flipped and flipped back. Each may hold large lists.


def space_key(settings: Settings) -> SpaceKey:
    """Return the live settings that decide the distances."""
    return settings.metric, settings.standardize


class Dataset:
    """Shared by every method's run. It keeps a space for each metric and scaling lately in use."""

    def __init__(self, matrix: Matrix) -> None:
        self._matrix, n = matrix, matrix.shape[0]
        self._begin(Limits(n, usual_degree(matrix.values) if matrix.is_distances else n - 1))

    @property
    def matrix(self) -> Matrix:
        return self._matrix

    @property
    def known_matrix(self) -> Matrix | None:
        """The matrix, unless it is still being prepared."""
        return self._matrix

    def ready(self) -> Work[Matrix]:
        """Do whatever work is left before there is a matrix."""
        yield from ()
        return self._matrix

    def _begin(self, limits: Limits) -> None:
        self.limits = limits
        self._spaces: dict[SpaceKey, NeighborIndex] = {}
        self._neighborhoods: tuple[tuple[int, SpaceKey], Neighborhoods] | None = None
        self._lock = threading.Lock()

    def check(self, settings: Settings) -> None:
        """Raise, with what to change, if the data has no distances under these settings."""
        if self.known_matrix is None:
            return
        if self.matrix.is_distances and settings.metric != "precomputed":
            raise UserError(
                f"The data are precomputed distances, so the metric cannot become {settings.metric!r}. "
                "Start again from the features."
            )
        if settings.metric == "precomputed" and not self.matrix.is_distances:
            raise UserError(
                "The data are features, so the metric cannot become 'precomputed'. "
                "Start again from a matrix of distances, with metric='precomputed'."
            )
        check_values(self.matrix, settings.metric)

    def space(self, settings: Settings) -> NeighborIndex:
        matrix = self.matrix
        key = settings.metric, settings.standardize and not matrix.is_weighted
        with self._lock:
            space = self._spaces.pop(key, None) or NeighborIndex(
                matrix,
                metric=settings.metric,
                standardize=key[1],
                pca_components=settings.pca_components,
                seed=settings.seed,
                n_jobs=settings.n_jobs,
            )
            self._spaces = dict([*self._spaces.items(), (key, space)][-_KEPT_SPACES:])
        return space

    def known(self, settings: Settings, k: int) -> Neighbors | None:
        return self.space(settings).known(k)

    def search(self, settings: Settings, k: int) -> Work[Neighbors]:
        return self.space(settings).search(k)

    def neighborhoods(self, k: int, settings: Settings) -> Work[Neighborhoods]:
        """Return each row's k nearest rows, or as many as it can have.

        Asking leaves the lists that runs use as they were.
        """
        space = self.space(settings)
        k = min(k, space.max_neighbors)
        self.limits.check_neighbors(k)
        key, known = (k, space_key(settings)), self._neighborhoods
        if known is None or known[0] != key:
            known = self._neighborhoods = key, (yield from space.neighborhoods(k))
        return known[1]

    def release(self) -> None:
        """Forget all that can be found again."""
        with self._lock:
            self._spaces, self._neighborhoods = {}, None

    def lend(self) -> "Dataset":
        """Return a dataset for other runs, which may read the lists found so far but must not change them."""
        matrix = self.matrix
        with self._lock:
            return _BorrowedDataset(matrix, copy.copy(self._spaces))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "_neighborhoods": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())


class _BorrowedDataset(Dataset):
    """Keeps what it finds to itself."""

    def __init__(self, matrix: Matrix, spaces: dict[SpaceKey, NeighborIndex]) -> None:
        super().__init__(matrix)
        self._spaces = spaces
        self._found: tuple[SpaceKey, Neighbors] | None = None

    def known(self, settings: Settings, k: int) -> Neighbors | None:
        found = self._found
        if found is not None and found[0] == space_key(settings) and found[1].covers(k):
            return found[1]
        return super().known(settings, k)

    def search(self, settings: Settings, k: int) -> Work[Neighbors]:
        lists = yield from self.space(settings).side_search(k)
        self._found = space_key(settings), lists
        return lists

    def release(self) -> None:
        super().release()
        self._found = None
