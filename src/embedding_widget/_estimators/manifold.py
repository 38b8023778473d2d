"""t-SNE and UMAP as estimators."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._methods.checks import Number, count, optional
from .._methods.dataset import Dataset
from .._methods.settings import Settings
from .._neighbors.index import NeighborIndex
from .._neighbors.lists import Neighbors
from .._numeric.matrix import Matrix
from .._numeric.work import Work
from ..errors import UserError
from . import rules
from .base import warn
from .graph_embedder import GraphEmbedder
from .lazy import LazyTransform
from .parameters import declared, parameter
from .peers import SCIKIT_LEARN_TSNE, UMAP_LEARN
from .rules import POSITIVE, SHARE


@declared
class TSNE(LazyTransform, GraphEmbedder):
    """t-SNE with scikit-learn's names and units. In two dimensions it is the widget's map at the same `global_weight`.

    It also takes scikit-learn's other arguments, and either has no need of them or says what to use instead.

    Parameters
    ----------
    n_components : int
        From 1 to 3.
    perplexity : float
        About how many neighbours each point attends to. Too large a value is clamped, with a warning.
    early_exaggeration, exaggeration : float
        The factor on attraction in the early phase, and after it.
    learning_rate : float or "auto"
        In scikit-learn's units. "auto" is n / exaggeration / 4.
    max_iter : int, optional
        The most iterations, the early phase included. By default, the widget's number.
    n_iter_without_progress : int, optional
        The fit ends once this many iterations have hardly lowered the loss. By default it follows the number of rows.
    metric : str
        One of the widget's, an alias such as "l1", or "precomputed".
    metric_params : dict, optional
        `p`, 1 or 2, for "minkowski".
    global_weight : float
        From 0 to 1: how far the large distances count. 0, the default, is the published method; the widget's is 0.4.
    standardize : bool
        Give each column mean 0 and variance 1 first.
    pca_components : int, optional
        Reduce to this many principal components before the neighbour search.
    init : {"pca", "random", "spectral"} or (n, n_components) array
    random_state : int, RandomState or None
    n_jobs : int
        Threads; -1 for all that the process may use. The result does not depend on it.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    embedding_ : (n, n_components) float32 array
    kl_divergence_ : float
    learning_rate_ : float
        Under "auto", that of the early phase.
    n_iter_ : int
    """

    _peer = SCIKIT_LEARN_TSNE
    _method = "tsne"

    n_components: int = parameter("dimensions", default=2, rule=Number(1, 3, whole=True), kw_only=False)
    # These two have wider ranges than the widget's.
    perplexity: float = parameter("perplexity", default=Settings.perplexity, rule=POSITIVE)
    exaggeration: float = parameter("exaggeration", default=Settings.exaggeration, rule=POSITIVE)
    early_exaggeration: float = parameter("early_exaggeration", default=Settings.early_exaggeration, rule=Number(1))
    learning_rate: float | str = parameter("learning_rate", default="auto", rule=rules.rate_or_auto)
    max_iter: int | None = parameter("max_iterations", default=None, rule=optional(count))
    n_iter_without_progress: int | None = parameter(default=None, rule=optional(Number(-1, whole=True)))
    metric: str = parameter(default=Settings.metric)
    metric_params: dict[str, Any] | None = parameter(default=None)

    def _complete(self, settings: Settings, checked: dict[str, Any]) -> Settings:
        patience = checked["n_iter_without_progress"]
        return replace(
            settings,
            metric=rules.metric(self.metric, "metric_params", self.metric_params),
            patience=None if patience is None else max(patience, 1),
        )

    def _fit(self, X: Any, y: Any) -> None:
        super()._fit(X, y)
        self.kl_divergence_ = self._solver.loss()
        automatic = self._solver.points / max(self.early_exaggeration, self.exaggeration) / 4
        self.learning_rate_ = float(automatic if self.learning_rate == "auto" else self.learning_rate)


@declared
class UMAP(LazyTransform, GraphEmbedder):
    """UMAP with umap-learn's names and units. In two dimensions it is the widget's map at the same `global_weight`.

    It also takes umap-learn's other arguments, and either has no need of them or says what to use instead.

    Parameters
    ----------
    n_neighbors : int
        The size of a neighbourhood, the point included. Too large a value is clamped, with a warning.
    n_components : int
        From 1 to 100.
    metric : str
        One of the widget's, an alias such as "l1", or "precomputed".
    metric_kwds : dict, optional
        `p`, 1 or 2, for "minkowski".
    min_dist, spread : float
        How tightly points may pack, and the scale of the map. `min_dist` is at most `spread`.
    a, b : float, optional
        The similarity on the map, 1 / (1 + a·r^2b), in place of the one that suits `min_dist` and `spread`.
    n_epochs : int, optional
        By default, the widget's number.
    learning_rate : float
        A factor on the default step.
    negative_sample_rate, repulsion_strength : float
        Repulsion is as strong as their product. Neither changes the time that a fit takes.
    local_connectivity : float
        How many of a row's nearest rows get the full weight.
    set_op_mix_ratio : float
        At 1 two rows are joined if either is near the other, and at 0 only if both are.
    target_weight : float or None
        From 0 to 1: how far the classes in `fit(X, y)` outweigh the data. -1, None and NaN are unknown classes.
        A continuous `y` is ignored, with a warning. With None, `y` is never read.
    precomputed_knn : (indices, distances), optional
        Each row's `n_neighbors` or more nearest rows, itself included. It takes the place of the search.
    global_weight, standardize, pca_components, init, random_state, n_jobs, verbose
        As for `TSNE`.

    Attributes
    ----------
    embedding_ : (n, n_components) float32 array
        NaN for a row that has no edge in `graph_`.
    graph_ : (n, n) sparse matrix
        The symmetric fuzzy graph v(i,j).
    n_iter_ : int
    """

    _peer = UMAP_LEARN
    _method = "umap"
    _unique_inverse_ = slice(None)  # umap-learn's helpers index `graph_` by this under `unique`. Ours has every row.

    n_neighbors: int = parameter("n_neighbors", default=Settings.n_neighbors, kw_only=False)
    n_components: int = parameter("dimensions", default=2, rule=Number(1, 100, whole=True), kw_only=False)
    metric: str = parameter(default=Settings.metric, kw_only=False)
    metric_kwds: dict[str, Any] | None = parameter(default=None)
    min_dist: float = parameter("min_dist", default=Settings.min_dist, rule=Number(0))  # It may go up to `spread`.
    spread: float = parameter("spread", default=Settings.spread, rule=POSITIVE)
    a: float | None = parameter(default=None, rule=optional(Number(1e-4, 1e4)))
    b: float | None = parameter(default=None, rule=optional(Number(0.05, 3)))
    n_epochs: int | None = parameter("max_iterations", default=None, rule=rules.epochs)
    learning_rate: float = parameter("learning_rate", default=1.0, rule=POSITIVE)
    negative_sample_rate: float = parameter(default=5, rule=Number(0, 1e4))
    repulsion_strength: float = parameter(default=1.0, rule=Number(0, 1e4))
    local_connectivity: float = parameter("local_connectivity", default=Settings.local_connectivity, rule=Number(0))
    set_op_mix_ratio: float = parameter("union_share", default=Settings.union_share, rule=SHARE)
    target_weight: float | None = parameter(default=Settings.label_weight, rule=optional(SHARE))
    precomputed_knn: Any = parameter(default=None)

    def _complete(self, settings: Settings, checked: dict[str, Any]) -> Settings:
        if settings.min_dist > settings.spread:
            raise UserError(f"min_dist={settings.min_dist:g} must be at most spread={settings.spread:g}.")
        if (self.a is None) != (self.b is None):
            raise UserError("a and b go together. Give both, or neither to have them follow min_dist and spread.")
        return replace(
            settings,
            metric=rules.metric(self.metric, "metric_kwds", self.metric_kwds),
            curve=None if self.a is None else (checked["a"], checked["b"]),
            negative_rate=checked["negative_sample_rate"] * checked["repulsion_strength"],
        )

    def _with_data(self, matrix: Matrix, y: Any, settings: Settings) -> tuple[Dataset, Settings]:
        n = matrix.shape[0]
        if y is not None and self.target_weight is not None:
            settings = replace(settings, labels=rules.labels(y, n), label_weight=float(self.target_weight))
            if settings.labels is None:
                warn(
                    "y is ignored, because it is continuous or has several columns. For a supervised map, give one "
                    "class for each row, as from pandas.qcut. With target_weight=None, y is never read."
                )
        graph = rules.neighbor_graph(self.precomputed_knn, n, settings.n_neighbors)
        return Dataset(matrix) if graph is None else _SearchedDataset(matrix, graph), settings

    def _fit(self, X: Any, y: Any) -> None:
        super()._fit(X, y)
        self.graph_ = self._solver.graph()
        self._unmapped = np.asarray(self.graph_.sum(axis=1)).ravel() == 0
        if lost := int(self._unmapped.sum()):
            self.embedding_[self._unmapped] = np.nan
            warn(f"{lost:,} of the {len(self._unmapped):,} rows have no edge to another row, so their place is NaN.")


class _SearchedDataset(Dataset):
    """Rows whose neighbours the user has found. The rows themselves still give the start, and place new rows."""

    def __init__(self, matrix: Matrix, distances: Any) -> None:
        super().__init__(matrix)
        self._given = NeighborIndex(Matrix.from_distances(distances), metric="precomputed")

    def search(self, settings: Settings, k: int) -> Work[Neighbors]:
        return self._given.search(k)
