"""Columns that name a row or a place, and measure nothing: row numbers, ids and postcodes."""

from collections.abc import Hashable, Sequence

import numpy as np

from ..._numeric.arrays import Doubles
from ..words import title_of
from .frame import Frame
from .kinds import FEW_LABELS, NUMERIC, Kind, are_whole
from .names import AXIS_NAME, INDEX_NAME, SERIAL_NAME, is_code_name, is_saved_index

# Below this, a measurement may count up by chance.
_FEWEST_ROWS = 12
_HEAD = 64


def identifiers(frame: Frame, places: Sequence[int]) -> set[int]:
    """Those of these columns whose numbers are not quantities."""
    places = [place for place in places if frame.kinds[place] in (Kind.INTEGER, Kind.FLOAT)]
    stored = [place for place in places if frame.stored_kinds[place] in NUMERIC]
    cleared = set()
    if stored:
        # The first rows clear nearly all the columns of a wide table at once.
        head = frame.reader(stored)(slice(0, _HEAD)).astype(np.float64)
        with np.errstate(invalid="ignore"):
            fractional = (np.abs(head - np.rint(head)) > 0).any(axis=0)
            repeat = (np.diff(np.sort(head, axis=0), axis=0) == 0).any(axis=0)
            count_up = 2 * (np.diff(head, axis=0) == 1).sum(axis=0) > len(head)
        cleared = {
            place
            for place, is_fractional, is_plain in zip(
                stored, np.atleast_1d(fractional), repeat & ~count_up, strict=True
            )
            if is_fractional or (is_plain and not _has_telling_name(frame.names[place]))
        }
    return {
        place
        for place in places
        if place not in cleared and _is_identifier(frame.names[place], frame.typed(place).numbers())
    }


def _has_telling_name(name: Hashable) -> bool:
    return is_saved_index(name) or is_code_name(name) or bool(SERIAL_NAME.fullmatch(title_of(name).strip()))


def _is_identifier(name: Hashable, values: Doubles) -> bool:
    numbers, title = values[~np.isnan(values)], title_of(name).strip()
    if len(numbers) == 0 or not are_whole(numbers):
        return False
    distinct = np.unique(numbers)
    if is_saved_index(name) or is_code_name(name) or (SERIAL_NAME.fullmatch(title) and len(distinct) > FEW_LABELS):
        return True
    if INDEX_NAME.fullmatch(title) and len(distinct) == len(numbers):
        return True
    if len(numbers) < _FEWEST_ROWS or AXIS_NAME.fullmatch(title):
        return False
    steps = np.diff(numbers)
    if len(distinct) < len(numbers):
        # A counter that starts again, as for each batch of samples.
        return len(distinct) > FEW_LABELS and bool(np.mean(steps == 1) > 0.9)
    # A measurement that lay this close together would have had about this many ties.
    ties = np.sum(0.5 / np.convolve(np.diff(distinct), np.full(5, 0.2), "same"))
    is_long = distinct[0] >= 1e7 and distinct[-1] < 10 * distinct[0]
    rises_evenly = (
        len(numbers) >= 50 and steps.min() > 0 and np.corrcoef(numbers, np.arange(len(numbers)))[0, 1] > 0.995
    )
    return bool(ties >= 5.5 or is_long or rises_evenly)
