"""Describe clusters of texts by phrases that many of their writers used, such as "card is about to expire"."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..._numeric.arrays import Doubles, Mask, Rows
from ..._numeric.work import Progress, Work
from ..explain.common_words import ENDINGS, NEGATIONS
from ..explain.shares import shares_each
from ..explain.tokens import is_unspaced, tidy_text
from ..explain.vocabulary import Vocabulary
from .centres import members_of
from .markers import markers

_MOST_WORDS, _MOST_LETTERS = 5, 30
_KEYWORDS, _TERMS = 30, 5
# Each word of a name is in this share of the cluster's texts, or in the second share where the cluster has so many
# themes that such words leave out half of it.
_LEAST_WORD_SHARES = (0.1, 0.05)
# Of the texts that hold its keyword, a phrase is in the first share, and each of its topics in the second. Otherwise
# a cluster of all kinds of bills would be named "water bill".
_LEAST_PHRASE_SHARE, _LEAST_BESIDE = 0.08, 0.33
# A keyword, and each end of a phrase, is this many times as common in the cluster as outside it. That keeps out the
# common words of any language, whether or not there is a list of them.
_KEYWORD_LIFT, _END_LIFT = 2.0, 1.3
# A phrase with twice the meaning is preferred for as long as it is a sixteenth as frequent.
_FREQUENCY_POWER = 1 / 4
# A further phrase is added if it fits in this many letters, and its keyword has this share of the first one's score.
_USUAL_LETTERS, _LEAST_WORTH = 44, 0.06
# A keyword keeps this share of its score for texts that an earlier one describes already.
_ALREADY_DESCRIBED = 0.3
_SPELLINGS_READ = 9


class _Texts(NamedTuple):
    """The sampled texts of one cluster."""

    rows: Rows
    holds_word: Any
    holds_phrase: Any
    is_usual: Mask  # These two say of each word whether it may be in a name, and at the end of a phrase.
    is_telling: Mask


class _Term(NamedTuple):
    text: str
    words: set[int]
    texts: int  # This many hold its keyword.


@dataclass(frozen=True, eq=False)
class Phrases:
    vocabulary: Vocabulary
    sampled: Rows  # These are places among the clustered rows.
    texts: Rows  # Each of them has this place among the vocabulary's texts.
    holds_word: Any  # This matrix has sampled texts by words, common ones included.
    holds_phrase: Any  # This one has sampled texts by phrases.
    phrases: Rows  # Each is a row of words, filled up with the break, which is word 0.
    is_negation: Mask  # These two have a flag for each word.
    is_ending: Mask

    @staticmethod
    def of(vocabulary: Vocabulary, texts: Rows, sampled: Rows, hidden: Collection[str] = ()) -> Work["Phrases"]:
        """No name will hold one of the `hidden` words."""
        from scipy import sparse

        tokens, width = vocabulary.tokens, len(vocabulary.words)
        is_negation, is_ending, is_shown = map(vocabulary.among, (NEGATIONS, ENDINGS, hidden))
        is_shown = ~is_shown & (np.arange(width) > 0)
        # "Working" is not what somebody wrote who wrote "not working".
        starts = np.flatnonzero((vocabulary.is_topic | is_negation)[tokens] & ~is_negation[np.roll(tokens, 1)])
        numbers, phrases, matrices = np.zeros(len(starts), np.intp), [], []
        for length in range(1, _MOST_WORDS + 1):
            yield Progress("Reading texts", length / _MOST_WORDS)
            last = tokens[starts + length - 1]
            _, numbers, uses = np.unique(numbers * width + last, return_inverse=True, return_counts=True)
            goes_on = is_shown[last] & (uses[numbers] > 1)
            starts, numbers, last = starts[goes_on], numbers[goes_on], last[goes_on]
            ends = (vocabulary.is_topic | is_ending)[last]
            _, first, columns = np.unique(numbers[ends], return_index=True, return_inverse=True)
            words = tokens[starts[ends][first, None] + np.arange(length)]
            phrases.append(np.pad(words, ((0, 0), (0, _MOST_WORDS - length))))
            matrices.append(vocabulary.matrix(starts[ends], columns, len(first))[texts])
        places = np.flatnonzero(is_shown[tokens] | (tokens == 0))
        holds_word = vocabulary.matrix(places, tokens[places], width)[texts]
        holds_phrase = sparse.hstack(matrices, "csr")
        return Phrases(vocabulary, sampled, texts, holds_word, holds_phrase, np.vstack(phrases), is_negation, is_ending)

    def terms(self, codes: Rows, count: int) -> Iterator[tuple[list[str], list[str]]]:
        codes = codes[self.sampled]
        for rows, (ours, theirs) in zip(
            members_of(codes, count), shares_each(self.holds_word, codes, count), strict=True
        ):
            holds_word = self.holds_word[rows]
            for least in _LEAST_WORD_SHARES:
                is_usual = (ours >= least) & (ours * len(rows) > 1.5)
                is_telling = is_usual & self.vocabulary.is_topic & (ours >= _END_LIFT * theirs)
                candidates = ours * (is_telling & (ours >= _KEYWORD_LIFT * theirs))
                keywords, scores = markers(candidates, theirs, len(rows), len(codes), _KEYWORDS)
                holds_keyword = holds_word[:, keywords].toarray() > 0
                if 2 * holds_keyword[:, :_TERMS].any(axis=1).sum() >= len(rows):
                    break
            texts = _Texts(rows, holds_word, self.holds_phrase[rows], is_usual, is_telling)
            yield self._describe(texts, keywords, scores, holds_keyword) if len(keywords) else ([], [])

    def _describe(self, texts: _Texts, keywords: Rows, scores: Doubles, holds: Mask) -> tuple[list[str], list[str]]:
        """Take keywords in turn, each for the texts that those before it leave out, and show each in its phrase."""
        words, is_topic = self.vocabulary.words, self.vocabulary.is_topic
        meaning = 0.5 * (texts.is_telling | self.is_ending) + 0.8 * self.is_negation
        meaning[keywords] += 0.5 * scores
        wanted, counts = np.ones(len(holds)), holds.sum(axis=0)
        best: list[_Term] = []
        spare: list[_Term] = []
        while len(best) + len(spare) < _TERMS and scores.any():
            worth = scores * (wanted @ holds) / counts
            pick = int(worth.argmax())
            said, writers = self._phrase(texts, keywords[pick], np.flatnonzero(holds[:, pick]), meaning)
            term = _Term(self._as_written(words[said].tolist(), texts.rows[writers]), set(said.tolist()), counts[pick])
            # "Transfer failed" takes the place of "transfer", unless it speaks for only a few of the transfers.
            within = [at for at, each in enumerate(best) if each.words <= term.words and each.texts <= 2 * term.texts]
            longer = [each for at, each in enumerate(best) if at not in within]
            longer.insert(min(within, default=len(best)), term)
            # A term that only narrows down another says little, so it comes second or not at all.
            narrows = len(longer) > 2 and any(each.words < term.words for each in longer)
            fits = sum(len(each.text) + 2 for each in longer) <= _USUAL_LETTERS
            if not best or (worth[pick] >= _LEAST_WORTH and fits and not narrows):
                best = longer
            else:
                spare.append(term)
            wanted[holds[:, pick]] = _ALREADY_DESCRIBED
            # No form of a word that was said is a keyword again, and it adds little to another phrase.
            topics = said[is_topic[said]]
            spent = np.array([any(_alike(word, other) for other in words[topics]) for word in words[keywords]])
            scores = np.where(spent, 0, scores)
            meaning[topics] = meaning[keywords[spent]] = 0.25
        return [term.text for term in best], [term.text for term in spare]

    def _phrase(self, texts: _Texts, keyword: int, writers: Rows, meaning: Doubles) -> tuple[Rows, Rows]:
        """Return the words of the best phrase around a keyword, and which of its `writers` used that."""
        holds = texts.holds_phrase[writers]
        choices, uses = np.unique(holds.indices, return_counts=True)
        is_frequent = uses >= max(2, _LEAST_PHRASE_SHARE * len(writers))
        choices, uses = choices[is_frequent], uses[is_frequent]
        phrases = self.phrases[choices]
        lengths = np.count_nonzero(phrases, axis=1)
        letters = np.array([sum(map(len, words)) for words in self.vocabulary.words[phrases]], np.intp) + lengths - 1
        beside = np.bincount(texts.holds_word[writers].indices, minlength=len(meaning))[phrases] / len(writers)
        fits = (
            (phrases == keyword).any(axis=1)
            & (texts.is_telling | self.is_negation)[phrases[:, 0]]
            & (texts.is_telling | self.is_ending)[phrases[np.arange(len(phrases)), lengths - 1]]
            & (texts.is_usual[phrases] & ((beside >= _LEAST_BESIDE) | ~self.vocabulary.is_topic[phrases])).all(axis=1)
            & (letters <= _MOST_LETTERS)
        )
        if not fits.any():
            return np.array([keyword]), writers
        best = (fits * meaning[phrases].sum(axis=1) * uses**_FREQUENCY_POWER).argmax()
        return phrases[best, : lengths[best]], writers[holds[:, [choices[best]]].nonzero()[0]]

    def _as_written(self, words: list[str], writers: Rows) -> str:
        """Return the usual spelling, with its capitals and hyphens, but without a capital that only starts a text."""
        edge = r"\b" * words[0].isascii()
        pattern = re.compile(edge + r"[\s-]*".join(map(re.escape, words)), re.IGNORECASE)
        spellings: Counter[str] = Counter()
        for text in self.texts[writers[:: 1 + len(writers) // _SPELLINGS_READ]]:
            if match := pattern.search(tidy_text(self.vocabulary.texts[text])):
                is_opening = match.start() == 0 and match[0][1:2].islower()
                spellings[match[0][0].lower() + match[0][1:] if is_opening else match[0]] += 1 if is_opening else 3
        return max(spellings, key=spellings.__getitem__, default=" ".join(words))


def _alike(first: str, second: str) -> bool:
    """Return whether these may be forms of one word, as "verify" and "verification" are. It needs no dictionary."""
    if is_unspaced(first):
        return first in second or second in first
    shorter = min(len(first), len(second))
    shared = next((at for at in range(shorter) if first[at] != second[at]), shorter)
    return (
        first == second or shared >= 5 or (shared >= max(3, shorter - 1) and max(len(first), len(second)) - shared <= 4)
    )
