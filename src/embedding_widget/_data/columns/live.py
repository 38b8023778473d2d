"""The user's table as it was when the map was made, beside the table as it is now.

People add columns to a mapped table and correct its labels, and expect to see that. They also sort and filter it in
place, after which its rows are no longer the points. So a copy is held, and the newer values are used only while the
rows are known to line up.
"""

import copy
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence

import numpy as np
import pandas as pd

from ...errors import UserError
from ..features import CHANGED, Take
from ..words import quoted
from .frame import Frame
from .kinds import Kind

OTHER_ROWS = (
    "its rows were sorted, filtered or renamed after the map was made, so they no longer line up with the points. "
    "Make a new widget from it."
)


class LiveFrame:
    """The methods take the names of the `features`, since a change to those may mean that the rows have moved."""

    def __init__(self, open_now: Callable[[], Frame]) -> None:
        first = open_now()
        self.now, self.held = open_now, first.held()
        self.first_names = frozenset(first.names)
        self._first_index = first.index

    def columns(
        self, names: Sequence[object], rows: Take, features: Collection[Hashable]
    ) -> Iterator[tuple[Frame, int] | None]:
        """Where to read each column, or None if there is no such column. A feature stays as it was mapped."""
        now, held = self.now(), self.held
        for name in names:
            place, at = held.lookup.find(name), now.lookup.find(name)
            if at is None or (place is not None and self._stays(place, now, at, rows, features)):
                yield None if place is None else (held, place)
            elif self.lines_up(now, features):
                yield now.held([at]), 0
            elif place is not None:
                yield held, place
            else:
                raise UserError(f"Column {quoted(name)} was added to the table later, but {OTHER_ROWS}")

    def newest(self, features: Collection[Hashable]) -> Frame:
        """The columns that the table first had, with their newest values that line up with the map."""
        now = self.now()
        places = [now.lookup.find(name) for name in self.held.names if name in self.first_names]
        if None in places or not self.lines_up(now, features):
            return self.held
        return now if places == list(range(len(now.names))) else now.held([at for at in places if at is not None])

    def refreshed(self, features: Collection[Hashable]) -> "LiveFrame":
        """For a new choice of features: a copy of the table as it is now, if it has changed and its rows line up."""
        now = self.now()
        if not self.lines_up(now, features):
            return self
        changed = {self.held.names[place] for place, _ in self._changes(now, self.held.names)}
        if not changed.isdisjoint(features):
            raise UserError(CHANGED)
        if (not changed and now.names == self.held.names) or any(now.lookup.find(name) is None for name in features):
            return self
        refreshed = copy.copy(self)
        refreshed.held = now.held()
        return refreshed

    def lines_up(self, now: Frame, features: Collection[Hashable]) -> bool:
        """Whether the user's table still has the rows of the held one, in their order."""
        if not now.index.equals(self.held.index):
            return False
        # A sort that numbers the rows anew leaves an equal index, though another object.
        is_renumbered = now.has_labels and now.index is not self._first_index and isinstance(now.index, pd.RangeIndex)
        return not any(
            _is_reordered(self.held, place, now, at)
            for place, at in self._changes(now, self.held.names if is_renumbered else features)
        )

    def _stays(self, place: int, now: Frame, at: int, rows: Take, features: Collection[Hashable]) -> bool:
        held = self.held
        return (
            held.names[place] in features or len(now.index) != len(held.index) or held.same_cells(place, now, at, rows)
        )

    def _changes(self, now: Frame, names: Collection[Hashable]) -> Iterator[tuple[int, int]]:
        """Of the columns that differ in any cell, the places in the held table and in the user's."""
        for name in names:
            place, at = self.held.lookup.find(name), now.lookup.find(name)
            if place is not None and at is not None and not self.held.same_cells(place, now, at):
                yield place, at


def _is_reordered(held: Frame, place: int, now: Frame, at: int) -> bool:
    """Whether a column that has changed holds the values that it had. Vectors cannot be sorted, so they count as so."""
    if {held.stored_kind(place), now.stored_kind(at)} & {Kind.VECTOR, Kind.OTHER}:
        return True
    old, new = (
        pd.util.hash_pandas_object(each, index=False).to_numpy() for each in (held.stored(place), now.stored(at))
    )
    return not np.array_equal(old, new) and np.array_equal(np.sort(old), np.sort(new))
