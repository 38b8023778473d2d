"""Whatever is not a DataFrame, as a numpy array; and the refusal of data that is not in memory."""

from collections.abc import Iterator
from os import PathLike
from os.path import isdir
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._numeric.dask_guard import is_dask_collection, refuse_dask_collection
from ..errors import UserError, WrongType

_ON_DISK = ("h5py", "zarr", "anndata._core.sparse_dataset", "pyarrow._dataset")


def is_lazy(data: object) -> bool:
    """Whether reading this would start a computation or load a file of unknown size."""
    if is_dask_collection(data) or type(data).__module__.startswith(_ON_DISK):
        return True
    if hasattr(type(data), "__arrow_c_stream__"):  # a stream is read to its end
        return False
    if isinstance(data, Iterator):
        return True
    # narwhals raises on the repeated column names that pandas allows.
    return not isinstance(data, pd.DataFrame) and isinstance(nw.from_native(data, pass_through=True), nw.LazyFrame)


def refuse_lazy(data: object, argument: str) -> None:
    if argument == "data":
        refuse_dask_collection(data)
    if is_lazy(data):
        raise WrongType(
            f"{argument} is a lazy collection ({type(data).__module__.partition('.')[0]} {type(data).__name__}), which "
            "may not fit in memory. Take a sample first, and load that with its collect(), compute() or [:]."
        )


def as_array(data: Any, argument: str) -> NDArray[Any]:
    """A view where possible. Masked values become NaN."""
    if isinstance(data, str | bytes | PathLike):
        cure = "Load the file first, as with pandas.read_csv."
        if isdir(data):
            cure = 'For a folder of pictures, pass sorted(pathlib.Path(folder).rglob("*.jpg")).'
        raise WrongType(f"{argument} must be the values, not a path. {cure}")
    refuse_lazy(data, argument)
    if hasattr(type(data), "detach"):  # a PyTorch tensor
        data = data.detach().cpu()
        data = data.float() if "bfloat16" in str(data.dtype) else data
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        return np.where(data.mask, np.nan if data.dtype.kind in "fiub" else np.array(None), data.data)
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise UserError(
            f"The rows of {argument} have different lengths; each needs the same number of values."
        ) from error
    if array.ndim == 0:
        raise WrongType(f"{argument} must be an array or a table with one entry per row, not {type(data).__name__}.")
    return array


def as_series(values: Any, argument: str) -> pd.Series:
    """The user's own values, one per row."""
    if isinstance(values, pd.Series):
        return pd.Series(native(values.to_numpy())) if is_swapped(values.dtype) else values.copy()
    if isinstance(values, pd.Index | pd.api.extensions.ExtensionArray | list | tuple):
        return pd.Series(values, copy=True)
    array = as_array(values, argument)
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise UserError(f"{argument} needs one value per row, and this has the shape {array.shape}.")
    return pd.Series(native(array.ravel()), copy=True)


def is_swapped(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and not dtype.isnative


def native(array: NDArray[Any]) -> NDArray[Any]:
    """In this machine's byte order, which pandas needs."""
    return array.astype(array.dtype.newbyteorder("="), copy=False)
