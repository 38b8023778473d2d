"""Which rows are copies of each other. Each distinct row is one point, which is searched and placed once.

Points are numbered by a hash of their values. Ties go to the lower number, so the order of the rows has no say.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._numeric.arrays import Indices, Rows
from .._numeric.encoding import row_blocks
from .._numeric.precomputed import is_sparse
from .._numeric.work import Progress, Work
from .metrics import ANGULAR
from .points import Points

Hashes = NDArray[np.uint64]

# Dense rows are first told apart by this many columns. Only those that agree in all of them are read whole.
_TELLING_COLUMNS = 24
# Unit rows that agree to this step differ by round-off, as (1, 1) and (3, 3) do.
_DIRECTION_STEP = 2.0**-36
_PIECE_CELLS = 1 << 20


@dataclass(frozen=True, eq=False)
class Distinct:
    rows: Indices  # one row of each point
    point_of_row: Indices

    @staticmethod
    def by_hash(hashes: Hashes) -> "Distinct":
        """Among a million different rows, two share a hash about once in 40 million data sets."""
        _, rows, point_of_row = np.unique(hashes, return_index=True, return_inverse=True)
        return Distinct(rows.astype(np.uint32), point_of_row.astype(np.uint32))

    @staticmethod
    def shuffled(n: int) -> "Distinct":
        """Return every row as a point of its own."""
        return Distinct.by_hash(_factors(n))

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def copies(self) -> Rows:
        """How many rows each point stands for."""
        return np.bincount(self.point_of_row)

    def renumbered(self, rows: Indices) -> "Distinct":
        """Return the same points, in the order of one row of each."""
        numbers = np.empty(len(rows), np.uint32)
        numbers[self.point_of_row[rows]] = np.arange(len(rows))
        return Distinct(rows, numbers[self.point_of_row])

    def rows_near(self, rows: Rows, near: NDArray[Any], k: int) -> tuple[Rows, Rows]:
        """Return k other rows for each of `rows`: its own copies, and then those of its line of `near` points.

        Also gives the place of each in that line, counted from 1, or 0 for an own copy.
        """
        if len(self) == len(self.point_of_row):
            return self.rows[near[:, :k]].astype(np.intp), np.broadcast_to(np.arange(1, k + 1), (len(rows), k))
        members, starts, turns = self._rings
        points = np.column_stack([self.point_of_row[rows], near])
        offered = self.copies[points]
        offered[:, 0] -= 1
        before = offered.cumsum(axis=1) - offered
        taken = np.clip(k - before, 0, offered).ravel()
        places = np.repeat(np.arange(taken.size) % points.shape[1], taken).reshape(len(rows), k)
        chosen, steps = np.take_along_axis(points, places, 1), np.arange(k) - np.take_along_axis(before, places, 1)
        return members[starts[chosen] + (turns[rows, None] + 1 + steps) % self.copies[chosen]], places

    @cached_property
    def _rings(self) -> tuple[Rows, Rows, Rows]:
        """Each point's rows in a shuffled ring, where each ring starts, and each row's place. No copy is favoured."""
        n = len(self.point_of_row)
        shuffled = np.random.default_rng(0).permutation(n)
        members = shuffled[np.argsort(self.point_of_row[shuffled], kind="stable")]
        starts, turns = self.copies.cumsum() - self.copies, np.empty(n, np.intp)
        turns[members] = np.arange(n) - np.repeat(starts, self.copies)
        return members, starts, turns


def hash_rows(block: Any) -> Hashes:
    """Hash float64 rows, dense or CSR. Zeros add nothing, stored or not."""
    factors = _factors(block.shape[1])
    if not is_sparse(block):
        return np.asarray(np.einsum("ij,j->i", _mixed((block + 0.0).view(np.uint64)), factors))
    running = np.append(np.uint64(0), np.cumsum(_mixed((block.data + 0.0).view(np.uint64)) * factors[block.indices]))
    return np.asarray(np.diff(running[block.indptr]))


def _factors(count: int) -> Hashes:
    """Return odd numbers that look random."""
    return _mixed(np.arange(1, count + 1, dtype=np.uint64)) | np.uint64(1)


def _mixed(bits: Hashes) -> Hashes:
    """Spread each bit over the word, in place. Zero stays zero."""
    for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits ^= bits >> np.uint64(32)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(32)
    return bits


def distinct_points(points: Points) -> Work[Distinct]:
    """Return the rows that the metric can tell apart."""
    # The coordinates of sparse rows leave out the shift, so with one, only equal rows are known to be parallel.
    by_direction = points.metric in ANGULAR and not (points.is_sparse and points.shift.any())

    def hashes_of(some: Points) -> Hashes:
        if not by_direction:
            return hash_rows(some.weighted(slice(None)))
        block = replace(some, origin=np.zeros_like(some.origin)).block(slice(None))
        values = block.data if points.is_sparse else block
        np.rint(values / _DIRECTION_STEP, out=values)
        return hash_rows(block)

    n, width = points.shape
    if points.is_sparse:
        return Distinct.by_hash(
            (yield from _in_pieces(lambda rows: hashes_of(points.take(rows)), np.arange(n), points.row_cost))
        )
    telling = points.thinned(-(-width // _TELLING_COLUMNS))
    if by_direction:
        hashes = yield from _in_pieces(lambda rows: hashes_of(telling.take(rows)), np.arange(n), _TELLING_COLUMNS)
    else:
        # A weak hash, in one pass over the stored bits.
        hashes = np.einsum(
            "ij,j->i", telling.values.view(np.uint32), _factors(telling.shape[1]) * (telling.weights != 0)
        )
    distinct = Distinct.by_hash(hashes)
    if len(distinct) < n:
        alike = np.flatnonzero(distinct.copies[distinct.point_of_row] > 1)
        hashes[alike] = yield from _in_pieces(lambda rows: hashes_of(points.take(rows)), alike, width)
        distinct = Distinct.by_hash(hashes)
    return distinct


def distinct_given(distances: Any) -> Work[Distinct]:
    """Rows of a square matrix are copies if they are 0 apart and equally far from all. A graph's rows never are."""
    n = distances.shape[0]
    if is_sparse(distances):
        return Distinct.shuffled(n)

    def hashes_of(rows: Rows) -> Hashes:
        block = distances[rows].astype(np.float64)
        block[np.arange(len(rows)), rows] = 0
        return hash_rows(block)

    hashes, touching = _factors(n), np.flatnonzero(distances.min(axis=1) == 0)
    hashes[touching] = yield from _in_pieces(hashes_of, touching, n)
    return Distinct.by_hash(hashes)


def _in_pieces(hashes_of: Callable[[Rows], Hashes], rows: Rows, row_cost: int) -> Work[Hashes]:
    hashes = np.empty(len(rows), np.uint64)
    for part in row_blocks(len(rows), row_cost, _PIECE_CELLS):
        hashes[part] = hashes_of(rows[part])
        yield Progress("Measuring rows", part.stop / len(rows))
    return hashes
