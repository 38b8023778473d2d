"""The way in: any data that users pass, as a `Table`."""

from dataclasses import replace
from typing import Any

from .._numeric.arrays import Rows
from .._numeric.matrix import Matrix
from ..errors import UserError, WrongType
from .arrays import refuse_lazy
from .columns.frame import Frame
from .columns.labels import label_of
from .columns.libraries import PandasFrame, frame_opener
from .columns.live import LiveFrame
from .pictures import as_picture
from .prepare.pipeline import as_matrix
from .sources.anndata import AnnDataSource
from .sources.array import ArraySource
from .sources.distances import DistanceSource
from .sources.frame import FrameSource
from .sources.lists import as_column, as_table
from .sources.opening import all_numbers, frame_or_array, is_anndata
from .sources.source import Source, open_metadata
from .spec import Spec
from .table import Table


def read_table(data: Any, *, metadata: object = None, color: object = None, **spec: Any) -> Table:
    """`color` only holds a label out of the default features, and the other keywords are those of a `Spec`."""
    asked = Spec(**spec)
    source = _open(data, metadata, asked)
    label = label_of(source.frame, color) if source.has_feature_columns else None
    return Table.of(source, replace(asked, label=label))


def read_numbers(data: Any, n_rows: int, rows: Rows) -> Matrix:
    """These rows of the data behind a map of `n_rows`. Every column counts, so each must be numeric and finite."""
    refuse_lazy(data, "data")
    features = all_numbers(frame_or_array(data))
    if features.n_rows != n_rows:
        raise UserError(f"The data has {features.n_rows:,} rows, but the map has {n_rows:,}.")
    return as_matrix(features.take(rows))


def _open(data: Any, metadata: object, spec: Spec) -> Source:
    refuse_lazy(data, "data")
    if is_anndata(data):
        _refuse_metadata(metadata, "Add its columns to obs")
        return AnnDataSource(data)
    if spec.metric == "precomputed":
        return DistanceSource(data, metadata)
    if (opener := frame_opener(data)) is None:
        if found := as_column(data):
            column, medium = found
            table, name = as_table(column, None if metadata is None else open_metadata(metadata, len(column)).held)
            return FrameSource(LiveFrame(lambda: PandasFrame(table)), (name, medium))
        opened = frame_or_array(data)
        if not isinstance(opened, Frame):
            source = ArraySource(opened, metadata)
            if source.pictures is not None and spec.names_encoder:
                return _open([as_picture(pixels) for pixels in source.pictures], metadata, spec)
            return source

        def opener() -> Frame:
            return opened

    _refuse_metadata(metadata, "Join the two tables, and pick the columns to map with features=")
    return FrameSource(LiveFrame(opener))


def _refuse_metadata(metadata: object, advice: str) -> None:
    if metadata is not None:
        raise WrongType(f"metadata describes the rows of an array, and this data is a table already. {advice}.")
