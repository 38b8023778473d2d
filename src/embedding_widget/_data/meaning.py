"""Finding the texts that are about the same as one that was typed."""

import numpy as np
import pandas as pd

from .._numeric.arrays import Doubles, Rows
from .._numeric.encoding import row_blocks
from .._numeric.work import Progress, Work
from .columns.content import Content
from .prepare.contents import EncodedColumn

# The best matches are judged by this one among them, so that a copy of the typed text does not shut out the rest.
_ANCHOR = 5
# A match lies at least this far along the way from a usual text to that one.
_CUT = 0.65
# Even nonsense has its nearest texts, but hardly one with less than this share of the usual squared distance.
_FARTHEST = 0.8


def nearest_texts(column: EncodedColumn, codes: Doubles, text: str) -> Work[Rows]:
    """Places among `codes`, nearest first. The cut-off follows how near the best matches are, beside a usual text."""
    typed = Content.of(pd.Series([text]), "text", "")
    if not len(typed.items):
        return np.empty(0, np.intp)
    query = (yield from column.for_items(typed)).vectors(slice(None))[0]
    squares = np.empty(len(column.encoded.vectors))
    for items in row_blocks(len(squares), len(query), 2**22):
        yield Progress("Searching", items.start / len(squares))
        squares[items] = ((column.vectors(items) - query) ** 2).sum(axis=1)
    ordered = np.sort(squares)
    usual, best = np.median(ordered), ordered[min(_ANCHOR - 1, len(ordered) // 20)]
    rows = np.flatnonzero(~column.are_gaps(codes))
    of_rows = squares[codes[rows].astype(np.intp)]
    found = np.flatnonzero(of_rows <= min(usual - _CUT * (usual - best), _FARTHEST * usual))
    return rows[found[np.argsort(of_rows[found], kind="stable")]]
