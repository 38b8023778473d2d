"""One interface to every kind of DataFrame. Columns are addressed by place, and a repeated name gets a number."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._numeric.arrays import Rows
from .columns import Kind, as_doubles, kind_of
from .to_numpy import is_swapped, native
from .words import distinct_names

Take: TypeAlias = slice | Rows
ALL = slice(0, None)


class Frame(Protocol):
    names: list[Hashable]
    kinds: list[Kind]
    index: pd.Index

    def series(self, place: int, rows: Take = ALL) -> pd.Series:
        """Part of one column. Its index means nothing."""

    def cells(self, place: int, rows: Take) -> NDArray[Any]:
        """Part of a column of vectors: a 2-D array, or a 1-D array of vectors and gaps."""

    def reader(self, places: Sequence[int]) -> Callable[[Take], NDArray[Any]]:
        """A function that gives some rows of these numeric columns, with NaN for gaps."""

    def rows(self, positions: Rows) -> Any:
        """A copy of these rows, in the user's kind of table."""

    def with_columns(self, columns: Mapping[str, Any]) -> Any:
        """A copy of the whole table, with these columns added or replaced."""


class PandasFrame:
    """pandas is read directly: narwhals hides the index, and refuses repeated column names."""

    def __init__(self, frame: pd.DataFrame) -> None:
        # Shares the values, yet keeps its rows if the user later sorts or filters the original in place.
        self._frame = frame.copy(deep=False)
        # pandas can hold numbers in the other byte order, as FCS and FITS files have them, but not take their rows.
        for place, dtype in enumerate(frame.dtypes):
            if is_swapped(dtype):
                self._frame.isetitem(place, native(frame.iloc[:, place].to_numpy()))
        if is_swapped(frame.index.dtype):
            self._frame.index = pd.Index(native(frame.index.to_numpy()), name=frame.index.name)
        self._columns = [_with_levels(column) for _, column in self._frame.items()]
        self.names = distinct_names(frame.columns.tolist())
        self.kinds = [kind_of(column) for column in self._columns]
        self.index = self._frame.index

    def series(self, place: int, rows: Take = ALL) -> pd.Series:
        return self._columns[place].iloc[rows]

    def cells(self, place: int, rows: Take) -> NDArray[Any]:
        cells: NDArray[Any] = self.series(place, rows).to_numpy()
        return cells

    def reader(self, places: Sequence[int]) -> Callable[[Take], NDArray[Any]]:
        columns = [self._columns[place] for place in places]
        plain = [isinstance(column.dtype, np.dtype) and column.dtype != object for column in columns]
        arrays = [column.to_numpy() if view else column.array for column, view in zip(columns, plain, strict=True)]

        def read(rows: Take) -> NDArray[Any]:
            parts = [
                array[rows] if view else as_doubles(array[rows]) for array, view in zip(arrays, plain, strict=True)
            ]
            return np.array(parts).T

        return read

    def rows(self, positions: Rows) -> Any:
        return self._frame.take(positions)

    def with_columns(self, columns: Mapping[str, Any]) -> Any:
        # The copy joins the blocks of a wide table, to which pandas would otherwise not add without a warning.
        frame = self._frame.copy()
        padding = ("",) * (frame.columns.nlevels - 1)
        for name, values in columns.items():
            frame[(name, *padding) if padding else name] = values
        return frame


def _with_levels(column: pd.Series) -> pd.Series:
    """A column of Arrow's dictionary type as a Categorical; any other as it is."""
    if isinstance(column.dtype, pd.ArrowDtype) and hasattr(column.dtype.pyarrow_dtype, "index_type"):
        return column.array.__arrow_array__().to_pandas()
    return column


class NarwhalsFrame:
    """polars, pyarrow and whatever else narwhals holds in memory. Their rows have numbers, not labels."""

    def __init__(self, frame: nw.DataFrame[Any]) -> None:
        self._frame = frame.clone()
        if frame.implementation.is_pyarrow():  # it cannot take rows from a column of string views
            views = [field.name for field in frame.to_native().schema if str(field.type) == "string_view"]
            self._frame = self._frame.with_columns(nw.col(name).cast(nw.String) for name in views)
        self._names = frame.columns
        self._dtypes = frame.schema.dtypes()
        self.names: list[Hashable] = list(self._names)
        self.kinds = [
            # narwhals has no name for the type of a column of nulls.
            Kind.FLOAT if dtype == nw.Unknown and frame[name].null_count() == len(frame) else _kind_of_dtype(dtype)
            for name, dtype in zip(self._names, self._dtypes, strict=True)
        ]
        self.index = pd.RangeIndex(len(frame))

    def series(self, place: int, rows: Take = ALL) -> pd.Series:
        # Not to_pandas(): for polars that needs pyarrow.
        column, dtype, kind = self._frame.get_column(self._names[place])[rows], self._dtypes[place], self.kinds[place]
        if kind is Kind.FLOAT:
            return pd.Series((column if dtype.is_float() else column.cast(nw.Float64)).to_numpy())
        if kind is Kind.INTEGER and column.null_count():
            return pd.Series(pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy()))
        if kind is Kind.CATEGORY:
            texts = column.cast(nw.String).to_numpy()
            if dtype == nw.Categorical and column.implementation.is_polars():  # its levels are shared, and in no order
                return pd.Series(texts)
            order = dtype.categories if isinstance(dtype, nw.Enum) else column.cat.get_categories().to_list()
            return pd.Series(pd.Categorical(texts, categories=[str(level) for level in order]))
        if kind in (Kind.VECTOR, Kind.OTHER):
            return pd.Series(column.to_list(), dtype=object)
        values = pd.Series(column.to_numpy())
        if isinstance(dtype, nw.Datetime) and dtype.time_zone:
            return pd.to_datetime(values, utc=True).dt.tz_convert(dtype.time_zone)
        return values

    def cells(self, place: int, rows: Take) -> NDArray[Any]:
        return self._frame.get_column(self._names[place])[rows].to_numpy()

    def reader(self, places: Sequence[int]) -> Callable[[Take], NDArray[Any]]:
        frame = self._frame[:, [self._names[place] for place in places]]
        casts = [
            nw.col(name).cast(nw.Float64)
            for name, dtype in frame.schema.items()
            if not (dtype.is_float() or dtype.is_integer())
        ]
        return lambda rows: (frame[rows].with_columns(casts) if casts else frame[rows]).to_numpy()

    def rows(self, positions: Rows) -> Any:
        return self._frame[positions].to_native()

    def with_columns(self, columns: Mapping[str, Any]) -> Any:
        backend = self._frame.implementation
        added = [_new_series(name, values, backend) for name, values in columns.items()]
        return self._frame.with_columns(added).to_native()


def _new_series(name: str, values: Any, backend: Any) -> Any:
    """pandas' categories become text, and its nullable integers stay integers; both with nulls for gaps."""
    if isinstance(values, pd.Categorical):
        return nw.new_series(name, [None if pd.isna(cell) else cell for cell in values], nw.String, backend=backend)
    if isinstance(values, pd.arrays.IntegerArray):
        return nw.new_series(name, values.to_numpy(object, na_value=None).tolist(), nw.Int64, backend=backend)
    return nw.new_series(name, values, backend=backend)


def _kind_of_dtype(dtype: Any) -> Kind:
    if dtype.is_integer():
        return Kind.INTEGER
    if dtype.is_numeric():
        return Kind.FLOAT
    if isinstance(dtype, nw.Array) and isinstance(dtype.inner, nw.Array):
        return _kind_of_dtype(dtype.inner)
    if isinstance(dtype, nw.List | nw.Array):
        return Kind.VECTOR if _kind_of_dtype(dtype.inner) in (Kind.FLOAT, Kind.INTEGER, Kind.BOOL) else Kind.OTHER
    kinds = {
        nw.Boolean: Kind.BOOL,
        nw.String: Kind.TEXT,
        nw.Time: Kind.TEXT,
        nw.Categorical: Kind.CATEGORY,
        nw.Enum: Kind.CATEGORY,
        nw.Date: Kind.DATE,
        nw.Datetime: Kind.DATE,
        nw.Duration: Kind.DURATION,
    }
    return next((kind for base, kind in kinds.items() if dtype == base), Kind.OTHER)


def recognized(data: Any) -> Any:
    """A DataFrame in a form that follows changes in place, and that `as_frame` can take on any thread.

    To recognise a table narwhals asks each loaded library, which fails if a cell is halfway through importing one.
    """
    return data if isinstance(data, pd.DataFrame) else nw.from_native(data, eager_only=True, pass_through=True)


def as_frame(data: object) -> Frame | None:
    """An in-memory DataFrame as a Frame, or None for anything else."""
    frame = recognized(data)
    if isinstance(frame, pd.DataFrame):
        return PandasFrame(frame)
    return NarwhalsFrame(frame) if isinstance(frame, nw.DataFrame) else None


def refuse_other_order(frame: Frame, labels: pd.Index, argument: str) -> None:
    index = frame.index
    if not isinstance(frame, PandasFrame) or len(labels) != len(index) or labels.equals(index):
        return
    if labels.isin(index).all():
        raise ValueError(
            f"{argument} has the data's index labels in another order. Pass its .to_numpy() to go by position, "
            "or its .reindex(df.index) to go by label."
        )
