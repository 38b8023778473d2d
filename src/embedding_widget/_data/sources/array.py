"""An array, a stack of pictures or a sparse matrix, with or without `metadata`."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..._numeric.arrays import Rows
from ..._numeric.encoding import canonical_csr
from ...errors import UserError
from ..arrays import native
from ..features import ALL, Features, held_features, in_columns
from ..spec import Choice, Spec
from ..words import listed
from .automatic import few_odd_columns, preparation_for
from .opening import all_numbers
from .source import NewFeatures, Option, Source, by_position, check_size, open_metadata

_MIN_PICTURE_SIDE = 4
# Nobody ticks among more columns than this, and hashing makes millions.
_MOST_OPTIONS = 100_000


class ArraySource(Source):
    def __init__(self, array: Any, metadata: object) -> None:
        shape = array.shape
        check_size(shape[0], int(np.prod(shape[1:])))
        super().__init__(open_metadata(metadata, shape[0]))
        self.array, self._is_bare = held_features(array), metadata is None
        if len(shape) in (3, 4) and min(shape[1:3]) >= _MIN_PICTURE_SIDE and shape[3:] in ((), (1,), (3,), (4,)):
            self.pictures = array

    def choose(self, spec: Spec, taken: Collection[Hashable]) -> Choice:
        numbers = self.array
        if spec.features is not None:
            numbers = numbers.subset(numbers.lookup.find_all(spec.features, "column number"))
        elif own := [name for name in taken if self.frame.lookup.find(name) is None]:
            if len(own) == len(numbers.names):
                raise UserError("The data has no columns but the coordinates.")
            numbers = numbers.subset([place for place, name in enumerate(numbers.names) if name not in own])
        if self.pictures is not None and spec.prepare == "auto":
            return Choice(numbers)
        preparation = preparation_for(spec, numbers, self.frame)
        if preparation == "counts" and spec.features is None and (odd := few_odd_columns(numbers)):
            notice = f"Left column {listed(numbers.names[at] for at in odd)} out of the features, as unlike the counts."
            return Choice(numbers.subset(np.delete(np.arange(len(numbers.names)), odd)), preparation, notices=[notice])
        return Choice(numbers, preparation)

    def options(self, spec: Spec, choice: Choice | None) -> list[Option]:
        names = self.array.names if len(self.array.names) <= _MOST_OPTIONS else ()
        return [Option(name, self.array.title(place)) for place, name in enumerate(names)]

    def new_features(self, choice: Choice, rows: Any) -> NewFeatures:
        return by_position(all_numbers(rows), choice.values, self.array)

    def named_coordinates(self, names: Sequence[Hashable]) -> tuple[Features, Sequence[Hashable]]:
        if any(self.live.now().lookup.find(name) is not None for name in names):
            return super().named_coordinates(names)
        self.array.check()
        columns = self.array.subset(self.array.lookup.find_all(list(names), "column of coordinates", "coordinates"))
        return columns, columns.names

    def rows(self, positions: Rows, choice: Choice | None) -> Any:
        if not self._is_bare:
            return super().rows(positions, choice)
        self.array.check()
        values = self.array.read(positions, None)
        if not self.array.is_sparse:
            return pd.DataFrame(native(values), index=positions)
        values, used = canonical_csr(values), None
        if self.array.is_hashed:  # pandas makes an object for each column.
            used = np.unique(self.array.read(ALL, None).tocsr().indices)
            values = in_columns(values, used)
        frame = pd.DataFrame.sparse.from_spmatrix(values, index=positions, columns=used)
        if frame.dtypes.iloc[0].fill_value == 0:
            return frame
        # pandas 3 takes the entries that are not stored for NaN.
        columns = {name: column.array for name, column in frame.items()}
        for column in columns.values():
            column.fill_value = 0.0
        return pd.DataFrame(columns, index=positions)

    def with_columns(self, columns: Mapping[str, Any], choice: Choice | None) -> Any:
        if not self._is_bare:
            return super().with_columns(columns, choice)
        return pd.concat([self.rows(np.arange(self.array.n_rows), choice), pd.DataFrame(columns)], axis=1)
