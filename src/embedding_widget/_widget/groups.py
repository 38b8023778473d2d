"""Named sets of rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._numeric.arrays import Mask, Rows


@dataclass(frozen=True, eq=False)
class Groups:
    """Each row's place in `names`, or -1. An edit returns new groups, so any thread may read these."""

    codes: NDArray[np.int32]
    names: tuple[str, ...] = ()

    @classmethod
    def none(cls, n_rows: int) -> "Groups":
        return cls(np.full(n_rows, -1, np.int32))

    def rows(self, name: str) -> Rows:
        return np.flatnonzero(self.codes == self._code(name))

    @cached_property
    def counts(self) -> list[int]:
        return [int(count) for count in np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:]]

    def with_rows(self, name: str, rows: Mask) -> "Groups":
        """Rows leave the groups they were in, and a group that loses all its rows is gone."""
        _check_name(name)
        if not rows.any():
            raise ValueError("Nothing is selected. Select some rows, then name them.")
        names = self.names if name in self.names else (*self.names, name)
        return Groups(np.where(rows, np.int32(names.index(name)), self.codes), names)._without_empty()

    def renamed(self, old: str, new: str) -> "Groups":
        code = self._code(old)
        _check_name(new)
        if new != old and new in self.names:
            raise ValueError(f"There is already a group named {new!r}.")
        return Groups(self.codes, (*self.names[:code], new, *self.names[code + 1 :]))

    def without(self, name: str) -> "Groups":
        return Groups(np.where(self.codes == self._code(name), np.int32(-1), self.codes), self.names)._without_empty()

    def _without_empty(self) -> "Groups":
        kept = np.flatnonzero(self.counts)
        new_code = np.full(len(self.names) + 1, -1, np.int32)  # the last entry serves the code -1
        new_code[kept] = np.arange(len(kept))
        return Groups(new_code[self.codes], tuple(self.names[code] for code in kept))

    def _code(self, name: str) -> int:
        if name not in self.names:
            known = f"The groups are {', '.join(map(repr, self.names))}." if self.names else "There are no groups yet."
            raise ValueError(f"No group is named {name!r}. {known}")
        return self.names.index(name)


def _check_name(name: object) -> None:
    if not isinstance(name, str):
        raise TypeError(f"A group's name must be text, not {name!r}.")
    if not name.strip():
        raise ValueError("A group's name cannot be blank.")
