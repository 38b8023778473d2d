"""Distances among the rows, in place of any features."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np

from ..._numeric.matrix import Matrix
from ..._numeric.precomputed import is_sparse, rows_among
from ...errors import UserError, WrongType
from ..arrays import as_array
from ..columns.features import every_column
from ..columns.libraries import frame_opener
from ..columns.live import LiveFrame
from ..features import ALL, Features, array_features
from ..spec import Choice, Spec
from ..words import Names
from .opening import all_numbers, is_anndata
from .source import NewFeatures, Option, Source, check_size, open_metadata


class DistanceSource(Source):
    def __init__(self, data: Any, metadata: object) -> None:
        live = None
        if (opener := frame_opener(data)) is not None:
            square = opener()
            check_size(len(square.index), len(square.names))
            data, live = every_column(square).read(ALL, None), LiveFrame(opener) if metadata is None else None
        distances = data if is_sparse(data) else as_array(data, "data")
        super().__init__(live or open_metadata(metadata, rows_among(distances)))
        self._frame_is_distances, self._choice = live is not None, distance_choice(distances)

    def choose(self, spec: Spec, taken: Collection[Hashable]) -> Choice:
        if spec.features is not None and Names([]).as_list(spec.features):
            raise UserError('With metric="precomputed" the data is the distances, so there are no features to pick.')
        return self._choice

    def options(self, spec: Spec, choice: Choice | None) -> list[Option]:
        return []

    def measures(self, choice: Choice | None) -> Features | None:
        return None if self._frame_is_distances else super().measures(choice)

    def new_features(self, choice: Choice, rows: Any) -> NewFeatures:
        return new_distances(choice, rows)


def distance_choice(distances: Any) -> Choice:
    matrix = Matrix.from_distances(distances)
    return Choice(array_features(np.empty((matrix.shape[0], 0)), []), distances=matrix)


def new_distances(choice: Choice, rows: Any) -> NewFeatures:
    if is_anndata(rows):
        raise WrongType('With metric="precomputed", new rows are their distances to the rows of the data.')
    distances, n_rows = all_numbers(rows), choice.values.n_rows
    if len(distances.names) != n_rows:
        raise UserError(
            f"Each new row needs its distance to the {n_rows:,} rows of the data, "
            f"and these have the shape {distances.n_rows, len(distances.names)}."
        )
    return NewFeatures(distances)
