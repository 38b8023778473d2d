"""One solver over all three methods, which share their neighbour lists and each keep their own map."""

from typing import Any, NamedTuple

import numpy as np

from .._numeric.arrays import Doubles, Floats, Rows
from .._numeric.matrix import Matrix
from .._numeric.work import Progress, Work
from .graph_solver import GraphSolver
from .limits import RECIPES, Limits, check_metric
from .pca import PCASolver
from .settings import Settings
from .spaces import Spaces


class Neighborhood(NamedTuple):
    """A row's nearest rows in the data with p(j|i) or v(j|i), nearest first. Lengths are in the data's units."""

    rows: Rows
    distances: Doubles
    weights: Doubles
    sigma: float
    rho: float | None


class Engine:
    """A `Solver`, driven by one thread. `check` and the methods after it are safe from any other meanwhile.

    `start` replaces `settings.init` for the first run alone.
    """

    def __init__(self, matrix: Matrix, settings: Settings, start: Floats | None = None) -> None:
        self._matrix, self._settings, self._start = matrix, settings, start
        self._spaces = Spaces(matrix)
        check_metric(matrix, settings)
        self._limits = Limits(matrix.shape[0], self._spaces(settings).max_neighbors)
        self._limits.check(settings)
        self._solvers: dict[str, GraphSolver | PCASolver] = {}
        self._begin(borrow=False)

    def _begin(self, borrow: bool) -> None:
        settings = self._settings
        self._solver: GraphSolver | PCASolver = (
            PCASolver(self._spaces, settings)
            if settings.method == "pca"
            else GraphSolver(self._spaces, self._limits, settings, self._start, borrow)
        )
        self._solvers[settings.method] = self._solver

    @property
    def _graph_solver(self) -> GraphSolver:
        if not isinstance(self._solver, GraphSolver):
            raise ValueError("PCA has no neighbour graph. Use method 'tsne' or 'umap'.")
        return self._solver

    @property
    def iteration(self) -> int:
        return self._solver.iteration

    @property
    def converged(self) -> bool:
        return self._solver.converged

    @property
    def progress(self) -> Progress | None:
        return self._solver.progress

    @property
    def notices(self) -> list[str]:
        return self._solver.notices

    @property
    def explained_variance(self) -> tuple[float, float] | None:
        return self._solver.explained_variance if isinstance(self._solver, PCASolver) else None

    @property
    def run_length(self) -> int:
        """How many iterations a fresh run of the current method takes."""
        recipe = RECIPES.get(self._settings.method)
        return 1 if recipe is None else recipe.run_length(self._settings, self._matrix.shape[0])

    @property
    def scrubbed(self) -> bool:
        """Whether the map may differ from that of a new engine with the same settings."""
        return isinstance(self._solver, GraphSolver) and self._solver.scrubbed

    def step(self) -> None:
        self._solver.step()

    def positions(self) -> Floats | None:
        return self._solver.positions()

    def loss(self) -> float | None:
        return self._solver.loss()

    def update(self, settings: Settings) -> None:
        """A method's first use starts from scratch; later uses return to its own map."""
        self.check(settings)
        self._settings = settings
        if settings.method in self._solvers:
            self._solver = self._solvers[settings.method]
            self._solver.update(settings)
            return
        has_run = any(solver.iteration > 0 for solver in self._solvers.values())
        if has_run:
            self._start = None
        self._begin(borrow=has_run)

    def restart(self) -> None:
        """Run the current method from scratch, to the same map as a new engine's."""
        self._start = None
        self._begin(borrow=False)

    def adopt(self, positions: Floats, iteration: int, converged: bool, loss: float | None) -> None:
        """Go on from a saved map of the current method. If it had converged, nothing is computed until an update."""
        self.restart()
        self._solver.adopt(positions, iteration, converged, loss)

    def place(self, rows: Any) -> Floats:
        """Where new rows, dense or sparse, belong on the converged map."""
        return self._graph_solver.place(rows)

    def graph(self) -> Any:
        """P or v(i,j), as a scipy CSR matrix in input order."""
        graph = self._graph_solver.graph()
        if self._settings.method == "tsne":
            graph.data /= graph.data.sum(dtype=np.float64)
        return graph

    def check(self, settings: Settings) -> list[str]:
        """Notices of what would be clamped. Raises ValueError, with what to change, for what cannot be done."""
        check_metric(self._matrix, settings)
        return self._limits.check(settings)

    def limits(self) -> dict[str, tuple[float, float]]:
        """The sliders' ranges for this data."""
        return self._limits.sliders()

    def neighborhood(self, row: int, settings: Settings) -> Neighborhood:
        if settings.method == "pca":
            raise ValueError("PCA does not weigh neighbours. Use method 'tsne' or 'umap'.")
        settings = self._limits.clamp(settings)
        space, k = self._spaces(settings), self._limits.width(settings)
        rows, distances = space.nearest_to(row, k)
        linked = np.isfinite(space.edge_lengths(distances[None], k)[0])
        rows, distances = rows[linked].astype(np.intp), distances[linked]
        if len(rows) == 0:
            return Neighborhood(rows, distances, np.empty(0), 0.0, 0.0 if settings.method == "umap" else None)
        unit = float(distances[-1]) or 1.0  # the data's units may not fit in float32
        scaled = (distances[None] / unit).astype(np.float32)
        weights, sigmas = RECIPES[settings.method].layout().calibrate(scaled, len(rows), settings)
        rho = float(distances[np.argmax(distances > 0)]) if settings.method == "umap" else None
        return Neighborhood(rows, distances, weights[0].astype(np.float64), float(sigmas[0]) * unit, rho)

    def true_neighbors(self, k: int, settings: Settings) -> Work[Rows]:
        """Each row's k nearest rows in the data, or as many as it can have."""
        space = self._spaces(settings)
        k = min(k, space.max_neighbors)
        lists = yield from space.side_search(k)
        rows = np.empty((len(lists.order), k), np.intp)
        rows[lists.order] = lists.order[lists.indices[:, :k]]
        return rows

    def fork(self, settings: Settings) -> "Engine":
        """A fresh run for another thread, which shares the known neighbour lists and leaves this engine alone."""
        fork = Engine(self._matrix, settings)
        fork._spaces = self._spaces.lend()
        fork._begin(borrow=True)
        return fork
