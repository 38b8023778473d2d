"""A matrix under one metric and its options, with the neighbour lists found in it so far.

Importing this does not import numba; the first search does.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .._numeric.arrays import Doubles, Floats, Indices, Rows
from .._numeric.components import Components
from .._numeric.encoding import Encoding, power_of_two, sample_rows
from .._numeric.matrix import Matrix
from .._numeric.precomputed import is_sparse, scale_distances
from .._numeric.work import Work, finish
from .duplicates import Distinct, distinct_given, distinct_points
from .landmarks import landmark_points, landmark_points_of
from .lists import Neighborhoods, Neighbors
from .metrics import ANGULAR, TAKEN_AS_GIVEN, WITH_ZERO_OVERLAP, cut_zero_overlap, isolated_rows
from .points import Points
from .reduction import PrincipalAxes, batches
from .search.precomputed import given_between, nearest_given, usual_degree
from .sketch import GROUPING_WIDTH, is_grouped_by_sketch, sketch_axes

if TYPE_CHECKING:
    from .search.approximate import Plan
    from .search.cells import Cells

__all__ = ["NeighborIndex", "Neighbors"]

MIN_RECALL = 0.95


@dataclass(frozen=True)
class _Geometry:
    """The points that are searched, and how a new row becomes one."""

    points: Points
    encoding: Encoding
    reduction: PrincipalAxes | None
    unit: float  # This is the unit of `Neighbors`, in the points' coordinate steps.


class NeighborIndex:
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
        self._distinct: Distinct | None = None
        self._axes: Components | None = None
        self._cells: Cells | None = None
        self._query_plan: Plan | None = None
        self._widest: Neighbors | None = None
        self._recall, self._isolated_rows = 1.0, 0

    def __getstate__(self) -> dict[str, Any]:
        """A pickle serves `query`, and leaves out the lists, which are large and can be found again."""
        return {**self.__dict__, "_widest": None}

    @cached_property
    def max_neighbors(self) -> int:
        return usual_degree(self.matrix.values) if self.matrix.is_distances else self.matrix.shape[0] - 1

    @property
    def point_count(self) -> int:
        """How many points the map has: the distinct rows, once they are known."""
        known = self._distinct
        return len(known) if known is not None and len(known) > 1 else self.matrix.shape[0]

    @property
    def notices(self) -> list[str]:
        notices = []
        if self.metric in TAKEN_AS_GIVEN:
            ignored = {"standardize": self.standardize, "pca_components": self._pca_components is not None}
            reason = f"it does not apply to {TAKEN_AS_GIVEN[self.metric]}"
            notices += [f"{name} is ignored: {reason}." for name, on in ignored.items() if on]
        elif self._pca_components is not None and self._pca_components > min(self.matrix.shape):
            n, width = self.matrix.shape
            notices.append(
                f"pca_components={self._pca_components} is more than {n:,} rows of {width:,} features have, "
                f"so it was clamped to {min(n, width):,}."
            )
        if self._distinct is not None and len(self._distinct) == 1:
            notices.append(f"Under {self.metric}, all rows are identical, so the map means nothing.")
        if self._recall < MIN_RECALL:
            notices.append(
                f"The approximate search found only about {self._recall:.0%} of the true neighbours, because the data "
                "spreads over many dimensions. A smaller pca_components makes them easier to find."
            )
        if self._isolated_rows:
            notices.append(
                f"Under {self.metric}, {self._isolated_rows:,} of the rows have nothing in common with the rest, "
                "as a row of zeros does. Their place on the map means nothing."
            )
        return notices

    def search(self, k: int) -> Work[Neighbors]:
        """Find lists k wide, or of all other points if there are fewer.

        They depend on the data, the options and k alone.
        """
        found = yield from self.side_search(k, repeatable=True)
        if self._widest is None or self._widest.k < found.k:
            self._widest = found
        self._recall = found.recall
        if self.metric in WITH_ZERO_OVERLAP:
            self._isolated_rows = int(found.points.copies[isolated_rows(found.distances, found.unit)].sum())
        return found

    def draft(self) -> Work[Neighbors | None]:
        """If `search` will be long, find rough lists of the same points at once. Their distances mean little."""
        if self.matrix.is_distances:
            return None
        from .search.approximate import draft_cells

        distinct = yield from self.distinct()
        cells = yield from self._group((yield from self.points()), distinct)
        if cells is None or (found := (yield from draft_cells(cells, self._n_jobs))) is None:
            return None
        return Neighbors(distinct.renumbered(cells.order), *found, unit=1.0, recall=0.0, exact=False)

    def edge_lengths(self, distances: Any, k: int, unit: float = 1.0) -> Any:
        """Return lists of distances, with inf where one of the k nearest is no neighbour."""
        return cut_zero_overlap(distances, k, unit) if self.metric in WITH_ZERO_OVERLAP else distances

    def known(self, k: int) -> Neighbors | None:
        """Return the widest lists so far, if they are wide enough for k."""
        widest = self._widest
        return widest if widest is not None and widest.covers(k) else None

    def side_search(self, k: int, *, repeatable: bool = False) -> Work[Neighbors]:
        """Find lists as wide as those of `search`, from another thread. This leaves `search` and `known` as they were.

        Unless they are to be `repeatable`, they may be the start of wider approximate lists.
        """
        known = self.known(k)
        if known is not None and (known.exact or known.k <= k or not repeatable):
            return known.first(k)
        return (yield from self._find(k))

    def neighborhoods(self, k: int) -> Work[Neighborhoods]:
        """Find every row's k nearest rows, with their ties. Another thread may ask, as with `side_search`."""
        lists = yield from self.side_search(min(k + 1, self.max_neighbors))
        if self.matrix.is_distances:
            return Neighborhoods.of(lists, k, partial(given_between, self.matrix.values))
        return Neighborhoods.of(lists, k, (yield from self.points()).distances)

    def nearest_to(self, row: int, k: int) -> tuple[Rows, Doubles]:
        """Return one row's true neighbours among all rows, and their distances in the data's units.

        A graph may have fewer.
        """
        one = np.array([row], np.uint32)
        if self.matrix.is_distances:
            every = np.arange(self.matrix.shape[0], dtype=np.uint32)
            rows, lengths = finish(nearest_given(self.matrix.values, one, Distinct(every, every), k))
            edges = np.isfinite(lengths)
            return rows[edges].astype(np.intp), lengths[edges].astype(np.float64) * self._given_unit
        from .search.scan import nearest

        points = finish(self.points())
        others = finish(nearest(points, one, points, k, selves=one, n_jobs=1))[0][0].astype(np.intp)
        distances = points.distances(np.full_like(others, row), others)
        by_distance = np.argsort(distances, kind="stable")
        return others[by_distance], distances[by_distance]

    def radii(self, rows: Rows, k: int) -> Work[Doubles]:
        """Return how far each of these rows' true kth nearest row is, in the units of `between`. It needs no lists."""
        asking = rows.astype(np.uint32)
        if self.matrix.is_distances:
            every = np.arange(self.matrix.shape[0], dtype=np.uint32)
            _, lengths = yield from nearest_given(self.matrix.values, asking, Distinct(every, every), k)
            return lengths[:, -1].astype(np.float64)
        from .search.scan import nearest

        points = yield from self.points()
        others, _ = yield from nearest(points, asking, points, k, selves=asking, n_jobs=1)
        distances = yield from self.between(np.repeat(rows, k), others.ravel().astype(np.intp))
        return np.asarray(distances.reshape(-1, k).max(axis=1))

    def between(self, rows: Rows, others: Rows) -> Work[Doubles]:
        """Return the distances of pairs of rows, in some unit. One is infinite where a graph has no edge."""
        if self.matrix.is_distances:
            return given_between(self.matrix.values, rows, others)
        return (yield from self.points()).distances(rows, others)

    def query(self, rows: Any, k: int) -> tuple[Indices, Floats]:
        """Find for each new row an input row of each of its k nearest points, and distances as in `Neighbors`.

        It is exact where `search` is, and a row's answer never depends on its batch. Under a precomputed metric, a new
        row is its distances to the fitted ones.
        """
        rows = rows.tocsr() if is_sparse(rows) else np.asarray(rows)
        distinct = finish(self.distinct())
        k = min(k, len(distinct))
        if self.matrix.is_distances:
            every = np.arange(rows.shape[0], dtype=np.uint32)
            found, lengths = finish(nearest_given(scale_distances(rows, self._given_unit), every, distinct, k))
            return distinct.rows[found], lengths
        geometry = finish(self._prepare())
        if geometry.reduction is not None:
            rows = geometry.reduction.project(rows)
        indices, distances = np.empty((rows.shape[0], k), np.uint32), np.empty((rows.shape[0], k), np.float32)
        for part in batches(rows, dense=not geometry.points.is_sparse):
            new = geometry.points.like(rows[part], geometry.encoding)
            indices[part], distances[part] = finish(self._query(new, geometry, distinct, k))
        return indices, distances

    @property
    def query_unit(self) -> float:
        """The distances from `query`, times this, are in the data's units."""
        if self.matrix.is_distances:
            return self._given_unit
        geometry = finish(self._prepare())
        return geometry.unit * geometry.points.unit

    def distinct(self) -> Work[Distinct]:
        """Return the points of a map. That takes two, so rows that are all alike stay apart."""
        if self._distinct is None and self.matrix.is_distances:
            self._distinct = yield from distinct_given(self.matrix.values)
        elif self._distinct is None:
            self._distinct = yield from distinct_points((yield from self.points()))
        return self._distinct if len(self._distinct) > 1 else Distinct.shuffled(self.matrix.shape[0])

    def points(self) -> Work[Points]:
        """Return the rows as the metric sees them, after `pca_components`."""
        return (yield from self._prepare()).points

    def sketch(self, count: int) -> Work[Doubles]:
        """Return up to `count` rough principal components of the rows as the metric sees them."""
        points = yield from self.points()
        # For dense rows, more axes cost little more, and the search will want them.
        if is_grouped_by_sketch(points) and not points.is_sparse and count <= GROUPING_WIDTH:
            axes = (yield from self._grouping_axes(points)).first(count)
        else:
            axes = yield from sketch_axes(points, count)
        scores: Doubles = yield from axes.project(points, n_jobs=self._n_jobs)
        return scores

    def coordinates(self, lists: Neighbors, k: int) -> Work[Points]:
        """Return dense rows whose Euclidean distances follow the metric's well enough to place the means of groups.

        A graph of distances is measured along the paths through each point's first k neighbours.
        """
        if self.matrix.is_distances:
            lists, nodes = lists.first(k), lists.point_of_row.astype(np.intp)
            return (yield from landmark_points(self.matrix.values, lists.indices, lists.distances, nodes))
        points = yield from self.points()
        if self.metric != "euclidean" and self.metric not in ANGULAR:
            return (yield from landmark_points_of(points, self._n_jobs))
        if not points.is_sparse:
            return points
        axes = yield from self._grouping_axes(points)
        return Points.from_coordinates((yield from axes.project(points, dtype=np.float32, n_jobs=self._n_jobs)))

    def principal_axes(self) -> Work[tuple[PrincipalAxes, Doubles]]:
        """Return the features' first two principal axes, whatever the metric, and the rows on them."""
        return PrincipalAxes.fit(self.matrix, min(2, self.matrix.shape[1]), standardize=self.standardize)

    @property
    def _given_unit(self) -> float:
        return float(self.matrix.encoding.scales[0])

    def _prepare(self) -> Work[_Geometry]:
        if self._geometry is not None:
            return self._geometry
        matrix, reduction, standardize = self.matrix, None, self.standardize
        if self._pca_components is not None and self.metric not in TAKEN_AS_GIVEN:
            count = min(self._pca_components, *matrix.values.shape)
            reduction, scores = yield from PrincipalAxes.fit(matrix, count, standardize=standardize, rough=True)
            matrix, standardize = Matrix.from_array(scores), False
        points = yield from Points.of(matrix, self.metric, standardize, self._n_jobs)
        unit = _typical_distance(points)
        if reduction is not None and self.metric not in ANGULAR:
            points = replace(points, unit=points.unit * reduction.unit)
        self._geometry = _Geometry(points, matrix.encoding, reduction, unit)
        return self._geometry

    def _find(self, k: int) -> Work[Neighbors]:
        distinct = yield from self.distinct()
        k, rows = min(k, len(distinct) - 1), distinct.rows
        if self.matrix.is_distances:
            indices, distances = yield from nearest_given(self.matrix.values, rows, distinct, k, own=True)
            return Neighbors(distinct, indices, distances, self._given_unit, 1.0)
        from .search.approximate import make_plan, search_cells
        from .search.scan import nearest

        geometry = yield from self._prepare()
        points, unit, n_jobs = geometry.points, geometry.unit, self._n_jobs
        cells = yield from self._group(points, distinct)
        if cells is None:
            selves = np.arange(len(rows), dtype=np.uint32)
            found = yield from nearest(points, rows, points, k, order=rows, selves=selves, unit=unit, n_jobs=n_jobs)
            return Neighbors(distinct, *found, unit * points.unit, 1.0)
        plan = yield from make_plan(points, cells, k, unit=unit, n_jobs=n_jobs)
        indices, distances, recall = yield from search_cells(points, cells, plan, unit=unit, n_jobs=n_jobs)
        return Neighbors(distinct.renumbered(cells.order), indices, distances, unit * points.unit, recall, exact=False)

    def _query(self, new: Points, geometry: _Geometry, distinct: Distinct, k: int) -> Work[tuple[Indices, Floats]]:
        from .search.approximate import make_plan, query_cells
        from .search.scan import nearest

        points, unit, n_jobs = geometry.points, geometry.unit, self._n_jobs
        cells = yield from self._group(points, distinct)
        if cells is None or k == len(distinct):
            every, rows = np.arange(len(new), dtype=np.uint32), distinct.rows
            found, distances = yield from nearest(new, every, points, k, order=rows, unit=unit, n_jobs=n_jobs)
            return rows[found], distances
        plan = self._query_plan
        if plan is None or plan.k != k:
            planning = make_plan(points, cells, k, unit=unit, n_jobs=n_jobs, for_new_rows=True)
            plan = self._query_plan = yield from planning
        found, distances = yield from query_cells(new, points, cells, plan, unit=unit, n_jobs=n_jobs)
        return cells.order[found], distances

    def _group(self, points: Points, distinct: Distinct) -> Work["Cells | None"]:
        """Return the cells of an approximate search, if an exact one would take too long."""
        from .search.approximate import is_worthwhile
        from .search.cells import make_cells

        if self._cells is None and is_worthwhile(points, len(distinct)):
            axes = (yield from self._grouping_axes(points)) if is_grouped_by_sketch(points) else None
            self._cells = yield from make_cells(points, distinct.rows, axes, self._seed, self._n_jobs)
        return self._cells

    def _grouping_axes(self, points: Points) -> Work[Components]:
        self._axes = self._axes or (yield from sketch_axes(points, GROUPING_WIDTH))
        return self._axes


def _typical_distance(points: Points) -> float:
    """Return a power of two near a usual distance, in coordinate steps.

    Dividing by it keeps distances and their squares well inside float32.
    """
    rows = sample_rows(len(points), 16)
    distances = points.distances(np.repeat(rows[:3], len(rows)), np.tile(rows, len(rows[:3]))) / points.unit
    return float(power_of_two(np.median(distances[distances > 0]))) if distances.any() else 1.0
