"""Reads any data that users pass into a Table. The rest of this folder is its parts."""

from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any

import numpy as np

from .._numeric.arrays import Mask, Rows
from .._numeric.matrix import Matrix
from . import annotated
from .advice import RAW_METRICS
from .choose import ChosenFeatures, color_name, default_features, every_column, named_features
from .columns import NUMERIC
from .coordinates import read_coordinates
from .dataframes import Frame, NarwhalsFrame, PandasFrame
from .features import Features, array_features, frame_features
from .looks import Looks
from .mapped import PREPARATIONS, Mapped, map_choice
from .missing import POLICIES, matrix_of
from .source import OTHER_ROWS, Source, frame_or_array, open_source
from .table import SHAPE_THE_MATRIX, Table
from .text_cells import are_blank
from .to_numpy import refuse_lazy
from .witness import Witness
from .words import Names, listed, quoted


def read_table(
    data: Any,
    *,
    features: object = None,
    metadata: object = None,
    color: object = None,
    missing: str = "drop",
    metric: str = "euclidean",
    prepare: str | None = None,
    coordinates: object = None,
    layer: str | None = None,
) -> Table:
    """`color` only keeps a label out of the default features. The data is never changed; only `matrix` copies it."""
    source = open_source(data, metadata, are_distances=metric == "precomputed")
    reader = _Reader(source, color_name(source.frame, color) if source.is_frame else None, metric)
    arguments = {
        "features": features,
        "prepare": prepare,
        "missing": missing,
        "layer": layer,
        "coordinates": coordinates,
    }
    return reader(arguments, None, arguments.keys())


def read_numbers(data: Any, n_rows: int, rows: Rows) -> Matrix:
    """These rows of the data behind a map of `n_rows`. Every column counts, so each must be numeric and finite."""
    refuse_lazy(data, "data")
    data = frame_or_array(data)
    features = every_column(data) if isinstance(data, PandasFrame | NarwhalsFrame) else array_features(data)
    if features.n_rows != n_rows:
        raise ValueError(f"The data has {features.n_rows:,} rows, but the map has {n_rows:,}.")
    return matrix_of(features, rows)


@dataclass(frozen=True)
class _Reader:
    """Makes a Table of one source for any arguments."""

    source: Source
    label: Hashable | None  # the column of the first `color`
    metric: str

    def __call__(self, arguments: Mapping[str, Any], earlier: Table | None, changed: Collection[str]) -> Table:
        """What the `changed` arguments leave alone is taken from the `earlier` table."""
        # Later readings use these again, so copy a list that the user may change and an iterator that would run out.
        arguments = {
            name: list(value) if isinstance(value, list | Iterator) else value for name, value in arguments.items()
        }
        source, adata = self.source, self.source.adata
        features, prepare, missing, layer = (arguments[name] for name in ("features", "prepare", "missing", "layer"))
        self._check(prepare, missing, layer)
        genes = {} if adata is None else annotated.gene_tables(adata, layer)
        if earlier is None or "coordinates" in changed:
            given = read_coordinates(source, arguments["coordinates"])
        else:
            given = earlier.given
        matrix, mapped, reason = None, None, None

        if earlier is not None and earlier.matrix is not None and _keeps_matrix(earlier, changed, given.columns):
            matrix, mapped = earlier.matrix, earlier.mapped
        elif self.metric == "precomputed":
            matrix = self._distances(features)
        elif given.values is not None and features is not None and not Names([]).as_list(features):
            reason = "No features are chosen."
        else:
            try:
                mapped = self._map(features, prepare, missing, given.columns, has_map=given.values is not None)
                matrix = mapped.matrix
            except ValueError as fault:
                # A map that exists can be shown all the same, unless the fault is in something that was asked for.
                if given.values is None or features is not None or prepare == "counts" or missing == "raise":
                    raise
                reason = str(fault)

        measures = self._measures(list(genes.values()), mapped)
        return Table(
            source=source,
            mapped=mapped,
            measures=measures,
            gene_witnesses=[Witness(each) for each in measures[: len(genes)]],
            arguments=MappingProxyType(arguments),
            read=self,
            metric=self.metric,
            matrix=matrix,
            given=given,
            gene_sources=list(genes),
            label=self.label,
            no_features_reason=reason,
        )

    def _check(self, prepare: object, missing: object, layer: object) -> None:
        if not isinstance(missing, str) or missing not in POLICIES:
            raise ValueError(f"missing must be one of {listed(POLICIES)}, not {quoted(missing)}.")
        if prepare is not None and (not isinstance(prepare, str) or prepare not in PREPARATIONS):
            raise ValueError(f"prepare must be None or one of {listed(PREPARATIONS)}, not {quoted(prepare)}.")
        if self.metric == "precomputed" and prepare not in (None, "auto"):
            raise ValueError('With metric="precomputed" the data is the distances, so there is nothing to prepare.')
        if self.source.adata is None and layer is not None:
            raise ValueError("layer says where the genes of an AnnData are read, and this data is not an AnnData.")
        if self.source.adata is not None and not self.source.adata.obs_names.equals(self.source.frame.index):
            raise ValueError(f"The AnnData cannot be read again: {OTHER_ROWS}")

    def _distances(self, features: object) -> Matrix:
        if self.source.adata is not None:
            return Matrix.from_distances(annotated.choose_distances(self.source.adata, features))
        if features is not None and Names([]).as_list(features):
            raise ValueError('With metric="precomputed" the data is the distances, so there are no features to pick.')
        return Matrix.from_distances(self.source.distances)

    def _map(
        self, features: object, prepare: Any, missing: str, taken: Collection[Hashable], *, has_map: bool
    ) -> Mapped:
        mixed = prepare == "table" or (prepare == "auto" and self.metric not in RAW_METRICS)
        choice = self._choose(features, prepare, taken, mixed=mixed)
        prepared = prepare
        if prepare == "auto":
            prepared = self._suitable(choice, named=features is not None) if mixed else None
            # Beside coordinates, columns of labels alone are there to colour by.
            if (
                features is None
                and self.source.is_frame
                and (prepared != "table" or (has_map and not choice.numbers.names))
            ):
                choice = self._choose(None, None, taken, mixed=False)
        blank = (
            _blank_rows(self.source.frame)
            if self.source.is_frame and prepared == "table" and missing != "raise"
            else None
        )
        mapped = map_choice(choice, prepared, missing, blank)
        if prepare == "auto" and prepared is None:
            return replace(mapped, notices=[*mapped.notices, 'prepare="auto" left the features as they are.'])
        return mapped

    def _choose(self, features: object, prepare: Any, taken: Collection[Hashable], *, mixed: bool) -> ChosenFeatures:
        source = self.source
        if source.adata is not None:
            return annotated.choose_matrix(source.adata, features, prepare)
        if source.array is not None:
            array = source.array
            if features is not None:
                return ChosenFeatures(array.subset(array.lookup.find_all(features, "column number")), [])
            taken = _of_data(source, taken)
            if len(taken) == len(array.names):
                raise ValueError("The data has no columns but the coordinates.")
            return ChosenFeatures(
                array.subset([place for place, name in enumerate(array.names) if name not in taken])
                if taken
                else array,
                [],
            )
        if features is None:
            return default_features(source.frame, self.label, taken, mixed=mixed)
        return named_features(source.frame_with(Names(source.frame.names).as_list(features)), features, parse=mixed)

    def _suitable(self, choice: ChosenFeatures, *, named: bool) -> str | None:
        """What "auto" stands for."""
        if self.source.pictures is not None or (choice.source is not None and not choice.are_genes):
            return None
        if choice.categories and (named or not choice.numbers.names):
            return "table"
        looks = Looks(choice.numbers, are_genes=choice.are_genes)
        if looks.like_counts:
            return "counts"
        return "table" if looks.like_table(in_frame=self.source.is_frame) else None

    def _measures(self, genes: list[Features], mapped: Mapped | None) -> list[Features]:
        """Under names that no column has, so that whatever is listed colours as itself."""
        frame = self.source.frame
        if mapped is not None and self.source.is_frame and mapped.choice.source is None:
            return [mapped.numbers]
        if mapped is None and not genes:
            # With no features, the numeric columns explain a selection, unless they are the distances themselves.
            numeric = [place for place, kind in enumerate(frame.kinds) if kind in NUMERIC]
            are_distances = self.source.is_frame and self.metric == "precomputed"
            return [frame_features(frame, numeric)] if numeric and not are_distances else []
        return [each.apart_from(frame.names) for each in [*genes, *([] if mapped is None else [mapped.numbers])]]


def _keeps_matrix(earlier: Table, changed: Collection[str], taken: Collection[Hashable]) -> bool:
    """Columns that are `taken` as coordinates are no default features, so a change of them may count."""
    if not SHAPE_THE_MATRIX.isdisjoint(changed):
        return False
    are_default = earlier.arguments["features"] is None and earlier.source.adata is None
    return not are_default or _of_data(earlier.source, earlier.coordinate_columns) == _of_data(earlier.source, taken)


def _of_data(source: Source, columns: Collection[Hashable]) -> set[Hashable]:
    """Those that are not columns of `metadata`."""
    return set(columns) if source.is_frame else set(columns) - set(source.frame.names)


def _blank_rows(frame: Frame) -> Mask | None:
    """The rows with nothing in any of several columns, as spreadsheets leave them."""
    rows = np.arange(len(frame.index))
    for place in sorted(range(len(frame.names)), key=lambda place: frame.kinds[place] not in NUMERIC):
        values = frame.series(place, rows)
        rows = rows[values.isna().to_numpy() if frame.kinds[place] in NUMERIC else are_blank(values)]
        if len(rows) == 0 or len(frame.names) == 1:
            return None
    return np.isin(np.arange(len(frame.index)), rows)
