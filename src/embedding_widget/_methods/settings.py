"""Everything that decides a map, other than the data."""

from dataclasses import dataclass, field

from .._numeric.arrays import Floats

METHODS = ("tsne", "umap", "pca")
METRICS = ("euclidean", "cosine", "correlation", "manhattan", "precomputed")
STARTS = ("pca", "random", "spectral")

# The settings that can change during a run, by the method that reads them.
PARAMETERS = {
    "tsne": ("perplexity", "exaggeration", "metric", "standardize"),
    "umap": ("n_neighbors", "min_dist", "metric", "standardize"),
    "pca": ("standardize",),
}


@dataclass(frozen=True)
class Settings:
    """Values as the user gave them; the engine clamps them to the data."""

    method: str = "tsne"
    perplexity: float = 30.0
    exaggeration: float = 1.0
    n_neighbors: int = 15
    min_dist: float = 0.1
    metric: str = "euclidean"
    standardize: bool = False

    # Fixed for the life of an engine.
    pca_components: int | None = None
    init: str | Floats = field(default="pca", compare=False)
    seed: int = 0
    n_jobs: int = -1

    # Set by the estimators alone. None leaves the choice to the method.
    early_exaggeration: float = 12.0
    learning_rate: float | None = None  # t-SNE: in scikit-learn's units. UMAP: a factor on the default
    max_iterations: int | None = None  # t-SNE: with the early phase. UMAP: epochs
    spread: float = 1.0
