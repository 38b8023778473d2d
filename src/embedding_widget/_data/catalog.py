"""A table's columns, features and genes by name."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import pandas as pd

from ..errors import UserError
from .arrays import as_series
from .columns.content import Medium, has_pictures, lack_of_pictures
from .columns.frame import Frame
from .columns.kinds import Column, Kind, kind_of
from .columns.labels import twins_of
from .columns.typed import Typed, typed
from .features import ALL, Features, Take
from .genes import normalised
from .prepare.pipeline import Pipeline
from .prepare.profile import Profile
from .sources.automatic import has_texts
from .sources.source import Source
from .spec import Choice
from .words import Names, title_of, unknown


@dataclass(frozen=True, eq=False)
class Catalog:
    source: Source
    pipeline: Pipeline | None  # None if there are coordinates and nothing to map
    gene_tables: Mapping[str, Features]  # of an AnnData, in the order in which a gene is looked for

    @property
    def frame(self) -> Frame:
        """What describes the rows: the DataFrame, `metadata` or `obs`. For a bare array it has no columns."""
        return self.source.frame

    @property
    def lookup(self) -> Names:
        return self.frame.lookup

    @property
    def n_rows(self) -> int:
        return len(self.frame.index)

    @property
    def choice(self) -> Choice | None:
        return self.pipeline.choice if self.pipeline else None

    @cached_property
    def features(self) -> Sequence[Hashable]:
        """As the `features` argument would take them. A range stays one, since hashing makes millions of columns."""
        names = self.choice.features if self.choice else ()
        return names if isinstance(names, range) else list(names)

    @cached_property
    def feature_columns(self) -> Collection[Hashable]:
        """The columns of the user's table that the map is made from."""
        return self.source.feature_columns(self.choice)

    @property
    def has_feature_columns(self) -> bool:
        """Whether each feature is an ordinary column of the user's table."""
        return self.source.has_feature_columns and self.choice is not None and self.choice.key is None

    @property
    def encoded_columns(self) -> Mapping[Hashable, Medium]:
        """The columns of texts and pictures among the features."""
        return {name: content.medium for name, content in self.choice.contents.items()} if self.choice else {}

    @property
    def text_column(self) -> Hashable | None:
        """The first column of texts among the features."""
        return next((name for name, medium in self.encoded_columns.items() if medium == "text"), None)

    @cached_property
    def picture_column(self) -> Hashable | None:
        """The first column of pictures among the features, or else the first other one whose pictures can be had."""
        frame, folder = self.frame, self.source.folder
        mapped = (name for name, medium in self.encoded_columns.items() if medium == "picture")
        others = (
            name
            for at, name in enumerate(frame.names)
            if has_pictures(frame, at) and not lack_of_pictures(frame, at, folder)
        )
        return next(chain(mapped, others), None)

    @property
    def measures(self) -> Sequence[Features]:
        """Numbers to colour by, in the user's units, but with counts normalised. The first explains a selection."""
        return self._measures[0]

    @property
    def genes(self) -> Features | None:
        """Those that colour and explain: an AnnData's, following `layer`, or any other data's counts."""
        return next((each for each in self.measures[:1] if each.are_genes), None)

    @cached_property
    def _measures(self) -> tuple[Sequence[Features], Features | None]:
        """All the measures, and those of them that are the features."""
        own = self.source.measures(self.choice)
        shown, depths = [], []
        for values in [*self.gene_tables.values(), *filter(None, [own])]:
            are_genes = values is not own or bool(self.choice and self.choice.are_genes)
            genes, depth = normalised(values) if self._are_counts(values, are_genes) else (values, None)
            shown.append(replace(genes, are_genes=are_genes or depth is not None))
            depths += [depth] if depth else []
        # A column that the user has under the same name goes first.
        return [*shown, *depths[:1]], own and shown[-1]

    def _are_counts(self, values: Features, are_genes: bool) -> bool:
        """However the map is prepared. Counts of words, beside their texts, are no genes."""
        if not are_genes:
            preparation = self.choice.preparation if self.choice and self.choice.key is None else "other"
            if preparation is not None or has_texts(self.frame):
                return preparation == "counts"
        is_mapped_so = self.choice is not None and self.choice.preparation == "counts" and not self.choice.log_base
        profile = Profile(values, are_genes=are_genes)
        return bool(values.names) and (profile.are_counts or (is_mapped_so and profile.are_whole))

    @property
    def gene_source(self) -> str | None:
        return next(iter(self.gene_tables), None)

    def is_feature(self, name: object) -> bool:
        """Whether the map was made from this column, or from another that names the same classes."""
        if self.choice is None or self.choice.distances is not None:
            return False
        if (place := self.lookup.find(name)) is None:
            return (own := self._measures[1]) is not None and own.lookup.find(name) is not None
        return self.frame.names[place] in self.feature_columns or self.twin_of(name) is not None

    def twin_of(self, name: object) -> Hashable | None:
        place = self.lookup.find(name)
        if place is None or not self.has_feature_columns or self.frame.names[place] in self.feature_columns:
            return None
        mapped = [at for at, each in enumerate(self.frame.names) if each in self.feature_columns]
        return next((self.frame.names[at] for at in twins_of(self.frame, place, mapped)), None)

    def check_unchanged(self) -> None:
        """Raise if the numbers that explain the map, which a large array holds in place, have been edited."""
        for measures in self.measures[:1]:
            measures.check()

    def column_kinds(self) -> dict[Hashable, Kind]:
        """The frame's columns, and those added to it since while the rows still line up."""
        kinds, now = dict(zip(self.frame.names, self.frame.kinds, strict=True)), self.source.live.now()
        added = [at for at, name in enumerate(now.names) if name not in kinds and self._measure(name) is None]
        if added and self.source.live.lines_up(now, self.feature_columns):
            kinds |= {now.names[place]: now.typed(place).kind for place in added}
        return kinds

    def has_column(self, name: object) -> bool:
        is_known = self.lookup.find(name) is not None or self._measure(name) is not None
        return is_known or self.source.live.now().lookup.find(name) is not None

    def column(self, name: object, rows: Take = ALL) -> Column:
        return self.columns([name], rows)[0]

    def columns(self, names: Sequence[object], rows: Take = ALL) -> list[Column]:
        """Each a column of the frame, or else a feature or a gene, or else a column that was added later."""
        measured = [None if self.lookup.find(name) is not None else self._measure(name) for name in names]
        for measures in {id(found[0]): found[0] for found in measured if found}.values():
            measures.check()
        others = [name for name, found in zip(names, measured, strict=True) if found is None]
        located = self.source.live.columns(others, rows, self.feature_columns)
        return [
            self._of_frame(name, next(located), rows) if found is None else _of_measures(*found, rows)
            for name, found in zip(names, measured, strict=True)
        ]

    def column_or_values(self, given: Any, argument: str) -> Column:
        """For an argument that takes a column's name or one value per row."""
        is_name = isinstance(given, str) or not hasattr(given, "__len__") or self.has_column(given)
        return self.column(given) if is_name else self.column_of(given, argument)

    def column_of(self, values: Any, argument: str) -> Column:
        """The user's own values, one per row, read as a column of the table would be."""
        name = getattr(values, "name", None)
        if isinstance(values, pd.Series) and self.frame.names:
            self.frame.refuse_other_order(values.index, argument)
        cells = as_series(values, argument)
        if len(cells) != self.n_rows:
            raise UserError(f"{argument} has {len(cells):,} values, but the data has {self.n_rows:,} rows.")
        return _typed_column(name, argument if name in (None, "") else str(name), cells, typed(cells, kind_of(cells)))

    def _measure(self, name: object) -> tuple[Features, int] | None:
        found = ((each, each.lookup.find(name)) for each in self.measures)
        return next(((each, place) for each, place in found if place is not None), None)

    def _of_frame(self, name: object, located: tuple[Frame, int] | None, rows: Take) -> Column:
        if located is None:
            measured = (each for measures in self.measures for each in measures.names)
            raise unknown(name, [*self.column_kinds(), *measured])
        frame, place = located
        title = title_of(frame.names[place])
        if (genes := self.genes) and self.has_feature_columns and (at := genes.lookup.find(name)) is not None:
            return replace(_of_measures(genes, at, rows), written=frame.stored(place, rows))
        colors = self.source.stored_colors().get(title)
        return _typed_column(frame.names[place], title, frame.stored(place, rows), frame.typed(place), rows, colors)


def _of_measures(measures: Features, place: int, rows: Take) -> Column:
    values = pd.Series(measures.column(place, rows))
    return Column(measures.names[place], measures.title(place), values, Kind.FLOAT, is_gene=measures.are_genes)


def _typed_column(
    name: Hashable, title: str, cells: pd.Series, read: Typed, rows: Take = ALL, colors: Any = None
) -> Column:
    values = read.values.iloc[rows]
    if not (read.spelling or read.stand_ins):
        return Column(name, title, values, read.kind, colors)
    # Labels stay what they are, such as the "0" and "1" of clusters, or a class 99.
    if read.holds_labels(name):
        return Column(name, title, cells, kind_of(cells), colors)
    return Column(name, title, values, read.kind, colors, written=cells, has_unit=read.has_unit)
