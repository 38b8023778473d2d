"""Finding rows by the words in their label and their text."""

import re

import numpy as np
import pandas as pd

from .._numeric.arrays import Mask, Rows
from .columns.frame import Frame
from .columns.kinds import WORDS

_TERM = re.compile(r'["“”„]([^"“”„]*)["“”„]|([^\s"“”„]+)')
_PUNCTUATION = ",.;:!?¡¿…，。！？、"
_APOSTROPHES = str.maketrans("’‘ʼ`´", "'" * 5)
# Only letters of scripts that part their words with spaces can make a word longer.
_LETTER = r"[^\W\d_\u0e00-\U0010ffff]"
_LETTER_OR_DIGIT = r"[^\W_\u0e00-\U0010ffff]"


def search(frame: Frame, text: str) -> Rows:
    """Rows that hold every word and every quoted phrase, each in any column and any case.

    A word may be the start of a longer one, and a phrase may not. A label that is a number must equal the word.
    """
    typed = ((phrase.strip(), word.strip(_PUNCTUATION)) for phrase, word in _TERM.findall(_plain(text)))
    terms = [
        (phrase or word, _pattern(phrase or word, is_phrase=bool(phrase))) for phrase, word in typed if phrase or word
    ]
    if not terms:
        return np.empty(0, np.intp)
    found = np.zeros((len(terms), len(frame.index)), bool)
    labels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    for values in labels + [frame.stored(place) for place, kind in enumerate(frame.stored_kinds) if kind in WORDS]:
        if values.dtype.kind in "iu":
            found |= np.array([_equals(values, term) for term, _ in terms])
            continue
        codes, distinct = pd.factorize(values.astype(str).where(pd.notna(values)))
        texts = [_plain(each) for each in distinct]
        for hits, (term, pattern) in zip(found, terms, strict=True):
            first = term.split()[0]
            hits |= np.array([*(first in each and bool(pattern.search(each)) for each in texts), False])[codes]
    return np.flatnonzero(found.all(axis=0))


def _plain(text: str) -> str:
    return text.casefold().translate(_APOSTROPHES)


def _pattern(term: str, *, is_phrase: bool) -> re.Pattern[str]:
    joins = _LETTER_OR_DIGIT if is_phrase else _LETTER
    start = f"(?<!{joins})" if re.match(joins, term[0]) else ""
    end = f"(?!{joins})" if is_phrase and re.match(joins, term[-1]) else ""
    return re.compile(start + r"\s+".join(map(re.escape, term.split())) + end)


def _equals(numbers: pd.Index, word: str) -> Mask:
    is_number = word.removeprefix("-").isdecimal() and len(word) <= 20
    return np.asarray(numbers.isin([int(word)] if is_number else []))
