"""Which batch each row is of, by the user's columns; and columns that look like batches and split the map."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._numeric.arrays import Rows
from ..._numeric.encoding import sample_rows
from ...errors import UserError
from ..words import listed, quoted, title_of
from .frame import Frame
from .kinds import Kind, are_whole
from .levels import coded, levels_of, levels_up_to

MAX_BATCHES = 1_000
_BATCH_NAME = re.compile(
    r"(?i)(.*[\W_])?(batch|sample|donor|patient|individual|chemistry|lane|run|plate|replicate|dataset|study|library"
    r"|orig.ident|tech|technology|assay)([\W_]?(id|name|no|nr|number))?"
)
# Rows with no batch are a batch of their own from this many on, and else join that of the rows that they resemble.
_FEWEST_UNKNOWN = 30
_JUDGED_ROWS, _NEIGHBORS = 2_000, 10
# A column splits the map if rows have this much more of their neighbours in their own batch than chance gives.
_SPLIT = 0.5


@dataclass(frozen=True, eq=False)
class Batches:
    """With several columns, each combination of their values is a batch."""

    names: Sequence[Hashable]
    levels: Sequence[list[str]]  # of each column
    combinations: pd.MultiIndex  # of the places among those levels
    codes: Rows  # each row's place in `combinations`, or -1 if it has no value in any column

    @staticmethod
    def of(frame: Frame, places: Sequence[int]) -> "Batches":
        for place in places:
            if reason := batch_obstacle(frame, place):
                raise UserError(f"Column {quoted(frame.names[place])} cannot be a batch: {reason}.")
        names, columns = [frame.names[at] for at in places], [levels_of(frame.stored(at)) for at in places]
        known = np.any([each.codes >= 0 for each in columns], axis=0)
        codes = np.full(len(known), -1)
        codes[known], combinations = pd.MultiIndex.from_arrays([each.codes[known] for each in columns]).factorize(
            sort=True
        )
        if len(combinations) > min(MAX_BATCHES, len(codes) // 3):
            raise UserError(f"{listed(names)} together make {len(combinations):,} batches, too many for these rows.")
        return Batches(names, [each.names for each in columns], combinations, codes)

    def codes_of(self, rows: Frame | None, n_rows: int) -> Rows:
        """For new rows. Those of another batch, or of none, are numbered on from `len(combinations)`."""
        places = [rows.lookup.find(name) for name in self.names] if rows else [None]
        if rows is None or None in places:
            return np.full(n_rows, len(self.combinations))
        cells = [rows.stored(place) for place in places if place is not None]
        own = [np.nan_to_num(coded(*pair), nan=-1).astype(np.intp) for pair in zip(cells, self.levels, strict=True)]
        codes = self.combinations.get_indexer(pd.MultiIndex.from_arrays(own))
        new = pd.MultiIndex.from_arrays([levels_of(each).codes for each in cells]).factorize()[0]
        numbered: Rows = np.where(codes >= 0, codes, len(self.combinations) + new)
        return numbered


def batch_obstacle(frame: Frame, place: int) -> str | None:
    kind = frame.stored_kind(place)
    if kind in (Kind.VECTOR, Kind.OTHER):
        return "its values are not labels"
    if kind is Kind.FLOAT and not are_whole(frame.typed(place).numbers()[frame.series(place).notna()]):
        return "it holds measurements, and a batch is a label that many rows share"
    levels = levels_up_to(frame.stored(place), min(MAX_BATCHES, len(frame.index) // 3))
    if levels is None:
        return (
            f"it has over {min(MAX_BATCHES, len(frame.index) // 3):,} values, and a batch is one that many rows share"
        )
    return "it has a single value" if len(levels.names) + (levels.codes < 0).any() < 2 else None


def with_unknown_batches(values: Any, codes: Rows, count: int) -> Rows:
    """Give a batch to each row that has none. They may come from any, so each goes by the nearest row that has one."""
    if not len(unknown := np.flatnonzero(codes < 0)) or len(unknown) == len(codes):
        return np.maximum(codes, 0)
    known = np.flatnonzero(codes >= 0)
    known = known[sample_rows(len(known), 5_000)]
    likely = codes[known][_nearest(values, unknown, known, 1)[:, 0]]
    is_many = np.bincount(likely, minlength=count) >= _FEWEST_UNKNOWN
    filled = codes.copy()
    filled[unknown] = np.where(is_many[likely], count + np.cumsum(is_many)[likely] - 1, likely)
    return filled


def likely_batches(frame: Frame, others_than: Sequence[Hashable]) -> dict[Hashable, tuple[list[str], Rows]]:
    """The columns whose names and values are those of batches, with their `batch_levels`."""
    found = {}
    for place, name in enumerate(frame.names):
        if name not in others_than and _BATCH_NAME.fullmatch(title_of(name)) and not batch_obstacle(frame, place):
            found[name] = batch_levels(frame.stored(place))
    return found


def batch_levels(cells: pd.Series) -> tuple[list[str], Rows]:
    """The levels as they are written, and each row's place among them, or -1."""
    codes, levels = pd.factorize(cells)
    return [str(level) for level in levels], codes


def split_notices(frame: Frame, rows: Rows, values: Any, corrected: Sequence[Hashable]) -> list[str]:
    """`values` are the prepared `rows`. A difference may be the very experiment, so it is only pointed out."""
    if not (columns := likely_batches(frame, corrected)) or len(rows) <= 3 * _NEIGHBORS:
        return []
    sample = sample_rows(len(rows), _JUDGED_ROWS)
    nearest, splitting = _nearest(values, sample, sample, _NEIGHBORS + 1)[:, 1:], []
    for name, (_, every) in columns.items():
        codes = every[rows[sample]] + 1
        chance = float(np.sum((np.bincount(codes) / len(codes)) ** 2))
        if np.mean(codes[nearest] == codes[:, None]) - chance > _SPLIT * (1 - chance):
            splitting.append(name)
    if not splitting:
        return []
    wanted = [*corrected, splitting[0]] if corrected else splitting[0]
    return [
        f"The map is split by {listed(splitting)}: most rows lie among others of the same value. If that is not what "
        f"you study, take it out with batch={wanted!r}, or click the size of the data under the map."
    ]


def _nearest(values: Any, rows: Rows, among: Rows, count: int) -> Rows:
    from sklearn.neighbors import NearestNeighbors

    search = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(values[among].astype(np.float64))
    nearest: Rows = search.kneighbors(values[rows].astype(np.float64), return_distance=False)
    return nearest
