"""Find pairs of rows that are nearly the same, among each row's nearest neighbours."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._data.columns.content import Content
from .._data.table import Table
from .._methods.checks import Number
from .._methods.dataset import Dataset
from .._methods.settings import Settings
from .._neighbors.lists import Neighbors
from .._numeric.arrays import Doubles, Mask, Rows
from .._numeric.work import Work
from .clusters.neighbor_graph import NEIGHBORS
from .content_distances import content_distances

_CHANCE = 0.001  # By default, this share of rows has a neighbour near enough by chance.
_MOST_OF_RADIUS = 0.5  # However many dimensions there are, a near-duplicate is within this share of the usual distance.
_DENSEST = 0.2  # A neighbourhood with less than this share of the usual radius is itself a pile of near-duplicates.
_MOST_NEIGHBORS, _MOST_LISTED = 240, 20_000_000
# By default, a copy of a text or a picture is within this share of the median distance between neighbours.
_OF_USUAL = {"text": 0.5, "picture": 0.25}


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


def near_duplicates_of(
    table: Table, positions: Rows, dataset: Dataset, settings: Settings, within: object = None
) -> Work[Pairs]:
    """As `near_duplicates`, for the dataset of these rows of a table. The pairs are positions in the table."""
    choice = table.require_pipeline().choice
    content = choice.contents.get(choice.features[0]) if len(choice.features) == 1 else None
    content = content and replace(content, codes=content.codes[positions])
    pairs = yield from near_duplicates(dataset, settings, within, content=content)
    return pairs._replace(rows=positions[pairs.rows], others=positions[pairs.others])


def near_duplicates(
    dataset: Dataset, settings: Settings, within: object = None, *, content: Content | None = None
) -> Work[Pairs]:
    """Return the pairs that are at most `within` apart, or by default those that are nearer than chance explains.

    If the rows are nothing but texts or pictures, that `content` gives the distances, and the dataset only the
    candidates. An encoder puts a paraphrase nearer than a typo, and another photo nearer than a recompressed copy.
    """
    reach: float | None = None if within is None else Number(0)("within", within)
    yield from dataset.ready()
    space = dataset.space(settings)
    lists = yield from space.side_search(min(NEIGHBORS, space.max_neighbors), repeatable=True)
    if content is not None:
        pairs = _pairs(lists, np.isfinite(lists.distances))
        distances = yield from content_distances(content.items, content.codes[pairs.rows], content.codes[pairs.others])
        pairs = pairs._replace(distances=distances)
        if reach is None:
            usual = pairs.distances[pairs.distances > 0]
            reach = _OF_USUAL[content.medium] * float(np.median(usual)) if len(usual) else 0.0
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
    if content is None and not dataset.matrix.is_distances:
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
