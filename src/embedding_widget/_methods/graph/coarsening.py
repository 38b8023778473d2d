"""The data at a large scale: a few hundred overlapping cells, and the distances between their means.

Points are first joined into small patches along the neighbour graph. All later work is on the patches, of which there
are about as many for any number of rows, so it costs little and its result is equally smooth at every size.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform

from ..._neighbors.index import NeighborIndex
from ..._neighbors.lists import Neighbors
from ..._neighbors.points import Points
from ..._neighbors.search.cells import train_centres
from ..._neighbors.search.scan import nearest, within
from ..._numeric.arrays import Doubles, Floats, Indices, Mask, Rows
from ..._numeric.encoding import row_blocks, sample_rows
from ..._numeric.work import Progress, Work
from ..settings import Settings

_LABEL = "Measuring large distances"
_PATCHES, _CELLS, _PATCHES_PER_CELL = 2048, 200, 5
# A point's shares in the cells follow a walk on the graph. With hard borders, the map would tear along them.
_WALK_STEPS, SHARES = 6, 8
_MOST_BY_VARIANCE = 4  # The cells' variances change a squared distance by at most this factor.
_WALKED_EDGES, _AVERAGED_ROWS = 200_000, 20_000
# A row counts as at most this many times as far from the middle as 95 % of the rows, or it would decide the scale.
_FARTHEST = 2.0
# The variance of the distances over their squared mean, for points that fill a plane evenly; and the highest power.
_CONTRAST_IN_A_PLANE, _MOST_POWER = 0.25, 2.5


class Coarsening(NamedTuple):
    patch_of_point: Indices
    cells: Indices  # [patch, place]: the cells that a patch has a share in
    shares: Floats  # [patch, place]; a patch's add up to 1
    sizes: Floats  # each cell's share of all the points
    distances: Floats  # [cell, cell], with a mean square of 1 over pairs of points, or all 0


def coarsen(index: NeighborIndex, lists: Neighbors, k: int, settings: Settings) -> Work[Coarsening]:
    """Make the cells from each point's first k neighbours."""
    yield Progress(_LABEL, 0.0)
    coordinates = yield from within(index.coordinates(lists, k), _LABEL, 0.0, 0.4)
    neighbors = lists.indices[:, :k]
    linked = np.isfinite(index.edge_lengths(lists.distances[:, :k], k, lists.unit))
    patch_of_point = _grow_patches(neighbors, linked, np.random.default_rng([settings.seed, 5]))
    counts = np.bincount(patch_of_point)
    yield Progress(_LABEL, 0.5)
    means, squares = yield from _patch_means(coordinates, lists.order, patch_of_point)
    cell_of_patch = yield from within(_k_means(means, settings), _LABEL, 0.7, 0.8)
    steps = _patch_graph(neighbors, linked, patch_of_point)
    cells, shares = yield from _walk(steps, _split_islands(steps, cell_of_patch))

    weights = sparse.csr_array(
        ((shares * counts[:, None]).ravel(), (cells.ravel(), np.indices(cells.shape)[0].ravel()))
    )
    totals = weights.sum(axis=1)
    sizes = totals / len(patch_of_point)
    distances = _between_rows(weights @ means / totals[:, None], weights @ squares / totals, sizes)
    distances = _with_contrast(distances, sizes, settings.dimensions)
    return Coarsening(
        patch_of_point.astype(np.uint32), cells, shares, sizes.astype(np.float32), distances.astype(np.float32)
    )


def _between_rows(means: Doubles, squares: Doubles, sizes: Doubles) -> Doubles:
    """Return the distances between cells. `squares` is the mean squared length of each one's rows.

    The mean of a loose cell lies near the middle of the data, though its rows are far from all others. So what a cell's
    variance has above the usual one counts towards its distances.
    """
    variances, between = squares - np.square(means).sum(axis=1), squareform(pdist(means, "sqeuclidean"))
    excess = variances - sizes @ variances
    return np.asarray(
        np.sqrt((between + excess + excess[:, None]).clip(between / _MOST_BY_VARIANCE, between * _MOST_BY_VARIANCE))
    )


def _with_contrast(distances: Doubles, sizes: Doubles, dimensions: int) -> Doubles:
    """In many dimensions, distances are more alike than any map can make them, and would pull neighbouring cells apart.

    A power spreads them out and keeps their order. Those that a map could show stay in proportion.
    """

    def mean(values: Doubles) -> float:
        return float(np.einsum("i,j,ij->", sizes, sizes, values))

    if not distances.any():
        return distances
    contrast = mean(distances**2) / mean(distances) ** 2 - 1
    distances = distances ** np.clip(_CONTRAST_IN_A_PLANE * min(2 / dimensions, 1) / contrast, 1, _MOST_POWER)
    return np.asarray(distances / math.sqrt(mean(distances**2)))


def _grow_patches(neighbors: Indices, linked: Mask, random: np.random.Generator) -> Rows:
    """Random points found patches, and the others join that of their nearest neighbour that has one."""
    n = len(neighbors)
    patch_of_point, left, count = np.full(n, -1), random.permutation(n), 0
    while len(left):  # A group that no patch has reached gets patches of its own.
        founders = -(-len(left) * min(_PATCHES, n) // n)
        patch_of_point[left[:founders]] = count + np.arange(founders)
        left, count = np.sort(left[founders:]), count + founders
        while len(left):
            offers = np.where(linked[left], patch_of_point[neighbors[left]], -1)
            patch_of_point[left] = joined = offers[np.arange(len(left)), (offers >= 0).argmax(axis=1)]
            if (joined < 0).all():
                break
            left = left[joined < 0]
        left = random.permutation(left)
    return patch_of_point


def _patch_means(coordinates: Points, rows: Indices, patch_of_point: Rows) -> Work[tuple[Doubles, Doubles]]:
    """Return each patch's mean and mean squared length, from the middle of the rows and with the far ones drawn in.

    Of many rows a sample is enough.
    """
    one_of_each = np.empty(patch_of_point.max() + 1, np.intp)
    one_of_each[patch_of_point] = np.arange(len(rows))
    chosen = np.union1d(one_of_each, sample_rows(len(rows), _AVERAGED_ROWS))
    rows, patch_of_point, counts = rows[chosen], patch_of_point[chosen], np.bincount(patch_of_point[chosen])
    sample = coordinates.block(sample_rows(len(coordinates), 512))
    middle = np.median(sample, axis=0)
    radii = np.linalg.norm(sample - middle, axis=1)
    limit = _FARTHEST * np.quantile(radii[radii > 0], 0.95, method="lower") if radii.any() else 1.0
    sums, squares = np.zeros((len(counts), coordinates.shape[1])), np.zeros(len(counts))
    for part in row_blocks(len(rows), coordinates.shape[1], 1 << 20):
        yield Progress(_LABEL, 0.5 + 0.2 * part.start / len(rows))
        block = coordinates.block(rows[part].astype(np.intp))
        block -= middle
        lengths = np.sqrt(np.einsum("ij,ij->i", block, block))
        factors = 1 / np.maximum(lengths, limit)
        squares += np.bincount(patch_of_point[part], np.square(lengths * factors), len(counts))
        members = factors, patch_of_point[part], np.arange(len(block) + 1)
        sums += sparse.csc_array(members, shape=(len(counts), len(block))) @ block
    return sums / counts[:, None], squares / counts


def _k_means(means: Doubles, settings: Settings) -> Work[Rows]:
    points, every = Points.from_coordinates(means.astype(np.float32)), np.arange(len(means), dtype=np.uint32)
    count = int(np.clip(len(means) // _PATCHES_PER_CELL, min(len(means), SHARES), _CELLS))
    centres = Points.from_coordinates((yield from train_centres(points, every, count, settings.seed, settings.n_jobs)))
    found, _ = yield from nearest(points, every, centres, 1, n_jobs=settings.n_jobs)
    return np.unique(found[:, 0], return_inverse=True)[1]


def _patch_graph(neighbors: Indices, linked: Mask, patch_of_point: Rows) -> Any:
    """Return the chances of a step from one patch to another, along an edge in either direction."""
    k, count = max(3, _WALKED_EDGES // len(neighbors)), patch_of_point.max() + 1
    points, ranks = np.nonzero(linked[:, :k])
    ends = patch_of_point[points], patch_of_point[neighbors[points, ranks]]
    edges = sparse.csr_array((np.ones(len(points), np.float32), ends), shape=(count, count))
    edges = edges + edges.T + sparse.eye_array(count, dtype=np.float32)
    return sparse.csr_array(sparse.diags_array(1 / edges.sum(axis=1)) @ edges)


def _split_islands(steps: Any, cell_of_patch: Rows) -> Rows:
    """Groups with no edge between them get cells of their own, so that each finds its place, unless they are many."""
    count, islands = connected_components(steps, directed=False)
    pieces, piece_of_patch = np.unique(cell_of_patch * count + islands, return_inverse=True)
    return piece_of_patch if len(pieces) <= 2 * _CELLS else cell_of_patch


def _walk(steps: Any, cell_of_patch: Rows) -> Work[tuple[Indices, Floats]]:
    """Return the cells in which a walk from each patch most likely ends, and its shares in them."""
    chances = np.eye(cell_of_patch.max() + 1, dtype=np.float32)[cell_of_patch]
    for done in range(_WALK_STEPS):
        yield Progress(_LABEL, 0.8 + 0.2 * done / _WALK_STEPS)
        chances = steps @ chances
    every, places = np.arange(len(chances)), min(SHARES + 1, chances.shape[1])
    cells, shares = np.empty((len(chances), places), np.intp), np.empty((len(chances), places), np.float32)
    for place in range(places):
        cells[:, place] = likeliest = chances.argmax(axis=1)
        shares[:, place], chances[every, likeliest] = chances[every, likeliest], -1
    if cells.shape[1] > SHARES:  # A share fades to zero before its cell drops out of the list.
        cells, shares = cells[:, :-1], shares[:, :-1] - np.float32(0.999) * shares[:, -1:]
    # A cell in which no patch has a share is left out.
    cells = np.unique(np.where(shares > 0, cells, cells[:, :1]), return_inverse=True)[1].reshape(cells.shape)
    return np.ascontiguousarray(cells, np.uint32), shares / shares.sum(axis=1, keepdims=True)
