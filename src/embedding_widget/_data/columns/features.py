"""Columns of a frame as features."""

from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._numeric.arrays import Doubles, Rows
from ...errors import UserError
from ..features import Features, Take, array_features, component_names
from ..words import quoted
from .frame import Frame
from .kinds import NUMERIC, WORDS, Kind


def frame_features(frame: Frame, places: Sequence[int], replaced: Mapping[int, Doubles] | None = None) -> Features:
    """Stored numbers as they are, and other quantities as `Typed.numbers`. `replaced` gives other values by place."""
    converted = {
        place: frame.typed(place).numbers()
        for place in places
        if frame.stored_kinds[place] not in NUMERIC and place not in (replaced or ())
    } | dict(replaced or {})
    # A reader costs time per column to make, and a pass asks for the same columns in every block.
    reader = lru_cache(maxsize=2)(frame.reader)

    def read(rows: Take, columns: Rows | None) -> Any:
        wanted = tuple(places if columns is None else [places[column] for column in columns])
        stored = [at for at, place in enumerate(wanted) if place not in converted]
        if wanted and len(stored) == len(wanted):
            return reader(wanted)(rows)
        block = np.empty((len(frame.index[rows]), len(wanted)), order="F")
        if stored:
            block[:, stored] = reader(tuple(wanted[at] for at in stored))(rows)
        for at, place in enumerate(wanted):
            if place in converted:
                block[:, at] = converted[place][rows]
        return block

    dates = frozenset(frame.names[place] for place in converted if frame.kinds[place] is Kind.DATE)
    return Features([frame.names[place] for place in places], len(frame.index), read, dates=dates)


def measured_features(frame: Frame, places: Sequence[int], replaced: Mapping[int, Doubles] | None = None) -> Features:
    """As `frame_features`, but a stand-in such as -999 is a gap."""
    replaced = replaced or {}
    mended = {at: frame.typed(at).numbers() for at in places if at not in replaced and frame.typed(at).stand_ins}
    return frame_features(frame, places, {**mended, **replaced})


def every_column(frame: Frame) -> Features:
    """The columns of a table that may hold only numbers, or one column of vectors."""
    if frame.stored_kinds == [Kind.VECTOR]:
        return vector_features(frame, 0)
    for place, kind in enumerate(frame.stored_kinds):
        if kind not in NUMERIC:
            what = "text or categories" if kind in WORDS else "values that are not numbers"
            example = "".join(f", such as {quoted(cell)}" for cell in frame.stored(place).dropna().iloc[:1])
            raise UserError(f"Column {quoted(frame.names[place])} holds {what}{example}; encode it as numbers first.")
    return frame_features(frame, range(len(frame.names)))


def vector_features(frame: Frame, place: int) -> Features:
    """The components of a column of vectors, in an array of their own. The vectors must have one length."""
    name, cells = frame.names[place], frame.cells(place)
    stack = cells.reshape(len(cells), -1) if cells.ndim > 1 else _stacked(cells, name)
    return array_features(stack, component_names(name, stack.shape[1]))


def _stacked(cells: NDArray[Any], name: Hashable) -> NDArray[Any]:
    rows = [row for row, cell in enumerate(cells) if hasattr(cell, "__len__") and len(cell)]
    if not rows:
        raise UserError(f"The vectors in {quoted(name)} are all empty.")
    width = np.size(cells[rows[0]])
    is_single = all(getattr(cells[row], "dtype", None) == np.float32 for row in rows)
    stack = np.full((len(cells), width), np.nan, np.float32 if is_single else np.float64)
    for row in rows:
        try:
            vector = np.asarray(cells[row], stack.dtype).ravel()
        except (TypeError, ValueError) as error:
            raise UserError(f"{quoted(name)} holds {quoted(cells[row])}, which is not a vector of numbers.") from error
        if len(vector) != width:
            raise UserError(
                f"The vectors in {quoted(name)} differ in length: row {rows[0]:,} has {width:,} values "
                f"and row {row:,} has {len(vector):,}."
            )
        stack[row] = vector
    return stack
