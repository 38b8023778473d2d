"""Record which words, and which pairs of words, each text holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..._numeric.arrays import Mask, Rows
from ..._numeric.encoding import row_blocks
from ..._numeric.work import Progress, Work

_CHARACTERS_PER_PIECE = 100_000  # This takes some tens of milliseconds.
# scikit-learn's stop list has these, though they can be what a text is about.
_TOPICS = """amount back bill bottom call computer cry describe detail empty fill fire front full interest mill move
    name part serious side sincere system thick thin top"""
# And it lacks these, and what is left of "didn't" or "I've".
_FILLERS = """aren couldn did didn does doesn doing don got hadn hasn haven hello hi im isn just like ll need
    shouldn thank thanks ve want wasn weren won wouldn"""
# These stop words can finish a phrase, as in "top up".
_PARTICLES = ("up", "down", "out", "off")


@cache
def _stop_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset(ENGLISH_STOP_WORDS.difference(_TOPICS.split()).union(_FILLERS.split()))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Text i is the words `tokens[bounds[i]:bounds[i + 1]]`."""

    words: NDArray[np.object_]  # They are in lower case and in alphabetical order.
    tokens: Rows
    bounds: Rows

    @staticmethod
    def of(texts: pd.Series) -> Work["Vocabulary"]:
        from sklearn.feature_extraction.text import CountVectorizer

        split = CountVectorizer().build_analyzer()
        cells = [cell if isinstance(cell, str) else "" for cell in texts.tolist()]
        numbers: dict[str, int] = {}
        tokens, lengths = [np.empty(0, np.intp)], [0]
        for piece in row_blocks(len(cells), sum(map(len, cells)) // max(1, len(cells)), _CHARACTERS_PER_PIECE):
            yield Progress("Reading texts", piece.start / len(cells))
            lists = [split(cell) for cell in cells[piece]]
            lengths += map(len, lists)
            tokens.append(np.array([numbers.setdefault(word, len(numbers)) for word in chain(*lists)], np.intp))
        words = np.array(list(numbers), object)
        order = np.argsort(words)
        return Vocabulary(words[order], np.argsort(order)[np.concatenate(tokens)], np.cumsum(lengths))

    @cached_property
    def word_matrix(self) -> Any:
        """Return a matrix of texts by words, with 1 where a text holds a word that is not a stop word."""
        is_content = self._is_content_word[self.tokens]
        return self._matrix(is_content, self.tokens[is_content], len(self.words))

    @cached_property
    def phrases(self) -> tuple[Rows, Any]:
        """Return the pairs of words that follow one another somewhere, and a matrix of texts by pairs."""
        first, second = self.tokens[:-1], self.tokens[1:]
        can_end = self._is_content_word | self._among(_PARTICLES)
        starts = (
            self._is_content_word[first] & can_end[second] & (first != second) & (np.diff(self._text_of_token) == 0)
        )
        keys, columns = np.unique((first * len(self.words) + second)[starts], return_inverse=True)
        return np.column_stack(np.divmod(keys, len(self.words))), self._matrix(starts, columns, len(keys))

    @cached_property
    def _is_content_word(self) -> Mask:
        return ~self._among(list(_stop_words()))

    @cached_property
    def _text_of_token(self) -> Rows:
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def _among(self, words: Sequence[str]) -> Mask:
        return np.asarray(pd.Index(self.words).isin(words))

    def _matrix(self, tokens: Mask, columns: Rows, width: int) -> Any:
        from scipy import sparse

        texts = self._text_of_token[np.flatnonzero(tokens)]
        counts = sparse.csr_array((np.ones(len(texts), np.float32), (texts, columns)), (len(self.bounds) - 1, width))
        return counts.sign()
