"""Anything that users pass as values or as new rows, as a frame or as an array of numbers."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..._numeric.precomputed import is_sparse
from ...errors import UserError, WrongType
from ..arrays import as_array
from ..columns.features import every_column
from ..columns.frame import Frame
from ..columns.kinds import Kind, kind_of
from ..columns.libraries import PandasFrame, as_frame
from ..features import ALL, Features, array_features
from .source import Source, check_size


def is_anndata(data: object) -> bool:
    # Whoever has an AnnData has imported the package. For anyone else, another thread may be halfway through that.
    return isinstance(data, getattr(sys.modules.get("anndata"), "AnnData", ()))


def frame_or_array(data: Any) -> Any:
    """A Frame, a sparse matrix, or a numeric array of two or more dimensions."""
    if isinstance(data, Mapping) and not is_sparse(data):
        raise WrongType("data cannot be a dict. Make a table of it first, with pandas.DataFrame(data).")
    if (frame := as_frame(data)) is not None:
        return frame
    if isinstance(data, pd.Series) and kind_of(data) is Kind.VECTOR:
        return PandasFrame(data.to_frame())
    array = data if is_sparse(data) else as_array(data, "data")
    if array.dtype.names:
        return PandasFrame(pd.DataFrame(array))
    if array.ndim == 1 and array.dtype == object and kind_of(pd.Series(array)) is Kind.VECTOR:
        array = as_array(array.tolist(), "data")
    if array.ndim == 1:
        check_size(array.shape[0])
        raise UserError(
            f"data is 1-D, with the shape {array.shape}, but a map needs rows and columns. For a single column, pass "
            "numpy.reshape(data, (-1, 1))."
        )
    if array.dtype.kind == "c":
        raise WrongType("data holds complex numbers. Pass their magnitudes, or the two parts as separate columns.")
    if array.dtype.kind in "fiub":
        return array
    # Python objects, such as nested lists with None, become floats.
    return every_column(PandasFrame(pd.DataFrame(array.reshape(len(array), -1)))).read(ALL, None).reshape(array.shape)


def all_numbers(opened: Any) -> Features:
    """Every column of what `frame_or_array` gave."""
    if is_anndata(opened):
        raise WrongType("The new rows are an AnnData, and the data is not. Pass them in the form of the data.")
    return every_column(opened) if isinstance(opened, Frame) else array_features(opened)


def open_rows(source: Source, rows: Any) -> Any:
    """New rows, or just one, as an AnnData, a Frame, or an array or sparse matrix of two or more dimensions."""
    if is_anndata(rows) or isinstance(rows, Frame):
        return rows
    if isinstance(rows, Mapping) and not is_sparse(rows):
        has_vectors = source.has_feature_columns and Kind.VECTOR in source.frame.stored_kinds
        depths = [np.ndim(cell) for cell in rows.values()]
        is_one_row = not all(depth > has_vectors for depth in depths) and (has_vectors or not any(depths))
        rows = pd.DataFrame([rows] if is_one_row else rows)
    elif isinstance(rows, list) and rows and isinstance(rows[0], Mapping):
        rows = pd.DataFrame(rows)
    elif isinstance(rows, pd.Series) and source.has_feature_columns and rows.index.isin(source.frame.names).any():
        rows = pd.DataFrame([rows.to_dict()], index=[0 if rows.name is None else rows.name])
    if (frame := as_frame(rows)) is not None:
        return frame
    if is_sparse(rows):
        return rows.reshape(1, -1) if rows.ndim == 1 else rows
    array = as_array(rows, "rows")
    one_vector = array.ndim == 1 and not array.dtype.names and not (len(array) and np.ndim(array[0]))
    one_picture = source.pictures is not None and array.shape == source.pictures.shape[1:]
    return frame_or_array(array[None] if one_vector or one_picture else rows)


def labels_of(opened: Any) -> pd.Index:
    if is_anndata(opened):
        return opened.obs_names
    return opened.index if isinstance(opened, Frame) else pd.RangeIndex(opened.shape[0])
