"""The user's data as the rest of the package sees it. A row is always a position in that data."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._numeric.arrays import Rows
from .._numeric.encoding import canonical_csr
from .._numeric.matrix import Matrix
from .arrays import as_array
from .columns import Column, Kind, kind_of
from .features import Features
from .frames import ALL, Frame, PandasFrame, Take
from .selection import positions_of
from .words import Names, quoted, title_of, unknown

# From this share on, one column's spread is about 2.5 times that of all the others together.
DOMINANT_SHARE = 0.86


@dataclass(frozen=True, eq=False)
class Table:
    frame: Frame  # what describes the rows: the DataFrame, `metadata` or `obs`; for a bare array, no columns
    matrix: Matrix
    usable: Rows  # the rows that `matrix` holds
    features: list[Hashable]  # as the `features` argument would take them
    # Numbers to colour by, beside the frame's columns. The first of them explains a selection.
    measures: Sequence[Features] = ()
    reading_notices: Sequence[str] = ()
    has_own_units: bool = False  # each column of `matrix` is one of `features`, so one may drown out the rest
    has_feature_columns: bool = False  # and each is an ordinary column of `frame`
    bare_array: Features | None = None  # stands in for a table, where the user gave none
    pictures: Any = None  # the data, if it is a stack of images
    stored_colors: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        return len(self.frame.index)

    @property
    def column_names(self) -> list[Hashable]:
        return self.frame.names

    def notices(self, standardize: bool) -> list[str]:
        return [*self.reading_notices, *([] if standardize else self._scale_notices)]

    @cached_property
    def _scale_notices(self) -> list[str]:
        if not self.has_own_units:
            return []
        shares = self.matrix.variance_shares()
        widest = int(np.argmax(shares))
        if shares[widest] < DOMINANT_SHARE or np.count_nonzero(shares) < 2:
            return []
        share = "over 99%" if shares[widest] > 0.99 else f"{shares[widest]:.0%}"
        return [
            f"Column {quoted(self.features[widest])} holds {share} of the variance, so the map shows little else; "
            "turn on Standardize (standardize=True) to weigh all columns alike."
        ]

    def rows(self, positions: Rows) -> Any:
        positions = np.asarray(positions, dtype=np.intp)
        if self.bare_array is None:
            return self.frame.rows(positions)
        values = self.bare_array.read(positions, None)
        if not self.bare_array.is_sparse:
            return pd.DataFrame(values, index=positions)
        frame = pd.DataFrame.sparse.from_spmatrix(canonical_csr(values), index=positions)
        if frame.dtypes.iloc[0].fill_value == 0:
            return frame
        # pandas 3 takes the entries that are not stored for NaN.
        columns = {name: column.array for name, column in frame.items()}
        for column in columns.values():
            column.fill_value = 0.0
        return pd.DataFrame(columns, index=positions)

    def with_columns(self, columns: Mapping[str, Any]) -> Any:
        if self.bare_array is None:
            return self.frame.with_columns(columns)
        return pd.concat([self.rows(np.arange(self.n_rows)), pd.DataFrame(columns)], axis=1)

    def positions(self, selection: object) -> Rows:
        return positions_of(selection, self.frame.index)

    def search(self, text: str) -> Rows:
        """Rows whose label or text holds `text`, in any case. A label that is a number must equal it."""
        wanted, index = text.strip().casefold(), self.frame.index
        found = np.zeros(self.n_rows, dtype=bool)
        if not wanted:
            return np.flatnonzero(found)
        searched = [index.get_level_values(level) for level in range(index.nlevels)]
        searched += [
            self.frame.series(place)
            for place, kind in enumerate(self.frame.kinds)
            if kind in (Kind.TEXT, Kind.CATEGORY)
        ]
        for values in searched:
            if values.dtype.kind in "iu":
                if wanted.removeprefix("-").isdecimal() and len(wanted) <= 20:
                    found |= np.asarray(values.isin([int(wanted)]))
                continue
            codes, distinct = pd.factorize(values.astype(str).where(pd.notna(values)))
            found |= np.array([wanted in each.casefold() for each in distinct] + [False])[codes]
        return np.flatnonzero(found)

    @cached_property
    def lookup(self) -> Names:
        return Names(self.frame.names)

    def has_column(self, name: object) -> bool:
        return any(names.find(name) is not None for names in (self.lookup, *(each.lookup for each in self.measures)))

    def column(self, name: object, rows: Take = ALL) -> Column:
        """A column of the frame, or else a feature or a gene."""
        if (place := self.lookup.find(name)) is not None:
            key = self.frame.names[place]
            title = title_of(key)
            stored = self.stored_colors.get(title, ())
            return Column(key, title, self.frame.series(place, rows), self.frame.kinds[place], stored)
        for measures in self.measures:
            if (place := measures.lookup.find(name)) is not None:
                values = pd.Series(measures.column(place, rows))
                return Column(measures.names[place], measures.title(place), values, Kind.FLOAT)
        raise unknown(name, [*self.frame.names, *(each for measures in self.measures for each in measures.names)])

    def column_of(self, values: Any, argument: str) -> Column:
        """The user's own values, one per row."""
        name = getattr(values, "name", None)
        if isinstance(values, pd.Series):
            self._refuse_other_order(values.index, argument)
        elif isinstance(values, pd.Index | pd.api.extensions.ExtensionArray | list | tuple):
            values = pd.Series(values)
        else:
            array = as_array(values, argument)
            if array.ndim != 1 and array.shape[1:] != (1,):
                raise ValueError(f"{argument} needs one value per row, and this has the shape {array.shape}.")
            values = pd.Series(array.ravel())
        if len(values) != self.n_rows:
            raise ValueError(f"{argument} has {len(values):,} values, but the data has {self.n_rows:,} rows.")
        return Column(name, argument if name in (None, "") else str(name), values, kind_of(values))

    def _refuse_other_order(self, labels: pd.Index, argument: str) -> None:
        index = self.frame.index
        labelled = isinstance(self.frame, PandasFrame) and self.bare_array is None
        if labelled and len(labels) == len(index) and not labels.equals(index) and labels.isin(index).all():
            raise ValueError(
                f"{argument} has the data's index labels in another order. Pass series.to_numpy() to go by position, "
                "or series.reindex(df.index) to go by label."
            )
