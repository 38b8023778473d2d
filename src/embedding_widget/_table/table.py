"""The user's data as the rest of the package sees it. A row is always a position in that data."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._numeric.arrays import Floats, Rows
from .._numeric.encoding import canonical_csr
from .._numeric.matrix import Matrix
from . import annotated, new_rows
from .advice import Advice, advise, duplicate_notices, scale_notices
from .arrays import as_array, is_swapped, native
from .checklist import FeatureChoice, feature_choices
from .columns import WORDS, Column, Kind, kind_of
from .coordinates import Coordinates
from .features import Features
from .frames import ALL, Frame, Take, refuse_other_order
from .mapped import Mapped
from .search import search
from .selection import positions_of
from .source import Source
from .typed import same_classes
from .witness import CHANGED, Witness
from .words import Names, listed, quoted, title_of, unknown

# The arguments whose change always makes a new matrix.
SHAPE_THE_MATRIX = frozenset({"features", "prepare", "missing"})


@dataclass(frozen=True, eq=False)
class Table:
    source: Source
    arguments: Mapping[str, Any]  # features, prepare, missing, layer and coordinates, as they were given
    read: "Callable[[Mapping[str, Any], Table, Collection[str]], Table]"
    metric: str  # at the first reading
    matrix: Matrix | None  # None if there are coordinates and nothing to map
    mapped: Mapped | None  # how `matrix` came from the features; None for distances too
    given: Coordinates
    # Numbers to colour by, beside the frame's columns, in the user's units. The first of them explains a selection.
    measures: Sequence[Features]
    gene_witnesses: Sequence[Witness]  # the genes come first among the measures
    gene_sources: Sequence[str]
    label: Hashable | None  # the column of the first `color`
    no_features_reason: str | None

    def reread(self, **changes: Any) -> "Table":
        """The same data, with other `arguments`. The matrix is the same object where the change leaves it alone."""
        if others := [name for name in changes if name not in self.arguments]:
            raise TypeError(f"A table cannot be read again with another {listed(others)}.")
        if changes.keys() & SHAPE_THE_MATRIX:
            self.check_unchanged()
        else:
            self._check_rows()
        return self.read({**self.arguments, **changes}, self, changes.keys())

    # What was read

    @property
    def frame(self) -> Frame:
        """What describes the rows: the DataFrame, `metadata` or `obs`; for a bare array, no columns."""
        return self.source.frame

    @property
    def n_rows(self) -> int:
        return len(self.frame.index)

    @property
    def column_names(self) -> list[Hashable]:
        return self.frame.names

    @property
    def bare_array(self) -> Features | None:
        return self.source.array if self.source.is_bare else None

    @property
    def pictures(self) -> Any:
        return self.source.pictures

    @property
    def coordinates(self) -> Floats | None:
        return self.given.values

    @property
    def coordinate_columns(self) -> Sequence[Hashable]:
        return self.given.columns

    @property
    def genes(self) -> Features | None:
        """Of an AnnData: those that colour and explain, following `layer`."""
        return self.measures[0] if self.gene_sources else None

    @property
    def gene_source(self) -> str | None:
        return self.gene_sources[0] if self.gene_sources else None

    @property
    def layer_choices(self) -> list[str]:
        """What `layer` may be, besides None."""
        return [] if self.source.adata is None else annotated.layer_names(self.source.adata)

    # What is mapped

    def require_matrix(self) -> Matrix:
        if self.matrix is None:
            raise ValueError(f"This needs features, and the map has only its coordinates. {self.no_features_reason}")
        return self.matrix

    @cached_property
    def usable(self) -> Rows:
        """The rows that `matrix` holds."""
        return self.mapped.usable if self.mapped else np.arange(0 if self.matrix is None else self.n_rows)

    @property
    def features(self) -> list[Hashable]:
        """As the `features` argument would take them."""
        return self.mapped.features if self.mapped else []

    @property
    def category_features(self) -> list[Hashable]:
        return list(self.mapped.recipe.categories) if self.mapped else []

    @property
    def prepared(self) -> str | None:
        return self.mapped.prepared if self.mapped else None

    @property
    def has_feature_columns(self) -> bool:
        """Whether each feature is an ordinary column of the user's table."""
        return self.source.is_frame and self.mapped is not None and self.mapped.choice.source is None

    def is_feature(self, name: object) -> bool:
        """Whether the map was made from this column, or from another that names the same classes."""
        return self._is_mapped(name) or self._twin_of(name) is not None

    def _is_mapped(self, name: object) -> bool:
        if self.mapped is None:
            return False
        if self.has_feature_columns:
            return Names(self.features).find(name) is not None
        return self.lookup.find(name) is None and self.measures[-1].lookup.find(name) is not None

    def _twin_of(self, name: object) -> Hashable | None:
        place = self.lookup.find(name)
        if place is None or not self.has_feature_columns or self._is_mapped(name):
            return None
        places = [at for each in self.features if (at := self.lookup.find(each)) is not None]
        return next((self.frame.names[at] for at in places if same_classes(self.frame, place, at)), None)

    def feature_choices(self, standardize: bool) -> list[FeatureChoice]:
        if self.metric == "precomputed":
            return []
        return feature_choices(
            self.source, self.mapped, standardize, parse=self.arguments["prepare"] in ("auto", "table")
        )

    def advice(self, standardize: bool, metric: str | None = None) -> Advice | None:
        """The one most important piece. `metric` is the one in use, if it has changed."""
        return advise(self.mapped, standardize, metric or self.metric) if self.mapped else None

    def notices(self, standardize: bool, metric: str | None = None) -> list[str]:
        return self._reading_notices + (
            scale_notices(self.mapped, standardize, metric or self.metric) if self.mapped else []
        )

    @cached_property
    def _reading_notices(self) -> list[str]:
        notices = [*self.source.notices, *self.given.notices]
        if self.no_features_reason is not None:
            notices.append(f"Only the given map can be shown. {self.no_features_reason}")
        if self.mapped is not None:
            notices += [*self.mapped.choice.notices, *self.mapped.notices, *duplicate_notices(self.mapped.matrix)]
        if self.label is not None and (twin := self._twin_of(self.label)) is not None:
            notices.append(
                f"The feature {quoted(twin)} names the same classes as {quoted(self.label)}, so the map is bound to "
                "set them apart; leave it out with features=."
            )
        return notices

    # Changes that the user made in place

    def check_unchanged(self) -> None:
        """ValueError if the features have changed since they were mapped, or other rows stand in their place."""
        changed = self.mapped is not None and self.mapped.witness.values_changed()
        if changed or any(witness.rows_moved() for witness in self.gene_witnesses[:1]):
            raise ValueError(CHANGED)
        self._check_rows()

    def _check_rows(self) -> None:
        """Values may be mended or rescaled and still describe the same rows. Labels may be rewritten at will."""
        if self.mapped is None:
            moved = self.source.is_frame and self.source.witness.rows_moved()
        else:
            holds_features = self.source.is_frame or self.source.is_bare
            moved = (holds_features or self.source.witness.rows_moved()) and self.mapped.witness.rows_moved()
        if moved:
            raise ValueError(CHANGED)

    # Rows

    def rows(self, positions: Rows) -> Any:
        self._check_rows()
        positions = np.asarray(positions, dtype=np.intp)
        if self.bare_array is None:
            return self.frame.rows(positions)
        values = self.bare_array.read(positions, None)
        if not self.bare_array.is_sparse:
            return pd.DataFrame(native(values), index=positions)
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
            self._check_rows()
            return self.frame.with_columns(columns)
        return pd.concat([self.rows(np.arange(self.n_rows)), pd.DataFrame(columns)], axis=1)

    def positions(self, selection: object) -> Rows:
        return positions_of(selection, self.frame.index)

    def search(self, text: str) -> Rows:
        self._check_rows()
        return search(self.frame, text)

    def encode(self, rows: Any) -> Any:
        """New rows like the data, as `matrix` would have been given them: a 2-D array, or CSR if it is sparse."""
        self.require_matrix()
        opened = new_rows.open_rows(self.source, rows)
        if self.mapped is None:
            return new_rows.encode_distances(opened, self.n_rows)
        return new_rows.encode(self.source, self.mapped, opened, self.arguments["missing"])

    def labels_of(self, rows: Any) -> pd.Index:
        return new_rows.labels_of(new_rows.open_rows(self.source, rows))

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
            self._check_rows()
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
