"""What the user passed, opened once: the table that describes the rows, and the array or AnnData behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._numeric.encoding import sample_rows
from .._numeric.matrix import MIN_ROWS
from .._numeric.precomputed import is_sparse, rows_among
from . import annotated
from .choose import every_column
from .columns import NUMERIC, Kind, kind_of
from .dataframes import ALL, Frame, NarwhalsFrame, PandasFrame, as_frame, recognized
from .features import Features, array_features, frame_features
from .to_numpy import as_array, refuse_lazy
from .witness import Witness
from .words import Names, counted, distinct_names, quoted

_MIN_PICTURE_SIDE = 4
_COMPARED_COLUMNS = 16
OTHER_ROWS = (
    "its rows were sorted, filtered or renamed after the map was made, so they no longer line up with the points. "
    "Make a new widget from it."
)


@dataclass(eq=False)
class Source:
    frame: Frame  # the DataFrame, `metadata` or `obs` as it was then; for a bare array, no columns
    original: Any = None  # the user's own DataFrame, `metadata` or AnnData, which may have changed since
    is_frame: bool = False  # the data is `frame` itself
    array: Features | None = None
    is_bare: bool = False  # `array` stands in for a table, since the user gave none
    pictures: Any = None  # the data, if it is a stack of images
    distances: Any = None

    def __post_init__(self) -> None:
        self._recognized = recognized(self.original)
        self._first_colors = {} if self.adata is None else annotated.stored_colors(self.adata)
        self.notices = _repeat_notices(getattr(self._live(), "columns", ()), "columns")
        self.notices += _repeat_notices(getattr(self.adata, "var_names", ()), "genes")
        self._first_index = getattr(self._live(), "index", None)
        numeric = [place for place, kind in enumerate(self.frame.kinds) if kind in NUMERIC]
        self.witness = Witness(frame_features(self.frame, numeric[:_COMPARED_COLUMNS]))

    @property
    def adata(self) -> Any:
        return self.original if annotated.is_anndata(self.original) else None

    def _live(self) -> Any:
        return self._recognized if self.adata is None else self.adata.obs

    def frame_now(self, only: object = None) -> Frame | None:
        """The user's table as it is now, or `only` one column of it. Its rows may be others."""
        live = self._live()
        if not hasattr(live, "columns"):
            return None
        if only is None or not isinstance(live, pd.DataFrame):
            return as_frame(live)
        names = distinct_names(live.columns.tolist())
        place = Names(names).find(only)
        return None if place is None else PandasFrame(live.iloc[:, place].to_frame().set_axis([names[place]], axis=1))

    def has_now(self, name: object) -> bool:
        names = list(getattr(self._live(), "columns", ()))
        return Names(distinct_names(names)).find(name) is not None

    def latest(self, name: object) -> Frame:
        """A frame with the newest values of this column that line up with the map, if there is such a column."""
        if not self._is_as_it_was(name) and self.has_now(name) and self.lines_up():
            return self.frame_now(name) or self.frame
        return self.frame_with([name])

    def _is_as_it_was(self, name: object) -> bool:
        """A shortcut for each tooltip, since opening a column of Python objects reads all of it."""
        live, place = self._live(), Names(self.frame.names).find(name)
        if place is None or not isinstance(live, pd.DataFrame):
            return place is not None
        if place >= live.shape[1] or live.columns[place] != self.frame.names[place]:
            return False
        then, now = self.frame.series(place), live.iloc[:, place]
        return isinstance(now.dtype, np.dtype) and np.may_share_memory(now.to_numpy(), then.to_numpy())

    def stored_colors(self) -> Mapping[str, Any]:
        """The first colours if the rows have changed since, because AnnData drops those of emptied categories."""
        return annotated.stored_colors(self.adata) if self.adata is not None and self.lines_up() else self._first_colors

    def frame_with(self, names: Sequence[object]) -> Frame:
        """`frame`, or else the table as it is now, if some of these names were added to it since."""
        then = Names(self.frame.names)
        later = [name for name in names if then.find(name) is None]
        if not later or (now := self.frame_now()) is None or Names(now.names).find(later[0]) is None:
            return self.frame
        if not self.lines_up():
            raise ValueError(f"Column {quoted(later[0])} was added to the table later, but {OTHER_ROWS}")
        return now

    def lines_up(self) -> bool:
        """Whether the user's table still has the rows of `frame`, in their order."""
        if isinstance(live := self._live(), pd.DataFrame) and live.index is self._first_index:
            return True
        if (now := self.frame_now()) is None or not now.index.equals(self.frame.index):
            return False
        # An equal index is not enough, since a sort may have reset it. So compare some values too.
        rows, places = sample_rows(len(now.index)), {name: place for place, name in enumerate(now.names)}
        shared = [(place, places[name]) for place, name in enumerate(self.frame.names) if name in places]
        same = [
            self.frame.series(old, rows).astype(str).tolist() == now.series(new, rows).astype(str).tolist()
            for old, new in shared[:_COMPARED_COLUMNS]
        ]
        return 2 * sum(same) > len(same) or not same


def _repeat_notices(names: Any, what: str) -> list[str]:
    if not isinstance(names, pd.Index) or names.is_unique:
        return []
    place = int(np.argmax(names.duplicated()))
    later = distinct_names(names.tolist())[place]
    return [
        f"Several {what} share a name, such as {quoted(names[place])}; the later ones go by names like {quoted(later)}."
    ]


def open_source(data: Any, metadata: object, *, are_distances: bool) -> Source:
    refuse_lazy(data, "data")
    if annotated.is_anndata(data):
        _refuse_metadata(metadata, "Add its columns to obs")
        _check_size(data.n_obs)
        return Source(PandasFrame(data.obs), data)
    if are_distances:
        return _open_distances(data, metadata)

    opened = frame_or_array(data)
    if isinstance(opened, PandasFrame | NarwhalsFrame):
        _refuse_metadata(metadata, "Join the two tables, and pick the columns to map with features=")
        _check_size(len(opened.index), len(opened.names))
        return Source(opened, data, is_frame=True)

    array, shape = array_features(opened), opened.shape
    _check_size(array.n_rows, len(array.names))
    is_stack = len(shape) in (3, 4) and min(shape[1:3]) >= _MIN_PICTURE_SIDE and shape[3:] in ((), (1,), (3,), (4,))
    frame = _metadata_frame(metadata, array.n_rows)
    return Source(frame, metadata, array=array, is_bare=metadata is None, pictures=opened if is_stack else None)


def _open_distances(data: Any, metadata: object) -> Source:
    if (square := as_frame(data)) is not None:
        _check_size(len(square.index), len(square.names))
        data = every_column(square).read(ALL, None)
    distances = data if is_sparse(data) else as_array(data, "data")
    if square is not None and metadata is None:
        return Source(square, is_frame=True, distances=distances)
    return Source(_metadata_frame(metadata, rows_among(distances)), metadata, distances=distances)


def frame_or_array(data: Any) -> Any:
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
