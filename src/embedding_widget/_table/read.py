"""The door: anything that users bring, as a Table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._numeric.arrays import Rows
from .._numeric.matrix import MIN_ROWS, Matrix
from .._numeric.precomputed import is_sparse
from . import annotated
from .arrays import as_array, refuse_lazy
from .choose import Choice, choose_features, every_column
from .columns import NUMERIC, Kind, kind_of
from .features import Features, array_features, frame_features
from .frames import ALL, Frame, NarwhalsFrame, PandasFrame, as_frame
from .missing import POLICIES, complete, matrix_of
from .table import Table
from .words import Names, counted, listed, quoted

_MIN_PICTURE_SIDE = 4


def read_table(
    data: Any,
    *,
    features: object = None,
    metadata: object = None,
    color: object = None,
    missing: str = "drop",
    metric: str = "euclidean",
) -> Table:
    """`color` only keeps a label out of the default features. The data is never changed, nor copied but to `matrix`."""
    if not isinstance(missing, str) or missing not in POLICIES:
        raise ValueError(f"missing must be one of {listed(POLICIES)}, not {quoted(missing)}.")
    refuse_lazy(data, "data")
    if metric == "precomputed":
        return _read_distances(data, features, metadata)
    if annotated.is_anndata(data):
        _refuse_metadata(metadata, "Add its columns to obs")
        frame, genes = PandasFrame(data.obs), annotated.gene_tables(data)
        _check_size(data.n_obs)
        choice = annotated.choose_matrix(data, genes, features)
        return _table(frame, choice, missing, genes=genes, stored_colors=annotated.stored_colors(data))

    data = _frame_or_array(data)
    if isinstance(data, PandasFrame | NarwhalsFrame):
        _refuse_metadata(metadata, "Join the two tables, and pick the columns to map with features=")
        _check_size(len(data.index), len(data.names))
        choice = choose_features(data, features, color)
        return _table(data, choice, missing, has_feature_columns=choice.source is None)

    whole = array_features(data)
    _check_size(whole.n_rows, len(whole.names))
    chosen = whole if features is None else whole.subset(whole.lookup.find_all(features, "column number"))
    is_stack = (
        data.ndim in (3, 4) and min(data.shape[1:3]) >= _MIN_PICTURE_SIDE and data.shape[3:] in ((), (1,), (3,), (4,))
    )
    return _table(
        _metadata_frame(metadata, whole.n_rows),
        Choice(chosen, []),
        missing,
        bare_array=whole if metadata is None else None,
        pictures=data if is_stack else None,
    )


def read_numbers(data: Any, n_rows: int, rows: Rows) -> Matrix:
    """These rows of the data behind a map of `n_rows`. Every column counts, so each must be numeric and finite."""
    refuse_lazy(data, "data")
    data = _frame_or_array(data)
    features = every_column(data) if isinstance(data, PandasFrame | NarwhalsFrame) else array_features(data)
    if features.n_rows != n_rows:
        raise ValueError(f"The data has {features.n_rows:,} rows, but the map has {n_rows:,}.")
    return matrix_of(features, rows)


def _table(frame: Frame, choice: Choice, missing: str, genes: list[Features] | None = None, **extras: Any) -> Table:
    matrix, usable, features, notices = complete(choice.features, missing)
    return Table(
        frame,
        matrix,
        usable,
        features=list(features.names) if choice.source is None else [choice.source],
        measures=[*(genes or []), features],
        reading_notices=choice.notices + notices,
        has_own_units=choice.source is None,
        **extras,
    )


def _frame_or_array(data: Any) -> Any:
    """A Frame, a sparse matrix, or a numeric array of two or more dimensions."""
    if isinstance(data, Mapping) and not is_sparse(data):
        raise TypeError("data cannot be a dict. Make a table of it first, with pandas.DataFrame(data).")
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
        _check_size(array.shape[0])
        raise ValueError(
            f"data is 1-D, with the shape {array.shape}, but a map needs rows and columns. For a single column, pass "
            "numpy.reshape(data, (-1, 1)); texts must be encoded as vectors first."
        )
    return array if array.dtype.kind in "fiub" else _numbers_in(array)


def _numbers_in(array: Any) -> Any:
    """An array of Python objects, such as nested lists with None, as floats."""
    if array.dtype.kind == "c":
        raise TypeError("data holds complex numbers. Pass their magnitudes, or the two parts as separate columns.")
    frame = PandasFrame(pd.DataFrame(array.reshape(len(array), -1)))
    return every_column(frame).read(ALL, None).reshape(array.shape)


def _check_size(n_rows: int, n_columns: int = 1) -> None:
    if n_rows < MIN_ROWS:
        raise ValueError(f"A map needs at least {MIN_ROWS} rows, and the data has {counted(n_rows, 'row')}.")
    if n_columns == 0:
        raise ValueError("There is no numeric column to map: the data has no columns.")


def _refuse_metadata(metadata: object, advice: str) -> None:
    if metadata is not None:
        raise TypeError(f"metadata describes the rows of an array, and this data is a table already. {advice}.")


def _metadata_frame(metadata: object, n_rows: int) -> Frame:
    if metadata is None:
        return PandasFrame(pd.DataFrame(index=pd.RangeIndex(n_rows)))
    refuse_lazy(metadata, "metadata")
    frame = as_frame(pd.DataFrame(metadata) if isinstance(metadata, pd.Series | dict) else metadata)
    if frame is None:
        raise TypeError(f"metadata must be a DataFrame with one row per row of data, not {type(metadata).__name__}.")
    if len(frame.index) != n_rows:
        raise ValueError(f"metadata has {len(frame.index):,} rows, but the data has {n_rows:,}.")
    return frame


def _read_distances(data: Any, features: object, metadata: object) -> Table:
    """Distances have no features, so genes or the numeric metadata explain a selection."""
    if annotated.is_anndata(data):
        _refuse_metadata(metadata, "Add its columns to obs")
        matrix = Matrix.from_distances(annotated.choose_distances(data, features))
        genes, colors = annotated.gene_tables(data), annotated.stored_colors(data)
        return Table(PandasFrame(data.obs), matrix, np.arange(data.n_obs), [], genes, stored_colors=colors)
    if features is not None and Names([]).as_list(features):
        raise ValueError('With metric="precomputed" the data is the distances, so there are no features to pick.')

    if (square := as_frame(data)) is not None:
        _check_size(len(square.index), len(square.names))
        data = every_column(square).read(ALL, None)
    matrix = Matrix.from_distances(data if is_sparse(data) else as_array(data, "data"))
    n_rows = matrix.shape[0]
    if square is not None and metadata is None:
        return Table(square, matrix, np.arange(n_rows), [])
    frame = _metadata_frame(metadata, n_rows)
    numeric = [place for place, kind in enumerate(frame.kinds) if kind in NUMERIC]
    return Table(frame, matrix, np.arange(n_rows), [], [frame_features(frame, numeric)] if numeric else [])
