"""The user's data as the rest of the package sees it. A row is always a position in that data."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .._numeric.arrays import Floats, Rows
from .._numeric.matrix import Matrix
from .._numeric.work import Work, finish
from ..errors import UserError
from .catalog import Catalog
from .columns.frame import Frame
from .columns.libraries import PandasFrame
from .coordinates import Coordinates, read_coordinates
from .meaning import nearest_texts
from .prepare.pipeline import Pipeline
from .selection import positions_of
from .sources.lists import bare_rows
from .sources.opening import is_anndata, labels_of, open_rows
from .sources.source import NewFeatures, Source
from .spec import ARGUMENTS, Preparation, Spec
from .words import Names, listed

_EARLIER_RECIPE = (
    "The saved map was made {}, and is shown as it was saved. "
    "Its clusters, and the map once you change or resume it, follow today's; restart() makes it anew."
)


@dataclass(frozen=True, eq=False)
class Table(Catalog):
    """A source, read by a spec. It never changes, and making one does none of the slow work of its pipeline."""

    spec: Spec
    given: Coordinates
    no_features_reason: str | None = None
    has_earlier_recipe: bool = False  # A saved map of it was restored, which another preparation had made.
    earlier_encoders: Sequence[str] = ()  # Those of that map, if they are not to be had here.

    @staticmethod
    def of(source: Source, spec: Spec, given: Coordinates | None = None) -> "Table":
        given = given or read_coordinates(source, spec.coordinates)
        genes, has_map = source.genes(spec.layer), given.values is not None
        if (
            has_map
            and spec.features is not None
            and spec.metric != "precomputed"
            and not Names([]).as_list(spec.features)
        ):
            return Table(source, None, genes, spec, given, "No features are chosen.")
        batches = source.batches(spec)
        try:
            pipeline = Pipeline(source.choose(spec, given.columns), spec, source.frame, batches)
            return Table(source, pipeline, genes, spec, given)
        except UserError as fault:
            # A map that exists can be shown all the same, unless the fault is in something that was asked for.
            is_asked_for = spec.features is not None or spec.prepare == "counts" or spec.missing == "raise"
            if not has_map or is_asked_for or spec.metric == "precomputed":
                raise
            return Table(source, None, genes, spec, given, str(fault))

    def reread(self, **changes: Any) -> "Table":
        """The same data under another spec. The pipeline stays the same object where the change leaves it alone."""
        spec = replace(self.spec, **changes)
        if (spec.metric == "precomputed") != (self.spec.metric == "precomputed"):
            raise UserError(
                f"The metric cannot become {spec.metric!r}, since 'precomputed' says that the data are distances. "
                "Make a new widget, from the features or from a matrix of distances."
            )
        given = read_coordinates(self.source, spec.coordinates) if "coordinates" in changes else self.given
        takes_others = spec.features is None and set(given.columns) != set(self.given.columns)
        if changes.keys() & {"features", "prepare", "missing", "batch", "label", "encoder", "saved_rows"}:
            spec = replace(spec, saved_rows=changes.get("saved_rows"))
            return Table.of(self.source.refreshed(self.choice), spec, given)
        if takes_others or spec.reads != self.spec.reads or (self.pipeline is None and "coordinates" in changes):
            table = Table.of(self.source, spec, given)
            if not _choose_alike(table, self):
                return table
        genes = self.source.genes(spec.layer) if "layer" in changes else self.gene_tables
        return replace(self, spec=spec, given=given, gene_tables=genes)

    # What was read

    @property
    def arguments(self) -> dict[str, Any]:
        """The widget's arguments that say how the data is read, as they were given."""
        return {name: getattr(self.spec, name) for name in ARGUMENTS}

    @property
    def coordinates(self) -> Floats | None:
        return self.given.values

    @property
    def coordinate_columns(self) -> Sequence[Hashable]:
        return self.given.columns

    @property
    def notices(self) -> list[str]:
        notices = [*self.source.notices, *self.given.notices]
        if self.pipeline is None:
            return [*notices, f"Only the given map can be shown. {self.no_features_reason}"]
        made = "under an earlier recipe for preparing the data"
        if self.earlier_encoders:
            made = f"with the encoder {listed(self.earlier_encoders)}, which this widget lacks"
        return notices + self.pipeline.notices + [_EARLIER_RECIPE.format(made)] * self.has_earlier_recipe

    # What is mapped

    @property
    def lack_of_features(self) -> str | None:
        """What to tell a user who asks for something that needs features, if there are none."""
        reason = self.no_features_reason
        return reason and f"This needs features, and the map has only its coordinates. {reason}"

    def require_pipeline(self) -> Pipeline:
        if self.pipeline is None:
            raise UserError(self.lack_of_features)
        return self.pipeline

    @property
    def matrix(self) -> Matrix:
        """Blocks until the features are prepared."""
        return self.require_pipeline().work.result().matrix

    @property
    def usable(self) -> Rows:
        """The rows that `matrix` holds."""
        return self.pipeline.usable if self.pipeline else np.arange(0)

    @property
    def preparation(self) -> Preparation:
        return self.choice.preparation if self.choice else None

    @cached_property
    def feature_names(self) -> Sequence[Hashable]:
        """What the `features` trait reads: `features`, but the genes of a layer in place of its name."""
        return list(self.choice.values.names) if self.choice and self.choice.are_genes else self.features

    # Rows

    def rows(self, positions: Rows) -> Any:
        return self.source.rows(np.asarray(positions, dtype=np.intp), self.choice)

    def with_columns(self, columns: Mapping[str, Any]) -> Any:
        return self.source.with_columns(columns, self.choice)

    def positions(self, selection: object) -> Rows:
        return positions_of(selection, self.frame.index)

    def labels_of(self, rows: Any) -> pd.Index:
        return labels_of(self._opened(rows))

    def new_features(self, rows: Any) -> NewFeatures:
        """The features of rows that were not in the data, before any preparation."""
        choice, opened = self.require_pipeline().choice, self._opened(rows)
        if len(labels_of(opened)) == 0:
            raise UserError("There are no new rows.")
        return self.source.new_features(choice, opened)

    def encode(self, rows: Any) -> Any:
        """New rows like the data, as `matrix` would have held them. Blocks until the features are prepared."""
        return finish(self.encoding(rows))

    def encoding(self, rows: Any) -> Work[Any]:
        """`encode`, as work that can be dropped."""
        opened = self._opened(rows)
        described = PandasFrame(opened.obs) if is_anndata(opened) else opened if isinstance(opened, Frame) else None
        new = self.new_features(opened)
        return (yield from self.require_pipeline().transform(new.values, new.contents, described))

    def _opened(self, rows: Any) -> Any:
        bare = bare_rows(rows, self.choice) if self.choice else None
        return open_rows(self.source, rows if bare is None else bare)

    # Search by meaning

    @property
    def can_search_by_meaning(self) -> bool:
        return self.text_column is not None

    def search_by_meaning(self, text: str) -> Work[Rows]:
        """The rows with features whose text is about the same as this one, nearest first. There may be none."""
        if (name := self.text_column) is None:
            raise UserError("A search by meaning needs a column of texts among the features.")
        pipeline = self.require_pipeline()
        column = yield from pipeline.encoded_column(name)
        return self.usable[(yield from nearest_texts(column, pipeline.choice.contents[name].codes[self.usable], text))]


def _choose_alike(one: Table, other: Table) -> bool:
    if one.pipeline is None or other.pipeline is None:
        return False
    return (one.features, one.preparation) == (other.features, other.preparation)
