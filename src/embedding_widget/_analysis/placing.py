"""Find where new rows belong on any map, and how far they are from all that it holds."""

from typing import Any, NamedTuple

import numpy as np

from .._methods.dataset import Dataset
from .._methods.settings import Settings
from .._neighbors.index import NeighborIndex
from .._numeric.arrays import Doubles, Floats, Rows
from .._numeric.encoding import row_blocks
from .._numeric.work import Progress, Work

_NEIGHBORS = 15
# On sentence vectors, 2 or 3 told unseen topics from known ones best: an AUC of 0.91, where 15 gave 0.89.
_NOVELTY_NEIGHBORS = 3
_VOTERS = 10
_REACH = 5  # Neighbours this many gaps apart on the map are in one place.
# New rows are searched in pieces of this much work, which takes some tenths of a second.
_CELLS_PER_PIECE = 1 << 32
_FEWEST_PER_PIECE, _MOST_PER_PIECE = 64, 4096


class Placed(NamedTuple):
    """Each array has an entry for each new row. A row with no edges has -1 for `nearest` and NaN for the rest."""

    positions: Floats  # They are NaN too where all its neighbours are off the map.
    nearest: Rows  # This is a number among the dataset's rows.
    distance: Doubles  # This is the distance to that row, in the data's units.
    novelty: Doubles  # This share of the dataset's rows lie closer to their neighbours.
    voters: Rows = np.empty((0, 0), np.intp)  # These nearest rows decide its cluster and its label.
    votes: Doubles = np.empty((0, 0))  # Their weights add up to 1, or are all 0.

    def vote(self, codes: Rows) -> tuple[Rows, Doubles]:
        """Return the code with most of each row's vote, and its share. Voters coded -1 only lower that share."""
        theirs = codes[self.voters]
        support = np.zeros(theirs.shape)
        for voter in range(theirs.shape[1]):
            support += (theirs == theirs[:, [voter]]) * self.votes[:, [voter]]
        support[theirs < 0] = 0
        best = np.arange(len(theirs)), support.argmax(axis=1)
        is_known = support[best] > 0
        return np.where(is_known, theirs[best], -1), np.where(is_known, support[best].clip(max=1), np.nan)


def place_rows(dataset: Dataset, settings: Settings, positions: Floats, new_rows: Any) -> Work[Placed]:
    """`new_rows` are as `NeighborIndex.query` takes them. Each row's result does not depend on the others."""
    space, count = dataset.space(settings), new_rows.shape[0]
    lists = yield from space.side_search(min(_NEIGHBORS, space.max_neighbors), repeatable=True)
    known = np.sort(_knn_distance(lists.distances)[lists.point_of_row])
    placed = Placed(np.empty((count, 2), np.float32), np.empty(count, np.intp), np.empty(count), np.empty(count))
    voting = count, min(_VOTERS, lists.k)
    placed = placed._replace(voters=np.zeros(voting, np.intp), votes=np.zeros(voting))

    step = int(np.clip(_CELLS_PER_PIECE // dataset.matrix.values.size, _FEWEST_PER_PIECE, _MOST_PER_PIECE))
    for rows in row_blocks(count, 1, step):
        yield Progress("Placing rows", rows.start / count)
        neighbors, distances = space.query(new_rows[rows], lists.k)
        lengths = space.edge_lengths(distances, distances.shape[1], lists.unit)
        linked = np.isfinite(lengths[:, 0])
        placed.positions[rows] = _weighted_centres(positions[neighbors].astype(np.float64), lengths.astype(np.float64))
        placed.nearest[rows] = np.where(linked, neighbors[:, 0].astype(np.intp), -1)
        placed.distance[rows] = np.where(linked, distances[:, 0].astype(np.float64) * lists.unit, np.nan)
        placed.novelty[rows] = np.where(linked, known.searchsorted(_knn_distance(distances)) / len(known), np.nan)
        placed.votes[rows] = _votes(lengths[:, : voting[1]].astype(np.float64))
        placed.voters[rows] = np.where(placed.votes[rows] > 0, neighbors[:, : voting[1]], 0)
    if settings.method == "pca" and count:
        placed.positions[:] = yield from _projected(space, positions, new_rows)
    return placed


def _votes(lengths: Doubles) -> Doubles:
    """Weigh neighbours by the inverse of their distance. Copies of the row share the whole vote."""
    shortest = lengths.min(axis=1, keepdims=True)
    with np.errstate(invalid="ignore", divide="ignore"):
        weights = np.where(np.isfinite(lengths), np.where(lengths == shortest, 1, shortest / lengths), 0)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True).clip(1))


def _knn_distance(distances: Floats) -> Doubles:
    """Return the mean distance to the nearest few, as far as a row has them."""
    nearest = np.ma.masked_invalid(distances[:, :_NOVELTY_NEIGHBORS].astype(np.float64))
    return np.asarray(nearest.mean(axis=1).filled(np.inf))


def _weighted_centres(places: Doubles, lengths: Doubles) -> Doubles:
    """Return a point amid each row's neighbours. If they lie in several clusters, it is in the one with most weight."""
    usable = np.isfinite(lengths) & np.isfinite(places).all(axis=2)
    places, lengths = np.where(usable[..., None], places, 0), np.where(usable, lengths, np.inf)
    with np.errstate(invalid="ignore", divide="ignore"):
        # A copy of a mapped row gets all the weight, and lands on it.
        shortest = lengths.min(axis=1, keepdims=True)
        weights = (
            usable * np.where(lengths == shortest, 1, (shortest / lengths) ** 2) / np.arange(1, 1 + usable.shape[1])
        )
        apart = np.linalg.norm(places[:, :, None] - places[:, None], axis=3)
        # The map's scale there is the lower quartile of the gaps from each neighbour to the nearest other one.
        paired = usable[:, :, None] & usable[:, None, :] & ~np.eye(usable.shape[1], dtype=np.bool_)
        gaps = np.sort(np.where(paired, apart, np.inf).min(axis=2), axis=1)
        each = np.arange(len(gaps))
        together = apart <= _REACH * gaps[each, usable.sum(axis=1) // 4, None, None]
        support = np.einsum("rij,rj->ri", together, weights)
        weights *= together[each, np.where(usable, support, -1).argmax(axis=1)]
        return np.asarray(np.einsum("ri,rij->rj", weights, places) / weights.sum(axis=1, keepdims=True))


def _projected(space: NeighborIndex, positions: Floats, new_rows: Any) -> Work[Doubles]:
    """PCA has a formula for any row, also one outside the map. Only the map's unit has to be read off."""
    axes, scores = yield from space.principal_axes()
    return np.asarray(axes.project(new_rows) @ np.linalg.lstsq(scores, positions, rcond=None)[0])
