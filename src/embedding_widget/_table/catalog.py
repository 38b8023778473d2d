"""A table's columns, features and genes by name. They are read in place, so each reading checks for changes."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from .columns import WORDS, Column, Kind, kind_of
from .dataframes import ALL, Frame, Take, refuse_other_order
from .features import Features
from .mapped import Mapped
from .source import Source
from .text_cells import same_classes
from .to_numpy import as_array, is_swapped, native
from .witness import CHANGED, Witness
from .words import Names, title_of, unknown


@dataclass(frozen=True, eq=False)
class Catalog:
    source: Source
    mapped: Mapped | None  # how `matrix` came from the features; None for distances too
    # Numbers to colour by, beside the frame's columns, in the user's units. The first of them explains a selection.
    measures: Sequence[Features]
    gene_witnesses: Sequence[Witness]  # the genes come first among the measures

    @property
    def frame(self) -> Frame:
        """What describes the rows: the DataFrame, `metadata` or `obs`; for a bare array, no columns."""
        return self.source.frame

    @property
    def n_rows(self) -> int:
        return len(self.frame.index)

    @property
    def features(self) -> list[Hashable]:
        """As the `features` argument would take them."""
        return self.mapped.features if self.mapped else []

    @property
    def has_feature_columns(self) -> bool:
        """Whether each feature is an ordinary column of the user's table."""
        return self.source.is_frame and self.mapped is not None and self.mapped.choice.source is None

    def is_feature(self, name: object) -> bool:
        """Whether the map was made from this column, or from another that names the same classes."""
        return self._is_mapped(name) or self.twin_of(name) is not None

    def _is_mapped(self, name: object) -> bool:
        if self.mapped is None:
            return False
        if self.has_feature_columns:
            return Names(self.features).find(name) is not None
        return self.lookup.find(name) is None and self.measures[-1].lookup.find(name) is not None

    def twin_of(self, name: object) -> Hashable | None:
        place = self.lookup.find(name)
        if place is None or not self.has_feature_columns or self._is_mapped(name):
            return None
        places = [at for each in self.features if (at := self.lookup.find(each)) is not None]
        return next((self.frame.names[at] for at in places if same_classes(self.frame, place, at)), None)

    # Changes that the user made in place

    def check_unchanged(self) -> None:
        """ValueError if the features have changed since they were mapped, or other rows stand in their place."""
        changed = self.mapped is not None and self.mapped.witness.values_changed()
        if changed or any(witness.rows_moved() for witness in self.gene_witnesses[:1]):
            raise ValueError(CHANGED)
        self.check_rows()

    def check_rows(self) -> None:
        """ValueError only if the rows have moved. Values may be mended or rescaled, and labels rewritten."""
        if self.mapped is None:
            moved = self.source.is_frame and self.source.witness.rows_moved()
        else:
            holds_features = self.source.is_frame or self.source.is_bare
            moved = (holds_features or self.source.witness.rows_moved()) and self.mapped.witness.rows_moved()
        if moved:
            raise ValueError(CHANGED)

    # Columns

    @cached_property
    def lookup(self) -> Names:
        return Names(self.frame.names)

    def column_kinds(self) -> dict[Hashable, Kind]:
        """The frame's columns, and those added to it since while the rows still line up."""
        now = self.source.frame_now()
        kinds = dict(zip(self.frame.names, self.frame.kinds, strict=True))
        if now is None or not self.source.lines_up():
            return kinds
        added = zip(now.names, now.kinds, strict=True)
        return kinds | {name: kind for name, kind in added if name not in kinds and self._measure(name) is None}

    def has_column(self, name: object) -> bool:
        return self.lookup.find(name) is not None or self._measure(name) is not None or self.source.has_now(name)

    def _measure(self, name: object) -> tuple[int, int] | None:
        """Which of the measures has this name, and where."""
        found = ((number, each.lookup.find(name)) for number, each in enumerate(self.measures))
        return next(((number, place) for number, place in found if place is not None), None)

    def column(self, name: object, rows: Take = ALL) -> Column:
        return self.columns([name], rows)[0]

    def columns(self, names: Sequence[object], rows: Take = ALL) -> list[Column]:
        """Each a column of the frame, or else a feature or a gene, or else a column that was added later."""
        if rows is ALL and any(self._is_mapped(name) for name in names):
            self.check_unchanged()
        else:
            self.check_rows()
        return [self._column(name, rows) for name in names]

    def _column(self, name: object, rows: Take) -> Column:
        place, measure = self.lookup.find(name), self._measure(name)
        # A column of text that was read as numbers colours as numbers.
        if measure is not None and (place is None or (self.has_feature_columns and self.frame.kinds[place] in WORDS)):
            number, at = measure
            witnesses = [*self.gene_witnesses, *([self.mapped.witness] if self.mapped else [])]
            if witnesses[number].rows_moved():
                raise ValueError(CHANGED)
            measures = self.measures[number]
            return Column(measures.names[at], measures.title(at), pd.Series(measures.column(at, rows)), Kind.FLOAT)
        # A label may have been worked out anew, as clusters often are. A feature stays as it was mapped.
        frame = self.frame if place is not None and self._is_mapped(name) else self.source.latest(name)
        if (place := Names(frame.names).find(name)) is None:
            raise unknown(
                name, [*self.column_kinds(), *(each for measures in self.measures for each in measures.names)]
            )
        title = title_of(frame.names[place])
        colors = self.source.stored_colors().get(title)
        return Column(frame.names[place], title, frame.series(place, rows), frame.kinds[place], colors)

    def column_or_values(self, given: Any, argument: str) -> Column:
        """For an argument that takes a column's name or one value per row."""
        is_name = isinstance(given, str) or not hasattr(given, "__len__") or self.has_column(given)
        return self.column(given) if is_name else self.column_of(given, argument)

    def column_of(self, values: Any, argument: str) -> Column:
        """The user's own values, one per row."""
        name = getattr(values, "name", None)
        if isinstance(values, pd.Series):
            if not self.source.is_bare:
                refuse_other_order(self.frame, values.index, argument)
            values = pd.Series(native(values.to_numpy())) if is_swapped(values.dtype) else values
        elif isinstance(values, pd.Index | pd.api.extensions.ExtensionArray | list | tuple):
            values = pd.Series(values)
        else:
            array = as_array(values, argument)
            if array.ndim != 1 and array.shape[1:] != (1,):
                raise ValueError(f"{argument} needs one value per row, and this has the shape {array.shape}.")
            values = pd.Series(native(array.ravel()))
        if len(values) != self.n_rows:
            raise ValueError(f"{argument} has {len(values):,} values, but the data has {self.n_rows:,} rows.")
        return Column(name, argument if name in (None, "") else str(name), values, kind_of(values))
