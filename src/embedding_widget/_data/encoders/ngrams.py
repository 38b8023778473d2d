"""The built-in encoder of texts in any language: TF-IDF of character and word n-grams, cut to its main components."""

import re
import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import xxhash

from ..._numeric.arrays import Doubles, Floats, Rows
from ..._numeric.blas import exact_product
from ..._numeric.encoding import row_blocks, sample_rows
from ..._numeric.work import Progress, Work
from ..recent import Recent
from .encoder import Encoder

_BITS = 21  # N-grams are hashed to this many.
_LONGEST = 5
_FIRST_IDEOGRAPH = 0x2E80  # From here on one character may be a word.
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_PUNCTUATION = re.compile(r"[!-#%-/:-@\[-`{-~¡«»¿،؛؟।\u2010-\u2027\u3001-\u3011]+")
_FITTED_CHARACTERS, _FITTED_TEXTS = 3_000_000, 20_000
_FITTED_HEAD = 2_000  # Of a long text only so many characters are fitted, which leaves room for many texts.
_MOST_WORDS = 10_000
_VOCABULARY, _COMPONENTS = 20_000, 256
_ROUNDS = 3
LABEL = "Learning the texts' vocabulary"
_fitted: Recent["NGrams"] = Recent(4)


class NGramEncoder(Encoder):
    name, title = "builtin", "the built-in encoder, which compares their words and spelling"
    most_words, gives_directions = _MOST_WORDS, False

    def __init__(self, texts: Sequence[str], better: str) -> None:
        self._texts, self._better = texts, better
        self._key: Hashable = None

    @property
    def advice(self) -> list[str]:
        return [f"A pretrained model also compares their meaning. {self._better}"]

    def ready(self) -> Work[Hashable]:
        if self._key is None:
            yield Progress(LABEL, 0.0)
            heads = [self._texts[row][:_FITTED_HEAD] for row in sample_rows(len(self._texts), _FITTED_TEXTS)]
            most = int(_FITTED_CHARACTERS * len(heads) / sum(map(len, heads)))
            sample = [heads[row] for row in sample_rows(len(heads), most)]
            key = NGrams, xxhash.xxh3_128_digest("\0".join(sample).encode())
            self._ngrams = _fitted.get(key) or _fitted.put(key, (yield from NGrams.fit(sample)))
            self._key = key
        return self._key

    def encode(self, items: Sequence[str]) -> Doubles:
        return self._ngrams.encode([text[: 6 * _MOST_WORDS] for text in items])


def count_ngrams(texts: Sequence[str]) -> Any:
    """A CSR array of how often each text has each run of 2 to 5 letters within a word, each word and each pair."""
    from scipy import sparse

    plain = (unicodedata.normalize("NFKC", text).casefold() for text in texts)
    words = [_PUNCTUATION.sub(" ", text).split() or text.split() for text in plain]
    padded = [f" {' '.join(each)} " for each in words]
    letters = np.frombuffer("".join(padded).encode("utf-32-le", "replace"), np.uint32).astype(np.uint64)
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in padded])
    is_letter = letters != ord(" ")
    is_spelt = is_letter & (letters < _FIRST_IDEOGRAPH)
    rows, hashes = [owners[letters >= _FIRST_IDEOGRAPH]], [letters[letters >= _FIRST_IDEOGRAPH] * _MIXER]
    rolling, is_within = letters * _MIXER, is_letter[:-1] | is_letter[1:]
    for length in range(2, _LONGEST + 1):
        rolling = ((rolling[:-1] ^ (rolling[:-1] >> np.uint64(29))) + letters[length - 1 :]) * _MIXER
        if length > 2:
            is_within = is_within[:-1] & is_spelt[length - 2 : -1]
        rows.append(owners[: len(rolling)][is_within])
        hashes.append(rolling[is_within])
    phrases = [[*each, *map(" ".join, pairwise(each))] for each in words]
    rows.append(np.repeat(np.arange(len(texts)), [len(each) for each in phrases]))
    digests = (xxhash.xxh3_64_intdigest(phrase.encode(errors="replace")) for each in phrases for phrase in each)
    hashes.append(np.fromiter(digests, np.uint64))
    columns = (np.concatenate(hashes) >> np.uint64(64 - _BITS)).astype(np.int32)
    cells = np.concatenate(rows).astype(np.int32), columns
    return sparse.csr_array((np.ones(len(columns), np.float32), cells), shape=(len(texts), 1 << _BITS))


@dataclass(frozen=True)
class NGrams:
    weights: Floats  # The root of each hash's inverse document frequency, negative if no fitted text has it.
    vocabulary: Rows  # The commonest hashes.
    axes: Floats
    centre: Floats
    usually_unknown: float  # Names and typos make this share of a usual text unknown.

    @staticmethod
    def fit(sample: Sequence[str]) -> Work["NGrams"]:
        from scipy import sparse

        parts = []
        for rows in row_blocks(len(sample), 1, 1000):
            yield Progress(LABEL, 0.2 * rows.start / len(sample))
            parts.append(count_ngrams(sample[rows]))
        counts = sparse.vstack(parts, format="csr")
        frequencies = np.bincount(counts.indices, minlength=1 << _BITS)
        # A rare word has many rare n-grams, so under the plain inverse frequency one name would outweigh the subject.
        weights = np.sqrt(1 + np.log((1 + len(sample)) / (1 + frequencies))).astype(np.float32)
        # What only one text has ties it to no other, but a handful of texts may have little else.
        used = np.flatnonzero(frequencies > (np.count_nonzero(frequencies > 1) >= 2 * _COMPONENTS))
        vocabulary = np.sort(used[np.argsort(-frequencies[used], kind="stable")[:_VOCABULARY]])
        # Had a text not been fitted, the n-grams that only it has would be unknown.
        own = _unknown_share(_tf_idf(counts, np.where(frequencies > 1, weights, -weights.max())))
        known = _tf_idf(counts, weights)[:, vocabulary].astype(np.float32)
        axes = yield from _main_axes(known)
        signed, usual = np.where(frequencies > 0, weights, -weights), float(np.median(own))
        return NGrams(signed, vocabulary, axes, (known @ axes).mean(axis=0), min(usual, 0.8))

    def encode(self, texts: Sequence[str]) -> Doubles:
        """Components cannot show what the fitted texts lack, so a last column holds the share of unknown n-grams.

        Without it a text on another subject would land among those that share its few common words.
        """
        rows = _tf_idf(count_ngrams(texts), self.weights)
        unknown = np.maximum(_unknown_share(rows) - self.usually_unknown, 0) / (1 - self.usually_unknown)
        scores = (rows[:, self.vocabulary].astype(np.float32) @ self.axes - self.centre).astype(np.float64)
        return np.column_stack([scores / np.linalg.norm(scores, axis=1, keepdims=True).clip(1e-6), 2 * unknown])


def _unknown_share(rows: Any) -> Doubles:
    return np.asarray(rows.minimum(0).power(2).sum(axis=1))


def _main_axes(rows: Any) -> Work[Floats]:
    """A few rounds of subspace iteration. Converged components take twenty times as long, and give no better map."""
    scores = np.random.default_rng(0).standard_normal((rows.shape[0], _COMPONENTS), np.float32)
    for done in range(_ROUNDS):
        yield Progress(LABEL, 0.2 + 0.7 * done / _ROUNDS)
        scores = _orthonormal(rows @ (rows.T @ scores))
    return _orthonormal(rows.T @ scores)


def _orthonormal(columns: Floats) -> Floats:
    """A basis of their span, the longest direction first. Its bits do not follow BLAS's threads."""
    squares, turn = np.linalg.eigh(exact_product(columns.T, columns))
    kept = np.flatnonzero(squares > 1e-9 * squares[-1])[::-1]
    return exact_product(exact_product(columns, turn[:, kept]), np.diag(squares[kept] ** -0.5)).astype(np.float32)


def _tf_idf(counts: Any, weights: Floats) -> Any:
    rows = counts.copy()
    rows.data = (1 + np.log(rows.data)) * weights[rows.indices]
    rows.data /= np.repeat(np.sqrt(rows.power(2).sum(axis=1)), np.diff(rows.indptr))
    return rows
