"""Columns of free text and of pictures, which an encoder turns into features."""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from ..._numeric.arrays import Doubles, Rows
from ..._numeric.encoding import sample_rows
from ..pictures import NO_PICTURE, Pictures, looks_like_picture, unwrapped
from ..words import joined, quoted
from .frame import Frame
from .kinds import WORDS, Kind
from .levels import FEW_LEVELS, MAX_LEVELS, is_gap, levels_up_to

Medium: TypeAlias = Literal["text", "picture"]

_SAMPLE = 200
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")
# Reading a header takes 0.1 ms, on the caller's thread. Among more pictures, a broken one shows when it is encoded.
_MOST_HEADERS = 10_000


@dataclass(frozen=True, eq=False)
class Content:
    """As a feature, a text or a picture is its place among the distinct `items`, and one that is lacking is a gap."""

    medium: Medium
    items: Sequence[str] | Pictures
    codes: Doubles
    faults: Mapping[str, Rows]  # the rows that have a gap, by its cause

    @staticmethod
    def of(cells: pd.Series, medium: Medium, folder: str) -> "Content":
        """Relative paths start from `folder`."""
        return _of_texts(cells) if medium == "text" else _of_pictures(cells, folder)

    def rows_of(self, items: Sequence[int]) -> Rows:
        return np.flatnonzero(np.isin(self.codes, items))


def _of_texts(cells: pd.Series) -> Content:
    codes, distinct = pd.factorize(np.array(as_texts(cells), object))
    is_text = np.array([not is_gap(text) for text in distinct], bool)
    places = np.where(is_text, np.cumsum(is_text) - 1, np.nan)[codes]
    empty = np.flatnonzero(np.isnan(places))
    return Content("text", distinct[is_text].tolist(), places, {"there is no text": empty} if len(empty) else {})


def as_texts(cells: pd.Series) -> list[str]:
    """Each cell without the space around it, and an empty text for a gap."""
    texts = (cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell) for cell in cells.tolist())
    # Half of a surrogate pair, as a careless cut leaves of an emoji, is refused by every tokenizer.
    return [
        text.encode(errors="replace").decode().strip() if is_there else ""
        for text, is_there in zip(texts, cells.notna().tolist(), strict=True)
    ]


def _of_pictures(cells: pd.Series, folder: str) -> Content:
    sources = [unwrapped(cell) for cell in cells.tolist()]
    every, codes = Pictures(sources, folder), np.full(len(cells), np.nan)
    firsts: dict[Hashable, int] = {}
    faults: dict[str, list[int]] = {}
    for row, source in enumerate(sources):
        if fault := every.fault(row, read_header=len(sources) <= _MOST_HEADERS):
            faults.setdefault(fault, []).append(row)
        else:
            codes[row] = firsts.setdefault(source if isinstance(source, str | bytes) else id(source), row)
    rows = np.array(list(firsts.values()), np.intp)
    codes = np.where(np.isnan(codes), np.nan, rows.searchsorted(codes))
    found = {fault: np.array(at) for fault, at in faults.items()}
    return Content("picture", Pictures((sources[row] for row in rows), folder), codes, found)


def named_rows(rows: Rows, name: Hashable) -> str:
    """As in "rows 3 and 17 of 'text'"."""
    return f"row{'s' * (len(rows) > 1)} {joined([str(row) for row in rows.tolist()])} of {quoted(name)}"


def medium_of(frame: Frame, place: int) -> Medium | None:
    """What an encoder would take this column for. Categories, ids, and text that holds numbers or dates are neither."""
    if has_pictures(frame, place):
        return "picture"
    if frame.kinds[place] not in WORDS or frame.typed(place).order is not None or frame.typed(place).doubt:
        return None
    if is_free_text(frame, place):
        return "text"
    if levels_up_to(frame.stored(place), min(MAX_LEVELS, len(frame.index) - 1)) is not None:
        return None
    return "text" if len(frame.names) == 1 or not _are_ids(_sampled_texts(frame, place)) else None


def has_pictures(frame: Frame, place: int) -> bool:
    """Judged by the cells alone, so the files that they name may not exist."""
    return frame.stored_kinds[place] in (*WORDS, Kind.OTHER) and are_pictures(_sample(frame, place).tolist())


def are_pictures(cells: Sequence[Any]) -> bool:
    present = [cell for cell in map(unwrapped, cells) if not (isinstance(cell, str | None) and is_gap(cell or ""))]
    return 2 * sum(map(looks_like_picture, present)) > len(present)


def lack_of_pictures(frame: Frame, place: int, folder: str) -> str | None:
    """Why none of a sample of a column's pictures can be had, if that is so."""
    cells = _sample(frame, place).tolist()
    pictures, cause = Pictures(cells, folder), None
    for row, cell in enumerate(cells):
        if (fault := pictures.fault(row)) is None:
            return None
        cause = cause or (None if fault == NO_PICTURE else f"For {quoted(unwrapped(cell))}, {fault}.")
    return cause


def is_free_text(frame: Frame, place: int) -> bool:
    """Whether a column holds phrases that seldom repeat, or many different sentences."""
    if frame.kinds[place] not in WORDS or not (texts := _sampled_texts(frame, place)):
        return False
    words, distinct = np.mean([word_count(text) for text in texts]), len(set(texts))
    return bool((words >= 2.5 and 2 * distinct > len(texts)) or (words >= 4 and distinct > FEW_LEVELS))


def words_per_row(frame: Frame, place: int) -> float:
    """The median over all rows, so zero for a column that is mostly empty."""
    texts = as_texts(frame.stored(place, sample_rows(len(frame.index), _SAMPLE)))
    return float(np.median([0 if is_gap(text) else word_count(text) for text in texts]))


def word_count(text: str) -> float:
    """Scripts that have no spaces say about a word in two characters."""
    return len(text.split()) + len(_UNSPACED.findall(text)) / 2


def _are_ids(texts: list[str]) -> bool:
    """Ids are single words of about one length, with digits."""
    lengths = np.array([len(text) for text in texts])
    are_coded = [" " not in text and any(map(str.isdigit, text)) for text in texts]
    return not texts or bool(np.mean(are_coded) > 0.5 and lengths.std() < 0.25 * lengths.mean())


def _sample(frame: Frame, place: int) -> pd.Series:
    cells = frame.stored(place, sample_rows(len(frame.index), 5 * _SAMPLE)).dropna()
    return cells.iloc[sample_rows(len(cells), _SAMPLE)]


def _sampled_texts(frame: Frame, place: int) -> list[str]:
    return [text[:2000] for text in as_texts(_sample(frame, place)) if not is_gap(text)]
