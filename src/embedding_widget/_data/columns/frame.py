"""One interface to every kind of DataFrame. Columns are addressed by place, and a repeated name gets a number."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._numeric.arrays import Rows
from ...errors import UserError
from ..features import ALL, Take
from ..words import Names, distinct_names
from .kinds import Kind, as_doubles, kind_of
from .typed import Typed, typed


class Frame(ABC):
    """`stored` gives a column as the user has it, and `series` gives what it means. Neither index means anything."""

    has_labels = False  # whether `index` is the user's own, where other tables only number their rows

    def __init__(self, names: Sequence[Hashable], index: pd.Index) -> None:
        self.given_names, self.names, self.index = list(names), distinct_names(names), index
        self.lookup = Names(self.names)
        self._typed: dict[int, Typed] = {}

    @abstractmethod
    def stored(self, place: int, rows: Take = ALL) -> pd.Series: ...

    @abstractmethod
    def rows(self, positions: Rows) -> Any:
        """A copy of these rows, in the user's kind of table."""

    @abstractmethod
    def with_columns(self, columns: Mapping[str, Any]) -> Any:
        """A copy of the whole table in the user's kind, with these columns added or replaced."""

    def held(self, places: Sequence[int] | None = None) -> Self:
        """These columns, or all, in a frame that the user's later edits do not reach."""
        return self

    def same_cells(self, place: int, other: Self, other_place: int, rows: Take = ALL) -> bool:
        """Whether a column equals one of another frame. Only a table that can be edited in place needs to compare."""
        return True

    def stored_kind(self, place: int) -> Kind:
        return kind_of(self.stored(place))

    def cells(self, place: int) -> NDArray[Any]:
        """A column of vectors: a 2-D array, or a 1-D array of vectors and gaps."""
        cells: NDArray[Any] = self.stored(place).to_numpy()
        return cells

    def reader(self, places: Sequence[int]) -> Callable[[Take], NDArray[Any]]:
        """A function that gives some rows of these stored numbers, with NaN for gaps."""
        return lambda rows: np.array([as_doubles(self.stored(place, rows)) for place in places]).T

    @cached_property
    def stored_kinds(self) -> list[Kind]:
        return [self.stored_kind(place) for place in range(len(self.names))]

    @cached_property
    def kinds(self) -> list[Kind]:
        return [self.typed(place).kind if kind is Kind.TEXT else kind for place, kind in enumerate(self.stored_kinds)]

    def typed(self, place: int) -> Typed:
        if place not in self._typed:
            self._typed[place] = typed(self.stored(place), self.stored_kind(place))
        return self._typed[place]

    def series(self, place: int, rows: Take = ALL) -> pd.Series:
        return self.typed(place).values.iloc[rows]

    def refuse_other_order(self, labels: pd.Index, argument: str) -> None:
        differs = self.has_labels and len(labels) == len(self.index) and not labels.equals(self.index)
        if differs and labels.isin(self.index).all():
            raise UserError(
                f"{argument} has the data's index labels in another order. Pass its .to_numpy() to go by position, "
                "or its .reindex(df.index) to go by label."
            )
