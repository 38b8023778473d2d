"""Split texts into words, in any script. Where no spaces are written, the words are learnt from the texts."""

import re
import unicodedata
from functools import cache
from itertools import chain, groupby

import numpy as np

from ..._numeric.arrays import Rows
from ..._numeric.encoding import row_blocks
from ..._numeric.work import Progress, Work

BREAK = ""  # This word stands for any punctuation, and for the end of each text.
_CHARACTERS_PER_PIECE = 100_000  # This takes some tens of milliseconds.
# These are Thai, Lao, Tibetan, Burmese, Khmer, hiragana and the Chinese characters.
_UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u309f\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff"
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
# Two neighbours become one word if they meet this often, and in this share of their uses (the geometric mean of both).
_FEWEST_MEETINGS, _LEAST_BOND = 3, 0.35
_JOINING_ROUNDS, _LONGEST_JOINED = 3, 8


def is_unspaced(word: str) -> bool:
    return bool(_IS_UNSPACED.match(word))


def tidy_text(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("’", "'")


@cache
def _pattern() -> re.Pattern[str]:
    """Python does not count combining marks as letters, and would cut a Hindi word at each vowel."""
    runs = groupby(range(0x300, 0x1F000), lambda code: unicodedata.category(chr(code))[0] == "M")
    spans = (list(codes) for is_mark, codes in runs if is_mark)
    marks = "".join(f"{chr(codes[0])}-{chr(codes[-1])}" for codes in spans) + "\u200c\u200d"
    letter = rf"[^\W{_UNSPACED}{_KATAKANA}]"
    spaced = f"{letter}+(?:[{marks}]+{letter}*|'{letter}+)*"
    # Thai writes some vowels before their consonant, and some after it.
    syllable = rf"[\u0e40-\u0e44]?(?=\w)[{_UNSPACED}][{marks}\u0e30\u0e32\u0e33]*"
    return re.compile(rf"({spaced}|{syllable}|[{_KATAKANA}]+)|[^\s-]|\n")


def split_texts(texts: list[str]) -> Work[tuple[list[str], Rows, Rows]]:
    """Return the different words in lower case, and for each use of one its place among them and its text."""
    split, numbers = _pattern().findall, {BREAK: 0}
    pieces, lengths = [np.empty(0, np.intp)], list[int]()
    for piece in row_blocks(len(texts), sum(map(len, texts)) // max(1, len(texts)), _CHARACTERS_PER_PIECE):
        yield Progress("Reading texts", piece.start / len(texts))
        lists = [split(f"{tidy_text(text).lower()}.") for text in texts[piece]]
        lengths += map(len, lists)
        pieces.append(np.array([numbers.setdefault(word, len(numbers)) for word in chain(*lists)], np.intp))
    tokens, owners = np.concatenate(pieces), np.repeat(np.arange(len(texts)), lengths)
    if any(map(is_unspaced, numbers)):
        for _ in range(_JOINING_ROUNDS):
            yield Progress("Reading texts", 1.0)
            joined = _join_neighbours(numbers, tokens)
            tokens, owners = np.delete(tokens, joined + 1), np.delete(owners, joined + 1)
    return list(numbers), tokens, owners


def _join_neighbours(numbers: dict[str, int], tokens: Rows) -> Rows:
    """Write a new word over the first of each two unspaced tokens that belong together, and return those places."""
    words, uses = list(numbers), np.bincount(tokens, minlength=len(numbers))
    lengths = np.array([len(word) if is_unspaced(word) else _LONGEST_JOINED for word in words])[tokens]
    starts = np.flatnonzero(lengths[:-1] + lengths[1:] <= _LONGEST_JOINED)
    keys = tokens[starts] * len(words) + tokens[starts + 1]
    pairs, pair_of, meetings = np.unique(keys, return_inverse=True, return_counts=True)
    first, second = np.divmod(pairs, len(words))
    bonds = np.zeros(len(tokens) + 1)
    bonds[starts] = (meetings * (meetings >= _FEWEST_MEETINGS) / np.sqrt(uses[first] * uses[second]))[pair_of]
    # A token joins the neighbour that it is bound to more strongly.
    chosen = (bonds[starts] >= _LEAST_BOND) & (bonds[starts] > bonds[starts - 1]) & (bonds[starts] >= bonds[starts + 1])
    made = np.zeros(len(pairs), np.intp)
    for pair in np.unique(pair_of[chosen]):
        made[pair] = numbers.setdefault(words[first[pair]] + words[second[pair]], len(numbers))
    tokens[starts[chosen]] = made[pair_of[chosen]]
    return starts[chosen]
