"""Measure how far apart two texts are in spelling, or two pictures in their pixels, whatever the encoder."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from PIL import Image

from .._data.pictures import BadPicture, Pictures
from .._numeric.arrays import Doubles, Rows
from .._numeric.encoding import row_blocks
from .._numeric.work import Progress, Work

_MOST_CHARACTERS = 10_000
_SIDE = 16  # At this size nothing is left of a picture's own size or of its compression.
_OPENED_SIDE = 64


def content_distances(items: Sequence[str] | Pictures, ours: Doubles, theirs: Doubles) -> Work[Doubles]:
    """Return distances from 0 to 1 for pairs of places in `items`. One is NaN where an item is lacking or broken."""
    distances, known = np.full(len(ours), np.nan), ~np.isnan(ours + theirs)
    if known.any():
        used, places = np.unique(np.append(ours[known], theirs[known]).astype(np.intp), return_inverse=True)
        pairs = places.reshape(2, -1)
        if isinstance(items, Pictures):
            distances[known] = yield from _of_pictures(items, used, *pairs)
        else:
            distances[known] = yield from _of_texts([items[place] for place in used], *pairs)
    return distances


def _of_texts(texts: list[str], ours: Rows, theirs: Rows) -> Work[Doubles]:
    """Return the Jaccard distances between the texts' sets of trigrams, whatever their case and spacing."""
    from scipy import sparse
    from sklearn.feature_extraction.text import HashingVectorizer

    def plain(text: str) -> str:
        return f" {' '.join(text[:_MOST_CHARACTERS].casefold().split())} "

    trigrams = HashingVectorizer(analyzer="char", ngram_range=(3, 3), preprocessor=plain, binary=True, norm=None)
    length, parts = min(_MOST_CHARACTERS, 1 + sum(map(len, texts)) // len(texts)), []
    for rows in row_blocks(len(texts), length, 100_000):
        yield Progress("Comparing texts", 0.7 * rows.start / len(texts))
        parts.append(trigrams.transform(texts[rows]).astype(np.bool_))
    sets = sparse.vstack(parts, format="csr")
    sizes, shared = np.diff(sets.indptr), np.empty(len(ours))
    for part in row_blocks(len(ours), length, 4_000_000):
        yield Progress("Comparing texts", 0.7 + 0.3 * part.start / len(ours))
        shared[part] = np.diff(sets[ours[part]].multiply(sets[theirs[part]]).indptr)
    return np.asarray(1 - shared / (sizes[ours] + sizes[theirs] - shared).clip(1))


def _of_pictures(pictures: Pictures, used: Rows, ours: Rows, theirs: Rows) -> Work[Doubles]:
    """Return the root mean square differences between small copies of the pictures."""
    small, is_read = np.zeros((len(used), _SIDE * _SIDE * 3), np.uint8), np.zeros(len(used), np.bool_)
    for at, place in enumerate(used.tolist()):
        yield Progress("Comparing pictures", at / len(used))
        with suppress(BadPicture):
            picture = pictures.open(place, _OPENED_SIDE).resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
            small[at], is_read[at] = np.asarray(picture).ravel(), True
    distances = np.empty(len(ours))
    for part in row_blocks(len(ours), small.shape[1], 4_000_000):
        yield Progress("Comparing pictures", 1.0)
        gaps = small[ours[part]].astype(np.float32) - small[theirs[part]]
        distances[part] = np.sqrt(np.square(gaps).mean(axis=1)) / 255
    return np.where(is_read[ours] & is_read[theirs], distances, np.nan)
