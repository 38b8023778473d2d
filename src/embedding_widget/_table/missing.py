"""From features with gaps to the finite matrix that is mapped."""

from typing import Any, NamedTuple

import numpy as np

from .._numeric.arrays import Doubles, Mask, Rows
from .._numeric.encoding import canonical_csr
from .._numeric.matrix import MIN_ROWS, Matrix
from .._numeric.precomputed import is_sparse
from .dataframes import ALL
from .features import Features
from .words import counted, joined, listed, quoted

POLICIES = ("drop", "impute", "raise")


class Gaps(NamedTuple):
    features: Features  # less the empty columns
    usable: Rows
    medians: Doubles | None  # to fill the gaps in those rows, if there are any
    notices: list[str]


def find_gaps(features: Features, missing: str, blank: Mask | None = None, *, may_be_empty: bool = False) -> Gaps:
    """Ignore empty columns and `blank` rows, then drop, fill or refuse the remaining gaps, NaN and infinity alike."""
    n_rows = features.n_rows
    by_row, by_column = count_gaps(features)
    notices = []

    empty = by_column == n_rows
    if empty.all() and not may_be_empty:
        values = f"every value of {listed(features.names)}" if features.names else "every value"
        raise ValueError(f"There is nothing to map: {values} is missing or infinite.")
    if empty.any():
        names = [features.names[place] for place in np.flatnonzero(empty).tolist()]
        notices.append(f"Ignored {counted(len(names), 'empty column')}: {listed(names)}.")
        features, by_row, by_column = features.subset(np.flatnonzero(~empty)), by_row - len(names), by_column[~empty]

    usable, medians = np.arange(n_rows), None
    if blank is not None:
        notices.append(f"Left {counted(blank.sum(), 'empty row')} off the map.")
        usable, by_row, by_column = usable[~blank], by_row * ~blank, by_column - blank.sum()
    if incomplete := int(np.count_nonzero(by_row)):
        where = worst_columns(features, by_column)
        found = f"Values are missing or infinite in {incomplete:,} of {n_rows:,} rows, in {where}"
        if missing == "raise":
            raise ValueError(f'{found}. Fill them, or pass missing="drop" or missing="impute".')
        if missing == "impute":
            medians = medians_of(features, by_column)
            notices.append(
                f"Filled {counted(by_column.sum(), 'missing or infinite value')} in {counted(incomplete, 'row')} "
                f"with the column's median, in {where}."
            )
        elif 2 * incomplete > n_rows or n_rows - incomplete < MIN_ROWS:
            raise ValueError(
                f'{found}. Dropping them would leave too few rows: pass missing="impute", '
                "or leave those columns out with features=."
            )
        else:
            usable = usable[by_row[usable] == 0]
            notices.append(
                f"Dropped {incomplete:,} of {n_rows:,} rows from the map for missing or infinite values in {where}; "
                'pass missing="impute" to keep them.'
            )
    return Gaps(features, usable, medians, notices)


def count_gaps(features: Features) -> tuple[Rows, Rows]:
    by_row, by_column = np.zeros(features.n_rows, np.intp), np.zeros(len(features.names), np.intp)
    if features.is_sparse:
        whole = features.read(ALL, None)
        if not np.isfinite(whole.data).all():
            entries = canonical_csr(whole).tocoo()
            gaps = ~np.isfinite(entries.data)
            np.add.at(by_row, entries.row[gaps], 1)
            np.add.at(by_column, entries.col[gaps], 1)
        return by_row, by_column
    for block in features.blocks():
        finite = np.isfinite(features.read(block, None))
        if not finite.all():
            by_row[block] = (~finite).sum(axis=1)
            by_column += (~finite).sum(axis=0)
    return by_row, by_column


def worst_columns(features: Features, gaps: Rows) -> str:
    worst_first = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]
    noun = "column " if features.numbered else ""
    return joined([f"{noun}{quoted(features.names[place])} ({gaps[place]:,})" for place in worst_first])


def medians_of(features: Features, gaps: Rows) -> Doubles:
    medians = np.zeros(len(gaps))
    for places, block in features.column_blocks(ALL, np.flatnonzero(gaps)):
        for place, values in zip(places, block.toarray().T if features.is_sparse else block.T, strict=True):
            medians[place] = np.median(values[np.isfinite(values)].astype(np.float64))
    return medians


def filled(block: Any, medians: Doubles | None) -> Any:
    """Dense or sparse rows, with each column's gaps filled from `medians` if given."""
    if medians is None:
        return block
    if not is_sparse(block):
        return np.where(np.isfinite(block), block, medians)
    rows = canonical_csr(block)
    rows.data = np.where(np.isfinite(rows.data), rows.data, medians[rows.indices])
    return rows


def matrix_of(features: Features, usable: Rows, medians: Doubles | None = None) -> Matrix:
    every_row = len(usable) == features.n_rows
    if features.is_sparse:
        return Matrix.from_array(filled(features.read(ALL if every_row else usable, None), medians))

    def read(start: int, stop: int) -> Any:
        return filled(features.read(slice(start, stop) if every_row else usable[start:stop], None), medians)

    return Matrix.from_rows((len(usable), len(features.names)), read)
