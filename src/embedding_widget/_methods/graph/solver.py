"""The solver behind t-SNE and UMAP: find neighbours, weigh them into a graph, and lay the graph out.

Once there is a map, a new graph is made a piece at a time between iterations, while the old one drives the points.
Where the first search is long, a draft graph drives the first iterations, in step with that search. The true graph
takes over at a fixed iteration, so timing cannot change the map.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._neighbors.duplicates import Distinct
from ..._neighbors.lists import Neighbors
from ..._numeric.arrays import Floats, Mask
from ..._numeric.work import Progress, Work, alongside, finish
from ..dataset import Dataset, SpaceKey, space_key
from ..protocol import Checkpoint
from ..settings import Settings
from .recipe import Recipe
from .schedule import Records
from .starts import first_picture, is_spectral, starting_positions

if TYPE_CHECKING:
    from .edges import Graph
    from .layout import Layout, Placer

_STARTING = Progress("Starting", 0.0)
LOSS_EVERY = 10
# A step does no more iterations than visit this many edges, which takes about a fifth of a second on one thread.
_EDGES_PER_STEP, _REPULSION_IN_EDGES = 250_000_000, 100
_COARSENING_WIDTH = 10  # Most graphs have this many neighbours, so a drag does not make the cells again.
_SAME_ROW = 1e-6  # A distance this small beside the longest in its list is round-off.


class _Job:
    """A graph in the making."""

    def __init__(self, settings: Settings, make: "Callable[[_Job], Work[None]]") -> None:
        self.settings = settings
        self.progress = _STARTING
        self.searching: int | None = None  # the width of the search that it is in
        self.work = make(self)


@dataclass
class _Run:
    """What moves the points."""

    layout: "Layout"
    graph: "Graph"
    points: Distinct
    graph_settings: Settings
    searched: int  # the width of the lists that the graph was made from
    coarsened_for: tuple[SpaceKey, int] | None  # the distances and neighbours behind the layout's coarsening


class GraphSolver:
    explained_variance = None

    def __init__(
        self, recipe: Recipe, dataset: Dataset, settings: Settings, start: Floats | None = None, borrow: bool = False
    ) -> None:
        """`borrow` lets the first run use wider lists that are already known, though a new search may differ."""
        self._recipe, self._dataset, self._start, self._borrow = recipe, dataset, start, borrow
        self._limits = dataset.limits
        self._wanted = self._limits.clamp(recipe, settings)
        self._job: _Job | None = None
        self._run: _Run | None = None
        self._parked: _Run | None = None  # an unfinished run that has given up its graph, and keeps its momentum
        self._still: Floats | None = None  # the positions while there is no run
        self._loss: float | None = None
        self._placer: Placer | None = None
        self._final_for: Settings | None = None
        self._schedule = recipe.schedule.fresh(self._wanted, self._limits.n)  # Its settings are what drives the map.
        self.samples: list[tuple[int, float]] = []
        self.iteration = 0
        self.scrubbed = start is not None

    @property
    def run_length(self) -> int:
        return self._schedule.usual_length

    @property
    def points(self) -> int:
        """How many distinct rows the map has."""
        return self._schedule.n

    @property
    def converged(self) -> bool:
        return self._final_for is not None and self._same_map(self._final_for, self._wanted)

    @property
    def progress(self) -> Progress | None:
        if self.converged or self._has_wanted_graph():
            return None
        return self._job.progress if self._job else _STARTING

    @property
    def notices(self) -> list[str]:
        space = self._dataset.space(self._wanted)
        return [*self._limits.among(space.point_count).clamping(self._recipe, self._wanted), *space.notices]

    def positions(self) -> Floats | None:
        if self._run is None:
            return None if self._still is None else self._still.copy()
        return self._run.layout.positions.take(self._run.points.point_of_row, axis=0)

    def loss(self) -> float | None:
        if self._loss is None and self._run is not None:
            self._loss = self._run.layout.loss()
        return self._loss

    def update(self, settings: Settings) -> None:
        self._wanted = self._limits.clamp(self._recipe, settings)

    def bookmark(self) -> dict[str, Any]:
        """Return the schedule's state.

        It is saved beside the wanted settings, so a change that is still due is applied.
        """
        schedule = copy(self._schedule)
        if not self._same_map(schedule.settings, self._wanted):
            schedule.change(self._wanted, other_distances=space_key(schedule.settings) != space_key(self._wanted))
        return schedule.bookmark() if self.iteration > 0 else {}

    def adopt(self, saved: Checkpoint) -> None:
        self._still = np.array(saved.positions, np.float32, order="C")
        self.iteration, self._loss = saved.iteration, saved.loss
        self._final_for = self._wanted if saved.converged else None
        # The momentum is not saved, so an unfinished run will not end where it would have.
        self.scrubbed = saved.scrubbed or (not saved.converged and saved.iteration > 0)
        if resumed := self._recipe.schedule.resumed(self._wanted, saved.bookmark):
            self._schedule = resumed
        elif saved.iteration > 0:
            self._schedule.finish()
            if not saved.converged:  # It may be in its early phase, or its last change may have been to the distances.
                unarranged = saved.scrubbed or saved.iteration < self.run_length / 2
                self._schedule.change(self._wanted, other_distances=unarranged)

    def release(self) -> None:
        if self.converged:
            vars(self).update(self.__getstate__())
        elif (run := self._run) is not None and self._has_wanted_graph():
            vars(self).update(self.__getstate__())
            self._parked = replace(run, graph=run.graph.empty(len(run.points)))
            run.layout.retarget(self._parked.graph, self._schedule.settings)

    def step(self, most: int = 1) -> None:
        self.samples = []
        if self.converged:
            return
        if self._job is not None and not self._worth_finishing(self._job):
            self._job.work.close()  # This frees its arrays now.
            self._job = None
        if not self._has_wanted_graph():
            self._prepare()
            most = 1  # Neither the new graph nor its first frame should wait for a batch.
        if self._run is not None:
            self._iterate(self._run, most)

    def graph(self) -> Any:
        """Return P or v(i,j), as a scipy CSR matrix in input order.

        Every row is in it, and its copies are its nearest.
        """
        if self._run is not None and self._has_wanted_graph() and len(self._run.points) == self._limits.n:
            graph = self._run.graph.to_csr(self._run.points.rows)
        else:
            k = self._width(self._wanted)
            lists = finish(self._dataset.search(self._wanted, k))
            lists = lists if len(lists.points) == self._limits.n else lists.of_all_rows(k)
            graph = finish(self._weigh(lists, self._wanted)).to_csr(lists.order)
        if self._recipe.sums_to_one:
            graph.data /= graph.data.sum(dtype=np.float64)
        return graph

    def place(self, rows: Any, unmapped: Mask | None = None) -> Floats:
        """Return new rows' coordinates.

        They are NaN for a row that has no edge, or whose nearest fitted row is `unmapped`.
        """
        positions = self.positions()
        if positions is None or not self.converged:
            raise ValueError("New rows can only be placed on a map that has converged.")
        space = self._dataset.space(self._wanted)
        points = finish(space.distinct())
        settings = self._limits.among(len(points)).clamp(self._recipe, self._wanted)
        placer = self._placer = self._placer or self._layout().placer(positions[points.rows], settings)
        neighbors, distances = space.query(rows, min(placer.width, space.max_neighbors))
        distances = space.edge_lengths(distances, distances.shape[1], space.query_unit)
        placed = placer(points.point_of_row[neighbors], distances)
        # A row that is already on the map goes where it is.
        same = distances[:, 0] <= _SAME_ROW * np.where(np.isfinite(distances), distances, 0).max(axis=1)
        placed[same] = positions[neighbors[same, 0]]
        placed[np.isinf(distances).all(axis=1)] = np.nan
        if unmapped is not None:
            placed[unmapped[neighbors[:, 0]]] = np.nan
        return placed

    def __getstate__(self) -> dict[str, Any]:
        """Return the map without its machinery, which `step` rebuilds if it is ever needed."""
        return vars(self) | {
            "_still": self.positions(),
            "_loss": self.loss(),
            "_run": None,
            "_parked": None,
            "_job": None,
            "_placer": None,
        }

    def _layout(self) -> "type[Layout]":
        return self._recipe.layout(self._wanted.dimensions)

    def _width(self, settings: Settings) -> int:
        return self._limits.width(self._recipe, settings)

    def _same_map(self, a: Settings, b: Settings) -> bool:
        return a.live_values() == b.live_values()

    def _same_graph(self, a: Settings, b: Settings) -> bool:
        name = self._recipe.parameter
        return space_key(a) == space_key(b) and getattr(a, name) == getattr(b, name)

    def _has_wanted_graph(self) -> bool:
        run, wanted = self._run, self._wanted
        if run is None or (wanted.global_weight > 0 and run.coarsened_for is None):
            return False
        return self._same_graph(run.graph_settings, wanted)

    def _worth_finishing(self, job: _Job) -> bool:
        if self._same_graph(job.settings, self._wanted):
            return True
        if space_key(job.settings) != space_key(self._wanted) or self._has_wanted_graph():
            return False
        needed = self._width(self._wanted)
        if self.iteration == 0:  # The run must equal one that began with the wanted settings.
            return job.searching == needed
        if job.searching is None:  # It is weighing: starting over for each new value would freeze a drag.
            return True
        return self._dataset.known(self._wanted, needed) is None and job.searching <= 4 * needed

    def _prepare(self) -> None:
        job, self._job = self._job or _Job(self._wanted, self._make_graph), None  # It is kept only if the work goes on.
        progress = next(job.work, None)
        if progress is not None:
            job.progress, self._job = progress, job

    def _make_graph(self, job: _Job) -> Work[None]:
        space = self._dataset.space(job.settings)
        first_run, finding = self.iteration == 0, self._find_neighbors(job)
        if first_run:
            picture = yield from first_picture(space, self._with_start(job.settings))
            self._still = picture * np.float32(self._recipe.start_scale)
            yield _STARTING  # Let the picture out before numba is imported.
            self._layout().foresee(self._limits.n, job.settings)
            if not is_spectral(self._with_start(job.settings)):
                finding = self._on_draft(finding, self._still, job.settings)

        lists = yield from finding
        if space_key(self._wanted) == space_key(job.settings) and lists.covers(self._width(self._wanted)):
            job.settings = self._wanted  # The slider may have moved during the search.
        graph = yield from self._weigh(lists, job.settings)

        self.scrubbed |= first_run and not lists.exact and lists.k > self._width(job.settings)
        if self.iteration == 0:
            settings = self._with_start(job.settings)
            own_order = np.arange(len(lists.points), dtype=np.uint32)
            start = yield from starting_positions(picture[lists.order], settings, lambda: graph.to_csr(own_order))
            self._still = start[lists.point_of_row] * np.float32(self._recipe.start_scale)
            self._schedule = self._recipe.schedule.fresh(job.settings, len(lists.order))
        yield from self._follow(graph, lists, job.settings)

    def _with_start(self, settings: Settings) -> Settings:
        return settings if self._start is None else replace(settings, init=self._start)

    def _find_neighbors(self, job: _Job) -> Work[Neighbors]:
        """Choose the width now, and return the work of the search. Until that begins, another run may find lists."""
        settings, may_borrow = job.settings, False
        k = needed = self._width(settings)
        if self._parked is not None and self._same_graph(self._parked.graph_settings, settings):
            k = self._parked.searched  # This makes the very same graph again.
        elif self.iteration > 0 or self._borrow:
            may_borrow = True
            if self._run is not None and space_key(self._run.graph_settings) == space_key(settings):
                k = self._limits.generous_width(self._recipe, settings)
        job.searching = k

        def find() -> Work[Neighbors]:
            known = self._dataset.known(settings, needed) if may_borrow else None
            lists = known or (yield from self._dataset.search(settings, k))
            job.searching = None
            return lists

        return find()

    def _on_draft(self, finding: Work[Neighbors], start: Floats, settings: Settings) -> Work[Neighbors]:
        """If there is a draft, begin the run on it, in step with the search, and leave it parked for the true graph."""
        from .draft import EARLY_SHARE, draft_layout
        from .edges import Graph

        drafted = yield from draft_layout(self._layout(), self._dataset.space(settings), start, settings)
        if drafted is None:
            return (yield from finding)
        (layout, points), empty = drafted, Graph.empty(len(drafted[1]))
        self._schedule = schedule = self._recipe.schedule.fresh(settings, len(points))
        last = int(EARLY_SHARE * schedule.left)

        def keep_up(fraction: float) -> None:
            if (due := min(1 + int(fraction * last), last) - self.iteration) > 0:
                schedule.record(layout.advance(schedule.plan(due)))
                self.iteration += due
                self._parked = _Run(layout, empty, points, settings, self._width(settings), None)
                self._still = layout.positions.take(points.point_of_row, axis=0)

        try:
            return (yield from alongside(finding, keep_up))
        finally:
            self.scrubbed |= self.iteration < last  # The search was dropped, so the true graph comes early.
            layout.retarget(empty, settings)

    def _weigh(self, lists: Neighbors, settings: Settings) -> Work["Graph"]:
        from ..._numeric.jit.compiler import compiling
        from .edges import KERNELS

        limits = self._limits.among(len(lists.points))
        layout, space, settings = self._layout(), self._dataset.space(settings), limits.clamp(self._recipe, settings)
        k = limits.width(self._recipe, settings)
        yield from compiling(*KERNELS, *layout.kernels(len(lists.order)))

        def weigh(start: int, stop: int) -> Floats:
            weights, _ = layout.calibrate(space.edge_lengths(lists.distances[start:stop], k, lists.unit), k, settings)
            weights *= np.float32(layout.share)
            return weights

        return (yield from layout.join(lists, k, weigh, settings))

    def _follow(self, graph: "Graph", lists: Neighbors, settings: Settings) -> Work[None]:
        """Hand the points to a new graph. Their momentum carries over unless they are numbered anew."""
        from .coarsening import coarsen

        points, before = lists.points, self._run or self._parked
        if before is not None and not np.array_equal(before.points.point_of_row, points.point_of_row):
            before = None
        key, coarsening = (space_key(settings), min(self._width(settings), lists.k, _COARSENING_WIDTH)), None
        if before is not None and before.coarsened_for == key:
            coarsening = before.layout.coarsening
        elif self._wanted.global_weight > 0:
            coarsening = yield from coarsen(self._dataset.space(settings), lists, key[1], settings)
        if before is not None:
            layout = before.layout
        else:
            positions = self.positions()
            assert positions is not None
            layout = self._layout()(positions[points.rows], graph, self._wanted)
            yield from layout.compiling()
        layout.coarsening = coarsening
        layout.retarget(graph, self._wanted)
        self._run = _Run(layout, graph, points, settings, lists.k, None if coarsening is None else key)
        self._parked = self._still = None

    def _iterate(self, run: _Run, most: int) -> None:
        schedule, pending = self._schedule, not self._has_wanted_graph()
        graph_parameters = self._recipe.parameter, "metric", "standardize"
        driving = replace(self._wanted, **{name: getattr(run.graph_settings, name) for name in graph_parameters})
        if not self._same_map(schedule.settings, driving):
            schedule.change(driving, other_distances=space_key(schedule.settings) != space_key(driving))
            run.layout.retarget(run.graph, driving)
            self.scrubbed = True
        elif pending:
            schedule.expect_change()
        if not schedule.finished:
            self.scrubbed |= pending
            work = len(run.graph.edges) + _REPULSION_IN_EDGES * len(run.points)
            self._advance(run.layout, schedule.plan(max(1, min(most, _EDGES_PER_STEP // work))))
        self._final_for = self._wanted if schedule.finished and not pending else None

    def _advance(self, layout: "Layout", plan: Records) -> None:
        turns = range(len(plan))
        sampled = [turn for turn in turns if (at := self.iteration + turn) == 1 or (at and at % LOSS_EVERY == 0)]
        plan["measure"][sampled] = True
        readings = layout.advance(plan)
        self._schedule.record(readings)
        self.samples = [(self.iteration + turn, float(readings["loss"][turn])) for turn in sampled]
        self.iteration += len(plan)
        self._loss = self._placer = None
