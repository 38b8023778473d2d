"""Named sets of rows."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._data.columns.kinds import Column, Kind
from .._data.words import quoted
from .._methods.checks import text
from .._numeric.arrays import Mask, Rows
from .._scene.scales import MAX_CATEGORIES
from ..errors import UserError

GROUP_COLUMN = "map_group"


@dataclass(frozen=True, eq=False)
class Groups:
    """An edit returns new groups, so any thread may read these."""

    codes: NDArray[np.int32]  # Each row has its place in `names`, or -1.
    names: tuple[str, ...] = ()
    slots: tuple[int, ...] = ()  # Each group keeps its place in the palette when others go.

    @classmethod
    def none(cls, n_rows: int) -> "Groups":
        return cls(np.full(n_rows, -1, np.int32))

    @classmethod
    def of_column(cls, column: Column) -> "Groups":
        """Make a group of each value. A missing or blank value is in none."""
        if column.kind in (Kind.VECTOR, Kind.OTHER):
            raise UserError(f"Cannot make groups of {quoted(column.title)}: it must hold one label per row.")
        codes, levels = pd.factorize(column.values, sort=column.kind is Kind.CATEGORY)
        _check_count(len(levels), quoted(column.title))
        # Two values may have one name, as 1 and "1" do.
        places, names = pd.factorize(np.array([_name_of(level) for level in levels], object))
        return cls(np.append(places, -1).astype(np.int32)[codes], tuple(names), tuple(range(len(names))))

    @classmethod
    def of_rows(cls, rows: Mapping[Any, Any], n_rows: int, positions: Callable[[object], Rows]) -> "Groups":
        """`positions` reads each name's rows. A row that is named twice goes to the later."""
        _check_count(len(rows), "groups")
        codes = np.full(n_rows, -1, np.int32)
        for code, (name, members) in enumerate(rows.items()):
            _check_name(name)
            codes[positions(members)] = code
        return cls(codes, tuple(map(str, rows)), tuple(range(len(rows))))._without_empty()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Groups) and self.names == other.names and np.array_equal(self.codes, other.codes)

    def rows(self, name: str) -> Rows:
        return np.flatnonzero(self.codes == self._code(name))

    def to_dict(self) -> dict[str, list[int]]:
        by_group = np.split(np.argsort(self.codes, kind="stable"), np.cumsum(self._counts_from_none(self.codes)))
        return {name: rows.tolist() for name, rows in zip(self.names, by_group[1:-1], strict=True)}

    @cached_property
    def counts(self) -> list[int]:
        return self._counts_from_none(self.codes)[1:]

    def counts_among(self, rows: Rows) -> list[int]:
        return self.counts if len(rows) == len(self.codes) else self._counts_from_none(self.codes[rows])[1:]

    def with_rows(self, name: str, rows: Mask, wished_slot: int = 0) -> "Groups":
        """Rows leave the groups they were in, and a group that loses all its rows is gone."""
        _check_name(name)
        if not rows.any():
            raise UserError("Nothing is selected. Select some rows, then name them.")
        groups = self if name in self.names else self._with_names([name], [wished_slot])
        return replace(groups, codes=np.where(rows, np.int32(groups.names.index(name)), self.codes))._without_empty()

    def renamed(self, old: str, new: str, *, merge: bool = False) -> "Groups":
        code = self._code(old)
        _check_name(new)
        if new == old or new not in self.names:
            return replace(self, names=(*self.names[:code], new, *self.names[code + 1 :]))
        if not merge:
            raise UserError(f"There is already a group named {new!r}. Pass merge=True to join the two.")
        return self.with_rows(new, self.codes == code)

    def without(self, name: str) -> "Groups":
        return self.without_rows(self.codes == self._code(name))

    def without_rows(self, rows: Mask) -> "Groups":
        return replace(self, codes=np.where(rows, np.int32(-1), self.codes))._without_empty()

    def with_groups(self, others: "Groups") -> "Groups":
        """The rows of `others` move to new groups, in their colours where those are free. Other rows stay."""
        moved = others.codes >= 0
        rest = self.without_rows(moved)
        taken, names = set(rest.names), []
        for name in others.names:
            numbered = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
            names.append(next(each for each in numbered if each not in taken))
            taken.add(names[-1])
        joined = rest._with_names(names, others.slots)
        return replace(joined, codes=np.where(moved, others.codes + np.int32(len(rest.names)), rest.codes))

    def only(self, name: str) -> "Groups":
        return self.without_rows(self.codes != self._code(name))

    def colored_like(self, earlier: "Groups") -> "Groups":
        """A name that was there before keeps its colour."""
        known = dict(zip(earlier.names, earlier.slots, strict=True))
        taken = {known[name] for name in self.names if name in known}
        free = (slot for slot in itertools.count() if slot not in taken)
        return replace(self, slots=tuple(known[name] if name in known else next(free) for name in self.names))

    def _with_names(self, names: Sequence[str], wished_slots: Sequence[int]) -> "Groups":
        """Add empty groups. One whose wished colour is taken gets the first that is free."""
        _check_count(len(self.names) + len(names), "groups")
        taken = set(self.slots)
        spoken_for = taken | set(wished_slots)
        free = (slot for slot in itertools.count() if slot not in spoken_for)
        slots = [next(free) if slot in taken else slot for slot in wished_slots]
        return Groups(self.codes, (*self.names, *names), (*self.slots, *slots))

    def _without_empty(self) -> "Groups":
        kept = np.flatnonzero(self.counts)
        new_code = np.full(len(self.names) + 1, -1, np.int32)  # The last entry serves the code -1.
        new_code[kept] = np.arange(len(kept))
        names, slots = tuple(self.names[code] for code in kept), tuple(self.slots[code] for code in kept)
        return Groups(new_code[self.codes], names, slots)

    def _counts_from_none(self, codes: NDArray[np.int32]) -> list[int]:
        return [int(count) for count in np.bincount(codes + 1, minlength=len(self.names) + 1)]

    def _code(self, name: str) -> int:
        if name not in self.names:
            known = f"The groups are {', '.join(map(repr, self.names))}." if self.names else "There are no groups yet."
            raise UserError(f"No group is named {name!r}. {known}")
        return self.names.index(name)


def _name_of(value: Any) -> str | None:
    # A CSV file gives the name "1" back as 1.0, if the column has gaps.
    is_whole = isinstance(value, Real) and not isinstance(value, bool) and float(value).is_integer()
    name = str(int(value) if is_whole else value)
    return name if name.strip() else None


def _check_name(name: object) -> None:
    if not text("A group's name", name).strip():
        raise UserError("A group's name cannot be blank.")


def _check_count(count: int, source: str) -> None:
    if count > MAX_CATEGORIES:
        raise UserError(f"{source} has {count:,} different values, and the limit is {MAX_CATEGORIES:,} groups.")
