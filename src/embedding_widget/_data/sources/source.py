"""What every kind of data offers: a table that describes its rows, and features for a spec."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import pandas as pd

from ..._numeric.arrays import Rows
from ..._numeric.matrix import MIN_ROWS
from ...errors import UserError, WrongType
from ..arrays import refuse_lazy
from ..columns.batches import Batches
from ..columns.content import Content
from ..columns.features import frame_features, vector_features
from ..columns.frame import Frame
from ..columns.kinds import NUMERIC, Kind
from ..columns.libraries import PandasFrame, frame_opener
from ..columns.live import LiveFrame
from ..features import ALL, Features
from ..spec import Choice, Spec
from ..words import Names, counted, distinct_names, listed, quoted, unknown

ACCEPTED_COORDINATES = "coordinates must be an (n, 2) array, two column names or an obsm key"


class Option(NamedTuple):
    """Something that the user could tick as a feature."""

    name: Hashable  # as `features` takes it
    title: str
    obstacle: str | None = None  # why it cannot be used
    alone: bool = False  # a whole matrix or a column of vectors, which must be the only feature


class NewFeatures(NamedTuple):
    values: Features
    notices: Sequence[str] = ()
    contents: Mapping[Hashable, Content] = {}  # what the codes of texts and pictures stand for


class Source(ABC):
    pictures: Any = None  # the data, if it is a stack of images
    has_feature_columns = False  # whether the features are chosen among the columns of `frame`

    def __init__(self, live: LiveFrame) -> None:
        self.live, self.folder = live, os.getcwd()  # Relative paths to pictures start from that folder.
        self.notices = repeated_names(live.held.given_names, "columns")

    @property
    def frame(self) -> Frame:
        """The DataFrame, `metadata` or `obs` as it was read. For a bare array it has no columns."""
        return self.live.held

    @abstractmethod
    def choose(self, spec: Spec, taken: Collection[Hashable]) -> Choice:
        """The features and their preparation. The `taken` columns are coordinates, and so no default features."""

    @abstractmethod
    def options(self, spec: Spec, choice: Choice | None) -> list[Option]: ...

    @abstractmethod
    def new_features(self, choice: Choice, rows: Any) -> NewFeatures:
        """The chosen features of other rows, which `open_rows` has opened."""

    def refreshed(self, choice: Choice | None) -> Self:
        """The source for another choice of features. Raises if those of this choice were edited in place."""
        if choice is not None and choice.values.held is not None:
            choice.values.held.check_original()
        return self

    def feature_columns(self, choice: Choice | None) -> Collection[Hashable]:
        """The columns of `frame` that this choice maps."""
        return frozenset(choice.features) if choice and self.has_feature_columns else frozenset()

    def measures(self, choice: Choice | None) -> Features | None:
        """The numbers among the features, in the user's units. With no features, the numeric columns stand in."""
        if choice is not None and choice.distances is None:
            numbers = choice.values.without_empty_columns() if choice.values.is_hashed else choice.values
            return numbers.apart_from(self.frame.names)
        numeric = [place for place, kind in enumerate(self.frame.stored_kinds) if kind in NUMERIC]
        return frame_features(self.frame, numeric) if numeric else None

    def batches(self, spec: Spec) -> Batches | None:
        """The batch of each row, by the columns as they are now."""
        if spec.batch is None or not (names := self.frame.lookup.as_list(spec.batch)):
            return None
        found = list(self.live.columns(names, ALL, ()))
        if None in found:
            raise unknown(names[found.index(None)], self.frame.names, "column for batch")
        columns = {frame.names[place]: frame.stored(place).array for frame, place in filter(None, found)}
        return Batches.of(PandasFrame(pd.DataFrame(columns)), range(len(columns)))

    def genes(self, layer: str | None) -> dict[str, Features]:
        """Where to look for a gene, in order, by the name that the view shows."""
        if layer is not None:
            raise UserError("layer says where the genes of an AnnData are read, and this data is not an AnnData.")
        return {}

    @property
    def layers(self) -> list[str]:
        """What `layer` may be, besides None."""
        return []

    def stored_colors(self) -> Mapping[str, Any]:
        """The colours that the data keeps for the categories of its columns."""
        return {}

    def named_coordinates(self, names: Sequence[Hashable]) -> tuple[Features, Sequence[Hashable]]:
        """The numbers that these names stand for, and those of the names that could otherwise be features."""
        found = list(self.live.columns(names, ALL, ()))
        if None in found:
            raise unknown(names[found.index(None)], self.frame.names, "column of coordinates")
        columns = [each for each in found if each is not None]
        resolved = [frame.names[place] for frame, place in columns]
        if len(columns) == 1 and columns[0][0].stored_kind(columns[0][1]) is Kind.VECTOR:
            return vector_features(*columns[0]), resolved
        if len(columns) != 2:
            raise UserError(f"{ACCEPTED_COORDINATES}, not {quoted(list(names))}.")
        if resolved[0] == resolved[1]:
            raise UserError(f"coordinates names {quoted(resolved[0])} twice.")
        pair = {name: frame.stored(place).array for name, (frame, place) in zip(resolved, columns, strict=True)}
        return numeric_coordinates(PandasFrame(pd.DataFrame(pair))), resolved

    def rows(self, positions: Rows, choice: Choice | None) -> Any:
        """A copy of these rows, in the user's kind of table."""
        return self.live.newest(self.feature_columns(choice)).rows(positions)

    def with_columns(self, columns: Mapping[str, Any], choice: Choice | None) -> Any:
        """A copy of all rows in the user's kind of table, with these columns added or replaced."""
        return self.live.newest(self.feature_columns(choice)).with_columns(columns)


def numeric_coordinates(frame: Frame) -> Features:
    if frame.stored_kinds == [Kind.VECTOR]:
        return vector_features(frame, 0)
    if others := [name for name, kind in zip(frame.names, frame.kinds, strict=True) if kind not in NUMERIC]:
        raise UserError(f"coordinates must be numbers, and column {quoted(others[0])} holds other values.")
    return frame_features(frame, range(len(frame.names)))


def repeated_names(names: Sequence[Hashable], what: str) -> list[str]:
    renamed = ((name, other) for name, other in zip(names, distinct_names(names), strict=True) if name is not other)
    if (first := next(renamed, None)) is None:
        return []
    return [
        f"Several {what} share a name, such as {quoted(first[0])}; the later ones go by names like {quoted(first[1])}."
    ]


def check_size(n_rows: int, n_columns: int = 1) -> None:
    if n_rows < MIN_ROWS:
        raise UserError(f"A map needs at least {MIN_ROWS} rows, and the data has {counted(n_rows, 'row')}.")
    if n_columns == 0:
        raise UserError("There is no numeric column to map: the data has no columns.")


def open_metadata(metadata: object, n_rows: int) -> LiveFrame:
    """The table that describes the rows of an array."""
    refuse_lazy(metadata, "metadata")
    table = pd.DataFrame(index=pd.RangeIndex(n_rows)) if metadata is None else metadata
    opener = frame_opener(pd.DataFrame(table) if isinstance(table, pd.Series | dict) else table)
    if opener is None:
        raise WrongType(f"metadata must be a DataFrame with one row per row of data, not {type(metadata).__name__}.")
    live = LiveFrame(opener)
    if len(live.held.index) != n_rows:
        raise UserError(f"metadata has {len(live.held.index):,} rows, but the data has {n_rows:,}.")
    return live


def places_of(known: Sequence[Hashable], names: Sequence[Hashable], what: str) -> list[int]:
    """Where new rows hold the map's features."""
    lookup = Names(known)
    if absent := [name for name in names if lookup.find(name) is None]:
        raise UserError(f"The new rows lack {counted(len(absent), what)} of the map's features: {listed(absent)}.")
    return [place for name in names if (place := lookup.find(name)) is not None]


def by_position(given: Features, chosen: Features, *wholes: Features) -> NewFeatures:
    """Unnamed values are all the columns of one of the `wholes` that the features are part of, or just the features."""
    for columns in (*wholes, chosen):
        if len(columns.names) == len(given.names):
            is_all = len(columns.names) == len(chosen.names) and columns.names == chosen.names
            return NewFeatures(given if is_all else given.subset(places_of(columns.names, chosen.names, "column")))
    width = len([*wholes, chosen][0].names)
    raise UserError(
        f"Each new row needs {counted(width, 'value')}, as the data has, but these have {len(given.names):,}."
    )
