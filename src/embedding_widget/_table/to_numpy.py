"""Whatever is not a DataFrame, as a numpy array; and the refusal of data that is not in memory."""

from collections.abc import Iterator
from os import PathLike
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._numeric.dask_guard import is_dask_collection, refuse_dask_collection

_ON_DISK = ("h5py", "zarr", "anndata._core.sparse_dataset", "pyarrow._dataset")


def is_lazy(data: object) -> bool:
    """Whether reading this would start a computation or load a file of unknown size."""
    if is_dask_collection(data) or isinstance(data, Iterator) or type(data).__module__.startswith(_ON_DISK):
        return True
    # narwhals raises on the repeated column names that pandas allows.
    return not isinstance(data, pd.DataFrame) and isinstance(nw.from_native(data, pass_through=True), nw.LazyFrame)


def refuse_lazy(data: object, argument: str) -> None:
    if argument == "data":
        refuse_dask_collection(data)
    if is_lazy(data):
        raise TypeError(
            f"{argument} is a lazy collection ({type(data).__module__.partition('.')[0]} {type(data).__name__}), which "
            "may not fit in memory. Take a sample first, and load that with its collect(), compute() or [:]."
        )


def as_array(data: Any, argument: str) -> NDArray[Any]:
    """A view where possible. Masked values become NaN."""
    if isinstance(data, str | bytes | PathLike):
        raise TypeError(f"{argument} must be the values, not a path. Load the file first, as with pandas.read_csv.")
    refuse_lazy(data, argument)
    if hasattr(type(data), "detach"):  # a PyTorch tensor
        data = data.detach().cpu()
        data = data.float() if "bfloat16" in str(data.dtype) else data
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        return np.where(data.mask, np.nan if data.dtype.kind in "fiub" else np.array(None), data.data)
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(
            f"The rows of {argument} have different lengths; each needs the same number of values."
        ) from error
    if array.ndim == 0:
        raise TypeError(f"{argument} must be an array or a table with one entry per row, not {type(data).__name__}.")
    return array


def is_swapped(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and not dtype.isnative


def native(array: NDArray[Any]) -> NDArray[Any]:
    """In this machine's byte order, which pandas needs."""
    return array.astype(array.dtype.newbyteorder("="), copy=False)
