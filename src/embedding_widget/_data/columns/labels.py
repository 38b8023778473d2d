"""The column that labels the rows, and others that name the same classes."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import as_series
from ..features import ALL
from .frame import Frame
from .kinds import NUMERIC, WORDS
from .levels import levels_of
from .names import is_map_column

_HEAD = 256


def label_of(frame: Frame, color: Any) -> Hashable | None:
    """The column that colours the map, given by its name or by its values, if it holds classes."""
    place = None if color is None else frame.lookup.find(color)
    if place is None and not isinstance(color, str) and hasattr(color, "__len__") and len(color) == len(frame.index):
        values = as_series(color, "color")
        candidates = _alike(frame, values, range(len(frame.names)))
        place = next((at for at in candidates if _are_equal(values, frame.stored(at))), None)
    if place is None or is_map_column(frame.names[place]):
        return None
    return frame.names[place] if frame.typed(place).holds_labels(frame.names[place]) else None


def twins_of(frame: Frame, place: int, among: Sequence[int]) -> list[int]:
    """The other columns that split the rows into the same few classes, as 0 and 1 do with "no" and "yes"."""
    if frame.kinds[place] not in (*NUMERIC, *WORDS):
        return []
    values = frame.stored(place)
    return [at for at in _alike(frame, values, among) if at != place and _same_classes(values, frame.stored(at))]


def _alike(frame: Frame, values: pd.Series, among: Sequence[int]) -> list[int]:
    """The columns that may name the same classes. The first rows rule out nearly all of a wide table at once."""
    numeric = [place for place in among if frame.stored_kinds[place] in NUMERIC]
    ruled_out = set()
    codes = levels_of(values.iloc[:_HEAD].astype(object).map(str, na_action="ignore")).codes
    if numeric and len(known := np.flatnonzero(codes >= 0)):
        head, codes = frame.reader(numeric)(known).astype(np.float64), pd.factorize(codes[known])[0]
        with np.errstate(invalid="ignore"):
            varies_in_class = (np.abs(head - head[np.unique(codes, return_index=True)[1][codes]]) > 0).any(axis=0)
            is_flat = (np.ptp(head, axis=0) == 0) & (codes.max() > 0)
        ruled_out = set(np.array(numeric)[varies_in_class | is_flat].tolist())
    return [place for place in among if frame.kinds[place] in (*NUMERIC, *WORDS) and place not in ruled_out]


def _are_equal(one: pd.Series, other: pd.Series) -> bool:
    ours, theirs = (each.astype(object).where(each.notna(), None).tolist() for each in (one, other))
    return bool(ours == theirs)


def _same_classes(one: pd.Series, other: pd.Series) -> bool:
    """A few rows may have a gap in just one of them."""
    for rows in (slice(0, _HEAD), ALL):  # most pairs fail at once
        ours, theirs = levels_of(one.iloc[rows]).codes, levels_of(other.iloc[rows]).codes
        both = (ours >= 0) & (theirs >= 0)
        ours, theirs = pd.factorize(ours[both])[0], pd.factorize(theirs[both])[0]
        if not np.array_equal(ours, theirs):
            return False
    return bool(0 < ours.max(initial=0) < len(ours) // 4)
