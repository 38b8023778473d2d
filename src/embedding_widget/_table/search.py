"""Finding rows by the words in their label and their text."""

import re

import numpy as np
import pandas as pd

from .._numeric.arrays import Mask, Rows
from .columns import WORDS
from .dataframes import Frame

_TERM = re.compile(r'["“”„]([^"“”„]*)["“”„]|([^\s"“”„]+)')


def search(frame: Frame, text: str) -> Rows:
    """Rows that hold every word and every quoted phrase, each in any column and any case.

    A word may be part of a longer one, and a phrase may not. A label that is a number must equal the word.
    """
    terms = [(phrase.strip(), word) for phrase, word in _TERM.findall(text.casefold()) if phrase.strip() or word]
    if not terms:
        return np.empty(0, np.intp)
    found = np.zeros((len(terms), len(frame.index)), bool)
    labels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    for values in labels + [frame.series(place) for place, kind in enumerate(frame.kinds) if kind in WORDS]:
        if values.dtype.kind in "iu":
            found |= np.array([_equals(values, phrase or word) for phrase, word in terms])
            continue
        codes, distinct = pd.factorize(values.astype(str).where(pd.notna(values)))
        texts = [each.casefold() for each in distinct]
        for hits, (phrase, word) in zip(found, terms, strict=True):
            matches = _with_phrase(texts, phrase) if phrase else [word in each for each in texts]
            hits |= np.array([*matches, False])[codes]
    return np.flatnonzero(found.all(axis=0))


def _equals(numbers: pd.Index, word: str) -> Mask:
    is_number = word.removeprefix("-").isdecimal() and len(word) <= 20
    return np.asarray(numbers.isin([int(word)] if is_number else []))


def _with_phrase(texts: list[str], phrase: str) -> list[bool]:
    words = phrase.split()
    # Only letters of scripts that part their words with spaces can make a word longer.
    start, end = (r"\b" if re.match(r"[^\W\u0e00-\U0010ffff]", letter) else "" for letter in (phrase[0], phrase[-1]))
    pattern = re.compile(start + r"\s+".join(map(re.escape, words)) + end)
    return [words[0] in each and bool(pattern.search(each)) for each in texts]
