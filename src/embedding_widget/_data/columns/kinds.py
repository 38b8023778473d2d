"""One column of any table, as a pandas Series, and what kind of values it holds."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, auto
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from ..._numeric.arrays import Doubles
from ..pictures import looks_like_picture

# Any whole numbers may be labels if they are few. More must be numbered as classes are, from 0 or 1 up.
FEW_LABELS = 20
MAX_NUMBERED_LABELS = 100
_HEAD = 1000


class Kind(Enum):
    FLOAT = auto()
    INTEGER = auto()
    BOOL = auto()
    DATE = auto()
    DURATION = auto()
    CATEGORY = auto()
    TEXT = auto()
    VECTOR = auto()
    OTHER = auto()


NUMERIC = (Kind.FLOAT, Kind.INTEGER, Kind.BOOL)
TIMES = (Kind.DATE, Kind.DURATION)
WORDS = (Kind.TEXT, Kind.CATEGORY)

_BY_DTYPE = {"f": Kind.FLOAT, "i": Kind.INTEGER, "u": Kind.INTEGER, "b": Kind.BOOL, "M": Kind.DATE, "m": Kind.DURATION}
_BY_CONTENT = {
    "floating": Kind.FLOAT,
    "mixed-integer-float": Kind.FLOAT,
    "decimal": Kind.FLOAT,
    "empty": Kind.FLOAT,
    "integer": Kind.INTEGER,
    "boolean": Kind.BOOL,
    "date": Kind.DATE,
    "datetime": Kind.DATE,
    "datetime64": Kind.DATE,
    "period": Kind.DATE,
    "timedelta": Kind.DURATION,
    "string": Kind.TEXT,
    "complex": Kind.OTHER,
}


def kind_of(values: pd.Series) -> Kind:
    """The kind by dtype, or by content where the dtype does not say."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        return Kind.CATEGORY
    if values.dtype.kind in _BY_DTYPE:
        return _BY_DTYPE[values.dtype.kind]
    content = types.infer_dtype(values, skipna=True)
    if content in _BY_CONTENT:
        return _BY_CONTENT[content]
    present = values.dropna()
    if present.empty:
        return Kind.FLOAT
    first = present.iloc[0]
    if any(not isinstance(cell, str | PathLike) and looks_like_picture(cell) for cell in present.iloc[:_HEAD]):
        return Kind.OTHER
    if types.is_list_like(first):
        return Kind.VECTOR if _is_vector(first) else Kind.OTHER
    return Kind.FLOAT if all(isinstance(cell, Real) for cell in present) else Kind.TEXT


def _is_vector(cell: Any) -> bool:
    try:
        items = [item for item in cell if item is not None] if isinstance(cell, list) else cell
        return not isinstance(cell, dict | set) and np.asarray(items).dtype.kind in "fiub"
    except ValueError:  # lists of unequal lists
        return False


def as_doubles(values: Any) -> Doubles:
    """A numeric Series or pandas array, with NaN for every kind of gap."""
    if values.dtype == object:
        values = pd.Series(values).mask(pd.isna(values), np.nan)
    doubles: Doubles = values.to_numpy(dtype=np.float64, na_value=np.nan)
    return doubles


def are_whole(numbers: Doubles) -> bool:
    return bool(np.isfinite(numbers).all() and (numbers == np.rint(numbers)).all())


def are_numbered(distinct: Doubles) -> bool:
    """Whether whole numbers count up from about zero with hardly a hole, as the numbers of classes do."""
    return bool(-1 <= distinct.min() <= 1 and np.ptp(distinct) < 1.1 * len(distinct))


@dataclass(frozen=True)
class Column:
    name: Hashable
    title: str
    values: pd.Series
    kind: Kind
    stored_colors: Any = None  # as AnnData holds them
    written: pd.Series | None = None  # the cells as the user has them, where `values` were read from those
    is_gene: bool = False
    has_unit: bool = False

    @property
    def cells(self) -> pd.Series:
        """What a tooltip or a table shows: "$1,200" where the value is 1200."""
        return self.values if self.written is None else self.written

    @property
    def holds_labels(self) -> bool:
        """Whether these numbers name classes, where others measure something."""
        if self.kind is Kind.BOOL or self.has_unit:
            return not self.has_unit
        # pandas turns integers with a gap into floats.
        if self.kind is not Kind.INTEGER and not (self.kind is Kind.FLOAT and self.values.hasnans):
            return False
        distinct = as_doubles(self.values.dropna().drop_duplicates())
        if not 0 < len(distinct) <= MAX_NUMBERED_LABELS or not are_whole(distinct):
            return False
        return len(distinct) <= FEW_LABELS or (self.kind is Kind.INTEGER and are_numbered(distinct))
