"""Arrow's many ways to store a column, as the few that pandas has. Only those who pass Arrow data import pyarrow."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ..._numeric.arrays import Rows
from ..features import ALL, Take
from .frame import Frame
from .kinds import Kind, kind_of


class ArrowFrame(Frame):
    def __init__(self, data: Any) -> None:
        table = pa.table(data)
        for place, column in enumerate(table.columns):
            if (plain := _takeable(column)) is not column:
                table = table.set_column(place, table.field(place).with_type(plain.type), plain)
        self._table = table
        super().__init__(table.column_names, pd.RangeIndex(table.num_rows))

    def stored(self, place: int, rows: Take = ALL) -> pd.Series:
        column = self._table.column(place)
        return as_series(column[rows] if isinstance(rows, slice) else column.take(rows))

    def stored_kind(self, place: int) -> Kind:
        present = self._table.column(place).drop_null()
        return kind_of(as_series(present[:1]))

    def cells(self, place: int) -> NDArray[Any]:
        column = _unwrapped(self._table.column(place))
        if (
            pa.types.is_fixed_size_list(column.type)
            and not column.null_count
            and column.type.value_type.num_fields == 0
        ):
            values: NDArray[Any] = pc.list_flatten(column).to_numpy()
            return values.reshape(len(column), -1)
        return super().cells(place)

    def rows(self, positions: Rows) -> Any:
        return self._table.take(positions)

    def with_columns(self, columns: Mapping[str, Any]) -> Any:
        table = self._table
        for name, values in columns.items():
            array = pa.array(values)
            array = array.dictionary_decode().cast(pa.string()) if pa.types.is_dictionary(array.type) else array
            place = table.schema.get_field_index(name)
            table = table.append_column(name, array) if place < 0 else table.set_column(place, name, array)
        return table


def as_series(column: Any) -> pd.Series:
    """A chunked array with the types that pandas would have given its values."""
    column = _takeable(column)
    if getattr(column.type, "extension_name", None) == "arrow.uuid":
        return pd.Series([cell and str(cell) for cell in column.to_pylist()], dtype=object)
    column = _unwrapped(column)
    if pa.types.is_dictionary(column.type):
        column = column.unify_dictionaries().combine_chunks()
        # A dictionary may repeat a value or hold a null, and the levels of a Categorical may not.
        places, levels = pd.factorize(as_series(pa.chunked_array([column.dictionary])))
        codes = np.append(places, -1)[column.indices.cast(pa.int64()).fill_null(-1).to_numpy()]
        return pd.Series(pd.Categorical.from_codes(codes, levels, ordered=column.type.ordered))
    if pa.types.is_integer(column.type) and column.null_count:
        return pd.Series(pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy()))
    return column.to_pandas().rename(None)


def _unwrapped(column: Any) -> Any:
    """pandas restores its own extension types, such as the intervals of `pandas.cut`. Others are their storage."""
    kind = column.type
    if not isinstance(kind, pa.BaseExtensionType) or kind.extension_name.startswith("pandas."):
        return column
    return pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type)


def _takeable(column: Any) -> Any:
    """Arrow cannot take rows from run-end encoding or, in many versions, from string views."""
    if pa.types.is_run_end_encoded(column.type):
        column = pc.run_end_decode(column)
    plain = _without_views(column.type)
    return column if plain == column.type else column.cast(plain)


def _without_views(kind: Any) -> Any:
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _without_views(kind.value_type), kind.ordered)
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_views(field.type)) for field in kind])
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        inner = _without_views(kind.value_type)
        return kind if inner == kind.value_type else pa.large_list(inner)
    if pa.types.is_string_view(kind):
        return pa.large_string()
    return pa.large_binary() if pa.types.is_binary_view(kind) else kind
