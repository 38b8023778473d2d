"""Keeping the k nearest candidates of each query.

A candidate is one 64-bit key, its distance's bits above its number. So keys are unique, and an exact search gives a
tie to the lower number whatever k is. Keys below a query's limit are appended to a buffer; a full buffer is cut to
about k, which lowers the limit. That costs a few cycles a candidate, where a heap would mispredict at every level.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._numeric.arrays import aligned
from ..._numeric.jit.compiler import inline, leaf
from ..._numeric.jit.simd import larger, smaller
from ..._numeric.jit.tiles import PANEL, TILE, address_of, count_up_to, lanes_below, lowest_bit

Keys = NDArray[np.int64]

# The number of no candidate, and its key.
NOBODY, _NO_KEY = 0xFFFFFFFF, 2**63 - 1
# As numba spells the fields of `selection`.
SELECTION = "Tuple((i8[:, ::1], i8[::1], i4[::1], u4[::1], u4[:, ::1], i8))"


def room(k: int) -> int:
    """Count the keys in a buffer. Until it is cut, it has room for one more panel."""
    return (k // 4 + 1) * 8 + PANEL


def selection(selves: Any, k: int) -> tuple[Any, ...]:
    """Allocate each query's buffer, fill, limit and the candidate that it leaves out, with two tiles of sums and k.

    Distances are held as their float32 bits.
    """
    keys, limits = np.empty((len(selves), room(k)), np.int64), np.full(len(selves), np.inf, np.float32).view(np.int32)
    return keys, np.zeros(len(selves), np.int64), limits, selves, aligned((2 * TILE, PANEL), np.uint32), k


def nearest_keys(chosen: tuple[Any, ...]) -> Keys:
    """Return each query's k smallest keys, in order."""
    keys, counts, *_, k = chosen
    nearest = np.empty((len(keys), _most_kept.__wrapped__(k)), np.int64)  # type: ignore[attr-defined]
    collect(keys, counts, k, nearest)
    nearest.sort(axis=1)
    return nearest[:, :k]


@inline
def _most_kept(k: int) -> int:
    return k + (k >> 3) + 1


@inline
def _cut(keys: Any, query: Any, count: int, k: int) -> tuple[int, int]:
    """Keep a query's smallest keys, k or a few more. Return how many, and a key that none of them is above."""
    low = high = keys[query, 0]
    for at in range(np.uint64(count)):
        low, high = smaller(low, keys[query, at]), larger(high, keys[query, at])
    kept = count
    while kept > _most_kept(k):
        middle = low + ((high - low) >> 1)
        below = count_up_to(address_of(keys) + query * keys.strides[0], count, middle)
        low, high, kept = (middle + 1, high, kept) if below < k else (low, middle, below)
    place = np.uint64(0)
    for at in range(np.uint64(count)):
        keys[query, place] = key = keys[query, at]
        place += np.uint64(key <= high)
    return kept, high


@leaf("i8[:, ::1], i8[::1], i8, i8[:, ::1]")
def collect(keys: Any, counts: Any, k: int, nearest: Any) -> None:
    for each in range(len(keys)):
        query, count = np.uint32(each), counts[each]
        if count > nearest.shape[1]:
            count, _ = _cut(keys, query, count, k)
        for at in range(nearest.shape[1]):
            nearest[query, at] = keys[query, at] if at < count else _NO_KEY


@inline
def passing(sums: Any, slot: int, used: int, limit: Any) -> Any:
    """Return a bit for each used lane whose distance, in `sums[slot]`, is below the limit."""
    return lanes_below(address_of(sums) + slot * PANEL * 4, limit) & ~(-2 << (used - 1))


@inline
def offer(keys: Any, counts: Any, limits: Any, own: Any, query: Any, sums: Any, slot: int, span: Any, k: int) -> None:
    """Append to a query's buffer the candidates of a span whose distances, in `sums[slot]`, are below its limit."""
    start, used = span
    lanes, count = passing(sums, slot, used, limits[query]), counts[query]
    if start <= own < start + used:
        lanes &= ~(1 << (own - start))
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        keys[query, np.uint64(count)] = np.int64(sums[np.uint64(slot), lane]) << 32 | start + np.int64(lane)
        count += 1
    if count > keys.shape[1] - PANEL:
        count, highest = _cut(keys, query, count, k)
        limits[query] = highest >> 32
    counts[query] = count
