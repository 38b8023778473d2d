"""The frames of pandas and polars, and which kind of frame a piece of data is."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._numeric.arrays import Rows
from ..arrays import is_swapped, native
from ..features import ALL, Take
from .frame import Frame
from .kinds import Kind, as_doubles


class PandasFrame(Frame):
    """pandas is read directly: narwhals hides the index, and refuses repeated column names."""

    has_labels = True

    def __init__(self, frame: pd.DataFrame) -> None:
        swapped = [place for place, dtype in enumerate(frame.dtypes) if is_swapped(dtype)]
        # pandas can hold numbers in the other byte order, as FCS and FITS files have them, but not take their rows.
        if swapped or is_swapped(frame.index.dtype):
            frame = frame.copy(deep=False)
            for place in swapped:
                frame.isetitem(place, native(frame.iloc[:, place].to_numpy()))
            if is_swapped(frame.index.dtype):
                frame.index = pd.Index(native(frame.index.to_numpy()), name=frame.index.name)
        self._frame, self._dtypes = frame, frame.dtypes.tolist()
        super().__init__(frame.columns.tolist(), frame.index)

    def stored(self, place: int, rows: Take = ALL) -> pd.Series:
        column = self._frame.iloc[:, place]
        if not isinstance(column.dtype, pd.ArrowDtype):
            return column.iloc[rows]
        from .arrow import as_series

        return as_series(column.array.__arrow_array__()).iloc[rows]

    def stored_kind(self, place: int) -> Kind:
        # The dtype settles most columns of a wide table, without making a Series of each.
        dtype = self._dtypes[place]
        if isinstance(dtype, np.dtype) and dtype.kind in "fiu":
            return Kind.FLOAT if dtype.kind == "f" else Kind.INTEGER
        return super().stored_kind(place)

    def reader(self, places: Sequence[int]) -> Callable[[Take], NDArray[Any]]:
        if not all(isinstance(dtype := self._dtypes[place], np.dtype) and dtype.kind in "fiub" for place in places):
            columns = [self.stored(place) for place in places]
            return lambda rows: np.array([as_doubles(column.iloc[rows]) for column in columns]).T
        common, chosen = np.result_type(*{self._dtypes[place] for place in places}), list(places)

        def read(rows: Take) -> NDArray[Any]:
            # The smaller copy comes first.
            few_rows = len(self.index[rows]) * len(self.names) < len(self.index) * len(chosen)
            part = self._frame.iloc[rows].iloc[:, chosen] if few_rows else self._frame.iloc[:, chosen].iloc[rows]
            block: NDArray[Any] = part.to_numpy(common)
            return block

        return read

    def held(self, places: Sequence[int] | None = None) -> Self:
        return type(self)((self._frame if places is None else self._frame.iloc[:, list(places)]).copy())

    def same_cells(self, place: int, other: Self, other_place: int, rows: Take = ALL) -> bool:
        ours, theirs = self._frame.iloc[:, place].iloc[rows], other._frame.iloc[:, other_place].iloc[rows]
        # Equal bytes settle it quickly, also for Python objects, whose bytes are their addresses.
        are_arrays = isinstance(ours.dtype, np.dtype) and ours.dtype == theirs.dtype
        if are_arrays and ours.to_numpy().tobytes() == theirs.to_numpy().tobytes():
            return True
        return bool(ours.reset_index(drop=True).equals(theirs.reset_index(drop=True)))

    def rows(self, positions: Rows) -> Any:
        return self._frame.take(positions)

    def with_columns(self, columns: Mapping[str, Any]) -> Any:
        # The copy joins the blocks of a wide table, to which pandas would otherwise not add without a warning.
        frame = self._frame.copy()
        padding = ("",) * (frame.columns.nlevels - 1)
        for name, values in columns.items():
            frame[(name, *padding) if padding else name] = values
        return frame


class PolarsFrame(Frame):
    """Read through narwhals, which needs no pyarrow for it."""

    def __init__(self, frame: nw.DataFrame[Any]) -> None:
        self._frame, self._dtypes = frame, frame.schema.dtypes()
        super().__init__(frame.columns, pd.RangeIndex(len(frame)))

    def _column(self, place: int) -> Any:
        return self._frame.get_column(str(self.names[place]))

    def stored(self, place: int, rows: Take = ALL) -> pd.Series:
        column, dtype, kind = self._column(place)[rows], self._dtypes[place], self.stored_kind(place)
        if kind is Kind.FLOAT:
            return pd.Series((column if dtype.is_float() else column.cast(nw.Float64)).to_numpy())
        if kind is Kind.INTEGER and column.null_count():
            return pd.Series(pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy()))
        if kind is Kind.CATEGORY:
            # An Enum has an order. The levels of a Categorical are shared among columns, and in no order.
            order = list(dtype.categories) if isinstance(dtype, nw.Enum) else None
            return pd.Series(pd.Categorical(column.cast(nw.String).to_numpy(), order, ordered=order is not None))
        if kind in (Kind.VECTOR, Kind.OTHER):
            return pd.Series(column.to_list(), dtype=object)
        values = pd.Series(column.to_numpy())
        if isinstance(dtype, nw.Datetime) and dtype.time_zone:
            return pd.to_datetime(values, utc=True).dt.tz_convert(dtype.time_zone)
        return values

    def stored_kind(self, place: int) -> Kind:
        # narwhals has no name for the type of a column of nulls.
        is_empty = self._dtypes[place] == nw.Unknown and self._column(place).null_count() == len(self.index)
        return Kind.FLOAT if is_empty else _kind_of_dtype(self._dtypes[place])

    def cells(self, place: int) -> NDArray[Any]:
        cells: NDArray[Any] = self._column(place).to_numpy()
        return cells

    def reader(self, places: Sequence[int]) -> Callable[[Take], NDArray[Any]]:
        frame = self._frame[:, list(places)]
        casts = [
            nw.col(name).cast(nw.Float64)
            for name, dtype in frame.schema.items()
            if not (dtype.is_float() or dtype.is_integer())
        ]
        return lambda rows: (frame[rows].with_columns(casts) if casts else frame[rows]).to_numpy()

    def held(self, places: Sequence[int] | None = None) -> Self:
        # polars copies on write, so a clone costs nothing.
        return type(self)(self._frame.clone() if places is None else self._frame[:, list(places)].clone())

    def same_cells(self, place: int, other: Self, other_place: int, rows: Take = ALL) -> bool:
        ours, theirs = self._column(place)[rows].to_native(), other._column(other_place)[rows].to_native()
        return bool(ours.dtype == theirs.dtype and (self._dtypes[place] == nw.Object or ours.equals(theirs)))

    def rows(self, positions: Rows) -> Any:
        return self._frame[positions].to_native()

    def with_columns(self, columns: Mapping[str, Any]) -> Any:
        added = [_new_series(name, values, self._frame.implementation) for name, values in columns.items()]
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


def frame_opener(data: Any) -> Callable[[], Frame] | None:
    """If the data is a table, a function that opens it as it is at that moment, on any thread.

    To recognise a table narwhals asks each loaded library, which fails if a cell is halfway through importing one.
    So it is asked here, once.
    """
    if isinstance(data, pd.DataFrame):
        return lambda: PandasFrame(data)
    wrapped = nw.from_native(data, eager_only=True, pass_through=True)
    if isinstance(wrapped, nw.DataFrame) and wrapped.implementation.is_polars():
        return lambda: PolarsFrame(wrapped)
    if hasattr(data, "dtype") or hasattr(type(data), "type"):  # a single column, or an array
        return None
    if hasattr(data, "__arrow_c_stream__"):
        from .arrow import ArrowFrame

        arrow = ArrowFrame(data)
        return lambda: arrow
    return frame_opener(data.to_pandas()) if hasattr(data, "to_pandas") else None


def as_frame(data: object) -> Frame | None:
    """A table as a Frame, or None for anything else."""
    opener = frame_opener(data)
    return opener and opener()
