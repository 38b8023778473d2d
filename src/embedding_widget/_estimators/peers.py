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
    accepted={"angle": 0.5, "method": "barnes_hut"},
    refused={
        "min_grad_norm": Refused(
            "A fit ends when its loss stops falling. To end it sooner, lower max_iter or n_iter_without_progress.",
            1e-7,
            lambda value: isinstance(value, Real) and float(value) <= 1e-7,
        ),
        "n_iter": Refused("As in scikit-learn since 1.5, its name is max_iter.", "deprecated", _one_of("deprecated")),
    },
    absent={},
)

SCIKIT_LEARN_PCA = Peer(
    accepted={
        "copy": True,
        "svd_solver": "auto",
        "tol": 0.0,
        "iterated_power": "auto",
        "n_oversamples": 10,
        "power_iteration_normalizer": "auto",
    },
    refused={},
    absent=dict.fromkeys(("score", "score_samples", "get_covariance", "get_precision"), _NO_LIKELIHOOD),
)

UMAP_LEARN = Peer(
    accepted={
        # Its search for neighbours.
        "low_memory": True,
        "angular_rp_forest": False,
        "force_approximation_algorithm": False,
        "nearest_neighbor_backend": "auto",
        "transform_queue_size": 4.0,
        "transform_seed": 42,
        # Its optimizers, and the start that it calls "recursive".
        "compatibility_layout": None,
        "optimizer": None,
        "negative_selection_range": "auto",
        "negative_sample_scale_adaptation_samples": 128,
        "recursive_coarsening_ratio": 4,
        "coarse_layout_weights": "transition",
        "coarsen_on_layout_weights": True,
        "recursive_init_kwds": None,
        # Identical rows always share a place here, and the bar is our own.
        "unique": False,
        "tqdm_kwds": None,
        # Read only under an argument that is refused.
        "dens_lambda": 2.0,
        "dens_frac": 0.3,
        "dens_var_shift": 0.1,
        "target_n_neighbors": -1,
        "umato_n_hubs": None,
        "umato_global_epochs": None,
    },
    refused={
        "densmap": Refused(_NO_DENSITY, False, _off),
        "output_dens": Refused(_NO_DENSITY, False, _off),
        "umato": Refused(_NO_HUBS, False, _off),
        "output_metric": Refused(_EUCLIDEAN_ONLY, "euclidean", _one_of("euclidean", "l2")),
        "output_metric_kwds": Refused(_EUCLIDEAN_ONLY, None, _off),
        "target_metric": Refused(_CLASSES_ONLY, "categorical", _one_of("categorical")),
        "target_metric_kwds": Refused(_CLASSES_ONLY, None, _off),
        "transform_mode": Refused("The fitted rows' graph is in graph_.", "embedding", _one_of("embedding")),
        "disconnection_distance": Refused(
            "Leave the long edges out of a sparse matrix of distances, and pass it with metric='precomputed'.",
            None,
            _one_of(None, float("inf")),
        ),
        "negative_sample_scale": Refused("Use repulsion_strength.", None, _one_of(None)),
        "exclude_graph_neighbors": Refused("All pairs repel. To weaken that, lower repulsion_strength.", False, _off),
        "init_rescale": Refused("For a start of another shape, pass an array as init.", "balance", _one_of("balance")),
        "init_scale_factor": Refused("Every start gets the same size. Use spread for a larger map.", 1, _one_of(1)),
    },
    absent={
        **dict.fromkeys(("rad_orig_", "rad_emb_", "graph_dists_"), _NO_DENSITY),
        **dict.fromkeys(("umato_hubs_", "umato_hub_info_"), _NO_HUBS),
        "embedding_list_": "Fit once for each n_epochs, or watch the run in an EmbeddingWidget.",
        "inverse_transform": "Look up the rows whose embedding_ is nearest, as with KNeighborsRegressor.",
        "update": "Place the new rows with transform, or fit all the rows again.",
    },
)
