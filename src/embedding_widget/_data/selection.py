"""Every way to say which rows, as sorted positions."""

from typing import Any

import numpy as np
import pandas as pd

from .._numeric.arrays import Rows
from ..errors import UserError, WrongType
from .arrays import as_array
from .words import listed, quoted

_ACCEPTED = "Pass row positions, a boolean mask, or a pandas.Index of labels such as df.query(...).index."


def positions_of(selection: Any, index: pd.Index) -> Rows:
    if selection is None:
        return np.empty(0, np.intp)
    if isinstance(selection, pd.Index):
        return _labelled(selection, index)
    if isinstance(selection, pd.Series):
        if not selection.index.equals(index):
            raise UserError(
                "This Series has another index than the data, so its rows may not be the data's. Pass "
                "series.to_numpy() to go by position, or mask.index[mask] to go by label."
            )
        if pd.api.types.infer_dtype(selection) != "boolean":
            raise WrongType(f"A Series selects rows only as a boolean mask, and this is {selection.dtype}. {_ACCEPTED}")
    if isinstance(selection, str | bytes | dict) or not hasattr(selection, "__len__") or hasattr(selection, "columns"):
        raise WrongType(f"A selection cannot be of type {type(selection).__name__}. {_ACCEPTED}")

    values = as_array(list(selection) if isinstance(selection, set | frozenset) else selection, "selection")
    if values.ndim != 1:
        raise UserError(f"A selection has one dimension, and this has the shape {values.shape}. {_ACCEPTED}")
    if len(values) == 0:
        return np.empty(0, np.intp)
    content = pd.api.types.infer_dtype(values)
    if content == "boolean":
        if len(values) != len(index):
            raise UserError(f"The mask has {len(values):,} values, but the data has {len(index):,} rows.")
        # A comparison with a missing value is missing, and selects nothing.
        return np.flatnonzero(np.where(pd.isna(values), False, values))
    if content != "integer" or pd.isna(values).any():
        raise WrongType(f"Row positions are integers, and this selection starts with {quoted(values[0])}. {_ACCEPTED}")
    outside = values[(values < 0) | (values >= len(index))]
    if len(outside):
        raise UserError(
            f"Row positions run from 0 to {len(index) - 1:,}, which leaves out {listed(outside[:20])}. "
            "To select by label, pass pandas.Index(labels)."
        )
    return np.unique(values.astype(np.intp))


def _labelled(labels: pd.Index, index: pd.Index) -> Rows:
    if len(labels) == 0:
        return np.empty(0, np.intp)
    if labels.nlevels != index.nlevels:
        raise UserError(
            f"These labels have {labels.nlevels} level(s) and the data's index {index.nlevels}. {_ACCEPTED}"
        )
    absent = labels[~labels.isin(index)]
    if len(absent):
        raise UserError(f"The data's index has no label {listed(absent[:20])}. {_ACCEPTED}")
    positions: Rows = np.flatnonzero(index.isin(labels))
    found = index[positions]
    if not found.is_unique:
        raise UserError(
            f"The label {quoted(found[found.duplicated()][0])} names several rows. Pass row positions or a boolean "
            "mask instead, such as (df.x > 0).to_numpy()."
        )
    return positions
