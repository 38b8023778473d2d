"""What the estimators of t-SNE and UMAP share: most arguments, the fit, and the placing of new rows."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from tqdm.auto import tqdm

from .._methods.checks import count, optional
from .._methods.dataset import Dataset
from .._methods.protocol import Solver
from .._methods.registry import GRAPH_METHODS
from .._methods.settings import Settings
from .._numeric.arrays import Floats
from .._numeric.matrix import Matrix
from . import rules
from .base import Embedder, warn
from .parameters import declared, parameter


@declared
class GraphEmbedder(Embedder):
    """A subclass declares `n_components` and `metric` itself, since they differ in their order and their limits."""

    _method: ClassVar[str]  # a key of the registry
    _unmapped = None  # a mask of the fitted rows that have no place

    global_weight: float = parameter("global_weight", default=Settings.global_weight)
    standardize: bool = parameter("standardize", default=Settings.standardize)
    pca_components: int | None = parameter("pca_components", default=Settings.pca_components, rule=optional(count))
    init: Any = parameter(default="pca")
    random_state: Any = parameter("seed", default=Settings.seed, rule=rules.seed)
    n_jobs: int | None = parameter("n_jobs", default=Settings.n_jobs, rule=rules.jobs)
    verbose: bool | int = parameter(default=False)

    def _complete(self, settings: Settings, checked: dict[str, Any]) -> Settings:
        """Add the settings that follow from several arguments."""
        raise NotImplementedError

    def _with_data(self, matrix: Matrix, y: Any, settings: Settings) -> tuple[Dataset, Settings]:
        return Dataset(matrix), settings

    @property
    def _takes_distances(self) -> bool:
        return isinstance(self.metric, str) and self.metric == "precomputed"

    def _fit(self, X: Any, y: Any) -> None:
        checked = self._checked()
        settings = self._complete(Settings(self._method, **self._as_settings(checked)), checked)
        matrix = self._read(X)
        settings = replace(settings, init=rules.start(self.init, (matrix.shape[0], settings.dimensions)))
        method, (dataset, settings) = GRAPH_METHODS[self._method], self._with_data(matrix, y, settings)
        for notice in method.check(dataset, settings):
            warn(notice)
        solver = self._solver = method.solver(dataset, settings)
        _converge(solver, type(self).__name__, bool(self.verbose))
        for notice in solver.notices:
            warn(notice)
        positions = solver.positions()
        assert positions is not None
        self.embedding_, self.n_iter_ = positions, solver.iteration

    def _place(self, rows: Any) -> Floats:
        placed = self._solver.place(rows, self._unmapped)
        if lost := int(np.isnan(placed[:, 0]).sum()):
            warn(f"{lost:,} of the {len(placed):,} new rows have no edge to a fitted row, so their place is NaN.")
        return placed


def _converge(solver: Solver, name: str, verbose: bool) -> None:
    """Steps are short and run on the caller's thread, so Ctrl-C is prompt and leaves nothing running."""
    if not verbose:  # Even a disabled bar starts tqdm's monitor thread.
        while not solver.converged:
            solver.step(solver.run_length)
        return
    with tqdm(total=solver.run_length, desc=name, miniters=0) as bar:
        while not solver.converged:
            solver.step(solver.run_length)
            phase = solver.progress
            bar.set_postfix_str(f"{phase.label} {phase.fraction:.0%}" if phase else "", refresh=False)
            # A fit ends when it has converged, which may be before or after its usual length.
            bar.total = solver.iteration if solver.converged else max(bar.total, solver.iteration + 1)
            bar.update(solver.iteration - bar.n)
