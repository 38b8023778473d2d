"""Taking the effect of batches out of prepared rows.

The method is Harmony (Korsunsky et al., 2019). Rows are shared among centres so that each centre holds the batches in
their usual proportions, and each batch is then moved onto the others, centre by centre. New batches are fitted to the
finished centres, as in Symphony (Kang et al., 2021).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..._numeric.arrays import Doubles, Floats, Rows
from ..._numeric.blas import exact_product
from ..._numeric.encoding import sample_rows
from ..._numeric.work import Progress, Work

LABEL = "Taking out batches"
_MOST_CENTRES, _ROWS_PER_CENTRE = 100, 30
_WIDTH = 0.1  # Harmony's σ: how softly a row belongs to its centres.
_DIVERSITY = 2.0  # Its θ: how strongly a centre draws the batches that it lacks.
_RIDGE, _LEAST_RIDGE = 0.2, 0.25  # Its α, and the least λ, which keeps a batch of three rows from being fitted exactly.
# A few new rows must not be pulled onto the centres, or none would ever be novel.
_NEW_RIDGE = 2.0
_MOST_ROUNDS, _BALANCING_STEPS, _NEW_ROUNDS = 10, 8, 3
# The rounds end once one moves the rows by less than this share of their spread.
_SETTLED = 0.02
_BLOCK_ROWS = 4096
# Batches with less than this in common have no centre by which they could be moved together.
_LEAST_OVERLAP = 0.05


class _Round(NamedTuple):
    centres: Doubles  # These have unit length.
    pull: Doubles  # For each batch and centre, this is the factor on a row's share.
    shifts: Doubles  # For each batch and centre, this is what is taken out.


@dataclass(frozen=True)
class BatchCorrection:
    """A known batch's rows replay the rounds, so a copy of a mapped row lands on it."""

    mean: Doubles
    offsets: Doubles  # For each batch, this is taken out first.
    rounds: list[_Round]
    targets: Doubles  # These are the means of the corrected rows at each of the last centres.

    @staticmethod
    def fit(values: Floats, batches: Rows, count: int) -> Work[tuple["BatchCorrection", Floats]]:
        """`batches` numbers each row's batch, of which there are at least `count`. Return the corrected rows too."""
        mean, offsets = (
            values.mean(axis=0, dtype=np.float64),
            np.zeros((max(count, batches.max() + 1), values.shape[1])),
        )
        blocks = list(_blocks(batches))
        rounds, targets, corrected, held = yield from _harmonized(values, blocks, mean + offsets)
        if (offsets := _offsets_of_islands(values, batches, held, mean)).any():
            rounds, targets, corrected, _ = yield from _harmonized(values, blocks, mean + offsets)
        corrected += mean.astype(np.float32)
        return BatchCorrection(mean, offsets, rounds, targets), corrected

    def transform(self, values: Doubles, batches: Rows) -> Doubles:
        """Batches that are numbered past the fitted ones are new."""
        corrected: Doubles = np.empty(values.shape)
        for batch in np.unique(batches).tolist():
            rows = values[batches == batch] - self.mean
            corrected[batches == batch] = self._known(rows, batch) if batch < len(self.offsets) else self._new(rows)
        return np.asarray(corrected + self.mean)

    def _known(self, rows: Doubles, batch: int) -> Doubles:
        rows = rows - self.offsets[batch]
        corrected: Doubles = rows
        for centres, pull, shifts in self.rounds:
            corrected = rows - exact_product(_shares(_affinities(corrected, centres), pull[batch]), shifts[batch])
        return corrected

    def _new(self, rows: Doubles) -> Doubles:
        if self.offsets.any() and len(rows) >= _ROWS_PER_CENTRE:  # The known batches differed as wholes.
            rows = rows - rows.mean(axis=0)
        corrected, centres = rows, _unit(self.targets)
        for _ in range(_NEW_ROUNDS):
            shares = _shares(_affinities(corrected, centres), np.ones(len(centres)))
            held = shares.sum(axis=0)[:, None]
            shifts = (exact_product(shares.T, rows) - held * self.targets) / (held + _NEW_RIDGE)
            corrected = rows - exact_product(shares, shifts)
        return corrected


def _blocks(batches: Rows) -> Iterator[tuple[int, Rows]]:
    """Yield runs of rows that are of one batch and fit in the cache."""
    order = np.argsort(batches, kind="stable")
    for batch, rows in enumerate(np.split(order, np.cumsum(np.bincount(batches))[:-1])):
        yield from ((batch, rows[start : start + _BLOCK_ROWS]) for start in range(0, len(rows), _BLOCK_ROWS))


def _harmonized(
    values: Floats, blocks: list[tuple[int, Rows]], origins: Doubles
) -> Work[tuple[list[_Round], Doubles, Floats, Doubles]]:
    """Return the rounds, the centres' means, the corrected rows, and how much of each batch each centre holds."""
    corrected, sizes = np.empty(values.shape, np.float32), np.zeros(len(origins))
    for batch, rows in blocks:
        corrected[rows] = values[rows] - origins[batch]
        sizes[batch] += len(rows)
    centres = _k_means(corrected, int(np.clip(len(values) // _ROWS_PER_CENTRE, 1, _MOST_CENTRES)))
    rounds, pull = [], np.ones((len(sizes), len(centres)))
    for number in range(_MOST_ROUNDS):
        progress, affinities = Progress(LABEL, number / _MOST_ROUNDS), []
        for _, rows in blocks:
            yield progress
            affinities.append(_affinities(corrected[rows], centres))
        for _ in range(_BALANCING_STEPS):
            yield progress
            pull = _balanced(pull, affinities, blocks, sizes)
        held, sums = np.zeros(pull.shape), np.zeros((*pull.shape, values.shape[1]))
        for at, (batch, rows) in enumerate(blocks):
            yield progress
            shares = affinities[at] = _shares(affinities[at], pull[batch])
            held[batch] += shares.sum(axis=0, dtype=np.float64)
            sums[batch] += exact_product(shares.T, values[rows] - origins[batch])
        shifts = _shifts(held, sums, sizes)
        rounds.append(_Round(centres, pull, shifts))
        moved = spread = 0.0
        for shares, (batch, rows) in zip(affinities, blocks, strict=True):
            yield progress
            new = values[rows] - origins[batch] - exact_product(shares, shifts[batch])
            moved, spread = moved + float(np.square(new - corrected[rows]).sum()), spread + float(np.square(new).sum())
            corrected[rows] = new
        targets = (sums - held[..., None] * shifts).sum(axis=0) / np.maximum(held.sum(axis=0), 1e-30)[:, None]
        centres = _unit(targets)
        if moved <= _SETTLED**2 * spread:
            break
    return rounds, targets, corrected, held


def _unit(rows: Any) -> Any:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.finfo(rows.dtype).tiny)


def _k_means(values: Floats, count: int) -> Doubles:
    sample = _unit(values[sample_rows(len(values), 10_000)].astype(np.float64))
    centres: Doubles = sample[np.random.default_rng(0).choice(len(sample), count, replace=False)]
    for _ in range(10):
        members = exact_product(sample, centres.T).argmax(axis=1) == np.arange(count)[:, None]
        centres = np.where(members.any(axis=1)[:, None], _unit(exact_product(members, sample)), centres)
    return centres


def _affinities(rows: Any, centres: Doubles) -> Floats:
    cosines = exact_product(_unit(rows), centres.T).astype(np.float32)
    cosines -= 1
    cosines *= 2 / _WIDTH
    return np.exp(cosines, out=cosines)


def _shares(affinities: Floats, pull: Doubles) -> Floats:
    shares: Floats = affinities * pull.astype(np.float32)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def _balanced(pull: Doubles, affinities: list[Floats], blocks: list[tuple[int, Rows]], sizes: Doubles) -> Doubles:
    """Take one step towards the pull under which each centre holds the batches as evenly as their rows allow.

    Harmony updates a few random rows at a time. A damped step for all rows at once has the same fixed point.
    """
    held = np.zeros(pull.shape)
    for block, (batch, _) in zip(affinities, blocks, strict=True):
        # einsum sums in one order, where BLAS's follows its threads.
        totals = np.einsum("ik,k->i", block, pull[batch].astype(np.float32))
        held[batch] += pull[batch] * np.einsum("ik,i->k", block, 1 / totals)
    expected = _expected(held, sizes)
    wanted = ((2 * expected + 1) / (held + expected + 1)) ** _DIVERSITY
    balanced: Doubles = np.sqrt(pull * wanted)
    return balanced


def _expected(held: Doubles, sizes: Doubles) -> Doubles:
    return np.outer(sizes / sizes.sum(), held.sum(axis=0))


def _shifts(held: Doubles, sums: Doubles, sizes: Doubles) -> Doubles:
    """Return each centre's ridge regression of its rows on their batches, which for one column needs no solver."""
    ridge = np.maximum(_RIDGE * _expected(held, sizes), _LEAST_RIDGE)
    trust = ridge / (held + ridge)
    means = (trust[..., None] * sums).sum(axis=0) / np.maximum((trust * held).sum(axis=0), 1e-30)[:, None]
    shifts: Doubles = (sums - held[..., None] * means) / (held + ridge)[..., None]
    return shifts


def _offsets_of_islands(values: Floats, batches: Rows, held: Doubles, mean: Doubles) -> Doubles:
    """Return, for each batch, the mean of its island, where some batches share no centre with the others.

    A batch effect that dwarfs all else leaves Harmony nothing to match, so such islands are first laid over each other.
    """
    from scipy.sparse.csgraph import connected_components

    shares = held / np.maximum(held.sum(axis=1, keepdims=True), 1e-30)
    overlaps = np.array([np.minimum(each, shares).sum(axis=1) for each in shares])
    island_of = connected_components(overlaps >= _LEAST_OVERLAP)[1]
    sizes, offsets = np.bincount(island_of[batches]), np.zeros((len(held), len(mean)))
    large = np.flatnonzero(sizes >= _ROWS_PER_CENTRE)
    for island in large if len(large) > 1 else ():
        offsets[island_of == island] = values[island_of[batches] == island].mean(axis=0, dtype=np.float64) - mean
    return offsets
