"""t-SNE and UMAP as estimators."""

import warnings
from dataclasses import replace
from typing import Any

from tqdm.auto import tqdm

from .._methods.dataset import Dataset
from .._methods.protocol import Solver
from .._methods.registry import GRAPH_METHODS
from .._methods.settings import Settings
from .._numeric.arrays import Floats
from . import parameters
from .base import Embedder
from .lazy import LazyTransform


class _GraphEmbedder(Embedder):
    """A subclass gives `_method_settings`, and stores the parameters that are read here."""

    def _method_settings(self) -> Settings:
        raise NotImplementedError

    @property
    def _takes_distances(self) -> bool:
        return isinstance(self.metric, str) and self.metric == "precomputed"

    def _fit(self, X: Any) -> None:
        if self.n_components != 2:
            raise ValueError(
                f"n_components={self.n_components!r} is not supported: {type(self).__name__} makes 2-D maps only. "
                "PCA takes any n_components."
            )
        settings = replace(
            self._method_settings(),
            metric=parameters.metric(self.metric),
            standardize=parameters.flag("standardize", self.standardize),
            pca_components=parameters.optional_count("pca_components", self.pca_components),
            seed=parameters.seed(self.random_state),
            n_jobs=parameters.jobs(self.n_jobs),
        )
        matrix = self._read(X)
        settings = replace(settings, init=parameters.start(self.init, matrix.shape[0]))
        method, dataset = GRAPH_METHODS[settings.method], Dataset(matrix)
        _warn(method.check(dataset, settings))
        solver = self._solver = method.solver(dataset, settings)
        _converge(solver, type(self).__name__, bool(self.verbose))
        _warn(solver.notices)
        positions = solver.positions()
        assert positions is not None
        self.embedding_, self.n_iter_ = positions, solver.iteration

    def _place(self, rows: Any) -> Floats:
        return self._solver.place(rows)


def _warn(notices: list[str]) -> None:
    for notice in notices:
        warnings.warn(notice, stacklevel=5)


def _converge(solver: Solver, name: str, verbose: bool) -> None:
    """Steps are short and run on the caller's thread, so Ctrl-C is prompt and leaves nothing running."""
    if not verbose:  # even a disabled bar starts tqdm's monitor thread
        while not solver.converged:
            solver.step(solver.run_length)
        return
    with tqdm(total=solver.run_length, desc=name, miniters=0) as bar:
        while not solver.converged:
            solver.step(solver.run_length)
            phase = solver.progress
            bar.set_postfix_str(f"{phase.label} {phase.fraction:.0%}" if phase else "", refresh=False)
            bar.total = solver.iteration if solver.converged else max(bar.total, solver.iteration + 1)
            bar.update(solver.iteration - bar.n)


class TSNE(LazyTransform, _GraphEmbedder):
    """t-SNE with scikit-learn's names and units. It gives the same coordinates as the widget.

    Parameters
    ----------
    n_components : int
        Only 2 is supported.
    perplexity : float
        About how many neighbours each point attends to. Too large a value is clamped, with a warning.
    early_exaggeration, exaggeration : float
        The factor on attraction in the early phase, and after it.
    learning_rate : float or "auto"
        In scikit-learn's units. "auto" is n / exaggeration / 4.
    max_iter : int, optional
        Iterations in all, the early phase included. By default, the widget's number.
    metric : {"euclidean", "cosine", "correlation", "manhattan", "precomputed"}
    standardize : bool
        Give each column mean 0 and variance 1 first.
    pca_components : int, optional
        Reduce to this many principal components before the neighbour search.
    init : {"pca", "random", "spectral"} or (n, 2) array
    random_state : int, RandomState or None
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    embedding_ : (n, 2) float32 array
    kl_divergence_ : float
    n_iter_ : int
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        perplexity: float = 30.0,
        early_exaggeration: float = 12.0,
        exaggeration: float = 1.0,
        learning_rate: float | str = "auto",
        max_iter: int | None = None,
        metric: str = "euclidean",
        standardize: bool = False,
        pca_components: int | None = None,
        init: Any = "pca",
        random_state: Any = 0,
        n_jobs: int | None = -1,
        verbose: bool | int = False,
    ) -> None:
        self.n_components, self.perplexity = n_components, perplexity
        self.early_exaggeration, self.exaggeration = early_exaggeration, exaggeration
        self.learning_rate, self.max_iter = learning_rate, max_iter
        self.metric, self.standardize, self.pca_components = metric, standardize, pca_components
        self.init, self.random_state, self.n_jobs, self.verbose = init, random_state, n_jobs, verbose

    def _method_settings(self) -> Settings:
        rate = self.learning_rate
        if isinstance(rate, str) and rate != "auto":
            raise ValueError(f"learning_rate={rate!r} is not supported. Use 'auto' or a number.")
        return Settings(
            method="tsne",
            perplexity=parameters.number("perplexity", self.perplexity, 0, above=True),
            early_exaggeration=parameters.number("early_exaggeration", self.early_exaggeration, 1),
            exaggeration=parameters.number("exaggeration", self.exaggeration, 0, above=True),
            learning_rate=None if rate == "auto" else parameters.number("learning_rate", rate, 0, above=True),
            max_iterations=parameters.optional_count("max_iter", self.max_iter),
        )

    def _fit(self, X: Any) -> None:
        super()._fit(X)
        self.kl_divergence_ = self._solver.loss()


class UMAP(LazyTransform, _GraphEmbedder):
    """UMAP with umap-learn's names and units. It gives the same coordinates as the widget.

    Parameters
    ----------
    n_neighbors : int
        The size of a neighbourhood, the point included. Too large a value is clamped, with a warning.
    n_components : int
        Only 2 is supported.
    metric : {"euclidean", "cosine", "correlation", "manhattan", "precomputed"}
    min_dist, spread : float
        How tightly points may pack, and the scale of the map. `min_dist` is at most `spread`.
    n_epochs : int, optional
        By default, the widget's number.
    learning_rate : float
        A factor on the default step.
    standardize : bool
        Give each column mean 0 and variance 1 first.
    pca_components : int, optional
        Reduce to this many principal components before the neighbour search.
    init : {"pca", "random", "spectral"} or (n, 2) array
    random_state : int, RandomState or None
    n_jobs : int
        Threads; -1 for all cores. The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    embedding_ : (n, 2) float32 array
    graph_ : (n, n) sparse matrix
        The symmetric fuzzy graph v(i,j).
    n_iter_ : int
    """

    def __init__(
        self,
        n_neighbors: int = 15,
        n_components: int = 2,
        metric: str = "euclidean",
        *,
        min_dist: float = 0.1,
        spread: float = 1.0,
        n_epochs: int | None = None,
        learning_rate: float = 1.0,
        standardize: bool = False,
        pca_components: int | None = None,
        init: Any = "pca",
        random_state: Any = 0,
        n_jobs: int | None = -1,
        verbose: bool | int = False,
    ) -> None:
        self.n_neighbors, self.n_components, self.metric = n_neighbors, n_components, metric
        self.min_dist, self.spread, self.n_epochs, self.learning_rate = min_dist, spread, n_epochs, learning_rate
        self.standardize, self.pca_components = standardize, pca_components
        self.init, self.random_state, self.n_jobs, self.verbose = init, random_state, n_jobs, verbose

    def fit(self, X: Any, y: Any = None) -> "UMAP":
        """Fit a map to the rows of X, dense or sparse. Unlike in umap-learn, `y` is ignored: no map is supervised."""
        return super().fit(X)

    def _method_settings(self) -> Settings:
        spread = parameters.number("spread", self.spread, 0, above=True)
        min_dist = parameters.number("min_dist", self.min_dist, 0)
        if min_dist > spread:
            raise ValueError(f"min_dist={min_dist:g} must be at most spread={spread:g}.")
        return Settings(
            method="umap",
            n_neighbors=parameters.count("n_neighbors", self.n_neighbors, 2),
            min_dist=min_dist,
            spread=spread,
            learning_rate=parameters.number("learning_rate", self.learning_rate, 0, above=True),
            max_iterations=parameters.optional_count("n_epochs", self.n_epochs),
        )

    def _fit(self, X: Any) -> None:
        super()._fit(X)
        self.graph_ = self._solver.graph()
