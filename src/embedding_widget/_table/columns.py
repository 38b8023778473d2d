"""One column of any table, as a pandas Series, and what kind of values it holds."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, auto
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from .._numeric.arrays import Doubles

MAX_INTEGER_LABELS = 100
# pandas turns integers with a gap into floats. A rounded measurement looks the same, so this limit is lower.
MAX_FLOAT_LABELS = 20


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


@dataclass(frozen=True)
class Column:
    name: Hashable
    title: str
    values: pd.Series
    kind: Kind
    stored_colors: Any = None  # as AnnData holds them

    @property
    def holds_labels(self) -> bool:
        """Whether these numbers name classes, where others measure something."""
        if self.kind is Kind.BOOL:
            return True
        if self.kind is Kind.INTEGER:
            return bool(self.values.nunique() <= MAX_INTEGER_LABELS)
        if self.kind is Kind.FLOAT and self.values.hasnans:
            distinct = as_doubles(self.values.dropna().drop_duplicates())
            return 0 < len(distinct) <= MAX_FLOAT_LABELS and are_whole(distinct)
        return False
