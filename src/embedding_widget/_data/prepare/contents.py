"""Texts and pictures as vectors, beside whatever other features there are."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._numeric.arrays import Doubles, Floats, Rows
from ..._numeric.encoding import sample_rows
from ..._numeric.work import Work
from ...errors import UserError
from ..columns.content import Content, named_rows, word_count
from ..encoders.encoder import Encoded, Encoder, encode_all, unequal_widths
from ..features import Features
from ..words import quoted
from .gaps import GAP
from .scaling import UnitLength
from .step import Step

# Beside other columns a text or a picture counts as much as all of them, and at least as much as this many numbers.
# With less, a rating would cut the map into one island for each of its values.
_LEAST_VARIANCE = 4.0
_FITTED_ROWS = 5_000
_NARROWEST_DIRECTION = 8  # In fewer numbers than this, the length of a vector is half the story.


@dataclass(frozen=True)
class EncodedColumn:
    """Turns a column's codes into its vectors."""

    name: Hashable
    encoder: Encoder
    encoded: Encoded
    to_unit_length: bool
    mean: Doubles
    variance: float = 1.0
    # A gap is the mean. If the data has gaps, one more column keeps them as far from each row as an unrelated row is.
    marks_gaps: bool = False

    @staticmethod
    def fit(
        name: Hashable, encoder: Encoder, content: Content, codes: Doubles, *, as_is: bool
    ) -> Work["EncodedColumn"]:
        encoded = yield from encode_all(encoder, content)
        width = encoded.vectors.shape[1]
        to_unit_length = encoder.gives_directions and not as_is and width >= _NARROWEST_DIRECTION
        column = EncodedColumn(name, encoder, encoded, to_unit_length, np.zeros(width))
        present = codes[~column.are_gaps(codes)].astype(np.intp)
        if len(present) == 0:
            cause = next(iter(encoded.faults.values()), f"there is no {content.medium}")
            raise UserError(f"There is nothing to map in {quoted(name)}: in every row, {cause}.")
        sample = column.vectors(present[sample_rows(len(present), _FITTED_ROWS)])
        variance = float(sample.var(axis=0).sum()) if np.ptp(sample, axis=0).any() else 1.0
        return replace(column, mean=sample.mean(axis=0), variance=variance, marks_gaps=len(present) < len(codes))

    @property
    def width(self) -> int:
        return len(self.mean) + self.marks_gaps

    def are_gaps(self, codes: Doubles) -> Any:
        return np.isnan(codes) | np.isin(codes, [GAP, *self.encoded.faults])

    def vectors(self, items: Rows | slice) -> Doubles:
        vectors: Floats = self.encoded.vectors[items]
        return np.asarray(UnitLength().transform(vectors) if self.to_unit_length else vectors, np.float64)

    def transform(self, codes: Doubles) -> Doubles:
        gaps, columns = self.are_gaps(codes), np.zeros((len(codes), self.width))
        columns[gaps, : len(self.mean)], columns[gaps, len(self.mean) :] = self.mean, np.sqrt(self.variance)
        if not gaps.all():
            columns[~gaps, : len(self.mean)] = self.vectors(codes[~gaps].astype(np.intp))
        return columns

    def for_items(self, content: Content) -> Work["EncodedColumn"]:
        """The same for the codes of other texts or pictures."""
        encoded = yield from encode_all(self.encoder, content)
        for item, fault in encoded.faults.items():
            raise UserError(f"In new {named_rows(content.rows_of([item]), self.name)}, {fault}.")
        if len(content.items) and encoded.vectors.shape[1] != len(self.mean):
            raise unequal_widths(len(self.mean), encoded.vectors.shape[1])
        return replace(self, encoded=encoded)

    def notices(self, content: Content) -> list[str]:
        notices, faults, most = [], self.encoded.faults, self.encoder.most_words
        for fault in dict.fromkeys(faults.values()):
            rows = content.rows_of([item for item in faults if faults[item] == fault])
            notices.append(f"In {named_rows(rows, self.name)}, {fault}. Such rows share a spot on the map.")
        if most is not None and isinstance(texts := content.items, Sequence):
            cut = [item for item, text in enumerate(texts) if len(text) > most and word_count(text) > most]
            if cut:
                rows = content.rows_of(cut)
                notices.append(f"In {named_rows(rows, self.name)}, only about the first {most:,} words are read.")
        return notices


@dataclass
class Contents(Step):
    """Gives the other features as their own steps leave them, and then the vectors of each text or picture."""

    others: Rows  # their places among the features
    steps: Sequence[Step]
    columns: dict[int, EncodedColumn]  # by place
    factors: dict[int, float]

    @staticmethod
    def fit(
        rows: Features,
        contents: Mapping[Hashable, Content],
        encoders: Mapping[Hashable, Encoder],
        fit_others: Callable[[Features], Work[tuple[list[Step], Features]]],
        *,
        as_is: bool,
    ) -> Work["Contents"]:
        others = np.array([place for place, name in enumerate(rows.names) if name not in contents], np.intp)
        columns, steps, width, variance = {}, list[Step](), 0, 0.0
        for place, name in enumerate(rows.names):
            if name in contents:
                codes = rows.column(place)
                columns[place] = yield from EncodedColumn.fit(name, encoders[name], contents[name], codes, as_is=as_is)
        if len(others):
            steps, prepared = yield from fit_others(rows.subset(others))
            sample = prepared.dense_rows(sample_rows(rows.n_rows, _FITTED_ROWS))
            width, variance = sample.shape[1], float(sample.var(axis=0).sum())
        each = max(variance / len(columns), _LEAST_VARIANCE)
        factors = {
            at: np.sqrt(each / column.variance) if len(rows.names) > 1 else 1.0 for at, column in columns.items()
        }
        step = Contents(others, steps, columns, factors)
        step.width = width + sum(column.width for column in columns.values())
        step.notices = [notice for each_step in steps for notice in each_step.notices]
        step.notices += [notice for column in columns.values() for notice in column.notices(contents[column.name])]
        return step

    def for_items(self, contents: Mapping[Hashable, Content]) -> Work["Contents"]:
        """The step for new rows, whose codes stand for these texts and pictures."""
        columns = {}
        for place, column in self.columns.items():
            columns[place] = yield from column.for_items(contents[column.name])
        return replace(self, columns=columns)

    def transform(self, block: Any) -> Doubles:
        others = block[:, self.others]
        for step in self.steps:
            others = step.transform(others)
        vectors = (self.factors[place] * column.transform(block[:, place]) for place, column in self.columns.items())
        return np.hstack([others, *vectors])

    def input_shares(self, shares: Doubles) -> Doubles:
        of_inputs = np.zeros(len(self.others) + len(self.columns))
        for place, column in reversed(self.columns.items()):
            shares, of_inputs[place] = shares[: -column.width], shares[-column.width :].sum()
        for step in reversed(self.steps):
            shares = step.input_shares(shares)
        of_inputs[self.others] = shares
        return of_inputs
