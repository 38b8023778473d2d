"""What every step of a preparation offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from ..._numeric.arrays import Doubles, Rows
from ..._numeric.work import Work
from ..features import Features, Take


class Step(ABC):
    """A step that has been fitted. It treats the data's rows and new ones alike, each without regard to the others."""

    notices: Sequence[str] = ()
    width: int | None = None  # of the dense rows that it gives; None if it keeps the columns that it gets

    @abstractmethod
    def transform(self, block: Any) -> Any:
        """Some rows, dense or sparse, which it does not write to."""

    def input_shares(self, shares: Doubles) -> Doubles:
        """From each output column's share of the squared distances, that of each input column."""
        return shares

    def applied_to(self, rows: Features) -> Features:
        def read(some: Take, columns: Rows | None) -> Any:
            block = self.transform(rows.read(some, None))
            return block if columns is None else block[:, columns]

        if self.width is None:
            return replace(rows, read=read)
        # A block of the result must not be too large a block of what it is made from.
        cost = max(1.0, len(rows.names) * rows.density / self.width)
        return Features(range(self.width), rows.n_rows, read, density=cost)


# Fits a step to the rows as the steps before it leave them.
Fit: TypeAlias = Callable[[Features], Work[Step]]
