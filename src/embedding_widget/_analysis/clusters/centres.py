"""Find the middle of each cluster, and the rows that lie nearest to it."""

from typing import Any, NamedTuple

import numpy as np

from ..._numeric.arrays import Doubles, Rows
from ..._numeric.encoding import row_blocks, sample_rows
from ..._numeric.precomputed import is_sparse
from ..._numeric.work import Progress, Work

_SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 1 << 20
_FEWEST_SAMPLED = 200
# A row this many times farther from the mean than is usual would pull the mean towards itself.
_OUTLIER = 5


class Sample(NamedTuple):
    coordinates: Any
    mean: Doubles
    spreads: Doubles  # These are the rows' squared distances from the mean.
    weight: float  # Each sampled row stands for this many of the cluster's rows.

    @staticmethod
    def of(coordinates: Any, weight: float) -> "Sample":
        mean = coordinates.mean(axis=0)
        return Sample(coordinates, mean, squared_distances(coordinates, mean), weight)


def cluster_sample(points: Any, rows: Rows) -> Sample:
    """Return a sample of these rows, without their outliers."""
    count = int(np.clip(_SAMPLE_CELLS // max(1, points.row_cost), _FEWEST_SAMPLED, _SAMPLE_ROWS))
    coordinates = points.block(rows[sample_rows(len(rows), count)])
    whole = Sample.of(coordinates, len(rows) / coordinates.shape[0])
    is_usual = whole.spreads <= _OUTLIER**2 * np.median(whole.spreads)
    return whole if is_usual.all() else Sample.of(coordinates[is_usual], whole.weight)


def squared_distances(coordinates: Any, centre: Doubles) -> Doubles:
    if is_sparse(coordinates):
        squares = coordinates.power(2).sum(axis=1) - 2 * (coordinates @ centre) + np.square(centre).sum()
        return np.asarray(np.maximum(squares, 0))
    gaps = coordinates - centre
    return np.asarray(np.einsum("ij,ij->i", gaps, gaps))


def members_of(codes: Rows, count: int = 0) -> list[Rows]:
    """Return the rows that have each code, in ascending order, for at least `count` codes."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=count))[:-1])


def gaps_between_means(points: Any, members: list[Rows]) -> Work[Doubles]:
    """Return the squared distance between the means of each two of these sets of rows."""
    from scipy import sparse

    means = []
    for done, rows in enumerate(members):
        yield Progress("Joining clusters", done / len(members))
        mean = cluster_sample(points, rows).mean
        means.append(sparse.csr_array(mean[None]) if points.is_sparse else mean)
    stack = sparse.vstack(means, "csr") if points.is_sparse else np.array(means) - np.median(means, axis=0)
    products = (stack @ stack.T).toarray() if points.is_sparse else stack @ stack.T
    gaps: Doubles = np.maximum(products.diagonal()[:, None] + products.diagonal() - 2 * products, 0)
    return gaps


def off_centre(points: Any, codes: Rows) -> Work[Doubles]:
    """Return each row's squared distance from the mean of its cluster."""
    distances, members = np.empty(len(codes)), members_of(codes)
    for done, rows in enumerate(members):
        mean = cluster_sample(points, rows).mean
        for block in row_blocks(len(rows), points.row_cost, _SAMPLE_CELLS):
            yield Progress("Finding typical rows", done / len(members))
            distances[rows[block]] = squared_distances(points.block(rows[block]), mean)
    return distances


def most_central(codes: Rows, distances: Doubles) -> Rows:
    """Return for each cluster the first of its rows with the least distance."""
    return np.array([rows[distances[rows].argmin()] for rows in members_of(codes)])
