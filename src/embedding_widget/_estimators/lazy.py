"""`transform` of a Dask array or DataFrame, chunk by chunk, wherever the chunks are."""

import copy
import uuid
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from .._numeric.arrays import Floats
from .._numeric.dask_guard import is_dask_collection
from .._numeric.jit.thread_pool import on_this_thread


class LazyTransform:
    """Goes before `Embedder` in the bases, outside `set_output`'s wrapper, which would load a lazy result."""

    def transform(self, X: Any) -> Any:
        """Place new rows on the fitted map, as float32. A row's place does not depend on the other rows in X.

        A Dask array or DataFrame gives a lazy result of the same kind. With `metric="precomputed"`, X holds the
        distances from each new row to the fitted rows.
        """
        if not is_dask_collection(X):
            return super().transform(X)  # type: ignore[misc]
        check_is_fitted(self)
        if getattr(X, "ndim", None) != 2 or not (hasattr(X, "map_partitions") or hasattr(X, "map_blocks")):
            raise TypeError(f"transform takes a 2-D Dask array or a Dask DataFrame, not this {type(X).__name__}.")
        return _transform_frame(self, X) if hasattr(X, "map_partitions") else _transform_array(self, X)

    def _place_chunk(self: Any, chunk: Any) -> Any:
        """Transform a part of a collection whose columns were checked as a whole."""
        if chunk.shape[0] == 0:
            return self.embedding_[:0]
        return self._place(check_array(chunk, estimator=self, input_name="X", **self._input_rules))


def _as_task(estimator: Any) -> Any:
    """Return one key that every chunk depends on, so a worker fetches the model once.

    A later fit does not reach the copy.
    """
    from dask.delayed import delayed

    return delayed(copy.copy(estimator), name=f"fitted-map-{uuid.uuid4().hex}", traverse=False)


def _transform_array(estimator: Any, array: Any) -> Any:
    if np.isnan(array.shape[1]):
        raise ValueError("The Dask array's number of columns is unknown. Call its compute_chunk_sizes() first.")
    validate_data(estimator, np.empty((0, array.shape[1])), reset=False, skip_check_array=True)
    whole_rows, empty = array.rechunk({1: -1}), estimator.embedding_[:0].copy()
    chunks = (whole_rows.chunks[0], (empty.shape[1],))
    return whole_rows.map_blocks(_place_block, _as_task(estimator), chunks=chunks, meta=empty)


def _transform_frame(estimator: Any, frame: Any) -> Any:
    empty = frame._meta
    validate_data(estimator, empty, reset=False, skip_check_array=True)
    return frame.map_partitions(_place_partition, _as_task(estimator), meta=_place_partition(empty, estimator))


def _place_block(block: Any, estimator: Any) -> Floats:
    with on_this_thread():  # Dask already keeps every core busy
        placed: Floats = estimator._place_chunk(block)
    return placed


def _place_partition(partition: Any, estimator: Any) -> Any:
    import pandas as pd

    return pd.DataFrame(_place_block(partition, estimator), partition.index, estimator.get_feature_names_out())
