"""What our estimators do not honour of scikit-learn's TSNE and PCA and of umap-learn's UMAP."""

from collections.abc import Callable
from numbers import Real
from typing import Any

from .parameters import Peer, Refused


def _one_of(*values: object) -> Callable[[Any], bool]:
    return lambda value: (value is None or isinstance(value, str | Real | dict)) and value in values


def _off(value: Any) -> bool:
    return not value


_NO_DENSITY = "For a map that keeps densities, use umap-learn's densMAP."
_NO_HUBS = "For a map that is built around hubs, use umap-learn's UMATO."
_NO_LIKELIHOOD = "For probabilistic PCA, use scikit-learn's."
_CLASSES_ONLY = "The labels in y are classes. Cut a numeric target into some first, as with pandas.qcut."
_EUCLIDEAN_ONLY = "The map is Euclidean. For a sphere or a hyperbolic plane, use umap-learn."

SCIKIT_LEARN_TSNE = Peer(
    accepted=("angle", "method"),
    refused={
        "min_grad_norm": Refused(
            "A fit ends when its loss stops falling. To end it sooner, lower max_iter or n_iter_without_progress.",
            lambda value: isinstance(value, Real) and float(value) <= 1e-7,
        ),
        "n_iter": Refused("As in scikit-learn since 1.5, its name is max_iter.", lambda value: value == "deprecated"),
    },
    absent={},
)

SCIKIT_LEARN_PCA = Peer(
    accepted=("copy", "svd_solver", "tol", "iterated_power", "n_oversamples", "power_iteration_normalizer"),
    refused={},
    absent=dict.fromkeys(("score", "score_samples", "get_covariance", "get_precision"), _NO_LIKELIHOOD),
)

UMAP_LEARN = Peer(
    accepted=(
        # Its search for neighbours.
        *("low_memory", "angular_rp_forest", "force_approximation_algorithm", "nearest_neighbor_backend"),
        *("transform_queue_size", "transform_seed"),
        # Its optimizers, and the start that it calls "recursive".
        *("compatibility_layout", "optimizer", "negative_selection_range", "negative_sample_scale_adaptation_samples"),
        *("recursive_coarsening_ratio", "coarse_layout_weights", "coarsen_on_layout_weights", "recursive_init_kwds"),
        # Identical rows always share a place here, and the bar is our own.
        *("unique", "tqdm_kwds"),
        # Read only under an argument that is refused.
        *("dens_lambda", "dens_frac", "dens_var_shift", "target_n_neighbors"),
        *("umato_n_hubs", "umato_global_epochs"),
    ),
    refused={
        "densmap": Refused(_NO_DENSITY, _off),
        "output_dens": Refused(_NO_DENSITY, _off),
        "umato": Refused(_NO_HUBS, _off),
        "output_metric": Refused(_EUCLIDEAN_ONLY, _one_of("euclidean", "l2")),
        "output_metric_kwds": Refused(_EUCLIDEAN_ONLY, _off),
        "target_metric": Refused(_CLASSES_ONLY, _one_of("categorical")),
        "target_metric_kwds": Refused(_CLASSES_ONLY, _off),
        "transform_mode": Refused("The fitted rows' graph is in graph_.", _one_of("embedding")),
        "disconnection_distance": Refused(
            "Leave the long edges out of a sparse matrix of distances, and pass it with metric='precomputed'.",
            _one_of(None, float("inf")),
        ),
        "negative_sample_scale": Refused("Use repulsion_strength.", _one_of(None)),
        "exclude_graph_neighbors": Refused("All pairs repel. To weaken that, lower repulsion_strength.", _off),
        "init_rescale": Refused("For a start of another shape, pass an array as init.", _one_of("balance")),
        "init_scale_factor": Refused("Every start gets the same size. Use spread for a larger map.", _one_of(1)),
    },
    absent={
        **dict.fromkeys(("rad_orig_", "rad_emb_", "graph_dists_"), _NO_DENSITY),
        **dict.fromkeys(("umato_hubs_", "umato_hub_info_"), _NO_HUBS),
        "embedding_list_": "Fit once for each n_epochs, or watch the run in an EmbeddingWidget.",
        "inverse_transform": "Look up the rows whose embedding_ is nearest, as with KNeighborsRegressor.",
        "update": "Place the new rows with transform, or fit all the rows again.",
    },
)
