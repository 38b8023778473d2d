"""A map that already exists: an array, two columns, a column of pairs, or an obsm key."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._numeric.arrays import Floats
from ..errors import UserError
from .columns.frame import Frame
from .features import ALL, Features, array_features
from .sources.opening import frame_or_array
from .sources.source import ACCEPTED_COORDINATES, Source, numeric_coordinates


class Coordinates(NamedTuple):
    values: Floats | None = None
    columns: Sequence[Hashable] = ()  # of the data, which are therefore no default features
    notices: Sequence[str] = ()


def read_coordinates(source: Source, given: Any) -> Coordinates:
    if given is None:
        return Coordinates()
    if isinstance(given, str) or _are_names(given):
        pairs, names = source.named_coordinates([given] if isinstance(given, str) else list(given))
    else:
        pairs, names = _values(source, given), ()

    n_rows = len(source.frame.index)
    if (pairs.n_rows, len(pairs.names)) != (n_rows, 2):
        raise UserError(
            f"coordinates must have the shape ({n_rows}, 2), an x and y for each row; "
            f"got {pairs.n_rows, len(pairs.names)}."
        )
    with np.errstate(over="ignore"):
        values = pairs.dense_rows(ALL).astype(np.float32, order="C")
    off_map = ~(np.isfinite(values[:, 0]) & np.isfinite(values[:, 1]))
    if off_map.all():
        raise UserError("No row has finite coordinates.")
    values[off_map] = np.nan
    values.flags.writeable = False
    notice = f"{off_map.sum():,} of {n_rows:,} rows have no finite coordinates, and are off the given map."
    return Coordinates(values, names, [notice] if off_map.any() else [])


def _are_names(given: Any) -> bool:
    if not isinstance(given, list | tuple | pd.Index):
        return False
    return len(given) <= 2 or all(isinstance(name, str) for name in given)


def _values(source: Source, given: Any) -> Features:
    if isinstance(given, pd.DataFrame) and source.frame.names:
        source.frame.refuse_other_order(given.index, "coordinates")
    try:
        opened = frame_or_array(given)
    except UserError as error:
        shape = f" of the shape {given.shape}" if hasattr(given, "shape") else ""
        raise type(error)(f"{ACCEPTED_COORDINATES}, all numbers; got {type(given).__name__}{shape}.") from error
    return numeric_coordinates(opened) if isinstance(opened, Frame) else array_features(opened)
