"""Find pairs of rows that are nearly the same, among each row's nearest neighbours."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._methods.checks import Number
from .._methods.dataset import Dataset
from .._methods.settings import Settings
from .._neighbors.lists import Neighbors
from .._numeric.arrays import Doubles, Mask, Rows
from .._numeric.encoding import row_blocks
from .._numeric.work import Progress, Work
from .clusters.neighbor_graph import NEIGHBORS

_LABEL = "Comparing texts"
_CHANCE = 0.001  # By default, this share of rows has a neighbour near enough by chance.
_MOST_OF_RADIUS = 0.5  # However many dimensions there are, a near-duplicate is within this share of the usual distance.
_DENSEST = 0.2  # A neighbourhood with less than this share of the usual radius is itself a pile of near-duplicates.
_MOST_NEIGHBORS, _MOST_LISTED = 240, 20_000_000
_MOST_CHARACTERS = 10_000


class Pairs(NamedTuple):
    """The closest pair comes first, and in each pair the earlier row.

    Of identical rows, each later one is paired with the first, which stands for them all in any other pair.
    """

    rows: Rows
    others: Rows
    distances: Doubles
    is_complete: bool = True  # It is not if some row has more others `within` reach than were looked at.

    def where(self, chosen: Mask | Rows) -> "Pairs":
        return Pairs(self.rows[chosen], self.others[chosen], self.distances[chosen], self.is_complete)


def near_duplicates(
    dataset: Dataset, settings: Settings, within: object = None, *, texts: Sequence[str] | None = None
) -> Work[Pairs]:
    """Return the pairs that are at most `within` apart, or by default those that are nearer than chance explains.

    If the rows are `texts`, their spelling decides, since an encoder puts a paraphrase nearer than a typo. The distance
    is then the share of two texts' runs of three characters that only one of them has.
    """
    reach: float | None = None if within is None else Number(0)("within", within)
    yield from dataset.ready()
    space = dataset.space(settings)
    lists = yield from space.side_search(min(NEIGHBORS, space.max_neighbors), repeatable=True)
    if texts is not None:
        pairs = _pairs(lists, np.isfinite(lists.distances))
        pairs = pairs._replace(distances=(yield from _spelling_distances(texts, pairs)))
        if reach is None:
            usual = pairs.distances[pairs.distances > 0]
            reach = _MOST_OF_RADIUS * float(np.median(usual)) if len(usual) else 0.0
    elif reach is None:
        is_squared = settings.metric in ("cosine", "correlation")
        pairs = _pairs(lists, _beyond_chance(lists, _MOST_OF_RADIUS ** (1 + is_squared)))
    else:
        most = min(_MOST_NEIGHBORS, space.max_neighbors, _MOST_LISTED // len(lists.order))
        while (is_full := _is_full(lists, reach, space.max_neighbors)) and lists.k < most:
            lists = yield from space.side_search(min(4 * lists.k, most), repeatable=True)
        # The lists are in single precision, so they only name the candidates.
        slack = 1e-3 * (reach + float(np.median(np.nan_to_num(lists.distances[:, -1], posinf=0))) * lists.unit)
        pairs = _pairs(lists, lists.distances <= (reach + slack) / lists.unit)._replace(is_complete=not is_full)
    if texts is None and not dataset.matrix.is_distances:
        apart = np.flatnonzero(lists.point_of_row[pairs.rows] != lists.point_of_row[pairs.others])
        pairs.distances[apart] = yield from space.between(pairs.rows[apart], pairs.others[apart])
    pairs = pairs if reach is None else pairs.where(pairs.distances <= reach)
    return pairs.where(np.lexsort((pairs.others, pairs.rows, pairs.distances)))


def _is_full(lists: Neighbors, reach: float, most: int) -> bool:
    return not lists.covers(most) and bool((lists.distances[:, -1] <= reach / lists.unit).any())


def _pairs(lists: Neighbors, chosen: Mask) -> Pairs:
    """Return the chosen entries of the lists, each pair once, and the copies."""
    n = len(lists.point_of_row)
    if not lists.distances.any():  # Rows that are all alike are not merged into one point.
        return Pairs(np.zeros(n - 1, np.intp), np.arange(1, n), np.zeros(n - 1))
    firsts = np.unique(lists.point_of_row, return_index=True)[1]
    ours, theirs = firsts[np.nonzero(chosen)[0]], firsts[lists.indices[chosen]]
    keys, places = np.unique(np.minimum(ours, theirs) * n + np.maximum(ours, theirs), return_index=True)
    copies = np.flatnonzero(firsts[lists.point_of_row] != np.arange(n))
    return Pairs(
        np.append(firsts[lists.point_of_row[copies]], keys // n),
        np.append(copies, keys % n),
        np.append(np.zeros(len(copies)), lists.distances[chosen][places].astype(np.float64) * lists.unit),
    )


def _beyond_chance(lists: Neighbors, most: float) -> Mask:
    """Tell which neighbours are too near for the density around them.

    In m dimensions, a row with k neighbours within r has about k (d / r)^m within d. The growth of the distances along
    the lists gives m, as in Levina and Bickel's estimate. It skips the nearest few, which may be the duplicates.
    """
    distances, k = lists.distances, lists.k
    near, radii = max(1, k // 3), distances[:, -1]
    known = np.isfinite(radii) & (distances[:, near - 1] > 0)
    if k == near or not known.any():
        return np.asarray(distances == 0)
    inverse_dimension = np.median(np.log(radii[known] / distances[known, near - 1])) / np.sum(1 / np.arange(near, k))
    usual = np.median(radii[known])
    limits = min(most, (_CHANCE / k) ** inverse_dimension) * radii.clip(_DENSEST * usual, usual)
    return np.asarray(distances <= limits[:, None])


def _spelling_distances(texts: Sequence[str], pairs: Pairs) -> Work[Doubles]:
    """Return the Jaccard distances between the texts' sets of trigrams, whatever their case and spacing."""
    from scipy import sparse
    from sklearn.feature_extraction.text import HashingVectorizer

    def plain(text: str) -> str:
        return f" {' '.join(text[:_MOST_CHARACTERS].casefold().split())} "

    trigrams = HashingVectorizer(
        analyzer="char", ngram_range=(3, 3), preprocessor=plain, binary=True, norm=None, dtype=np.float32
    )
    length = min(_MOST_CHARACTERS, 1 + sum(map(len, texts)) // len(texts))
    parts: list[Any] = []
    for rows in row_blocks(len(texts), length, 100_000):
        yield Progress(_LABEL, 0.7 * rows.start / len(texts))
        parts.append(trigrams.transform(texts[rows]).astype(np.bool_))
    sets = sparse.vstack(parts, format="csr")
    sizes, shared = np.diff(sets.indptr), np.empty(len(pairs.rows))
    for part in row_blocks(len(shared), length, 4_000_000):
        yield Progress(_LABEL, 0.7 + 0.3 * part.start / len(shared))
        shared[part] = np.diff(sets[pairs.rows[part]].multiply(sets[pairs.others[part]]).indptr)
    return np.asarray(1 - shared / (sizes[pairs.rows] + sizes[pairs.others] - shared).clip(1))
