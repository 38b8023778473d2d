"""Find the columns that can describe rows to a person: measurements, genes, categories and texts, but no vectors."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ..._data.columns.content import has_pictures, word_count
from ..._data.columns.features import measured_features
from ..._data.columns.identifiers import identifiers
from ..._data.columns.kinds import FEW_LABELS, NUMERIC, TIMES, Column, Kind
from ..._data.columns.levels import levels_of
from ..._data.columns.names import is_map_column
from ..._data.features import Features
from ..._data.prepare.profile import numbered_family
from ..._data.table import Table
from ..._data.words import title_of
from ..._numeric.arrays import Rows
from ..._numeric.encoding import sample_rows
from ..._numeric.work import Work
from .vocabulary import Vocabulary

# A column of texts up to this size, which takes about two seconds, is read whole and kept. A larger one is sampled.
MOST_CHARACTERS = 8_000_000
_LEAST_TEXT_COST = 40  # Even a short text costs as much as this many characters.
_FEWEST_TEXTS = 500
_SAMPLED_TEXTS = 2000
# More numbered columns than this are a vector or a picture, whose single numbers mean nothing.
_WIDEST_NUMBERED = 20
_NUMBERED = re.compile(r"(?P<stem>.*?)[\s_.-]*\d+|(?P<vector>.*)\[\d+\]", re.DOTALL)
_COMPONENT_STEM = re.compile(r"(?i)(.*[\W_])?(pca?|comp(onent)?|dim|emb(ed(ding)?)?|vec(tor)?|latent|umap|t-?sne)")
_BARE_STEM = re.compile(r"(?i)|px|pixel|bit")

_found: WeakKeyDictionary[Table, "DescriptiveColumns"] = WeakKeyDictionary()


def descriptive_columns(table: Table) -> "DescriptiveColumns":
    """Return the table's descriptive columns, which are found once and kept for as long as the table lives."""
    return _found.get(table) or _found.setdefault(table, DescriptiveColumns(table))


class DescriptiveColumns:
    """Columns are places in the table's frame. Each cache is one assignment of a pure result, so needs no lock."""

    def __init__(self, table: Table) -> None:
        # Not the table itself, which could then never be freed.
        self._frame, self._measures = table.frame, table.measures
        self._coordinates = table.coordinate_columns
        mapped = table.features if table.has_feature_columns else []
        self.features = {place for name in mapped if (place := table.lookup.find(name)) is not None}
        self._encoded = {table.lookup.find(name) for name in (table.choice.levels if mapped and table.choice else ())}
        media = {table.lookup.find(name): medium for name, medium in table.encoded_columns.items()}
        self.mapped_texts = [place for place in self._own_columns if media.get(place) == "text"]
        self.maps_pictures = "picture" in media.values()
        self.genes: Features | None = table.genes
        self._levels: dict[int, tuple[list[Any], Any]] = {}
        self._vocabularies: dict[int, Vocabulary] = {}

    @cached_property
    def measurements(self) -> list[int]:
        """Return numeric columns that mean something alone."""
        frame = self._frame
        # Dates count where the map was made from them.
        numeric = [
            place
            for place in self._own_columns
            if place not in self._encoded
            and frame.kinds[place] in (NUMERIC + TIMES if place in self.features else NUMERIC)
        ]
        if self.genes is not None and not self.genes.numbered:
            numeric = [place for place in numeric if self.genes.lookup.find(frame.names[place]) is None]
        parts = _vector_parts([frame.names[place] for place in numeric], beside_texts=bool(self.texts))
        whole = [place for place in numeric if frame.names[place] not in parts]
        ids = identifiers(frame, [place for place in whole if place not in self.features])
        return [place for place in whole if place not in ids]

    @cached_property
    def array_columns(self) -> Features | None:
        """Return the columns of a narrow array, which have only numbers for names."""
        narrow = (each for each in self._measures[:1] if each.numbered and len(each.names) <= _WIDEST_NUMBERED)
        return next(narrow, None) if self.genes is None else None

    @cached_property
    def categories(self) -> list[int]:
        """Return columns whose values repeat as levels do. Whole numbers count if they are few."""
        named = [place for place, cells in self._text_samples.items() if self._are_levels(place, cells)]
        named = [place for place in named if place not in self.mapped_texts]
        return sorted([*named, *filter(self._holds_labels, self.measurements)])

    @cached_property
    def texts(self) -> list[int]:
        """Return columns of sentences, or of short phrases that seldom repeat."""
        return [
            place
            for place, cells in self._text_samples.items()
            if place in self.mapped_texts or _mean_words(cells) >= (3 if self._are_levels(place, cells) else 1.5)
        ]

    @cached_property
    def pictures(self) -> list[int]:
        """Return columns of pictures, or of the names of their files."""
        return [place for place in self._own_columns if has_pictures(self._frame, place)]

    def numbers(self, places: Sequence[int]) -> Features:
        return measured_features(self._frame, places)

    def levels(self, place: int) -> tuple[list[Any], Any]:
        """Return a column's levels, and a matrix of all rows by levels. A gap is no level."""
        from scipy import sparse

        if place not in self._levels:
            values = self._frame.series(place)
            # Where the map took "Male" and "male " for one level, so does its explanation.
            codes = pd.factorize(values)[0] if place not in self._encoded else levels_of(values).codes
            known = codes >= 0
            levels = values[known].iloc[np.unique(codes[known], return_index=True)[1]]
            cells = np.ones(known.sum(), np.bool_), codes[known], np.append(0, np.cumsum(known))
            self._levels[place] = levels.tolist(), sparse.csr_array(cells, (len(codes), len(levels)))
        return self._levels[place]

    def text_length(self, place: int) -> int:
        return int(self._text_samples[place].str.len().mean())

    def most_texts(self, place: int) -> int:
        """Return how many of a column's texts may be read."""
        return max(_FEWEST_TEXTS, MOST_CHARACTERS // max(_LEAST_TEXT_COST, self.text_length(place)))

    def vocabulary(self, place: int, rows: Rows) -> Work[tuple[Vocabulary, Rows]]:
        """Return a vocabulary that covers these rows, and their places among its texts."""
        if len(self._frame.index) > self.most_texts(place):
            return (yield from Vocabulary.of(self._frame.series(place, rows))), np.arange(len(rows))
        if place not in self._vocabularies:
            self._vocabularies[place] = yield from Vocabulary.of(self._frame.series(place))
        return self._vocabularies[place], rows

    @cached_property
    def _own_columns(self) -> list[int]:
        """Return all columns but the coordinates and those that `to_frame()` added."""
        names = enumerate(self._frame.names)
        return [place for place, name in names if not is_map_column(name) and name not in self._coordinates]

    @cached_property
    def _text_samples(self) -> dict[int, pd.Series]:
        """Return a sample of each column of text or categories that is not empty."""
        samples = {}
        for place in self._own_columns:
            holds_words = self._frame.kinds[place] in (Kind.TEXT, Kind.CATEGORY) or place in self._encoded
            if holds_words and place not in self.pictures and len(cells := self._frame.series(place).dropna()):
                samples[place] = cells.iloc[sample_rows(len(cells), _SAMPLED_TEXTS)].astype(str)
        return samples

    def _are_levels(self, place: int, cells: pd.Series) -> bool:
        return self._frame.kinds[place] is Kind.CATEGORY or place in self._encoded or 2 * cells.nunique() <= len(cells)

    def _holds_labels(self, place: int) -> bool:
        values = self._frame.series(place)
        return Column(None, "", values, self._frame.kinds[place]).holds_labels and values.nunique() <= FEW_LABELS


def _mean_words(cells: pd.Series) -> float:
    return float(np.mean([word_count(cell[:1000]) for cell in cells]))


def _vector_parts(names: Sequence[Hashable], beside_texts: bool) -> set[Hashable]:
    """Return the names that spell out one vector: PC1 and PC2, or many such as 0, 1, … or pixel0, pixel1, …

    Beside texts, any long run of numbered names is taken for their vector.
    """
    families = defaultdict(list)
    for name in names:
        if match := _NUMBERED.fullmatch(title_of(name)):
            families["vector" if match["stem"] is None else match["stem"]].append(name)

    def is_vector(stem: str, family: list[Hashable]) -> bool:
        if _COMPONENT_STEM.fullmatch(stem):
            return len(family) > 1
        # Years are names that mean something, though they are numbers.
        is_run = len(family) > _WIDEST_NUMBERED and numbered_family(family) is not None
        return is_run and (beside_texts or bool(_BARE_STEM.fullmatch(stem)))

    return {name for stem, family in families.items() if is_vector(stem, family) for name in family}
