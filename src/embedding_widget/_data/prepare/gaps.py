"""Missing and infinite values: which rows they keep off the map, and what fills the rest."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from ..._numeric.arrays import Doubles, Rows
from ..._numeric.encoding import canonical_csr
from ..._numeric.matrix import MIN_ROWS
from ..._numeric.precomputed import is_sparse
from ..._numeric.work import Progress, Work
from ...errors import UserError
from ..features import ALL, Features
from ..words import counted, joined, quoted
from .step import Step

GAP = -1  # the code of a category's gap
# A column with a larger share of filled values shapes the map by them, so the user should know.
_NOTICED_SHARE = 0.1


class Gaps(NamedTuple):
    by_row: Rows
    by_column: Rows | None  # None if there is no gap
    lowest: float  # of the values that are there

    def worst_columns(self, features: Features, least: float = 0) -> str:
        counts = np.zeros(0, np.intp) if self.by_column is None else self.by_column
        worst_first = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > least)]
        noun = "column " if features.numbered else ""
        return joined([f"{noun}{quoted(features.names[place])} ({counts[place]:,})" for place in worst_first])


def find_gaps(features: Features) -> Gaps:
    """One pass over the values. NaN and infinity count alike."""
    width, by_row, by_column, lowest = len(features.names), np.zeros(features.n_rows, np.intp), None, np.inf
    for rows in [ALL] if features.is_sparse else features.blocks():
        block = features.read(rows, None)
        values = block.data if features.is_sparse else block
        low = float(values.min()) if values.size else 0.0
        if values.size and values.dtype.kind == "f" and not np.isfinite([low, values.max()]).all():
            if features.is_sparse:
                entries = canonical_csr(block).tocoo()
                where = tuple(each[~np.isfinite(entries.data)] for each in (entries.row, entries.col))
            else:
                where = np.nonzero(~np.isfinite(block))
            by_row[rows] = np.bincount(where[0], minlength=block.shape[0])
            by_column = np.bincount(where[1], minlength=width) + (0 if by_column is None else by_column)
            low = float(values[np.isfinite(values)].min(initial=np.inf))
        lowest = min(lowest, low)
    return Gaps(by_row, by_column, lowest)


def usable_rows(features: Features, gaps: Gaps, missing: str) -> tuple[Rows, list[str]]:
    """The rows that `missing` puts on the map, and what the user should know of the others."""
    n_rows, incomplete = features.n_rows, gaps.by_row > 0
    if gaps.by_column is None:
        return np.arange(n_rows), []
    found = (
        f"Values are missing or infinite in {incomplete.sum():,} of {n_rows:,} rows, in {gaps.worst_columns(features)}"
    )
    if missing == "raise":
        raise UserError(f'{found}. Fill them, or pass missing="drop" or missing="impute".')
    if missing == "drop":
        if 2 * incomplete.sum() > n_rows or n_rows - incomplete.sum() < MIN_ROWS:
            raise UserError(
                f'{found}. Dropping them would leave too few rows: pass missing="impute", '
                "or leave those columns out with features=."
            )
        notice = (
            f"Dropped {incomplete.sum():,} of {n_rows:,} rows from the map for missing or infinite values in "
            f'{gaps.worst_columns(features)}; pass missing="impute" to keep them.'
        )
        return np.flatnonzero(~incomplete), [notice]
    empty = gaps.by_row == len(features.names)
    notices = [f"Left {counted(empty.sum(), 'empty row')} off the map."] if empty.any() else []
    return np.flatnonzero(~empty), notices


def filling_notices(features: Features, gaps: Gaps, categories: Collection[int]) -> list[str]:
    """`gaps` are those of the rows on the map. A category's gap is a level, so nothing is made up for it."""
    if gaps.by_column is None:
        return []
    counts, least = gaps.by_column.copy(), _NOTICED_SHARE * features.n_rows
    counts[list(categories)] = 0
    if not (counts > least).any():
        return []
    where = gaps._replace(by_column=counts).worst_columns(features, least)
    return [f'Many gaps were filled with the median, in {where}; missing="drop" leaves such rows off the map.']


class FillGaps(Step):
    """A number's gap becomes the median of its column, and a category's becomes `GAP`."""

    def __init__(self, rows: Features, categories: Collection[int]) -> None:
        self._rows = rows
        # A median is found when it is first needed, since most columns never have a gap.
        self._fills: dict[int, float] = dict.fromkeys(categories, GAP)

    @staticmethod
    def fit(rows: Features, categories: Collection[int], with_gaps: Rows) -> Work["FillGaps"]:
        step = FillGaps(rows, categories)
        for start in range(0, len(with_gaps), 64):
            yield Progress("Filling gaps", start / len(with_gaps))
            step._fills_for(with_gaps[start : start + 64])
        return step

    def transform(self, block: Any) -> Any:
        values = block.data if is_sparse(block) else block
        if values.dtype.kind != "f" or np.isfinite(values).all():
            return block
        if is_sparse(block):
            block = canonical_csr(block)
            gaps = ~np.isfinite(block.data)
            block.data[gaps] = self._fills_for(block.indices[gaps])
            return block
        block, gaps = block.astype(np.float64), ~np.isfinite(block)
        block[gaps] = self._fills_for(np.nonzero(gaps)[1])
        return block

    def _fills_for(self, columns: Rows) -> Doubles:
        distinct, places = np.unique(columns, return_inverse=True)
        if unknown := [column for column in distinct.tolist() if column not in self._fills]:
            self._fills.update(zip(unknown, self._rows.subset(unknown).medians().tolist(), strict=True))
        return np.array([self._fills[column] for column in distinct.tolist()])[places]
