"""Make a text for each picture from what its table says of it: its categories, captions and file name."""

import os
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..._data.columns.frame import Frame
from ..._data.pictures import looks_like_picture
from ..._numeric.arrays import Rows
from ..._numeric.work import Work
from ..explain.vocabulary import Vocabulary
from .phrases import Phrases


def caption_phrases(frame: Frame, places: Sequence[int], label: int | None, rows: Rows, sampled: Rows) -> Work[Phrases]:
    """Folders are often named after the `label` that was held out, so its words are left out."""
    columns = [map(_words_in, frame.stored(place, rows[sampled]).tolist()) for place in places]
    vocabulary = yield from Vocabulary.of(pd.Series([". ".join(parts) for parts in zip(*columns, strict=True)]))
    levels = [] if label is None else frame.stored(label).dropna().unique().tolist()
    hidden = yield from Vocabulary.of(pd.Series([_spaced(str(level)) for level in levels], dtype=object))
    return (yield from Phrases.of(vocabulary, np.arange(len(sampled)), sampled, hidden.words.tolist()))


def _words_in(cell: object) -> str:
    cell = cell.get("path") if isinstance(cell, dict) else cell
    if not isinstance(cell, str | os.PathLike):
        return ""
    text = os.fsdecode(cell)
    # The ending of a file's name says nothing, and its numbers only count.
    return re.sub(r"\b\w*\d\w*", ".", _spaced(os.path.splitext(text)[0])) if looks_like_picture(text) else _spaced(text)


def _spaced(text: str) -> str:
    """Set apart the words of "golden_retriever" and "cat12"."""
    return re.sub(r"_|(?<=[^\W\d]{3})(?=\d+(?:$|[\W_]))", " ", text)
