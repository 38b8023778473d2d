"""The user's data as the rest of the package sees it. A row is always a position in that data."""

import hashlib
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._numeric.arrays import Floats, Rows
from .._numeric.encoding import canonical_csr
from .._numeric.matrix import Matrix
from . import annotated, incoming
from .advice import Advice, advise, duplicate_notices, scale_notices
from .catalog import Catalog
from .checklist import FeatureChoice, feature_choices
from .coordinates import Coordinates
from .features import Features
from .mapped import Mapped
from .search import search
from .selection import positions_of
from .to_numpy import native
from .words import listed, quoted

# The arguments whose change always makes a new matrix.
SHAPE_THE_MATRIX = frozenset({"features", "prepare", "missing"})


@dataclass(frozen=True, eq=False)
class Table(Catalog):
    arguments: Mapping[str, Any]  # features, prepare, missing, layer and coordinates, as they were given
    read: "Callable[[Mapping[str, Any], Table, Collection[str]], Table]"
    metric: str  # at the first reading
    matrix: Matrix | None  # None if there are coordinates and nothing to map
    given: Coordinates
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
            self.check_rows()
        return self.read({**self.arguments, **changes}, self, changes.keys())

    # What was read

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

    @property
    def lack_of_features(self) -> str | None:
        """What to tell a user who asks for something that needs features, if there are none."""
        reason = self.no_features_reason
        return reason and f"This needs features, and the map has only its coordinates. {reason}"

    def require_matrix(self) -> Matrix:
        if self.matrix is None:
            raise ValueError(self.lack_of_features)
        return self.matrix

    def fingerprint(self) -> str:
        """Tells a saved file whether these are its features, or, where there are none, its coordinates."""
        if self.matrix is None:
            return hashlib.sha256(
                np.nan_to_num(np.asarray(self.coordinates), nan=np.inf).astype("<f4").data
            ).hexdigest()
        return (self.mapped and self.mapped.digest) or self.matrix.fingerprint()

    @cached_property
    def usable(self) -> Rows:
        """The rows that `matrix` holds."""
        return self.mapped.usable if self.mapped else np.arange(0 if self.matrix is None else self.n_rows)

    @property
    def feature_names(self) -> list[Hashable]:
        """What the `features` trait reads: the same, but the genes of a layer in place of its name."""
        return list(self.mapped.numbers.names) if self.mapped and self.mapped.choice.are_genes else self.features

    @property
    def category_features(self) -> list[Hashable]:
        return list(self.mapped.recipe.categories) if self.mapped else []

    @property
    def prepared(self) -> str | None:
        return self.mapped.prepared if self.mapped else None

    def feature_choices(self, standardize: bool, part: Mapped | None = None) -> list[FeatureChoice]:
        if self.metric == "precomputed":
            return []
        return feature_choices(
            self.source, part or self.mapped, standardize, parse=self.arguments["prepare"] in ("auto", "table")
        )

    def advice(self, standardize: bool, metric: str | None = None, part: Mapped | None = None) -> Advice | None:
        """The most important piece of advice, if any. `metric` is the one in use, and `part` that of a drill-down."""
        return advise(part or self.mapped, standardize, metric or self.metric) if self.mapped else None

    def notices(self, standardize: bool, metric: str | None = None, part: Mapped | None = None) -> list[str]:
        return self._reading_notices + (
            scale_notices(part or self.mapped, standardize, metric or self.metric) if self.mapped else []
        )

    @cached_property
    def _reading_notices(self) -> list[str]:
        notices = [*self.source.notices, *self.given.notices]
        if self.no_features_reason is not None:
            notices.append(f"Only the given map can be shown. {self.no_features_reason}")
        if self.mapped is not None:
            notices += [*self.mapped.choice.notices, *self.mapped.notices, *duplicate_notices(self.mapped.matrix)]
        if self.label is not None and (twin := self.twin_of(self.label)) is not None:
            notices.append(
                f"The feature {quoted(twin)} names the same classes as {quoted(self.label)}, so the map is bound to "
                "set them apart; leave it out with features=."
            )
        return notices

    # Rows

    def rows(self, positions: Rows) -> Any:
        self.check_rows()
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
            self.check_rows()
            return self.frame.with_columns(columns)
        return pd.concat([self.rows(np.arange(self.n_rows)), pd.DataFrame(columns)], axis=1)

    def positions(self, selection: object) -> Rows:
        return positions_of(selection, self.frame.index)

    def search(self, text: str) -> Rows:
        self.check_rows()
        return search(self.frame, text)

    def encode(self, rows: Any) -> Any:
        """New rows like the data, as `matrix` would have been given them: a 2-D array, or CSR if it is sparse."""
        self.require_matrix()
        opened = incoming.open_rows(self.source, rows)
        if self.mapped is None:
            return incoming.encode_distances(opened, self.n_rows)
        return incoming.encode(self.source, self.mapped, opened, self.arguments["missing"])

    def labels_of(self, rows: Any) -> pd.Index:
        return incoming.labels_of(incoming.open_rows(self.source, rows))
