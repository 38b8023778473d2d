"""Record which words each text holds."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._numeric.arrays import Mask, Rows
from ..._numeric.work import Work
from .common_words import common_words
from .tokens import BREAK, is_unspaced, split_texts


@dataclass(frozen=True, eq=False)
class Vocabulary:
    texts: list[str]
    words: NDArray[np.object_]  # They are in lower case and in alphabetical order, so `BREAK` is the first.
    tokens: Rows  # These are the words of all texts, one after another.
    text_of_token: Rows

    @staticmethod
    def of(texts: pd.Series) -> Work["Vocabulary"]:
        cells = [cell if isinstance(cell, str) else "" for cell in texts.tolist()]
        found, tokens, owners = yield from split_texts(cells)
        words = np.array(found, object)
        order = np.argsort(words)
        return Vocabulary(cells, words[order], np.argsort(order)[tokens], owners)

    @cached_property
    def word_matrix(self) -> Any:
        """Return a matrix of texts by words, with 1 where a text holds a word that can be a topic."""
        places = np.flatnonzero(self.is_topic[self.tokens])
        return self.matrix(places, self.tokens[places], len(self.words))

    @cached_property
    def is_topic(self) -> Mask:
        """Return for each word whether it is more than a common word or a single letter."""
        counts = dict(zip(self.words, np.bincount(self.tokens, minlength=len(self.words)).tolist(), strict=True))
        del counts[BREAK]
        common = common_words(counts)
        return np.array([word not in common and (len(word) > 1 or is_unspaced(word)) for word in self.words])

    def among(self, words: Collection[str]) -> Mask:
        return np.asarray(pd.Index(self.words).isin(words))

    def matrix(self, places: Rows, columns: Rows, width: int) -> Any:
        """Return a matrix with a row for each text, and 1 in the column given for each of these places in `tokens`."""
        from scipy import sparse

        cells = np.ones(len(places), np.float32), (self.text_of_token[places], columns)
        return sparse.csr_array(cells, (len(self.texts), width)).sign()
