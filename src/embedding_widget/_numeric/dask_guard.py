"""Dask collections are never loaded whole by accident."""

from typing import Any

from ..errors import WrongType


def is_dask_collection(data: Any) -> bool:
    """Tell a Dask collection by Dask's own protocol, so that Dask need not be imported."""
    return hasattr(type(data), "__dask_graph__") and data.__dask_graph__() is not None


def refuse_dask_collection(data: Any) -> None:
    """Raise, with the recipe, if a map is about to be fitted on a Dask collection."""
    if is_dask_collection(data):
        raise WrongType(
            "A map is fitted in memory, and this is a Dask collection. Take a sample first, such as "
            "`data.sample(frac=0.01).compute()` or `data[::100].compute()`, and fit that. "
            "`transform` of a fitted TSNE, UMAP or PCA then places all the rows lazily."
        )
