"""The traces of a spreadsheet, or of a CSV file that was read with the wrong options."""

import re
from collections.abc import Hashable, Sequence

import numpy as np

from ..._numeric.arrays import Rows
from ..words import quoted
from .frame import Frame
from .kinds import Kind

_UNNAMED = re.compile(r"Unnamed: \d+|_duplicated_\d+|")
_FEWEST_SUMMED = 12
_COLUMNS_SUMMED = 12


def unreadable_header(frame: Frame) -> str | None:
    """What to do, if the column names show that the file was not split into its columns or has a title above them."""
    separator, skip = ("sep", "skiprows") if frame.has_labels else ("separator", "skip_rows")
    names = [name for name in frame.given_names if isinstance(name, str)]
    for mark in ";\t|":
        crowded = [name for name in names if name.count(mark) >= (1 if len(names) == 1 else 2)]
        if crowded and not crowded[0].startswith("sep="):
            return f"The column name {quoted(crowded[0])} looks like several; read the file with {separator}={mark!r}."
    unnamed = sum(bool(_UNNAMED.fullmatch(name)) for name in names)
    # Empty columns at a spreadsheet's edge have no names either, but no header stands in their first rows.
    has_title = 2 * unnamed > len(frame.names) > 2 and 2 * frame.stored_kinds.count(Kind.TEXT) > len(frame.names)
    if has_title or _header_is_index(frame) or any(name.startswith("sep=") for name in names[:1]):
        return f"The header seems to be below a title or a blank line; read the file with {skip}=."
    return None


def _header_is_index(frame: Frame) -> bool:
    """Under a short title, pandas makes an unnamed index of every column but the last."""
    index = frame.index
    return len(frame.names) == 1 and index.nlevels > 1 and not any(index.names) and frame.stored_kinds == [Kind.TEXT]


def lost_first_row(frame: Frame) -> str | None:
    """What to do, if the names of the numeric columns look like one more row of them."""
    places = [place for place, kind in enumerate(frame.stored_kinds) if kind in (Kind.FLOAT, Kind.INTEGER)]
    values = np.array([_as_number(frame.names[place]) for place in places])
    # Numbered columns, years and wavelengths rise steadily, which a row of data seldom does.
    if not places or np.isnan(values).any() or (len(values) > 5 and (np.diff(values) > 0).all()):
        return None
    if len(values) > 1 and np.ptp(np.diff(values)) < 1e-6 and values[1] > values[0]:
        return None
    head = frame.reader(places)(slice(0, 1000)).astype(np.float64)
    if np.mean((np.fmin.reduce(head) <= values) & (values <= np.fmax.reduce(head))) <= 0.5:
        return None
    option = "header=None" if frame.has_labels else "has_header=False"
    first = quoted(frame.names[places[0]])
    return f"Column names such as {first} look like a row of data; if they are, read the file with {option}."


def _as_number(name: Hashable) -> float:
    # pandas tells repeated names apart as "5.1" and "5.1.1", and polars as "5.1_duplicated_0".
    pattern = r"\s*(-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)(?:\.\d+|_duplicated_\d+)?\s*"
    match = isinstance(name, str) and re.fullmatch(pattern, name)
    return float(match[1]) if match else np.nan


def total_rows(frame: Frame, places: Sequence[int]) -> Rows:
    """The last row that has numbers, if it is the sum of those above it. Some of its cells may be means or blank."""
    places = [place for place in places if frame.kinds[place] in (Kind.FLOAT, Kind.INTEGER)][:_COLUMNS_SUMMED]
    columns = [np.nan_to_num(frame.typed(place).numbers(), posinf=0, neginf=0) for place in places]
    last = max((len(np.trim_zeros(values, "b")) - 1 for values in columns), default=0)
    sums = others = 0
    for values in columns if last >= _FEWEST_SUMMED else ():
        above, cell = values[:last], values[last]
        with np.errstate(over="ignore", invalid="ignore"):
            is_sum = np.count_nonzero(above) > 2 and abs(above.sum() - cell) <= 1e-3 * abs(cell) > 0
        # A sum that is no larger than some of its parts may be chance.
        sums += bool(is_sum and abs(cell) > 2 * np.abs(above).max())
        others += bool(not is_sum and not above.min() <= cell <= above.max() and cell != 0)
    return np.array([last] if sums > others else [], np.intp)
