"""A map that already exists: an array, two columns, a column of pairs, or an obsm key."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._numeric.arrays import Floats
from .annotated import numbers_of
from .columns import NUMERIC, Kind
from .dataframes import ALL, Frame, NarwhalsFrame, PandasFrame, refuse_other_order
from .features import Features, array_features, frame_features, vector_features
from .source import Source, frame_or_array
from .words import Names, quoted, unknown

_ACCEPTED = "coordinates must be an (n, 2) array, two column names or an obsm key"


class Coordinates(NamedTuple):
    values: Floats | None = None
    columns: Sequence[Hashable] = ()  # of the data, which are therefore no default features
    notices: Sequence[str] = ()


def read_coordinates(source: Source, given: Any) -> Coordinates:
    if given is None:
        return Coordinates()
    names: list[Hashable] = []
    notices = []
    if isinstance(given, str) and source.adata is not None:
        if given not in source.adata.obsm:
            raise unknown(given, source.adata.obsm, "obsm key")
        pairs = array_features(numbers_of(source.adata.obsm[given]))
        if len(pairs.names) > 2:
            notices.append(f"The coordinates are the first two of the {len(pairs.names):,} columns of {quoted(given)}.")
            pairs = pairs.subset([0, 1])
    elif isinstance(given, str) or _are_names(given):
        pairs, names = _named(source, [given] if isinstance(given, str) else list(given))
    else:
        pairs = _values(source, given)

    n_rows = len(source.frame.index)
    if (pairs.n_rows, len(pairs.names)) != (n_rows, 2):
        raise ValueError(
            f"coordinates must have the shape ({n_rows}, 2), an x and y for each row; "
            f"got {pairs.n_rows, len(pairs.names)}."
        )
    with np.errstate(over="ignore"):
        values = pairs.dense_rows(ALL).astype(np.float32, order="C")
    off_map = ~(np.isfinite(values[:, 0]) & np.isfinite(values[:, 1]))
    if off_map.all():
        raise ValueError("No row has finite coordinates.")
    if off_map.any():
        values[off_map] = np.nan
        notices.append(f"{off_map.sum():,} of {n_rows:,} rows have no finite coordinates, and are off the given map.")
    values.flags.writeable = False
    return Coordinates(values, names, notices)


def _are_names(given: Any) -> bool:
    if not isinstance(given, list | tuple | pd.Index):
        return False
    return len(given) <= 2 or all(isinstance(name, str) for name in given)


def _named(source: Source, names: list[Hashable]) -> tuple[Features, list[Hashable]]:
    frame = source.frame_with(names)
    if source.array is not None and not any(Names(frame.names).find(name) is not None for name in names):
        columns = source.array.subset(_places(source.array.names, names, frame))
        return columns, list(columns.names)
    places = _places(frame.names, names, frame)
    found = [frame.names[place] for place in places]
    if len(places) == 1 and frame.kinds[places[0]] is Kind.VECTOR:
        return vector_features(frame, places[0]), found
    if len(places) != 2:
        raise ValueError(f"{_ACCEPTED}, not {quoted(names)}.")
    return _numeric(frame, places), found


def _places(known: Sequence[Hashable], names: list[Hashable], frame: Frame) -> list[int]:
    lookup = Names(known)
    places = [place for name in names if (place := lookup.find(name)) is not None]
    if absent := [name for name in names if lookup.find(name) is None]:
        raise unknown(absent[0], frame.names or known, "column of coordinates")
    if len(set(places)) < len(places):
        raise ValueError(f"coordinates names {quoted(names[0])} twice.")
    return places


def _numeric(frame: Frame, places: Sequence[int]) -> Features:
    if others := [frame.names[place] for place in places if frame.kinds[place] not in NUMERIC]:
        raise ValueError(f"coordinates must be numbers, and column {quoted(others[0])} holds other values.")
    return frame_features(frame, places)


def _values(source: Source, given: Any) -> Features:
    if isinstance(given, pd.DataFrame) and not source.is_bare:
        refuse_other_order(source.frame, given.index, "coordinates")
    try:
        opened = frame_or_array(given)
    except (TypeError, ValueError) as error:
        shape = f" of the shape {given.shape}" if hasattr(given, "shape") else ""
        raise type(error)(f"{_ACCEPTED}, all numbers; got {type(given).__name__}{shape}.") from error
    if not isinstance(opened, PandasFrame | NarwhalsFrame):
        return array_features(opened)
    if opened.kinds == [Kind.VECTOR]:
        return vector_features(opened, 0)
    return _numeric(opened, range(len(opened.names)))
