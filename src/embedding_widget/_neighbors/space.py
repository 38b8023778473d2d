"""A matrix under one metric and its options, with the neighbour lists found in it so far.

Importing this does not import numba; the first search does.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .._numeric.arrays import Doubles, Floats, Indices, Rows
from .._numeric.encoding import Encoding, power_of_two, sample_rows
from .._numeric.matrix import Matrix
from .._numeric.precomputed import is_sparse, scale_distances
from .._numeric.work import Work, finish
from .given import nearest_given, usual_degree
from .points import ANGULAR, Points
from .reduction import PrincipalAxes, batches, stored_form
from .strangers import count_loners, cut_strangers

if TYPE_CHECKING:
    from .cells import Cells

MIN_RECALL = 0.95


@dataclass(frozen=True)
class Neighbors:
    """Each point's nearest others, nearest first. Points are numbered by `order`, in which near ones lie close."""

    order: Indices  # the input row of each point
    indices: Indices
    distances: Floats  # times `unit` for the data's units; inf, with a meaningless index, where a graph has no more
    unit: float
    recall: float  # measured on a sample; 1.0 for an exact search
    exact: bool = True

    @property
    def k(self) -> int:
        return int(self.indices.shape[1])

    @cached_property
    def point_of_row(self) -> Indices:
        return np.argsort(self.order).astype(np.uint32)

    @property
    def copies(self) -> Floats:
        """How many rows each point stands for."""
        return np.bincount(self.point_of_row).astype(np.float32)

    def first(self, k: int) -> "Neighbors":
        if k == self.k:
            return self
        return replace(self, indices=self.indices[:, :k].copy(), distances=self.distances[:, :k].copy())


@dataclass(frozen=True)
class _Geometry:
    """The points that are searched, and how a new row becomes one."""

    points: Points
    encoding: Encoding
    reduction: PrincipalAxes | None
    unit: float  # of Neighbors, in the points' coordinate steps


class Space:
    """Cheap to make: all is computed on first use. Each cache is one assignment of a pure result, so needs no lock."""

    def __init__(
        self,
        matrix: Matrix,
        *,
        metric: str = "euclidean",
        standardize: bool = False,
        pca_components: int | None = None,
        seed: int = 0,
        n_jobs: int = -1,
    ) -> None:
        if matrix.is_distances != (metric == "precomputed"):
            raise ValueError('metric="precomputed" is for distances, and every other metric is for features.')
        self.matrix, self.metric, self.standardize = matrix, metric, standardize
        self._pca_components, self._seed, self._n_jobs = pca_components, seed, n_jobs
        self._geometry: _Geometry | None = None
        self._cells: Cells | None = None
        self._widest: Neighbors | None = None
        self._recall, self._loners = 1.0, 0

    def __getstate__(self) -> dict[str, Any]:
        """A pickle serves `query`, and leaves out the lists, which are large and can be found again."""
        return {**self.__dict__, "_widest": None, "_cells": None}

    @cached_property
    def max_neighbors(self) -> int:
        return usual_degree(self.matrix.values) if self.matrix.is_distances else self.matrix.shape[0] - 1

    @property
    def notices(self) -> list[str]:
        notices = []
        if self.matrix.is_distances:
            ignored = {"standardize": self.standardize, "pca_components": self._pca_components is not None}
            notices += [
                f"{name} is ignored: it does not apply to precomputed distances." for name, on in ignored.items() if on
            ]
        elif self._pca_components is not None and self._pca_components > min(self.matrix.shape):
            n, width = self.matrix.shape
            notices.append(
                f"pca_components={self._pca_components} is more than {n:,} rows of {width:,} features have, "
                f"so it was clamped to {min(n, width):,}."
            )
        if self._recall < MIN_RECALL:
            notices.append(
                f"The approximate search found only about {self._recall:.0%} of the true neighbours, because the data "
                "spreads over many dimensions. A smaller pca_components makes them easier to find."
            )
        if self._loners:
            notices.append(
                f"Under {self.metric}, {self._loners:,} of the rows have nothing in common with the rest, as a row of "
                "zeros does. Their place on the map means nothing."
            )
        return notices

    def search(self, k: int) -> Work[Neighbors]:
        """Lists exactly k wide. They depend on the data, the options and k alone."""
        widest = self._widest
        # The start of a wider approximate list is not what a search for k finds.
        if widest is not None and (widest.k == k or (widest.k > k and widest.exact)):
            found = widest.first(k)
        else:
            found = yield from self._find(k)
        if self._widest is None or self._widest.k < k:
            self._widest = found
        self._recall = found.recall
        self._loners = count_loners(found.distances, found.unit) if self.metric in ANGULAR else 0
        return found

    def edge_lengths(self, distances: Any, k: int, unit: float = 1.0) -> Any:
        """Lists of distances, with inf where one of the k nearest is no neighbour."""
        return cut_strangers(distances, k, unit) if self.metric in ANGULAR else distances

    def known(self, k: int) -> Neighbors | None:
        """The widest lists so far, if they are at least k wide."""
        widest = self._widest
        return widest if widest is not None and widest.k >= k else None

    def side_search(self, k: int, *, repeatable: bool = False) -> Work[Neighbors]:
        """Lists exactly k wide, for another thread. It leaves `search` and `known` as they were.

        Unless they are to be `repeatable`, they may be the start of wider approximate lists.
        """
        known = self.known(k)
        if known is not None and (known.exact or known.k == k or not repeatable):
            return known.first(k)
        return (yield from self._find(k))

    def nearest_to(self, row: int, k: int) -> tuple[Rows, Doubles]:
        """One row's true neighbours and their distances in the data's units. A graph may have fewer than k."""
        if self.matrix.is_distances:
            rows, lengths = finish(nearest_given(self.matrix.values[[row]], k, first_self=row))
            edges = np.isfinite(lengths)
            return rows[edges].astype(np.intp), lengths[edges].astype(np.float64) * self._given_unit
        from .scan import nearest

        points, one = finish(self.points()), np.array([row], np.uint32)
        others = finish(nearest(points, one, points, k, selves=one, n_jobs=1))[0][0].astype(np.intp)
        distances = points.distances(row, others)
        by_distance = np.argsort(distances, kind="stable")
        return others[by_distance], distances[by_distance]

    def query(self, rows: Any, k: int) -> tuple[Indices, Floats]:
        """For new rows, the nearest input rows and distances scaled like `Neighbors`.

        The search is exact, so that a row's answer does not depend on its batch. Under a precomputed metric, a new
        row is its distances to the fitted ones.
        """
        rows = rows.tocsr() if is_sparse(rows) else np.asarray(rows)
        if self.matrix.is_distances:
            return finish(nearest_given(scale_distances(rows, self._given_unit), k, first_self=None))
        from .scan import nearest

        geometry = finish(self._prepare())
        points = geometry.points
        if geometry.reduction is not None:
            rows = geometry.reduction.project(rows)
        indices, distances = np.empty((rows.shape[0], k), np.uint32), np.empty((rows.shape[0], k), np.float32)
        for part in batches(rows, dense=not points.is_sparse):
            new = points.like(stored_form(rows[part], geometry.encoding, points))
            every = np.arange(len(new), dtype=np.uint32)
            indices[part], distances[part] = finish(
                nearest(new, every, points, k, unit=geometry.unit, n_jobs=self._n_jobs)
            )
        return indices, distances

    def points(self) -> Work[Points]:
        """The rows as the metric sees them, after `pca_components`."""
        return (yield from self._prepare()).points

    def principal_axes(self) -> Work[tuple[PrincipalAxes, Doubles]]:
        """The features' first two principal axes, standardized if asked, whatever the metric; and the rows on them."""
        return PrincipalAxes.fit(self.matrix, min(2, self.matrix.shape[1]), standardize=self.standardize)

    @property
    def _given_unit(self) -> float:
        return float(self.matrix.encoding.scales[0])

    def _prepare(self) -> Work[_Geometry]:
        if self._geometry is not None:
            return self._geometry
        matrix, reduction, standardize = self.matrix, None, self.standardize
        if self._pca_components is not None:
            count = min(self._pca_components, *matrix.shape)
            reduction, scores = yield from PrincipalAxes.fit(matrix, count, standardize=standardize, rough=True)
            matrix, standardize = Matrix.from_array(scores), False
        points = yield from Points.of(matrix, self.metric, standardize)
        unit = _typical_distance(points)
        if reduction is not None and self.metric not in ANGULAR:
            points = replace(points, unit=points.unit * reduction.unit)
        self._geometry = _Geometry(points, matrix.encoding, reduction, unit)
        return self._geometry

    def _find(self, k: int) -> Work[Neighbors]:
        every = np.arange(self.matrix.shape[0], dtype=np.uint32)
        if self.matrix.is_distances:
            indices, distances = yield from nearest_given(self.matrix.values, k, first_self=0)
            return Neighbors(every, indices, distances, self._given_unit, 1.0)
        geometry = yield from self._prepare()
        from .approximate import is_worthwhile, search_cells
        from .cells import make_cells
        from .scan import nearest

        points, unit = geometry.points, geometry.unit
        if not is_worthwhile(points):
            indices, distances = yield from nearest(
                points, every, points, k, selves=every, unit=unit, n_jobs=self._n_jobs
            )
            return Neighbors(every, indices, distances, unit * points.unit, 1.0)
        cells = self._cells = self._cells or (yield from make_cells(points, self._seed, self._n_jobs))
        indices, distances, recall = yield from search_cells(points, cells, k, unit=unit, n_jobs=self._n_jobs)
        return Neighbors(cells.order, indices, distances, unit * points.unit, recall, exact=False)


def _typical_distance(points: Points) -> float:
    """A power of two, in coordinate steps. Dividing by it keeps distances and their squares well inside float32."""
    rows = sample_rows(len(points), 16)
    distances = np.concatenate([points.distances(row, rows) for row in rows[:3]]) / points.unit
    return float(power_of_two(np.median(distances[distances > 0]))) if distances.any() else 1.0
