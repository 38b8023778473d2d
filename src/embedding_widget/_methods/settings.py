"""Everything that decides a map, other than the data.

A field made by `live` is the whole declaration of a parameter that can change during a run. Its trait, its check,
its control in the view, its key in a saved file and its place in the copied code all follow from it.
"""

from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple, TypeVar

from .._numeric.arrays import Floats, Rows
from .checks import Choice, Number, Rule, flag

T = TypeVar("T")

METRICS = ("euclidean", "cosine", "correlation", "manhattan", "jaccard", "hamming", "hellinger", "precomputed")
STARTS = ("pca", "random", "spectral")
SEEDS = 2**32
# The widget's `global_weight`, as high as costs no neighbours. Everywhere else the default is the published method.
WIDGET_GLOBAL_WEIGHT = 0.4


class Slider(NamedTuple):
    """The part of a number's range that is worth dragging through."""

    low: float
    high: float
    log: bool = True
    step: float | None = None


@dataclass(frozen=True)
class Parameter:
    label: str
    rule: Rule
    methods: tuple[str, ...]  # These methods read it.
    help: str
    slider: Slider | None = None
    place: Literal["bar", "settings", "data", "clusters"] = "settings"  # Its control goes here in the view.


def live(default: T, *declaration: Any, **options: Any) -> T:
    """Declare a live parameter by its default and the arguments of a `Parameter`."""
    return field(default=default, metadata={"parameter": Parameter(*declaration, **options)})


@dataclass(frozen=True)
class Settings:
    """Values as the user gave them; a solver clamps them to the data."""

    method: str = "tsne"  # a key of the registry
    perplexity: float = live(
        30.0, "Perplexity", Number(1), ("tsne",), "About how many neighbours each point attends to.",
        slider=Slider(2, 200), place="bar",
    )  # fmt: skip
    exaggeration: float = live(
        1.0, "Exaggeration", Number(0.1, 100), ("tsne",), "The factor on attraction after the early phase.",
        slider=Slider(0.5, 12),
    )  # fmt: skip
    n_neighbors: int = live(
        15, "Neighbours", Number(2, whole=True), ("umap",), "The size of a neighbourhood, the point included.",
        slider=Slider(2, 200), place="bar",
    )  # fmt: skip
    global_weight: float = live(
        0.0, "Global", Number(0, 1), ("tsne", "umap"),
        "How far large distances count. At 0 the method is as published; at 1 the gaps are as true as a plane allows.",
        slider=Slider(0, 1, log=False, step=0.01), place="bar",
    )  # fmt: skip
    min_dist: float = live(
        0.1, "Min. distance", Number(0, 1), ("umap",), "How tightly points may pack.",
        slider=Slider(0, 1, log=False, step=0.01), place="bar",
    )  # fmt: skip
    metric: str = live(
        "euclidean", "Metric", Choice(METRICS), ("tsne", "umap"), "The distance between rows.", place="data"
    )
    standardize: bool = live(
        False, "Standardize", flag, ("tsne", "umap", "pca"), "Whether each feature is scaled to unit variance.",
        place="data",
    )  # fmt: skip
    resolution: float = live(
        1.0, "Resolution", Number(0, 1000, above=True), (), "Modularity's resolution: higher gives more clusters.",
        slider=Slider(0.05, 10), place="clusters",
    )  # fmt: skip
    n_clusters: int | None = None  # None leaves their number to `resolution`.

    # Fixed for the life of a solver.
    pca_components: int | None = None
    init: str | Floats = field(default="pca", compare=False)
    seed: int = 0
    n_jobs: int = -1

    # Set by the estimators alone. None leaves the choice to the method.
    early_exaggeration: float = 12.0
    learning_rate: float | None = None  # t-SNE: in scikit-learn's units. UMAP: a factor on the default
    max_iterations: int | None = None  # t-SNE: a cap, with the early phase. UMAP: epochs
    patience: int | None = None  # t-SNE stops once this many iterations have gained next to nothing
    spread: float = 1.0
    dimensions: int = 2

    # UMAP's other settings, which only the estimator sets.
    # Non-edges for each unit of edge weight, as in umap-learn. There a non-edge moves only one of its ends, which
    # halves the repulsion. The whole gradient keeps more neighbours: on Fashion-50, about 0.015 more recall.
    negative_rate: float = 5.0
    curve: tuple[float, float] | None = None  # a and b, in place of those that suit `min_dist` and `spread`
    local_connectivity: float = 1.0  # how many of a row's nearest rows get the full weight
    # The union has this share of an edge's weight, and the product of its two directions the rest.
    union_share: float = 1.0
    labels: Rows | None = field(default=None, compare=False)  # a number for each row's class, or -1
    label_weight: float = 0.5

    def live_values(self) -> dict[str, Any]:
        """Return the parameters that the method reads. Settings that agree in these ask for the same map."""
        return {name: getattr(self, name) for name, each in PARAMETERS.items() if self.method in each.methods}


PARAMETERS: dict[str, Parameter] = {
    each.name: each.metadata["parameter"] for each in fields(Settings) if "parameter" in each.metadata
}
